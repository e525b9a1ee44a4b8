"""Tabs, accordions and popovers are known by what they do, and nothing else is pressed."""

import re

import pytest
from checks import codes, has_prose
from sites import PROSE, app

NAMES = ["Debian", "Fedora", "Alpine"]


@pytest.fixture
def read(fetcher, site):
    async def read(html, script=""):
        page = app(f"<main><h1>Guide</h1>{PROSE}{html}<p>The end.</p></main>", script)
        return await fetcher.fetch(site.add("/", page))

    return read


def after_prose(page):
    return page.content.rpartition("every single use.")[2].split()


def bar(tab, chosen):
    return "".join(tab.format(name, "other" if at else chosen) for at, name in enumerate(NAMES))


def switch(mark, show="pane.innerHTML = `<p>On ${tab.textContent}.</p>`"):
    return f"const choose = (tab) => {{ for (const each of strip.children) {{ const on = each == tab; {mark} }} {show} }};"


PANE = "<div id=pane><p>On Debian.</p></div>"
EACH = "for (const tab of strip.children) tab.addEventListener('click', () => choose(tab))"
ACTIVE = "each.classList.toggle('active', on)"
LIKE_TABS = "<li class='t {1}'>{0}</li>"
TABS = {
    "hashed classes": (
        f"<div id=strip>{bar('<div class={1}>{0}</div>', 'isCurrent_0a')}</div>{PANE}",
        switch("each.classList.toggle('isCurrent_0a', on)") + EACH,
    ),
    "links, heard by the document": (
        f"<div><ul id=strip>{bar('<li class={1}><a href=#>{0}</a></li>', 'active')}</ul></div>{PANE}",
        switch(ACTIVE) + "document.onclick = ({target}) => choose(target.closest('li'))",
    ),
    "buttons with only an underline": (
        "<style>button { border: 0 } .b2 { border-bottom: 2px solid blue }</style>"
        f"<div id=strip>{bar('<button class={1}>{0}</button>', 'b2')}</div>{PANE}",
        switch("each.className = on ? 'b2' : 'other'") + EACH,
    ),
    "panels that are fetched": (
        f"<div id=strip>{bar('<button class={1}>{0}</button>', 'active')}</div>{PANE}",
        switch(ACTIVE, "fetch(`/echo?text=On+${tab.textContent}.`).then(r => r.text()).then(t => pane.innerText = t)") + EACH,
    ),
    "hidden panels": (
        f"<div id=strip>{bar('<span class={1}>{0}</span>', 'active')}</div>"
        "<div><p>On Debian.</p><p hidden>On Fedora.</p><p hidden>On Alpine.</p></div>",
        switch(ACTIVE, "") + EACH,
    ),
    "a role on the bar alone": (
        f"<ul id=strip role=tablist>{bar(LIKE_TABS, 'active')}</ul>{PANE}",
        switch(ACTIVE) + EACH,
    ),
    "a role on the bar, and a class on the chosen tab alone": (
        "<ul id=strip role=tablist><li class=active>Debian<li>Fedora<li>Alpine</ul>" + PANE,
        switch(ACTIVE) + EACH,
    ),
    "all redrawn": (
        "<div id=box></div>",
        f"""window.draw = (name) => box.innerHTML = `<div>${{{NAMES}.map(each => `<b class="${{each == name ? 'selected' : ''}}"
          onclick="draw('${{each}}')">${{each}}</b>`).join('')}}</div><p>On ${{name}}.</p>`; draw('Fedora')""",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TABS)
async def test_tabs_without_roles_come_under_their_labels_and_end_plainly(read, name):
    page = await read(*TABS[name])
    panels = [word for name in NAMES for word in (f"**{name}**", "On", f"{name}.")]
    assert after_prose(page) == [*panels, "---", "The", "end."] and codes(page) == []


async def test_tabs_without_roles_send_a_full_page_to_the_browser(fetcher, site):
    html, script = TABS["panels that are fetched"]
    url = site.add("/", f"<main><h1>Guide</h1>{PROSE}{html}</main><script>{script}</script>")
    assert "On Alpine." in (await fetcher.fetch(url)).content


async def test_a_tab_that_would_write_to_the_site_is_named_and_sends_nothing(read, site):
    show = "tab == strip.lastChild ? fetch('/sent', {method: 'POST'}).then(r => r.text()) : pane.innerText = `On ${tab.textContent}.`"
    page = await read(TABS["panels that are fetched"][0], switch(ACTIVE, show) + EACH)
    assert "On Debian." in page.content and "On Fedora." in page.content
    assert codes(page) == ["TRUNCATED"] and 'opened: "Alpine".' in page.warnings[0].message
    assert not site.requests("/sent")


async def test_a_button_in_a_bar_of_tabs_is_not_pressed(read, site):
    html, script = TABS["a role on the bar alone"]
    buttons = (
        "<li class=new onclick=fetch('/sent')>New<li class=t onclick=fetch('/sent')>Delete"
        "<li class=t onclick=\"fetch('/sent', {method: 'POST'})\">Follow"
    )
    html = html.replace("</ul>", f"{buttons}</ul>")
    assert "On Alpine." in (await read(html, script)).content and not site.requests("/sent")


async def test_a_tab_that_asks_a_socket_for_its_panel_is_named_and_given_no_other_panel(read):
    ask = (
        "tab == strip.lastChild ? socket.send('Alpine') : pane.innerText = `On ${tab.textContent}.`"
    )
    socket = "const socket = Object.create(WebSocket.prototype);"
    page = await read(TABS["panels that are fetched"][0], socket + switch(ACTIVE, ask) + EACH)
    assert page.content.count("On Fedora.") == 1 and 'opened: "Alpine".' in page.warnings[0].message


async def test_a_tab_with_an_empty_panel_is_not_given_that_of_the_first(read):
    show = "pane.innerText = tab == strip.firstChild ? 'On Debian.' : ''"
    html = f"<div id=strip class=tabs>{bar('<button class={1}>{0}</button>', 'active')}</div>{PANE}"
    page = await read(html, switch(ACTIVE, show) + EACH)
    assert page.content.count("On Debian.") == 1 and codes(page) == []


@pytest.mark.parametrize(
    ("effect", "stands"), [("turn.after(' Latitude')", True), ("app.innerText = 'Latitude'", False)]
)
async def test_expand_all_is_pressed_and_undone_if_it_clears_the_page(read, effect, stands):
    html = "<div>Payload <button id=turn>Expand all</button></div>"
    page = await read(html, f"turn.onclick = () => {effect}")
    assert has_prose(page) and ("Latitude" in page.content) == stands


@pytest.mark.parametrize(("path", "opens"), [("M3 1L6 4L3 7", True), ("M1 1H7V7H1Z", False)])
async def test_a_button_opens_the_closed_box_after_it_if_it_has_a_chevron(read, path, opens):
    arrow = (
        f"<svg width=12 height=12 viewBox='0 0 9 9'><path d='{path}' stroke=red fill=none /></svg>"
    )
    html = f"<div><button id=turn>Payload{arrow}</button></div><div id=box hidden>Latitude</div>"
    script = "turn.addEventListener('click', () => box.hidden ^= 1)"
    assert ("Latitude" in (await read(html, script)).content) == opens


async def test_a_router_that_looks_like_tabs_leaves_the_page_as_it_was(read):
    show = "history.pushState(0, '', '/next'); app.innerHTML = 'Another page'"
    page = await read(TABS["panels that are fetched"][0], switch(ACTIVE, show) + EACH)
    assert has_prose(page) and "Another page" not in page.content


FILTERS = {
    "hiding": "for (const item of list.children) item.hidden = tab != strip.firstChild && !item.textContent.includes(tab.textContent)",
    "redrawing": "const kept = items.filter(item => tab == strip.firstChild || item.includes(tab.textContent));"
    "list.innerHTML = `<p>${kept.length} found</p>` + kept.join('')",
}


@pytest.mark.parametrize("kind", FILTERS)
async def test_tabs_that_filter_one_list_give_it_once(read, kind):
    items = ["Saw for Fedora", "File for Fedora and Alpine", "Drill for nobody"]
    script = (
        f"const items = {[f'<p>{item}</p>' for item in items]}; list.innerHTML = items.join('');"
    )
    page = await read(
        f"<div id=strip role=tablist>{bar('<b role=tab>{0}</b>', '')}</div><div id=list role=tabpanel></div>",
        script
        + switch("each.ariaSelected = on", FILTERS[kind])
        + EACH
        + "; choose(strip.firstChild)",
    )
    assert [page.content.count(item) for item in items] == [1, 1, 1] and codes(page) == []


HEAR = "for (const q of document.querySelectorAll('.q')) q.addEventListener('click', () => { %s })"
HIDDEN = "<div><div class=q>{0}</div><div class=a hidden>On {0}.</div></div>"
FOLDS = {
    "hidden answers": (HIDDEN, HEAR % "q.nextSibling.hidden ^= 1"),
    "one at a time": (HIDDEN, HEAR % "for (const a of document.querySelectorAll('.a')) a.hidden = a != q.nextSibling"),
    "headings, heard by the document": (
        "<h3 style='cursor:pointer'>{0}</h3><div style='max-height:0;overflow:hidden'>On {0}.</div>",
        "document.onclick = ({target}) => target.nextSibling.style = ''",
    ),
    "the whole item takes the click": (
        "<div class=q><p>{0}</p><p hidden>On {0}.</p></div>", HEAR % "q.lastChild.hidden ^= 1",
    ),
    "answers made on click, one at a time": (
        "<div><button class=q>{0}?</button></div>",
        HEAR % "window.a?.remove(); q.insertAdjacentHTML('afterend', `<p id=a>On ${q.textContent.slice(0, -1)}.</p>`)",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", FOLDS)
async def test_folds_without_aria_are_opened(read, name):
    item, script = FOLDS[name]
    page = await read("".join(map(item.format, NAMES)), script)
    found = re.findall(rf"(?:On )?(?:{'|'.join(NAMES)})", page.content)
    assert found == [each for name in NAMES for each in (name, f"On {name}")] and codes(page) == []


async def test_a_section_that_stays_shut_is_named(read):
    page = await read("<h3><button aria-expanded=false>Returns</button></h3>")
    assert codes(page) == ["TRUNCATED"] and '"Returns"' in page.warnings[0].message


async def test_popovers_that_are_filled_on_opening_are_read(read):
    page = await read(
        "<div><button popovertarget=fees>Fees</button><div id=fees popover></div></div>"
        "<p>Every board is dried in our own <button id=term aria-haspopup=dialog aria-expanded=false>kiln</button>"
        " for a month before it is sold.</p>",
        """fees.ontoggle = () => fees.textContent = 'Delivery is free.';
        term.onclick = () => window.note ? note.remove() :
          document.body.insertAdjacentHTML('beforeend', '<div id=note role=dialog>An oven for wood.</div>')""",
    )
    found = re.findall(r"Delivery is free|before it is sold|An oven for wood|The end", page.content)
    assert found == ["Delivery is free", "before it is sold", "An oven for wood", "The end"]
    assert codes(page) == []


async def test_what_only_resembles_a_tab_or_a_fold_is_not_pressed(read, site):
    page = await read(
        """<div><button class=primary>Publish</button><button>Archive</button></div>
        <div><button class=active>Start</button><button>Stop</button></div>
        <div><button class=active>1</button><button>2</button><button>3</button></div>
        <div><button>Book a place</button><p hidden>Unseen, full</p></div>
        <div><button>Join the list</button><p hidden>Unseen, joined</p></div>
        <div><span class=go>Delete</span><p hidden>Unseen, deleted</p></div>
        <div class=faq><p>Was this helpful?</p><button>Yes</button><button>No</button></div>
        <div><h3>No listener</h3><p hidden>Unseen, inert</p></div>""",
        "for (const each of document.querySelectorAll('button, .go')) each.onclick = () => fetch('/pressed?' + each.textContent)",
    )
    assert [each.path for each in site.seen] == ["/"]
    assert "Unseen" not in page.content and codes(page) == []
