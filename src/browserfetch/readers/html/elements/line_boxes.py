"""Gathers a listing that has a box for each line, and no `pre`, into one.

    <div class="fragment"><div class="line">if (a)</div><div class="line">  b();</div></div>

The lines are known by their style, or failing that by their names and the name of their box.
The line numbers that highlighters set beside code, or inside it, are also found here.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from browserfetch.readers.html.elements.editing import contents
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    children,
    create,
    distinct,
    find,
    marked,
    next_element,
    outermost,
    previous_element,
    remembered,
    remove,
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
_GUTTER = re.compile(
    r"(?:^|[\s_-])(?:line-?(?:nos?|num(?:ber)?s?)|linenodiv|gutter|lnt?|gl|blob-num|ln-numbers"
    r"|crayon-nums|lnr|giallo-ln)(?:$|[\s_-])",
    re.I,
)
_GUTTER_CELLS = "td[class], td:has(> pre), div[class*=line], ul[class*=line], div.gutter"
_WHOLE_LINE = re.compile(r"(?:^|\s)(?:(?:code-|token-)?line|\S+-code)(?:\s|$)")
_NUMBERS = re.compile(r"[\d\s.:|]*")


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


def line_numbers(suspects: list[Node], block: Node) -> list[Node]:
    """Those that are a gutter. Unless it is named as one, its numbers must count.

    A prompt such as `...` cannot be selected either, nor can the `7` that a session prints.
    """
    found = outermost([node for node in suspects if node.parent and _may_be_gutter(node)])
    is_named = [bool(_GUTTER.search(attribute(node, "class"))) for node in found]
    others = " ".join(
        n.text(separator=" ") for n, named in zip(found, is_named, strict=True) if not named
    )
    numbers = [int(each) for each in re.findall(r"\d{1,9}", others)]
    # A diff has two columns of numbers, and so each number follows one of the few before it.
    steps = sum(number - 1 in numbers[max(at - 4, 0) : at] for at, number in enumerate(numbers))
    is_lone = len(numbers) == 1 and block.text().lstrip().startswith(str(numbers[0]))
    counts = is_lone or (steps > 0 and 2 * steps >= len(numbers) - 1)
    return [
        node
        for node, named in zip(found, is_named, strict=True)
        if named or (counts and node.text().strip(". \n"))
    ]


def _may_be_gutter(node: Node) -> bool:
    given = node.attributes
    classes = given.get("class") or ""
    unselectable = "noselect" in (given.get("data-bf") or "") or "select-none" in classes
    if not (unselectable or given.get("aria-hidden") == "true" or _GUTTER.search(classes)):
        return False
    # Some highlighters put "line-number" on the line itself, which may be all digits.
    text = node.text()
    if node.tag == "code" or _WHOLE_LINE.search(classes) or not _NUMBERS.fullmatch(text):
        return False
    return bool(text.strip()) or (node.tag == "div" and "gutter" in classes)


def drop_gutter_cells(root: Node) -> None:
    """Line numbers that stand beside the code, in a cell or a column of their own."""
    has_code = remembered(lambda node: node.css_first("pre") is not None)
    lists_lines = remembered(_has_line_column)
    for cell in find(root, _GUTTER_CELLS):
        if not _NUMBERS.fullmatch(text := cell.text()) or "-code" in attribute(cell, "class"):
            continue
        table = table_of(cell)
        named = bool(_GUTTER.search(attribute(cell, "class")))
        before, after = previous_element(cell), next_element(cell)
        counts = after is not None and has_code(after) and _counts(text)
        counts = counts and (named or has_code(cell))
        if cell.tag == "td":
            by_name = named and not (table is not None and lists_lines(table))
        else:
            by_name = named and any(each and has_code(each) for each in (before, after))
        if counts or by_name:
            if table is not None and (counts or has_code(table)):
                assign(table, "role", "presentation")
            remove(cell, "decoration")


def table_of(cell: Node) -> Node | None:
    return next((each for each in ancestors(cell, 3) if each.tag == "table"), None)


def _has_line_column(table: Node) -> bool:
    """A column that is headed "Line" holds data."""
    return any("line" in cell.text().lower() for cell in table.css("th, thead td"))


def _counts(text: str) -> bool:
    numbers = [int(number) for number in re.findall(r"\d{1,9}", text)]
    return bool(numbers) and numbers == [*range(numbers[0], numbers[0] + len(numbers))]
