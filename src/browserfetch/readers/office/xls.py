"""Excel before 2007, through xlrd."""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from xlrd.biffh import unpack_unicode  # type: ignore[import-untyped]

from browserfetch.document import blocks as b
from browserfetch.readers.office.blocks import (
    Sheet,
    Style,
    cell_of,
    embedded_note,
    figure,
    paragraph,
    workbook,
)
from browserfetch.readers.office.number_formats import BUILT_IN, formatter
from browserfetch.readers.office.read import Encrypted, File
from browserfetch.readers.symbols import symbol_font

_LOCAL_DATES = (14, 22)
# The kinds of record.
_BEGIN, _END, _SHEET, _CONTINUE = 0x809, 0xA, 0x85, 0x3C
_OBJECT, _TEXT, _CHART_TEXT = 0x5D, 0x1B6, 0x100D
_CHART, _PICTURE, _COMMENT = b"\x20\0", b"\x08\0", b"\x19\0"


def read(file: File) -> list[b.Block]:
    try:
        book = xlrd.open_workbook(
            file_contents=file.data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Encrypted from error
        raise
    sheets = {each.name: _sheet(book, each, file) for each in book.sheets()}
    for name, blocks in _drawings(book) if book.biff_version >= 80 else ():
        sheets.setdefault(name, Sheet(name)).after += blocks
    return workbook(sheets.values())


def _drawings(book: Any) -> Iterator[tuple[str, list[b.Block]]]:
    """What xlrd skips, with its sheet's name. A chart's values are in the cells that it plots."""
    names: dict[int, str] = {}
    titles: list[str] | None = None
    sheet, shape, has_text = "", b"", False
    for at, kind, data in _records(book):
        sheet = names.get(at, sheet)
        if kind == _SHEET:
            names[int.from_bytes(data[:4], "little")] = unpack_unicode(data, 6, lenlen=1)
        elif kind == _BEGIN and data[2:4] == _CHART:
            titles = []
        elif kind == _CHART_TEXT and titles is not None:
            titles.append(unpack_unicode(data, 2, lenlen=1))
        elif kind == _END and titles is not None:
            yield sheet, figure(", ".join(filter(None, dict.fromkeys(["a chart", *titles]))))
            titles = None
        elif kind == _OBJECT and (shape := data[4:6]) == _PICTURE and data[34:36] == b"\x09\0":
            yield sheet, paragraph(embedded_note())
        elif kind == _CONTINUE and has_text:
            encoding = "utf-16le" if any(data[:1]) else "latin-1"
            yield sheet, paragraph(data[1:].decode(encoding, "replace"))
        has_text = kind == _TEXT and shape != _COMMENT and any(data[10:12])


def _records(book: Any) -> Iterator[tuple[int, int, bytes]]:
    """The offset, kind and data of each. `on_demand` has made xlrd keep the stream."""
    stream, at = book.mem[book.base : book.base + book.stream_len], 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        yield at, kind, stream[at + 4 : at + 4 + size]
        at += 4 + size


def _sheet(book: Any, source: Any, file: File) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility))
    fonts = [
        Style(
            struck=bool(font.struck_out),
            rise={1: 1, 2: -1}.get(font.escapement, 0),
            symbols=symbol_font(font.name),
        )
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
                cell = file.link(b.line_of(cell), target.url_or_path)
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
