"""Decides whether a page that an app drew on being moved to it can stand for a single fetch.

A move counts only once one like it has been seen to give what loading the page gives. No I/O.
"""

from browserfetch.results import Page
from browserfetch.share import Move

SPARE_CHECKS = 4
"""Moves stop once this many more of them have needed a load as well than have not."""


class Moves:
    def __init__(self, allowed: bool) -> None:
        self._allowed = allowed
        self._credit = SPARE_CHECKS
        self._layout: frozenset[str] | None = None
        """What a move may leave on the page, since loading has been seen to draw it too."""

    def offer(self, *, wanted: bool) -> Move | None:
        return Move(wanted) if self._allowed and self._credit > 0 else None

    def trusts(self, move: Move) -> bool:
        if move.leftovers is None or self._layout is None:
            return False
        return self._allowed and move.leftovers <= self._layout

    def note_success(self) -> None:
        self._credit += 1

    def note_check(self, move: Move, moved: Page | None, loaded: Page) -> None:
        """`moved` is None if the move gave an error."""
        self._credit -= 1
        if moved is None or moved.warnings or move.leftovers is None:
            return
        if _is_same(moved, loaded):
            self._layout = move.leftovers.union(self._layout or ())
        else:
            self._allowed = False


def _is_same(moved: Page, loaded: Page) -> bool:
    compared = {"url", "title", "metadata", "content", "warnings"}
    has_links = {each.url for each in loaded.links} <= {each.url for each in moved.links}
    return has_links and moved.model_dump(include=compared) == loaded.model_dump(include=compared)
