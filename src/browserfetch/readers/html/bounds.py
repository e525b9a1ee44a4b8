"""Keeps time and memory in proportion to a page's size, whatever its markup.

The parser compares each attribute of a tag with all before it, and searches all open elements at
many tags. It also copies a link or a `b` that is left open into every later block, with all its
attributes. So each of these is limited in the text, before it is parsed.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from browserfetch.support.patterns import regex

MAX_TAGS = 300_000
"""Start and end tags. A 3 MB page of highlighted code has about 100,000."""
MAX_DEPTH = 256
"""Deeper elements lose their tags and keep their text."""
MAX_UNCLOSED_STRESS = 16
MAX_ATTRIBUTES = 200
"""Of one tag. Later ones are dropped."""
MAX_COPIED = 50_000_000
"""Characters of long tags that the parser might copy. Past that, one loses its attributes."""

_LONG_TAG = 200
_MAX_ROOTS = 20
_SAFE_STEPS = 80_000_000
_SAFE_TAGS = MAX_TAGS // 10
_SAFE_DEPTH = 1000
_SPARE_DEPTH = 16
_STRETCH = 2000

_STRESS = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_RAW = "script|style|title|textarea|xmp|iframe|noembed|noframes|noscript"
_IS_STRESS = frozenset(_STRESS.split("|"))
_IS_STRUCTURE = _IS_STRESS | {
    *re.split(" ", "h1 h2 h3 h4 h5 h6 pre ul ol table blockquote svg template")
}
_NEVER_NESTED = frozenset(
    re.split(
        " ",
        "a area base body br col dd dt embed head hr html img input li link meta option p param "
        "script source style tbody td th thead tr track wbr",
    )
)
_RAW_ENDS = {name: regex(rf"</(?i:{name})[\s/>]", re.A) for name in _RAW.split("|")}
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_FEW = rf"(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+"
# The most common tags, written in the most common way. This only saves time.
_COMMON = (
    r"(?-i:<(?:/(?!svg|math)[a-z]++|td|tr|code|li|p)>"
    r'|<a(?=[^>]{0,200}+>)(?: [-\w]++(?:="[^">]*+"|))*+>'
    r"|<(?:div|span|li|p|ul|img|path|meta|link|button|use|h[1-6])"
    r'(?: [-:\w]++(?:="[^"]*+"|)){0,99}+ ?/?>)'
)
# Passes over text, comments and ordinary tags, up to a tag that is long or changes how to read on.
_NOTABLE = regex(
    rf"(?:[^<]*+(?:{_COMMON}|<(?!(?:{_RAW}|html|body|/?svg|/?math)[\s/>]|(?:a|{_STRESS})[\s/])"
    rf"/?[a-z][^\s/>]*+(?:>|{_FEW}[\s/]*+>)"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))|<(?:[!?]|/(?![a-z]))[^>]*+|<(?![a-z/])))*+[^<]*+"
    rf"<(?P<name>/?[a-z][^\s/>]*+)(?P<few>{_FEW})(?P<more>(?:{_ATTRIBUTE})*+)[\s/]*+>?",
    re.I | re.S | re.A,
)
_NEXT_LINK = regex(r"<a[\s/>]", re.I)
# Content in which nothing can keep an end tag from closing its element.
_INSIDE = r"span|div|p|h[1-6]|ul|li|br|img|picture|source|figure|svg|g|path|use|b|i|em|strong|code"
_PLAINLY_CLOSED = regex(
    rf"<([a-z]++){_FEW}[\s/]*+>(?:[^<]*+<(?:!--[^<>]*+(?<=--)>"
    rf"|(?!/?\1\b)/?(?:{_INSIDE})(?=[\s/>]){_FEW}[\s/]*+>)){{0,200}}+[^<]*+</\1>",
    re.I | re.A,
)
_TOKEN = regex(
    r"<(?:!--.*?(?:-->|\Z)|(script|style)[\s/>](?:[^<]*+<(?!/\1))*+[^<]*+"
    r"|(/?)([a-z][^\s/>]*+)[^>]*+>?)",
    re.I | re.S,
)
_STRESS_TAG = regex(rf"<(?![/adlmpADLMP])(?i:{_STRESS})[\s/][^<>]*")


class Bounded(NamedTuple):
    html: str
    cut: bool = False


def within_bounds(html: str, max_tags: int = MAX_TAGS) -> Bounded:
    html = _with_few_attributes(html)
    return Bounded(html) if _is_plainly_safe(html) else _with_few_tags(html, max_tags)


def _with_few_attributes(html: str) -> str:
    kept: list[str] = []
    start = at = foreign = roots = tags = 0
    room = MAX_COPIED
    while tag := _NOTABLE.match(html, at):
        at, name, (first, end) = tag.end(), tag["name"].lower(), tag.span("few")
        if name in ("svg", "math", "/svg", "/math"):
            foreign = max(0, foreign - 1) if name[0] == "/" else foreign + (html[at - 2] != "/")
        elif name in _RAW_ENDS and not foreign:
            closing = _RAW_ENDS[name].search(html, at)
            at = closing.start() if closing else len(html)
        elif name in ("html", "body"):  # A repeated one adds its attributes to the first.
            end = end if (roots := roots + 1) <= _MAX_ROOTS else first
        elif end - first > _LONG_TAG and (name == "a" or name in _IS_STRESS):
            copies = _most_copies(html, tag, tags := tags or html.count("<"), room // (end - first))
            end, room = (first, room) if copies is None else (end, room - copies * (end - first))
        if end < tag.end("more"):
            kept += html[start:end], " "
            start = tag.end("more")
    return "".join([*kept, html[start:]]) if kept else html


def _most_copies(html: str, tag: re.Match[str], tags: int, allowed: int) -> int | None:
    """How often the parser might copy a formatting tag. None if that is more than is allowed."""
    closed = _PLAINLY_CLOSED.match(html, tag.start("name") - 1)
    if (copies := closed[0].count("<") if closed else tags) > allowed:
        return None
    if closed or tag["name"] not in "aA":
        return copies
    following = _NEXT_LINK.search(html, tag.end())  # A link is copied only until the next begins.
    return html.count("<", tag.end(), following.start() if following else len(html))


def _with_few_tags(html: str, max_tags: int) -> Bounded:
    nesting = _Nesting()
    kept: list[str] = []
    start = cost = 0
    for token in _TOKEN.finditer(html):
        _, closes, name = token.groups("")
        name = name.lower()
        cost += 1 + nesting.stress // 4 if nesting.stress and name in ("p", "li", "div") else 1
        if cost > max_tags:
            return Bounded("".join([*kept, html[start : token.start()]]), cut=True)
        if not name or name in _NEVER_NESTED or (nesting.counts["svg"] and token[0][-2:] == "/>"):
            continue
        if not (nesting.close(name) if closes else nesting.open(name)):
            is_inline = name in _IS_STRESS or name == "span"
            kept += html[start : token.start()], "" if is_inline else "<p>"
            start = token.end()
    return Bounded("".join([*kept, html[start:]]))


def _is_plainly_safe(html: str) -> bool:
    """A few counts, which spare most pages the walk over their tags."""
    if (tags := html.count("<")) > _SAFE_TAGS:
        return False
    # Only three alike elements are ever reopened, and spans cost nothing among themselves.
    reopened = 3 * len({*_STRESS_TAG.findall(html)})
    most = min(_SAFE_STEPS // max(tags, 1), MAX_TAGS // max(reopened, 1))
    is_few = tags <= most or tags - html.count("<span") - html.count("</span") <= most
    return is_few and not _may_be_deep(html)


def _may_be_deep(html: str) -> bool:
    """Counts a stretch at a time, as if all its start tags came before its end tags."""
    depth = 0
    for start in range(0, len(html), _STRETCH):
        stretch = html[start : start + _STRETCH + 1]
        ends = stretch.count("</")
        depth += stretch.count("<", 0, _STRETCH) - stretch.count("<!") - ends
        if depth > _SAFE_DEPTH:
            return True
        depth -= ends
    return False


class _Nesting:
    """Follows open elements roughly as the parser would, and says which tags may stay."""

    def __init__(self) -> None:
        self.stress = 0
        self._stack: list[tuple[str, bool]] = []
        self.counts: dict[str, int] = defaultdict(int)
        """Of the open elements, by name."""
        self._depth = 0

    def open(self, name: str) -> bool:
        stays = self._depth < MAX_DEPTH + (_SPARE_DEPTH if name in _IS_STRUCTURE else 0)
        if name in _IS_STRESS:
            stays = stays and self.stress < MAX_UNCLOSED_STRESS
            self.stress += stays
        self._stack.append((name, stays))
        self.counts[name] += 1
        self._depth += stays
        return stays

    def close(self, name: str) -> bool:
        while self.counts[name]:
            inner, stayed = self._stack.pop()
            self.counts[inner] -= 1
            self._depth -= stayed
            # Only its own end tag, or the end of a table, stops an element from being reopened.
            self.stress -= stayed and inner in _IS_STRESS and name in (inner, "table")
            if inner == name:
                return stayed
        self.stress -= name in _IS_STRESS and self.stress > 0
        return True
