"""A `Call` is one use of the API. Each of its attempts is a `Job`, with a permit of its own."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Hashable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, TypeVar

import anyio.to_thread

from browserfetch.document.characters import visible
from browserfetch.document.model import Document
from browserfetch.errors import (
    BotCheck,
    BrowserUnavailable,
    FetchError,
    HttpStatus,
    InvalidOption,
    NotADocument,
)
from browserfetch.network.client import Client
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import Download
from browserfetch.network.logins import Logins
from browserfetch.network.permit import Permit
from browserfetch.options import ScreenshotOptions, VisitOptions
from browserfetch.pipeline.stopwatch import Stopwatch, own_faults
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.sniff import decode, sniff
from browserfetch.results import Blocked, Diagnostic, PageWarning, WarningCode
from browserfetch.runtime.engine import Engine
from browserfetch.runtime.pacing import Attempt, Attempts, Bulk, Pacer
from browserfetch.runtime.session import SessionState
from browserfetch.settings import Settings
from browserfetch.support.devices import device_named
from browserfetch.support.memos import Memos

if TYPE_CHECKING:
    from browserfetch.browser.pool import Pool
    from browserfetch.llm.model import LanguageModel
    from browserfetch.worker.pool import Workers

P = ParamSpec("P")
T = TypeVar("T")
Options = TypeVar("Options", bound=VisitOptions)
OnRedirect = Callable[[Url, int], Awaitable[None]]
"""Is given each page that a site leads a call on to, before it is requested, and may raise.

The number is the status of an HTTP redirect, or 0 for a `Refresh`, a script, a click or a pager.
The page at which the call has ended is given last, with 200.
"""

THREAD_LIMIT = 600_000
"""Characters up to which a document is read in a thread, which no deadline can stop."""
ERROR_EXCERPT = 500

_ADVICE = {
    401: "The page needs a login. Pass headers or cookies, or set storage_state.",
    403: "The site refuses this client, or the page needs a login.",
    404: "Check the URL.",
    410: "The page has been removed.",
    429: "The site asks for fewer requests: wait before trying again.",
}


@dataclass(frozen=True)
class Extras:
    """What a scrape wants of a load, beyond what a fetch does."""

    error_pages: bool = False
    """A status outside 2xx is no error, and its page is the result."""
    markup: bool = False
    """The page's HTML is needed, so no other source will do in its place."""
    shots: tuple[ScreenshotOptions, ...] = ()


@dataclass(frozen=True)
class Call(Generic[Options]):
    engine: Engine
    url: Url
    options: Options
    session: SessionState | None
    """If None, each attempt is a session of its own."""
    clock: Stopwatch
    bulk: Bulk | None = None
    model: "LanguageModel | None" = None
    extras: Extras = Extras()
    on_redirect: OnRedirect | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def token(self) -> object:
        return self.session and self.session.token

    def attempts(self, origin: str | None = None) -> Attempts:
        pacer = self.session.pacer if self.session else Pacer()
        return Attempts(pacer, origin or self.url.origin, self.options.timeout, self.bulk)

    async def check_result(self, address: str) -> None:
        """A cached page, or one that a router drew, is reached with no request to refuse."""
        if (
            self.on_redirect
            and (url := parse(address)).without_fragment != self.url.without_fragment
        ):
            await self.on_redirect(url, 200)

    async def run(
        self, attempt: Attempt, work: Callable[[], Coroutine[Any, Any, T]], key: Hashable = None
    ) -> T:
        """Runs `work` in a task until the attempt's deadline. Calls with one `key` share it."""
        calls, deadline = self.engine.calls, attempt.deadline
        with self.clock.until(deadline), calls.join(key, work, self.token, deadline) as task:
            await asyncio.wait([task])
            if task.cancelled():
                raise BrowserUnavailable("The fetcher or session was closed during the fetch.")
            return task.result()

    async def once(self, attempt: Attempt, work: Callable[["Job"], Awaitable[T]]) -> T:
        async def as_job() -> T:
            async with self.job(attempt) as job:
                return await work(job)

        return await self.run(attempt, as_job)

    async def with_retries(
        self, work: Callable[["Job"], Awaitable[T]], origin: str | None = None
    ) -> T:
        attempts = self.attempts(origin)
        attempt = await attempts.next()
        while True:
            try:
                return await self.once(attempt, work)
            except FetchError as error:
                attempt = await attempts.retry(attempt, error)

    @asynccontextmanager
    async def job(self, attempt: Attempt) -> AsyncIterator["Job"]:
        """Opens the attempt's permit and credentials, and gives cookies back at the end."""
        engine, url, options, session = self.engine, self.url, self.options, self.session
        network, settings = engine.setup.network, engine.setup.settings
        if session and session.closed:
            raise InvalidOption("The session has been closed. Open another with fetcher.session().")
        with own_faults(), engine.admit():
            async with AsyncExitStack() as stack:
                if session is None:
                    session = SessionState(network, settings, Logins(settings), lasting=False)
                    await stack.enter_async_context(aclosing(session))
                credentials = Credentials(
                    url, options.headers, options.cookies, settings, session.logins,
                    in_bulk=self.bulk is not None,
                )  # fmt: skip
                stack.callback(lambda: credentials.hand_back(acted=attempt.acted))
                permit = stack.enter_context(closing(Permit(network, url, session.reaches)))
                client = Client(
                    permit, credentials, settings,
                    session.connections, session.responses, engine.setup.http_client,
                    options.device and device_named(options.device).user_agent,
                )  # fmt: skip
                yield Job(
                    url, attempt, settings, session, self.bulk, permit, credentials, client,
                    self.clock, engine.pool, engine.workers, session.memos or engine.caches.memos,
                    extras=self.extras, on_redirect=self.on_redirect,
                )  # fmt: skip


@dataclass
class Job:
    url: Url
    attempt: Attempt
    settings: Settings
    session: SessionState
    bulk: Bulk | None
    permit: Permit
    credentials: Credentials
    client: Client
    clock: Stopwatch
    pool: Callable[[], "Pool"]
    workers: Callable[[], "Workers"]
    memos: Memos
    blocked: list[Blocked] = field(default_factory=list)
    warnings: list[PageWarning] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    extras: Extras = Extras()
    on_redirect: OnRedirect | None = None
    on_document: Callable[[Download], None] | None = None
    """Told of each document that the browser has downloaded for the page itself."""

    @property
    def deadline(self) -> float:
        return self.attempt.deadline

    def on_trial(self) -> Self:
        """A copy for a reading that may be dropped. Its warnings count once it is accepted."""
        return replace(self, blocked=[], warnings=[], diagnostics=[])

    def accept(self, trial: "Job") -> None:
        self.blocked += trial.blocked
        self.warnings += trial.warnings
        self.diagnostics += trial.diagnostics

    def refuses(self, download: Download) -> bool:
        """Whether the response's status makes this job fail."""
        is_page = download.ok and not download.challenge
        return not (is_page or (self.extras.error_pages and download.status != 304))

    def warn_truncated(self) -> None:
        limit = self.settings.max_bytes
        self.warn("TRUNCATED", f"Only the first {limit:,} bytes were read (max_bytes).")

    def warn(self, code: WarningCode, message: str) -> None:
        self.warnings.append(PageWarning(code=code, message=message))

    async def compute(
        self, size: int | None, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs pure work off the loop. Binary input has no `size`, and gets a worker process."""
        with self.clock.phase("read"):
            if size is None or size > THREAD_LIMIT:
                return await self.workers().run(function, *args, **kwargs)
            work = partial(function, *args, **kwargs)
            return await anyio.to_thread.run_sync(self.memos.during, work, abandon_on_cancel=True)

    async def download(self, url: Url, *, accept: str) -> Download:
        with self.clock.phase("download"):
            return await self.client.get(url, "empty", accept=accept)

    async def going_on_to(self, url: Url, status: int = 0) -> None:
        """Call it before requesting any page but the one that the caller named."""
        self.credentials.came_to(url)
        if self.on_redirect:
            await self.on_redirect(url, status)

    def is_local(self, url: Url) -> bool:
        """Whether it is the caller's own server, whose error page tells them what to mend."""
        return self.permit.is_local(url.host) and not self.bulk

    async def status_error(self, download: Download, read: Document | None = None) -> HttpStatus:
        """The error for a response that the job refuses. `read` is its page, if that is read."""
        whole = self.is_local(download.url)
        if not read or (whole and download.status >= 500):
            sent = await self.compute(len(download.body) * whole, _text_of, download, whole)
            # The main content may lack the header that names the exception. So the whole markup
            # is used, unless it was the scripts that drew the page.
            read = read if read and len(read.content) > 2 * len(sent.content) else sent
        body = visible(read.content.strip()[: None if whole else ERROR_EXCERPT])
        status = f"{download.status} {visible(download.status_text)[:60]}".strip()
        if download.challenge or any(each.code == "BOT_CHECK" for each in read.warnings):
            message = f"{download.url.host} answered {status} with a bot check. {BotCheck.ADVICE}"
            return BotCheck(message, download.status, body, download.retry_after)
        advice = _ADVICE.get(
            download.status, "Try again later." if download.status >= 500 and not whole else ""
        )
        message = f"{download.url.host} answered {status}. {advice}".strip()
        return HttpStatus(message, download.status, body, download.retry_after)


def unsupported(media_type: str, can: str) -> NotADocument:
    return NotADocument(f"The URL is a file of type {visible(media_type)[:80]}. {can}")


def _text_of(download: Download, whole: bool) -> Document:
    from browserfetch.readers.html.read import read_html

    kind, _ = sniff(download.body, download.content_type)
    if kind not in ("html", "markdown", "text"):
        return Document("")
    text = decode(download.body[: None if whole else 200_000], download.content_type, kind)
    if kind != "html":
        return Document(text)
    return read_html(text, download.url.href, format="text", main_content=not whole)
