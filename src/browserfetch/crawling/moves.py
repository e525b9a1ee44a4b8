"""Decides whether a page that an app drew on being moved to it can stand for a single fetch.

A move counts only once one like it has been seen to give what loading the page gives.
"""

import math
import os
from collections.abc import Awaitable, Callable

import anyio

from browserfetch.crawling.steps import says_not_found
from browserfetch.results import Page
from browserfetch.share import Move

SPARE_CHECKS = 4
"""Moves stop once this many more of them have needed a load as well than have not."""
SMALL_SITE = 20
"""Pages up to which more tabs than processors cost more in starts of the app than they gain."""


class Moves:
    def __init__(self, allowed: bool) -> None:
        self._allowed = allowed
        self._credit = SPARE_CHECKS
        self._layout: frozenset[str] | None = None
        """What a move may leave on the page, since loading has been seen to draw it too."""
        self._checking = anyio.Lock()
        self._tabs = anyio.CapacityLimiter(math.inf)
        self._pages = 0

    def offer(self, *, wanted: bool) -> Move | None:
        return Move(wanted, self._tabs) if self._allowed and self._credit > 0 else None

    def note(self, move: Move) -> None:
        """Each fetch that was offered one, once it is over."""
        self._pages += 1
        few = move.running and self._pages <= SMALL_SITE
        self._tabs.total_tokens = (os.cpu_count() or math.inf) if few else math.inf

    async def judge(
        self, move: Move, moved: Page | None, load: Callable[[], Awaitable[Page]]
    ) -> Page:
        """The moved page if it can be trusted, else the loaded one. None stands for an error."""
        if (
            moved is None
            or move.leftovers is None
            or (moved.warnings and not says_not_found(moved))
        ):
            self._credit -= 1
            return await load()
        if self._allowed and not self._is_known(move.leftovers):
            async with self._checking:  # The check that is under way may answer for this move too.
                if self._allowed and not self._is_known(move.leftovers):
                    return self._compare(move.leftovers, moved, await load())
        if not self._allowed:
            return await load()
        self._credit += 1
        return moved

    def _is_known(self, leftovers: frozenset[str]) -> bool:
        return self._layout is not None and leftovers <= self._layout

    def _compare(self, leftovers: frozenset[str], moved: Page, loaded: Page) -> Page:
        self._credit -= 1
        if not _is_same(moved, loaded):
            self._allowed = False
        elif not moved.warnings:  # That an app can say "not found" proves little.
            self._layout = leftovers.union(self._layout or ())
        return loaded


def _is_same(moved: Page, loaded: Page) -> bool:
    compared = {"url", "title", "metadata", "content", "warnings"}
    has_links = {each.url for each in loaded.links} <= {each.url for each in moved.links}
    return has_links and moved.model_dump(include=compared) == loaded.model_dump(include=compared)
