"""The one way in: section, then prompt or pattern, then the window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from browserfetch.document import Document
from browserfetch.errors import InvalidOption
from browserfetch.excerpt.layout import layout_of
from browserfetch.excerpt.sections import anchor_start, find_sections
from browserfetch.excerpt.window import Span, window
from browserfetch.options import FetchOptions
from browserfetch.results import PageWarning

__all__ = ["Embed", "Excerpt", "anchor_start", "take"]

Embed = Callable[[Sequence[str]], Any]


@dataclass(frozen=True)
class Excerpt:
    """`total_length` and `next_index` count characters of the whole content, whatever was taken."""

    content: str
    total_length: int
    next_index: int | None = None
    warnings: list[PageWarning] = field(default_factory=list)


def take(
    document: Document,
    options: FetchOptions,
    *,
    markdown: bool = True,
    embed: Embed | None = None,
    for_model: bool = False,
) -> Excerpt:
    total = len(document.content)
    spans = _scope(document, options)
    content, next_index = window(layout_of(document.content, markdown), spans, options.max_length)
    return Excerpt(content, total, next_index)


def _scope(document: Document, options: FetchOptions) -> list[Span]:
    """What `section` and `start_index` leave of the content."""
    start, total = options.start_index, len(document.content)
    spans = find_sections(document, options.section) if options.section else [(0, total)]
    if start and start >= spans[-1][1]:
        what = "section" if options.section else "content"
        raise InvalidOption(
            f"start_index {start} is past the end: the {what} ends at {spans[-1][1]}. "
            "Pass the next_index of the previous piece, or 0."
        )
    return [(max(first, start), end) for first, end in spans if end > start]
