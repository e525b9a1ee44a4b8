"""The one walk over a page's elements, and selectors answered from what it gathered.

The walk files each element under its tag and its attributes. A pass or a style rule then gets its
elements from those files, and one that asks for something the page lacks costs next to nothing.

Matching takes time in proportion to the page. Combinators are followed here, with each answer
remembered, since a page can write selectors on which an engine that backtracks never ends. Only
pseudo-classes such as `:has()` go to the parser's engine.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from itertools import compress, count, islice, repeat
from operator import attrgetter, contains, eq

from selectolax.lexbor import LexborNode as Node
from selectolax.lexbor import SelectolaxError

from browserfetch.readers.html.css.selectors import AnyOf, Attribute, Selector
from browserfetch.support.patterns import regex

SMALL_PAGE = 8000
"""Elements up to which a page's own selector may look at all siblings or descendants of each."""

Ids = Set[int]
"""Elements, each by its `mem_id`."""

_Step = Callable[[Node], Node | None]
_PARENT: _Step = attrgetter("parent")
_NONE: frozenset[int] = frozenset()
_FEW = 12
"""Elements up to which each is asked by itself."""
_MANY = 60
"""Elements from which it is quicker to list what a box holds than to climb up from each."""
_QUOTED = regex(r"\\.|\[[^\]]*\]|,\s+|\(\s+|\s+\)")
_LOOKS_AROUND = regex(r":has\(|:nth-|-of-type|~")
_LOOKS_UP = regex(r"(?<![\s>+~])\s+(?![\s>+~])")
_OPERATORS: dict[str, Callable[[str, str], bool]] = {
    "=": eq,
    "*=": contains,
    "^=": str.startswith,
    "$=": str.endswith,
    "~=": lambda value, word: word in value.split(),
    "|=": lambda value, start: f"{value}-".startswith(f"{start}-"),
}


class Index:
    """Stays true while the tree is changed through `tree.py`, but for the order of moved nodes."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.nodes: dict[int, Node] = {}
        """Those that are still in the tree."""
        self.tags: dict[int, str] = {}
        self.attributes: dict[str, dict[int, str]] = defaultdict(dict)
        self._by_tag: dict[str, set[int]] = defaultdict(set)
        nodes, attributes = self.nodes, self.attributes
        kinds: dict[int, dict[int, Node]] = defaultdict(dict)
        for node in root.css("*"):
            number = node.mem_id
            nodes[number] = kinds[node.tag_id][number] = node
        for alike in kinds.values():
            tag = next(iter(alike.values())).tag or ""
            self.tags.update(dict.fromkeys(alike, tag))
            self._by_tag[tag] = self._by_tag[tag.lower()] = set(alike)  # As in `foreignObject`.
            if tag != "path":  # A drawing has many, with long attributes that no rule asks about.
                for number, node in alike.items():
                    for name, value in node.attributes.items():
                        attributes[name][number] = value or ""
        self._order = dict(zip(nodes, count(0, 2)))
        self.classes: dict[str, list[int]] = defaultdict(list)
        for value, numbers in self.values("class").items():
            for name in value.split():
                self.classes[name] += numbers
        self._marked: dict[str, set[int]] = defaultdict(set)
        """By each token of `data-bf`."""
        for value, numbers in self.values("data-bf").items():
            for token in value.split():
                self._marked[token].update(numbers)
        self._ids = self.values("id")
        self._class_text = "\0".join(self.classes).lower()
        self._class_names = self._class_text.split("\0")
        self.names = {"*", *self._by_tag, *map(".".__add__, self.classes)}
        """Every tag, `.class`, `#id` and `[attribute` that the page has."""
        self.names.update(map("#".__add__, self._ids), map("[".__add__, attributes))
        mains = {*self.named("main"), *self.having(Attribute("role", "=", "main", False))}
        self.wide = {*self.named("body"), *islice(mains, _FEW)}
        """Elements that hold so much of the page that asking here is quicker than a search."""

    def add(self, node: Node, near: Node) -> None:
        """Files an element that a pass has made, in the place of `near`. It has no class."""
        number, tag = node.mem_id, node.tag or ""
        self.nodes[number], self.tags[number] = node, tag
        self._order[number] = self._order.get(near.mem_id, 2 * len(self._order)) | 1
        self._by_tag[tag].add(number)
        self.names.add(tag)

    def assign(self, number: int, name: str, value: str) -> None:
        if name == "data-bf":
            for token in self.attributes[name].get(number, "").split():
                self._marked[token].discard(number)
            for token in value.split():
                self._marked[token].add(number)
        self.attributes[name][number] = value
        self.names.add(f"[{name}")

    def forget(self, removed: Node) -> None:
        pop = self.nodes.pop
        for node in removed.traverse():
            pop(node.mem_id, None)

    def in_order(self, numbers: Ids) -> list[Node]:
        if not numbers:
            return []
        present = sorted(filter(self.nodes.__contains__, numbers), key=self._order.__getitem__)
        return [*map(self.nodes.__getitem__, present)]

    def values(self, name: str) -> dict[str, list[int]]:
        """The elements that have an attribute, by its value."""
        table = defaultdict(list)
        for number, value in self.attributes[name].items():
            table[value].append(number)
        return table

    def named(self, name: str) -> Ids:
        """By one of `names`."""
        if name[0] in ".#":
            return set((self.classes if name[0] == "." else self._ids).get(name[1:], ()))
        if name[0] == "[":
            return self.attributes[name[1:]].keys()
        return self.nodes.keys() if name == "*" else self._by_tag.get(name, _NONE)

    def custom(self) -> Ids:
        """The elements that a site has defined for itself, as in `<stock-table>`."""
        return _NONE.union(*[each for tag, each in self._by_tag.items() if "-" in tag])

    def having(self, test: Attribute, among: Ids | None = None) -> Ids:
        name, operator, wanted, ignores_case = test
        given = self.attributes[name]
        if name == "data-bf" and operator == "~=":
            return self._marked[wanted] if among is None else self._marked[wanted] & among
        if not (wanted or operator in ("", "=")):
            return _NONE
        if name == "class" and wanted.strip() and (among is None or len(among) > _FEW):
            likely = self._with_part_of_class(wanted.split()[0].lower())
            among = likely if among is None else likely & among
        numbers = given.keys() if among is None else given.keys() & among
        if not (operator and numbers):
            return numbers
        values = [*(given.values() if among is None else map(given.__getitem__, numbers))]
        joined = "\0".join(values)  # The parser lets no value have that character.
        if wanted not in (joined := joined.lower() if ignores_case else joined):
            return _NONE
        values = joined.split("\0") if ignores_case else values
        return set(compress(numbers, map(_OPERATORS[operator], values, repeat(wanted))))

    def _with_part_of_class(self, part: str) -> set[int]:
        """Most elements have a class, but a page has few names, and most parts are in none."""
        found: set[int] = set()
        if part in self._class_text:
            verdicts = map(contains, self._class_names, repeat(part))
            found.update(*compress(self.classes.values(), verdicts))
        return found


class CannotJudge(Exception):
    """The selector needs a browser, or would take too long."""


class Matcher:
    """Remembers its answers, so it serves only while the tree stays as it is."""

    def __init__(self, index: Index, *, trusted: bool) -> None:
        self._index = index
        self._trusted = trusted
        self._scans: dict[str, Ids] = {}
        self._reaches: dict[tuple[str, str], dict[int, bool]] = {}
        self._insides: dict[str, set[int]] = {}
        """Both by the start of a selector, since many begin alike: `.prose p`, `.prose li`."""

    def any_of(self, selectors: Iterable[Selector], among: Ids | None = None) -> Ids:
        names = self._index.names
        found = [self.matching(each, among) for each in selectors if each.needs <= names]
        return found[0] if len(found) == 1 else _NONE.union(*found)

    def matching(self, selector: Selector, among: Ids | None = None) -> Ids:
        """The caller has checked the selector's `needs`."""
        found, before = self._alone(selector, among), selector.before
        if before is None or not found:
            return found
        nodes, combinator = self._index.nodes, selector.combinator
        step = _PARENT if combinator in " >" else previous_element
        if combinator == " " and (len(found) > _MANY or before.text in self._insides):
            return found & self._inside(before)
        if combinator in " ~":
            if (known := self._reaches.get(key := (before.text, combinator))) is None:
                known = self._reaches[key] = dict.fromkeys(self.matching(before), True)
            present = nodes.keys() & found if known else ()
            return {number for number in present if reaches(step(nodes[number]), known, step)}
        # The side that has fewer elements leads.
        may_lead = combinator == ">" and before.names
        if may_lead and len(self._index.named(before.names[-1])) < len(found):
            parents = nodes.keys() & self.matching(before)
            return found & {child.mem_id for number in parents for child in nodes[number].iter()}
        near = {n: other.mem_id for n in nodes.keys() & found if (other := step(nodes[n]))}
        starts = self.matching(before, nodes.keys() & near.values())
        return {number for number, other in near.items() if other in starts}

    def _inside(self, selector: Selector) -> Ids:
        if (inside := self._insides.get(selector.text)) is None:
            inside = self._insides[selector.text] = set()
            for node in self._index.in_order(self.matching(selector)):
                if node.mem_id not in inside:
                    inside.update([each.mem_id for each in node.traverse()][1:])
        return inside

    def _alone(self, selector: Selector, found: Ids | None) -> Ids:
        """The elements that match its last compound, whatever stands before them."""
        index = self._index
        for name in selector.names:
            found = index.named(name) if found is None else found & index.named(name)
        for test in selector.tests:
            if found is not None and not found:
                return _NONE
            if not isinstance(test, AnyOf):
                found = index.having(test, found)
            elif test.negated:
                found = index.nodes.keys() if found is None else found
                found = found - self.any_of(test.selectors, found)
            else:
                found = self.any_of(test.selectors, found)
        if found is None:
            found = index.nodes.keys()
        return self._ask(selector.query, found) if selector.query and found else found

    def _ask(self, query: str, among: Ids) -> Ids:
        if query in self._scans:
            return among & self._scans[query]
        nodes = self._index.nodes
        if not self._trusted and _is_costly(query, len(nodes)):
            raise CannotJudge
        try:
            if len(left := nodes.keys() & among) > _FEW:
                self._scans[query] = {node.mem_id for node in self._index.root.css(query)}
                return left & self._scans[query]
            return {n for n in left if (first := nodes[n].css_first(query)) and first.mem_id == n}
        except (SelectolaxError, UnicodeError):
            raise CannotJudge from None


def _is_costly(query: str, size: int) -> bool:
    bare = _QUOTED.sub(lambda found: found[0].strip() if "[" not in found[0] else "x", query)
    around = len(_LOOKS_AROUND.findall(bare))
    return around + len(_LOOKS_UP.findall(bare)) > 1 or bool(around and size > SMALL_PAGE)


def reaches(node: Node | None, known: dict[int, bool], step: _Step = _PARENT) -> bool:
    """Whether steps from `node` lead to an element that is true in `known`. That is kept up."""
    passed = []
    while node is not None and (number := node.mem_id) not in known:
        passed.append(number)
        node = step(node)
    verdict = node is not None and known[number]
    for number in passed:
        known[number] = verdict
    return verdict


def previous_element(node: Node) -> Node | None:
    sibling = node.prev
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.prev
    return sibling
