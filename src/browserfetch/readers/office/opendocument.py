"""OpenDocument text, spreadsheets and presentations. Their XML is close to HTML, tag for tag.

A cell stores its text as it is shown, so no number has to be formatted.
"""

from html import escape
from itertools import count

from browserfetch.readers.office.archive import Archive, Element, attribute, tag_of, text_of
from browserfetch.readers.office.office import described
from browserfetch.readers.office.pptx import slide_heading
from browserfetch.readers.office.sheets import MAX_CELLS, Sheet, too_many_cells, workbook
from browserfetch.readers.office.write import Draft, Encrypted, link

_TAGS = {
    "p": "p",
    "list-item": "li",
    "list-header": "li",
    "table": "table",
    "table-header-rows": "thead",
    "table-row": "tr",
}
_SIGNS = {"s": " ", "tab": " ", "line-break": "<br>"}
_NOT_TEXT = {
    "binary-data", "covered-table-cell", "forms", "page-number", "ruby-text", "tracked-changes",
    "table-of-content-source", "alphabetical-index-source", "illustration-index-source",
    "bibliography-source",
}  # fmt: skip


def read_opendocument(data: bytes, limit: int) -> Draft:
    archive = Archive(data, limit)
    if b"encryption-data" in archive.parts.get("META-INF/manifest.xml", b""):
        raise Encrypted
    content = archive.xml("content.xml")
    styles = [content, *(archive.xml(name) for name in ["styles.xml"] if name in archive.parts)]
    reader, body = _Reader(styles), content.find("{*}body")[0]
    if is_workbook := tag_of(body) == "spreadsheet":
        html = workbook(map(reader.sheet, body.iterfind("{*}table")))
    else:
        html = reader.inside(body)
    html += "".join(reader.notes)
    draft = described(html, archive.xml("meta.xml")) if "meta.xml" in archive.parts else Draft(html)
    draft.is_plain = is_workbook
    return draft


class _Reader:
    def __init__(self, styles: list[Element]) -> None:
        self.notes: list[str] = []
        self._slides, self._room = count(1), MAX_CELLS
        self._styles = {
            attribute(style, "name"): style
            for root in reversed(styles)
            for style in root.iter("{*}style", "{*}list-style")
        }

    def inside(self, element: Element) -> str:
        parts = (self._element(each) + escape(each.tail or "") for each in element)
        return escape(element.text or "") + "".join(parts)

    def _element(self, element: Element) -> str:
        tag = tag_of(element)
        if tag in _NOT_TEXT or tag in _SIGNS:
            return _SIGNS.get(tag, "")
        if tag == "page":
            return self._slide(element)
        if tag in ("note", "annotation"):
            return self._note(element)
        html = self.inside(element)
        match tag:
            case "a":
                return link(html, attribute(element, "href"))
            case "notes":
                return f"<h3>Notes</h3>{html}" if text_of(element) else ""
            case "table-cell":
                across, down = (_number(element, f"{it}-spanned") for it in ("columns", "rows"))
                return f'<td colspan="{across}" rowspan="{down}">{html}</td>'
        for each in self._tags(element):
            html = f"<{each}>{html}</{each}>"
        return html

    def _tags(self, element: Element) -> list[str]:
        tag = tag_of(element)
        if tag == "h":
            return [f"h{min(max(int(attribute(element, 'outline-level') or 1), 1), 6)}"]
        if tag == "list":
            lists = [element, *element.iterancestors("{*}list")]
            style = self._styles.get(attribute(lists[-1], "style-name"))
            levels = [] if style is None else style[len(lists) - 1 : len(lists)]
            return ["ol" if any(attribute(each, "num-format") for each in levels) else "ul"]
        if tag == "span":
            position = self._property(element, "text-position")
            marks = {
                "b": self._property(element, "font-weight") == "bold",
                "i": self._property(element, "font-style") == "italic",
                "s": self._property(element, "text-line-through-style") not in ("", "none"),
                "sub" if position.startswith(("sub", "-")) else "sup": position[:1]
                not in ("", "0"),
            }
            return [*filter(marks.get, marks)]
        return [_TAGS[tag]] if tag in _TAGS else ["p"] if tag in ("title", "desc") else []

    def _property(self, element: Element, name: str) -> str:
        style = self._styles.get(attribute(element, "style-name"))
        return "".join(attribute(each, name) for each in (() if style is None else style))

    def _note(self, note: Element) -> str:
        """A footnote or a comment. Its text goes to the end."""
        if (body := note.find("{*}note-body")) is not None:
            html = self.inside(body)
        else:
            html = "Comment: " + " ".join(map(self.inside, note.iterfind("{*}p")))
        number = len(self.notes) + 1
        self.notes.append(f'<div id="note-{number}">{html}</div>')
        return f'<sup><a href="#note-{number}">{number}</a></sup>'

    def _slide(self, page: Element) -> str:
        titles = [each for each in page if attribute(each, "class") == "title"][:1]
        title = " ".join(self.inside(it) for each in titles for it in each.iter("{*}p"))
        html = "".join(self._element(each) for each in page if each not in titles)
        hidden = self._property(page, "visibility") == "hidden"
        return slide_heading(next(self._slides), title, hidden=hidden) + html

    def sheet(self, table: Element) -> Sheet:
        sheet = Sheet(attribute(table, "name"), self._property(table, "display") == "false")
        row, merged, after = 0, [], [*map(self.inside, table.iterfind("{*}shapes"))]
        for source in table.iter("{*}table-row"):
            column, rows = 0, range(row, row := row + _number(source, "rows-repeated"))
            for cell in source:
                columns = range(column, column := column + _number(cell, "columns-repeated"))
                html = "<br>".join(map(self.inside, cell.iterfind("{*}p"))).strip()
                after += (self._beside(each, html) for each in cell if tag_of(each) != "p")
                if html:
                    self._fill(sheet, rows, columns, html)
                    merged.append((row - 1, row + _number(cell, "rows-spanned") - 2, columns.start))
        for each in merged:
            sheet.merge_down(*each)
        sheet.after = "".join(after)
        return sheet

    def _fill(self, sheet: Sheet, rows: range, columns: range, html: str) -> None:
        self._room -= len(rows) * len(columns)
        if self._room < 0:
            raise too_many_cells()
        for row in rows:
            for column in columns:
                sheet.put(row, column, html)

    def _beside(self, element: Element, cell: str) -> str:
        """A comment on a cell, or a shape that is anchored in it."""
        if tag_of(element) != "annotation":
            return self._element(element)
        text = " ".join(map(self.inside, element.iterfind("{*}p")))
        return f"<p>Comment{f' on {cell}' * bool(cell)}: {text}</p>"


def _number(element: Element, name: str) -> int:
    return max(int(attribute(element, f"number-{name}") or 1), 1)
