"""The blocks that several formats share: text, pictures, tables, slides and sheets."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from browserfetch.document import blocks as b
from browserfetch.document.grid import MAX_COLUMNS
from browserfetch.errors import TooLarge
from browserfetch.readers.symbols import as_drawn

MAX_CELLS = 1_000_000
"""In all the tables of a workbook, the empty ones among them too."""
RISES = {"superscript": 1, "subscript": -1}
UNDESCRIBED = "a picture with no description"
_LEAST_PICTURE = 1.0, 2.5
"""In inches, the shorter and the longer side. Anything smaller is taken for a logo."""
_SHORT_CELL = 80
"""In characters. The cells of a row that is in no table stay side by side if none is longer."""


def joined(gap: str | b.Span, parts: Iterable[b.Line]) -> b.Line:
    return [each for part in parts for each in (gap, *part)][1:]


def lines(text: str) -> b.Line:
    return [part for line in text.splitlines() for part in (b.BREAK, line)][1:]


def paragraph(text: str) -> list[b.Block]:
    return [b.Paragraph(lines(text))] if text.strip() else []


def figure(label: str) -> list[b.Block]:
    return [b.Paragraph([b.Span("figure", [label])])]


def picture(width: float, height: float) -> list[b.Block]:
    """The mark of a picture that has no description. Its sides are in inches."""
    is_large = min(width, height) >= _LEAST_PICTURE[0] and max(width, height) >= _LEAST_PICTURE[1]
    return figure(UNDESCRIBED) if is_large else []


def embedded_note(kind: str = "") -> str:
    return f"(An embedded file was not read{f': {kind[:60]}' * bool(kind)}.)"


class Style(NamedTuple):
    bold: bool = False
    italic: bool = False
    struck: bool = False
    rise: int = 0
    """1 for a superscript, and -1 for a subscript."""
    symbols: str = ""
    """The symbol font that it is set in, if any."""

    def applied(self, line: b.Line, before: Sequence[str | b.Span] = ()) -> b.Line:
        """`before` is the text that it follows, which a raised digit must not run into."""
        if self.symbols:
            line = [as_drawn(it, self.symbols) if isinstance(it, str) else it for it in line]
        if self.rise:
            after_digit = b.text_of([*before[-1:]])[-1:].isdigit()
            line = b.scripted(line, self.rise > 0, after_digit)
        marks: dict[b.SpanKind, bool] = {"strong": self.bold, "em": self.italic, "del": self.struck}
        # A stress that goes on from before is put outermost, so that the writer joins the two.
        going = [each.kind for each in before[-1:] if isinstance(each, b.Span)]
        for kind in sorted(filter(marks.get, marks), key=going.count):
            line = [b.Span(kind, line)]
        return line


def note(notes: list[b.Block], blocks: list[b.Block]) -> b.Span:
    """Adds a footnote or a comment to those that go at the end, and returns its mark."""
    notes.append(b.Footnote(label := str(len(notes) + 1), blocks))
    return b.Span("note", [label])


class Box(NamedTuple):
    """A cell of a table in a text or on a slide."""

    blocks: list[b.Block]
    columns: int = 1
    rows: int = 1


def table(rows: list[list[Box]], header_rows: int) -> list[b.Block]:
    """A table, or what its cells hold if it only arranges them on the page."""
    width = max(map(len, rows), default=0)
    blocks = [block for row in rows for box in row for block in box.blocks]
    is_nested = any(isinstance(block, b.Table | b.Heading) for block in blocks)
    is_layout = width == 1 or (len(rows) == 1 and not header_rows) or is_nested
    if width > MAX_COLUMNS or (is_layout and not (header_rows and rows[1:])):
        return [block for row in rows for block in _side_by_side(row)]
    cells: list[list[b.Cell]] = [
        [b.Merged(b.as_line(box.blocks), box.columns, box.rows) for box in row] for row in rows
    ]
    return [b.Table(cells, header_rows)]


def _side_by_side(row: list[Box]) -> list[b.Block]:
    """What a row's cells hold, on one line if each is a short paragraph."""
    blocks = [block for box in row for block in box.blocks]
    lines = [it.line for it in blocks if isinstance(it, b.Paragraph)]
    is_row = 1 < len(lines) == len(blocks) == sum(bool(box.blocks) for box in row) <= MAX_COLUMNS
    if is_row and all(len(b.text_of(line)) <= _SHORT_CELL for line in lines):
        cells: b.Line = [b.Span("cell", line) for line in lines]
        return [b.Paragraph([b.Span("row", cells)], ids=[it for e in blocks for it in e.ids])]
    return blocks


def chart_caption(titles: Iterable[str]) -> list[b.Block]:
    return paragraph(f"Chart: {'; '.join(titles)}".removesuffix(": "))


def margins(texts: Iterable[tuple[str, str]]) -> list[b.Block]:
    """Each different page header and footer, once. A page number alone says nothing."""
    worded = (f"Page {kind}: {text}" for kind, text in texts if re.search(r"[^\W\d]", text))
    return [b.Paragraph([text]) for text in dict.fromkeys(worded)]


def slide_heading(number: int, title: b.Line, *, hidden: bool = False) -> b.Heading:
    title = title if b.text_of(title) else []
    name = f"Slide {number}{' (hidden)' * hidden}{': ' * bool(title)}"
    return b.Heading(2, [name, *title], f"slide-{number}")


def notes_section(blocks: list[b.Block]) -> list[b.Block]:
    return [b.Heading(3, ["Notes"]), *blocks] if blocks else []


@dataclass
class Sheet:
    name: str
    hidden: bool = False
    rows: dict[int, dict[int, b.Cell]] = field(default_factory=dict)
    """Each cell that shows something, by row and column."""
    after: list[b.Block] = field(default_factory=list)
    """Comments, text boxes and charts."""

    def put(self, row: int, column: int, cell: b.Cell) -> None:
        if cell:
            self.rows.setdefault(row, {})[column] = cell

    def merge_down(self, first_row: int, last_row: int, column: int) -> None:
        """As in a page's table, a cell is repeated in each row that it spans."""
        if cell := self.rows.get(first_row, {}).get(column):
            for row in among(range(first_row + 1, last_row + 1), self.rows):
                self.rows[row].setdefault(column, cell)


def among(span: range, used: Collection[int]) -> list[int]:
    """Those of the rows or columns in use that are in a span, which may be a million long."""
    return [at for at in min(span, used, key=len) if at in span and at in used]


def cell_of(runs: list[tuple[str, Style]]) -> b.Cell:
    """Of a font, a sheet keeps only what changes the meaning: a strike, a rise, and symbols."""
    if not any(any(style) for _, style in runs):
        text = "".join([text for text, _ in runs]).strip()
        return lines(text) if "\n" in text else text
    line: b.Line = []
    for text, style in runs:
        line += style.applied(lines(text), line)
    return line if b.text_of(line) else ""


def too_many_cells() -> TooLarge:
    return TooLarge(f"The workbook has more than {MAX_CELLS:,} cells. Look for a smaller export.")


def workbook(sheets: Iterable[Sheet]) -> list[b.Block]:
    blocks: list[b.Block] = []
    room = MAX_CELLS
    for sheet in sheets:
        blocks.append(b.Heading(2, [sheet.name + " (hidden)" * sheet.hidden]))
        columns = sorted({column for cells in sheet.rows.values() for column in cells})
        if (room := room - len(columns) * len(sheet.rows)) < 0:
            raise too_many_cells()
        numbers = sorted(sheet.rows)
        titles = _title_rows(sheet, numbers, columns)
        for at in numbers[:titles]:
            blocks += (b.Paragraph(b.line_of(cell)) for cell in sheet.rows[at].values())
        rows = [sheet.rows[at] for at in numbers[titles:]]
        used = sorted({column for cells in rows for column in cells})
        # A table too wide for the writer goes on in further ones, each with the first column.
        for start in range(1, max(len(used), 2), MAX_COLUMNS - 1) if rows else ():
            band = [used[0], *used[start : start + MAX_COLUMNS - 1]]
            blocks.append(b.Table([[cells.get(column, "") for column in band] for cells in rows]))
        blocks += sheet.after
    return blocks


def _title_rows(sheet: Sheet, numbers: list[int], columns: list[int]) -> int:
    """How many rows at the top are a lone cell above the table, such as "Sales in 2024"."""
    for count, number in enumerate(numbers):
        cells = sheet.rows[number]
        if len(cells) > 1 or (columns[0] not in cells and number + 1 in sheet.rows):
            return count
    return int(len(numbers) == 1)
