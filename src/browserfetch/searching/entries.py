"""Cuts a page into the passages that the index keeps. No I/O."""

import re
import string
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from browserfetch.document.chunks import layout_of_page, sections_of, split
from browserfetch.document.excerpt.terms import terms
from browserfetch.document.layout import Layout
from browserfetch.document.links import unlinked
from browserfetch.document.sections import labelled, unnamed_terms
from browserfetch.results import Page
from browserfetch.searching.rows import Entry

PASSAGE = 700
OWN_ENTRY = 250
"""A term with no id is a section if its entry is this long. Shorter ones share a passage."""

_OPENING_HEADINGS = re.compile(r"(?:\s*+#{1,6} [^\n]*+\n*)*+")
_DEFINITION = re.compile(r"\n[> ]*+: ")
_PARAMETERS = re.compile(r"(?<=\w)\(.*,.*")
_FLAG = re.compile(r"(?<![\w-])-([A-Za-z])\b(?!-)")
_PUNCTUATION = string.punctuation.encode().translate(None, b"_-")
_UNPUNCTUATED = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_DEEPEST_PATH = 6
_MOST_WORDS, _LONGEST_WORD = 50_000, 60


def flags(text: str) -> list[str]:
    """A term for each flag of one letter: `-a` is not "a". FTS5 would split at a plain "-"."""
    return [f"\N{HYPHEN}{letter}" for letter in _FLAG.findall(text)] if "-" in text else []


class Vocabulary(dict[bytes, str]):
    """The terms of each word seen so far. A site repeats its words, and stemming is slow."""

    def __missing__(self, word: bytes) -> str:
        text = word.decode()
        found = " ".join([*terms(text), *flags(text), ""])
        if len(self) >= _MOST_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = found
        return found

    def terms(self, text: str) -> str:
        # Without punctuation there are a third as many words to know. Bytes lose it fastest.
        bare = text.replace("\\_", "_").encode(errors="replace").translate(_UNPUNCTUATED)
        return "".join(map(self.__getitem__, bare.split())).rstrip()


def entries_of(page: Page, vocabulary: Vocabulary) -> list[Entry]:
    """Link targets are left out: they would take a sixth of a reply, and answer nothing."""
    linked = layout_of_page(page)
    short = unlinked(linked)
    layout = short.layout(linked)
    sections = sections_of(page, linked)
    sections += [
        each
        for each in unnamed_terms(linked, {each.start for each in sections})
        if short.moved(each.end) - short.moved(each.start) >= OWN_ENTRY
    ]
    sections += labelled(linked, sections[:])
    labels = _Coverage((each.start, each.end) for each in short.labels)
    code = _Coverage((each.start, each.end) for each in layout.frames if each.fence)
    entries: list[Entry] = []
    before, heading, path = None, "", ""
    for chunk in split(page, layout, sections, PASSAGE, move=short.moved, stretch=True):
        if opens := (chunk.url, chunk.headings) != before:
            before = chunk.url, chunk.headings
            *above, own = map(_name, [page.title, *chunk.headings[-_DEEPEST_PATH:]])
            heading, path = vocabulary.terms(own), vocabulary.terms(" ".join(above))
        content = _without_headings(chunk.content, layout)
        shares = labels.share(chunk.start, chunk.end), code.share(chunk.start, chunk.end)
        body = vocabulary.terms(content)
        named = " ".join(dict.fromkeys([heading, *map(vocabulary.terms, _defined_in(content))]))
        entries.append(Entry(chunk.url, chunk.headings, content, opens, *shares, named, path, body))
    return entries


def _name(title: str) -> str:
    """Without a signature's parameters: a passage under it is about few of them."""
    return _PARAMETERS.sub("", title[:300])


def _defined_in(content: str) -> list[str]:
    """A term counts as a heading, whether or not it has an id."""
    ends = (mark.start() for mark in _DEFINITION.finditer(content))
    return [_name(content[content.rfind("\n", 0, end) + 1 : end]) for end in ends]


def _without_headings(content: str, layout: Layout) -> str:
    """A reply sets each passage under its headings anyway."""
    opening = _OPENING_HEADINGS.match(content) if layout.is_markdown else None
    return content[opening.end() if opening else 0 :] or content


class _Coverage:
    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        ordered = sorted(spans)
        self._starts, self._ends = [a for a, _ in ordered], [b for _, b in ordered]
        self._sums = list(accumulate(b - a for a, b in ordered))

    def share(self, start: int, end: int) -> float:
        covered = self._before(end) - self._before(start)
        return covered and round(min(1, covered / (end - start)), 2)

    def _before(self, at: int) -> int:
        last = bisect_left(self._starts, at) - 1
        return self._sums[last] - max(0, self._ends[last] - at) if last >= 0 else 0
