"""Takes a selector apart: its compounds, the names that they need, and its specificity."""

import re
import sys
from functools import lru_cache
from typing import NamedTuple

MAX_SELECTOR = 400
MAX_COMPOUNDS = 16

_ESCAPE = r"\\(?:[0-9a-fA-F]{1,6} ?|.)"
_NAME = rf"(?:[\w-]++|[^\x00-\x7f]|{_ESCAPE})++"
_BRACKETS = r"""\[(?:[^\]\["']++|"[^"]*+"|'[^']*+')*+\]"""
_PARENS = r"\((?:[^()\\]++|\\.)*+\)"
for _ in range(3):
    _PARENS = rf"\((?:[^()\\]++|\\.|{_PARENS})*+\)"
_ITEM = re.compile(rf"(?:[^,(\[\\]++|\\.|{_BRACKETS}|{_PARENS})++", re.S)
_COMPOUND = re.compile(rf"([\s>+~]*+)((?:[^\s>+~(\[\\]++|{_ESCAPE}|{_BRACKETS}|{_PARENS})++)")
_SIMPLE = re.compile(rf"([.#]|::?|)({_NAME})({_PARENS})?|{_BRACKETS}")
_PLAIN_END = re.compile(r"(?:^|[ >+~])[a-z0-9]*+([.#][\w-]++)[\w.:-]*+$")
_PSEUDO_ELEMENTS = ("before", "after", "first-line", "first-letter")
# Nobody points at a page that is fetched.
_POINTED_AT = re.compile(r"(?<!\\):(?:hover|focus(?:-within|-visible)?|active|visited|target)\b")


class Compound(NamedTuple):
    """`li.done[title]` in `ul > li.done[title]`."""

    combinator: str
    """What joins it to the compound before: a space, `>`, `+` or `~`."""
    names: tuple[str, ...]
    """Its tag, `.class` and `#id`."""
    query: str
    """All of it, if it asks for more than those names. Otherwise empty."""


class Selector(NamedTuple):
    compounds: tuple[Compound, ...]
    specificity: int
    needs: frozenset[str]
    """The names of all its compounds."""


def split_list(selectors: str) -> list[str]:
    if "," not in selectors:
        return [selectors]
    if len(selectors) > 50 * MAX_SELECTOR:
        return []
    return [each.strip() for each in _ITEM.findall(selectors)]


def key_of(selector: str) -> str:
    """One name that every match has, or `*`."""
    if "\\" not in selector and (plain := _PLAIN_END.search(selector)):
        return plain[1]
    compounds = _COMPOUND.findall(selector)
    names = _names(compounds[-1][1]) if compounds else ()
    return next((name for name in names if name[0] in ".#"), names[0] if names else "*")


@lru_cache(maxsize=4096)
def parse_selector(selector: str) -> Selector | None:
    """None for one that styles no element, such as `a::after`."""
    compounds = []
    pieces = _COMPOUND.findall(selector)
    if not 0 < len(pieces) <= MAX_COMPOUNDS or "".join(map("".join, pieces)) != selector:
        return None
    for combinator, text in pieces:
        parts = _SIMPLE.findall(text)
        if any(sign == "::" or (sign == ":" and n in _PSEUDO_ELEMENTS) for sign, n, _ in parts):
            return None
        names = _names(text)
        query = "" if len(names) == len(parts) else _POINTED_AT.sub(":not(*)", text)
        compounds.append(Compound(combinator.strip() or " ", names, query))
    needs = frozenset(name for each in compounds for name in each.names)
    return Selector(tuple(compounds), _specificity(selector), needs)


def _names(compound: str) -> tuple[str, ...]:
    return tuple(
        sign + re.sub(_ESCAPE, _unescaped, name if sign else name.lower())
        for sign, name, _ in _SIMPLE.findall(compound)
        if name and not sign.startswith(":")
    )


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return chr(min(int(escape[0][1:], 16), sys.maxunicode))
    except ValueError:
        return escape[0][1:]


def _specificity(selector: str) -> int:
    total = 0
    for sign, name, arguments in _SIMPLE.findall(selector):
        if sign == ":" and name in ("is", "not", "has"):
            total += max(map(_specificity, split_list(arguments[1:-1])), default=0)
        elif sign != ":" or name != "where":
            total += 1 << 20 if sign == "#" else 1 << 10 if sign or not name else 1
    return total
