"""One browser, and a tab for each fetch: a fresh one, or a warm one of the fetch's session.

A warm tab is given out only under the key that it was kept under. The key names the session, the
origin, the screen and the reach, so nothing passes between sessions, and a tab that could reach
private addresses never shows a public page.

State changes without awaiting. Whatever opens or closes runs in the pool's own tasks, because a
cancelled `new_context` or `close` leaks a context.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from time import monotonic
from typing import Any

from playwright.async_api import Error

from browserfetch.browser.chromium import CLOSE_SECONDS, Chromium
from browserfetch.browser.tab import Tab, quietly
from browserfetch.errors import BrowserLost, BrowserUnavailable
from browserfetch.options import Viewport
from browserfetch.policy.rules import Reach
from browserfetch.settings import Settings
from browserfetch.support.devices import Device
from browserfetch.support.tasks import Tasks

CHECK_SECONDS = 0.5
CAPPED_CHECK_SECONDS = 2.0
"""A look at the processes is costly, and less urgent where the system caps their memory."""
OPEN_SECONDS = 30
HEAD_START = 0.2
"""Seconds for which a page has the browser to itself before the next spare is opened."""
SPARE_DELAY = 0.02
"""A program that fetches once has closed the pool by then, and pays for no spare."""

logger = logging.getLogger(__name__)
_SAMPLES = {"A": "Latin", "漢": "Chinese and Japanese", "한": "Korean", "😀": "emoji"}


@dataclass(frozen=True)
class TabKey:
    session: object
    requested_origin: str
    page_origin: str
    reach: Reach
    credentials: str
    generation: int
    """Of the session's logins. A tab from before a login may hold state that we cannot copy."""
    device: str | None
    viewport: Viewport | None
    """Set in a tab that takes pictures."""
    dark: bool


class WarmTabs:
    """Methods that return tabs have given them up, for the caller to use or close."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._kept: dict[Tab, tuple[TabKey, float]] = {}
        """The longest idle first."""

    def __len__(self) -> int:
        return len(self._kept)

    def take(self, key: TabKey, app: str | None, in_use: int) -> Tab | None:
        """One that runs this app or none. Another app gives way only if there is no room."""
        tabs = [tab for tab, (its, _) in self._kept.items() if its == key and tab.alive]
        running = [tab for tab in tabs if tab.app and tab.app.name == app]
        idle = [tab for tab in tabs if tab.app is None]
        others = tabs if len(self._kept) + in_use > self._capacity else []
        tab = next(iter(running[::-1] + idle + others), None)
        if tab:
            del self._kept[tab]
        return tab

    def keep(self, key: TabKey, tab: Tab) -> list[Tab]:
        self._kept[tab] = (key, monotonic())
        return self._remove(list(self._kept)[: -self._capacity])

    def of_session(self, session: object) -> list[Tab]:
        return self._remove([tab for tab, (key, _) in self._kept.items() if key.session is session])

    def unusable(self, max_idle: float) -> list[Tab]:
        due = monotonic() - max_idle
        return self._remove(
            [tab for tab, (_, at) in self._kept.items() if at < due or not tab.alive]
        )

    def _remove(self, tabs: list[Tab]) -> list[Tab]:
        for tab in tabs:
            del self._kept[tab]
        return tabs


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.launches = self.active = self.waiting = self.leases = 0
        self._settings = settings
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._tasks = Tasks()
        self._chromium: Chromium | None = None
        self._started: asyncio.Task[None] | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._spare: asyncio.Task[Tab] | None = None
        self._warm = WarmTabs(settings.concurrency)
        self._last_used = 0.0
        self._try_sandbox = True
        self._closed = False

    @property
    def running(self) -> bool:
        return self._chromium is not None and not self._chromium.dead

    def counts(self) -> dict[str, Any]:
        return {
            "browser_running": self.running,
            "launches": self.launches,
            "active": self.active,
            "waiting": self.waiting,
            "rendered": self.leases,
        }

    async def chromium(self) -> Chromium:
        """The browser, started if need be."""
        if self._closed:
            raise BrowserUnavailable("The fetcher has been closed.")
        self._last_used = asyncio.get_running_loop().time()
        if not self.running:
            self._chromium = Chromium(self._settings)
            self._started = self._tasks.spawn(self._start(self._chromium))
            self._keeper = self._tasks.spawn(self._keep(self._chromium, self._started))
        chromium = self._chromium
        assert chromium and self._started
        await asyncio.shield(self._started)
        return chromium

    @asynccontextmanager
    async def lease(
        self, key: TabKey | None = None, app: str | None = None, device: Device | None = None
    ) -> AsyncIterator[Tab]:
        """A tab of one's own. With a `key` it may be a warm one, and is kept if left `reusable`."""
        self.waiting += 1
        try:
            await self._slots.acquire()
        finally:
            self.waiting -= 1
        self.active += 1
        opening = self._take(key, app, device)
        try:
            yield await asyncio.shield(opening)
        finally:
            self.active -= 1
            self.leases += 1
            self._last_used = asyncio.get_running_loop().time()
            self._give_back(opening, key)

    def close_tabs_of(self, session: object) -> None:
        self._close_all(self._warm.of_session(session))

    async def aclose(self) -> None:
        self._closed = True
        if self._keeper and self.running:
            self._keeper.cancel()
        await self._tasks.join()

    def _take(
        self, key: TabKey | None, app: str | None, device: Device | None
    ) -> asyncio.Task[Tab]:
        if key and (warm := self._warm.take(key, app, self.active)):
            return self._tasks.spawn(self._warm_or_new(warm, device))
        if device:  # The spare is a desktop's.
            return self._tasks.spawn(self._spare_or_new(None, device))
        spare, self._spare = self._spare, None
        # A session's first page is followed by several; after that its tabs are reused.
        is_reused = key and not key.viewport  # The next picture is often of an edited page.
        if (self.active == 1 and not self._warm) if is_reused else self.leases:
            asyncio.get_running_loop().call_later(HEAD_START, self._prepare_spare)
        return self._tasks.spawn(self._spare_or_new(spare))

    def _give_back(self, opening: asyncio.Future[Tab], key: TabKey | None) -> None:
        tab = _outcome(opening)
        keep = tab and tab.alive and tab.reusable and key
        if tab and not (keep and tab.app):  # An app is left to finish what it is loading.
            tab.gate.permit = None
        if tab and key and keep:
            tab.reusable = False
            self._close_all(self._warm.keep(key, tab))
            self._slots.release()
            return
        self._tasks.spawn(self._discard(opening)).add_done_callback(lambda _: self._slots.release())
        asyncio.get_running_loop().call_later(SPARE_DELAY, self._prepare_spare)

    def _close_all(self, tabs: list[Tab]) -> None:
        for tab in tabs:
            tab.gate.close()
            self._tasks.spawn(self._close(tab))

    async def _warm_or_new(self, tab: Tab, device: Device | None) -> Tab:
        if await tab.responds():
            return tab
        self._close_all([tab])
        return await self._spare_or_new(None, device)

    def _prepare_spare(self) -> None:
        if self._spare is None and self.running and not self._closed:
            self._spare = self._tasks.spawn(self._open())

    async def _spare_or_new(
        self, spare: asyncio.Task[Tab] | None, device: Device | None = None
    ) -> Tab:
        if spare:
            await asyncio.wait([spare])
            if (tab := _outcome(spare)) and tab.alive:
                return tab
            self._tasks.spawn(self._discard(spare))
        with suppress(BrowserLost):  # A browser's death may only show when it is next used.
            return await self._open(device)
        return await self._open(device)

    async def _open(self, device: Device | None = None) -> Tab:
        tab = Tab(await self.chromium())
        try:
            # After a renderer's crash, a call to it would wait for ever.
            async with asyncio.timeout(OPEN_SECONDS) as limit:
                tab.on_crash = lambda: None if limit.expired() else limit.reschedule(0)
                try:
                    await tab.open(self._settings, device)
                finally:
                    tab.on_crash = None
        except BaseException as error:
            await self._close(tab)
            if isinstance(error, Error | TimeoutError):
                await tab.chromium.ping()
                raise BrowserLost from error
            raise
        return tab

    async def _discard(self, opening: asyncio.Future[Tab]) -> None:
        await asyncio.wait([opening])
        if tab := _outcome(opening):
            await self._close(tab)

    async def _close(self, tab: Tab) -> None:
        closing = asyncio.create_task(quietly(tab.close()))
        try:
            if (await asyncio.wait([closing], timeout=CLOSE_SECONDS * 3))[1]:
                # The call may be queued behind a flood of events. A ping's answer comes after them.
                await tab.chromium.ping()
            await asyncio.wait_for(closing, CLOSE_SECONDS)
        except TimeoutError:
            logger.warning("A page would not close, so the browser is being replaced.")
            tab.chromium.kill()
        finally:
            closing.cancel()

    async def _start(self, chromium: Chromium) -> None:
        try:
            await chromium.start(self._try_sandbox)
        except BaseException:
            chromium.kill()
            raise
        self._try_sandbox = chromium.sandboxed
        self.launches += 1
        logger.info("Started %s (sandbox: %s)", chromium.executable, chromium.sandboxed)

    async def _keep(self, chromium: Chromium, started: asyncio.Task[None]) -> None:
        """Owns one browser: watches it while it is in use, and stops it when idle or dead."""
        loop, ping = asyncio.get_running_loop(), None
        try:
            await asyncio.shield(started)
            while not chromium.dead:
                await asyncio.sleep(CHECK_SECONDS)
                quiet = loop.time() - self._last_used
                if not self.active and quiet > self._settings.idle_timeout:
                    break
                self._close_all(self._warm.unusable(self._settings.idle_timeout))
                # While fetches come and go the browser is plainly well.
                patience = CAPPED_CHECK_SECONDS if chromium.capped else CHECK_SECONDS
                if quiet > patience and (self.active or self._warm or len(self._tasks) > 1):
                    await chromium.kill_runaways()
                    if ping is None or ping.done():
                        ping = self._tasks.spawn(chromium.ping())
        finally:
            await asyncio.wait([started])
            self._drop_tabs_of(chromium)
            await asyncio.shield(self._tasks.spawn(chromium.stop()))

    def _drop_tabs_of(self, chromium: Chromium) -> None:
        self._close_all(self._warm.unusable(0 if chromium is self._chromium else math.inf))
        if self._spare and chromium is self._chromium:
            self._tasks.spawn(self._discard(self._spare))
            self._spare = None


def _outcome(opening: asyncio.Future[Tab]) -> Tab | None:
    succeeded = opening.done() and not opening.cancelled() and opening.exception() is None
    return opening.result() if succeeded else None


@dataclass(frozen=True)
class Facts:
    """What the running browser is and has, for `doctor`."""

    executable: str
    version: str
    sandboxed: bool
    missing_fonts: list[str]


async def facts_of(pool: Pool) -> Facts:
    script = (files(__package__) / "scripts/fonts.js").read_text("utf-8")
    async with pool.lease() as tab:
        try:
            missing = await tab.page.evaluate(f"({script})", list(_SAMPLES))
        except Error as error:
            raise BrowserLost from error
        chromium = tab.chromium
        fonts = [_SAMPLES[each] for each in missing]
        return Facts(chromium.executable, chromium.browser.version, chromium.sandboxed, fonts)
