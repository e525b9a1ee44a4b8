"""The walk through a site.

Pages are fetched side by side but judged in the order in which they were found. So each has its
least depth, and the same site gives the same result however its answers are timed.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import NamedTuple, Self

import anyio

from browserfetch.batching.many import Outcome
from browserfetch.crawling.duplicates import Kept, canonical_of, fingerprint, subject
from browserfetch.crawling.frontier import LAST_TURN, MAX_LINK_LENGTH, MAX_URLS, Entry, Frontier
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.revisits import Revisits
from browserfetch.crawling.scope import Place, Scope, key_of, place_of, split, start_folder
from browserfetch.crawling.sessions import SessionIds, signs_out
from browserfetch.crawling.site import SIGNS_OUT, Site
from browserfetch.crawling.sitemaps import listed_pages
from browserfetch.crawling.steps import Step
from browserfetch.crawling.views import may_be_view, refines
from browserfetch.crawling.visits import visit
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse, parse_typed
from browserfetch.results import Page
from browserfetch.support.tasks import Tasks
from browserfetch.wholeness import is_whole

LOOKAHEAD = 8
"""Pages that may wait behind a slow one, for each that is fetched at once."""
VISITS_PER_PAGE = 10
"""Times max_pages: the most URLs to visit, since duplicates and failures can be endless too."""


class Earlier(NamedTuple):
    """What earlier runs left in the crawl's folder."""

    urls: Sequence[str] = ()
    """The stored pages. Each is asked for, whether or not anything still links to it."""
    siblings: bool | None = None
    revisits: Revisits | None = None


class Crawl:
    """An async iterator of a site's pages. Its attributes are final once it is exhausted."""

    def __init__(
        self, site: Site, start: Url, first: Page, options: CrawlOptions, earlier: Earlier
    ) -> None:
        self.failures: list[Outcome] = []
        """Each URL that gave an error, broken links included."""
        self.skipped: dict[str, str] = {}
        self.duplicates: dict[str, str] = {}
        """Each URL that was dropped, with that of the page that it is the same as."""
        self.gaps: list[str] = []
        """Why pages may be missing, other than failures."""
        self.warnings: dict[str, list[str]] = {}
        """The codes of each page that has any."""
        self.visited = 0
        self.resumed = 0
        """How many of the visits an interrupted run had made."""
        self.judged: set[str] = set()
        """The key of each URL that is done."""
        self.took_siblings = False
        """Whether nothing was below the start page, so that the pages beside it are taken."""
        self.left_folder = False
        """Whether a link led out of the start path, though not out of the site."""
        reached = split(parse(first.url))
        folder = start_folder(split(start), reached)
        self.scope = Scope(
            reached.origin, folder, options.include, options.exclude, options.accepts
        )
        self.dropped_credentials = site.dropped_credentials
        self._site, self._options = site, options
        self._ids = SessionIds(first)
        asked = split(parse(self._ids.without(start.href)))
        self._first: Step | None = Step(url=asked.url, kind="page", page=self._ids.clean(first))
        self._frontier, self._tasks = Frontier(), Tasks()
        self._window: OrderedDict[str, tuple[Entry, asyncio.Task[Step]]] = OrderedDict()
        self._kept = Kept()
        self._postponed: set[str] = set()
        self._listed: list[Place] | None = None
        """The pages in the sitemaps, from when those are read until the pages are queued."""
        self._unlisted = options.sitemaps and options.depth is None
        self._stored = {key_of(url) for url in earlier.urls}
        self._unasked = earlier.urls if options.depth is None else ()
        self._ended = self._exhausted = self._lacks_pages = False

    @property
    def complete(self) -> bool:
        """Whether it has come to its end, with every page that it found read in full."""
        return self._exhausted and not (self.gaps or self._lacks_pages)

    @property
    def count(self) -> int:
        return len(self._kept)

    @property
    def waiting(self) -> int:
        return len(self._frontier) + len(self._window)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Page:
        while step := await self.step():
            if step.page:
                return step.page
        raise StopAsyncIteration

    async def choose_scope(self, siblings: bool | None) -> None:
        """Started at a leaf, a crawl takes the pages beside it, unless `siblings` says no."""
        assert self._first and self._first.page
        leaf = split(parse(self._first.page.url))
        if siblings is False or not (wider := self.scope.around(leaf)):
            return
        if siblings is None:
            places = (place_of(link.url) for link in self._first.page.links)
            links = [each for each in places if each and each.is_page]
            has_siblings = any(wider.admits(each) and not self.scope.admits(each) for each in links)
            if self.scope.has_more(links, leaf) or not has_siblings:
                return
            self._listed = await self._list(wider) if self._unlisted else []
            if self.scope.has_more(self._listed, leaf):
                return
        self.scope, self.took_siblings = wider, True

    async def step(self) -> Step | None:
        """What became of the next URL, or None at the end."""
        if self._first and self._first.page and not self._ended:
            step, page, self._first = self._first, self._first.page, None
            if key_of(step.url) not in self.judged:
                return self._note(self._judge(step, page))
            self._follow(page, 1)
        if self._unlisted and not self._ended:
            for place in await self._list(self.scope) if self._listed is None else self._listed:
                self._offer(Entry(place, 1))
            self._listed, self._unlisted = None, False
        while not self._ended and self._fill():
            key, (entry, task) = next(iter(self._window.items()))
            step = await asyncio.shield(task)
            if step.page and self._canonical_goes_first(entry, step.page):
                continue
            del self._window[key]
            if step.page:
                step = self._judge(step, step.page, entry.from_duplicate)
            if step.kind == "page" and len(self._kept) >= self._options.max_pages:
                self._stop(f"It stopped at {len(self._kept):,} pages, with more to come")
            elif key not in self.judged:
                return self._note(step)
        self._finish()
        return None

    def replay(self, steps: Iterable[Step]) -> None:
        """Takes the steps of an interrupted run as done. What went wrong is tried again."""
        for step in steps:
            source = place_of(step.page.url if step.page else step.url)
            for place in filter(None, map(place_of, step.found)):
                self._offer(self._entry(place, step.depth + 1, source, step.kind == "duplicate"))
            if step.kind != "failed" and (step.page is None or is_whole(step.page)):
                self._note(step)
            elif again := place_of(step.url):
                self._offer(Entry(again, step.depth))
        self.resumed = self.visited

    async def aclose(self) -> None:
        self._ended = True
        self._tasks.cancel()
        with anyio.CancelScope(shield=True):
            await self._tasks.join()

    def _fill(self) -> bool:
        """Starts as many fetches as there is room for. Returns whether any is left to judge."""
        # One page beyond max_pages is fetched, to tell a site that was cut from one that just fits.
        room = min(LOOKAHEAD * self._site.width, self._options.max_pages - len(self._kept))
        while len(self._window) < max(room, 1):
            turn = min((each.turn for each, _ in self._window.values()), default=LAST_TURN)
            if entry := self._frontier.take(turn):
                self._launch(entry)
            elif self._unasked and not self._window:
                for place in filter(None, map(place_of, self._unasked)):
                    self._offer(Entry(place, 1), is_link=False)
                self._unasked = ()
            else:
                break
        if self._window and self.visited >= max(1000, VISITS_PER_PAGE * self._options.max_pages):
            self._stop(f"It stopped at {self.visited:,} URLs, few of them new pages")
        return bool(self._window) and not self._ended

    def _launch(self, entry: Entry) -> None:
        self._window[entry.place.key] = (entry, self._tasks.spawn(self._fetch(entry)))

    async def _fetch(self, entry: Entry) -> Step:
        if twin := self._kept.html_twin(entry.place):
            is_whole_twin = self._kept.is_whole(twin)
            return Step(
                url=entry.place.url, kind="duplicate", same_as=twin, superseded=is_whole_twin
            )
        step = await visit(self._site, self.scope, entry, is_stored=entry.place.key in self._stored)
        return step.model_copy(update={"page": self._ids.clean(step.page)}) if step.page else step

    async def _list(self, scope: Scope) -> list[Place]:
        folders = dict.fromkeys([self.scope.folder, scope.folder, "/"])
        listed: dict[Place, None] = {}
        async for address in listed_pages(self._site, scope.origin, folders, self.gaps):
            place = place_of(self._ids.without(address))
            # One more than the frontier holds, so that it notices.
            if place and place.is_page and scope.admits(place) and len(listed) <= MAX_URLS:
                listed[place] = None
        return list(listed)

    def _canonical_goes_first(self, entry: Entry, page: Page) -> bool:
        """A copy is dropped only once its original is safely there."""
        named = canonical_of(page, split(parse(page.url)))
        if named is None or entry.place.key in self._postponed or named.key in self.judged:
            return False
        if not self.scope.admits(named) or named.key == entry.place.key:
            return False
        self._postponed.add(entry.place.key)
        if named.key not in self._window:
            self._frontier.strike(named.key)
            self._launch(Entry(named, entry.depth))
        self._window.move_to_end(named.key, last=False)
        return True

    def _judge(self, step: Step, page: Page, from_duplicate: bool = False) -> Step:
        place = split(parse(page.url))
        content = fingerprint(page, place)
        original = self._kept.original(page, place, content)
        if original is None:
            found = self._follow(page, step.depth + 1)
            told = {"found": found, "fingerprint": content, "subject": subject(page)}
            # A page that has moved keeps its old file until it has been read in full.
            return step.model_copy(update=told | {"superseded": step.superseded and bool(content)})
        # A server that answers every path makes endless copies out of one relative link.
        is_trap = from_duplicate and self._kept.has_content(content)
        found = () if is_trap else self._follow(page, step.depth + 1, from_duplicate=True)
        is_word = step.superseded or original.by in ("canonical", "view")
        return step.model_copy(
            update={
                "kind": "duplicate",
                "page": None,
                "found": found,
                "same_as": original.url,
                "superseded": is_word and self._kept.is_whole(original.url),
            }
        )

    def _follow(self, page: Page, depth: int, from_duplicate: bool = False) -> tuple[str, ...]:
        """Queues the page's links, and returns those that were wanted and new."""
        source, found, logged_in = split(parse(page.url)), [], self._site.logged_in
        for link in page.links:
            if (place := place_of(link.url)) is None:
                continue
            if logged_in and self.scope.admits(place) and signs_out(place, link.text):
                if place.key not in self.judged and place.key != source.key:
                    self.skipped[place.url] = SIGNS_OUT
                    self._frontier.strike(place.key)
            # The views of a view multiply without end, and have nothing that it lacks.
            elif from_duplicate and refines(place, source):
                continue
            elif self._offer(self._entry(place, depth, source, from_duplicate)):
                found.append(place.url)
        return tuple(found)

    def _entry(self, place: Place, depth: int, source: Place | None, from_duplicate: bool) -> Entry:
        # With a limit on depth, nothing may wait: a page would be found later, and so deeper.
        waits = self._options.depth is None and source is not None and may_be_view(place, source)
        return Entry(place, depth, from_duplicate, waits)

    def _offer(self, entry: Entry, is_link: bool = True) -> bool:
        """Queues a URL if it is wanted and new."""
        place, limit = entry.place, self._options.depth
        if not place.is_page or (limit is not None and entry.depth > limit):
            return False
        if not self.scope.admits(place):
            is_beside = place.origin == self.scope.origin and not self.scope.is_under(place)
            self.left_folder |= is_link and is_beside
            return False
        return self._frontier.add(entry)

    def _note(self, step: Step) -> Step:
        self.visited += 1
        keys = [key_of(step.url)]
        if step.page:
            place = split(parse(step.page.url))
            keys.append(place.key)
            self._kept.add(step, step.page, place)
            if step.page.warnings:
                self.warnings[place.url] = sorted({each.code for each in step.page.warnings})
            self._lacks_pages |= not is_whole(step.page)
        elif step.error:
            self.failures.append(Outcome(url=step.url, error=step.error))
            self._lacks_pages |= step.kind == "failed"
        elif step.same_as:
            self.duplicates[step.url] = step.same_as
        else:
            self.skipped[step.url] = step.reason
        for key in keys:
            self.judged.add(key)
            self._frontier.strike(key)
        return step

    def _stop(self, why: str) -> None:
        self.gaps.append(f"{why}: raise max_pages (--max-pages), or narrow the crawl.")
        self._ended = True
        self._tasks.cancel()

    def _finish(self) -> None:
        if self._frontier.overflowed and not self._ended:
            self.gaps.append(
                f"Links were left out: there were more than {MAX_URLS:,}, "
                f"or some were longer than {MAX_LINK_LENGTH:,} characters."
            )
        self._exhausted |= not self._ended
        self._ended = True


@asynccontextmanager
async def crawl(
    pipeline: Pipeline, url: str, options: CrawlOptions, earlier: Earlier | None = None
) -> AsyncIterator[Crawl]:
    """Raises if the login or the start page fails."""
    start, earlier = parse_typed(url), earlier or Earlier()
    async with pipeline.in_session() as session:
        site = Site(session, start, options, earlier.revisits)
        async with aclosing(Crawl(site, start, await site.enter(), options, earlier)) as pages:
            await pages.choose_scope(earlier.siblings)
            yield pages
