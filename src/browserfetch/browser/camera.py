"""Photographs a loaded page: its viewport, or an element or the whole page in overlapping tiles.

Tiles come from scrolling, since one tall capture takes gigabytes and misses inner scrollers.
"""

import base64
from dataclasses import dataclass, field, replace
from typing import Any

import anyio

from browserfetch.browser.readiness import settle
from browserfetch.browser.visit import Visit
from browserfetch.browser.world import World
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import ScreenshotOptions

_TOO_WIDE = "The page is wider than the viewport and is cut at the right. Set a wider viewport."


@dataclass
class Roll:
    tiles: list[tuple[bytes, int]] = field(default_factory=list)
    """Each a PNG, and where on the page it starts."""
    title: str = ""
    height: int = 0
    total: int = 1


async def photograph(visit: Visit, options: ScreenshotOptions) -> Roll:
    world = visit.world
    visit.interceptor.may_navigate = False
    if visit.cut_short:
        await world.stop_scripts()
    prepared = await world.call("prepare", options.selector, options.exclude)
    if not prepared:
        raise NoMatch(f"Nothing that is drawn on the page matches {options.selector!r}.")
    roll = Roll(title=prepared["title"])
    if not (options.full_page or options.selector):
        if options.start_tile:
            raise InvalidOption("start_tile needs full_page or selector.")
        visit.tab.on_request = None  # What the page asks for from here on would only slow the shot.
        await _Camera(visit, world, roll).shoot(None)
        return replace(roll, total=1)
    if prepared["frame"] is not None:
        world = await visit.frames.enter(world, prepared["frame"]) or world
        prepared = await world.call("prepare", None, options.exclude)
    roll.total = prepared["tiles"]
    await _Camera(visit, world, roll).take_tiles(options.start_tile, options.max_tiles)
    return roll


@dataclass
class _Camera:
    visit: Visit
    world: World
    roll: Roll

    async def take_tiles(self, start: int, count: int) -> None:
        await self._reach(start)
        for index in range(start, start + count):
            # Out of time, the tiles so far are returned, and next_tile says that there are more.
            late = index > start and anyio.current_time() > self.visit.last_call
            if late or index >= self.roll.total:
                return
            await self._show(index)
            await self.shoot(index)

    async def shoot(self, index: int | None) -> None:
        framed = await self.world.call("frameTile", index)
        request: dict[str, Any] = {"format": "png", "optimizeForSpeed": True}
        if framed["clip"]:
            request["clip"] = framed["clip"]
        if framed["tooWide"] and index is not None:
            self.visit.warn("TRUNCATED", _TOO_WIDE)
        picture = await self.visit.tab.session.send("Page.captureScreenshot", request)
        self.roll.tiles.append((base64.b64decode(picture["data"]), framed["top"]))
        self.roll.height, self.roll.total = framed["height"], framed["tiles"]

    async def _reach(self, index: int) -> None:
        """A page that grows as it is scrolled has later tiles only once it has been."""
        while index >= (known := self.roll.total):
            await self._show(known - 1)
            self.roll.total = (await self.world.call("layout"))["tiles"]
            if self.roll.total <= known:
                raise InvalidOption(f"start_tile is {index}, and the last tile is {known - 1}.")

    async def _show(self, index: int) -> None:
        await self.world.call("showTile", index)
        with self.visit.interruptible_wait():
            await self.world.call("nextFrame")
            await settle(self.world, self.visit.traffic, first=False)
