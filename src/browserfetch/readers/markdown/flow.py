"""Collects text and inline markup into blocks, collapsing white space as a browser does."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from browserfetch.readers.characters import visible
from browserfetch.readers.markdown.syntax import Markdown

BlockKind = Literal["paragraph", "heading", "list", "late list", "code", "rule", "other"]

_SPACES = re.compile(r"[ \t\n\r\f\xa0\u2028\u2029]{2,}|[\t\n\r\f\xa0\u2028\u2029]")
_LINE_STARTS = re.compile(r"\n(?=[^\n])")
_BREAKS = re.compile(r" ?\n[ \n]*")


class Block(NamedTuple):
    """A paragraph's lines are not yet escaped. A "late list" is numbered from other than 1."""

    kind: BlockKind
    text: str


class Flow:
    """The content of one container. In `line`, a newline stands for a forced break."""

    def __init__(self, syntax: Markdown, in_link: bool = False, in_line: bool = False) -> None:
        self.syntax = syntax
        self.in_link = in_link
        self.blocks: list[Block] = []
        self.raw: list[str] = []
        """Text is escaped a run at a time, since markup may span elements: `<`, `b`, `>`."""
        self._line: list[str] = []
        self._last_span = ("", "", 0)
        self._stressed: dict[int, tuple[str, str]] = {}
        """The kind and the text of each piece of the line that is bold, italic or struck out."""
        self._has_tilde = self._in_line = in_line
        """Part of a line cannot know what came before it."""

    def add_markup(self, markup: str) -> None:
        self._settle()
        if markup:
            self._append(markup)

    def add_span(self, kind: str, text: str, spell: Callable[[str], str]) -> None:
        """Adds wrapped text, with its outer spaces outside. Touching spans of a kind merge."""
        core = text.strip()
        if text[:1].isspace():
            self._add_edge(text[: len(text) - len(text.lstrip())])
        if not core:
            return
        self._settle()
        last_kind, last_core, position = self._last_span
        if kind and (kind, len(self._line)) == (last_kind, position) and len(last_core) < 2000:
            self._line.pop()
            core = "".join(
                (last_core, core) if kind == "code" else self.syntax.apart(last_core, core)
            )
        self.add_markup(spell(core))
        self._last_span = (kind, core, len(self._line))
        if kind in ("strong", "em", "del"):
            self._stressed[len(self._line) - 1] = (kind, core)
        if text[-1].isspace():
            self._add_edge(text[len(text.rstrip()) :])

    def add_gap(self, gap: str) -> None:
        """A space, or for a newline the end of the paragraph."""
        if gap == " ":
            self.raw.append(gap)
        elif self.raw or self._line:
            self.end_paragraph()

    def add_block(self, kind: BlockKind, text: str) -> None:
        self.end_paragraph()
        if text:
            self.blocks.append(Block(kind, text))

    def take_line(self) -> str:
        """The unfinished paragraph, with its outer spaces."""
        self._settle()
        if self._stressed:
            self._flank()
        line = "".join(self._line)
        self._has_tilde = self._in_line
        self._line, self._last_span = [], ("", "", 0)
        return line

    def end_paragraph(self) -> None:
        if not self._line and not (self.raw and "".join(self.raw).strip()):
            self.raw.clear()
            return
        line = self.take_line().strip()
        if "\n" in line:
            line = _BREAKS.sub(lambda match: "\n" * min(match[0].count("\n"), 2), line)
            self.blocks += [Block("paragraph", text) for text in line.split("\n\n")]
        elif line:
            self.blocks.append(Block("paragraph", line))

    def finish(self) -> list[Block]:
        self.end_paragraph()
        return self.blocks

    def _flank(self) -> None:
        """Whether stress holds depends on its neighbours, which are known only now."""
        pieces, self._line = self._line, []
        for at, piece in enumerate(pieces):
            before = pieces[at - 1][-1] if at else ""
            after = pieces[at + 1][0] if at + 1 < len(pieces) else ""
            if at in self._stressed and (before + after).strip():
                piece = self.syntax.flanked(*self._stressed[at], before, after)
            self._append(piece)
        self._stressed.clear()

    def _add_edge(self, gap: str) -> None:
        if "\n" in gap:
            self.add_markup("\n" * gap.count("\n"))
        else:
            self.raw.append(" ")

    def _settle(self) -> None:
        if not self.raw:
            return
        text = "".join(self.raw)
        self.raw.clear()
        if not text.isprintable():
            text = visible(_SPACES.sub(" ", text))
        if "  " in text:
            text = _SPACES.sub(" ", text)
        if self._line and self._line[-1][-1] == " ":
            text = text.lstrip(" ")
        if text:
            text = self.syntax.text(text, self.in_link)
            self._append(self.syntax.tildes(text, self._has_tilde) if "~" in text else text)

    def _append(self, piece: str) -> None:
        if self._line:
            self._line[-1], piece = self.syntax.apart(self._line[-1], piece)
        self._line.append(piece)
        self._has_tilde = self._has_tilde or "~" in piece


def indent(text: str, width: int) -> str:
    """Indents every line but the first, which follows a marker. Empty lines stay empty."""
    return _LINE_STARTS.sub("\n" + " " * width, text)


def join(blocks: list[Block], syntax: Markdown, tight: bool = False) -> str:
    """The blocks as one text. If `tight`, a list follows its lead-in with no blank line."""
    parts: list[str] = []
    previous = ""
    for kind, text in blocks:
        if kind == "paragraph":
            text = syntax.paragraph(text).replace("\n", syntax.line_break)
        if parts:
            parts.append("\n" if tight and kind == "list" and previous == "paragraph" else "\n\n")
        parts.append(text)
        previous = kind
    return "".join(parts)
