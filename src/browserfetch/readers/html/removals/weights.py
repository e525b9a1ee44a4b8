"""What the removals measure by: each element's text, links and prose; and the page's landmarks."""

import re
from collections import defaultdict
from itertools import count

from browserfetch.readers.html.removals.clutter import by_name, by_role
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    children,
    find,
    find_ids,
    index_of,
    lineage,
    names,
    outermost,
    words,
)

SENTENCE = 20
"""The fewest characters of a block that count as prose if it ends a sentence."""
PARAGRAPH = 90
"""The fewest characters of a block that count as prose however it ends."""

_STOP = re.compile(r"""[.!?:।؟。！？](?:["'”’)]*$| (?<=[^\W\d][.!?] )|(?<=[。！？]))""")
_INLINE = names(
    "a abbr b bdi bdo big br cite code data del dfn em font i ins kbd mark q s samp small span "
    "strong sub sup time tt u var wbr"
)
_NEVER_PROSE = names("button option select textarea")
_MAIN = "main, [role=main]"
_FRAMING = "nav, footer, aside, dialog, [role=dialog], [role=contentinfo]"
_NOT_TEXT = "button, input, footer"
_BRAND = re.compile(r"site-?(?:title|name)|logo|brand|navbar", re.I)
_LOOKALIKES = "h2, h3, [role=heading], [class*=title i], [class*=heading i], p.caption"
_HOME = re.compile(r"(?:https?://[^/]+)?[./#]*(?:index\.html)?")
_TITLE_PARTS = re.compile(r"\s+[|·•:»–—-]+\s+|:\s+")
_CONTAINERS = ("div", "article", "section", "main", "form", "body", "center")
_LAYOUT_CELLS = ("table", "tbody", "tr", "td")


class Weights:
    """Measured once, and kept true as elements are removed through it."""

    def __init__(self, root: Node) -> None:
        self._text: dict[int, int] = defaultdict(int)
        self._linked: dict[int, int] = defaultdict(int)
        self._prose: dict[int, int] = defaultdict(int)
        self.parents: dict[int, int] = {}
        self.texts: list[tuple[str, int]] = []
        """The words of each text node, and its parent."""
        links = {*find_ids(root, "a[href]")} - find_ids(root, ":is(h1, h2, h3, h4) a[href^='#']")
        index = index_of(root)
        assert index is not None
        self._measure(root, links, index.tags)
        self._order = dict(zip(self.parents, count()))

    def _measure(self, root: Node, links: set[int], tags: dict[int, str]) -> None:
        """Children before parents. `line` is the unlinked text that no block has claimed yet."""
        text, linked, prose, parents = self._text, self._linked, self._prose, self.parents
        line, stopped = self._measure_texts(root)
        for own, above in reversed(parents.items()):
            if not (length := text.get(own)):
                continue
            text[above] = text.get(above, 0) + length
            if own in links:
                linked[own] = length
                prose.pop(own, None)
            elif (tag := tags.get(own)) in _INLINE:
                line[above] = line.get(above, 0) + line.get(own, 0)
                if own in stopped:
                    stopped.add(above)
            elif tag in _NEVER_PROSE:
                prose[own] = 0
            elif line.get(own, 0) >= (SENTENCE if own in stopped else PARAGRAPH):
                prose[own] = min(prose[own] + line[own], length)
            if own in linked:
                linked[above] = linked.get(above, 0) + linked[own]
            if own in prose:
                prose[above] += prose[own]

    def _measure_texts(self, root: Node) -> tuple[dict[int, int], set[int]]:
        """Each element's own text, and the elements in which that ends a sentence."""
        parents, texts = self.parents, self.texts
        line: dict[int, int] = {}
        dense: list[tuple[int, int]] = []
        stopped: set[int] = set()
        for node in root.traverse(True, skip_empty=True):
            above = parent.mem_id if (parent := node.parent) is not None else 0
            if (content := node.text_content) is None:
                parents[node.mem_id] = above
                continue
            content = " ".join(content.split())
            texts.append((content, above))
            line[above] = line.get(above, 0) + len(content)
            if (above not in stopped or not content.isascii()) and _STOP.search(content):
                stopped.add(above)
                if content.endswith(("。", "！", "？")):
                    dense.append((above, len(content)))
        self._text.update(line)
        for above, length in dense:  # A sentence in Chinese or Japanese counts double.
            line[above] += length
        return line, stopped

    def text(self, node: Node) -> int:
        return self._text[node.mem_id]

    def unlinked(self, node: Node) -> int:
        return self._text[node.mem_id] - self._linked[node.mem_id]

    def prose(self, node: Node) -> int:
        """Characters of sentences and paragraphs, outside links. A label is not prose."""
        return self._prose[node.mem_id]

    def link_share(self, node: Node) -> float:
        return self._linked[node.mem_id] / max(self.text(node), 1)

    def place(self, node: Node) -> int:
        """A number that grows in document order."""
        return self._order.get(node.mem_id, 0)

    def is_under(self, node: Node, above: Node) -> bool:
        """Whether `node` is `above` or inside it, and has not been removed from there."""
        own: int | None = node.mem_id
        goal = above.mem_id
        while own is not None and own != goal:
            own = self.parents.get(own)
        return own is not None

    def lineage(self, nodes: list[Node]) -> set[int]:
        """As `tree.lineage`, from the parents that were noted."""
        found = level = {node.mem_id for node in nodes}
        while level := set(filter(None, map(self.parents.get, level))) - found:
            found |= level
        return found

    def subtract(self, node: Node) -> None:
        own = node.mem_id
        text, linked, prose = self._text[own], self._linked[own], self._prose[own]
        above = self.parents.pop(own, None)
        while text and above is not None:
            self._text[above] -= text
            self._linked[above] = min(max(self._linked[above] - linked, 0), self._text[above])
            self._prose[above] = min(max(self._prose[above] - prose, 0), self._text[above])
            above = self.parents.get(above)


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
