"""A sheet's cells as a table, whichever kind of workbook it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from browserfetch.document import blocks as b
from browserfetch.document.grid import MAX_COLUMNS
from browserfetch.errors import TooLarge
from browserfetch.readers.office.write import Style, lines

MAX_CELLS = 1_000_000
"""In all the tables of a workbook, the empty ones among them too."""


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
            spanned = range(first_row + 1, last_row + 1)
            for row in spanned if len(spanned) < len(self.rows) else self.rows:
                if row in spanned and row in self.rows:
                    self.rows[row].setdefault(column, cell)


def cell_of(runs: list[tuple[str, Style]]) -> b.Cell:
    """Of a font, a sheet keeps only what changes the meaning: a strike, and a rise or a fall."""
    if not any(style.struck or style.rise for _, style in runs):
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
