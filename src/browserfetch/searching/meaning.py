"""Ranks the best passages again, by their words and their meaning together."""

import re

from browserfetch.document.excerpt.ranking import Embed
from browserfetch.searching.ranking import Found, lifted

EMBEDDED = 60

_MEANING = 2.0
"""What a cosine of 1 adds to the score by words, which is at most 1."""
_MEANING_BESIDE_NAME = 0.8
"""The model cannot tell `on_commit` from `commit`, and whoever types such a name means it."""
_SECTION_LIFT = 0.3

_NAME = re.compile(r"\w[_.]\w|[a-z][A-Z]|(?<!\S)--?\w|\(\)|`")
_MARKS = re.compile(r"```\w*|[`*\\|>]|-{3,}")


def by_meaning(found: list[Found], query: str, embed: Embed) -> list[Found]:
    if not (found := found[:EMBEDDED]):
        return []
    weight = _MEANING_BESIDE_NAME if _NAME.search(query) else _MEANING
    similar = embed(query, [*map(_text, found)], {})
    scored = [
        each._replace(score=each.score + weight * max(0, value))
        for each, value in zip(found, similar, strict=True)
    ]
    return lifted(scored, lambda _: _SECTION_LIFT)


def _text(found: Found) -> str:
    """The model reads only the first tokens, and each of Markdown's marks would take one."""
    return " ".join(_MARKS.sub("", " ".join([*found.headings[-2:], found.row.content])).split())
