"""The blocks that every reader gives and every writer takes.

Text is given as it was found. The writers collapse its white space, drop what no reader can see,
escape it, and leave out whatever turns out to be empty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from browserfetch.document.characters import one_line
from browserfetch.document.layout import Layout
from browserfetch.support.patterns import regex

_SUFFIXES = ("st", "nd", "rd", "th", "TM")
_TERM = regex(r"[-+−]?\w{1,12}(?:[.,]\d{1,12}){0,8}")
_EXPRESSION = regex(r"[-+−]?[\w.]{1,6}(?: ?[-+−*/×·] ?[\w.]{1,6}){1,8}")

SpanKind = Literal[
    "strong",
    "em",
    "del",
    "quotation",
    "link",  # It leads to `url`.
    "image",  # Its text is the alternative text, and its file is at `url`.
    "figure",  # A drawing. Its text is a label, and `selector` or `url` says where to get it.
    "code",
    "listing",  # One line of a code block, whose indentation is kept.
    "math",  # Its text is TeX.
    "note",  # A reference to the footnote that has its text as label.
    "row",  # Its parts are short cells, to be shown side by side.
    "cell",
    "break",
]


@dataclass(slots=True)
class Span:
    """Part of a line. Only stress, quotations, links, rows and cells hold further spans."""

    kind: SpanKind
    parts: "Line"
    url: str = ""
    selector: str = ""


Line: TypeAlias = list[str | Span]

BREAK = Span("break", [" "])
"""Ends a line, and two in a row end the paragraph. A newline in text is only white space."""


@dataclass(slots=True)
class Block:
    ids: Sequence[str] = field(default=(), kw_only=True)
    """The names in the source that lead here, such as an element's id or `page=3`."""


@dataclass(slots=True)
class Paragraph(Block):
    line: Line


@dataclass(slots=True)
class Heading(Block):
    level: int
    line: Line
    anchor: str = ""
    """Its own name in the source. Without one, the outline makes a name from the title."""
    title: str | None = None
    """Its title in the outline, if that differs from the text of `line`."""


@dataclass(slots=True)
class Code(Block):
    text: str
    language: str = ""


@dataclass(slots=True)
class Formula(Block):
    tex: str


@dataclass(slots=True)
class Rule(Block):
    pass


@dataclass(slots=True)
class Quote(Block):
    blocks: list[Block]
    kind: str = ""
    """NOTE, TIP, IMPORTANT, WARNING or CAUTION makes it an alert."""


@dataclass(slots=True)
class Footnote(Block):
    label: str
    blocks: list[Block]


class Item(NamedTuple):
    blocks: list[Block]
    number: int | None = None


@dataclass(slots=True)
class List(Block):
    items: list[Item]


@dataclass(slots=True)
class Definition(Block):
    """One entry of a definition list: some terms, and the blocks of each of their meanings."""

    terms: list[Block]
    meanings: list[list[Block]]
    nests: bool = False
    """Whether its list holds other definition lists, and so must be written as items."""


class Merged(NamedTuple):
    """A cell that spans columns or rows. The cells that it covers are not given."""

    line: Line
    columns: int = 1
    rows: int = 1


Cell: TypeAlias = str | Line | Merged


@dataclass(slots=True)
class Table(Block):
    rows: list[list[Cell]]
    header_rows: int = 1


@dataclass(slots=True)
class Markdown(Block):
    """An author's own Markdown, which is written as it is.

    It is only for the Markdown writer, stands in no quote, and holds only visible characters.
    """

    layout: Layout
    lead: Line = field(default_factory=list)
    """What stands before it on its first line."""


def text_of(line: Line) -> str:
    """The words of a line, with no markup."""
    return one_line(_text(line))


def _text(line: Line) -> str:
    return "".join([part if isinstance(part, str) else _text(part.parts) for part in line])


def scripted(line: Line, raised: bool, after_digit: bool) -> Line:
    """A superscript or a subscript, spelled so that 10 with a raised 3 does not read as 103."""
    text = text_of(line)
    runs_on = after_digit and text[:1].isdigit()
    if _TERM.fullmatch(text) and text not in _SUFFIXES:
        return ["^" if raised else "_" * runs_on, *line]
    if runs_on or _EXPRESSION.fullmatch(text):
        return ["^(" if raised else "_(", *line, ")"]
    return line


def as_line(blocks: Sequence[Block]) -> Line:
    """Blocks as they stand in a cell or a heading, with a break after each but the last."""
    if len(blocks) == 1 and isinstance(blocks[0], Paragraph):
        return blocks[0].line
    return [part for block in blocks for line in _lines(block) for part in (BREAK, *line)][1:]


def _lines(block: Block) -> list[Line]:
    match block:
        case Paragraph() | Heading():
            return [block.line]
        case Code():
            return [[Span("listing", [line])] for line in block.text.split("\n") if line.strip()]
        case Formula():
            return [[Span("math", [block.tex])]]
        case Quote():
            return [[f"{block.kind.title()}: " if block.kind else "", *as_line(block.blocks)]]
        case Footnote():
            return [[Span("note", [block.label]), ": ", *as_line(block.blocks)]]
        case List():
            return [[marker_of(item), *as_line(item.blocks)] for item in block.items]
        case Definition():
            return [as_line(blocks) for blocks in (block.terms, *block.meanings)]
        case Table():
            return [[Span("row", [Span("cell", line_of(c)) for c in row])] for row in block.rows]
    return []


def line_of(cell: Cell) -> Line:
    return [cell] if isinstance(cell, str) else cell.line if isinstance(cell, Merged) else cell


def marker_of(item: Item) -> str:
    return "- " if item.number is None else f"{item.number}. "
