"""Removes the boxes that a role or a name marks as clutter.

A role is the page's own word, and is believed. A name is a guess: `share-capital` is no share bar,
and `signature` may belong to a function. So a named box goes by its name only if it has nothing to
read. With prose, code or a table it needs a second sign, and `_has_second_sign` lists them all.
"""

import re
from collections import Counter

from browserfetch.readers.html.removals import consent
from browserfetch.readers.html.removals.clutter import Clutter, by_name, by_role, suspects_in
from browserfetch.readers.html.removals.pruning import (
    BUTTONS,
    STEPS,
    TEXT_TAGS,
    Pruning,
    is_in_sentence,
)
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    next_element,
    previous_element,
)

_OWNERS = ("article", "section", "main", "blockquote", "figure", "li", "details")
_CONTENTS = re.compile(r"\btoc\b|contents|index")
_FIELDS = "input:not([type=hidden], [type=checkbox]), textarea, select"
_PERSON = "img[class*=avatar i], [class*=avatar i] img, [rel~=author], [itemprop=author]"


def drop_page_frame(page: Pruning) -> None:
    """A header or footer frames the page unless it belongs to a part of the content."""
    weights = page.weights
    total = weights.text(page.main)
    for node in page.find("header, footer"):
        if weights.text(node) == total:
            continue
        owned = any(a.tag in _OWNERS for a in ancestors(node, 30))
        if node.tag == "footer":
            if not owned or page.is_small_print(node, 2000) or weights.link_share(node) > 0.5:
                page.drop(node)
        elif not owned and (weights.link_share(node) > 0.3 or not node.css("h1, h2, h3, h4, p")):
            page.drop(node, "navigation")


def drop_marked(page: Pruning) -> None:
    main, weights = page.main, page.weights
    unlinked, text = weights.unlinked(main), weights.text(main)
    suspects = [
        (node, role, level)
        for node in page.in_main(suspects_in(page.body))
        if not (page.is_kept(node) or node.tag in TEXT_TAGS)
        and not (node.tag == "button" and node.css_matches(BUTTONS) and weights.text(node) <= 40)
        and (level := max(role := by_role(node), by_name(node)))
    ]
    # The cards of a listing are each small, and together are the page.
    alike: Counter[str] = Counter()
    for node, _, _ in suspects:
        alike[attribute(node, "class")] += weights.text(node)
    column = page.column()
    doomed = []
    gone: set[int] = set()
    for node, role, level in suspects:
        if node.mem_id in gone:
            continue
        together = alike[name] if (name := attribute(node, "class")) else weights.text(node)
        is_most = (page.has_landmark or together > 3 * weights.text(node)) and together > text / 2
        if level < Clutter.SURE and is_most:
            continue
        if not (_is_minor(node, level, unlinked, page) or consent.is_banner(node)):
            continue
        if is_in_sentence(node) or _is_part_of_text(node, level, column, page):
            continue
        if role or not _has_content(node, column, page) or _has_second_sign(node, column, page):
            doomed.append(node)
            gone.update([each.mem_id for each in node.traverse()])
    for node in _spare_index(doomed, page):
        page.drop(node)


def _is_minor(node: Node, level: Clutter, unlinked: int, page: Pruning) -> bool:
    """No mark removes a box that holds much of the page."""
    weights = page.weights
    share = weights.unlinked(node) / max(unlinked, 1)
    if level == Clutter.CONSENT:
        return node.tag in ("div", "aside", "section") and share < 1
    if level == Clutter.IF_LINKS:
        if weights.link_share(node) <= 0.6 or share >= 0.2:
            return False
        if weights.text(node) > 60 and len(node.css("a")) == 1:
            return False
        if len(node.css("a img")) > 2 and weights.prose(page.main) < 1000 and page.has_landmark:
            return False  # The tiles of a shop's departments.
        is_card = node.css_first(HEADINGS) is not None and len(node.css("a")) < 3
        return not is_card and all(weights.text(each) < 80 for each in node.css("p"))
    return share < (0.7 if level == Clutter.SURE else 0.4) or weights.link_share(node) > 0.7


def _has_content(node: Node, column: Node, page: Pruning) -> bool:
    """Prose, code or a table. Within the text also a bare fact, such as "Share price: 412p"."""
    weights = page.weights
    if weights.prose(node) or page.is_technical(node):
        return True
    if not (weights.text(node) and weights.is_under(node, column)):
        return False
    if node.css_first("code, tt, var, samp") is not None and node.css_first("li a") is None:
        return True
    is_bare = node.css_first(f"a[href], button, time, {_FIELDS}") is None
    return is_bare and _is_among_text(node) and len(node.text(separator=" ").split()) > 3


def _has_second_sign(node: Node, column: Node, page: Pruning) -> bool:
    weights = page.weights
    if node.css_first("pre, bf-math, bf-footnote") is not None:
        return False
    if weights.text(node) < 500 and node.css_first(STEPS) is not None:
        return True
    if page.is_technical(node):
        return weights.link_share(node) > 0.5
    if not weights.prose(node):
        return weights.link_share(node) > 0.8 and len(node.css("a")) > 2
    return (
        not (weights.is_under(node, column) or _is_topic(node, page))
        or page.is_above_title(node)
        or (weights.link_share(node) > 0.5 and len(node.css("a")) > 1)
        or consent.is_notice(node)
        or node.css_first(_FIELDS) is not None
        or (node.css_first(BUTTONS) is not None and weights.prose(node) < 1000)
        or node.css_first(_PERSON) is not None
        or page.is_small_print(node)
    )


def _is_topic(node: Node, page: Pruning) -> bool:
    """A heading and its prose, named for what they are about: pagination, social login."""
    first = next(iter(node.iter()), None)
    if first is None or first.tag not in ("h2", "h3") or page.weights.link_share(node) > 0.25:
        return False
    is_box = page.has_landmark and node.tag in ("div", "section")
    return is_box and bool(node.css("p")) and not node.css("input, textarea, img, iframe, time")


def _is_among_text(node: Node) -> bool:
    return any(
        each is not None and (each.tag in TEXT_TAGS or each.tag in ("ul", "ol"))
        for each in (previous_element(node), next_element(node))
    )


def _is_part_of_text(node: Node, level: Clutter, column: Node, page: Pruning) -> bool:
    """A side note, a sheet of details, or a list of a chapter's pages, that stands in the text."""
    weights, among = page.weights, _is_among_text(node)
    if node.tag == "a":
        return among and level == Clutter.IF_LINKS
    if consent.is_banner(node):
        return False
    role = by_role(node)
    if role == Clutter.LIKELY and page.is_technical(node):
        return True
    if attribute(node, "role") == "navigation" and weights.link_share(node) < 0.3:
        return page.is_technical(node) and weights.prose(node) > 200  # The role is misused.
    in_column = weights.is_under(node, column)
    is_plain = weights.link_share(node) < 0.3 and not node.css_first(f"form, {_FIELDS}")
    if node.tag == "dialog" or any(
        attribute(n, "role") == "dialog" for n in (node, *ancestors(node, 1))
    ):
        in_card = any(box.tag == "li" for box in ancestors(node, 5))
        is_details = page.has_landmark and in_column and weights.prose(node) > 300 and not in_card
        return is_details and is_plain and not consent.is_notice(node)
    in_section = node.parent is not None and node.parent.tag in ("section", "article")
    if node.tag == "aside" and in_column and _is_remark(node, page):
        return True
    if node.tag == "aside" or "sidebar" in attribute(node, "class"):
        is_note = in_section and in_column and 2 * weights.prose(node) > weights.text(node)
        return is_plain and (among or is_note)
    is_contents = (among or in_section) and _CONTENTS.search(attribute(node, "class"))
    return bool(is_contents and node.css_first("a[href]") and not node.css_first("a[href^='#']"))


def _is_remark(aside: Node, page: Pruning) -> bool:
    """A line in a section of a reference: "Inherited from Base. Defined in pool.ts:95"."""
    in_section = any(box.tag == "section" for box in ancestors(aside, 4))
    is_line = page.weights.text(aside) < 300 and len(aside.css("a")) < 4
    has_more = aside.css_first(f"img, form, button, {HEADINGS}") is not None
    return in_section and is_line and not has_more and not by_name(aside)


def _spare_index(doomed: list[Node], page: Pruning) -> list[Node]:
    """When next to nothing would be left, the page may be an index, and its links its content."""
    weights = page.weights
    left = weights.text(page.main) - sum(map(weights.text, doomed))
    if left > 1500:
        return doomed
    indexes = [n for n in doomed if len(n.css("a[href]")) >= 3 and not consent.is_banner(n)]
    if left > (100 if page.has_landmark else 40):
        indexes = [n for n in indexes if _CONTENTS.search(f"{attribute(n, 'class')} {n.id}")]
    index = max(indexes, key=weights.text, default=None)
    if index is None or weights.text(index) < left / 2:
        return doomed
    return [node for node in doomed if node is not index]
