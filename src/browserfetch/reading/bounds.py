"""Keeps the parser's time and memory in proportion, whatever the markup."""

import re
from collections import Counter
from itertools import islice

from browserfetch.reading.tree import names

MAX_TAGS = 400_000
"""Start and end tags. A 3 MB page of highlighted code has about 150,000."""
MAX_PARSER_STEPS = 150_000_000
"""The parser may search all open elements at each tag, so depth times tags must be bounded."""
MAX_COPIES = 500_000
"""The parser reopens each unclosed `b`, `font` and the like in every later block."""

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)")
_NEVER_NESTED = names(
    "a area base br col dd dt embed hr img input li link meta option p param path source tbody td "
    "th thead tr track use wbr"
)
_REOPENED = names("b big code em font i nobr s small strike strong tt u")
_VARIANT = re.compile(rf"<(?!/|span)(?i:{'|'.join(sorted(_REOPENED))})[\s/][^<>]*")


def within_bounds(html: str) -> str:
    """All of the page, or as much from its start as can be parsed quickly."""
    tags = html.count("<")
    # Spans cost nothing among themselves, and only three alike are ever reopened.
    others = tags - html.count("<span") - html.count("</span>")
    variants = 3 * len({*_VARIANT.findall(html)})
    if tags <= MAX_TAGS and tags * others <= MAX_PARSER_STEPS and variants * tags <= MAX_COPIES:
        return html
    return html[: _affordable(html, variants)]


def _affordable(html: str, variants: int) -> int:
    """Follows the nesting roughly as the parser would, and says where the cost passes a limit."""
    stack: list[str] = []
    depths: Counter[str] = Counter()
    steps = copies = unclosed = 0
    tags = _TAG.finditer(html)
    for match in islice(tags, MAX_TAGS):
        closes, name = match[1], match[2].lower()
        steps += len(stack)
        if name in _REOPENED:
            unclosed += 1 if not closes else -1 if depths[name] else 0
        elif unclosed > 20 and not closes:
            copies += min(unclosed, variants)
        if steps > MAX_PARSER_STEPS or copies > MAX_COPIES:
            return match.start()
        if not closes and name not in _NEVER_NESTED:
            stack.append(name)
            depths[name] += 1
        elif closes and depths[name]:
            while (inner := stack.pop()) != name:
                depths[inner] -= 1
            depths[name] -= 1
        if closes and name in ("td", "th"):
            unclosed = min(unclosed, len(stack))
    beyond = next(tags, None)
    return beyond.start() if beyond else len(html)
