"""Excel before 2007, through xlrd."""

import io
from typing import Any

import xlrd

from browserfetch.readers.office.sheets import Sheet, shown, workbook
from browserfetch.readers.office.write import Draft, Encrypted, lines, link, paragraph

_BUILT_IN_FORMATS = 164


def read_xls(data: bytes) -> Draft:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Encrypted from error
        raise
    return Draft(workbook(_sheet(book, each) for each in book.sheets()), is_plain=True)


def _sheet(book: Any, source: Any) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility))
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            if html := lines(_text(book, cell)):
                target = source.hyperlink_map.get((row, column))
                address = target.url_or_path if target and target.type == "url" else None
                sheet.put(row, column, link(html, address))
    for first_row, end_row, column, _ in source.merged_cells:
        sheet.merge_down(first_row, end_row - 1, column)
    sheet.after = "".join(
        paragraph(f"Comment on {xlrd.cellname(*place)}: {note.text}")
        for place, note in sorted(source.cell_note_map.items())
    )
    return sheet


def _text(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    if isinstance(cell.value, str):
        return cell.value.strip()
    value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    key = book.xf_list[cell.xf_index].format_key
    code = key in book.format_map and book.format_map[key].format_str
    code = code or ("yyyy-mm-dd" if cell.ctype == xlrd.XL_CELL_DATE else "General")
    return shown(value, code, built_in=key < _BUILT_IN_FORMATS, date1904=bool(book.datemode))
