"""Divides the lines of a table into columns and rows, whether or not it has rules.

The body gives the columns, and each line of the header is then laid over those that it spans.
Two numbers that stand side by side, or one above the other, never end in one cell.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from browserfetch.readers.pdf.lines import (
    Cell,
    Line,
    Rows,
    Rule,
    Word,
    is_bold,
    is_leftwards,
    is_mono,
    is_number,
    is_numeric,
    line_of,
)

Level = dict[int, Line]
"""What stands on one baseline, by column."""
Strip = tuple[float, float]
"""A left and a right edge."""

NARROWEST_GUTTER = 0.5
"""In points."""
MAX_HEADER_LINES = 8

_NEARBY = 8
_YEAR = re.compile(r"(?:19|20)\d\d\b")
_DECIMAL = re.compile(r"\d[.,]\d")


def divided(rows: Rows) -> Rows:
    """Divides the phrases in which full cells nearly touch."""
    stops = [[line.left for line in row[1:]] for row in rows]
    result = []
    for at, row in enumerate(rows):
        near = [stop for each in stops[max(at - _NEARBY, 0) : at + _NEARBY + 1] for stop in each]
        near.sort()
        result.append([part for line in row for part in _parts(line, near)])
    return result


def _parts(line: Line, stops: list[float]) -> list[Line]:
    """A cell starts after a number, or exactly where one does in the rows nearby."""
    words = line.words
    if len(words) < 2:
        return [line]
    starts = set()
    if is_number(words[-1].text) and is_number(words[-2].text):
        starts = {at for at, pair in enumerate(pairwise(words), 1) if _are_two_numbers(*pair)}
    if stops and not is_mono(line):
        starts |= {
            at
            for at, (last, word) in enumerate(pairwise(words), 1)
            if word.left - last.right > 0.5
            and bisect_right(stops, word.left + 0.1) > bisect_right(stops, word.left - 0.1)
        }
    return cut(line, sorted(starts))


def _are_two_numbers(last: Word, word: Word) -> bool:
    """Not so for "12 500", "1, 2", "4.1 (0.3)" and "3 - 5"."""
    gap = (word.left - last.right) / word.size
    if gap < 0.1 or not last.text.rstrip("%*)")[-1:].isdigit() or word.text[0] in "([±":
        return word.text[0] != "." and last.text.endswith("...") and gap > 0.1
    is_apart = gap > 0.45 or _DECIMAL.search(last.text) is not None
    is_pair = is_number(last.text) and is_number(word.text) and word.size == last.size
    return is_apart and is_pair and any(map(str.isdigit, word.text))


def cut(line: Line, starts: list[int]) -> list[Line]:
    """The line in parts, with a new one at each of these words."""
    if not starts:
        return [line]
    return [line_of(line.words[a:b]) for a, b in pairwise([0, *starts, len(line.words)])]


def columns_in(rows: Rows) -> list[Strip]:
    """The strips that the phrases fill. A few may cross from one to the next."""
    events = sorted(
        event for row in rows for line in row for event in ((line.left, 1), (line.right, -1))
    )
    allowed = (len(rows) + 2) // 6
    edges = [events[0][0]]
    depth = peak = 0
    lowest: tuple[int, Strip] | None = None
    for (x, change), (following, _) in pairwise(events):
        depth += change
        if change > 0 and lowest and (depth > allowed or lowest[0] == 0):
            edges += lowest[1]
            lowest, peak = None, 0
        peak = max(peak, depth)
        is_gap = change < 0 and (depth == 0 or depth <= allowed < peak)
        if is_gap and following - x > NARROWEST_GUTTER and (not lowest or depth <= lowest[0]):
            lowest = depth, (x, following)
    edges.append(events[-1][0])
    return list(zip(edges[::2], edges[1::2], strict=True))


def level_of(row: list[Line], starts: list[float]) -> Level:
    """`starts` has the left edge of each column but the first."""
    found: dict[int, list[Line]] = {}
    for line in row:
        found.setdefault(bisect_right(starts, line.left), []).append(line)
    return {
        column: line_of([word for line in each for word in line.words]) if each[1:] else each[0]
        for column, each in found.items()
    }


def number_columns(level: Level) -> set[int]:
    """The columns after the first that hold a number."""
    return {column for column, line in level.items() if column and is_numeric(line)}


def split_rows(levels: list[Level], rules: list[float]) -> list[list[Level]]:
    """Gathers baselines into rows, since a cell may take several lines."""
    heights = [max(line.baseline for line in level.values()) for level in levels]
    steps = [below - above for above, below in pairwise(heights)]
    ruled = [any(a < rule < b for rule in rules) for a, b in pairwise(heights)]
    numbers = list(map(number_columns, levels))
    numbered = [a & b for a, b in pairwise(numbers)]
    values = sum(len(level) - (0 in level) for level in levels)
    if 2 * sum(map(len, numbers)) > values and any(numbered):
        usual = median(step for step, both in zip(steps, numbered, strict=True) if both)
        tight = [min(0.87 * usual, 1.25 * b) > a for a, b in pairwise([*steps, usual])]
        starts = opens = list(_label_starts(levels, tight))
        evidence = [ruled]
    else:
        leading = min(_leadings(levels), default=0)
        wide = [step > 1.07 * leading for step in steps]
        opens = [_opens_row(level, above) for above, level in pairwise(levels)]
        starts = wide if steps and min(steps) < 0.8 * leading else opens
        evidence = [wide, ruled]
    # Rules or spacing say where rows start, if they mark most of the lines that look like starts.
    for marks in evidence:
        if sum(marks) > 1 and 2 * sum(marks) >= sum(opens):
            starts = marks
    rows, held = [[levels[0]]], numbers[0]
    for level, own, is_start, is_ruled in zip(levels[1:], numbers[1:], starts, ruled, strict=True):
        if is_start or is_ruled or any(_is_next_number(rows[-1], level, at) for at in own & held):
            rows.append([])
            held = set()
        rows[-1].append(level)
        held = held | own
    return rows


def _is_next_number(row: list[Level], level: Level, column: int) -> bool:
    """Not so for the end of a range or a list that wraps, or for an error in brackets."""
    above = next(each[column] for each in reversed(row) if column in each)
    is_open = len(above.words[-1].text) > 1 and above.words[-1].text[-1] in "-–,/"
    return not is_open and (0 in level or level[column].initial not in "([")


def _label_starts(levels: list[Level], tight: list[bool]) -> Iterator[bool]:
    """In a table of numbers, a line with none is a row's heading or a part of a wrapped label."""
    label, has_numbers = levels[0].get(0), bool(number_columns(levels[0]))
    for level, is_tight in zip(levels[1:], tight, strict=True):
        line, is_numbered = level.get(0), bool(number_columns(level))
        if is_numbered and has_numbers:
            is_start = line is not None or not is_tight
        elif line and label:
            goes_on = is_tight or line.initial.islower() or line.initial == "("
            is_alike = is_bold(line) == is_bold(label) and line.left > label.left - 1
            is_start = not (goes_on and is_alike) or label.words[-1].text.endswith(":")
        else:
            is_start = line is not None and not is_tight
        yield is_start
        label = line or (None if is_start else label)
        has_numbers = is_numbered or (has_numbers and not is_start)


def _leadings(levels: list[Level]) -> Iterator[float]:
    """The steps from each line to the next in its column."""
    last: Level = {}
    for level in levels:
        yield from (line.baseline - last[at].baseline for at, line in level.items() if at in last)
        last |= level


def _opens_row(level: Level, above: Level) -> bool:
    goes_on = [line.initial.islower() for line in level.values()]
    if 0 not in level:
        return len(level) > 1 and not any(goes_on)
    if len(level) > 1:
        is_new = 0 in above and not above[0].initial.islower()
        return not (all(goes_on) and is_new and len(level) < len(above))
    return not goes_on[0] or len(above) == 1 or level[0].words[0].font.mono


def cells_of(
    head: Rows, body: Rows, columns: list[Strip], across: list[float], rules: list[Rule]
) -> list[list[Cell]]:
    """Of a table with no ruled columns. `across` has the heights of the rules that span it."""
    starts = [left - NARROWEST_GUTTER / 2 for left, _ in columns[1:]]
    levels = [level_of([e for it in row for e in _split(it, columns)], starts) for row in body]
    header = [_header(head, columns, rules)] if head else []
    if is_leftwards(line for row in (*head, *body) for line in row):
        levels = [{len(starts) - at: line for at, line in each.items()} for each in levels]
        header = [row[::-1] for row in header]
    return header + [
        [Cell([level[at] for level in part if at in level]) for at in range(len(columns))]
        for part in split_rows(levels, across)
    ]


def is_data(row: list[Line]) -> bool:
    """Whether it ends with two numbers that are not years."""
    return len(row) > 2 and is_numeric(row[-2]) and _is_amount(row[-1])


def _is_amount(line: Line) -> bool:
    return is_numeric(line) and not _YEAR.match(line.words[0].text)


def header_lines(rows: Rows, across: list[float]) -> int:
    """How many of the first rows are the header. If that is not clear, the first row will be."""
    heights = [row[0].baseline for row in rows]
    first = next((at for at, row in enumerate(rows) if at and is_data(row)), len(rows))
    stub = median(row[0].right for row in rows)
    has_stub = [row[0].left < stub for row in rows]
    counted = [at for at, row in enumerate(rows) if at and has_stub[at] and is_numeric(row[0])]
    limit = min(first, *counted[:1], MAX_HEADER_LINES, len(rows) - 1)
    ruled = [
        at
        for at, (above, below) in enumerate(pairwise(heights[: limit + 1]), 1)
        if any(above < rule < below for rule in across)
    ]
    if ruled:
        # A rule under a line that spans the columns is within the header.
        return next((at for at in ruled if any(has_stub[:at]) or has_stub[at]), ruled[0])
    if first > limit:
        return 0
    labelled = (
        at
        for at, row in enumerate(rows[: first + 1])
        if has_stub[at] and (len(row) == 1 or (at and any(map(_is_amount, row[1:]))))
    )
    count = next(labelled, first)
    return 0 if sum(has_stub[:count]) > 2 or (has_stub[0] and is_data(rows[0])) else count


def with_empty_columns(columns: list[Strip], head: Rows) -> list[Strip]:
    """A heading that stands clear of every column has its own, if the nearest one is headed."""
    last = head[-1] if head else []
    headed = [any(e.left < right and e.right > left for e in last) for left, right in columns]
    added = [
        (line.left, line.right)
        for line in last
        if not _covered(line.left, line.right, columns) and headed[_nearest(line, columns)]
    ]
    return sorted(columns + added) if len(last) > len(columns) else columns


def _covered(left: float, right: float, columns: list[Strip]) -> list[int]:
    return [at for at, (a, b) in enumerate(columns) if min(b, right) - max(a, left) > 1]


def _nearest(line: Line, columns: list[Strip]) -> int:
    gaps = [max(left - line.right, line.left - right) for left, right in columns]
    return gaps.index(min(gaps))


def _split(line: Line, columns: list[Strip]) -> list[Line]:
    """A phrase that crosses into the next column is divided, if its words keep to the columns."""
    covered = _covered(line.left, line.right, columns)
    starts = set()
    for before, after in pairwise(columns[at] for at in covered):
        gaps = [
            (word.left - last.right, at)
            for at, (last, word) in enumerate(pairwise(line.words), 1)
            if word.left > before[1] - 1
            and last.right < after[1]
            and _is_cell_start(last, word, before, after)
        ]
        starts |= {at for _, at in sorted(gaps)[-1:]}
    return cut(line, sorted(starts))


def _is_cell_start(last: Word, word: Word, before: Strip, after: Strip) -> bool:
    gap = (word.left - last.right) / word.size
    if gap < 0.1 or last.right > after[0] + 1:
        return gap > 0.1 and is_number(word.text) and abs(word.right - after[1]) < 1
    is_flush = abs(last.right - before[1]) < 1 or abs(word.left - after[0]) < 1
    is_value = is_number(word.text) and word.left > after[0] - 1
    return is_flush or is_value or (gap > 0.4 and not word.spaced)


def _header(head: Rows, columns: list[Strip], rules: list[Rule]) -> list[Cell]:
    """Each column's heading is made of all the lines that stand over it."""
    cells = [Cell([]) for _ in columns]
    for row, below in zip(head, [*head[1:], None], strict=True):
        for line in row:
            span = underlined(line, row, below, columns, rules) if below else []
            for part in [line] if span else _split(line, columns):
                own = _covered(part.left, part.right, columns) or [_nearest(part, columns)]
                for at in span or (_centred(part, row, own, columns) if below else own[:1]):
                    cells[at].lines.append(part)
    return cells


def _centred(line: Line, row: list[Line], own: list[int], columns: list[Strip]) -> list[int]:
    """A line that is over several columns heads all the free ones that it is centred on."""
    others = {at for e in row if e is not line for at in _covered(e.left, e.right, columns)}
    spans = [
        list(range(first, last + 1))
        for first in range(1, own[0] + 1)
        for last in range(own[-1], len(columns))
        if abs(columns[first][0] + columns[last][1] - line.left - line.right) < 3 * line.size
    ]
    return max(
        (each for each in spans if own[1:] and others.isdisjoint(each)), key=len, default=own
    )


def underlined(
    line: Line, row: list[Line], below: list[Line], columns: list[Strip], rules: list[Rule]
) -> list[int]:
    """The columns of a rule that is under this line of a header, and under no other of its row."""
    for rule in rules:
        if line.baseline < rule.at < min(below[0].baseline, line.baseline + 2.5 * line.size):
            over = [e for e in row if rule.start < (e.left + e.right) / 2 < rule.end]
            span = _covered(rule.start, rule.end, columns)
            if over == [line] and len(span) > 1:
                return span[span[0] == 0 and line.left > columns[0][1] :]
    return []
