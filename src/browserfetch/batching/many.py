"""Fetches any number of URLs, a few at a time, and gives one outcome for each."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self

import anyio
from cachetools import LRUCache

from browserfetch.errors import FetchError, HttpStatus, InvalidOption
from browserfetch.options import FetchOptions, ScreenshotOptions, validate
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import parse_typed
from browserfetch.readers.html.selection import check_selectors
from browserfetch.results import Page, Result, Screenshot
from browserfetch.runtime.pacing import Bulk
from browserfetch.support.tasks import Tasks

MAX_WAITING = 10_000
"""URLs that may wait for sites that asked for a pause, while the others go on."""
MAX_ORIGINS = 10_000

Urls = Iterable[str] | AsyncIterable[str]
BatchOptions = FetchOptions | ScreenshotOptions
Wait = Callable[[float], Coroutine[Any, Any, None]]
"""Spends the seconds for which a URL's site has asked to be left alone."""
Fetch = Callable[[str, Wait], Coroutine[Any, Any, "Outcome"]]

_USER_INFO = re.compile(r"(^(?!mailto:)|^[^/?#]*//)[^/?#]*@")


class Problem(Result):
    """A FetchError as data. `status` is set for HTTP_STATUS."""

    code: str
    message: str
    status: int | None = None

    @property
    def is_gone(self) -> bool:
        """Whether the site said that there is no such page."""
        return self.status in (404, 410)

    @classmethod
    def of(cls, error: FetchError) -> Self:
        status = error.status if isinstance(error, HttpStatus) else None
        return cls(code=error.code, message=error.message, status=status)


class Outcome(Result):
    """`url` is as it was given, less any password. One of `result` and `error` is set."""

    url: str
    result: Page | Screenshot | None = None
    error: Problem | None = None


def shown(url: str) -> str:
    """Returns the text without any user name and password, even if it is no valid URL."""
    return _USER_INFO.sub(r"\1", url) if "@" in (url := str(url)) else url


def options_of(values: Mapping[str, Any], screenshot: bool) -> BatchOptions:
    options = validate(ScreenshotOptions, values) if screenshot else validate(FetchOptions, values)
    check_selectors(options)
    return options


class Batch:
    """The URLs of one job in one process, which share a session."""

    def __init__(self, session: Pipeline, options: BatchOptions) -> None:
        self._session, self._options = session, options
        self._counts = LRUCache[str, int](MAX_ORIGINS)

    async def fetch(self, address: str, wait: Wait) -> Outcome:
        loop = asyncio.get_running_loop()  # The pipeline may be running on another.
        bulk = Bulk(
            wait=lambda it: asyncio.wrap_future(asyncio.run_coroutine_threadsafe(wait(it), loop)),
            reads_many=lambda origin: self._counts.get(origin, 0) > 1,
        )
        result: Page | Screenshot
        try:
            url = parse_typed(address)
            self._counts[url.origin] = self._counts.get(url.origin, 0) + 1
            if isinstance(self._options, ScreenshotOptions):
                result = await self._session.screenshot(url, self._options, bulk=bulk)
            else:
                result = await self._session.fetch(url, self._options, bulk=bulk)
        except FetchError as error:
            return Outcome(url=shown(address), error=Problem.of(error))
        return Outcome(url=shown(address), result=result)


class Outcomes:
    """Outcomes as they come. A URL is taken from the source only when there is room for it."""

    def __init__(self, urls: Urls, fetch: Fetch, room: int) -> None:
        self._fetch, self._tasks = fetch, Tasks()
        self._room = asyncio.Semaphore(room)
        self._finished: asyncio.Queue[asyncio.Task[Outcome] | None] = asyncio.Queue()
        self._owed, self._fed, self._waiting = 0, False, 0
        self._feeder = self._tasks.spawn(self._feed(urls))
        self._feeder.add_done_callback(lambda _: self._finished.put_nowait(None))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Outcome:
        while self._owed or not self._fed:
            if task := await self._finished.get():
                self._owed -= 1
                self._room.release()
                return task.result()
            self._fed = True
        if not self._feeder.cancelled():
            self._feeder.result()  # The source's own exception, after all that it did give.
        raise StopAsyncIteration

    async def aclose(self) -> None:
        self._tasks.cancel()
        with anyio.CancelScope(shield=True):
            await self._tasks.join()
        self._owed, self._fed = 0, True

    async def _stand_aside(self, seconds: float) -> None:
        """A URL whose site has asked for a pause leaves its room to the next one meanwhile."""
        if self._waiting >= MAX_WAITING:
            return await anyio.sleep(seconds)
        self._waiting += 1
        self._room.release()
        await anyio.sleep(seconds)
        await self._room.acquire()
        self._waiting -= 1

    async def _feed(self, urls: Urls) -> None:
        async def start(url: str) -> None:
            await self._room.acquire()
            self._owed += 1
            fetching = self._tasks.spawn(self._fetch(url, self._stand_aside))
            fetching.add_done_callback(self._finished.put_nowait)
            # The room is not kept: the source may wait for a URL that needs it after a pause.
            await self._room.acquire()
            self._room.release()

        if isinstance(urls, AsyncIterable):
            async for url in urls:
                await start(url)
        else:
            for url in urls:
                await start(url)


@asynccontextmanager
async def fetch_many(
    pipeline: Pipeline, urls: Urls, *, screenshot: bool = False, **options: Any
) -> AsyncIterator[Outcomes]:
    """The options are those of `fetch` or, with `screenshot`, those of `screenshot`."""
    if isinstance(urls, str | bytes) or not isinstance(urls, Iterable | AsyncIterable):
        raise InvalidOption("urls must be a list or another iterable of URLs. For one, use fetch.")
    chosen = options_of(options, screenshot)
    async with pipeline.in_session() as session:
        batch = Batch(session, chosen)
        async with aclosing(Outcomes(urls, batch.fetch, session.settings.concurrency)) as outcomes:
            yield outcomes
