"""The choice of route, where it takes more than a survey: a page's scripts, or a reading of it.

What must hold: rendering never makes a page worse.
"""

from collections.abc import Iterable

from browserfetch.document.links import words_of
from browserfetch.document.model import Document, PageWarning
from browserfetch.readers.html.scripts import WRITES, Mentions

LITTLE = 200
"""Characters under which a page is next to empty."""

FELL_BACK = (
    "The browser showed less than the page's HTML holds, so that was read instead. "
    "Whatever its scripts would add is missing."
)

_FAILURES = frozenset(("REQUEST_FAILED", "REQUEST_BLOCKED", "NOT_SETTLED"))
_WALLS = frozenset(("BOT_CHECK", "LOGIN_WALL", "CONSENT_WALL"))


def fills(scripts: list[str], vacant: frozenset[str]) -> bool:
    """Whether one of these scripts writes into the page, and looks up a box with such a name."""
    return not vacant.isdisjoint(Mentions(scripts, WRITES).names)


def hides_text(plain: Document) -> bool:
    """Whether the plain reading found text that only the page's scripts would show."""
    return any(each.code == "NOT_RENDERED" for each in plain.warnings)


def text_length(document: Document) -> int:
    return len(words_of(document.laid_out()))


def was_drawn(drawn: Document) -> bool:
    """Whether the browser showed a page, however short, and no wall or bare error message."""
    is_walled = any(each.code in _WALLS for each in drawn.warnings)
    return text_length(drawn) >= LITTLE // 4 and not is_walled


def length_to_beat(drawn: Document, met: Iterable[PageWarning], same_page: bool) -> int | None:
    """How much text the plain reading needs in order to be the better one. None if none would do.

    Scripts that work may well remove text, such as a notice for readers who have none. So a page
    that loaded with no failure is believed, unless next to nothing is left of it.
    """
    length = text_length(drawn)
    codes = {each.code for each in (*met, *drawn.warnings)}
    if codes & _WALLS:
        return max(2 * length, LITTLE)
    if not same_page:
        return None
    if codes & _FAILURES:
        return max(length * 5 // 4, length + LITTLE // 2)
    return max(3 * length, LITTLE) if length < LITTLE else None
