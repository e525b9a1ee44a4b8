"""Reads a prompt as a list of ideas, each of which a page may put in several ways."""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from itertools import pairwise

from browserfetch.document.excerpt.terms import stem, terms, words

Idea = dict[str, float]
"""Terms with weights. A passage scores for the best of them only."""

_SYNONYM = 0.65
_VAGUE_WEIGHT = 0.4
_PART = 0.4


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = word_set(
    """a about am an and any are as at be been but by can could d did do does doing don for from had
    has have he her his how i if in into is it its itself ll m me much my of on or our please re s
    she should so some such t tell than that the their them then there these they this those to us
    ve want was we were what when where whether which who why will with would you your"""
)
VAGUE = word_set(
    """able already also describe each explain find get gets give given happen happens just keep
    know like make most need now one out possible put see take thing up use used using way while"""
)


@cache
def _synonyms() -> dict[str, set[str]]:
    related: defaultdict[str, set[str]] = defaultdict(set)
    for line in (files(__package__) / "synonyms.txt").read_text(encoding="utf-8").splitlines():
        group = [] if line.startswith("#") else line.split()
        single = {stem(word) for word in group if "-" not in word}
        for entry in group:
            related[" ".join(map(stem, entry.split("-")))] |= single
    return dict(related)


def _related(key: str, weight: float) -> Idea:
    return dict.fromkeys(_synonyms().get(key, ()), weight * _SYNONYM)


def ideas(prompt: str) -> list[Idea]:
    """Without the words that only make it a question, unless it has no others."""
    typed = words(prompt)
    found: dict[str, Idea] = {}
    for word in [each for each in typed if each.casefold() not in STOP_WORDS] or typed:
        weight = _VAGUE_WEIGHT if word.casefold() in VAGUE else 1
        own = terms(word)
        if len(own) == 1:
            found[own[0]] = _related(own[0], weight) | {own[0]: weight}
        # An identifier is sought whole, and its parts only faintly.
        for term in own:
            is_part = own[0] == stem(word.replace("_", "")) != term and word.isascii()
            found.setdefault(term, {term: _PART if is_part else 1})
    for first, second in pairwise(typed):
        phrase = f"{stem(first)} {stem(second)}"
        found[phrase] = _related(phrase, 1)
        # In "user's", the two make the same word again.
        if first.casefold() not in STOP_WORDS and stem(first + second) != stem(first):
            found[phrase][stem(first + second)] = 1  # "keep alive" for keepAlive.
    return list(found.values())
