"""The walk through a site.

Pages are fetched side by side but judged in the order in which they were found. So each has its
least depth, and the same site gives the same result however its answers are timed.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self

import anyio

from browserfetch.batching.many import Outcome, Problem
from browserfetch.crawling.duplicates import canonical_of, fingerprint, subject
from browserfetch.crawling.frontier import MAX_LINK_LENGTH, MAX_URLS, Entry, Frontier
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import Place, Scope, key_of, place_of, split, start_folder
from browserfetch.crawling.site import Site
from browserfetch.crawling.sitemaps import listed_pages
from browserfetch.crawling.steps import Step
from browserfetch.errors import FetchError, HttpStatus, UnsupportedContent
from browserfetch.options import validate
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse, parse_typed
from browserfetch.results import Page
from browserfetch.tasks import Tasks
from browserfetch.wholeness import is_whole, says_not_found

LOOKAHEAD = 8
"""Pages that may wait behind a slow one, for each that is fetched at once."""
VISITS_PER_PAGE = 10
"""Times max_pages: the most URLs to visit, since duplicates and failures can be endless too."""

_WALLS = ("LOGIN_WALL", "BOT_CHECK")
_DISALLOWED = "robots.txt disallows it."

Fetched = Page | Step


class Crawl:
    """An async iterator of a site's pages. Its attributes are final once it is exhausted."""

    def __init__(self, site: Site, start: Url, first: Page, options: CrawlOptions) -> None:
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
        self.left_folder = False
        """Whether a link led out of the start path, though not out of the site."""
        reached = split(parse(first.url))
        folder = start_folder(split(start), reached)
        self.scope = Scope(reached.origin, folder, options.include, options.exclude)
        self.dropped_credentials = site.dropped_credentials
        self._site, self._options = site, options
        self._first: tuple[Entry, Page] | None = (Entry(split(start), 0), first)
        self._frontier, self._tasks = Frontier(), Tasks()
        self._window: OrderedDict[str, tuple[Entry, asyncio.Task[Fetched]]] = OrderedDict()
        self._kept: dict[str, tuple[str, str]] = {}
        self._by_content: dict[str, str] = {}
        self._judged: set[str] = set()
        self._postponed: set[str] = set()
        self._unlisted = options.sitemaps and options.depth is None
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

    async def step(self) -> Step | None:
        """What became of the next URL, or None at the end."""
        if self._first and not self._ended:
            (entry, page), self._first = self._first, None
            if entry.place.key not in self._judged:
                return self._note(self._judge(entry, page))
            self._follow(page, 1)
        if self._unlisted and not self._ended:
            async for address in listed_pages(self._site, self.scope, self.gaps):
                self._offer(address, 1)
            self._unlisted = False
        while not self._ended and self._fill():
            key, (entry, task) = next(iter(self._window.items()))
            fetched = await asyncio.shield(task)
            if isinstance(fetched, Page) and self._canonical_goes_first(entry, fetched):
                continue
            del self._window[key]
            step = fetched if isinstance(fetched, Step) else self._judge(entry, fetched)
            if step.kind == "page" and len(self._kept) >= self._options.max_pages:
                self._stop(f"It stopped at {len(self._kept):,} pages, with more to come")
            elif key not in self._judged:
                return self._note(step)
        self._finish()
        return None

    def replay(self, steps: Iterable[Step]) -> None:
        """Takes the steps of an interrupted run as done. What went wrong is tried again."""
        for step in steps:
            for address in step.found:
                self._offer(address, step.depth + 1, step.kind == "duplicate")
            if step.kind == "failed" or (step.page and not is_whole(step.page)):
                self._offer(step.url, step.depth)
            else:
                self._note(step)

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
            only_sources = all(each.place.html_twins for each, _ in self._window.values())
            if (entry := self._frontier.take(only_sources)) is None:
                break
            self._launch(entry)
        if self._window and self.visited >= max(1000, VISITS_PER_PAGE * self._options.max_pages):
            self._stop(f"It stopped at {self.visited:,} URLs, few of them new pages")
        return bool(self._window) and not self._ended

    def _launch(self, entry: Entry) -> None:
        self._window[entry.place.key] = (entry, self._tasks.spawn(self._fetch(entry)))

    async def _fetch(self, entry: Entry) -> Fetched:
        url, depth = entry.place.url, entry.depth
        if twins := [self._kept[key][0] for key in entry.place.html_twins if key in self._kept]:
            return Step(url=url, kind="duplicate", same_as=twins[0])
        try:
            if not await self._site.allows(url):
                return Step(url=url, kind="skipped", reason=_DISALLOWED)
            page = await self._site.page(url)
            reached = split(parse(page.url))
            if not self.scope.admits(reached):
                away = f"It leads out, to {reached.origin}{reached.path}."
                if walls := [each.message for each in page.warnings if each.code in _WALLS]:
                    raise HttpStatus(f"{away} {walls[0]}", 401)
                return Step(url=url, kind="skipped", reason=away)
            if not await self._site.allows(page.url):
                return Step(url=url, kind="skipped", reason=_DISALLOWED)
            if page.images and not page.content:
                raise UnsupportedContent("It is an image.")
            if says_not_found(page):
                raise HttpStatus("The page says that it was not found.", 404)
        except UnsupportedContent as error:
            return Step(url=url, kind="skipped", reason=error.message)
        except FetchError as error:
            problem = Problem.of(error)
            gone = problem.is_gone
            return Step(url=url, kind="broken" if gone else "failed", error=problem, depth=depth)
        return page

    def _canonical_goes_first(self, entry: Entry, page: Page) -> bool:
        """A copy is dropped only once its original is safely there."""
        named = canonical_of(page, split(parse(page.url)))
        if named is None or entry.place.key in self._postponed or named.key in self._judged:
            return False
        if not self.scope.admits(named) or named.key == entry.place.key:
            return False
        self._postponed.add(entry.place.key)
        if named.key not in self._window:
            self._frontier.strike(named.key)
            self._launch(Entry(named, entry.depth))
        self._window.move_to_end(named.key, last=False)
        return True

    def _judge(self, entry: Entry, page: Page) -> Step:
        place = split(parse(page.url))
        # Two login walls, or two pages that are still loading, look alike and are not the same.
        content = fingerprint(page, place) if page.content and is_whole(page) else ""
        same_as = self._original(page, place) or self._by_content.get(content, "")
        # A server that answers every path makes endless copies out of one relative link.
        is_trap = bool(same_as) and entry.from_duplicate and content in self._by_content
        found = [] if is_trap else self._follow(page, entry.depth + 1, bool(same_as))
        step = Step(url=entry.place.url, kind="page", found=tuple(found), depth=entry.depth)
        if same_as:
            return step.model_copy(update={"kind": "duplicate", "same_as": same_as})
        return step.model_copy(
            update={"page": page, "fingerprint": content, "subject": subject(page)}
        )

    def _original(self, page: Page, place: Place) -> str:
        if place.key in self._kept:
            return self._kept[place.key][0]
        named = canonical_of(page, place)
        url, about = self._kept.get(named.key if named else "", ("", ""))
        return url if about == subject(page) else ""

    def _follow(self, page: Page, depth: int, from_duplicate: bool = False) -> list[str]:
        offered = (self._offer(link.url, depth, from_duplicate) for link in page.links)
        return [url for url in offered if url]

    def _offer(self, address: str, depth: int, from_duplicate: bool = False) -> str | None:
        """Queues a URL if it is wanted and new."""
        place, limit = place_of(address), self._options.depth
        if place is None or not place.is_page or (limit is not None and depth > limit):
            return None
        if not self.scope.admits(place):
            self.left_folder |= place.origin == self.scope.origin and not self.scope.is_under(place)
            return None
        return place.url if self._frontier.add(Entry(place, depth, from_duplicate)) else None

    def _note(self, step: Step) -> Step:
        self.visited += 1
        keys = [key_of(step.url)]
        if step.page:
            place = split(parse(step.page.url))
            keys.append(place.key)
            self._kept[place.key] = (place.url, step.subject)
            if step.fingerprint:
                self._by_content[step.fingerprint] = place.url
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
            self._judged.add(key)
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
async def crawl(pipeline: Pipeline, url: str, **options: Any) -> AsyncIterator[Crawl]:
    """Raises if the start page fails. The options are the fields of `CrawlOptions`."""
    start, chosen = parse_typed(url), validate(CrawlOptions, options)
    async with pipeline.in_session() as session:
        site = Site(session, start, chosen)
        async with aclosing(Crawl(site, start, await site.enter(), chosen)) as pages:
            yield pages
