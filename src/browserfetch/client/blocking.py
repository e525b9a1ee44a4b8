"""The same calls for code without `async`. They have a thread of their own, so Jupyter is fine."""

import atexit
import os
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, Unpack

from browserfetch.client.calls import Calls, pipeline_of
from browserfetch.client.fetcher import Fetcher, Session
from browserfetch.errors import InvalidOption
from browserfetch.network.dial import Resolver
from browserfetch.network.logins import StorageState
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.rules import Policy
from browserfetch.results import IndexResult, Link, Page, Screenshot, SearchResult, Stats
from browserfetch.settings import Settings
from browserfetch.support.loops import LoopThread

if TYPE_CHECKING:
    import httpx2

    from browserfetch.batching.many import Outcome
    from browserfetch.client.arguments import (
        BatchArguments,
        CrawlArguments,
        FetchArguments,
        IndexArguments,
        MapArguments,
        ScreenshotArguments,
        SearchArguments,
    )
    from browserfetch.crawling.files import Manifest

T = TypeVar("T")


class BlockingIterator(Generic[T]):
    """An async iterator, read without `async`. Its attributes, such as a crawl's, show through."""

    def __init__(self, source: AsyncIterator[T], thread: LoopThread) -> None:
        self._source, self._thread = source, thread

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        async def take() -> T:
            return await anext(self._source)

        try:
            return self._thread.run(take())
        except StopAsyncIteration:
            raise StopIteration from None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)


class BlockingCalls:
    """Each method runs the `Calls` method of the same name on a thread, and waits for it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def fetch(self, url: str, **options: "Unpack[FetchArguments]") -> Page:
        thread, calls = self._running()
        return thread.run(calls.fetch(url, **options))

    def screenshot(self, url: str, **options: "Unpack[ScreenshotArguments]") -> Screenshot:
        thread, calls = self._running()
        return thread.run(calls.screenshot(url, **options))

    def crawl(
        self, url: str, **options: "Unpack[CrawlArguments]"
    ) -> AbstractContextManager[BlockingIterator[Page]]:
        thread, calls = self._running()
        return _iterating(calls.crawl(url, **options), thread)

    def crawl_into(
        self, url: str, folder: str | os.PathLike[str], **options: "Unpack[CrawlArguments]"
    ) -> "Manifest":
        thread, calls = self._running()
        return thread.run(calls.crawl_into(url, folder, **options))

    def search(self, url: str, query: str, **options: "Unpack[SearchArguments]") -> SearchResult:
        thread, calls = self._running()
        return thread.run(calls.search(url, query, **options))

    def index(
        self,
        url: str,
        *,
        progress: Callable[[int, int], None] | None = None,
        **options: "Unpack[IndexArguments]",
    ) -> IndexResult:
        thread, calls = self._running()
        return thread.run(calls.index(url, progress=progress, **options))

    def map(
        self, url: str, query: str | None = None, **options: "Unpack[MapArguments]"
    ) -> list[Link]:
        thread, calls = self._running()
        return thread.run(calls.map(url, query, **options))

    def fetch_many(
        self, urls: Iterable[str], **options: "Unpack[BatchArguments]"
    ) -> "AbstractContextManager[BlockingIterator[Outcome]]":
        thread, calls = self._running()
        return _iterating(calls.fetch_many(urls, **options), thread)

    def ping(self) -> None:
        thread, calls = self._running()
        thread.run(calls.ping())

    def close(self) -> None:
        raise NotImplementedError

    def _running(self) -> tuple[LoopThread, Calls]:
        raise NotImplementedError


class BlockingFetcher(BlockingCalls):
    """Takes the arguments of `Fetcher`, and may be used from several threads at once."""

    _thread: LoopThread | None
    _lock: threading.Lock

    def __init__(
        self,
        policy: Policy | None = None,
        settings: Settings | None = None,
        model: object | None = None,
        resolver: Resolver | None = None,
        http_client: "httpx2.AsyncClient | None" = None,
    ) -> None:
        self._new_fetcher = partial(Fetcher, policy, settings, model, resolver, http_client)
        self._reset()

    def session(self, storage_state: StorageState | None = None) -> "BlockingSession":
        thread, fetcher = self._running()
        return BlockingSession(fetcher.session(storage_state), thread)

    def stats(self) -> Stats:
        return self._fetcher.stats()

    def close(self) -> None:
        self._reset_after_fork()
        with self._lock:
            thread, self._thread = self._thread, None
        atexit.unregister(self.close)
        if thread:
            try:
                thread.run(self._fetcher.aclose())
            finally:
                thread.stop()

    def _reset(self) -> None:
        self._fetcher = self._new_fetcher()
        self._thread = None
        self._lock = threading.Lock()
        self._pid = os.getpid()

    def _reset_after_fork(self) -> None:
        """A forked child has neither the thread nor the browser, and must not close them."""
        if self._pid != os.getpid():
            _inherited.append((self._fetcher, self._thread))
            self._reset()

    def _running(self) -> tuple[LoopThread, Fetcher]:
        self._reset_after_fork()
        with self._lock:
            if self._thread is None:
                self._thread = LoopThread()
                atexit.register(self.close)
            return self._thread, self._fetcher


class BlockingSession(BlockingCalls):
    """Made by `BlockingFetcher.session`."""

    def __init__(self, session: Session, thread: LoopThread) -> None:
        self._session, self._thread = session, thread

    def save(self, path: str | os.PathLike[str]) -> None:
        self._running()[0].run(self._session.save(path))

    def stats(self) -> Stats:
        return self._session.stats()

    def close(self) -> None:
        if not self._thread.loop.is_closed():
            self._thread.run(self._session.aclose())

    def _running(self) -> tuple[LoopThread, Session]:
        if self._thread.loop.is_closed():
            raise InvalidOption("The session's fetcher has been closed. Open another session.")
        return self._thread, self._session


def run_on(calls: BlockingCalls, work: Callable[[Pipeline], Coroutine[Any, Any, T]]) -> T:
    """For the package's own front ends, which need more than the public calls."""
    thread, running = calls._running()

    async def on_thread() -> T:
        return await work(pipeline_of(running))

    return thread.run(on_thread())


_inherited: list[object] = []


@contextmanager
def _iterating(
    opening: AbstractAsyncContextManager[AsyncIterator[T]], thread: LoopThread
) -> Iterator[BlockingIterator[T]]:
    source = thread.run(opening.__aenter__())
    try:
        yield BlockingIterator(source, thread)
    finally:
        thread.run(opening.__aexit__(None, None, None))
