"""Turns text into search terms: stems, the parts of identifiers, operators and pairs of characters.

A site's index stores these terms, so a change to them needs a new format of the index.
"""

import re
import string
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

import Stemmer  # type: ignore[import-not-found, unused-ignore]
import stopwordsiso

from browserfetch.support.patterns import regex

ENGLISH = "en"
COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "nl", "no", "sv"])
"""The languages that write a compound as one word."""
SHORTEST_PART = 4

# The library's English list has words that manuals define, such as "order", "index" and "null".
_ENGLISH_STOP_WORDS = """
    a about am an and any are as at be been but by can could d did do does doing don for from had
    has have he her his how i if in into is it its itself ll m many me much my of on or our please
    re s she should so some such t tell than that the their them then there these they this those to
    us ve want was we were what when where whether which who why will with would you your"""
# In these languages a word in Latin letters is most likely English.
_OTHER_SCRIPT = frozenset(["ar", "el", "fa", "hi", "hy", "ne", "ru", "ta", "yi"])
_SAMPLE = 20_000

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul for its endings.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0002ffff"
)
_INDIC_MARKS = "\u0900-\u0963\u0980-\u0dff"
_WORD = regex(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]+|[{_INDIC_MARKS}]+)++")
_IS_UNSPACED = regex(rf"[{_UNSPACED}]")
_PART_EDGE = regex(
    r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)|(?<=\bv)(?=\d)"
)
_ACCENTS = regex("[\u0300-\u036f]")
# The English stemmer does not know that -ise and -ize are one ending.
_ISE = regex(r"is(?<=\w{5})(?=(?:e[dsr]?|ers|ing|ations?)$)")
_LONGEST_WORD = 80
_MOST_KNOWN = 50_000
_SEPARATORS = string.punctuation.replace("_", "").encode()
_UNPUNCTUATED = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))

_FLAG = regex(r"(?<![\w-])-([A-Za-z])\b(?!-)")
_SIGN = "[-+*/<>=~!@#%^&|?:.$]"
_OPERATOR = regex(rf"`({_SIGN}{{1,4}})`|({_SIGN}{{2,}})")
_PUNCTUATION = regex(r"#+|-{3,}|--|[.:!?]*\*{2,3}[.:!?]*|://|\.[.:!?]+|\?!|!\?|.{5,}")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}

_local = threading.local()


@cache
def stop_words(language: str) -> frozenset[str]:
    listed = (
        _ENGLISH_STOP_WORDS.split() if language == ENGLISH else stopwordsiso.stopwords(language)
    )
    return frozenset(word.casefold() for word in listed)


@cache
def _languages_by_stop_word() -> dict[str, list[str]]:
    found = defaultdict(list)
    for language in sorted(stopwordsiso.langs()):
        for word in stop_words(language):
            if len(word) > 1:
                found[word].append(language)
    return dict(found)


def language_of(text: str, declared: str | None = None) -> str:
    """The code of a text's language: the one declared, unless its stop words show another.

    Many pages have no `lang`, and many keep the "en" of their template.
    """
    code = re.split("[^a-z]", (declared or "").strip().lower())[0][:3] or ENGLISH
    code = "no" if code in ("nb", "nn") else code
    sample = Counter(text[:_SAMPLE].casefold().split())
    found: Counter[str] = Counter()
    for word, count in sample.items():
        for language in _languages_by_stop_word().get(word, ()):
            found[language] += count
    best = max(found, key=found.__getitem__, default=code)
    is_clear = found[best] >= max(4, 1.5 * found[code], sample.total() / 10)
    return best if is_clear and len(stop_words(best) & sample.keys()) >= 4 else code


def _stemmer(language: str) -> "Stemmer.Stemmer":
    # A stemmer keeps state, so each thread has its own.
    stemmers = _local.__dict__
    if language not in stemmers:
        try:
            stemmers[language] = Stemmer.Stemmer(language, 0)
        except KeyError:
            stemmers[language] = _stemmer(ENGLISH)
    return stemmers[language]


def stem(word: str, language: str = ENGLISH) -> str:
    """Without accents, which people leave out when they type."""
    word = word.casefold()
    stemmer = _stemmer(ENGLISH if word.isascii() and language in _OTHER_SCRIPT else language)
    if stemmer is not _stemmer(ENGLISH):
        return unaccented(stemmer.stemWord(word))
    return str(stemmer.stemWord(_ISE.sub("iz", unaccented(word))))


def unaccented(word: str) -> str:
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def pairs_of(word: str) -> list[str]:
    return [word[at : at + 2] for at in range(len(word) - 1)]


def _terms_of(word: str, language: str) -> tuple[str, ...]:
    if word.isascii() and word.isalpha() and word[1:].islower():
        return (stem(word, language),)
    if is_unspaced(word):
        return (*pairs_of(word), *(each for each in word if each >= "\u3400"))
    parts = [part for part in _PART_EDGE.split(word) if part]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(stem(each, language) for each in whole + parts)


def words(text: str) -> list[str]:
    if text.isascii() and text.isidentifier() and len(text) <= _LONGEST_WORD:
        return [text]
    found = _WORD.findall(unicodedata.normalize("NFKC", text).replace("\\_", "_"))
    return [
        word[at : at + _LONGEST_WORD] for word in found for at in range(0, len(word), _LONGEST_WORD)
    ]


def terms(text: str, language: str = ENGLISH) -> list[str]:
    """The terms of the words. `symbols` gives those of flags and operators."""
    return [term for word in words(text) for term in _terms_of(word, language)]


class _Known(dict[bytes, str]):
    """The terms of each word seen so far. A site repeats its words, and stemming is slow."""

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, word: bytes) -> str:
        found = " ".join([*terms(word.decode(), self._language), ""])
        if len(self) >= _MOST_KNOWN:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = found
        return found


_known = lru_cache(maxsize=4)(_Known)


def joined_terms(text: str, language: str = ENGLISH) -> str:
    """`terms`, joined by spaces, and quick for long texts."""
    # Without punctuation there are a third as many words to know. Bytes lose it fastest.
    bare = text.replace("\\_", "_").encode(errors="replace").translate(_UNPUNCTUATED)
    return "".join(map(_known(language).__getitem__, bare.split())).rstrip()


def all_terms(text: str, language: str) -> str:
    return " ".join([joined_terms(text, language), *symbols(text)]).lstrip()


def symbols(text: str) -> list[str]:
    """A term for each flag of one letter, since `-a` is not "a", and for each operator.

    One sign, or a run that is also Markdown or punctuation, is an operator only in backticks.
    FTS5 splits at ASCII signs, so the terms are spelt with their full-width twins.
    """
    found = [f"\N{HYPHEN}{letter}" for letter in _FLAG.findall(text)] if "-" in text else []
    for quoted, bare in _OPERATOR.findall(text.replace("\\", "")):
        if quoted or not _PUNCTUATION.fullmatch(bare):
            found.append((quoted or bare).translate(_FULL_WIDTH))
    return found


class Compounds(dict[str, str]):
    """Finds "Netzwerk" in "Netzwerkkarte", on a page that also has "Netzwerk" on its own."""

    def __init__(self, language: str, texts: Iterable[str]) -> None:
        """`texts` are the terms of the page's passages."""
        self._known = set(" ".join(texts).split()) if language in COMPOUNDING else set()
        self._language = language

    def __missing__(self, term: str) -> str:
        best: tuple[int, int, list[str]] = (0, 0, [])
        for at in range(SHORTEST_PART, len(term) - SHORTEST_PART + 1):
            parts = [stem(term[:at], self._language), term[at:]]
            known = [part for part in parts if part in self._known and len(part) >= SHORTEST_PART]
            # A short word turns up inside others by chance, unless the rest is a word too.
            if (length := sum(map(len, known))) > SHORTEST_PART + 1:
                best = max(best, (len(known), length, parts))
        return self.setdefault(term, "".join(f" {part}" for part in best[2]))

    def with_parts(self, joined: str) -> str:
        return joined + "".join(map(self.__getitem__, joined.split())) if self._known else joined
