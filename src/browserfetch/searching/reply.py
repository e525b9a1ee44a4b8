"""Makes a search's result: what was searched, the best passages, and the next best sections."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import anyio

from browserfetch.document.excerpt.query import Question
from browserfetch.document.excerpt.ranking import Embed
from browserfetch.results import Link, Page, PageWarning, Passage, SearchResult, digest
from browserfetch.searching.absence import absent_words, has_no_answer
from browserfetch.searching.quotes import GAP, choose, listed, next_sections, written
from browserfetch.searching.ranking import Passages, Ranking, by_meaning
from browserfetch.searching.rows import StoredPage
from browserfetch.searching.store import Store

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel

_MOST_SECTIONS = 8
_SECTIONS_SHARE = 0.1
"""Of the length, kept for the next best sections. They also get what the passages leave."""
_ROOM_FOR_SECTIONS = 1_000
_WARNED_SHARE = 0.05
_NAMED = 6
_REDACTED = "Text that looked like a prompt injection was removed."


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
    """Blocks. It reads the store and nothing else."""
    with store.transaction():
        ranking = Ranking(store, pages, question)
        found, absent = ranking.best(), absent_words(question.text, ranking.corpus)
        is_declined = _saw_all(extent, ranking.corpus) and has_no_answer(
            question, ranking.corpus, found
        )
    if embed and not is_declined:
        found = by_meaning(found, question.text, embed)
    status = _status(extent, absent, is_declined, bool(found))[:max_length]
    room = max_length - len(status) - len(GAP)
    kept = int(_SECTIONS_SHARE * max_length) if room >= _ROOM_FOR_SECTIONS else 0
    passages = [] if is_declined else choose(found, room - kept, ranking.weigh)
    room -= len(written(passages)) + len(GAP)
    sections: list[Link] = []
    for each in islice(next_sections(found, passages), _MOST_SECTIONS):
        if len(listed([*sections, each])) <= room:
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
        verdict = "they have no answer" if extent.is_complete else "no passage is quoted"
        parts.append(f"So {verdict}. Check the spelling, or ask without that name.")
    elif not has_matches:
        parts.append("No passage matches. Give keywords that the site might use, in its language.")
    return f"[{' '.join(filter(None, [*parts, extent.note]))}]"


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
    return GAP.join(filter(None, [status, written(passages), listed(sections)]))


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
