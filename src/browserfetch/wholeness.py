"""The one rule for whether a result is the whole page.

The cache, crawls, batches and the tools all ask here, so that none of them takes for a success
what another would call a loss.
"""

import re
from collections.abc import Iterable

from browserfetch.document.comparison import compare
from browserfetch.document.layout import Layout
from browserfetch.document.links import words_of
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
