"""Removes what stands under a page's own text: comments, reviews and the writer's biography."""

import re

from browserfetch.readers.html.removals.pruning import Pruning
from browserfetch.readers.html.tree import Node, children, outermost, words

MIN_ARTICLE = 1500
"""The fewest characters of prose that must come before the comments."""

MAX_BIOGRAPHY = 1200
MAX_INVITATION = 400

_BIOGRAPHIES = ":is(div, section):is([itemprop=author], [class*=author i]:not([class*=authori i]))"
_COMMENTS = ":is(div, section, ol):is([id*=comments i], [class*=comments i], [class*=comment-list])"
_TO_FORM = "a:is([href*=comment i], [href*=login i], [href*=reply i], [href*=respond i])"
_SIGNED = "time, [class*=author i], [class*=avatar i]"
_REVIEWS = (
    ":is(div, section, ul, ol):is([id*=review i], [class*=review i], [class*=feedback i], "
    "[data-testid*=review i], :has(> [itemprop=review]))"
)
_REVIEW = re.compile(r"(?<!p)review|feedback", re.I)
_WHEN = re.compile(r"\b(?:(?:19|20)\d\d|\d\d?/\d\d?/\d\d|ago|past|verified)\b", re.I)


def drop_comments(page: Pruning) -> None:
    """Besides its name, the box must follow the text and hold entries that are dated or signed.

    With none yet, it ends the page with a line that links to a form.
    """
    boxes = [box for box in page.find(_COMMENTS) if not page.is_kept(box)]
    for box in outermost(boxes)[:20]:
        has_entries = len(box.css(_SIGNED)) > 1 and page.prose_before(box) >= MIN_ARTICLE
        if has_entries or _invites(box, page):
            page.drop(box, "prose")


def _invites(box: Node, page: Pruning) -> bool:
    weights = page.weights
    is_last = page.prose_before(box) + weights.prose(box) >= weights.prose(page.main)
    is_line = weights.text(box) < min(MAX_INVITATION, weights.text(page.main) / 2)
    return is_last and is_line and box.css_first(_TO_FORM) is not None


def drop_biography(page: Pruning) -> None:
    """Besides its name, the box must be short, and follow all of a long text."""
    weights = page.weights
    named = [box for box in page.find(_BIOGRAPHIES) if 0 < weights.prose(box) < MAX_BIOGRAPHY]
    for box in outermost(named)[-3:]:
        before = page.prose_before(box)
        after = weights.prose(page.main) - before - weights.prose(box)
        if before >= MIN_ARTICLE and after < 0.25 * before and not page.is_technical(box):
            page.drop(box, "prose")


def drop_reviews(page: Pruning) -> None:
    """Besides its name, the box must follow the product's title and list dated entries.

    Where the title speaks of reviews, they are what the page is for.
    """
    if page.title is None or _REVIEW.search(words(page.title)):
        return
    named = [box for box in page.find(_REVIEWS) if not page.is_kept(box) and _is_named(box)]
    for box in outermost(named)[:20]:
        if not page.is_above_title(box) and _has_entries(box, page):
            page.drop(box, "prose")


def _is_named(box: Node) -> bool:
    """A selector cannot tell a review from a preview."""
    said = " ".join(box.attributes.get(name) or "" for name in ("id", "class", "data-testid"))
    return bool(_REVIEW.search(said)) or box.css_first("[itemprop=review]") is not None


def _has_entries(box: Node, page: Pruning) -> bool:
    for node in box.traverse():
        if page.weights.text(node) >= 150:
            parts = [each for each in children(node) if page.weights.text(each) >= 30][:10]
            dated = [each for each in parts if _WHEN.search(each.text(separator=" "))]
            if len(dated) > 1 and any(map(page.weights.prose, dated)):
                return True
    return False
