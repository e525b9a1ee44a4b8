"""The value that wins for each property, on the elements where that could make a token.

Most rules can make none: `p { margin: 0 }` tells a reader nothing. So the rules that can are
matched first, and the others only against the elements that those have touched.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter, itemgetter

from browserfetch.readers.html.css.looks import is_telling
from browserfetch.readers.html.css.matching import CannotJudge, Elements
from browserfetch.readers.html.css.selectors import Selector, parse_selector
from browserfetch.readers.html.css.sheet import Layer, Rule, Sheet
from browserfetch.readers.html.css.values import MAX_BLOCK, Declaration, declarations
from browserfetch.readers.html.tree import Node, attribute

MAX_SECONDS = 1.5
"""Of processor time. A page that needs more is read as if it had no sheets."""
MAX_APPLIED = 2_000_000
"""The same for declarations, counted once for each element that they apply to."""

_OUTSIDE_LAYERS = 1 << 30
_ATTRIBUTE = 1 << 40
_POINTER = re.compile(r":(?:hover|focus)")

_Rank = tuple[int, ...]
_Place = tuple[_Rank, int]
"""The rank of a rule's layer, and the number of its sheet."""


class TooSlow(Exception):
    """Matching has used up `MAX_SECONDS` or `MAX_APPLIED`."""


@dataclass
class Cascade:
    elements: Elements
    deadline: float = field(default_factory=lambda: time.thread_time() + MAX_SECONDS)
    _rules: dict[str, list[tuple[Rule, _Place]]] = field(default_factory=lambda: defaultdict(list))
    _applied: int = 0
    _switched: dict[str, bool] = field(default_factory=dict)
    _said: dict[int, list[tuple[tuple[_Rank, int, int, int], tuple[Declaration, ...]]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def styles(
        self, defaults: Sheet, sheets: Iterable[tuple[Sheet, Layer]], styled: list[Node]
    ) -> Iterator[tuple[Node, tuple[Declaration, ...]]]:
        """Elements in document order, each with its declarations from the weakest up.

        `styled` are the elements with a `style` attribute.
        """
        self._file(defaults, sheets)
        for node in styled:
            said = declarations(attribute(node, "style")[:MAX_BLOCK], colours=True)
            if said:
                self._said[node.mem_id].append((((_ATTRIBUTE,), 0, 0, 0), said))
        nodes, waiting = self.elements.nodes, []
        for key, rules in self._rules.items():
            by_tag = self.elements.by_tag(key)
            for rule, place in rules:
                selector, said = parse_selector(rule.selector), declarations(rule.block)
                if not (said and selector and self.elements.may_match(selector)):
                    continue
                self._check_time()
                told = [members for tag, members in by_tag.items() if is_telling(said, tag)]
                if told:
                    self._apply(rule, selector, place, set().union(*told) if told[1:] else told[0])
                if len(told) < len(by_tag):
                    waiting.append((key, rule, selector, place))
        touched = set(self._said)
        for key, rule, selector, place in waiting:
            if among := touched & self.elements.named[key]:
                self._check_time()
                self._apply(rule, selector, place, among)
        return ((node, self._in_order(n)) for n, node in nodes.items() if n in touched)

    def is_switched(self, node: Node) -> bool:
        """Whether a rule would show a hidden element in another state, as `.answer.open` does."""
        keys = [f"#{node.id}", *(f".{name}" for name in attribute(node, "class").split()[:20])]
        for key in [key for key in keys if key not in self._switched]:
            self._switched[key] = any(
                rule.selector != key and not _POINTER.search(rule.selector) and _showing(rule)
                for rule, _ in self._rules.get(key, ())
            )
        return any(self._switched[key] for key in keys)

    def _file(self, defaults: Sheet, sheets: Iterable[tuple[Sheet, Layer]]) -> None:
        layers: dict[Layer, int] = {}
        for number, (sheet, outer) in enumerate([(defaults, ("",)), *sheets]):
            ranks = {
                layer: _rank(outer + layer, layers) for layer in dict.fromkeys([(), *sheet.layers])
            }
            for key in sheet.rules.keys() & self.elements.named.keys():
                self._rules[key] += [(r, (ranks[r.layer], number)) for r in sheet.rules[key]]

    def _check_time(self) -> None:
        if time.thread_time() > self.deadline or self._applied > MAX_APPLIED:
            raise TooSlow

    def _apply(self, rule: Rule, selector: Selector, place: _Place, among: set[int]) -> None:
        said = declarations(rule.block) if rule.certain else _showing(rule)
        try:
            matches = self.elements.matching(selector, among) if said else ()
        except CannotJudge:
            said = _showing(rule)
            named = [each._replace(query="") for each in selector.compounds]
            loose = selector._replace(compounds=tuple(named))
            matches = self.elements.matching(loose, among) if said else ()
            said = tuple(_reverted(each) for each in said)
        entry = ((place[0], selector.specificity, place[1], rule.order), said)
        self._applied += len(matches) * len(said)
        for number in matches:
            self._said[number].append(entry)

    def _in_order(self, number: int) -> tuple[Declaration, ...]:
        entries = self._said[number]
        entries.sort(key=itemgetter(0))
        ordered = tuple(chain.from_iterable(map(itemgetter(1), entries)))
        if not any(map(attrgetter("important"), ordered)):
            return ordered
        # Among `!important` declarations, it is the earliest layer that wins.
        urgent = [(rank[0], each) for rank, said in entries for each in said if each.important]
        urgent.sort(key=lambda pair: (pair[0] == (_ATTRIBUTE,), [-place for place in pair[0]]))
        return ordered + tuple(each for _, each in urgent)


def _rank(layer: Layer, known: dict[Layer, int]) -> _Rank:
    """A later layer beats an earlier one, and a rule outside any layer beats both."""
    outer = (known.setdefault(layer[: at + 1], len(known)) for at in range(len(layer)))
    return (*outer, _OUTSIDE_LAYERS)


def _showing(rule: Rule) -> tuple[Declaration, ...]:
    """What is believed of a rule that may not apply: only that it might show an element."""
    return tuple(
        each
        for each in declarations(rule.block)
        if (each.name == "display" and each.value != "none")
        or (each.name == "visibility" and each.value == "visible")
        or (each.name in ("height", "max-height") and each.value.strip("0.pxrem%"))
    )


def _reverted(said: Declaration) -> Declaration:
    return said._replace(value="revert") if said.name == "display" else said
