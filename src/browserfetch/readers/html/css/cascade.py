"""Finds how each element looks, and keeps that work for the next page that has the same sheets.

Most selectors cannot tell two elements of one kind apart (see `Index.kinds`), on one page or on
two. Those are matched against one element of each new kind. The others, which ask for an id, a
sibling or an attribute's value, are matched on every page.

What must hold: a page's looks do not depend on which pages came before it. A `_Template` has only
the sheets' own rules and hashes of kinds, and so nothing of any page's text.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from operator import itemgetter
from typing import NamedTuple

from browserfetch.readers.html.css.looks import (
    MAX_BLOCK,
    Block,
    Look,
    is_telling,
    look_of,
    parse_block,
    showing,
)
from browserfetch.readers.html.css.selectors import AnyOf, Selector, parse_selector, plain_names
from browserfetch.readers.html.css.sheets import Layer, Rule, Sheet
from browserfetch.readers.html.index import CannotJudge, Ids, Index, Matcher
from browserfetch.support import memos

MAX_SECONDS = 1.5
"""Of processor time. A page that needs more is read as if it had no sheets."""
MAX_APPLIED = 1_000_000
"""The same for rules, counted once for each element or kind that they apply to."""
MAX_TEMPLATE_BYTES = 2 * 1024 * 1024
"""A template that outgrows this is forgotten, and the next page starts another."""

_OUTSIDE_LAYERS = 1 << 30
_WEIGHT, _BLOCK = itemgetter(0), itemgetter(1)

Sheets = list[tuple[Sheet, Layer]]
_Weight = tuple[object, ...]
"""Of two rules, that with the greater one wins."""
_Applied = tuple[_Weight, Block]
_Matches = dict[int, list[_Applied]]
"""By element or by kind."""


class _Parsed(NamedTuple):
    """The ordinary or the `!important` part of a rule."""

    selector: Selector
    applied: _Applied
    is_quiet: bool
    """Whether it can make no token by itself, as `p { margin: 0 }` cannot."""
    goes_by_kind: bool


_Rules = dict[str, list[_Parsed]]
"""By a name that each match has."""


class _TooSlow(Exception):
    """Matching has used up `MAX_SECONDS` or `MAX_APPLIED`."""


def looks_of(index: Index, sheets: Sheets) -> dict[int, Look]:
    """In document order. If the sheets take too long, only the first of them is applied."""
    try:
        return _Cascade(index, sheets, time.thread_time() + MAX_SECONDS).looks()
    except _TooSlow:
        del sheets[1:]
        return _Cascade(index, sheets, None).looks()


class _Template:
    """What is known of one list of sheets. Threads share it, so an entry is added only whole."""

    def __init__(self, sheets: Sheets) -> None:
        self.size = 500 * len(sheets)
        self.by_kind: tuple[_Matches, _Matches] = {}, {}
        """The telling rules that match each kind, and the quiet ones."""
        self._parsed: dict[tuple[int, int], list[_Parsed]] = {}
        layers: dict[Layer, int] = {}
        self._ranks = [
            {each: _ranks(outer + each, layers) for each in dict.fromkeys([(), *sheet.layers])}
            for sheet, outer in sheets
        ]
        self.size += 1000 * sum(map(len, self._ranks))

    def rules(self, sheets: Sheets, present: set[str]) -> tuple[_Rules, _Rules]:
        """The telling rules and the quiet ones, if they ask for nothing that the page lacks."""
        found: tuple[_Rules, _Rules] = defaultdict(list), defaultdict(list)
        for number, (sheet, _) in enumerate(sheets):
            for key in sheet.rules.keys() & present:
                for rule in sheet.rules[key]:
                    parts = self._parsed.get((number, rule.order))
                    if parts is None and plain_names(rule.selector) <= present:
                        parts = self._parsed[number, rule.order] = [*self._parse(rule, number)]
                        self.size += 1000 + 20 * len(rule.selector) + 4 * len(rule.block)
                    for part in parts or ():
                        if part.selector.needs <= present:
                            found[part.is_quiet][key].append(part)
        return found

    def _parse(self, rule: Rule, number: int) -> Iterator[_Parsed]:
        if selector := parse_selector(rule.selector):
            for rank, given in zip(
                self._ranks[number][rule.layer], parse_block(rule.block), strict=True
            ):
                if block := given if rule.certain else showing(given):
                    weight = (*rank, selector.specificity, number, rule.order)
                    is_quiet = not any(map(is_telling, block))
                    yield _Parsed(selector, (weight, block), is_quiet, _goes_by_kind(selector))


class _Cascade:
    """The telling rules are matched first, and the quiet ones only against what those touched."""

    def __init__(self, index: Index, sheets: Sheets, deadline: float | None) -> None:
        self._index, self._sheets = index, sheets
        self._deadline, self._count = deadline, 0
        self._key = ("template", *((sheet.digest, layer) for sheet, layer in sheets))
        self._template: _Template = memos.current.get().get(self._key) or _Template(sheets)
        self._matcher = Matcher(index, trusted=False)
        self._own: _Matches = defaultdict(list)
        """What applies to an element, and may not apply to the others of its kind."""

    def looks(self) -> dict[int, Look]:
        index, own, (telling, quiet) = self._index, self._own, self._template.by_kind
        try:
            telling_rules, quiet_rules = self._template.rules(self._sheets, index.names)
            self._apply_style_attributes()
            self._match(telling_rules, telling, index.members, None)
            kinds = [*filter(telling.get, index.members)]
            touched = {*own}.union(*map(index.members.__getitem__, kinds))
            self._match(quiet_rules, quiet, {*kinds, *map(index.kinds.__getitem__, own)}, touched)
        finally:
            self._keep_template()
        found: dict[int, Look | None] = {}
        for kind in kinds:
            alike = index.members[kind]
            found |= dict.fromkeys(alike, self._look(alike[0], []))
        found |= {number: self._look(number, applied) for number, applied in own.items()}
        return {n: look for n in filter(found.get, index.nodes) if (look := found[n])}

    def _look(self, number: int, own: list[_Applied]) -> Look | None:
        kind, (telling, quiet) = self._index.kinds[number], self._template.by_kind
        applied = sorted(telling[kind] + quiet[kind] + own, key=_WEIGHT)
        self._count += len(applied)
        if self._deadline and self._count > MAX_APPLIED:
            raise _TooSlow
        return look_of(tuple(map(_BLOCK, applied)), self._index.tags[number])

    def _apply_style_attributes(self) -> None:
        for style, numbers in self._index.values("style").items():
            ordinary, important = parse_block(style[:MAX_BLOCK], colours=True)
            for number in self._index.nodes.keys() & numbers if ordinary or important else ():
                self._own[number] += ((1,), ordinary), ((3,), important)

    def _match(
        self, rules: _Rules, known: _Matches, kinds: Iterable[int], among: Ids | None
    ) -> None:
        index = self._index
        new: _Matches = {}
        for kind in filterfalse(known.__contains__, kinds):
            if example := next(filter(index.nodes.__contains__, index.members[kind]), None):
                new[example] = []
        for key, parts in rules.items():
            named = new.keys() & index.named(key) if new else None
            for part in parts:
                if not part.goes_by_kind:
                    self._apply(part, among, self._own)
                elif named:
                    self._apply(part, named, new)
        known.update({index.kinds[number]: applied for number, applied in new.items()})
        self._template.size += 200 * len(new) + 8 * sum(map(len, new.values()))

    def _apply(self, part: _Parsed, among: Ids | None, to: _Matches) -> None:
        selector, applied = part.selector, part.applied
        try:
            matches = self._matcher.matching(selector, among)
        except CannotJudge:
            weight, block = applied
            block = frozenset((n, "revert" if n == "display" else v) for n, v in showing(block))
            matches = self._matcher.matching(selector.loosened(), among) if block else set()
            applied = weight, block
        for number in self._index.nodes.keys() & matches:
            to[number].append(applied)
        self._count += len(matches)
        if self._deadline and (self._count > MAX_APPLIED or time.thread_time() > self._deadline):
            raise _TooSlow

    def _keep_template(self) -> None:
        remembered = memos.current.get()
        remembered.put(self._key, None, 500 * len(self._key))  # In case it no longer fits.
        if self._template.size <= MAX_TEMPLATE_BYTES:
            remembered.put(self._key, self._template, self._template.size)


def _goes_by_kind(selector: Selector) -> bool:
    if selector.query or selector.combinator in ("+", "~") or "#" in "".join(selector.names):
        return False
    return (selector.before is None or _goes_by_kind(selector.before)) and all(
        all(map(_goes_by_kind, test.selectors))
        if isinstance(test, AnyOf)
        else test.name == "class" or not (test.operator or test.name.startswith("data-bf"))
        for test in selector.tests
    )


def _ranks(layer: Layer, known: dict[Layer, int]) -> tuple[_Weight, _Weight]:
    """The start of a rule's weight, and of an `!important` one's. A `style` attribute follows each.

    A later layer beats an earlier one, and a rule outside any layer beats both. Among `!important`
    declarations it is the other way round.
    """
    places = [known.setdefault(layer[: at + 1], len(known)) for at in range(len(layer))]
    places.append(_OUTSIDE_LAYERS)
    return (0, places), (2, [-place for place in places])
