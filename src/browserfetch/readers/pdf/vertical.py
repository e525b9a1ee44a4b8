"""Chinese and Japanese that is set in columns, from top to bottom and from right to left.

With the page turned a quarter to the left, the columns are ordinary lines, and the Latin words
that lay on their side in them are level. So each upright glyph is given its place on that turned
page, and no later step knows the difference.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from statistics import mode

from browserfetch.readers.pdf.lines import Word, line_of, rows_of

WIDE = re.compile("[\u2e80-\u2fff\u3001-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff01-\uff60]")
"""The characters that fill a square."""

_STOPS = "、。，︐︑︒"
_PHONETIC = re.compile("[\u3041-\u312f]")
_DESCENT = 0.12
"""In ems: how much of a character's square is below its baseline."""
_WIDEST = 1.6
"""In ems. A number of two or three digits may stand upright within a column."""


def is_vertical(glyphs: list[Word]) -> bool:
    """Whether most wide glyphs are below the one before, or several stops are.

    A narrow cell of a table stacks its glyphs too, but no level line starts with a stop.
    """
    stacked = [below.text for above, below in pairwise(glyphs) if _is_below(above, below)]
    return 2 * len(stacked) > len(glyphs) or sum(text in _STOPS for text in stacked) > 1


def in_columns(glyphs: list[Word], sideways: list[Word]) -> tuple[list[Word], list[Word]]:
    """The words that stay level, such as a running head, and those of the turned page."""
    pieces = _joined(glyphs, lambda a, b: _touch(a, b, 0.15) and not WIDE.search(a.text + b.text))
    pairs = [pair for pair in pairwise(pieces) if _is_below(*pair)]
    upright = dict.fromkeys(piece for pair in pairs for piece in pair)
    level, loose = [], []
    for word in _joined((e for e in pieces if e not in upright), lambda a, b: _touch(a, b, 0.5)):
        # A bullet or a heading's number is well above its text. A page number is below a column.
        is_near = (_is_below(word, each, reach=3) or _is_below(each, word) for each in upright)
        if _is_narrow(word) and (WIDE.match(word.text) or any(is_near)):
            loose.append(word)
        else:
            level.append(word)
    turned = _with_readings([*map(_turned, [*upright, *loose])])
    return level, _in_order([*turned, *sideways])


def _in_order(words: Iterable[Word]) -> list[Word]:
    return [line.words[0] for row in rows_of(line_of([e]) for e in words) for line in row]


def _is_narrow(word: Word) -> bool:
    return word.right - word.left < _WIDEST * word.size


def _is_below(above: Word, below: Word, reach: float = _WIDEST) -> bool:
    aside = abs(above.left + above.right - below.left - below.right) / 2
    is_next = 0.3 < (below.baseline - above.baseline) / above.size < reach
    return is_next and aside < 0.3 * above.size and _is_narrow(above) and _is_narrow(below)


def _touch(last: Word, word: Word, gap: float) -> bool:
    is_alike = last.size == word.size and last.font.bold == word.font.bold and not word.spaced
    is_level = abs(word.baseline - last.baseline) < 0.3 * word.size
    return is_alike and is_level and -0.8 < (word.left - last.right) / word.size < gap


def _joined(words: Iterable[Word], belong: Callable[[Word, Word], bool]) -> list[Word]:
    result: list[Word] = []
    last = None
    for word in words:
        if last and belong(last, word):
            result[-1] = replace(result[-1], text=result[-1].text + word.text, right=word.right)
        else:
            result.append(word)
        last = word
    return result


def _turned(word: Word) -> Word:
    foot = word.baseline + _DESCENT * word.size
    baseline = (0.5 - _DESCENT) * word.size - (word.left + word.right) / 2
    is_wide = WIDE.match(word.text) is not None
    # A stop fills half of its square, and the rest may hang past the end of the column.
    end = foot - word.size / 2 * (word.text in _STOPS)
    return replace(word, left=foot - word.size, right=end, baseline=baseline, is_stacked=is_wide)


def _with_readings(glyphs: list[Word]) -> list[Word]:
    """Ruby, the small letters beside a word, follows it in brackets as it does from a web page."""
    bases = sorted((e for e in glyphs if not _PHONETIC.match(e.text)), key=attrgetter("baseline"))
    usual, heights = mode([e.size for e in bases] or [0]), [e.baseline for e in bases]
    readings: dict[Word, str] = {}
    kept = []
    for glyph in sorted(glyphs, key=attrgetter("left")):
        is_small = glyph.size < 0.9 * usual and _PHONETIC.match(glyph.text)
        start, end = (bisect_left(heights, glyph.baseline + n * glyph.size) for n in (1, 3.5))
        beside = [e for e in bases[start:end] if _is_ruby_of(glyph, e)] if is_small else []
        if beside:
            base = min(beside, key=lambda e: abs(e.left + e.right - glyph.left - glyph.right))
            readings[base] = readings.get(base, "") + glyph.text
        else:
            kept.append(glyph)
    # The readings of a word's characters are given together, so that the word stays whole.
    read = _in_order(readings)
    for base, following in zip(read, [*read[1:], None], strict=False):
        if following and _touch(base, following, 0.6):
            readings[following] = readings[base] + readings[following]
        else:
            base.text += f"({readings[base]})"
    return kept


def _is_ruby_of(glyph: Word, base: Word) -> bool:
    is_beside = base.left - base.size < glyph.right and glyph.left < base.right + base.size
    is_close = base.baseline - glyph.baseline < 1.25 * base.size
    return is_beside and is_close and glyph.size < 0.65 * base.size and base.text[0].isalnum()
