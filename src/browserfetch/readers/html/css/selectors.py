"""Takes a selector apart: what it asks of an element, and of those that stand before that."""

import re
import sys
from functools import lru_cache
from typing import NamedTuple

from browserfetch.support.patterns import regex

MAX_SELECTOR = 400
MAX_COMPOUNDS = 16

_ESCAPE = r"\\(?:[0-9a-fA-F]{1,6} ?|.)"
_BRACKETS = r"""\[(?:[^\]\["']++|"[^"]*+"|'[^']*+')*+\]"""
_PARENS = r"\((?:[^()\\]++|\\.)*+\)"
for _ in range(3):
    _PARENS = rf"\((?:[^()\\]++|\\.|{_PARENS})*+\)"
_ITEM = regex(rf"(?:[^,(\[\\]++|\\.|{_BRACKETS}|{_PARENS})++", re.S)
_COMPOUND = regex(rf"([\s>+~]*+)((?:[^\s>+~(\[\\]++|{_ESCAPE}|{_BRACKETS}|{_PARENS})++)")
_SIMPLE = regex(rf"([.#]|::?|)((?:[\w-]++|[^\x00-\x7f]|{_ESCAPE})++)({_PARENS})?|({_BRACKETS})")
_ATTRIBUTE = regex(
    r"""\[\s*([a-z][a-z\d_-]*)\s*(?:([*^$~|]?=)\s*(?:"([^"\\]*)"|'([^'\\]*)'|([\w-]+))\s*(i?)\s*)?]"""
)
_ESCAPES = regex(_ESCAPE)
_CASELESS = ("type", "rel", "lang", "dir", "method")
_PLAIN_END = regex(r"(?:[^ >+~\\]*+[ >+~])*+[a-z0-9]*+([.#][\w-]++)[\w.:-]*+")
_NAMED = regex(r"[.#][\w-]+")
_HAS_TAG = regex(r"\A\(>? ?([a-z]+)\)\Z")
_PSEUDO_ELEMENTS = ("before", "after", "first-line", "first-letter")
# Nobody points at a page that is fetched.
_POINTED_AT = regex(r"(?<!\\):(?:hover|focus(?:-within|-visible)?|active|visited|target)\b")
_ID, _CLASS, _TAG = 1 << 20, 1 << 10, 1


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


class Selector(NamedTuple):
    """Of `ul > li.done[title]`, the first three fields describe `li.done[title]`."""

    names: tuple[str, ...]
    """Its tag, `.class` and `#id`."""
    tests: tuple[Attribute | AnyOf, ...]
    query: str
    """All of it, if it has a part that only the parser's engine can judge."""
    specificity: int
    needs: frozenset[str]
    """What a page must have for any match, spelled as in `Index.names`."""
    text: str
    before: "Selector | None" = None
    combinator: str = ""
    """How a match stands to one of `before`: a space, `>`, `+` or `~`."""

    def loosened(self) -> "Selector":
        """One that asks only for names, and so matches all that this might."""
        before = self.before and self.before.loosened()
        return self._replace(tests=(), query="", text=f"?{self.text}", before=before)


def split_list(selectors: str) -> list[str]:
    if "," not in selectors:
        return [selectors.strip()]
    if len(selectors) > 50 * MAX_SELECTOR:
        return []
    return [each.strip() for each in _ITEM.findall(selectors)]


def key_of(selector: str) -> str:
    """One of the selector's `needs` that every match has itself, or `*`."""
    if plain := _PLAIN_END.fullmatch(selector):
        return plain[1]
    compounds = _COMPOUND.findall(selector)
    key = "*"
    for sign, name, _, brackets in _SIMPLE.findall(compounds[-1][1]) if compounds else ():
        if sign in (".", "#"):
            return _name(sign, name)
        if key == "*" and name and not sign:
            key = _name(sign, name)
        elif key == "*" and (test := _ATTRIBUTE.fullmatch(brackets)):
            key = f"[{test[1]}"
    return key


@lru_cache(maxsize=8192)
def plain_names(selector: str) -> frozenset[str]:
    """Some of the classes and ids that a match needs, found without taking the selector apart."""
    start = selector.partition("(")[0].partition("[")[0]
    return frozenset(_NAMED.findall(start) if start.isascii() and "\\" not in start else ())


@lru_cache(maxsize=1024)
def parse_list(selectors: str) -> tuple[Selector, ...]:
    """Empty if one of them cannot be taken apart."""
    parsed = [*map(parse_selector, split_list(selectors))]
    return tuple(filter(None, parsed)) if all(parsed) else ()


@lru_cache(maxsize=8192)
def parse_selector(text: str) -> Selector | None:
    """None for one that styles no element, such as `a::after`."""
    pieces = _COMPOUND.findall(text)
    if not 0 < len(pieces) <= MAX_COMPOUNDS or "".join(map("".join, pieces)) != text:
        return None
    combinator, last = pieces[-1]
    if len(pieces) == 1:
        return _compound(last)
    before, own = parse_selector(text[: -len(combinator + last)]), parse_selector(last)
    if before is None or own is None:
        return None
    specificity, needs = before.specificity + own.specificity, before.needs | own.needs
    return Selector(*own[:3], specificity, needs, text, before, combinator.strip() or " ")


def _compound(text: str) -> Selector | None:
    names: list[str] = []
    needs: list[str] = []
    tests: list[Attribute | AnyOf] = []
    specificity, is_judged = 0, True
    for sign, name, arguments, brackets in _SIMPLE.findall(text):
        if sign == "::" or (sign == ":" and name in _PSEUDO_ELEMENTS):
            return None
        if name and sign != ":":
            names.append(_name(sign, name))
            specificity += _ID if sign == "#" else _CLASS if sign else _TAG
            continue
        inner = parse_list(arguments[1:-1]) if name in ("is", "where", "not", "has") else ()
        if name != "where":
            specificity += max([each.specificity for each in inner], default=_CLASS)
        if found := _ATTRIBUTE.fullmatch(brackets):
            value = found[3] or found[4] or found[5] or ""
            is_caseless = bool(found[6]) or found[1] in _CASELESS
            value = value.lower() if is_caseless else value
            tests.append(Attribute(found[1], found[2] or "", value, is_caseless))
            needs.append(f"[{found[1]}")
        elif inner and name != "has":
            tests.append(AnyOf(inner, name == "not"))
        elif _POINTED_AT.fullmatch(sign + name):
            needs.append(sign + name)  # No page has it.
        else:
            is_judged = False
            needs += _HAS_TAG.findall(arguments) if name == "has" else []
    tests.sort(key=_breadth)
    query = "" if is_judged else _POINTED_AT.sub(":not(*)", text)
    return Selector(tuple(names), tuple(tests), query, specificity, frozenset(names + needs), text)


def _breadth(test: Attribute | AnyOf) -> int:
    """Tests that few elements pass are made first, which leaves the others little to do."""
    if isinstance(test, Attribute):
        return 0
    return 3 if test.negated else 1 if test.selectors[0].specificity >= _CLASS else 2


def _name(sign: str, name: str) -> str:
    return sign + _ESCAPES.sub(_unescaped, name if sign else name.lower())


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return chr(min(int(escape[0][1:], 16), sys.maxunicode))
    except ValueError:
        return escape[0][1:]
