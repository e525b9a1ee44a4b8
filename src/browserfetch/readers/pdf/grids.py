"""Tables whose columns are ruled. Rules that touch make a grid, and a missing one a merged cell."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from browserfetch.readers.pdf.lines import is_leftwards, lines_of, phrases_of, rows_of
from browserfetch.readers.pdf.model import Block, Cell, Line, Page, Rule, Word
from browserfetch.readers.pdf.tables import split_rows

_REACH = 3.5
_MAX_CROSSINGS = 250_000
_MAX_CELLS = 20_000

Place = tuple[int, int]


def with_grids(page: Page) -> list[Line]:
    """The page's phrases, with one line for each table in place of those that it holds."""
    lines = page.lines
    for horizontal, vertical in _networks(page.horizontal, page.vertical):
        xs, ys = _edges(vertical, horizontal), _edges(horizontal, vertical)
        if len(xs) < 3 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        inside = [line for line in lines if not line.block and _is_within(line, xs, ys)]
        if rows := _rows(inside, xs, ys, horizontal, vertical):
            taken, size = set(inside), inside[0].size
            table = Line([], xs[0], xs[-1], ys[0] + size, size, Block("table", inside, rows))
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
        low, high = (
            bisect_left(heights, rule.start - _REACH),
            bisect_right(heights, rule.end + _REACH),
        )
        met = {e for e in horizontal[low:high] if e.start - _REACH <= rule.at <= e.end + _REACH}
        if met:
            same = [each for each in networks if not met.isdisjoint(each[0])]
            networks = [each for each in networks if met.isdisjoint(each[0])]
            met = met.union(*(each[0] for each in same))
            networks.append((met, [rule, *(other for each in same for other in each[1])]))
    for across, down in sorted(networks, key=lambda each: len(each[0]) + len(each[1])):
        yield sorted(across), sorted(down)


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table with no outer border ends where the crossing rules do."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - 6) + edges + [end] * (end > edges[-1] + 6)


def _is_within(line: Line, xs: list[float], ys: list[float]) -> bool:
    return xs[0] - _REACH < line.left < xs[-1] and ys[0] < line.baseline - line.size / 4 < ys[-1]


def _rows(
    lines: list[Line],
    xs: list[float],
    ys: list[float],
    horizontal: list[Rule],
    vertical: list[Rule],
) -> list[list[Cell]]:
    """None, if the rules are those of a frame or a chart."""
    origins = _origins(xs, ys, horizontal, vertical)
    words: defaultdict[Place, list[Word]] = defaultdict(list)
    for line in lines:
        row = bisect_right(ys, line.baseline - line.size / 4) - 1
        for word in line.words:
            # Text that is too long for its cell overflows to the right.
            column = bisect_right(xs, word.left + min(word.size, word.right - word.left) / 2) - 1
            words[origins[row, min(max(column, 0), len(xs) - 2)]].append(word)
    extents: dict[Place, Place] = {origin: place for place, origin in origins.items()}
    areas = ((row - top + 1) * (at - left + 1) for (top, left), (row, at) in extents.items())
    if sum(areas) != len(origins):  # The boxes and arrows of a diagram enclose odd shapes.
        return []
    if len({column for _, column in words}) < 2 or len(words) < len(extents) / 5:
        return []
    rows: list[list[Cell]] = [[] for _ in ys[1:]]
    for (row, column), (last_row, last_column) in sorted(extents.items()):
        content = lines_of(words.get((row, column), []))
        rows[row].append(Cell(content, last_column - column + 1, last_row - row + 1))
    if all(cell.rows == 1 for row in rows for cell in row):
        rows = [row for row in rows if any(cell.lines for cell in row)]
        is_sparse = len(rows) <= 3
        rows = [part for row in rows for part in (_unruled_rows(row) if is_sparse else [row])]
        if is_leftwards(phrases_of(word for each in words.values() for word in each)):
            rows = [row[::-1] for row in rows]
    is_layout = any(len(cell.lines) > 30 for row in rows for cell in row)
    return rows if len(rows) > 1 and not is_layout else []


def _origins(
    xs: list[float], ys: list[float], horizontal: list[Rule], vertical: list[Rule]
) -> dict[Place, Place]:
    """For each box of the grid, the top left box of the cell that it is part of."""
    across, down = _by_position(horizontal), _by_position(vertical)
    origins: dict[Place, Place] = {}
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            origin = row, column
            if column and not _covers(down[left], (top + bottom) / 2):
                origin = origins[row, column - 1]
            elif row and not _covers(across[top], (left + right) / 2):
                above = origins[row - 1, column]
                origin = above if above[1] == column else origin
            origins[row, column] = origin
    return origins


def _by_position(rules: list[Rule]) -> defaultdict[float, list[Rule]]:
    found: defaultdict[float, list[Rule]] = defaultdict(list)
    for rule in rules:
        found[rule.at].append(rule)
    return found


def _covers(rules: list[Rule], point: float) -> bool:
    return any(rule.start <= point <= rule.end for rule in rules)


def _unruled_rows(row: list[Cell]) -> list[list[Cell]]:
    """A table may have a rule under its header and none between the rows of its body."""
    if sum(len(cell.lines) > 2 for cell in row) < 2:
        return [row]
    column = {line: at for at, cell in enumerate(row) for line in cell.lines}
    levels = [{column[line]: line for line in level} for level in rows_of(column)]
    if sum(map(len, levels)) < len(column):
        return [row]
    return [
        [Cell([level[at] for level in part if at in level], c.columns) for at, c in enumerate(row)]
        for part in split_rows(levels, [])
    ]
