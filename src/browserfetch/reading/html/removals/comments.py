"""Removes readers' comments from under an article. In a forum's thread they are the content."""

from browserfetch.reading.html.removals.pruning import Pruning
from browserfetch.reading.html.tree import find, outermost

MIN_ARTICLE = 1500
"""The fewest characters of prose that must come before the comments."""

_NAMED = ":is(div, section, ol):is([id*=comments i], [class*=comments i], [class*=comment-list])"
_SIGNED = "time, [class*=author i], [class*=avatar i]"


def drop_comments(page: Pruning) -> None:
    """Besides its name, the box must follow the text and hold entries that are dated or signed."""
    boxes = [box for box in find(page.main, _NAMED) if not page.is_kept(box)]
    for box in outermost(boxes)[:20]:
        if len(box.css(_SIGNED)) > 1 and page.prose_before(box) >= MIN_ARTICLE:
            page.drop(box, "prose")
