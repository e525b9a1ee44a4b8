"""Excel: the cells of each sheet, streamed from its XML, and then its links, comments and drawings.

Only what a cell's meaning depends on is looked at. The libraries either check every attribute, and
are slow, or give no number formats and no fonts.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from browserfetch.document import blocks as b
from browserfetch.readers.office.archive import (
    ON,
    Element,
    Package,
    attribute,
    choose_alternatives,
    parse_xml,
)
from browserfetch.readers.office.blocks import (
    MAX_CELLS,
    RISES,
    Sheet,
    Style,
    among,
    cell_of,
    embedded_note,
    paragraph,
    too_many_cells,
    workbook,
)
from browserfetch.readers.office.drawings import Drawing
from browserfetch.readers.office.number_formats import BUILT_IN, EPOCH, Show, formatter, general
from browserfetch.readers.office.read import File
from browserfetch.readers.symbols import symbol_font

_PLAIN = Style()
_GENERAL = general, _PLAIN
_CELLS = re.compile(rb"<((?:\w+:)?sheetData)>.*</\1>", re.S)
_ESCAPE = re.compile(r"_x([\dA-Fa-f]{4})_")
_PLACE = re.compile(r"\$?([A-Za-z]{0,3})\$?(\d*)")
_REFERENCE = re.compile(r"""".*?"|'.*?'|(?<![\w.])(\$?)([A-Z]{1,3})(\$?)(\d{1,7})(?![\w(])""")


def read(file: File) -> list[b.Block]:
    package = Package(file)
    parts = (package.parts[each] for each in package.related(package.main, "worksheet"))
    if sum(part.count(b"</v>") + part.count(b"</is>") for part in parts) > MAX_CELLS:
        raise too_many_cells()
    return workbook(_Book(package).sheets())


class _Book:
    def __init__(self, package: Package) -> None:
        self._package, self._root = package, package.xml(package.main)
        self._date1904 = attribute(self._root.find("{*}workbookPr"), "date1904") in ON
        # A program that cannot calculate stores 0 for each formula, and asks Excel to do it.
        self._is_stale = attribute(self._root.find("{*}calcPr"), "fullCalcOnLoad") in ON
        self._styles = dict(self._read_styles())
        self._stored = lru_cache(maxsize=2**17)(self._read_stored)  # Columns repeat their values.
        self._shared: dict[str, tuple[str, int, int]] = {}
        """The text, row and column of the formulas that other cells of the sheet refer to."""
        self._strings = [
            _runs(each)
            for part in package.related(package.main, "sharedStrings")
            for each in package.stream(part, "{*}si")
        ]

    def _read_styles(self) -> Iterator[tuple[str, tuple[Show, Style]]]:
        for root in self._package.read(self._package.main, "styles"):
            codes = {str(number): code for number, code in BUILT_IN.items()}
            for each in root.iterfind("{*}numFmts/{*}numFmt"):
                codes[each.get("numFmtId")] = each.get("formatCode", "")
            fonts = {
                str(at): _style(it) for at, it in enumerate(root.iterfind("{*}fonts//{*}font"))
            }
            for at, each in enumerate(root.iterfind("{*}cellXfs//{*}xf")):
                show = formatter(codes.get(each.get("numFmtId"), ""), self._date1904)
                yield str(at), (show, fonts.get(each.get("fontId"), _PLAIN))

    def sheets(self) -> Iterator[Sheet]:
        package = self._package
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            if not (id_ := attribute(entry, "id")):  # A module of macros.
                continue
            kind, part = package.relations(package.main)[id_]
            sheet = Sheet(entry.get("name", ""), entry.get("state", "visible") != "visible")
            if kind == "worksheet":
                self._read_cells(sheet, part)
                _link_and_merge(sheet, package, part)
            sheet.after = [*_comments(package, part), *_drawings(package, part)]
            yield sheet

    def _read_cells(self, sheet: Sheet, part: str) -> None:
        row = 0
        self._shared.clear()
        for source in self._package.stream(part, "{*}row"):
            row, column = int(float(source.get("r") or row + 1)), 0
            for cell in source:
                place = cell.get("r")
                column = _column(place.rstrip("0123456789")) if place else column + 1
                if len(cell):
                    sheet.put(row, column, self._cell(cell, row, column))

    def _cell(self, cell: Element, row: int, column: int) -> b.Cell:
        kind, style, value, formula = cell.get("t"), cell.get("s", "0"), None, None
        for child in cell:
            if (tag := child.tag).endswith("v"):
                value = child.text
            elif tag.endswith("f"):
                formula = child.text or "", row, column
                if child.get("t") == "shared":
                    formula = self._shared.setdefault(child.get("si"), formula)
            elif tag.endswith("is"):
                return self._styled(_runs(child), style)
        is_missing = (value == "0" and self._is_stale) or (value is None and kind != "str")
        if formula is not None and is_missing:
            text = _moved(formula[0], row - formula[1], column - formula[2])
            return self._styled([(f"={text}", None)], style)
        return self._stored(value, kind, style) if value else ""

    def _read_stored(self, value: str, kind: str | None, style: str) -> b.Cell:
        if kind == "s":
            return self._styled(self._strings[int(value)], style)
        show, font = self._styles.get(style, _GENERAL)
        text = self._shown(value, kind, show)
        return text if font is _PLAIN and kind != "str" else cell_of([(text, font)])

    def _styled(self, runs: list[tuple[str, Style | None]], style: str) -> b.Cell:
        font = self._styles.get(style, _GENERAL)[1]
        return cell_of([(text, own or font) for text, own in runs])

    def _shown(self, value: str, kind: str | None, show: Show) -> str:
        if kind == "b":
            return "TRUE" if value.strip() in ON else "FALSE"
        try:
            if kind == "d" and show is not general and not self._date1904:
                moment = datetime.fromisoformat(value).replace(tzinfo=None)
                return show((moment - EPOCH) / timedelta(days=1))
            return show(float(value)) if kind in (None, "n") else _unescaped(value)
        except ValueError:
            return value


def _style(font: Element) -> Style:
    strike, rise = font.find("{*}strike"), attribute(font.find("{*}vertAlign"), "val")
    is_struck = strike is not None and strike.get("val", "1") in ON
    name = attribute(next(font.iterchildren("{*}name", "{*}rFont"), None), "val")
    style = Style(struck=is_struck, rise=RISES.get(rise, 0), symbols=symbol_font(name))
    return _PLAIN if style == _PLAIN else style


def _runs(string: Element) -> list[tuple[str, Style | None]]:
    """Each stretch of a string with its own font, if it has one. Phonetic guides are left out."""
    runs: list[tuple[str, Style | None]] = []
    for each in string.iterchildren("{*}t", "{*}r"):
        if len(each):
            font = each.find("{*}rPr")
            text = _unescaped(each.findtext("{*}t") or "")
            runs.append((text, None if font is None else _style(font)))
        else:
            runs.append((_unescaped(each.text or ""), None))
    return runs


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _moved(formula: str, down: int, across: int) -> str:
    """A formula that fills a range is stored in its first cell, and the others refer to that."""

    def moved(match: re.Match[str]) -> str:
        if not match[2]:
            return match[0]
        letters = match[2] if match[1] else _letters(_column(match[2]) + across)
        return f"{match[1]}{letters}{match[3]}{int(match[4]) + (0 if match[3] else down)}"

    return _REFERENCE.sub(moved, formula) if down or across else formula


@lru_cache(maxsize=20_000)
def _column(letters: str) -> int:
    places = enumerate(reversed(letters.upper()[:3]))
    return int(sum((ord(letter) - ord("@")) * 26**place for place, letter in places))


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""


def _link_and_merge(sheet: Sheet, package: Package, part: str) -> None:
    rest = parse_xml(_CELLS.sub(b"", package.parts[part], count=1))
    links: dict[tuple[int, int], str] = {}
    for each in rest.iter("{*}hyperlink"):
        columns, rows = _range(each)
        for row in among(rows, sheet.rows):
            links |= {(row, at): attribute(each, "id") for at in among(columns, sheet.rows[row])}
    for (row, column), id_ in links.items():
        sheet.put(row, column, package.link(b.line_of(sheet.rows[row][column]), part, id_))
    for each in rest.iter("{*}mergeCell"):
        columns, rows = _range(each)
        sheet.merge_down(rows.start, rows.stop - 1, columns.start)


def _range(element: Element) -> tuple[range, range]:
    """The columns and the rows of a reference such as B2:C9."""
    places = [_PLACE.findall(each)[0] for each in element.get("ref", "").split(":")]
    columns, rows = [_column(it) or 1 for it, _ in places], [int(it or 1) for _, it in places]
    return range(columns[0], columns[-1] + 1), range(rows[0], rows[-1] + 1)


def _comments(package: Package, part: str) -> Iterator[b.Block]:
    for comments in package.read(part, "comments"):
        for each in comments.iter("{*}comment"):
            text = "".join(each.itertext("{*}t", with_tail=False))
            yield from paragraph(f"Comment on {each.get('ref')}: {text}")


def _drawings(package: Package, part: str) -> Iterator[b.Block]:
    for each in package.related(part, "drawing"):
        root = package.xml(each)
        choose_alternatives(root, "Choice")
        yield from Drawing(package, each).shape(root)
    for _ in package.related(part, "oleObject") + package.related(part, "package"):
        yield from paragraph(embedded_note())
