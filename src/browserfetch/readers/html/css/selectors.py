"""Takes a selector apart: its compounds, the names that they need, and its specificity."""

import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from browserfetch.support.patterns import regex

MAX_SELECTOR = 400
MAX_COMPOUNDS = 16

_ESCAPE = r"\\(?:[0-9a-fA-F]{1,6} ?|.)"
_NAME = rf"(?:[\w-]++|[^\x00-\x7f]|{_ESCAPE})++"
_BRACKETS = r"""\[(?:[^\]\["']++|"[^"]*+"|'[^']*+')*+\]"""
_PARENS = r"\((?:[^()\\]++|\\.)*+\)"
for _ in range(3):
    _PARENS = rf"\((?:[^()\\]++|\\.|{_PARENS})*+\)"
_ITEM = regex(rf"(?:[^,(\[\\]++|\\.|{_BRACKETS}|{_PARENS})++", re.S)
_COMPOUND = regex(rf"([\s>+~]*+)((?:[^\s>+~(\[\\]++|{_ESCAPE}|{_BRACKETS}|{_PARENS})++)")
_SIMPLE = regex(rf"([.#]|::?|)({_NAME})({_PARENS})?|({_BRACKETS})")
_ATTRIBUTE = regex(
    r"""\[\s*([a-z][a-z\d_-]*)\s*(?:([*^$~|]?=)\s*(?:"([^"\\]*)"|'([^'\\]*)'|([\w-]+))\s*(i?)\s*)?]"""
)
_ESCAPES = regex(_ESCAPE)
_CASELESS = ("type", "rel", "lang", "dir", "method")
_PLAIN_END = regex(r"(?:^|[ >+~])[a-z0-9]*+([.#][\w-]++)[\w.:-]*+$")
_NAMED = regex(r"[.#][\w-]+")
_HAS_TAG = regex(r"[^(]*:has\(>? ?([a-z]+)\)")
_LISTS = ("is", "where", "not")
_PSEUDO_ELEMENTS = ("before", "after", "first-line", "first-letter")
# Nobody points at a page that is fetched.
_POINTED_AT = regex(r"(?<!\\):(?:hover|focus(?:-within|-visible)?|active|visited|target)\b")


class Attribute(NamedTuple):
    """`[rel~=next i]`"""

    name: str
    operator: str
    value: str
    ignores_case: bool


class AnyOf(NamedTuple):
    """`:is()` and `:where()`, or `:not()` if it is negated."""

    selectors: tuple["Selector", ...]
    negated: bool


@dataclass(frozen=True, slots=True, eq=False)
class Compound:
    """`li.done[title]` in `ul > li.done[title]`."""

    names: tuple[str, ...]
    """Its tag, `.class` and `#id`."""
    tests: tuple[Attribute | AnyOf, ...] = ()
    query: str = ""
    """All of it, if it has a part that only the parser's engine can judge."""
    specificity: int = 0
    needs: tuple[str, ...] = ()
    """Its attributes, each as `[name`, and the tag that a simple `:has()` asks for."""


class Selector(NamedTuple):
    compounds: tuple[Compound, ...]
    combinators: tuple[str, ...]
    """Between each two compounds: a space, `>`, `+` or `~`."""
    specificity: int
    needs: frozenset[str]
    """The names and attributes of all its compounds."""


def split_list(selectors: str) -> list[str]:
    if "," not in selectors:
        return [selectors]
    if len(selectors) > 50 * MAX_SELECTOR:
        return []
    return [each.strip() for each in _ITEM.findall(selectors)]


def key_of(selector: str) -> str:
    """One name that every match has, or `*`."""
    if _NAMED.fullmatch(selector):
        return selector
    if "\\" not in selector and (plain := _PLAIN_END.search(selector)):
        return plain[1]
    compounds = _COMPOUND.findall(selector)
    names = _names(compounds[-1][1]) if compounds else ()
    return next((name for name in names if name[0] in ".#"), names[0] if names else "*")


@lru_cache(maxsize=8192)
def plain_names(selector: str) -> frozenset[str]:
    """Some of the classes and ids that a match needs, found without taking the selector apart."""
    start = selector.partition("(")[0].partition("[")[0]
    return frozenset(_NAMED.findall(start) if start.isascii() and "\\" not in start else ())


@lru_cache(maxsize=1024)
def parse_list(selectors: str) -> tuple[Selector, ...] | None:
    """None if one of them cannot be taken apart."""
    parsed = [parse_selector(each.strip()) for each in split_list(selectors)]
    known = tuple(filter(None, parsed))
    return known if parsed and len(known) == len(parsed) else None


@lru_cache(maxsize=4096)
def parse_selector(selector: str) -> Selector | None:
    """None for one that styles no element, such as `a::after`."""
    pieces = _COMPOUND.findall(selector)
    if not 0 < len(pieces) <= MAX_COMPOUNDS or "".join(map("".join, pieces)) != selector:
        return None
    compounds = tuple(filter(None, [_compound(text) for _, text in pieces]))
    if len(compounds) < len(pieces):
        return None
    return Selector(
        compounds,
        tuple([combinator.strip() or " " for combinator, _ in pieces[1:]]),
        sum([each.specificity for each in compounds]),
        frozenset([name for each in compounds for name in (*each.names, *each.needs)]),
    )


@lru_cache(maxsize=4096)
def _compound(text: str) -> Compound | None:
    if text[0] == "." and _NAMED.fullmatch(text):
        return Compound((text,), specificity=1 << 10)
    tests: list[Attribute | AnyOf] = []
    query = ""
    judged = _POINTED_AT.sub(":not(*)", text)
    for sign, name, arguments, brackets in _SIMPLE.findall(judged):
        if sign == "::" or (sign == ":" and name in _PSEUDO_ELEMENTS):
            return None
        if brackets and (found := _ATTRIBUTE.fullmatch(brackets)):
            value = found[3] or found[4] or found[5] or ""
            is_caseless = bool(found[6]) or found[1] in _CASELESS
            value = value.lower() if is_caseless else value
            tests.append(Attribute(found[1], found[2] or "", value, is_caseless))
        elif sign == ":" and name in _LISTS and (inner := parse_list(arguments[1:-1])):
            tests.append(AnyOf(inner, name == "not"))
        elif brackets or sign == ":":
            query = judged
    tests.sort(key=_breadth)
    needed = tuple([f"[{test.name}" for test in tests if isinstance(test, Attribute)])
    needed += held.groups() if query and (held := _HAS_TAG.fullmatch(text)) else ()
    return Compound(_names(text), tuple(tests), query, _specificity(text), needed)


def _breadth(test: Attribute | AnyOf) -> int:
    """Tests that few elements pass are made first, which leaves the others little to do."""
    if isinstance(test, Attribute):
        return 0
    return 3 if test.negated else 1 if test.selectors[0].specificity >= 1 << 10 else 2


def _names(compound: str) -> tuple[str, ...]:
    return tuple(
        sign + _ESCAPES.sub(_unescaped, name if sign else name.lower())
        for sign, name, _, _ in _SIMPLE.findall(compound)
        if name and not sign.startswith(":")
    )


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return chr(min(int(escape[0][1:], 16), sys.maxunicode))
    except ValueError:
        return escape[0][1:]


def _specificity(selector: str) -> int:
    total = 0
    for sign, name, arguments, _ in _SIMPLE.findall(selector):
        if sign == ":" and name in ("is", "not", "has"):
            total += max(map(_specificity, split_list(arguments[1:-1])), default=0)
        elif sign != ":" or name != "where":
            total += 1 << 20 if sign == "#" else 1 << 10 if sign or not name else 1
    return total
