"""Word: the text with its tracked changes accepted, then its notes, headers and footers.

What must hold: an element that is not known here is looked into, so that its text is not lost.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from browserfetch.document import blocks as b
from browserfetch.document.model import PageWarning
from browserfetch.readers.office.archive import (
    ON,
    Element,
    Package,
    attribute,
    choose_alternatives,
    tag_of,
)
from browserfetch.readers.office.blocks import (
    BULLET,
    RISES,
    Box,
    Entry,
    Style,
    embedded_note,
    listed,
    margins,
    note,
    spelled,
    table,
)
from browserfetch.readers.office.drawings import Drawing, description, equation, line_block
from browserfetch.readers.office.read import File
from browserfetch.readers.symbols import as_drawn, symbol_font

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_ON = (*ON, "on")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NOT_TEXT = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"}
_NOTES = {f"{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
# Styles, by their names in lower case.
_HEADING = re.compile(r"heading ?([1-9]?)|title()")
_QUOTES = {"quote", "intense quote", "block text"}
_CODE = {"source code", "code", "html preformatted", "preformatted text"}
_INLINE_CODE = {"verbatim char", "html code"}
_BODY_TEXT = 9
_LEAST_RISE = 4
"""In half points. A digit that is moved up so far is an exponent."""
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\]+))?\s*(?:\\l\s+"([^"]*)")?')
_EMBEDDED = "The document embeds {} other files (altChunk), whose text was not read."


def read(file: File) -> list[b.Block]:
    package = Package(file)
    reader = _Reader(package)
    body = reader.part(package.main)
    if embedded := len(body.findall(f".//{W}altChunk")):
        file.warnings.append(PageWarning(code="TRUNCATED", message=_EMBEDDED.format(embedded)))
    return reader.blocks(body, package.main) + reader.notes + margins(_margins(package))


class _Run(NamedTuple):
    content: str | b.Span
    style: Style = Style()
    is_code: bool = False
    address: str = ""


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package, self._file, main = package, package.file, package.main
        self._styles = {
            attribute(style, "styleId"): style
            for root in package.read(main, "styles")
            for style in root.iter(W + "style")
        }
        self._numbering = _Numbering(package.read(main, "numbering"))
        self.notes: list[b.Block] = []
        self._unread = {
            (kind, attribute(each, "id")): (each, part)
            for kind in _NOTES.values()
            for part in package.related(main, f"{kind}s")
            for each in self.part(part)
        }
        self._marks: dict[tuple[str, str], b.Span] = {}
        self._fields: list[str] = []
        """The instruction of each field that has begun and not ended."""
        self._bookmarks: list[str] = []
        """Those that wait for a block."""

    def part(self, name: str) -> Element:
        choose_alternatives(root := self._package.xml(name), "Fallback")
        for mark in root.findall(f".//{W}p/{W}pPr/{W}rPr/{W}del"):  # Two paragraphs were joined.
            first = mark.getparent().getparent().getparent()
            if (second := first.getnext()) is not None and second.tag == first.tag:
                second[:0] = [each for each in first if each.tag != W + "pPr"]
        return root

    def blocks(self, parent: Element, part: str) -> list[b.Block]:
        result: list[b.Block] = []
        for block in listed(self._entries(parent, part)):
            match result[-1:], block:
                case [b.Code() as last], b.Code():
                    last.text += f"\n{block.text}"
                case [b.Quote() as quote], b.Quote():
                    quote.blocks += block.blocks
                case _:
                    result.append(block)
        return result

    def _entries(self, parent: Element, part: str) -> Iterator[Entry]:
        for each in _within(parent, "p", "tbl", "bookmarkStart", "oMathPara"):
            if (tag := tag_of(each)) == "p":
                yield from self._paragraph(each, part)
            elif tag == "tbl":
                yield Entry(self._table(each, part))
            elif tag == "oMathPara":
                yield Entry([b.Formula(b.text_of([equation(each)]))])
            else:
                self._bookmarks.append(attribute(each, "name"))

    def _paragraph(self, source: Element, part: str) -> Iterator[Entry]:
        styles = self._ancestry(source.find(f"{W}pPr/{W}pStyle"))
        anchored: list[b.Block] = []
        runs = [*self._runs(source, part, styles, anchored)]
        line, name = self._line(runs), _name(styles) or _value(source.findall(W + "pPr"), "pStyle")
        is_empty = not b.text_of(line)
        is_gone = is_empty and any(
            tag_of(each) in ("del", "moveFrom", "vanish")
            for each in source.iterfind(f"{W}pPr/{W}rPr/*")
        )
        label, depth = ("", 0) if is_gone else self._numbering.next_label([source, *styles])
        block: b.Block
        if level := _outline_level([source, *styles], name.lower()):
            block = b.Heading(level, line)
        elif name in _CODE:
            texts = (it if isinstance(it, str) else b.text_of([it]) for it, *_ in runs)
            block, is_empty = b.Code("".join(texts)), False
        else:
            block = line_block(source, line)
        if not is_empty:
            block.ids, self._bookmarks = [it for it in self._bookmarks if it != "_GoBack"], []
            if isinstance(block, b.Heading) and block.ids:
                block.anchor = block.ids[-1]
            yield Entry([b.Quote([block]) if name in _QUOTES else block, *anchored], label, depth)
        else:
            yield Entry(anchored)

    def _line(self, runs: list[_Run]) -> b.Line:
        """Word cuts text into runs anywhere, so those that look alike are joined first."""
        line: b.Line = []
        for address, linked in groupby(runs, lambda run: run.address):
            parts: b.Line = []
            for (style, is_code), alike in groupby(linked, lambda run: (run.style, run.is_code)):
                own = [b.BREAK if it == "\n" else it for it, *_ in alike]
                if is_code:
                    own = [b.Span("code", [it]) if isinstance(it, str) else it for it in own]
                parts += style.applied(own, parts or line)
            line += self._file.link(parts, address)
        return line

    def _runs(
        self, parent: Element, part: str, styles: list[Element], anchored: list[b.Block]
    ) -> Iterator[_Run]:
        """`styles` are the paragraph's. Its text boxes and charts are added to `anchored`."""
        for each in _within(
            parent, "r", "hyperlink", "fldSimple", "oMath", "oMathPara", "bookmarkStart"
        ):
            if (tag := tag_of(each)) == "r":
                yield from self._run(each, part, styles, anchored)
            elif tag == "bookmarkStart":
                self._bookmarks.append(attribute(each, "name"))
            elif tag.startswith("oMath"):
                yield _Run(equation(each))
            else:
                target = self._package.target(part, attribute(each, "id"), "hyperlink")
                address = _address(target, attribute(each, "anchor"))
                address = address or _field_address(attribute(each, "instr"))
                for run in self._runs(each, part, styles, anchored):
                    yield run._replace(address=address or run.address)

    def _run(
        self, run: Element, part: str, styles: list[Element], anchored: list[b.Block]
    ) -> Iterator[_Run]:
        own = self._ancestry(run.find(f"{W}rPr/{W}rStyle"))
        font = _font([run, *own])
        # A paragraph's style may be bold, as a heading's is, without stressing anything.
        font = _font(styles) | {"b": "0", "i": "0"} | font
        self._follow_fields(run)
        if font.get("vanish") in _ON:
            self._file.hide("".join(run.itertext(W + "t", with_tail=False)))
            return
        style, is_code = _style(font, run), _name(own) in _INLINE_CODE
        for each in run:
            if (tag := tag_of(each)) == "ruby":
                yield from self._runs(each, part, styles, anchored)
            elif tag in _NOTES:
                yield from map(_Run, self._note(_NOTES[tag], attribute(each, "id")))
            elif tag in ("drawing", "pict", "object"):
                yield from self._drawing(each, part, anchored)
            elif text := _text(each):
                address = next(filter(None, map(_field_address, self._fields)), "")
                yield _Run(text, style, is_code, address)

    def _follow_fields(self, run: Element) -> None:
        """A field is several runs: a mark, its instruction, what it shows, and another mark."""
        for each in run.iterchildren(W + "fldChar", W + "instrText"):
            if (kind := attribute(each, "fldCharType")) == "begin":
                self._fields.append("")
            elif kind == "end":
                del self._fields[-1:]
            elif self._fields and not kind:
                self._fields[-1] += each.text or ""

    def _drawing(self, source: Element, part: str, anchored: list[b.Block]) -> Iterator[_Run]:
        boxes = [*_within(source, "txbxContent")]
        anchored += [block for box in boxes for block in self.blocks(box, part)]
        for box in boxes:
            box.clear()
        anchored += Drawing(self._package, part).graphic(source)
        texts = [description(source)]
        texts += (attribute(each, "title") for each in source.iter("{*}imagedata"))
        texts += (attribute(each, "string") for each in source.iter("{*}textpath"))  # WordArt.
        texts += (embedded_note(each.get("ProgID", "")) for each in source.iter("{*}OLEObject"))
        yield from (_Run(f" {text} ") for text in texts if text)

    def _note(self, kind: str, name: str) -> list[b.Span]:
        """Each is taken out as it is read, so that none can hold itself."""
        if found := self._unread.pop((kind, name), None):
            outer, self._bookmarks, self._fields = (self._bookmarks, self._fields), [], []
            # A heading in a note heads nothing in the document.
            blocks = [
                b.Paragraph(it.line) if isinstance(it, b.Heading) else it
                for it in self.blocks(*found)
            ]
            self._bookmarks, self._fields = outer
            if kind == "comment":
                author = attribute(found[0], "author")
                blocks = listed([Entry(blocks, f"Comment{f' by {author}' * bool(author)}:")])
            self._marks[kind, name] = note(self.notes, blocks)
        return [self._marks[kind, name]] if (kind, name) in self._marks else []

    def _table(self, source: Element, part: str) -> list[b.Block]:
        kept = [row for row in _within(source, "tr") if row.find(f"{W}trPr/{W}del") is None]
        rows: list[list[Box]] = []
        above: dict[int, tuple[list[Box], int]] = {}  # By column, where its last box is.
        for row in kept:
            column = int(_value(row.findall(W + "trPr"), "gridBefore") or 0)
            rows.append(boxes := [Box([], column)] * (column > 0))
            for cell in _within(row, "tc"):
                width = max(int(_value(cell.findall(W + "tcPr"), "gridSpan") or 1), 1)
                merge, blocks = cell.find(f"{W}tcPr/{W}vMerge"), self.blocks(cell, part)
                goes_on = merge is not None and attribute(merge, "val") != "restart"
                if goes_on and column in above:
                    others, at = above[column]
                    others[at] = Box(
                        others[at].blocks + blocks, others[at].columns, others[at].rows + 1
                    )
                else:
                    above[column] = boxes, len(boxes)
                    boxes.append(Box(blocks, width))
                column += width
        blocks = table(rows, _header_rows(source, kept))
        for block in blocks[:1]:
            block.ids = block.ids or [
                it for row in rows for box in row for e in box.blocks for it in e.ids
            ]
        return blocks

    def _ancestry(self, reference: Element | None) -> list[Element]:
        """A style, and those that it is based on."""
        found: list[Element] = []
        while reference is not None and len(found) < 9:
            if (style := self._styles.get(reference.get(W + "val"))) is None:
                break
            found.append(style)
            reference = style.find(W + "basedOn")
        return found


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through any wrappers, such as content controls."""
    for each in parent:
        if (tag := tag_of(each)) in tags:
            yield each
        elif tag not in _NOT_TEXT:
            yield from _within(each, *tags)


def _name(styles: list[Element]) -> str:
    return _value(styles[:1], "name").lower()


def _outline_level(holders: list[Element], style: str) -> int:
    """Headings are what Word's own outline lists, since a template may name its styles freely."""
    level = int(
        _value((it for e in holders for it in e.iterchildren(W + "pPr")), "outlineLvl")
        or _BODY_TEXT
    )
    if level < _BODY_TEXT:
        return min(level + 1, 6)
    return min(int(named[1] or 1), 6) if (named := _HEADING.fullmatch(style)) else 0


def _font(holders: list[Element]) -> dict[str, str]:
    """The properties of a run or of styles, of which the first that has one decides."""
    return {
        tag_of(each): each.get(W + "val") or each.get(W + "ascii") or "1"
        for holder in reversed(holders)
        for properties in holder.iterchildren(W + "rPr")
        for each in properties
    }


def _style(font: dict[str, str], run: Element) -> Style:
    moved = font.get("position", "")
    is_raised = moved.isdecimal() and int(moved) >= _LEAST_RISE
    is_raised = is_raised and run.findtext(W + "t", "").lstrip("-−").isdigit()
    return Style(
        bold=font.get("b") in _ON,
        italic=font.get("i") in _ON,
        struck=font.get("strike") in _ON or font.get("dstrike") in _ON,
        rise=RISES.get(font.get("vertAlign", ""), int(is_raised)),
        symbols=symbol_font(font.get("rFonts", "")),
    )


def _text(element: Element) -> str:
    """What a child of a run shows."""
    match tag := tag_of(element):
        case "t":
            return str(element.text or "")
        case "sym":
            code = 0xF000 | int(attribute(element, "char") or "0", 16) & 0xFF
            return as_drawn(chr(code), symbol_font(attribute(element, "font")))
        case "fldChar" if (box := element.find(f"*/{W}checkBox")) is not None:
            states = [*box.iter(W + "checked"), *box.iter(W + "default")]
            return "☒" if states and states[0].get(W + "val", "1") in _ON else "☐"
        case "fldChar" if (menu := element.find(f"*/{W}ddList")) is not None:
            chosen = int(_value([menu], "result") or _value([menu], "default") or 0)
            return "".join(
                attribute(it, "val") for it in menu.findall(W + "listEntry")[chosen:][:1]
            )
    return _SIGNS.get(tag, "")


def _address(target: str | None, anchor: str | None) -> str:
    return f"{(target or '').partition('#')[0]}#{anchor}" if anchor else target or ""


def _field_address(instruction: str) -> str:
    found = _HYPERLINK.match(instruction)
    return _address(found[1] or found[2], found[3]) if found else ""


def _header_rows(source: Element, rows: list[Element]) -> int:
    """Those that repeat on each page, or else the first if it is styled as a header."""
    marks = (row.find(f"{W}trPr/{W}tblHeader") for row in rows)
    repeated = [it is not None and it.get(W + "val", "1") in _ON for it in marks]
    look = source.find(f"{W}tblPr/{W}tblLook")
    has_flag = re.fullmatch(r"..[2367ABEF].", attribute(look, "val"), re.I)  # Word 2007's way.
    is_styled = has_flag or attribute(look, "firstRow") in ON or repeated[:1] == [True]
    styles = (attribute(each, "val") for each in source.iter(W + "pStyle"))
    is_layout = source.find(f".//{W}tbl") is not None or any("Heading" in it for it in styles)
    count = 0 if all(repeated) else repeated.index(False)
    return count or int(bool(is_styled and rows[1:] and not is_layout))


def _margins(package: Package) -> Iterator[tuple[str, str]]:
    for kind in ("header", "footer"):
        for root in package.read(package.main, kind):
            choose_alternatives(root, "Fallback")
            pieces = (" " if it.tag == W + "p" else _text(it) for it in root.iter())
            yield kind, " ".join("".join(pieces).split())


class _Numbering:
    """The numbers of lists and headings. A file stores only the rules that they follow.

    A paragraph names a list and a level, itself or through its style. The level has a pattern:

        <w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/>  ->  4(b)
    """

    def __init__(self, roots: list[Element]) -> None:
        patterns = [each for root in roots for each in root.iterfind(W + "abstractNum")]
        # A pattern may stand for that of a list style.
        styled = {_value([each], "styleLink"): each for each in patterns}
        self._patterns = {
            attribute(each, "abstractNumId"): styled.get(
                _value([each], "numStyleLink") or "?", each
            )
            for each in patterns
        }
        self._lists = {attribute(it, "numId"): it for e in roots for it in e.iterfind(W + "num")}
        self._begun: set[str] = set()
        self._counts: dict[Element, dict[int, int]] = {}

    def next_label(self, holders: list[Element]) -> tuple[str, int]:
        """The label and level of a paragraph, given with its styles, nearest first."""
        found = [it for each in holders for it in each.iterfind(f"{W}pPr/{W}numPr")]
        if (own := self._lists.get(name := _value(found, "numId"))) is None:
            return "", 0
        shared = self._patterns.get(_value([own], "abstractNumId"), own)
        levels: dict[int, list[Element]] = {}
        for each in (*own.iter(W + "lvl"), *shared.iter(W + "lvl")):
            levels.setdefault(int(each.get(W + "ilvl", 0)), []).append(each)
        styles = {each.get(W + "styleId") for each in holders[1:2]}
        of_style = (at for at, rules in levels.items() if _value(rules, "pStyle") in styles)
        depth = int(_value(found, "ilvl") or next(of_style, 0))
        # Lists with one pattern count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(shared, {})
        if name not in self._begun:
            self._begun.add(name)
            for each in own.iterfind(W + "lvlOverride"):
                if start := _value([each], "startOverride"):
                    counts[int(attribute(each, "ilvl") or 0)] = int(start) - 1

        def rule(level: int, what: str) -> str:
            return _value(levels.get(level, ()), what)

        def number(level: int) -> str:
            count = counts.setdefault(level, int(rule(level, "start") or 1))
            # Under "Article IV", legal numbering has "Section 4.01".
            is_legal = level < depth and any(
                it.find(W + "isLgl") is not None for it in levels[depth]
            )
            return spelled(count, "" if is_legal else rule(level, "numFmt"))

        counts[depth] = counts[depth] + 1 if depth in counts else int(rule(depth, "start") or 1)
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if (kind := rule(depth, "numFmt")) in ("bullet", "none"):
            return BULLET * (kind == "bullet"), depth
        label = re.sub(r"%(\d)", lambda it: number(int(it[1]) - 1), rule(depth, "lvlText")[:100])
        return label.strip(), depth


def _value(elements: Iterable[Element], name: str) -> str:
    found = (it.get(W + "val") for each in elements for it in each.iterchildren(W + name))
    return next(filter(None, found), "")
