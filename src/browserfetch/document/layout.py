"""Where the blocks and links of a written text are, and what makes a piece of it valid alone.

The writers note this as they write. For Markdown that comes as text, its reader finds it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from browserfetch.document import signs
from browserfetch.support.patterns import regex

PartKind = Literal[
    "paragraph", "heading", "label", "definition", "code", "verbatim", "table", "rule"
]

CELL_END, ROW_END = "\f", "\r"
"""No written text holds either."""

_FENCE = regex(r"`+|~+")
_DELIMITED = ("text/csv", "application/csv", "text/tab-separated-values")
_READ_AS_MARKDOWN = regex("html|markdown|pdf|officedocument|ms-excel|opendocument|epub|ipynb")
CELL_EDGE = regex(r"(?<!\\)\|")


class Part(NamedTuple):
    """A block, from the start of its first line to the end of its last.

    A label is a bold line that may stand for a subheading. A definition holds the parts that follow
    it up to its end, and is empty if its term has no meaning under it. Verbatim text is front
    matter, or code with no fence.
    """

    kind: PartKind
    start: int
    end: int
    indent: int = 0
    """The width of the markers of the lists and quotes that it stands in."""
    title: str = ""
    level: int = 0
    plain: str = ""
    """A table's joined cells, or a caption's words, where the layout's draft cannot give them."""

    def moved(self, move: Callable[[int], int]) -> "Part":
        return Part(self.kind, move(self.start), move(self.end), *self[3:])


class LinkSpan(NamedTuple):
    """`[label](target)`, an image, a figure's mark, or the text that is left of a link.

    Markdown that comes as text also has bare addresses, and references: `[label]: target`.
    """

    kind: Literal["link", "image", "figure", "text", "address", "reference"]
    start: int
    label_end: int
    end: int
    target: str
    """As it is written."""
    label: str = ""
    """The plain text of an image, a figure or a reference."""
    selector: str = ""

    def moved(self, move: Callable[[int], int]) -> "LinkSpan":
        offsets = move(self.start), move(self.label_end), move(self.end)
        return LinkSpan(self.kind, *offsets, *self[4:])


class Frame(NamedTuple):
    """A code block or a table: an opening, a body and, for code, a closing fence."""

    start: int
    body: int
    body_end: int
    end: int
    opening: str
    margin: str
    fence: str = ""


@dataclass(frozen=True)
class Layout:
    text: str
    parts: list[Part] = field(default_factory=list)
    links: list[LinkSpan] = field(default_factory=list)
    """In the order of their ends."""
    is_markdown: bool = True
    header: int = 0
    """In CSV, the length of the first record. The whole text is then one table."""
    draft: str = ""
    """If we wrote the text as Markdown, the same with `signs` for its markup. It is as long."""

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds, apart from the text."""
        parts = sum(200 + len(part.plain) for part in self.parts)
        return parts + 350 * len(self.links) + len(self.draft)

    @property
    def leaves(self) -> list[Part]:
        """The parts that hold no others."""
        return [part for part in self.parts if part.kind != "definition"]

    @cached_property
    def blocks(self) -> list[int]:
        """Where a piece may start. A heading and the block after it count as one."""
        parts = self.leaves
        after_heading = [False, *(part.kind == "heading" for part in parts)]
        return [part.start for part, joins in zip(parts, after_heading, strict=False) if not joins]

    @cached_property
    def frames(self) -> list[Frame]:
        if self.header:
            end = len(self.text)
            return [Frame(0, self.header, end, end, self.text[: self.header], "")]
        parts = self.parts if self.is_markdown else []
        return [self._frame(part) for part in parts if part.kind in ("code", "table")]

    def _frame(self, part: Part) -> Frame:
        text, first = self.text, part.start + part.indent
        margin = re.sub(r"[^>\t]", " ", self.margin(part))
        body, end = self._next_line(first), self._next_line(part.end)
        fence = _FENCE.match(text, first) if part.kind == "code" else None
        if fence is None:
            body = self._next_line(body)
            return Frame(part.start, body, end, end, _standalone(margin) + text[first:body], margin)
        last = text.rfind("\n", 0, part.end) + 1
        line = text[last:end].strip(" \t>\r\n")
        is_closed = last >= body and line.startswith(fence[0]) and not line.strip(line[0])
        opening = _standalone(margin) + text[first:body]
        return Frame(part.start, body, last if is_closed else end, end, opening, margin, fence[0])

    def margin(self, part: Part) -> str:
        return self.text[part.start : part.start + part.indent]

    def lines(self, part: Part) -> list[str]:
        """The lines of a block, without the markers of the lists and quotes around it."""
        first, *rest = self.text[part.start + part.indent : part.end].split("\n")
        return [first, *(line.lstrip("> \t") for line in rest)]

    def own_draft(self, start: int, end: int) -> str:
        """The draft of a stretch, or nothing unless we wrote all of it."""
        return "" if signs.UNKNOWN in (draft := self.draft[start:end]) else draft

    def _next_line(self, at: int) -> int:
        return self.text.find("\n", at) + 1 or len(self.text)

    def frame_around(self, at: int) -> Frame | None:
        index = bisect_left(self.frames, at, key=lambda frame: frame.start)
        return self.frames[index - 1] if index and at < self.frames[index - 1].end else None

    def opening(self, at: int) -> str:
        """What must stand before text that starts at `at`."""
        if (frame := self.frame_around(at)) is None:
            return ""
        if at < frame.body:
            return self.text[frame.start : at]
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        if at >= frame.body_end or len(line) <= len(frame.margin):
            return frame.opening + line
        cells = "" if frame.fence or not self.is_markdown else "| " * len(CELL_EDGE.findall(line))
        return frame.opening + frame.margin + cells

    def closing(self, at: int) -> str:
        """What must follow text that ends at `at`."""
        frame = self.frame_around(at)
        if frame is None or not frame.fence or not frame.body <= at <= frame.body_end:
            return ""
        return ("" if self.text[at - 1] == "\n" else "\n") + frame.margin + frame.fence

    def piece(self, start: int, end: int) -> str:
        return self.opening(start) + self.text[start:end] + self.closing(end)

    def laid_out_piece(self, start: int, end: int) -> "Layout":
        return self.slice(start, end, self.opening(start), self.closing(end))

    def stripped(self) -> "Layout":
        """Without line breaks at its ends."""
        return self.slice(
            len(self.text) - len(self.text.lstrip("\r\n")), len(self.text.rstrip("\r\n"))
        )

    def slice(self, start: int, end: int, before: str = "", after: str = "") -> "Layout":
        """A stretch with its parts and links. `before` and `after` complete those that it cuts."""
        text, move = before + self.text[start:end] + after, (len(before) - start).__add__
        first, last = (bisect_left(self.parts, at, key=lambda e: e.start) for at in (start, end))
        first -= first > 0 and self.parts[first - 1].end > start
        total, parts = len(text.rstrip("\r\n")), []
        for part in self.parts[first:last]:
            kept = part.moved(move)
            if part.start < start:
                indent = max(0, before.find(self.text[part.start + part.indent]))
                kept = Part(part.kind if before else "paragraph", 0, kept.end, indent)
                if part.kind == "table":  # `before` repeats its header.
                    row = part.start + part.indent
                    header = slice(row, min(start, self._next_line(row)))
                    before = before.replace(self.text[header], self.draft[header], 1)
            if part.end > end:
                kept = kept._replace(end=total, plain="")
            parts.append(kept)
        first, last = (bisect_right(self.links, at, key=lambda e: e.end) for at in (start, end))
        links = [link.moved(move) for link in self.links[first:last] if link.start >= start]
        draft = self.draft and before + self.draft[start:end] + after
        return Layout(text, parts, links, self.is_markdown, draft=draft)


def paragraph(text: str) -> Layout:
    """The layout of one paragraph. Any line breaks at its end set it apart from what follows."""
    parts = [Part("paragraph", 0, len(text.rstrip()))] if text.strip() else []
    return Layout(text, parts, draft=text)


def chained(layouts: Iterable[Layout], is_markdown: bool = True) -> Layout:
    """One after another, with nothing between them."""
    texts, drafts, parts, links, length = [], [], list[Part](), list[LinkSpan](), 0
    for each in layouts:
        texts.append(each.text)
        is_known = each.draft or each.text.isspace()
        drafts.append(each.draft or each.text if is_known else signs.UNKNOWN * len(each.text))
        parts += [part.moved(length.__add__) for part in each.parts]
        links += [link.moved(length.__add__) for link in each.links]
        length += len(each.text)
    return Layout("".join(texts), parts, links, is_markdown, draft="".join(drafts))


def is_read_as_markdown(media_type: str) -> bool:
    """Whether a response of this type becomes Markdown. Any other text is returned as it is."""
    return bool(_READ_AS_MARKDOWN.search(media_type))


def plain_layout(text: str, media_type: str = "") -> Layout:
    """Text has paragraphs. CSV is one table, whose blocks are its records."""
    records = _records(text) if media_type in _DELIMITED else []
    header = records.pop(1) if len(records) > 1 else 0
    starts = records if header else [0, *(gap.end() for gap in re.finditer(r"\n(?:\r?\n)+", text))]
    parts = [Part("paragraph", *span) for span in pairwise([*starts, len(text)])]
    return Layout(text, parts, is_markdown=False, header=header)


def _records(text: str) -> list[int]:
    """Where each starts. A quoted field may hold line breaks."""
    starts, is_quoted = [], False
    for line in re.finditer(r"[^\n]*\n|[^\n]+", text):
        starts += [] if is_quoted else [line.start()]
        is_quoted ^= line[0].count('"') % 2 == 1
    return starts


def _standalone(margin: str) -> str:
    """A margin that needs no list above it: four spaces alone would mean indented code."""

    def bullets(spaces: re.Match[str]) -> str:
        pairs, odd = divmod(len(spaces[0]), 2)
        return "- " * pairs + " " * odd

    return margin and re.sub(r"(?:^|(?<=> )) {4,}", bullets, margin.expandtabs(4))
