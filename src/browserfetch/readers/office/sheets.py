"""A sheet's cells as a table, whichever kind of workbook it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from html import escape

from browserfetch.document.grid import MAX_COLUMNS
from browserfetch.errors import TooLarge
from browserfetch.readers.office.write import table

MAX_CELLS = 1_000_000
"""In all the tables of a workbook, the empty ones among them too."""

# Excel shows these two in the order of the reader's own country, which a file does not store.
_LOCAL_DATES = {
    "mm-dd-yy": "yyyy-mm-dd",
    "m/d/yy": "yyyy-mm-dd",
    "m/d/yy h:mm": "yyyy-mm-dd h:mm",
}


@dataclass
class Sheet:
    name: str
    hidden: bool = False
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    """The HTML of each cell that shows something, by row and column."""
    after: str = ""
    """Comments, text boxes and charts."""

    def put(self, row: int, column: int, html: str) -> None:
        if html:
            self.rows.setdefault(row, {})[column] = html

    def merge_down(self, first_row: int, last_row: int, column: int) -> None:
        """As in a page's table, a cell is repeated in each row that it spans."""
        if html := self.rows.get(first_row, {}).get(column):
            spanned = range(first_row + 1, last_row + 1)
            for row in spanned if len(spanned) < len(self.rows) else self.rows:
                if row in spanned and row in self.rows:
                    self.rows[row].setdefault(column, html)


def shown(value: object, code: str, *, built_in: bool = False, date1904: bool = False) -> str:
    """A value as its number format shows it: 0.256 and `0.0%` give 25.6%."""
    from xlfmt import format_value

    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float) and not isinstance(value, bool) and code in ("General", "@"):
        return f"{value:.15g}"  # All that Excel keeps. How much it shows depends on the column.
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    code = _LOCAL_DATES.get(code, code) if built_in else code
    try:
        text = str(format_value(value, code, date1904)).strip()
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return str(value)
    return str(value) if text and not text.strip("#") else text


def too_many_cells() -> TooLarge:
    return TooLarge(f"The workbook has more than {MAX_CELLS:,} cells. Look for a smaller export.")


def workbook(sheets: Iterable[Sheet]) -> str:
    html, room = [], MAX_CELLS
    for sheet in sheets:
        html.append(f"<h2>{escape(sheet.name)}{' (hidden)' * sheet.hidden}</h2>")
        columns = sorted({column for cells in sheet.rows.values() for column in cells})
        if (room := room - len(columns) * len(sheet.rows)) < 0:
            raise too_many_cells()
        numbers = sorted(sheet.rows)
        titles = _title_rows(sheet, numbers, columns)
        html += (f"<p>{text}</p>" for at in numbers[:titles] for text in sheet.rows[at].values())
        rows = [sheet.rows[at] for at in numbers[titles:]]
        # A table too wide for the writer goes on in further ones, each with the first column.
        for start in range(1, max(len(columns), 2), MAX_COLUMNS - 1) if rows else ():
            band = [columns[0], *columns[start : start + MAX_COLUMNS - 1]]
            html.append(table([cells.get(column, "") for column in band] for cells in rows))
        html.append(sheet.after)
    return "".join(html)


def _title_rows(sheet: Sheet, numbers: list[int], columns: list[int]) -> int:
    """How many rows at the top are a lone cell above the table, such as "Sales in 2024"."""
    for count, number in enumerate(numbers):
        cells = sheet.rows[number]
        if len(cells) > 1 or (columns[0] not in cells and number + 1 in sheet.rows):
            return count
    return 0
