"""What one element's winning declarations say of it, whatever stands around it."""

from dataclasses import dataclass
from functools import lru_cache

from browserfetch.readers.html.css.values import Block, count_columns, is_gap, pixels
from browserfetch.readers.html.tree import names
from browserfetch.support.patterns import regex

Style = dict[str, str]

BLOCK_TAGS = names(
    "html body address article aside blockquote caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu "
    "nav ol p pre search section summary table tbody td tfoot th thead tr ul"
)
_PADDED_TAGS = names("code kbd samp tt var mark sub sup")
_TABLE_PARTS = {
    "table": ("as-table", ("table",)),
    "inline-table": ("as-table", ("table",)),
    "table-row": ("as-row", ("tr",)),
    "table-cell": ("as-cell", ("td", "th")),
}
_BLOCK_DISPLAY = regex(r"block|flex|grid|flow-root|list-item|table|-webkit-(?:box|flex)")
_KEEPS_SPACES = ("pre", "pre-wrap", "break-spaces", "preserve")
_MONOSPACE = regex(r"mono|courier|consolas|menlo|var\([^)]*code")
_ICON_FONT = regex(r"[^,]*(?:icons?\b|symbols\b)")
_CLIPPED_AWAY = regex(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)")
_COLOURS = {"white": "#fff", "#ffffff": "#fff", "black": "#000", "#000000": "#000"}
_SIDES = ("margin-left", "margin-right", "padding-left", "padding-right")
_SIZES = names("width max-width height max-height font-size")
_MOVES = ("transform", "transition", "animation", "will-change", "filter")
_FAR_OFF = -900


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    layout: frozenset[str]
    type: frozenset[str]
    ends: frozenset[str]
    """What it does not take over from its parent."""
    has_items: bool
    """Whether it is a flex or grid box, whose children are blocks."""
    sight: str
    """`hidden`, `unseen`, `invisible`, `visible`, `tiny`, `transparent`, or empty."""


@lru_cache(maxsize=4096)
def look_of(blocks: tuple[Block, ...], tag: str) -> Look:
    """Of two declarations for one property, the later wins."""
    style = {name: value for block in blocks for name, value, _ in block.declarations}
    has_items = style.get("display", "").endswith(("flex", "grid"))
    parts = (_layout(tag, style), _type(tag, style), _ends(style))
    return _shared(*map(frozenset, parts), has_items, _sight(style))


_shared = lru_cache(maxsize=1024)(Look)


@lru_cache(maxsize=8192)
def is_telling(block: Block, tag: str) -> bool:
    """Whether it could give such an element a token, alone or with other rules."""
    style = {name: value for name, value, _ in block.declarations}
    return _tells_of_any(block) or bool(_layout(tag, style) or _type(tag, style))


@lru_cache(maxsize=4096)
def _tells_of_any(block: Block) -> bool:
    style = {name: value for name, value, _ in block.declarations}
    return (
        style.get("display", "").endswith(("none", "flex", "grid"))
        or "visibility" in style
        or any(_is_tiny(style[name]) for name in style.keys() & _SIZES)
        or _is_transparent(style)
        or bool(_ends(style))
        or _is_out_of_sight({"position": "absolute"} | style)
    )


def _sight(style: Style) -> str:
    visibility = style.get("visibility")
    if style.get("display") == "none" or _is_folded(style):
        return "hidden"
    if _is_out_of_sight(style) or _blends_in(style):
        return "unseen"
    if visibility in ("hidden", "collapse"):
        return "invisible"
    if _is_tiny(style.get("font-size")):
        return "tiny"
    if _is_transparent(style) and all(style.get(name, "none") == "none" for name in _MOVES):
        return "transparent"
    return "visible" if visibility == "visible" else ""


def _layout(tag: str, style: Style) -> set[str]:
    display, tokens = style.get("display", ""), set()
    is_inline = display.startswith("inline") and style.get("float", "none") == "none"
    if tag in BLOCK_TAGS:
        tokens |= {"inline"} if is_inline else set()
    elif _BLOCK_DISPLAY.match(display) or style.get("float") in ("left", "right"):
        tokens.add("block")
    elif tag not in _PADDED_TAGS and any(is_gap(style[side]) for side in _SIDES if side in style):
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
        "icon-font": _ICON_FONT.match(style.get("font-family", "")),
        "noselect": style.get("user-select") == "none",
        "struck": "line-through" in style.get("text-decoration", "")
        and tag not in ("s", "del", "strike"),
        "italic": tag in ("div", "span", "p") and style.get("font-style") in ("italic", "oblique"),
        "bold": tag in ("div", "span", "p") and ("bold" in weight or (pixels(weight) or 0) >= 600),
    }
    return {token for token, holds in signs.items() if holds}


def _ends(style: Style) -> set[str]:
    font = style.get("font-family", "inherit")
    # A variable may name any font.
    is_other = not (font in ("inherit", "unset") or "var(" in font or _MONOSPACE.search(font))
    ended = {"monospace", "mono"} if is_other else set()
    return ended | {"pre"} if style.get("white-space") in ("normal", "nowrap") else ended


def _is_tiny(length: str | None) -> bool:
    size = pixels(length.removesuffix("%")) if length else None
    return size is not None and 0 <= size <= 1


def _is_transparent(style: Style) -> bool:
    return "opacity" in style and pixels(style["opacity"].removesuffix("%")) == 0


def _clips(style: Style) -> bool:
    """A box with no height and some padding keeps the shape of a video, and shows it."""
    return style.get("overflow", "").endswith(("hidden", "clip")) and all(
        pixels(style.get(side, "0")) == 0 for side in ("padding-top", "padding-bottom")
    )


def _is_folded(style: Style) -> bool:
    if not _clips(style) or _is_tiny(style.get("width")):
        return False
    return any(pixels(style.get(name, "")) == 0 for name in ("height", "max-height"))


def _is_out_of_sight(style: Style) -> bool:
    placed = style.get("position", "static") != "static"
    offsets = ("text-indent", "margin-left", *(("left", "top") if placed else ()))
    return (
        any((pixels(style[name]) or 0) < _FAR_OFF for name in offsets if name in style)
        or (_clips(style) and any(_is_tiny(style.get(name)) for name in ("width", "max-width")))
        or any(map(_CLIPPED_AWAY.fullmatch, filter(None, map(style.get, ("clip", "clip-path")))))
    )


def _blends_in(style: Style) -> bool:
    ink, paper = style.get("color", ""), style.get("background", "")
    ink, paper = _COLOURS.get(ink, ink), _COLOURS.get(paper, paper)
    if ink == "transparent":
        return "background-clip" not in style
    return ink == paper and ink not in ("", "inherit", "initial", "unset")
