"""Tables that only alignment marks: rows whose phrases leave the same strips blank.

Lists, code, contents pages and terms with their definitions line up too, and are left alone.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from browserfetch.readers.pdf.lines import (
    has_leader,
    is_bold,
    is_leftwards,
    is_mono,
    joined,
    line_of,
    text_of,
)
from browserfetch.readers.pdf.model import Block, Cell, Line, Rule, Word

Level = dict[int, Line]
"""What stands on one baseline, by column."""
Strip = tuple[float, float]

_MARKER = re.compile(r"[^\w\s]|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})[.)]|\[\w{1,12}\]")
_SECTION = re.compile(r"\d+(?:\.\d+)*\.?")
_NEARBY = 8
_NARROWEST_GUTTER = 0.5
"""In points."""
_WIDEST_STEP = 3.6
"""In ems."""


def with_tables(rows: list[list[Line]], rules: list[Rule]) -> Iterator[Line]:
    """Each row as a line, or several as the line of a table."""
    rows = _divided(rows)
    at = done = tried = 0
    while at < len(rows):
        if len(rows[at]) > 1 and at >= tried:
            start, end = at, _end(rows, at)
            while start > done and _overlaps(rows[start - 1], rows[start]):
                start -= 1
            while end < len(rows) and _overlaps(rows[end - 1], rows[end]):
                end += 1
            if table := _table(rows[start:end], rules):
                yield from map(joined, rows[done:start])
                yield table
                at = done = end
                continue
            # The next row may yet start one, but a long run is not searched again from each row.
            tried = at + (end - at) // 4
        at += 1
    yield from map(joined, rows[done:])


def _overlaps(above: list[Line], below: list[Line]) -> bool:
    """Cells that are centred in their row put lines half a line apart."""
    step = below[0].baseline - above[0].baseline
    return not (above[0].block or below[0].block) and step < 0.8 * min(above[0].size, below[0].size)


def _divided(rows: list[list[Line]]) -> list[list[Line]]:
    """A full cell may nearly touch the next, which starts exactly where it does in rows nearby."""
    stops = [[line.left for line in row[1:]] for row in rows]
    if not any(stops):
        return rows
    divided = []
    for at, row in enumerate(rows):
        near = [stop for each in stops[max(at - _NEARBY, 0) : at + _NEARBY + 1] for stop in each]
        near.sort()
        divided.append([part for line in row for part in _at_stops(line, near)] if near else row)
    return divided


def _at_stops(line: Line, stops: list[float]) -> list[Line]:
    words = line.words
    starts = [
        at
        for at, word in enumerate(words)
        if at
        and word.left - words[at - 1].right > 0.5
        and bisect_right(stops, word.left + 0.1) > bisect_right(stops, word.left - 0.1)
    ]
    if not starts or is_mono(line):
        return [line]
    return [line_of(words[a:b]) for a, b in pairwise([0, *starts, len(words)])]


def _end(rows: list[list[Line]], start: int) -> int:
    """Where the rows that keep the gutters of the first one stop."""
    size = rows[start][0].size
    gutters = [(a.right, b.left) for a, b in pairwise(rows[start])]
    end, usual = start + 1, 0.0
    for at in range(start + 1, len(rows)):
        row = rows[at]
        step = row[0].baseline - rows[at - 1][0].baseline
        if row[0].block or step > _WIDEST_STEP * size or row[0].size > 1.2 * size:
            break
        if at > start + 2 and step > max(1.7 * usual, 2.2 * size):
            break
        left = [_narrowed(gutter, row) for gutter in gutters]
        kept = [strip for strips in left for strip in strips]
        if not kept or 3 * sum(not strips for strips in left) > len(gutters):
            break
        gutters, usual = kept, max(usual, step)
        # A line alone in the first column ends the table, unless more rows follow.
        is_wrapped = step < 1.35 * size and (end == at) and row[0].words[0].text[0].islower()
        if len(row) > 1 or (row[0].left > gutters[0][0] and step <= usual) or is_wrapped:
            end = at + 1
        elif at - end > 2:
            break
    return end


def _narrowed(gutter: Strip, row: list[Line]) -> list[Strip]:
    strips, (start, end) = [], gutter
    for line in row:
        if line.right > start and line.left < end:
            strips.append((start, line.left))
            start = line.right
    strips.append((start, end))
    return [(a, b) for a, b in strips if b - a >= _NARROWEST_GUTTER]


def _table(rows: list[list[Line]], rules: list[Rule]) -> Line | None:
    full = [row for row in rows if len(row) > 1]
    if len(full) < 2:
        return None
    lines = [line for row in rows for line in row]
    if sum(map(is_mono, lines)) > 0.9 * len(lines):
        return None
    if sum(map(has_leader, lines)) > len(rows) / 3:
        return None
    if len(full) < 4 and all(len(row) == 2 and _is_section_number(row[0]) for row in full):
        return None
    cuts = _under_headers(rows, _cuts(rows))
    levels = [_level(row, cuts) for row in rows]
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    top, bottom, size = rows[0][0].baseline, rows[-1][0].baseline, rows[0][0].size
    heights = [
        rule.at
        for rule in rules
        if top - 2 * size < rule.at < bottom + 1.5 * size
        and min(rule.end, right) - max(rule.start, left) > 0.7 * (right - left)
    ]
    if is_leftwards(lines):
        levels = [{len(cuts) - at: line for at, line in level.items()} for level in levels]
    parts = split_rows(levels, heights)
    cells = [
        [Cell([level[at] for level in part if at in level]) for at in range(len(cuts) + 1)]
        for part in parts
    ]
    if not (cuts and _is_table(cells, is_ruled=len(heights) > 1)):
        return None
    return Line([], left, right, top, size, Block("table", lines, cells))


def _is_section_number(line: Line) -> bool:
    return is_bold(line) and _SECTION.fullmatch(text_of(line)) is not None


def _cuts(rows: list[list[Line]]) -> list[float]:
    """Where each column but the first begins. A few phrases may cross, as a wide heading does."""
    events = sorted(
        event for row in rows for line in row for event in ((line.left, 1), (line.right, -1))
    )
    allowed = (len(rows) + 2) // 6
    cuts: list[float] = []
    depth = peak = 0
    lowest: tuple[int, float] | None = None
    for (x, change), (following, _) in pairwise(events):
        depth += change
        if change > 0 and lowest and (depth > allowed or lowest[0] == 0):
            cuts.append(lowest[1])
            lowest, peak = None, 0
        peak = max(peak, depth)
        is_gap = depth == 0 or (depth <= allowed < peak)
        if (
            change < 0
            and is_gap
            and following - x > _NARROWEST_GUTTER
            and (not lowest or depth <= lowest[0])
        ):
            lowest = depth, following - _NARROWEST_GUTTER / 2
    return cuts


def _level(row: list[Line], cuts: list[float]) -> Level:
    """A phrase that crosses into the next column is divided if it has a wide space there."""
    words: dict[int, list[Word]] = {}
    for line in row:
        column, right = bisect_right(cuts, line.left), line.left
        for word in line.words:
            if word.left - right > 0.4 * word.size and not word.spaced:
                column = bisect_right(cuts, word.left)
            words.setdefault(column, []).append(word)
            right = word.right
    return {column: line_of(each) for column, each in words.items()}


def _under_headers(rows: list[list[Line]], cuts: list[float]) -> list[float]:
    """A centred header may stand clear of its column's short cells, and seem a column itself."""
    head, *body = (_level(row, cuts) for row in rows)
    return [
        cut
        for at, cut in enumerate(cuts)
        if not at
        or at in head
        or at + 1 not in head
        or 3 * sum(at + 1 in e for e in body) > len(body)
    ]


def split_rows(levels: list[Level], rules: list[float]) -> list[list[Level]]:
    """Gathers baselines into rows, since a cell may take several lines."""
    heights = [max(line.baseline for line in level.values()) for level in levels]
    steps = [below - above for above, below in pairwise(heights)]
    ruled = [any(a < rule < b for rule in rules) for a, b in pairwise(heights)]
    leading = min(_leadings(levels), default=0)
    wide = [step > 1.07 * leading for step in steps]
    opens = [_opens_row(level, above) for above, level in pairwise(levels)]
    starts = wide if steps and min(steps) < 0.8 * leading else opens
    # Rules or spacing say where rows start, if they mark most of the lines that look like starts.
    for marks in (wide, ruled):
        if sum(marks) > 1 and 2 * sum(marks) >= sum(opens):
            starts = marks
    rows = [[levels[0]]]
    for level, is_start, is_ruled in zip(levels[1:], starts, ruled, strict=True):
        if is_start or is_ruled:
            rows.append([])
        rows[-1].append(level)
    return rows


def _leadings(levels: list[Level]) -> Iterator[float]:
    """The steps from each line to the next in its column."""
    last: Level = {}
    for level in levels:
        yield from (line.baseline - last[at].baseline for at, line in level.items() if at in last)
        last |= level


def _opens_row(level: Level, above: Level) -> bool:
    goes_on = [line.words[0].text[0].islower() for line in level.values()]
    if 0 not in level:
        return len(level) > 1 and not any(goes_on)
    if len(level) > 1:
        is_new = 0 in above and not above[0].words[0].text[0].islower()
        return not (all(goes_on) and is_new and len(level) < len(above))
    return not goes_on[0] or len(above) == 1 or level[0].words[0].font.mono


def _is_table(rows: list[list[Cell]], is_ruled: bool) -> bool:
    width = len(rows[0])
    filled = [sum(bool(cell.lines) for cell in row) for row in rows]
    full = sum(count > 1 for count in filled)
    has_header = is_ruled or (
        all(is_bold(line) for cell in rows[0] for line in cell.lines)
        and not all(is_bold(line) for cell in rows[-1] for line in cell.lines)
    )
    if full < (2 if has_header or width > 3 else 3):
        return False
    if sum(filled) < (0.45 if has_header else 0.7) * width * len(rows) or filled[0] < width / 2:
        return False
    # Justified text has wide spaces that line up by chance, and so do formulas and charts.
    body = rows[has_header:]
    columns = [[row[at].lines[0] for row in body if row[at].lines] for at in range(width)]
    aligned = sum(map(_is_aligned, columns))
    if has_header:
        return len(body) < 2 or aligned >= width / 2
    firsts = [text_of(line) for line in columns[0]]
    wordy = sum(sum(len(line.words) for line in row[-1].lines) > 8 for row in rows)
    is_list = width == 2 and (all(map(_MARKER.fullmatch, firsts)) or wordy > len(rows) / 3)
    return aligned > 0.7 * width and filled[0] >= width - 1 and not is_list


def _is_aligned(lines: list[Line]) -> bool:
    """Whether most share their left edge, their right edge or their middle."""
    for share in (0, 1, 0.5):
        places = sorted(line.left + share * (line.right - line.left) for line in lines)
        if places:
            middle = places[len(places) // 2]
            if sum(abs(place - middle) < 2 for place in places) >= max(0.6 * len(places), 2):
                return True
    return False
