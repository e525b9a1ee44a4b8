"""Gathers a listing that has a box for each line, and no `pre`, into one.

    <div class="fragment"><div class="line">if (a)</div><div class="line">  b();</div></div>

The lines are known by their style, or failing that by their names and the name of their box.
"""

import re
from collections.abc import Callable

from browserfetch.reading.html.elements.editing import contents
from browserfetch.reading.html.tree import (
    Node,
    ancestors,
    attribute,
    create,
    distinct,
    find,
    marked,
    remembered,
)

_CANDIDATES = (
    ":is(div, p, li, [data-bf~=block]):is([data-bf~=pre], [data-bf~=mono]), "
    "div:is(.line, .code-line, .codeline), div[data-bf~=mono] > div"
)
_LISTING = re.compile(r"code|fragment|listing|highlight|source|snippet", re.I)


def gather_line_boxes(root: Node) -> None:
    is_indented = remembered(lambda box: "\xa0\xa0" in box.text())
    lines = [node for node in find(root, _CANDIDATES) if _is_line(node, is_indented)]
    is_line = {node.mem_id for node in lines}
    for box in distinct(node.parent for node in lines if node.parent is not None):
        run: list[Node] = []
        for node in (*contents(box), None):
            if node is not None and node.mem_id in is_line:
                run.append(node)
                continue
            if len(run) > 1 or (run and "line" in attribute(run[0], "class")):
                listing = create(box, "pre")
                run[0].insert_before(listing, move=True)
                for line in run:
                    listing.insert_child(line, move=True)
            run = []


def _is_line(node: Node, is_indented: Callable[[Node], bool]) -> bool:
    above = [*ancestors(node, 6)]
    if not above or marked(node, "hidden") or any(a.tag == "code" for a in above[:2]):
        return False
    if any(each.tag == "pre" for each in above) or node.css_first("pre, br, table") is not None:
        return False
    styled = [node, *above[:3]]
    is_mono = any(marked(each, "mono") for each in styled)
    is_named = "line" in attribute(node, "class")
    is_code = (
        (is_mono and (is_named or any(marked(each, "pre") for each in styled)))
        or (is_mono and node.tag == "div" and is_indented(above[0]))
        or (is_named and bool(_LISTING.search(attribute(above[0], "class"))))
    )
    return is_code and "\n" not in node.text().strip()
