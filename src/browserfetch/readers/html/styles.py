"""On the plain route, writes the `data-bf` tokens that the browser writes from computed style.

They come from the page's style sheets and `style` attributes. `tree.py` lists the tokens, and
`browser/scripts/visibility.js` is this module's twin: the two must agree on what each means.

What must hold: a rule that cannot be judged never hides anything, and the work stays in
proportion to the size of the page and its sheets.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter

from browserfetch.readers.html.css.looks import (
    BLOCK_TAGS,
    MAX_BLOCK,
    Block,
    Look,
    is_telling,
    look_of,
    parse_block,
    showing,
)
from browserfetch.readers.html.css.selectors import Selector, parse_selector, plain_names
from browserfetch.readers.html.css.sheets import (
    Downloaded,
    Layer,
    Sheet,
    linked_addresses,
    parse_sheet,
    sheets_of,
)
from browserfetch.readers.html.elements.typography import space_fields
from browserfetch.readers.html.index import CannotJudge, Index, Matcher
from browserfetch.readers.html.tree import Node, ancestors, attribute, children, index_of, names
from browserfetch.readers.links import Resolver

MAX_SECONDS = 1.5
"""Of processor time. A page that needs more is read as if it had no sheets."""
MAX_APPLIED = 1_000_000
"""The same for rules, counted once for each element that they apply to."""

# What holds when a site's own sheets say nothing, or could not be read: the browser's rules, and
# the utility classes that mean the same everywhere.
_DEFAULTS = """
.sr-only:not([class*="d:not-sr-only"]), .visually-hidden, .visuallyhidden, .screen-reader-text,
.screen-reader-only, .show-for-sr, .element-invisible, .hidden-visually, .u-visually-hidden
  { clip: rect(0, 0, 0, 0) }
.flex, .d-flex { display: flex }
.inline-flex { display: inline-flex }
.flex-col, .flex-column { flex-direction: column }
.fixed.inset-0 { position: fixed }
span.block, span.d-block { display: block }
[hidden]:not(#_), dialog:not([open]) { display: none }
"""
_UNDRAWN_TAGS = names("head title meta link base script style template noscript")
_INHERITED = names("pre monospace noselect bold")
_IN_CODE = names("block inline row noselect fixed")
_BLOCK = names("block")
_OUTSIDE_LAYERS = 1 << 30

_Sheets = list[tuple[Sheet, Layer]]
_Weight = tuple[object, ...]
"""Of two rules, that with the greater one wins."""
_Tokens = frozenset[str]


class _TooSlow(Exception):
    """Matching has used up `MAX_SECONDS` or `MAX_APPLIED`."""


def apply_sheets(root: Node, resolve: Resolver, linked: Downloaded, scripted: bool) -> None:
    """Annotates a page from its own sheets, and makes up for linked ones if none is at hand."""
    annotate(root, sheets_of(root, resolve, linked), scripted)
    if not linked and linked_addresses(root, resolve):
        space_fields(root)


def annotate(root: Node, own: Iterable[tuple[Sheet, Layer]], scripted: bool) -> None:
    index, deadline = index_of(root), time.thread_time() + MAX_SECONDS
    assert index is not None
    sheets: _Sheets = [(parse_sheet(_DEFAULTS), ("",)), *own]
    try:
        styles = _cascade(index, sheets, deadline)
    except _TooSlow:
        styles = _cascade(index, sheets := sheets[:1], None)
    page = _Page(sheets, scripted)
    for node in index.in_order(styles.keys()):
        tag = index.tags[number := node.mem_id]
        if tag not in _UNDRAWN_TAGS and (look := look_of(tuple(styles[number]), tag)):
            page.add(node, tag, look)
    for number, tokens in page.tokens.items():
        value = index.nodes[number].attrs["data-bf"] = _spelled(tokens)
        index.assign(number, "data-bf", value)


def _cascade(index: Index, sheets: _Sheets, deadline: float | None) -> dict[int, list[Block]]:
    """Each element's declarations from the weakest up, if one of them could make a token.

    Most rules can make none: `p { margin: 0 }` tells a reader nothing. So the rules that can are
    matched first, and the others only against the elements that those have touched.
    """
    applied: list[tuple[_Weight, Block, Iterable[int]]] = []
    touched: set[int] = set()
    for style, numbers in index.values("style").items():
        ordinary, important = parse_block(style[:MAX_BLOCK], colours=True)
        if ordinary or important:
            applied += ((1,), ordinary, numbers), ((3,), important, numbers)
            touched.update(numbers)
    matcher, count = Matcher(index, trusted=False), 0
    for is_quiet, weight, selector, block in sorted(_rules(index, sheets), key=itemgetter(0)):
        try:
            matches = matcher.matching(selector, touched if is_quiet else None)
        except CannotJudge:
            block = frozenset((n, "revert" if n == "display" else v) for n, v in showing(block))
            matches = matcher.matching(selector.loosened()) if block else set()
        if matches:
            applied.append((weight, block, matches))
            touched.update(() if is_quiet else matches)
            count += len(matches)
        if deadline and (count > MAX_APPLIED or time.thread_time() > deadline):
            raise _TooSlow
    styles: dict[int, list[Block]] = defaultdict(list)
    for _, block, elements in sorted(applied, key=itemgetter(0)):
        for number in elements:
            styles[number].append(block)
    return styles


def _rules(index: Index, sheets: _Sheets) -> Iterator[tuple[bool, _Weight, Selector, Block]]:
    """Those that ask for nothing that the page lacks, each with whether it can make no token."""
    present = index.names
    layers: dict[Layer, int] = {}
    for number, (sheet, outer) in enumerate(sheets):
        ranks = {each: _ranks(outer + each, layers) for each in dict.fromkeys([(), *sheet.layers])}
        for key in sheet.rules.keys() & present:
            for text, declarations, order, layer, certain in sheet.rules[key]:
                if not plain_names(text) <= present:
                    continue
                if (selector := parse_selector(text)) and selector.needs <= present:
                    for is_important, block in enumerate(parse_block(declarations)):
                        if block := block if certain else showing(block):
                            weight = (
                                *ranks[layer][is_important],
                                selector.specificity,
                                number,
                                order,
                            )
                            yield not any(map(is_telling, block)), weight, selector, block


def _ranks(layer: Layer, known: dict[Layer, int]) -> tuple[_Weight, _Weight]:
    """The start of a rule's weight, and of an `!important` one's. A `style` attribute follows each.

    A later layer beats an earlier one, and a rule outside any layer beats both. Among `!important`
    declarations it is the other way round.
    """
    places = [known.setdefault(layer[: at + 1], len(known)) for at in range(len(layer))]
    places.append(_OUTSIDE_LAYERS)
    return (0, places), (2, [-place for place in places])


class _Page:
    """Takes elements in document order, so that each finds what its ancestors hand down."""

    def __init__(self, sheets: _Sheets, scripted: bool) -> None:
        self.tokens: dict[int, _Tokens] = {}
        self._sheets = sheets
        self._scripted = scripted
        self._handed_down: dict[int, _Tokens] = {}
        self._items: set[int] = set()
        """The children of flex and grid boxes."""
        self._invisible: set[int] = set()
        self._switched: dict[str, bool] = {}

    def add(self, node: Node, tag: str, look: Look) -> None:
        number, above = node.mem_id, self._inherited(node.parent)
        tokens, self._handed_down[number] = _tokens(tag, look, above, number in self._items)
        if "apart" in tokens and not node.text().strip():
            tokens -= {"apart"}
        for child in children(node) if look.has_items else ():
            self._items.add(child.mem_id)
            if (inner := child.tag) not in BLOCK_TAGS and inner not in _UNDRAWN_TAGS:
                self.tokens[child.mem_id] = _BLOCK
        if look.sight and tag not in ("html", "body"):  # Those wait only until the page is ready.
            tokens |= self._sight(node, look.sight)
        if tokens:
            self.tokens[number] = tokens

    def _inherited(self, node: Node | None) -> _Tokens:
        passed, known = [], self._handed_down
        while node is not None and node.mem_id not in known:
            passed.append(node)
            node = node.parent
        held = known[node.mem_id] if node is not None else frozenset()
        for each in reversed(passed):
            held = known[each.mem_id] = held | {"code"} if each.tag == "pre" else held
        return held

    def _sight(self, node: Node, sight: str) -> set[str]:
        if sight == "invisible":
            self._invisible.add(node.mem_id)
        elif sight == "visible" and self._invisible:  # It shows, even in a parent that does not.
            around = self._invisible.intersection(each.mem_id for each in ancestors(node))
            for number in around:
                self.tokens[number] = self.tokens[number] - {"hidden"} | {"veiled"}
            return {"shown"} if around else set()
        elif sight == "blended":
            recoloured = (each.mem_id for each in node.css("[class], [color], [style*=color]"))
            return set() if set(recoloured) - {node.mem_id} else {"unseen"}
        if sight in ("hidden", "invisible"):
            keys = [f"#{node.id}", *(f".{name}" for name in attribute(node, "class").split()[:20])]
            return {"hidden", "switched"} if any(map(self._is_switched, keys)) else {"hidden"}
        is_faint = sight in ("tiny", "transparent") and not self._may_be_undone(node, sight)
        return {"unseen"} if is_faint or sight == "unseen" else set()

    def _is_switched(self, key: str) -> bool:
        """Whether a rule would show a hidden element in another state, as `.answer.open` does."""
        if key not in self._switched:
            self._switched[key] = any(
                rule.selector != key
                and not (":hover" in rule.selector or ":focus" in rule.selector)
                and any(map(showing, parse_block(rule.block)))
                for sheet, _ in self._sheets
                for rule in sheet.rules.get(key, ())
            )
        return self._switched[key]

    def _may_be_undone(self, node: Node, sight: str) -> bool:
        """Whether a child's style is likely to undo a zero font, or a script a zero opacity."""
        own = attribute(node, "style")
        if sight == "tiny" and "font-size" not in own and children(node):
            return True
        if sight == "transparent" and "opacity" not in own and self._scripted:
            return True
        has_data = any(name.startswith("data-") for name in node.attributes)
        return has_data or any(n.mem_id != node.mem_id for n in node.css("[class], [style]"))


@lru_cache(maxsize=2048)
def _tokens(tag: str, look: Look, above: _Tokens, is_item: bool) -> tuple[_Tokens, _Tokens]:
    """An element's tokens, and what it hands down, given what is handed down to it."""
    layout = look.layout - {"inline", "apart"} if is_item else look.layout
    above -= look.ends
    held = {*(look.type & _INHERITED), *above}
    is_block = "block" in layout or (tag in BLOCK_TAGS and "inline" not in layout)
    if "monospace" in held and (is_block or tag == "span" or "pre" in held):
        held.add("mono")
    tokens = (look.type | held) - above - {"monospace"} | layout
    if is_item and tag not in BLOCK_TAGS:
        tokens |= _BLOCK
    if tag == "pre":
        held.add("code")
    return tokens & _IN_CODE if "code" in above else tokens, frozenset(held)


@lru_cache(maxsize=256)
def _spelled(tokens: _Tokens) -> str:
    return " ".join(sorted(tokens))
