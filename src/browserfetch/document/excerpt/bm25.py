"""BM25 for one question, over the passages of a page, those of a site, or a site's links.

A text is given as its terms, joined by spaces.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from browserfetch.document.excerpt.query import STOP_WORDS, Corpus, Idea, ideas
from browserfetch.document.excerpt.terms import all_terms, stem, terms, words

Embed = Callable[[str, Sequence[str], dict[str, Any]], Sequence[float]]
"""Given a question and passages, how close in meaning each passage is.

The last argument holds the vector of each passage that was seen before, and gains the new ones.
"""

_SATURATION = 1.0
_LENGTH_PENALTY = 0.3
_OWN_HEADING = 2.0
_HIGHER_HEADING = 0.5
_PAIR = 0.3

_COMPARED = 5
_AGREEMENT = 0.2, 0.38
"""From that of a question with another question's keywords, to that with most of its own."""
_KEYWORDS = 0.1, 1.3
"""What the keywords weigh beside the question, at those two ends."""
_RUNNER_UP = 0.6
"""The best match of the keywords scores at least this, so it comes back where there is room."""


def rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def gain(count: float, length: float = 1) -> float:
    """For a term that occurs `count` times in a text of `length` times the usual."""
    return count / (count + _SATURATION * (1 + _LENGTH_PENALTY * (length - 1)))


class Scorer:
    """For one string: a question, or its keywords."""

    def __init__(self, text: str, corpus: Corpus) -> None:
        found, self._language = ideas(text, corpus), corpus.languages[0]
        rarities = {term: corpus.rarity(term) for idea in found for term in idea}
        typed = words(text)
        # "git commit" finds GIT_COMMIT too, but what is rare about that was not asked for.
        for pair in pairwise(typed):
            if (joined := stem("".join(pair), self._language)) in rarities:
                parts = (rarities.get(stem(each, self._language), 0) for each in pair)
                rarities[joined] = min(rarities[joined], max(parts))
        self.ideas = [_weighted(idea, rarities) for idea in found]
        """Each term with what it is worth."""
        self.terms = {term: worth for idea in self.ideas for term, worth in idea.items()}
        self._phrases = [term for term in self.terms if " " in term]
        plain = [terms(word, self._language) for word in typed if word.casefold() not in STOP_WORDS]
        self._pairs = {
            f" {a[-1]} {b[0]} ": min(rarities.get(a[-1], 0), rarities.get(b[0], 0))
            for a, b in pairwise(filter(None, plain))
        }

    def summed(self, gains: Callable[[str], Mapping[int, float]]) -> defaultdict[int, float]:
        """Each id's score, from the `gain` of each term by id: for every idea, its best term."""
        scores: defaultdict[int, float] = defaultdict(float)
        for idea in self.ideas:
            best: dict[int, float] = {}
            for term, worth in idea.items():
                for id_, gained in gains(term).items():
                    if worth * gained > best.get(id_, 0):
                        best[id_] = worth * gained
            for id_, score in best.items():
                scores[id_] += score
        return scores

    def score(self, heading: str, path: str, body: str, usual_length: float) -> float:
        """Of one passage, under its own `heading` and the `path` of those above it."""
        own = body.split()
        counts: dict[str, float] = dict(Counter(own))
        counts |= {each: f" {body} ".count(f" {each} ") for each in self._phrases}
        for weight, above in ((_HIGHER_HEADING, path), (_OWN_HEADING, heading)):
            for term in self._terms_in(above):
                counts[term] = counts.get(term, 0) + weight
        length = len(own) / usual_length
        score = sum(
            max((w * gain(counts[t], length) for t, w in idea.items() if t in counts), default=0)
            for idea in self.ideas
        )
        text = f" {heading} | {body} "
        return score + _PAIR * sum(worth for pair, worth in self._pairs.items() if pair in text)

    def weigh(self, text: str) -> float:
        """How much of the question a plain text has."""
        held = self._terms_in(all_terms(text, self._language))
        return sum(max((w for t, w in i.items() if t in held), default=0) for i in self.ideas)

    def _terms_in(self, joined: str) -> set[str]:
        return {*joined.split(), *(each for each in self._phrases if f" {each} " in f" {joined} ")}


def _weighted(idea: Idea, rarities: Mapping[str, float]) -> Idea:
    """A rare synonym of a common word says no more than that word."""
    ceiling = min(rarities[term] for term in idea if idea[term] == max(idea.values()))
    return {term: weight * min(rarities[term], ceiling) for term, weight in idea.items()}


def scaled(scores: Mapping[int, float]) -> dict[int, float]:
    """So that the best is 1. Those of 0 are left out."""
    best = max(scores.values(), default=0)
    return {id_: score / best for id_, score in scores.items() if score > 0}


def fused(by_question: Mapping[int, float], by_keywords: Mapping[int, float]) -> dict[int, float]:
    """Scores up to 1. The more the keywords are trusted, the more they weigh."""
    weight = _KEYWORDS[0] + trust(by_question, by_keywords) * (_KEYWORDS[1] - _KEYWORDS[0])
    scores, guessed = added(by_question, by_keywords, weight), scaled(by_keywords)
    return {id_: max(score, _RUNNER_UP * guessed.get(id_, 0)) for id_, score in scores.items()}


def added(
    by_question: Mapping[int, float], by_keywords: Mapping[int, float], weight: float = 1
) -> dict[int, float]:
    """Scores up to 1, for where there is room for the best of both."""
    asked, guessed = scaled(by_question), scaled(by_keywords)
    both = asked | guessed
    return scaled({id_: asked.get(id_, 0) + weight * guessed.get(id_, 0) for id_ in both})


def trust(by_question: Mapping[int, float], by_keywords: Mapping[int, float]) -> float:
    """From 0 to 1, by how well the two rankings agree.

    The best texts for a good guess match the question fairly well, and the other way round.
    Those for a wrong guess do not.
    """
    asked, guessed = scaled(by_question), scaled(by_keywords)
    if not (asked and guessed):
        return 1
    agreement = (_mean_of_best(asked, guessed) + _mean_of_best(guessed, asked)) / 2
    return min(1, max(0, (agreement - _AGREEMENT[0]) / (_AGREEMENT[1] - _AGREEMENT[0])))


def _mean_of_best(ranking: Mapping[int, float], other: Mapping[int, float]) -> float:
    """The `other` score of those that are best in `ranking`."""
    return fmean(other.get(id_, 0) for id_ in largest(_COMPARED, ranking))


def largest(count: int, scores: Mapping[int, float]) -> list[int]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)
