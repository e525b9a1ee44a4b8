"""Photographs one figure of a loaded page, whole and in a single image."""

import base64
from contextlib import suppress

import anyio
from playwright.async_api import Error

from browserfetch.browser import storage
from browserfetch.browser.readiness import settle
from browserfetch.browser.visit import Visit
from browserfetch.browser.world import Hung, Navigated, ScriptFailed
from browserfetch.errors import NoMatch, PageCrashed, TooLarge

MAX_SIDE = 12_000
"""CSS pixels. The browser needs memory for all of a capture at once."""
MAX_CAPTURES = 10
PAUSE = 0.15


async def photograph_figure(visit: Visit, selector: str, max_side: int) -> bytes:
    """A PNG."""
    try:
        return await _photograph(visit, selector, max_side)
    except (Error, Hung, Navigated, ScriptFailed) as error:
        raise PageCrashed("The page would not hold still to be photographed.") from error


async def collect_cookies(visit: Visit) -> None:
    with suppress(Error):
        await storage.collect(visit.tab, visit.plan.credentials, visit.url.origin, acted=False)


async def _photograph(visit: Visit, selector: str, max_side: int) -> bytes:
    """Charts animate as they come into view, so it is taken until it stays the same."""
    world = visit.world
    visit.interceptor.may_navigate = False
    valid = await world.call("isValidSelector", selector)
    if not (valid and await world.call("showFigure", selector)):
        raise NoMatch("It is not on the page once that has loaded.")
    if not visit.cut_short:
        await world.call("nextFrame")
        await settle(world, visit.traffic, first=False)
    picture = await _capture(visit, max_side)
    for _ in range(MAX_CAPTURES - 1):
        await anyio.sleep(PAUSE)
        earlier, picture = picture, await _capture(visit, max_side)
        if picture == earlier:
            break
    return base64.b64decode(picture)


async def _capture(visit: Visit, max_side: int) -> str:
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
