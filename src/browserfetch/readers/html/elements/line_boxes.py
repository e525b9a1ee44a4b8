"""Gathers a listing that has a box for each line, and no `pre`, into one.

    <div class="fragment"><div class="line">if (a)</div><div class="line">  b();</div></div>

The lines are known by their style, or failing that by their names and the name of their box.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from browserfetch.readers.html.elements.editing import contents
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    children,
    create,
    distinct,
    find,
    marked,
    outermost,
    remembered,
    replace,
    words,
)

MAX_TABLE_PARTS = 5000

_CANDIDATES = (
    ":is(div, p, li, [data-bf~=block]):is([data-bf~=pre], [data-bf~=mono]), "
    "div:is(.line, .code-line, .codeline), div[data-bf~=mono] > div"
)
_LINE = re.compile(r"(?:^|[\s_-]|code)line(?:\s|$)")
_LISTING = re.compile(r"code|fragment|listing|highlight|source|snippet", re.I)


def gather_line_boxes(root: Node) -> None:
    _gather_typed_tables(root)
    is_indented = remembered(lambda box: "\xa0\xa0" in box.text())
    lines = [node for node in find(root, _CANDIDATES) if _is_line(node, is_indented)]
    is_line = {node.mem_id for node in lines}
    for box in distinct(node.parent for node in lines if node.parent is not None):
        run: list[Node] = []
        for node in (*contents(box), None):
            if node is not None and node.mem_id in is_line:
                run.append(node)
                continue
            if len(run) > 1 or (run and _is_named(run[0])):
                _gather(run, box)
            run = []


def _gather_typed_tables(root: Node) -> None:
    """A table with a line in each row, all of whose text is in a monospace font."""
    typed = find(root, "td span[data-bf~=mono], td[data-bf~=mono]")
    tables = distinct(each for span in typed for each in ancestors(span, 8) if each.tag == "table")
    tables = distinct([*find(root, "table[data-bf~=mono]"), *tables])
    for table in outermost([*filter(_is_typed, tables)]):
        replace(table, create(table, "pre", "\n".join(_lines_of(table))))


def _is_typed(table: Node) -> bool:
    if next(islice(table.traverse(), MAX_TABLE_PARTS, None), None) is not None:
        return False
    if table.css_first("th, img, pre, [data-bf~=hidden], [data-bf~=unseen]") is not None:
        return False
    rows = [row for body in children(table) for row in children(body)]
    if len(rows) < 2 or any(len(children(row)) != 1 for row in rows):
        return False
    if marked(table, "mono"):
        return True
    spans = outermost(find(table, ":is(span, td)[data-bf~=mono], code"))
    return sum(len("".join(span.text().split())) for span in spans) == len(
        "".join(table.text().split())
    )


def _lines_of(table: Node, depth: int = 4) -> Iterator[str]:
    for row in (row for body in children(table) for row in children(body)):
        if depth and (inner := outermost(row.css("table"))) and words(inner[0]) == words(row):
            yield from _lines_of(inner[0], depth - 1)
        else:
            yield row.text().strip("\n")


def _is_named(node: Node) -> bool:
    return bool(_LINE.search(attribute(node, "class")))


def _gather(run: list[Node], box: Node) -> None:
    place = run[0]
    if place.tag == "li":
        if len(run) < len(contents(box)):
            return
        place = box
    listing = create(box, "pre")
    place.insert_before(listing, move=True)
    for line in run:
        listing.insert_child(line, move=True)


def _is_line(node: Node, is_indented: Callable[[Node], bool]) -> bool:
    above = [*ancestors(node, 6)]
    if not above or marked(node, "hidden") or any(each.tag in ("pre", "code") for each in above):
        return False
    if node.css_first("pre, table") is not None or "\n" in (text := node.text().strip()):
        return False
    if text and node.css_first("br") is not None:
        return False
    styled = [node, *above[:3]]
    is_mono = any(marked(each, "mono") for each in styled)
    is_mono = is_mono or node.tag == "code" or [each.tag for each in contents(node)] == ["code"]
    is_named = _is_named(node)
    return (
        (is_mono and any(marked(each, "pre") for each in styled))
        or (is_mono and node.tag == "div" and is_indented(above[0]))
        or (is_named and (is_mono or bool(_LISTING.search(attribute(above[0], "class")))))
    )
