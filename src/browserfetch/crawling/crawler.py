"""The one walk through a site, which a crawl, an index, a search and a map all take.

It chooses the URLs, and `site.py` asks for them. Pages are fetched side by side but judged in the
order in which they were found. So each has its least depth, and the same site gives the same result
however its answers are timed.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from typing import NamedTuple, Self

from browserfetch.batching.many import Outcome
from browserfetch.crawling.duplicates import Kept, canonical_of, may_be_view, refines
from browserfetch.crawling.memory import Memory, Step, may_be_notice
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import (
    MAX_LINK_LENGTH,
    MAX_URLS,
    PageUrl,
    Scope,
    page_url,
    split,
    start_folder,
)
from browserfetch.crawling.site import SIGNS_OUT, Site
from browserfetch.crawling.sitemaps import listed_pages
from browserfetch.crawling.tokens import signs_out
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import Page
from browserfetch.support.tasks import Tasks
from browserfetch.wholeness import PARTIAL, is_whole

LOOKAHEAD = 8
"""Pages that may wait behind a slow one, for each that is fetched at once."""
VISITS_PER_PAGE = 10
"""Times max_pages: the most URLs to visit, since duplicates and failures can be endless too."""

_LAST_TURN = 2


class _Queued(NamedTuple):
    place: PageUrl
    depth: int = 1
    from_duplicate: bool = False
    may_be_view: bool = False

    @property
    def turn(self) -> int:
        """What may only repeat other pages comes after them: views, then Markdown sources."""
        return 2 if self.place.html_twins else 1 if self.may_be_view else 0


class _Frontier:
    """The URLs that wait for a visit, in the order in which they are taken."""

    def __init__(self) -> None:
        self.overflowed = False
        self._seen: set[str] = set()
        self._queues = [OrderedDict[str, _Queued]() for _ in range(_LAST_TURN + 1)]

    def __len__(self) -> int:
        return sum(map(len, self._queues))

    def add(self, key: str, entry: _Queued) -> bool:
        """Returns whether the URL is new."""
        if key in self._seen:
            return False
        if len(self._seen) >= MAX_URLS or len(entry.place.url) > MAX_LINK_LENGTH:
            self.overflowed = True
            return False
        self._seen.add(key)
        self._queues[entry.turn][key] = entry
        return True

    def strike(self, key: str) -> None:
        """Marks a URL as needing no visit, or no further one."""
        self._seen.add(key)
        for queue in self._queues:
            queue.pop(key, None)

    def take(self, turn: int) -> _Queued | None:
        """Returns the next entry of that turn or an earlier one."""
        queue = next(filter(None, self._queues[: turn + 1]), None)
        return queue.popitem(last=False)[1] if queue else None


class Crawl:
    """An async iterator of a site's pages. Its attributes are final once it is exhausted."""

    def __init__(self, site: Site, first: Step, options: CrawlOptions, memory: Memory) -> None:
        self.failures: list[Outcome] = []
        """Each URL that gave an error, broken links included."""
        self.skipped: dict[str, str] = {}
        self.duplicates: dict[str, str] = {}
        """Each URL that was dropped, with that of the page that it is the same as."""
        self.gaps: list[str] = []
        """Why pages may be missing, other than failures."""
        self.warnings: dict[str, list[str]] = {}
        """The codes of each page that has any."""
        self.remarks: dict[str, str] = {}
        """For the same pages, the warnings with their messages."""
        self.visited = 0
        self.resumed = 0
        """How many of the visits an interrupted run had made."""
        self.judged: set[str] = set()
        """The key of each URL that is done."""
        self.excluded: set[str] = set()
        """The keys of the pages under the start path that the options left out."""
        self.listed: dict[str, PageUrl] | None = None
        """The pages in the sitemaps, once those are read."""
        self.unlisted = 0
        """How many sitemaps could not be read."""
        self.took_siblings = False
        """Whether nothing was below the start page, so that the pages beside it are taken."""
        self.left_folder = False
        """Whether a link led out of the start path, though not out of the site."""
        assert first.page
        self._home = reached = split(first.page.url)
        folder = start_folder(split(first.url), reached)
        self.scope = Scope(
            reached.origin, folder, options.include, options.exclude, options.accepts
        )
        self.site, self.dropped_credentials = site, site.dropped_credentials
        self._options, self._stored = options, memory.stored
        self._first: Step | None = first
        self._frontier, self._tasks = _Frontier(), Tasks()
        self._window: OrderedDict[str, tuple[_Queued, asyncio.Task[Step]]] = OrderedDict()
        self._kept = Kept()
        self._postponed: set[str] = set()
        self._in_part: dict[str, set[str]] = {}
        """Each page that is not whole. If it is only a list that goes on, the keys of its items."""
        self._needs_lists = options.sitemaps and options.depth is None
        self._unasked = list(memory.stored.values()) if options.depth is None else []
        self._ended = self._exhausted = self._has_failed = False

    @property
    def complete(self) -> bool:
        """Whether it has come to its end, with every page that it found read in full."""
        return self._exhausted and not (self.gaps or self._has_failed or self.partial)

    @property
    def partial(self) -> list[str]:
        """The pages that lack something. A cut list lacks nothing if a sitemap has its items."""
        listed = self.listed or {}
        return [
            url
            for url, items in self._in_part.items()
            if 2 * len(items & listed.keys()) <= max(2, len(items)) or len(listed) <= len(items)
        ]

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
        """Started at a leaf, a walk takes the pages beside it, unless `siblings` says no."""
        assert self._first and self._first.page
        if siblings is False or not (wider := self.scope.around(self._home)):
            return
        if siblings is None:
            places = (page_url(link.url) for link in self._first.page.links)
            links = [each for each in places if each and each.is_page]
            has_siblings = any(wider.admits(each) and not self.scope.admits(each) for each in links)
            if self.scope.has_more(links, self._home) or not has_siblings:
                return
            listed = await self.read_lists(wider) if self._needs_lists else {}
            if self.scope.has_more(listed.values(), self._home):
                self.listed = {key: it for key, it in listed.items() if self.scope.admits(it)}
                return
        self.scope, self.took_siblings = wider, True

    async def step(self) -> Step | None:
        """Returns what became of the next URL, or None at the end. The start page comes first."""
        if self._first and not self._ended:
            step, self._first = self._first, None
            return self._note(self._judge(step, _Queued(self._home, 0)))
        if self._needs_lists and not self._ended:
            listed = await self.read_lists(self.scope) if self.listed is None else self.listed
            for key, place in listed.items():
                self._frontier.add(key, _Queued(place))
            self._needs_lists = False
        while not self._ended and self._fill():
            key, (entry, task) = next(iter(self._window.items()))
            step = await asyncio.shield(task)
            if step.page and self._canonical_goes_first(entry, step.page):
                continue
            del self._window[key]
            step = self._judge(step, entry)
            if step.kind == "page" and len(self._kept) >= self._options.max_pages:
                self._stop(f"It stopped at {len(self._kept):,} pages, with more to come")
            elif key not in self.judged:
                return self._note(step)
        if self._frontier.overflowed and not self._ended:
            self.gaps.append(
                f"Links were left out: there were more than {MAX_URLS:,}, "
                f"or some were longer than {MAX_LINK_LENGTH:,} characters."
            )
        self._exhausted |= not self._ended
        self._ended = True
        return None

    async def visit(self, urls: Iterable[str], steps: list[Step]) -> None:
        """Takes these URLs out of turn. `steps` gets those that are done, even at a deadline."""
        entries = [_Queued(split(url)) for url in urls]
        tasks = [self._tasks.spawn(self._fetch(entry.place)) for entry in entries]
        try:
            await asyncio.gather(*map(asyncio.shield, tasks))
        finally:
            for entry, task in zip(entries, tasks, strict=True):
                if task.done() and entry.place.key not in self.judged:
                    steps.append(self._note(self._judge(task.result(), entry)))

    async def read_lists(self, scope: Scope) -> dict[str, PageUrl]:
        """Fills `listed` from the sitemaps and llms.txt."""
        folders, before = dict.fromkeys([self.scope.folder, scope.folder, "/"]), len(self.gaps)
        self.listed = listed = dict[str, PageUrl]()
        async for address in listed_pages(self.site, scope.origin, folders, self.gaps):
            place = page_url(self.site.ids.without(address))
            # One more than the frontier holds, so that it notices.
            if place and len(listed) <= MAX_URLS and self._wants(place, scope):
                listed[place.key] = place
        self.unlisted = len(self.gaps) - before
        return listed

    async def aclose(self) -> None:
        self._ended = True
        await self._tasks.aclose()

    def _fill(self) -> bool:
        """Starts as many fetches as there is room for. Returns whether any is left to judge."""
        # One page beyond max_pages is fetched, to tell a site that was cut from one that just fits.
        room = min(LOOKAHEAD * self.site.width, self._options.max_pages - len(self._kept))
        while len(self._window) < max(room, 1):
            turn = min((each.turn for each, _ in self._window.values()), default=_LAST_TURN)
            if entry := self._frontier.take(turn):
                self._launch(entry)
            elif self._unasked and not self._window:
                for place in filter(None, map(page_url, self._unasked)):
                    if self._wants(place, self.scope):
                        self._frontier.add(place.key, _Queued(place))
                self._unasked = []
            else:
                break
        if self._window and self.visited >= max(1000, VISITS_PER_PAGE * self._options.max_pages):
            self._stop(f"It stopped at {self.visited:,} URLs, few of them new pages")
        return bool(self._window) and not self._ended

    def _launch(self, entry: _Queued) -> None:
        self._window[entry.place.key] = (entry, self._tasks.spawn(self._fetch(entry.place)))

    async def _fetch(self, place: PageUrl) -> Step:
        if twin := self._kept.html_twin(place):
            is_whole_twin = self._kept.is_whole(twin)
            return Step(url=place.url, kind="duplicate", same_as=twin, superseded=is_whole_twin)
        return await self.site.visit(place.url, self.scope)

    def _canonical_goes_first(self, entry: _Queued, page: Page) -> bool:
        """A copy is dropped only once its original is safely there."""
        named = canonical_of(page, split(page.url))
        if named is None or entry.place.key in self._postponed or named.key in self.judged:
            return False
        if not self.scope.admits(named) or named.key == entry.place.key:
            return False
        self._postponed.add(entry.place.key)
        if named.key not in self._window:
            self._frontier.strike(named.key)
            self._launch(_Queued(named, entry.depth))
        self._window.move_to_end(named.key, last=False)
        return True

    def _judge(self, step: Step, entry: _Queued) -> Step:
        """Tells a new page from a duplicate, and follows its links."""
        if (page := step.page) is None:
            return step
        original = self._kept.original(page)
        if original is None:
            # A page that has moved keeps its old file until it has been read in full.
            step.superseded &= bool(page.content) and is_whole(page)
            self._follow(step, page, entry)
            return step
        # A server that answers every path makes endless copies out of one relative link.
        if not (entry.from_duplicate and original.has_same_text):
            self._follow(step, page, entry, from_duplicate=True)
        step.kind, step.page, step.dropped, step.same_as = "duplicate", None, page, original.url
        is_stated = step.superseded or original.by in ("canonical", "view")
        step.superseded = is_stated and self._kept.is_whole(original.url)
        return step

    def _follow(self, step: Step, page: Page, entry: _Queued, from_duplicate: bool = False) -> None:
        """Queues the page's links. Notes them in the step's `links` and `found`."""
        source, logged_in, limit = split(page.url), self.site.logged_in, self._options.depth
        step.links, found = {}, []
        for link in page.links if limit is None or entry.depth < limit else ():
            if (place := page_url(link.url)) is None or not place.is_page:
                continue
            if not self._wants(place, self.scope):
                is_own = place.origin == self.scope.origin
                self.left_folder |= is_own and not self.scope.is_under(place)
            elif logged_in and signs_out(place, link.text):
                if place.key not in self.judged and place.key != source.key:
                    self.skipped[place.url] = SIGNS_OUT
                    self._frontier.strike(place.key)
            # The views of a view multiply without end, and have nothing that it lacks.
            elif not (from_duplicate and refines(place, source)):
                step.links.setdefault(key := place.key, link)
                # With a limit on depth nothing may wait: a page would be found later, so deeper.
                waits = limit is None and may_be_view(place, source)
                if self._frontier.add(key, _Queued(place, entry.depth + 1, from_duplicate, waits)):
                    found.append(place.url)
        step.found = tuple(found)

    def _wants(self, place: PageUrl, scope: Scope) -> bool:
        if not place.is_page or scope.admits(place):
            return place.is_page
        if scope.is_under(place) and len(self.excluded) < MAX_URLS:
            self.excluded.add(place.key)
        return False

    def _note(self, step: Step) -> Step:
        self.visited += 1
        if page := step.page:
            url, codes = split(page.url).url, {each.code for each in page.warnings}
            self._kept.add(page, step.found)
            if codes:
                self.warnings[url] = sorted(codes)
                self.remarks[url] = " ".join(f"{it.code}: {it.message}" for it in page.warnings)
            if not is_whole(page):
                items = {key for key, link in step.links.items() if link.url in page.content}
                self._in_part[url] = items if codes & PARTIAL == {"FEED_CUT"} else set()
        elif step.error:
            self.failures.append(Outcome(url=step.url, error=step.error))
            self._has_failed |= step.kind == "failed"
        elif step.same_as:
            self.duplicates[step.url] = step.same_as
        else:
            self.skipped[step.url] = step.reason
        # A manual may have a page on outages, but it is no dead-end start and has no copies.
        alone = step.dropped if not step.redirected else None
        alone = step.page if self.visited == 1 and not step.links else alone
        if alone and step.keys[0] not in self._stored and may_be_notice(alone):
            self.gaps.append(f"{step.url} looks like an outage notice. Run again later.")
        for key in step.keys:
            self.judged.add(key)
            self._frontier.strike(key)
        return step

    def _stop(self, why: str) -> None:
        self.gaps.append(f"{why}: raise max_pages (--max-pages), or narrow the crawl.")
        self._ended = True
        self._tasks.cancel()


@asynccontextmanager
async def crawl(
    pipeline: Pipeline,
    url: str | Url,
    options: CrawlOptions,
    memory: Memory | None = None,
    *,
    samples: bool = False,
) -> AsyncIterator[Crawl]:
    """Raises if the login or the start page fails. With `samples` only a few pages are read."""
    start, memory = url if isinstance(url, Url) else parse_typed(url), memory or Memory()
    async with (
        pipeline.in_session() as session,
        aclosing(Site(session, start, options, memory, samples)) as site,
        aclosing(Crawl(site, await site.enter(), options, memory)) as pages,
    ):
        await pages.choose_scope(memory.siblings)
        yield pages
