"""One fetch in progress, and the steps that reading a page and photographing it both take."""

import re
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import anyio.to_thread

from browserfetch.errors import HttpStatus, UnsupportedContent
from browserfetch.network.client import ACCEPT_HTML, Client, ConnectionDropped
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import Download
from browserfetch.network.permit import Permit
from browserfetch.options import Viewport, VisitOptions
from browserfetch.pipeline.stopwatch import Stopwatch
from browserfetch.policy.urls import Url
from browserfetch.reading.characters import visible
from browserfetch.reading.sniff import decode, sniff
from browserfetch.results import Blocked, PageWarning, WarningCode
from browserfetch.settings import Settings
from browserfetch.share import Share

if TYPE_CHECKING:
    from browserfetch.browser.pool import Pool
    from browserfetch.browser.visit import Visit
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


@dataclass
class Job:
    url: Url
    deadline: float
    settings: Settings
    permit: Permit
    credentials: Credentials
    client: Client
    clock: Stopwatch
    pool: Callable[[], "Pool"]
    workers: Callable[[], "Workers"]
    share: Share | None = None
    blocked: list[Blocked] = field(default_factory=list)
    warnings: list[PageWarning] = field(default_factory=list)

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
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)

    async def download(
        self, url: Url, *, accept: str = ACCEPT_HTML, truncate: bool = False
    ) -> Download:
        with self.clock.phase("download"):
            return await self.client.get(url, accept=accept, truncate=truncate)

    async def download_or_refusal(
        self, url: Url, *, accept: str = ACCEPT_HTML, truncate: bool = False
    ) -> Download | HttpStatus | ConnectionDropped:
        """An error is returned where the server may treat a real browser better."""
        try:
            download = await self.download(url, accept=accept, truncate=truncate)
        except ConnectionDropped as error:
            return error
        await self.permit.enter(download.url)
        return await self.status_error(download) if download.status == 403 else download

    async def status_error(self, download: Download, text: str | None = None) -> HttpStatus:
        if text is None:
            text = await self.compute(0, _start_of, download)
        body = visible(text.strip()[:ERROR_EXCERPT])
        status = f"{download.status} {visible(download.status_text)[:60]}".strip()
        advice = _ADVICE.get(download.status, "Try again later." if download.status >= 500 else "")
        message = f"{download.url.host} answered {status}. {advice}".strip()
        return HttpStatus(message, download.status, body, download.retry_after)

    async def in_browser(
        self,
        source: Download | Url,
        options: VisitOptions,
        use: Callable[["Visit"], Awaitable[T]],
        *,
        viewport: Viewport | None = None,
        dark: bool = False,
    ) -> T | Download:
        """Loads the page and calls `use`. Returns a Download if the browser was led to one."""
        from browserfetch.browser import apps
        from browserfetch.browser.pool import BrowserLost
        from browserfetch.browser.visit import NotAPage, Plan, visiting

        url, handed = (source, None) if isinstance(source, Url) else (source.url, _as_page(source))
        plan = Plan(
            url, handed, options, self.deadline, self.permit, self.credentials,
            self.settings.max_bytes, _as_page, self.share, viewport, dark,
        )  # fmt: skip

        async def attempt() -> T | Download:
            try:
                async with AsyncExitStack() as stack:
                    with self.clock.phase("queue"):
                        visit = await stack.enter_async_context(visiting(self.pool(), plan))
                    with self.clock.phase("render"):
                        if not await apps.move(visit):
                            await visit.load()
                    result = await use(visit)
                    blocked, warnings = visit.report()
                    await apps.leave_running(visit)
                    self.blocked += blocked
                    self.warnings += warnings
            except NotAPage as found:
                return found.download
            return result

        try:
            return await attempt()
        except BrowserLost:
            if options.actions:  # They may have had their effect already.
                raise
            return await attempt()


def unsupported(media_type: str, can: str) -> UnsupportedContent:
    return UnsupportedContent(f"The URL is a file of type {visible(media_type)[:80]}. {can}")


def _as_page(download: Download) -> Download | None:
    """Labels a document so that the browser takes it for what sniffing found it to be."""
    kind, media_type = sniff(download.body, download.content_type)
    if kind != "html" and download.body.strip():
        return None
    label = media_type if media_type == "application/xhtml+xml" else "text/html"
    if decode(download.body, download.content_type, "html").encode() == download.body:
        label += "; charset=utf-8"
    elif ";" in download.content_type:
        label += ";" + download.content_type.partition(";")[2]
    kept = [each for each in download.headers if each[0] not in _RELABELLED]
    # hooks/ opens the closed shadow roots that scripts make, and this those of the markup.
    body = _CLOSED_ROOT.sub(rb"\1open", download.body or b"<html>")
    return replace(download, headers=[*kept, ("content-type", label)], body=body)


_RELABELLED = ("content-type", "content-disposition")
_CLOSED_ROOT = re.compile(rb"""(<template\b[^<>]{0,200}?\bshadowrootmode=["']?)closed""")


def _start_of(download: Download) -> str:
    from browserfetch.reading.html.read import read_html

    kind, _ = sniff(download.body, download.content_type)
    if kind not in ("html", "markdown", "text"):
        return ""
    text = decode(download.body[:200_000], download.content_type, kind)
    return read_html(text, download.url.href, format="text").content if kind == "html" else text
