"""Excel before 2007, through xlrd."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from browserfetch.document import blocks as b
from browserfetch.readers.office.number_formats import BUILT_IN, formatter
from browserfetch.readers.office.sheets import Sheet, cell_of, workbook
from browserfetch.readers.office.write import Draft, Encrypted, Links, Style, paragraph

_LOCAL_DATES = (14, 22)


def read_xls(data: bytes, limit: int, links: Links) -> Draft:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Encrypted from error
        raise
    return Draft(workbook(_sheet(book, each, links) for each in book.sheets()))


def _sheet(book: Any, source: Any, links: Links) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility))
    fonts = [
        Style(struck=bool(font.struck_out), rise={1: 1, 2: -1}.get(font.escapement, 0))
        for font in book.font_list
    ]
    for row in range(source.nrows):
        for column, each in enumerate(source.row(row)):
            text, changes = _text(book, each), source.rich_text_runlist_map.get((row, column), [])
            starts = [(0, book.xf_list[each.xf_index].font_index), *changes, (len(text), 0)]
            runs = [
                (text[start:end], fonts[font] if font < len(fonts) else Style())
                for (start, font), (end, _) in pairwise(starts)
            ]
            cell, target = cell_of(runs), source.hyperlink_map.get((row, column))
            if cell and target and target.type == "url":
                cell = links.link(b.line_of(cell), target.url_or_path)
            sheet.put(row, column, cell)
    for first_row, end_row, column, _ in source.merged_cells:
        sheet.merge_down(first_row, end_row - 1, column)
    for place, note in sorted(source.cell_note_map.items()):
        sheet.after += paragraph(f"Comment on {xlrd.cellname(*place)}: {note.text}")
    return sheet


def _text(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    if isinstance(cell.value, str):
        return cell.value
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    key = book.xf_list[cell.xf_index].format_key
    own = key not in _LOCAL_DATES and key in book.format_map and book.format_map[key].format_str
    return formatter(own or BUILT_IN.get(key, "General"), bool(book.datemode))(cell.value)
