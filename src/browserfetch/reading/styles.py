"""On the plain route, writes what the markup says of appearance as the browser's tokens."""

import re
from functools import lru_cache

from browserfetch.reading.tree import Node, attribute, find, mark

_SCREEN_READER = (
    ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .screen-reader-only, "
    ".element-invisible, .show-for-sr, .a-offscreen, .hidden-visually, .u-visually-hidden"
)
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_TINY = re.compile(r"0*\.?0+(?:[a-z]+|%)?|(?:1|0?\.\d+)p[xt]")
_FAR_OFF = re.compile(r"-(?:(?:\d{4,}|999)(?:\.\d+)?px|\d{3,}r?em)")
_DISPLAYS = {"none": "hidden", "block": "block", "flex": "block", "grid": "block"}
_DISPLAYS["inline"] = "inline"
_COLOURS = {"white": "#fff", "#ffffff": "#fff", "black": "#000", "#000000": "#000"}


def forget_annotations(root: Node) -> None:
    """A page cannot vouch for itself with the browser's tokens."""
    for node in root.css("[data-bf]"):
        del node.attrs["data-bf"]


def annotate(root: Node) -> None:
    for node in root.css("[style]"):
        tokens = _tokens(attribute(node, "style")[:2000])
        if "faint" in tokens and not _may_be_restored(node):
            mark(node, "unseen")
        elif tokens:
            mark(node, tokens)
    for node in find(root, "[hidden], dialog:not([open])"):
        mark(node, "hidden")
    for node in find(root, _SCREEN_READER):
        if "not-sr-only" not in attribute(node, "class").replace("focus:not-sr-only", ""):
            mark(node, "unseen")


def _may_be_restored(node: Node) -> bool:
    """Whether a zero font or opacity is likely undone, by a child's style or by an animation."""
    styled = node.css("[class], [style]")
    return len(styled) > 1 or any(name.startswith("data-") for name in node.attributes)


@lru_cache(maxsize=1024)
def _tokens(style: str) -> str:
    pairs = (part.partition(":") for part in style.lower().replace("!important", "").split(";"))
    said = {name.strip(): value.strip() for name, _, value in pairs}
    get = lambda *names: [said[name] for name in names if name in said]  # noqa: E731
    clipped = "hidden" in get("overflow", "overflow-y") and not get("padding-bottom", "padding-top")
    colour = [_COLOURS.get(value, value) for value in get("color")]
    behind = [_COLOURS.get(value, value) for value in get("background-color", "background")]
    animated = get("transform", "transition", "animation", "will-change", "filter")
    signs = {
        _DISPLAYS.get(said.get("display", ""), ""): True,
        "unseen": any(map(_FAR_OFF.fullmatch, get("left", "top", "text-indent", "margin-left")))
        or (clipped and any(map(_TINY.fullmatch, get("width", "max-width"))))
        or re.fullmatch(r"rect\((?:[01](?:px)?[, ]*){4}\)", said.get("clip", ""))
        or (colour == ["transparent"] and not get("background-clip", "-webkit-background-clip"))
        or (colour and colour == behind[:1] and colour[0] not in ("inherit", "initial", "unset")),
        "faint": any(map(_TINY.fullmatch, get("font-size")))
        or (any(map(_ZERO.fullmatch, get("opacity"))) and not animated),
        "pre": said.get("white-space") in ("pre", "pre-wrap", "break-spaces"),
        "mono": "monospace" in said.get("font-family", ""),
        "fixed": said.get("position") == "fixed",
        "noselect": "none" in get("user-select", "-webkit-user-select"),
    }
    collapsed = clipped and any(map(_ZERO.fullmatch, get("height", "max-height")))
    if collapsed or said.get("visibility") in ("hidden", "collapse"):
        signs["hidden"] = True
    return " ".join(token for token, holds in signs.items() if token and holds)
