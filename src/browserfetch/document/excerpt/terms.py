"""Turns text into search terms: stems, the parts of identifiers, and pairs of CJK characters."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain

import Stemmer  # type: ignore[import-not-found, unused-ignore]

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul for its endings.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0002ffff"
)
_INDIC_MARKS = "\u0900-\u0963\u0980-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]+|[{_INDIC_MARKS}]+)++")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]")
_PART_EDGE = re.compile(
    r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)|(?<=\bv)(?=\d)"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# The stemmer does not know that -ise and -ize are one ending.
_ISE = re.compile(r"is(?<=\w{5})(?=(?:e[dsr]?|ers|ing|ations?)$)")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,2000}\)")
_LONGEST_WORD = 80

_local = threading.local()


def stem(word: str) -> str:
    # A stemmer keeps state, so each thread has its own.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    plain = word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return str(_local.stemmer.stemWord(_ISE.sub("iz", plain.casefold())))


@lru_cache(maxsize=50_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if word.isascii() and word.isalpha() and word[1:].islower():
        return (stem(word),)
    if _IS_UNSPACED.match(word):
        pairs = (word[at : at + 2] for at in range(len(word) - 1))
        return (*pairs, *(each for each in word if each >= "\u3400"))
    parts = [part for part in _PART_EDGE.split(word) if part]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(stem(each) for each in whole + parts)


def words(text: str) -> list[str]:
    if text.isascii() and text.isidentifier() and len(text) <= _LONGEST_WORD:
        return [text]
    found = _WORD.findall(unicodedata.normalize("NFKC", text).replace("\\_", "_"))
    return [
        word[at : at + _LONGEST_WORD] for word in found for at in range(0, len(word), _LONGEST_WORD)
    ]


def without_link_targets(text: str) -> str:
    return _LINK_TARGET.sub("]", text)


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_terms_of, words(text))))
