"""Headings: the lines that bookmarks lead to or, in a file without any, those in larger type."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from pypdfium2 import raw  # type: ignore[import-untyped]

from browserfetch.document.characters import one_line
from browserfetch.readers.pdf.lines import (
    Block,
    Line,
    Page,
    Rows,
    is_bold,
    joined,
    letters_of,
    text_of,
)

MAX_BOOKMARKS = 20_000
MAX_LEVEL = 6

_MAX_PER_PAGE = 200
_MAX_LINES = 4
_MAX_LENGTH = 200
# What is printed before a title, or what a bookmark puts there: "Chapter 2", "A.1", "IV".
_LABEL = re.compile(r"(?:\w{1,12}?(?=\d)|appendix|part|annex)?(?:[a-z]?\d+|[ivx]+|[a-z])?章?")
_NUMBER = re.compile(r"(?:\d+|[A-Z](?=\.\d))((?:\.\d+)*)\.? ")


class Bookmark(NamedTuple):
    title: str
    level: int
    height: float | None


def bookmarks_of(pdf: Any) -> dict[int, list[Bookmark]]:
    """By page number."""
    found: defaultdict[int, list[Bookmark]] = defaultdict(list)
    for bookmark in islice(pdf.get_toc(), MAX_BOOKMARKS):
        place = bookmark.get_dest()
        if place and (index := place.get_index()) is not None:
            with suppress(UnicodeError):
                title, level = one_line(bookmark.get_title()), min(bookmark.level + 1, MAX_LEVEL)
                if title and len(found[index + 1]) < _MAX_PER_PAGE:
                    found[index + 1].append(Bookmark(title, level, _height(place)))
    return dict(found)


def _height(place: Any) -> float | None:
    has_y, unused, y, other = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFDest_GetLocationInPage(place, unused, has_y, unused, other, y, other)
    if has_y.value:
        return -y.value
    mode, view = place.get_view()
    return -view[0] if mode in (raw.PDFDEST_VIEW_FITH, raw.PDFDEST_VIEW_FITBH) and view else None


def place_bookmarks(columns: list[Rows], bookmarks: list[Bookmark], page: Page) -> None:
    """Each becomes a row of its own: the printed title where that is found, else its own words."""
    texts = {id(row): _letters(row) for rows in columns for row in rows} if bookmarks else {}
    for bookmark in bookmarks:
        height = page.top if bookmark.height is None else bookmark.height
        wanted = letters_of(bookmark.title)
        matches = [
            (rows, at, count)
            for rows in columns
            for at in range(len(rows))
            if (count := _rows_spelling(wanted, rows, at, texts))
        ]
        if matches:
            rows, at, count = min(matches, key=lambda m: _distance(m[0][m[1]][0], bookmark, height))
            lines = [joined(row) for row in rows[at : at + count]]
            heading = Block("heading", lines, level=bookmark.level, title=bookmark.title)
        else:
            rows, at, count = *_place_below(columns, height), 0
            heading = Block("heading", level=bookmark.level, title=bookmark.title)
        near = rows[at][0] if at < len(rows) else Line([], 0, 0, height, 1)
        row = [Line([], near.left, near.right, near.baseline, near.size, heading)]
        rows[at : at + count] = [row]
        texts[id(row)] = ""


def _letters(row: list[Line]) -> str:
    return "" if row[0].block else letters_of(text_of(joined(row)))


def _rows_spelling(wanted: str, rows: Rows, start: int, texts: dict[int, str]) -> int:
    """How many rows from `start` spell the title, or 0."""
    printed = ""
    for count, row in enumerate(rows[start : start + _MAX_LINES], 1):
        printed += texts[id(row)]
        if not (texts[id(row)] and wanted) or len(printed) > len(wanted) + 20:
            break
        if _is_labelled(printed, wanted) or _is_labelled(wanted, printed):
            return count
        # "Chapter 2" over "Setting up", for the bookmark "2 Setting up".
        title = wanted.lstrip("0123456789")
        if count > 1 and title and _is_labelled(printed, title):
            return count
    return 0


def _is_labelled(text: str, title: str) -> bool:
    """Whether the text is the title, with at most a label before it."""
    return text.endswith(title) and _LABEL.fullmatch(text[: -len(title)]) is not None


def _distance(line: Line, bookmark: Bookmark, height: float) -> tuple[float, float]:
    away = abs(line.baseline - line.size - height)
    is_near = bookmark.height is not None and away < 60
    return (0, away - 5 * line.size) if is_near else (1 / line.size, away)


def _place_below(columns: list[Rows], height: float) -> tuple[Rows, int]:
    if not columns:
        columns.append([])
    for rows in columns:
        for at, row in enumerate(rows):
            table = row[0].block
            if row[0].baseline >= height and not (table and table.kind == "heading"):
                return rows, at
    return columns[-1], len(columns[-1])


def body_size(pages: Iterable[Page]) -> float:
    """The size of most of the text that is not code."""
    sizes: defaultdict[float, float] = defaultdict(float)
    for page in pages:
        for line in page.lines:
            sizes[line.size] += (line.right - line.left) / (10 if line.words[0].font.mono else 1)
    return max(sizes, key=sizes.__getitem__, default=10)


class TypeSizes:
    """Finds headings by their type. The larger the type, the higher the level."""

    def __init__(self) -> None:
        self._ranks: list[tuple[float, int]] = []

    def mark(self, blocks: list[Block], body: float) -> None:
        """Takes a long document in parts, of which the first settles what each size means."""
        found = [(block, rank) for block in blocks if (rank := _rank(block, body))]
        self._ranks = self._ranks or sorted({rank for _, rank in found})
        for block, rank in found:
            block.kind = "heading"
            block.level = min(1 + sum(other < rank for other in self._ranks), MAX_LEVEL)


def _rank(block: Block, body: float) -> tuple[float, int] | None:
    """Lower for a higher heading. Within one size, "2.1" ranks below "2"."""
    if block.kind not in ("paragraph", "item") or len(block.lines) >= _MAX_LINES:
        return None
    size = min(line.size for line in block.lines)
    is_large = size >= 1.15 * body
    if not (is_large or (size >= 0.98 * body and all(map(is_bold, block.lines)))):
        return None
    text = " ".join(map(text_of, block.lines))
    is_contents = ". . ." in text or "...." in text
    if len(text) > _MAX_LENGTH or sum(map(str.isalpha, text)) < 2 or is_contents:
        return None
    number = _NUMBER.match(text)
    if (block.kind == "item" and not number) or (text.endswith((".", ",")) and size < 1.4 * body):
        return None
    is_lead_in = text.endswith(":") or not text[0].isalnum() or text[0].islower()
    if not is_large and (block.lines[1:] or is_lead_in):
        return None
    return -round(size), number[1].count(".") if number else 0
