"""The sections of a document: those that headings open, and the entries under them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from browserfetch.document.layout import Layout
from browserfetch.document.model import Document, Heading
from browserfetch.support.patterns import regex

MAX_TITLE = 500
MOST_TERMS = 4
"""A definition's title has at most this many of its terms, as in `-j, --jobs`."""
LONGEST_TITLE = 200
PDF_PAGE = "page="
"""`page=3` is the anchor of the block in which the text of a PDF's third page starts."""
PAGE_END = "&end"
"""`page=3&end` is where that page ends, if its last paragraph runs on into the next page."""

_SERIES = 3
_LONGEST_LABEL = 204
_NOT_IN_SLUG = regex(r"[^\w\- ]")
# "Page 3", "Pages 3-9", "#page-3", and the fragment that viewers take: "#page=3&zoom=80".
_PAGES = regex(r"(?:^|&)\[?pages?[-= ] *0*(\d{1,9})(?: ?[-–] ?(\d{1,9}))?\]?(?:$|&)", re.I)


class Mark(NamedTuple):
    """Where a heading starts. An empty anchor is to be made from the title."""

    level: int
    title: str
    anchor: str
    start: int


def outline_from(marks: Sequence[Mark], total: int, slugs_work: bool = False) -> list[Heading]:
    """A section runs to the next heading of its own level or a higher one.

    With `slugs_work`, the source is Markdown, whose viewers make the same anchors from its titles.
    """
    ends = [total] * len(marks)
    unclosed: list[int] = []
    for index, mark in enumerate(marks):
        while unclosed and marks[unclosed[-1]].level >= mark.level:
            ends[unclosed.pop()] = mark.start
        unclosed.append(index)
    return [
        Heading(
            level=mark.level,
            title=mark.title,
            anchor=anchor,
            start=mark.start,
            length=end - mark.start,
            on_page=slugs_work or anchor == mark.anchor,
        )
        for mark, anchor, end in zip(marks, _anchors(marks), ends, strict=True)
    ]


def slug(title: str) -> str:
    """The anchor that GitHub would give."""
    return _NOT_IN_SLUG.sub("", title.lower()).strip().replace(" ", "-") or "section"


def is_label(paragraph: str) -> bool:
    """Whether it is bold from end to end, but for a few words. `**Note:**` only leads in."""
    return (
        paragraph.endswith(("**", "*;"))  # A bold semicolon cannot follow italics.
        and paragraph.startswith("**")
        and 4 < len(paragraph) <= _LONGEST_LABEL
        and paragraph[-3] not in ":."
    )


def _anchors(marks: Sequence[Mark]) -> Iterator[str]:
    own = {mark.anchor for mark in marks}
    given: set[str] = set()
    repeats: Counter[str] = Counter()
    for mark in marks:
        anchor = stem = mark.anchor or slug(mark.title)
        while anchor in given or (anchor in own and anchor != mark.anchor):
            repeats[stem] += 1
            anchor = f"{stem}-{repeats[stem]}"
        given.add(anchor)
        yield anchor


class Section(NamedTuple):
    title: str
    anchor: str
    """Empty unless a browser would find it on the page."""
    start: int
    end: int


def sections_of(document: Document) -> list[Section]:
    headings = [
        Section(it.title, it.anchor if it.on_page else "", it.start, it.start + it.length)
        for it in document.outline
    ]
    return headings + named_entries(document)


def pages_in(anchors: dict[str, int]) -> list[tuple[int, str]]:
    """The start and the anchor of each page of a PDF, in order."""
    named = ((at, name) for name, at in anchors.items() if name.startswith(PDF_PAGE))
    return sorted(each for each in named if not each[1].endswith(PAGE_END))


def pages_named(name: str) -> range | None:
    """The numbers of the pages that a section's name or a fragment asks for."""
    match = _PAGES.search(unquote(name).strip().lstrip("# "))
    return (range(int(match[1]), int(match[2] or match[1]) + 1) or None) if match else None


def page_span(document: Document, name: str) -> tuple[int, int] | None:
    """A paragraph that runs over a page break belongs to both pages."""
    pages, anchors = pages_named(name), document.anchors
    if not pages or (start := anchors.get(f"{PDF_PAGE}{pages.start}")) is None:
        return None
    following = anchors.get(f"{PDF_PAGE}{pages.stop}", len(document.content))
    return start, anchors.get(f"{PDF_PAGE}{pages[-1]}{PAGE_END}", following)


def named_entries(document: Document) -> list[Section]:
    """In order, the terms and paragraphs that an id leads to. The first id names one."""
    headings = {heading.start for heading in document.outline}
    ids = {
        start: name
        for name, start in reversed(document.anchors.items())
        if start not in headings and not name.startswith(PDF_PAGE)
    }
    if not ids:
        return []
    layout = document.laid_out()
    parts = {part.start: part for part in reversed(layout.parts) if part.start in ids}
    entries = []
    for start, following in pairwise(sorted({*ids, *headings, len(layout.text)})):
        if start in ids:
            part = parts.get(start)
            title, end = part.title if part else "", following
            if part and part.kind == "definition" and part.end > start:
                end = _next_block(layout, part.end)
            elif len(title) > LONGEST_TITLE or title.endswith((".", ":", "。", "：")):
                title = ""  # It is a sentence, and names nothing.
            entries.append(Section(title[:LONGEST_TITLE], ids[start], start, end))
    return entries


def unnamed_entries(layout: Layout, sections: list[Section], shortest: int) -> list[Section]:
    """The defined terms that have no id, and the parts that a series of bold lines opens."""
    text, named = layout.text, {each.start for each in sections}
    entries = [
        Section(part.title[:LONGEST_TITLE], "", part.start, _next_block(layout, part.end))
        for part in layout.parts
        if part.kind == "definition"
        and part.end - part.start >= shortest
        and part.start not in named
    ]
    labels = {
        part.start: part.title[:LONGEST_TITLE]
        for part in layout.parts
        if part.kind == "label"
        and (not part.indent or text[part.start].isdigit())
        and text.startswith("\n\n", part.end)
    }
    starts = [*labels]
    for start, end, _ in stretches(sections + entries, len(text)) if len(starts) >= _SERIES else ():
        own = starts[bisect_right(starts, start) : bisect_left(starts, end)]
        for first, last in pairwise([*own, end]) if len(own) >= _SERIES else ():
            entries.append(Section(labels[first], "", first, last))
    return entries


def _next_block(layout: Layout, at: int) -> int:
    index = bisect_left(layout.parts, at, key=lambda part: part.start)
    return layout.parts[index].start if index < len(layout.parts) else len(layout.text)


def stretches(sections: list[Section], total: int) -> Iterator[tuple[int, int, list[Section]]]:
    """The whole text, cut wherever a section starts or ends, with those that hold each part."""
    waiting = sorted(sections, key=lambda each: (each.start, -each.end))[::-1]
    edges = sorted({0, total, *(min(at, total) for each in sections for at in each[2:])})
    around: list[Section] = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start <= start:
            around.append(waiting.pop())
        around = [each for each in around if each.end > start]
        yield start, end, around[:]
