"""Keeps the parser's time and memory in proportion, whatever the markup."""

import re
from collections import Counter
from itertools import islice

MAX_TAGS = 400_000
"""Start and end tags. A 3 MB page of highlighted code has about 150,000."""
MAX_PARSER_STEPS = 150_000_000
"""The parser may search all open elements at each tag, so depth times tags must be bounded."""

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)")
_NEVER_NESTED = frozenset(
    ["a", "area", "base", "br", "col", "dd", "dt", "embed", "hr", "img", "input", "li", "link", "meta", "option", "p", "param", "path", "source", "tbody", "td", "th", "thead", "tr", "track", "use", "wbr"]
)
_FIRST_LOOK = 12_000


def within_bounds(html: str) -> str:
    """All of the page, or as much from its start as can be parsed quickly."""
    count = html.count("<")
    if count <= _FIRST_LOOK:
        return html
    unclosed: list[str] = []
    opened: Counter[str] = Counter()
    steps = 0
    tags = _TAG.finditer(html)
    for match in islice(tags, MAX_TAGS):
        name = match[2].lower()
        steps += len(unclosed)
        if steps > MAX_PARSER_STEPS:
            return html[: match.start()]
        if not match[1]:
            if name not in _NEVER_NESTED:
                unclosed.append(name)
                opened[name] += 1
        elif opened[name]:
            while (closed := unclosed.pop()) != name:
                opened[closed] -= 1
            opened[name] -= 1
    beyond = next(tags, None)
    return html[: beyond.start()] if beyond else html
