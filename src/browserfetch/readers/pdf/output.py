"""Turns the blocks of a page into those of a document: words become styled text, and lists nest."""

import re
from collections.abc import Iterable
from itertools import groupby, pairwise
from math import inf
from statistics import median
from typing import NamedTuple

from browserfetch.document import blocks as b
from browserfetch.readers.links import Resolver
from browserfetch.readers.lists import BULLET, Entry, listed
from browserfetch.readers.pdf.blocks import marker_of, wraps
from browserfetch.readers.pdf.lines import (
    Block,
    Cell,
    Line,
    Page,
    Word,
    are_apart,
    is_bidirectional,
    is_bold,
    is_mono,
    spelled,
    text_of,
)

_MAX_INDENT = 200
_NESTING = 6
"""In points: how much further in the items of an inner list stand, at least."""
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_LAST_LEADER = re.compile(r"(?<=.)(?: … | \.{3,4})$")
_UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_LETTERS = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HEAD = re.compile(r"[^\W\d_]+(?=[-‐]$)")
_TAIL = re.compile(r"[^\W\d_]+")


class _Style(NamedTuple):
    url: str = ""
    marks: tuple[b.SpanKind, ...] = ()
    rise: int = 0
    """1 for a superscript, and -1 for a subscript."""


_PLAIN = _Style()
Run = tuple[_Style, list[str]]


class Output:
    def __init__(self) -> None:
        self.resolve = Resolver("")
        self._words: set[str] = set()

    def learn(self, pages: Iterable[Page]) -> None:
        """Notes their words, which tell whether a hyphen at the end of a line is part of one."""
        texts: set[str] = set()
        for page in pages:
            is_broken = False
            for line in page.lines:
                # The halves of a broken word are no evidence that either is a word.
                was_broken, is_broken = is_broken, line.words[-1].text.endswith("-")
                texts.update([e.text for e in line.words[was_broken : len(line.words) - is_broken]])
        self._words.update(_LETTERS.findall(" ".join(texts).lower()))

    def blocks(self, blocks: list[Block]) -> list[b.Block]:
        return listed(map(self._entry, blocks))

    def _entry(self, block: Block) -> Entry:
        if not (marker := marker_of(block.lines[0]) if block.kind == "item" else ""):
            return Entry([self._block(block)], level=-inf)
        label = f"{int(marker[:-1])}." if marker[0].isdigit() else BULLET
        text = b.Paragraph(self._line(block, skip=1), ids=block.ids)
        return Entry([text], label, _indent(block) / (2 * _NESTING))

    def _block(self, block: Block) -> b.Block:
        if block.kind == "heading":
            line = self._line(block, flows=True, plain=True) or [block.title]
            return b.Heading(block.level, line, ids=[block.title] if block.title else ())
        if block.kind == "figure":
            return b.Paragraph([b.Span("figure", [block.title])])
        if block.kind == "code":
            return b.Code(_code(block.lines))
        if block.kind == "table":
            return self._table(block.rows)
        return b.Paragraph(self._line(block), ids=block.ids)

    def _table(self, rows: list[list[Cell]]) -> b.Table:
        head = _header_rows(rows)
        is_typed = all(is_mono(line) for row in rows for cell in row for line in cell.lines)
        cells = [[self._cell(e, is_typed, at < head) for e in row] for at, row in enumerate(rows)]
        return b.Table(cells, head)

    def _cell(self, cell: Cell, is_typed: bool, is_header: bool) -> b.Cell:
        plain = is_typed or (is_header and all(map(is_bold, cell.lines)))
        line = self._line(Block("paragraph", cell.lines), flows=True, plain=plain)
        if line and isinstance(line[-1], str):  # A leader only takes the eye to the next cell.
            line[-1] = _LAST_LEADER.sub("", line[-1])
        return b.Merged(line, cell.columns, cell.rows) if cell.columns * cell.rows > 1 else line

    def _line(
        self, block: Block, skip: int = 0, flows: bool = False, plain: bool = False
    ) -> b.Line:
        """`flows` joins all lines. Otherwise a line that was ended on purpose stays ended."""
        runs: list[Run] = []
        last = None
        for part, line in [(each, line) for each in (block, *block.rest) for line in each.lines]:
            gap = ""
            words = spelled(line)[0 if last else skip :]
            if last and runs:
                is_wrapped = flows or line is part.lines[0] or wraps(part, last, line)
                is_wrapped = is_wrapped and not are_apart(last, line)
                gap = self._joint(runs[-1][1], words[0][0]) if is_wrapped else "\n"
            for (before, _), (word, spaced) in zip([words[0], *words], words, strict=False):
                style = _style(word, line, plain)
                if spaced and runs and not gap:
                    gap = ("\n" if flows else " | ") if _are_two_numbers(before, word) else " "
                if runs and runs[-1][0] == style:
                    runs[-1][1].append(gap + word.text)
                else:
                    if gap:
                        runs.append((_Style(style.url * (runs[-1][0].url == style.url)), [gap]))
                    runs.append((style, [word.text]))
                gap = ""
            last = line
        result: b.Line = []
        for url, group in groupby(runs, lambda run: run[0].url):
            parts, address = _styled(list(group), result), url and self.resolve(url)
            result += [b.Span("link", parts, address)] if address else parts
        return result

    def _joint(self, before: list[str], word: Word) -> str:
        """What stands for the end of a wrapped line. Takes a hyphen that only broke a word."""
        text = before[-1].strip()
        if text.endswith(("-", "‐")) and (len(text) > 1 or text == before[-1]):
            if word.text in ("and", "or", "und", "oder"):  # "pre- and post-war"
                return " "
            if self._is_soft(text, word.text):
                before[-1] = before[-1][:-1]
            return ""
        is_address = "://" in text and text.endswith(("/", ".", "_")) and word.url.startswith(text)
        is_unspaced = _UNSPACED.match(text[-1:]) and _UNSPACED.match(word.text)
        return "" if is_address or is_unspaced else " "

    def _is_soft(self, before: str, after: str) -> bool:
        """True for "exam-" and "ple", and false for "well-" and "known"."""
        if before.endswith("/-"):  # An address that was broken after a slash.
            return True
        before, after = before.rpartition(" ")[2], after.partition(" ")[0]
        head, tail = _HEAD.search(before[-60:]), _TAIL.match(after)
        if not (head and tail):
            return False
        first, second = head[0].lower(), tail[0].lower()
        if first + second in self._words:
            return True
        if f"{first}-{second}" in self._words or tail[0][0].isupper() != head[0].isupper():
            return False
        is_compound = min(len(first), len(second)) > 3 and {first, second} <= self._words
        # Typesetters do not break a word that has a hyphen anywhere else.
        return not (is_compound or len(first) < 2 or "-" in before[:-1] or "-" in after[:-1])


def _are_two_numbers(last: Word, word: Word) -> bool:
    """Whether they stand far apart, so that with a mere space they would read as one: 12 500."""
    return word.left - last.right > word.size and (last.text[-1] + word.text[0]).isdigit()


def _header_rows(rows: list[list[Cell]]) -> int:
    """Under a cell that spans columns come their own headings, if another cell spans both rows."""
    is_stacked = any(cell.columns > 1 for cell in rows[0]) and len(rows) > 2
    return min(max(cell.rows for cell in rows[0]), len(rows) - 1) if is_stacked else 1


def _indent(block: Block) -> float:
    first = block.lines[0]
    if is_bidirectional(first):
        return block.margins[1] - first.right
    return first.left - block.margins[0]


def _style(word: Word, line: Line, plain: bool) -> _Style:
    font = word.font
    if word.size < 0.9 * line.size and abs(rise := line.baseline - word.baseline) > line.size / 10:
        return _Style(word.url, (), 1 if rise > 0 else -1)
    if word.is_struck:
        return _Style(word.url, ("del",))
    if plain or not (font.mono or font.bold or font.italic):
        return _Style(word.url) if word.url else _PLAIN
    if font.mono:
        return _Style(word.url, ("code",))
    if font.bold and font.italic:
        return _Style(word.url, ("strong", "em"))
    return _Style(word.url, ("strong" if font.bold else "em",))


def _styled(runs: list[Run], before: b.Line) -> b.Line:
    line: b.Line = []
    for (_, marks, rise), texts in runs:
        text = _LEADER.sub(" … ", "".join(texts))
        parts: b.Line = [part for each in text.split("\n") for part in (b.BREAK, each)][1:]
        if rise:
            after_digit = b.text_of((line or before)[-1:])[-1:].isdigit()
            parts = b.scripted(parts, rise > 0, after_digit)
        elif marks == ("code",):
            parts = [b.Span("code", [each]) if isinstance(each, str) else each for each in parts]
        # A variable or a lone mark reads better without stars around it.
        elif marks == ("del",) or sum(map(str.isalnum, text[:20])) > 1:
            for mark in marks:
                parts = [b.Span(mark, parts)]
        line += parts
    return line


def _code(lines: list[Line]) -> str:
    """Each word goes to the column that its place on the page gives."""
    words = [word for line in lines for word in line.words if word.font.mono]
    pitch = max(median((word.right - word.left) / len(word.text) for word in words), 0.1)
    left = min(line.left for line in lines)
    steps = [below.baseline - above.baseline for above, below in pairwise(lines)]
    usual = min([1.5 * lines[0].size, *steps])
    texts = []
    for line, step in zip(lines, [0, *steps], strict=True):
        texts += [""] * (step > 1.5 * usual)
        text, right = "", left
        for word, spaced in spelled(line):
            blanks = min(round((word.left - right) / pitch), _MAX_INDENT)
            text += " " * max(blanks, spaced and word.left - right > pitch / 4) + word.text
            right = word.right
        texts.append(text_of(line) if is_bidirectional(line) else text)
    return "\n".join(texts)
