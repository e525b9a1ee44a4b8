"""Puts a page in reading order, by cutting it at the gutters between its columns.

A gutter is a strip that no phrase crosses for several rows. A table has those too. The sides are
columns if the file stores one after the other, or if each is running text.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from browserfetch.readers.pdf.lines import is_leftwards, is_mono, is_numeric, rows_of
from browserfetch.readers.pdf.model import Line, Rows

_MAX_CUTS = 8
_MAX_GUTTERS = 8
_NARROWEST = 6
"""In ems."""


def columns_of(lines: list[Line], depth: int = 0) -> Iterator[Rows]:
    """Stretches of the page, in order, that are each read from top to bottom."""
    rows = rows_of(lines)
    cut = _best_cut(rows) if depth < _MAX_CUTS else None
    if cut is None:
        if rows:
            yield rows
        return
    start, end, x = cut
    within = _flat(rows[start:end])
    sides = [
        [each for each in within if each.left < x],
        [each for each in within if each.left >= x],
    ]
    if is_leftwards(within):
        sides.reverse()
    for part in (_flat(rows[:start]), *sides, _flat(rows[end:])):
        yield from columns_of(part, depth + 1)


def _flat(rows: Rows) -> list[Line]:
    return [line for row in rows for line in row]


def _best_cut(rows: Rows) -> tuple[int, int, float] | None:
    """The rows of the tallest gutter, and where it is."""
    lines = _flat(rows)
    if len(lines) < 4:
        return None
    first_end = min(line.right for line in lines)
    edges = Counter(round(line.left) for line in lines if line.left > first_end)
    cuts = []
    for edge, count in edges.most_common(_MAX_GUTTERS):
        if count < 2:
            break
        x, at = edge - 3, 0
        for is_crossed, group in groupby(rows, partial(_crosses, x)):
            run = list(group)
            if not is_crossed and len(run) > 1:
                start, end = _trimmed(run, x, is_last=at + len(run) == len(rows))
                if _are_columns(run[start:end], x):
                    cuts.append((at + start, at + end, x))
            at += len(run)
    return max(cuts, key=lambda cut: (cut[1] - cut[0], -cut[2]), default=None)


def _crosses(x: float, row: list[Line]) -> bool:
    return any(line.left < x < line.right for line in row)


def _trimmed(rows: Rows, x: float, is_last: bool) -> tuple[int, int]:
    """Without a short line, such as a heading, that is above or below both columns."""
    right = [at for at, row in enumerate(rows) if row[-1].left >= x]
    left = [at for at, row in enumerate(rows) if row[0].left < x]
    if not (left and right):
        return 0, 0
    start, end = 0, len(rows)
    for at, (above, below) in enumerate(pairwise(rows), 1):
        if below[0].baseline - above[0].baseline > 1.8 * min(above[0].size, below[0].size):
            if at <= left[0]:
                start = at
            elif at > right[-1] and len(rows) - at <= 2 and not is_last:
                return start, at
    return start, end


def _are_columns(rows: Rows, x: float) -> bool:
    flowing = [[line for line in _flat(rows) if (line.left < x) == side] for side in (True, False)]
    if min(sum(row[0].left < x for row in rows), sum(row[-1].left >= x for row in rows)) < 2:
        return False
    widths = [max(e.right for e in side) - min(e.left for e in side) for side in flowing]
    if min(widths) < _NARROWEST * flowing[0][0].size:
        return False
    # Numbers with no labels of their own belong to those on their left.
    firsts = [next(e for e in row if e.left >= x) for row in rows if row[-1].left >= x]
    is_values = all(sum(map(is_numeric, each)) > 0.6 * len(each) for each in (firsts, flowing[1]))
    if is_values and not _is_running_text(flowing[0]):
        return False
    stored = sorted((line.words[0].order, line.left < x) for line in _flat(rows) if line.words)
    changes = sum(a[1] != b[1] for a, b in pairwise(stored))
    if changes <= 1 + len(rows) // 20:
        # Some programs store a table column by column. Its cells are short, and level.
        level = sum(row[0].left < x <= row[-1].left for row in rows)
        is_short = all(sum(len(e.words) for e in row if e.left < x) < 5 for row in rows)
        return not (is_short and level >= len(rows) - 1 and len(rows) < 30)
    return all(map(_is_running_text, flowing))


def _is_running_text(lines: list[Line]) -> bool:
    """Most lines are about as wide as the widest, and many stop in the middle of a sentence."""
    if len(lines) < 3 or any(line.block for line in lines) or all(map(is_mono, lines)):
        return False
    widest = max(line.right - line.left for line in lines)
    full = [line for line in lines if line.right - line.left > 0.7 * widest > 7 * line.size]
    going_on = sum(not (e.words[0].text[0].isupper() or e.words[0].text[0].isdigit()) for e in full)
    wordy = sum(len(line.words) > 3 or not line.words[0].text.isascii() for line in full)
    return wordy >= 0.6 * len(lines) and going_on >= 0.4 * len(full)
