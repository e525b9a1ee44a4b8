"""What the passes share while they work on one page, and the one way in which they remove.

`Weights` measures each element's text, links and prose. From those, `Pruning` finds the page's
landmark and its title, which no pass removes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress, islice, repeat, takewhile

from browserfetch.readers.html.elements.editing import closest, rows_of
from browserfetch.readers.html.index import Ids
from browserfetch.readers.html.removals.clutter import by_name, by_role, is_consent_banner
from browserfetch.readers.html.removals.omissions import Reason
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    attribute,
    children,
    distinct,
    find,
    find_ids,
    index_of,
    lineage,
    names,
    next_element,
    outermost,
    previous_element,
    remove,
    words,
)
from browserfetch.support.patterns import regex

SENTENCE = 20
"""The fewest characters of a block that count as prose if it ends a sentence."""
PARAGRAPH = 90
"""The fewest characters of a block that count as prose however it ends."""

_STOP = regex(r"""[.!?:।؟。！？](?:["'”’)]*$| (?<=[^\W\d][.!?] )|(?<=[。！？]))""")
_INLINE = names(
    "a abbr b bdi bdo big br cite code data del dfn em font i ins kbd mark q s samp small span "
    "strong sub sup time tt u var wbr"
)
_ROLES: dict[str | None, str] = dict.fromkeys(_INLINE, "inline")
_ROLES |= dict.fromkeys(("button", "option", "select", "textarea"), "control")
_MAIN = "main, [role=main]"
_FRAMING = "nav, footer, aside, dialog, [role=dialog], [role=contentinfo]"
_LOOKALIKES = "h2, h3, [role=heading], [class*=title i], [class*=heading i], p.caption"
_HOME = regex(r"(?:https?://[^/]+)?[./#]*(?:index\.html)?")
_FILES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".avif", ".svg", ".pdf", ".zip")
_TITLE_PARTS = regex(r"\s+[|·•:»–—-]+\s+|:\s+")
_CONTAINERS = names("div article section main form body center table tbody tr td")

TEXT_TAGS = HEADING_TAGS | {"p", "td", "th", "tr", "dt", "dd", "pre", "code"}
BUTTONS = "button:not([aria-expanded], [aria-controls], [role=tab], [popovertarget])"
"""Buttons that do something, as opposed to those that head a panel."""

_STEPS = "a[rel~=next], a[rel~=prev], a[accesskey]"
_LEGAL = regex(r"©|copyright \d|all rights reserved|powered by|(?:released|licensed) under")
_LISTINGS = "pre, bf-math, bf-footnote"


class Weights:
    """Measured once, and kept true as elements are removed through it.

    Each element has a place in document order, by which the lists here are indexed. Place 0 stands
    for all that is outside the tree.
    """

    def __init__(self, root: Node) -> None:
        self._places: dict[int, int] = {}
        self._parents = [0]
        self._text = [0]
        self._texts: list[str] = []
        """The words of each text node."""
        self._holders: list[int] = []
        """The place of each text node's parent."""
        line, stopped = self._measure_texts(root)
        self._ids = [0, *self._places]
        self._linked, self._prose = [0] * len(line), [0] * len(line)
        links = {*find_ids(root, "a[href]")} - find_ids(root, ":is(h1, h2, h3, h4) a[href^='#']")
        index = index_of(root)
        assert index is not None
        roles = [*map(_ROLES.get, map(index.tags.get, self._ids))]
        for place in map(self._places.get, links, repeat(0)):
            roles[place] = "link"
        self._add_up(roles, line, stopped)

    def _measure_texts(self, root: Node) -> tuple[list[int], set[int]]:
        """Each element's own text, and the elements in which that ends a sentence."""
        places, parents, text = self._places, self._parents, self._text
        texts, holders = self._texts, self._holders
        for node in root.traverse(True, skip_empty=True):
            above = places.get(parent.mem_id, 0) if (parent := node.parent) is not None else 0
            if (content := node.text_content) is None:
                places[node.mem_id] = len(parents)
                parents.append(above)
                text.append(0)
            else:
                texts.append(content := " ".join(content.split()))
                holders.append(above)
                text[above] += len(content)
        line, stopped, find_stop = text.copy(), set(), _STOP.search
        for content, above in zip(texts, holders, strict=True):
            if text[above] < PARAGRAPH and above not in stopped and find_stop(content):
                stopped.add(above)
            if content[-1:] in "。！？":  # A sentence in Chinese or Japanese counts double.
                line[above] += len(content)
        return line, stopped

    def _add_up(self, roles: list[str | None], line: list[int], stopped: set[int]) -> None:
        """Children before parents. `line` is the unlinked text that no block has claimed yet."""
        text, linked, prose, parents = self._text, self._linked, self._prose, self._parents
        for own in range(len(text) - 1, 0, -1):
            if not (length := text[own]):
                continue
            above, role = parents[own], roles[own]
            if role is None:
                if line[own] >= (SENTENCE if own in stopped else PARAGRAPH):
                    prose[own] = min(prose[own] + line[own], length)
            elif role == "inline":
                line[above] += line[own]
                if own in stopped:
                    stopped.add(above)
            else:
                prose[own], linked[own] = 0, length if role == "link" else linked[own]
            text[above] += length
            linked[above] += linked[own]
            prose[above] += prose[own]
        text[0] = linked[0] = prose[0] = 0

    def text(self, node: Node) -> int:
        return self._text[self._places.get(node.mem_id, 0)]

    def unlinked(self, node: Node) -> int:
        return self.text(node) - self._linked[self.place(node)]

    def prose(self, node: Node) -> int:
        """Characters of sentences and paragraphs, outside links. A label is not prose."""
        return self._prose[self._places.get(node.mem_id, 0)]

    def link_share(self, node: Node) -> float:
        return self._linked[self.place(node)] / max(self.text(node), 1)

    def place(self, node: Node) -> int:
        """A number that grows in document order."""
        return self._places.get(node.mem_id, 0)

    def is_under(self, node: Node, above: Node) -> bool:
        """Whether `node` is `above` or inside it, and has not been removed from there."""
        own, goal = self.place(node), self.place(above)
        while own > goal:
            own = self._parents[own]
        return own == goal > 0

    def families(self, numbers: Iterable[int], least: int) -> list[set[int]]:
        """These elements and their ancestors, by parent, where a parent has so many of them."""
        children: dict[int, set[int]] = defaultdict(set)
        for own in map(self._places.get, numbers, repeat(0)):
            while own:
                is_known = (above := self._parents[own]) in children
                children[above].add(self._ids[own])
                own = 0 if is_known else above
        return [each for each in children.values() if len(each) >= least]

    def texts_in(self, numbers: Ids) -> list[str]:
        """The words of each text node that stands directly in one of these elements."""
        holders = map(self._ids.__getitem__, self._holders)
        return [*compress(self._texts, map(numbers.__contains__, holders))]

    def subtract(self, node: Node) -> None:
        own = self.place(node)
        text, linked, prose = self._text[own], self._linked[own], self._prose[own]
        above, self._parents[own] = self._parents[own], 0
        while text and above:
            self._text[above] -= text
            self._linked[above] = min(max(self._linked[above] - linked, 0), self._text[above])
            self._prose[above] = min(max(self._prose[above] - prose, 0), self._text[above])
            above = self._parents[above]


def _main_of(body: Node, weights: Weights) -> Node:
    """The `main` element if there is one and it holds a fair share of the text, or else `body`."""
    mains = outermost(find(body, _MAIN))
    largest = max(map(weights.text, mains), default=0)
    mains = [main for main in mains if weights.text(main) >= 0.1 * largest]
    if len(mains) != 1:
        return body
    (main,) = mains
    rest = weights.unlinked(body) - sum(map(weights.unlinked, outermost(find(body, _FRAMING))))
    articles = sum(map(weights.text, outermost(find(body, "article"))))
    if weights.text(main) < max(min(0.25 * rest, 1000), min(0.4 * articles, 2000), 1):
        return body
    # Some pages close `main` early, and go on with a long text in a plain box next to it.
    for box in children(parent := main.parent or main):
        is_text = weights.prose(box) > max(1000, 0.3 * weights.prose(main), 0.8 * weights.text(box))
        if is_text and box.mem_id != main.mem_id and not (by_role(box) or by_name(box)):
            return parent
    return main


def _title_in(main: Node, body: Node, title: str, weights: Weights) -> Node | None:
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
    matches = [node for node in matches if _is_own(node) and not closest(node, ("header",), 3)]
    return max(matches, key=weights.text, default=heading)


def _heads_menu(heading: Node, weights: Weights) -> bool:
    """`<div id=navigation><h1>Project</h1><ul>…`. It is the title only if the page has no other."""
    boxes = (box for box in ancestors(heading, 2) if weights.link_share(box) > 0.7)
    return any(box.tag not in ("body", "main") and len(box.css("a")) >= 8 for box in boxes)


def _leads_away(href: str) -> bool:
    path = href.partition("?")[0].lower()
    return not (path.endswith(_FILES) or path.startswith(("#", "javascript:")))


def is_home(link: Node) -> bool:
    return bool(_HOME.fullmatch(attribute(link, "href")))


def _is_own(heading: Node) -> bool:
    """Not the site's name, which links to its home page, nor the title of a menu or a dialog."""
    link = heading.css_first("a[href]") or closest(heading, ("a",), 2)
    in_frame = closest(heading, ("nav", "footer", "aside", "dialog"), 10)
    return not (in_frame or (link and is_home(link)))


class Pruning:
    def __init__(self, body: Node, title: str) -> None:
        index = index_of(body)
        assert index is not None
        self._index = index
        self.body = body
        self.weights = Weights(body)
        self.main = _main_of(body, self.weights)
        self.has_landmark = self.main.mem_id != body.mem_id
        self.title = _title_in(self.main, body, title, self.weights)
        self._kept = lineage(node for node in (self.title, self.main) if node is not None)
        tables = [table for table in find(body, "table") if self._holds_data(table)]
        self._technical = lineage([*find(body, _LISTINGS), *tables])
        self._outside: set[int] = set()

    def narrow_to_main(self) -> list[Node]:
        """Removes all but the landmark, and the title if that stands outside. Returns what is left.

        The lines under such a title stay too: a question, say. From now on, `find` looks only in
        the landmark.
        """
        weights, title, around = self.weights, self.title, lineage([self.main])
        head = [title] if title and not weights.is_under(title, self.main) else []
        while head and (line := next_element(head[-1])) and line.mem_id not in around:
            is_text = 0 < weights.text(line) < 2000 and weights.link_share(line) < 0.3
            if not is_text or by_name(line) or by_role(line) or line.css_first("input, button"):
                break
            head.append(line)
        scopes = [*head, self.main]
        inside = lineage(scopes)
        boxes = distinct(box for scope in scopes for box in ancestors(scope, 300))
        for child in [each for box in boxes for each in box.iter(True, skip_empty=True)]:
            if child.is_text_node:
                remove(child, "prose" if len(words(child)) >= PARAGRAPH else "navigation")
            elif child.is_element_node and child.mem_id not in inside:
                self.drop(child)
        self._outside = {n.mem_id for n in (*boxes, *(n for each in head for n in each.traverse()))}
        return scopes

    def find(self, selector: str) -> list[Node]:
        return self.in_main(find(self.body, selector))

    def in_main(self, nodes: list[Node]) -> list[Node]:
        return [node for node in nodes if node.mem_id not in self._outside]

    @cached_property
    def _outward_links(self) -> set[int]:
        """Those that lead to another page, and not to a picture or a file."""
        links = self._index.nodes.keys() & find_ids(self.body, "a[href]")
        hrefs = self._index.attributes["href"]
        return {number for number in links if _leads_away(hrefs[number])}

    def linking_siblings(self, tags: frozenset[str], least: int) -> list[list[Node]]:
        """Groups of so many boxes with a link to another page, each of one parent and one tag."""
        links = (self._index.nodes.keys() & self._outward_links) - self._outside
        groups: dict[tuple[int, str], set[int]] = defaultdict(set)
        for at, family in enumerate(self.weights.families(links, least)):
            for number in family - self._outside:
                if (tag := self._index.tags.get(number, "")) in tags:
                    groups[at, tag].add(number)
        return [self._index.in_order(each) for each in groups.values() if len(each) >= least]

    def texts(self) -> list[str]:
        """The words of each text node that is left in `main`."""
        return self.weights.texts_in(self._index.nodes.keys() - self._outside)

    def _holds_data(self, table: Node) -> bool:
        """As opposed to a table that lays out a page or a menu."""
        is_grid = sum(len(children(row)) > 1 for row in rows_of(table)[:20]) > 1
        return is_grid and self.weights.link_share(table) < 0.5 and self.weights.text(table) > 0

    def column(self) -> Node:
        """The smallest box with the title and most of the prose. An `article` is never split."""
        weights, node = self.weights, self.main
        titled = lineage([self.title] if self.title and weights.is_under(self.title, node) else [])
        most = 0.6 * weights.prose(node)
        while most and node.tag != "article":
            best = max(children(node), key=weights.prose, default=None)
            if best is None or weights.prose(best) < most or best.tag not in _CONTAINERS:
                break
            if titled and best.mem_id not in titled:
                break
            node = best
        return node

    def keep(self, node: Node) -> None:
        self._kept |= lineage([node])

    def beside(self, node: Node, step: Callable[[Node], Node | None]) -> Iterator[Node]:
        """The largest boxes in the landmark on one side of a node. `step` leads to that side."""
        for box in takewhile(
            lambda each: each.mem_id != self.main.mem_id, (node, *ancestors(node))
        ):
            other = step(box)
            while other is not None:
                yield other
                other = step(other)

    def prose_before(self, node: Node) -> int:
        return sum(map(self.weights.prose, self.beside(node, previous_element)))

    def prose_after(self, node: Node) -> int:
        return self.weights.prose(self.main) - self.prose_before(node) - self.weights.prose(node)

    def is_above_title(self, node: Node) -> bool:
        return self.title is not None and self.weights.place(node) < self.weights.place(self.title)

    def is_kept(self, node: Node) -> bool:
        """Whether it is the title or the landmark, or holds one of them."""
        return node.mem_id in self._kept or node.tag in ("html", "body")

    def is_technical(self, node: Node) -> bool:
        """Whether it holds a listing, a formula, a footnote or a table of data."""
        return node.mem_id in self._technical

    def is_pager(self, node: Node) -> bool:
        """Whether it is a bar that steps through a manual."""
        return self.weights.text(node) < 500 and node.css_first(_STEPS) is not None

    def is_small_print(self, node: Node, longest: int = 600) -> bool:
        return self.weights.text(node) < longest and bool(_LEGAL.search(node.text().lower()))

    def drop(self, node: Node, reason: Reason | None = None) -> None:
        """Removes a box. With no reason, it is a part of the page's frame, and is asked which.

        A guess from a box's shape never removes the page's title, a listing or a table of data.
        Whatever it was taken for, a box with something to read is entered in the ledger as prose.
        """
        weights = self.weights
        if self.is_kept(node) or not weights.is_under(node, self.body):
            return
        if reason not in (None, "prose") and self.is_technical(node):
            return
        reason = (reason or self._part_of_frame(node)) if weights.text(node) else "decoration"
        is_readable = weights.prose(node) >= 40 or self.is_technical(node)
        if is_readable and reason not in ("consent", "repeat", "footer"):
            reason = reason if self.is_pager(node) else "prose"
        opening = self._opening(node) if reason == "prose" else ""
        weights.subtract(node)
        remove(node, reason, opening)

    def _part_of_frame(self, node: Node) -> Reason:
        is_short = self.weights.text(node) < 5000
        if is_short and (node.tag == "footer" or attribute(node, "role") == "contentinfo"):
            return "footer"
        if self.weights.prose(node) and is_consent_banner(node):
            return "consent"
        return "footer" if self.is_small_print(node) else "navigation"

    def _opening(self, box: Node) -> str:
        """A box's text from where its prose starts."""
        while box.tag != "p" and (inner := next(filter(self.weights.prose, box.iter()), None)):
            box = inner
        return box.text(separator=" ", strip=True)


def is_in_sentence(node: Node) -> bool:
    """Whether it stands in a line of text, which would have a hole without it."""
    if node.parent is not None and "-" in (node.parent.tag or "") and "-" in (node.tag or ""):
        node = node.parent  # A component that is made of another.
    if node.tag in ("div", "nav", "ul", "aside", "section", "form"):
        return False
    spans = takewhile(lambda box: box.tag == "span", ancestors(node, 3))
    beside = [
        node.prev,
        node.next,
        *(part for span in spans for part in islice(span.iter(True), 10)),
    ]
    has_words = any(each and (each.text_content or "").strip() for each in beside)
    return has_words or closest(node, TEXT_TAGS, 2) is not None
