"""Photographs a loaded page: its viewport, or an element or the whole page in overlapping tiles.

Tiles come from scrolling, since one tall capture takes gigabytes and misses inner scrollers.
"""

import base64
from dataclasses import dataclass, field
from typing import Any

import anyio

from browserfetch.browser.readiness import settle
from browserfetch.browser.visit import Visit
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
    roll = Roll()
    visit.interceptor.may_navigate = False
    if visit.cut_short:
        await visit.world.stop_scripts()
    prepared = await visit.world.call("prepare", options.selector, options.exclude)
    if not prepared:
        raise NoMatch(f"Nothing that is drawn on the page matches {options.selector!r}.")
    roll.title = prepared["title"]
    if not (options.full_page or options.selector):
        if options.start_tile:
            raise InvalidOption("start_tile needs full_page or selector.")
        await _shoot(visit, None, roll)
        roll.total = 1
        return roll
    roll.total = prepared["tiles"]
    if options.start_tile >= roll.total:
        await _reach(visit, options.start_tile, roll)
    for index in range(options.start_tile, options.start_tile + options.max_tiles):
        # Out of time, the tiles so far are returned, and next_tile says that there are more.
        if index >= roll.total or (roll.tiles and anyio.current_time() > visit.last_call):
            break
        await _show(visit, index)
        await _shoot(visit, index, roll)
    return roll


async def _reach(visit: Visit, index: int, roll: Roll) -> None:
    """A page that grows as it is scrolled has later tiles only once it has been."""
    while index >= roll.total:
        await _show(visit, roll.total - 1)
        before, roll.total = roll.total, (await visit.world.call("layout"))["tiles"]
        if roll.total <= before:
            raise InvalidOption(f"start_tile is {index}, and the last tile is {roll.total - 1}.")


async def _show(visit: Visit, index: int) -> None:
    await visit.world.call("showTile", index)
    with visit.patiently():
        await visit.world.call("nextFrame")
        await settle(visit.world, visit.traffic, first=False)


async def _shoot(visit: Visit, index: int | None, roll: Roll) -> None:
    framed = await visit.world.call("frameTile", index)
    request: dict[str, Any] = {"format": "png", "optimizeForSpeed": True}
    if framed["clip"]:
        request["clip"] = framed["clip"]
    if framed["tooWide"] and index is not None:
        visit.warn("TRUNCATED", _TOO_WIDE)
    picture = await visit.tab.session.send("Page.captureScreenshot", request)
    roll.tiles.append((base64.b64decode(picture["data"]), framed["top"]))
    roll.height, roll.total = framed["height"], framed["tiles"]
