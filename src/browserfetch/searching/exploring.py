"""Reads the few pages of a site that promise most for a question, a round at a time.

Each round is stored before the next is chosen, so what one page says leads on to the next, and a
deadline loses only the round under way.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing

import anyio
from anyio.to_thread import run_sync

from browserfetch.crawling.crawler import Crawl, Earlier
from browserfetch.crawling.frontier import Entry
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import place_of, split
from browserfetch.crawling.sessions import SessionIds
from browserfetch.crawling.site import Site
from browserfetch.crawling.sitemaps import listed_pages
from browserfetch.crawling.steps import Step
from browserfetch.crawling.visits import visit
from browserfetch.document.excerpt.query import Question
from browserfetch.document.model import Document
from browserfetch.errors import Busy
from browserfetch.network.download import Download
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url
from browserfetch.readers.sniff import decode
from browserfetch.readers.text import with_layout
from browserfetch.results import document_of
from browserfetch.searching.entries import Vocabulary, entries_of, language_of_page
from browserfetch.searching.leads import (
    address_lead,
    distinct,
    leads_of,
    lists_contents,
)
from browserfetch.searching.ranking import Ranking, by_promise
from browserfetch.searching.rows import Held, Known, Lead, Target, Visit, is_stale
from browserfetch.searching.store import Store
from browserfetch.searching.visiting import prefix_of, visits_of

REQUESTS = 30
"""For one call by the plain route, with robots.txt, sitemaps and style sheets."""
FEWEST_PAGES = 8
"""That are read however many requests each takes."""
MAX_LISTS = 6
MAX_LISTED = 50_000
CONTENTS_PAGES = 3
LONGEST_LLMS_TXT = 1_000_000


class _Sampled(Site):
    """Asks for only a few sitemaps, and keeps each llms.txt: its links have titles."""

    def __init__(self, pipeline: Pipeline, start: Url, options: CrawlOptions) -> None:
        super().__init__(pipeline, start, options, reads_many=False)
        self.lists: list[Download] = []
        self._downloads = 0

    async def download(self, address: str, limit: int) -> Download:
        self._downloads += 1
        if self._downloads > MAX_LISTS:
            raise Busy(f"Only {MAX_LISTS} sitemaps are read for a search.")
        found = await super().download(address, limit)
        if found.ok and address.endswith("/llms.txt"):
            self.lists.append(found)
        return found


class Explorer:
    """With `passages` false, only links are kept."""

    def __init__(
        self, session: Pipeline, store: Store, start: Url, options: CrawlOptions, *, passages: bool
    ) -> None:
        self.known: Known | None = None
        self.listed: set[str] = set()
        """The keys of the pages that the site's lists named, if they were read in this call."""
        self._store, self._start, self._passages = store, start, passages
        # The sitemaps are read here, and need not be read for the choice of scope too.
        self._options = options.model_copy(update={"sitemaps": False})
        self._site = _Sampled(session, start, self._options)
        self._session, self._requests_before = session, session.requests
        self._tried: set[str] = set()
        self._contents = 0
        self._words = Vocabulary()

    async def enter(self, *, sitemaps: bool = True) -> None:
        """Reads the start page and, unless that was done lately, the sitemaps."""
        first, place = await self._site.enter(), split(self._start)
        async with aclosing(Crawl(self._site, self._start, first, self._options, Earlier())) as it:
            await it.choose_scope(None)
        self._scope, self._ids = it.scope, SessionIds(first)
        await run_sync(self._store.note, Known(place.key, place.url, prefix_of(it.scope)))
        known = next(each for each in await run_sync(self._store.sites) if each.start == place.key)
        await run_sync(self._save, [Step(url=place.url, kind="page", page=first)])
        self.known = known
        if sitemaps and is_stale(known.listed):
            gaps: list[str] = []
            with anyio.move_on_after(self._options.timeout / 4) as patience:
                await self._read_lists(gaps)
            missing = len(gaps) + patience.cancelled_caught
            self.known = known._replace(listed=time.time(), unlisted=missing)
            await run_sync(self._store.note, self.known, "listed", "unlisted")

    async def _read_lists(self, gaps: list[str]) -> None:
        scope, leads = self._scope, list[Lead]()
        folders = dict.fromkeys([scope.folder, "/"])
        try:
            async for address in listed_pages(self._site, scope.origin, folders, gaps):
                place = place_of(self._ids.without(address))
                leads += filter(None, [place and address_lead(place, scope)])
                if len(leads) >= MAX_LISTED:
                    gaps.append(f"The sitemaps list over {MAX_LISTED:,} pages.")
                    break
        finally:
            with anyio.CancelScope(shield=True):
                await run_sync(self._save_lists, leads)

    def _save_lists(self, listed: list[Lead]) -> None:
        for found in self._site.lists:
            document = with_layout(Document(decode(found.body[:LONGEST_LLMS_TXT], "", "text")))
            listed = leads_of(document, found.url.href, self._scope, logged_in=False) + listed
        self.listed = {lead.key for lead in listed}
        self._store.add_leads(listed)

    async def read(self, question: Question, most: int) -> None:
        """Reads up to `most` pages, within `REQUESTS`, and notes it if no other is left."""
        count = 0
        while urls := await run_sync(self._next, question, self._site.width):
            # One is spare, for a style sheet that the next pages may need.
            spare = REQUESTS - 1 - (self._session.requests - self._requests_before)
            room = min(most - count, max(spare, FEWEST_PAGES - count))
            if room <= 0:
                return
            urls = urls[:room]
            count += len(urls)
            steps: list[Step] = []
            try:
                async with asyncio.TaskGroup() as group:
                    for url in urls:
                        group.create_task(self._visit(url, steps.append))
            finally:
                with anyio.CancelScope(shield=True):
                    await run_sync(self._save, sorted(steps, key=lambda s: urls.index(s.url)))
        await run_sync(self._finish)

    async def _visit(self, url: str, done: Callable[[Step], None]) -> None:
        place = place_of(url)
        assert place, "Only places are stored."
        self._tried.add(place.key)
        step = await visit(self._site, self._scope, Entry(place, 1), is_stored=False)
        done(step.model_copy(update={"url": url}))

    def _next(self, question: Question, count: int) -> list[str]:
        """Contents pages, then stale pages that would be quoted, then what links promise."""
        assert self.known
        store, prefix = self._store, self.known.prefix
        held = {page.key: page for page in store.pages(prefix)}
        waiting = [t for t in distinct(store.targets(prefix)) if self._waits(t, held.get(t.key))]
        contents = [*filter(lists_contents, waiting)][: min(count, CONTENTS_PAGES - self._contents)]
        if contents:
            self._contents += len(contents)
            return [each.url for each in contents]
        stale = {key for key, page in held.items() if is_stale(page.read_at)} - self._tried
        quoted = Ranking(store, held.values(), question).best()[:8] if stale else []
        urls = [each.page.url for each in quoted if each.page.key in stale]
        urls += [each.url for each in by_promise(store, waiting, question)[:count]]
        return list(dict.fromkeys(urls))[:count]

    def _waits(self, target: Target, page: Held | None) -> bool:
        if target.key in self._tried:
            return False
        if page is None or page.state in ("failed", "in part") or is_stale(page.read_at):
            return True
        return page.is_read and not page.followed and lists_contents(target)

    def _save(self, steps: list[Step]) -> None:
        visits: list[Visit] = []
        for step in steps:
            visits += visits_of(step)
            if step.page:
                page, logged_in = self._ids.clean(step.page), self._site.logged_in
                self._tried.add(visits[-1].key)
                leads = leads_of(document_of(page), page.url, self._scope, logged_in=logged_in)
                is_new = self._passages and self._store.version(visits[-1].key) != page.version
                entries = entries_of(page, self._words) if is_new else None
                visits[-1] = visits[-1]._replace(
                    entries=entries, leads=leads, language=language_of_page(page)
                )
        self._store.save(visits)

    def _finish(self) -> None:
        """Only if every page's links have been seen is nothing known to be missing."""
        assert self.known
        pages = self._store.pages(self.known.prefix)
        if all(page.followed and not is_stale(page.read_at) for page in pages if page.is_read):
            missing = sum(page.state in ("failed", "in part") for page in pages)
            self.known = self.known._replace(
                finished=time.time(), missing=missing + self.known.unlisted
            )
            self._store.note(self.known, "finished", "missing")
