"""Tells which words of a question a site lacks, and whether that shows that it has no answer.

No score can show that, but a name that occurs nowhere can. A false "no answer" stops the asker
from looking, so whatever is in doubt counts as an ordinary word.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from browserfetch.document.excerpt.query import (
    Corpus,
    Question,
    compounded,
    content_words,
    rarity,
    spellings,
)
from browserfetch.document.excerpt.terms import (
    ENGLISH,
    SHORTEST_PART,
    is_unspaced,
    pairs_of,
    terms,
    words,
)
from browserfetch.searching.ranking import Found, Passages

_MOST_WORDS = 60
_CONSIDERED = 20
_MOST_OF_IT = 0.5
_ENOUGH, _ENOUGH_IN_SET_UP = 1.5, 0.3
"""The words that one passage must share with the question, in units of the rarest word."""

# GraphQL, max_size and utf8 are names wherever they stand.
_IDENTIFIER = re.compile(r".*[a-z][A-Z].*|[A-Z]{2,}[a-z]{2}.*|.*[^\W_]_+[^\W_].*|[^\W\d]+\d.*")
_SENTENCE_END = re.compile(r"[.?!:;]\s+|[\n¿¡]")
_CODE = re.compile(r"`([^`]+)`")
_SET_UP = r"\b(?:(?:inside|within|under|behind|in|on|from)\s+(?:an?\s+|the\s+)?|(?:my|our)\s+)`?"


def has_no_answer(question: Question, corpus: Passages, found: list[Found]) -> bool:
    """Whether a name is missing that the question cannot do without."""
    absent = absent_words(question.text, corpus)
    names = names_among(absent, question.text, corpus.languages)
    if not names:
        return False
    # A name that says where the asker works, as in "inside Docker", is not what is asked about.
    is_set_up = all(re.search(_SET_UP + re.escape(name), question.text, re.I) for name in names)
    rest = re.sub("|".join(map(re.escape, names)), " ", question.text)
    share, evidence = _best_match(rest, corpus, found)
    if share >= _MOST_OF_IT and evidence >= (_ENOUGH_IN_SET_UP if is_set_up else _ENOUGH):
        return False
    # The site may have another name for the thing, which the keywords then give.
    share, evidence = _best_match(question.keywords, corpus, found)
    return share < 1 or evidence < _ENOUGH or bool(absent_words(question.keywords, corpus))


def _best_match(text: str, corpus: Passages, found: list[Found]) -> tuple[float, float]:
    """Of the words of a text that the site has: the share that one passage has, and their rarity.

    The rarity is a sum, in which a word that only one passage has counts 1.
    """
    typed = content_words(text, corpus.languages)
    rarities = {
        term: typed[word] * rarity(corpus.count(term), corpus.total) / rarity(1, corpus.total)
        for word in typed
        for term in _terms_of(word, corpus)
        if corpus.count(term)
    }
    texts = (f"{each.row.heading} {each.row.path} {each.row.body}" for each in found[:_CONSIDERED])
    held = (set(each.split()) for each in texts)
    best = max((sum(rarities[t] for t in rarities if t in each) for each in held), default=0)
    return best and best / sum(rarities.values()), best


def _terms_of(word: str, corpus: Corpus) -> list[str]:
    own = terms(word, corpus.languages[0])
    return own[: len(word) - 1 : 2] if is_unspaced(word) else own[:1]


def absent_words(text: str, corpus: Corpus) -> list[str]:
    """The words of the text that no passage has, as they were typed."""
    typed = content_words(text, corpus.languages)
    return [
        word
        for word in list(typed)[:_MOST_WORDS]
        if typed[word] == 1 and not word.isdigit() and not _occurs(word, corpus)
    ]


def _occurs(word: str, corpus: Corpus) -> bool:
    """keepAlive is on a page that has "keep alive". Unspaced scripts match by any pair."""
    if is_unspaced(word):
        return any(map(corpus.count, pairs_of(word) or [word]))
    for whole, *parts in filter(None, spellings(word, corpus.languages)):
        if corpus.count(whole) or (parts and corpus.count(" ".join(parts))):
            return True
    return word.isalpha() and word[1:].islower() and bool(compounded(word, corpus))


def names_among(absent: list[str], text: str, languages: Sequence[str]) -> list[str]:
    """A capital makes a name only of a word that the question's language does not have."""
    quoted = {word for code in _CODE.findall(text) for word in words(code)}
    names = [word for word in absent if word in quoted or _IDENTIFIER.fullmatch(word)]
    inside = {word for sentence in _SENTENCE_END.split(text) for word in words(sentence)[1:]}
    capitals = [
        word
        for word in absent
        if word not in names and word[0].isupper() and (word in inside or word.isupper())
    ]
    if not capitals:
        return names
    typed = words(text)
    lower = {word for word in typed if word.islower() and word.isalpha() and word not in quoted}
    # Beside words of an unspaced script, a word in Latin letters is English or a name.
    is_borrowed = any(map(is_unspaced, typed))
    for language in dict.fromkeys([languages[0], ENGLISH]):
        known = _dictionary(language)
        if known and (is_borrowed or 2 * sum(word in known for word in lower) > len(lower)):
            unknown = [word for word in capitals if word not in known]
            return names + [w for w in unknown if language != "de" or not _is_german(w, known)]
    return names


@lru_cache(maxsize=2)
def _dictionary(language: str) -> Any:
    from spellchecker import SpellChecker  # A dictionary takes a fifth of a second to load.

    return SpellChecker(language=language) if language in SpellChecker.languages() else None


def _is_german(word: str, known: Any) -> bool:
    """Every German noun has a capital, and a dictionary lacks many compounds and English loans."""
    if word.isupper() and len(word) <= 5:
        return False
    ends = (end for size in range(SHORTEST_PART, len(word)) for end in (word[:size], word[-size:]))
    is_native = not word.isascii() or word.lower().endswith(("ung", "ungen"))
    return is_native or any(end in known for end in ends) or word in (_dictionary(ENGLISH) or ())
