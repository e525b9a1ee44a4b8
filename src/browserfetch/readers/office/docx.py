"""Word: the text with its tracked changes accepted, then its notes, headers and footers.

What must hold: an element that is not known here is looked into, so that its text is not lost.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from browserfetch.document import blocks as b
from browserfetch.document.model import PageWarning
from browserfetch.readers.lists import Entry, listed
from browserfetch.readers.office.archive import (
    ON,
    Element,
    Package,
    W,
    attribute,
    choose_alternatives,
    tag_of,
    word_value,
)
from browserfetch.readers.office.blocks import (
    RISES,
    Box,
    Style,
    embedded_note,
    margins,
    note,
    table,
)
from browserfetch.readers.office.docx_numbering import Numbering
from browserfetch.readers.office.drawings import Drawing, description, equation, line_block
from browserfetch.readers.office.read import File
from browserfetch.readers.symbols import as_drawn, symbol_font

_ON = (*ON, "on")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NOT_TEXT = {"rt", "pPr", "rPr", "sdtPr"}
_NOTES = {f"{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
_NEVER_HIDDEN = {"fldChar", "instrText", *_NOTES}
"""Word shows a note though its mark is hidden."""
# Programs that fill in templates put text, and whole tables, where Word itself would not.
_IN_PARAGRAPH = (
    "r", "hyperlink", "fldSimple", "oMath", "oMathPara", "bookmarkStart", "t", "p", "tbl",
)  # fmt: skip
# Styles, by their names in lower case.
_HEADING = re.compile(r"heading ?([1-9]?)|title()")
_QUOTES = {"quote", "intense quote", "block text"}
_CODE = {"source code", "code", "html preformatted", "preformatted text"}
_INLINE_CODE = {"verbatim char", "html code"}
_BODY_TEXT = 9
_LEAST_RISE = 4
"""In half points. A digit that is moved up so far is an exponent."""
_DEEPEST_FIELD = 20
_HYPERLINK = re.compile(
    r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\]+))?(?:.*?\\l\s+"([^"]*)")?', re.IGNORECASE
)
_EMBEDDED = "The document embeds {} other files (altChunk), whose text was not read."


def read(file: File) -> list[b.Block]:
    package = Package(file)
    reader = _Reader(package)
    body = reader.part(package.main)
    if embedded := len(body.findall(f".//{W}altChunk")):
        file.warnings.append(PageWarning(code="TRUNCATED", message=_EMBEDDED.format(embedded)))
    blocks = reader.blocks(body, package.main)
    return blocks + reader.notes + margins(reader.margins())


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
        self._numbering = Numbering(package.read(main, "numbering"))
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
        """As Word shows it once its changes are accepted."""
        choose_alternatives(root := self._package.xml(name), "Fallback")
        _accept_changes(root)
        if any(it.find(f".//{W}vanish") is not None for it in (root, *self._styles.values())):
            for run in list(root.iter("{*}r")):
                self._drop_if_hidden(run)
        return root

    def _drop_if_hidden(self, run: Element) -> None:
        styles = self._ancestry(run.find(f"{W}rPr/{W}rStyle"))
        for paragraph in islice(run.iterancestors(W + "p"), 1):
            styles += self._ancestry(paragraph.find(f"{W}pPr/{W}pStyle"))
        if _font([run, *styles]).get("vanish") in _ON:
            self._file.hide("".join(run.itertext("{*}t", with_tail=False)))
            run[:] = [each for each in run if tag_of(each) in _NEVER_HIDDEN]
            for each in run.iterchildren(W + "fldChar"):
                del each[:]  # The state of a form's field.

    def margins(self) -> Iterator[tuple[str, str]]:
        for kind in ("header", "footer"):
            for root in map(self.part, self._package.related(self._package.main, kind)):
                pieces = (" " if it.tag == W + "p" else _text(it) for it in root.iter())
                yield kind, " ".join("".join(pieces).split())

    def blocks(self, parent: Element, part: str) -> list[b.Block]:
        """Each line of code, and each paragraph of a quotation, is joined to the one before."""
        result: list[b.Block] = []
        for _, (first, *rest) in groupby(listed(self._entries(parent, part)), type):
            if isinstance(first, b.Code):
                first.text += "".join(f"\n{it.text}" for it in rest if isinstance(it, b.Code))
            elif isinstance(first, b.Quote):
                first.blocks += (e for it in rest if isinstance(it, b.Quote) for e in it.blocks)
            result += [first] if isinstance(first, b.Code | b.Quote) else [first, *rest]
        return result

    def _aside(self, parent: Element, part: str) -> list[b.Block]:
        """A note or a text box, which has no share in its paragraph's bookmarks and fields."""
        outer, self._bookmarks, self._fields = (self._bookmarks, self._fields), [], []
        blocks = self.blocks(parent, part)
        self._bookmarks, self._fields = outer
        return blocks

    def _entries(self, parent: Element, part: str) -> Iterator[Entry]:
        for each in _within(parent, "p", "r", "tbl", "bookmarkStart", "oMath", "oMathPara"):
            if (tag := tag_of(each)) in ("p", "r"):
                yield from self._paragraph(each, part)
            elif tag == "tbl":
                yield Entry(self._table(each, part))
            elif tag == "bookmarkStart":
                self._bookmarks.append(attribute(each, "name"))
            else:
                yield Entry([b.Formula(b.text_of([equation(each)]))])

    def _paragraph(self, source: Element, part: str) -> Iterator[Entry]:
        styles = self._ancestry(source.find(f"{W}pPr/{W}pStyle"))
        anchored: list[b.Block] = []
        earlier, self._bookmarks = self._bookmarks, []
        runs = [*self._runs(source if tag_of(source) == "p" else [source], part, styles, anchored)]
        own, self._bookmarks = self._bookmarks, earlier
        self._bookmarks += own
        name, style_id = _name(styles), word_value(source.findall(W + "pPr"), "pStyle").lower()
        if level := _outline_level([source, *styles], name, style_id):
            runs = [run._replace(style=run.style._replace(bold=False)) for run in runs]
        is_empty = not b.text_of(line := self._line(runs))
        is_gone = is_empty and any(
            tag_of(each) in ("del", "moveFrom", "vanish")
            for each in source.iterfind(f"{W}pPr/{W}rPr/*")
        )
        label, depth = ("", 0) if is_gone else self._numbering.next_label([source, *styles])
        block: b.Block
        if level:
            block = b.Heading(level, line)
        elif name in _CODE:
            block, is_empty = b.Code("".join(map(_as_code, runs))), False
        else:
            block = line_block(source, line)
        if not is_empty:
            block.ids, self._bookmarks = [it for it in self._bookmarks if it != "_GoBack"], []
            if isinstance(block, b.Heading) and block.ids:
                block.anchor = next((it for it in own if it != "_GoBack"), block.ids[-1])
            yield Entry([b.Quote([block]) if name in _QUOTES else block, *anchored], label, depth)
        else:
            yield Entry(anchored)

    def _line(self, runs: list[_Run]) -> b.Line:
        """Word cuts text into runs anywhere, so those that look alike are joined first."""
        line: b.Line = []
        for address, linked in groupby(runs, lambda run: "" if _is_note(run) else run.address):
            parts: b.Line = []
            for (style, is_code), alike in groupby(linked, lambda run: (run.style, run.is_code)):
                own = [b.BREAK if it == "\n" else it for it, *_ in alike if it]
                if is_code:
                    own = [b.Span("code", [it]) if isinstance(it, str) else it for it in own]
                parts += style.applied(own, parts or line)
            line += self._file.link(parts, address)
        return line

    def _runs(
        self, parent: Element, part: str, styles: list[Element], anchored: list[b.Block]
    ) -> Iterator[_Run]:
        """`styles` are the paragraph's. Its text boxes and charts are added to `anchored`."""
        for each in _within(parent, *_IN_PARAGRAPH):
            if (tag := tag_of(each)) == "r":
                self._follow_fields(each)
                addresses = map(_field_address, self._fields[-_DEEPEST_FIELD:])
                address = next(filter(None, addresses), "")
                yield from _linked(self._run(each, part, styles, anchored), address)
            elif tag == "t":
                yield _Run(_text(each))
            elif tag in ("p", "tbl"):
                anchored += self._aside([each], part)
            elif tag == "bookmarkStart":
                self._bookmarks.append(attribute(each, "name"))
            elif tag.startswith("oMath"):
                yield _Run(equation(each))
            else:
                target = self._package.target(part, attribute(each, "id"), "hyperlink")
                address = _address(target, attribute(each, "anchor"))
                address = address or _field_address(attribute(each, "instr"))
                yield from _linked(self._runs(each, part, styles, anchored), address)

    def _run(
        self, run: Element, part: str, styles: list[Element], anchored: list[b.Block]
    ) -> Iterator[_Run]:
        own = self._ancestry(run.find(f"{W}rPr/{W}rStyle"))
        # A paragraph's style may be bold, as a heading's is, without stressing anything.
        font = _font(styles) | {"b": "0", "i": "0"} | _font([run, *own])
        style, is_code = _style(font, run), _name(own) in _INLINE_CODE
        for each in run:
            if (tag := tag_of(each)) in _NOTES:
                yield from map(_Run, self._note(_NOTES[tag], attribute(each, "id")))
            elif tag in ("drawing", "pict", "object"):
                yield from self._drawing(each, part, anchored)
            elif text := _text(each):
                # A `sym` names a font of its own, which `_text` has applied.
                yield _Run(text, style._replace(symbols="") if tag == "sym" else style, is_code)
            elif len(each):
                yield from self._runs([each], part, styles, anchored)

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
        anchored += [block for box in boxes for block in self._aside(box, part)]
        for box in boxes:
            box.clear()
        anchored += Drawing(self._package, part).graphic(source)
        texts = [description(source)]
        texts += (attribute(each, "title") for each in source.iter("{*}imagedata"))
        texts += (attribute(each, "string") for each in source.iter("{*}textpath"))  # WordArt.
        texts += (embedded_note(each.get("ProgID", "")) for each in source.iter("{*}OLEObject"))
        link = attribute(source.find(".//{*}docPr/{*}hlinkClick"), "id")
        address = self._package.target(part, link, "hyperlink") or ""
        yield _Run("".join(f" {text} " for text in texts if text), address=address)

    def _note(self, kind: str, name: str) -> list[b.Span]:
        """Each is taken out as it is read, so that none can hold itself."""
        if found := self._unread.pop((kind, name), None):
            # A heading in a note heads nothing in the document.
            blocks = [
                b.Paragraph(it.line) if isinstance(it, b.Heading) else it
                for it in self._aside(*found)
            ]
            if kind == "comment":
                author = attribute(found[0], "author")
                blocks = listed([Entry(blocks, f"Comment{f' by {author}' * bool(author)}:")])
            self._marks[kind, name] = note(self.notes, blocks)
        return [self._marks[kind, name]] if (kind, name) in self._marks else []

    def _table(self, source: Element, part: str) -> list[b.Block]:
        kept = [row for row in _within(source, "tr") if row.find(f"{W}trPr/{W}del") is None]
        rows: list[list[Box]] = []
        above: dict[int, tuple[list[Box], int]] = {}  # By column, the boxes of the last row.
        for row in kept:
            last, above = above, {}
            column = int(word_value(row.findall(W + "trPr"), "gridBefore") or 0)
            rows.append(boxes := [Box([], column)] * (column > 0))
            for cell in _within(row, "tc"):
                width = max(int(word_value(cell.findall(W + "tcPr"), "gridSpan") or 1), 1)
                merge, blocks = cell.find(f"{W}tcPr/{W}vMerge"), self.blocks(cell, part)
                goes_on = merge is not None and attribute(merge, "val") != "restart"
                if goes_on and column in last:
                    others, at = above[column] = last[column]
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


def _accept_changes(root: Element) -> None:
    """A deletion holds runs. Or it is empty, and marks a row or the end of a paragraph."""
    for each in reversed(list(root.iter(W + "del", W + "moveFrom"))):
        if len(each):
            each.getparent().remove(each)
    # From the end, so that no run is moved twice.
    for mark in reversed(root.findall(f".//{W}p/{W}pPr/{W}rPr/{W}del")):
        first = next(mark.iterancestors(W + "p"))
        second = next(first.itersiblings(W + "p", W + "tbl", W + "sdt"), None)
        if second is not None and second.tag == first.tag:
            for each in [each for each in reversed(first) if each.tag != W + "pPr"]:
                second.insert(0, each)
            first.getparent().remove(first)


def _linked(runs: Iterator[_Run], address: str) -> Iterator[_Run]:
    return (run._replace(address=run.address or address) for run in runs) if address else runs


def _is_note(run: _Run) -> bool:
    return isinstance(run.content, b.Span) and run.content.kind == "note"


def _as_code(run: _Run) -> str:
    text = run.content if isinstance(run.content, str) else b.text_of([run.content])
    return f"[^{text}]" if _is_note(run) else text


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through any wrappers, such as content controls."""
    for each in parent:
        if (tag := tag_of(each)) in tags:
            yield each
        elif tag not in _NOT_TEXT:
            yield from _within(each, *tags)


def _name(styles: list[Element]) -> str:
    return word_value(styles[:1], "name").lower()


def _outline_level(holders: list[Element], *names: str) -> int:
    """Headings are what Word's own outline lists, since a template may name its styles freely."""
    level = int(
        word_value((it for e in holders for it in e.iterchildren(W + "pPr")), "outlineLvl")
        or _BODY_TEXT
    )
    if 0 <= level < _BODY_TEXT:
        return min(level + 1, 6)
    named = next(filter(None, map(_HEADING.fullmatch, names)), None)
    return min(int(named[1] or 1), 6) if named else 0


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
            inner = (
                _SIGNS.get(tag_of(it), "".join(it.itertext(W + "t"))) + (it.tail or "")
                for it in element
            )
            return "".join([element.text or "", *inner])
        case "sym":
            code = int(attribute(element, "char") or "0", 16)
            sign = chr(code if code > 0xFF else 0xF000 + code)
            return as_drawn(sign, symbol_font(attribute(element, "font")))
        case "fldChar" if (box := element.find(f"*/{W}checkBox")) is not None:
            states = [*box.iter(W + "checked"), *box.iter(W + "default")]
            return "☒" if states and states[0].get(W + "val", "1") in _ON else "☐"
        case "fldChar" if (menu := element.find(f"*/{W}ddList")) is not None:
            chosen = int(word_value([menu], "result") or word_value([menu], "default") or 0)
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
    return count or int(bool(is_styled and (rows[1:] or any(repeated)) and not is_layout))
