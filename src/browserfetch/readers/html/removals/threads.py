"""Removes what people add under a text, and what a forum repeats around each post.

Under an article or a product, these are comments, reviews and the writer's biography. In a thread
they are a member's figures, a signature and the buttons; the member's name and the time stay. A
thread is known by its shape: sibling boxes that each hold a box about a person, a time or a link
to itself, and a text.
"""

import re
from collections import Counter, defaultdict
from itertools import takewhile

from browserfetch.readers.html.removals.pruning import Pruning, is_in_sentence
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    children,
    lineage,
    outermost,
    words,
)

MAX_PROFILE = 1200
MAX_POSTS = 500
MAX_NOTICE = 500

_PROFILES = (
    ":is(div, section, aside, dl, td):is([itemprop=author], [class*=profile i], [class*=author i], "
    "[class*=user i], [class*=poster i], [class*=postleft i])"
)
_STAMP = "time, a[href*='#']"
_SIGNATURES = ":is(div, aside)[class*=signature i]"
_POSTED = "time, [class*=avatar i]"
_FIGURE = re.compile(r"\d|:")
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
    "[data-testid*=review i])"
)
_REVIEW = re.compile(r"(?<!p)review|feedback", re.I)
_WHEN = re.compile(r"\b(?:(?:19|20)\d\d|\d\d?/\d\d?/\d\d|ago|past|verified)\b", re.I)


def tidy_thread(page: Pruning) -> bool:
    """Returns whether the page is a thread."""
    weights = page.weights
    alike: dict[object, list[Node]] = defaultdict(list)
    named = [n for n in page.find(_PROFILES) if 0 < weights.text(n) < MAX_PROFILE]
    for box in outermost([box for box in named if _is_profile(box, page)]):
        alike[_shape(box)].append(box)
    thread: list[Node] = []
    for boxes in alike.values():
        posts = _posts_of(boxes[:MAX_POSTS], page)
        thread = max(thread, posts, key=len)
        for box in boxes if posts else ():
            _drop_figures(box, page)
    if thread:
        _drop_buttons(thread, page)
        _drop_after(thread[-1], page)
    return bool(thread) or len(page.find("[itemprop=comment]")) > 1


def drop_signatures(page: Pruning) -> None:
    """A member's motto under a post. A function's signature has no portrait or time beside it."""
    for box in page.find(_SIGNATURES)[:200]:
        if page.is_technical(box) or box.css_first("code, var, tt") is not None:
            continue
        posts = (each for each in ancestors(box, 4) if not page.is_kept(each))
        if any(post.css_first(_POSTED) is not None for post in posts):
            page.drop(box, "prose")


def _is_profile(box: Node, page: Pruning) -> bool:
    """It has labels and figures, and no sentence."""
    lines = (node for node in box.traverse() if page.weights.prose(node))
    longest = max((_own_prose(node, page) for node in lines), default=0)
    return longest < 50 and not page.is_kept(box)


def _own_prose(node: Node, page: Pruning) -> int:
    return page.weights.prose(node) - sum(map(page.weights.prose, children(node)))


def _posts_of(profiles: list[Node], page: Pruning) -> list[Node]:
    """For each, the largest box that holds no other. Empty unless they make up much of the page."""
    if len(profiles) < 2:
        return []
    holders = Counter(box.mem_id for each in profiles for box in ancestors(each, 8))
    owned = ([box for box in ancestors(each, 8) if holders[box.mem_id] == 1] for each in profiles)
    posts = [boxes[-1] for boxes in owned if boxes]
    written = [post for post in posts if page.weights.prose(post) and post.css_first(_STAMP)]
    is_most = 2 * sum(map(page.weights.prose, written)) > page.weights.prose(page.main)
    return posts if is_most and 2 * len(written) >= len(profiles) else []


def _drop_figures(profile: Node, page: Pruning) -> None:
    """Such as "Posts: 312". The member's name is the first heading, link or text of the box."""
    texts = (node for node in profile.traverse(True) if (node.text_content or "").strip())
    names = profile.css(HEADINGS)[:1] or [each for each in profile.css("a") if len(words(each)) > 1]
    kept = lineage([*(names[:1] or [next(texts, profile)]), *profile.css("a[href*='#']")])
    for node in profile.css("dl, dd, li"):
        is_stamp = node.tag == "li" and node.css_first("time") is not None
        if node.mem_id not in kept and not is_stamp and _FIGURE.search(node.text()):
            page.drop(node, "profile")


def _drop_after(last: Node, page: Pruning) -> None:
    """Under the last post stand a call to sign in, the rules and the like. A guest's post stays."""
    for box in takewhile(lambda n: n.mem_id != page.main.mem_id, (last, *ancestors(last))):
        for other in children(box.parent or box):
            is_later = page.weights.place(other) > page.weights.place(last)
            is_post = _shape(other) == _shape(last) or page.is_technical(other)
            if is_later and not is_post and page.weights.prose(other) < MAX_NOTICE:
                page.drop(other, "navigation")


def _shape(box: Node) -> tuple[str | None, ...]:
    return box.tag, *attribute(box, "class").split()[:1]


def _drop_buttons(posts: list[Node], page: Pruning) -> None:
    """A few words in a box of their own, which end nearly every post: "Reply", "Report"."""
    weights = page.weights
    labels: dict[str, dict[int, Node]] = defaultdict(dict)
    for post in posts:
        last = max((weights.place(n) for n in post.traverse() if weights.prose(n)), default=0)
        for node in post.css("div, li, span, a") if last else ():
            is_label = 0 < weights.text(node) <= 30 and weights.place(node) > last
            if is_label and not children(node) and not is_in_sentence(node):
                labels[words(node)][post.mem_id] = node
    for label, nodes in labels.items():
        if len(nodes) >= max(3, 0.7 * len(posts)) and not _FIGURE.search(label):
            for node in nodes.values():
                page.drop(node, "controls")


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
    return bool(_REVIEW.search(said))


def _has_entries(box: Node, page: Pruning) -> bool:
    for node in box.traverse():
        if page.weights.text(node) >= 150:
            parts = [each for each in children(node) if page.weights.text(each) >= 30][:10]
            dated = [each for each in parts if _WHEN.search(each.text(separator=" "))]
            if len(dated) > 1 and any(map(page.weights.prose, dated)):
                return True
    return False
