"""Tells when a site has no answer. No score can, but a name that occurs nowhere on it does."""

import re
from collections.abc import Callable
from typing import NamedTuple

from browserfetch.document.excerpt.query import STOP_WORDS, VAGUE, ideas
from browserfetch.document.excerpt.terms import terms, words

MOST_WORDS = 60

# GraphQL, SFTP, max_size and utf8 are names wherever they stand; Twilio only inside a sentence.
_NAME = re.compile(r".+[A-Z].*|.*_.*|[^\W\d]+\d.*")
_SENTENCE_END = re.compile(r"[.?!:]\s+|\n")
_CODE = re.compile(r"`([^`]+)`")


class Absence(NamedTuple):
    words: list[str]
    """Those of the question that no passage has, as they were typed."""
    is_decisive: bool


def absence(query: str, occurs: Callable[[str], bool]) -> Absence:
    """`occurs` says whether any passage has the given terms in a row."""
    typed = [each for each in dict.fromkeys(words(query)) if _means_something(each)][:MOST_WORDS]
    absent = [word for word in typed if not any(map(occurs, _spellings(word)))]
    names = _names(query)
    # Another word may say the same as an ordinary one, but nothing stands in for a name.
    lacking = [
        w
        for w in absent
        if w.casefold() not in VAGUE and not any(occurs(t) for idea in ideas(w) for t in idea)
    ]
    is_most = 2 * len(lacking) > sum(word.casefold() not in VAGUE for word in typed)
    return Absence(absent, is_most or any(word in names for word in absent))


def _means_something(word: str) -> bool:
    return word.casefold() not in STOP_WORDS and not word.isdigit() and bool(terms(word))


def _spellings(word: str) -> list[str]:
    """keepAlive is on a page that has "keep alive". Unspaced scripts match by any pair."""
    whole, *parts = terms(word)
    return [whole, " ".join(parts) or whole] if word.isascii() else [whole, *parts]


def _names(query: str) -> set[str]:
    names = {word for code in _CODE.findall(query) for word in words(code)}
    is_shouted = query.isupper() and len(query.split()) > 2
    for sentence in _SENTENCE_END.split(query.lower() if is_shouted else query):
        found = words(sentence)
        names |= {word for word in found if _NAME.fullmatch(word)}
        if not all(word[0].isupper() for word in found if _means_something(word)):
            names |= {word for word in found[1:] if word[0].isupper()}
    return names
