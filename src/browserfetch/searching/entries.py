"""Cuts a page into the passages that the index keeps. No I/O."""

import json
import re
import string
from collections.abc import Iterable

from browserfetch.document.chunks import searchable_chunks
from browserfetch.document.excerpt.terms import Compounds, language_of, symbols, terms
from browserfetch.results import Page, document_of
from browserfetch.searching.rows import Entry, Row

PASSAGE = 700

_PARAMETERS = re.compile(r"(?<=\w)\(.*,.*")
_PUNCTUATION = string.punctuation.encode().translate(None, b"_")
_UNPUNCTUATED = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_DEEPEST_PATH = 6
_MOST_WORDS, _LONGEST_WORD = 50_000, 60


class _Words(dict[bytes, str]):
    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, word: bytes) -> str:
        found = " ".join([*terms(word.decode(), self._language), ""])
        if len(self) >= _MOST_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = found
        return found


class Vocabulary(dict[str, _Words]):
    """The terms of each word seen so far. A site repeats its words, and stemming is slow."""

    def __missing__(self, language: str) -> _Words:
        return self.setdefault(language, _Words(language))

    def terms(self, text: str, language: str) -> str:
        # Without punctuation there are a third as many words to know. Bytes lose it fastest.
        bare = text.replace("\\_", "_").encode(errors="replace").translate(_UNPUNCTUATED)
        found = "".join(map(self[language].__getitem__, bare.split()))
        return (found + " ".join(symbols(text))).rstrip()


def language_of_page(page: Page) -> str:
    return language_of(page.content, page.metadata.language)


def entries_of(page: Page, vocabulary: Vocabulary) -> list[Entry]:
    language, found = language_of_page(page), []
    chunks = searchable_chunks(document_of(page), page.url, PASSAGE)
    for (url, headings, content, *_), opens, links, code, defined in chunks:
        # A term counts as a heading, whether or not it has an id.
        named = " ".join(vocabulary.terms(_name(term), language) for term in defined)
        found.append(Entry(url, headings, content, opens, links, code, named, "", ""))
    return _with_terms(found, page.title, language, vocabulary)


def from_rows(title: str, rows: list[Row]) -> tuple[str, list[Entry]]:
    """The language and the entries of a page whose stored terms are those of an older format."""
    language = language_of("\n".join(row.content for row in rows[:100]))
    found = [
        Entry(
            r.url,
            json.loads(r.headings),
            r.content,
            r.opens_section,
            r.links,
            r.code,
            r.heading,
            "",
            "",
        )
        for r in rows
    ]
    return language, _with_terms(found, title, language, Vocabulary())


def _with_terms(
    entries: Iterable[Entry], title: str, language: str, vocabulary: Vocabulary
) -> list[Entry]:
    """Fills in the terms. `heading` keeps those that it has."""
    bodies = [(each, vocabulary.terms(each.content, language)) for each in entries]
    with_parts = Compounds(language, (body for _, body in bodies)).with_parts
    found, heading, path = [], "", ""
    for entry, body in bodies:
        if entry.opens_section:
            *above, own = map(_name, [title, *entry.headings[-_DEEPEST_PATH:]])
            heading, path = (vocabulary.terms(it, language) for it in (own, " ".join(above)))
        named = " ".join(dict.fromkeys([heading, entry.heading]))
        named, above_it, body = (with_parts(it.strip()) for it in (named, path, body))
        found.append(entry._replace(heading=named, path=above_it, body=body))
    return found


def _name(title: str) -> str:
    """Without a signature's parameters: a passage under it is about few of them."""
    return _PARAMETERS.sub("", title[:300])
