"""Fills a result with the best passages, each under its headings and its address. No I/O."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from browserfetch.document.cuts import cut, end_of_piece, with_example
from browserfetch.document.syntax import escape
from browserfetch.readers.characters import one_line
from browserfetch.readers.markdown.layout import layout_of
from browserfetch.results import Passage
from browserfetch.searching.absence import Absence
from browserfetch.searching.ranking import Found

_WEAKEST = 0.35
_SAME = 0.8
_LEADING = 2
_FULL, _BRIEF = 1_000, 350
_SHORTEST = 200
_LONGEST_HEADING = 60
_CONSIDERED = 60
_GAP = "\n\n"
_OMITTED = "\n\n[…]\n\n"
_STARTS = re.compile(r"\n++(?![> ]*+: )|(?<=[a-z)`])\. (?=[A-Z`])")
_MARGIN = re.compile(r"(?:[ >]|[-+*:] |\d{1,9}[.)] )*+")
_NAMED = 6

Weigh = Callable[[str], float]


class Extent(NamedTuple):
    read: int
    unread: int
    is_settled: bool
    """Whether the site has been read, but perhaps for a few pages that failed."""
    failed: int
    """Pages that were tried, and gave nothing or only a part."""


def status(extent: Extent, lacking: Absence, has_passages: bool) -> str:
    """The first line: what was searched, and what was not found."""
    pages = f"{extent.read:,} page{'' if extent.read == 1 else 's'}"
    if not extent.is_settled and extent.failed and not extent.unread:
        parts = [f"Searched {pages}; {extent.failed:,} could not be read in full."]
    elif not extent.is_settled:
        known = f" of at least {extent.read + extent.unread:,}" if extent.unread else ""
        parts = [f"Searched {pages}{known}, not the whole site; each search reads further."]
    elif extent.unread:
        parts = [f"Searched the site's {pages}; {extent.unread:,} could not be read."]
    else:
        parts = [f"Searched the whole site, {pages}."]
    if lacking.words:
        words = ", ".join(word[:40] for word in lacking.words[:_NAMED])
        parts.append(f"{'Nowhere on it' if extent.is_settled else 'Not on those'}: {words}.")
    if not has_passages and extent.is_settled:
        parts.append("So the site has no answer. Check the spelling, or ask in other words.")
    elif not has_passages:
        parts.append("No passage matches yet.")
    return f"[{' '.join(parts)}]"


def content(status: str, passages: list[Passage]) -> str:
    return _GAP.join(filter(None, [status, written(passages)]))


class _Quote(NamedTuple):
    """Part of a stored passage, and whether the parts before and after it were left out."""

    found: Found
    text: str
    lacks_start: bool = False
    lacks_end: bool = False


def choose(found: list[Found], size: int, weigh: Weigh) -> list[Passage]:
    """As many as `written` fits in `size`, best first. Those of one section become one.

    The first few are whole, unless they are very long. Of the others only the gist is given, so
    that more of them fit.
    """
    chosen: list[_Quote] = []
    for each in found[:_CONSIDERED]:
        if each.score < _WEAKEST or any(_repeats(each, other.found) for other in chosen):
            continue
        quote = _gist(each, weigh, _FULL if len(chosen) < _LEADING else _BRIEF)
        over = len(written(_passages([*chosen, quote]))) - size
        if over <= 0:
            chosen.append(quote)
        elif (room := len(quote.text) - over - len(_OMITTED)) >= (_SHORTEST if chosen else 1):
            text = cut(layout_of(quote.text, markdown=True), 0, len(quote.text), room)[0]
            return _passages([*chosen, quote._replace(text=text.rstrip(), lacks_end=True)])
        elif size - len(written(_passages(chosen))) < _SHORTEST:
            break
    return _passages(chosen)


def _gist(found: Found, weigh: Weigh, size: int) -> _Quote:
    """The few sentences or lines that have most of the question."""
    text = found.row.content
    if len(text) <= size * 1.2:
        return _Quote(found, text)
    layout = layout_of(text, markdown=True)
    starts = [0, *(mark.end() for mark in _STARTS.finditer(text, 0, len(text) - size // 2))]
    starts = [s for s in starts if not (frame := layout.frame_around(s)) or s < frame.body_end]
    spans = [(start, end_of_piece(layout, start, len(text), size)) for start in starts]
    start, end = max(spans, key=lambda span: weigh(text[span[0] : span[1]]))
    if not text[end - 3 : end].endswith(("\n", ". ")):  # The sentence is worth finishing.
        following = _STARTS.search(text, end, end + size // 2)
        end = following.end() if following else len(text) if len(text) - end < size // 2 else end
    end = with_example(layout, end, len(text))
    piece = ("" if layout.frame_around(start) else _margin(text, start)) + layout.piece(start, end)
    return _Quote(found, piece.strip("\n").rstrip(), start > 0, end < len(text))


def _margin(text: str, start: int) -> str:
    """For a quote that starts inside a line, so that it stays level with the lines after it."""
    margin = _MARGIN.match(text, text.rfind("\n", 0, start) + 1, start)
    return re.sub("[^>]", " ", margin[0]) if margin else ""


def _repeats(one: Found, other: Found) -> bool:
    """Manuals repeat an option under each command, and some have a copy of every page."""
    ours, theirs = (set(f"{e.row.heading} {e.row.body}".split()) for e in (one, other))
    return len(ours & theirs) >= _SAME * len(ours | theirs)


def _passages(chosen: list[_Quote]) -> list[Passage]:
    sections: dict[tuple[str, str], list[_Quote]] = {}
    for quote in chosen:
        sections.setdefault((quote.found.row.url, quote.found.row.headings), []).append(quote)
    passages = []
    for quotes in sections.values():
        quotes.sort(key=lambda quote: quote.found.row.id)
        first, text = quotes[0].found, dedent(quotes[0].text)
        for before, quote in pairwise(quotes):
            follows = quote.found.row.id == before.found.row.id + 1
            joins = follows and not (before.lacks_end or quote.lacks_start)
            text += (_GAP if joins else _OMITTED) + dedent(quote.text)
        text += _OMITTED.rstrip() if quotes[-1].lacks_end else ""
        passages.append(
            Passage(
                url=first.row.url, title=first.page.title, headings=first.headings, content=text
            )
        )
    return passages


def written(passages: Iterable[Passage]) -> str:
    return _GAP.join(f"## {_path(each)}\n<{each.url}>{_GAP}{each.content}" for each in passages)


def _path(passage: Passage) -> str:
    """The two nearest headings. A lone one, such as "Options", comes under the page's title."""
    titles = [each for each in map(one_line, passage.headings) if each]
    if (title := one_line(passage.title)) and not any(each in title for each in titles):
        titles.insert(0, title)
    shown = dict.fromkeys(titles[-2:])
    short = (t if len(t) <= _LONGEST_HEADING else t[: _LONGEST_HEADING - 1] + "…" for t in shown)
    return escape(" > ".join(short)) or "Untitled"
