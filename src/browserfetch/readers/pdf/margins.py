"""Takes away running heads, running feet and page numbers, and nothing that only might be one.

Each is in the first or last row of its page, apart from the text. A page number stands alone and
keeps step with the pages. A running head repeats a heading, or recurs in the same place on the
pages nearby. An amount always stays, and so does a number that changes, such as an invoice's.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from browserfetch.readers.pdf.lines import Line, Page, is_bold, joined, letters_of, rows_of, text_of
from browserfetch.readers.pdf.tables import is_caption

_NEARBY = 4
"""In pages."""
_MARGIN = 0.2
"""The share of the page's height, at the top and at the bottom, in which a row may be a margin."""
_MAX_ROWS = 3
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_PAGE = r"(?i:page|p\.|seite|p[aá]gina|第) ?"
_COUNT = r"(\d{1,5}|[ivxl]{1,7})(?: ?(?:/|of|von|de|sur) ?\d+| ?[页頁])?"
_ALONE = re.compile(rf"[^\w$€£¥#]*(?:{_PAGE}|[A-Z]-|\d\d? ?- ?)?{_COUNT}[^\w$€£¥%]*")
_WITHIN = re.compile(rf"\b{_PAGE}{_COUNT}\b|(?<= )[|•·–—/] {_COUNT}$|^(\d{{1,5}}) ")
_AMOUNT = re.compile(r"[$€£¥]|\d[.,]\d\d(?: [A-Z]{3})?$|\b(?i:total|sum|balance)\b.*\d")
_FIELD_LABEL = re.compile(r"(?:[:#]|\b(?:no|nr|number|total)\.?)$", re.I)
_HEADING_LABEL = re.compile(r"^(?:\w+ )?(?:\d+|[A-Z])(?:\.\d+)*[.:]? (?=\D)")
_DIGITS = re.compile(r"\d+")


class _Phrase(NamedTuple):
    page: Page
    line: Line
    wording: str
    """Its text without the page number."""
    offset: int | None
    """How far what may be its page number is from the page's place in the file."""
    height: float
    """From the nearer edge of the page, and negative from the bottom."""
    is_apart: bool


def drop_margins(pages: list[Page], body_size: float) -> list[str]:
    """Returns the text of what went."""
    found = [list(_phrases(page, body_size)) for page in pages]
    headings = _headings(pages, found, body_size)
    spread = Counter(wording for each in found for wording in {one.wording for one in each})
    dropped: list[str] = []
    kept: set[str] = set()
    for index, phrases in enumerate(found):
        near = [*found[max(index - _NEARBY, 0) : index], *found[index + 1 : index + _NEARBY + 1]]
        peers = [[e for each in near for e in each if _is_level(e, one)] for one in phrases]
        numbers = [
            one for one, each in zip(phrases, peers, strict=True) if _counts_pages(one, each)
        ]
        for one, others in zip(phrases, peers, strict=True):
            is_numbered = any(_is_level(one, number) for number in numbers)
            if not one.wording:
                goes = one in numbers
            elif _AMOUNT.search(one.wording) or (one.offset is not None and one not in numbers):
                goes = False
            elif _title(one.wording) in headings and (is_numbered or one.is_apart):
                is_head = one.height > 0 and _is_slight(one, body_size) and len(others) > 1
                goes = is_numbered or (is_head and not is_caption([one.line]))
            else:
                goes = _recurs(one, others, len(near), is_numbered, body_size)
                # What names only a part of the file, or has a number, is kept where it first comes.
                is_general = spread[one.wording] > 0.4 * len(pages)
                if one.wording not in kept and (_DIGITS.search(one.wording) or not is_general):
                    kept.add(one.wording)
                    goes = False
            if goes:
                one.page.lines = [line for line in one.page.lines if line is not one.line]
                dropped.append(text_of(one.line))
    return dropped


def _is_level(one: _Phrase, other: _Phrase) -> bool:
    return abs(one.height - other.height) < 2.5


def _counts_pages(one: _Phrase, others: list[_Phrase]) -> bool:
    """A roman number or "Page 3" needs no neighbour to keep step with."""
    if one.offset is None:
        return False
    text = text_of(one.line)
    is_named = re.search(_PAGE, text) is not None or not _DIGITS.search(text)
    is_plain = one.is_apart and (is_named or (one.offset == 0 and not one.wording))
    return is_plain or any(other.offset == one.offset for other in others)


def _recurs(
    one: _Phrase, others: list[_Phrase], pages: int, is_numbered: bool, body_size: float
) -> bool:
    pattern = _DIGITS.sub("", one.wording)
    alike = [other for other in others if _DIGITS.sub("", other.wording) == pattern]
    if not alike or any(other.wording != one.wording for other in alike):
        return False
    return is_numbered or (one.is_apart and 3 * len(alike) >= pages and _is_slight(one, body_size))


def _is_slight(one: _Phrase, body_size: float) -> bool:
    """Whether it is nearer the edge, and in smaller type, than a heading or a total would be."""
    share = one.height / (one.page.bottom - one.page.top)
    return -0.11 < share < 0.14 and one.line.size < 1.1 * body_size


def _title(text: str) -> str:
    return letters_of(_HEADING_LABEL.sub("", text))


def _headings(pages: list[Page], found: list[list[_Phrase]], body_size: float) -> set[str]:
    """The lines in large or bold type that are in no margin."""
    margins = {one.line for each in found for one in each}
    return {
        _title(text_of(line))
        for page in pages
        for line in page.lines
        if (line.size > 1.1 * body_size or line.words[-1].font.bold) and line not in margins
    } - {""}


def _phrases(page: Page, body_size: float) -> Iterator[_Phrase]:
    """Those of the rows that stand where a margin would."""
    rows = rows_of(page.lines)
    if len(rows) == 1 and not (page.is_part or _ALONE.fullmatch(text_of(joined(rows[0])))):
        return
    seen: set[Line] = set()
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
            row, height = inwards[at], line.baseline - edge
            if abs(height) > _MARGIN * (page.bottom - page.top) or line.size > 1.25 * body_size:
                break
            if row[0] in seen or _is_in_table(inwards[at : at + 3], page):
                break
            # Text that fills the page from its first line has no margin to stand in.
            if wide or len(row) > 1 or _ALONE.fullmatch(text_of(line)):
                seen.update(row)
                for each, wording, number in _parsed(row, page.number):
                    offset = None if number is None else number - page.number
                    yield _Phrase(page, each, wording, offset, height, bool(wide))


def _parsed(row: list[Line], place: int) -> Iterator[tuple[Line, str, int | None]]:
    """Each phrase, its text without what may be a page number, and that number."""
    texts = [text_of(line) for line in row]
    matches = [_ALONE.fullmatch(text) or _WITHIN.search(text) for text in texts]
    numbers = [_value(next(filter(None, each.groups()))) if each else 0 for each in matches]
    # A label and its value are judged as one, so that neither goes without the other.
    fields: dict[int, str] = {}
    for at, (label, text) in enumerate(pairwise(texts)):
        if _FIELD_LABEL.search(label) or _AMOUNT.search(text) or numbers[at + 1] - place > 900:
            fields[at] = fields[at + 1] = f"{label} {text}"
    for at, (line, text, match) in enumerate(zip(row, texts, matches, strict=True)):
        if match and at not in fields and (match[0][-1] != " " or numbers[at] == place):
            yield line, (text[: match.start()] + text[match.end() :]).strip(), numbers[at]
        else:
            yield line, fields.get(at, text), None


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
