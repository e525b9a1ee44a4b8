"""On the plain route, writes the `data-bf` tokens that the browser writes from computed style.

They come from the page's style sheets and `style` attributes. `tree.py` lists the tokens, and
`browser/scripts/visibility.js` is this module's twin: the two must agree on what each means.

What must hold: a rule that cannot be judged never hides anything, and the work stays in
proportion to the size of the page and its sheets.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from browserfetch.readers.html.css.cascade import Sheets, looks_of
from browserfetch.readers.html.css.looks import BLOCK_TAGS, Look, parse_block, showing
from browserfetch.readers.html.css.sheets import (
    Downloaded,
    Layer,
    Sheet,
    linked_addresses,
    parse_sheet,
    sheets_of,
)
from browserfetch.readers.html.elements.typography import space_fields
from browserfetch.readers.html.tree import Node, ancestors, attribute, children, index_of, names
from browserfetch.readers.links import Resolver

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

_Tokens = frozenset[str]


def apply_sheets(root: Node, resolve: Resolver, linked: Downloaded, scripted: bool) -> None:
    """Annotates a page from its own sheets, and makes up for linked ones if none is at hand."""
    annotate(root, sheets_of(root, resolve, linked), scripted)
    if not linked and linked_addresses(root, resolve):
        space_fields(root)


def annotate(root: Node, own: Iterable[tuple[Sheet, Layer]], scripted: bool) -> None:
    index = index_of(root)
    assert index is not None
    sheets: Sheets = [(parse_sheet(_DEFAULTS), ("",)), *own]
    page = _Page(sheets, scripted)
    for number, look in looks_of(index, sheets).items():
        if (tag := index.tags[number]) not in _UNDRAWN_TAGS:
            page.add(index.nodes[number], tag, look)
    alike: dict[_Tokens, list[int]] = defaultdict(list)
    for number, tokens in page.tokens.items():
        alike[tokens].append(number)
    for tokens, numbers in alike.items():
        index.annotate(numbers, " ".join(sorted(tokens)))


class _Page:
    """Takes elements in document order, so that each finds what its ancestors hand down."""

    def __init__(self, sheets: Sheets, scripted: bool) -> None:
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
