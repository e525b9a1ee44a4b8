"""Keeps time and memory in proportion to a page's size, whatever its markup.

The parser compares each attribute of a tag with all before it, and searches all open elements at
many tags. It also copies a link or a `b` that is left open into every later block, with all its
attributes. So each of these is limited in the text, before it is parsed.
"""

import re
from collections import Counter
from functools import cached_property
from itertools import accumulate, repeat
from typing import NamedTuple

from browserfetch.support.patterns import regex

MAX_ATTRIBUTES = 200
"""Of one tag. Later ones are dropped."""
MAX_COPIED = 50_000_000
"""Characters of long tags that the parser might copy. Past that, one loses its attributes."""
_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"

_LONG_TAG = 200
_MAX_ROOTS = 20
_RAW = "script|style|title|textarea|xmp|iframe|noembed|noframes|noscript"
_RAW_ENDS = {name: re.compile(rf"</{name}[\s/>]", re.I | re.A) for name in _RAW.split("|")}
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_FEW = rf"(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+"
# The most common tags, written in the most common way. This only saves time.
_COMMON = (
    r'(?-i:<(?:/(?:div|span|a|li|p|ul)|a(?=[^>]{0,200}+>)(?: [-a-z]++="[^">]*+")*+'
    r'|(?:div|span|li|p|ul|img|path|meta|link|button)(?: [-a-z]++="[^"]*+"){0,99}+ ?/?)>)'
)
# Passes over text, comments and ordinary tags, up to a tag that is long or changes how to read on.
_NOTABLE = regex(
    rf"(?:[^<]++|{_COMMON}|<(?!(?:{_RAW}|html|body|/?svg|/?math)[\s/>]|(?:{_FORMATTING})[\s/])"
    rf"/?[a-z][^\s/>]*+(?:>|{_FEW}[\s/]*+>)"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))|<(?:[!?]|/(?![a-z]))[^>]*+|<(?![a-z/]))*+"
    rf"<(?P<name>/?[a-z][^\s/>]*+)(?P<few>{_FEW})(?P<more>(?:{_ATTRIBUTE})*+)[\s/]*+>?",
    re.I | re.S | re.A,
)
_NEXT_LINK = regex(r"<a[\s/>]", re.I)
_IS_FORMATTING = frozenset(_FORMATTING.split("|"))
# Content in which nothing can keep an end tag from closing its element.
_INSIDE = r"span|div|p|h[1-6]|ul|li|br|img|picture|source|figure|svg|g|path|use|b|i|em|strong|code"
_PLAINLY_CLOSED = {
    name: rf"(?:[^<]*+<(?:!--[^<>]*+(?<=--)>"
    rf"|(?!/?{name}\b)/?(?:{_INSIDE})(?=[\s/>]){_FEW}[\s/]*+>))"
    rf"{{0,200}}+[^<]*+</{name}>"
    for name in _IS_FORMATTING
}
MAX_TAGS = 300_000
"""Start and end tags. A 3 MB page of highlighted code has about 100,000."""
MAX_DEPTH = 256
"""Deeper elements lose their tags and keep their text."""
MAX_UNCLOSED_STRESS = 16

_SAFE_STEPS = 80_000_000
_SAFE_TAGS = MAX_TAGS // 10
_LONG_PAGE = 1_000_000
_SAFE_DEPTH = 1000
_SPARE_DEPTH = 16
_TOKEN = regex(
    r"<(?:!--.*?(?:-->|\Z)|(script|style)[\s/>].*?(?:</\1|\Z)|(/?)([a-z][^\s/>]*+)[^>]*+>?)",
    re.I | re.S,
)
_NEVER_NESTED = frozenset(
    re.split(
        " ",
        "a area base body br col dd dt embed head hr html img input li link meta option p param "
        "script source style tbody td th thead tr track wbr",
    )
)
_STRESS = _IS_FORMATTING - {"a"}
_STRUCTURE = _STRESS | {*re.split(" ", "h1 h2 h3 h4 h5 h6 pre ul ol table blockquote svg template")}
# What follows each `<`: the start of a span, an end tag or a comment, or a whole formatting tag.
_OPENING = regex(
    rf"<(/(?:span)?|span|!|(?![adlmpADLMP])(?i:{'|'.join(sorted(_STRESS))})[\s/][^<>]*|)"
)
_DEPTH_CHANGES = {"/": -1, "/span": -1, "!": 0}


def _with_few_attributes(html: str) -> str:
    kept: list[str] = []
    start = at = foreign = 0
    limits = _Limits(html)
    while tag := _NOTABLE.match(html, at):
        at, name = tag.end(), tag["name"].lower()
        if (end := limits.end_of(tag, name)) < tag.end("more"):
            kept += html[start:end], " "
            start = tag.end("more")
        if name in ("svg", "math") and html[at - 2 : at] != "/>":
            foreign += 1
        elif name in ("/svg", "/math"):
            foreign = max(0, foreign - 1)
        elif name in _RAW_ENDS and not foreign:
            closing = _RAW_ENDS[name].search(html, at)
            at = closing.start() if closing else len(html)
    return "".join([*kept, html[start:]]) if kept else html


class _Limits:
    def __init__(self, html: str) -> None:
        self._html = html
        self._roots = 0
        self._room = MAX_COPIED

    @cached_property
    def _tags(self) -> int:
        return self._html.count("<")

    def end_of(self, tag: re.Match[str], name: str) -> int:
        """Where the attributes that may stay end."""
        start, end = tag.span("few")
        if name in ("html", "body"):  # A repeated one adds its attributes to the first.
            self._roots += 1
            return end if self._roots <= _MAX_ROOTS else start
        if name in _IS_FORMATTING and end - start > _LONG_TAG:
            closed = re.compile(_PLAINLY_CLOSED[name], re.I | re.A).match(self._html, tag.end())
            copied = (end - start) * (closed[0].count("<") if closed else self._tags)
            if copied > self._room:
                return start
            if name == "a" and not closed:  # A link is copied only until the next one begins.
                following = _NEXT_LINK.search(self._html, tag.end())
                stop = following.start() if following else len(self._html)
                copied = (end - start) * self._html.count("<", tag.end(), stop)
            self._room -= copied
        return end


class Bounded(NamedTuple):
    html: str
    cut: bool = False


def within_bounds(html: str, max_tags: int = MAX_TAGS) -> Bounded:
    html = _with_few_attributes(html)
    if _is_plainly_safe(html):
        return Bounded(html)
    nesting = _Nesting()
    kept: list[str] = []
    start = cost = 0
    for token in _TOKEN.finditer(html):
        closes, name = token[2], (token[3] or "").lower()
        cost += 1 + (nesting.stress // 4 if name in ("p", "li", "div") else 0)
        if cost > max_tags:
            return Bounded("".join([*kept, html[start : token.start()]]), cut=True)
        if not name or name in _NEVER_NESTED or (nesting.in_svg and token[0].endswith("/>")):
            continue
        if not (nesting.close(name) if closes else nesting.open(name)):
            kept += html[start : token.start()], "" if name in _STRESS or name == "span" else "<p>"
            start = token.end()
    return Bounded("".join([*kept, html[start:]]))


def _is_plainly_safe(html: str) -> bool:
    """A few counts, which spare most pages the walk over their tags."""
    if len(html) > _LONG_PAGE and html.count("<") > _SAFE_TAGS:
        return False
    openings = _OPENING.findall(html)
    # Spans cost nothing among themselves, and only three alike elements are ever reopened.
    others = len(openings) - openings.count("span") - openings.count("/span")
    if len(openings) * others > _SAFE_STEPS or len(openings) > _SAFE_TAGS:
        return False
    if max(accumulate(map(_DEPTH_CHANGES.get, openings, repeat(1))), default=0) > _SAFE_DEPTH:
        return False
    return 3 * len({*openings} - {"", "span", *_DEPTH_CHANGES}) * others <= MAX_TAGS


class _Nesting:
    """Follows open elements roughly as the parser would, and says which tags may stay."""

    def __init__(self) -> None:
        self.stress = 0
        self._stack: list[tuple[str, bool]] = []
        self._open: Counter[str] = Counter()
        self._depth = 0

    @property
    def in_svg(self) -> bool:
        return "svg" in self._open and self._open["svg"] > 0

    def open(self, name: str) -> bool:
        stays = self._depth < MAX_DEPTH + (_SPARE_DEPTH if name in _STRUCTURE else 0)
        if name in _STRESS:
            stays = stays and self.stress < MAX_UNCLOSED_STRESS
            self.stress += stays
        self._stack.append((name, stays))
        self._open[name] += 1
        self._depth += stays
        return stays

    def close(self, name: str) -> bool:
        while self._open[name]:
            inner, stayed = self._stack.pop()
            self._open[inner] -= 1
            self._depth -= stayed
            # Only its own end tag, or the end of a table, stops an element from being reopened.
            self.stress -= stayed and inner in _STRESS and name in (inner, "table")
            if inner == name:
                return stayed
        self.stress -= name in _STRESS and self.stress > 0
        return True
