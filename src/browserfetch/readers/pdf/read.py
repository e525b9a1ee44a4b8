"""A PDF or a scanned picture in, a Document out.

In a document with no headings, each page is a section under "## Page 3". Otherwise that would cut
the real sections, so a page starts with the line "[Page 3]".
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from browserfetch.document import blocks as b
from browserfetch.document.html_writer import write_html
from browserfetch.document.model import Document, PageWarning
from browserfetch.document.outline import PAGE_END
from browserfetch.document.writer import write
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.links import unique_links
from browserfetch.readers.pdf.blocks import (
    carry_over,
    is_typewritten,
    lay_out,
    repeat_header,
    with_figures,
)
from browserfetch.readers.pdf.headings import Bookmark, TypeSizes, body_size, bookmarks_of
from browserfetch.readers.pdf.lines import Block, Page, State
from browserfetch.readers.pdf.margins import drop_margins
from browserfetch.readers.pdf.output import Output
from browserfetch.readers.pdf.pages import (
    bitmap_of,
    clear_backgrounds,
    load_page,
    opened,
    title_and_metadata,
)
from browserfetch.readers.pdf.scans import Bitmap, Ocr, scanned_page
from browserfetch.readers.pdf.words import Fonts

MAX_PAGES = 5_000
PAGES_AT_ONCE = 200
"""The words of so many pages are held and compared. Only the blocks are kept of those before."""
GET_TESSERACT = "install tesseract (on Debian: apt install tesseract-ocr)"

_WORTH_OCR = 0.2
"""The share of a page that must be unreadable for OCR to replace all its text."""
_COVER_WORDS = 60
_BARE_URL = re.compile(r"https?://[^\s<>\"()]*[^\s<>\"().,;:]")
_STAMPED = "(The picture on this page was not read.)"
_NOTES: dict[State, str] = {
    "scanned": "(This page has no text layer.)",
    "damaged": "(This page is damaged.)",
    "unreadable": "(Text on this page cannot be read.)",
    "postponed": "(This page has not been read by OCR yet.)",
}


def read_pdf(data: bytes, *, format: str = "markdown", ocr: Ocr | None = None) -> Document:
    with opened(data) as pdf:
        total, (title, metadata) = len(pdf), title_and_metadata(pdf)
        count = min(total, MAX_PAGES)
        reader, fonts = _Reader(bookmarks_of(pdf), ocr), Fonts()
        size = math.ceil(count / math.ceil(count / PAGES_AT_ONCE))
        for start in range(0, count, size):
            began, end = time.monotonic(), min(start + size, count)
            pages = [load_page(pdf, index, fonts) for index in range(start, end)]
            # OCR must leave time to lay these pages out, and to read those after them.
            reserve = 3 * (time.monotonic() - began) * (count - start) / len(pages)
            clear_backgrounds(pages)
            for at, page in enumerate(pages):
                if page.state == "scanned" or page.lost > _WORTH_OCR:
                    bitmap = partial(bitmap_of, pdf, page.number - 1, page.state != "scanned")
                    # Only OCR can tell a cover, which gives no warning, from a scanned letter.
                    is_needed = page.number == 1 and _starts_with_cover(pages)
                    pages[at] = reader.recognise(page, bitmap, reserve, is_needed)
            reader.add(pages)
    document = reader.document(format, total)
    return replace(document, title=title or document.title, metadata=metadata)


def read_pictures(count: int, bitmap: Callable[[int], Bitmap], format: str, ocr: Ocr) -> Document:
    """The frames of an image, as pages. One in which OCR finds no text gives an empty document."""
    reader = _Reader({}, ocr)
    blank = (Page(index + 1, state="scanned") for index in range(min(count, MAX_PAGES)))
    pages = [reader.recognise(page, partial(bitmap, page.number - 1)) for page in blank]
    if all(page.state == "scanned" for page in pages):
        return Document("")
    reader.add(pages)
    return reader.document(format, count, has_labels=count > 1)


class _Reader:
    def __init__(self, bookmarks: dict[int, list[Bookmark]], ocr: Ocr | None) -> None:
        self._bookmarks, self._ocr = bookmarks, ocr
        self._sizes, self._output = TypeSizes(), Output()
        self._pages: list[list[b.Block]] = []
        self._numbers: defaultdict[State, list[int]] = defaultdict(list)
        self._links: list[tuple[str, str]] = []
        self._omissions = Omissions()
        self._begun: set[int] = set()
        """The pages that start within a paragraph of the page before."""
        self._has_headings = self._has_cover = self._is_late = False

    def recognise(
        self, page: Page, bitmap: Callable[[], Bitmap], reserve: float = 0, is_needed: bool = False
    ) -> Page:
        """The page as OCR reads it, or as it was if that cannot be done."""
        if self._ocr is None:
            return page
        if self._is_late or not (is_needed or self._ocr.wants(page.number)):
            return replace(page, state="postponed")
        try:
            drawn = bitmap()
            found = scanned_page(self._ocr.read(drawn, reserve), page.number, drawn.dpi)
        except TimeoutError:
            self._is_late = True
            return replace(page, state="postponed")
        if not found:
            return page
        stamps = [page.lines, *page.turned] if page.state == "scanned" else []
        turned = [each for each in stamps if each]
        return replace(found, links=page.links, comments=page.comments, turned=turned)

    def add(self, pages: list[Page]) -> None:
        if not self._pages:
            self._has_cover = _starts_with_cover(pages)
        body, is_typed = body_size(pages), is_typewritten(pages)
        levels = [page.level for page in pages if page.level]
        for text in drop_margins(pages, body) + drop_margins(levels, body):
            self._omissions.add("repeat", len(text), text)
        self._output.learn(pages)
        laid_out = [lay_out(page, self._bookmarks.get(page.number, []), is_typed) for page in pages]
        every = [block for blocks in laid_out for block in blocks]
        # A lone bookmark is the file's name or title, and says nothing of its parts.
        if sum(map(len, self._bookmarks.values())) < 2:
            self._sizes.mark(every, body)
        self._has_headings |= any(block.kind == "heading" for block in every)
        for page, (blocks, following) in zip(pages[1:], pairwise(laid_out), strict=True):
            repeat_header(blocks, following)
            if self._has_headings and following[1:] and (shared := carry_over(blocks, following)):
                shared.ids = (f"page={page.number}",)
                self._begun.add(page.number)
        for page, blocks in zip(pages, laid_out, strict=True):
            self._write(page, blocks)

    def _write(self, page: Page, blocks: list[Block]) -> None:
        written = self._output.blocks(with_figures(blocks, page))
        is_empty = not (page.lines or page.turned)
        if is_empty or page.state in _NOTES:
            is_stamped = page.state == "scanned" and not is_empty
            note = _STAMPED if is_stamped else _NOTES.get(page.state, "(Blank.)")
            written.append(b.Paragraph([note]))
        self._pages.append(written + [b.Paragraph([each]) for each in page.comments])
        self._numbers[page.state].append(page.number)
        self._links += page.links
        self._links += [
            (url, "")
            for line in page.lines
            for word in line.words
            if "://" in word.text and not word.url
            for url in _BARE_URL.findall(word.text)
        ]

    def document(self, format: str, total: int, has_labels: bool = True) -> Document:
        blocks: list[b.Block] = []
        for number, page in enumerate(self._pages, 1):
            ids = [f"page={number - 1}{PAGE_END}" if number in self._begun else f"page={number}"]
            if self._has_headings:
                blocks += [b.Paragraph([f"[Page {number}]"], ids=ids)] * has_labels
            else:
                blocks += [b.Heading(2, [f"Page {number}"], ids=ids)] * has_labels
            blocks += page
        # Where a line was ended on purpose is a guess, so no renderer is made to show it.
        document = write_html(blocks) if format == "html" else write(blocks, format, True)
        return replace(
            document,
            title=document.outline[0].title if self._has_headings and document.outline else "",
            links=unique_links((self._output.resolve(url), text) for url, text in self._links),
            warnings=list(self._warnings(total)),
            omitted=self._omissions.entries(),
        )

    def _warnings(self, total: int) -> Iterator[PageWarning]:
        numbers = self._numbers
        if self._has_cover:  # Its note says enough, and a warning would be on every excerpt.
            numbers = defaultdict(list, {k: [n for n in v if n > 1] for k, v in numbers.items()})
        hint = "Use" if self._ocr else f"To have them read by OCR, {GET_TESSERACT}. Or use"
        if pages := numbers["recognised"]:
            message = (
                f"The text of {_named(pages)} of {total} was read by OCR, which can mistake "
                "letters and digits. Check what matters against the picture."
            )
            yield PageWarning(code="OCR", message=message)
        if pages := numbers["postponed"]:
            yield PageWarning(code="TRUNCATED", message=_how_to_go_on(pages, numbers, total))
        if pages := sorted(numbers["scanned"] + numbers["damaged"]):
            message = (
                f"No text could be read from {_named(pages)} of {total}, as happens with a scan. "
                f"{hint} screenshot with start_tile={pages[0] - 1} to see the pages."
            )
            yield PageWarning(code="LITTLE_TEXT", message=message)
        if pages := numbers["unreadable"]:
            message = (
                f"Text is missing from {_named(pages)} of {total}: a font does not say which "
                f"letters its glyphs are. {hint} screenshot with start_tile={pages[0] - 1} to see "
                "the pages."
            )
            yield PageWarning(code="UNREADABLE_TEXT", message=message)
        if total > (count := len(self._pages)):
            message = f"Only the first {count} of {total} pages were read."
            yield PageWarning(code="TRUNCATED", message=f"{message} Screenshot shows the rest.")


def _starts_with_cover(pages: list[Page]) -> bool:
    """Whether the first page is a picture with few words or none, in front of pages of text."""
    first, following = pages[0], pages[1:4]
    is_short = sum(len(line.words) for line in first.lines) < _COVER_WORDS
    is_picture = first.state in ("scanned", "recognised")
    is_text = all(page.state == "read" for page in following)
    return is_picture and is_short and is_text and any(page.lines for page in following)


def _how_to_go_on(left: list[int], numbers: dict[State, list[int]], total: int) -> str:
    last_read = max(numbers["recognised"] + numbers["scanned"], default=0)
    start = next((number for number in left if number > last_read), left[0])
    return (
        f"OCR has not read {_named(left)} of {total}. Call again with "
        f'section="Pages {start}-{left[-1]}". A longer timeout reads more pages at once.'
    )


def _named(numbers: list[int]) -> str:
    """As in "pages 1-3, 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:20])
    return f"page{'s' * (len(numbers) > 1)} {listed}{' and others' * (len(runs) > 20)}"
