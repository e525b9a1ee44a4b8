"""Takes from PDFium all that is needed of one page: text, rules and links."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from browserfetch.errors import TooLarge
from browserfetch.readers.pdf.fonts import Fonts
from browserfetch.readers.pdf.lines import phrases_of
from browserfetch.readers.pdf.model import Font, Line, Page, Word
from browserfetch.readers.pdf.rules import shapes_of
from browserfetch.readers.pdf.words import WordReader, upright

MAX_PAGE_CHARACTERS = 500_000
DETAILED_PAGES = 1_000
"""A longer file is measured by line and not by word, so that it can meet its deadline."""

# A scan often carries a stamp or a page number as real text.
_STAMP_CHARACTERS = 80
_MAX_INLINE_LINKS = 500
_MAX_BULLETED_LINES = 1000

Box = tuple[float, float, float, float]


def load_page(pdf: Any, index: int, fonts: Fonts) -> Page:
    is_detailed = len(pdf) <= DETAILED_PAGES
    try:
        with closing(pdf[index]) as source:
            links = list(_links(pdf, source))
            # Form fields are annotations, whose text is found only once it is part of the page.
            if not (pdf.formenv and source.flatten() == raw.FLATTEN_SUCCESS):
                return _read(source, index + 1, links, fonts, is_detailed)
        with closing(pdf[index]) as source:
            return _read(source, index + 1, links, fonts, is_detailed)
    except pypdfium2.PdfiumError:
        return Page(index + 1, state="damaged")


def _read(
    source: Any, number: int, links: list[tuple[str, Box]], fonts: Fonts, is_detailed: bool
) -> Page:
    page = Page(number)
    with closing(source.get_textpage()) as text:
        if text.count_chars() > MAX_PAGE_CHARACTERS:
            raise TooLarge(
                f"Page {number} of the PDF has over {MAX_PAGE_CHARACTERS:,} characters. "
                "Use screenshot to see it."
            )
        angles = WordReader(text, fonts).by_angle(by_line=not is_detailed)
        page.links = [(url, text.get_text_bounded(*box)) for url, box in links]
    amounts = {angle: sum([len(word.text) for word in words]) for angle, words in angles.items()}
    if _is_picture(source, sum(amounts.values())):
        page.state = "scanned"
    if not any(amounts.values()):
        return page
    angle = max(amounts, key=amounts.__getitem__)
    words = angles.pop(angle)
    for url, box in islice(links, _MAX_INLINE_LINKS if is_detailed else 0):
        _link(words, url, _turned(box, angle))
    _, page.top, _, page.bottom = _turned(source.get_bbox(), angle)
    page.lines = phrases_of(words)
    page.turned = [phrases_of(each) for each in angles.values() if each]
    if not is_detailed:
        return page
    page.horizontal, page.vertical, dots = shapes_of(source, angle)
    if len(dots) <= len(page.lines) <= _MAX_BULLETED_LINES:
        for x, y in dots:
            _add_bullet(page.lines, x, y)
    return page


def _add_bullet(lines: list[Line], x: float, y: float) -> None:
    level = [line for line in lines if 0.1 < (line.baseline - y) / line.size < 0.6]
    if any(line.left < x < line.right + line.size for line in level):
        return
    for line in level:
        if 0 < line.left - x < 1.6 * line.size:
            order = line.words[0].order
            line.words.insert(0, Word("•", x - 1, x + 1, line.baseline, line.size, Font(), order))
            line.left = x - 1


def _turned(box: Box, angle: int) -> Box:
    (x0, y0), (x1, y1) = upright(*box[:2], angle), upright(*box[2:], angle)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def _link(words: list[Word], url: str, box: Box) -> None:
    left, top, right, bottom = box
    for word in words:
        if (
            top < word.baseline - word.size / 4 < bottom
            and left < (word.left + word.right) / 2 < right
        ):
            word.url = url


def _is_picture(source: Any, characters: int) -> bool:
    if not characters:
        return bool(raw.FPDFPage_CountObjects(source))
    if characters > _STAMP_CHARACTERS:
        return False
    boxes = (each.get_bounds() for each in source.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > source.get_width() * source.get_height() / 2)


def _links(pdf: Any, source: Any) -> Iterator[tuple[str, Box]]:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(source, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if size := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, buffer, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield buffer.value.decode(errors="replace"), (box.left, box.bottom, box.right, box.top)
