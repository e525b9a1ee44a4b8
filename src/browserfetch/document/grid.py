"""A table's cells laid out in columns for the writers, and the tables of a layout as rows."""

from collections.abc import Callable, Iterable

from browserfetch.document import model, signs
from browserfetch.document.blocks import Line, Merged, Table, line_of
from browserfetch.document.layout import CELL_END, ROW_END, Layout, Part
from browserfetch.support.patterns import regex

MAX_COLUMNS = 200
"""A span is cut here, and a reader writes a table with more real columns as running text."""
MAX_REPEATED_TEXT = 300
"""A longer cell that spans rows is written only in the first of them."""
MAX_PADDING = 20
"""Spans stop counting once the grid has this many times more cells than the table."""
MAX_CAPTION = 500
MAX_CAPTION_PARAGRAPHS = 3

# "Table 2.1: Limits" is a caption, and "Table 2 shows the limits" is not.
_NUMBERED = regex(
    r"(?:Tab(?:le|elle|leau|la|\.)|TABLE|表) ?[A-Z]?[.-]?\d++(?:[.-]\d++)*+(?!,| [a-z(])"
)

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


def joined_cells(rows: Rows) -> str:
    """A table as `Part.plain` has it."""
    return ROW_END.join(map(CELL_END.join, rows))


def cells_in(draft: str) -> Rows:
    """The plain text of a table's cells, or of as much of them as a cut has left."""
    header, *rest = (line.removesuffix("|").split("|")[1:] for line in draft.rstrip().split("\n"))
    return [[*map(signs.words, row)] for row in (header, *rest[1:]) if row] if rest else []


def may_be_captions(parts: list[Part]) -> set[int]:
    """The indexes of the paragraphs just before and after each table."""
    tables = [at for at, part in enumerate(parts) if part.kind == "table"]
    near = {each for at in tables for each in range(max(0, at - MAX_CAPTION_PARAGRAPHS), at + 2)}
    return {at for at in near if at < len(parts) and parts[at].kind in ("paragraph", "label")}


def tables_in(layout: Layout, captions: Iterable[str] = ()) -> list[model.Table]:
    """A caption is written as a paragraph, so `captions` says which paragraphs are one."""
    parts = layout.leaves
    texts = {at: it.title for at, it in enumerate(parts) if it.kind != "table"}
    texts |= {at: _words(layout, parts[at]) for at in may_be_captions(parts)}
    known = set(map(_letters, captions)) - {""}
    found, section = [], ""
    for at, part in enumerate(parts):
        section = part.title if part.kind == "heading" else section
        if part.kind == "table" and (cells := _cells(layout, part)):
            found.append((at, section, cells))
    tables = []
    # From the end, so that a caption between two tables goes to the one that has no other.
    for at, section, (top, *rows) in reversed(found):
        caption, below = _caption_above(texts, at, known), texts.get(at + 1, "")
        is_shared = at > 1 and parts[at - 2].kind == "table"
        if _is_caption(below, known) and (is_shared or not caption):
            caption = below
        elif caption:
            del texts[at - 1]
        rows = [(row + [""] * len(top))[: len(top)] for row in rows]
        tables.append(
            model.Table(caption=caption, section=section, header=top * any(top), rows=rows)
        )
    return tables[::-1]


def _cells(layout: Layout, table: Part) -> Rows:
    if table.plain:
        return [row.split(CELL_END) for row in table.plain.split(ROW_END)]
    return cells_in(layout.own_draft(table.start, table.end))


def _words(layout: Layout, paragraph: Part) -> str:
    lines = layout.own_draft(paragraph.start + paragraph.indent, paragraph.end).split("\n")
    return paragraph.plain or signs.words(" ".join(line.lstrip("> ").strip() for line in lines))


def _caption_above(texts: dict[int, str], table: int, known: set[str]) -> str:
    text = ""
    for at in range(table - 1, table - 1 - MAX_CAPTION_PARAGRAPHS, -1):
        if not texts.get(at):
            break
        text = f"{texts[at]} {text}".strip()
        if _is_caption(text, known) if at == table - 1 else _letters(text) in known:
            return text
    return ""


def _is_caption(text: str, known: set[str]) -> bool:
    return bool(len(text) <= MAX_CAPTION and _NUMBERED.match(text)) or _letters(text) in known


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
