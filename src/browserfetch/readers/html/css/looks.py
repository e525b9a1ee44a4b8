"""A rule's declarations, and what those that win on an element say of its look.

Only the few longhand properties that tokens are made from are read.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from browserfetch.readers.html.tree import names
from browserfetch.support.patterns import regex

MAX_BLOCK = 4000

Style = dict[str, str]
Block = frozenset[tuple[str, str]]
"""Declarations, each a property and its value. Many rules differ only in what is not read."""

_LONGHANDS = names(
    "display visibility opacity position left top width height max-width max-height clip clip-path "
    "overflow text-indent white-space font-family font-weight font-size font-style user-select "
    "flex-direction grid-template-columns text-decoration margin-left margin-right padding-left "
    "padding-right padding-top padding-bottom float transform transition animation will-change "
    "filter"
)
_READ = _LONGHANDS | names(
    "margin margin-inline padding padding-inline padding-block font grid grid-template"
)
_COLOURS = names("color background background-clip")
_ALIASES = {
    "overflow-y": "overflow",
    "flex-flow": "flex-direction",
    "text-decoration-line": "text-decoration",
    "animation-name": "animation",
    "transition-duration": "transition",
    "background-color": "background",
    "white-space-collapse": "white-space",
    "margin-inline-start": "margin-left",
    "margin-inline-end": "margin-right",
    "padding-inline-start": "padding-left",
    "padding-inline-end": "padding-right",
}
_SIDES = {
    "": ("top", "right", "bottom", "left"),
    "inline": ("left", "right"),
    "block": ("top", "bottom"),
}
_BOX = regex(r"(margin|padding)(?:-(inline|block))?")
_WORD = regex(r"(?:[^\s()\[]++|\[[^\]]*+\]?|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))++")
_LENGTH = regex(r"(-?\d*\.?\d+)(px|r?em|ch|ex|pt)?")
_PIXELS = {None: 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "ch": 8, "ex": 8}
_MAX_VALUE = 300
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
_SAME_COLOURS = {"white": "#fff", "#ffffff": "#fff", "black": "#000", "#000000": "#000"}
_GAPS = ("margin-left", "margin-right", "padding-left", "padding-right")
_MOVES = ("transform", "transition", "animation", "will-change", "filter")
_FAR_OFF = -900


class Look(NamedTuple):
    """Of one element, whatever stands around it."""

    layout: frozenset[str] = frozenset()
    type: frozenset[str] = frozenset()
    ends: frozenset[str] = frozenset()
    """What it does not take over from its parent."""
    has_items: bool = False
    """Whether it is a flex or grid box, whose children are blocks."""
    sight: str = ""
    """`hidden`, `unseen`, `invisible`, `visible`, `tiny`, `blended`, `transparent`, or empty."""


@lru_cache(maxsize=4096)
def parse_block(text: str, *, colours: bool = False) -> tuple[Block, Block]:
    """The ordinary declarations, and the `!important` ones.

    Colours are read on request, since only one element's own pair of them can be compared.
    """
    styles: tuple[Style, Style] = {}, {}
    for part in text.lower().split(";"):
        name, _, value = part.partition(":")
        name = name.strip().removeprefix("-webkit-")
        name = _ALIASES.get(name, name)
        if name in _READ or (colours and name in _COLOURS):
            value, _, flag = value[:_MAX_VALUE].partition("!")
            if (value := value.strip()) and flag.strip() in ("", "important"):
                styles[bool(flag)].update(_expanded(name, value))
    return frozenset(styles[0].items()), frozenset(styles[1].items())


def _expanded(name: str, value: str) -> list[tuple[str, str]]:
    if box := _BOX.fullmatch(name):
        given = _WORD.findall(value)
        given += given[1:2] if len(given) == 3 else given * 3
        sides = zip(_SIDES[box[2] or ""], given, strict=False)
        return [(each, size) for side, size in sides if (each := f"{box[1]}-{side}") in _LONGHANDS]
    if name == "font":
        weight = re.match(r"(?:[a-z-]+ )*?(bold|[6-9]00) ", value)
        return [("font-family", value), ("font-weight", weight[1] if weight else "normal")]
    if name in ("grid", "grid-template"):
        return [("grid-template-columns", value.partition("/")[2].strip() or "none")]
    return [(name, value)]


def showing(block: Block) -> Block:
    """What is believed of a rule that may not apply: only that it might show an element."""
    return frozenset(
        (name, value)
        for name, value in block
        if (name == "display" and value != "none")
        or (name == "visibility" and value == "visible")
        or (name in ("height", "max-height") and value.strip("0.pxrem%"))
    )


@lru_cache(maxsize=4096)
def look_of(blocks: tuple[Block, ...], tag: str) -> Look | None:
    """Of two declarations for one property, the later wins. None if there is nothing to tell."""
    look = _look({name: value for block in blocks for name, value in block}, tag)
    return look if any(look) else None


@lru_cache(maxsize=4096)
def is_telling(declaration: tuple[str, str]) -> bool:
    """Whether it could give some element a token, if other rules placed and clipped that."""
    style = dict([("position", "absolute"), ("overflow", "hidden"), declaration])
    return any(_look(style, "span")) or any(_look(style, "div"))


def _look(style: Style, tag: str) -> Look:
    layout, type, ends = map(frozenset, (_layout(tag, style), _type(tag, style), _ends(style)))
    has_items = style.get("display", "").endswith(("flex", "grid"))
    return Look(layout, type, ends, has_items, _sight(style))


def _sight(style: Style) -> str:
    visibility = style.get("visibility")
    if style.get("display") == "none" or _is_folded(style):
        return "hidden"
    if _is_out_of_sight(style):
        return "unseen"
    if visibility in ("hidden", "collapse"):
        return "invisible"
    if _blends_in(style):
        return "blended"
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
    elif tag not in _PADDED_TAGS and any(_is_gap(style[side]) for side in _GAPS if side in style):
        tokens.add("apart")
    if display.endswith("flex"):
        tokens |= set() if "column" in style.get("flex-direction", "") else {"row"}
    elif display.endswith("grid"):
        columns = _count_columns(style.get("grid-template-columns", ""))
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
    ink, paper = _SAME_COLOURS.get(ink, ink), _SAME_COLOURS.get(paper, paper)
    if ink == "transparent":
        return "background-clip" not in style
    return ink == paper and ink not in ("", "inherit", "initial", "unset")


@lru_cache(maxsize=1024)
def pixels(length: str) -> float | None:
    """None for what only layout can tell, such as `50%` or `calc(1px + 2vw)`."""
    found = _LENGTH.fullmatch(length) if len(length) < 30 else None
    return float(found[1]) * _PIXELS[found[2]] if found else None


def _is_gap(length: str) -> bool:
    """Whether a margin or padding can be seen. One that names a variable is seldom nothing."""
    if (known := pixels(length)) is not None:
        return known >= 2
    return "var(" in length and not re.search(r"\*\s*(?:-|0\))", length)


def _count_columns(tracks: str) -> int:
    """Of `8rem repeat(2, 1fr)`, three. Zero where the number depends on the room."""
    count = 0
    for track in _WORD.findall(re.sub(r"\[[^\]]*\]?", " ", tracks)):
        if repeated := re.fullmatch(r"repeat\(\s*(\d{1,2})\s*,(.*)\)", track, re.S):
            count += int(repeated[1]) * len(_WORD.findall(repeated[2]))
        elif track.startswith(("repeat(", "var(", "subgrid")):
            return 0
        else:
            count += 1
    return count
