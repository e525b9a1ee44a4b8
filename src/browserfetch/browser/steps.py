"""What the caller asked to have done on the page: actions, and things to wait for."""

from contextlib import suppress

import anyio
from playwright.async_api import Error, Page
from playwright.async_api import TimeoutError as PlaywrightTimeout

from browserfetch.browser.world import Navigated, World
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import Action, VisitOptions

ACTION_SECONDS = 5
"""How long an action waits for its element. The page has settled by then."""
_POLL_SECONDS = 0.03


async def check_selectors(world: World, options: VisitOptions, *, shooting: bool) -> None:
    named = [("wait_for", options.wait_for), *(("actions", a.selector) for a in options.actions)]
    if shooting:  # For a read, these two are the reader's to judge.
        named += [("selector", options.selector), ("exclude", options.exclude)]
    for option, selector in named:
        if selector and not await world.call("isValidSelector", selector):
            raise InvalidOption(f"{option}: {selector!r} is not a valid CSS selector.")


async def wait_until_present(
    world: World, until: float, *, selector: str | None = None, words: str | None = None
) -> None:
    with anyio.CancelScope(deadline=until):
        while True:
            with suppress(Navigated):
                if await world.call("isPresent", selector, words):
                    return
            await anyio.sleep(_POLL_SECONDS)
    what = f"The text {words!r}" if words else f"An element that matches {selector!r}"
    raise NoMatch(f"{what} did not appear in time. Check it, or raise timeout.")


async def perform(page: Page, world: World, action: Action, number: int, until: float) -> None:
    if action.type == "wait":
        if action.selector:
            await wait_until_present(world, until, selector=action.selector)
        return await anyio.sleep(action.seconds or 0)
    seconds = max(0.05, min(ACTION_SECONDS, until - anyio.current_time()))
    try:
        await _act(page, world, action, seconds * 1000)
    except PlaywrightTimeout as error:
        raise NoMatch(
            f"Action {number} ({action.type}) found no usable element for {action.selector!r}. "
            "It may be absent, hidden, disabled or covered."
        ) from (None if action.value else error)
    except Error as error:
        # Only the first line, since the log below it repeats what was typed.
        reason = error.message.partition("\n")[0][:200]
        raise InvalidOption(f"Action {number} ({action.type}) failed: {reason}") from None


async def _act(page: Page, world: World, action: Action, timeout: float) -> None:
    if action.selector is None:
        if action.type == "press":
            await page.keyboard.press(action.key or "")
        else:
            await world.call("scrollToEnd")
        return
    element = page.locator(f"css={action.selector}").filter(visible=True).first
    match action.type:
        case "click":
            await element.click(timeout=timeout)
        case "fill":
            await element.fill(action.value or "", timeout=timeout)
        case "press":
            await element.press(action.key or "", timeout=timeout)
        case _:
            await element.scroll_into_view_if_needed(timeout=timeout)
            await world.call("scrollToEnd", action.selector)
