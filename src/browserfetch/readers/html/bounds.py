"""Keeps time and memory in proportion to a page's size, whatever its markup.

The parser searches all open elements at many tags, and reopens each unclosed `b` or `font` in
every later block. So both are limited in the text, before it is parsed, and `attributes.py` limits
what a tag may carry. Only `tree.py` calls this, and the parser.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from browserfetch.readers.html.attributes import FORMATTING, with_few_attributes

MAX_TAGS = 300_000
"""Start and end tags. A 3 MB page of highlighted code has about 100,000."""
MAX_DEPTH = 256
"""Deeper elements lose their tags and keep their text."""
MAX_UNCLOSED_STRESS = 16

_SAFE_STEPS = 80_000_000
_SAFE_DEPTH = 1000
_CHUNK = 2048
_SPARE_DEPTH = 16
_TOKEN = re.compile(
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
_STRESS = frozenset(FORMATTING.split("|")) - {"a"}
_STRUCTURE = _STRESS | {*re.split(" ", "h1 h2 h3 h4 h5 h6 pre ul ol table blockquote svg template")}
_VARIANT = re.compile(rf"<(?!/|span)(?i:{'|'.join(sorted(_STRESS))})[\s/][^<>]*")


class Bounded(NamedTuple):
    html: str
    cut: bool = False


def within_bounds(html: str, max_tags: int = MAX_TAGS) -> Bounded:
    html = with_few_attributes(html)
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


@lru_cache(maxsize=1)  # A page is surveyed, and then read.
def _is_plainly_safe(html: str) -> bool:
    """A few counts, which spare most pages the walk over their tags."""
    tags = html.count("<")
    # Spans cost nothing among themselves, and only three alike elements are ever reopened.
    others = tags - html.count("<span") - html.count("</span>")
    if tags * others > _SAFE_STEPS or tags > MAX_TAGS / 10:
        return False
    chunks = (html[at : at + _CHUNK] for at in range(0, len(html), _CHUNK))
    opened = accumulate(c.count("<") - 2 * c.count("</") - c.count("<!") for c in chunks)
    if max(opened, default=0) > _SAFE_DEPTH:
        return False
    return 3 * len({*_VARIANT.findall(html)}) * others <= MAX_TAGS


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
