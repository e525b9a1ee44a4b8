"""Finds the part of a page that it is there for, and clears the clutter out of it."""

import re
from collections import Counter
from itertools import islice, takewhile

from browserfetch.reading.html.removals.clutter import CANDIDATES, Clutter, clutter_of
from browserfetch.reading.html.removals.omissions import Omissions
from browserfetch.reading.html.removals.weights import Weights
from browserfetch.reading.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    attribute,
    children,
    find,
    lineage,
    marked,
    next_element,
    outermost,
    previous_element,
    words,
)

_MAIN = "main, [role=main]"
_BODIES = (
    "[itemprop=articleBody], .markdown-body, .markdown-section, .vp-doc, .theme-doc-markdown, "
    ".md-content, .sl-markdown-content, .entry-content, .post-content, .article-body, "
    ".article-content, .post-body, .mw-parser-output, .rst-content, .prose"
)
_TEXT_TAGS = HEADING_TAGS | {"p", "td", "th", "tr", "dt", "dd", "pre", "code", "html", "body"}
_CONTENTS = re.compile(r"\btoc\b|contents|index")
_TEASER = re.compile(
    r"(?:related|recent|latest|popular|similar|suggested|recommended|trending|featured|more|other) "
    r"(?:\w+ )?(?:posts|articles|stories|products|items|topics|news|content|reads|reading|guides)"
    r"|you (?:may|might|['’]ll) also|(?:customers|people) (?:also|who)|more (?:from|like|on)\b"
    r"|read (?:next|more)|keep reading|further reading|editor['’]s picks|recommended|related$"
    r"|frequently bought|recently viewed|most (?:read|popular)|up next",
    re.I,
)
_SENTENCE_ENDS = (".", "!", ":", "。", "！")
_LEGAL = re.compile(r"©|copyright|all rights reserved|powered by|(?:released|licensed) under", re.I)
_CONSENT = re.compile(r"cookie|consent|privacy|personal data", re.I)


def main_content(body: Node, omissions: Omissions | None = None) -> list[Node]:
    """The elements to write, in order."""
    weights = Weights(body)
    main = _landmark(body, weights)
    title = _title(main, body)
    kept = lineage(node for node in (title, main) if node is not None)
    _drop_page_frame(main, kept, weights)
    _drop_clutter(main, kept, weights)
    _drop_teasers(main, kept, weights)
    _drop_controls(main, kept, weights)
    _drop_outskirts(main, title, weights)
    core = _core(main, title, weights)
    if title is not None and core.mem_id not in lineage([title]):
        return [title, core]
    return [core]


def _landmark(body: Node, weights: Weights) -> Node:
    mains = outermost(find(body, _MAIN))
    largest = max(map(weights.text, mains), default=0)
    mains = [main for main in mains if weights.text(main) >= 0.1 * largest]
    if len(mains) != 1:
        return body
    (main,) = mains
    framing = outermost(find(body, "nav, footer, aside, dialog, [role=dialog], [role=contentinfo]"))
    prose = weights.prose(body) - sum(map(weights.prose, framing))
    articles = sum(map(weights.text, outermost(body.css("article"))))
    enough = weights.text(main) >= max(min(0.25 * prose, 1000), min(0.4 * articles, 2000), 1)
    return main if enough else body


def _title(main: Node, body: Node) -> Node | None:
    """The page's own h1, which is not the site's name in its banner."""
    for scope in (main, body):
        for heading in scope.css("h1")[:20]:
            link = heading.css_first("a[href]") or next(
                (a for a in ancestors(heading, 2) if a.tag == "a"), None
            )
            is_logo = link is not None and re.fullmatch(
                r"(?:https?://[^/]+)?[./#]*(?:index\.html)?", attribute(link, "href")
            )
            framed = any(
                a.tag in ("nav", "footer", "aside", "dialog") or attribute(a, "role") == "dialog"
                for a in ancestors(heading, 10)
            )
            if words(heading) and not is_logo and not framed:
                return heading
    return None


def _drop_page_frame(main: Node, kept: set[int], weights: Weights) -> None:
    """A header or footer frames the page unless it belongs to a part of the content."""
    total = weights.text(main)
    for node in find(main, "header, footer"):
        owners = ("article", "section", "main", "blockquote", "figure", "li", "details")
        owned = any(a.tag in owners for a in ancestors(node, 30))
        if node.mem_id in kept or weights.text(node) == total:
            continue
        if node.tag == "footer":
            is_legal = weights.text(node) < 300 and _LEGAL.search(node.text())
            if not owned or is_legal or weights.link_share(node) > 0.5:
                weights.remove(node)
        elif not owned and (weights.link_share(node) > 0.3 or not node.css("h1, h2, h3, h4, p")):
            weights.remove(node)


def _drop_clutter(main: Node, kept: set[int], weights: Weights) -> None:
    prose, text = weights.prose(main), weights.text(main)
    bodies = [node for node in find(main, _BODIES) if weights.prose(node) > 0.3 * prose]
    kept = kept | lineage(bodies)
    technical = lineage(main.css("pre, bf-math, bf-footnote, thead, table[class] th + th"))
    suspects = [
        (node, level)
        for node in find(main, CANDIDATES)
        if node.mem_id not in kept and (level := clutter_of(node)) and node.tag not in _TEXT_TAGS
    ]
    # The cards of a listing are each small, and together are the page.
    alike: Counter[str] = Counter()
    for node, _ in suspects:
        alike[attribute(node, "class")] += weights.text(node)
    doomed = []
    for node, level in suspects:
        together = alike[name] if (name := attribute(node, "class")) else weights.text(node)
        is_most = (main.tag != "html" or together > 3 * weights.text(node)) and together > text / 2
        if level < Clutter.SURE and (is_most or node.mem_id in technical):
            continue
        if level < Clutter.SURE and main.tag != "html" and _is_topic(node, weights):
            continue
        if _is_consent(node) or _is_clutter(node, level, prose, weights):
            doomed += [] if _is_in_sentence(node) or _is_part_of_text(node, weights) else [node]
    for node in _spare_index(outermost(doomed), main, weights):
        weights.remove(node)


def _is_clutter(node: Node, level: Clutter, prose: int, weights: Weights) -> bool:
    share = weights.prose(node) / max(prose, 1)
    if level == Clutter.CONSENT:
        return node.tag in ("div", "aside", "section") and share < 1
    if level == Clutter.IF_LINKS:
        if weights.link_share(node) <= 0.6 or share >= 0.2:
            return False
        is_card = node.css_first(HEADINGS) is not None and len(node.css("a")) < 3
        return not is_card and all(weights.text(each) < 80 for each in node.css("p"))
    return share < (0.7 if level == Clutter.SURE else 0.4) or weights.link_share(node) > 0.7


def _is_topic(node: Node, weights: Weights) -> bool:
    """A heading and its prose, named for what they are about: pagination, social login."""
    first = next(iter(node.iter()), None)
    if first is None or first.tag not in ("h2", "h3") or weights.link_share(node) > 0.25:
        return False
    is_box = node.tag in ("div", "section") and not _is_consent(node)
    return is_box and bool(node.css("p")) and not node.css("input, textarea, img, iframe, time")


def _is_consent(node: Node) -> bool:
    overlay = marked(node, "fixed") or "dialog" in attribute(node, "role") or node.tag == "dialog"
    asks = overlay and node.css_first("button, [role=button]") and not node.css_first("h1, pre")
    return bool(asks and len(text := words(node)) < 3000 and _CONSENT.search(text))


def _spare_index(doomed: list[Node], main: Node, weights: Weights) -> list[Node]:
    """When next to nothing would be left, the page may be an index, and its links its content."""
    left = weights.text(main) - sum(map(weights.text, doomed))
    if left > 1500:
        return doomed
    indexes = [node for node in doomed if len(node.css("a[href]")) >= 3 and not _is_consent(node)]
    if left > (40 if main.tag == "html" else 100):
        indexes = [n for n in indexes if _CONTENTS.search(f"{attribute(n, 'class')} {n.id}")]
    index = max(indexes, key=weights.text, default=None)
    if index is None or weights.text(index) < left / 2:
        return doomed
    return [node for node in doomed if node is not index]


def _drop_teasers(main: Node, kept: set[int], weights: Weights) -> None:
    """Pictured invitations to other pages. A plain list under "See also" is content."""
    prose = weights.prose(main)
    short = (heading for heading in main.css("h2, h3, h4, h5") if weights.text(heading) <= 50)
    for heading in islice((each for each in short if _TEASER.match(words(each))), 20):
        for box in ancestors(heading, 4):
            if box.mem_id in kept or weights.prose(box) > 0.65 * prose:
                break
            if words(box).find(words(heading)) > 80:
                break
            if len(box.css("img")) >= 2 and len(box.css("a[href]")) >= 2:
                weights.remove(box)
                break


def _is_part_of_text(node: Node, weights: Weights) -> bool:
    """A box of prose, or a list of a chapter's pages, that stands among paragraphs."""
    among = any(
        each is not None and (each.tag in _TEXT_TAGS or each.tag in ("ul", "ol"))
        for each in (previous_element(node), next_element(node))
    )
    if node.tag == "a":
        return among and clutter_of(node) == Clutter.IF_LINKS
    among = among or (node.parent is not None and node.parent.tag in ("section", "article"))
    if node.tag == "aside" or "sidebar" in attribute(node, "class"):
        return among and weights.link_share(node) < 0.3 and not node.css_first("form, input")
    is_contents = among and _CONTENTS.search(attribute(node, "class"))
    return bool(is_contents and node.css_first("a[href]") and not node.css_first("a[href^='#']"))


def _is_in_sentence(node: Node) -> bool:
    if node.parent is not None and "-" in (node.parent.tag or "") and "-" in (node.tag or ""):
        node = node.parent  # A component that is made of another.
    return node.tag not in ("div", "nav", "ul", "aside", "section", "form") and (
        any(
            each is not None and (each.text_content or "").strip()
            for each in (node.prev, node.next)
        )
        or any(a.tag in _TEXT_TAGS - {"html", "body"} for a in ancestors(node, 2))
    )


def _drop_controls(main: Node, kept: set[int], weights: Weights) -> None:
    for node in find(main, "form"):
        small = weights.prose(node) < min(500, 0.3 * weights.prose(main))
        if node.mem_id not in kept and small and node.css_first("pre, table") is None:
            weights.remove(node)
    for node in main.css("label[for], label:has(> input)"):
        is_task = node.parent is not None and node.parent.tag in ("li", "p", "td")
        if not is_task and weights.text(node) < 30 and "?" not in node.text():
            weights.remove(node)
    for node in find(main, "select, button:not([aria-expanded], [aria-controls], [role=tab])"):
        worded = weights.text(node) > 40 or "?" in node.text() or node.css_first(HEADINGS)
        if node.tag == "select" or not (worded or node.mem_id in kept or _is_in_sentence(node)):
            weights.remove(node)


def _drop_outskirts(main: Node, title: Node | None, weights: Weights) -> None:
    """Outside the element that holds the title and most of a text, lists of links lead away."""
    prose = weights.prose(main)
    if title is None or prose < 1000 or main.mem_id not in lineage([title]):
        return
    path = [*takewhile(lambda node: node.mem_id != main.mem_id, ancestors(title))]
    for node in path:
        if weights.prose(node) < 0.6 * prose or weights.link_share(node) > 0.3 or not node.parent:
            continue
        for other in children(node.parent):
            if other.tag not in _TEXT_TAGS and weights.link_share(other) > 0.4:
                weights.remove(other)


def _core(main: Node, title: Node | None, weights: Weights) -> Node:
    """Narrows to the element that holds the title and nearly all the prose."""
    prose = weights.prose(main)
    if prose < 500:
        return main
    titled = lineage([title]) if title is not None else set()
    node = main
    for _ in range(50):
        best = max(children(node), key=weights.prose, default=None)
        if best is None or best.tag not in ("div", "article", "section", "main", "form"):
            break
        if weights.prose(best) < 0.9 * prose or (titled and best.mem_id not in titled):
            break
        if main.tag != "html" and weights.text(best) < 0.8 * weights.text(node):
            break
        if main.tag != "html" and _has_text_beside(best, weights):
            break
        if len(best.css("pre, table")) < len(node.css("pre, table")):
            break
        node = best
    return node


def _has_text_beside(node: Node, weights: Weights) -> bool:
    """A sentence that the page puts in its landmark is content, however short."""
    others = (each for each in children(node.parent or node) if each.mem_id != node.mem_id)
    return any(
        weights.link_share(paragraph) < 0.5 and words(paragraph).endswith(_SENTENCE_ENDS)
        for other in others
        for paragraph in other.css("p")
    )
