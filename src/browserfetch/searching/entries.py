"""Cuts a page into the passages that the index keeps. No I/O."""

import re
import string

from browserfetch.document.chunks import searchable_chunks
from browserfetch.document.excerpt.terms import terms
from browserfetch.results import Page, document_of
from browserfetch.searching.rows import Entry

PASSAGE = 700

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
    entries: list[Entry] = []
    heading = path = ""
    for chunk, opens, links, code, defined in searchable_chunks(
        document_of(page), page.url, PASSAGE
    ):
        url, headings, content, *_ = chunk
        if opens:
            *above, own = map(_name, [page.title, *headings[-_DEEPEST_PATH:]])
            heading, path = vocabulary.terms(own), vocabulary.terms(" ".join(above))
        # A term counts as a heading, whether or not it has an id.
        named = " ".join(dict.fromkeys([heading, *(vocabulary.terms(_name(t)) for t in defined)]))
        body = vocabulary.terms(content)
        entries.append(Entry(url, headings, content, opens, links, code, named, path, body))
    return entries


def _name(title: str) -> str:
    """Without a signature's parameters: a passage under it is about few of them."""
    return _PARAMETERS.sub("", title[:300])
