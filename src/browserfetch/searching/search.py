"""One search, top to bottom: rank what the index has, read and ask again what is due, and reply.

A passage is quoted only from a page that is fresh by its headers, or was read within `cache_ttl`.
If the site does not answer for a page, the reply gives the age of its stored text.
"""

import json
import time
from contextlib import closing, suppress
from functools import partial

import anyio
from anyio.to_thread import run_sync

from browserfetch.crawling.scope import Scope, key_of, split, start_folder
from browserfetch.document.excerpt.query import Question
from browserfetch.errors import FetchError, Timeout
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.results import PageWarning, SearchResult
from browserfetch.searching import reply
from browserfetch.searching.index import Index, View, as_one_user, is_refusal, prefix_of
from browserfetch.searching.indexes import IndexFailed, IndexFile, translated
from browserfetch.searching.options import SearchOptions, checked_query
from browserfetch.searching.ranking import rank_targets
from browserfetch.searching.reply import Extent
from browserfetch.searching.rows import NOTICE, WEEK, StoredPage, Target
from browserfetch.searching.store import Store
from browserfetch.searching.walks import Explorer, read_on, reading_time

PAGES = 24
"""The most new pages to read for one question."""
ROUND = 12
"""Stored pages to ask about at once, unless more than that are quoted."""
TOLERATED = 0.05
"""The share of its pages that an index may lack, and not try them again in every search."""

_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


async def search(
    pipeline: Pipeline, start: Url, query: object, options: SearchOptions
) -> SearchResult:
    """Raises if the start page is refused, or if it fails and the index has nothing of the site."""
    deadline = anyio.current_time() + reading_time(pipeline, options.timeout)
    question = Question(checked_query(query), options.keywords or "")
    with timed_call("search", start, options.timeout, in_bulk=False) as clock:
        async with screening_errors(pipeline.model, clock):
            question = await reply.with_keywords(pipeline.model, question, deadline)
            result = await as_one_user(
                lambda: _Search(pipeline, start, question, options, deadline).run()
            )
        if pipeline.model is None:
            return result
        with clock.last_steps(), clock.phase("model"):
            return await reply.consult(pipeline.model, result, question.text, options.max_length)


class _Search:
    def __init__(
        self,
        pipeline: Pipeline,
        start: Url,
        question: Question,
        options: SearchOptions,
        deadline: float,
    ) -> None:
        self._pipeline, self._start, self._question = pipeline, start, question
        self._options, self._deadline, self._began = options, deadline, time.time()
        self._is_reading = False

    async def run(self) -> SearchResult:
        own = IndexFile(self._pipeline, self._start, self._options)
        if wider := await run_sync(self._wider_index, own):
            try:
                return await self._run_in(*wider)
            except FetchError as error:
                if not is_refusal(error):
                    raise
        return await self._run_in(own)

    def _wider_index(self, own: IndexFile) -> tuple[IndexFile, str, str] | None:
        """The index of /docs/ also serves /docs/api/, with the pages that this leads to.

        Returns its file, and the `root` and `prefix` with which to read it.
        """
        place = split(self._start)
        scope = Scope(place.origin, start_folder(place, place))
        if own.path.exists() or place.anchor:  # What follows the # may be a key.
            return None
        for file in own.above():
            with suppress(IndexFailed), translated(file.path), closing(file.open()) as store:
                site, page = store.site(), store.page(place.key) or store.page(place.key + "/")
                if not (site and site.finished and page and page.is_read) or site.is_migrated:
                    continue
                is_leaf = [each.id for each in store.targets(prefix_of(scope))] == [page.id]
                prefix = prefix_of((is_leaf and scope.around(split(page.url))) or scope)
                if site.home and prefix.startswith(site.prefix):
                    return file, page.key, prefix
        return None

    async def _run_in(self, file: IndexFile, root: str = "", prefix: str = "") -> SearchResult:
        async def search_in(store: Store, *, is_kept: bool) -> SearchResult:
            with closing(store):
                self._index = await run_sync(Index, store, file.start, file.caller)
                self._index.root, self._index.prefix = root, prefix
                return await self._search(file if is_kept else None)

        try:
            with translated(file.path):
                return await search_in(await run_sync(file.open), is_kept=True)
        except IndexFailed as error:
            result = await search_in(await run_sync(file.stand_in, error), is_kept=False)
            message = f"{error.message} Nothing that this search read was kept."
            warning = PageWarning(code="INDEX_FAILED", message=message)
            return result.model_copy(update={"warnings": [warning, *result.warnings]})

    async def _search(self, file: IndexFile | None) -> SearchResult:
        """`file` is where reading may go on after the reply."""
        index = self._index
        self._tried, warnings = set[str](), list[PageWarning]()
        self._ranked: tuple[object, SearchResult] | None = None
        try:
            with anyio.CancelScope(deadline=self._deadline):
                await self._read()
        except FetchError as error:
            if is_refusal(error) or not any(page.is_confirmed for page in index.view().read):
                raise
            message = f"The site could not be read now, so only its index was used: {error.code}."
            warnings.append(PageWarning(code="REQUEST_FAILED", message=message))
        if index.site is None or not index.site.home:
            raise Timeout(
                f"{self._options.timeout:g} s ran out before the start page was read. "
                "A longer timeout may help."
            )
        view = await run_sync(index.view)
        if view.waiting and file and not warnings:
            exclude = json.loads(index.site.exclude)
            work = partial(read_on, file, self._options, exclude)
            self._is_reading = await self._pipeline.in_background(str(file.path), work)
        return await run_sync(self._reply, view, warnings)

    async def _read(self) -> None:
        """Makes no request if nothing is due, and one round if nothing has changed."""
        index, ttl = self._index, self._pipeline.settings.cache_ttl
        site, view = index.site, await run_sync(index.view)
        due = await run_sync(self._due, view, True)
        lists_are_due = site is None or site.lists_due <= time.time()
        # A start page that leads nowhere may have been an outage's.
        if not (due or view.waiting or lists_are_due or len(view.read) <= 1):
            return
        index.stored = {page.key: page.url for page in view.read}
        if site and site.home:
            index.siblings = bool(site.siblings)
            if site.prefix.startswith(f"{index.start.origin}/") and not site.delay:
                index.early = [page.url for page in due if page.key != site.home]
        exclude = json.loads(site.exclude) if site else []
        options, changes = self._options.for_crawl(sitemaps=False, exclude=exclude), index.changes
        async with index.walk(options, samples=True) as pages:
            explorer, self._tried = Explorer(index, pages), pages.judged
            lists_are_due |= index.start_has_new_links and not (site and site.is_migrated)
            await explorer.read([page.url for page in due if page.key not in self._tried])
            if lists_are_due:
                await explorer.read_lists(self._options.timeout / 4, ttl)
            await explorer.explore(self._question, PAGES)
            # Pages that failed are tried for as long as that changes something.
            while due := await run_sync(
                self._due, await run_sync(index.view), index.changes > changes
            ):
                changes = index.changes
                await explorer.read([page.url for page in due])
            is_done = index.root or (site and site.finished)
            if not (is_done or (await run_sync(index.view)).waiting):
                await run_sync(partial(index.note, finished=time.time()))

    def _is_current(self, page: StoredPage) -> bool:
        ttl = self._pipeline.settings.cache_ttl
        is_fresh = not self._options.fresh and page.is_fresh(ttl)
        return page.is_confirmed and (is_fresh or self._began <= page.read_at <= time.time())

    def _due(self, view: View, with_spares: bool) -> list[StoredPage]:
        """The stored pages to ask for: the start, the quoted ones, and spares to fill the round."""
        if self._index.site is None or not view.pages:
            return []
        result, starts = self._rank(view), {self._index.root, self._index.site.home}
        untried = [page for page in view.pages if page.key not in self._tried]
        stale = [page for page in untried if not self._is_current(page)]
        quoted = _quoted(result) | starts
        due = [page for page in stale if page.key in quoted]
        if not with_spares or view.waiting or len(self._tried) > 2 * PAGES:
            return due
        is_poor = sum(page.has_failed for page in view.pages) > TOLERATED * len(view.pages)
        spares = [
            page
            for page in untried
            if page.doubt == NOTICE or (page.has_failed and is_poor) or page.has_just_gone
        ]
        spares += [page for page in stale if page.doubt or page.has_failed or page.state == "gone"]
        spares.sort(key=lambda page: page.read_at)
        # Under `fresh`, or with no passage to show, any page may be the one that has changed.
        any_page = self._options.fresh or not result.passages
        old = {it.id: it for it in stale if it.is_read and (any_page or it.age > WEEK)}
        if targets := [Target(it.id, it.key, it.url, it.title) for it in old.values()]:
            spares += [
                old[it.id] for it in rank_targets(self._index.store, targets, self._question)
            ]
        return list(dict.fromkeys(due + spares))[: max(len(due), ROUND)]

    def _rank(self, view: View, note: str = "", *, is_final: bool = False) -> SearchResult:
        """A page that was read under another access is dropped if it cannot be read again."""
        index, site = self._index, self._index.site
        assert site
        hidden = {
            p.id for p in view.read if not p.is_confirmed and (is_final or p.key in self._tried)
        }
        pages = [page for page in view.read if page.id not in hidden]
        stored = {page.id for page in view.pages}
        extent = Extent(
            read=len(pages),
            unread=sum(each.id not in stored for each in view.waiting),
            failed=sum(page.has_failed for page in view.pages) + len(hidden) + site.unlisted,
            is_settled=not view.waiting,
            left_out=site.excluded + sum(page.state == "left out" for page in view.pages),
            folder="/" + (index.prefix or site.prefix).split("/", 3)[3],
            is_reading=self._is_reading,
            note=note,
            age=self._age([page for page in pages if page.read_at < self._began]),
        )
        if self._ranked is None or self._ranked[0] != (index.changes, extent):
            size, embed = self._options.max_length, self._pipeline.embedder
            with index.store.transaction():
                result = reply.compose(index.store, pages, self._question, extent, size, embed)
            self._ranked = (index.changes, extent), result
        return self._ranked[1]

    def _reply(self, view: View, warnings: list[PageWarning]) -> SearchResult:
        stale = [page for page in view.read if not self._is_current(page)]
        quoted = _quoted(self._rank(view))
        is_final = any(not page.is_confirmed and page.key in quoted for page in stale)
        quoted = _quoted(self._rank(view, is_final=is_final))
        unchecked, note = [page for page in stale if page.key in quoted], ""
        if unchecked:
            note = (
                f"The site did not confirm these passages, read up to {self._age(unchecked)} ago."
            )
        elif stale:
            note = f"{'Other' if quoted else 'Its'} pages were read up to {self._age(stale)} ago."
        result = self._rank(view, note, is_final=is_final)
        if failed := sum(page.has_failed for page in view.pages):
            message = f"{failed:,} of the site's pages could not be read, or only in part."
            warnings = [*warnings, PageWarning(code="REQUEST_FAILED", message=message)]
        is_old = any(page.age > WEEK for page in stale)
        if unchecked or is_old or (stale and not quoted):
            message = note if unchecked else f"{note} Index the site again."
            warnings = [*warnings, PageWarning(code="INDEX_STALE", message=message)]
        complete = result.complete and not is_old
        return result.model_copy(update={"warnings": warnings, "complete": complete})

    def _age(self, pages: list[StoredPage]) -> str:
        """That of the oldest, in words. Empty if there are none."""
        if not pages:
            return ""
        seconds = max(1, self._began - min(page.read_at for page in pages))
        name, size = next(unit for unit in _UNITS.items() if seconds >= unit[1])
        return f"{int(seconds // size):,} {name}{'s' if seconds >= 2 * size else ''}"


def _quoted(result: SearchResult) -> set[str]:
    """The keys of the passages' pages. An anchor such as #/pets looks like a route."""
    return {key_of(url) for it in result.passages for url in (it.url, it.url.partition("#")[0])}
