"""Takes screenshots of a loaded page: its viewport, a figure, or overlapping tiles.

Tiles come from scrolling, since one tall capture takes gigabytes and misses inner scrollers.
What must hold: the tiles show every row, or a warning names what they leave out. scripts/tiles.js
places them.
"""

import base64
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import anyio
from playwright.async_api import Error

from browserfetch.browser import storage
from browserfetch.browser.readiness import settle
from browserfetch.browser.visit import Visit
from browserfetch.browser.world import Hung, Navigated, ScriptFailed, World
from browserfetch.errors import InvalidOption, NoMatch, PageCrashed, TooLarge
from browserfetch.options import ScreenshotOptions

MAX_PLACINGS = 8
"""Of one tile, on a page that moves or grows each time that it is scrolled."""

_TOO_WIDE = "The page is wider than the viewport and is cut at the right. Set a wider viewport."
_MORE = "The page has a button that loads more. A click action would press it."
_CHANGED = "The page has changed since the earlier tiles, so these may not join them."
_HURRIED = (
    "There was no time to scroll through all the earlier tiles, so these may not join them. "
    "A longer timeout may help."
)
MAX_SIDE = 12_000
"""CSS pixels. The browser needs memory for all of a capture at once."""
MAX_CAPTURES = 10
"""Of a figure that keeps changing."""
PAUSE_SECONDS = 0.15


class Tile(NamedTuple):
    png: bytes
    top: int
    """Where on the page it starts."""
    width: float
    """In CSS pixels, of which the image may have several for each."""


@dataclass
class Capture:
    tiles: list[Tile] = field(default_factory=list)
    title: str = ""
    height: int = 0
    total: int = 1
    version: str = ""


async def photograph(visit: Visit, options: ScreenshotOptions, *, is_last: bool = True) -> Capture:
    world, tiled = visit.world, bool(options.full_page or options.selector)
    if options.start_tile and not tiled:
        raise InvalidOption("start_tile needs full_page or selector.")
    visit.interceptor.may_navigate = False
    if visit.cut_short:
        await world.stop_scripts()
    prepared = await world.call("prepare", options.selector, options.exclude, tiled)
    if not prepared:
        raise NoMatch(f"Nothing that is drawn on the page matches {options.selector!r}.")
    taken = Capture(title=prepared["title"])
    if not tiled:
        if is_last:  # What the page asks for from here on would only slow the shot.
            visit.tab.on_request = None
        await _Tiler(visit, world, taken).capture(await world.call("frameTile", False))
        return taken
    if prepared["zoomedIn"]:  # A phone shows only part of a page that overflows its width.
        await visit.tab.session.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 0.01})
    if prepared["frame"] is not None:
        world = await visit.frames.enter(world, prepared["frame"]) or world
        prepared = await world.call("prepare", None, options.exclude)
    taken.version = hashlib.sha256(prepared["state"].encode()).hexdigest()[:16]
    if options.version and options.version != taken.version:
        visit.warn("PAGE_CHANGED", _CHANGED)
    tiler = _Tiler(visit, world, taken)
    await tiler.go_to(options.start_tile, is_still=prepared["still"])
    await tiler.take_tiles(options.start_tile, options.max_tiles)
    return taken


@dataclass
class _Tiler:
    visit: Visit
    world: World
    taken: Capture

    async def go_to(self, start: int, *, is_still: bool) -> None:
        """A page that changes as it is scrolled is led through the earlier tiles again."""
        halfway = (anyio.current_time() + self.visit.last_call) / 2
        index, left = 0, 1
        while index < start and left:
            hurried = not is_still and anyio.current_time() > halfway
            if (is_still or hurried) and index < start - 1:
                index += await self.world.call("skipTiles", start - 1 - index)
                if hurried:
                    self.visit.warn("NOT_SETTLED", _HURRIED)
            await self._place()
            index, left = index + 1, (await self.world.call("frameTile", True))["left"]
        if not left:
            raise InvalidOption(f"start_tile is {start}, and the last tile is {index - 1}.")

    async def take_tiles(self, start: int, count: int) -> None:
        for index in range(start, start + count):
            await self._place()
            framed = await self.world.call("frameTile", True)
            await self.capture(framed)
            self._warn_of(framed)
            self.taken.total = index + 1 + framed["left"]
            # Out of time, the tiles so far are returned, and next_tile says that there are more.
            if not framed["left"] or anyio.current_time() > self.visit.last_call:
                return

    async def capture(self, framed: dict[str, Any]) -> None:
        request: dict[str, Any] = {"format": "png", "optimizeForSpeed": True}
        if framed["clip"]:
            request["clip"] = framed["clip"]
        picture = await self.visit.tab.session.send("Page.captureScreenshot", request)
        png = base64.b64decode(picture["data"])
        self.taken.tiles.append(Tile(png, framed["top"], framed["width"]))
        self.taken.height = framed["height"]

    async def _place(self) -> None:
        """Scrolls to the next tile until the page, having settled, is still there."""
        resisted = 0
        for attempt in range(MAX_PLACINGS):
            shown = await self.world.call("showTile", resisted > 1)
            resisted += shown["resisted"]
            if attempt and not (shown["moved"] or shown["frames"]):
                return
            with self.visit.interruptible_wait():
                await self.world.call("nextFrame")
                await settle(self.world, self.visit.traffic, first=False)
                for number in shown["frames"]:
                    await self._stretch_frame(number)
        self.visit.warn("FEED_CUT", "The page kept moving or growing while a tile was taken.")

    async def _stretch_frame(self, number: int) -> None:
        with suppress(Error, Navigated, Hung, ScriptFailed):
            inner = await self.visit.frames.enter(self.world, number)
            rows = await inner.call("rowsOutOfView") if inner else 0
            if inner and rows > 20:
                await self.world.call("stretchFrame", number, rows)
                await inner.call("nextFrame")
                if await inner.call("rowsOutOfView") >= rows:
                    self.visit.warn("TRUNCATED", "A frame of the page is shown only in part.")

    def _warn_of(self, framed: dict[str, Any]) -> None:
        warn = self.visit.warn
        if framed["tooWide"]:
            warn("TRUNCATED", _TOO_WIDE)
        if gap := framed.get("gap"):
            rows = f"Rows {gap[0]:,} to {gap[1]:,}"
            warn("TRUNCATED", f"{rows} are in no tile, since the page would not scroll to them.")
        for name in framed["boxes"]:
            warn("TRUNCATED", f"{name} scrolls by itself and is shown in part. Use it as selector.")
        for name in framed["wide"]:
            warn("TRUNCATED", f"{name} scrolls sideways and is cut. Set a wider viewport.")
        if framed["more"]:
            warn("FEED_CUT", _MORE)


async def photograph_figure(visit: Visit, selector: str, max_side: int) -> bytes:
    """Returns a PNG of the whole figure."""
    try:
        return await _figure_at_rest(visit, selector, max_side)
    except (Error, Hung, Navigated, ScriptFailed) as error:
        raise PageCrashed("The page would not hold still to be photographed.") from error


async def collect_cookies(visit: Visit) -> None:
    with suppress(Error):
        await storage.collect(visit.tab, visit.plan.credentials, visit.url.origin, acted=False)


async def _figure_at_rest(visit: Visit, selector: str, max_side: int) -> bytes:
    """Charts animate as they come into view, so it is taken until it stays the same."""
    world = visit.world
    visit.interceptor.may_navigate = False
    valid = await world.call("isValidSelector", selector)
    if not (valid and await world.call("showFigure", selector)):
        raise NoMatch("It is not on the page once that has loaded.")
    if not visit.cut_short:
        await world.call("nextFrame")
        await settle(world, visit.traffic, first=False)
    picture = await _capture_figure(visit, max_side)
    for _ in range(MAX_CAPTURES - 1):
        await anyio.sleep(PAUSE_SECONDS)
        earlier, picture = picture, await _capture_figure(visit, max_side)
        if picture == earlier:
            break
    return base64.b64decode(picture)


async def _capture_figure(visit: Visit, max_side: int) -> str:
    clip = await visit.world.call("frameFigure")
    fits, sides = clip.pop("fits"), (clip["width"], clip["height"])
    if min(sides) < 2:
        raise NoMatch("The page draws nothing there.")
    if max(sides) > MAX_SIDE:
        raise TooLarge(f"It is over {MAX_SIDE:,} pixels long. A screenshot gives it in tiles.")
    clip["scale"] = min(1, max(max_side / max(sides), 2 / min(sides)))
    request = {"format": "png", "clip": clip, "captureBeyondViewport": not fits}
    data: str = (await visit.tab.session.send("Page.captureScreenshot", request))["data"]
    return data
