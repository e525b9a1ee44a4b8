"""What a Fetcher owns on one event loop: the deadline, the queue, the cache and the pools."""

import hashlib
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import anyio

from browserfetch.document import Document
from browserfetch.errors import Busy, FetchError, Timeout, UnsupportedContent
from browserfetch.network.client import Client
from browserfetch.network.connections import Connections
from browserfetch.network.credentials import Credentials, logins_version
from browserfetch.network.download import Download
from browserfetch.network.permit import Network, Permit
from browserfetch.options import FetchOptions, ScreenshotOptions, VisitOptions
from browserfetch.pipeline.cache import Cache, Flights
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.reader import Reader
from browserfetch.pipeline.stopwatch import Stopwatch, span
from browserfetch.policy.urls import Url
from browserfetch.reading.characters import visible
from browserfetch.results import Page, Screenshot, Stats
from browserfetch.settings import Settings
from browserfetch.share import Share
from browserfetch.tasks import Tasks

if TYPE_CHECKING:
    import httpx2

    from browserfetch.browser.pool import Pool
    from browserfetch.worker.pool import Workers

_AFTER_READING = {
    "prompt", "section", "pattern", "output_schema", "max_length", "start_index", "version",
    "timeout", "fresh",
}  # fmt: skip
_MAY_DO_BETTER = {"NOT_SETTLED", "NOT_RENDERED", "REQUEST_FAILED"}
_WAITS = {
    "queue": "waiting for a free browser page",
    "download": "waiting for the server",
    "read": "converting the page",
    "model": "waiting for the model",
}

logger = logging.getLogger("browserfetch")


@dataclass(frozen=True)
class Whole:
    """A page before any excerpt is taken."""

    page: Page
    document: Document
    is_markdown: bool

    @property
    def size(self) -> int:
        entries = len(self.page.links) + len(self.page.outline) + len(self.document.anchors)
        pictures = sum(len(each.data) for each in self.page.images)
        return sys.getsizeof(self.page.content) + pictures + 600 * entries + 2000


class Engine:
    def __init__(
        self, network: Network, settings: Settings, own_client: "httpx2.AsyncClient | None"
    ) -> None:
        self._network, self._settings, self._own_client = network, settings, own_client
        self._tasks = Tasks()
        self._cache = Cache[Whole](settings.cache_bytes, settings.cache_ttl)
        self._flights = Flights[Whole](self._tasks)
        self._in_flight = 0
        self._pool: Pool | None = None
        self._workers: Workers | None = None

    def pool(self) -> "Pool":
        from browserfetch.browser.pool import Pool  # Playwright is slow to import.

        self._pool = self._pool or Pool(self._settings)
        return self._pool

    def workers(self) -> "Workers":
        from browserfetch.worker.pool import Workers

        self._workers = self._workers or Workers()
        return self._workers

    def stats(self) -> Stats:
        counts = self._pool.counts() if self._pool else {}
        return Stats(in_flight=self._in_flight, cache_bytes=self._cache.size, **counts)

    def forget(self, share: Share) -> None:
        if self._pool:
            self._pool.forget(share)

    async def aclose(self) -> None:
        self._tasks.cancel()
        await self._tasks.join()
        for owned in (self._pool, self._workers):
            if owned:
                await owned.aclose()

    @contextmanager
    def call(self, kind: str, url: Url, timeout: float) -> Iterator[Stopwatch]:
        """The one deadline, span and log line of a call."""
        clock, outcome = Stopwatch(), "cancelled"
        try:
            with span(kind, {"url.full": url.without_query, "server.address": url.host}):
                with anyio.move_on_after(timeout):
                    yield clock
                    outcome = "ok"
                    return
                doing = _WAITS.get(clock.current, "the page was rendering")
                raise Timeout(f"{timeout:g} s ran out while {doing}. A longer timeout may help.")
        except FetchError as error:
            outcome = error.code
            raise
        except Exception as error:
            outcome = type(error).__name__
            raise UnsupportedContent(
                f"The page met a fault in browserfetch ({outcome}). Please report it; "
                "another render or format option may get round it."
            ) from error
        finally:
            logger.info("%s %s: %s %s", kind, url.without_query, outcome, clock.timings)

    async def whole(
        self, url: Url, options: FetchOptions, clock: Stopwatch, share: Share | None
    ) -> Whole:
        key, deadline = self._key(url, options), anyio.current_time() + options.timeout
        if not options.fresh and (kept := self._cache.get(key)):
            # Later pieces need the same snapshot, but a second try deserves a second chance.
            paging = options.start_index or options.version or options.section or options.prompt
            if paging or not _MAY_DO_BETTER & {each.code for each in kept.page.warnings}:
                return kept

        async def read() -> Whole:
            async with self._job(url, options, deadline, clock, share) as job:
                whole = await _read(job, options)
            if share is None:  # A crawl would only push out what agents are paging through.
                self._cache.put(key, whole, whole.size)
            return whole

        return await self._flights.join(object() if options.fresh else (key, options.timeout), read)

    async def screenshot(
        self, url: Url, options: ScreenshotOptions, clock: Stopwatch
    ) -> Screenshot:
        from browserfetch.pipeline.shooter import shoot

        deadline = anyio.current_time() + options.timeout

        async def take() -> Screenshot:
            async with self._job(url, options, deadline, clock) as job:
                return await shoot(job, options)

        return await Flights[Screenshot](self._tasks).join(None, take)

    async def download(
        self, url: Url, options: VisitOptions, on_behalf_of: Url, limit: int | None
    ) -> Download:
        """A side request such as robots.txt, with the reach of the URL that it is made for."""
        with self.call("download", url, options.timeout) as clock:
            clock.current, deadline = "download", anyio.current_time() + options.timeout

            async def get() -> Download:
                async with self._job(on_behalf_of, options, deadline, clock) as job:
                    return await job.client.get(
                        url, accept="*/*", limit=limit, truncate=bool(limit)
                    )

            return await Flights[Download](self._tasks).join(None, get)

    @asynccontextmanager
    async def _job(
        self,
        url: Url,
        options: VisitOptions,
        deadline: float,
        clock: Stopwatch,
        share: Share | None = None,
    ) -> AsyncIterator[Job]:
        settings = self._settings
        if self._in_flight >= settings.concurrency + settings.queue_size:
            raise Busy(f"{self._in_flight} fetches are under way (queue_size). Try again shortly.")
        self._in_flight += 1
        try:
            credentials = Credentials(url, options.headers, options.cookies, settings)
            with closing(Permit(self._network, url, share.reaches if share else None)) as permit:
                async with aclosing(Connections(self._network, settings)) as connections:
                    client = Client(
                        permit, credentials, settings, connections, None, self._own_client
                    )
                    yield Job(
                        url, deadline, settings, permit, credentials, client, clock,
                        self.pool, self.workers, share,
                    )  # fmt: skip
        finally:
            self._in_flight -= 1

    def _key(self, url: Url, options: FetchOptions) -> str:
        parts = (url.href, url.credentials, options.model_dump(exclude=_AFTER_READING))
        return hashlib.sha256(ascii((parts, logins_version(self._settings))).encode()).hexdigest()


async def _read(job: Job, options: FetchOptions) -> Whole:
    reading = await Reader(job, options).read()
    document = reading.document
    page = Page(
        url=reading.url.href,
        requested_url=job.url.href,
        status=reading.source.status,
        status_text=visible(reading.source.status_text),
        content_type=reading.media_type,
        title=document.title,
        metadata=document.metadata,
        content=document.content,
        images=reading.images,
        links=document.links,
        outline=document.outline,
        via=reading.via,
        total_length=len(document.content),
        version=hashlib.sha256(document.content.encode(errors="replace")).hexdigest()[:16],
        next_url=document.next_url,
        omitted=document.omitted,
        blocked=job.blocked,
        warnings=list(dict.fromkeys(job.warnings + document.warnings)),
    )
    return Whole(page, replace(document, links=[]), reading.is_markdown)
