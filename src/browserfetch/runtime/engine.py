"""What a Fetcher owns and all its sessions use: the browser, the workers, the queue, the model."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import anyio

from browserfetch.errors import Busy
from browserfetch.network.permit import Network
from browserfetch.results import Stats
from browserfetch.runtime.cache import ResultCache
from browserfetch.runtime.session import SessionState
from browserfetch.runtime.single_flight import SingleFlight
from browserfetch.settings import Settings
from browserfetch.support.loops import LoopThread, can_run_browser
from browserfetch.support.memos import Memos
from browserfetch.support.tasks import Tasks

if TYPE_CHECKING:
    import httpx2

    from browserfetch.browser.pool import Pool
    from browserfetch.llm.embedding import Embedder
    from browserfetch.llm.model import LanguageModel
    from browserfetch.worker.pool import Workers

T = TypeVar("T")

MEMOS_SHARE = 1 / 4
"""The share of `cache_bytes` that holds parsed style sheets and the like."""


@dataclass(frozen=True)
class Setup:
    """What a Fetcher was made with."""

    network: Network
    settings: Settings
    http_client: "httpx2.AsyncClient | None"
    model: "LanguageModel | None"
    embedder: "Embedder | None"


class Caches:
    """Shares out `cache_bytes`. Nothing in here is bound to an event loop."""

    def __init__(self, setup: Setup) -> None:
        room = setup.settings.cache_bytes
        memos, verdicts = int(room * MEMOS_SHARE), 0
        if setup.model:
            from browserfetch.llm.model import VERDICTS_SHARE

            verdicts = int(room * VERDICTS_SHARE)
        self.memos = Memos(memos)
        self.results = ResultCache(room - memos - verdicts, setup.settings.cache_ttl)


class Engine:
    """The browser, the workers and the calls in flight, all bound to one event loop."""

    def __init__(self, setup: Setup, caches: Caches) -> None:
        self.setup, self.caches, self.results = setup, caches, caches.results
        self.calls = SingleFlight()
        self._background: dict[tuple[object, str], Tasks] = {}
        self._in_flight = 0
        self._pool: Pool | None = None
        self._workers: Workers | None = None

    def pool(self) -> "Pool":
        from browserfetch.browser.pool import Pool  # Playwright is slow to import.

        self._pool = self._pool or Pool(self.setup.settings)
        return self._pool

    def workers(self) -> "Workers":
        from browserfetch.worker.pool import Workers

        self._workers = self._workers or Workers()
        return self._workers

    def stats(self) -> Stats:
        counts = self._pool.counts() if self._pool else {}
        return Stats(in_flight=self._in_flight, cache_bytes=self.results.size, **counts)

    @property
    def is_warm(self) -> bool:
        """Whether a browser or a worker is running, which the next call would have to start."""
        return self.stats().browser_running or bool(self._workers and self._workers.are_running)

    @contextmanager
    def admit(self) -> Iterator[None]:
        """Counts a job as in flight, or refuses it if the queue is full."""
        settings = self.setup.settings
        if self._in_flight >= settings.concurrency + settings.queue_size:
            raise Busy(f"{self._in_flight} fetches are under way (queue_size). Try again shortly.")
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1

    def in_background(
        self, token: object, name: str, work: Callable[[], Coroutine[Any, Any, None]]
    ) -> bool:
        """Starts work that ends with a session, once for each name. Returns whether it runs."""
        if (token, name) not in self._background:
            self._background[token, name] = Tasks()
            self._background[token, name].spawn(work())
        return bool(self._background[token, name])

    async def end_background(self, session: SessionState | None = None) -> None:
        """Ends that work for one session, or for all."""
        for key in [key for key in self._background if not session or key[0] is session.token]:
            await self._background.pop(key, Tasks()).aclose()

    async def end(self, session: SessionState) -> None:
        await self.end_background(session)
        session.closed = True
        await self.calls.cancel(session.token)
        self.results.forget(session.token)
        if self._pool:
            self._pool.close_tabs_of(session.token)
        await session.aclose()

    async def aclose(self) -> None:
        await self.calls.aclose()
        for owned in (self._pool, self._workers, self.setup.model):
            if owned:
                await owned.aclose()


class Engines:
    """Keeps an engine for each event loop that a Fetcher is used on, as by asyncio.run()."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._engines: dict[asyncio.AbstractEventLoop, Engine] = {}
        self._own_loop: LoopThread | None = None
        self.keeps_caches = False
        """Whether the caches of an engine that closes go to the next one."""
        self._handed_on: Caches | None = None

    def on_capable_loop(self, work: Coroutine[Any, Any, T]) -> Coroutine[Any, Any, T]:
        """Leaves `work` on the caller's loop if that can start a browser, or moves it to ours."""
        loop = asyncio.get_running_loop()
        if can_run_browser(loop) or loop is (self._own_loop and self._own_loop.loop):
            return work
        thread = self._own_loop = self._own_loop or LoopThread()

        async def elsewhere() -> T:
            return await asyncio.wrap_future(thread.submit(work))

        return elsewhere()

    def current(self) -> Engine:
        """The engine of the running loop. Call it only in work given to `on_capable_loop`."""
        loop = asyncio.get_running_loop()
        if loop not in self._engines:
            caches, self._handed_on = self._handed_on or Caches(self.setup), None
            self._engines = self.live() | {loop: Engine(self.setup, caches)}
        return self._engines[loop]

    def live(self) -> dict[asyncio.AbstractEventLoop, Engine]:
        return {loop: engine for loop, engine in self._engines.items() if not loop.is_closed()}

    async def aclose(self) -> None:
        async def close() -> None:
            engine = self.current()
            await engine.end_background()
            del self._engines[asyncio.get_running_loop()]
            self._handed_on = engine.caches if self.keeps_caches else None
            await asyncio.shield(engine.aclose())

        with anyio.CancelScope(shield=True):
            await self.on_capable_loop(close())
        if self._own_loop:
            self._own_loop.stop()
            self._own_loop = None
