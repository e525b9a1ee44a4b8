"""Asks for a URL over plain HTTP, and lets the browser ask for itself where that may go better.

The plain request is a shortcut, and never the last word: a firewall can tell it from a browser by
its TLS or its HTTP version, and Chromium accepts servers that Python does not. `reason_to_ask` is
the whole rule. The session remembers each outcome for the origin, so a crawl pays for it once.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Generic, TypeVar

import anyio

from browserfetch.errors import (
    BrowserUnavailable,
    ConnectionFailed,
    FetchError,
    HttpStatus,
    PolicyDenied,
    TlsFailed,
    TooManyRedirects,
)
from browserfetch.network.download import ConnectionDropped, Download
from browserfetch.network.tls import HandshakeFailed
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import Url
from browserfetch.runtime.session import Origin

T = TypeVar("T")
ByBrowser = Callable[[Job, Url], Awaitable[T]]

SILENCE_SECONDS = 5.0
"""How long a server that has taken the connection may say nothing before the browser asks too."""
RETRY_SECONDS = 2.0
"""The time that must be left for a second plain request to be worth trying before the browser."""

_SAME_FOR_ANY_CLIENT = {401, 402, 404, 407, 410, 413, 414, 416, 429, 451, 502, 504}
"""Statuses about the login, the address, the pace or a gateway's own upstream."""


def reason_to_ask(
    outcome: Download | FetchError | None,
    origin: Origin,
    *,
    will_retry: bool = False,
    insists: bool = False,
) -> str | None:
    """Why the browser should ask after this outcome of the plain request, or None if it is final.

    An `outcome` of None is silence. With `will_retry` another plain request follows a passing
    fault, which is cheaper. A caller who `insists` has asked for the browser in any case.
    """
    if isinstance(outcome, Download):
        status = outcome.status
        if outcome.challenge:
            reason, may_pass = "challenge", False
        elif (
            status < 400
            or status == 429
            or outcome.retry_after is not None
            or (status in _SAME_FOR_ANY_CLIENT and not insists)
        ):
            return None
        else:
            reason, may_pass = f"status {status}", status >= 500
    elif outcome is None or isinstance(outcome, ConnectionDropped):
        reason, may_pass = "silence" if outcome is None else "dropped connection", True
    elif isinstance(outcome, HandshakeFailed) or (
        insists and isinstance(outcome, TooManyRedirects)
    ):
        reason, may_pass = outcome.code, False
    else:
        return None
    if insists:
        return reason
    # Where the plain route has been served, a fault is the page's or the moment's, not ours.
    is_ours = not (may_pass and (will_retry or origin.serves_plain))
    return reason if is_ours and reason not in origin.asked_in_vain else None


async def get(
    job: Job,
    url: Url,
    by_browser: ByBrowser[T] | None,
    *,
    insists: bool = False,
    truncate: bool = False,
    headers: Mapping[str, str] | None = None,
    side_limit: int | None = None,
) -> Download | T:
    """Returns the plain answer whatever its status, or what `by_browser` made of the URL.

    `side_limit` marks a side request, such as for a sitemap, and is the most bytes to read of it.
    """
    is_page = side_limit is None
    origin = job.session.origin(url, is_page)
    if by_browser and (origin.needs_browser or job.session.origin(url).needs_browser):
        with suppress(BrowserUnavailable):
            return await by_browser(job, url)

    outcome: Download | FetchError | None = None
    rival = _BrowserRequest(job, url, by_browser) if by_browser else None
    with rival.racing(origin, insists) if rival else nullcontext() as race:
        try:
            with rival.overtaken if rival else nullcontext(), job.clock.phase("download"):
                outcome = await job.client.get(
                    url,
                    limit=side_limit,
                    truncate=truncate,
                    headers=headers,
                    store=not (job.bulk and is_page),  # A crawl reads each page only once.
                    on_redirect=job.going_on_to if is_page else job.on_redirect,
                )
        except (ConnectionFailed, TlsFailed, TooManyRedirects) as error:
            outcome = error
        if outcome is None:
            assert race, "Only the browser's answer cancels the plain request."
            return await race

    if isinstance(outcome, Download):
        origin = job.session.origin(outcome.url, is_page)
    reason = reason_to_ask(outcome, origin, will_retry=_will_retry(job, outcome), insists=insists)
    if by_browser and reason and (is_page or not _is_missing_file(outcome)):
        browser = _BrowserRequest(job, url, by_browser)
        try:
            return await browser.ask(origin, reason)
        except FetchError as error:
            # Unless the browser got further, the plain route's account of the failure is better.
            if browser.got_through or isinstance(error, HttpStatus | PolicyDenied):
                raise
    if isinstance(outcome, FetchError):
        raise outcome
    if is_page:
        origin.serves_plain |= outcome.ok and not outcome.challenge
        await job.permit.enter(outcome.url)
    return outcome


class _BrowserRequest(Generic[T]):
    """One request by the browser, and what its outcome teaches the session."""

    def __init__(self, job: Job, url: Url, by_browser: ByBrowser[T]) -> None:
        self._job, self._url, self._by_browser = job, url, by_browser
        self._document: Download | None = None
        self._race: asyncio.Task[T] | None = None
        self.overtaken = anyio.CancelScope()
        """Around the plain request, and cancelled if the browser is answered first."""

    @property
    def got_through(self) -> bool:
        document = self._document
        return document is not None and not reason_to_ask(document, Origin())

    async def ask(self, origin: Origin, reason: str) -> T:
        trial = replace(self._job.on_trial(), on_document=self._arrived)
        was_asked = True
        try:
            result = await self._by_browser(trial, self._url)
        except BrowserUnavailable:
            was_asked = False
            raise
        finally:
            if self.got_through and self._document and self._document.ok:
                # One success may be luck where the plain route has been served, but not two.
                origin.needs_browser, origin.serves_plain = not origin.serves_plain, False
                origin.asked_in_vain.discard(reason)
            elif was_asked and not self.got_through:
                origin.asked_in_vain.add(reason)
        self._job.accept(trial)
        return result

    @contextmanager
    def racing(self, origin: Origin, insists: bool) -> Iterator[asyncio.Task[T]]:
        """Yields a task that asks if the plain request meets silence. It ends only by winning."""
        self._race = asyncio.create_task(self._after_silence(origin, insists))
        try:
            yield self._race
        finally:
            self._race.cancel()

    async def _after_silence(self, origin: Origin, insists: bool) -> T:
        job = self._job
        while (left := SILENCE_SECONDS - job.client.waited) > 0 or not job.permit.has_connected:  # noqa: ASYNC110
            await anyio.sleep(max(left, 0.1))
        if reason := reason_to_ask(None, origin, insists=insists):
            origin.asked_in_vain.add(reason)  # Pages that wait beside this one need not race too.
            try:
                return await self.ask(origin, reason)
            except FetchError:
                if self.overtaken.cancel_called:
                    raise
        job.clock.current = "download"
        await anyio.sleep_forever()
        raise AssertionError

    def _arrived(self, document: Download) -> None:
        is_first, self._document = self._document is None, document
        if self._race and is_first:
            # The race is decided before the page runs, so that no action is run twice.
            if self._job.client.waited:
                self.overtaken.cancel()
            else:
                self._document = None
                self._race.cancel()


def _will_retry(job: Job, outcome: Download | FetchError) -> bool:
    """Whether runtime/pacing.py tries again after this, if it is a passing fault."""
    if isinstance(outcome, Download) and outcome.status not in ((500, 503) if job.bulk else (503,)):
        return False
    return job.attempt.is_first and job.deadline - anyio.current_time() > RETRY_SECONDS


def _is_missing_file(outcome: Download | FetchError) -> bool:
    """A storage bucket answers 403 for a file that it lacks. A firewall would send a page."""
    if not isinstance(outcome, Download) or outcome.challenge:
        return False
    return outcome.status < 500 and "html" not in outcome.content_type
