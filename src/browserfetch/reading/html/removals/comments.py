"""Removes readers' comments from under an article, and members' signatures from a forum's posts."""

from browserfetch.reading.html.removals.pruning import Pruning
from browserfetch.reading.html.tree import ancestors, find, outermost

MIN_ARTICLE = 1500
"""The fewest characters of prose that must come before the comments."""

_NAMED = ":is(div, section, ol):is([id*=comments i], [class*=comments i], [class*=comment-list])"
_SIGNATURES = ":is(div, aside)[class*=signature i]"
_POSTED = "time, [class*=avatar i]"
_SIGNED = "time, [class*=author i], [class*=avatar i]"


def drop_comments(page: Pruning) -> None:
    """Besides its name, the box must follow the text and hold entries that are dated or signed."""
    boxes = [box for box in find(page.main, _NAMED) if not page.is_kept(box)]
    for box in outermost(boxes)[:20]:
        if len(box.css(_SIGNED)) > 1 and page.prose_before(box) >= MIN_ARTICLE:
            page.drop(box, "prose")


def drop_signatures(page: Pruning) -> None:
    """A member's motto under a post. A function's signature has no portrait or time beside it."""
    for box in find(page.main, _SIGNATURES)[:200]:
        if page.is_technical(box) or box.css_first("code, var, tt") is not None:
            continue
        posts = (each for each in ancestors(box, 4) if not page.is_kept(each))
        if any(post.css_first(_POSTED) is not None for post in posts):
            page.drop(box, "prose")
