"""What a reader hands over, the Document that is written from it, and helpers to build blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from browserfetch.document import blocks as b
from browserfetch.document import writer
from browserfetch.document.characters import one_line, visible
from browserfetch.document.grid import MAX_COLUMNS
from browserfetch.document.html_writer import write_html
from browserfetch.document.model import Document, Metadata, PageWarning
from browserfetch.errors import TooLarge
from browserfetch.options import Format
from browserfetch.readers.html.blocks import Walk
from browserfetch.readers.html.data_tables import captions_in
from browserfetch.readers.html.passes import normalise
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.html.source import forget_annotations
from browserfetch.readers.html.tree import attribute, parse_page
from browserfetch.readers.links import Resolver, unique_links

MAX_TAGS = 3_000_000
"""More than a web page may have, since a whole book is read at once."""

_NO_TEXT = "The file has no text. It may hold only pictures."
_UNDESCRIBED = "a picture with no description"
_LEAST_PICTURE = 1.0, 2.5
"""In inches, the shorter and the longer side. Anything smaller is taken for a logo."""
_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"),
    (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


class Encrypted(Exception):
    """The file cannot be read without a password or a key."""


@dataclass
class Draft:
    body: list[b.Block] | str
    """Blocks, or HTML where the format or its library gives that."""
    title: str = ""
    metadata: Metadata = field(default_factory=Metadata)
    warnings: list[PageWarning] = field(default_factory=list)


class Links:
    """Makes a file's links, and keeps the list of them."""

    def __init__(self, base: str) -> None:
        self.resolve = Resolver(base)
        self.found: list[tuple[str, str]] = []

    def link(self, line: b.Line, address: str | None) -> b.Line:
        if not (address and (url := self.resolve(address))):
            return line
        self.found += [(url, b.text_of(line))] * (address[0] != "#")
        return [b.Span("link", line, url)]


def write(draft: Draft, links: Links, format: Format) -> Document:
    if isinstance(draft.body, str):
        document = _from_html(draft.body, links, format)
    else:
        document = write_html(draft.body) if format == "html" else writer.write(draft.body, format)
    has_text = document.content.replace(f"[Figure: {_UNDESCRIBED}]", "").strip()
    no_text = [] if has_text else [PageWarning(code="LITTLE_TEXT", message=_NO_TEXT)]
    return replace(
        document,
        title=one_line(draft.title) or _first_heading(document) or document.title,
        metadata=Metadata(**{name: one_line(value) for name, value in draft.metadata if value}),
        links=unique_links(links.found),
        warnings=draft.warnings + no_text,
    )


def _from_html(html: str, links: Links, format: Format) -> Document:
    root, cut = parse_page(f"<!doctype html><body>{html}", MAX_TAGS)
    if cut:
        raise too_many_tags()
    if format == "html":
        forget_annotations(body := root.css_first("body") or root)
        html = body.inner_html or ""
    links.found.clear()
    for each in root.css("a[href]"):
        links.link([each.text()], attribute(each, "href"))
    normalise(root, omissions := Omissions())
    document = writer.write(Walk(links.resolve).blocks_of([root]), format)
    if format == "html":
        return Document(visible(html) if document.content else "", _first_heading(document))
    return replace(document, omitted=omissions.entries(), captions=captions_in([root]))


def blocks_in(html: str) -> list[b.Block]:
    root = parse_page(html, MAX_TAGS).root
    normalise(root, Omissions())
    return Walk(Resolver("")).blocks_of([root])


def _first_heading(document: Document) -> str:
    return next((heading.title for heading in document.outline), "")


def too_many_tags() -> TooLarge:
    return TooLarge(f"The file has more than {MAX_TAGS // 2:,} paragraphs, cells and the like.")


def lines(text: str) -> b.Line:
    return [part for line in text.splitlines() for part in (b.BREAK, line)][1:]


def paragraph(text: str) -> list[b.Block]:
    return [b.Paragraph(lines(text))] if text.strip() else []


def figure(label: str) -> list[b.Block]:
    return [b.Paragraph([b.Span("figure", [label])])]


def picture(width: float, height: float) -> list[b.Block]:
    """The mark of a picture that has no description. Its sides are in inches."""
    is_large = min(width, height) >= _LEAST_PICTURE[0] and max(width, height) >= _LEAST_PICTURE[1]
    return figure(_UNDESCRIBED) if is_large else []


def embedded_note(kind: str = "") -> str:
    return f"(An embedded file was not read{f': {kind[:60]}' * bool(kind)}.)"


def spelled(number: int, kind: str) -> str:
    """`kind` is Word's name for it, such as lowerRoman."""
    if kind.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("Roman") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    else:
        text = f"{number:02}" if kind == "decimalZero" else str(number)
    return text.upper() if kind.startswith("upper") else text


class Style(NamedTuple):
    bold: bool = False
    italic: bool = False
    struck: bool = False
    rise: int = 0
    """1 for a superscript, and -1 for a subscript."""

    def applied(self, line: b.Line, before: Sequence[str | b.Span] = ()) -> b.Line:
        """`before` is the text that it follows, which a raised digit must not run into."""
        if self.rise:
            after_digit = b.text_of([*before[-1:]])[-1:].isdigit()
            line = b.scripted(line, self.rise > 0, after_digit)
        marks: dict[b.SpanKind, bool] = {"strong": self.bold, "em": self.italic, "del": self.struck}
        for kind in filter(marks.get, marks):
            line = [b.Span(kind, line)]
        return line


class Box(NamedTuple):
    """A cell of a table in a text or on a slide."""

    blocks: list[b.Block]
    columns: int = 1
    rows: int = 1


def table(rows: list[list[Box]], header_rows: int) -> list[b.Block]:
    """A table, or what its cells hold if it only arranges them on the page."""
    width = max(map(len, rows), default=0)
    blocks = [block for row in rows for box in row for block in box.blocks]
    is_nested = any(isinstance(block, b.Table | b.Heading) for block in blocks)
    is_layout = width == 1 or (len(rows) == 1 and not header_rows) or is_nested
    if width > MAX_COLUMNS or (is_layout and not (header_rows and rows[1:])):
        return blocks
    cells: list[list[b.Cell]] = [
        [b.Merged(b.as_line(box.blocks), box.columns, box.rows) for box in row] for row in rows
    ]
    return [b.Table(cells, header_rows)]
