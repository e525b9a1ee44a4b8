"""The object behind a Fetcher or a Session. Crawls, batches and tools make their calls here.

Arguments have been validated by now.
"""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import anyio

from browserfetch.errors import HttpStatus
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import Download
from browserfetch.network.logins import Logins, StorageState
from browserfetch.options import FetchOptions, ScreenshotOptions, VisitOptions
from browserfetch.pipeline.fetch import Fetched, fetch
from browserfetch.pipeline.job import Extras, Job
from browserfetch.pipeline.screening import screened, screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.results import Page, Screenshot, Stats
from browserfetch.runtime.engine import Call, Engine, Engines
from browserfetch.runtime.pacing import Bulk, Pacer
from browserfetch.runtime.session import SessionState

if TYPE_CHECKING:
    from browserfetch.browser.facts import Facts
    from browserfetch.pipeline.scrape import Scrape, ScrapeOptions


class Pipeline:
    """With no `state`, each call is a session of its own, and nothing passes between calls."""

    def __init__(self, engines: Engines, state: SessionState | None = None) -> None:
        setup = engines.setup
        self.policy, self.settings = setup.network.rules.policy, setup.settings
        self.model, self.embedder = setup.model, setup.embedder
        self._engines, self._state = engines, state

    @property
    def logins(self) -> Logins:
        return self._state.logins if self._state else Logins(self.settings)

    @property
    def requests(self) -> int:
        """How many the session has sent by the plain route."""
        return self._state.connections.requests if self._state else 0

    def new_session(self, storage_state: StorageState | None = None) -> "Pipeline":
        """One that has nothing of this one's. The caller closes it."""
        logins = Logins(self.settings, storage_state)
        state = SessionState(self._engines.setup.network, self.settings, logins, lasting=True)
        return Pipeline(self._engines, state)

    @asynccontextmanager
    async def in_session(self, *, apart: bool = False) -> AsyncIterator["Pipeline"]:
        """This one if it is a session already, unless one `apart` from it is wanted."""
        if self._state and not apart:
            yield self
            return
        session = self.new_session()
        try:
            yield session
        finally:
            await session.aclose()

    async def fetch(
        self,
        url: Url,
        options: FetchOptions,
        *,
        bulk: Bulk | None = None,
        from_anchor: bool = False,
        with_model: bool = True,
    ) -> Page:
        """With `from_anchor`, a window starts at the section that the URL's fragment names."""
        fetched = await self._fetch(url, options, bulk, None, from_anchor, with_model)
        return fetched.page

    async def fetch_if_changed(
        self,
        url: Url,
        options: FetchOptions,
        bulk: Bulk,
        validators: dict[str, str],
        *,
        with_model: bool = True,
    ) -> tuple[Page | None, dict[str, str]]:
        """The page, or None if it is as when `validators` were given, and those for next time."""
        fetched = await self._fetch(url, options, bulk, validators, False, with_model)
        if fetched.page.status == 304:
            return None, validators
        return fetched.page, fetched.validators

    async def screenshot(
        self,
        url: Url,
        options: ScreenshotOptions,
        *,
        bulk: Bulk | None = None,
        error_pages: bool = False,
    ) -> Screenshot:
        from browserfetch.pipeline.shooter import shoot

        async def work(job: Job) -> Screenshot:
            return await shoot(replace(job, extras=Extras(error_pages)), options)

        async def take(engine: Engine) -> Screenshot:
            with timed_call("screenshot", url, options.timeout, bulk is not None) as clock:
                call = Call(url, options, self._state, clock, bulk)
                async with screening_errors(self.model, clock):
                    shot = await self._pacer.run(
                        url.origin, lambda it: engine.run(call, it, work), options.timeout, bulk
                    )
                if self.model:
                    with clock.last_steps():
                        shot = await screened(self.model, shot)
                return shot.model_copy(update={"timings": clock.timings})

        return await self._engines.run(take)

    async def scrape(self, url: Url, options: "ScrapeOptions") -> "Scrape":
        from browserfetch.pipeline.scrape import scrape

        return await self._engines.run(lambda it: scrape(it, self._state, url, options))

    async def convert(
        self, data: bytes, media_type: str, url: str | None, options: dict[str, Any]
    ) -> Page:
        from browserfetch.pipeline.given import convert

        return await self._engines.run(lambda it: convert(it, data, media_type, url, options))

    async def download(
        self,
        url: Url,
        *,
        on_behalf_of: Url,
        options: VisitOptions | None = None,
        limit: int | None = None,
        bulk: Bulk | None = None,
    ) -> Download:
        """A side request such as robots.txt, whatever its status; cut at `limit` if there is one.

        It has the reach and the credentials of the URL that it is made for.
        """
        chosen, answers = options or VisitOptions(), list[Download]()

        async def get(job: Job) -> Download:
            with job.clock.phase("download"):
                found = await job.client.get(url, accept="*/*", limit=limit, truncate=bool(limit))
            answers.append(found)
            if found.status >= 500 or found.status == 429:  # So that the pacer learns of it.
                raise HttpStatus("", found.status, retry_after=found.retry_after)
            return found

        async def run(engine: Engine) -> Download:
            with timed_call("download", url, chosen.timeout, bulk is not None) as clock:
                call = Call(on_behalf_of, chosen, self._state, clock, bulk)
                try:
                    return await self._pacer.run(
                        url.origin, lambda it: engine.run(call, it, get), chosen.timeout, bulk
                    )
                except HttpStatus:
                    if not answers:
                        raise
                    return answers[-1]

        return await self._engines.run(run)

    def logged_in(self, url: Url, options: VisitOptions) -> bool:
        """Whether the user has given or made a login for the site. A visitor's cookies are none."""
        return self._credentials(url, options).are_given or self.logins.has_login(url)

    def identity(self, url: Url, options: VisitOptions) -> str:
        """A digest of that login. It is the same in any process, and for all who have none."""
        given = self._credentials(url, options)
        parts = (given.digest, given.headers_for(url), self.logins.digest(url, logins_only=True))
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    async def ping(self) -> None:
        async def check(engine: Engine) -> None:
            async with engine.pool().lease():
                pass
            if self.model:
                await self.model.ping()

        await self._engines.run(check)

    async def browser_facts(self) -> "Facts":
        from browserfetch.browser.facts import facts_of

        return await self._engines.run(lambda engine: facts_of(engine.pool()))

    def stats(self) -> Stats:
        engines = list(self._engines.live().values())
        return engines[-1].stats() if engines else Stats()

    async def can_pause(self) -> bool:
        """Whether closing now would lose nothing. The caches outlast it, for the next call."""
        self._engines.keeps_caches = True
        return not any(engine.is_warm for engine in self._engines.live().values())

    async def aclose(self) -> None:
        """Ends the session or, if this is none, all that the Fetcher runs."""
        if (state := self._state) is None:
            await self._engines.aclose()
        elif not state.closed:
            with anyio.CancelScope(shield=True):
                await self._engines.run(lambda engine: engine.end(state))

    @property
    def _pacer(self) -> Pacer:
        return self._state.pacer if self._state else Pacer()

    def _credentials(self, url: Url, options: VisitOptions) -> Credentials:
        return Credentials(url, options.headers, options.cookies, self.settings, self.logins)

    async def _fetch(
        self,
        url: Url,
        options: FetchOptions,
        bulk: Bulk | None,
        validators: dict[str, str] | None,
        from_anchor: bool,
        with_model: bool,
    ) -> Fetched:
        return await self._engines.run(
            lambda engine: fetch(
                engine, self._state, url, options, bulk=bulk, validators=validators,
                from_anchor=from_anchor, model=self.model if with_model else None,
            )
        )  # fmt: skip
