"""Tells tables of data from tables for layout, and finds their cells and captions."""

import re
from collections.abc import Callable
from typing import NamedTuple

from browserfetch.document.characters import one_line
from browserfetch.document.grid import MAX_COLUMNS
from browserfetch.readers.html.tree import Node, attribute, lineage, outermost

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

    @property
    def header_rows(self) -> int:
        return next((at for at, row in enumerate(self.rows) if not _is_header(row)), 1)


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
