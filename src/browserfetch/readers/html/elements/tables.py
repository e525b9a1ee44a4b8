"""Splits a table at the rows that are headings."""

from browserfetch.readers.html.elements.editing import contents, move_contents
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    attribute,
    children,
    create,
    find,
    remove,
)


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
