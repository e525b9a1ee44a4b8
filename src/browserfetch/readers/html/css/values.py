"""The declarations of one rule, as the few longhand properties that tokens are made from."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from browserfetch.readers.html.tree import names
from browserfetch.support.patterns import regex

_LONGHANDS = names(
    "display visibility opacity position left top width height max-width max-height clip clip-path "
    "overflow text-indent white-space font-family font-weight font-size user-select flex-direction "
    "grid-template-columns text-decoration margin-left margin-right padding-left padding-right "
    "padding-top padding-bottom float transform transition animation will-change filter "
    "font-style"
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
_IMPORTANT = regex(r"!\s*important")
_LENGTH = regex(r"(-?\d*\.?\d+)(px|r?em|ch|ex|pt)?")
_PIXELS = {None: 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "ch": 8, "ex": 8}
_MAX_VALUE = 300
MAX_BLOCK = 4000


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """One rule's declarations. It is compared by identity, which makes it a cheap key."""

    declarations: tuple[Declaration, ...]
    is_important: bool = False
    """Whether any of them is."""


@lru_cache(maxsize=4096)
def parse_block(text: str, *, colours: bool = False) -> Block | None:
    """Colours are read on request, since only one element's own pair of them can be compared."""
    found = []
    for part in text.lower().split(";"):
        name, _, value = part.partition(":")
        name = name.strip().removeprefix("-webkit-")
        name = _ALIASES.get(name, name)
        if name in _READ or (colours and name in _COLOURS):
            value, important = (
                _IMPORTANT.subn("", value[:_MAX_VALUE]) if "!" in value else (value[:_MAX_VALUE], 0)
            )
            for longhand, each in _expanded(name, value.strip()):
                if each and longhand not in ("margin-top", "margin-bottom"):
                    found.append(Declaration(longhand, each, bool(important)))
    return block_of(tuple(found)) if found else None


@lru_cache(maxsize=4096)
def block_of(declarations: tuple[Declaration, ...]) -> Block:
    """Many rules differ only in what is not read here, and so share a block."""
    return Block(declarations, any(each.important for each in declarations))


def showing(block: Block | None) -> Block | None:
    """What is believed of a rule that may not apply: only that it might show an element."""
    said = tuple(
        each
        for each in (block.declarations if block else ())
        if (each.name == "display" and each.value != "none")
        or (each.name == "visibility" and each.value == "visible")
        or (each.name in ("height", "max-height") and each.value.strip("0.pxrem%"))
    )
    return block_of(said) if said else None


def _expanded(name: str, value: str) -> list[tuple[str, str]]:
    if box := _BOX.fullmatch(name):
        given = _WORD.findall(value)
        given += given[1:2] if len(given) == 3 else given * 3
        sides = zip(_SIDES[box[2] or ""], given, strict=False)
        return [(f"{box[1]}-{side}", length) for side, length in sides]
    if name == "font":
        weight = re.match(r"(?:[a-z-]+ )*?(bold|[6-9]00) ", value)
        return [("font-family", value), ("font-weight", weight[1] if weight else "normal")]
    if name in ("grid", "grid-template"):
        return [("grid-template-columns", value.partition("/")[2].strip() or "none")]
    return [(name, value)]


@lru_cache(maxsize=1024)
def pixels(length: str) -> float | None:
    """None for what only layout can tell, such as `50%` or `calc(1px + 2vw)`."""
    found = _LENGTH.fullmatch(length) if len(length) < 30 else None
    return float(found[1]) * _PIXELS[found[2]] if found else None


def is_gap(length: str) -> bool:
    """Whether a margin or padding can be seen. One that names a variable is seldom nothing."""
    if (known := pixels(length)) is not None:
        return known >= 2
    return "var(" in length and not re.search(r"\*\s*(?:-|0\))", length)


def count_columns(tracks: str) -> int:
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
