"""On the plain route, writes the `data-bf` tokens that the browser writes from computed style.

They come from the page's style sheets and `style` attributes. `tree.py` lists the tokens, and
`browser/scripts/visibility.js` is this module's twin: the two must agree on what each means.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from browserfetch.reading.html.css.cascade import Cascade, Style, TooSlow
from browserfetch.reading.html.css.matching import Elements
from browserfetch.reading.html.css.media import pixels
from browserfetch.reading.html.css.sheet import Layer, Sheet, parse_sheet
from browserfetch.reading.html.css.values import Declaration, count_columns, is_gap
from browserfetch.reading.html.tree import (
    Node,
    ancestors,
    attribute,
    children,
    mark,
    marked,
    names,
)

# What holds when a site's own sheets say nothing, or could not be read: the browser's rules, and
# the utility classes that mean the same everywhere.
_DEFAULTS = """
.sr-only:not([class*="d:not-sr-only"]), .visually-hidden, .visuallyhidden, .screen-reader-text,
.screen-reader-only, .show-for-sr, .element-invisible, .hidden-visually, .u-visually-hidden
  { clip: rect(0, 0, 0, 0) }
.flex, .d-flex { display: flex }
.inline-flex { display: inline-flex }
.flex-col, .flex-column { flex-direction: column }
span.block, span.d-block { display: block }
[hidden]:not(#_), dialog:not([open]) { display: none }
"""
_BLOCK_TAGS = names(
    "html body address article aside blockquote caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu "
    "nav ol p pre search section summary table tbody td tfoot th thead tr ul"
)
_UNDRAWN_TAGS = names("head title meta link base script style template noscript")
_PADDED_TAGS = names("code kbd samp tt var mark sub sup")
_TABLE_PARTS = {
    "table": ("as-table", ("table",)),
    "inline-table": ("as-table", ("table",)),
    "table-row": ("as-row", ("tr",)),
    "table-cell": ("as-cell", ("td", "th")),
}
_BLOCK_DISPLAY = re.compile(r"block|flex|grid|flow-root|list-item|table|-webkit-(?:box|flex)")
_KEEPS_SPACES = ("pre", "pre-wrap", "break-spaces", "preserve")
_MONOSPACE = re.compile(r"mono|courier|consolas|menlo|var\([^)]*code")
_CLIPPED_AWAY = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)")
_COLOURS = {"white": "#fff", "#ffffff": "#fff", "black": "#000", "#000000": "#000"}
_SIDES = ("margin-left", "margin-right", "padding-left", "padding-right")
_MOVES = ("transform", "transition", "animation", "will-change", "filter")
_INHERITED = names("pre monospace noselect bold")
_FAR_OFF = -900


def forget_annotations(root: Node) -> None:
    """A page cannot vouch for itself with the browser's tokens."""
    for node in root.css("[data-bf]"):
        del node.attrs["data-bf"]


def annotate(
    root: Node, sheets: Iterable[tuple[Sheet, Layer]] = (), scripted: bool = False
) -> None:
    elements, defaults = Elements(root), parse_sheet(_DEFAULTS)
    styled = root.css("[style]:not([style^='--shiki'])")
    cascade = Cascade(elements, _is_telling)
    try:
        styles = cascade.styles(defaults, sheets, styled)
    except TooSlow:
        cascade = Cascade(elements, _is_telling, _deadline=float("inf"))
        styles = cascade.styles(defaults, (), styled)
    writer = _Writer(cascade, scripted)
    for node, style in styles:
        if node.tag not in _UNDRAWN_TAGS:
            writer.write(node, style)


@lru_cache(maxsize=8192)
def _is_telling(said: tuple[Declaration, ...], tag: str) -> bool:
    style = {name: value for name, value, _ in said}
    small = any(
        _is_tiny(style.get(name)) for name in ("width", "max-width", "height", "max-height")
    )
    faint = _is_tiny(style.get("font-size")) or _is_transparent(style)
    placed = {"position": "absolute"} | style
    boxed = style.get("display", "").endswith(("none", "flex", "grid"))
    has_say = boxed or "visibility" in style or _is_out_of_sight(placed)
    return bool(small or faint or has_say or _layout(tag, style) or _type(tag, style))


class _Writer:
    """Takes elements in document order, so that each finds what its ancestors hand down."""

    def __init__(self, cascade: Cascade, scripted: bool) -> None:
        self._cascade = cascade
        self._scripted = scripted
        self._handed_down: dict[int, frozenset[str]] = {}
        self._invisible: dict[int, Node] = {}

    def write(self, node: Node, style: Style) -> None:
        tag, above = node.tag or "", self._inherited(node.parent)
        own = _type(tag, style)
        layout = _layout(tag, style)
        if "items" in above:  # The box around it is a flex or a grid.
            layout -= {"inline", "apart"}
        held = (own & _INHERITED) | (above - {"items"})
        is_block = "block" in layout or (tag in _BLOCK_TAGS and "inline" not in layout)
        if "monospace" in held and (is_block or "pre" in held):
            held.add("mono")
        tokens = (own | held) - above - {"monospace"} | layout
        if "code" in above:
            tokens &= {"block", "inline", "row", "noselect", "fixed"}
        if tag == "pre":
            held.add("code")
        if "apart" in tokens and (tokens & {"block"} or not node.text().strip()):
            tokens.remove("apart")
        if style.get("display", "").endswith(("flex", "grid")):
            held.add("items")
            _set_items_apart(node)
        self._handed_down[node.mem_id] = frozenset(held)
        if tag not in ("html", "body"):  # Those are hidden only until the page is ready.
            tokens |= self._visibility(node, style)
        if tokens := tokens - set(attribute(node, "data-bf").split()):
            mark(node, " ".join(sorted(tokens)))

    def _inherited(self, parent: Node | None) -> frozenset[str]:
        passed, node = [], parent
        while node is not None and node.mem_id not in self._handed_down:
            passed.append(node)
            node = node.parent
        held = self._handed_down[node.mem_id] if node is not None else frozenset()
        for each in reversed(passed):
            held = held - {"items"} | ({"code"} if each.tag == "pre" else set())
            self._handed_down[each.mem_id] = held
        return held

    def _visibility(self, node: Node, style: Style) -> set[str]:
        visibility = style.get("visibility")
        if visibility == "visible" and self._invisible:
            self._unhide_around(node)
        if style.get("display") == "none" or _is_folded(style):
            return self._hidden(node)
        if _is_out_of_sight(style) or _blends_in(style) or self._is_faint(node, style):
            return {"unseen"}
        if visibility in ("hidden", "collapse"):
            self._invisible[node.mem_id] = node
            return self._hidden(node)
        return set()

    def _hidden(self, node: Node) -> set[str]:
        return {"hidden", "switched"} if self._cascade.is_switched(node) else {"hidden"}

    def _unhide_around(self, node: Node) -> None:
        """A child may be visible inside a parent that is not."""
        for outer in ancestors(node):
            if self._invisible.pop(outer.mem_id, None) is not None and marked(outer, "hidden"):
                kept = set(attribute(outer, "data-bf").split()) - {"hidden", "switched"}
                outer.attrs["data-bf"] = " ".join(sorted(kept))

    def _is_faint(self, node: Node, style: Style) -> bool:
        """A zero font or opacity, unless a child's style or a fade-in is likely to undo it."""
        own = attribute(node, "style")
        if _is_tiny(style.get("font-size")):
            may_be_undone = "font-size" not in own and bool(children(node))
        elif _is_transparent(style):
            moves = any(style.get(name, "none") != "none" for name in _MOVES)
            may_be_undone = moves or (self._scripted and "opacity" not in own)
        else:
            return False
        inner = node.css("[class], [style]")
        has_data = any(name.startswith("data-") and name != "data-bf" for name in node.attributes)
        return not (may_be_undone or has_data or any(n.mem_id != node.mem_id for n in inner))


def _set_items_apart(box: Node) -> None:
    for child in children(box):
        if child.tag not in _BLOCK_TAGS and child.tag not in _UNDRAWN_TAGS:
            mark(child, "block")


def _layout(tag: str, style: Style) -> set[str]:
    display, tokens = style.get("display", ""), set()
    is_inline = display.startswith("inline") and style.get("float", "none") == "none"
    if tag in _BLOCK_TAGS:
        tokens |= {"inline"} if is_inline else set()
    elif _BLOCK_DISPLAY.match(display) or style.get("float") in ("left", "right"):
        tokens.add("block")
    elif tag not in _PADDED_TAGS and any(is_gap(style.get(side, "0")) for side in _SIDES):
        tokens.add("apart")
    if display.endswith("flex"):
        tokens |= set() if "column" in style.get("flex-direction", "") else {"row"}
    elif display.endswith("grid"):
        columns = count_columns(style.get("grid-template-columns", ""))
        tokens |= {"grid", f"cols-{columns}"} if columns > 1 else set()
    elif display in _TABLE_PARTS and tag not in _TABLE_PARTS[display][1]:
        tokens.add(_TABLE_PARTS[display][0])
    if style.get("position") == "fixed":
        tokens.add("fixed")
    return tokens


def _type(tag: str, style: Style) -> set[str]:
    weight = style.get("font-weight", "")
    signs = {
        "pre": style.get("white-space") in _KEEPS_SPACES,
        "monospace": _MONOSPACE.search(style.get("font-family", "")),
        "noselect": style.get("user-select") == "none",
        "struck": "line-through" in style.get("text-decoration", "")
        and tag not in ("s", "del", "strike"),
        "bold": tag in ("div", "span", "p") and ("bold" in weight or (pixels(weight) or 0) >= 600),
    }
    return {token for token, holds in signs.items() if holds}


def _is_tiny(length: str | None) -> bool:
    size = pixels(length.removesuffix("%")) if length else None
    return size is not None and 0 <= size <= 1


def _is_transparent(style: Style) -> bool:
    return pixels(style.get("opacity", "1").removesuffix("%")) == 0


def _clips(style: Style) -> bool:
    """A box with no height and some padding keeps the shape of a video, and shows it."""
    padded = any(pixels(style.get(side, "0")) != 0 for side in ("padding-top", "padding-bottom"))
    return style.get("overflow", "").endswith(("hidden", "clip")) and not padded


def _is_folded(style: Style) -> bool:
    flat = any(pixels(style.get(name, "")) == 0 for name in ("height", "max-height"))
    return flat and _clips(style) and not _is_tiny(style.get("width"))


def _is_out_of_sight(style: Style) -> bool:
    placed = style.get("position", "static") != "static"
    offsets = ("text-indent", "margin-left", *(("left", "top") if placed else ()))
    return (
        any((pixels(style.get(name, "")) or 0) < _FAR_OFF for name in offsets)
        or (_clips(style) and any(_is_tiny(style.get(name)) for name in ("width", "max-width")))
        or any(_CLIPPED_AWAY.fullmatch(style.get(name, "")) for name in ("clip", "clip-path"))
    )


def _blends_in(style: Style) -> bool:
    ink, paper = style.get("color", ""), style.get("background", "")
    ink, paper = _COLOURS.get(ink, ink), _COLOURS.get(paper, paper)
    if ink == "transparent":
        return "background-clip" not in style
    return ink == paper and ink not in ("", "inherit", "initial", "unset")
