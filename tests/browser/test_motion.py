"""Text that an animation types, scrambles, rolls or adds at its end."""

import pytest
from checks import codes, has_prose
from sites import PROSE, app

LINE = "Every joint is cut with a saw, and no screw holds it."
TALL = "<div style='height: 3000px'></div>"
HELPERS = f"""
const LINE = '{LINE}';
const pause = (delay) => new Promise(done => setTimeout(done, delay));
const frames = async (delay) => {{
  for (const start = Date.now(); Date.now() - start < delay; ) await new Promise(requestAnimationFrame) }};
const type = async (text, wait) => {{ for (const letter of text) {{ box.append(letter); await wait(150) }} }};
const erase = async (wait) => {{ while (box.lastChild) {{ box.lastChild.remove(); await wait(40) }} }};
const noise = (text) => text.replace(/./g, () => 'QXZJ'[Math.random() * 4 | 0]);
const reveal = (count) => box.innerHTML = LINE.slice(0, count) + noise(LINE.slice(count));
const scramble = async (pace = 25) => {{
  const start = await new Promise(requestAnimationFrame);
  for (let count = 0; count < LINE.length; ) reveal(count = (await new Promise(requestAnimationFrame) - start) / pace) }};
const reached = () => new Promise(done => onscroll = () => scrollY > 1000 && done());
"""


@pytest.fixture
def read(fetcher, site, clock):
    async def read(script, markup="<p id=box></p>"):
        page = app(PROSE + markup, f"{HELPERS}(async () => {{ {script} }})()")
        with clock.slowed():
            return await fetcher.fetch(site.add("/", page), render="always")

    return read


ENDS = {
    "typed by frames": "await type(LINE, () => frames(40))",
    "typed after a longer line": "await type('Hello', pause); box.append(LINE); await erase(pause); await type(LINE, pause)",
    "scrambled by frames": "await scramble()",
    "scrambled by an interval": "let n = 0; const id = setInterval(() => reveal(++n) == LINE && clearInterval(id), 99)",
    "after a transition": "box.style = 'transition: color 3s'; box.offsetTop; box.style.color = 'red'; box.ontransitionend = () => box.append(LINE)",
    "after several animations": "for (const _ of 'abc') await box.animate({opacity: [0, 1]}, 3000).finished; box.append(LINE)",
}


@pytest.mark.parametrize("name", ENDS)
async def test_text_is_read_at_the_end_of_its_animation(read, name):
    page = await read(ENDS[name])
    assert page.content.endswith(f"\n{LINE}") and codes(page) == []


async def test_text_that_is_scrambled_once_reached_is_no_virtual_list(read):
    page = await read("await reached(); await scramble()", f"{TALL}<p id=box>{LINE}</p>")
    assert page.content.endswith(f"\n{LINE}") and codes(page) == []


@pytest.mark.parametrize("wait", ["pause", "frames"])
async def test_a_typewriter_that_loops_gives_a_whole_phrase(read, wait):
    page = await read(
        "for (;;) for (const text of ['Oak tables', 'Stools']) {"
        f" await type(text, {wait}); await {wait}(700); await erase({wait}) }}"
    )
    assert page.content.splitlines()[-1] == "Oak tables" and codes(page) == []


async def test_what_takes_the_place_of_a_typewriter_is_read(read):
    page = await read(
        "for (const _ of 'abc') { await type('Thinking', pause); await erase(() => 0) }"
        "box.append('Use oak.')"
    )
    assert page.content.endswith("\nUse oak.") and codes(page) == []


@pytest.mark.parametrize("script", ["setInterval(() => reveal(0), 50)", "await scramble(9000)"])
async def test_words_that_do_not_come_to_rest_get_a_warning(read, script):
    page = await read(script)
    assert codes(page) == ["NOT_SETTLED"] and "scrambled" in page.warnings[0].message


async def test_a_counter_that_rolls_gives_its_number(read):
    script = """const digit = (ribbon) => `<span style='display: inline-block'><span style='visibility: hidden'
        >8</span><span style='position: absolute'>${ribbon.replace(/./g, '<div>$&</div>')}</span></span>`;
      const draw = (ribbons) => box.innerHTML = ribbons.map(digit).join('');
      draw(['01234', '012', '01']);
      await box.animate({top: [0, '9px']}, 9000).finished; draw([...'421'])"""
    assert (await read(script, "<div id=box></div>")).content.endswith("\n421")


@pytest.mark.parametrize(("text", "warned"), [("", []), ("Soon", ["NOT_SETTLED"])])
async def test_an_animation_that_is_a_countdown_takes_nothing_away(read, text, warned):
    script = "await box.animate({top: [0, '9px']}, 900_000).finished; app.innerText = 'Over'"
    page = await read(script, f"<p id=box>{text}</p>")
    assert has_prose(page) and codes(page) == warned


async def test_text_that_grows_for_many_steps_is_read_to_its_end(read):
    page = await read("await type(LINE.repeat(5), pause)")
    assert page.content.endswith(LINE * 5) and codes(page) == []


async def test_a_page_that_animates_keeps_its_own_time(read):
    page = await read(
        "for (;;) { await new Promise(requestAnimationFrame);"
        "if (Date.now() - +new Date() > 500) box.innerText = 'Signed out' }"
    )
    assert has_prose(page) and "Signed out" not in page.content
