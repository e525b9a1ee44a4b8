"""DrawingML: the shapes, tables, charts and diagrams of slides, which sheets and Word have too."""

from contextlib import suppress

from browserfetch.document import blocks as b
from browserfetch.readers.office.archive import Element, Package, attribute, tag_of, text_of
from browserfetch.readers.office.equations import tex
from browserfetch.readers.office.number_formats import formatter
from browserfetch.readers.office.write import (
    Box,
    Style,
    embedded_note,
    figure,
    lines,
    paragraph,
    picture,
    table,
)

_ON = ("1", "true")
_INCH = 914_400


class Drawing:
    """Reads the shapes of one part."""

    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part

    def shape(self, shape: Element, *, bulleted: bool = False) -> list[b.Block]:
        tag = tag_of(shape)
        if tag in ("sp", "cxnSp"):
            return self.text(shape.find("{*}txBody"), bulleted=bulleted)
        if tag == "pic":
            return paragraph(attribute(shape.find(".//{*}cNvPr"), "descr")) or _picture(shape)
        if tag == "graphicFrame":
            return self.graphic(shape)
        return [block for each in shape for block in self.shape(each)]

    def graphic(self, frame: Element) -> list[b.Block]:
        """A table, a chart or a SmartArt diagram, or the mark of what cannot be read."""
        for each in frame.iterfind(".//{*}graphicData/*"):
            if tag_of(each) == "tbl":
                return self._table(each)
            if part := self._package.target(self._part, attribute(each, "id"), "chart"):
                return _chart(self._package.xml(part))
            if part := self._package.target(self._part, attribute(each, "dm"), "diagramData"):
                points = self._package.xml(part).iterfind(".//{*}pt/{*}t")
                texts = filter(None, map(Drawing(self._package, part).line, points))
                return [b.List([b.Item([b.Paragraph(text)]) for text in texts])]
            if tag_of(each) == "chart":  # One of the newer kinds, such as a waterfall.
                return figure("a chart")
            if tag_of(each) == "oleObj":
                return paragraph(embedded_note(each.get("progId", "")))
            if tag_of(each) == "pic":  # In Word, whose reader gives any description.
                about = frame.find(".//{*}docPr")
                if not (attribute(about, "descr").strip() or attribute(about, "title")):
                    return _picture(each)
        return []

    def line(self, body: Element) -> b.Line:
        texts = filter(b.text_of, map(self._runs, body.iterfind("{*}p")))
        return [part for text in texts for part in (" ", *text)][1:]

    def text(self, body: Element | None, *, bulleted: bool = False) -> list[b.Block]:
        """Paragraphs and lists. With `bulleted`, one that does not say otherwise is an item."""
        blocks: list[b.Block] = []
        lists: list[tuple[int, str, b.List]] = []  # Each that is open, with its level and kind.
        for each in () if body is None else body.iterfind("{*}p"):
            if not b.text_of(line := self._runs(each)):
                continue
            kind = _list_kind(each, bulleted)
            level = int(attribute(each.find("{*}pPr"), "lvl") or 0)
            while lists and (
                not kind or (lists[-1][0] >= level and lists[-1][:2] != (level, kind))
            ):
                lists.pop()
            if not kind:
                is_formula = each.find("{*}m/{*}oMathPara") is not None and len(line) == 1
                blocks.append(b.Formula(b.text_of(line)) if is_formula else b.Paragraph(line))
                continue
            if not lists or lists[-1][0] < level:
                (lists[-1][2].items[-1].blocks if lists else blocks).append(new := b.List([]))
                lists.append((level, kind, new))
            items = lists[-1][2].items
            start = int(attribute(each.find("{*}pPr/{*}buAutoNum"), "startAt") or 1)
            number = (items[-1].number or 0) + 1 if items else start
            items.append(b.Item([b.Paragraph(line)], number if kind == "numbered" else None))
        return blocks

    def _runs(self, parent: Element) -> b.Line:
        line: b.Line = []
        for run in parent:
            text, font = run.findtext("{*}t"), run.find("{*}rPr")
            if tag_of(run) == "br":
                line.append(b.BREAK)
            elif tag_of(run) == "m":
                line += (b.Span("math", [tex(each)]) for each in run)
            elif text and font is not None:
                id_ = attribute(font.find("{*}hlinkClick"), "id")
                line += self._package.link(_style(font).applied([text], line), self._part, id_)
            elif text:
                line.append(text)
        return line

    def _table(self, source: Element) -> list[b.Block]:
        rows = [
            [
                Box(self.text(cell.find("{*}txBody")), *_spans(cell))
                for cell in row.iterfind("{*}tc")
                if cell.get("hMerge") not in _ON and cell.get("vMerge") not in _ON
            ]
            for row in source.iterfind("{*}tr")
        ]
        return table(rows, int(attribute(source.find("{*}tblPr"), "firstRow") in _ON))


def _picture(shape: Element) -> list[b.Block]:
    size = shape.find("{*}spPr/{*}xfrm/{*}ext")
    return picture(*(float(attribute(size, side) or 0) / _INCH for side in ("cx", "cy")))


def _spans(cell: Element) -> tuple[int, int]:
    return max(int(cell.get("gridSpan", 1)), 1), max(int(cell.get("rowSpan", 1)), 1)


def _style(font: Element) -> Style:
    raised = font.get("baseline", "0").rstrip("%")
    return Style(
        bold=font.get("b") in _ON,
        italic=font.get("i") in _ON,
        struck=font.get("strike", "noStrike") != "noStrike",
        rise=-1 if raised.startswith("-") else int(raised != "0"),
    )


def _list_kind(paragraph: Element, bulleted: bool) -> str:
    bullets = {tag_of(each) for each in paragraph.iterfind("{*}pPr/*")}
    if "buAutoNum" in bullets:
        return "numbered"
    is_item = bullets & {"buChar", "buBlip"} or (bulleted and "buNone" not in bullets)
    return "bulleted" if is_item else ""


def comment(author: str, body: Element | None) -> list[b.Block]:
    parts = [] if body is None else body.findall("{*}p") or [body]
    return paragraph(f"Comment{f' by {author}' * bool(author)}: " + "\n".join(map(text_of, parts)))


def _chart(root: Element) -> list[b.Block]:
    """Its titles, and tables of the values that the file keeps beside it."""
    titles = filter(None, map(_words, root.iter("{*}title")))
    blocks = paragraph(f"Chart: {'; '.join(titles)}".removesuffix(": "))
    # Series share a table if they share their categories.
    groups: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in root.iter("{*}ser"):
        categories = _points(series, "cat") or _points(series, "xVal")
        columns = groups.setdefault(tuple(categories.items()), [])
        name = _words(series.find("{*}tx")) or "Value"
        columns.append((name, _points(series, "val") or _points(series, "yVal")))
        if sizes := _points(series, "bubbleSize"):
            columns.append(("Size", sizes))
    for pairs, columns in groups.items():
        labels = dict(pairs)
        indices = sorted({*labels, *(index for _, values in columns for index in values)})
        rows = [["Category", *(name for name, _ in columns)]]
        rows += (
            [
                labels.get(at, "") if labels else str(at + 1),
                *(values.get(at, "") for _, values in columns),
            ]
            for at in indices
        )
        blocks += [b.Table([[*map(lines, row)] for row in rows])] if indices else []
    return blocks


def _words(element: Element | None) -> str:
    parts = () if element is None else element.iter("{*}p", "{*}v")
    return " ".join(filter(None, map(text_of, parts)))


def _points(series: Element, name: str) -> dict[int, str]:
    """By index. Categories may have levels, of which the outermost comes last."""
    points: dict[int, str] = {}
    code = series.findtext(f"{{*}}{name}//{{*}}formatCode")
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        index, text = int(point.get("idx", 0)), text_of(point)
        if code:
            with suppress(ValueError):  # Such as #N/A.
                text = formatter(code)(float(text))
        points[index] = f"{text} {points.get(index, '')}".strip()
    return points
