"""What the caller asked to have done on the page: actions, and things to wait for.

What must hold: no message repeats what was typed, and a repeated action that stops short says so.
"""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

import anyio
from playwright.async_api import Error, Locator, Page
from playwright.async_api import TimeoutError as PlaywrightTimeout

from browserfetch.browser import targets
from browserfetch.browser.world import Navigated, World
from browserfetch.document.characters import one_line
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import MAX_REPEAT, Action, VisitOptions, spell_action

ACTION_SECONDS = 5
"""How long an action waits for its element. The page has settled by then."""
GONE_SECONDS = 1
"""How long a control that is clicked again and again may be away before it counts as gone."""
REPEAT_SHARE = 0.8
"""Of the time that is left, what a repeated action may take. The rest is for reading the page."""
_POLL_SECONDS = 0.03
_SEARCH_SECONDS = 0.2
_ENABLED = ":not(:disabled, [aria-disabled=true])"
_OPTION_ROLES = ("option", "menuitem", "menuitemradio")
_DRAWN_OPTIONS = ", ".join(f"[role={role}]" for role in _OPTION_ROLES)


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


class _Unusable(Exception):
    """The action has no element to work on. The argument, if any, is the whole reason."""


@dataclass
class Steps:
    page: Page
    world: World
    until: float
    """When the page must be taken."""
    deadline: float
    settle: Callable[[], Awaitable[bool]]
    """Waits for what a step set off. Returns whether there is time for another."""
    cut: str = ""
    """Says so if a repeated action stopped before the page's end."""
    _typed: list[str] = field(default_factory=list)

    async def take(self, actions: list[Action]) -> None:
        self._typed = [each.value for each in actions if each.type == "fill" and each.value]
        for number, action in enumerate(actions, 1):
            step = f"Action {number} ({action.type})"
            try:
                await self._perform(action)
            except (PlaywrightTimeout, _Unusable, NoMatch) as error:
                # With no cause, since Playwright's log repeats what was typed.
                raise NoMatch(f"{step} {await self._explain(action, error)}") from None
            except Error as error:
                reason = error.message.partition("\n")[0][:200]
                raise InvalidOption(f"{step} failed: {reason}") from None
            await self.settle()

    async def _perform(self, action: Action) -> None:
        if action.type == "wait":
            if action.selector:
                await wait_until_present(self.world, self.until, selector=action.selector)
            if action.text:
                await wait_until_present(self.world, self.until, words=action.text)
            return await anyio.sleep(action.seconds or 0)
        if action.selector is None and action.text is None:
            if action.type == "press":
                return await self.page.keyboard.press(action.key or "")
            return await self._scroll(action)
        await self._act_on(await self._find(action), action)

    async def _act_on(self, element: Locator, action: Action) -> None:
        match action.type:
            case "click":
                await element.click(timeout=self._patience)
                if action.repeat:
                    await self._click_on(element, action)
            case "fill":
                await element.fill(action.value or "", timeout=self._patience)
            case "select":
                await self._select(element, action.value or "")
            case "hover":
                await element.hover(timeout=self._patience)
            case "press":
                await element.press(action.key or "", timeout=self._patience)
            case "scroll":
                await element.scroll_into_view_if_needed(timeout=self._patience)
                if action.selector:
                    await self._scroll(action)

    @property
    def _patience(self) -> float:
        """In milliseconds, as Playwright takes it."""
        return 1000 * max(0.05, min(ACTION_SECONDS, self.until - anyio.current_time()))

    async def _find(self, action: Action) -> Locator:
        target = targets.Target(self.page, self.world, action)
        give_up = anyio.current_time() + self._patience / 1000
        with anyio.CancelScope(deadline=max(self.until, give_up)):
            while True:
                if element := await target.find():
                    return element
                if anyio.current_time() > give_up:
                    break
                await anyio.sleep(_SEARCH_SECONDS)
        raise _Unusable

    def _end_of_repeats(self) -> float:
        now = anyio.current_time()
        return now + (self.until - now) * REPEAT_SHARE

    async def _click_on(self, element: Locator, action: Action) -> None:
        """Until the control is gone or disabled. What has loaded is kept whatever stops it."""
        usable, stop = element.and_(self.page.locator(_ENABLED)), self._end_of_repeats()
        most, done = action.repeat or 1, 1
        while True:
            has_time = await self.settle() and anyio.current_time() < stop
            try:
                await usable.wait_for(timeout=min(GONE_SECONDS * 1000, self._patience))
                if done == most or not has_time:
                    break
                await element.click(timeout=self._patience)
            except PlaywrightTimeout:
                if not await usable.count():
                    return
                break
            done += 1
        more = min(2 * most, MAX_REPEAT)
        again = spell_action("click", text=action.text, selector=action.selector, repeat=more)
        self.cut = f"The control was still there after {done} clicks."
        if done == most < more:
            self.cut += f" To go on, use the action {again}."
        elif not has_time:
            self.cut += " To go on, raise timeout."

    async def _scroll(self, action: Action) -> None:
        """Unfolding scrolls on from here, and warns if the end is still not reached."""
        stop = self._end_of_repeats()
        await self.world.call("scrollToEnd", action.selector)
        for _ in range(1, action.repeat or 1):
            has_time = await self.settle() and anyio.current_time() < stop
            if not (has_time and await self.world.call("scrollToEnd", action.selector)):
                return

    async def _select(self, element: Locator, value: str) -> None:
        name = targets.whole(value)
        await element.wait_for(timeout=self._patience)
        if not await element.and_(self.page.locator("select")).count():
            # A menu that a script draws has its options only while it is open.
            await element.click(timeout=self._patience)
            await self.settle()
            options = self.page.locator(_DRAWN_OPTIONS).filter(visible=True)
            chosen = targets.with_role(self.page, _OPTION_ROLES, name).and_(options)
            if await chosen.count():
                return await chosen.first.click(timeout=self._patience)
        else:
            options = element.locator("option")
            by_value = element.locator(f"option[value={json.dumps(value, ensure_ascii=False)}]")
            if await by_value.count() or not value:
                await element.select_option(value, timeout=self._patience)
                return None
            for index, label in enumerate(await options.all_inner_texts()):
                if name.search(label):
                    await element.select_option(index=index, timeout=self._patience)
                    return None
        labels = [f'"{one_line(each)[:80]}"' for each in await options.all_inner_texts()]
        raise _Unusable(f"found no such option. On offer: {targets.some(labels, self._typed)}.")

    async def _explain(self, action: Action, error: Exception) -> str:
        if isinstance(error, _Unusable) and error.args:
            return str(error)
        reason = (
            f"failed: {error.message}"
            if isinstance(error, NoMatch)
            else f"found no usable element for {action.text or action.selector!r}. "
            "It may be absent, hidden, disabled or covered."
        )
        with anyio.CancelScope(deadline=(self.until + self.deadline) / 2):
            if controls := await targets.controls_of(self.world):
                return f"{reason} On offer: {targets.offer(controls, action, self._typed)}."
        return reason
