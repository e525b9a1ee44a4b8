"""Fetches any number of URLs, a few at a time, and gives one outcome for each."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import anyio

from browserfetch.batching.pacing import Pacer
from browserfetch.errors import FetchError, HttpStatus, InvalidOption
from browserfetch.options import FetchOptions, ScreenshotOptions, validate
from browserfetch.policy.urls import parse_typed
from browserfetch.results import Page, Result, Screenshot
from browserfetch.share import Share
from browserfetch.tasks import Tasks

if TYPE_CHECKING:
    from browserfetch.fetcher import Fetcher

Urls = Iterable[str] | AsyncIterable[str]
BatchOptions = FetchOptions | ScreenshotOptions
Fetch = Callable[[str], Coroutine[Any, Any, "Outcome"]]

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
    """Less any user name and password, even if it is no valid URL."""
    return _USER_INFO.sub(r"\1", url) if "@" in (url := str(url)) else url


def options_of(values: Mapping[str, Any], screenshot: bool) -> BatchOptions:
    return validate(ScreenshotOptions, values) if screenshot else validate(FetchOptions, values)


class Batch:
    """What the URLs of one job share in one process."""

    def __init__(self, fetcher: "Fetcher", options: BatchOptions) -> None:
        self._fetcher, self._options = fetcher, options
        self._share, self._pacer = Share(), Pacer()

    async def fetch(self, url: str) -> Outcome:
        try:
            result = await self._pacer.run(parse_typed(url).origin, partial(self._result, url))
        except FetchError as error:
            return Outcome(url=shown(url), error=Problem.of(error))
        return Outcome(url=shown(url), result=result)

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            await self._fetcher._forget(self._share)

    async def _result(self, url: str) -> Page | Screenshot:
        if isinstance(self._options, ScreenshotOptions):
            return await self._fetcher.screenshot(url, **dict(self._options))
        return await self._fetcher._read(parse_typed(url), self._options, share=self._share)


class Outcomes:
    """Outcomes as they come. A URL is taken from the source only when there is room for it."""

    def __init__(self, urls: Urls, fetch: Fetch, room: int) -> None:
        self._fetch, self._tasks = fetch, Tasks()
        self._room = asyncio.Semaphore(room)
        self._finished: asyncio.Queue[asyncio.Task[Outcome] | None] = asyncio.Queue()
        self._owed, self._fed = 0, False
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

    async def _feed(self, urls: Urls) -> None:
        async def start(url: str) -> None:
            self._owed += 1
            self._tasks.spawn(self._fetch(url)).add_done_callback(self._finished.put_nowait)
            await self._room.acquire()

        await self._room.acquire()
        if isinstance(urls, AsyncIterable):
            async for url in urls:
                await start(url)
        else:
            for url in urls:
                await start(url)


@asynccontextmanager
async def fetch_many(
    fetcher: "Fetcher", urls: Urls, *, screenshot: bool = False, **options: Any
) -> AsyncIterator[Outcomes]:
    """The options are those of `fetch` or, with `screenshot`, those of `screenshot`."""
    if isinstance(urls, str | bytes) or not isinstance(urls, Iterable | AsyncIterable):
        raise InvalidOption("urls must be a list or another iterable of URLs. For one, use fetch.")
    async with (
        aclosing(Batch(fetcher, options_of(options, screenshot))) as batch,
        aclosing(Outcomes(urls, batch.fetch, fetcher.settings.concurrency)) as outcomes,
    ):
        yield outcomes
