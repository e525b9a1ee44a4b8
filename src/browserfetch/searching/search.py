"""One search, top to bottom: open the index, read more if it is not all there, rank, and reply."""

import time
from contextlib import closing
from typing import NamedTuple

import anyio
from anyio.to_thread import run_sync

from browserfetch.crawling.scope import Scope, split, start_folder
from browserfetch.document.excerpt.query import Question
from browserfetch.errors import FetchError, PolicyDenied, Timeout
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url, parse
from browserfetch.results import PageWarning, SearchResult
from browserfetch.searching import reply, shelf
from browserfetch.searching.exploring import Explorer
from browserfetch.searching.leads import distinct
from browserfetch.searching.options import SearchOptions, checked_query
from browserfetch.searching.reply import Extent
from browserfetch.searching.rows import Known, is_stale
from browserfetch.searching.store import Store
from browserfetch.searching.visiting import prefix_of, reading_time, session_for

PAGES = 24
"""The most to read for one question."""
TOLERATED = 0.05
"""The share of its pages that an index may lack, and still be searched without reading more."""


class _Question(NamedTuple):
    pipeline: Pipeline
    start: Url
    query: Question
    options: SearchOptions
    deadline: float
    """For reading pages."""


async def search(
    pipeline: Pipeline, start: Url, query: object, options: SearchOptions
) -> SearchResult:
    """Raises if the start page fails and the index has nothing of the site."""
    deadline = anyio.current_time() + reading_time(pipeline, options.timeout)
    asked = Question(checked_query(query), options.keywords or "")
    path = shelf.path_of(pipeline, start, options)
    with timed_call("search", start, options.timeout, in_bulk=False) as clock:
        async with screening_errors(pipeline.model, clock):
            asked = await reply.with_keywords(pipeline.model, asked, deadline)
            question = _Question(pipeline, start, asked, options, deadline)
            try:
                with shelf.translated(path):
                    result = await _search_in(await run_sync(shelf.open_store, path), question)
            except shelf.IndexFailed as error:
                result = await _search_in(await run_sync(shelf.stand_in, path, error), question)
                message = f"{error.message} Nothing that this search read was kept."
                warning = PageWarning(code="INDEX_FAILED", message=message)
                result = result.model_copy(update={"warnings": [warning, *result.warnings]})
        if pipeline.model is None:
            return result
        with clock.last_steps(), clock.phase("model"):
            return await reply.consult(pipeline.model, result, asked.text, options.max_length)


async def _search_in(store: Store, question: _Question) -> SearchResult:
    with closing(store):
        site, warnings = await run_sync(_known, store, question.start), list[PageWarning]()
        if site is None or not await run_sync(_is_settled, store, site):
            site, warnings = await _explore(store, site, question)
        return await run_sync(_answer, store, site, question, warnings)


def _known(store: Store, start: Url) -> Known | None:
    """The site as it was last read. The index of /docs/ also serves /docs/api/."""
    place, sites = split(start), store.sites()
    own = next((each for each in sites if each.start == place.key), None)
    if own and _is_settled(store, own):
        return own
    scope = Scope(place.origin, start_folder(place, place))
    prefix = own.prefix if own else prefix_of(scope)
    for site in sites:
        if prefix.startswith(site.prefix) and _is_settled(store, site):
            below = [page for page in store.pages(prefix) if page.is_read]
            if [page.key for page in below] == [place.key] and (wider := scope.around(place)):
                prefix = max(prefix_of(wider), site.prefix, key=len)
            if below:
                return site._replace(prefix=prefix)
    return own


def _is_settled(store: Store, site: Known) -> bool:
    if is_stale(site.finished):
        return False
    return not site.missing or site.missing <= TOLERATED * len(store.pages(site.prefix))


async def _explore(
    store: Store, site: Known | None, question: _Question
) -> tuple[Known, list[PageWarning]]:
    pipeline, start, query, options, deadline = question
    async with session_for(pipeline, start, options) as session:
        explorer = Explorer(session, store, start, options.for_crawl(), passages=True)
        try:
            with anyio.CancelScope(deadline=deadline):
                await explorer.enter()
                await explorer.read(query, PAGES)
            if explorer.known is None:
                raise Timeout(
                    f"{options.timeout:g} s ran out before the start page was read. "
                    "A longer timeout may help."
                )
        except FetchError as error:
            if site is None or isinstance(error, PolicyDenied):
                raise
            message = f"The site could not be read now, so only its index was used: {error.code}."
            return site, [PageWarning(code="REQUEST_FAILED", message=message)]
    return explorer.known, []


def _answer(
    store: Store, site: Known, question: _Question, warnings: list[PageWarning]
) -> SearchResult:
    query, embed = question.query, question.pipeline.embedder
    with store.transaction():
        pages, settled = store.pages(site.prefix), _is_settled(store, site)
        held = {page.key for page in pages}
        targets = [] if settled else distinct(store.targets(site.prefix))
    read = sum(page.is_read for page in pages)
    failed = sum(page.state in ("failed", "in part") for page in pages)
    unread = max(0, site.missing - failed) if settled else sum(t.key not in held for t in targets)
    extent = Extent(read, unread, settled, failed, folder=split(parse(site.prefix)).path)
    result = reply.compose(store, pages, query, extent, question.options.max_length, embed)
    if failed:
        message = f"{failed:,} of the site's pages could not be read, or only in part."
        warnings = [*warnings, PageWarning(code="REQUEST_FAILED", message=message)]
    if stale := [page.read_at for page in pages if page.is_read and is_stale(page.read_at)]:
        days = int((time.time() - min(stale)) // (24 * 3600))
        message = f"{len(stale):,} pages were read up to {days} days ago. Index the site again."
        warnings = [*warnings, PageWarning(code="INDEX_STALE", message=message)]
    return result.model_copy(update={"warnings": warnings})
