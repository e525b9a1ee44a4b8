"""The sections of a text: those that headings open, and defined terms that have an id."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

LONGEST_TITLE = 200
PDF_PAGE = "page="

_LINE = re.compile(r"^.*\n?", re.M)
_MARGIN = re.compile(r"[> ]*")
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
        if not line[0].strip("> \r\n"):
            in_terms = False
        elif not in_terms and (outside.strip("> ") or not inside.startswith(("  ", ": "))):
            return line.start()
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
