"""Takes a job into a browser tab and back: a fresh one, or a warm one of its session."""

import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from browserfetch.errors import BotCheck, BrowserLost, PolicyDenied
from browserfetch.network.download import Download
from browserfetch.options import Viewport, VisitOptions
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import Url
from browserfetch.readers.html.shell import looks_like_shell
from browserfetch.readers.sniff import decode, sniff

if TYPE_CHECKING:
    from browserfetch.browser.pool import TabKey
    from browserfetch.browser.visit import Plan, Visit

T = TypeVar("T")

_RELABELLED = ("content-type", "content-disposition")
_CLOSED_ROOT = re.compile(rb"""(<template\b[^<>]{0,200}?\bshadowrootmode=["']?)closed""")


@dataclass
class Navigation:
    """How a page may be reached, and then how it was. By default it is loaded."""

    app: str | None = None
    """The name under which the page's app is left running in the tab."""
    may_be_soft: bool = False
    turn: Callable[["Navigation"], AbstractAsyncContextManager[object]] = nullcontext
    """Held for as long as the tab is."""
    was_soft: bool = False
    leftovers: frozenset[str] | None = None
    """Text of the page before that a soft navigation left standing, if that is known."""
    left_running: bool = False


async def in_browser(
    job: Job,
    source: Download | Url,
    options: VisitOptions,
    use: Callable[["Visit"], Awaitable[T]],
    *,
    navigation: Navigation | None = None,
    viewport: Viewport | None = None,
    dark: bool = False,
    only_download: bool = False,
) -> T | Download:
    """Reaches the page and calls `use`. Returns a Download if the browser was led to a file.

    With `only_download` any document is returned so, once any bot check before it has passed.
    """
    from browserfetch.browser import interstitials
    from browserfetch.browser.visit import Plan

    navigation = navigation or Navigation()
    url, handed = (source, None) if isinstance(source, Url) else (source.url, _as_page(source))
    waits = not handed and bool(options.actions or options.wait_for or options.wait_for_text)
    shown = handed

    def arrived(download: Download) -> Download | None:
        nonlocal waits, shown
        shown = download
        if job.on_document:
            job.on_document(download)
        # A first page that is an error will never show what the caller waits for, unless it is an
        # app. One that an action leads to must load, or what a login has stored would be lost.
        is_in_vain = waits and job.refuses(download) and not looks_like_shell(download.body)
        waits = waits and interstitials.may_be_check(download)
        if (only_download or is_in_vain) and not interstitials.may_be_check(download):
            return None
        return _as_page(download)

    async def leaving(target: Url) -> None:
        try:
            if target.without_fragment != url.without_fragment:
                await job.going_on_to(target)
        except PolicyDenied as error:
            # A crawl skips a page that has moved out of bounds, but this one is there and unread.
            if job.bulk and shown and job.refuses(shown) and interstitials.may_be_check(shown):
                message = f"A bot check could not be passed. {error.message}"
                raise BotCheck(message, shown.status) from None
            raise

    # Actions may leave anything in a tab. Diagnostics must not hear the errors of an earlier page.
    is_warm = job.session.lasting and not (options.actions or options.diagnostics)
    app = None if viewport else navigation.app  # A picture would show what the last page left.
    plan = Plan(
        url, handed, options, job.deadline, job.permit, job.credentials, job.settings.max_bytes,
        arrived, viewport, dark, job.session.responses,
        await _key(job, url, options.device, viewport, dark) if is_warm else None,
        app, navigation.may_be_soft, leaving if job.on_redirect else None,
    )  # fmt: skip
    try:
        return await _visit(job, plan, use, navigation)
    except BrowserLost:
        if job.attempt.acted:
            raise
        navigation.was_soft = False
        return await _visit(job, plan, use, navigation)


async def download(job: Job, url: Url, options: VisitOptions) -> Download:
    """Has the browser ask for a file, such as a sitemap, that the plain route could not get."""

    async def document(visit: "Visit") -> Download:
        return visit.document

    only_time = VisitOptions(timeout=options.timeout, device=options.device)
    return await in_browser(job, url, only_time, document, only_download=True)


async def _visit(
    job: Job, plan: "Plan", use: Callable[["Visit"], Awaitable[T]], navigation: Navigation
) -> T | Download:
    from browserfetch.browser import interstitials, soft_navigation
    from browserfetch.browser.visit import NotAPage, visiting

    try:
        async with AsyncExitStack() as stack:
            with job.clock.phase("queue"):
                await stack.enter_async_context(navigation.turn(navigation))
                visit = await stack.enter_async_context(visiting(job.pool(), plan))
            with job.clock.phase("render"):
                navigation.was_soft = soft_navigation.is_possible(visit)
                if navigation.was_soft:
                    navigation.leftovers = await soft_navigation.navigate(visit)
                else:
                    job.attempt.acted |= bool(plan.options.actions)
                    await visit.load()
                    await interstitials.wait_through(visit)
            result = await use(visit)
            if plan.options.diagnostics:
                job.diagnostics += await visit.diagnose()
            blocked, warnings = visit.report()
            navigation.left_running = await soft_navigation.leave_running(
                visit, navigation.was_soft
            )
            job.blocked += blocked
            job.warnings += warnings
    except NotAPage as found:
        job.warnings += found.warnings
        return found.download
    return result


async def _key(
    job: Job, page: Url, device: str | None, viewport: Viewport | None, dark: bool
) -> "TabKey":
    from browserfetch.browser.pool import TabKey

    session = job.session
    return TabKey(
        session.token, job.url.origin, page.origin, await job.permit.reach(),
        job.credentials.digest, session.logins.generation + session.edits, device,
        viewport, dark,
    )  # fmt: skip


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
