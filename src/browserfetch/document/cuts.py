"""Cuts a text into pieces: the window that a call asks for, or chunks that cite their place.

A piece ends between blocks if it can, or else between lines, sentences, words or characters.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from browserfetch.document.layout import Layout, chained
from browserfetch.document.model import Document
from browserfetch.document.outline import Section, pages_in, sections_of, stretches
from browserfetch.support.patterns import regex

LONGEST_EXAMPLE = 1_200
LONGEST_CHARACTER = 64
"""In code points. A longer pile of marks is not writing, and may be cut."""

_ANCHOR = regex(r"#(?![/!]).*|[?&]id=(?!\d+$)[^&]*$")
_ALERT_AT_END = regex(r"\n[-\d. ]*+>[> ]*+\[![A-Z]+\][>\s]*+\Z")
_UNSAFE = regex(r"[\s<>\"#%&]")
_JOINER = "\u200d"
_VIRAMA = 9
_CONTINUING = (
    ("\u200c", "\u200d"),  # Joiners.
    ("\u0e33", "\u0e33"),  # Thai and Lao "am".
    ("\u0eb3", "\u0eb3"),
    ("\u1160", "\u11ff"),  # Hangul vowels and finals.
    ("\uff9e", "\uff9f"),  # Half-width voicing marks.
    ("\U0001f3fb", "\U0001f3ff"),  # Skin tones.
    ("\U000e0020", "\U000e007f"),  # The tags of regional flags.
)
_BREAKS = ((". ", "? ", "! ", "。", "？", "！"), (" ", "，", "、"), (",", ">"))

Span = tuple[int, int]


class Chunk(NamedTuple):
    url: str
    headings: list[str]
    content: str
    number: int
    """How many chunks before it have the same `url` and `headings`."""
    start: int
    end: int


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
    if start + room >= stop:
        return stop
    end = _last_break(layout, start, room)
    # The mark of an alert, such as `> [!NOTE]`, goes with its text.
    mark = _ALERT_AT_END.search(layout.text, max(start, end - 100), end)
    return mark.start() + 1 if mark else end


def _last_break(layout: Layout, start: int, room: int) -> int:
    limit = start + room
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
        if at >= 0 and _is_boundary(text, at + width, start):
            return at + width
    return last_boundary(text, start, limit)


def _is_flag_half(point: str) -> bool:
    return "\U0001f1e6" <= point <= "\U0001f1ff"


def _is_boundary(text: str, at: int, start: int) -> bool:
    """Whether no character that a reader sees spans `at`. Flags are pairs, from `start` on."""
    if not 0 < at < len(text):
        return True
    before, after = text[at - 1], text[at]
    if before in "\r\n":
        return before + after != "\r\n"
    if unicodedata.category(after)[0] == "M" or any(a <= after <= b for a, b in _CONTINUING):
        return False
    if before == _JOINER or unicodedata.combining(before) == _VIRAMA:
        return after.isspace()
    if not _is_flag_half(after):
        return True
    first = at
    while first > start and _is_flag_half(text[first - 1]):
        first -= 1
    return (at - first) % 2 == 0


def last_boundary(text: str, start: int, limit: int) -> int:
    """The last boundary in (start, limit], or the next one if a single character is wider."""
    back = range(limit, max(start, limit - LONGEST_CHARACTER), -1)
    ahead = range(limit + 1, start + LONGEST_CHARACTER)
    return next((at for at in (*back, *ahead) if _is_boundary(text, at, start)), limit)


def _introduces(layout: Layout, end: int) -> bool:
    """Whether the text before `end` announces what follows, as "For example:" does."""
    is_colon = layout.text[max(0, end - 20) : end].rstrip("\r\n\t >*").endswith((":", "："))
    return is_colon and layout.frame_around(end - 1) is None


def with_example(layout: Layout, end: int, stop: int) -> int:
    """`end`, moved past the code, table, list or paragraph that the text before it introduces."""
    if end >= stop or not _introduces(layout, end):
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


def chunks_of(
    document: Document, url: str, size: int, sections: list[Section] | None = None
) -> Iterator[Chunk]:
    """No chunk spans two sections.

    An index gives finer `sections`. Its chunks may run over `size`, to hold their examples.
    """
    stretch, sections = sections is not None, sections or sections_of(document)
    layout, start, body = document.laid_out(), 0, 0
    total, (base, joint) = len(layout.text), _address(document, url)
    pages = pages_in(document.anchors)
    counts: Counter[tuple[str, ...]] = Counter()
    for _, stop, around in stretches(sections, total):
        body = body if body > start else past_headings(layout, start)
        if stop < total and body >= stop:
            continue  # Headings with no text of their own go with the text that follows.
        anchor = next((each.anchor for each in reversed(around) if each.anchor), "")
        anchor = _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), anchor)
        headings = [each.title for each in around if each.title]
        while start < stop:
            piece, end = _next_piece(layout, start, stop, size, stretch)
            if before := bisect_right(pages, start, key=lambda page: page[0]):
                anchor = pages[before - 1][1]  # A PDF viewer knows pages, and no headings.
            if piece.strip() not in ("", "---"):
                cited = base + (anchor and joint + anchor)
                yield Chunk(
                    cited, headings, piece.strip("\r\n"), counts[cited, *headings], start, end
                )
                counts[cited, *headings] += 1
            start = end


def past_headings(layout: Layout, at: int) -> int:
    """Where the text goes on after any headings and rules that stand at an offset."""
    parts = layout.parts
    index = bisect_right(parts, at, key=lambda part: part.start) - 1
    if not layout.is_markdown or (index >= 0 and parts[index].start < at < parts[index].end):
        return at
    index += index < 0 or parts[index].start < at
    while (
        index < len(parts)
        and parts[index].kind in ("heading", "rule")
        and not layout.margin(parts[index]).strip()
    ):
        index += 1
    return parts[index].start if index < len(parts) else len(layout.text)


def _next_piece(layout: Layout, start: int, stop: int, size: int, stretch: bool) -> tuple[str, int]:
    piece, end = cut(layout, start, stop, size)
    if end == stop or not _introduces(layout, end):
        return piece, end
    if stretch:
        end = with_example(layout, end, stop)
    elif (lead_in := layout.blocks[max(0, bisect_left(layout.blocks, end) - 1)]) > start:
        end = lead_in
    else:
        return piece, end
    return layout.piece(start, end), end


def _address(document: Document, url: str) -> tuple[str, str]:
    """The page's URL, and what joins an anchor to it: after a hash route, docsify has `?id=`."""
    path, mark, fragment = url.partition("#")
    route = _ANCHOR.sub("", mark + fragment)
    uses_query = route and any("?id=" in link.url.partition("#")[2] for link in document.links)
    return path + route, ("&id=" if "?" in route else "?id=") if uses_query else "#"
