"""Makes a search's result: what was searched, the best passages, and the next best sections."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

import anyio

from browserfetch.document.characters import one_line
from browserfetch.document.cuts import cut, end_of_piece, with_example
from browserfetch.document.excerpt.query import Embed, Question
from browserfetch.document.syntax import escape
from browserfetch.readers.markdown import layout_of
from browserfetch.results import Link, Page, PageWarning, Passage, SearchResult, digest, passage
from browserfetch.searching.absence import absent_words, has_no_answer
from browserfetch.searching.ranking import Found, Passages, Ranking, by_meaning
from browserfetch.searching.rows import MAX_PASSAGES, SECTION_SHIFT, StoredPage
from browserfetch.searching.store import Store

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel

_WEAKEST = 0.35
_SAME = 0.8
_LEADING = 2
_FULL, _SHARED = 1_000, 1_200
_SHORTEST = 200
_LONGEST_HEADING = 60
_CONSIDERED = 60
_GAP = "\n\n"
_OMITTED = "\n\n[…]\n\n"
_STARTS = re.compile(r"\n++(?![> ]*+: )|(?<=[a-z)`])\. (?=[A-Z`])")
_SITE_NAME = re.compile(" [|—·] [^|—·]*$")
_MARGIN = re.compile(r"(?:[ >]|[-+*:] |\d{1,9}[.)] )*+")
_MOST_SECTIONS = 8
_SECTIONS_SHARE = 0.1
"""The share of the reply kept for the next best sections. They also get what the passages leave."""
_ROOM_FOR_SECTIONS = 1_000
_WARNED_SHARE = 0.05
_NAMED = 6
_REDACTED = "Text that looked like a prompt injection was removed."

Weigh = Callable[[str], float]


class Extent(NamedTuple):
    """How much of a site has been read, in pages."""

    read: int
    unread: int = 0
    is_settled: bool = False
    """Whether the site has been read, but perhaps for a few pages that failed."""
    failed: int = 0
    """Those that were tried, and gave nothing or only a part."""
    left_out: int = 0
    """Those that `exclude` or robots.txt kept out."""
    folder: str = "/"
    is_reading: bool = False
    """Whether reading goes on after the reply."""
    note: str = ""
    """Ends the first line."""
    age: str = ""
    """That of the oldest page, such as "2 minutes", unless all were read for this question."""

    @property
    def is_complete(self) -> bool:
        return self.is_settled and not (self.unread or self.failed or self.left_out)


def compose(
    store: Store,
    pages: Iterable[StoredPage],
    question: Question,
    extent: Extent,
    max_length: int,
    embed: Embed | None = None,
) -> SearchResult:
    """Ranks and quotes the pages. It blocks, and reads nothing but the store."""
    with store.transaction():
        ranking = Ranking(store, pages, question)
        found, absent = ranking.best(), absent_words(question.text, ranking.corpus)
        is_declined = _saw_all(extent, ranking.corpus) and has_no_answer(
            question, ranking.corpus, found
        )
    if embed and not is_declined:
        found = by_meaning(found, question.text, embed)
    status = _status(extent, absent, is_declined, bool(found))[:max_length]
    room = max_length - len(status) - len(_GAP)
    kept = int(_SECTIONS_SHARE * max_length) if room >= _ROOM_FOR_SECTIONS else 0
    passages = [] if is_declined else choose(found, room - kept, ranking.weigh)
    room -= len(written(passages)) + len(_GAP)
    sections: list[Link] = []
    for each in islice(_next_sections(found, passages), _MOST_SECTIONS):
        if len(_listed([*sections, each])) <= room:
            sections.append(each)
    return SearchResult(
        content=_content(status, passages, sections),
        passages=passages,
        pages_read=extent.read,
        complete=extent.is_complete,
        next_best=sections,
    )


def _saw_all(extent: Extent, corpus: Passages) -> bool:
    """Whether every page gave its text. In a large manual a few always do so with a warning."""
    warned = sum(page.state == "in part" for page in corpus.pages.values())
    allowed = warned if warned <= _WARNED_SHARE * extent.read else 0
    return extent._replace(failed=max(0, extent.failed - allowed)).is_complete


def _status(extent: Extent, absent: list[str], is_declined: bool, has_matches: bool) -> str:
    """The first line: what was searched, and what was not found."""
    parts = [_searched(extent)]
    if absent:
        parts.append(f"Not in their main content: {', '.join(w[:40] for w in absent[:_NAMED])}.")
    if is_declined:
        verdict = "that content has no answer" if extent.is_complete else "no passage is quoted"
        parts.append(f"So {verdict}. Check the name; menus and footers are not searched.")
    elif not has_matches:
        parts.append("No passage matches. Give keywords that the site might use, in its language.")
    if extent.note or (extent.age and (absent or not has_matches)):
        parts.append(extent.note or f"They were read up to {extent.age} ago.")
    return f"[{' '.join(parts)}]"


def _searched(extent: Extent) -> str:
    pages = f"{extent.read:,} page{'' if extent.read == 1 else 's'}"
    under = "" if extent.folder == "/" else f" under {extent.folder[:60]}"
    if extent.is_complete:
        every = "the" if extent.read == 1 else "all"
        return (
            f"Searched {every} {pages}{under}." if under else f"Searched the whole site, {pages}."
        )
    gaps, failed = [], extent.failed
    if extent.is_settled:
        failed += extent.unread
    elif extent.unread or not failed:
        pages += f" of at least {extent.read + extent.unread:,}" if extent.unread else ""
        further = "reading goes on, so ask again" if extent.is_reading else ""
        gaps.append(further or "each search reads further")
    if failed:
        gaps.append(f"{failed:,} could not be read in full")
    if extent.left_out:
        gaps.append(f"{extent.left_out:,} left out by exclude or robots.txt")
    return "; ".join([f"Searched {pages}{under}", *gaps]) + "."


def _content(status: str, passages: list[Passage], sections: list[Link]) -> str:
    return _GAP.join(filter(None, [status, written(passages), _listed(sections)]))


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
        quote = _gist(each, weigh, _size(len(chosen)))
        over = len(written(_passages([*chosen, quote]))) - size
        if over <= 0:
            chosen.append(quote)
        elif (room := len(quote.text) - over - len(_OMITTED)) >= (_SHORTEST if chosen else 1):
            text = cut(layout_of(quote.text), 0, len(quote.text), room)[0]
            return _passages([*chosen, quote._replace(text=text.rstrip(), lacks_end=True)])
        elif size - len(written(_passages(chosen))) < _SHORTEST:
            break
    return _passages(chosen)


def _size(before: int) -> int:
    """The length of a quote that has `before` others ahead of it. Later ones are shorter."""
    return _FULL if before < _LEADING else max(_SHORTEST, _SHARED // (before + 1))


def _gist(found: Found, weigh: Weigh, size: int) -> _Quote:
    """The few sentences or lines that have most of the question."""
    text = found.row.content
    if len(text) <= size * 1.2:
        return _Quote(found, text)
    layout = layout_of(text)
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
    """The indentation that keeps a quote from inside a line level with the lines after it."""
    margin = _MARGIN.match(text, text.rfind("\n", 0, start) + 1, start)
    return re.sub("[^>]", " ", margin[0]) if margin else ""


def _repeats(one: Found, other: Found) -> bool:
    """Manuals repeat an option under each command, and some have a copy of every page."""
    ours, theirs = (set(f"{e.row.heading} {e.row.body}".split()) for e in (one, other))
    return len(ours & theirs) >= _SAME * len(ours | theirs)


def _passages(chosen: list[_Quote]) -> list[Passage]:
    sections: dict[tuple[str, ...], list[_Quote]] = {}
    for quote in chosen:
        sections.setdefault((quote.found.row.url, *quote.found.row.headings), []).append(quote)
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
    title, headings = found.page.title, found.row.headings
    is_repeated = bool(headings) and one_line(headings[0]) in one_line(title)
    return [title, *headings[is_repeated:]] if title else headings


def _next_sections(found: list[Found], quoted: list[Passage]) -> Iterator[Link]:
    """The best sections that are not quoted, by title and URL."""
    seen, given = {each.url for each in quoted}, list[Found]()
    for each in found[:_CONSIDERED]:
        is_new = each.row.url not in seen and not any(_repeats(each, it) for it in given)
        if is_new and each.page.is_confirmed:
            seen.add(each.row.url)
            given.append(each)
            yield Link(url=each.row.url, text=_path(_headings(each)))


def written(passages: Iterable[Passage]) -> str:
    return _GAP.join(
        f"## {escape(_path(each.headings))}\n<{each.url}>{_GAP}{each.content}" for each in passages
    )


def _listed(sections: list[Link]) -> str:
    lines = [f"- {escape(each.text)} <{each.url}>" for each in sections]
    return "\n".join(["Next best:", *lines]) if lines else ""


def _path(headings: list[str]) -> str:
    """The page's title without the name of the site, and the nearest headings."""
    first, *rest = [each for each in map(one_line, headings) if each] or ["Untitled"]
    # The nearest heading comes alone if it is long enough to say what it is about.
    near = rest[-1:] if len("".join(rest[-1:])) > _LONGEST_HEADING // 3 else rest[-2:]
    shown = dict.fromkeys([_SITE_NAME.sub("", first), *near])
    short = (t if len(t) <= _LONGEST_HEADING else t[: _LONGEST_HEADING - 1] + "…" for t in shown)
    return " > ".join(short)


async def with_keywords(
    model: "LanguageModel | None", question: Question, deadline: float
) -> Question:
    """A model supplies keywords if the caller gave none. It has half the time until `deadline`."""
    if model and not question.keywords:
        with anyio.move_on_after((deadline - anyio.current_time()) / 2):
            return question._replace(keywords=await model.keywords(question.text))
    return question


async def consult(
    model: "LanguageModel", result: SearchResult, query: str, size: int
) -> SearchResult:
    """The model screens all that the site wrote of a result, and answers from its passages."""
    texts = [text for p in result.passages for text in (p.url, p.title, *p.headings, p.content)]
    texts += [text for each in result.next_best for text in (each.url, each.text)]
    if cleaned := await model.screen_texts(texts):
        passages = [_cleaned(each, cleaned) for each in result.passages if each.url not in cleaned]
        sections = [it for it in result.next_best if not cleaned.keys() & {it.url, it.text}]
        status = result.content.partition("\n")[0]
        result = result.model_copy(
            update={
                "content": _content(status, passages, sections)[:size],
                "passages": passages,
                "next_best": sections,
                "warnings": [*result.warnings, PageWarning(code="REDACTED", message=_REDACTED)],
            }
        )
    if not result.passages:
        return result
    url = result.passages[0].url
    page = Page(url=url, requested_url=url, status=200, content=written(result.passages))
    return result.model_copy(update={"answer": await model.answer(page, query, None)})


def _cleaned(passage: Passage, cleaned: dict[str, str]) -> Passage:
    title, content, *headings = (
        cleaned.get(text, text) for text in (passage.title, passage.content, *passage.headings)
    )
    changes = {"title": title, "headings": headings, "content": content, "hash": digest(content)}
    return passage.model_copy(update=changes)
