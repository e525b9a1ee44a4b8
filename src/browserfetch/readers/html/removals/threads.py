"""Removes what people add under a text, and what a forum repeats around each post.

Under an article or a product, these are comments, reviews and the writer's biography. In a thread
they are a member's figures, a signature and the buttons; the member's name and the time stay. A
thread is known by its shape: sibling boxes that each hold a box about a person, a time or a link
to itself, and a text.
"""

import re
from collections import Counter, defaultdict

from browserfetch.readers.html.elements.editing import classes_of, texts_in
from browserfetch.readers.html.removals.pruning import Pruning, is_in_sentence
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    children,
    lineage,
    next_element,
    outermost,
    words,
)
from browserfetch.support.patterns import regex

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
_FIGURE = regex(r"\d|:")
MIN_ARTICLE = 1500
"""The fewest characters of prose that must come before the comments."""


_BIOGRAPHIES = ":is(div, section):is([itemprop=author], [class*=author i]:not([class*=authori i]))"
_COMMENTS = ":is(div, section, ol):is([id*=comments i], [class*=comments i], [class*=comment-list])"
_TO_FORM = "a:is([href*=comment i], [href*=login i], [href*=reply i], [href*=respond i])"
_SIGNED = "time, [class*=author i], [class*=avatar i]"
_REVIEWS = (
    ":is(div, section, ul, ol):is([id*=review i], [class*=review i], [class*=feedback i], "
    "[data-testid*=review i]):not([id*=preview i], [class*=preview i]:not([class*=-review i]))"
)
_REVIEW = regex(r"(?<!p)review|feedback", re.I)
_WHEN = regex(r"\b(?:(?:19|20)\d\d|\d\d?/\d\d?/\d\d|ago|past|verified)\b", re.I)


def tidy_thread(page: Pruning) -> bool:
    """Returns whether the page is a thread."""
    alike: dict[object, list[Node]] = defaultdict(list)
    for box in outermost([box for box in page.find(_PROFILES) if _is_profile(box, page)]):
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


def _is_profile(box: Node, page: Pruning) -> bool:
    """It has labels and figures, and no sentence."""
    prose = page.weights.prose
    lines = (prose(node) - sum(map(prose, node.iter())) for node in filter(prose, box.traverse()))
    return 0 < page.weights.text(box) < MAX_PROFILE and all(length < 50 for length in lines)


def _posts_of(profiles: list[Node], page: Pruning) -> list[Node]:
    """For each, the largest box that holds no other. Empty unless they make up much of the page."""
    if len(profiles) < 2:
        return []
    holders = Counter(box.mem_id for each in profiles for box in ancestors(each, 8))
    owned = ([box for box in ancestors(each, 8) if holders[box.mem_id] == 1] for each in profiles)
    posts = [boxes[-1] for boxes in owned if boxes]
    written = sum(page.weights.prose(post) for post in posts if post.css_first(_STAMP))
    return posts if 2 * written > page.weights.prose(page.main) else []


def _drop_figures(profile: Node, page: Pruning) -> None:
    """Such as "Posts: 312". The member's name is the box's first text, and stays with the time."""
    name = [text for text in texts_in(profile) if len(words(text)) > 1][:1]
    kept = lineage([*name, *profile.css("a[href*='#'], li time")])
    for node in profile.css("dl, dd, li"):
        if node.mem_id not in kept and _FIGURE.search(node.text()):
            page.drop(node, "profile")


def _drop_after(last: Node, page: Pruning) -> None:
    """Under the last post stand a call to sign in, the rules and the like. A guest's post stays."""
    for box in [*page.beside(last, next_element)]:
        if _shape(box) != _shape(last) and page.weights.prose(box) < MAX_NOTICE:
            page.drop(box, "navigation")


def _shape(box: Node) -> tuple[str | None, ...]:
    return box.tag, *classes_of(box)[:1]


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


def drop_additions(page: Pruning, *, is_article: bool, is_product: bool) -> None:
    """Each kind of box is found by its name, and goes only on a second sign."""
    kinds = [
        (True, _SIGNATURES, _is_motto, MAX_POSTS),
        (is_article, _COMMENTS, _holds_comments, 20),
        (is_article, _BIOGRAPHIES, _is_biography, 3),
        (is_product, _REVIEWS, _holds_reviews, 20),
    ]
    for applies, selector, has_sign, most in kinds:
        named = [box for box in page.find(selector) if not page.is_kept(box)] if applies else []
        for box in outermost(named)[-most:]:
            if has_sign(box, page):
                page.drop(box, "prose")


def _is_motto(box: Node, page: Pruning) -> bool:
    """A member's, under a post. A function's signature has no portrait or time beside it."""
    posts = (each for each in ancestors(box, 4) if not page.is_kept(each))
    is_code = page.is_technical(box) or box.css_first("code, var, tt")
    return not is_code and any(post.css_first(_POSTED) for post in posts)


def _holds_comments(box: Node, page: Pruning) -> bool:
    """Dated or signed entries after a long text. With none yet, a last link to a form."""
    if len(box.css(_SIGNED)) > 1:
        return page.prose_before(box) >= MIN_ARTICLE
    is_line = page.weights.text(box) < min(400, page.weights.text(page.main) / 2)
    return bool(is_line and box.css_first(_TO_FORM) and page.prose_after(box) <= 0)


def _is_biography(box: Node, page: Pruning) -> bool:
    """It is short, and follows all of a long text."""
    before = page.prose_before(box) if 0 < page.weights.prose(box) < MAX_PROFILE else 0
    is_last = before >= MIN_ARTICLE and page.prose_after(box) < 0.25 * before
    return is_last and not page.is_technical(box)


def _holds_reviews(box: Node, page: Pruning) -> bool:
    """Dated entries. Where the title speaks of reviews, they are what the page is for."""
    if page.title is None or _REVIEW.search(words(page.title)):
        return False
    for node in box.traverse():
        if page.weights.text(node) >= 150:
            parts = [each for each in node.iter() if page.weights.text(each) >= 30][:10]
            if sum(bool(_WHEN.search(each.text(separator=" "))) for each in parts) > 1:
                return True
    return False
