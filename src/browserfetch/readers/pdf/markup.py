"""Spells blocks as HTML, for the writer. All text from the file is escaped here."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise
from statistics import median

from browserfetch.readers.pdf.blocks import marker_of, wraps
from browserfetch.readers.pdf.hyphens import Vocabulary
from browserfetch.readers.pdf.lines import are_apart, is_bidirectional, is_bold, spelled, text_of
from browserfetch.readers.pdf.model import Block, Cell, Line, Word

_MAX_INDENT = 200
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")

Style = tuple[str, tuple[str, ...]]
"""A link's address, and the tags within it."""
_PLAIN: Style = ("", ())


class Markup:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def of(self, blocks: list[Block]) -> str:
        parts: list[str] = []
        lists: list[tuple[float, str]] = []  # The indent and tag of each that is open.
        for block in blocks:
            marker = marker_of(block.lines[0]) if block.kind == "item" else ""
            indent = _indent(block) if marker else float("-inf")
            tag = "ol" if marker[:1].isdigit() else "ul"
            while lists and (
                lists[-1][0] > indent + 6 or (lists[-1][0] > indent - 6 and lists[-1][1] != tag)
            ):
                parts.append(f"</li></{lists.pop()[1]}>")
            if not marker:
                parts.append(self._block(block))
                continue
            if lists and lists[-1][0] > indent - 6:
                parts.append("</li>")
            else:
                lists.append((indent, tag))
                parts.append(f"<{tag}>")
            value = f' value="{int(marker[:-1])}"' if tag == "ol" else ""
            parts.append(f"<li{value}>{self._inline(block, skip=1)}")
        return "".join(parts) + "".join(f"</li></{tag}>" for _, tag in reversed(lists))

    def _block(self, block: Block) -> str:
        if block.kind == "heading":
            text = self._inline(block, flows=True, plain=True) or escape(block.title)
            return f"<h{block.level}>{text}</h{block.level}>\n"
        if block.kind == "code":
            return f"<pre><code>{escape(_code(block.lines), quote=False)}</code></pre>\n"
        if block.kind == "table":
            return f"<table>{''.join(self._rows(block.rows))}</table>\n"
        return f"<p>{self._inline(block)}</p>\n"

    def _rows(self, rows: list[list[Cell]]) -> Iterator[str]:
        # Under a cell that spans columns come their own headings, if another cell spans both rows.
        is_stacked = any(cell.columns > 1 for cell in rows[0]) and len(rows) > 2
        head = min(max(cell.rows for cell in rows[0]), len(rows) - 1) if is_stacked else 1
        for at, row in enumerate(rows):
            tag = "th" if at < head else "td"
            yield "<tr>"
            for cell in row:
                spans = f' colspan="{cell.columns}"' * (cell.columns > 1)
                spans += f' rowspan="{cell.rows}"' * (cell.rows > 1)
                plain = at < head and all(map(is_bold, cell.lines))
                text = self._inline(Block("paragraph", cell.lines), flows=True, plain=plain)
                yield f"<{tag}{spans}>{text}</{tag}>"
            yield "</tr>"

    def _inline(self, block: Block, skip: int = 0, flows: bool = False, plain: bool = False) -> str:
        """`flows` joins all lines. Otherwise a line that was ended on purpose stays ended."""
        runs: list[tuple[Style, list[str]]] = []
        last = None
        for part, line in [(each, line) for each in (block, *block.rest) for line in each.lines]:
            gap = ""
            words = spelled(line)[0 if last else skip :]
            if last and runs:
                is_wrapped = flows or line is part.lines[0] or wraps(part, last, line)
                is_wrapped = is_wrapped and not are_apart(last, line)
                gap = self._joint(runs[-1][1], words[0][0]) if is_wrapped else "\n"
            for word, spaced in words:
                style = _style(word, line, plain)
                gap = gap or (" " if spaced and runs else "")
                if runs and runs[-1][0] == style:
                    runs[-1][1].append(gap + word.text)
                else:
                    if gap:
                        is_linked = runs[-1][0][0] == style[0]
                        runs.append(((style[0], ()) if is_linked else _PLAIN, [gap]))
                    runs.append((style, [word.text]))
                gap = ""
            last = line
        return "".join(_linked(url, list(group)) for url, group in groupby(runs, lambda r: r[0][0]))

    def _joint(self, before: list[str], word: Word) -> str:
        """What stands for the end of a wrapped line. Takes a hyphen that only broke a word."""
        text = before[-1].strip()
        if text.endswith(("-", "‐")) and (len(text) > 1 or text == before[-1]):
            if word.text in ("and", "or", "und", "oder"):  # "pre- and post-war"
                return " "
            if self._vocabulary.is_soft(text, word.text):
                before[-1] = before[-1][:-1]
            return ""
        is_address = "://" in text and text.endswith(("/", ".", "_")) and word.url.startswith(text)
        return (
            "" if is_address or (_UNSPACED.match(text[-1:]) and _UNSPACED.match(word.text)) else " "
        )


def _indent(block: Block) -> float:
    first = block.lines[0]
    if is_bidirectional(first):
        return block.margins[1] - first.right
    return first.left - block.margins[0]


def _style(word: Word, line: Line, plain: bool) -> Style:
    font = word.font
    if word.size < 0.9 * line.size and abs(rise := line.baseline - word.baseline) > line.size / 10:
        return word.url, ("sup" if rise > 0 else "sub",)
    if plain or not (font.mono or font.bold or font.italic):
        return word.url, ()
    if font.mono:
        return word.url, ("code",)
    return word.url, ("b",) * font.bold + ("i",) * font.italic


def _linked(url: str, runs: list[tuple[Style, list[str]]]) -> str:
    parts = []
    for (_, tags), texts in runs:
        text = _LEADER.sub(" … ", "".join(texts))
        # A variable or a lone mark reads better without stars around it.
        is_slight = tags[:1] in (("i",), ("b",)) and sum(map(str.isalnum, text[:20])) < 2
        text = escape(text, quote=False).replace("\n", "<br>")
        for tag in () if is_slight else tags:
            text = f"<{tag}>{text}</{tag}>"
        parts.append(text)
    return f'<a href="{escape(url)}">{"".join(parts)}</a>' if url else "".join(parts)


def _code(lines: list[Line]) -> str:
    """Each word goes to the column that its place on the page gives."""
    words = [word for line in lines for word in line.words if word.font.mono]
    pitch = max(median((word.right - word.left) / len(word.text) for word in words), 0.1)
    left = min(line.left for line in lines)
    steps = [below.baseline - above.baseline for above, below in pairwise(lines)]
    usual = min([1.5 * lines[0].size, *steps])
    texts = []
    for line, step in zip(lines, [0, *steps], strict=True):
        texts += [""] * (step > 1.5 * usual)
        text, right = "", left
        for word, spaced in spelled(line):
            blanks = min(round((word.left - right) / pitch), _MAX_INDENT)
            text += " " * max(blanks, spaced and word.left - right > pitch / 4) + word.text
            right = word.right
        texts.append(text_of(line) if is_bidirectional(line) else text)
    return "\n".join(texts)
