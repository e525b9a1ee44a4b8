"""Branches and steps that no ARIA declares are read or warned of, and look-alikes are not pressed."""

import re

import pytest
from checks import codes
from sites import PROSE, app


@pytest.fixture
def read(fetcher, site):
    async def read(html, script=""):
        page = app(f"<main><h1>Stock</h1>{PROSE}{html}</main>", script)
        return await fetcher.fetch(site.add("/", page))

    return read


def parts(page):
    return [int(each) for each in re.findall(r"Part (\d+)\b", page.content)]


def icon(path, style=""):
    return f'<svg width=16 height=16 viewBox="0 0 24 24" style="{style}"><path d="{path}" stroke="black"/></svg>'


RIGHT, DOWN = icon("M9 5l7 7-7 7"), icon("M5 9l7 7 7-7")
TRIANGLE, TICK = icon("M8 5v14l11-7z"), icon("M20 6L9 17l-5-5")
SHOW = """window.show = (row, html) => {
  if (row.panel) return row.panel = row.panel.remove();
  row.insertAdjacentHTML('afterend', html);
  row.panel = row.nextSibling;
};"""
ROWS = {
    "a chevron first": "<div onclick='{show}'>" + RIGHT + "{label}</div>",
    "a chevron that a style has turned": "<div onclick='{show}'>" + icon("M5 9l7 7 7-7", "rotate:-90deg") + "{label}</div>",
    "a bar with a chevron last": "<div role=button onclick='{show}'><span>{label}</span>" + DOWN + "</div>",
    "a button as wide as a bar": "<button style=width:100% onclick='{show}'>{label}" + DOWN + "</button>",
    "a chevron of borders": "<div onclick='{show}'><i style='display:inline-block;padding:3px;border:solid;border-width:0 2px 2px 0;rotate:-45deg'></i> {label}</div>",
    "a character that a style writes": "<style>.t::after {{content: '►'}}</style><div class=json onclick='{show}'><span class=t></span>{label}</div>",
    "a chevron down that says expand": "<div onclick='{show}'><button aria-label='Expand row'>" + DOWN + "</button>{label}</div>",
    "an ellipsis in brackets": "<div onclick='{show}'>{label}: [<button>…</button>]</div>",
    "a triangle in a tree": "<div class=tree-node onclick='{show}'><span>" + TRIANGLE + "</span>{label}</div>",
    "an icon of a font": "<div onclick='{show}'><i class=icon-angle-right></i> {label}</div>",
    "a button that says expand": "<div onclick='{show}'><button title=Expand style=height:9px></button>{label}</div>",
}  # fmt: skip


async def test_rows_are_opened_by_their_arrows(read):
    rows = [
        row.format(label=f"Part {2 * at}", show=f'show(this, "<p>Part {2 * at + 1}</p>")')
        for at, row in enumerate(ROWS.values())
    ]
    page = await read("".join(f"<section>{row}</section>" for row in rows), SHOW)
    assert parts(page) == list(range(2 * len(ROWS))) and codes(page) == []


async def test_branches_within_branches_are_opened_and_an_open_one_stays_open(read):
    script = """const row = (n) => n > 3 ? `<p>Part ${n}</p>` :
      `<div><div onclick="show(this, row(${n + 1}))"><button title=Expand style=height:9px></button>Part ${n}</div></div>`;
    window.row = row; box.innerHTML = row(1); box.querySelector('button').click()"""
    page = await read("<div id=box></div>", SHOW + script)
    assert parts(page) == [1, 2, 3, 4] and codes(page) == []


async def test_branches_that_close_each_other_are_all_read(read):
    rows = "".join(f"<div onclick='only(this, {n + 1})'>{RIGHT}Part {n}</div>" for n in (1, 3, 5))
    script = """window.only = (row, n) => { window.panel?.remove();
      row.insertAdjacentHTML('afterend', `<p id=panel>Part ${n}</p>`) }"""
    page = await read(f"<div>{rows}</div>", script)
    assert parts(page) == [1, 2, 3, 4, 5, 6] and codes(page) == []


async def test_arrows_of_a_kind_are_spared_after_an_idle_one_but_not_after_an_empty_one(read, site):
    idle = "".join(f"<p class=idle onclick=fetch('/{n}')>{RIGHT}Shed {n}</p>" for n in (1, 2))
    page = await read(
        f"<div>{idle}</div><div><div onclick=\"firstChild.style.rotate = '90deg'\">{RIGHT}Part 1</div>"
        f"<div onclick=\"show(this, '<p>Part 3</p>')\">{RIGHT}Part 2</div></div>",
        SHOW,
    )
    assert parts(page) == [1, 2, 3] and codes(page) == [] and not site.requests("/2")


async def test_what_only_resembles_an_arrow_is_not_pressed(read, site):
    acts = "onclick=\"fetch('/pressed?' + this.id)\""
    page = await read(
        f"<div id=tick {acts}>{TICK} Water the plants</div>"
        f"<div id=plus {acts}>{icon('M12 5v14M5 12h14')} Another line</div>"
        f"<div id=onward {acts}>Settings {RIGHT}</div>"
        f"<div id=action {acts}>{RIGHT} Delete the shed</div>"
        f"<div><button id=vote {acts}>{DOWN}</button> An answer</div>"
        f"<div>A task <button id=move {acts}>{DOWN}</button></div>"
        f"<div><button id=split {acts}>Publish {DOWN}</button></div>"
        f"<div><button id=play {acts}>{TRIANGLE} Watch the film</button></div>"
        f"<button id=get style=width:100% {acts}>Get it <i class=icon-arrow-down></i></button>"
        f"<div><button id=run aria-label=Run {acts}>{TRIANGLE}</button> Nightly job</div>"
        f"<div><button>{icon('M15 5l-7 7 7 7')}</button><button id=month {acts}>{RIGHT}</button> May</div>"
        f"<div class=collapse><button id=preview {acts}>{TRIANGLE} Preview</button></div>"
        f"<div class=street><p><button id=track {acts}>{TRIANGLE}</button> Overture</p></div>"
        f"<p><a href=# id=leave {acts}>{RIGHT} Abmelden</a></p>"
        f"<form><button id=till style=width:100% {acts}>Zur Kasse {DOWN}</button></form>"
        f"<button id=bill style=width:100% {acts}>Download the bill {DOWN}</button>"
        f"<div><button hidden>‹</button><button id=slide {acts}>{RIGHT}</button> A slide</div>"
        f"<div id=card style=cursor:pointer;height:200px {acts}><b>Gold</b><p>{RIGHT} Ten seats</div>"
    )
    assert [each.path for each in site.seen] == ["/"] and codes(page) == []


async def test_a_triangle_that_might_play_is_named_and_not_pressed(read, site):
    page = await read(f"<div><span onclick=fetch('/pressed')>{TRIANGLE}</span> Overture</div>")
    assert not site.requests("/pressed")
    assert codes(page) == ["TRUNCATED"] and '"Overture"' in page.warnings[0].message


async def test_what_may_be_a_branch_or_an_act_is_named_and_not_pressed(read, site):
    acts = "onclick=fetch('/pressed')"
    page = await read(
        f"<button style=width:100% {acts}>{RIGHT} Place order</button>"
        f"<div class=tree><div {acts}>{RIGHT} Start here</div></div>"
        f"<ul role=tree><li role=treeitem aria-expanded=false>Notes <button {acts}>{TICK}</button></ul>"
    )
    assert not site.requests("/pressed") and codes(page) == ["TRUNCATED"]
    assert '"Notes", "Place order", "Start here"' in page.warnings[0].message


async def test_a_press_leaves_the_session_signed_in(fetcher, site):
    leave = "localStorage.clear(); localStorage.basket = 1; document.cookie = 'who=; max-age=0'"
    first = app(
        f'{PROSE}<div onclick="{leave}">{RIGHT} Salir</div>',
        "localStorage.who = 'Ann'; document.cookie = 'who=Ann'",
    )
    second = app(PROSE, "app.append(`Kept ${Object.entries(localStorage)} ${document.cookie}`)")
    async with fetcher.session() as session:
        await session.fetch(site.add("/", first))
        page = await session.fetch(site.add("/second", second))
    assert page.content.endswith("Kept who,Ann who=Ann")


async def test_a_filter_is_not_taken_for_a_branch(read):
    rows = "".join(f"<li onclick=\"wares.innerText = 'None'\">{RIGHT}{it}" for it in ("Oak", "Ash"))
    wares = "".join(f"<p>Part {n}</p>" for n in range(9))
    page = await read(f"<ul>{rows}</ul><div id=wares>{wares}</div>")
    assert parts(page) == list(range(9)) and "None" not in page.content


async def test_the_branch_that_starts_open_is_kept_when_the_next_closes_it(read):
    rows = "".join(f"<div onclick='only(this, {n + 1})'>Part {n}{DOWN}</div>" for n in (1, 3))
    script = """window.only = (row, n) => { const wasOpen = row.nextSibling?.id; window.panel?.remove();
      if (!wasOpen) row.insertAdjacentHTML('afterend', `<p id=panel>Part ${n}</p>`) };
    box.firstChild.click()"""
    page = await read(f"<div id=box>{rows}</div>", script)
    assert parts(page) == [1, 2, 3, 4] and codes(page) == []


async def test_a_branch_that_would_write_or_replace_a_view_is_named(read, site):
    first = "The first shed holds the oak, and is aired every morning."
    page = await read(
        f"<div><div onclick=\"fetch('/write', {{method: 'POST'}}).then(r => r.text())\">{RIGHT}Loft</div>"
        f"<div onclick=\"show(this, '<p>Racks</p>'); view.innerText = 'Ash'\">{RIGHT}Barn</div></div>"
        f"<p id=view>{first}</p>",
        SHOW,
    )
    assert not site.requests("/write") and first in page.content
    assert codes(page) == ["TRUNCATED"] and '"Loft", "Barn"' in page.warnings[0].message


async def test_an_arrow_that_turns_to_another_view_is_pressed_once_and_named(read, site):
    turn = "fetch('/pressed').then(r => r.text()); view.innerText = 'Part 2'"
    page = await read(
        f'<p id=view>Part 1</p><div><button onclick="{turn}">{RIGHT}</button> Gallery</div>'
    )
    assert parts(page) == [1] and len(site.requests("/pressed")) == 1
    assert codes(page) == ["TRUNCATED"]


async def test_a_menu_under_a_bar_is_closed_again(read):
    menu = "<p style=position:absolute>Part 2</p>"
    page = await read(f"<div onclick=\"show(this, '{menu}')\">Part 1 {DOWN}</div>", SHOW)
    assert parts(page) == [1] and codes(page) == []


async def test_trees_that_misstate_their_items_are_read_without_a_warning(read):
    leaf = f"<div role=treeitem aria-expanded=false>{icon('M9 5l7 7-7 7', 'visibility:hidden')}Part 3</div>"
    script = """mute.onkeydown = () => mute.children.length ||
      mute.insertAdjacentHTML('beforeend', '<ul role=group><li role=treeitem>Part 2</ul>')"""
    page = await read(
        f"<ul role=tree><li id=mute role=treeitem>Part 1</ul><div role=tree>{leaf}</div>", script
    )
    assert parts(page) == [1, 2, 3] and codes(page) == []


async def test_an_error_that_a_trial_provokes_is_no_failure_of_the_page(fetcher, site):
    script = """item.onkeydown = () => { item.ariaExpanded = true;
      item.insertAdjacentHTML('beforeend', '<ul role=group><li role=treeitem>Part 2</ul>'); null.focus() }"""
    html = "<h1>Stock</h1><p>The parcel left the depot at dawn, and is due by dusk.</p><ul role=tree><li id=item role=treeitem aria-expanded=false>Part 1</ul>"
    page = await fetcher.fetch(site.add("/", app(html, script)))
    assert parts(page) == [1, 2] and "REQUEST_FAILED" not in codes(page)


async def test_the_branches_of_a_virtual_tree_are_opened_as_they_are_drawn(read):
    script = f"""const open = new Set();
    window.flip = (n) => {{ open.delete(n) || open.add(n); draw() }};
    const draw = () => {{
      const shown = [...Array(30).keys()].filter((n) => n % 14 != 1 || open.has(n - 1));
      const from = Math.floor(pane.scrollTop / 30);
      list.style.height = shown.length * 30 + 'px';
      list.innerHTML = shown.slice(from, from + 8).map((n, at) => {{
        const arrow = n % 14 ? '' : `<span onclick=flip(${{n}})>${{open.has(n) ? `{DOWN}` : `{RIGHT}`}}</span>`;
        return `<div style='position:absolute;height:30px;top:${{(from + at) * 30}}px'>${{arrow}}Part ${{n}}</div>`;
      }}).join('');
    }};
    pane.onscroll = draw; draw()"""
    page = await read(
        "<div id=pane style=height:200px;overflow:auto><div id=list style=position:relative></div></div>",
        script,
    )
    assert parts(page) == list(range(30)) and codes(page) == []


async def test_steps_numbered_down_the_page_are_turned_and_the_last_is_not_sent(read, site):
    script = """window.draw = (at) => at > 3 ? fetch('/sent') : steps.innerHTML = [1, 2, 3].map((n) =>
      `<div><div><b>${n < at ? '✓' : n}</b> Stage</div>` +
      (n == at ? `<div><p>Part ${n}</p><button onclick=draw(${n + 1})>Continue</button></div>` : '') + '</div>').join('');
    draw(1)"""
    page = await read("<div id=steps></div>", script)
    assert parts(page) == [1, 2, 3] and codes(page) == [] and not site.requests("/sent")


async def test_steps_numbered_above_their_button_are_counted_and_not_pressed(read, site):
    names = "".join(f"<span><b>{n}</b> Stage</span> " for n in (1, 2, 3))
    button = "<button onclick=fetch('/pressed')>Continue</button>"
    page = await read(f"<div><div>{names}</div><p>Part 1</p><p>Choose a berth.</p>{button}</div>")
    assert codes(page) == ["TRUNCATED"] and "1 of 3 steps" in page.warnings[0].message
    assert not site.requests("/pressed")


async def test_a_list_in_a_side_column_loads_the_rest_of_its_rows(fetcher, site):
    script = """const more = () => { for (let left = 20; left-- && side.children.length < 40; )
      side.insertAdjacentHTML('beforeend', `<p style=height:80px>Part ${side.children.length}</p>`) };
    side.onscroll = more; more()"""
    html = (
        "<div style=display:flex;height:90vh><div id=side style=width:300px;overflow:auto></div>"
        "<div><h1>Stock</h1><p>The parcel left at dawn.</div></div>"
    )
    page = await fetcher.fetch(site.add("/", app(html, script)))
    assert parts(page) == list(range(40))


async def test_named_tabs_under_their_panel_are_read(read):
    tabs = "".join(f"<b class='{it}' onclick=choose(this,{n})>Bay {n}</b>" for n, it in ((1, "active"), (2, "")))  # fmt: skip
    script = """window.choose = (tab, n) => { pane.innerText = `Part ${n}`;
      for (const each of tab.parentNode.children) each.className = each == tab ? 'active' : '' }"""
    page = await read(f"<div><p id=pane>Part 1</p><div class=tabs>{tabs}</div></div>", script)
    assert parts(page) == [1, 2] and codes(page) == []
