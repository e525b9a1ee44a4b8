"""Puts documents together: the numbered pages of one, several in a row, or stretches of one."""

from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from browserfetch.document.layout import Layout, Part, chained
from browserfetch.document.model import Document
from browserfetch.document.outline import Mark, outline_from


class _Slice(NamedTuple):
    document: Document
    start: int
    end: int
    goes_on: bool = False
    """Whether it is more rows of the table before it."""


def joined(first: Document, second: Document) -> Document:
    """What both pages have at their start or end is kept once, and so is a table's header.

    The title and the metadata are the first's. Where it goes on is the second's to say.
    """
    return replace(
        _assembled(first, _slices(first, second)),
        links=list({each.url: each for each in first.links + second.links}.values()),
        warnings=first.warnings + second.warnings,
        omitted=first.omitted + second.omitted,
        next_url=second.next_url,
        inline_images=second.inline_images | first.inline_images,
        captions=list(dict.fromkeys(first.captions + second.captions)),
        data=None if first.data is None else first.data + (second.data or []),
    )


def concatenated(documents: list[Document]) -> Document:
    """Their content, links and warnings."""
    links = [link for each in documents for link in each.links]
    warnings = [warning for each in documents for warning in each.warnings]
    slices = [_Slice(each, 0, len(each.content)) for each in documents]
    return _assembled(Document("", links=links, warnings=warnings), slices)


def extract(document: Document, spans: list[tuple[int, int]]) -> Document:
    """Only the content of these runs of whole blocks."""
    return _assembled(Document(""), [_Slice(document, *span) for span in spans])


def _slices(first: Document, second: Document) -> list[_Slice]:
    ours, theirs = first.laid_out().leaves, second.laid_out().leaves

    def are_same(pair: tuple[Part, Part]) -> bool:
        return _text(first, pair[0]) == _text(second, pair[1])

    head = len(list(takewhile(are_same, zip(ours, theirs, strict=False))))
    ours, theirs = ours[head:], theirs[head:]
    tail = len(list(takewhile(are_same, zip(ours[::-1], theirs[::-1], strict=False))))
    end = ours[-tail].start if tail else len(first.content)
    start = theirs[0].start if theirs else len(second.content)
    ours, theirs = ours[: len(ours) - tail], theirs[: len(theirs) - tail]
    last = next((each for each in ours[::-1] if each.kind == "table"), None)
    # A table under a new subheading is another table. The title may well name the page.
    table = next((each for each in theirs if each.kind == "table" or each.level > 1), None)
    if last and table and table.kind == "table":
        header = _header(second, table)
        if header == _header(first, last):
            return [
                _Slice(first, 0, last.end),
                _Slice(second, table.start + len(header), table.end, goes_on=True),
                _Slice(first, last.end, end),
                _Slice(second, start, table.start),
                _Slice(second, table.end, len(second.content)),
            ]
    return [_Slice(first, 0, end), _Slice(second, start, len(second.content))]


def _text(document: Document, part: Part) -> str:
    return document.content[part.start : part.end]


def _header(document: Document, table: Part) -> str:
    lines = _text(document, table).splitlines(keepends=True)
    return "".join(lines[: 2 if document.laid_out().is_markdown else 1])


def _assembled(facts: Document, slices: list[_Slice]) -> Document:
    """`facts`, with the slices as its content."""
    pieces, marks, anchors, length = list[Layout](), list[Mark](), dict[str, int](), 0
    for document, start, end, goes_on in slices:
        text = document.content[start:end]
        start, end = end - len(text.lstrip("\n")), start + len(text.rstrip("\n"))
        if start >= end:
            continue
        gap = Layout("\n" if goes_on else "\n\n" if length else "")
        piece, shift = document.laid_out().slice(start, end), length + len(gap.text) - start
        if goes_on:
            table = pieces[-1].parts[-1]
            pieces[-1].parts[-1] = table._replace(end=table.end + 1 + end - start)
            piece.parts.clear()
        pieces += [gap, piece]
        length = end + shift
        marks += [
            Mark(each.level, each.title, each.anchor if each.on_page else "", each.start + shift)
            for each in document.outline
            if start <= each.start < end
        ]
        own = {name: at + shift for name, at in document.anchors.items() if start <= at < end}
        anchors = own | anchors
    layout = chained(pieces, all(each.is_markdown for each in pieces))
    outline = outline_from(marks, length)
    return replace(facts, content=layout.text, outline=outline, anchors=anchors, layout=layout)
