"""Takes away running heads, running feet and page numbers.

Such a line is the first or last of its page, stands apart from the text, and recurs at the same
height on pages nearby: with the same words, or with a number that keeps step with the pages.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from browserfetch.readers.pdf.lines import is_bold, joined, rows_of, text_of
from browserfetch.readers.pdf.model import Line, Page

_NEARBY = 4
_MARGIN = 0.2
_MAX_ROWS = 3
_NUMBER = re.compile(r"(?<![\w.,:])(?:\d{1,5}|[ivxl]{1,7})(?![\w]|[.,:]\d)")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_FOLIO = re.compile(r"\W*(?:page )?\d+(?: ?(?:/|of) ?\d+)?\W*", re.I)


class _Candidate(NamedTuple):
    page: Page
    row: list[Line]
    text: str
    height: float
    """From the nearer edge of the page, and negative from the bottom."""
    size: float
    offsets: set[int]
    """How far each number that could be the page's is from its place in the file."""
    is_apart: bool


def drop_margins(pages: list[Page], body_size: float) -> list[str]:
    """Returns the text of what went."""
    found = [list(_candidates(page, body_size)) for page in pages]

    def peers(index: int, one: _Candidate) -> list[_Candidate]:
        near = found[max(index - _NEARBY, 0) : index + _NEARBY + 1]
        return [
            other
            for candidates in near
            for other in candidates
            if other.page is not one.page and abs(other.height - one.height) < 2.5
        ]

    compared = [(one, peers(index, one)) for index, each in enumerate(found) for one in each]
    sure = {id(one) for one, others in compared if _recurs(one, others)}
    dropped = []
    for one, others in compared:
        # A head that names the section may differ on every page, but it keeps its place.
        alike = sum(id(other) in sure and other.size == one.size for other in others)
        if id(one) in sure or (one.is_apart and one.height > 0 and alike > 2):
            one.page.lines = [line for line in one.page.lines if line not in one.row]
            dropped.append(one.text)
    return dropped


def _recurs(one: _Candidate, others: list[_Candidate]) -> bool:
    if _FOLIO.fullmatch(one.text) and (0 in one.offsets and one.is_apart):
        return True
    if any(one.offsets & other.offsets for other in others):
        # Rows of a table and footnotes are numbered too, but seldom one to a page.
        worded = _NUMBER.sub("", one.text)
        steps = [other for other in others if one.offsets & other.offsets]
        return len(steps) > 2 or any(_NUMBER.sub("", other.text) == worded for other in steps)
    return one.is_apart and any(other.text == one.text and other.is_apart for other in others)


def _candidates(page: Page, body_size: float) -> Iterator[_Candidate]:
    rows = rows_of(page.lines)
    if len(rows) == 1 and not _NUMBER.fullmatch(text_of(joined(rows[0]))):
        return
    for edge, inwards in ((page.top, rows), (page.bottom, rows[::-1])):
        lines = [joined(row) for row in inwards[: _MAX_ROWS + 2]]
        steps = [abs(b.baseline - a.baseline) for a, b in pairwise(lines)]
        steps += [page.bottom - page.top, 0]
        # The margin ends at the last wide step. A table's header row is followed by like steps.
        wide = [
            at
            for at, line in enumerate(lines[:_MAX_ROWS])
            if steps[at] > 1.7 * line.size
            and (abs(steps[at] - steps[at + 1]) > 0.15 * steps[at] or steps[at] > 3 * line.size)
        ]
        for at, line in enumerate(lines[: wide[0] + 1 if wide else 1]):
            height = line.baseline - edge
            if abs(height) > _MARGIN * (page.bottom - page.top) or line.size > 1.25 * body_size:
                break
            if _is_in_table(inwards[at : at + 3], page):
                break
            text = text_of(line)
            offsets = {_value(number) - page.number for number in _NUMBER.findall(text)}
            # Text that fills the page from its first line has no margin to stand in.
            if wide or _FOLIO.fullmatch(text) or len(inwards[at]) > 1:
                yield _Candidate(page, inwards[at], text, height, line.size, offsets, bool(wide))


def _is_in_table(rows: list[list[Line]], page: Page) -> bool:
    """Whether the first of the rows is. A long table repeats its header on every page."""
    row, first = rows[0], rows[0][0]
    crossing = sum(rule.start < first.baseline < rule.end for rule in page.vertical)
    is_header = len(row) > 2 or (len(row) > 1 and all(map(is_bold, row)))
    is_followed = any(
        len(other) >= max(len(row) - 1, 2)
        and abs(other[0].baseline - first.baseline) < 2.7 * first.size
        for other in rows[1:]
    )
    return (crossing > 2 and len(row) > 1) or (is_header and is_followed)


def _value(number: str) -> int:
    if number.isdigit():
        return int(number)
    values = [_ROMAN[letter] for letter in number]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
