"""The headings of a document, each with the span of its section."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from browserfetch.readers.characters import one_line
from browserfetch.results import Heading

MAX_TITLE = 500

_FRONT_MATTER = re.compile(
    r"---[ \t]*\r?\n(?=[\w\"'-]+:).*?\n(?:---|\.\.\.)[ \t]*\r?$", re.S | re.M
)
_FENCE = re.compile(r"^[ \t>]*+(?:(?:[-*+]|\d+[.)]) ++)?(`{3,}+(?=[^`\n]*$)|~{3,}+)(.*)", re.M)
_HEADING = re.compile(
    r"^ {0,3}(?:(?P<hashes>#{1,6})[ \t]+(?P<atx>.*)"
    r"|(?P<setext>(?![-*+] |\d+[.)] |[-=]+\s)[^\s>|<#].*+)\n {0,3}(?P<rule>=++|--++)[ \t\r]*$)",
    re.M,
)
_OWN_ANCHOR = re.compile(r"\{:? ?#([^\s{}]+) ?\}$")
_INLINE = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|(?P<ticks>`++)(?P<code>.+?)(?P=ticks)"
    r"|!?\[(?P<label>(?:\\.|[^\]\\])*+)\]\((?:[^()]|\([^()]*\))*+\)"
    r"|(?P<mark>\*{1,3}|~~|\b_{1,3})(?P<stressed>\S.*?)(?P=mark)|</?[a-zA-Z][^<>]*>"
)


class Mark(NamedTuple):
    """Where a heading starts. An empty anchor is to be made from the title."""

    level: int
    title: str
    anchor: str
    start: int


def outline_of(markdown: str) -> list[Heading]:
    marks = (
        _mark(match)
        for start, end in prose_spans(markdown)
        for match in _HEADING.finditer(markdown, start, end)
    )
    return outline_from([mark for mark in marks if mark.title], len(markdown))


def outline_from(marks: Sequence[Mark], total: int) -> list[Heading]:
    """A section runs to the next heading of its own level or a higher one."""
    ends = [total] * len(marks)
    unclosed: list[int] = []
    for index, mark in enumerate(marks):
        while unclosed and marks[unclosed[-1]].level >= mark.level:
            ends[unclosed.pop()] = mark.start
        unclosed.append(index)
    return [
        Heading(
            level=mark.level,
            title=mark.title,
            anchor=anchor,
            start=mark.start,
            length=end - mark.start,
        )
        for mark, anchor, end in zip(marks, _anchors(marks), ends, strict=True)
    ]


def slug(title: str) -> str:
    """The anchor that GitHub would give."""
    return re.sub(r"[^\w\- ]", "", title.lower()).strip().replace(" ", "-") or "section"


def front_matter(markdown: str) -> str:
    match = _FRONT_MATTER.match(markdown)
    return match[0] if match else ""


def prose_spans(markdown: str) -> Iterator[tuple[int, int]]:
    """The stretches outside front matter and fenced code."""
    start, fence = len(front_matter(markdown)), ""
    for match in _FENCE.finditer(markdown, start):
        if not fence:
            yield start, match.start()
            fence = match[1]
        elif match[1].startswith(fence) and not match[2].strip():
            start, fence = match.end(), ""
    if not fence:
        yield start, len(markdown)


def plain(inline: str) -> str:
    """A line of Markdown without its syntax."""
    return one_line(html.unescape(_INLINE.sub(_unmarked, inline[:MAX_TITLE])))


def _unmarked(match: re.Match[str]) -> str:
    inner = match["label"] or match["stressed"]
    return _INLINE.sub(_unmarked, inner) if inner else match["escaped"] or match["code"] or ""


def _mark(match: re.Match[str]) -> Mark:
    level = len(match["hashes"] or "") or (1 if match["rule"][0] == "=" else 2)
    title = re.sub(r" #+$", "", (match["atx"] or match["setext"] or "").strip()[:MAX_TITLE])
    if own := _OWN_ANCHOR.search(title):
        return Mark(level, plain(title[: own.start()]), own[1], match.start())
    return Mark(level, plain(title), "", match.start())


def _anchors(marks: Sequence[Mark]) -> Iterator[str]:
    own = {mark.anchor for mark in marks}
    given: set[str] = set()
    repeats: Counter[str] = Counter()
    for mark in marks:
        anchor = stem = mark.anchor or slug(mark.title)
        while anchor in given or (anchor in own and anchor != mark.anchor):
            repeats[stem] += 1
            anchor = f"{stem}-{repeats[stem]}"
        given.add(anchor)
        yield anchor
