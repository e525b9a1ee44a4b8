"""Spans of a text, and as much of them as fits one piece."""

from bisect import bisect_right

from browserfetch.document.cuts import cut
from browserfetch.document.layout import Layout

Span = tuple[int, int]


def joined(spans: list[Span]) -> list[Span]:
    """In order, with those that touch or overlap made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def span_around(spans: list[Span], at: int) -> Span | None:
    """The one that holds an offset, of spans that are in order and do not overlap."""
    index = bisect_right(spans, at, key=lambda span: span[0])
    return spans[index - 1] if index and at < spans[index - 1][1] else None


def window(layout: Layout, spans: list[Span], size: int | None) -> tuple[str, int | None]:
    """As much of the spans as fits, and the offset at which the rest begins."""
    if size is None:
        return "".join(layout.piece(*span) for span in spans), None
    content = ""
    for start, stop in spans:
        if len(content) >= size:
            return content, start
        piece, end = cut(layout, start, stop, size - len(content))
        if content and (end < stop or len(content) + len(piece) > size):
            return content, start
        content += piece
        if end < stop:
            return content, end
    return content, None
