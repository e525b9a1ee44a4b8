"""OpenDocument text, spreadsheets and presentations.

A cell stores its text as it is shown, so no number has to be formatted.
"""

import re
from collections.abc import Iterator
from itertools import count

from lxml import etree

from browserfetch.document import blocks as b
from browserfetch.readers.html.read import read_blocks
from browserfetch.readers.lists import BULLET, Counter, Entry, listed, spelled
from browserfetch.readers.office.archive import (
    Archive,
    Element,
    attribute,
    parse_xml,
    tag_of,
    text_of,
)
from browserfetch.readers.office.blocks import (
    MAX_CELLS,
    Box,
    Sheet,
    Style,
    chart_caption,
    embedded_note,
    joined,
    margins,
    note,
    notes_section,
    paragraph,
    picture,
    slide_heading,
    table,
    too_many_cells,
    workbook,
)
from browserfetch.readers.office.read import Encrypted, File
from browserfetch.readers.symbols import symbol_font

_SIGNS: dict[str, str | b.Span] = {"s": " ", "tab": " ", "line-break": b.BREAK}
_PARAGRAPHS = ("p", "h", "title", "desc")
_NOT_TEXT = {
    "binary-data", "covered-table-cell", "forms", "page-number", "ruby-text", "tracked-changes",
    "table-of-content-source", "alphabetical-index-source", "illustration-index-source",
    "bibliography-source",
}  # fmt: skip
_UNSIGNED = re.compile(r"[^-−–(]*[1-9][^-−–()]*")
_LENGTH = re.compile(r"(\d+\.?\d*)(in|cm|mm|pt)")
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72}
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def read(file: File) -> list[b.Block]:
    archive = Archive(file)
    if b"encryption-data" in archive.parts.get("META-INF/manifest.xml", b""):
        raise Encrypted
    if "meta.xml" in archive.parts:
        archive.describe(archive.xml("meta.xml"))
    content = archive.xml("content.xml")
    styles = [content, *(archive.xml(name) for name in ["styles.xml"] if name in archive.parts)]
    reader, body = _Reader(archive, styles), content.find("{*}body")[0]
    reader.drop_hidden(body)
    if tag_of(body) == "spreadsheet":
        blocks = workbook(map(reader.sheet, body.iterfind("{*}table")))
    else:
        blocks = reader.inside(body)
    if tag_of(body) == "text":
        blocks += margins(reader.margins(styles[-1]))
    return blocks + reader.notes


class _Reader:
    def __init__(self, archive: Archive, styles: list[Element], part: str = "") -> None:
        self._archive, self._part = archive, part
        self.notes: list[b.Block] = []
        self._file, self._slides, self._room = archive.file, count(1), MAX_CELLS
        self._styles = {
            attribute(style, "name"): style
            for root in reversed(styles)
            for style in root.iter("{*}style", "{*}list-style", "{*}outline-style")
        }
        self._outline = styles[-1].find(".//{*}outline-style")
        self._counters: dict[Element | str, Counter] = {}
        """For each style that numbers, and for each list by its id."""
        self._fonts: dict[str, Style] = {}
        forms = styles[0].iter("{*}form")
        self._controls = {id_: it for each in forms for it in each if (id_ := attribute(it, "id"))}

    def inside(self, element: Element) -> list[b.Block]:
        return listed(entry for each in element for entry in self._entries(each))

    def margins(self, styles: Element) -> Iterator[tuple[str, str]]:
        for each in styles.iterfind(".//{*}master-page/*"):
            if (kind := tag_of(each).partition("-")[0]) in ("header", "footer"):
                yield kind, b.text_of(self._words(each))

    def drop_hidden(self, body: Element) -> None:
        hidden = {name for name in self._styles if self._property(name, "display") == "none"}
        for each in list(body.iter("{*}section", *("{*}p", "{*}h", "{*}span") * bool(hidden))):
            if attribute(each, "style-name") in hidden or attribute(each, "display") == "none":
                self._file.hide(text_of(each))
                each.clear(keep_tail=True)

    def _blocks(self, element: Element) -> list[b.Block]:
        match tag := tag_of(element):
            case "page":
                return self._slide(element)
            case "notes":
                return notes_section(self.inside(element))
            case "list":
                return listed(self._entries(element))
            case "object" | "object-ole" | "image":
                return self._framed(element)
            case "table":
                return self._table(element)
            case "annotation" | "control":
                return [b.Paragraph([(self._value if tag == "control" else self._note)(element)])]
        if tag not in _PARAGRAPHS:
            return [] if tag in _NOT_TEXT else self.inside(element)
        anchored: list[b.Block] = []
        line = self._line(element, anchored)
        if not b.text_of(line):
            return anchored
        if tag == "h":
            level = min(max(int(attribute(element, "outline-level") or 1), 1), 6)
            return [b.Heading(level, [*self._chapter(element), *line]), *anchored]
        is_struck = self._font(attribute(element, "style-name")).struck
        return [b.Paragraph(Style(struck=is_struck).applied(line)), *anchored]

    def _line(self, element: Element, anchored: list[b.Block]) -> b.Line:
        """The text of a paragraph. The frames and shapes within it are added to `anchored`."""
        line: b.Line = [element.text or ""]
        for each in element:
            if (tag := tag_of(each)) in _SIGNS:
                line.append(_SIGNS[tag])
            elif tag in ("note", "annotation"):
                line.append(self._note(each))
            elif tag in (*_PARAGRAPHS, "list", "table"):
                anchored += self._blocks(each)
            elif tag in ("object", "object-ole", "image"):
                blocks = self._blocks(each)
                formulas = [it.tex for it in blocks if isinstance(it, b.Formula)]
                line += (b.Span("math", [tex]) for tex in formulas)
                anchored += [] if formulas else blocks
            elif tag in ("number", "control", "fieldmark", "fieldmark-start"):
                line.append(self._value(each))
            elif tag == "a":
                line += self._file.link(self._line(each, anchored), attribute(each, "href"))
            elif tag not in _NOT_TEXT:
                font = self._font(attribute(each, "style-name") * (tag == "span"))
                line += font.applied(self._line(each, anchored), line)
            line += [each.tail] if each.tail else []
        return line

    def _value(self, element: Element) -> str:
        """What the field of a form shows, or a number that is stored beside its text."""
        if (control := self._controls.get(attribute(element, "control"))) is not None:
            if tag_of(control) in ("checkbox", "radio"):
                state = attribute(control, "current-state") + attribute(control, "current-selected")
                return f" {'☐☒'[state in ('checked', 'true')]} {attribute(control, 'label')} "
            chosen = (each for each in control if attribute(each, "current-selected") == "true")
            labels = ", ".join(attribute(each, "label") for each in chosen)
            return (
                f" {labels or attribute(control, 'current-value') or attribute(control, 'label')} "
            )
        # LibreOffice keeps Word's fields in a form of its own.
        settings = [(attribute(each, "name"), attribute(each, "value")) for each in element]
        if attribute(element, "type").endswith("CHECKBOX"):
            return "☐☒"[("Checkbox_Checked", "true") in settings]
        if index := dict(settings).get("Dropdown_Selected"):
            return "".join(
                [e for name, e in settings if name == "Dropdown_ListEntry"][int(index) :][:1]
            )
        return f"{element.text} " if tag_of(element) == "number" and element.text else ""

    def _chapter(self, heading: Element) -> b.Line:
        """Its automatic number, unless it is in a list, which then gives that."""
        own = self._list_style_of(attribute(heading, "style-name"))
        is_listed = tag_of(heading.getparent()) in ("list-item", "list-header")
        if is_listed or own == "" or not _takes_number(heading):
            return []
        style, depth = (
            self._styles.get(own or "", self._outline),
            attribute(heading, "outline-level"),
        )
        label = self._label(style, int(depth or 1), attribute(heading, "start-value"))
        return [] if label == BULLET else [f"{label} "]

    def _label(self, style: Element | None, depth: int, start: str) -> str:
        """Counts one more at a level of a style, and returns that number as it is shown."""
        rules = {} if style is None else {int(attribute(it, "level") or 1): it for it in style}
        depth, counter = min(max(depth, 1), 10), self._counters.setdefault(style, Counter())
        first = {at: int(attribute(rules.get(at), "start-value") or 1) for at in range(depth + 1)}
        if start:
            counter.restart(depth, int(start))
        counter.count(depth, first[depth])
        if not attribute(rule := rules.get(depth), "num-format"):
            return BULLET
        shown = range(max(depth - int(attribute(rule, "display-levels") or 1), 0) + 1, depth + 1)
        number = ".".join(
            spelled(counter.last(at, first[at]), _NUMERALS.get(kind, ""))
            for at in shown
            if (kind := attribute(rules.get(at), "num-format"))
        )
        return f"{attribute(rule, 'num-prefix')}{number}{attribute(rule, 'num-suffix')}".strip()

    def _list_style_of(self, name: str) -> str | None:
        """Of a paragraph's style. An empty name turns numbering off."""
        for style in self._lineage(name):
            if any(key.endswith("list-style-name") for key in style.attrib):
                return attribute(style, "list-style-name")
        return None

    def _framed(self, element: Element) -> list[b.Block]:
        """A picture or an embedded file. What follows it in its frame is only a preview."""
        frame = element.getparent()
        if tag_of(element) == "image":
            is_said = any(tag_of(it) in ("title", "desc") and it.text for it in frame)
            sides = [_LENGTH.fullmatch(attribute(frame, side)) for side in ("width", "height")]
            inches = [float(it[1]) / _PER_INCH[it[2]] if it else 0 for it in sides]
            is_preview = element.getprevious() is not None
            return ([] if is_said or is_preview else picture(*inches)) + self.inside(element)
        part = self._archive.find(f"{attribute(element, 'href')}/content.xml", self._part)
        # Each is taken out as it is read, so that none can hold itself.
        data = self._archive.parts.pop(part, b"") if part and part != "content.xml" else b""
        blocks = self._embedded(parse_xml(data), part) if part and data.strip() else []
        return blocks or paragraph(embedded_note())

    def _embedded(self, root: Element, part: str) -> list[b.Block]:
        if tag_of(root) == "math":
            etree.strip_elements(root, "{*}annotation")
            for each in root.iter():
                each.tag = tag_of(each)
            root.set("display", "block")
            return read_blocks(etree.tostring(root, method="html", encoding="unicode"), "")[0]
        reader = _Reader(self._archive, [root], part)
        reader.notes = self.notes
        if (chart := root.find("{*}body/{*}chart")) is not None:
            # These name the cells that a series came from, and the levels of a category again.
            etree.strip_elements(chart, "{*}g", "{*}list")
            for each in chart.findall(".//{*}table-cell/{*}p[.='NaN']"):
                each.text = ""
            titles = map(reader._words, chart.iter("{*}title", "{*}subtitle", "{*}footer"))
            blocks = chart_caption(map(b.text_of, titles))
            return blocks + [it for each in chart.iter("{*}table") for it in reader._table(each)]
        if sheets := root.findall("{*}body/{*}spreadsheet/{*}table"):
            # Their headings would take over the text that follows.
            return [e for e in workbook(map(reader.sheet, sheets)) if not isinstance(e, b.Heading)]
        return [block for body in root.iterfind("{*}body") for block in reader.inside(body)]

    def _font(self, name: str) -> Style:
        if name not in self._fonts:
            position = self._property(name, "text-position")
            self._fonts[name] = Style(
                bold=self._property(name, "font-weight", depth=1) == "bold",
                italic=self._property(name, "font-style", depth=1) == "italic",
                struck=self._property(name, "text-line-through-style") not in ("", "none"),
                rise=-1 if position.startswith(("sub", "-")) else int(position[:1] not in "0"),
                symbols=symbol_font(self._property(name, "font-name")),
            )
        return self._fonts[name]

    def _lineage(self, name: str, depth: int = 9) -> Iterator[Element]:
        """A style, and those that it is based on."""
        while depth and (style := self._styles.get(name)) is not None:
            yield style
            name, depth = attribute(style, "parent-style-name"), depth - 1

    def _property(self, style: str, name: str, depth: int = 9) -> str:
        values = (attribute(it, name) for each in self._lineage(style, depth) for it in each)
        return next(filter(None, values), "")

    def _entries(self, element: Element) -> Iterator[Entry]:
        """The items of a list. Any other element is one entry with no label."""
        if tag_of(element) != "list":
            yield Entry(self._blocks(element))
            return
        lists = [element, *element.iterancestors("{*}list")]
        style = self._styles.get(attribute(lists[-1], "style-name"))
        if len(lists) == 1:
            # A list counts on from the one that it names or the last of its style, if it says so.
            earlier = attribute(element, "continue-list")
            goes_on = earlier or attribute(element, "continue-numbering") == "true"
            last = self._counters.get(earlier) or self._counters.get(style)
            counter = last if last and (goes_on or style is self._outline) else Counter()
            self._counters[style] = self._counters[attribute(element, "id") or style] = counter
        for item in element:
            own = [each for each in item if tag_of(each) != "soft-page-break"]
            if all(tag_of(each) == "list" for each in own) and own:  # It only gives them depth.
                yield from (entry for each in own for entry in self._entries(each))
                continue
            is_counted = tag_of(item) == "list-item" and any(map(_takes_number, own[:1]))
            start = attribute(item, "start-value")
            label = self._label(style, len(lists), start) if is_counted else ""
            yield Entry(self.inside(item), label, len(lists) - 1)

    def _table(self, element: Element) -> list[b.Block]:
        found = element.iter("{*}table-row")
        own = [row for row in found if next(row.iterancestors("{*}table")) is element]
        rows = [[self._box(cell) for cell in row.iterfind("{*}table-cell")] for row in own]
        return table(rows, sum(tag_of(row.getparent()) == "table-header-rows" for row in own))

    def _box(self, cell: Element) -> Box:
        spans = (_number(cell, name) for name in ("columns-spanned", "rows-spanned"))
        return Box(self.inside(cell), *spans)

    def _note(self, source: Element) -> b.Span:
        """A footnote or a comment. Its text goes to the end."""
        if (body := source.find("{*}note-body")) is not None:
            return note(self.notes, self.inside(body))
        return note(self.notes, [b.Paragraph(["Comment: ", *self._words(source)])])

    def _words(self, element: Element) -> b.Line:
        """Its paragraphs as one line."""
        return joined(" ", (self._line(each, []) for each in element.iter("{*}p")))

    def _slide(self, page: Element) -> list[b.Block]:
        titles = [each for each in page if attribute(each, "class") == "title"][:1]
        title = self._words(titles[0]) if titles else []
        hidden = self._property(attribute(page, "style-name"), "visibility") == "hidden"
        heading = slide_heading(next(self._slides), title, hidden=hidden)
        return [heading, *(it for each in page if each not in titles for it in self._blocks(each))]

    def sheet(self, source: Element) -> Sheet:
        hidden = self._property(attribute(source, "style-name"), "display") == "false"
        sheet = Sheet(attribute(source, "name"), hidden)
        sheet.after = [it for each in source.iterfind("{*}shapes") for it in self.inside(each)]
        row, merged, defaults = 0, [], _column_styles(source)
        for cells in source.iter("{*}table-row"):
            column, rows = 0, range(row, row := row + _number(cells, "rows-repeated"))
            for cell in cells:
                columns = range(column, column := column + _number(cell, "columns-repeated"))
                line = self._cell(cell, "".join(defaults[columns.start : columns.start + 1]))
                for each in cell:
                    sheet.after += self._beside(each, line)
                if line:
                    self._fill(sheet, rows, columns, line)
                    merged.append((row - 1, row + _number(cell, "rows-spanned") - 2, columns.start))
        for each in merged:
            sheet.merge_down(*each)
        return sheet

    def _cell(self, cell: Element, default_style: str) -> b.Line:
        line = joined(b.BREAK, (self._line(each, []) for each in cell.iterfind("{*}p")))
        value, kind = attribute(cell, "value"), attribute(cell, "value-type")
        if not (text := b.text_of(line)):
            # A program that writes a file may store only the value, or only the formula.
            formula = attribute(cell, "formula") * (kind != "string")
            text = value * (value != "0" or not formula) or attribute(cell, "date-value")
            return [text] if (text := text or formula.removeprefix("of:")) else []
        if value.startswith("-") and _UNSIGNED.fullmatch(text):  # Only its colour shows the sign.
            line = ["-", *line]
        font = self._font(attribute(cell, "style-name") or default_style)
        return Style(struck=font.struck).applied(line)

    def _fill(self, sheet: Sheet, rows: range, columns: range, line: b.Line) -> None:
        self._room -= len(rows) * len(columns)
        if self._room < 0:
            raise too_many_cells()
        for row in rows:
            for column in columns:
                sheet.put(row, column, line)

    def _beside(self, element: Element, cell: b.Line) -> list[b.Block]:
        """A comment on a cell, or a shape that is anchored in it."""
        if tag_of(element) != "annotation":
            return [] if tag_of(element) == "p" else self._blocks(element)
        return [b.Paragraph(["Comment", " on " * bool(cell), *cell, ": ", *self._words(element)])]


def _takes_number(element: Element) -> bool:
    """Not a list, whose item only gives it depth, nor what is exempt or has its number as text."""
    is_exempt = attribute(element, "is-list-header") == "true"
    return not (is_exempt or tag_of(element) == "list" or element.find("{*}number") is not None)


def _column_styles(sheet: Element) -> list[str]:
    """For each column, the style of the cells that name none."""
    styles: list[str] = []
    for each in sheet.iter("{*}table-column"):
        repeats = min(_number(each, "columns-repeated"), max(2**14 - len(styles), 0))
        styles += [attribute(each, "default-cell-style-name")] * repeats
    return styles


def _number(element: Element, name: str) -> int:
    return max(int(attribute(element, f"number-{name}") or 1), 1)
