"""A fresh context with one page, its own gate and a CDP session, ready before it is needed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page, Request, Response

from browserfetch.browser.chromium import Chromium
from browserfetch.browser.flags import BYPASS_NOTHING
from browserfetch.browser.readiness import Traffic
from browserfetch.browser.world import HOOKS, World
from browserfetch.errors import InvalidOption
from browserfetch.network import identity
from browserfetch.network.gate import Gate
from browserfetch.options import Viewport
from browserfetch.settings import Settings
from browserfetch.support.devices import Device

MAX_HELD = 100
RESPONSE_SECONDS = 2
FRAME_HANG_SECONDS = 4


@dataclass
class App:
    """What a tab was left running, which the next fetch may use. See soft_navigation.py."""

    name: str
    started: float
    context: int | None
    """The execution context that has our scripts."""
    held: list[dict[str, Any]] = field(default_factory=list)
    """What it has asked for since the last fetch, for the next one to judge."""


class Tab:
    context: BrowserContext
    page: Page
    session: CDPSession
    frame_id: str

    def __init__(self, chromium: Chromium) -> None:
        self.chromium = chromium
        self.gate = Gate()
        self.crashed = False
        self.reusable = False
        self.is_new = True
        self.app: App | None = None
        self.pending: set[Request] = set()
        # What storage.py last knew the tab to hold, and its script that fills session storage.
        self.cookies: list[dict[str, Any]] = []
        self.local_storage: list[dict[str, str]] = []
        self.session_storage: list[dict[str, str]] = []
        self.seed: str | None = None
        self.on_crash: Callable[[], None] | None = None
        self.traffic: Traffic | None = None
        self.on_failure: Callable[[Request], None] | None = None
        self.on_request: Callable[[dict[str, Any]], None] | None = None

    @property
    def alive(self) -> bool:
        return not (self.crashed or self.chromium.dead or self.page.is_closed())

    async def open(self, settings: Settings, device: Device | None = None) -> None:
        await self.gate.open()
        agent = device.user_agent if device else identity.user_agent(settings)
        self.context = await self.chromium.browser.new_context(
            proxy={"server": self.gate.url, "bypass": BYPASS_NOTHING},
            user_agent=agent,
            locale=settings.locale,
            timezone_id=settings.timezone,
            reduced_motion="reduce",
            service_workers="block",
            accept_downloads=False,
            **_screen_of(device),
        )
        await self.context.add_init_script(HOOKS)
        try:
            self.page = await self.context.new_page()
        except Error as error:
            if "timezone" in error.message.lower():
                raise InvalidOption("timezone must be a name such as Europe/Paris.") from error
            raise
        self.page.on("crash", self._crash)
        self.page.on("close", lambda _: self.on_crash and self.on_crash())
        # Playwright inspects each listener on every event, so a visit shares these.
        self.page.on("request", self._started)
        self.page.on("response", self._answered)
        self.page.on("requestfinished", self._ended)
        self.page.on("requestfailed", self._ended)
        self.context.on("page", _close_popup)
        # Opened now, because a page in a script loop answers no session that comes later.
        self.session = await self.context.new_cdp_session(self.page)
        await self.session.send(
            "Emulation.setUserAgentOverride", identity.browser_override(settings, agent)
        )
        self.session.on("Fetch.requestPaused", self._paused)
        await self.session.send("Fetch.enable")
        tree = await self.session.send("Page.getFrameTree")
        self.frame_id = tree["frameTree"]["frame"]["id"]

    async def capture_as(self, device: Device) -> None:
        """A capture knows only its own session's emulation, and would undo Playwright's."""
        wide = device.width > device.height
        turned = {"type": "landscapePrimary", "angle": 90 if device.is_mobile else 0}
        metrics = {
            **(self.page.viewport_size or {}),
            "screenWidth": device.screen_width,
            "screenHeight": device.screen_height,
            "screenOrientation": turned if wide else {"type": "portraitPrimary", "angle": 0},
            "deviceScaleFactor": device.pixel_ratio,
            "mobile": device.is_mobile,
        }
        await self.session.send("Emulation.setDeviceMetricsOverride", metrics)

    async def responds(self) -> bool:
        """The page that it was left with may have gone into a loop since."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(RESPONSE_SECONDS):
                await self.session.send("Runtime.evaluate", {"expression": "0"})
                return True
        return False

    async def close(self) -> None:
        self.gate.close()
        if hasattr(self, "context") and not self.chromium.dead:
            await self.context.close()

    def _paused(self, event: dict[str, Any]) -> None:
        # Between fetches nobody answers, and so nothing new loads.
        if self.on_request:
            self.on_request(event)
        elif self.app and len(self.app.held) < MAX_HELD:
            self.app.held.append(event)
        else:
            self._failed()

    def _started(self, request: Request) -> None:
        self.pending.add(request)
        if self.traffic:
            self.traffic.started(request)

    def _answered(self, response: Response) -> None:
        if self.traffic:
            self.traffic.answered(response)
        if response.status >= 400:
            self._failed()

    def _ended(self, request: Request) -> None:
        self.pending.discard(request)
        if self.traffic:
            self.traffic.ended(request)
        if request.failure:
            self._failed()
            if self.on_failure:
                self.on_failure(request)

    def _failed(self) -> None:
        """Drops an app whose request failed between fetches, since it would not ask again."""
        if self.app:
            self.app = self.gate.permit = None

    def _crash(self, _: Page) -> None:
        self.crashed = True
        if self.on_crash:
            self.on_crash()


def _screen_of(device: Device | None) -> dict[str, Any]:
    if device is None:
        return {"viewport": Viewport().model_dump()}
    return {
        "viewport": {"width": device.width, "height": device.height},
        "screen": {"width": device.screen_width, "height": device.screen_height},
        "device_scale_factor": device.pixel_ratio,
        "is_mobile": device.is_mobile,
        "has_touch": device.has_touch,
    }


async def _close_popup(page: Page) -> None:
    await quietly(page.close())


async def quietly(call: Awaitable[object]) -> None:
    """For calls that fail only because their page or request has gone already."""
    with suppress(Error):
        await call


class Frames:
    """Reaches into the frames of a page, whatever their origin."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._sessions: dict[str, CDPSession] = {}

    async def enter(self, parent: World, number: int) -> World | None:
        """The world inside the frame element to which our script in `parent` gave this number."""
        frame_id = await parent.frame_id_of(number)
        if frame_id is None:
            return None
        world = World(await self._own_session(frame_id) or parent.session, frame_id)
        world.hang_seconds = FRAME_HANG_SECONDS
        return world

    async def _own_session(self, frame_id: str) -> CDPSession | None:
        """A frame from another site runs in another process, as a target of its own."""
        tab = self._tab
        targets = (await tab.session.send("Target.getTargets"))["targetInfos"]
        is_target = any(each["targetId"] == frame_id for each in targets)
        for frame in tab.page.frames[1:] if is_target else []:
            if frame_id in self._sessions:
                break
            with suppress(Error):
                session = await tab.context.new_cdp_session(frame)
                target = (await session.send("Target.getTargetInfo"))["targetInfo"]
                self._sessions[target["targetId"]] = session
        return self._sessions.get(frame_id)
