"""Spans of a text, and where a piece ends: between blocks, else lines, sentences or words."""

from bisect import bisect_right

from browserfetch.document.characters import is_boundary, last_boundary
from browserfetch.document.layout import Layout, chained

LONGEST_EXAMPLE = 1_200

_BREAKS = ((". ", "? ", "! ", "。", "？", "！"), (" ", "，", "、"), (",", ">"))

Span = tuple[int, int]


def cut(layout: Layout, start: int, stop: int, size: int) -> tuple[str, int]:
    """The piece that begins at `start`, and its end. Only one wide character can exceed `size`."""
    room = size - len(layout.opening(start))
    reserved = 0
    while room - reserved > 0:
        end = end_of_piece(layout, start, stop, room - reserved)
        closing = len(layout.closing(end))
        if end - start + closing <= room:
            return layout.piece(start, end), end
        reserved = max(reserved + 1, closing)
    end = end_of_piece(layout, start, stop, size)
    return layout.text[start:end], end


def cut_out(layout: Layout, start: int, stop: int, size: int) -> tuple[Layout, int]:
    """The same piece as `cut` gives, with its parts and links."""
    text, end = cut(layout, start, stop, size)
    is_bare = len(text) == end - start
    return layout.slice(start, end) if is_bare else layout.laid_out_piece(start, end), end


def end_of_piece(layout: Layout, start: int, stop: int, room: int) -> int:
    limit = start + room
    if limit >= stop:
        return stop
    index = bisect_right(layout.blocks, limit)
    block = layout.blocks[index - 1] if index else 0
    block_end = layout.blocks[index] if index < len(layout.blocks) else len(layout.text)
    # A block that must be split anyway may as well fill this piece, unless it is a CSV record.
    fills = block - start >= room // 2 or block_end - block <= room
    if block > start and (fills or (layout.frames and not layout.is_markdown)):
        return block
    end = _inside_block(layout, start, limit)
    frame = layout.frame_around(end)
    if frame and end <= frame.body and frame.start > start:
        return block if block > start else frame.start
    if frame and end >= frame.body_end > max(start, frame.body) + 1:
        return _inside_block(layout, start, frame.body_end - 1)
    return end


def _inside_block(layout: Layout, start: int, limit: int) -> int:
    text = layout.text
    half = (start + limit) // 2
    frame = layout.frame_around(limit)
    # A row or a line of code stays whole if it can, however short that leaves the piece.
    floor = max(start, frame.body) if frame and frame.body < limit else half
    if line := text.rfind("\n", floor, limit) + 1:
        return line
    for marks in _BREAKS:
        found = [(text.rfind(mark, max(half, floor), limit), len(mark)) for mark in marks]
        at, width = max(found)
        if at >= 0 and is_boundary(text, at + width, start):
            return at + width
    return last_boundary(text, start, limit)


def introduces(layout: Layout, end: int) -> bool:
    """Whether the text before `end` announces what follows, as "For example:" does."""
    is_colon = layout.text[max(0, end - 20) : end].rstrip("\r\n\t >*").endswith((":", "："))
    return is_colon and layout.frame_around(end - 1) is None


def with_example(layout: Layout, end: int, stop: int) -> int:
    """`end`, moved past the code, table, list or paragraph that the text before it introduces."""
    if end >= stop or not introduces(layout, end):
        return end
    first = bisect_right(layout.blocks, end)
    for block in layout.blocks[first : bisect_right(layout.blocks, end + LONGEST_EXAMPLE)]:
        # The items of a list are blocks with no blank line between them.
        if block >= stop or not layout.text[max(end, block - 80) : block].splitlines()[-1].strip():
            stop = min(stop, block)
            break
    return end_of_piece(layout, end, stop, LONGEST_EXAMPLE)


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


def window(layout: Layout, spans: list[Span], size: int | None) -> tuple[Layout, int | None]:
    """As much of the spans as fits, and the offset at which the rest begins."""
    if size is None:
        return chained(layout.laid_out_piece(*span) for span in spans), None
    pieces: list[Layout] = []
    for start, stop in spans:
        if size <= 0:
            return chained(pieces), start
        piece, end = cut_out(layout, start, stop, size)
        size -= len(piece.text)
        if pieces and (end < stop or size < 0):
            return chained(pieces), start
        pieces.append(piece)
        if end < stop:
            return chained(pieces), end
    return chained(pieces), None
