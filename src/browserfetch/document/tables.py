"""Finds the tables in Markdown again, as rows of plain text.

Every reader ends in Markdown, so this serves pages, PDFs, Office files and a site's own Markdown,
and a table holds nothing that the content does not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_CAPTION = 500
MAX_CAPTION_PARAGRAPHS = 3

_MARKUP = re.compile(r"[\\`*_<&\[]")
_FORMULA = re.compile(r"(?<![\\\w])\$(?=[^$`\s])(?>[^$`]*?\\[a-zA-Z])[^$`]*+(?<!\s)\$")
# "Table 2.1: Limits" is a caption, and "Table 2 shows the limits" is not.
_NUMBERED = re.compile(
    r"(?:Tab(?:le|elle|leau|la|\.)|TABLE|表) ?[A-Z]?[.-]?\d++(?:[.-]\d++)*+(?!,| [a-z(])"
)
_TAGS = {"br": "\n", "del": "~~"}


@dataclass
class Grid:
    """`lines` are of equal length, and the first is the header."""

    section: str
    caption: str = ""
    lines: list[list[str]] = field(default_factory=list)


@lru_cache(maxsize=1)
def tables_in(markdown: str, captions: tuple[str, ...] = ()) -> list[Grid]:
    """Markdown writes a caption as a paragraph, so `captions` says which paragraphs are one."""
    if "|" not in markdown:
        return []
    blocks, known = list(_blocks(markdown)), set(map(_letters, captions)) - {""}
    found = [(at, block) for at, block in enumerate(blocks) if isinstance(block, Grid)]
    # From the end, so that a caption between two tables goes to the one that has no other.
    for at, grid in reversed(found):
        above = _caption_above(blocks, at, known)
        below = blocks[at + 1] if at + 1 < len(blocks) else ""
        is_shared = at > 1 and isinstance(blocks[at - 2], Grid)
        if isinstance(below, str) and _is_caption(below, known) and (is_shared or not above):
            grid.caption = below
        elif above:
            grid.caption, blocks[at - 1] = above, ""
    return [grid for _, grid in found]


def _caption_above(blocks: list[str | Grid], at: int, known: set[str]) -> str:
    text = ""
    for block in reversed(blocks[max(at - MAX_CAPTION_PARAGRAPHS, 0) : at]):
        if not (isinstance(block, str) and block):
            break
        if _is_caption(block, known) if not text else _letters(block + text) in known:
            return f"{block} {text}".strip()
        text = f"{block} {text}"
    return ""


def _is_caption(text: str, known: set[str]) -> bool:
    return _letters(text) in known or (len(text) <= MAX_CAPTION and bool(_NUMBERED.match(text)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _blocks(markdown: str) -> Iterator[str | Grid]:
    """Each table, and the text of the blocks that are near enough to one to be its caption."""
    env: dict[str, Any] = {}
    tokens = _parser(inline=False).parse(markdown, env)
    # A footnote's definition looks like a link's.
    links = {k: v for k, v in env.get("references", {}).items() if not k.startswith("^")}
    env = {"references": links}
    edges = (at for at, token in enumerate(tokens) if token.type in ("table_open", "table_close"))
    reach = 3 * MAX_CAPTION_PARAGRAPHS  # A paragraph is three tokens.
    near = {at + step for at in edges for step in range(-reach, 3)}
    grid, section = None, ""
    for at, token in enumerate(tokens):
        if token.type == "table_open":
            grid = Grid(section)
        elif grid is None:
            if token.type == "inline" and tokens[at - 1].type == "heading_open":
                yield (section := _plain(token.content, env))
            elif token.type == "inline" or not token.nesting:
                yield _plain(token.content, env) if token.type == "inline" and at in near else ""
        elif token.type == "tr_open":
            grid.lines.append([])
        elif token.type == "inline":
            grid.lines[-1].append(_plain(token.content, env))
        elif token.type == "table_close":
            yield grid
            grid = None


def _plain(inline: str, env: dict[str, Any]) -> str:
    if not _MARKUP.search(inline):
        return inline
    # TeX is written as it is, so its backslashes and stars are no markup.
    inline = _FORMULA.sub(lambda tex: _MARKUP.sub(r"\\\g<0>", tex[0]), inline)
    return "".join(map(_text, _parser(inline=True).parseInline(inline, env))).strip()


def _text(token: Token) -> str:
    if token.children is not None:
        return "".join(map(_text, token.children))
    if token.type == "html_inline":
        return _TAGS.get(token.content.strip("</ >").lower(), "")
    return " " if token.type in ("softbreak", "hardbreak") else token.content


@cache
def _parser(*, inline: bool) -> MarkdownIt:
    """Struck-out text keeps its tildes, or an old price would read as part of the new one."""
    parser = MarkdownIt("commonmark").enable("table")
    return parser if inline else parser.disable("inline")
