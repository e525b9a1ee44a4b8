"""From a page's phrases to its blocks in reading order, and across the breaks between pages."""

from browserfetch.readers.pdf.blocks import blocks_of, runs_on
from browserfetch.readers.pdf.columns import columns_of
from browserfetch.readers.pdf.grids import with_grids
from browserfetch.readers.pdf.headings import Bookmark, place_bookmarks
from browserfetch.readers.pdf.lines import is_bold, is_mono
from browserfetch.readers.pdf.model import Block, Page
from browserfetch.readers.pdf.tables import with_tables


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
    for lines in page.turned:
        for rows in columns_of(lines):
            blocks += blocks_of(with_tables(rows, Page(page.number)))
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
