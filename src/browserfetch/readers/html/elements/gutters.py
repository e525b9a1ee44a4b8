"""The line numbers that highlighters set beside code or inside it."""

import re

from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    find,
    next_element,
    outermost,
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
_WHOLE_LINE = re.compile(r"(?:^|\s)(?:(?:code-|token-)?line|\S+-code)(?:\s|$)")
_NUMBERS = re.compile(r"[\d\s.:|]*")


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
