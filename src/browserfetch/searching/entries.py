"""Cuts a page into the passages that the index keeps. No I/O."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from browserfetch.document.cuts import Span, chunks_of, past_headings
from browserfetch.document.excerpt.terms import Compounds, all_terms, language_of
from browserfetch.document.links import without_targets
from browserfetch.document.outline import sections_of, unnamed_entries
from browserfetch.results import Page, document_of
from browserfetch.searching.rows import Entry, Row

PASSAGE = 700
OWN_ENTRY = 250
"""A defined term with no id is a section if its entry is this long."""

_PARAMETERS = re.compile(r"(?<=\w)\(.*,.*")
_DEEPEST_PATH = 6


def language_of_page(page: Page) -> str:
    return language_of(page.content, page.metadata.language)


def entries_of(page: Page) -> list[Entry]:
    """Link targets are left out: they would take a sixth of a reply, and answer nothing."""
    document, language = without_targets(document_of(page)), language_of_page(page)
    layout, sections = document.laid_out(), sections_of(document)
    sections += unnamed_entries(layout, sections, OWN_ENTRY)
    links = [(each.start, each.end) for each in layout.links if each.kind == "text"]
    code = [(each.start, each.end) for each in layout.frames if each.fence]
    defined = [part for part in layout.parts if part.kind == "definition"]
    starts, found = [part.start for part in defined], list[Entry]()
    for url, headings, content, _, start, end in chunks_of(document, page.url, PASSAGE, sections):
        if start < (body := past_headings(layout, start)) < end:
            content = layout.piece(body, end).strip("\r\n")
        # A term counts as a heading, whether or not it has an id.
        own = defined[bisect_left(starts, start) : bisect_left(starts, end)]
        named = " ".join(all_terms(_name(term.title), language) for term in own)
        opens = not found or found[-1][:2] != (url, headings)
        shares = _share(links, start, end), _share(code, start, end)
        found.append(Entry(url, headings, content, opens, *shares, named))
    return _with_terms(found, page.title, language)


def from_rows(title: str, rows: list[Row]) -> tuple[str, list[Entry]]:
    """The language and the entries of a page whose stored terms are those of an older format."""
    language = language_of("\n".join(row.content for row in rows[:100]))
    found = [
        Entry(r.url, json.loads(r.headings), r.content, r.opens_section, r.links, r.code, r.heading)
        for r in rows
    ]
    return language, _with_terms(found, title, language)


def _share(spans: list[Span], start: int, end: int) -> float:
    """How much of a stretch of text they cover. They are in order, and do not overlap."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    covered = sum(min(b, end) - max(a, start) for a, b in spans[first : bisect_left(spans, (end,))])
    return covered and round(min(1, covered / (end - start)), 2)


def _with_terms(entries: Iterable[Entry], title: str, language: str) -> list[Entry]:
    """Fills in the terms. `heading` keeps those that it has."""
    bodies = [(each, all_terms(each.content, language)) for each in entries]
    with_parts = Compounds(language, (body for _, body in bodies)).with_parts
    found, heading, path = [], "", ""
    for entry, body in bodies:
        if entry.opens_section:
            *above, own = map(_name, [title, *entry.headings[-_DEEPEST_PATH:]])
            heading, path = (all_terms(it, language) for it in (own, " ".join(above)))
        named = " ".join(dict.fromkeys([heading, entry.heading]))
        named, above_it, body = (with_parts(it.strip()) for it in (named, path, body))
        found.append(entry._replace(heading=named, path=above_it, body=body))
    return found


def _name(title: str) -> str:
    """Without a signature's parameters: a passage under it is about few of them."""
    return _PARAMETERS.sub("", title[:300])
