"""A page in pieces, each with the headings over it and an address that leads to it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from browserfetch.document.cuts import cut, introduces, with_example
from browserfetch.document.layout import Layout, is_read_as_markdown, layout_of
from browserfetch.document.sections import PDF_PAGE, Section, defined_terms, stretches, title_of

if TYPE_CHECKING:
    from browserfetch.results import Page

_HEADING = re.compile(r"^#{1,6} +", re.M)
_ONLY_HEADINGS = re.compile(r"(?:\s*+#{1,6} [^\n]*+)*+\s*+")
_ANCHOR = re.compile(r"#(?![/!]).*|[?&]id=(?!\d+$)[^&]*$")
_UNSAFE = re.compile(r"[\s<>\"#%&]")


class Chunk(NamedTuple):
    url: str
    headings: list[str]
    content: str
    start: int
    end: int


def layout_of_page(page: "Page") -> Layout:
    marked_up = is_read_as_markdown(page.content_type) or bool(page.outline)
    return layout_of(page.content, marked_up, page.content_type)


def chunks_of(page: "Page", size: int) -> Iterator[Chunk]:
    layout = layout_of_page(page)
    return split(page, layout, sections_of(page, layout), size)


def sections_of(page: "Page", layout: Layout) -> list[Section]:
    if page.total_length not in (0, len(page.content)):
        return _found_again(page, layout)
    headings = [Section(h.title, h.anchor, h.start, h.start + h.length) for h in page.outline]
    return headings + defined_terms(page.content, page.anchors, {h.start for h in headings})


def _found_again(page: "Page", layout: Layout) -> list[Section]:
    """In an excerpt or a redacted page, where the outline's offsets do not hold."""
    text = layout.text
    anchors: dict[str, str] = {}
    for heading in page.outline:  # A title that is used twice does not say which is meant.
        anchors[heading.title] = "" if heading.title in anchors else heading.anchor
    sections: list[Section] = []
    unclosed: list[tuple[int, int]] = []
    for mark in _HEADING.finditer(text) if layout.is_markdown else ():
        if layout.frame_around(mark.start()) is None:
            level, title = mark[0].count("#"), title_of(text, mark.end())
            while unclosed and unclosed[-1][0] >= level:
                index = unclosed.pop()[1]
                sections[index] = sections[index]._replace(end=mark.start())
            unclosed.append((level, len(sections)))
            sections.append(Section(title, anchors.get(title, ""), mark.start(), len(text)))
    return sections


def split(
    page: "Page",
    layout: Layout,
    sections: list[Section],
    size: int,
    *,
    move: Callable[[int], int] = int,
    stretch: bool = False,
) -> Iterator[Chunk]:
    """`move` turns an offset of the page into one of `layout`, if that has another text.

    With `stretch`, a chunk runs over `size` to hold the example that it introduces.
    """
    text, start = layout.text, 0
    base, joint = _address(page)
    pdf_pages = [
        (move(at), name)
        for name, at in page.anchors.items()
        if name.startswith(PDF_PAGE) and page.total_length in (0, len(page.content))
    ]
    sections = [each._replace(start=move(each.start), end=move(each.end)) for each in sections]
    for _, stop, around in stretches(sections, len(text)):
        if stop < len(text) and _ONLY_HEADINGS.fullmatch(text, start, stop):
            continue  # They go with the text that follows.
        anchor = next((each.anchor for each in reversed(around) if each.anchor), "")
        anchor = _UNSAFE.sub(lambda c: quote(c[0]), anchor)
        while start < stop:
            piece, end = _next_piece(layout, start, stop, size, stretch)
            if before := bisect_right(pdf_pages, start, key=lambda each: each[0]):
                anchor = pdf_pages[before - 1][1]  # A viewer knows pages, and no headings.
            if piece.strip():
                url, headings = base + (anchor and joint + anchor), [e.title for e in around]
                yield Chunk(url, headings, piece.strip("\r\n"), start, end)
            start = end


def _next_piece(layout: Layout, start: int, stop: int, size: int, stretch: bool) -> tuple[str, int]:
    piece, end = cut(layout, start, stop, size)
    if end == stop or not introduces(layout, end):
        return piece, end
    if stretch:
        end = with_example(layout, end, stop)
    elif (lead_in := layout.blocks[max(0, bisect_left(layout.blocks, end) - 1)]) > start:
        end = lead_in
    else:
        return piece, end
    return layout.piece(start, end), end


def _address(page: "Page") -> tuple[str, str]:
    """The page's URL, and what joins an anchor to it: after a hash route, docsify has `?id=`."""
    path, mark, fragment = page.url.partition("#")
    route = _ANCHOR.sub("", mark + fragment)
    uses_query = route and any("?id=" in link.url.partition("#")[2] for link in page.links)
    return path + route, ("&id=" if "?" in route else "?id=") if uses_query else "#"
