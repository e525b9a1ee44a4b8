"""What became of each URL of a crawl. Replaying the steps brings a crawl back to where it was."""

import re
from typing import Literal

from browserfetch.batching.many import Problem
from browserfetch.results import Page, Result

IN_PART = ("NOT_SETTLED", "NOT_RENDERED", "TRUNCATED", "BOT_CHECK", "LOGIN_WALL")
"""The warnings with which a page does not count as read."""
MAX_APOLOGY = 300
"""Characters outside links up to which a page that says "not found" is believed."""

_NOT_FOUND = re.compile(r"\W*+((error )?404(\W*+(\w+ )?not found)?|page not found)\W*+", re.I)
_LINK = re.compile(r"(?:[-*] )?\[[^\[\]]*+\]\([^()]*+\)\s*")


class Step(Result):
    url: str
    kind: Literal["page", "duplicate", "skipped", "broken", "failed"]
    """A broken link leads to no page, so nothing is missing. A failed one may well lead to one."""
    page: Page | None = None
    same_as: str = ""
    reason: str = ""
    error: Problem | None = None
    fingerprint: str = ""
    subject: str = ""
    found: tuple[str, ...] = ()
    """The URLs that it added to the queue."""
    depth: int = 0


def is_in_part(page: Page) -> bool:
    return is_unfinished(page) or any(each.code in IN_PART for each in page.warnings)


def is_unfinished(page: Page) -> bool:
    """Whether it was taken too early, as an app that has drawn next to nothing may have been."""
    codes = {each.code for each in page.warnings}
    return "NOT_SETTLED" in codes or ("LITTLE_TEXT" in codes and page.via == "browser")


def says_not_found(page: Page) -> bool:
    """An app has no status to say it with."""
    if page.via != "browser" or len(words := _LINK.sub("", page.content)) > MAX_APOLOGY:
        return False
    return any(_NOT_FOUND.fullmatch(line) for line in words.splitlines())
