"""The value that wins for each property, on the elements where that could make a token.

Most rules can make none: `p { margin: 0 }` tells a reader nothing. So the rules that can are
matched first, and the others only against the elements that those have touched.
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from browserfetch.readers.html.css.looks import is_telling
from browserfetch.readers.html.css.selectors import Compound, parse_selector
from browserfetch.readers.html.css.sheet import Layer, Rule, Sheet
from browserfetch.readers.html.css.values import (
    MAX_BLOCK,
    Block,
    Declaration,
    block_of,
    parse_block,
    showing,
)
from browserfetch.readers.html.index import CannotJudge, Ids, Index, Matcher
from browserfetch.readers.html.tree import Node, attribute
from browserfetch.support.patterns import regex

MAX_SECONDS = 1.5
"""Of processor time. A page that needs more is read as if it had no sheets."""
MAX_APPLIED = 2_000_000
"""The same for declarations, counted once for each element that they apply to."""

_STEPS_PER_RULE, _STEPS_BETWEEN_CHECKS = 50, 1000
_OUTSIDE_LAYERS = 1 << 30
_ATTRIBUTE = 1 << 40
_POINTER = regex(r":(?:hover|focus)")

_Rank = tuple[int, ...]
_Entry = tuple[tuple[_Rank, int, int, int], Block]
"""A rule's layer, specificity, sheet and place in that sheet; and its declarations."""


class TooSlow(Exception):
    """Matching has used up `MAX_SECONDS` or `MAX_APPLIED`."""


class Cascade:
    def __init__(self, index: Index, seconds: float = MAX_SECONDS) -> None:
        self._index = index
        self._matcher = Matcher(index, trusted=False)
        self._deadline = time.thread_time() + seconds
        self._sheets: list[Sheet] = []
        self._applied = self._steps = 0
        self._switched: dict[str, bool] = {}
        self._said: dict[int, list[_Entry]] = defaultdict(list)

    def styles(
        self, defaults: Sheet, sheets: Iterable[tuple[Sheet, Layer]]
    ) -> list[tuple[Node, tuple[Block, ...]]]:
        """Elements in document order, each with its declarations from the weakest up."""
        index, names = self._index, self._index.names
        self._apply_attributes()
        layers: dict[Layer, int] = {}
        waiting = []
        for number, (sheet, outer) in enumerate([(defaults, ("",)), *sheets]):
            self._sheets.append(sheet)
            ranks = {
                each: _rank(outer + each, layers) for each in dict.fromkeys([(), *sheet.layers])
            }
            for key in sheet.rules.keys() & names:
                rules, members = sheet.likely(key, names), index.named(key)
                tags = set(map(index.tags.__getitem__, members))
                for rule, block in rules:
                    place, among = (ranks[rule.layer], number), members
                    if len(told := [tag for tag in tags if is_telling(block, tag)]) < len(tags):
                        among = {n for tag in told for n in members & index.named(tag)}
                        waiting.append((rule, block, place, members, among))
                    if among:
                        self._apply(rule, block, place, among)
        touched = set(self._said)
        for rule, block, place, members, done in waiting:
            if among := (touched & members) - done:
                self._apply(rule, block, place, among)
        return [(node, _in_order(self._said[node.mem_id])) for node in index.in_order(touched)]

    def is_switched(self, node: Node) -> bool:
        """Whether a rule would show a hidden element in another state, as `.answer.open` does."""
        keys = [f"#{node.id}", *(f".{name}" for name in attribute(node, "class").split()[:20])]
        for key in [key for key in keys if key not in self._switched]:
            self._switched[key] = any(
                rule.selector != key
                and not _POINTER.search(rule.selector)
                and showing(parse_block(rule.block))
                for sheet in self._sheets
                for rule in sheet.rules.get(key, ())
            )
        return any(self._switched[key] for key in keys)

    def _apply_attributes(self) -> None:
        for style, numbers in self._index.values("style").items():
            if block := parse_block(style[:MAX_BLOCK], colours=True):
                for number in numbers:
                    self._said[number].append((((_ATTRIBUTE,), 0, 0, 0), block))

    def _apply(self, rule: Rule, block: Block, place: tuple[_Rank, int], among: Ids) -> None:
        self._steps += _STEPS_PER_RULE + len(among)
        if self._steps > _STEPS_BETWEEN_CHECKS:
            self._steps = 0
            if time.thread_time() > self._deadline or self._applied > MAX_APPLIED:
                raise TooSlow
        selector = parse_selector(rule.selector)
        if selector is None or not selector.needs <= self._index.names:
            return
        try:
            matches = self._matcher.matching(selector, among)
        except CannotJudge:
            if (shown := showing(block)) is None:
                return
            loose = tuple(Compound(each.names) for each in selector.compounds)
            matches = self._matcher.matching(selector._replace(compounds=loose), among)
            block = block_of(tuple(map(_reverted, shown.declarations)))
        self._applied += len(matches) * len(block.declarations)
        entry = (place[0], selector.specificity, place[1], rule.order), block
        for number in matches:
            self._said[number].append(entry)


def _in_order(entries: list[_Entry]) -> tuple[Block, ...]:
    if len(entries) == 1 and not entries[0][1].is_important:
        return (entries[0][1],)
    entries.sort(key=itemgetter(0))
    blocks = tuple([block for _, block in entries])
    if not (urgent := [(weight[0], block) for weight, block in entries if block.is_important]):
        return blocks
    # Among `!important` declarations, it is the earliest layer that wins.
    urgent.sort(key=lambda pair: (pair[0] == (_ATTRIBUTE,), [-place for place in pair[0]]))
    said = (each for _, block in urgent for each in block.declarations if each.important)
    return (*blocks, block_of(tuple(said)))


def _rank(layer: Layer, known: dict[Layer, int]) -> _Rank:
    """A later layer beats an earlier one, and a rule outside any layer beats both."""
    outer = (known.setdefault(layer[: at + 1], len(known)) for at in range(len(layer)))
    return (*outer, _OUTSIDE_LAYERS)


def _reverted(said: Declaration) -> Declaration:
    return said._replace(value="revert") if said.name == "display" else said
