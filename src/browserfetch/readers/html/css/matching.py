"""Finds the elements that a selector matches, in time that is linear in the size of the page.

The parser's own engine judges single compounds. Combinators are followed here, with each answer
remembered, since a page can write selectors on which an engine that backtracks never ends.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection

from selectolax.lexbor import SelectolaxError

from browserfetch.readers.html.css.selectors import Compound, Selector
from browserfetch.readers.html.tree import Node, previous_element

SMALL_PAGE = 8000
"""Elements up to which a compound may look at all the siblings or descendants of each."""

_FEW = 12
_QUOTED = re.compile(r"\\.|\[[^\]]*\]|,\s+|\(\s+|\s+\)")
_NOT_TAGS = re.compile(r":not\(([a-z\d]+(?:, ?[a-z\d]+)*)\)")
_LOOKS_AROUND = re.compile(r":has\(|:nth-|-of-type|~")
_LOOKS_UP = re.compile(r"(?<![\s>+~])\s+(?![\s>+~])")


class CannotJudge(Exception):
    """The selector needs a browser, or would take too long."""


class Elements:
    """A page's elements by tag, `.class` and `#id`. Each is known by its `mem_id`."""

    def __init__(self, root: Node) -> None:
        self.nodes: dict[int, Node] = {}
        """In document order."""
        self.named: dict[str, set[int]] = defaultdict(set)
        self._root = root
        self._queries: dict[str, set[int]] = {}
        self._tests: dict[tuple[object, ...], Callable[[Node], bool]] = {}
        by_classes: dict[str, list[int]] = defaultdict(list)
        for node in root.css("*"):
            self.nodes[number := node.mem_id] = node
            self.named[node.tag or ""].add(number)
        for node in root.css("[class]"):
            by_classes[node.attrs["class"] or ""].append(node.mem_id)
        for classes, numbers in by_classes.items():
            for name in classes.split():
                self.named[f".{name}"].update(numbers)
        for node in root.css("[id]"):
            self.named[f"#{node.id}"].add(node.mem_id)
        self.named["*"] = set(self.nodes)
        self.named = dict(self.named)

    def may_match(self, selector: Selector) -> bool:
        return selector.needs <= self.named.keys()

    def by_tag(self, name: str) -> dict[str, set[int]]:
        if name == "*":
            return {tag: each for tag, each in self.named.items() if tag[:1] not in ".#*"}
        if name[0] not in ".#":
            return {name: self.named[name]}
        groups: dict[str, set[int]] = defaultdict(set)
        for number in self.named[name]:
            groups[self.nodes[number].tag or ""].add(number)
        return groups

    def matching(self, selector: Selector, among: set[int]) -> Collection[int]:
        *outer, subject = selector.compounds
        found = among & self._of(subject)
        if not (found and outer):
            return found
        test: Callable[[Node], bool] | None = None
        path: tuple[object, ...] = ()
        for compound, following in zip(outer, selector.compounds[1:], strict=True):
            if not (members := self._of(compound)):
                return ()
            path += (compound, following.combinator)  # Many rules begin alike: `.prose p`.
            if path not in self._tests:
                self._tests[path] = _related(following.combinator, members, test)
            test = self._tests[path]
        assert test is not None
        return [number for number in found if test(self.nodes[number])]

    def _of(self, compound: Compound) -> set[int]:
        if compound.query in self._queries:
            return self._queries[compound.query]
        first, *others = sorted((self.named[name] for name in compound.names or "*"), key=len)
        found = first.intersection(*others) if others else first
        if other_tags := _NOT_TAGS.fullmatch(compound.query):
            named = (self.named.get(tag.strip(), ()) for tag in other_tags[1].split(","))
            found = self._queries[compound.query] = found.difference(*named)
        elif compound.query and found:
            found = self._queries[compound.query] = self._ask(compound.query, found)
        return found

    def _ask(self, query: str, among: set[int]) -> set[int]:
        bare = _QUOTED.sub(lambda found: found[0].strip() if "[" not in found[0] else "x", query)
        around = len(_LOOKS_AROUND.findall(bare))
        if around + len(_LOOKS_UP.findall(bare)) > 1 or (around and len(self.nodes) > SMALL_PAGE):
            raise CannotJudge
        try:
            if len(among) > _FEW:
                return {node.mem_id for node in self._root.css(query)}
            firsts = (self.nodes[number].css_first(query) for number in among)
            return {node.mem_id for node in firsts if node is not None}
        except (SelectolaxError, UnicodeError):
            raise CannotJudge from None


def _related(
    combinator: str, members: set[int], further: Callable[[Node], bool] | None
) -> Callable[[Node], bool]:
    """A test of whether an element stands, as `combinator` says, to a member that passes too."""
    step: Callable[[Node], Node | None] = previous_element if combinator in "+~" else _parent
    reaches: dict[int, bool] = {}

    def test(node: Node) -> bool:
        passed, verdict, other = [], False, step(node)
        while other is not None:
            if (number := other.mem_id) in reaches:
                verdict = reaches[number]
                break
            passed.append(number)
            verdict = number in members and (further is None or further(other))
            if verdict or combinator in ">+":
                break
            other = step(other)
        for number in passed:
            reaches[number] = verdict
        return verdict

    return test


def _parent(node: Node) -> Node | None:
    return node.parent
