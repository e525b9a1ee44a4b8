"""What slides, sheets and Word documents all hold: shapes, tables, charts, diagrams and equations.

An equation becomes TeX by way of the MathML that the reader of web pages knows:

    <m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den>…</m:den></m:f>  ->  <mfrac>…</mfrac>
"""

import re
from contextlib import suppress
from html import escape

from browserfetch.document import blocks as b
from browserfetch.readers.html.read import read_blocks
from browserfetch.readers.lists import BULLET, Counter, Entry, listed, spelled
from browserfetch.readers.office.archive import ON, Element, Package, attribute, tag_of, text_of
from browserfetch.readers.office.blocks import (
    Box,
    Style,
    chart_caption,
    embedded_note,
    figure,
    joined,
    lines,
    paragraph,
    picture,
    table,
)
from browserfetch.readers.office.number_formats import formatter
from browserfetch.readers.symbols import as_drawn, symbol_font

_INCH = 914_400
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_LAYOUTS = {
    "f": ("mfrac", "num", "den"),
    "rad": ("mroot", "e", "deg"),
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "sPre": ("msubsup", "none", "sub", "sup"),  # Its base follows.
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
}
_TOKEN = re.compile(r"(\d+(?:\.\d+)?)|([^\W\d]+)|\S")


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
            if tag_of(each) == "pic" and not description(frame):
                return _picture(each)
        return []

    def line(self, body: Element) -> b.Line:
        return joined(" ", filter(b.text_of, map(self._runs, body.iterfind("{*}p"))))

    def text(self, body: Element | None, *, bulleted: bool = False) -> list[b.Block]:
        """Paragraphs and lists. With `bulleted`, one that does not say otherwise is an item."""
        entries, counter = [], Counter()
        for each in () if body is None else body.iterfind("{*}p"):
            if b.text_of(line := self._runs(each)):
                level = int(attribute(each.find("{*}pPr"), "lvl") or 0)
                label = _label(each, level, counter, bulleted)
                entries.append(Entry([line_block(each, line)], label, level))
        return listed(entries)

    def _runs(self, parent: Element) -> b.Line:
        line: b.Line = []
        for run in parent:
            text, font = run.findtext("{*}t"), run.find("{*}rPr")
            if tag_of(run) == "br":
                line.append(b.BREAK)
            elif tag_of(run) == "m":
                line += map(equation, run)
            elif text and font is not None:
                symbols = symbol_font(attribute(font.find("{*}sym"), "typeface"))
                styled = _style(font).applied([as_drawn(text, symbols, only_private=True)], line)
                id_ = attribute(font.find("{*}hlinkClick"), "id")
                line += self._package.link(styled, self._part, id_)
            elif text:
                line.append(text)
        return line

    def _table(self, source: Element) -> list[b.Block]:
        rows = [
            [
                Box(self.text(cell.find("{*}txBody")), *_spans(cell))
                for cell in row.iterfind("{*}tc")
                if cell.get("hMerge") not in ON and cell.get("vMerge") not in ON
            ]
            for row in source.iterfind("{*}tr")
        ]
        return table(rows, int(attribute(source.find("{*}tblPr"), "firstRow") in ON))


def description(frame: Element) -> str:
    """Of a drawing in a Word document."""
    about = frame.find(".//{*}docPr")
    return attribute(about, "descr").strip() or attribute(about, "title")


def _picture(shape: Element) -> list[b.Block]:
    size = shape.find("{*}spPr/{*}xfrm/{*}ext")
    return picture(*(float(attribute(size, side) or 0) / _INCH for side in ("cx", "cy")))


def _spans(cell: Element) -> tuple[int, int]:
    return max(int(cell.get("gridSpan", 1)), 1), max(int(cell.get("rowSpan", 1)), 1)


def _style(font: Element) -> Style:
    raised = font.get("baseline", "0").rstrip("%")
    return Style(
        bold=font.get("b") in ON,
        italic=font.get("i") in ON,
        struck=font.get("strike", "noStrike") != "noStrike",
        rise=-1 if raised.startswith("-") else int(raised != "0"),
        symbols=symbol_font(attribute(font.find("{*}latin"), "typeface")),
    )


def _label(paragraph: Element, level: int, counter: Counter, bulleted: bool) -> str:
    if (rule := paragraph.find("{*}pPr/{*}buAutoNum")) is None:
        counter.end(level)
        bullets = {tag_of(each) for each in paragraph.iterfind("{*}pPr/*")}
        is_item = bullets & {"buChar", "buBlip"} or (bulleted and "buNone" not in bullets)
        return BULLET if is_item else ""
    kind = rule.get("type", "")  # Such as alphaLcParenR.
    numerals = next((name for start, name in _NUMERALS.items() if kind.startswith(start)), "")
    number = spelled(counter.count(level, int(rule.get("startAt", 1))), numerals)
    return f"({number})" if "Both" in kind else f"{number})" if "Paren" in kind else f"{number}."


def _chart(root: Element) -> list[b.Block]:
    """Its titles, and tables of the values that the file keeps beside it."""
    blocks = chart_caption(filter(None, map(_words, root.iter("{*}title"))))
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
        for at in indices:
            label = labels.get(at, "") if labels else str(at + 1)
            rows.append([label, *(values.get(at, "") for _, values in columns)])
        blocks += [b.Table([[*map(lines, row)] for row in rows])] if indices else []
    return blocks


def _words(element: Element | None) -> str:
    parts = () if element is None else element.iter("{*}p", "{*}v")
    return " ".join(filter(None, map(text_of, parts)))


def _points(series: Element, name: str) -> dict[int, str]:
    """By index. Categories may have levels, whose outer labels hold for those that follow."""
    code, levels = series.findtext(f"{{*}}{name}//{{*}}formatCode"), dict[Element, dict[int, str]]()
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        text = text_of(point)
        if code:
            with suppress(ValueError):  # Such as #N/A.
                text = formatter(code)(float(text))
        levels.setdefault(point.getparent(), {})[int(point.get("idx", 0))] = text
    points, *outer = [*levels.values()] or [{}]
    for level in outer:
        label = ""
        for index in sorted(points | level):
            label = level.get(index, label)
            points[index] = f"{label} {points.get(index, '')}".strip()
    return points


def equation(source: Element) -> b.Span:
    """Of an `oMath`, or of an `oMathPara`, which has one or more on lines of their own."""
    formulas = (
        read_blocks(f"<math>{_row(each)}</math>", "")[0] for each in source.iter("{*}oMath")
    )
    return b.Span("math", [r" \\ ".join(b.text_of(b.as_line(each)) for each in formulas)])


def line_block(source: Element, line: b.Line) -> b.Block:
    """A paragraph, or a formula if all that it has is an equation on a line of its own."""
    is_formula = len(line) == 1 and source.find(".//{*}oMathPara") is not None
    return b.Formula(b.text_of(line)) if is_formula else b.Paragraph(line)


def _row(element: Element | None) -> str:
    return f"<mrow>{''.join(map(_part, () if element is None else element))}</mrow>"


def _part(element: Element) -> str:
    tag = tag_of(element)

    def rows(*names: str) -> str:
        return "".join(_row(element.find("{*}" + name)) for name in names)

    def has(name: str) -> bool:
        return element.find(f"{{*}}{name}//{{*}}t") is not None

    def sign(name: str, default: str) -> str:
        given = element.find(f"{{*}}{tag}Pr/{{*}}{name}")
        text = default if given is None else attribute(given, "val")
        return f"<mo>{escape(text)}</mo>" if text else ""

    if layout := ("msqrt", "e") if tag == "rad" and not has("deg") else _LAYOUTS.get(tag):
        bar = " linethickness=0" * (attribute(element.find("{*}fPr/{*}type"), "val") == "noBar")
        return f"<{layout[0]}{bar}>{rows(*layout[1:])}</{layout[0]}>" + rows("e") * (tag == "sPre")
    match tag:
        case "t":
            return _TOKEN.sub(_token, element.text or "")
        case "m" | "eqArr":
            return _matrix(element)
        case "d":
            inner = sign("sepChr", "|").join(map(_row, element.findall("{*}e")))
            return f"<mrow>{sign('begChr', '(')}{inner}{sign('endChr', ')')}</mrow>"
        case "nary":
            limits = [name for name in ("sub", "sup") if has(name)]
            kind = "m" + ("".join(limits) or "row")
            return f"<{kind}>{sign('chr', '∫')}{rows(*limits)}</{kind}>{rows('e')}"
        case "acc" | "bar":
            return f"<mover>{rows('e')}{sign('chr', '^' if tag == 'acc' else '¯')}</mover>"
    return "" if tag.endswith("Pr") or tag == "del" else "".join(map(_part, element))


def _matrix(element: Element) -> str:
    lines = [row.findall("{*}e") for row in element.findall("{*}mr")]
    lines += [[each] for each in element.findall("{*}e")]
    cells = ("".join(f"<mtd>{_row(each)}</mtd>" for each in line) for line in lines)
    return f"<mtable>{''.join(f'<mtr>{each}</mtr>' for each in cells)}</mtable>"


def _token(found: re.Match[str]) -> str:
    kind = "mn" if found[1] else "mi" if found[2] else "mo"
    return f"<{kind}>{escape(found[0])}</{kind}>"
