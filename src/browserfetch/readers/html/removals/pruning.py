"""What the passes share while they work on one page, and the one way in which they remove."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import islice, takewhile

from browserfetch.readers.html.removals import consent
from browserfetch.readers.html.removals.clutter import Clutter, by_name, by_role
from browserfetch.readers.html.removals.omissions import Reason
from browserfetch.readers.html.removals.weights import Weights, column_of, main_of, title_in
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    attribute,
    children,
    find,
    index_of,
    ledger_of,
    lineage,
    next_element,
    remove,
    words,
)

TEXT_TAGS = HEADING_TAGS | {"p", "td", "th", "tr", "dt", "dd", "pre", "code"}
BUTTONS = "button:not([aria-expanded], [aria-controls], [role=tab], [popovertarget])"
"""Buttons that do something, as opposed to those that head a panel."""
STEPS = "a[rel~=next], a[rel~=prev], a[accesskey]"
"""The links of a bar that steps through a manual."""

_LEGAL = re.compile(r"©|copyright \d|all rights reserved|powered by|(?:released|licensed) under")
_FILES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".avif", ".svg", ".pdf", ".zip")
_LISTINGS = "pre, bf-math, bf-footnote"


class Pruning:
    def __init__(self, body: Node, title: str) -> None:
        index = index_of(body)
        assert index is not None
        self._index = index
        self.body = body
        self.weights = Weights(body)
        self.main = main_of(body, self.weights)
        self.has_landmark = self.main.mem_id != body.mem_id
        self.title = title_in(self.main, body, title, self.weights)
        self._kept = lineage(node for node in (self.title, self.main) if node is not None)
        tables = [table for table in find(body, "table") if self._holds_data(table)]
        self._technical = lineage([*find(body, _LISTINGS), *tables])
        self._outside: set[int] = set()

    def narrow_to_main(self) -> None:
        """Removes all but the title and the landmark. From now on, `find` looks in the landmark."""
        self.keep_only(scopes := self.with_title(self.main))
        apart = [node for scope in scopes[:-1] for node in (*scope.traverse(), *ancestors(scope))]
        self._outside = {node.mem_id for node in (*ancestors(self.main, 300), *apart)}

    def with_title(self, box: Node) -> list[Node]:
        """A box, after the title and the lines under it if those stand outside: a question, say."""
        weights, title = self.weights, self.title
        if title is None or weights.is_under(title, box):
            return [box]
        scopes, around = [title], lineage([box])
        while (line := next_element(scopes[-1])) and line.mem_id not in around:
            is_text = 0 < weights.text(line) < 2000 and weights.link_share(line) < 0.3
            if not is_text or by_name(line) or by_role(line) or line.css_first("input, button"):
                break
            scopes.append(line)
        return [*scopes, box]

    def find(self, selector: str) -> list[Node]:
        return self.in_main(find(self.body, selector))

    def in_main(self, nodes: list[Node]) -> list[Node]:
        return [node for node in nodes if node.mem_id not in self._outside]

    def links(self, *, outbound: bool = False) -> list[Node]:
        """All that are left in `main`, or only those that lead to another page."""
        wanted = [link for link, leads_out in self._links if leads_out or not outbound]
        return [link for link in wanted if link.mem_id in self._index.nodes]

    @cached_property
    def _links(self) -> list[tuple[Node, bool]]:
        return [(link, _is_outbound(attribute(link, "href"))) for link in self.find("a[href]")]

    def siblings(self, numbers: set[int], tags: frozenset[str], least: int) -> list[list[Node]]:
        """Groups of at least so many of these elements, each with one parent and one tag."""
        groups: dict[tuple[int, str], set[int]] = defaultdict(set)
        for number in numbers - self._outside:
            if (tag := self._index.tags.get(number, "")) in tags:
                groups[self.weights.parents.get(number, 0), tag].add(number)
        return [self._index.in_order(each) for each in groups.values() if len(each) >= least]

    def texts(self) -> list[str]:
        """The words of each text node that is left in `main`."""
        present, outside = self._index.nodes, self._outside
        return [text for text, box in self.weights.texts if box in present and box not in outside]

    def keep_only(self, scopes: list[Node]) -> None:
        """Removes all that is neither in these elements nor around them."""
        inside = lineage(scopes)
        around = {box.mem_id: box for scope in scopes for box in ancestors(scope, 300)}
        for box in around.values():
            for child in [*box.iter(include_text=True, skip_empty=True)]:
                if child.is_text_node:
                    remove(child, "prose" if len(words(child)) >= 90 else "navigation")
                elif child.is_element_node and child.mem_id not in inside:
                    self.drop(child)

    @cached_property
    def is_reference(self) -> bool:
        """Whether it has code or definitions, among which a repeat is likely to be meant."""
        return bool(self.find("pre, code, dl"))

    def _holds_data(self, table: Node) -> bool:
        """As opposed to a table that lays out a page or a menu."""
        rows = [row for part in children(table) for row in children(part) if row.tag == "tr"]
        is_grid = sum(len(children(row)) > 1 for row in rows[:20]) > 1
        return is_grid and self.weights.link_share(table) < 0.5 and self.weights.text(table) > 0

    def column(self) -> Node:
        return column_of(self.main, self.title, self.weights)

    def keep(self, node: Node) -> None:
        self._kept |= lineage([node])

    def prose_before(self, node: Node) -> int:
        weights, total = self.weights, 0
        start = weights.place(node)
        for inner in takewhile(lambda n: n.mem_id != self.main.mem_id, (node, *ancestors(node))):
            earlier = (n for n in children(inner.parent or inner) if weights.place(n) < start)
            total += sum(weights.prose(n) for n in earlier if n.mem_id != inner.mem_id)
        return total

    def is_above_title(self, node: Node) -> bool:
        return self.title is not None and self.weights.place(node) < self.weights.place(self.title)

    def is_kept(self, node: Node) -> bool:
        """Whether it is the title or the landmark, or holds one of them."""
        return node.mem_id in self._kept or node.tag in ("html", "body")

    def is_technical(self, node: Node) -> bool:
        """Whether it holds a listing, a formula, a footnote or a table of data."""
        return node.mem_id in self._technical

    def is_small_print(self, node: Node, longest: int = 600) -> bool:
        return self.weights.text(node) < longest and bool(_LEGAL.search(node.text().lower()))

    def drop(self, node: Node, reason: Reason | None = None) -> None:
        """With no reason, the box is a part of the page's frame, and is asked which."""
        if not self.is_kept(node) and self.weights.is_under(node, self.body):
            entry: tuple[Reason, str]
            entry = self._entry(node, reason) if ledger_of(node) else ("navigation", "")
            self.weights.subtract(node)
            remove(node, *entry)

    def _entry(self, node: Node, reason: Reason | None) -> tuple[Reason, str]:
        """Whatever a pass took it for, a box with something to read is entered as prose."""
        if not (length := self.weights.text(node)):
            return "decoration", ""
        reason = reason or _reason_of(node)
        if reason == "navigation" and self.is_small_print(node):
            reason = "footer"
        is_readable = self.weights.prose(node) >= 40 or self.is_technical(node)
        is_readable = is_readable and not (length < 500 and node.css_first(STEPS))
        if reason == "prose" or (is_readable and reason not in ("consent", "repeat", "footer")):
            return "prose", self._opening(node)
        return reason, ""

    def _opening(self, box: Node) -> str:
        """A box's text from where its prose starts."""
        for _ in range(30):
            inner = next((each for each in children(box) if self.weights.prose(each)), None)
            if inner is None or box.tag == "p":
                break
            box = inner
        return box.text(separator=" ", strip=True)


def _is_outbound(href: str) -> bool:
    is_file = href.partition("?")[0].lower().endswith(_FILES)
    return bool(href) and not is_file and not href.startswith(("#", "javascript:"))


def _reason_of(node: Node) -> Reason:
    if by_name(node) == Clutter.CONSENT or consent.is_banner(node):
        return "consent" if node.css_first(consent.ANSWERS) else "navigation"
    is_footer = node.tag == "footer" or attribute(node, "role") == "contentinfo"
    return "footer" if is_footer and len(node.text()) < 5000 else "navigation"


def is_in_sentence(node: Node) -> bool:
    if node.parent is not None and "-" in (node.parent.tag or "") and "-" in (node.tag or ""):
        node = node.parent  # A component that is made of another.
    for wrapper in takewhile(lambda box: box.tag == "span", ancestors(node, 3)):
        if any((part.text_content or "").strip() for part in islice(wrapper.iter(True), 10)):
            return node.tag != "div"
    return node.tag not in ("div", "nav", "ul", "aside", "section", "form") and (
        any(
            each is not None and (each.text_content or "").strip()
            for each in (node.prev, node.next)
        )
        or any(a.tag in TEXT_TAGS for a in ancestors(node, 2))
    )
