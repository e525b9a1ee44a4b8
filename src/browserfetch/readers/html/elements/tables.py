"""Gives the roles of a table to boxes that only style lays out as one, and splits tables.

    <div style="display: grid; grid-template-columns: auto auto"><b>Plan</b><b>Seats</b>...</div>

Pages also set cards and whole columns on a grid. A grid is a table only if its cells are small
and fill their rows, and either it has a header or its columns each hold one kind of cell.
"""

import re
from itertools import islice, takewhile

from browserfetch.readers.html.elements.editing import contents, move_contents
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
    marked,
    remove,
    remove_all,
    words,
)

MAX_CELL_PARTS = 200
MAX_CELL_TEXT = 1500

_COLUMNS = re.compile(r"\bcols-(\d{1,3})\b")
_HEADER = re.compile(r"head|\bth\b", re.I)
_NOT_IN_A_CELL = f"{HEADINGS}, table, pre, input:not([type=checkbox]), select, textarea, figure"
_BOXES = "div, section, span, ul, li"

Rows = list[list[Node]]


def normalise_grids(root: Node) -> None:
    grids = find(root, f":is({_BOXES})[data-bf~=grid]:not([role])")
    for grid in grids:
        width, cells = _width(grid), _shown(grid)
        if width < 2 or len(cells) < 2 * width or len(cells) % width:
            continue
        rows = [cells[at : at + width] for at in range(0, len(cells), width)]
        if _is_table(rows):
            for cells in rows:
                row = create(grid, "div")
                cells[0].insert_before(row, move=True)
                for cell in cells:
                    row.insert_child(cell, move=True)
            _give_roles(grid, rows)
    # Or each row is a box: a grid of one row, a row by `display`, or one that adds no box.
    lines = find(root, f":is({_BOXES}):is([data-bf~=grid], [data-bf~=as-row], [data-bf~=row])")
    boxes = [line.parent for line in lines if line.parent is not None]
    for box in distinct([*boxes, *grids, *find(root, "[data-bf~=as-table]")]):
        if not attribute(box, "role") and (rows := _rows_of_boxes(box)):
            _give_roles(box, rows)


def _rows_of_boxes(box: Node) -> Rows:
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
        return rows if all(_is_small(cell) for row in rows for cell in row) else []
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
    return [part for part in parts if not marked(part, "hidden") and not marked(part, "unseen")]


def _is_table(rows: Rows) -> bool:
    if not all(_is_small(cell) for row in rows for cell in row):
        return False
    if _has_header(rows):
        return True
    kinds = [[(cell.tag, attribute(cell, "class")) for cell in row] for row in rows]
    is_regular = len({*kinds[0]}) > 1 and all(row == kinds[0] for row in kinds)
    return is_regular and all(len(cell.css("p, img, li")) <= 1 for row in rows for cell in row)


def _is_small(cell: Node) -> bool:
    if next(islice(cell.traverse(), MAX_CELL_PARTS, None), None) is not None:
        return False
    return cell.css_first(_NOT_IN_A_CELL) is None and len(cell.text()) <= MAX_CELL_TEXT


def _has_header(rows: Rows) -> bool:
    first, second = ([_is_header(cell) for cell in row if cell.text().strip()] for row in rows[:2])
    return len(first) > 1 and all(first) and not all(second)


def _is_header(cell: Node) -> bool:
    own = [cell, *children(cell)[:1]] if len(contents(cell)) == 1 else [cell]
    if cell.parent is not None and not (marked(cell.parent, "grid") and _holds_rows(cell.parent)):
        own.append(cell.parent)
    return len(cell.text().strip()) <= 60 and any(
        each.tag in ("b", "strong", "header")
        or marked(each, "bold")
        or _HEADER.search(attribute(each, "class"))
        for each in own
    )


def _holds_rows(grid: Node) -> bool:
    return next(islice(grid.iter(), _width(grid), None), None) is not None


def _give_roles(box: Node, rows: Rows) -> None:
    has_header = _has_header(rows)
    assign(box, "role", "table")
    for index, cells in enumerate(rows):
        if (row := cells[0].parent) is not None:
            assign(row, "role", "row")
        for cell in cells:
            assign(cell, "role", "columnheader" if has_header and not index else "cell")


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
