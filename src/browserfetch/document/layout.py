"""Finds the blocks of a text, and what makes part of a code block or table valid on its own."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

_MARKER = r"(?:[-+*]|\d{1,9}[.)])[ \t]"
_CONTAINERS = re.compile(rf"(?:[ \t>]|{_MARKER})*+")
_ITEM = re.compile(_MARKER)
_FENCE = re.compile(r"(`{3,}+)[^`]*$|(~{3,})")
_HEADING = re.compile(r"#{1,6}[ \t]")
_DELIMITER_ROW = re.compile(r"[ \t>]*+(?=.*\|)\|?(?: *+:?-++:? *+(?:\||\r?$))++\s*$")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DELIMITED = ("text/csv", "application/csv", "text/tab-separated-values")
_READ_AS_MARKDOWN = re.compile("html|markdown|pdf|officedocument|ms-excel|opendocument|epub|ipynb")


@dataclass(frozen=True)
class Frame:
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
    blocks: list[int] = field(default_factory=list)
    """Where blocks start. A heading and the block after it count as one."""
    frames: list[Frame] = field(default_factory=list)
    is_markdown: bool = True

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
        cells = "" if frame.fence or not self.is_markdown else "| " * len(_CELL_EDGE.findall(line))
        return frame.opening + frame.margin + cells

    def closing(self, at: int) -> str:
        """What must follow text that ends at `at`."""
        frame = self.frame_around(at)
        if frame is None or not frame.fence or not frame.body <= at <= frame.body_end:
            return ""
        return ("" if self.text[at - 1] == "\n" else "\n") + frame.margin + frame.fence

    def piece(self, start: int, end: int) -> str:
        return self.opening(start) + self.text[start:end] + self.closing(end)


def _standalone(margin: str) -> str:
    """A margin that needs no list above it: four spaces alone would mean indented code."""

    def bullets(spaces: re.Match[str]) -> str:
        pairs, odd = divmod(len(spaces[0]), 2)
        return "- " * pairs + " " * odd

    return re.sub(r"(?:^|(?<=> )) {4,}", bullets, margin.expandtabs(4))


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def peek(self, at: int | None = None) -> str:
        """The line that starts there, or else the next one."""
        start = self.at if at is None else at
        return self.text[start : self.text.find("\n", start) + 1 or len(self.text)]

    def advance(self) -> str:
        line = self.peek()
        self.at += len(line)
        return line

    def code(self, prefix: str, fence: str) -> Frame:
        start, margin = self.at, re.sub(r"[^>\t]", " ", prefix)
        opening = _standalone(margin) + self.advance()[len(prefix) :]
        body, quotes = self.at, margin.count(">")
        while (line := self.peek()) and (not quotes or line.lstrip().startswith(">")):
            body_end = self.at
            self.at += len(line)
            if fence not in line and not quotes:
                found = self.text.find(fence, self.at)  # No line before that one can close it.
                self.at = len(self.text) if found < 0 else self.text.rfind("\n", 0, found) + 1
            elif fence in line:
                lead, _, rest = line.partition(fence)
                aligned = lead.count(">") == quotes and len(lead) < len(margin) + 4
                if aligned and not lead.strip(" \t>") and not rest.rstrip().strip(fence[0]):
                    return Frame(start, body, body_end, self.at, opening, margin, fence)
        return Frame(start, body, self.at, self.at, opening, margin, fence)

    def table(self, prefix: str) -> Frame:
        start, margin = self.at, re.sub(r"[^>\t]", " ", prefix)
        opening = _standalone(margin) + self.advance()[len(prefix) :] + self.advance()
        body = self.at
        while "|" in self.peek() and not self.peek().lstrip(" \t>").startswith(
            ("```", "~~~", "# ")
        ):
            self.advance()
        return Frame(start, body, self.at, self.at, opening, margin)

    def frame(self, prefix: str, rest: str) -> Frame | None:
        if fence := _FENCE.match(rest):
            return self.code(prefix, fence[1] or fence[2])
        if "|" in rest and _DELIMITER_ROW.match(self.peek(self.at + len(prefix + rest))):
            return self.table(prefix)
        return None

    def scan(self) -> Layout:
        layout = Layout(self.text)
        after_gap, after_heading = True, False
        while line := self.peek():
            if line == "\n":
                self.at, after_gap = self.at + 1, True
                continue
            start, margin = self.at, _CONTAINERS.match(line)
            prefix = margin[0] if margin else ""
            rest = line[len(prefix) :]
            if frame := self.frame(prefix, rest):
                layout.frames.append(frame)
            else:
                self.at += len(line)
            if not rest.strip():
                after_gap = True
                continue
            is_heading = bool(_HEADING.match(rest))
            if (after_gap or frame or is_heading or _ITEM.search(prefix)) and not after_heading:
                layout.blocks.append(start)
            after_gap, after_heading = bool(frame) or is_heading, is_heading
        return layout


def _plain(text: str) -> Layout:
    blocks = [0, *(gap.end() for gap in re.finditer(r"\n(?:\r?\n)+", text))]
    return Layout(text, blocks, is_markdown=False)


def _delimited(text: str) -> Layout:
    """CSV: one table, whose blocks are its records. A quoted field may hold line breaks."""
    starts, at, quoted = [], 0, False
    for line in _LINE.findall(text):
        if not quoted:
            starts.append(at)
        at += len(line)
        quoted ^= line.count('"') % 2 == 1
    if len(starts) < 2:
        return _plain(text)
    table = Frame(0, starts[1], len(text), len(text), text[: starts[1]], "")
    return Layout(text, [0, *starts[2:]], [table], is_markdown=False)


def is_read_as_markdown(media_type: str) -> bool:
    """Whether a response of this type becomes Markdown. Any other text is returned as it is."""
    return bool(_READ_AS_MARKDOWN.search(media_type))


def layout_of(text: str, markdown: bool, media_type: str = "") -> Layout:
    if markdown:
        return _Scanner(text).scan()
    return _delimited(text) if media_type in _DELIMITED else _plain(text)
