"""Grids, pagers, decks and busy pages come whole, or with a warning that has both numbers."""

import base64
import hashlib
import io
import re

import pytest
from checks import codes, has_prose
from pdfs import pdf, text
from PIL import Image
from sites import PROSE, app


@pytest.fixture
def read(fetcher, site):
    async def read(html, script="", markup="", **options):
        page = app(f"<main><h1>Stock</h1>{PROSE}{html}</main>", script, markup)
        return await fetcher.fetch(site.add("/", page), **options)

    return read


def numbers(page, word="Part"):
    return [int(each) for each in re.findall(rf"{word} (\d+)\b", page.content)]


GRID = """<div id=grid role=grid aria-rowcount={rows} aria-colcount={columns}
  style='height:200px;width:400px;overflow:auto'><div id=rows style='position:relative'></div></div>"""
DRAW_GRID = """const [count, columns] = [{held}, +grid.ariaColCount];
rows.style.cssText += `height:${{count * 20}}px;width:${{columns * 100}}px`;
const from = (first, length, most) => [...Array(length).keys()].map(n => n + first).filter(n => n < most);
const cell = (n, at) => `<span role=${{n ? 'gridcell' : 'columnheader'}} aria-colindex=${{at + 1}}
  style='position:absolute;left:${{at * 100}}px'>${{n ? (at ? n * 100 + at : 'Part ' + n) : 'C' + at}}</span>`;
function draw() {{
  grid.scrollTop -= grid.scrollTop % 20;
  rows.innerHTML = from(grid.scrollTop / 20, 11, count).reverse().map(n => `<div role=row aria-rowindex=${{n + 1}}
    style='position:absolute;height:20px;top:${{n * 20}}px'>${{
    from(Math.floor(grid.scrollLeft / 100), 5, columns).map(at => cell(n, at)).join('')}}</div>`).join('') }}
grid.onscroll = draw; draw()"""


async def test_a_grid_is_read_to_its_declared_rows_and_columns(read):
    page = await read(GRID.format(rows=41, columns=8), DRAW_GRID.format(held=41))
    [table] = page.tables
    assert table.header == [f"C{at}" for at in range(8)] and codes(page) == []
    assert table.rows == [
        [f"Part {n}", *(str(n * 100 + at) for at in range(1, 8))] for n in range(1, 41)
    ]


async def test_a_grid_with_no_count_and_a_header_that_shares_an_index_is_whole(read):
    script = DRAW_GRID.format(held=30).replace("aria-rowindex=${n + 1}", "aria-rowindex=${n || 1}")
    page = await read(GRID.format(rows=-1, columns=2), script)
    assert page.tables[0].header == ["C0", "C1"] and codes(page) == []
    assert numbers(page) == list(range(1, 30))


async def test_a_cell_that_is_drawn_inside_another_takes_no_column(read):
    nested = "(n ? (at ? n * 100 + at : 'Part ' + n) : `<b role=columnheader>C${at}</b>`)"
    script = DRAW_GRID.format(held=30).replace(
        "n ? (at ? n * 100 + at : 'Part ' + n) : 'C' + at", nested
    )
    page = await read(
        GRID.format(rows=30, columns=8), script.replace("<b ", "<span ").replace("</b>", "</span>")
    )
    assert page.tables[0].header == [f"C{at}" for at in range(8)]


LONG = "is one that goes on for a good deal longer than a label"
CLIPPED = "<div id=box style='height:200px;overflow:hidden'><div id=rows style='height:1200px;position:relative'></div></div>"
DRAW_CLIPPED = """function draw() { const first = Math.floor(box.scrollTop / 20);
  rows.innerHTML = [...Array(12).keys()].map(n => n + first).filter(n => n < 60).map(n =>
    `<div style='position:absolute;height:20px;top:${n * 20}px'>Part ${n}</div>`).join('') } draw();"""


async def test_a_list_with_a_scroll_bar_of_its_own_is_read_or_warned_of(read):
    page = await read(CLIPPED, f"{DRAW_CLIPPED} box.onscroll = draw")
    assert numbers(page) == list(range(60)) and codes(page) == []
    page = await read(CLIPPED, DRAW_CLIPPED, fresh=True)
    assert numbers(page) == list(range(12)) and codes(page) == ["TRUNCATED"]
    rows = "".join(f"<p>Part {n}</p>" for n in range(60))
    page = await read(f"<div style='height:200px;overflow:hidden'>{rows}</div>", fresh=True)
    assert numbers(page) == list(range(60)) and codes(page) == []


async def test_text_that_a_script_cut_at_an_ellipsis_is_expanded(read, site):
    page = await read(
        f"<p>Part 1 {LONG}… <span id=more>展开</span></p>"
        f"<p>Part 3 {LONG} <button onclick=fetch('/pressed')>Expand</button></p>"
        f"<p>{LONG}… <button onclick=fetch('/pressed')>Delete</button></p>",
        f"more.onclick = () => more.parentNode.innerText = `Part 1 {LONG}, Part 2`",
    )
    assert numbers(page) == [1, 2, 3] and not site.requests("/pressed")
    leads_away = (
        f"<p>Part 1 {LONG}… <button onclick=\"app.innerText = 'Part 2'\">Read more</button></p>"
    )
    page = await read(leads_away, fresh=True)
    assert numbers(page) == [1] and has_prose(page)


async def test_ordinary_buttons_are_not_taken_for_folds(read, site):
    acts = "onclick=fetch('/pressed')"
    await read(
        f"<div><p>{LONG}…</p><button {acts}>Archive</button></div>"
        f"<div><button class=collapse-all {acts}><i></i>Collapse all</button></div>"
        "<table role=treegrid><tr role=row aria-level=1 aria-expanded=false>"
        f"<td>Shed<td><button {acts}><i></i></button><td>Wood</table>"
    )
    assert not site.requests("/pressed")


async def test_cut_text_is_not_lost_to_its_control_or_left_cut_in_silence(read):
    cut = "<p>Part {} " + LONG + '… <button onclick="{}">More</button></p>'
    page = await read(cut.format(1, "parentNode.innerText = 'Gone'"))
    assert numbers(page) == [1]
    page = await read(cut.format(1, "this.replaceWith('Part 2')") + cut.format(3, ""), fresh=True)
    assert numbers(page) == [1, 2, 3] and codes(page) == ["TRUNCATED"]


async def test_tabs_under_their_panel_are_read(read):
    tabs = "".join(
        f"<button role=tab onclick=\"panel.innerText = 'Part {n}'\">Step {n}</button>"
        for n in (1, 2, 3)
    )
    page = await read(
        f"<div><div id=panel role=tabpanel>Part 1</div><div><div role=tablist>{tabs}</div></div>"
        "<p id=note>Nothing chosen</p></div>",
        "onclick = ({target}) => note.innerText = `Chose ${target.innerText}`",
    )
    assert numbers(page) == [1, 2, 3] and codes(page) == []


async def test_a_fold_may_have_links_that_only_run_scripts(read):
    fold = """<div class=item><div class=head onclick="this.nextSibling.hidden = false">Case {0}
    <a href="javascript:void 0" title=All></a></div><div hidden>Part {0}</div></div>"""
    assert numbers(await read(fold.format(1) + fold.format(2))) == [1, 2]


async def test_slides_that_are_html_in_drawings_are_read(fetcher, site):
    slide = """<svg viewBox='0 0 800 600' style='position:absolute;inset:0;height:90%;opacity:{}'>
    <foreignObject width=800 height=600><h2>Part {}</h2><p style='overflow:hidden;width:0;height:0'>Sized late</p></foreignObject></svg>"""
    slides = "".join(slide.format(int(n == 1), n) for n in (1, 2, 3))
    bar = "<p style='position:absolute;bottom:0'>Page 1 of 3 <button>Next slide</button></p>"
    deck = app(f"<div style='position:absolute;inset:0'>{slides}{bar}</div>")
    page = await fetcher.fetch(site.add("/", deck))
    assert numbers(page) == [1, 2, 3] and "MORE_PAGES" not in codes(page)
    assert page.content.count("Sized late") == 3


async def test_a_terminal_is_read_from_the_start_of_what_it_has_scrolled_past(read):
    page = await read(
        "<div style='height:200px;position:relative'><div id=rows></div>"
        "<div id=bar style='position:absolute;inset:0;overflow:auto'><div style='height:1200px'>",
        """bar.scrollTop = 1000; const line = n => `<div style='height:20px'>Part ${n}</div>`;
        (bar.onscroll = () => rows.innerHTML = [...Array(10).keys()]
          .map(n => line(n + Math.floor(bar.scrollTop / 20))).join(''))()""",
    )
    assert numbers(page) == list(range(60)) and codes(page) == []


async def test_a_row_of_a_tree_grid_is_opened_by_its_arrow(read):
    script = """arrow.onclick = () => { branch.ariaExpanded = true;
      branch.insertAdjacentHTML('afterend', '<tr role=row aria-level=2><td>Part 2<td>b') }"""
    page = await read(
        "<table role=treegrid><tr><th>Name<th>Kind<tr id=branch role=row aria-level=1 "
        "aria-expanded=false><td><button id=arrow></button>Part 1<td>a</table>",
        script,
    )
    assert numbers(page) == [1, 2] and codes(page) == []


async def test_tabs_and_a_lone_fold_are_found_inside_their_wrappers(read):
    tabs = "".join(
        f"<div><div class='tab {it}'>Step {n}</div></div>" for n, it in enumerate(["active", ""])
    )
    page = await read(
        f"<div>{'<div>' * 5}{tabs}{'</div>' * 5}<div id=pane>Part 1</div></div><div id=item>"
        "<div style='display:flex'><div id=head class=collapse-head><i></i>Terms</div><div></div>",
        """const tabs = document.querySelectorAll('.tab');
        tabs.forEach((tab, n) => tab.onclick = () => { pane.innerText = `Part ${n + 1}`;
          for (const each of tabs) each.classList.toggle('active', each == tab) });
        head.onclick = () => item.insertAdjacentHTML('beforeend', '<p>Part 3')""",
    )
    assert numbers(page) == [1, 2, 3] and codes(page) == []


async def test_a_bar_that_finds_its_tab_by_the_pointer_is_read(read):
    page = await read(
        "<div id=bar role=tablist><b role=tab>One</b> <b role=tab>Two</b></div><p id=pane>Part 1</p>",
        """bar.onpointerdown = ({clientX}) => pane.innerText =
          `Part ${clientX < bar.lastChild.getBoundingClientRect().left ? 1 : 2}`""",
    )
    assert numbers(page) == [1, 2] and codes(page) == []


async def test_what_a_script_puts_in_the_head_is_not_text(read):
    script = "document.head.appendChild(document.createElement('x-styles')).append('Part 2')"
    assert numbers(await read("<p>Part 1</p>", script, main_content=False)) == [1]


async def test_no_row_is_skipped_in_a_list_that_draws_late(read):
    late = """let last = 0; const later = () => Date.now() - last < 120 ? requestAnimationFrame(later) : draw();
    box.onscroll = () => { last = Date.now(); later() }; box.scrollTop = 999; draw()"""
    page = await read(CLIPPED.replace("hidden", "auto"), DRAW_CLIPPED + late)
    assert numbers(page) == list(range(60)) and codes(page) == []


async def test_a_chat_is_scrolled_up_to_its_first_message(read):
    script = """let first = 40; function older() { const height = chat.scrollHeight;
      for (let n = 0; n < 10; n++) chat.insertAdjacentHTML('afterbegin', `<p>Part ${--first}</p>`);
      chat.scrollTop = chat.scrollHeight - height || 999 }
    older(); chat.onscroll = () => first && !chat.scrollTop && older()"""
    page = await read("<div id=chat style='height:200px;overflow:auto'></div>", script)
    assert numbers(page) == list(range(40)) and codes(page) == []


async def test_a_terminal_that_moves_only_by_the_wheel_is_warned_of(read):
    script = """let last = 60; const draw = () => box.innerHTML = `<div>Part ${last}</div>`; draw();
    box.addEventListener('wheel', ({deltaY}) => draw(last += Math.sign(deltaY)))"""
    page = await read("<div id=box style='height:200px;font-family:monospace'></div>", script)
    assert numbers(page) == [60] and codes(page) == ["TRUNCATED"]


async def test_a_pager_s_own_number_is_the_one_that_cannot_be_pressed(read):
    rows = "".join(f"<tr><td>Part {n}<td>kept in the shed" for n in range(1, 6))
    links = "".join(f"<a href='javascript:;'>{n}</a>" for n in (2, 3, 9))
    style = f"<style>{'td { color: black }' * 30}</style>"
    page = await read(f"<div>{style}<table>{rows}</table><div><span>1</span>{links}</div></div>")
    assert codes(page) == ["MORE_PAGES"] and "1 of 9" in page.warnings[0].message


async def test_a_lone_bar_over_a_hidden_box_is_pressed(read):
    fold = "<div><div onclick='box.hidden = false'>Terms</div><div id=box hidden>Part 1</div></div>"
    assert numbers(await read(fold)) == [1]


async def test_a_bar_with_an_arrow_is_pressed_though_its_box_is_empty(read):
    page = await read(
        "<div><button style='width:100%' onclick=\"box.hidden = false; box.append('Part 1')\">"
        "Small print ▼</button><div id=box hidden></div></div>"
    )
    assert numbers(page) == [1] and codes(page) == []


async def test_a_label_in_a_shadow_tree_and_a_template_that_shows_are_read(read):
    script = """label.attachShadow({mode: 'open'}).innerHTML = '<h3>Stings</h3>';
    shown.append(Object.assign(document.createElement('p'), {textContent: 'Part 2'}))"""
    page = await read(
        "<div><button onclick='box.hidden = false'><span id=label></span></button>"
        "<div id=box hidden>Part 1</div></div><template id=shown style='display:block'></template>",
        script,
    )
    assert numbers(page) == [1, 2] and codes(page) == []


async def test_a_grid_that_gives_less_than_it_declares_says_both_numbers(read):
    page = await read(GRID.format(rows=5000, columns=2), DRAW_GRID.format(held=30))
    assert numbers(page) == list(range(1, 30)) and codes(page) == ["TRUNCATED"]
    assert "5,000 rows, and only 30 " in page.warnings[0].message


async def test_a_canvas_grid_is_read_from_its_table_though_it_redraws_late(read):
    script = """function draw() { const first = Math.floor(pane.scrollTop / 20);
      rows.innerHTML = [...Array(10).keys()].map(n => n + first + 1).filter(n => n <= 30)
        .map(n => `<tr aria-rowindex=${n}><td>Part ${n}<td>kept`).join('') }
    let last; const later = () => Date.now() - last < 80 ? setTimeout(later, 80) : draw();
    pane.onscroll = () => { last = Date.now(); later() }; draw()"""
    page = await read(
        "<div style='position:relative'><canvas height=200 style='display:block'><table role=grid aria-rowcount=30>"
        "<tbody id=rows></table></canvas><div id=pane style='position:absolute;inset:0;"
        "overflow:auto'><div style='height:600px'></div></div></div>",
        script,
        format="html",
    )
    assert numbers(page) == list(range(1, 31)) and codes(page) == []


async def test_a_list_that_corrects_its_position_is_read_to_its_end(read):
    script = """const draw = () => { const first = Math.floor(pane.scrollTop / 50);
      if (pane.scrollTop < 1600) pane.scrollTop = first * 50;
      rows.innerHTML = [...Array(9).keys()].map(n => n + first).filter(n => n < 40).map(n =>
        `<p style='position:absolute;margin:0;top:${n * 50}px' aria-setsize=40>Part ${n}</p>`).join('') };
    pane.onscroll = draw; draw()"""
    page = await read(
        "<div id=pane style='height:390px;overflow:auto'>"
        "<div id=rows style='height:2000px;position:relative'></div></div>",
        script,
    )
    assert numbers(page) == list(range(40)) and codes(page) == []


async def test_markup_with_fewer_items_than_it_declares_says_so(fetcher, site):
    items = "".join(f"<li aria-setsize=90>Part {n}{PROSE}</li>" for n in range(3))
    page = await fetcher.fetch(site.add("/", f"<ul>{items}</ul><script>go = 1</script>"))
    assert codes(page) == ["TRUNCATED"] and "90 items, and only 3 " in page.warnings[0].message


ARROWS = "<button {back}><svg width=9 height=9 /></button><button {next}><svg width=9 height=9 /></button>"
BARS = {
    "words": "<button {back}>Previous</button> Page ${{at}} of 3 <button {next}>Next</button>",
    "range": "<span>${{at * 4 - 3}}–${{Math.min(at * 4, 10)}} of 10</span>" + ARROWS,
    "field": "<input value=${{at}}> / 3 <button {next} aria-label='Go to next page'></button>",
    "numbers": "${{[1, 2, 3].map(n => `<a href=# onclick=go(${{n}}) "
    "${{n == at ? 'aria-current=page' : ''}}>${{n}}</a>`).join(' ')}}",
    "no figures": "<button {back}>Back</button><button {next}>Next</button>",
}


def paged(bar):
    back, forward = (
        f"onclick=go(${{at + {by}}}) ${{at == {end} ? 'disabled' : ''}}"
        for by, end in [(-1, 1), (1, 3)]
    )
    return f"""async function go(at) {{
      if (at > 1) await fetch('/echo?page=' + at, {{method: 'POST'}});
      const rows = [3, 2, 1, 0].map(n => at * 4 - n).filter(n => n <= 10);
      list.innerHTML = `<table><tr><th>Name<th>Price${{rows.map(n => `<tr><td>Part ${{n}}<td>2.50`).join('')}}
        </table><nav>{BARS[bar].format(back=back, next=forward)}</nav>` }} go(1)"""


@pytest.mark.parametrize("bar", BARS)
async def test_a_pager_is_named_and_is_turned_only_when_asked(read, site, bar):
    page = await read("<div id=list></div>", paged(bar))
    assert numbers(page) == [1, 2, 3, 4] and codes(page) == ["MORE_PAGES"]
    said = {"range": "4 of 10 rows", "no figures": "1 of its pages"}.get(bar, "1 of 3 pages")
    assert said in page.warnings[0].message and not site.requests("/echo")
    page = await read("<div id=list></div>", paged(bar), max_pages=5)
    assert [(each.header, len(each.rows)) for each in page.tables] == [(["Name", "Price"], 10)]
    assert numbers(page) == list(range(1, 11)) and has_prose(page) and codes(page) == []


async def test_max_pages_is_a_limit_and_a_last_page_is_not_the_whole_list(read):
    page = await read("<div id=list></div>", paged("range"), max_pages=2)
    assert numbers(page) == list(range(1, 9)) and "8 of 10 rows" in page.warnings[0].message
    clicks = [{"type": "click", "text": "Next", "repeat": 9}]
    page = await read("<div id=list></div>", paged("words"), actions=clicks)
    assert numbers(page) == [9, 10] and codes(page) == ["MORE_PAGES"]


SLIDE = "`<h2>Slide ${at}</h2><p>All about ${['ash', 'beech', 'cedar'][at - 1]} trees.</p>`"
DECKS = {
    "counted": ("<button onclick=go(at+1)>›</button> <span id=count></span>", "${at} / 3"),
    "routed": (
        "<p id=count></p><button onclick=\"history.pushState(0, '', '/' + (at + 1)); go(at + 1)\">"
        "Continue</button>",
        "Step ${at} of 3",
    ),
    "by key": ("<span id=count></span>", "${at} / 3"),
    "uncounted": ("<button id=count onclick=go(at+1)></button>", "${at < 3 ? 'Next' : 'Send'}"),
}


@pytest.mark.parametrize("kind", DECKS)
async def test_steps_that_are_drawn_one_at_a_time_are_all_read(fetcher, site, kind):
    bar, count = DECKS[kind]
    script = f"""var at; function go(to) {{ if (to > 3) return fetch('/sent'); at = to;
      slide.innerHTML = {SLIDE}; count.textContent = `{count}` }}
    onkeydown = ({{key}}) => key == 'ArrowRight' && go(at + 1); go(1)"""
    html = f"<h1>Trees</h1>{PROSE}<div><div id=slide></div><div>{bar}</div></div>"
    page = await fetcher.fetch(site.add("/", app(html, script)))
    assert re.findall(r"Trees|about (\w+)", page.content) == ["", "ash", "beech", "cedar"]
    assert codes(page) == [] and page.url == f"{site.url}/" and not site.requests("/sent")


async def test_a_step_that_repeats_the_first_is_not_the_last(read):
    script = """const steps = ['Knead', 'Rest', 'Knead', 'Bake']; let at = 0;
    turn.onclick = () => { step.innerText = `${steps[++at]} the dough.`; turn.disabled = at == 3 }"""
    html = (
        "<div><p id=step style=height:99px>Knead the dough.</p><button id=turn>Next</button></div>"
    )
    assert "Bake the dough." in (await read(html, script)).content


async def test_a_step_that_would_write_to_the_site_is_not_taken(read, site):
    page = await read(
        "<div><h2 id=title>Step 1 of 4</h2><p>Your name, please.</p><button onclick=\"fetch('/save',"
        " {method: 'POST'}).then(() => title.remove())\">Next</button></div>"
    )
    assert codes(page) == ["TRUNCATED"] and "1 of 4 steps" in page.warnings[0].message
    assert not site.requests("/save")


async def test_slides_that_are_hidden_behind_a_next_button_are_read_without_pressing(read, site):
    page = await read(
        "<div><section><h2>Part 1</h2><p style='visibility:hidden'>Part 2</p></section>"
        "<section hidden><h2>Part 3</h2><p hidden>A cue</p></section><section hidden>Part 4</section>"
        "<p>1 / 3 <button onclick=fetch('/pressed')>Next</button></p></div>"
    )
    assert numbers(page) == [1, 2, 3, 4] and codes(page) == [] and not site.requests("/pressed")


async def test_ratings_calendars_and_carousels_are_no_pagers(read, site):
    press = "onclick=fetch('/pressed')"
    days = "".join(f"<tr><td><button>{n}</button><td><button>{n + 1}</button>" for n in (1, 3, 5))
    slides = "".join(f"<li style='flex:0 0 100%;height:90px'>Part {n}</li>" for n in (1, 2, 3))
    page = await read(
        f"<p>4 / 5</p><div><button>Previous</button><button {press}>Next</button>"
        f"<table>{days}</table></div><div><ul style='display:flex;overflow:hidden;padding:0'>"
        f"{slides}</ul><p>1 / 3 <button aria-label='Next slide' {press}></button></p></div>"
    )
    assert numbers(page) == [1, 2, 3] and codes(page) == [] and not site.requests("/pressed")


async def test_a_tree_is_opened_and_a_side_column_is_left_alone(read, site):
    script = """branch.onkeydown = ({key}) => { branch.ariaExpanded = key == 'ArrowRight';
      branch.insertAdjacentHTML('beforeend', '<ul role=group><li role=treeitem>Leaf</ul>') }"""
    page = await read(
        "<ul role=tree><li id=branch role=treeitem aria-expanded=false>Branch</li>"
        "<li role=treeitem aria-expanded=false>Stuck</li></ul>",
        script,
        "<div style='position:fixed;inset:0 0 0 auto;width:400px'><div role=tablist>"
        "<button role=tab>Files</button><button role=tab onclick=fetch('/pressed')>Tools</button>",
    )
    assert "Leaf" in page.content and not site.requests("/pressed")
    assert codes(page) == ["TRUNCATED"] and '"Stuck".' in page.warnings[0].message


async def test_fields_give_what_they_hold_now_and_never_a_secret(read):
    page = await read(
        "<label>Berth <input id=berth value=Old></label><label>Word <input id=word type=password>"
        "</label><label>Card <input id=card autocomplete=cc-number></label>"
        "<label>Deck <select id=deck><option>Lower<option>Upper</select></label>"
        "<div><input id=box type=checkbox style='opacity:0;position:absolute'>"
        "<label for=box>Remind me</label></div>",
        "berth.value = 'North'; word.value = word.defaultValue = card.value = 'secret';"
        "deck.value = 'Upper'; box.checked = true",
        main_content=False,
    )
    assert all(each in page.content for each in ("North", "Upper", "Remind me (checked)"))
    assert not re.search("Old|Lower|secret", page.content)


async def test_a_password_that_is_shown_stays_secret(read):
    page = await read(
        "<label>Word <input id=word type=password></label><input id=twin name=password>",
        "word.value = twin.value = 'secret'; word.type = 'text'",
        main_content=False,
    )
    assert "Word" in page.content and "secret" not in page.content


async def test_a_switch_for_screen_readers_changes_nothing_on_the_site(fetcher, site):
    script = "on.onclick = () => { fetch('/setting', {method: 'POST'}); said.append('Berth 4') }"
    html = "<canvas width=1280 height=800></canvas><button id=on>Accessibility</button><p id=said>"
    page = await fetcher.fetch(site.add("/", app(html, script)), render="always")
    assert "Berth 4" in page.content and not site.requests("/setting")


async def test_a_long_poll_is_not_a_missing_part(fetcher, site):
    def news(handler):
        site.closing.wait(60 * (len(site.requests("/news")) > 1))
        handler.reply("[]", "application/json")

    site.add("/news", news)
    script = "(async () => { for (;;) await (await fetch('/news')).json() })()"
    page = await fetcher.fetch(site.add("/", app(script=script)))
    assert len(site.requests("/news")) == 2 and not page.warnings


SIGNS = {
    "role": "<div id=sign role=progressbar style='height:4px'></div>",
    "name": "<svg id=sign aria-label='Running...' width=20 height=20></svg>",
    "spin": "<style>@keyframes a { to { rotate: 1turn } }</style>"
    "<div id=sign style='width:9px;height:9px;animation:a 1s infinite'></div>",
}


@pytest.mark.parametrize("sign", SIGNS)
async def test_a_page_that_shows_that_it_is_busy_is_awaited(read, site, sign):
    def events(handler):
        handler.start("text/event-stream")
        handler.wfile.write(b"data: 1\n\n")
        site.closing.wait(1.6)
        handler.wfile.write(b"data: 2\n\n")
        site.closing.wait()

    site.add("/events", events)
    script = """new EventSource('/events').onmessage = ({data}) => data == 2 && sign.replaceWith('Part 1')"""
    page = await read(SIGNS[sign], script)
    assert numbers(page) == [1] and codes(page) == []


async def test_a_screenshot_waits_for_a_fade_but_not_for_a_pulse(fetcher, site):
    script = """const began = performance.now(); (function step() { const time = performance.now() - began;
      panel.style.opacity = Math.min(1, time / 1500); dot.style.opacity = 0.5 + Math.sin(time / 99) / 3;
      requestAnimationFrame(step) })()"""
    html = f"<div id=panel style='height:300px;background:#000'></div><b id=dot>Live</b>{PROSE}"
    shot = await fetcher.screenshot(site.add("/", app(html, script)))
    image = Image.open(io.BytesIO(shot.images[0].data)).convert("L")
    assert image.getpixel((600, 200)) < 5 and codes(shot) == []


CANVAS = "<canvas width=1200 height=800></canvas>"


async def test_a_canvas_page_is_asked_for_its_text_or_points_to_a_screenshot(fetcher, site):
    switch = "<div id=on role=button aria-label='Enable accessibility' style='height:1px'></div>"
    script = f"on.onclick = () => on.outerHTML = `<div aria-label='Part 1'></div>{PROSE}`"
    page = await fetcher.fetch(site.add("/a", app(CANVAS + switch, script)))
    assert has_prose(page) and numbers(page) == [1] and codes(page) == []
    page = await fetcher.fetch(site.add("/b", app(CANVAS)))
    assert set(codes(page)) == {"LITTLE_TEXT"} and "canvas" in page.warnings[0].message


FRAMES = {
    "frame": ("<iframe src='/file?id=7#toolbar=0' width=900 height=700></iframe>", ""),
    "embed": ("<embed src=/file type=application/pdf width=900 height=700>", ""),
    "viewer": (f"<div>{CANVAS}</div>", "fetch('/file').then(it => it.arrayBuffer())"),
}


@pytest.mark.parametrize("kind", FRAMES)
async def test_a_page_that_only_frames_a_pdf_gives_the_pdf(fetcher, site, kind):
    site.add("/file", pdf(text("The bridge is closed.")), "application/pdf")
    html, script = FRAMES[kind]
    page = await fetcher.fetch(site.add("/", app(f"<h1>Notice</h1>{html}", script)))
    assert "The bridge is closed." in page.content and codes(page) == []


async def test_a_page_with_text_of_its_own_is_not_replaced_by_its_pdf(read, site):
    site.add("/file", pdf(text("The bridge is closed.")), "application/pdf")
    assert has_prose(await read(FRAMES["frame"][0]))


async def test_a_viewer_in_a_page_is_replaced_by_its_pdf(read, site):
    site.add("/file", pdf(text("The bridge is closed.")), "application/pdf")
    viewer = site.add("/viewer", app(f"<p>Zoom</p>{CANVAS}", FRAMES["viewer"][1]))
    page = await read(f"<iframe src={viewer} width=900 height=700></iframe>")
    assert has_prose(page) and "The bridge is closed." in page.content
    assert "Zoom" not in page.content and codes(page) == []


async def test_noscript_never_replaces_a_short_page_that_was_drawn(fetcher, site):
    drawn = "<h1>Oven</h1><p>The oven runs twenty degrees hot, so set it lower.</p>"
    script = "fetch('/gone', {method: 'HEAD'}).then(it => it.ok)"
    page = await fetcher.fetch(site.add("/", app(drawn, script, f"<noscript>{PROSE}</noscript>")))
    assert "twenty degrees" in page.content and codes(page) == []


async def test_a_wizard_sends_nothing_through_a_socket_or_a_frame(read, site):
    heard = []

    def socket(handler):
        key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
        handler.start(None, 101, upgrade | {"Sec-WebSocket-Accept": accept})
        handler.wfile.write(b"\x81\x02hi")
        heard.append(handler.rfile.read(1))

    site.add("/socket", socket)
    page = await read(
        "<section><h2>Order</h2><p>Step 1 of 3</p><p>Twelve ropes will be sent to the quay.</p>"
        "<button id=on>Next</button></section>",
        "const line = new WebSocket(`ws://${location.host}/socket`);"
        "on.onclick = () => { line.send('confirm'); order.submit() }",
        "<iframe name=reply hidden></iframe>"
        "<form id=order method=post action=/buy target=reply></form>",
    )
    assert not site.requests("/buy")
    assert b"\x81" not in heard and "1 of 3 steps" in page.warnings[0].message
