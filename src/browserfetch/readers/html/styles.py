"""On the plain route, writes the `data-bf` tokens that the browser writes from computed style.

They come from the page's style sheets and `style` attributes. `tree.py` lists the tokens, and
`browser/scripts/visibility.js` is this module's twin: the two must agree on what each means.
"""

from collections.abc import Iterable
from functools import lru_cache

from browserfetch.readers.html.css.cascade import Cascade, TooSlow
from browserfetch.readers.html.css.looks import BLOCK_TAGS, Look, look_of
from browserfetch.readers.html.css.sheet import Layer, Sheet, parse_sheet
from browserfetch.readers.html.css.sources import Downloaded, linked_addresses, sheets_of
from browserfetch.readers.html.elements.typography import space_fields
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    children,
    index_of,
    mark,
    marked,
    names,
    unmark,
)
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


def apply_sheets(root: Node, resolve: Resolver, linked: Downloaded, scripted: bool) -> None:
    """Annotates a page from its own sheets, and makes up for linked ones if none is at hand."""
    annotate(root, sheets_of(root, resolve, linked), scripted)
    if not linked and linked_addresses(root, resolve):
        space_fields(root)


def annotate(root: Node, sheets: Iterable[tuple[Sheet, Layer]], scripted: bool) -> None:
    index, defaults = index_of(root), parse_sheet(_DEFAULTS)
    assert index is not None
    cascade = Cascade(index)
    try:
        styles = cascade.styles(defaults, sheets)
    except TooSlow:
        cascade = Cascade(index, seconds=float("inf"))
        styles = cascade.styles(defaults, ())
    writer = _Writer(cascade, scripted)
    for node, blocks in styles:
        if (tag := index.tags[node.mem_id]) not in _UNDRAWN_TAGS:
            writer.write(node, tag, look_of(blocks, tag))


class _Writer:
    """Takes elements in document order, so that each finds what its ancestors hand down."""

    def __init__(self, cascade: Cascade, scripted: bool) -> None:
        self._cascade = cascade
        self._scripted = scripted
        self._handed_down: dict[int, frozenset[str]] = {}
        self._invisible: dict[int, Node] = {}

    def write(self, node: Node, tag: str, look: Look) -> None:
        tokens, self._handed_down[node.mem_id] = _tokens(tag, look, self._inherited(node.parent))
        if "apart" in tokens and not node.text().strip():
            tokens -= {"apart"}
        if look.has_items:
            _set_items_apart(node)
        if look.sight and tag not in ("html", "body"):  # Those wait only until the page is ready.
            tokens |= self._sight(node, look.sight)
        if tokens:
            given = attribute(node, "data-bf").split()
            assign(node, "data-bf", " ".join(sorted(tokens.union(given))))

    def _inherited(self, parent: Node | None) -> frozenset[str]:
        passed, node = [], parent
        while node is not None and node.mem_id not in self._handed_down:
            passed.append(node)
            node = node.parent
        held = self._handed_down[node.mem_id] if node is not None else frozenset()
        for each in reversed(passed):
            held = held - {"items"} if "items" in held else held
            held = held | {"code"} if each.tag == "pre" else held
            self._handed_down[each.mem_id] = held
        return held

    def _sight(self, node: Node, sight: str) -> set[str]:
        if sight == "invisible":
            self._invisible[node.mem_id] = node
        elif sight == "visible" and self._invisible:
            self._unhide_around(node)
        if sight in ("hidden", "invisible"):
            return {"hidden", "switched"} if self._cascade.is_switched(node) else {"hidden"}
        is_faint = sight in ("tiny", "transparent") and not self._may_be_undone(node, sight)
        return {"unseen"} if is_faint or sight == "unseen" else set()

    def _unhide_around(self, node: Node) -> None:
        """A child may be visible inside a parent that is not."""
        for outer in ancestors(node):
            if self._invisible.pop(outer.mem_id, None) is not None and marked(outer, "hidden"):
                unmark(outer, "hidden", "switched")

    def _may_be_undone(self, node: Node, sight: str) -> bool:
        """Whether a child's style is likely to undo a zero font, or a script a zero opacity."""
        own = attribute(node, "style")
        if sight == "tiny" and "font-size" not in own and children(node):
            return True
        if sight == "transparent" and "opacity" not in own and self._scripted:
            return True
        has_data = any(name.startswith("data-") and name != "data-bf" for name in node.attributes)
        return has_data or any(n.mem_id != node.mem_id for n in node.css("[class], [style]"))


@lru_cache(maxsize=2048)
def _tokens(tag: str, look: Look, above: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """An element's tokens, and what it hands down, given what is handed down to it."""
    layout = look.layout - {"inline", "apart"} if "items" in above else look.layout
    above -= look.ends
    held = {*(look.type & _INHERITED), *(above - {"items"})}
    is_block = "block" in layout or (tag in BLOCK_TAGS and "inline" not in layout)
    if "monospace" in held and (is_block or tag == "span" or "pre" in held):
        held.add("mono")
    tokens = (look.type | held) - above - {"monospace"} | layout
    if tag == "pre":
        held.add("code")
    if look.has_items:
        held.add("items")
    return tokens & _IN_CODE if "code" in above else tokens, frozenset(held)


def _set_items_apart(box: Node) -> None:
    for child in children(box):
        if child.tag not in BLOCK_TAGS and child.tag not in _UNDRAWN_TAGS:
            mark(child, "block")
