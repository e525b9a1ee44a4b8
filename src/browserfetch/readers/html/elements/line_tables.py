"""Turns a file or a diff that is shown as rows, one for each line, into a listing.

    <tr><td data-line-number=7></td><td><code>  lamp.on()</code></td></tr>
    <tr><td>7</td><td></td><td>-</td><td><code>DARK = 3</code></td></tr>
    <tr><td>7</td><td>DARK = 3</td><td>7</td><td>DARK = 5</td></tr>

The evidence is a column of numbers that count, beside cells that are set as code. A second column
of numbers makes it a diff, and a second column of code a diff that is shown side by side.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from browserfetch.readers.html.elements.languages import language_of
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    children,
    create,
    distinct,
    find,
    lineage,
    marked,
    outermost,
    remove,
    respell,
)

MAX_CELLS = 12

_ROWS = "tr, div:is([role=row], [data-bf~=as-row], [data-bf~=row], [data-bf~=grid])"
_TYPED = "code, pre, [data-bf~=mono], [data-bf~=pre]"
_NOT_CODE = "button, [role=button], svg, :is([data-bf~=hidden], [data-bf~=unseen]):not(code)"
_SIGNS = {"+": "+", "-": "-", "\u2212": "-"}
_NUMBER = re.compile(r"[0-9]{1,7}")
_WORD = re.compile(r"[^\W\d]{2}")
_HUNK = re.compile(r"@@ [-+]\d")


class _Cell(NamedTuple):
    node: Node
    text: str
    number: int | None
    """As written or as drawn by style, like the sign."""
    sign: str


class _Line(NamedTuple):
    sign: str
    text: str


def gather_line_tables(root: Node) -> None:
    if not (typed := find(root, _TYPED)):
        return
    with_code = lineage(typed) | {row.mem_id for row in find(root, f"[data-bf~=mono] :is({_ROWS})")}
    rows = [row for row in find(root, _ROWS) if row.mem_id in with_code and _is_numbered(row)]
    boxes = distinct(row.parent for row in rows if row.parent is not None)
    for table in outermost(distinct(b.parent or b if b.tag == "tbody" else b for b in boxes)):
        _gather(table)


def _is_numbered(row: Node) -> bool:
    """A quick test, since most rows of most pages are no lines of code."""
    first = next(row.iter(), None)
    if first is None or first.next is None or _WORD.search(first.text()):
        return False
    boxes = _boxes(row)[:-1][:3]
    return any(_cell(each).number is not None for each in boxes if len(each.text().strip()) < 12)


def _is_in_mono(node: Node) -> bool:
    return any(marked(box, "mono") for box in (node, *ancestors(node, 6)))


def _gather(table: Node) -> None:
    parts = children(table)
    rows = [row for part in parts for row in children(part)] if table.tag == "table" else parts
    rows = [row for row in rows if row.tag != "col" and not marked(row, "hidden")]
    boxes = {row.mem_id: _boxes(row) for row in rows}
    widths = Counter(len(boxes[row.mem_id]) for row in rows if _is_numbered(row))
    width = widths.most_common(1)[0][0] if widths else 0
    if not 1 < width <= MAX_CELLS:
        return
    lines = [row.mem_id for row in rows if len(boxes[row.mem_id]) == width and not _is_header(row)]
    grid = {key: [*map(_cell, boxes[key])] for key in lines}
    sides = _sides([*zip(*grid.values(), strict=True)])
    # A header over one column of code makes it data. Over two, it names the versions.
    if not sides or table.parent is None or (len(sides) == 1 and _is_header(rows[0])):
        return
    _write_rows(rows, {key: [cells[side] for side in sides] for key, cells in grid.items()}, table)
    remove(table, "decoration")


def _write_rows(rows: list[Node], sides_of: dict[int, list[list[_Cell]]], table: Node) -> None:
    """Writes the listing in front of the table. A reviewer's remark parts it in two."""
    lines: list[_Line] = []
    for is_line, run in groupby(rows, key=lambda row: row.mem_id in sides_of):
        if is_line:
            lines += _lines(sides := [sides_of[row.mem_id] for row in run])
            for *_, code in chain.from_iterable(sides):
                respell(code.node, code.text)
            continue
        for row in run:
            if _HUNK.match(text := row.text().strip()):
                lines.append(_Line("", text))
                respell(row, text)
            elif any(map(str.isalpha, text)):
                _write(lines, table)
                table.insert_before(row, move=True)
                lines = []
    _write(lines, table)


def _boxes(row: Node) -> list[Node]:
    """Its cells. The first may hold the numbers of both versions, each in a box of its own."""
    cells = children(row)
    pair = children(cells[0]) if cells else []
    is_pair = len(pair) == 2 and all(n.tag == "div" and len(n.text().strip()) < 8 for n in pair)
    return pair + cells[1:] if is_pair else cells


def _is_header(row: Node) -> bool:
    cells = [cell for cell in children(row) if any(map(str.isalpha, cell.text()))]
    named = [cell.tag == "th" or attribute(cell, "role") == "columnheader" for cell in cells]
    return len(named) > 1 and all(named) and not all(marked(cell, "unseen") for cell in cells)


def _cell(node: Node) -> _Cell:
    text = _text(node)
    bare = text.strip()
    drawn = [] if len(bare) > 1 else [*_drawn_values(node)]
    numbers = (int(each) for each in (bare, *drawn) if _NUMBER.fullmatch(each))
    signed = node.css_first("[data-bf-before]")
    signs = (bare, *drawn, attribute(signed, "data-bf-before") if signed else "")
    return _Cell(node, text, next(numbers, None), next(filter(None, map(_SIGNS.get, signs)), ""))


def _drawn_values(cell: Node) -> Iterator[str]:
    """Style draws a number or a sign from an attribute, so that it is not copied with the code."""
    for node in (cell, *children(cell)[:2]):
        yield from (value or "" for name, value in node.attributes.items() if name[:5] == "data-")


def _text(cell: Node) -> str:
    """Less its buttons, and the white space that only lays out the markup."""
    skipped = {part.mem_id for node in cell.css(_NOT_CODE) for part in node.traverse(True)}
    texts = (node.text_content or "" for node in cell.traverse(True) if node.mem_id not in skipped)
    return "".join(text for text in texts if not (text.isspace() and "\n" in text))


def _sides(columns: list[tuple[_Cell, ...]]) -> list[slice]:
    """One or two runs of columns, each of numbers and signs and then of code. Else none."""
    ends = [at + 1 for at, column in enumerate(columns) if _has_words(column)]
    sides = [slice(start, end) for start, end in pairwise([0, *ends])]
    for side in sides:
        *gutter, code = columns[side]
        if not (any(map(_counts, gutter)) and _is_code(code)):
            return []
    return sides if len(sides) <= 2 else []


def _has_words(column: tuple[_Cell, ...]) -> bool:
    texts = (cell.text.strip(" \t\n\xa0.…") for cell in column)
    return any(len(text) > 1 and not _NUMBER.fullmatch(text) for text in texts)


def _counts(column: tuple[_Cell, ...]) -> bool:
    """Nearly always up by one. A diff skips lines between its hunks."""
    numbers = [cell.number for cell in column if cell.number is not None]
    if len(numbers) == 1:
        return len(column) <= 2 and not column[0].text.strip()
    steps = [after - before for before, after in pairwise(numbers)]
    return bool(steps) and min(steps) > 0 and 3 * steps.count(1) >= 2 * len(steps)


def _is_code(column: tuple[_Cell, ...]) -> bool:
    filled = [cell for cell in column if cell.text.strip() and not _HUNK.match(cell.text.strip())]
    if any("\n" in cell.text.strip() for cell in filled):
        return False
    return all(_is_in_mono(cell.node) or _is_all_typed(cell) for cell in filled[:20])


def _is_all_typed(cell: _Cell) -> bool:
    typed = outermost(find(cell.node, "code, pre, [data-bf~=mono]"))
    return sum(len(node.text().strip()) for node in typed) >= len(cell.text.strip(" \xa0\n\t+-"))


def _lines(rows: list[list[list[_Cell]]]) -> Iterator[_Line]:
    """Each row has the cells of one side, or of two."""
    if len(rows[0]) == 1:
        lone = [cells for (cells,) in rows]
        counters = [at for at in range(len(lone[0]) - 1) if any(c[at].number for c in lone)]
        yield from (_Line(_sign(cells, counters), _code(cells)) for cells in lone)
        return
    for is_same, run in groupby(rows, key=_is_unchanged):
        pairs = [*run]
        for side, sign in ((1, ""),) if is_same else ((0, "-"), (1, "+")):
            shown = (pair[side] for pair in pairs if is_same or _is_present(pair[side]))
            yield from (_Line(sign, _code(cells)) for cells in shown)


def _is_unchanged(row: list[list[_Cell]]) -> bool:
    old, new = row
    is_signed = any(cell.sign for cells in row for cell in cells[:-1])
    return not is_signed and _is_present(old) == _is_present(new) and _code(old) == _code(new)


def _is_present(cells: list[_Cell]) -> bool:
    return bool(cells[-1].text.strip()) or any(cell.number for cell in cells[:-1])


def _sign(cells: list[_Cell], counters: list[int]) -> str:
    """As the row gives it. Failing that, a line that only one version numbers has changed."""
    *gutter, code = cells
    drawn = code.sign if code.text.strip() not in _SIGNS else ""
    if sign := next((cell.sign for cell in gutter if cell.sign), drawn):
        return sign
    numbered = [gutter[at].number is not None for at in counters]
    return (
        {(True, False): "-", (False, True): "+"}.get((numbered[0], numbered[-1]), "")
        if numbered
        else ""
    )


def _code(cells: list[_Cell]) -> str:
    return cells[-1].text.replace("\xa0", " ").strip("\r\n")


def _write(lines: list[_Line], table: Node) -> None:
    code = [line for line in lines if line.text.strip() and not _HUNK.match(line.text.strip())]
    starts = {line.text[0] for line in code}
    is_diff = any(line.sign for line in lines)
    has_signs = is_diff and all(line.text[0] == (line.sign or " ") for line in code)
    if not is_diff and " " in starts and {" "} < starts <= {" ", "+", "-"}:
        is_diff = has_signs = True
    texts = [
        text.strip()
        if _HUNK.match(text.strip())
        else (sign or " ") * (is_diff and not has_signs) + text
        for sign, text in lines
    ]
    if texts:
        listing = create(table, "pre", "\n".join(text.rstrip() for text in texts))
        assign(listing, "data-language", "diff" if is_diff else language_of(table))
        assign(
            listing,
            "data-bf",
            " ".join(each for each in ("hidden", "unseen", "revealed") if marked(table, each)),
        )
        table.insert_before(listing, move=True)
