"""The one rule for whether a result is the whole page, and the one comparison of two readings.

The cache, crawls, batches and the tools all ask here, so that none of them takes for a success
what another would call a loss.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from browserfetch.document.layout import Layout
from browserfetch.document.links import with_targets, words_of
from browserfetch.document.model import Document
from browserfetch.results import Page, Screenshot, document_of
from browserfetch.support.patterns import regex

PARTIAL = frozenset(
    {
        "NOT_SETTLED",
        "NOT_RENDERED",
        "FEED_CUT",
        "TRUNCATED",
        "REQUEST_BLOCKED",
        "REQUEST_FAILED",
        "BOT_CHECK",
        "LOGIN_WALL",
        "CONSENT_WALL",
        "BLANK_IMAGE",
        "UNREADABLE_TEXT",
    }
)
"""The warnings that say that something is missing. The others describe a page that is all there."""
MAX_APOLOGY = 300
"""Characters outside links up to which a page that says "not found" is believed."""

_NOT_FOUND = regex(r"\W*+((error )?404(\W*+(\w+ )?not found)?|page not found)\W*+", re.I)
_EMPTY_ITEM = regex(r"^[ \t]*+(?:[-*]\s*+)?\n", re.M)
_WORD = regex(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


def is_whole(result: Page | Screenshot) -> bool:
    rendered = isinstance(result, Screenshot) or result.via == "browser"
    return not lacks_something((each.code for each in result.warnings), rendered=rendered)


def lacks_something(codes: Iterable[str], *, rendered: bool) -> bool:
    """The rule, for a result of which only the codes of its warnings are at hand.

    A short page as the server sent it is just short. An app that drew next to nothing has failed.
    """
    return any(code in PARTIAL or (rendered and code == "LITTLE_TEXT") for code in codes)


def was_taken_early(page: Page) -> bool:
    """Whether more time might have given more of it."""
    codes = {each.code for each in page.warnings}
    early = "NOT_SETTLED" in codes or ("LITTLE_TEXT" in codes and page.via == "browser")
    return early and not says_not_found(page)


def improves_on(later: Page, earlier: Page) -> bool:
    """Whether a second try is to replace a page that was taken early."""
    _, lost, added = compare(document_of(earlier), document_of(later))
    return is_whole(later) or added > lost


def says_not_found(page: Page) -> bool:
    """An app has no status to say it with."""
    return page.via == "browser" and is_apology(document_of(page).laid_out())


def is_apology(layout: Layout) -> bool:
    words = _EMPTY_ITEM.sub("", words_of(layout, labels=False) + "\n").strip()
    return len(words) <= MAX_APOLOGY and any(map(_NOT_FOUND.fullmatch, words.splitlines()))


class Difference(NamedTuple):
    """Numbers of words."""

    shared: int
    lost: int
    added: int

    @property
    def share_kept(self) -> float:
        """How much of the old text the new one still has, from 0 to 1."""
        return self.shared / (self.shared + self.lost) if self.lost else 1


def compare(old: Document, new: Document) -> Difference:
    """How much text was lost and gained, whatever the order of the words and where links lead."""
    before, after = _words(old), _words(new)
    shared = (before & after).total()
    return Difference(shared, before.total() - shared, after.total() - shared)


def _words(document: Document) -> Counter[str]:
    """In a script without spaces, each character counts as one word."""
    return Counter(_WORD.findall(words_of(document.laid_out()).casefold()))


def lines_of(document: Document, is_own: Callable[[str], bool]) -> list[str]:
    """What must be equal for one page to repeat another. Links to the page itself lose their
    targets, since those only repeat its address."""
    return with_targets(document, lambda url, _: "" if is_own(url) else url).content.splitlines()
