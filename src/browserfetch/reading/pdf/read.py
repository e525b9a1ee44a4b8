"""A PDF's text, page by page."""

import ctypes
import html
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise
from statistics import median_low
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from browserfetch.document import Document
from browserfetch.reading.characters import one_line, visible
from browserfetch.reading.links import Resolver, unique_links
from browserfetch.reading.markdown.outline import Mark, outline_from
from browserfetch.reading.markdown.syntax import Markdown, PlainText
from browserfetch.reading.pdf.pdfium import opened
from browserfetch.results import Metadata, PageWarning

MAX_PAGES = 5_000

# A scan often carries a stamp or a page number as real text.
_STAMP_CHARACTERS = 80
_PARAGRAPH_GAP = 1.3
_LIGATURES = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\ufffe": None}
)
_BARE_URL = re.compile(r"https?://[^\s<>\"()]*[^\s<>\"().,;:]")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")


@dataclass
class _Page:
    paragraphs: list[str] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)
    unread: bool = False


def read_pdf(data: bytes, *, format: str = "markdown") -> Document:
    with opened(data) as pdf:
        pages = [_read_page(pdf, index) for index in range(min(len(pdf), MAX_PAGES))]
        title, metadata = _field(pdf, "Title"), _metadata(pdf)
        bookmarks, total = dict(_bookmarks(pdf)), len(pdf)
    sections, marks, length = [], [], 0
    for number, page in enumerate(pages, 1):
        marks.append(Mark(2, f"Page {number}", f"page-{number}", length))
        sections.append(_section(f"Page {number}", page, format))
        length += len(sections[-1]) + 2
    content, resolve = "\n\n".join(sections), Resolver("")
    anchors = {name: marks[at].start for name, at in bookmarks.items() if at < len(marks)}
    anchors |= {f"page={number}": mark.start for number, mark in enumerate(marks, 1)}
    return Document(
        content,
        title=title,
        metadata=metadata,
        links=unique_links((resolve(url), text) for page in pages for url, text in page.links),
        outline=outline_from(marks, len(content)),
        anchors=anchors,
        warnings=list(_warnings(pages, total)),
    )


def _section(title: str, page: _Page, format: str) -> str:
    blocks = page.paragraphs or ["(This page has no text layer.)" if page.unread else "(Blank.)"]
    if format == "html":
        return "\n".join([f"<h2>{title}</h2>", *(f"<p>{html.escape(b)}</p>" for b in blocks)])
    syntax = PlainText() if format == "text" else Markdown()
    return "\n\n".join(
        [syntax.heading(2, title), *(syntax.paragraph(syntax.text(b)) for b in blocks)]
    )


def _read_page(pdf: Any, index: int) -> _Page:
    try:
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            links, paragraphs = list(_links(pdf, page, text)), _paragraphs(text)
            unread = _is_picture(page, sum(map(len, paragraphs)))
            # Form fields are annotations, whose text is found only once it is part of the page.
            filled = pdf.formenv and page.flatten() == raw.FLATTEN_SUCCESS
        if filled:
            with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
                paragraphs = _paragraphs(text)
    except pypdfium2.PdfiumError:
        return _Page(["(This page is damaged.)"], unread=True)
    links += [(url, "") for each in paragraphs for url in _BARE_URL.findall(each)]
    return _Page(paragraphs, links, unread)


def _is_picture(page: Any, characters: int) -> bool:
    if not characters:
        return bool(raw.FPDFPage_CountObjects(page))
    if characters > _STAMP_CHARACTERS:
        return False
    boxes = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _paragraphs(text: Any) -> list[str]:
    """PDFium gives lines. A step down that is wider than the usual one starts a paragraph."""
    lines = list(_lines(text))
    steps = [above - below for (_, above), (_, below) in pairwise(lines)]
    usual = median_low([step for step in steps if step > 1] or [0])
    paragraphs: list[list[str]] = []
    for (line, _), step in zip(lines, [0, *steps], strict=False):
        if not paragraphs or abs(step) > usual * _PARAGRAPH_GAP:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return ["\n".join(each) for each in paragraphs]


def _lines(text: Any) -> Iterator[tuple[str, float]]:
    """Each line with the height of its baseline."""
    x, y, offset = ctypes.c_double(), ctypes.c_double(), 0
    for line in text.get_text_range().split("\n"):
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, offset)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        offset += len(line.encode("utf-16-le")) // 2 + 1
        if shown := visible(line.translate(_LIGATURES)).strip():
            yield shown, y.value


def _links(pdf: Any, page: Any, text: Any) -> Iterator[tuple[str, str]]:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if size := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, buffer, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            label = text.get_text_bounded(box.left, box.bottom, box.right, box.top)
            yield buffer.value.decode(errors="replace"), label


def _bookmarks(pdf: Any) -> Iterator[tuple[str, int]]:
    for bookmark in islice(pdf.get_toc(), MAX_PAGES):
        place = bookmark.get_dest()
        if place and (index := place.get_index()) is not None:
            with suppress(UnicodeError):
                yield one_line(bookmark.get_title()), index


def _field(pdf: Any, name: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(name))[:2000]
    except UnicodeError:
        return ""


def _metadata(pdf: Any) -> Metadata:
    created, changed = (_DATE.match(_field(pdf, name)) for name in ("CreationDate", "ModDate"))
    return Metadata(
        description=_field(pdf, "Subject") or None,
        author=_field(pdf, "Author") or None,
        published="-".join(created.groups()) if created else None,
        modified="-".join(changed.groups()) if changed else None,
    )


def _warnings(pages: list[_Page], total: int) -> Iterator[PageWarning]:
    if unread := [number for number, page in enumerate(pages, 1) if page.unread]:
        yield PageWarning(
            code="LITTLE_TEXT",
            message=f"No text could be read from {_named(unread)} of {total}, as happens with a "
            f"scan. Use screenshot with start_tile={unread[0] - 1} to see the pages.",
        )
    if total > len(pages):
        message = (
            f"Only the first {len(pages)} of {total} pages were read. Screenshot shows the rest."
        )
        yield PageWarning(code="TRUNCATED", message=message)


def _named(numbers: list[int]) -> str:
    """As in "pages 1-3, 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:20])
    return f"page{'s' * (len(numbers) > 1)} {listed}{' and others' * (len(runs) > 20)}"
