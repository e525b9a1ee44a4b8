"""Finds what the other passes measure from: the main landmark, the title and the text's column."""

import re

from browserfetch.readers.html.removals.clutter import by_name, by_role
from browserfetch.readers.html.removals.weights import Weights
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    children,
    find,
    lineage,
    outermost,
    words,
)

_MAIN = "main, [role=main]"
_FRAMING = "nav, footer, aside, dialog, [role=dialog], [role=contentinfo]"
_NOT_TEXT = "button, input, footer"
_BRAND = re.compile(r"site-?(?:title|name)|logo|brand|navbar", re.I)
_LOOKALIKES = "h2, h3, [role=heading], [class*=title i], [class*=heading i], p.caption"
_HOME = re.compile(r"(?:https?://[^/]+)?[./#]*(?:index\.html)?")
_TITLE_PARTS = re.compile(r"\s+[|·•:»–—-]+\s+|:\s+")
_CONTAINERS = ("div", "article", "section", "main", "form", "body", "center")
_LAYOUT_CELLS = ("table", "tbody", "tr", "td")


def main_of(body: Node, weights: Weights) -> Node:
    """The `main` element if there is one and it holds a fair share of the text, or else `body`."""
    mains = outermost(find(body, _MAIN))
    largest = max(map(weights.text, mains), default=0)
    mains = [main for main in mains if weights.text(main) >= 0.1 * largest]
    if len(mains) != 1:
        return body
    (main,) = mains
    rest = weights.unlinked(body) - sum(map(weights.unlinked, outermost(find(body, _FRAMING))))
    articles = sum(map(weights.text, outermost(find(body, "article"))))
    enough = weights.text(main) >= max(min(0.25 * rest, 1000), min(0.4 * articles, 2000), 1)
    return _with_text_beside(main, weights) if enough else body


def _with_text_beside(main: Node, weights: Weights) -> Node:
    """Some pages close `main` early, and go on with a long text in a plain box next to it."""
    parent = main.parent
    if parent is None or parent.tag == "html":
        return main
    for box in children(parent):
        is_text = weights.prose(box) > max(1000, 0.3 * weights.prose(main), 0.8 * weights.text(box))
        is_box = box.mem_id != main.mem_id and box.tag in ("div", "section", "article")
        if is_text and is_box and not (by_role(box) or by_name(box) or box.css_first(_NOT_TEXT)):
            return parent
    return main


def title_in(main: Node, body: Node, title: str, weights: Weights) -> Node | None:
    """The page's own h1 or, failing that, the element that repeats a part of its `title`."""
    headings = (each for scope in (main, body) for each in find(scope, "h1")[:20])
    own = [each for each in headings if words(each) and _is_own(each)]
    heading = min(own, key=lambda each: _heads_menu(each, weights), default=None)
    parts = {title, *_TITLE_PARTS.split(title), *_TITLE_PARTS.split(title, maxsplit=1)} - {""}
    if heading is not None:
        # Some manuals give each section an h1, under a title that is none.
        if words(heading) in title or len(main.css("h1")) < 2:
            return heading
        parts = {title}
    matches = [
        node
        for node in find(main, _LOOKALIKES)[:200]
        if weights.text(node) <= len(title)
        and words(node) in parts
        and (heading is None or weights.place(node) < weights.place(heading))
    ]
    matches = [node for node in matches if _is_own(node) and not _is_brand(node)]
    return max(matches, key=weights.text, default=heading)


def _heads_menu(heading: Node, weights: Weights) -> bool:
    """`<div id=navigation><h1>Project</h1><ul>…`. It is the title only if the page has no other."""
    return any(
        box.tag not in ("body", "html", "main")
        and weights.link_share(box) > 0.7
        and len(box.css("a")) >= 8
        and not weights.prose(box)
        for box in ancestors(heading, 2)
    )


def _is_brand(node: Node) -> bool:
    boxes = (node, *ancestors(node, 3))
    return any(box.tag == "header" or _BRAND.search(attribute(box, "class")) for box in boxes)


def is_home(link: Node) -> bool:
    return bool(_HOME.fullmatch(attribute(link, "href")))


def _is_own(heading: Node) -> bool:
    """Not the site's name, which links to its home page, nor the title of a menu or a dialog."""
    link = heading.css_first("a[href]") or next(
        (a for a in ancestors(heading, 2) if a.tag == "a"), None
    )
    if link is not None and is_home(link):
        return False
    return not any(
        a.tag in ("nav", "footer", "aside", "dialog") or attribute(a, "role") == "dialog"
        for a in ancestors(heading, 10)
    )


def column_of(main: Node, title: Node | None, weights: Weights) -> Node:
    """The smallest box with the title and most of the prose. An `article` is never split."""
    titled = lineage([title]) if title is not None and weights.is_under(title, main) else set()
    most = 0.6 * weights.prose(main)
    node = main
    while most and node.tag != "article":
        best = max(children(node), key=weights.prose, default=None)
        if best is None or weights.prose(best) < most or (titled and best.mem_id not in titled):
            break
        is_container = best.tag in _CONTAINERS + _LAYOUT_CELLS or "-" in (best.tag or "")
        if not is_container or _has_paragraphs(node, weights):
            break
        node = best
    return node


def _has_paragraphs(node: Node, weights: Weights) -> bool:
    return any(child.tag == "p" and weights.prose(child) > 80 for child in node.iter())
