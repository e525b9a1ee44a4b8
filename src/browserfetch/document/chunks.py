"""A document in pieces, each with the headings over it and an address that leads to it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote

from browserfetch.document.cuts import cut, introduces, with_example
from browserfetch.document.layout import Layout
from browserfetch.document.links import without_targets
from browserfetch.document.model import Document
from browserfetch.document.outline import Section, pages_in, sections_of, stretches, unnamed_entries

OWN_ENTRY = 250
"""For search, a term with no id is a section if its entry is this long."""

_ANCHOR = re.compile(r"#(?![/!]).*|[?&]id=(?!\d+$)[^&]*$")
_UNSAFE = re.compile(r"[\s<>\"#%&]")


class Chunk(NamedTuple):
    url: str
    headings: list[str]
    content: str
    number: int
    """How many chunks before it have the same `url` and `headings`."""
    start: int
    end: int


class Searchable(NamedTuple):
    """A chunk for an index. Its content has no link targets, and no headings in front."""

    chunk: Chunk
    opens: bool
    """Whether it is the first of its section."""
    link_share: float
    code_share: float
    terms: list[str]
    """Those that it defines."""


def chunks_of(document: Document, url: str, size: int) -> Iterator[Chunk]:
    return _split(document, url, sections_of(document), size, stretch=False)


def searchable_chunks(document: Document, url: str, size: int) -> Iterator[Searchable]:
    """Link targets are left out: they would take a sixth of a reply, and answer nothing."""
    document = without_targets(document)
    layout, sections = document.laid_out(), sections_of(document)
    sections += unnamed_entries(layout, sections, OWN_ENTRY)
    links = _Coverage((each.start, each.end) for each in layout.links if each.kind == "text")
    code = _Coverage((each.start, each.end) for each in layout.frames if each.fence)
    terms = [part for part in layout.parts if part.kind == "definition"]
    starts, before = [term.start for term in terms], None
    for chunk in _split(document, url, sections, size, stretch=True):
        start, end = chunk.start, chunk.end
        if start < (body := _past_headings(layout, start)) < end:
            chunk = chunk._replace(content=layout.piece(body, end).strip("\r\n"))
        defined = [
            term.title for term in terms[bisect_left(starts, start) : bisect_left(starts, end)]
        ]
        opens, before = chunk[:2] != before, chunk[:2]
        yield Searchable(chunk, opens, links.share(start, end), code.share(start, end), defined)


def _split(
    document: Document, url: str, sections: list[Section], size: int, *, stretch: bool
) -> Iterator[Chunk]:
    """With `stretch`, a chunk runs over `size` to hold the example that it introduces."""
    layout, start, body = document.laid_out(), 0, 0
    total, (base, joint) = len(layout.text), _address(document, url)
    pages = pages_in(document.anchors)
    counts: Counter[tuple[str, ...]] = Counter()
    for _, stop, around in stretches(sections, total):
        body = body if body > start else _past_headings(layout, start)
        if stop < total and body >= stop:
            continue  # They go with the text that follows.
        anchor = next((each.anchor for each in reversed(around) if each.anchor), "")
        anchor = _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), anchor)
        headings = [each.title for each in around if each.title]
        while start < stop:
            piece, end = _next_piece(layout, start, stop, size, stretch)
            if before := bisect_right(pages, start, key=lambda page: page[0]):
                anchor = pages[before - 1][1]  # A PDF viewer knows pages, and no headings.
            if piece.strip() not in ("", "---"):
                cited = base + (anchor and joint + anchor)
                yield Chunk(
                    cited, headings, piece.strip("\r\n"), counts[cited, *headings], start, end
                )
                counts[cited, *headings] += 1
            start = end


def _past_headings(layout: Layout, at: int) -> int:
    """Where the text goes on after any headings and rules that stand at an offset."""
    parts = layout.parts
    index = bisect_right(parts, at, key=lambda part: part.start) - 1
    if not layout.is_markdown or (index >= 0 and parts[index].start < at < parts[index].end):
        return at
    index += index < 0 or parts[index].start < at
    while (
        index < len(parts)
        and parts[index].kind in ("heading", "rule")
        and not layout.margin(parts[index]).strip()
    ):
        index += 1
    return parts[index].start if index < len(parts) else len(layout.text)


def _next_piece(layout: Layout, start: int, stop: int, size: int, stretch: bool) -> tuple[str, int]:
    piece, end = cut(layout, start, stop, size)
    if end == stop or not introduces(layout, end):
        return piece, end
    if stretch:
        end = with_example(layout, end, stop)
    elif (lead_in := layout.blocks[max(0, bisect_left(layout.blocks, end) - 1)]) > start:
        end = lead_in
    else:
        return piece, end
    return layout.piece(start, end), end


def _address(document: Document, url: str) -> tuple[str, str]:
    """The page's URL, and what joins an anchor to it: after a hash route, docsify has `?id=`."""
    path, mark, fragment = url.partition("#")
    route = _ANCHOR.sub("", mark + fragment)
    uses_query = route and any("?id=" in link.url.partition("#")[2] for link in document.links)
    return path + route, ("&id=" if "?" in route else "?id=") if uses_query else "#"


class _Coverage:
    """How much of any stretch of text some spans cover."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        ordered = sorted(spans)
        self._starts, self._ends = [a for a, _ in ordered], [b for _, b in ordered]
        self._sums = list(accumulate(b - a for a, b in ordered))

    def share(self, start: int, end: int) -> float:
        covered = self._before(end) - self._before(start)
        return covered and round(min(1, covered / (end - start)), 2)

    def _before(self, at: int) -> int:
        last = bisect_left(self._starts, at) - 1
        return self._sums[last] - max(0, self._ends[last] - at) if last >= 0 else 0
