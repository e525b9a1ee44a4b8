"""The in-page scripts on their own, with no pool, guard or reader around them."""

import pytest

from browserfetch.browser.world import HOOKS, LIBRARY, NAME


@pytest.fixture
def show(page):
    """Loads markup, and returns a function that calls one of our scripts."""

    def show(html):
        page.add_init_script(HOOKS)
        page.route(
            "**/*",
            lambda route: route.fulfill(
                body=f"<!doctype html>{html}", content_type="text/html; charset=utf-8"
            ),
        )
        page.goto("http://page.test/")
        page.add_script_tag(content=f"{LIBRARY}; globalThis.{NAME} = {NAME}_make()")
        return lambda name, *values: page.evaluate(
            f"(values) => {NAME}.{name}(...values)", list(values)
        )

    return show


@pytest.mark.parametrize(
    ("style", "token"),
    [
        ("display:none", "hidden"),
        ("visibility:hidden", "hidden"),
        ("opacity:0", "hidden"),
        ("height:0;overflow:hidden", "hidden"),
        ("position:absolute;left:-9999px", "hidden"),
        ("position:absolute;top:-9999px", "hidden"),
        ("position:absolute;left:99999px", "hidden"),
        ("margin-left:-9999px;width:100px", "hidden"),
        ("transform:scale(0)", "hidden"),
        ("position:absolute;width:1px;height:1px;overflow:hidden", "unseen"),
        ("position:absolute;clip:rect(0,0,0,0)", "unseen"),
        ("clip-path:inset(50%)", "unseen"),
        ("text-indent:-9999px", "unseen"),
        ("display:inline", "inline"),
        ("display:flex", "row"),
        ("white-space:pre;font-family:monospace", "pre mono"),
        ("user-select:none", "noselect"),
        ("position:fixed", "fixed"),
    ],
)
def test_computed_style_becomes_a_token(show, style, token):
    html = show(f"<style>p {{ {style} }}</style><p>Text</p>")("snapshot")["html"]
    assert f'<p data-bf="{token}">Text</p>' in html


@pytest.mark.parametrize(
    ("markup", "seen"),
    [
        ("<p style='color:#fff'>Words</p>", False),
        ("<p style='color:transparent'>Words</p>", False),
        ("<div style='background:#123'><p style='color:#112234'>Words</p></div>", False),
        ("<div style='background:oklch(.3 .1 200)'><p style='color:oklch(.3 .1 200)'>Words</p></div>", False),
        ("<p style='font-size:0'>Words</p>", False),
        ("<!-- Words -->", False),
        ("<div style='font-size:0'><p style='font-size:16px'>Words</p></div>", True),
        ("<div style='background:#000'><p style='color:#fff'>Words</p></div>", True),
        ("<div style='background:linear-gradient(red,blue)'><p style='color:#fff'>Words</p></div>", True),
        ("<p style='color:transparent;background:linear-gradient(red,blue) text'>Words</p>", True),
        ("<canvas style='position:absolute;width:100%;height:200px'></canvas><p style='color:#fff;position:relative'>Words</p>", True),
        ("<div style='visibility:hidden'><p style='visibility:visible'>Words</p></div>", True),
        ("<p style='opacity:0;transition:opacity 1s'>Words</p>", True),
        ("<div style='overflow:hidden'><p style='transform:translateX(-200%)'>Words</p></div>", True),
        ("<style>@keyframes in { from { opacity: 0 } }</style><p style='position:absolute;animation:in 9s 9s both'>Words</p>", True),
    ],
)  # fmt: skip
def test_only_text_that_a_reader_can_see_is_plain_in_the_snapshot(show, markup, seen):
    html = show(markup)("snapshot")["html"]
    assert (
        "Words" in html
        and "hidden" not in html.replace("visibility:hidden", "").replace("overflow:hidden", "")
    ) is seen


def test_a_page_cannot_forge_marks_or_markup(show):
    script = "a.textContent = '<b>&'; a.title = '\"><i>'; a.append('\\ud83d')"
    html = show(f"<p id=a data-bf=revealed onclick=x()></p><script>{script}</script>")("snapshot")[
        "html"
    ]
    assert (
        '<p id="a" title="&quot;&gt;&lt;i&gt;">&lt;b&gt;&amp;\ufffd</p>' in html
        and "<script" not in html
    )


def test_code_keeps_its_first_newline_and_loses_its_colours(show, page):
    call = show("<pre id=a>\n\n<span style='color:red'>if</span> <span class=ln>1</span></pre>")
    assert '>\n\nif <span class="ln">1</span></pre>' in call("snapshot")["html"]


@pytest.mark.parametrize(
    ("markup", "stage"),
    [
        ("<nav>" + "Menu " * 100 + "</nav>", "blank"),
        ("<h1>A manual with a long title, which has not arrived</h1><p>Loading…</p>", "blank"),
        ("<p>A short note that is the whole of this little page.</p>", "thin"),
        ("<p>" + "Words " * 100, "content"),
    ],
)
def test_the_stage_follows_the_text_outside_navigation(show, markup, stage):
    assert show(markup)("pulse")["stage"] == stage


@pytest.mark.parametrize(
    "change",
    [
        "a.append(words)",
        "a.firstChild.data = words",
        "a.attachShadow({mode: 'closed'}).append(words)",
        "b.shadowRoot.append(words)",
        "c.hidden = false",
        "d.role = 'main'",
    ],
)
def test_any_change_between_two_looks_is_seen(show, page, change):
    words = "Words " * 100
    call = show(
        "<p id=a>A</p><div id=b><template shadowrootmode=open></template></div>"
        f"<p id=c hidden>{words}</p><p id=d role=navigation>{words}</p>"
    )
    assert call("pulse")["stage"] == "blank"
    page.evaluate(f"(words) => {{ {change} }}", words)
    assert call("pulse")["stage"] == "content"


def test_short_timers_are_run_early_once_and_long_ones_never(show, page):
    timers = "var ran = []; for (const delay of [2900, 2500, 60000]) setTimeout(() => ran.push(delay), delay)"
    call = show("<p>" + "Words " * 100)
    page.evaluate(f"{timers}; clearTimeout(setTimeout(() => ran.push('cleared'), 2000))")
    step = {"state": "waiting", "timer": None}
    while step["state"] != "ready":
        step = call("advance", {"timer": step["timer"], "first": True})
    assert page.evaluate("ran") == [2500, 2900]


@pytest.mark.parametrize(
    ("words", "missing", "state"),
    [
        ("404 Not found", True, "ready"),
        ("404 Not found", False, "waiting"),
        ("A few words that are here until the rest of the page has been made", True, "waiting"),
    ],
)
def test_little_text_is_waited_on_unless_the_site_and_the_page_agree_on_why(
    show, words, missing, state
):
    call = show(f"<p>{words}</p><script>var app</script>")
    assert call("advance", {"first": True, "missing": missing})["state"] == state
