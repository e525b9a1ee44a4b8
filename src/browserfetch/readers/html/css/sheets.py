"""A page's style sheets, each split into rules that are filed by a name that a match must have.

A site's sheets are often larger than its pages, and a page uses few of their rules. So this only
finds the braces. A rule's selector and declarations are parsed when an element might match it.
"""

import operator
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from browserfetch.readers.html.css.looks import MAX_BLOCK, pixels
from browserfetch.readers.html.css.selectors import MAX_SELECTOR, key_of, split_list
from browserfetch.readers.html.tree import Node, attribute, find
from browserfetch.readers.links import Resolver
from browserfetch.support import memos
from browserfetch.support.patterns import regex

MAX_CSS = 3_000_000
"""Characters for one page. Sheets past that are not read."""
MAX_SHEETS = 500
MAX_NESTING = 16
MAX_NESTED_SELECTORS = 32
MAX_RULES = 40_000

_SOURCES = "style, link[href]:is([rel~=stylesheet i], [rel~=preload i][as=style][onload])"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_URL = r"""url\((?!\s*+["'])[^)]*+\)?"""
_COMMENT = regex(rf"{_STRING}|{_URL}|\\.|/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_TEXT = rf"""(?:[^{{}}"'\\]++|{_STRING}|\\.?)*+"""
# A whole rule with nothing nested in it, or else the text up to the next brace.
_PIECE = regex(
    rf"""((?:[^{{}}"'\\;@]++|{_STRING}|\\.)++)\{{({_TEXT})\}}|({_TEXT})([{{}}]|\Z)""", re.S
)
_STATEMENT = regex(rf"""(?:[^;"'\\u]++|{_STRING}|{_URL}|\\.?|u)++""", re.S)
_IMPORT = regex(
    r"""@import\s*+(?:url\(\s*+)?["']?([^"')]++)["']?\s*+\)?\s*+"""
    r"(layer(?:\(([^)]*+)\))?)?\s*+(?:supports\((?:[^()]|\([^()]*+\))*+\))?(.*)",
    re.I | re.S,
)
_AT_RULE = regex(r"@([\w-]*)(.*)", re.S)
_OF_INTEREST = regex(
    "display|visib|opac|posit|left|top|width|height|clip|overf|text-[di]|white-|font|select|flex-"
    "|grid|margin|padding|float|trans|anim"
)

Layer = tuple[str, ...]
"""The names from the outermost cascade layer inwards. Empty outside any layer."""
# Media queries are judged for the screen that the browser would use: a light desktop window.
_SIZES = {"width": 1280.0, "height": 896.0}
_STATES = {
    "orientation": "landscape",
    "hover": "hover",
    "any-hover": "hover",
    "pointer": "fine",
    "any-pointer": "fine",
    "prefers-color-scheme": "light",
    "prefers-reduced-motion": "no-preference",
    "prefers-contrast": "no-preference",
    "forced-colors": "none",
    "scripting": "none",
}
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MAX_QUERY = 500


class Linked(NamedTuple):
    """A sheet that was downloaded."""

    url: str
    """Where it was found after redirects, which its imports are relative to."""
    css: str


Downloaded = Mapping[str, Linked]
"""By the address that names them."""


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


class Sheet(NamedTuple):
    rules: dict[str, list[Rule]]
    imports: list[Import]
    layers: list[Layer]
    """In the order in which they are first named."""


class _Scope(NamedTuple):
    selectors: tuple[str, ...] = ()
    layer: Layer = ()
    holds: bool | None = True


def linked_addresses(root: Node, resolve: Resolver) -> list[str]:
    found = []
    for node in _sources(root):
        if node.tag == "link":
            found.append(resolve(attribute(node, "href")))
        elif "@import" in (css := node.text()):
            found += _imports(css, resolve)
    return [address for address in dict.fromkeys(found) if address]


def imported_addresses(sheet: Linked) -> list[str]:
    return _imports(sheet.css, Resolver(sheet.url))


def sheets_of(root: Node, resolve: Resolver, linked: Downloaded) -> Iterator[tuple[Sheet, Layer]]:
    """Each with the layer that it was imported into. What a sheet imports comes before it."""
    seen: set[str] = set()
    room = MAX_CSS

    def own(css: str, resolve: Resolver, layer: Layer) -> Iterator[tuple[Sheet, Layer]]:
        nonlocal room
        if len(css) <= room:
            room -= len(css)
            sheet = parse_sheet(css)
            if sheet.imports:  # `@layer a, b;` stands before them.
                yield Sheet({}, [], sheet.layers), layer
            for each in sheet.imports:
                yield from named(resolve(each.address), layer + each.layer)
            yield sheet, layer

    def named(address: str, layer: Layer) -> Iterator[tuple[Sheet, Layer]]:
        if address in linked and address not in seen:
            seen.add(address)
            yield from own(linked[address].css, Resolver(linked[address].url), layer)

    for node in _sources(root):
        if node.tag == "link":
            yield from named(resolve(attribute(node, "href")), ())
        else:
            yield from own(node.text(), resolve, ())


def _imports(css: str, resolve: Resolver) -> list[str]:
    if "@import" not in css or len(css) > MAX_CSS:
        return []
    return [resolve(each.address) for each in parse_sheet(css).imports[:MAX_SHEETS]]


def _sources(root: Node) -> Iterator[Node]:
    for node in find(root, _SOURCES)[:MAX_SHEETS]:
        given = node.attributes
        # `media="print" onload="this.media='all'"` only loads a sheet without blocking.
        on_screen = "media" in (given.get("onload") or "") or _applies(given.get("media") or "")
        in_use = "disabled" not in given and "alternate" not in (given.get("rel") or "").lower()
        is_css = (given.get("type") or "text/css").lower().startswith("text/css")
        if on_screen and in_use and is_css:
            yield node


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
    sheet, count = Sheet(defaultdict(list), [], []), 0
    for scope, selectors, block in _blocks(css, sheet):
        for selector in selectors:
            if len(selector) <= MAX_SELECTOR and "::" not in selector:
                count += 1
                rule = Rule(selector, block, count, scope.layer, scope.holds is True)
                sheet.rules[key_of(selector)].append(rule)
        if count > MAX_RULES:  # The rest may undo any of these.
            return Sheet({}, [], [])
    return sheet


def _blocks(css: str, sheet: Sheet) -> Iterator[tuple[_Scope, Sequence[str], str]]:
    """Each run of declarations that may apply. Imports and layers are noted in `sheet`."""
    if "/*" in css or "<!--" in css:
        css = _COMMENT.sub(lambda found: "" if found[0][0] in "/<-" else found[0], css)
    scopes, skipped = [_Scope()], 0
    for piece in _PIECE.finditer(css):
        prelude, block, text, brace = piece.groups()
        scope = scopes[-1]
        if prelude:
            if not skipped and _is_of_interest(block):
                yield scope, _selectors(scope, prelude), block
        elif skipped:
            skipped += 1 if brace == "{" else -1
        else:
            text, prelude = _before_prelude(text) if brace == "{" else (text, "")
            if scope.selectors and _is_of_interest(text):
                yield scope, scope.selectors, text
            elif not scope.selectors and "@" in text:
                _note_statements(text, scope, sheet)
            skipped = _follow(brace, prelude.strip(), scopes, sheet)


def _follow(brace: str, prelude: str, scopes: list[_Scope], sheet: Sheet) -> bool:
    """Enters or leaves a block. Returns whether one was entered that is to be skipped."""
    if brace != "{":
        del scopes[max(len(scopes) - 1, 1) :]
        return False
    inner = _enter(scopes[-1], prelude, sheet) if len(scopes) < MAX_NESTING else None
    if inner is None or inner.holds is False:
        return True
    scopes.append(inner)
    return False


def _is_of_interest(block: str) -> bool:
    return len(block) <= MAX_BLOCK and bool(_OF_INTEREST.search(block.lower()))


def _selectors(scope: _Scope, prelude: str) -> list[str]:
    selectors = split_list(prelude)
    if not scope.selectors:
        return selectors
    if len(scope.selectors) * len(selectors) > MAX_NESTED_SELECTORS:
        return []
    return [each for inner in selectors for each in _nested(scope.selectors, inner)]


def _before_prelude(text: str) -> tuple[str, str]:
    if ";" not in text:
        return "", text
    *statements, prelude = _STATEMENT.findall(text + " ")
    return ";".join(statements), prelude


def _note_statements(text: str, scope: _Scope, sheet: Sheet) -> None:
    for statement in map(str.strip, _STATEMENT.findall(text)):
        if statement.startswith("@layer"):
            listed = statement.removeprefix("@layer").split(",")
            sheet.layers.extend(_layer(scope.layer, name) for name in listed)
        elif (found := _IMPORT.match(statement)) and _applies(found[4]):
            layer = _layer((), found[3] or found[1]) if found[2] else ()
            sheet.imports.append(Import(found[1].strip(), layer))
            sheet.layers.append(layer)


def _layer(outer: Layer, name: str) -> Layer:
    return (*outer, *name.strip().split(".", MAX_NESTING))[:MAX_NESTING]


def _enter(scope: _Scope, prelude: str, sheet: Sheet) -> _Scope | None:
    """The scope inside a block. None for one with no rules for elements, such as `@keyframes`."""
    if not (at_rule := _AT_RULE.match(prelude)):
        kept = tuple(each for each in _selectors(scope, prelude) if len(each) <= MAX_SELECTOR)
        return _Scope(kept, scope.layer, scope.holds) if kept else None
    name, condition = at_rule[1].lower(), at_rule[2].strip()
    if name == "layer":
        sheet.layers.append(_layer(scope.layer, condition or str(len(sheet.layers))))
        return scope._replace(layer=sheet.layers[-1])
    if name == "media":
        holds = _applies(condition)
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


def _applies(queries: str) -> bool | None:
    """Whether a list such as `print, (min-width: 60em)` holds. None if that cannot be told."""
    return _any_query(queries.lower()) if len(queries) <= _MAX_QUERY else None


@lru_cache(maxsize=256)
def _any_query(queries: str) -> bool | None:
    verdicts = {_query(query.strip()) for query in re.split(r",|\bor\b", queries)}
    return True if True in verdicts else None if None in verdicts else False


def _query(query: str) -> bool | None:
    negated = query.startswith(("not ", "not("))
    terms = re.split(r"\band\b", query.removeprefix("not").removeprefix("only"))
    verdicts = {_term(term.strip()) for term in terms}
    verdict = False if False in verdicts else None if None in verdicts else True
    return verdict if verdict is None else verdict != negated


def _term(term: str) -> bool | None:
    if not term.startswith("("):
        return term in ("", "all", "screen")
    feature = "".join(term.strip("()").split()).replace("device-", "")
    name, _, value = feature.partition(":")
    if name in _STATES:
        return _STATES[name] == value if value else _STATES[name] not in ("none", "no-preference")
    if name[:4] in ("min-", "max-"):
        feature = f"{name[4:]}{'>=' if name[:4] == 'min-' else '<='}{value}"
    parts = re.split(r"([<>]=?)", feature)  # As in `40em<=width<60em`.
    sides = [_SIZES.get(part, pixels(part)) for part in parts[::2]]
    known = [side for side in sides if side is not None]
    if len(known) < max(2, len(sides)):
        return None
    return all(_COMPARE[sign](known[at], known[at + 1]) for at, sign in enumerate(parts[1::2]))
