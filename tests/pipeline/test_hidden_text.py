"""A page gives the text that a visitor sees in it and no other, on each route that can tell."""

import pytest
from sites import PROSE

BOTH, RENDERED = ("never", "always"), ("always",)
FOLDED = "height:0;overflow:hidden"


def box(outer, inner):
    return f"<div style='{outer}'>Outer <i>Aside</i><div style='{inner}'>Inner</div></div>"


CASES = [
    (box("visibility:hidden", "visibility:visible"), "Inner", BOTH),
    (box("visibility:hidden", ""), "", BOTH),
    (box("visibility:hidden;opacity:0;position:absolute", "visibility:visible"), "", RENDERED),
    (box("display:none", "visibility:visible"), "", BOTH),
    (f"<div style='visibility:hidden'>{box('visibility:visible', 'visibility:hidden')}</div>", "Outer Aside", BOTH),
    (box(FOLDED, "position:absolute"), "Inner", RENDERED),
    (box(f"{FOLDED};position:relative", "position:absolute"), "", BOTH),
    (box(f"{FOLDED};position:relative", "position:fixed;top:50%"), "Inner", RENDERED),
    (box(f"{FOLDED};visibility:hidden", "visibility:visible"), "", BOTH),
    (box("height:0;overflow-x:clip", ""), "Outer Aside Inner", RENDERED),
    (box("text-indent:-9999px", "text-indent:0"), "Inner", RENDERED),
    (box("text-indent:-9999px", ""), "", BOTH),
    (box("scale:0", ""), "", RENDERED),
    (box("position:absolute;scale:1 0", ""), "", RENDERED),
    (box("content-visibility:hidden", ""), "", RENDERED),
    (box("-webkit-text-fill-color:#fff", "-webkit-text-fill-color:red"), "Inner", RENDERED),
    (box("color:#000;background:#000", ""), "", BOTH),
    ("<div style='color:#000;background:#000'><b style='color:#fff'>Inner</b></div>", "Inner", BOTH),
    ("<script>document.head.append('Outer')</script>", "", BOTH),
]  # fmt: skip


@pytest.mark.parametrize(("markup", "seen", "routes"), CASES)
async def test_only_what_shows_is_read(fetcher, site, markup, seen, routes):
    url = site.add("/", f"<!doctype html><title>Tools</title><main>{PROSE}{markup}</main>")
    for render in routes:
        content = (await fetcher.fetch(url, render=render, main_content=False)).content
        assert [it for it in ("Outer", "Aside", "Inner") if it in content] == seen.split()


async def test_a_panel_that_a_control_opens_is_whole_though_part_of_it_shows(fetcher, site):
    panel = f"<div id=more style='visibility:hidden'>{box('', 'visibility:visible')}</div>"
    url = site.add("/", f"<main>{PROSE}<a href=#more>Details</a>{panel}</main>")
    for render in BOTH:
        assert "Outer *Aside*\n\nInner" in (await fetcher.fetch(url, render=render)).content
