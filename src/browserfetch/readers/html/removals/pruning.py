"""What the passes share while they work on one page, and the one way in which they remove."""

import re
from functools import cached_property
from itertools import islice, takewhile

from browserfetch.readers.html.removals.landmarks import column_of, main_of, title_in
from browserfetch.readers.html.removals.omissions import Omissions, Reason
from browserfetch.readers.html.removals.weights import Weights
from browserfetch.readers.html.tree import HEADING_TAGS, Node, ancestors, children, find, lineage

TEXT_TAGS = HEADING_TAGS | {"p", "td", "th", "tr", "dt", "dd", "pre", "code"}
BUTTONS = "button:not([aria-expanded], [aria-controls], [role=tab], [popovertarget])"
"""Buttons that do something, as opposed to those that head a panel."""
STEPS = "a[rel~=next], a[rel~=prev], a[accesskey]"
"""The links of a bar that steps through a manual."""

_LEGAL = re.compile(
    r"©|copyright \d|all rights reserved|powered by|(?:released|licensed) under", re.I
)
_LISTINGS = "pre, bf-math, bf-footnote"


class Pruning:
    def __init__(self, body: Node, title: str, omissions: Omissions) -> None:
        self.body = body
        self.weights = Weights(body)
        self.main = main_of(body, self.weights)
        self.has_landmark = self.main.mem_id != body.mem_id
        self.title = title_in(self.main, body, title, self.weights)
        self._kept = lineage(node for node in (self.title, self.main) if node is not None)
        self._omissions = omissions
        tables = [table for table in body.css("table") if self._holds_data(table)]
        self._technical = lineage([*find(body, _LISTINGS), *tables])

    @cached_property
    def is_reference(self) -> bool:
        """Whether it has code or definitions, among which a repeat is likely to be meant."""
        return self.main.css_first("pre, code, dl") is not None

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

    def is_present(self, node: Node) -> bool:
        return self.weights.is_under(node, self.main)

    def is_technical(self, node: Node) -> bool:
        """Whether it holds a listing, a formula, a footnote or a table of data."""
        return node.mem_id in self._technical

    def is_small_print(self, node: Node, longest: int = 600) -> bool:
        return self.weights.text(node) < longest and bool(_LEGAL.search(node.text()))

    def drop(self, node: Node, reason: Reason) -> None:
        if not self.is_kept(node) and self.weights.is_under(node, self.body):
            self._enter(node, reason)
            self.weights.remove(node)

    def _enter(self, node: Node, reason: Reason) -> None:
        """Whatever a pass took it for, a box with something to read is entered as prose."""
        weights, length = self.weights, self.weights.text(node)
        if not length:
            return
        if reason == "navigation" and self.is_small_print(node):
            reason = "footer"
        is_readable = weights.prose(node) >= 40 or self.is_technical(node)
        is_readable = is_readable and not (length < 500 and node.css_first(STEPS))
        if is_readable and reason not in ("consent", "repeat", "footer"):
            reason = "prose"
            for _ in range(30):  # The preview starts where the prose does.
                inner = next((each for each in children(node) if weights.prose(each)), None)
                if inner is None or node.tag == "p":
                    break
                node = inner
        self._omissions.add(reason, length, node.text(separator=" ", strip=True))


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
