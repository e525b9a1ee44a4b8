"""What a Fetcher owns and all its sessions use: the browser, the workers, the queue, the model."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import anyio

from browserfetch.errors import Busy, InvalidOption
from browserfetch.network.client import Client
from browserfetch.network.credentials import Credentials
from browserfetch.network.logins import Logins
from browserfetch.network.permit import Network, Permit
from browserfetch.options import VisitOptions
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.stopwatch import Stopwatch, own_faults
from browserfetch.policy.urls import Url
from browserfetch.results import Stats
from browserfetch.runtime.cache import ResultCache
from browserfetch.runtime.pacing import Attempt, Bulk
from browserfetch.runtime.session import SessionState
from browserfetch.runtime.single_flight import SingleFlight
from browserfetch.settings import Settings
from browserfetch.support.devices import device_named
from browserfetch.support.loops import LoopThread, can_run_browser
from browserfetch.support.memos import Memos

if TYPE_CHECKING:
    import httpx2

    from browserfetch.browser.pool import Pool
    from browserfetch.llm.embedding import Embedder
    from browserfetch.llm.model import LanguageModel
    from browserfetch.worker.pool import Workers

T = TypeVar("T")

MEMOS_SHARE = 1 / 4
"""Of `cache_bytes`."""


@dataclass(frozen=True)
class Setup:
    """What a Fetcher was made with."""

    network: Network
    settings: Settings
    http_client: "httpx2.AsyncClient | None"
    model: "LanguageModel | None"
    embedder: "Embedder | None"


@dataclass(frozen=True)
class Call:
    """One call of the API. With no `session`, each attempt is a session of its own."""

    url: Url
    options: VisitOptions
    session: SessionState | None
    clock: Stopwatch
    bulk: Bulk | None = None

    @property
    def token(self) -> object:
        return self.session and self.session.token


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
    """Bound to one event loop."""

    def __init__(self, setup: Setup, caches: Caches) -> None:
        self.setup, self.caches, self.results = setup, caches, caches.results
        self.calls = SingleFlight()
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

    async def run(
        self, call: Call, attempt: Attempt, work: Callable[[Job], Awaitable[T]], key: Any = None
    ) -> T:
        """Does the work as a job, by the attempt's deadline. Calls with one `key` share the job."""

        async def as_job() -> T:
            with own_faults():
                async with self._job(call, attempt) as job:
                    return await work(job)

        with call.clock.until(attempt.deadline):
            return await self.calls.run(key, as_job, call.token, attempt.deadline)

    async def end(self, session: SessionState) -> None:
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

    @asynccontextmanager
    async def _job(self, call: Call, attempt: Attempt) -> AsyncIterator[Job]:
        network, settings, session = self.setup.network, self.setup.settings, call.session
        if session and session.closed:
            raise InvalidOption("The session has been closed. Open another with fetcher.session().")
        if self._in_flight >= settings.concurrency + settings.queue_size:
            raise Busy(f"{self._in_flight} fetches are under way (queue_size). Try again shortly.")
        self._in_flight += 1
        try:
            async with AsyncExitStack() as stack:
                if session is None:
                    session = SessionState(network, settings, Logins(settings), lasting=False)
                    await stack.enter_async_context(aclosing(session))
                url, options = call.url, call.options
                credentials = Credentials(
                    url, options.headers, options.cookies, settings, session.logins
                )
                stack.callback(lambda: credentials.hand_back(acted=attempt.acted))
                permit = stack.enter_context(closing(Permit(network, url, session.reaches)))
                client = Client(
                    permit, credentials, settings,
                    session.connections, session.responses, self.setup.http_client,
                    options.device and device_named(options.device).user_agent,
                )  # fmt: skip
                yield Job(
                    url, attempt, settings, session, call.bulk, permit, credentials, client,
                    call.clock, self.pool, self.workers, session.memos or self.caches.memos,
                )  # fmt: skip
        finally:
            self._in_flight -= 1


class Engines:
    """One for each event loop that a Fetcher is used on, as after each asyncio.run()."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._engines: dict[asyncio.AbstractEventLoop, Engine] = {}
        self._own_loop: LoopThread | None = None
        self.keeps_caches = False
        """Whether the caches of an engine that closes go to the next one."""
        self._handed_on: Caches | None = None

    async def run(self, work: Callable[[Engine], Coroutine[Any, Any, T]]) -> T:
        """On the caller's loop or, if that cannot start a browser, on one of our own."""
        loop = asyncio.get_running_loop()
        if not can_run_browser(loop) and loop is not (self._own_loop and self._own_loop.loop):
            self._own_loop = self._own_loop or LoopThread()
            return await asyncio.wrap_future(self._own_loop.submit(self.run(work)))
        if loop not in self._engines:
            caches, self._handed_on = self._handed_on or Caches(self.setup), None
            self._engines = self.live() | {loop: Engine(self.setup, caches)}
        return await work(self._engines[loop])

    def live(self) -> dict[asyncio.AbstractEventLoop, Engine]:
        return {loop: engine for loop, engine in self._engines.items() if not loop.is_closed()}

    async def aclose(self) -> None:
        async def close(engine: Engine) -> None:
            del self._engines[asyncio.get_running_loop()]
            self._handed_on = engine.caches if self.keeps_caches else None
            await asyncio.shield(engine.aclose())

        with anyio.CancelScope(shield=True):
            await self.run(close)
        if self._own_loop:
            self._own_loop.stop()
            self._own_loop = None
