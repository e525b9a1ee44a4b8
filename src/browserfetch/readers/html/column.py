"""Where a page's running text is, so that a hole in it can be told from one beside it."""

import re
from itertools import islice

from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    attribute,
    children,
    lineage,
    names,
    remembered,
)

SHORT_PAGE = 1200
"""Characters under which a page has no column of text to speak of, and all of it counts."""
MAX_CANDIDATES = 200
"""Of each kind of hole."""
LOADING = re.compile(r"(?:loading|fetching|please wait)(?: [\w ]{1,30})?(?:\.{3}|…)|loading", re.I)
MEDIA = "img, picture, video, iframe, input, canvas"

_TEXT_TAGS = HEADING_TAGS | names("p pre table ul ol dl blockquote")
_CONTROLS = names("a button form label select summary")
_UTILITY = re.compile(r"(?<!\S)(?:\S*[:\[]|overflow-|has-|with-|no-)\S*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# What a box is called when it holds an advert, a widget or an ornament. A name here only ever
# spares a render: it removes nothing.
_ASIDE = names(
    "ad ads adv advert advertisement adslot adunit adsense gpt dfp sponsor sponsored promo taboola "
    "outbrain banner related recommended recommendations recs rec upsell recently trending share "
    "sharing social comment comments disqus newsletter subscribe signup feedback survey rating "
    "ratings stars chat cookie consent modal popup dialog drawer tooltip dropdown menu nav "
    "navigation breadcrumb breadcrumbs toc sidebar toolbar search cart wishlist payment captcha "
    "recaptcha video player audio youtube map gallery carousel slider image img icon avatar badge "
    "button btn divider spacer separator progress alert alerts notification toast analytics "
    "announcer lightbox chart canvas widget cta promotion badges overlay anchor pixel hidden form "
    "sort discussion notify clear clearer clearfix"
)


class Column:
    def __init__(self, main: Node) -> None:
        self.main = main
        self.is_short = len("".join(main.text().split(maxsplit=SHORT_PAGE))) < SHORT_PAGE
        paragraphs = [p for p in main.css("p, pre") if len(p.text()) > 60]
        # A wrapper of the text is no aside, whatever it is called: `<div class=has-sidebar>`.
        middle = paragraphs[len(paragraphs) // 2 :][:1]
        self._spine = lineage([main, *main.css("h1")[:1], *middle])
        self.has_text = remembered(lambda node: bool(node.text().strip()))
        self._has_prose = remembered(self._holds_prose)
        self._is_aside = remembered(_is_aside)

    def is_beside(self, node: Node) -> bool:
        """Whether it is, or lies in, a control, something hidden, an advert or a widget."""
        for each in (node, *ancestors(node, 12)):
            if each.mem_id in self._spine:
                break
            if self._is_aside(each):
                return True
        return False

    def holds(self, node: Node) -> bool:
        """Whether an empty element stands among the paragraphs and headings of the content."""
        if self.is_beside(node):
            return False
        parent = self.outermost_empty(node).parent
        return self.is_short or (parent is not None and self._has_prose(parent))

    def outermost_empty(self, node: Node) -> Node:
        own = len(node.text().strip())
        for parent in ancestors(node, 8):
            if parent.mem_id in self._spine or (self.has_text(parent) and not own):
                break
            if own and len(parent.text().strip()) > own:
                break
            node = parent
        return node

    def _holds_prose(self, parent: Node) -> bool:
        blocks = [each for each in islice(children(parent), 200) if self.has_text(each)]
        return any(each.tag in _TEXT_TAGS for each in blocks) or parent.mem_id == self.main.mem_id


def is_empty(node: Node) -> bool:
    text = node.text().strip()
    return (not text or bool(LOADING.fullmatch(text))) and node.css_first(MEDIA) is None


def name_words(node: Node) -> set[str]:
    """Of `<ad-slot class=topBanner>`: ad, slot, top and banner."""
    tag = node.tag if "-" in (node.tag or "") else ""
    # Utility classes say how a box looks, and not what it is: `overflow-hidden`, `md:hidden`.
    classes = _UTILITY.sub("", attribute(node, "class")[:300])
    return {word.lower() for word in _WORD.findall(f"{tag} {node.id or ''} {classes}"[:400])}


def names_an_aside(label: str) -> bool:
    return not _ASIDE.isdisjoint(label[:100].lower().split())


def _is_aside(node: Node) -> bool:
    given = node.attributes
    hidden = "hidden" in given or re.search(r"display:\s*none", given.get("style") or "")
    unread = node.tag in _CONTROLS or given.get("aria-hidden") == "true"
    return bool(unread or hidden or not _ASIDE.isdisjoint(name_words(node)))
