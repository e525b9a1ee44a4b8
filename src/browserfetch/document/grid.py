"""Lays the cells of a table out in columns, since neither Markdown nor text has merged cells."""

from collections.abc import Callable

from browserfetch.document.blocks import Line, Merged, Table, line_of

MAX_COLUMNS = 200
"""A span is cut here, and a reader writes a table with more real columns as running text."""
MAX_REPEATED_TEXT = 300
"""A longer cell that spans rows is written only in the first of them."""
MAX_PADDING = 20
"""Spans stop counting once the grid has this many times more cells than the table."""

Rows = list[list[str]]


def grid_of(table: Table, write: Callable[[Line], str]) -> tuple[Rows, Rows]:
    """The header rows, and the others. A cell is repeated in each row that it spans."""
    head = table.header_rows
    lines: Rows = []
    hanging: dict[int, tuple[str, int]] = {}
    budget = MAX_PADDING * sum(map(len, table.rows)) + MAX_COLUMNS
    for index, row in enumerate(table.rows):
        if not hanging and Merged not in map(type, row):
            lines.append([write(line_of(cell)) for cell in row])
            budget -= len(row)
            continue
        placed = {column: text for column, (text, _) in hanging.items()}
        hanging = {column: span for column, span in hanging.items() if span[1] > index}
        column = 0
        for cell in row:
            line, columns, rows = cell if isinstance(cell, Merged) else Merged(line_of(cell))
            text = write(line)
            while column in placed:
                column += 1
            spans = budget > 0 and column < MAX_COLUMNS
            for offset in range(min(columns, MAX_COLUMNS - column) if spans else 1):
                repeat = text if len(text) <= MAX_REPEATED_TEXT else ""
                placed[column] = text if not offset else repeat if index < head - 1 else ""
                if rows > 1 and spans:
                    hanging[column] = (repeat and placed[column], index + rows - 1)
                column += 1
        lines.append([placed.get(column, "") for column in range(max(placed, default=0) + 1)])
        budget -= len(placed)
        if budget <= 0:
            hanging = {}
    return _squared(lines, head)


def _squared(lines: Rows, head: int) -> tuple[Rows, Rows]:
    used = sorted({column for line in lines for column, text in enumerate(line) if text})

    def cells(line: list[str], columns: list[int]) -> list[str]:
        return [line[at] if at < len(line) else "" for at in columns]

    # Short body rows are valid, so sparse ones are not padded.
    body = [cells(line, used[: max(len(line), MAX_PADDING)]) for line in lines[head:] if any(line)]
    return [cells(line, used) for line in lines[:head] or [[]]], body


def header_of(rows: Rows) -> list[str]:
    """Markdown has one header row, so each column's headings are joined."""
    return [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*rows, strict=True)]
