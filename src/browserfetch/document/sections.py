"""The sections of a text: those that headings open, and defined terms that have an id."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from browserfetch.document.layout import Layout

LONGEST_TITLE = 200
PDF_PAGE = "page="

_MOST_TERMS = 4
_SERIES = 3
_LINE = re.compile(r"^.*\n?", re.M)
_MARGIN = re.compile(r"[> ]*")
_ITEM = re.compile(r"(?:[-+*]|\d{1,9}[.)]) ")
# A definition opens with a colon, or is only indented if it opens with code or a list.
_TERM_END = re.compile(r"\n(?:(?P<colon>[> ]*+: )|\n  \S)")
_PLAIN_LINE = re.compile(r"(?<=\n\n)(?![-+*:] |\d{1,9}[.)] |\[\^)[^\s>#|]")
# Bold from end to end, but for a few words such as a parameter. "**Note:**" only leads in.
_LABEL = re.compile(
    r"\n((?:\d{1,9}\. |(?<=\n\n))\*\*(?:[^\n]|(?<=  )\n){1,200}(?<![:.])\*\*)(?=\n\n)"
)
_TERM = re.compile(r"[> ]*+(?!: )\S")
_DEFINITION = re.compile(r"\n(?:[> ]*+: |[> ]*  \S|[> ]*+\n[> ]*+\S)")
_MARKS = re.compile(
    r"\\(?P<escaped>\W|_)|(?P<ticks>`++)(?P<code>.+?)(?P=ticks)"
    r"|\]\((?:[^\s()]|\([^\s()]*+\))*+\)|!?\[(?=(?:\\.|[^\[\]\\])*+\]\()|\*+|^[> ]*+(?:- )?"
)


class Section(NamedTuple):
    title: str
    anchor: str
    start: int
    end: int


def defined_terms(
    text: str, anchors: Mapping[str, int], headings: Collection[int]
) -> list[Section]:
    """In order. An id leads to a heading's start or else to a term's, whose first id names it."""
    named = [(start, name) for name, start in anchors.items() if not name.startswith(PDF_PAGE)]
    ids = {start: name for start, name in reversed(named) if start not in headings}
    terms = []
    for start, following in pairwise(sorted({*ids, *headings, len(text)})):
        if start in ids:
            end = definition_end(text, start)
            # Some manuals leave the definition empty, and explain the term in what follows.
            end = end if _DEFINITION.search(text, start, end) else max(end, following)
            terms.append(Section(title_of(text, start), ids[start], start, end))
    return terms


def unnamed_terms(layout: Layout, named: Collection[int]) -> Iterator[Section]:
    """The defined terms that have no id. One entry may have several, such as `-j` and `--jobs`."""
    text, done = layout.text, 0
    for mark in _TERM_END.finditer(text) if layout.is_markdown else ():
        starts = [text.rfind("\n", 0, mark.start()) + 1]
        while starts[0] > done and text.endswith("  \n", 0, starts[0]):
            starts.insert(0, text.rfind("\n", 0, starts[0] - 1) + 1)
        done = mark.end()
        is_term = (_TERM if mark["colon"] else _PLAIN_LINE).match(text, starts[0])
        is_free = is_term and not any(start in named for start in starts)
        if is_free and not layout.frame_around(mark.start()):
            title = ", ".join(title_of(text, start) for start in starts[:_MOST_TERMS])
            yield Section(title, "", starts[0], definition_end(text, starts[0]))


def labelled(layout: Layout, sections: list[Section]) -> Iterator[Section]:
    """The parts that bold lines open, where a section has a series of them for subheadings."""
    text = layout.text
    marks = _LABEL.finditer(text) if layout.is_markdown else ()
    starts = [mark.start(1) for mark in marks if not layout.frame_around(mark.start(1))]
    for start, end, _ in stretches(sections, len(text)) if len(starts) >= _SERIES else ():
        own = starts[bisect_right(starts, start) : bisect_left(starts, end)]
        for first, last in pairwise([*own, end]) if len(own) >= _SERIES else ():
            yield Section(title_of(text, first), "", first, last)


def title_of(text: str, start: int) -> str:
    """The line at `start`, without Markdown's marks."""
    line = text[start : start + 5 * LONGEST_TITLE].partition("\n")[0]
    plain = _MARKS.sub(lambda mark: mark["escaped"] or mark["code"] or "", line)
    return " ".join(plain.split())[:LONGEST_TITLE]


def definition_end(text: str, start: int) -> int:
    """After its terms, each line of an entry is blank, is indented or opens with a colon.

    work_mem (integer)
    : Sets the memory for a sort.

      A later paragraph.
    """
    margin = _MARGIN.match(text, start)
    depth, in_terms = len(margin[0]) if margin else 0, True
    for line in _LINE.finditer(text, start):
        outside, inside = line[0][:depth], line[0][depth:]
        is_inner = not outside.strip("> ") and inside.startswith(("  ", ": "))
        is_blank = not line[0].strip("> \r\n")
        if not (in_terms or is_inner or is_blank):
            return line.start()
        # In a list, the next entry may follow with no blank line.
        in_terms = in_terms and not (is_inner or is_blank or _ITEM.match(inside))
    return len(text)


def stretches(sections: list[Section], total: int) -> Iterator[tuple[int, int, list[Section]]]:
    """The whole text, cut wherever a section starts or ends, with those that hold each part."""
    waiting = sorted(sections, key=lambda each: (each.start, -each.end))[::-1]
    edges = sorted({0, total, *(min(at, total) for each in sections for at in each[2:])})
    around: list[Section] = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start <= start:
            around.append(waiting.pop())
        around = [each for each in around if each.end > start]
        yield start, end, around[:]
