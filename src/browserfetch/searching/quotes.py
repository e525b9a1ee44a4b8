"""Fills a length with the best passages, each under its headings and its address. No I/O."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from browserfetch.document.characters import one_line
from browserfetch.document.cuts import cut, end_of_piece, with_example
from browserfetch.document.syntax import escape
from browserfetch.readers.markdown.layout import layout_of
from browserfetch.results import Link, Passage, passage
from browserfetch.searching.ranking import Found
from browserfetch.searching.rows import MAX_PASSAGES, SECTION_SHIFT

_WEAKEST = 0.35
_SAME = 0.8
_LEADING = 2
_FULL, _BRIEF = 1_000, 350
_SHORTEST = 200
_LONGEST_HEADING = 60
_CONSIDERED = 60
GAP = "\n\n"
_OMITTED = "\n\n[…]\n\n"
_STARTS = re.compile(r"\n++(?![> ]*+: )|(?<=[a-z)`])\. (?=[A-Z`])")
_SITE_NAME = re.compile(" [|—·] [^|—·]*$")
_MARGIN = re.compile(r"(?:[ >]|[-+*:] |\d{1,9}[.)] )*+")

Weigh = Callable[[str], float]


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
            text += (GAP if joins else _OMITTED) + dedent(quote.text)
        text += _OMITTED.rstrip() if quotes[-1].lacks_end else ""
        passages.append(
            passage(
                url=first.row.url,
                title=first.page.title,
                headings=_headings(first),
                content=text,
                number=(first.row.id - (first.row.id >> SECTION_SHIFT)) % MAX_PASSAGES,
            )
        )
    return passages


def _headings(found: Found) -> list[str]:
    """The page's title stands for the first heading if it holds that."""
    title, headings = found.page.title, found.headings
    is_repeated = bool(headings) and one_line(headings[0]) in one_line(title)
    return [title, *headings[is_repeated:]] if title else headings


def next_sections(found: list[Found], quoted: list[Passage]) -> Iterator[Link]:
    """The best sections that are not quoted, by title and URL."""
    seen, given = {each.url for each in quoted}, list[Found]()
    for each in found[:_CONSIDERED]:
        is_new = each.row.url not in seen and not any(_repeats(each, it) for it in given)
        if is_new and each.page.is_confirmed:
            seen.add(each.row.url)
            given.append(each)
            yield Link(url=each.row.url, text=_path(_headings(each), nearest=1))


def written(passages: Iterable[Passage]) -> str:
    return GAP.join(
        f"## {escape(_path(each.headings, nearest=2))}\n<{each.url}>{GAP}{each.content}"
        for each in passages
    )


def listed(sections: list[Link]) -> str:
    lines = [f"- {escape(each.text)} <{each.url}>" for each in sections]
    return "\n".join(["Next best:", *lines]) if lines else ""


def _path(headings: list[str], nearest: int) -> str:
    """The page's title without the name of the site, and the nearest headings."""
    first, *rest = [each for each in map(one_line, headings) if each] or ["Untitled"]
    shown = dict.fromkeys([_SITE_NAME.sub("", first), *rest[-nearest:]])
    short = (t if len(t) <= _LONGEST_HEADING else t[: _LONGEST_HEADING - 1] + "…" for t in shown)
    return " > ".join(short)
