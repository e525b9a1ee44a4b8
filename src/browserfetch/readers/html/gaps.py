"""Holes in a page that has content: places where only a browser would get more.

A hole counts where it stands in the running text (`Column`), and something says that it will be
filled: its own markup, a heading with nothing under it, or a script that looks it up.
"""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice

from browserfetch.readers.html.elements.editing import ids_of, words_of_name
from browserfetch.readers.html.elements.tabs import tabs_and_panels
from browserfetch.readers.html.index import reaches
from browserfetch.readers.html.removals.hidden import targets_of
from browserfetch.readers.html.scripts import FETCHES, SCROLLS, WRITES, Mentions, handles_of
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    attribute,
    children,
    find,
    find_ids,
    index_of,
    letters,
    lineage,
    names,
    next_element,
    only_text,
    previous_element,
    remembered,
    words,
)
from browserfetch.support.patterns import regex

SCRIPT_PLACE = "data-bf-script"
"""Marks where a script that holds up the parser stood, which can write there."""
SHORT_PAGE = 1200
"""Characters under which a page has no column of text to speak of, and all of it counts."""
MAX_CANDIDATES = 200
"""Of each kind of hole."""
MAX_LABEL = 150

_NOT_CONTENT = regex(
    r"youtu\.?be|vimeo|wistia|loom\.com|dailymotion|twitch|brightcove|vidyard|player|video|spotify"
    r"|soundcloud|podcast|googletagmanager|doubleclick|googlesyndication|adservice|\bads?\b|advert"
    r"|analytics|tracking|pixel|captcha|turnstile|facebook|twitter|instagram|tiktok|linkedin"
    r"|disqus|giscus|utteranc|\bmaps?\b|widget|\bchat|ghbtns|badge|button|newsletter|subscribe"
    r"|hubspot|typeform|calendly|trustpilot|stripe|comment|subscription|signup|pardot|jquery",
    re.I,
)
_FRAMES = "iframe, frame, object[type^='text/']"
_PDFS = ":is(embed, object):is([type$=pdf i], [src*='.pdf' i], [data*='.pdf' i])"
_VIEWERS = (
    "#swagger-ui, .swagger-ui, redoc, #redoc, #redoc-container, rapi-doc, elements-api, "
    "#api-reference, openapi-explorer, [spec-url], [data-spec-url]"
)
_PLACEHOLDERS = (
    "[aria-busy=true], [hx-trigger*=load], [hx-trigger*=revealed], [hx-trigger*=intersect], "
    "include-fragment[src], turbo-frame[src], [data-bf-pending]"
)
_TOGGLES = "[aria-expanded=false]:not([aria-haspopup], [role=combobox], a, input), [popovertarget]"
_NAMED_PLACEHOLDERS = (
    "[class]:is([class*=skeleton i], [class*=spinner i], [class*=load i], [class*=shimmer])"
)
_PLACEHOLDER_NAME = regex(r"skeleton|shimmer|(?:^|\s)(?:loading|loader|spinner)(?:\s|$)", re.I)
_ORNAMENTS = names(
    "copy clipboard toggle theme time restoration insights outlet mjx astro tools actions bookmark "
    "header footer scroll"
)
_BOXES = ":is(div, section, article, ul, ol, dl, table, tbody, p, span, pre, code, td, dd)"
_SOURCE = regex(r"data-(?:\w+-)*(?:url|src|source|endpoint|api|feed|include|next|cursor)")
_PICTURE = regex(r"\.(?:jpe?g|png|gif|webp|avif|svg|mp[34]|webm)\b|^data:|/im(?:g|age)", re.I)
_MUSTACHE = regex(r"\{\{\s*+[A-Za-z_$][^{}\\\n]{0,100}+\}\}")
_ITEMS = names("li tr div article section a figure details")
_LITERAL = names("pre code kbd samp tt var textarea math")
_NO_DISPLAY = regex(r"display:\s*none|visibility:\s*hidden")
_FOLD = regex(r"accordion|collaps|disclos|expand|faq", re.I)
_LOADING = regex(r"(?:loading|fetching|please wait)(?: [\w ]{1,30})?(?:\.{3}|…)|loading", re.I)
_MEDIA = "img, picture, video, iframe, input, canvas"

_TEXT_TAGS = HEADING_TAGS | names("p pre table ul ol dl blockquote")
_CONTROLS = names("a button form label select summary")
_UTILITY = regex(r"(?<!\S)(?:\S*[:\[]|overflow-|has-|with-|no-)\S*")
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
    """Where a page's running text is, so that a hole in it can be told from one beside it."""

    def __init__(self, main: Node) -> None:
        index = index_of(main)
        assert index is not None
        self.main, self._index = main, index
        self.is_short = letters(main) < SHORT_PAGE
        paragraphs = [p for p in find(main, "p, pre") if len(p.text()) > 60]
        # A wrapper of the text is no aside, whatever it is called: `<div class=has-sidebar>`.
        middle = paragraphs[len(paragraphs) // 2 :][:1]
        self._spine = lineage([main, *find(main, "h1")[:1], *middle])
        self.has_text = remembered(lambda node: bool(node.text().strip()))
        self._has_prose = remembered(self._holds_prose)
        self._is_aside = remembered(_is_aside)

    @cached_property
    def vacancies(self) -> list[Node]:
        """The empty boxes that have a name for a script to find them by."""
        data = [each for name, each in self._index.attributes.items() if name.startswith("data-")]
        likely = {*find_ids(self._index.root, "[id], [class], tbody")}.union(*data)
        boxes = self._index.in_order(likely & find_ids(self._index.root, _BOXES))
        blank = [node for node in boxes if node.first_child is None or _is_blank(only_text(node))]
        named = [node for node in self._in_main(blank) if handles_of(node) or node.tag == "tbody"]
        return [node for node in named[: 5 * MAX_CANDIDATES] if not self.is_beside(node)]

    @property
    def components(self) -> list[Node]:
        return self._in_main(self._index.in_order(self._index.custom()))

    def _in_main(self, nodes: list[Node]) -> list[Node]:
        inside = {self.main.mem_id: True}
        return [node for node in nodes if reaches(node, inside)]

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


def _is_empty(node: Node) -> bool:
    text = node.text().strip()
    return (not text or bool(_LOADING.fullmatch(text))) and node.css_first(_MEDIA) is None


def _name_words(node: Node) -> set[str]:
    """Of `<ad-slot class=topBanner>`: ad, slot, top and banner."""
    tag = node.tag if "-" in (node.tag or "") else ""
    # Utility classes say how a box looks, and not what it is: `overflow-hidden`, `md:hidden`.
    classes = _UTILITY.sub("", attribute(node, "class")[:300])
    return {*words_of_name(f"{tag} {node.id or ''}"), *words_of_name(classes)}


def _names_an_aside(label: str) -> bool:
    return not _ASIDE.isdisjoint(label[:100].lower().split())


def _is_aside(node: Node) -> bool:
    given = node.attributes
    hidden = "hidden" in given or re.search(r"display:\s*none", given.get("style") or "")
    unread = node.tag in _CONTROLS or given.get("aria-hidden") == "true"
    return bool(unread or hidden or not _ASIDE.isdisjoint(_name_words(node)))


def has_content_frame(column: Column) -> bool:
    frames = find(column.main, f"{_FRAMES}, {_PDFS}" if column.is_short else _FRAMES)
    return any(_is_content(each) and not column.is_beside(each) for each in frames[:MAX_CANDIDATES])


def gap_in(column: Column, sources: list[str]) -> str:
    """The kind of hole that scripts have yet to fill, if any. `sources` are the inline ones."""
    viewers = (node for node in find(column.main, _VIEWERS) if node.tag not in ("a", "span"))
    signs: dict[str, Callable[[], bool]] = {
        "viewer": lambda: any(map(_is_empty, viewers)),
        "placeholder": lambda: _has_placeholder(column),
        "component": lambda: _has_empty_component(column),
        "vacancy": lambda: _has_vacancy(column, sources),
        "list": lambda: _has_growing_list(column, Mentions(sources, SCROLLS)),
        "snippet": lambda: _has_writing_script(column),
        "template": lambda: _has_unfilled_template(column),
        "panel": lambda: _lacks_panels(column),
    }
    return next((kind for kind, shows in signs.items() if shows()), "")


def vacant_names(column: Column) -> frozenset[str]:
    """What a script would call the empty boxes in the text, if it meant to fill them."""
    boxes = (node for node in column.vacancies if node.tag != "span")  # Most are anchors.
    boxes = (node for node in boxes if column.holds(node))
    return frozenset(name for node in boxes for name in handles_of(node))


def _is_content(frame: Node) -> bool:
    given = frame.attributes
    source = given.get("src") or given.get("data-src") or given.get("data") or ""
    if not given.get("srcdoc") and (not source or source.startswith(("about:", "javascript:"))):
        return False
    sizes = (given.get("width") or "", given.get("height") or "")
    small = any(re.fullmatch(r"\d{1,2}(?:px)?", size) for size in sizes)
    hidden = "hidden" in given or _NO_DISPLAY.search(given.get("style") or "")
    about = f"{source.partition('?')[0]} {given.get('class')} {given.get('id')}"
    plays = "autoplay" in (given.get("allow") or "")
    return not (small or hidden or plays or _NOT_CONTENT.search(about))


def _has_placeholder(column: Column) -> bool:
    main = column.main
    stated = find(main, _PLACEHOLDERS)[:MAX_CANDIDATES]
    if any(_is_empty(node) and not column.is_beside(node) for node in stated):
        return True
    named = [
        node
        for node in find(main, _NAMED_PLACEHOLDERS)[:MAX_CANDIDATES]
        if _PLACEHOLDER_NAME.search(attribute(node, "class")) and _is_empty(node)
    ]
    leaves = main.css(":is(p, div, section, td, li):lexbor-contains('loading' i)")[:MAX_CANDIDATES]
    said = [node for node in leaves if _LOADING.fullmatch(words(node))]
    # A placeholder that shares its box with a picture stands in for that.
    boxes = (column.outermost_empty(node) for node in named + said if column.holds(node))
    return any(box.css_first(_MEDIA) is None for box in boxes)


def _has_empty_component(column: Column) -> bool:
    """`<stock-table sku=oak></stock-table>`"""
    return any(
        _is_empty(node)
        and (node.attrs.get("client") == "only" or _ORNAMENTS.isdisjoint(_name_words(node)))
        and column.holds(node)
        for node in column.components[: 5 * MAX_CANDIDATES]
    )


def _is_blank(text: str | None) -> bool:
    return text is not None and len(text) < 200 and not text.strip(" \t\r\n\xa0.…-\u2013\u2014")


def _has_vacancy(column: Column, sources: list[str]) -> bool:
    """`<h2>Opening hours</h2><div id=hours data-branch=quay></div>`"""
    written, fetched = Mentions(sources, WRITES), Mentions(sources, FETCHES)
    for node in column.vacancies:
        if node.tag == "tbody" and node.parent and len(node.parent.css("tr")) == 1:
            return True  # A table that has only its head.
        if node in written and (node in fetched or column.holds(node)):
            return True
        is_box = node.tag not in ("span", "p", "td", "code")
        if is_box and (_names_a_source(node) or _is_announced(node, column)) and column.holds(node):
            return True
    return False


def _names_a_source(node: Node) -> bool:
    values = (value or "" for name, value in node.attributes.items() if _SOURCE.fullmatch(name))
    addresses = (value for value in values if value.isdigit() or re.search(r"[/?.]", value))
    return any(not (_PICTURE.search(each) or _NOT_CONTENT.search(each)) for each in addresses)


def _is_announced(node: Node, column: Column) -> bool:
    """Whether it is all that stands under a heading, and has a name for a script to find it by."""
    if not (node.id or any(name.startswith("data-") for name in handles_of(node))):
        return False
    box = column.outermost_empty(node)
    before, after = previous_element(box), next_element(box)
    if before is None or before.tag not in HEADING_TAGS or box.css_first(_MEDIA):
        return False
    if box.next is not None and (box.next.text_content or "").strip():
        return False
    ends = after is None or (after.tag in HEADING_TAGS and (after.tag or "") <= (before.tag or ""))
    title = words(before) if ends and before.tag != "h1" else ""
    return bool(title) and not _names_an_aside(title)


def _has_growing_list(column: Column, watched: Mentions) -> bool:
    """A row of like items that a script adds to, or that ends in a mark for one to watch."""
    marks = "[id*=sentinel i], [class*=sentinel i], [class*=infinite i], [data-infinite-scroll]"
    others = column.main.css(f"{_BOXES}:is([id], [class])") if watched else []
    boxes = find(column.main, marks) + [node for node in others if node in watched]
    for node in boxes[:MAX_CANDIDATES]:
        if node.parent is not None and not column.is_beside(node.parent):
            ends = [] if column.has_text(node) else [previous_element(node), node.parent]
            if any(each is not None and _is_list(each) for each in (node, *ends)):
                return True
    return False


def _is_list(node: Node) -> bool:
    kinds = [(each.tag, attribute(each, "class")) for each in children(node)[-6:]]
    return any(kinds.count(kind) >= 3 and kind[0] in _ITEMS for kind in kinds)


def _has_writing_script(column: Column) -> bool:
    """`<p>Run this:</p><script src=//paste.example/7c41.js></script>`"""
    for place in find(column.main, f"[{SCRIPT_PLACE}]")[:MAX_CANDIDATES]:
        if _NOT_CONTENT.search(attribute(place, SCRIPT_PLACE)) or not column.holds(place):
            continue
        box = column.outermost_empty(place)
        before, after = previous_element(box), next_element(box)
        if before is None or before.tag not in HEADING_TAGS | {"p"} or box.css_first(_MEDIA):
            continue
        goes_on = after is not None and after.tag in HEADING_TAGS | {"p"}
        if goes_on or before.tag != "p" or words(before).endswith(":"):
            return True
    return False


def _has_unfilled_template(column: Column) -> bool:
    """`<p>{{ count }} left</p>`, but not in a manual that also shows such templates as code."""
    if "{{" not in column.main.text():
        return False
    if any("{{" in listing.text() for listing in column.main.css("pre")):
        return False
    for node in column.main.css(":lexbor-contains('{{')")[:MAX_CANDIDATES]:
        around = (node, *ancestors(node, 12))
        literal = any(each.tag in _LITERAL or "v-pre" in each.attrs for each in around)
        if not literal and _MUSTACHE.search(node.text(deep=False)) and not column.is_beside(node):
            return True
    return False


def _lacks_panels(column: Column) -> bool:
    """Tabs, accordions and popovers whose content a script makes only when they are opened."""
    empty = remembered(_is_empty)
    for tabs, panels in tabs_and_panels(column.main):
        is_lacking = len(tabs) > 1 and any(panel is None or empty(panel) for panel in panels)
        leads_away = (tab.css_first("a[href]:not([href^='#'])") for tab in tabs)
        if is_lacking and not (any(leads_away) or _is_beside(tabs[0], column)):
            return True
    toggles = [each for each in find(column.main, _TOGGLES) if not _is_beside(each, column)]
    by_id = ids_of(column.main) if toggles else {}
    return any(_lacks_panel(each, by_id, empty) for each in toggles) or _has_bare_questions(column)


def _is_beside(control: Node, column: Column) -> bool:
    """`<button aria-label="Sort by price">`, or the first tab of `Comments | Likes`."""
    label = f"{attribute(control, 'aria-label')} {words(control)}"
    if label.count(" ") < 5 and "?" not in label and _names_an_aside(label):
        return True
    return control.parent is not None and column.is_beside(control.parent)


def _has_bare_questions(column: Column) -> bool:
    """`<div class=faq><div>Can I bring a dog?</div><div>Is there parking?</div></div>`"""
    for box in find(column.main, "[class*=faq i], [class*=accordion i]")[:MAX_CANDIDATES]:
        labels = [words(each).rstrip("+ ") for each in children(box)[-3:] if each.tag != "a"]
        asked = sum(label.endswith("?") and label.count("?") == 1 for label in labels[-2:])
        if asked == 2 and box.css_first("a[href]") is None and not column.is_beside(box):
            return True
    return False


def _lacks_panel(toggle: Node, by_id: dict[str, Node], empty: Callable[[Node], bool]) -> bool:
    label = words(toggle)
    if len(toggle.css("p, h2, h3, h4, li, tr")) > 1 or len(label) > MAX_LABEL:
        return False  # It says of itself that it is folded, and holds its panel.
    if not label or re.search(r"menu|search|nav|share|copy", label, re.I):
        return False
    targets = (*targets_of(toggle), attribute(toggle, "popovertarget"))
    if panels := [by_id[name] for name in targets if name in by_id]:
        return all(map(empty, panels))
    holder = toggle.parent or toggle
    classes = f"{attribute(toggle, 'class')} {attribute(holder, 'class')}"
    is_title = holder.tag in HEADING_TAGS or (toggle.tag == "button" and len(label) > 20)
    if not (is_title or "?" in label or _FOLD.search(classes)):
        return False
    panel = next_element(toggle) or next_element(holder)
    return panel is None or empty(panel) or panel.css_first("[aria-expanded]") is not None
