"""Cuts a page into the passages that the index keeps. No I/O."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from browserfetch.excerpt.terms import terms
from browserfetch.results import Page
from browserfetch.searching.rows import Entry
from browserfetch.splitting.chunks import layout_of_page, sections_of, split
from browserfetch.splitting.layout import Layout, layout_of
from browserfetch.splitting.links import unlinked

PASSAGE = 700

_OPENING_HEADINGS = re.compile(r"(?:\s*+#{1,6} [^\n]*+\n*)*+")
_TERM = re.compile(r"^(.{1,300})\n[> ]*+: ", re.M)
_DEEPEST_PATH = 6


def entries_of(page: Page) -> list[Entry]:
    """Link targets are left out: they would take a sixth of a reply, and answer nothing."""
    linked = layout_of_page(page)
    short = unlinked(linked)
    layout = linked if short.text == linked.text else layout_of(short.text, True)
    sections = sections_of(page, linked)
    labels = _Coverage((each.start, each.end) for each in short.labels)
    code = _Coverage((each.start, each.end) for each in layout.frames if each.fence)
    entries: list[Entry] = []
    before, heading, path = None, "", ""
    for chunk in split(page, layout, sections, PASSAGE, move=short.moved, stretch=True):
        if opens := (chunk.url, chunk.headings) != before:
            before, titles = (chunk.url, chunk.headings), chunk.headings or [page.title]
            heading = " ".join(terms(titles[-1][:300]))
            path = " ".join(terms(" ".join(each[:300] for each in titles[-_DEEPEST_PATH:-1])))
        content = _without_headings(chunk.content, layout)
        shares = labels.share(chunk.start, chunk.end), code.share(chunk.start, chunk.end)
        body = " ".join(terms(content))
        defined = terms(" ".join(_TERM.findall(content))) if ": " in content else []
        named = " ".join([heading, *defined])
        entries.append(Entry(chunk.url, chunk.headings, content, opens, *shares, named, path, body))
    return entries


def _without_headings(content: str, layout: Layout) -> str:
    """A reply sets each passage under its headings anyway."""
    opening = _OPENING_HEADINGS.match(content) if layout.is_markdown else None
    return content[opening.end() if opening else 0 :] or content


class _Coverage:
    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._spans = sorted(spans)

    def share(self, start: int, end: int) -> float:
        first = max(0, bisect_left(self._spans, (start, 0)) - 1)
        near = self._spans[first : bisect_left(self._spans, (end, 0))]
        covered = sum(max(0, min(end, b) - max(start, a)) for a, b in near)
        return round(min(1, covered / (end - start)), 2)
