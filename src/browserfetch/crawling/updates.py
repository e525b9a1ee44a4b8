"""Whether an update may replace or remove a stored page. No I/O.

Text that was read in full is given up only for the whole of the page's new text, or on the site's
own word. An outage can look like a change, so what is in doubt keeps its file.
"""

import re

from browserfetch.crawling.manifest import Saved
from browserfetch.document.layout import is_read_as_markdown
from browserfetch.policy.urls import parse
from browserfetch.results import Page
from browserfetch.wholeness import is_whole, lacks_something

_DESTINATION = re.compile(r"\]\([^()\s]*+\)")


def is_worse(page: Page, before: Saved, stored: str) -> bool:
    """A bot check, a spinner or a page without its data must not replace the `stored` content."""
    if stored and before.markdown and not is_markdown(page) and page.content.lstrip()[:1] in "<{":
        return True  # A page's source, sent as plain text, or an error in JSON.
    has_shrunk = "LITTLE_TEXT" in {each.code for each in page.warnings} - set(before.warnings)
    if (is_whole(page) and not has_shrunk) or share_kept(stored, page.content) == 1:
        return False
    if not lacks_something(before.warnings, rendered=False):
        return True
    # Of two parts, the shorter is taken only if nothing new is wrong with it.
    is_shorter = sum(map(len, _lines(page.content))) < sum(map(len, _lines(stored)))
    faults = {each.code for each in page.warnings} - set(before.warnings)
    return is_shorter and bool(faults or share_kept(page.content, stored) == 1)


def is_markdown(page: Page) -> bool:
    is_source = parse(page.url).without_query.endswith((".md", ".mdx"))
    return is_source or is_read_as_markdown(page.content_type)


def lives_on_in(page: Page, before: Saved, stored: str) -> bool:
    """Whether `page` is the stored page still, perhaps edited, and not a notice in its place."""
    kept = share_kept(stored, page.content)
    return kept == 1 or (kept >= 0.5 and page.title == before.title and is_whole(page))


def share_kept(old: str, new: str) -> float:
    """How much of the old text is in lines that the new one has too, wherever links lead."""
    lines = _lines(old)
    total = sum(map(len, lines))
    return sum(map(len, lines & _lines(new))) / total if total else 1


def _lines(content: str) -> set[str]:
    return {line.strip() for line in _DESTINATION.sub("]", content).splitlines()}
