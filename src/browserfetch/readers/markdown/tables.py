"""The tables of a Markdown text, as rows of plain text, each with its caption."""

import re
from collections.abc import Iterable
from typing import Any

from browserfetch.document.layout import CELL_END, ROW_END, Layout, Part
from browserfetch.document.model import Table
from browserfetch.readers.markdown.layout import layout_of
from browserfetch.readers.markdown.spans import plain

MAX_CAPTION = 500
MAX_CAPTION_PARAGRAPHS = 3
MAX_HTML = 200_000
"""Characters of one table in HTML. A longer one is left unread."""

# "Table 2.1: Limits" is a caption, and "Table 2 shows the limits" is not.
_NUMBERED = re.compile(
    r"(?:Tab(?:le|elle|leau|la|\.)|TABLE|表) ?[A-Z]?[.-]?\d++(?:[.-]\d++)*+(?!,| [a-z(])"
)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_HTML_TABLE = re.compile(rf"<table\b(?s:(?!</?table\b).){{0,{MAX_HTML}}}+</table>", re.I)


def tables_in(layout: Layout, captions: Iterable[str] = ()) -> list[Table]:
    """A caption is written as a paragraph, so `captions` says which paragraphs are one."""
    return _Tables(layout, captions).read()


class _Tables:
    def __init__(self, layout: Layout, captions: Iterable[str]) -> None:
        self._layout = layout
        self._parts = [part for part in layout.parts if part.kind != "definition"]
        self._known = set(map(_letters, captions)) - {""}
        self._taken: set[int] = set()
        self._references: dict[str, Any] = {
            " ".join(link.label.upper().split()): {"href": "", "title": ""}
            for link in layout.links
            if link.kind == "reference"
        }

    def read(self) -> list[Table]:
        found, section = [], ""
        for at, part in enumerate(self._parts):
            section = part.title if part.kind == "heading" else section
            if rows := self._rows(part) if part.kind == "table" else self._rows_of_html(part):
                found.append((at, section, rows))
        # From the end, so that a caption between two tables goes to the one that has no other.
        return [
            Table(caption=self._caption(at), section=over, header=top * any(top), rows=rows)
            for at, over, (top, *rows) in reversed(found)
        ][::-1]

    def _lines(self, part: Part) -> list[str]:
        first, *rest = self._layout.text[part.start + part.indent : part.end].split("\n")
        return [first, *(line.lstrip("> \t") for line in rest)]

    def _rows(self, part: Part) -> list[list[str]]:
        if part.cells:
            rows = [row.split(CELL_END) for row in part.cells.split(ROW_END)]
        else:
            lines = self._lines(part)  # A piece may end within the header.
            rows = [*map(self._cells, [lines[0], *lines[2:]])] if lines[1:] else []
        return [(row + [""] * len(rows[0]))[: len(rows[0])] for row in rows]

    def _cells(self, line: str) -> list[str]:
        cells = _CELL_EDGE.split(line.strip())
        cells = cells[0 if cells[0] else 1 : None if cells[-1] else -1]
        return [plain(cell.strip().replace("\\|", "|"), self._references) for cell in cells]

    def _rows_of_html(self, part: Part) -> list[list[str]]:
        """A site's own Markdown spells a table in HTML where pipes will not do."""
        if part.kind != "paragraph":
            return []
        if (element := _HTML_TABLE.match(self._layout.text, part.start + part.indent)) is None:
            return []
        from markdownify import markdownify  # It loads Beautiful Soup, which is slow.

        try:
            converted = layout_of(markdownify(element[0], escape_misc=True), markdown=True)
        except RecursionError:
            return []
        tables = (each for each in converted.parts if each.kind == "table")
        return next(map(_Tables(converted, ())._rows, tables), [])

    def _text(self, at: int) -> str:
        """That of a block which could be a caption."""
        if not 0 <= at < len(self._parts) or at in self._taken:
            return ""
        part = self._parts[at]
        if part.kind in ("paragraph", "label"):
            return plain("\n".join(self._lines(part)), self._references)
        return part.title

    def _caption(self, at: int) -> str:
        above, below = self._caption_above(at), self._text(at + 1)
        is_shared = at > 1 and self._parts[at - 2].kind == "table"
        if self._is_caption(below) and (is_shared or not above):
            return below
        self._taken.update([at - 1] if above else [])
        return above

    def _caption_above(self, at: int) -> str:
        text = ""
        for block in map(self._text, range(at - 1, at - 1 - MAX_CAPTION_PARAGRAPHS, -1)):
            if not block:
                break
            if _letters(block + text) in self._known if text else self._is_caption(block):
                return f"{block} {text}".strip()
            text = f"{block} {text}"
        return ""

    def _is_caption(self, text: str) -> bool:
        is_numbered = len(text) <= MAX_CAPTION and bool(_NUMBERED.match(text))
        return is_numbered or _letters(text) in self._known


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
