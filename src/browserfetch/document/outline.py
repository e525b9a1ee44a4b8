"""The headings of a document, each with an anchor and the span of its section."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from browserfetch.document.model import Heading

MAX_TITLE = 500
MOST_TERMS = 4
"""So many of a definition's terms make its title, as in `-j, --jobs`."""

_LONGEST_LABEL = 204
_NOT_IN_SLUG = re.compile(r"[^\w\- ]")


class Mark(NamedTuple):
    """Where a heading starts. An empty anchor is to be made from the title."""

    level: int
    title: str
    anchor: str
    start: int


def outline_from(marks: Sequence[Mark], total: int, slugs_work: bool = False) -> list[Heading]:
    """A section runs to the next heading of its own level or a higher one.

    With `slugs_work`, the source is Markdown, whose viewers make the same anchors from its titles.
    """
    ends = [total] * len(marks)
    unclosed: list[int] = []
    for index, mark in enumerate(marks):
        while unclosed and marks[unclosed[-1]].level >= mark.level:
            ends[unclosed.pop()] = mark.start
        unclosed.append(index)
    return [
        Heading(
            level=mark.level,
            title=mark.title,
            anchor=anchor,
            start=mark.start,
            length=end - mark.start,
            on_page=slugs_work or anchor == mark.anchor,
        )
        for mark, anchor, end in zip(marks, _anchors(marks), ends, strict=True)
    ]


def slug(title: str) -> str:
    """The anchor that GitHub would give."""
    return _NOT_IN_SLUG.sub("", title.lower()).strip().replace(" ", "-") or "section"


def is_label(paragraph: str) -> bool:
    """Whether it is bold from end to end, but for a few words. `**Note:**` only leads in."""
    return (
        paragraph.endswith("**")
        and paragraph.startswith("**")
        and 4 < len(paragraph) <= _LONGEST_LABEL
        and paragraph[-3] not in ":."
    )


def _anchors(marks: Sequence[Mark]) -> Iterator[str]:
    own = {mark.anchor for mark in marks}
    given: set[str] = set()
    repeats: Counter[str] = Counter()
    for mark in marks:
        anchor = stem = mark.anchor or slug(mark.title)
        while anchor in given or (anchor in own and anchor != mark.anchor):
            repeats[stem] += 1
            anchor = f"{stem}-{repeats[stem]}"
        given.add(anchor)
        yield anchor
