"""The object behind a Fetcher or a Session. Crawls, batches and tools make their calls here.

Arguments have been validated by now.
"""

import hashlib
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import anyio

from browserfetch.errors import HttpStatus, InvalidOption
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import Download
from browserfetch.network.logins import Identity, Logins, StorageState, with_and_without_www
from browserfetch.options import FetchOptions, ScreenshotOptions, VisitOptions
from browserfetch.pipeline import fallback, tabs
from browserfetch.pipeline.fetch import answer, load
from browserfetch.pipeline.job import Call, Extras, Job, OnRedirect, Options
from browserfetch.pipeline.screening import screened, screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import Page, Screenshot, Stats
from browserfetch.runtime.cache import Validity
from browserfetch.runtime.engine import Engines
from browserfetch.runtime.pacing import Bulk
from browserfetch.runtime.session import SessionState

if TYPE_CHECKING:
    from browserfetch.browser.pool import Facts
    from browserfetch.pipeline.scrape import Scrape, ScrapeOptions

P = ParamSpec("P")
T = TypeVar("T")


class Checked(NamedTuple):
    """The answer to a conditional fetch. `page` is None if the validators still hold."""

    page: Page | None
    validity: Validity
    lacks_links: bool = False
    """Whether the page is the site's own Markdown, without the navigation of its HTML."""


def _on_capable_loop(
    method: Callable[Concatenate["Pipeline", P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Pipeline", P], Coroutine[Any, Any, T]]:
    """Runs the method on an event loop that can start a browser, which the caller's may not."""

    @wraps(method)
    def start(self: "Pipeline", /, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        return self._engines.on_capable_loop(method(self, *args, **kwargs))

    return start


class Pipeline:
    """With no `state`, each call is a session of its own, and nothing passes between calls."""

    def __init__(self, engines: Engines, state: SessionState | None = None) -> None:
        setup = engines.setup
        self.policy, self.settings = setup.network.rules.policy, setup.settings
        self.model, self.embedder = setup.model, setup.embedder
        self._engines, self._state = engines, state
        self.is_lasting = state is not None
        """Whether it serves one user from call to call, so that work may go on in between."""

    @property
    def logins(self) -> Logins:
        return self._state.logins if self._state else Logins(self.settings)

    @property
    def requests(self) -> int:
        """The number of requests that the session has sent by the plain route."""
        return self._state.connections.requests if self._state else 0

    def new_session(self, login: StorageState | Logins | None = None) -> "Pipeline":
        """Opens a session with no connections, and no cookies but `login`. The caller closes it."""
        logins = login if isinstance(login, Logins) else Logins(self.settings, login)
        state = SessionState(self._engines.setup.network, self.settings, logins, lasting=True)
        return Pipeline(self._engines, state)

    @asynccontextmanager
    async def in_session(
        self, *, apart: bool = False, login: Logins | None = None
    ) -> AsyncIterator["Pipeline"]:
        """Yields the current session, or a temporary one if there is none or `apart` is set."""
        if self._state and not apart:
            yield self
            return
        session = self.new_session(login)
        try:
            yield session
        finally:
            await session.aclose()

    @_on_capable_loop
    async def fetch(
        self,
        url: Url,
        options: FetchOptions,
        *,
        bulk: Bulk | None = None,
        from_anchor: bool = False,
        with_model: bool = True,
        on_redirect: OnRedirect | None = None,
    ) -> Page:
        """With `from_anchor`, a window starts at the section that the URL's fragment names."""
        async with self._call("fetch", url, options, bulk, with_model, on_redirect) as call:
            full = await load(call)
            return await answer(call, full, url.fragment if from_anchor else "")

    @_on_capable_loop
    async def fetch_if_changed(
        self,
        url: Url,
        options: FetchOptions,
        bulk: Bulk,
        validators: dict[str, str],
        on_redirect: OnRedirect,
    ) -> Checked:
        async with self._call("fetch", url, options, bulk, on_redirect=on_redirect) as call:
            full = await load(call, validators)
            page = None if full.page.status == 304 else await answer(call, full)
            return Checked(page, full.validity, full.lacks_links)

    @_on_capable_loop
    async def in_background(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> bool:
        """If it `is_lasting`, starts `work` once. Returns whether that is running."""
        if not self.is_lasting or (self._state and self._state.closed):
            return False
        return self._engines.current().in_background(self._state and self._state.token, name, work)

    @_on_capable_loop
    async def screenshot(
        self,
        url: Url,
        options: ScreenshotOptions,
        *,
        bulk: Bulk | None = None,
        error_pages: bool = False,
        on_redirect: OnRedirect | None = None,
    ) -> Screenshot:
        from browserfetch.pipeline.screenshots import take

        async with self._call("screenshot", url, options, bulk, on_redirect=on_redirect) as call:
            call = replace(call, extras=Extras(error_pages))
            shot = await call.with_retries(lambda job: take(job, options))
            await call.check_result(shot.url)
            if self.model:
                with call.clock.last_steps():
                    shot = await screened(self.model, shot)
            return shot.model_copy(update={"timings": call.clock.timings})

    @_on_capable_loop
    async def scrape(
        self, url: Url, options: "ScrapeOptions", on_redirect: OnRedirect | None = None
    ) -> "Scrape":
        from browserfetch.pipeline.scrape import scrape

        return await scrape(self._engines.current(), self._state, url, options, on_redirect)

    @_on_capable_loop
    async def convert(
        self, data: bytes, media_type: str, url: str | None, options: dict[str, Any]
    ) -> Page:
        from browserfetch.pipeline.convert import convert

        return await convert(self._engines.current(), data, media_type, url, options)

    @_on_capable_loop
    async def download(
        self,
        url: Url,
        *,
        on_behalf_of: Url,
        options: VisitOptions | None = None,
        limit: int | None = None,
        bulk: Bulk | None = None,
        on_redirect: OnRedirect | None = None,
    ) -> Download:
        """Makes a side request such as robots.txt, and returns it whatever its status.

        It has the reach and the credentials of `on_behalf_of`, and is cut at `limit`.
        """
        chosen, answers = options or VisitOptions(), list[Download]()

        async def get(job: Job) -> Download:
            most, by_browser = (
                limit or self.settings.max_bytes,
                partial(tabs.download, options=chosen),
            )
            found = await fallback.get(job, url, by_browser, truncate=bool(limit), side_limit=most)
            if len(found.body) > most:  # The browser reads it all.
                found = replace(found, body=found.body[:most], truncated=True)
            answers.append(found)
            if found.status >= 500 or found.status == 429:  # The pacer must learn of these.
                raise HttpStatus("", found.status, retry_after=found.retry_after)
            return found

        with timed_call("download", url, chosen.timeout, bulk is not None) as clock:
            call = Call(self._engines.current(), on_behalf_of, chosen, self._state, clock, bulk)
            call = replace(call, on_redirect=on_redirect)
            try:
                return await call.with_retries(get, url.origin)
            except HttpStatus:
                if not answers:
                    raise
                return answers[-1]

    @_on_capable_loop
    async def probe(self, url: Url, options: VisitOptions, *, by_browser: bool) -> Download:
        """Asks once, by one route, and returns the answer unread. It serves `doctor`."""

        async def ask(job: Job) -> Download:
            if by_browser:
                return await tabs.download(job, url, options)
            return await job.client.get(url, truncate=True)

        async with self._call("probe", url, options, None, with_model=False) as call:
            return await call.once(await call.attempts().next(), ask)

    def logged_in(self, url: Url, options: VisitOptions) -> bool:
        """Whether the user has given or made a login for the site. A visitor's cookies are none."""
        if (client := self._engines.setup.http_client) is not None:
            from browserfetch.network.own_client import credentials_of  # httpx2 is slow to import.

            if credentials_of(client):
                return True
        return self._credentials(url, options).are_given or self.logins.has_login(url)

    def identity(self, url: Url, options: VisitOptions) -> Identity:
        """Stands for whatever may log a walk in. Its user is the same in any process.

        It is empty for visitors. A caller with an `http_client` of their own is never one.
        """
        given, hosts = self._credentials(url, options), with_and_without_www(url.host)
        by_place, mark = self.settings.host_headers.items(), ""
        parts: list[object] = [each for each in by_place if parse_typed(each[0]).host in hosts]
        if given.are_given:
            parts.append(given.digest)
        if (client := self._engines.setup.http_client) is not None:
            from browserfetch.network.own_client import credentials_of, mark_of

            parts.append(credentials_of(client))
            mark = mark_of(client)
        user, revision = self.logins.identity(url, has_other=bool(parts))
        if parts:
            user = hashlib.sha256(ascii((parts, user)).encode()).hexdigest()
        return Identity(user, revision + mark)

    @_on_capable_loop
    async def ping(self) -> None:
        async with self._engines.current().pool().lease():
            pass
        if self.model:
            await self.model.ping()

    @_on_capable_loop
    async def browser_facts(self) -> "Facts":
        from browserfetch.browser.pool import facts_of

        return await facts_of(self._engines.current().pool())

    def stats(self) -> Stats:
        engines = list(self._engines.live().values())
        return engines[-1].stats() if engines else Stats()

    async def can_pause(self) -> bool:
        """Whether closing now would lose nothing. The caches outlast it, for the next call."""
        self._engines.keeps_caches = True
        return not any(engine.is_warm for engine in self._engines.live().values())

    async def aclose(self) -> None:
        """Ends the session or, if this is no session, all that the Fetcher runs."""
        if self._state is None:
            await self._engines.aclose()
        elif not self._state.closed:
            with anyio.CancelScope(shield=True):
                await self._end(self._state)

    @_on_capable_loop
    async def _end(self, state: SessionState) -> None:
        await self._engines.current().end(state)

    def _credentials(self, url: Url, options: VisitOptions) -> Credentials:
        return Credentials(url, options.headers, options.cookies, self.settings, self.logins)

    @asynccontextmanager
    async def _call(
        self,
        kind: str,
        url: Url,
        options: Options,
        bulk: Bulk | None,
        with_model: bool = True,
        on_redirect: OnRedirect | None = None,
    ) -> AsyncIterator[Call[Options]]:
        """Times and logs a call, and has the model screen the text of any error that it raises."""
        model = self.model if with_model else None
        if isinstance(options, FetchOptions) and options.output_schema is not None and not model:
            raise InvalidOption("output_schema needs a model: set model (BROWSERFETCH_MODEL).")
        with timed_call(kind, url, options.timeout, bulk is not None) as clock:
            async with screening_errors(model, clock):
                yield Call(
                    self._engines.current(),
                    url,
                    options,
                    self._state,
                    clock,
                    bulk,
                    model,
                    on_redirect=on_redirect,
                )
