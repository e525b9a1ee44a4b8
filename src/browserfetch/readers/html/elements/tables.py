"""Tells tables of data from tables for layout, and lays cells out on a grid."""

import re
from collections.abc import Callable
from typing import NamedTuple

from browserfetch.readers.characters import one_line
from browserfetch.readers.html.elements.editing import contents, move_contents
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    attribute,
    children,
    create,
    find,
    lineage,
    outermost,
    remove,
)

MAX_COLUMNS = 200
"""A span is cut here, and a table with more real columns is written as running text."""
MAX_REPEATED_TEXT = 300
"""A longer cell that spans rows is written only in the first of them."""
MAX_PADDING = 20
"""A table whose grid would have this many times more cells than it does is written as text."""

_ALL_ROWS = 65534  # What a span of 0 means.
_CELL_ROLES = {"cell", "gridcell", "columnheader", "rowheader"}


class Cell(NamedTuple):
    node: Node
    is_header: bool
    columns: int
    rows: int


Rows = list[list[Cell]]


class Table(NamedTuple):
    """A table made of roles may hold more than cells: a title before them, a total after."""

    before: list[Node]
    rows: Rows
    after: list[Node]


def split_at_headings(root: Node) -> None:
    """A row that is one heading, as in `<tr><td colspan=2><h2>Methods`, starts a new table."""
    for table in find(root, "table"):
        bodies = [part for part in children(table) if part.tag in ("tbody", "thead")]
        rows = [row for body in bodies for row in children(body)]
        if not rows or (len(cells := children(rows[0])) > 1 and cells[-1].tag == "th"):
            continue
        current = None
        last = table
        for row in rows:
            cells = [cell for cell in children(row) if contents(cell)]
            if len(cells) == 1 and _is_heading(cells[0]) and last.parent is not None:
                title = move_contents(cells[0], create(table, "div"))
                current = create(table, "table", role=attribute(table, "role"))
                last.insert_after(current, move=True)
                last.insert_after(title, move=True)
                last = current
                remove(row, "decoration")
            elif current is not None:
                current.insert_child(row, move=True)


def _is_heading(cell: Node) -> bool:
    parts = [each for each in contents(cell) if each.tag != "a" or each.first_child is not None]
    return len(parts) == 1 and parts[0].tag in HEADING_TAGS


def captions_in(scopes: list[Node]) -> list[str]:
    """What tables are called by their `caption`, or by that of the figure that they stand in."""
    found = outermost([node for scope in scopes for node in scope.css("caption, figcaption")])
    around = lineage(table for scope in scopes for table in scope.css("table")) if found else ()
    named = (node for node in found if node.parent is not None and node.parent.mem_id in around)
    return list(dict.fromkeys(filter(None, (one_line(node.text()) for node in named))))


def data_table(node: Node) -> Table | None:
    """The cells, row by row, and what is outside them. None if it only arranges other content."""
    if attribute(node, "role") in ("presentation", "none"):
        return None
    table = Table([], [], [])
    for part, is_row in _parts(node, _is_row):
        inner = _parts(part, _is_cell) if is_row else [(part, False)]
        if cells := [_cell(each, part) for each, is_cell in inner if is_cell]:
            table.rows.append(cells)
        outside = table.after if table.rows and part.tag != "caption" else table.before
        outside += (each for each, is_cell in inner if not is_cell)
    width = max(map(len, table.rows), default=0)
    return table if 0 < width <= MAX_COLUMNS and not _is_layout(node, table.rows, width) else None


def grid(rows: Rows, write: Callable[[Node], str]) -> list[list[str]]:
    """Rows of equal length, the header first. A cell is repeated in each row that it spans."""
    head = next((i for i, row in enumerate(rows) if not _is_header(row)), 1)
    lines: list[list[str]] = []
    hanging: dict[int, tuple[str, int]] = {}
    budget = MAX_PADDING * sum(map(len, rows)) + MAX_COLUMNS
    for index, row in enumerate(rows):
        placed = {column: text for column, (text, _) in hanging.items()}
        hanging = {column: span for column, span in hanging.items() if span[1] > index}
        column = 0
        for cell in row:
            text = write(cell.node)
            while column in placed:
                column += 1
            spans = budget > 0 and column < MAX_COLUMNS
            for offset in range(min(cell.columns, MAX_COLUMNS - column) if spans else 1):
                repeat = text if len(text) <= MAX_REPEATED_TEXT else ""
                placed[column] = text if not offset else repeat if index < head - 1 else ""
                if cell.rows > 1 and spans:
                    hanging[column] = (repeat and placed[column], index + cell.rows - 1)
                column += 1
        lines.append([placed.get(column, "") for column in range(max(placed) + 1)])
        budget -= len(placed)
        if budget <= 0:
            hanging = {}
    return _squared(lines, head)


def _squared(lines: list[list[str]], head: int) -> list[list[str]]:
    used = sorted({column for line in lines for column, text in enumerate(line) if text})
    if not used:
        return []
    # Markdown has one header row. Short body rows are valid, so sparse ones are not padded.
    header = [
        " ".join(dict.fromkeys(line[at] for line in lines[:head] if at < len(line) and line[at]))
        for at in used
    ]
    body = [
        [line[at] if at < len(line) else "" for at in used[: max(len(line), MAX_PADDING)]]
        for line in lines[head:]
        if any(line)
    ]
    return [header, *body]


def _is_header(row: list[Cell]) -> bool:
    return any(cell.is_header for cell in row) and all(
        cell.is_header or cell.node.first_child is None for cell in row
    )


def _is_row(node: Node) -> bool:
    return node.tag == "tr" or attribute(node, "role") == "row"


def _is_cell(node: Node) -> bool:
    return node.tag in ("td", "th") or attribute(node, "role") in _CELL_ROLES


def _parts(parent: Node, wanted: Callable[[Node], bool], depth: int = 6) -> list[tuple[Node, bool]]:
    """In order, the wanted descendants (True) and the largest nodes that hold none (False)."""
    found: list[tuple[Node, bool]] = []
    for child in parent.iter(include_text=True):
        if child.is_element_node and wanted(child):
            found.append((child, True))
            continue
        enters = child.is_element_node and depth and child.tag not in ("caption", "table")
        inner = _parts(child, wanted, depth - 1) if enters else []
        found += inner if any(is_wanted for _, is_wanted in inner) else [(child, False)]
    return found


def _cell(node: Node, row: Node) -> Cell:
    given = node.attributes
    in_head = row.parent is not None and row.parent.tag == "thead"
    is_header = in_head or node.tag == "th" or given.get("role") == "columnheader"
    columns = _span(given.get("colspan") or given.get("aria-colspan")) or 1
    rows = _span(given.get("rowspan") or given.get("aria-rowspan")) or _ALL_ROWS
    return Cell(node, is_header, columns, rows)


def _span(value: str | None) -> int:
    match = re.match(r"\s*(\d{1,6})", value, re.ASCII) if value else None
    return int(match[1]) if match else 1


def _is_layout(table: Node, rows: Rows, width: int) -> bool:
    if _is_header(rows[0]) and len(rows) > 1:
        return False
    if width == 1 or (len(rows) == 1 and not _is_header(rows[0])):
        return True
    if table.css_first("td table, td h1, td h2, td h3, td blockquote, td pre") is not None:
        return True
    return any(len(c.node.css("p")) > 4 for row in rows for c in row)
