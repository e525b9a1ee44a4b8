"""What passes between the steps. Lengths are in points, and y grows down the page."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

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


@dataclass(slots=True, eq=False)
class Font:
    bold: bool = False
    italic: bool = False
    mono: bool = False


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
    is_stacked: bool = False
    """Whether it is a wide character of vertical text."""


@dataclass(slots=True, eq=False)
class Line:
    """Words on one baseline, from left to right, or the place of a block that is already made."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    block: "Block | None" = None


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
    state: State = "read"
    lost: float = 0
    """The share of its characters that are unreadable."""
    picture: int | None = None
    """A hash of what seems to be a scan under its few words."""
