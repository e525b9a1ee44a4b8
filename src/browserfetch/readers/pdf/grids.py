"""Tables whose columns are ruled. Rules that touch make a grid, and a missing one a merged cell.

Many tables leave out rules that the reader's eye supplies. Those are drawn in first, where the
text shows them: around a header above the grid, between rows of numbers, and between columns.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, pairwise

from browserfetch.readers.pdf.cells import Level, columns_in, divided, level_of, split_rows
from browserfetch.readers.pdf.lines import (
    Block,
    Cell,
    Line,
    Page,
    Rows,
    Rule,
    Word,
    is_leftwards,
    is_numeric,
    lines_of,
    rows_of,
)
from browserfetch.readers.pdf.tables import MARKER, is_caption, is_chart

_REACH = 3.5
_TICK = 8
_MAX_CROSSINGS = 250_000
_MAX_CELLS = 20_000

Place = tuple[int, int]


def with_grids(page: Page) -> list[Line]:
    """The page's phrases, with one line for each table in place of those that it holds."""
    lines = page.lines
    networks = _networks(page.horizontal, page.vertical)
    grids = [_Grid(*rules) for rules in networks if not any(map(_has_ticks, rules))]
    grids = [each for each in grids if 2 < len(each.xs) < _MAX_CELLS / len(each.ys)]
    for grid in grids:
        if not any(not line.block and grid.holds(line) for line in lines):
            continue
        beside = [e for e in lines if not e.block and grid.xs[0] - _REACH < e.left < grid.xs[-1]]
        grid.extend([line for line in beside if not any(each.holds(line) for each in grids)])
        grid.trim(beside)
        inside = [line for line in beside if grid.holds(line)]
        if rows := grid.cells(inside):
            taken, size, block = set(inside), inside[0].size, Block("table", inside, rows)
            table = Line([], grid.xs[0], grid.xs[-1], grid.ys[0] + size, size, block)
            lines = [*(line for line in lines if line not in taken), table]
    return lines


def _networks(
    horizontal: list[Rule], vertical: list[Rule]
) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """The sets of rules that touch one another, the smallest first."""
    if len(horizontal) * len(vertical) > _MAX_CROSSINGS:
        return
    heights = [rule.at for rule in horizontal]
    networks: list[tuple[set[Rule], list[Rule]]] = []
    for rule in vertical:
        low = bisect_left(heights, rule.start - _REACH)
        high = bisect_right(heights, rule.end + _REACH)
        met = {e for e in horizontal[low:high] if e.start - _REACH <= rule.at <= e.end + _REACH}
        if met:
            same = [each for each in networks if not met.isdisjoint(each[0])]
            networks = [each for each in networks if met.isdisjoint(each[0])]
            met = met.union(*(each[0] for each in same))
            networks.append((met, [rule, *(other for each in same for other in each[1])]))
    for across, down in sorted(networks, key=lambda each: len(each[0]) + len(each[1])):
        yield sorted(across), sorted(down)


def _has_ticks(rules: list[Rule]) -> bool:
    """Whether several are short marks that continue no longer rule, as on the axis of a chart."""
    long = {rule.at for rule in rules if rule.end - rule.start > _TICK}
    return len({rule.at for rule in rules} - long) > 3


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table with no outer border ends where the crossing rules do."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - 6) + edges + [end] * (end > edges[-1] + 6)


def _height(line: Line) -> float:
    return line.baseline - line.size / 4


class _Grid:
    def __init__(self, horizontal: list[Rule], vertical: list[Rule]) -> None:
        self.xs, self.ys = _edges(vertical, horizontal), _edges(horizontal, vertical)
        self._across, self._down = _by_position(horizontal), _by_position(vertical)

    def holds(self, line: Line) -> bool:
        xs, ys = self.xs, self.ys
        return xs[0] - _REACH < line.left < xs[-1] and ys[0] < _height(line) < ys[-1]

    def extend(self, outside: list[Line]) -> None:
        """Takes in a header just above the first rule, and rows that go on below the last."""
        xs, ys = self.xs, self.ys
        above = rows_of(line for line in outside if 0 < ys[0] - _height(line) < 5 * line.size)
        top = ys[0]
        for row in reversed(above):
            if _height(row[0]) < top - 1.2 * row[0].size or not self._fits(row):
                break
            top = _height(row[0]) - 0.6 * row[0].size
        if top < ys[0]:
            self._across[ys[0]].append(Rule(ys[0], xs[0], xs[-1]))
            ys.insert(0, top)
        bottom = ys[-1]
        for row in rows_of(line for line in outside if _height(line) > ys[-1]):
            if _height(row[0]) > bottom + 1.8 * row[0].size or not self._fits(row):
                break
            bottom = _height(row[0]) + 0.6 * row[0].size
        if bottom > ys[-1]:
            self._across[ys[-1]].append(Rule(ys[-1], xs[0], xs[-1]))
            ys.append(bottom)

    def trim(self, lines: list[Line]) -> None:
        """Leaves out a title or notes that share the table's frame."""
        for end, band in ((0, slice(2)), (-1, slice(-2, None))):
            while len(self.ys) > 3:
                top, bottom = self.ys[band]
                rows = rows_of(line for line in lines if top < _height(line) < bottom)
                is_ruled = any(_covers(self._down[x], (top + bottom) / 2) for x in self.xs[1:-1])
                is_long = any(len(line.words) > 8 for row in rows for line in row)
                if is_ruled or not (is_long or any(map(is_caption, rows))):
                    break
                del self.ys[end]

    def _fits(self, row: list[Line]) -> bool:
        """Whether most columns have one phrase of the row, and no phrase crosses an edge."""
        xs = self.xs
        places = [bisect_right(xs, line.left + _REACH) for line in row]
        ends = [bisect_right(xs, max(line.right - _REACH, line.left + _REACH)) for line in row]
        is_full = len(row) == len(set(places)) >= max(0.6 * (len(xs) - 1), 2)
        return is_full and places == ends and not is_caption(row)

    def cells(self, lines: list[Line]) -> list[list[Cell]]:
        """None, if the rules are those of a frame or a chart."""
        rows, drawn = divided(rows_of(lines)), self._origins()
        if not _are_rectangles(drawn) and sum(map(len, rows)) < 0.6 * len(drawn):
            return []
        self._add_columns(rows)
        self._part_rows(self._bands(rows))
        self._part_columns(self._bands(rows))
        xs, origins = self.xs, self._origins()
        words: defaultdict[Place, list[Word]] = defaultdict(list)
        for line in lines:
            row = bisect_right(self.ys, _height(line)) - 1
            for word in line.words:
                # Text that is too long for its cell overflows to the right.
                at = bisect_right(xs, word.left + min(word.size, word.right - word.left) / 2) - 1
                words[origins[row, min(max(at, 0), len(xs) - 2)]].append(word)
        extents: dict[Place, Place] = {origin: place for place, origin in origins.items()}
        if not _are_rectangles(origins):
            return []
        if len({column for _, column in words}) < 2 or len(words) < len(extents) / 5:
            return []
        cells: list[list[Cell]] = [[] for _ in self.ys[1:]]
        for (row, column), (last_row, last_column) in sorted(extents.items()):
            content = lines_of(words.get((row, column), []))
            cells[row].append(Cell(content, last_column - column + 1, last_row - row + 1))
        if all(cell.rows == 1 for row in cells for cell in row):
            cells = [row for row in cells if any(cell.lines for cell in row)]
            if is_leftwards(lines):
                cells = [row[::-1] for row in cells]
        is_layout = any(len(cell.lines) > 30 for row in cells for cell in row)
        return cells if len(cells) > 1 and not (is_layout or is_chart(cells)) else []

    def _bands(self, rows: Rows) -> dict[tuple[float, float], Rows]:
        """The rows of text between each height of the grid and the next."""
        bands: defaultdict[tuple[float, float], Rows] = defaultdict(list)
        for row in rows:
            at = bisect_right(self.ys, _height(row[0]))
            bands[self.ys[at - 1], self.ys[at]].append(row)
        return bands

    def _add_columns(self, rows: Rows) -> None:
        """A ruled column may hold a group of columns."""
        for left, right in list(pairwise(self.xs)):
            within = [[line for line in row if left <= line.left < right] for row in rows]
            groups = [each for each in within if each[1:] and all(map(_is_whole, each))]
            if len(groups) > max(sum(map(bool, within)) / 2, 2):
                columns = columns_in(groups)
                if sum(len(each) == len(columns) for each in groups) > len(groups) / 2:
                    self.xs += [(a[1] + b[0]) / 2 for a, b in pairwise(columns)]
        self.xs.sort()

    def _part_rows(self, bands: dict[tuple[float, float], Rows]) -> None:
        """Draws the rules between the rows that share a ruled cell."""
        tallest = max(map(len, bands.values()))
        for at, ((top, bottom), rows) in enumerate(bands.items()):
            is_header = at == 0 and (len(rows) < tallest or len(bands) > 3)
            if len(rows) < 2 or is_header:
                continue
            levels = [level_of(row, self.xs[1:-1]) for row in rows]
            ends = [self._across[each] for each in (top, bottom) if self._across.get(each)]
            closed = [all(_covers(e, (a + b) / 2) for e in ends) for a, b in pairwise(self.xs)]
            if not _has_rows(levels, is_sparse=len(bands) <= 3 and all(closed)):
                continue
            # A cell that spans ruled rows spans these too, and so does a lone label.
            closed[0] = closed[0] and sum(0 in level for level in levels) != 1
            for above, below in pairwise(split_rows(levels, [])):
                y = sum(_height(next(iter(each.values()))) for each in (above[-1], below[0])) / 2
                self.ys.append(y)
                self._across[y] += [Rule(y, *each) for each in compress(pairwise(self.xs), closed)]
        self.ys.sort()

    def _part_columns(self, bands: dict[tuple[float, float], Rows]) -> None:
        """Draws the rules between columns where a row has none, and its text keeps to them."""
        inner = self.xs[1:-1]
        for (top, bottom), rows in bands.items():
            drawn = [x for x in inner if _covers(self._down[x], (top + bottom) / 2)]
            if len(drawn) == len(inner):
                continue
            for left, right in pairwise([self.xs[0] - _REACH, *drawn, self.xs[-1]]):
                lines = [line for row in rows for line in row if left <= line.left < right]
                edges = [x for x in inner if left < x < right]
                # Text that is centred in a merged cell, or starts it, may be meant for all of it.
                is_placed = any(
                    e.left > edges[0] and abs(e.left + e.right - left - right) > 2 * e.size
                    for e in (lines if edges else [])
                )
                for x in edges if is_placed else []:
                    if not any(line.left + 1 < x < line.right - 1 for line in lines):
                        self._down[x].append(Rule(x, top, bottom))

    def _origins(self) -> dict[Place, Place]:
        """For each box of the grid, the top left box of the cell that it is part of."""
        origins: dict[Place, Place] = {}
        for row, (top, bottom) in enumerate(pairwise(self.ys)):
            for column, (left, right) in enumerate(pairwise(self.xs)):
                origin = row, column
                if column and not _covers(self._down[left], (top + bottom) / 2):
                    origin = origins[row, column - 1]
                elif row and not _covers(self._across[top], (left + right) / 2):
                    above = origins[row - 1, column]
                    origin = above if above[1] == column else origin
                origins[row, column] = origin
        return origins


def _are_rectangles(origins: dict[Place, Place]) -> bool:
    """Not so for a diagram, whose boxes and arrows enclose odd shapes."""
    extents = {origin: place for place, origin in origins.items()}
    areas = ((row - top + 1) * (at - left + 1) for (top, left), (row, at) in extents.items())
    return sum(areas) == len(origins)


def _is_whole(line: Line) -> bool:
    """Not so for a bullet, a currency sign, or the error in brackets that follows a number."""
    text = line.words[0].text
    is_error = text[0] in "[±" or (text[0] == "(" and is_numeric(line))
    return not (is_error or (len(line.words) == 1 and MARKER.fullmatch(text)))


def _is_value(line: Line) -> bool:
    return is_numeric(line) and _is_whole(line)


def _has_rows(levels: list[Level], is_sparse: bool) -> bool:
    """Whether the lines between two rules are several rows. `is_sparse` if there are few rules."""
    columns = [[each[at] for each in levels if at in each] for at in set().union(*levels)]
    if is_sparse and sum(len(lines) > 2 for lines in columns) > 1:
        return True
    stacks = sum(sum(map(_is_value, lines)) > max(len(lines) / 2, 1) for lines in columns)
    return stacks > 1 or (stacks == 1 and all(0 in each and len(each) > 1 for each in levels))


def _by_position(rules: list[Rule]) -> defaultdict[float, list[Rule]]:
    found: defaultdict[float, list[Rule]] = defaultdict(list)
    for rule in rules:
        found[rule.at].append(rule)
    return found


def _covers(rules: list[Rule], point: float) -> bool:
    return any(rule.start <= point <= rule.end for rule in rules)
