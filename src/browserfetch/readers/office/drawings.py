"""DrawingML: the shapes, tables, charts and diagrams of slides, which sheets and Word have too."""

from html import escape

from browserfetch.readers.office.archive import Element, attribute, tag_of, text_of
from browserfetch.readers.office.charts import chart
from browserfetch.readers.office.equations import mathml
from browserfetch.readers.office.office import Package
from browserfetch.readers.office.write import link, paragraph

_ON = ("1", "true")


class Drawing:
    """Writes the shapes of one part."""

    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part

    def shape(self, shape: Element, *, bulleted: bool = False) -> str:
        tag = tag_of(shape)
        if tag in ("sp", "cxnSp"):
            return self.text(shape.find("{*}txBody"), bulleted=bulleted)
        if tag == "pic":
            return paragraph(attribute(shape.find(".//{*}cNvPr"), "descr"))
        if tag == "graphicFrame":
            return self.graphic(shape)
        return "".join(map(self.shape, shape))

    def graphic(self, frame: Element) -> str:
        """A table, a chart or a SmartArt diagram. Anything else gives nothing."""
        for each in frame.iterfind(".//{*}graphicData/*"):
            if tag_of(each) == "tbl":
                return self._table(each)
            if part := self._package.target(self._part, attribute(each, "id"), "chart"):
                return chart(self._package.xml(part))
            if part := self._package.target(self._part, attribute(each, "dm"), "diagramData"):
                points = self._package.xml(part).iterfind(".//{*}pt/{*}t")
                texts = filter(None, map(Drawing(self._package, part).line, points))
                return f"<ul>{''.join(f'<li>{text}</li>' for text in texts)}</ul>"
        return ""

    def line(self, body: Element) -> str:
        return " ".join(filter(None, map(self._runs, body.iterfind("{*}p")))).strip()

    def text(self, body: Element | None, *, bulleted: bool = False) -> str:
        """Paragraphs and lists. With `bulleted`, one that does not say otherwise is an item."""
        html, lists = [], list[tuple[int, str]]()
        for each in () if body is None else body.iterfind("{*}p"):
            if not (text := self._runs(each)).strip():
                continue
            kind, level = (
                _list_kind(each, bulleted),
                int(attribute(each.find("{*}pPr"), "lvl") or 0),
            )
            while lists and (not kind or (lists[-1][0] >= level and lists[-1] != (level, kind))):
                html.append(f"</{lists.pop()[1]}>")
            if kind and lists[-1:] != [(level, kind)]:
                lists.append((level, kind))
                start = attribute(each.find("{*}pPr/{*}buAutoNum"), "startAt")
                html.append(f'<{kind} start="{int(start)}">' if start else f"<{kind}>")
            html.append(f"<li>{text}" if kind else f"<p>{text}</p>")
        return "".join(html + [f"</{kind}>" for _, kind in reversed(lists)])

    def _runs(self, parent: Element) -> str:
        return "".join(map(self._run, parent))

    def _run(self, run: Element) -> str:
        tag = tag_of(run)
        if tag == "br":
            return "<br>"
        if tag == "m":
            return "".join(map(mathml, run))
        html, style = escape(run.findtext("{*}t") or ""), run.find("{*}rPr")
        if not html or style is None:
            return html
        raised = style.get("baseline", "0").rstrip("%")
        marks = {
            "b": style.get("b") in _ON,
            "i": style.get("i") in _ON,
            "s": style.get("strike", "noStrike") != "noStrike",
            "sub" if raised.startswith("-") else "sup": raised != "0",
        }
        for mark in filter(marks.get, marks):
            html = f"<{mark}>{html}</{mark}>"
        id_ = attribute(style.find("{*}hlinkClick"), "id")
        return link(html, self._package.target(self._part, id_, "hyperlink"))

    def _table(self, table: Element) -> str:
        rows = ("".join(map(self._cell, row.iterfind("{*}tc"))) for row in table.iterfind("{*}tr"))
        has_header = attribute(table.find("{*}tblPr"), "firstRow") in _ON
        head = f"<thead><tr>{next(rows, '')}</tr></thead>" if has_header else ""
        return f"<table>{head}{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def _cell(self, cell: Element) -> str:
        if cell.get("hMerge") in _ON or cell.get("vMerge") in _ON:
            return ""
        spans = f'colspan="{int(cell.get("gridSpan", 1))}" rowspan="{int(cell.get("rowSpan", 1))}"'
        return f"<td {spans}>{self.text(cell.find('{*}txBody'))}</td>"


def _list_kind(paragraph: Element, bulleted: bool) -> str:
    bullets = {tag_of(each) for each in paragraph.iterfind("{*}pPr/*")}
    if "buAutoNum" in bullets:
        return "ol"
    is_item = bullets & {"buChar", "buBlip"} or (bulleted and "buNone" not in bullets)
    return "ul" if is_item else ""


def comment(author: str, body: Element | None) -> str:
    parts = [] if body is None else body.findall("{*}p") or [body]
    return paragraph(f"Comment{f' by {author}' * bool(author)}: " + "\n".join(map(text_of, parts)))
