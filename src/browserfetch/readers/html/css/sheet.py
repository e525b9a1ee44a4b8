"""Splits a style sheet into rules, filed by the name that an element needs in order to match.

A site's sheets are often larger than its pages, and a page uses few of their rules. So this only
finds the braces. A rule's selector and declarations are parsed when an element might match it.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from browserfetch.readers.html.css.media import applies
from browserfetch.readers.html.css.selectors import (
    MAX_SELECTOR,
    Selector,
    key_of,
    parse_selector,
    split_list,
)
from browserfetch.readers.html.css.values import MAX_BLOCK, Block, parse_block, showing
from browserfetch.support import memos

MAX_NESTING = 16
MAX_NESTED_SELECTORS = 32
MAX_RULES = 40_000

_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_URL = r"""url\((?!\s*+["'])[^)]*+\)?"""
_COMMENT = re.compile(rf"({_STRING}|{_URL}|\\.)|/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_PIECE = re.compile(rf"""((?:[^{{}}"'\\]++|{_STRING}|\\.?)*+)([{{}}]|\Z)""", re.S)
_STATEMENT = re.compile(rf"""(?:[^;"'\\u]++|{_STRING}|{_URL}|\\.?|u)++""", re.S)
_IMPORT = re.compile(
    r"""@import\s*+(?:url\(\s*+)?["']?([^"')]++)["']?\s*+\)?\s*+"""
    r"(layer(?:\(([^)]*+)\))?)?\s*+(?:supports\((?:[^()]|\([^()]*+\))*+\))?(.*)",
    re.I | re.S,
)
_AT_RULE = re.compile(r"@([\w-]*)(.*)", re.S)
_OF_INTEREST = re.compile(
    "display|visib|opac|posit|left|top|width|height|clip|overf|text-[di]|white-|font|select|flex-"
    "|grid|margin|padding|float|trans|anim"
)

Layer = tuple[str, ...]
"""The names from the outermost cascade layer inwards. Empty outside any layer."""


class Rule(NamedTuple):
    selector: str
    block: str
    order: int
    layer: Layer
    certain: bool
    """False under a condition that only a browser can judge, such as `@container`."""


class Import(NamedTuple):
    address: str
    layer: Layer


@dataclass
class Sheet:
    size: int
    rules: dict[str, list[Rule]] = field(default_factory=lambda: defaultdict(list))
    imports: list[Import] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    """In the order in which they are first named."""
    _compiled: dict[str, list[tuple[Rule, Selector, Block]]] = field(default_factory=dict)

    def compiled(self, key: str) -> list[tuple[Rule, Selector, Block]]:
        """The rules under a name, parsed. They are kept for the other pages that use the sheet."""
        if (found := self._compiled.get(key)) is None:
            found = []
            for rule in self.rules[key]:
                block = parse_block(rule.block)
                block = block if rule.certain else showing(block)
                if block and (selector := parse_selector(rule.selector)):
                    found.append((rule, selector, block))
            self._compiled[key] = found
        return found


class _Scope(NamedTuple):
    selectors: tuple[str, ...] = ()
    layer: Layer = ()
    holds: bool | None = True


def parse_sheet(css: str) -> Sheet:
    """The result is remembered for the site's next page."""
    remembered = memos.current.get()
    sheet: Sheet | None = remembered.get(css)
    if sheet is None:
        sheet = _parse(css)
        rules = sum(map(len, sheet.rules.values()))
        remembered.put(css, sheet, 2 * sys.getsizeof(css) + 600 * rules + 500)
    return sheet


def _parse(css: str) -> Sheet:
    sheet, count = Sheet(len(css)), 0
    for scope, block in _blocks(css, sheet):
        if len(block) <= MAX_BLOCK and _OF_INTEREST.search(block.lower()):
            for selector in scope.selectors:
                count += 1
                rule = Rule(selector, block, count, scope.layer, scope.holds is True)
                sheet.rules[key_of(selector)].append(rule)
        if count > MAX_RULES:  # The rest may undo any of these.
            return Sheet(len(css))
    sheet.rules = dict(sheet.rules)
    return sheet


def _blocks(css: str, sheet: Sheet) -> Iterator[tuple[_Scope, str]]:
    """Each run of declarations that may apply. Imports and layers are noted in `sheet`."""
    if "/*" in css or "<!--" in css:
        css = _COMMENT.sub(lambda found: found[1] or "", css)
    scopes, skipped = [_Scope()], 0
    for piece in _PIECE.finditer(css):
        text, brace = piece.groups()
        if skipped:
            skipped += 1 if brace == "{" else -1
            continue
        scope, prelude = scopes[-1], ""
        if brace == "{":
            text, prelude = _before_prelude(text)
        if text and scope.selectors:
            yield scope, text
        elif "@" in text:
            _note_statements(text, scope, sheet)
        if brace == "{":
            inner = _enter(scope, prelude.strip(), sheet) if len(scopes) < MAX_NESTING else None
            if inner is None or inner.holds is False:
                skipped = 1
            else:
                scopes.append(inner)
        elif len(scopes) > 1:
            scopes.pop()


def _before_prelude(text: str) -> tuple[str, str]:
    if ";" not in text:
        return "", text
    *statements, prelude = _STATEMENT.findall(text + " ")
    return ";".join(statements), prelude


def _note_statements(text: str, scope: _Scope, sheet: Sheet) -> None:
    for statement in map(str.strip, _STATEMENT.findall(text)):
        if statement.startswith("@layer"):
            listed = statement.removeprefix("@layer").split(",")
            sheet.layers += [_layer(scope.layer, name) for name in listed]
        elif (found := _IMPORT.match(statement)) and applies(found[4]):
            layer = _layer((), found[3] or found[1]) if found[2] else ()
            sheet.imports.append(Import(found[1].strip(), layer))
            sheet.layers.append(layer)


def _layer(outer: Layer, name: str) -> Layer:
    return (*outer, *name.strip().split(".", MAX_NESTING))[:MAX_NESTING]


def _enter(scope: _Scope, prelude: str, sheet: Sheet) -> _Scope | None:
    """The scope inside a block. None for one with no rules for elements, such as `@keyframes`."""
    if not (at_rule := _AT_RULE.match(prelude)):
        selectors = split_list(prelude)
        if len(scope.selectors) * len(selectors) > MAX_NESTED_SELECTORS:
            return None
        if scope.selectors:
            selectors = [each for inner in selectors for each in _nested(scope.selectors, inner)]
        kept = tuple(each for each in selectors if len(each) <= MAX_SELECTOR)
        return _Scope(kept, scope.layer, scope.holds) if kept else None
    name, condition = at_rule[1].lower(), at_rule[2].strip()
    if name == "layer":
        sheet.layers.append(_layer(scope.layer, condition or str(len(sheet.layers))))
        return scope._replace(layer=sheet.layers[-1])
    if name == "media":
        holds = applies(condition)
    elif name == "supports":  # Sites ask about what is new, and the browser is new.
        holds = None if "not" in condition or "-moz-" in condition else True
    elif name in ("container", "scope"):
        holds = None
    else:
        return None
    return scope._replace(holds=holds and scope.holds)


def _nested(outer: tuple[str, ...], inner: str) -> list[str]:
    """`.card { .title {} &.open {} }` says `.card .title` and `.card.open`."""
    if len(inner) > MAX_SELECTOR or inner.count("&") > 4:
        return []
    return [inner.replace("&", each) if "&" in inner else f"{each} {inner}" for each in outer]
