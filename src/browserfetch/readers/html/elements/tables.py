"""Tells tables of data from tables for layout, and finds those that only style lays out as one.

    <div style="display: grid; grid-template-columns: auto auto"><b>Plan</b><b>Seats</b>...</div>

Pages also set cards and whole columns on a grid. A grid is a table only if its cells are small
and fill their rows, and either it has a header or its columns each hold one kind of cell.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from browserfetch.document.characters import one_line
from browserfetch.document.grid import MAX_COLUMNS
from browserfetch.readers.html.elements.editing import (
    closest,
    contents,
    is_small,
    is_unshown,
    move_contents,
    neighbour,
    rows_of,
    wrap,
)
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    assign,
    attribute,
    children,
    create,
    distinct,
    find,
    lineage,
    marked,
    outermost,
    remove,
    remove_all,
    words,
)
from browserfetch.support.patterns import regex

_ALL_ROWS = 65534  # What a span of 0 means.
_NO_ROLE = ("presentation", "none")
_CELL_ROLES = {"cell", "gridcell", "columnheader", "rowheader"}

MAX_CELL_PARTS = 200
MAX_CELL_TEXT = 1500

_COLUMNS = regex(r"\bcols-(\d{1,3})\b")
_HEADER = regex(r"head|\bth\b", re.I)
_NOT_IN_A_CELL = f"{HEADINGS}, table, pre, input:not([type=checkbox]), select, textarea, figure"
_BOXES = "div, section, span, ul, li"

_Grid = list[list[Node]]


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
        firsts = (at for at, row in enumerate(self.rows) if not _heads_columns(row, at))
        return next(firsts, 1)


def captions_in(scopes: list[Node]) -> list[str]:
    """What tables are called by their `caption`, or by that of the figure that they stand in."""
    found = outermost([node for scope in scopes for node in find(scope, "caption, figcaption")])
    around = lineage(table for scope in scopes for table in find(scope, "table")) if found else ()
    named = (node for node in found if node.parent is not None and node.parent.mem_id in around)
    return list(dict.fromkeys(filter(None, (one_line(node.text()) for node in named))))


def data_table(node: Node) -> Table | None:
    """The cells, row by row, and what is outside them. None if it only arranges other content."""
    if attribute(node, "role") in _NO_ROLE:
        return None
    table = Table([], [], [])
    groups: dict[int, Rows] = defaultdict(list)
    has_cells = False
    for part, is_row in _parts(node, _is_row):
        inner = _parts(part, _is_cell) if is_row else [(part, False)]
        if is_row:
            group = (part.parent or node) if part.tag == "tr" else node
            cells = [_cell(each, group.tag == "thead") for each, is_cell in inner if is_cell]
            groups[group.mem_id].append(cells)
            has_cells = has_cells or bool(cells)
        outside = table.after if has_cells and part.tag != "caption" else table.before
        outside += (each for each, is_cell in inner if not is_cell)
    for rows in groups.values():
        table.rows.extend(_with_true_spans(rows))
    # A header that is pinned over scrolling rows may come after them in the markup.
    last = table.rows[-1] if table.rows and not _is_header_row(table.rows[0]) else []
    if last and all(attribute(cell.node, "role") == "columnheader" for cell in last):
        table.rows.insert(0, table.rows.pop())
    width = max(map(len, table.rows), default=0)
    return table if 0 < width <= MAX_COLUMNS and not _is_layout(node, table.rows, width) else None


def _with_true_spans(group: Rows) -> Iterator[list[Cell]]:
    """A span ends with its group of rows, and may count rows that have no cell and are left out."""
    filled = [0, *accumulate(map(bool, group))]
    for at, row in enumerate(group):
        for column, cell in enumerate(row):
            if cell.rows > 1:
                rows = filled[min(at + cell.rows, len(group))] - filled[at]
                row[column] = cell._replace(rows=rows)
        if row:
            yield row


def _heads_columns(row: list[Cell], at: int) -> bool:
    """Below the first row and outside `thead`, one heading by itself names a group of rows."""
    is_lone = sum(cell.node.first_child is not None for cell in row) == 1
    names_group = at and is_lone and not closest(row[0].node, ("thead",), 2)
    return _is_header_row(row) and not names_group


def _is_header_row(row: list[Cell]) -> bool:
    return any(cell.is_header for cell in row) and all(
        cell.is_header or cell.node.first_child is None for cell in row
    )


def _is_row(node: Node) -> bool:
    role = attribute(node, "role")
    return role == "row" or (node.tag == "tr" and role not in _NO_ROLE)


def _is_cell(node: Node) -> bool:
    return node.tag in ("td", "th") or attribute(node, "role") in _CELL_ROLES


def _parts(
    parent: Node, wanted: Callable[[Node], bool], depth: int = 12
) -> list[tuple[Node, bool]]:
    """In order, the wanted descendants (True) and the largest nodes that hold none (False)."""
    found: list[tuple[Node, bool]] = []
    for child in parent.iter(include_text=True):
        if child.is_element_node and wanted(child):
            found.append((child, True))
            continue
        is_own = child.tag != "table" or attribute(child, "role") in _NO_ROLE
        enters = child.is_element_node and depth and is_own and child.tag != "caption"
        inner = _parts(child, wanted, depth - 1) if enters else []
        found += inner if any(is_wanted for _, is_wanted in inner) else [(child, False)]
    return found


def _cell(node: Node, in_head: bool) -> Cell:
    is_header = in_head or node.tag == "th"
    if not (given := node.attributes):
        return Cell(node, is_header, 1, 1)
    is_header = is_header or given.get("role") == "columnheader"
    columns = _span(given.get("colspan") or given.get("aria-colspan")) or 1
    rows = _span(given.get("rowspan") or given.get("aria-rowspan")) or _ALL_ROWS
    return Cell(node, is_header, columns, rows)


def _span(value: str | None) -> int:
    match = re.match(r"\s*(\d{1,6})", value, re.ASCII) if value else None
    return int(match[1]) if match else 1


def _is_layout(table: Node, rows: Rows, width: int) -> bool:
    if _is_header_row(rows[0]) and len(rows) > 1:
        return False
    if width == 1 or (len(rows) == 1 and not _is_header_row(rows[0])):
        return True
    if table.css_first("td table, td h1, td h2, td h3, td blockquote, td pre") is not None:
        return True
    return any(len(c.node.css("p")) > 4 for row in rows for c in row)


def normalise_grids(root: Node) -> None:
    grids = find(root, f":is({_BOXES})[data-bf~=grid]:not([role])")
    for grid in grids:
        width, cells = _width(grid), _shown(grid)
        if width < 2 or len(cells) < 2 * width or len(cells) % width:
            continue
        rows = [cells[at : at + width] for at in range(0, len(cells), width)]
        if _is_table(rows):
            for cells in rows:
                wrap("div", *cells)
            _give_roles(grid, rows)
    # Or each row is a box: a grid of one row, a row by `display`, or one that adds no box.
    lines = find(root, f":is({_BOXES}):is([data-bf~=grid], [data-bf~=as-row], [data-bf~=row])")
    boxes = [line.parent for line in lines if line.parent is not None]
    for box in distinct([*boxes, *grids, *find(root, "[data-bf~=as-table]")]):
        if not attribute(box, "role") and (rows := _rows_of_boxes(box)):
            _give_roles(box, rows)


def _rows_of_boxes(box: Node) -> _Grid:
    lines = _shown(box)
    if marked(box, "as-table"):
        groups = ([line] if marked(line, "as-row") else _shown(line) for line in lines)
        lines = [line for group in groups for line in group]
    if len(lines) < 2 or box.tag not in ("div", "section", "ul"):
        return []
    width = len(_shown(lines[0]))
    rows = [*takewhile(lambda row: len(row) == width, map(_shown, lines))] if width > 1 else []
    if len(rows) < len(lines):
        return []
    if all(marked(line, "as-row") for line in lines):
        return rows if all(_fits_cell(cell) for row in rows for cell in row) else []
    is_aligned = _width(box) == width or all(_width(line) == width for line in lines)
    is_flexed = all(marked(line, "row") for line in lines) and len(rows) > 2
    return rows if (is_aligned or is_flexed) and _has_header(rows) and _is_table(rows) else []


def _width(grid: Node) -> int:
    match = _COLUMNS.search(attribute(grid, "data-bf"))
    return int(match[1]) if match else 0


def _shown(box: Node) -> list[Node]:
    """Its child elements; none if there is text between them, which would be in no cell."""
    parts = contents(box) if box.is_element_node else []
    if any(part.is_text_node for part in parts):
        return []
    return [part for part in parts if not is_unshown(part)]


def _is_table(rows: _Grid) -> bool:
    if not all(_fits_cell(cell) for row in rows for cell in row):
        return False
    if _has_header(rows):
        return True
    kinds = [[(cell.tag, attribute(cell, "class")) for cell in row] for row in rows]
    is_regular = len({*kinds[0]}) > 1 and all(row == kinds[0] for row in kinds)
    return is_regular and all(len(cell.css("p, img, li")) <= 1 for row in rows for cell in row)


def _fits_cell(cell: Node) -> bool:
    is_short = is_small(cell, MAX_CELL_PARTS) and len(cell.text()) <= MAX_CELL_TEXT
    return is_short and cell.css_first(_NOT_IN_A_CELL) is None


def _has_header(rows: _Grid) -> bool:
    first, second = ([_is_header(cell) for cell in row if cell.text().strip()] for row in rows[:2])
    return len(first) > 1 and all(first) and not all(second)


def _is_header(cell: Node) -> bool:
    own = [cell, *children(cell)[:1]] if len(contents(cell)) == 1 else [cell]
    if (row := cell.parent) and not (marked(row, "grid") and _holds_rows(row)):
        own.append(row)
    return len(cell.text().strip()) <= 60 and any(
        each.tag in ("b", "strong", "header")
        or marked(each, "bold")
        or _HEADER.search(attribute(each, "class"))
        for each in own
    )


def _holds_rows(grid: Node) -> bool:
    return next(islice(grid.iter(), _width(grid), None), None) is not None


def _give_roles(box: Node, rows: _Grid) -> None:
    has_header = _has_header(rows)
    assign(box, "role", "table")
    for index, cells in enumerate(rows):
        if (row := cells[0].parent) is not None:
            assign(row, "role", "row")
        for cell in cells:
            assign(cell, "role", "columnheader" if has_header and not index else "cell")


def join_fixed_headers(root: Node) -> None:
    """To keep a header in view, a page gives it a table of its own, and the rows another box."""
    for head in [table for table in find(root, "table") if not table.css_first("td")]:
        width = sum(_span(attribute(cell, "colspan")) for cell in head.css("tr:first-child > th"))
        around = (neighbour(box, after=True) for box in (head, *ancestors(head, 3)))
        if head.css_first("tr + tr") and not head.css_first("thead, [colspan], [rowspan]"):
            continue  # It has rows of its own, all in bold.
        if width < 2 or not (below := next(filter(None, around), None)):
            continue
        first = below.css_first("tr, [data-bf~=row]") if below.is_element_node else None
        if not (first and first.parent) or first.mem_id == below.mem_id:
            continue
        if closest(head, ("table",), 4) or not words(below).startswith(words(first)):
            continue
        table = closest(first, ("table",), 2) if first.tag == "tr" else None
        rows = rows_of(table) if table else contents(first.parent)
        # The header may have one more cell, over the scroll bar.
        if 0 <= width - len(children(first)) <= 1 and _lack_header(rows, first):
            head.insert_child(wrap("tbody", *rows), move=True)
            for row in rows if first.tag != "tr" else ():
                assign(row, "role", "row")
                for cell in children(row):
                    assign(cell, "role", "cell")


def _lack_header(rows: list[Node], first: Node) -> bool:
    """Whether they are all rows of data, and not a page's columns or the prose after one row."""
    width = len(children(first))
    if width < 2 or first.css_first("th + th") or closest(first, ("thead",), 1):
        return False
    if first.css_first("h1, h2, h3, pre") or not rows:
        return False
    return first.tag == "tr" or all(
        not words(row) or (len(children(row)) == width and bool(_shown(row))) for row in rows
    )


def split_at_headings(root: Node) -> None:
    """A row that is one heading, as in `<tr><td colspan=2><h2>Methods`, starts a new table."""
    headings = find(root, f":is(td, th) > :is({HEADINGS})")
    for table in distinct(filter(None, (closest(each, ("table",), 4) for each in headings))):
        rows = rows_of(table)
        if not rows or (len(cells := children(rows[0])) > 1 and cells[-1].tag == "th"):
            continue
        last = table
        for row in rows:
            cells = [cell for cell in children(row) if contents(cell)]
            if len(cells) == 1 and _is_heading(cells[0]) and last.parent is not None:
                title = move_contents(cells[0], create(table, "div"))
                last.insert_after(title, move=True)
                last = create(table, "table", role=attribute(table, "role"))
                title.insert_after(last, move=True)
                remove(row, "decoration")
            elif last is not table:
                last.insert_child(row, move=True)


def _is_heading(cell: Node) -> bool:
    parts = [each for each in contents(cell) if each.tag != "a" or each.first_child is not None]
    return len(parts) == 1 and parts[0].tag in HEADING_TAGS


def drop_row_selectors(root: Node) -> None:
    """A column of nothing but unticked boxes, with no name, selects rows and holds no data."""
    boxes = find(root, ":is(td, th):first-child input[type=checkbox]")
    tables = distinct(box for each in boxes for box in ancestors(each, 6) if box.tag == "table")
    for table in tables:
        cells = table.css("tr > :first-child")
        is_bare = not any(words(cell) or cell.css_first("[checked]") for cell in cells)
        if is_bare and table.css_first("th") is not None:
            for cell in cells:
                remove_all(cell, "input", "controls")
