"""Limits what tags may carry, in the text, before it is parsed.

The parser compares each attribute of a tag with all before it. It also copies a link or a `b` that
is left open into every later block, with all its attributes.
"""

import re
from functools import lru_cache

MAX_ATTRIBUTES = 200
"""Of one tag. Later ones are dropped."""
MAX_COPIED = 50_000_000
"""Characters of long tags that the parser might copy. Past that, one loses its attributes."""
FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"

_LONG_TAG = 200
_MAX_ROOTS = 20
_RAW = "script|style|title|textarea|xmp|iframe|noembed|noframes|noscript"
_RAW_ENDS = {name: re.compile(rf"</{name}[\s/>]", re.I | re.A) for name in _RAW.split("|")}
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_FEW = rf"(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+"
# Passes over text, comments and ordinary tags, up to a tag that is long or changes how to read on.
_NOTABLE = re.compile(
    rf"(?:[^<]++|<(?!(?:{_RAW}|html|body|/?svg|/?math)[\s/>]|(?:{FORMATTING})[\s/])"
    rf"/?[a-z][^\s/>]*+(?:>|{_FEW}[\s/]*+>)"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))|<(?:[!?]|/(?![a-z]))[^>]*+|<(?![a-z/]))*+"
    rf"<(?P<name>/?[a-z][^\s/>]*+)(?P<few>{_FEW})(?P<more>(?:{_ATTRIBUTE})*+)[\s/]*+>?",
    re.I | re.S | re.A,
)
_NEXT_LINK = re.compile(r"<a[\s/>]", re.I)
_IS_FORMATTING = frozenset(FORMATTING.split("|"))
# Content in which nothing can keep an end tag from closing its element.
_INSIDE = r"span|div|p|h[1-6]|ul|li|br|img|picture|source|figure|svg|g|path|use|b|i|em|strong|code"
_PLAINLY_CLOSED = {
    name: rf"(?:[^<]*+<(?:!--[^<>]*+(?<=--)>"
    rf"|(?!/?{name}\b)/?(?:{_INSIDE})(?=[\s/>]){_FEW}[\s/]*+>))"
    rf"{{0,200}}+[^<]*+</{name}>"
    for name in _IS_FORMATTING
}


@lru_cache(maxsize=1)  # A page is surveyed, and then read.
def with_few_attributes(html: str) -> str:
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
        self._tags = html.count("<")
        self._roots = 0
        self._room = MAX_COPIED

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
