"""The line numbers that highlighters set beside code or inside it."""

import re

from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    find,
    next_element,
    previous_element,
    remembered,
    remove,
)

_GUTTER = re.compile(
    r"(?:^|[\s_-])(?:line-?(?:nos?|num(?:ber)?s?)|linenodiv|gutter|lnt?|gl|blob-num|ln-numbers"
    r"|crayon-nums|lnr|giallo-ln)(?:$|[\s_-])",
    re.I,
)
_GUTTER_CELLS = "td[class], td:has(> pre), div[class*=line], ul[class*=line], div.gutter"
_NUMBERS = re.compile(r"[\d\s.:|]*")


def is_gutter(node: Node) -> bool:
    given = node.attributes
    names = given.get("class") or ""
    unselectable = "noselect" in (given.get("data-bf") or "") or "select-none" in names
    if not (unselectable or given.get("aria-hidden") == "true" or _GUTTER.search(names)):
        return False
    # Some highlighters put "line-number" on the line itself, which may be all digits.
    whole_line = (
        re.search(r"(?:^|\s)(?:(?:code-|token-)?line|\S+-code)(?:\s|$)", names)
        or node.tag == "code"
    )
    text = node.text()
    if whole_line or not _NUMBERS.fullmatch(text):
        return False
    return bool(text.strip()) or (node.tag == "div" and "gutter" in names)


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
