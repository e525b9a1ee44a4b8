"""What passes between the steps, and how words gather into lines.

A phrase is a line with no wide gap in it, so it never crosses from one column or cell to the next.
A row is all the phrases on one baseline. Lengths are in points, and y grows down the page.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Literal, NamedTuple

from browserfetch.readers.pdf import bidi

Kind = Literal["paragraph", "item", "heading", "code", "table", "figure"]
State = Literal[
    "read",
    "damaged",
    "scanned",  # It is a picture, and OCR is not installed or could not read it.
    "unreadable",  # Text is missing, since its font does not say which letters its glyphs are.
    "recognised",  # It was read by OCR.
    "postponed",  # It needs OCR, and was not asked for or there was no time.
]

SPACE = 0.15
"""The narrowest gap between two words, in ems."""

WIDE_GAP = 0.8
"""In ems. A space between words is seldom wider, and one between columns seldom narrower."""

_LEFT, _BASELINE = attrgetter("left"), attrgetter("baseline")
_LEADER = re.compile(r"\.{5}|\.\.[\divx]{1,5}$")
_NUMBER = re.compile(r"\W*+\d[\d\W]*+[a-zA-Z]?\W*+|[-–—−†‡#*%$€£±]++|[nN][./]?[aA]\.?")
_NOT_LETTER = re.compile(r"[\W_]+")


@dataclass(slots=True, eq=False)
class Font:
    bold: bool = False
    italic: bool = False
    mono: bool = False
    symbols: str = ""
    """Which symbol font it is, if any."""


@dataclass(slots=True, eq=False)
class Word:
    """A word, or the part of one that has a single font and direction."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: Font
    order: int
    """Its place in the order in which the file stores the text."""
    spaced: bool = False
    """Whether the file has a space before it, however narrow."""
    url: str = ""
    is_struck: bool = False
    is_square: bool = False
    """Whether it is one Chinese or Japanese character, on a page of vertical text."""


@dataclass(slots=True, eq=False)
class Line:
    """Words on one baseline, from left to right, or the place of a block that is already made."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    block: "Block | None" = None
    spelling: list[tuple[Word, bool]] | None = None
    """Kept by `spelled`, which most steps call."""

    @property
    def initial(self) -> str:
        return self.words[0].text[0]


Rows = list[list[Line]]
"""From top to bottom, each the phrases on one baseline from left to right."""


class Cell(NamedTuple):
    lines: list[Line]
    columns: int = 1
    rows: int = 1


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    lines: list[Line] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    level: int = 0
    title: str = ""
    """The bookmark that leads to a heading. It is the heading's text if none is printed.

    For a figure, it is the label.
    """
    margins: tuple[float, float] = (0, 0)
    """The edges of the column that it stands in."""
    rest: "list[Block]" = field(default_factory=list)
    """How it goes on in other columns or on the next page."""
    ids: tuple[str, ...] = ()
    """A paragraph that goes on in the next page is where that page starts."""


class Rule(NamedTuple):
    """A horizontal stroke at height `at`, or a vertical one at that distance from the left."""

    at: float
    start: float
    end: float


class Picture(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    weight: int
    """The length of its data, which tells it from another picture in the same place."""


@dataclass
class Page:
    number: int
    top: float = 0
    bottom: float = 0
    lines: list[Line] = field(default_factory=list)
    turned: list[list[Line]] = field(default_factory=list)
    """Text at other angles than most of the page's, each turned upright."""
    level: "Page | None" = None
    """What a page of vertical text has across it, such as its number, a running head or a table."""
    is_part: bool = False
    """Whether this is the `level` of a page."""
    horizontal: list[Rule] = field(default_factory=list)
    vertical: list[Rule] = field(default_factory=list)
    figures: list[Picture] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    state: State = "read"
    lost: float = 0
    """The share of its characters that are unreadable."""
    picture: int | None = None
    """A hash of what seems to be a scan under its few words."""


def line_of(words: list[Word]) -> Line:
    """It has the size and baseline of its main text, not those of a superscript or of code."""
    main = words[0]
    if len({(word.size, word.baseline) for word in words}) > 1:
        weights: dict[tuple[float, float], float] = {}
        for word in words:
            weight = len(word.text) * word.size**2 / (8 if word.font.mono else 1)
            weights[word.size, word.baseline] = weights.get((word.size, word.baseline), 0) + weight
        size, baseline = max(weights, key=weights.__getitem__)
    else:
        size, baseline = main.size, main.baseline
    return Line(words, main.left, max([word.right for word in words]), baseline, size)


def phrases_of(words: Iterable[Word]) -> list[Line]:
    """Words are taken in the file's order first, which keeps a superscript with its line."""
    runs: list[list[Word]] = []
    last = None
    for word in words:
        if (
            last
            and -0.3 * word.size < word.left - last.right < WIDE_GAP * last.size
            and abs(word.baseline - last.baseline)
            < 0.26 * (last.size + word.size) + 0.3 * abs(last.size - word.size)
        ):
            runs[-1].append(word)
        else:
            runs.append([word])
        last = word
    return [phrase for row in rows_of(map(line_of, runs)) for phrase in _touching(_once(row))]


def _once(row: list[Line]) -> list[Line]:
    """Without the words that are drawn again in the same place, for boldness or a shadow."""
    if all(line.left > last.right - 1 for last, line in pairwise(row)):
        return row
    drawn: dict[str, list[Word]] = {}
    lines = []
    for line in row:
        words = []
        for word in line.words:
            same = drawn.setdefault(word.text, [])
            if not any(_covers(word, other) for other in same[-50:]):
                words.append(word)
                same.append(word)
        lines += [line_of(words)] if words else []
    return sorted(lines, key=_LEFT)


def _covers(word: Word, other: Word) -> bool:
    reach = min(0.3 * word.size, 0.6 * (word.right - word.left))
    is_level = abs(word.baseline - other.baseline) < 0.2 * word.size
    return is_level and abs(word.left - other.left) <= reach


def _touching(row: list[Line]) -> list[Line]:
    groups = [[row[0]]]
    right = row[0].right
    for line in row[1:]:
        if line.left - right < WIDE_GAP * min(line.size, groups[-1][-1].size):
            groups[-1].append(line)
        else:
            groups.append([line])
        right = max(right, line.right)
    return [joined(group) for group in groups]


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """From top to bottom, each from left to right."""
    rows: list[list[Line]] = []
    main = None
    for line in sorted(lines, key=_BASELINE):
        if main and not (line.block or main.block) and _is_level(main, line):
            rows[-1].append(line)
            main = line if line.size > main.size else main
        else:
            rows.append([line])
            main = line
    for row in rows:
        row.sort(key=_LEFT)
    return rows


def _is_level(upper: Line, lower: Line) -> bool:
    small, large = sorted((upper.size, lower.size))
    return lower.baseline - upper.baseline < min(0.45 * large, 0.7 * small)


def joined(row: list[Line]) -> Line:
    if len(row) == 1:
        return row[0]
    words = [word for line in row for word in line.words]
    if _has_right_to_left(words):
        words.sort(key=_LEFT)
    return line_of(words)


def lines_of(words: Iterable[Word]) -> list[Line]:
    return [joined(row) for row in rows_of(phrases_of(words))]


def spelled(line: Line) -> list[tuple[Word, bool]]:
    """The words in reading order, each with whether a space comes before it."""
    if line.spelling is None:
        line.spelling = bidi.logical(line.words) if is_bidirectional(line) else _spaced(line)
    return line.spelling


def _spaced(line: Line) -> list[tuple[Word, bool]]:
    result = [(line.words[0], False)]
    for last, word in pairwise(line.words):
        gap = (word.left - last.right) / word.size
        is_spaced = gap > SPACE or gap < -1 or (word.spaced and not _is_kerning(last, word, gap))
        if abs(word.baseline - last.baseline) > word.size / 3 and word.size >= 0.9 * line.size:
            is_spaced = is_spaced or (last.text[-1] + word.text[0]).isdigit()  # As in a fraction.
        if last.is_square and word.is_square:  # Such text is justified between its characters.
            is_spaced = gap > WIDE_GAP
        result.append((word, is_spaced))
    return result


def _is_kerning(last: Word, word: Word, gap: float) -> bool:
    """Ghostscript nudges letters with a space of no width. Italics, f and j overhang a real one."""
    pair = last.text[-1] + word.text[0]
    is_upright = not (last.font.italic or word.font.italic or "f" in pair or "j" in pair)
    return abs(gap) < 0.06 and is_upright and pair.isascii() and word.font is last.font


def is_bidirectional(line: Line) -> bool:
    return _has_right_to_left(line.words)


def _has_right_to_left(words: list[Word]) -> bool:
    text = "".join([word.text for word in words])
    return not text.isascii() and bidi.RIGHT_TO_LEFT.search(text) is not None


def is_leftwards(lines: Iterable[Line]) -> bool:
    """Whether most of the lines are read from right to left."""
    votes = [is_bidirectional(line) and bidi.reads_leftwards(line.words) for line in lines]
    return 3 * sum(votes) > len(votes)


def text_of(line: Line) -> str:
    return "".join([" " + word.text if spaced else word.text for word, spaced in spelled(line)])


def letters_of(text: str) -> str:
    """For comparing text that may be spaced or punctuated otherwise."""
    return _NOT_LETTER.sub("", text).casefold()


def has_leader(line: Line) -> bool:
    """As a line of a table of contents has, before its page number."""
    return bool(_LEADER.search("".join([word.text for word in line.words[-12:]])))


def is_bold(line: Line) -> bool:
    """Its punctuation need not be."""
    worded = (word for word in line.words if any(map(str.isalnum, word.text)))
    return any(word.font.bold for word in line.words) and all(word.font.bold for word in worded)


def is_mono(line: Line) -> bool:
    return bool(line.words) and all(word.font.mono for word in line.words)


@lru_cache(maxsize=4096)
def is_number(text: str) -> bool:
    """Whether a word is a number with its signs, or a mark that stands for a missing one."""
    return _NUMBER.fullmatch(text) is not None


def is_numeric(line: Line) -> bool:
    """Whether it holds only numbers, and perhaps the mark of a footnote."""
    if len(words := line.words) == 1:
        return is_number(words[0].text)
    return bool(words) and all(is_number(e.text) or e.size < 0.9 * line.size for e in words)


def are_apart(line: Line, following: Line) -> bool:
    """Whether the break between two lines must stay, since numbers would run together."""
    if line.words[-1].text[-1].isdigit() and following.initial.isdigit():
        return True
    return _is_tabular(line) or _is_tabular(following)


def _is_tabular(line: Line) -> bool:
    """Whether it looks like a row of a table: it ends with a number that stands off."""
    if len(line.words) < 2 or not is_number(line.words[-1].text):
        return False
    last, word = line.words[-2:]
    is_second = is_number(last.text) and last.text[-1].isdigit() and word.text[-1].isdigit()
    is_second = is_second and last.size == word.size == line.size
    return is_second or word.left - last.right > 2 * line.size
