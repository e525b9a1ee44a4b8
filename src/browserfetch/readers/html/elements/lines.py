"""Gathers a listing that has a row or a box for each line into a `pre`, less its line numbers.

    <tr><td data-line-number=7></td><td><code>  lamp.on()</code></td></tr>
    <tr><td>7</td><td></td><td>-</td><td><code>DARK = 3</code></td></tr>
    <tr><td>7</td><td>DARK = 3</td><td>7</td><td>DARK = 5</td></tr>
    <div class="fragment"><div class="line">if (a)</div><div class="line">  b();</div></div>

Rows are known by a column of numbers that count, beside cells that are set as code. A second column
of numbers makes them a diff, and a second column of code a diff that is shown side by side. Boxes
are known by their style, or failing that by their names and the name of the box around them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from browserfetch.readers.html.elements.editing import closest, contents, is_small, rows_of, wrap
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
    letters,
    lineage,
    mark,
    marked,
    next_element,
    outermost,
    previous_element,
    remembered,
    remove,
    respell,
    words,
)
from browserfetch.support.patterns import regex

MAX_CELLS = 12
MAX_TABLE_PARTS = 50_000

_ROWS = "tr, div:is([role=row], [data-bf~=as-row], [data-bf~=row], [data-bf~=grid])"
_NAMED_CELLS = "td.blob-code, td.hljs-ln-code, td.line-content, td.code-line"
_TYPED = "code, pre, [data-bf~=mono], [data-bf~=pre]"
_NOT_CODE = "button, [role=button], svg, :is([data-bf~=hidden], [data-bf~=unseen]):not(code)"
_SIGNS = {"+": "+", "-": "-", "\u2212": "-"}
_NUMBER = regex(r"[0-9]{1,7}")
_WORD = regex(r"[^\W\d]{2}")
_HUNK = regex(r"@@ [-+]\d")


_NAMED_LINES = "div:is(.line, .code-line, .codeline)"
_CANDIDATES = (
    ":is(div, p, li, [data-bf~=block]):is([data-bf~=pre], [data-bf~=mono]), "
    f"{_NAMED_LINES}, div[data-bf~=mono] > div"
)
_LINE = regex(r"(?:^|[\s_-]|code)line(?:\s|$)")
_LISTING = regex(r"code|fragment|listing|highlight|source|snippet", re.I)
_GUTTER = regex(
    r"(?:^|[\s_-])(?:line-?(?:nos?|num(?:ber)?s?)|linenodiv|gutter|lnt?|gl|blob-num|ln-numbers"
    r"|crayon-nums|lnr|giallo-ln)(?:$|[\s_-])",
    re.I,
)
_GUTTER_CELLS = "td[class], td:has(> pre), div[class*=line], ul[class*=line], div.gutter"
_WHOLE_LINE = regex(r"(?:^|\s)(?:(?:code-|token-)?line|\S+-code)(?:\s|$)")
_NUMBERS = regex(r"[\d\s.:|]*")


class _Cell(NamedTuple):
    node: Node
    text: str
    number: int | None
    """As written or as drawn by style, like the sign."""
    sign: str


class _Line(NamedTuple):
    sign: str
    text: str


def gather_lines(root: Node) -> None:
    for cell in find(root, _NAMED_CELLS):  # Their style sheet may not be at hand.
        mark(cell, "mono")
    _gather_numbered_rows(root)
    _drop_gutter_cells(root)
    _gather_typed_tables(root)
    _gather_trees(root)
    _gather_boxes(root)


def is_in_mono(node: Node, limit: int) -> bool:
    return any(marked(box, "mono") for box in (node, *ancestors(node, limit)))


def _gather_numbered_rows(root: Node) -> None:
    rows = find(root, _ROWS)
    with_code = lineage(find(root, f"{_TYPED}, [data-bf~=mono] :is({_ROWS})") if rows else ())
    rows = [row for row in rows if row.mem_id in with_code and _is_numbered(row)]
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


def _gather(table: Node) -> None:
    rows = rows_of(table) if table.tag == "table" else children(table)
    rows = [row for row in rows if not marked(row, "hidden")]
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
            if _is_hunk(text := row.text().strip()):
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
    filled = [cell for cell in column if cell.text.strip() and not _is_hunk(cell.text)]
    if any("\n" in cell.text.strip() for cell in filled):
        return False
    return all(
        is_in_mono(cell.node, 6) or _is_all_typed(cell.node, cell.text) for cell in filled[:20]
    )


def _is_all_typed(box: Node, text: str) -> bool:
    """Whether all its text is in `code` or a monospace font, but for the sign of a change."""
    typed = "".join(node.text() for node in outermost(find(box, "code, pre, [data-bf~=mono]")))
    return len("".join(typed.split())) >= len("".join(text.split()).strip("+-"))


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
    return "" if not numbered or numbered[0] == numbered[-1] else "-" if numbered[0] else "+"


def _code(cells: list[_Cell]) -> str:
    return cells[-1].text.replace("\xa0", " ").strip("\r\n")


def _write(lines: list[_Line], table: Node) -> None:
    """Writes a listing in front of the table. A diff's signs may already be part of its lines."""
    code = [line for line in lines if line.text.strip() and not _is_hunk(line.text)]
    is_diff = any(line.sign for line in lines)
    lacks_signs = is_diff and any(line.text[0] != (line.sign or " ") for line in code)
    is_diff = is_diff or {" "} < {line.text[0] for line in code} <= {" ", "+", "-"}
    texts = [
        text.strip() if _is_hunk(text) else ((sign or " ") * lacks_signs + text).rstrip()
        for sign, text in lines
    ]
    if texts:
        sight = " ".join(each for each in ("hidden", "unseen", "revealed") if marked(table, each))
        language = "diff" if is_diff else language_of(table)
        listing = create(table, "pre", "\n".join(texts), data_bf=sight, data_language=language)
        table.insert_before(listing, move=True)


def _is_hunk(text: str) -> bool:
    return bool(_HUNK.match(text.strip()))


def _gather_typed_tables(root: Node) -> None:
    """With no numbers, a table is a listing if each row has one cell of text, all in monospace."""
    named = (closest(cell, ("table",), 3) for cell in find(root, _NAMED_CELLS))
    for table in distinct(filter(None, named)):  # A reviewer's remarks follow the code.
        for row in reversed([each for each in rows_of(table) if not each.css_first(_NAMED_CELLS)]):
            table.insert_after(row, move=True)
    typed = find(root, "td span[data-bf~=mono], td[data-bf~=mono]")
    around = (box for node in typed for box in ancestors(node, 8) if box.tag == "table")
    tables = distinct([*find(root, "table[data-bf~=mono]"), *around])
    for table in outermost([*filter(_is_typed, tables)]):
        _write([_Line("", text) for text in _lines_of(table)], table)
        respell(table, table.text())


def _is_typed(table: Node) -> bool:
    rows = rows_of(table)
    if len(rows) < 2 or any(words(cell) for row in rows for cell in children(row)[:-1]):
        return False
    if table.css_first("th, img, pre, td :is([data-bf~=hidden], [data-bf~=unseen])") is not None:
        return False
    return is_small(table, MAX_TABLE_PARTS) and _is_all_typed(table, table.text())


def _lines_of(table: Node, depth: int = 4) -> Iterator[str]:
    for row in rows_of(table):
        if depth and (inner := row.css_first("table")) and words(inner) == words(row):
            yield from _lines_of(inner, depth - 1)
        else:
            yield "".join(cell.text() for cell in children(row)[-1:]).strip("\n")


def _gather_trees(root: Node) -> None:
    """A viewer of JSON nests its lines as the data is nested."""
    for box in outermost(find(root, "div[data-bf~=mono]")):
        lines = outermost(find(box, _NAMED_LINES))
        levels = {line.parent.mem_id for line in lines if line.parent is not None}
        if len(levels) < 2 or letters(*lines) < letters(box) or closest(box, ("pre", "code"), 6):
            continue
        if box.css_first("[data-bf~=hidden], [data-bf~=unseen]") is None:
            depths = (sum(each.mem_id in levels for each in ancestors(line)) - 1 for line in lines)
            texts = [_text(line).strip() for line in lines]
            _write([_Line("", "  " * n + it) for n, it in zip(depths, texts, strict=True)], box)
            respell(box, "".join(texts))


def _gather_boxes(root: Node) -> None:
    is_indented = remembered(lambda box: "\xa0\xa0" in box.text())
    lines = {node.mem_id: node for node in find(root, _CANDIDATES) if _is_line(node, is_indented)}
    for box in distinct(node.parent for node in lines.values() if node.parent is not None):
        parts = contents(box)
        for is_line, (*run,) in groupby(parts, key=lambda node: node.mem_id in lines):
            if not is_line or not (len(run) > 1 or _is_named(run[0])):
                continue
            if run[0].tag != "li":
                wrap("pre", *run)
            elif len(run) == len(parts):
                box.insert_before(wrap("pre", *run), move=True)


def _is_named(node: Node) -> bool:
    return bool(_LINE.search(attribute(node, "class")))


def _is_line(node: Node, is_indented: Callable[[Node], bool]) -> bool:
    above = [*ancestors(node, 3)]
    if not above or marked(node, "hidden") or closest(node, ("pre", "code"), 6):
        return False
    if node.css_first("pre, table") is not None or "\n" in (text := node.text().strip()):
        return False
    if text and node.css_first("br") is not None:
        return False
    is_mono = is_in_mono(node, 3) or node.tag == "code"
    is_mono = is_mono or [each.tag for each in contents(node)] == ["code"]
    return (
        (is_mono and any(marked(each, "pre") for each in (node, *above)))
        or (is_mono and node.tag == "div" and is_indented(above[0]))
        or (_is_named(node) and (is_mono or bool(_LISTING.search(attribute(above[0], "class")))))
    )


def line_numbers(suspects: list[Node], block: Node) -> list[Node]:
    """The line numbers inside a listing. Unless they are named as such, they must count.

    A prompt such as `...` cannot be selected either, nor can the `7` that a session prints.
    """
    named: list[Node] = []
    others: list[Node] = []
    for node in outermost([node for node in suspects if node.parent and _may_be_gutter(node)]):
        (named if _GUTTER.search(attribute(node, "class")) else others).append(node)
    numbers = _numbers_in(" ".join(node.text(separator=" ") for node in others))
    # A diff has two columns of numbers, and so each number follows one of the few before it.
    steps = sum(number - 1 in numbers[max(at - 4, 0) : at] for at, number in enumerate(numbers))
    is_lone = len(numbers) == 1 and block.text().lstrip().startswith(str(numbers[0]))
    counts = is_lone or (steps > 0 and 2 * steps >= len(numbers) - 1)
    return named + [node for node in others if counts and node.text().strip(". \n")]


def _may_be_gutter(node: Node) -> bool:
    given = node.attributes
    classes = given.get("class") or ""
    unselectable = "noselect" in (given.get("data-bf") or "") or "select-none" in classes
    if not (unselectable or given.get("aria-hidden") == "true" or _GUTTER.search(classes)):
        return False
    # Some highlighters put "line-number" on the line itself, which may be all digits.
    text = node.text()
    if node.tag == "code" or _WHOLE_LINE.search(classes) or not _NUMBERS.fullmatch(text):
        return False
    return bool(text.strip()) or (node.tag == "div" and "gutter" in classes)


def _drop_gutter_cells(root: Node) -> None:
    """Line numbers that stand beside the code, in a cell or a column of their own."""
    has_code = remembered(lambda node: node.css_first("pre") is not None)
    # A column that is headed "Line" holds data.
    is_data = remembered(
        lambda box: any("line" in n.text().lower() for n in box.css("th, thead td"))
    )
    for cell in find(root, _GUTTER_CELLS):
        if not _NUMBERS.fullmatch(text := cell.text()) or "-code" in attribute(cell, "class"):
            continue
        table, numbers = closest(cell, ("table",), 3), _numbers_in(text)
        named = bool(_GUTTER.search(attribute(cell, "class")))
        before, after = previous_element(cell), next_element(cell)
        counts = numbers and all(high == low + 1 for low, high in pairwise(numbers))
        counts = counts and bool(after and has_code(after)) and (named or has_code(cell))
        if cell.tag == "td":
            by_name = named and not (table and is_data(table))
        else:
            by_name = named and any(each and has_code(each) for each in (before, after))
        if counts or by_name:
            if table is not None and (counts or has_code(table)):
                assign(table, "role", "presentation")
            remove(cell, "decoration")


def _numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", text)]
