"""One fetch's time in a tab: load the page, wait for it, and end cleanly whatever it does."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio
from playwright.async_api import Error, Frame, Request

from browserfetch.browser import failures, steps, storage
from browserfetch.browser.console import Console, scrubbed
from browserfetch.browser.interception import Interceptor
from browserfetch.browser.pool import Pool, TabKey
from browserfetch.browser.readiness import Traffic, is_main_navigation, settle
from browserfetch.browser.tab import Frames, Tab
from browserfetch.browser.world import HAS_PICTURES, Hung, Navigated, ScriptFailed, World
from browserfetch.errors import BrowserLost, FetchError, PageCrashed, Timeout
from browserfetch.network.cache import ResponseCache
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import Download
from browserfetch.network.permit import Permit
from browserfetch.options import Viewport, VisitOptions
from browserfetch.policy.urls import Url, parse
from browserfetch.results import Blocked, Diagnostic, PageWarning, WarningCode
from browserfetch.support.devices import device_named

MAX_FRAMES = 200
COLLECT_SECONDS = 10
RESERVE_SECONDS = 3.0
"""Kept back from the deadline, or a quarter of a short one, to take what the page has by then."""

_KEPT_BY_THE_TAB = ("image", "font", "document", "other")
_MAY_BE_CUT = "The server may have cut {:.150} short."


class NotAPage(Exception):
    """The browser was led to a PDF, an image or the like, which is read without it."""

    def __init__(self, download: Download, doubtful: set[str]) -> None:
        self.download, url = download, download.url.without_query
        cut = PageWarning(code="REQUEST_FAILED", message=_MAY_BE_CUT.format(url))
        self.warnings = [cut] if url in doubtful else []


@dataclass(frozen=True)
class Plan:
    url: Url
    handed: Download | None
    """The document if it is downloaded already; otherwise the browser asks for it."""
    options: VisitOptions
    deadline: float
    permit: Permit
    credentials: Credentials
    max_bytes: int
    as_page: Callable[[Download], Download | None]
    viewport: Viewport | None = None
    """Set for a screenshot, which also needs images and fonts."""
    dark: bool = False
    responses: ResponseCache | None = None
    """Set in a session that outlasts the call, to which the cookies and storage then go back."""
    key: TabKey | None = None
    """Set if a warm tab will do, and this one may be kept."""
    app: str | None = None
    """The name of the app in `handed`, if it is to be left running."""
    may_be_soft: bool = False
    leaving: Callable[[Url], Awaitable[None]] | None = None
    """Called with the tab's document and the target before it navigates. It may raise."""


@asynccontextmanager
async def visiting(pool: Pool, plan: Plan) -> AsyncIterator["Visit"]:
    device = device_named(plan.options.device) if plan.options.device else None
    async with pool.lease(plan.key, plan.app, device) as tab:
        visit = Visit(tab, plan)
        try:
            with visit.listening():
                await visit.restore()
                yield visit
                await visit.prepare_to_idle()
            if visit.interruption:
                raise visit.interruption
        except BrowserLost:
            await tab.chromium.ping()  # Or a second try might get another tab of the dead browser.
            raise
        except (FetchError, NotAPage):
            await visit.collect()  # A login holds even if the page after it cannot be read.
            raise
        except ScriptFailed as error:
            raise PageCrashed(
                "The page broke the script that reads it. Try render=never."
            ) from error
        except (Error, Navigated) as error:
            await tab.chromium.ping()
            raise _lost(tab) from error
        except Hung:
            raise Timeout("The page's scripts never let go. Try render=never.") from None
        tab.reusable = await visit.collect() and await visit.left_tab_as_keyed()


class Visit:
    def __init__(self, tab: Tab, plan: Plan) -> None:
        self.tab, self.plan = tab, plan
        self.world = World(tab.session, tab.frame_id)
        self.frames = Frames(tab)
        self._console = Console(tab.session)
        self.interruption: Exception | None = None
        self.cut_short = ""
        """Why the page was taken before it was ready, if it was."""
        self.script_error = ""
        self.keeps_app = True
        """Whether the session may reach its next page from this one by soft navigation."""
        self.found_running, tab.app = tab.app, None
        self.last_call = plan.deadline - min(RESERVE_SECONDS, plan.options.timeout / 4)
        self.steps = steps.Steps(
            tab.page, self.world, self.last_call, plan.deadline, self._settle_step
        )
        pictures = plan.viewport is not None
        self.traffic = Traffic(
            plan.url.origin,
            pictures,
            lambda: self._cut("it made too many requests"),
        )
        self.interceptor = Interceptor(
            tab, plan.permit, plan.credentials, plan.max_bytes, pictures, plan.responses,
            plan.as_page, self._interrupt, plan.leaving, plan.handed,
        )  # fmt: skip
        self._warnings: dict[tuple[WarningCode, str], None] = {}
        self._scope = anyio.CancelScope()
        self._waiting = anyio.CancelScope()
        self._frame_count = 0

    @property
    def document(self) -> Download:
        """The response that the page came from."""
        if self.interceptor.document is None:
            raise Timeout(f"{self.plan.url.host} did not answer the browser in time.")
        return self.interceptor.document

    @property
    def url(self) -> Url:
        shown = self.tab.page.url
        return parse(shown) if shown.startswith("http") else self.document.url

    async def load(self) -> None:
        options = self.plan.options
        await self._prepare()
        blank = World(self.tab.session, self.tab.frame_id)
        await steps.check_selectors(blank, options, shooting=self.plan.viewport is not None)
        with self.interruptible_wait():
            await self._navigate()
            if self.plan.viewport is None:
                with suppress(Navigated):
                    await self.world.call("stopPainting")
            if options.actions:
                await settle(self.world, self.traffic)
                await storage.stop_seeding(self.tab)
        await self.steps.take(options.actions)
        if self.steps.cut:
            self.warn("FEED_CUT", self.steps.cut)
        if options.wait_for:
            await steps.wait_until_present(self.world, self.last_call, selector=options.wait_for)
        if words := options.wait_for_text:
            await steps.wait_until_present(self.world, self.last_call, words=words)
        await self.settle()

    async def settle(self) -> None:
        with self.interruptible_wait():
            if not await settle(self.world, self.traffic, seconds=self.plan.options.timeout):
                self._cut("it kept changing")

    async def _settle_step(self) -> bool:
        with self.interruptible_wait():
            await settle(self.world, self.traffic, first=False)
        return not self.cut_short

    async def restore(self) -> None:
        plan = self.plan
        if plan.viewport and self.tab.is_new:
            await self.tab.context.add_init_script(HAS_PICTURES)
        if await storage.restore(self.tab, plan.credentials, plan.permit.requested.origin):
            self.found_running = None

    async def prepare_to_idle(self) -> None:
        """For a tab that may be kept: its pictures are watched for edits, and it paints no more."""
        plan = self.plan
        if plan.key is None or plan.responses is None:
            return
        for response in self.traffic.responses:
            request = response.request
            if request.resource_type in _KEPT_BY_THE_TAB and not is_main_navigation(request):
                with suppress(FetchError):
                    url, headers = parse(response.url), list(response.headers.items())
                    if request.method == "GET" and plan.permit.is_local(url.host):
                        head = Download(url, response.status, "", headers, b"")
                        plan.responses.watch(plan.permit.requested.origin, head)
        if plan.viewport:
            with self.interruptible_wait(), suppress(Navigated):
                await self.world.call("stopPainting")

    async def collect(self) -> bool:
        """Hands the page's cookies and storage to the session. Returns whether it could."""
        plan = self.plan
        if plan.responses is None or not (self.tab.alive and self.interceptor.document):
            return False
        acted = bool(plan.options.actions)
        with anyio.CancelScope(deadline=(self.last_call + 3 * plan.deadline) / 4), suppress(Error):
            with anyio.move_on_after(COLLECT_SECONDS):
                await storage.collect(self.tab, plan.credentials, self.url.origin, acted=acted)
                return True
        return False

    async def left_tab_as_keyed(self) -> bool:
        """The page stays in a warm tab, and runs under the next fetch's permit until it is gone."""
        key, credentials = self.plan.key, self.plan.credentials
        if key is None or self.cut_short or self.url.origin != key.page_origin:
            return False
        if self._console.is_listening:  # Chromium tells its earlier messages only once.
            return False
        if self.interceptor.met_other_origins and credentials.headers_for(
            self.plan.permit.requested
        ):
            return False
        return await self.plan.permit.reach() == key.reach

    @contextmanager
    def interruptible_wait(self) -> Iterator[None]:
        """For waiting that may be cut short, so that what the page has so far can be taken."""
        self._waiting = anyio.CancelScope(deadline=self.last_call)
        if self.cut_short:
            self._waiting.cancel()
        try:
            with self._waiting:
                yield
        except Hung:
            self._cut("its scripts never let go")
        if self._waiting.cancelled_caught:
            self._cut("time ran out")

    def warn(self, code: WarningCode, message: str) -> None:
        self._warnings[code, message] = None

    def clear_warnings(self) -> None:
        """Forgets what went wrong in the page, when the result does not come from it."""
        self._warnings.clear()
        self.traffic.failed.clear()
        self.traffic.abandoned.clear()
        self.cut_short = ""

    def report(self) -> tuple[list[Blocked], list[PageWarning]]:
        if self.cut_short:
            message = f"The page was taken before it was ready, since {self.cut_short}."
            self.warn("NOT_SETTLED", f"{message} Part of it may be missing.")
        for url in list(self.traffic.abandoned)[:1]:
            self.warn("NOT_SETTLED", f"The page was read while it still waited for {url[:150]}.")
        for url in self.interceptor.doubtful:
            self.warn("REQUEST_FAILED", _MAY_BE_CUT.format(url))
        blocked, warnings = failures.review(
            self.traffic.failed, self.interceptor.refused, self.plan.permit
        )
        return blocked, [PageWarning(code=c, message=m) for c, m in self._warnings] + warnings

    async def diagnose(self) -> list[Diagnostic]:
        await self._console.listen()
        failed = self.traffic.failed
        blocked, _ = failures.review(failed, self.interceptor.refused, self.plan.permit)
        cookies = [each["value"] for each in await self.tab.context.cookies()]
        return self._console.report(failed, blocked, self._secrets() + cookies)

    def _secrets(self) -> list[str]:
        credentials = self.plan.credentials
        headers = credentials.headers_for(self.plan.permit.requested).values()
        return [
            *(part for value in headers for part in (value, value.rpartition(" ")[2])),
            *(each["value"] for each in credentials.browser_cookies()),
            *(each.value or "" for each in self.plan.options.actions),
        ]

    @contextmanager
    def listening(self) -> Iterator[None]:
        tab = self.tab
        listeners: dict[Any, Callable[..., None]] = {
            "frameattached": self._frame_attached,
            "pageerror": self._script_failed,
        }
        with ExitStack() as stack, self._scope:
            for event, listener in listeners.items():
                tab.page.on(event, listener)
                stack.callback(tab.page.remove_listener, event, listener)
            stack.callback(self._stop_listening)
            tab.gate.permit, tab.on_request = self.plan.permit, self.interceptor
            tab.traffic, tab.on_failure = self.traffic, self._request_failed
            tab.on_crash = self._died
            tab.chromium.on_death.add(self._died)
            if not tab.alive:
                raise BrowserLost
            yield

    def _stop_listening(self) -> None:
        self.tab.on_request = self.tab.on_crash = self.tab.on_failure = self.tab.traffic = None
        self.tab.chromium.on_death.discard(self._died)
        if not self.tab.app:
            self.interceptor.tasks.cancel()

    async def _prepare(self) -> None:
        plan, page = self.plan, self.tab.page
        if plan.viewport and plan.viewport != Viewport():
            await page.set_viewport_size(
                {"width": plan.viewport.width, "height": plan.viewport.height}
            )
        if plan.options.device:
            await self.tab.capture_as(device_named(plan.options.device))
        if plan.options.diagnostics:
            await self._console.listen()
        if plan.dark:
            await page.emulate_media(color_scheme="dark")

    async def _navigate(self) -> None:
        url, session = self.plan.url, self.tab.session
        if "#" in url.href and self.tab.page.url.partition("#")[0] == url.without_fragment:
            await session.send("Page.navigate", {"url": "about:blank"})  # Or nothing would load.
        reply = await session.send("Page.navigate", {"url": url.href})
        if reason := reply.get("errorText"):
            await anyio.sleep(0.1)  # The failed request tells which hop it was.
            raise failures.navigation_error(url, reason, self.plan.permit)

    def _request_failed(self, request: Request) -> None:
        reason = request.failure or ""
        is_web = request.url.startswith(("http:", "https:"))
        if is_web and is_main_navigation(request) and "ERR_ABORTED" not in reason:
            self._interrupt(failures.navigation_error(parse(request.url), reason, self.plan.permit))

    def _frame_attached(self, _: Frame) -> None:
        self._frame_count += 1
        if self._frame_count == MAX_FRAMES:
            self._cut(f"it opened more than {MAX_FRAMES} frames")

    def _script_failed(self, error: Error) -> None:
        if not self.script_error:
            self.script_error = scrubbed(error.message.partition("\n")[0], self._secrets())[:150]

    def _cut(self, reason: str) -> None:
        self.cut_short = self.cut_short or reason
        self._waiting.cancel()

    def _died(self) -> None:
        self.interruption = None if self.tab.chromium.dead else self.interruption
        self._interrupt(_lost(self.tab))

    def _interrupt(self, cause: FetchError | Download) -> None:
        if self.interruption is None:
            doubtful = self.interceptor.doubtful
            self.interruption = NotAPage(cause, doubtful) if isinstance(cause, Download) else cause
        self._scope.cancel()


def _lost(tab: Tab) -> FetchError:
    if tab.chromium.dead or (not tab.crashed and tab.page.is_closed()):
        return BrowserLost()
    return PageCrashed(
        "The page crashed its browser tab, most likely by running out of memory. "
        "Try render=never, or raise page_memory."
    )
