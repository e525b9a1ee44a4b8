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

from browserfetch.readers.pdf.lines import SPACE, Word, line_of, rows_of

WIDE = re.compile("[\u2e80-\u2fff\u3001-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff01-\uff60]")
"""The characters that fill a square."""
_STOPS = "、。，︐︑︒"
SAMPLE = re.compile(rf"{WIDE.pattern}(?:\s*[{_STOPS}]|(?<!\S.)\s*{WIDE.pattern})")
"""Pairs of them that are enough to tell the direction: those that start a line or end a clause."""

_PHONETIC = re.compile("[\u3041-\u312f]")
_DESCENT = 0.12
"""In ems: how much of a character's square is below its baseline."""
_WIDEST = 1.6
"""In ems. A number of two or three digits may stand upright within a column."""


def is_vertical(pairs: list[tuple[Word, Word]], text: str) -> bool:
    """Whether in most pairs of glyphs the second is below the first, or several stops are.

    The labels of a table of numbers may be stacked too. But they are a small part of the page's
    `text`, and no level line starts with a stop.
    """
    stacked = [below.text for above, below in pairs if _is_below(above, below)]
    if 2 * len(stacked) > len(pairs) and 2 * len(WIDE.findall(text)) > len("".join(text.split())):
        return True
    return sum(each in _STOPS for each in stacked) > 1


def in_columns(glyphs: list[Word], sideways: list[Word]) -> tuple[list[Word], list[Word]]:
    """The words that stay level, such as a running head, and those of the turned page."""
    pieces = list(map(_joined, _runs(glyphs, _are_one_word)))
    pairs = [pair for pair in pairwise(pieces) if _is_below(*pair)]
    upright = dict.fromkeys(piece for pair in pairs for piece in pair)
    level, loose = [], []
    for run in _runs((each for each in pieces if each not in upright), _touch):
        word = _joined(run)
        # A bullet or a heading's number is well above its text. A page number is below a column.
        is_near = (_is_below(word, each, reach=3) or _is_below(each, word) for each in upright)
        if _is_narrow(word) and (word.is_square or any(is_near)):
            loose.append(word)
        else:
            level += run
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


def _touch(last: Word, word: Word, gap: float = 0.6) -> bool:
    is_level = abs(word.baseline - last.baseline) < 0.3 * word.size
    return is_level and -0.8 < (word.left - last.right) / word.size < gap


def _are_one_word(last: Word, word: Word) -> bool:
    is_apart = last.is_square or word.is_square or word.spaced or last.font is not word.font
    return not is_apart and _touch(last, word, SPACE)


def _runs(words: Iterable[Word], belong: Callable[[Word, Word], bool]) -> list[list[Word]]:
    runs: list[list[Word]] = []
    for word in words:
        if runs and belong(runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _joined(run: list[Word]) -> Word:
    return replace(run[0], text="".join([word.text for word in run]), right=run[-1].right)


def _turned(word: Word) -> Word:
    foot = word.baseline + _DESCENT * word.size
    baseline = (0.5 - _DESCENT) * word.size - (word.left + word.right) / 2
    # A stop fills half of its square, and the rest may hang past the end of the column.
    end = foot - word.size / 2 * (word.text in _STOPS)
    return replace(word, left=foot - word.size, right=end, baseline=baseline, spaced=False)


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
    for word in _runs(_in_order(readings), _touch):
        word[-1].text += f"({''.join([readings[base] for base in word])})"
    return kept


def _is_ruby_of(glyph: Word, base: Word) -> bool:
    is_beside = base.left - base.size < glyph.right and glyph.left < base.right + base.size
    is_close = base.baseline - glyph.baseline < 1.25 * base.size
    return is_beside and is_close and glyph.size < 0.65 * base.size and base.text[0].isalnum()
