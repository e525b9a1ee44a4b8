"""Writes blocks as Markdown or as plain text, and notes where each one ends up."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, ClassVar

from browserfetch.document import blocks as b
from browserfetch.document import signs, syntax
from browserfetch.document.characters import one_line, visible
from browserfetch.document.grid import grid_of, header_of
from browserfetch.document.inline import MarkdownLines, TextLines, paragraphs_of
from browserfetch.document.layout import LinkSpan, Part, PartKind
from browserfetch.document.links import Edit, edited
from browserfetch.document.model import Document
from browserfetch.document.outline import MAX_TITLE, MOST_TERMS, Mark, is_label, outline_from

_new_part = partial(tuple.__new__, Part)  # Calling the class takes twice as long.
_TASKS = (f"{signs.ESCAPE}[x] ", f"{signs.ESCAPE}[ ] ")


def write(
    blocks: Iterable[b.Block], format: str = "markdown", soft_breaks: bool = False
) -> Document:
    """The content, with its outline, anchors and layout. A reader adds the rest.

    `format` is "markdown" or "text". With `soft_breaks`, no renderer is made to show a line break.
    """
    writer = _Writer(format != "text", soft_breaks)
    writer.write(blocks)
    return writer.document()


class _Writer:
    """Writes each line once, with the margin of all the lists and quotes around it.

    A container's marker waits for its first text, so an empty container leaves nothing behind.
    Plain text has no syntax but the markers of lists.
    """

    def __init__(self, is_markdown: bool, soft_breaks: bool) -> None:
        self._is_markdown, self._line_break = is_markdown, "\n" if soft_breaks else "  \n"
        self._lines = MarkdownLines() if is_markdown else TextLines()
        self._pieces: list[str] = []
        self._length = 0
        self._margin = ""
        """What the lines of the current container start with."""
        self._lead = ""
        """What the next line starts with, including the markers that are still to be written."""
        self._gap = ""
        """What comes between the last block and the next."""
        self._touches = False
        """Whether the next block goes on from the last, with no place to cut between them."""
        self._parts: list[Part] = []
        self._links: list[LinkSpan] = []
        """The links in an author's own Markdown. `finished` finds the others."""
        self._unknown: list[Edit] = []
        """They blank out that Markdown in the draft."""
        self._marks: list[Mark] = []
        self._ids: dict[str, int] = {}

    def document(self) -> Document:
        layout = self._lines.finished("".join(self._pieces))
        links = sorted(layout.links + self._links, key=lambda link: link.end)
        draft = edited(layout.draft, self._unknown)[0]
        outline = outline_from(self._marks, self._length)
        own = {heading.anchor for heading in outline if heading.on_page}
        return Document(
            layout.text,
            outline=outline,
            anchors={name: at for name, at in self._ids.items() if name not in own},
            layout=replace(layout, parts=self._parts, links=links, draft=draft),
        )

    def write(self, blocks: Iterable[b.Block], in_item: bool = False) -> None:
        previous = None
        for block in blocks:
            if in_item and previous and _follows_closely(previous, block):
                self._gap = "\n" if self._lead == self._margin else self._gap
            start = self._length + len(self._gap)
            self._WRITERS[type(block)](self, block)
            for name in block.ids:
                self._ids[visible(name)] = min(start, self._length)
            previous = block

    def _add(self, kind: PartKind, text: str, title: str = "", level: int = 0) -> None:
        lead, margin, gap = self._lead, self._margin, self._gap
        if margin and "\n" in text:
            first, *rest = text.split("\n")
            blank = margin.rstrip()
            text = "\n".join([first, *[margin + line if line else blank for line in rest]])
        start = self._length + len(gap)
        self._length = end = start + len(lead) + len(text)
        self._pieces += gap, lead, text
        if self._touches:
            last = self._parts[-1]
            self._parts[-1] = Part("paragraph", last.start, end, last.indent)
            self._touches = False
        else:
            self._parts.append(_new_part((kind, start, end, len(lead), title, level, "")))
        self._lead, self._gap = margin, f"\n{margin.rstrip()}\n" if margin else "\n\n"

    def _within(self, marker: str, margin: str, write: Callable[[], None]) -> None:
        outer, lead, length = self._margin, self._lead, self._length
        self._margin, self._lead = outer + margin, lead + marker
        write()
        self._margin = outer
        if self._length == length:
            self._lead = lead
        else:
            self._lead, self._gap = outer, f"\n{outer.rstrip()}\n"

    def _touch(self, write: Callable[[], None]) -> None:
        """Writes on the very next line, as part of the last block."""
        gap, self._gap, self._touches = self._gap, "\n", True
        write()
        if self._touches:
            self._gap, self._touches = gap, False

    def _paragraph(self, block: b.Paragraph) -> None:
        text = self._lines.drafted(block.line).strip()
        for each in paragraphs_of(text) if "\n" in text else (text,) if text else ():
            each = self._lines.escaped(each)
            if self._is_markdown and ("\n" in each or not each[0].isalpha()):
                each = self._as_paragraph(each)
            if each[0] in (signs.STRONG, signs.EM) and is_label(signs.markdown(each)):
                self._add("label", each, _title(_first_line(block.line)))
            else:
                self._add("paragraph", each, _title(_first_line(block.line)) if block.ids else "")

    def _as_paragraph(self, text: str) -> str:
        """Markdown whose lines open no other block, except for the box of a task in a list."""
        text = syntax.escape_line_starts(text, signs.ESCAPE).replace("\n", self._line_break)
        is_task = text.startswith(_TASKS) and self._lead.endswith(("- ", ". "))
        return text[1:] if is_task else text

    def _heading(self, block: b.Heading) -> None:
        if text := self._lines.unbroken(block.line, " "):
            title = (b.text_of(block.line) if block.title is None else block.title)[:MAX_TITLE]
            text = syntax.heading(block.level, text) if self._is_markdown else text
            self._add("heading", text, title, block.level)
            if title:
                anchor = visible(block.anchor)
                self._marks.append(Mark(block.level, title, anchor, self._parts[-1].start))

    def _code(self, block: b.Code) -> None:
        if (text := visible(block.text)).strip():
            language = one_line(block.language)
            self._add("code", syntax.code_block(text, language) if self._is_markdown else text)

    def _formula(self, block: b.Formula) -> None:
        if tex := "\n".join(filter(None, map(one_line, block.tex.split("\n")))):
            self._add("paragraph", syntax.math(tex, display=True) if self._is_markdown else tex)

    def _rule(self, block: b.Rule) -> None:
        # A rule at the very start would be taken for front matter.
        if self._is_markdown and (self._length or self._lead):
            self._add("rule", "---")

    def _quote(self, block: b.Quote) -> None:
        def write() -> None:
            kind, rest = block.kind, block.blocks
            if kind and rest:
                self._add("paragraph", f"[!{kind}]" if self._is_markdown else f"{kind.title()}:")
                if type(rest[0]) is b.Paragraph:
                    self._touch(lambda: self.write(block.blocks[:1]))
                    rest = rest[1:]
            self.write(rest)

        mark = "> " if self._is_markdown else ""
        self._within(mark, mark, write)

    def _footnote(self, block: b.Footnote) -> None:
        label = self._lines.note(one_line(block.label))
        self._within(f"{label}: ", "    ", lambda: self.write(block.blocks))

    def _list(self, block: b.List) -> None:
        length, outer = self._length, self._margin
        for item in block.items:
            if self._length > length:
                self._gap = "\n"
            marker = b.marker_of(item)
            self._within(marker, " " * len(marker), partial(self.write, item.blocks, True))
        if self._length > length:
            self._gap = f"\n{outer.rstrip()}\n"

    def _definition(self, block: b.Definition) -> None:
        """Keeps all of a definition under its term.

            term                     - class Spool
            : First paragraph.         : Holds jobs.

              Later blocks.            close()
                                       : Releases the file.

        CommonMark has no such lists, and takes four spaces for code. Only a list item may indent
        further, so a list whose definitions hold other definitions is written as items.
        """
        first, terms = len(self._parts), block.terms
        if all(type(term) is b.Paragraph for term in terms):
            terms = [b.Paragraph(b.as_line(terms))]
        mark, indent = ": " if self._is_markdown else "  ", "" if block.nests else "  "

        def write() -> None:
            self.write(terms)
            may_touch = type(terms[-1]) is b.Paragraph and len(self._parts) > first
            for meaning in filter(None, block.meanings):
                if type(meaning[0]) is b.Paragraph:
                    opening = partial(self.write, meaning[:1])
                    opening = partial(self._within, mark, indent, opening)
                    self._touch(opening) if may_touch else opening()
                    meaning = meaning[1:]
                if meaning:
                    self._within(indent, indent, partial(self.write, meaning))
                may_touch = not meaning and len(self._parts) > first

        self._within("- ", "  ", write) if block.nests else write()
        if len(self._parts) > first and (block.ids or any(block.meanings)):
            title = _title(_first_line(b.as_line(block.terms[:1])))
            names = [_title(b.as_line([term])) for term in block.terms[:MOST_TERMS]]
            term = self._parts[first]
            title = title if block.ids else ", ".join(names)
            end = self._length if any(block.meanings) else term.start
            self._parts.insert(first, Part("definition", term.start, end, term.indent, title))

    def _table(self, block: b.Table) -> None:
        gap = signs.CELL_BREAK if self._is_markdown else " "
        head, body = grid_of(block, partial(self._lines.unbroken, gap=gap))
        if not (header := header_of(head)):
            return None
        if not self._is_markdown:
            return self._add("table", "\n".join("\t".join(r) for r in (header, *body) if any(r)))
        self._add("table", syntax.table([header, *body]))

    def _markdown(self, block: b.Markdown) -> None:
        layout, margin = block.layout, len(self._margin)
        lead = self._lines.escaped(self._lines.drafted(block.lead))
        self._add("paragraph", (lead and self._as_paragraph(lead)) + layout.text)
        whole = self._parts.pop()
        lines = [line.end() for line in re.finditer(r"\n(?=.)", layout.text)] if margin else []
        first = whole.end - len(layout.text) - margin * len(lines)
        self._unknown.append((first, whole.end, signs.UNKNOWN * (whole.end - first)))

        def move(at: int) -> int:
            return first + at + margin * bisect_right(lines, at)

        self._links += [link.moved(move) for link in layout.links]
        for kind, start, end, indent, title, level, _ in layout.parts:
            at = move(start) - margin if start else whole.start
            indent += margin if start else whole.indent
            end = move(end) if end > start else at
            self._parts.append(Part(kind, at, end, indent, title, level))

    _WRITERS: ClassVar[dict[type, Callable[[Any, Any], None]]] = {
        b.Paragraph: _paragraph,
        b.Heading: _heading,
        b.Code: _code,
        b.Formula: _formula,
        b.Rule: _rule,
        b.Quote: _quote,
        b.Footnote: _footnote,
        b.List: _list,
        b.Definition: _definition,
        b.Table: _table,
        b.Markdown: _markdown,
    }


def _follows_closely(previous: b.Block, block: b.Block) -> bool:
    """A list needs no blank line after its lead-in, unless its number would join that text."""
    is_line = type(previous) is b.Markdown and previous.lead and "\n" not in previous.layout.text
    if type(block) is not b.List or not (is_line or type(previous) is b.Paragraph):
        return False
    return all(item.number in (None, 1) for item in block.items[:1])


def _first_line(line: b.Line) -> b.Line:
    return [*takewhile(lambda part: part is not b.BREAK, line)] or line


def _title(line: b.Line) -> str:
    return b.text_of(line)[:MAX_TITLE]
