"""Excel: cells through openpyxl's streaming reader, and from the parts what that leaves out."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.utils.escape import unescape

from browserfetch.readers.office.archive import Element, attribute, parse_xml
from browserfetch.readers.office.drawings import Drawing
from browserfetch.readers.office.office import Package, choose_alternatives
from browserfetch.readers.office.sheets import MAX_CELLS, Sheet, shown, too_many_cells, workbook
from browserfetch.readers.office.write import Draft, lines, link, paragraph

_BUILT_IN_FORMATS = 164
_CELLS = re.compile(rb"<((?:\w+:)?sheetData)>.*</\1>", re.S)
_NOT_CALCULATED = re.compile(rb"</f>\s*+(?:<v\s*/>|<v></v>)?\s*+</c>")


def read_xlsx(data: bytes, limit: int) -> Draft:
    package = Package(data, limit)
    parts = (package.parts[each] for each in package.related(package.main, "worksheet"))
    if sum(part.count(b"</v>") + part.count(b"</is>") for part in parts) > MAX_CELLS:
        raise too_many_cells()
    package.parts.setdefault("xl/sharedStrings.xml", b"<sst/>")  # Some files only declare it.
    with warnings.catch_warnings(action="ignore"):  # Of features that it could not save again.
        draft = package.draft(workbook(_sheets(package)))
    draft.is_plain = "<math" not in draft.html
    return draft


def _sheets(package: Package) -> Iterator[Sheet]:
    file, formulas = package.repacked(), None
    values = load_workbook(file, read_only=True, data_only=True, keep_links=False)
    for entry in package.xml(package.main).iterfind("{*}sheets/{*}sheet"):
        if not (id_ := attribute(entry, "id")):  # A module of macros.
            continue
        kind, part = package.relations(package.main)[id_]
        sheet = Sheet(entry.get("name"), entry.get("state", "visible") != "visible")
        if kind == "worksheet":
            # A program that writes a formula stores no result, so the formula is all there is.
            if _NOT_CALCULATED.search(package.parts[part]):
                formulas = formulas or load_workbook(file, read_only=True, keep_links=False)
                _read_cells(sheet, formulas)
            _read_cells(sheet, values)
            _link_and_merge(sheet, package, part)
        sheet.after = _comments(package, part) + _drawings(package, part)
        yield sheet


def _read_cells(sheet: Sheet, book: Any) -> None:
    source, date1904 = book[sheet.name], book.epoch == CALENDAR_MAC_1904
    source.reset_dimensions()  # The size that a file declares is often wrong.
    for row in source.iter_rows():
        for cell in row:
            if (value := cell.value) is None:
                if cell.data_type == "str":  # A formula whose result is no text.
                    sheet.rows.get(cell.row, {}).pop(cell.column, None)
            elif isinstance(value, str) or cell.data_type == "f":
                text = unescape(value) if isinstance(value, str) else getattr(value, "text", "")
                sheet.put(cell.row, cell.column, lines((text or "").strip()))
            else:
                code, built_in = _number_format(cell)
                text = shown(value, code, built_in=built_in, date1904=date1904)
                sheet.put(cell.row, cell.column, lines(text))


def _number_format(cell: Any) -> tuple[str, bool]:
    try:
        return cell.number_format, cell.style_array.numFmtId < _BUILT_IN_FORMATS
    except IndexError:  # A style that the file does not define.
        return "General", True


def _link_and_merge(sheet: Sheet, package: Package, part: str) -> None:
    rest = parse_xml(_CELLS.sub(b"", package.parts[part], count=1))
    for each in rest.iter("{*}hyperlink"):
        column, row, _ = _corners(each)
        if html := sheet.rows.get(row, {}).get(column):
            address = package.target(part, attribute(each, "id"), "hyperlink")
            sheet.put(row, column, link(html, address))
    for each in rest.iter("{*}mergeCell"):
        column, row, last_row = _corners(each)
        sheet.merge_down(row, last_row, column)


def _corners(element: Element) -> tuple[int, int, int]:
    column, row, _, last_row = range_boundaries(element.get("ref"))
    return column or 1, row or 1, last_row or 1


def _comments(package: Package, part: str) -> str:
    return "".join(
        paragraph(
            f"Comment on {each.get('ref')}: {''.join(each.itertext('{*}t', with_tail=False))}"
        )
        for comments in package.related(part, "comments")
        for each in package.xml(comments).iter("{*}comment")
    )


def _drawings(package: Package, part: str) -> str:
    html = []
    for each in package.related(part, "drawing"):
        root = package.xml(each)
        choose_alternatives(root, "Choice")
        html.append(Drawing(package, each).shape(root))
    return "".join(html)
