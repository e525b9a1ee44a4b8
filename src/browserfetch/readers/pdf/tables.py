"""Tables that only alignment marks: rows whose phrases leave the same strips blank.

A table grows up and down from its fullest row, for as long as the gutters of that row stay open.
Lists, code, contents pages and terms with their definitions line up too, and are left alone.
"""

import re
from collections import Counter
from itertools import pairwise, zip_longest

from browserfetch.readers.pdf.cells import (
    MAX_HEADER_LINES,
    NARROWEST_GUTTER,
    Strip,
    cells_of,
    columns_in,
    divided,
    header_lines,
    is_data,
    underlined,
    with_empty_columns,
)
from browserfetch.readers.pdf.lines import (
    Block,
    Cell,
    Line,
    Page,
    Rows,
    Rule,
    has_leader,
    is_bold,
    is_mono,
    is_numeric,
    joined,
    text_of,
)

MARKER = re.compile(r"[^\w\s]|[^\x00-\u036f]|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})[.)]|\[\w{1,12}\]")
_CAPTION = re.compile(r"(?:tab(?:le|elle|leau|la|ella)?|fig(?:ure)?|exhibit)\.? ?[A-Z]?-?\d", re.I)
_TICK = re.compile(r"-?\d+(?:\.\d+)?")
_TYPED_RULE = re.compile(r"[-_=─]{3,}")
_WIDEST_STEP = 3.6
"""In ems."""


def with_tables(rows: Rows, page: Page, is_typed: bool = False) -> list[Line]:
    """Each row as a line, or several as the line of a table.

    Monospaced columns are a program's output, unless the whole file `is_typed` in such a font.
    """
    dashes = [row for row in rows if is_typed and _is_typed_rule(row)]
    typed = [Rule(e.baseline - e.size / 4, e.left, e.right) for row in dashes for e in row]
    rows = divided([row for row in rows if row not in dashes])
    finder = _Finder(rows, page.horizontal + typed, page.vertical, is_typed)
    lines = finder.lines()
    if not dashes:
        return lines
    tables = [line.block.lines for line in lines if line.block and line.block.kind == "table"]
    spans = [(min(e.baseline for e in each), max(e.baseline for e in each)) for each in tables]
    for line in map(joined, dashes):
        if not any(a - 2 * line.size < line.baseline < b + 2 * line.size for a, b in spans):
            lines.append(line)
    return sorted(lines, key=lambda line: line.baseline)


def _is_typed_rule(row: list[Line]) -> bool:
    words = [word.text for line in row for word in line.words]
    return sum(map(len, words)) > 9 and all(map(_TYPED_RULE.fullmatch, words))


def is_caption(row: list[Line]) -> bool:
    return _CAPTION.match(" ".join([word.text for word in row[0].words[:2]])) is not None


def _is_heading(row: list[Line], size: float) -> bool:
    return is_caption(row) or row[0].size > (1.2 if len(row) < 3 else 1.5) * size


class _Finder:
    def __init__(self, rows: Rows, rules: list[Rule], upright: list[Rule], is_typed: bool) -> None:
        self._rows, self._rules, self._upright, self._is_typed = rows, rules, upright, is_typed
        self._taken = {at for at, row in enumerate(rows) if any(line.block for line in row)}

    def lines(self) -> list[Line]:
        rows = self._rows
        seeds = [at for at, row in enumerate(rows) if len(row) > 1]
        seeds.sort(key=lambda at: (-len(rows[at]), -sum(map(is_numeric, rows[at]))))
        made: dict[int, Line | None] = {}
        tried: dict[int, int] = {}
        for seed in seeds:
            # A row that failed with its neighbours may yet do without them, but is not tried often.
            if seed in self._taken or tried.get(seed, 0) > 1 or is_caption(rows[seed]):
                continue
            start, end = self._reach(seed, -1), self._reach(seed, 1) + 1
            if found := self._table(start, end):
                start, table = found
                self._taken.update(range(start, end))
                made |= dict.fromkeys(range(start, end)) | {start: table}
            else:
                tried |= {at: tried.get(at, 0) + 1 for at in range(start, end)}
        lines = (made[at] if at in made else joined(row) for at, row in enumerate(rows))
        return [line for line in lines if line]

    def _is_free(self, at: int) -> bool:
        return 0 <= at < len(self._rows) and at not in self._taken

    def _step(self, one: int, other: int) -> float:
        return abs(self._rows[one][0].baseline - self._rows[other][0].baseline)

    def _reach(self, seed: int, direction: int) -> int:
        """The last row, upwards or downwards, that keeps the gutters of the seed."""
        rows, size = self._rows, self._rows[seed][0].size
        gutters = [[(a.right, b.left)] for a, b in pairwise(rows[seed])]
        count, last, usual, is_broken = 1, seed, 0.0, False
        at = seed
        while self._is_free(at := at + direction) and abs(at - last) < 5:
            row, step = rows[at], self._step(at, at - direction)
            if step > _WIDEST_STEP * size or _is_heading(row, size):
                break
            left = [[e for strip in each for e in _narrowed(strip, row)] for each in gutters]
            crossed = left.count([])
            is_far = count > 2 and step > max(1.7 * usual, 2.2 * size)
            is_aside = row[0].left > rows[seed][0].right
            if (3 if row[1:] else 2) * crossed > len(gutters):
                break
            # After a blank line or a heading, only rows that keep every gutter go on.
            is_broken = is_broken or is_far or (crossed > 0 and len(row) == 1)
            if len(row) > 1:
                if is_broken and (len(gutters) < 2 or crossed):
                    break
                gutters = [new or old for new, old in zip(left, gutters, strict=True)]
                count += 1
                last, usual, is_broken = at, usual if is_far else max(usual, step), False
            elif not crossed and abs(at - last) == 1:
                goes_on = step < 1.35 * size and row[0].initial.islower()
                is_wrapped = goes_on or (is_aside and step <= max(usual, 1.35 * size))
                if step < 0.8 * size or (is_wrapped and direction > 0):
                    last = at
        return last

    def _table(self, start: int, end: int) -> tuple[int, Line] | None:
        """The table of these rows, and where it starts with its header."""
        rows = self._rows[start:end]
        if sum(len(row) > 1 for row in rows) < 2 or _is_contents(rows) or _is_listing(rows):
            return None
        across = self._rules_across(rows)
        count = header_lines(rows, across)
        body = [row for row in rows[count:] if len(row) > 1]
        if not body or len(columns := columns_in(body)) < 2:
            return None
        top = self._header_start(start, columns, across) if body[1:] else start
        if _is_derivation(self._rows[top:end]):
            return None
        head, rows = self._rows[top : start + count], rows[count:]
        columns = with_empty_columns(columns, head)
        cells = cells_of(head, rows, columns, across, self._rules)
        lines = [line for row in (*head, *rows) for line in row]
        first, last = lines[0], lines[-1]
        above, below = first.baseline - 2 * first.size, last.baseline + 1.5 * first.size
        is_parted = any(first.baseline < at < last.baseline for at in across)
        is_output = sum(map(is_mono, lines)) > 0.9 * len(lines)
        if is_output and not (is_parted or (self._is_typed and _has_numbers(cells))):
            return None
        is_ruled = sum(above < at < below for at in across) > 1 and (is_parted or len(cells) > 3)
        gutter = min(b[0] - a[1] for a, b in pairwise(columns)) / first.size
        if not _is_table(cells, is_ruled, gutter) or (len(cells) < 7 and self._is_drawing(lines)):
            return None
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        return top, Line([], left, right, first.baseline, first.size, Block("table", lines, cells))

    def _is_drawing(self, lines: list[Line]) -> bool:
        """Whether strokes start and stop among the lines, as the bars and boxes of a chart do."""
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        top, bottom = lines[0].baseline, lines[-1].baseline - lines[-1].size
        among = (rule for rule in self._upright if left < rule.at < right)
        return sum(top < rule.start < bottom or top < rule.end < bottom for rule in among) > 1

    def _rules_across(self, rows: Rows) -> list[float]:
        """The heights of the rules that are about as wide as the rows, or wider."""
        left, right = min(row[0].left for row in rows), max(row[-1].right for row in rows)
        widths: dict[float, float] = {}
        for rule in self._rules:
            if rule.start < left + 0.2 * (right - left) or rule.at in widths:
                shared = min(rule.end, right) - max(rule.start, left)
                widths[rule.at] = widths.get(rule.at, 0) + max(shared, 0)
        return [at for at, width in widths.items() if width > 0.7 * (right - left)]

    def _header_start(self, start: int, columns: list[Strip], across: list[float]) -> int:
        """Lines that span columns close the gutters, so the table has not grown over them."""
        rows, size = self._rows, self._rows[start][0].size
        middle = (columns[0][0] + columns[-1][1]) / 2
        partial = [rule for rule in self._rules if rule.at not in across]
        sure, is_open = start, len(columns) > 2
        for at in range(start - 1, start - MAX_HEADER_LINES - 2, -1):
            if not self._is_free(at) or self._step(at, at + 1) > _WIDEST_STEP * size:
                break
            row, below = rows[at], rows[at + 1][0].baseline
            first = row[0]
            is_prose = first.left < columns[0][1] and first.right > columns[1][0] + size
            if is_prose or _is_heading(row, size) or is_data(row):
                break
            is_aside = first.left > columns[0][1]
            if is_numeric(first) and not is_aside:
                break
            is_title = len(row) == 1 and abs((first.left + first.right) / 2 - middle) < size
            is_title = is_title and not underlined(first, row, rows[at + 1], columns[1:], partial)
            is_parted = any(first.baseline < rule < below for rule in across)
            is_near = self._step(at, at + 1) < 2.2 * size
            is_label = len(row) == 1 and (is_title or is_parted or not is_aside)
            is_open = is_open and is_near and not is_label
            is_topped = any(0 < first.baseline - rule < 2 * size for rule in across)
            if is_open or (is_topped and not is_title and (is_aside or len(row) > 1)):
                sure = at
        return sure


def _narrowed(gutter: Strip, row: list[Line]) -> list[Strip]:
    strips, (start, end) = [], gutter
    for line in row:
        if line.right > start and line.left < end:
            strips.append((start, line.left))
            start = line.right
    strips.append((start, end))
    return [(a, b) for a, b in strips if b - a >= NARROWEST_GUTTER]


def _is_contents(rows: Rows) -> bool:
    """Leaders lead to one page number there, and in a table to several numbers."""
    led = [row for row in rows if any(map(has_leader, row))]
    return len(led) > len(rows) / 3 and 2 * sum(map(is_data, led)) < len(led)


def _is_listing(rows: Rows) -> bool:
    """Whether the rows are numbered lines of code, whose wide spaces fall anywhere."""
    firsts = [row[0].words[0].text for row in rows]
    counted = sum(a.isdecimal() and b == str(int(a[:9]) + 1) for a, b in pairwise(firsts))
    if counted < 0.7 * (len(rows) - 1):
        return False
    rest = [line for row in rows for line in row[1:]]
    usual = max(Counter(map(len, rows)).values())
    return usual < 0.7 * len(rows) and 3 * sum(map(is_numeric, rest)) < len(rest)


def _is_derivation(rows: Rows) -> bool:
    """Whether the rows are the steps of a formula, lined up on their equals signs."""
    return sum(any(line.words[0].text == "=" for line in row[:2]) for row in rows) > 1


def _has_numbers(rows: list[list[Cell]]) -> bool:
    values = [cell.lines[0] for row in rows[1:] for cell in row[1:] if cell.lines]
    return len(rows) > 2 and sum(map(is_numeric, values)) > 0.6 * len(values)


def _is_table(rows: list[list[Cell]], is_ruled: bool, gutter: float) -> bool:
    """`gutter` is the narrowest, in ems."""
    width = len(rows[0])
    has_header = is_ruled or (
        all(is_bold(line) for cell in rows[0] for line in cell.lines)
        and not all(is_bold(line) for cell in rows[-1] for line in cell.lines)
    )
    if has_numbers := _has_numbers(rows):  # The headings within such a table are not empty rows.
        rows = [row for row in rows if any(cell.lines for cell in row[1:])]
    filled = [sum(bool(cell.lines) for cell in row) for row in rows]
    if sum(count > 1 for count in filled) < (2 if has_header or min(filled) > 3 else 3):
        return False
    if sum(filled) < (0.45 if has_header else 0.7) * width * len(rows):
        return False
    # Justified text has wide spaces that line up by chance, and so do formulas and charts.
    body = rows[has_header or has_numbers :]
    columns = [[row[at].lines[0] for row in body if row[at].lines] for at in range(width)]
    aligned = sum(_is_aligned(each) or (has_header and len(each) < 2) for each in columns)
    if width == 2 and all(MARKER.fullmatch(text_of(e)) for row in rows for e in row[0].lines):
        return False
    if is_chart(rows) or aligned <= (0.5 if has_header else 0.7) * width:
        return False
    if has_header:
        return has_numbers or 2 * filled[0] >= width
    wordy = sum(sum(len(line.words) for line in row[-1].lines) > 8 for row in rows)
    is_list = width == 2 and wordy > len(rows) / 3
    runs_on = any(line.initial.islower() for line in columns[0])
    is_prose = runs_on and len(rows) < 5 and gutter < 1 and not has_numbers
    return filled[0] >= width - 1 and not (is_list or is_prose)


def is_chart(rows: list[list[Cell]]) -> bool:
    """Whether the first column is an axis, and each of the others is one too or is mostly empty."""
    columns = [[cell.lines for cell in each if cell and cell.lines] for each in zip_longest(*rows)]
    return _is_axis(columns[0]) and all(
        _is_axis(each) or len(each) < 0.6 * len(columns[0]) for each in columns[1:]
    )


def _is_axis(cells: list[list[Line]]) -> bool:
    """Whether their numbers count down in even steps."""
    firsts = [line.words[0].text for lines in cells for line in lines]
    ticks = [float(text) for text in firsts if _TICK.fullmatch(text)]
    steps = {round(above - below, 6) for above, below in pairwise(ticks)}
    return len(ticks) > 3 and len(steps) == 1 and min(steps) > 0


def _is_aligned(lines: list[Line]) -> bool:
    """Whether most share their left edge, their right edge or their middle."""
    for share in (0, 1, 0.5):
        places = sorted(line.left + share * (line.right - line.left) for line in lines)
        if places:
            middle = places[len(places) // 2]
            if sum(abs(place - middle) < 2 for place in places) >= max(0.6 * len(places), 2):
                return True
    return False
