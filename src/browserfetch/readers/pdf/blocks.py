"""From a page's phrases to its paragraphs, list items and code, in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import compress, groupby, pairwise, starmap

from browserfetch.readers.pdf.grids import with_grids
from browserfetch.readers.pdf.headings import Bookmark, place_bookmarks
from browserfetch.readers.pdf.lines import (
    Block,
    Kind,
    Line,
    Page,
    Rows,
    has_leader,
    is_bold,
    is_leftwards,
    is_mono,
    is_numeric,
    rows_of,
    spelled,
)
from browserfetch.readers.pdf.tables import with_tables
from browserfetch.readers.pdf.vertical import WIDE

BULLETS = "•◦▪▫■□●○‣⁃∙·▶►▸➢➤✓–−-*∗"
_NUMBERED = re.compile(r"\d{1,3}[.)]")
_ENUMERATED = re.compile(r"\(?(?:\d{1,3}|[a-z]|[ivx]{1,5})[.)]|\[\w{1,12}\]")
_SENTENCE_END = tuple(".!?:。！？")
_LEADER = re.compile(r"(?:\. ?){5}")
_PARAGRAPH_GAP = 1.17

_MAX_CUTS = 8
_MAX_GUTTERS = 8
_NARROWEST = 6
"""The narrowest column, in ems."""


def is_typewritten(pages: list[Page]) -> bool:
    """Whether even the prose is in a monospaced font."""
    lines = [line for page in pages for line in page.lines]
    return sum(map(is_mono, lines)) > 0.8 * len(lines)


def lay_out(page: Page, bookmarks: list[Bookmark], is_typed: bool) -> list[Block]:
    columns = list(columns_of(with_grids(page)))
    place_bookmarks(columns, bookmarks, page)
    blocks: list[Block] = []
    for rows in columns:
        following = blocks_of(with_tables(rows, page, is_typed))
        carry_over(blocks, following)
        blocks += following
    if page.level:
        # What is to the left on the turned page is above on the real one.
        top = min((line.left for line in page.lines), default=0)
        level = lay_out(page.level, [], is_typed)
        above = [block for block in level if block.lines[0].baseline < top]
        blocks = above + blocks + [block for block in level if block not in above]
    for lines in page.turned:
        for rows in columns_of(lines):
            blocks += blocks_of(with_tables(rows, Page(page.number)))
    return blocks


def with_figures(blocks: list[Block], page: Page) -> list[Block]:
    """Each figure's mark goes before the first block that starts below it, in its column."""
    blocks = list(blocks)
    for figure in page.figures:
        below = (
            at
            for at, block in enumerate(blocks)
            for line in block.lines[:1]
            if line.baseline > (figure.top + figure.bottom) / 2
            and min(line.left, block.margins[0]) < figure.right
            and max(line.right, block.margins[1]) > figure.left
        )
        mark = Block("figure", title=f"a picture on page {page.number}")
        blocks.insert(next(below, len(blocks)), mark)
    return blocks


def repeat_header(blocks: list[Block], following: list[Block]) -> None:
    """A table that goes on from the last page gets its header, lest a row of data become one."""
    if not (blocks and following and blocks[-1].kind == following[0].kind == "table"):
        return
    header, rows = blocks[-1].rows[0], following[0].rows
    if len(header) != len(rows[0]) or any(cell.rows > 1 for cell in header):
        return
    old, new = ([line for cell in row for line in cell.lines] for row in (header, rows[0]))
    if old and all(map(is_bold, old)) and not all(map(is_bold, new)):
        rows.insert(0, header)


def carry_over(blocks: list[Block], following: list[Block]) -> Block | None:
    """Moves the rest of a paragraph back to its start, and returns that paragraph."""
    if not following or following[0].kind != "paragraph":
        return None
    first = following[0]
    for block in reversed(blocks):
        if runs_on(block.rest[-1] if block.rest else block, first):
            block.rest += [following.pop(0), *first.rest]
            return block
        # Footnotes, in smaller type, stand between the two halves.
        if not block.lines or block.lines[0].size > 0.95 * first.lines[0].size:
            break
    return None


def blocks_of(lines: list[Line]) -> list[Block]:
    margins = min(line.left for line in lines), max(line.right for line in lines)
    leading = _leading(lines)
    blocks: list[Block] = []
    for line in lines:
        last = blocks[-1] if blocks else None
        if line.block:
            blocks.append(line.block)
        elif last and _continues(last, line, leading):
            last.lines.append(line)
        else:
            kind: Kind = "code" if _is_code(line) else "item" if marker_of(line) else "paragraph"
            blocks.append(Block(kind, [line], margins=margins))
    return blocks


def marker_of(line: Line) -> str:
    """The bullet or number that a list's item starts with."""
    if len(line.words) < 2 or line.words[0].font.mono:
        return ""
    (first, _), (_, spaced) = spelled(line)[:2]
    is_bullet = len(first.text) == 1 and first.text in BULLETS
    return first.text if is_bullet or (spaced and _NUMBERED.fullmatch(first.text)) else ""


def _leading(lines: list[Line]) -> float:
    """The usual step from one line of a paragraph to the next, in ems."""
    pairs = [(a, b) for a, b in pairwise(lines) if a.size == b.size and not (a.block or b.block)]
    steps = [round((b.baseline - a.baseline) / a.size, 1) for a, b in pairs]
    # Wider steps are those between paragraphs, unless sentences run across them.
    running = Counter(compress(steps, starmap(_shares_sentence, pairs)))
    usual = [step for step, _ in running.most_common(1) if step < 2.6]
    usual += [step for step, _ in Counter(steps).most_common() if 0.9 < step < 1.9]
    return max(usual[0], 1.1) if usual else 1.3


def _shares_sentence(line: Line, following: Line) -> bool:
    if WIDE.match(following.initial):  # Chinese and Japanese have no capitals to go by.
        return line.right - line.left > 13 * line.size and not _ends_sentence(line)
    return len(line.words) > 5 and _starts_lower(following)


def _is_code(line: Line) -> bool:
    """All of it is monospaced, but for a comment or a placeholder in another face."""
    words = line.words
    if not words[0].font.mono:
        return False
    for word in words:
        if not word.font.mono and not word.font.italic and any(map(str.isalnum, word.text)):
            return False
        if word.text in ("#", "##", "//", "/*") and word.font.mono:
            break
    return not _LEADER.search(" ".join([word.text for word in words if not word.font.mono]))


def _continues(block: Block, line: Line, leading: float) -> bool:
    if block.kind in ("table", "heading"):
        return False
    last = block.lines[-1]
    step = (line.baseline - last.baseline) / max(line.size, last.size)
    if block.kind == "code" and _is_code(line):
        return step < 3.2 * leading and abs(line.size - last.size) < 0.15 * line.size
    # Code within a sentence is often set smaller.
    if abs(line.size - last.size) > (0.25 if is_mono(line) or is_mono(last) else 0.13) * line.size:
        return False
    is_wrapped = wraps(block, last, line)
    if len(block.lines) > 1:
        leading = max(leading, (last.baseline - block.lines[-2].baseline) / last.size)
    is_mid_sentence = is_wrapped and _starts_lower(line) and not _ends_sentence(last)
    if step > max(_PARAGRAPH_GAP * leading, 2.1 if is_mid_sentence else 0):
        return False
    if block.kind != "code":
        return _follows(block, line, is_wrapped)
    # A sentence may begin with a long name in the font of code.
    if is_sentence := is_wrapped and len(block.lines) == 1 and step < _PARAGRAPH_GAP * leading:
        block.kind = "paragraph"
    return is_sentence


def _follows(block: Block, line: Line, is_wrapped: bool) -> bool:
    """Whether a line that is close below a paragraph or an item, and in its size, is part of it."""
    last = block.lines[-1]
    is_mid_sentence = is_wrapped and not _ends_sentence(last)
    if marker := marker_of(line):
        is_plain = marker[0].isdigit() or marker in "–−-*∗"
        return is_plain and is_mid_sentence and block.kind != "item"
    if block.kind == "item":
        return line.left > block.lines[0].left + 1 or is_wrapped
    shift = line.left - last.left
    if _is_code(line):
        return is_wrapped and not (last.words[-1].text.endswith(":") and shift > 1)
    if not is_wrapped and is_bold(last) != is_bold(line):
        return False
    is_centred = abs(shift + line.right - last.right) < line.size
    if abs(shift) < 0.6 * line.size or is_centred or is_leftwards([line]):
        return True
    # The first line of a paragraph may be indented, or hang.
    return (is_wrapped and len(block.lines) == 1) or (is_mid_sentence and shift > 0)


def _starts_lower(line: Line) -> bool:
    return line.initial.islower() and not line.words[0].font.mono


def _ends_sentence(line: Line) -> bool:
    return line.words[-1].text.rstrip("\"'”’)").endswith(_SENTENCE_END)


def wraps(block: Block, line: Line, following: Line) -> bool:
    """Whether the line ends only because the next word would not have fitted on it."""
    last, first = line.words[-1], following.words[0]
    if last.text.endswith("-") and len(line.words) + len(last.text) > 3 and first.text[0].islower():
        return not (is_mono(line) and is_mono(following))
    shortest = 8 if first.text[0].islower() else 13
    if line.right - line.left < shortest * line.size or has_leader(line):
        return False
    left, right = block.margins
    if is_leftwards([line]):
        first = following.words[-1]
        return line.left - (first.right - first.left) - 2 * line.size < left
    if _ENUMERATED.fullmatch(first.text) and _ends_sentence(line):
        return False
    # Chinese and Japanese lines may break at any character.
    needed = min(first.right - first.left, 2 * line.size if first.text[0] > "\u2e7f" else right)
    if line.right + needed + line.size > right - 0.04 * (right - left):
        return True
    # A quotation or an abstract is narrower than its column.
    widest = max(each.right for each in (*block.lines[-8:], following))
    if len(line.words) > 4 and first.text[0].islower() and not _ends_sentence(line):
        return line.right - line.left + needed > 0.8 * (widest - line.left)
    return len(line.words) > 4 and abs(line.right - widest) < 0.5 and len(block.lines) > 2


def runs_on(block: Block, following: Block) -> bool:
    """Whether a paragraph at the foot of a column or page goes on in this one at the next's top."""
    if block.kind not in ("paragraph", "item") or following.kind != "paragraph":
        return False
    last, first = block.lines[-1], following.lines[0]
    if abs(last.size - first.size) > 0.05 * last.size or _ends_sentence(last):
        return False
    is_lower = first.initial.islower()
    is_prose = len(block.lines) > 1 and abs(block.lines[-2].right - last.right) < 0.5
    word = first.words[0]
    is_full = last.right + word.right - word.left + 2 * last.size > block.margins[1]
    is_long = last.right - last.left > 10 * last.size and not has_leader(last)
    return is_long and is_full and (is_lower or (is_prose and not is_bold(first)))


def columns_of(lines: list[Line], depth: int = 0) -> Iterator[Rows]:
    """Stretches of the page, in order, that are each read from top to bottom.

    The page is cut at its gutters: strips that no phrase crosses for several rows. A table has
    those too. The sides are columns if the file stores one after the other, or if each is prose.
    """
    rows = rows_of(lines)
    cut = _best_cut(rows) if depth < _MAX_CUTS else None
    if cut is None:
        if rows:
            yield rows
        return
    start, end, x = cut
    within = _flat(rows[start:end])
    sides = _sides(within, x)
    if is_leftwards(within):
        sides.reverse()
    for part in (_flat(rows[:start]), *sides, _flat(rows[end:])):
        yield from columns_of(part, depth + 1)


def _flat(rows: Rows) -> list[Line]:
    return [line for row in rows for line in row]


def _sides(lines: list[Line], x: float) -> list[list[Line]]:
    return [[line for line in lines if (line.left < x) == side] for side in (True, False)]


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
    flowing = _sides(_flat(rows), x)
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
    going_on = sum(not (e.initial.isupper() or e.initial.isdigit()) for e in full)
    wordy = sum(len(line.words) > 3 or not line.words[0].text.isascii() for line in full)
    return wordy >= 0.6 * len(lines) and going_on >= 0.4 * len(full)
