"""Finds the element that an action names, and says what there is instead if it cannot.

A name is matched whole before it is matched in part, and on a control before on other text, so
"Sign in" is the button and not the heading above it. Any label that `controls` lists is found.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import reduce
from typing import Any

import anyio.to_thread
from playwright.async_api import Locator, Page

from browserfetch.browser.world import Hung, Navigated, ScriptFailed, World
from browserfetch.options import Action
from browserfetch.results import Control

MAX_HTML = 3_000_000
"""Characters of a snapshot that are searched for controls, which is done in this process."""
OFFER_LENGTH = 700
MIN_SECRET = 3
"""Typed text that is shorter than this occurs in any label by chance."""

_FIELDS = (
    "input:not([type=submit], [type=button], [type=checkbox], [type=radio]), textarea, select, "
    "[contenteditable], [role=textbox], [role=combobox], [role=listbox], [aria-haspopup=listbox]"
)
_FIELD_ROLES = ("textbox", "searchbox", "combobox", "listbox", "spinbutton")
_PRESSED_ROLES = ("link", "tab", "menuitem", "option", "checkbox", "radio", "switch")
_PRESSED_KINDS = ("button", "menu", "tab", "checkbox", "radio")
# Punctuation, arrows and the glyphs of icon fonts, as in "Email *" or "Next →".
_TRIM = r"[\s\x21-\x2f\x3a-\x40\xa0-\xbf\u2000-\u2bff\ue000-\uf8ff\uff1a]*"


class Target:
    def __init__(self, page: Page, world: World, action: Action) -> None:
        self._page, self._world, self._action = page, world, action
        self._listed: list[Control] | None = None

    async def find(self) -> Locator | None:
        """The first match that shows. A locator looks again each time that it is used."""
        action = self._action
        if action.text is None:
            return self._page.locator(f"css={action.selector}").filter(visible=True).first
        names = (whole(action.text), whole(action.text, trimmed=True))
        controls = [each for name in names for each in self._controls(name)]
        if action.type == "click" and not action.repeat:
            # The button of the form that was just filled in, before its twin in the header.
            form = self._page.locator("form:focus-within")
            controls[:0] = [with_role(form, ["button"], name) for name in names]
        if found := await self._first(controls) or await self._as_listed(names[1]):
            return found
        texts = [] if action.type in ("fill", "select") else map(self._page.get_by_text, names)
        if found := await self._first(texts):
            return found
        # Part of a name must leave no doubt: "Delete" does not choose among things to delete.
        part = _pattern(rf"(^|\s){_spelled(action.text.rstrip('…'))}(?![a-z0-9])")
        if action.repeat:  # Its name may count what is left, and differ from its twin's.
            return await self._first(self._controls(part))
        matches = self._usable(reduce(Locator.or_, self._controls(part)))
        return matches.first if await matches.count() == 1 else None

    async def _first(self, kinds: Iterable[Locator]) -> Locator | None:
        for matches in map(self._usable, kinds):
            if await matches.count():
                return matches.first
        return None

    def _usable(self, matches: Locator) -> Locator:
        if selector := self._action.selector:
            matches = matches.and_(self._page.locator(f"css={selector}"))
        return matches.filter(visible=True)

    async def _as_listed(self, name: re.Pattern[str]) -> Locator | None:
        """The list knows labels that no markup ties to their fields."""
        if self._listed is None:
            self._listed = await controls_of(self._world)
        named = (c for c in self._listed if name.search(c.label) and _fits(c, self._action))
        return await self._first(self._page.locator(f"css={each.selector}") for each in named)

    def _controls(self, name: re.Pattern[str]) -> list[Locator]:
        """The kinds of control that may bear the name, the likeliest first."""
        page = self._page
        labelled = page.get_by_label(name).or_(page.get_by_placeholder(name))
        fields = with_role(page, _FIELD_ROLES, name).or_(labelled.and_(page.locator(_FIELDS)))
        buttons = with_role(page, ["button"], name)
        if self._action.type == "fill":
            return [fields]
        if self._action.type in ("select", "press"):
            return [fields, buttons]
        return [buttons, with_role(page, _PRESSED_ROLES, name), fields]


def with_role(scope: Page | Locator, roles: Sequence[Any], name: re.Pattern[str]) -> Locator:
    return reduce(Locator.or_, (scope.get_by_role(role, name=name) for role in roles))


def whole(text: str, *, trimmed: bool = False) -> re.Pattern[str]:
    edge = _TRIM if trimmed else r"\s*"
    return _pattern(f"^{edge}{_spelled(text)}{edge}$")


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def _spelled(text: str) -> str:
    """A pattern for these words that Python, JavaScript and Playwright's selectors read alike."""

    def character(each: str) -> str:
        if each in "'’":
            return r"[\x27\u2019]"
        return each if each.isalnum() or not each.isascii() else f"\\x{ord(each):02x}"

    return r"\s+".join("".join(map(character, word)) for word in text.split())


async def controls_of(world: World) -> list[Control]:
    from browserfetch.readers.html import tree
    from browserfetch.readers.html.parts.controls import controls_in

    with suppress(Navigated, Hung, ScriptFailed):
        if taken := await world.call("snapshot"):
            html = taken["html"][:MAX_HTML]
            return await anyio.to_thread.run_sync(
                lambda: controls_in(tree.parse(html))[0], abandon_on_cancel=True
            )
    return []


def _fits(control: Control, action: Action) -> bool:
    if action.type == "select":
        return control.kind in ("select", "menu")
    is_pressed = control.kind in _PRESSED_KINDS
    return not is_pressed if action.type in ("fill", "press") else is_pressed


def offer(controls: list[Control], action: Action, typed: Sequence[str]) -> str:
    """The controls that the action may have meant, the likeliest first."""

    def unlikeness(control: Control) -> tuple[bool, float]:
        wanted, has = (action.text, control.label) if action.text else (None, control.selector)
        likeness = SequenceMatcher(None, (wanted or action.selector or "").lower(), has.lower())
        return not _fits(control, action), -likeness.ratio()

    ranked = sorted(controls, key=unlikeness)
    return some([str(each.model_copy(update={"options": []})) for each in ranked], typed)


def some(entries: list[str], typed: Sequence[str]) -> str:
    """As many as fit in a message. A page may repeat what was typed, and a message must not."""
    secrets = [" ".join(each.split()).casefold() for each in typed]
    secrets = [each[:20] for each in secrets if len(each) >= MIN_SECRET]
    kept: list[str] = []
    for entry in entries:
        fits = sum(map(len, kept)) + 2 * len(kept) + len(entry) <= OFFER_LENGTH
        if fits and not any(secret in entry.casefold() for secret in secrets):
            kept.append(entry)
    left = len(entries) - len(kept)
    return "; ".join([*kept, f"{left} more"] if left else kept)
