"""The line numbers that highlighters set beside code or inside it."""

import re

from browserfetch.reading.tree import (
    Node,
    ancestors,
    attribute,
    find,
    next_element,
    previous_element,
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
    for cell in find(root, _GUTTER_CELLS):
        if not _NUMBERS.fullmatch(text := cell.text()) or "-code" in attribute(cell, "class"):
            continue
        beside = next_element(cell)
        named = bool(_GUTTER.search(attribute(cell, "class")))
        counts = beside is not None and beside.css_first("pre") is not None and _counts(text)
        near = (each for each in (beside, previous_element(cell)) if each is not None)
        in_code = cell.tag != "td" and any(each.css_first("pre") for each in near)
        counts = counts and (named or cell.css_first("pre") is not None)
        if counts or (named and (in_code or (cell.tag == "td" and "line" not in _head(cell)))):
            for table in (a for a in ancestors(cell, 3) if a.tag == "table"):
                if counts or table.css_first("pre") is not None:
                    table.attrs["role"] = "presentation"
            remove(cell)


def _head(cell: Node) -> str:
    """The first header of a cell's table: a column called "Line" holds data."""
    table = next((a for a in ancestors(cell, 3) if a.tag == "table"), None)
    first = next(iter(table.iter()), None) if table is not None else None
    return first.text().lower() if first is not None and first.tag == "thead" else ""


def _counts(text: str) -> bool:
    numbers = [int(number) for number in re.findall(r"\d{1,9}", text)]
    return bool(numbers) and numbers == [*range(numbers[0], numbers[0] + len(numbers))]
