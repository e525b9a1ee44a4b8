"""On the plain route, writes what the markup says of appearance as the browser's tokens."""

import re
from functools import lru_cache, partial

from browserfetch.reading.html.tree import Node, attribute, children, find, mark, names, words

_SCREEN_READER = names(
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr "
    "element-invisible hidden-visually u-visually-hidden"
)
_ZERO = re.compile(r"(?:0*+\.)?0++(?:[a-z]+|%)?")
_TINY = re.compile(rf"{_ZERO.pattern}|(?:1|0?\.\d+)p[xt]")
_FAR_OFF = re.compile(r"-(?:(?:\d{4,}|999)(?:\.\d+)?px|\d{3,}r?em)")
_DISPLAYS = {
    "none": "hidden",
    "block": "block",
    "flex": "block",
    "grid": "block",
    "inline": "inline",
}
_COLOURS = {"white": "#fff", "#ffffff": "#fff", "black": "#000", "#000000": "#000"}


def forget_annotations(root: Node) -> None:
    """A page cannot vouch for itself with the browser's tokens."""
    for node in root.css("[data-bf]"):
        del node.attrs["data-bf"]


def annotate(root: Node) -> None:
    for node in root.css("[style]:not([style^='--shiki'])"):
        tokens = _tokens(attribute(node, "style")[:2000])
        if "faint" in tokens and not _may_be_restored(node):
            mark(node, "unseen")
        elif tokens:
            mark(node, tokens)
    for node in find(root, "[hidden], dialog:not([open])"):
        mark(node, "hidden")
    _uncloak(root)
    for node in root.css("[class]:not([class=line])"):
        if token := _token_of_classes(attribute(node, "class")):
            _mark_by_class(node, token)


@lru_cache(maxsize=1024)
def _token_of_classes(classes: str) -> str:
    """Utility classes that mean the same on every site."""
    given = set(classes.split())
    if given & _SCREEN_READER and not any(name.endswith("d:not-sr-only") for name in given):
        return "unseen"
    if given & {"flex", "inline-flex", "d-flex"}:
        return "column" if given & {"flex-col", "flex-column"} else "row"
    return "block" if given & {"block", "d-block"} else ""


def _mark_by_class(node: Node, token: str) -> None:
    if token in ("unseen", "row") or (token == "block" and node.tag == "span"):
        mark(node, token)
    elif token == "column":
        for child in children(node):
            mark(child, "block")


def _uncloak(root: Node) -> None:
    """Some frameworks hide the whole page until its scripts have run."""
    wrappers = root.css("body > [style][data-bf~=hidden], body > * > [style][data-bf~=hidden]")
    for node in wrappers[:20]:
        if node.css_first("main, h1") and len(words(node)) > 0.98 * len(words(root)):
            mark(node, "revealed")


def _may_be_restored(node: Node) -> bool:
    """Whether a zero font or opacity is likely undone, by a child's style or by an animation."""
    styled = node.css("[class], [style]")
    return len(styled) > 1 or any(name.startswith("data-") for name in node.attributes)


def _values(said: dict[str, str], *properties: str) -> list[str]:
    return [said[name] for name in properties if name in said]


@lru_cache(maxsize=1024)
def _tokens(style: str) -> str:
    pairs = (part.partition(":") for part in style.lower().replace("!important", "").split(";"))
    said = {name.strip(): value.strip() for name, _, value in pairs}
    get = partial(_values, said)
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
        "row": said.get("display") == "flex" and "column" not in said.get("flex-direction", ""),
        "pre": said.get("white-space") in ("pre", "pre-wrap", "break-spaces"),
        "mono": "monospace" in said.get("font-family", ""),
        "fixed": said.get("position") == "fixed",
        "noselect": "none" in get("user-select", "-webkit-user-select"),
    }
    collapsed = clipped and any(map(_ZERO.fullmatch, get("height", "max-height")))
    if collapsed or said.get("visibility") in ("hidden", "collapse"):
        signs["hidden"] = True
    return " ".join(token for token, holds in signs.items() if token and holds)
