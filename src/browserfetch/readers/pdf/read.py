"""PDF in, a Document out."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

from browserfetch.document.model import Document
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.links import Resolver, unique_links
from browserfetch.readers.pdf.fonts import Fonts
from browserfetch.readers.pdf.headings import TypeSizes, body_size, bookmarks_of
from browserfetch.readers.pdf.hyphens import Vocabulary
from browserfetch.readers.pdf.layout import carry_over, is_typewritten, lay_out, repeat_header
from browserfetch.readers.pdf.margins import drop_margins
from browserfetch.readers.pdf.markup import Markup
from browserfetch.readers.pdf.metadata import metadata_of, title_of
from browserfetch.readers.pdf.model import Block, Page
from browserfetch.readers.pdf.pages import load_page
from browserfetch.readers.pdf.pdfium import opened
from browserfetch.readers.pdf.write import PageHtml, write
from browserfetch.results import Omitted, PageWarning

MAX_PAGES = 5_000
PAGES_AT_ONCE = 200
"""The words of so many pages are held and compared. Only HTML is kept of those before."""

_BARE_URL = re.compile(r"https?://[^\s<>\"()]*[^\s<>\"().,;:]")
_NOTICES = {"scanned": "(This page has no text layer.)", "damaged": "(This page is damaged.)"}


def read_pdf(data: bytes, *, format: str = "markdown") -> Document:
    with opened(data) as pdf:
        total, title, metadata = len(pdf), title_of(pdf), metadata_of(pdf)
        count = min(total, MAX_PAGES)
        reader = _Reader(pdf)
        size = math.ceil(count / math.ceil(count / PAGES_AT_ONCE))
        for start in range(0, count, size):
            reader.read(range(start, min(start + size, count)))
    document = write(reader.pages, format, has_headings=bool(reader.titles))
    headings = list(zip(reader.titles, document.outline, strict=False))
    named = {name: heading.start for name, heading in reversed(headings) if name}
    resolve = Resolver("")
    return replace(
        document,
        title=title or next((heading.title for _, heading in headings), ""),
        metadata=metadata,
        links=unique_links((resolve(url), text) for url, text in reader.links),
        anchors=named | document.anchors,
        warnings=list(_warnings(reader.unread, count, total)),
        omitted=_omitted(reader.dropped),
    )


def _omitted(dropped: list[str]) -> list[Omitted]:
    omissions = Omissions()
    for text in dropped:
        omissions.add("repeat", len(text), text)
    return omissions.entries()


class _Reader:
    def __init__(self, pdf: Any) -> None:
        self.pages: list[PageHtml] = []
        self.links: list[tuple[str, str]] = []
        self.unread: list[int] = []
        self.dropped: list[str] = []
        self.titles: list[str] = []
        """For each heading in turn, its bookmark."""
        self._pdf = pdf
        self._bookmarks = bookmarks_of(pdf)
        self._fonts, self._sizes, self._vocabulary = Fonts(), TypeSizes(), Vocabulary()

    def read(self, indices: range) -> None:
        pages = [load_page(self._pdf, index, self._fonts) for index in indices]
        body = body_size(pages)
        self.dropped += drop_margins(pages, body)
        self._vocabulary.learn(pages)
        is_typed = is_typewritten(pages)
        laid_out = [lay_out(page, self._bookmarks.get(page.number, []), is_typed) for page in pages]
        every = [block for blocks in laid_out for block in blocks]
        # A lone bookmark is the file's name or title, and says nothing of its parts.
        if sum(map(len, self._bookmarks.values())) < 2:
            self._sizes.mark(every, body)
        self.titles += [block.title for block in every if block.kind == "heading"]
        for blocks, following in pairwise(laid_out):
            repeat_header(blocks, following)
        shared = [
            carry_over(blocks, following) if self.titles and following[1:] else None
            for blocks, following in pairwise([*laid_out, []])
        ]
        for page, blocks, block in zip(pages, laid_out, shared, strict=True):
            self._add(page, blocks, blocks.index(block) if block else len(blocks))

    def _add(self, page: Page, blocks: list[Block], shared_from: int) -> None:
        markup = Markup(self._vocabulary)
        body, shared = markup.of(blocks[:shared_from]), markup.of(blocks[shared_from:])
        if not (page.lines or page.turned):
            body += f"<p>{_NOTICES.get(page.state, '(Blank.)')}</p>"
        self.pages.append(PageHtml(page.number, body, shared))
        self.unread += [page.number] * (page.state != "read")
        self.links += page.links
        self.links += [
            (url, "")
            for line in page.lines
            for word in line.words
            if "://" in word.text and not word.url
            for url in _BARE_URL.findall(word.text)
        ]


def _warnings(unread: list[int], count: int, total: int) -> Iterator[PageWarning]:
    if unread:
        yield PageWarning(
            code="LITTLE_TEXT",
            message=f"No text could be read from {_named(unread)} of {total}, as happens with a "
            f"scan. Use screenshot with start_tile={unread[0] - 1} to see the pages.",
        )
    if total > count:
        message = f"Only the first {count} of {total} pages were read. Screenshot shows the rest."
        yield PageWarning(code="TRUNCATED", message=message)


def _named(numbers: list[int]) -> str:
    """As in "pages 1-3, 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:20])
    return f"page{'s' * (len(numbers) > 1)} {listed}{' and others' * (len(runs) > 20)}"
