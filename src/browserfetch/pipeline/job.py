"""One attempt at one URL, and the steps that reading it and photographing it both take."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, ParamSpec, Self, TypeVar

import anyio.to_thread

from browserfetch.errors import HttpStatus, NotADocument
from browserfetch.network.client import ACCEPT_HTML, Client
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import ConnectionDropped, Download
from browserfetch.network.permit import Permit
from browserfetch.options import ScreenshotOptions
from browserfetch.pipeline.stopwatch import Stopwatch
from browserfetch.policy.urls import Url
from browserfetch.readers.characters import visible
from browserfetch.readers.sniff import decode, sniff
from browserfetch.results import Blocked, Diagnostic, PageWarning, WarningCode
from browserfetch.runtime.pacing import Attempt, Bulk
from browserfetch.runtime.session import SessionState
from browserfetch.settings import Settings
from browserfetch.support.memos import Memos

if TYPE_CHECKING:
    from browserfetch.browser.pool import Pool
    from browserfetch.worker.pool import Workers

P = ParamSpec("P")
T = TypeVar("T")

THREAD_LIMIT = 600_000
"""Characters up to which a document is read in a thread, which no deadline can stop."""
ERROR_EXCERPT = 500

_ADVICE = {
    401: "The page needs a login: pass headers or cookies, or set storage_state.",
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

    @property
    def deadline(self) -> float:
        return self.attempt.deadline

    def on_trial(self) -> Self:
        """For a reading that may be dropped. Its warnings count only once it is accepted."""
        return replace(self, blocked=[], warnings=[], diagnostics=[])

    def accept(self, trial: "Job") -> None:
        self.blocked += trial.blocked
        self.warnings += trial.warnings
        self.diagnostics += trial.diagnostics

    def refuses(self, download: Download) -> bool:
        """Whether its status makes it an error."""
        return not (download.ok or (self.extras.error_pages and download.status != 304))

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
            return await self.client.get(url, accept=accept)

    async def download_or_refusal(
        self,
        url: Url,
        *,
        accept: str = ACCEPT_HTML,
        truncate: bool = False,
        headers: Mapping[str, str] | None = None,
        is_final: bool = False,
    ) -> Download | HttpStatus | ConnectionDropped:
        """An error is returned where the server may treat a real browser better.

        With `is_final` no browser will try, so a refusal's page is returned if those are wanted.
        """
        try:
            with self.clock.phase("download"):
                download = await self.client.get(
                    url,
                    accept=accept,
                    truncate=truncate,
                    headers=headers,
                    store=not self.bulk,  # A crawl reads each page only once.
                    on_redirect=self.bulk.on_redirect if self.bulk else None,
                )
        except ConnectionDropped as error:
            if self.attempt.is_first and self.deadline - anyio.current_time() > 2:
                raise  # More likely a passing fault, and the pacer's second try is cheaper.
            return error
        await self.permit.enter(download.url)
        if download.status == 403 and (self.refuses(download) or not is_final):
            return await self.status_error(download)
        return download

    async def status_error(self, download: Download, text: str | None = None) -> HttpStatus:
        if text is None:
            text = await self.compute(0, _start_of, download)
        body = visible(text.strip()[:ERROR_EXCERPT])
        status = f"{download.status} {visible(download.status_text)[:60]}".strip()
        advice = _ADVICE.get(download.status, "Try again later." if download.status >= 500 else "")
        message = f"{download.url.host} answered {status}. {advice}".strip()
        return HttpStatus(message, download.status, body, download.retry_after)


def unsupported(media_type: str, can: str) -> NotADocument:
    return NotADocument(f"The URL is a file of type {visible(media_type)[:80]}. {can}")


def _start_of(download: Download) -> str:
    from browserfetch.readers.html.read import read_html

    kind, _ = sniff(download.body, download.content_type)
    if kind not in ("html", "markdown", "text"):
        return ""
    text = decode(download.body[:200_000], download.content_type, kind)
    return read_html(text, download.url.href, format="text").content if kind == "html" else text
