"""Splits a document into passages and scores them for a prompt: BM25, and meaning if asked."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from browserfetch.excerpt.quoting import Quoter
from browserfetch.excerpt.terms import prompt_terms, terms, without_link_targets
from browserfetch.excerpt.window import Span, end_of_piece

PASSAGE = 450
MOST_EMBEDDED = 400

Embed = Callable[[str, Sequence[str]], Sequence[float]]
"""Given a question and passages, how close in meaning each passage is."""

_SATURATION = 1.2
_LENGTH_PENALTY = 0.5
_OWN_HEADING = 2.0
_HIGHER_HEADING = 0.5
_SECTION_SHARE = 0.5
_PHRASE_SHARE = 0.3
_MEANING_SHARE = 0.6
_RELATED = 0.25
_POSITION = 0.1


class _Bm25:
    def __init__(self) -> None:
        self._postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        self._lengths: list[int] = []

    def add(self, body: list[str], headings: dict[str, float]) -> None:
        number = len(self._lengths)
        self._lengths.append(len(body))
        for term, count in Counter(body).items():
            self._postings[term][number] = count
        for term, weight in headings.items():
            self._postings[term][number] = self._postings[term].get(number, 0) + weight

    def rarity(self, term: str) -> float:
        holding = len(self._postings.get(term, ()))
        return math.log(1 + (len(self._lengths) - holding + 0.5) / (holding + 0.5))

    def scores(self, asked: list[str]) -> dict[int, float]:
        scores: defaultdict[int, float] = defaultdict(float)
        usual = max(1, sum(self._lengths)) / max(1, len(self._lengths))
        for term in dict.fromkeys(asked):
            rarity = self.rarity(term)
            for number, count in self._postings.get(term, {}).items():
                length = 1 + _LENGTH_PENALTY * (self._lengths[number] / usual - 1)
                scores[number] += rarity * count / (count + _SATURATION * length)
        return scores


def _scaled(scores: dict[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=1)
    return {number: score / best for number, score in scores.items()}


class Index:
    def __init__(self, quoter: Quoter) -> None:
        self.quoter = quoter
        self.spans: list[Span] = []
        self._places: list[tuple[int, int]] = []  # Each passage's section, and its place in it.
        self._passages, self._sections = _Bm25(), _Bm25()
        edges = sorted({0, *quoter.starts, len(quoter.layout.text)})
        for section, (start, stop) in enumerate(pairwise(edges)):
            self._add_section(section, start, stop)

    def _add_section(self, section: int, start: int, stop: int) -> None:
        path = self.quoter.path(start)
        headings = {term: _HIGHER_HEADING for each in path[:-1] for term in terms(each.title[:300])}
        headings |= {term: _OWN_HEADING for each in path[-1:] for term in terms(each.title[:300])}
        whole: list[str] = []
        first = len(self.spans)
        while start < stop:
            end = end_of_piece(self.quoter.layout, start, stop, PASSAGE)
            body = terms(self._text((start, end)))
            self._places.append((section, len(self.spans) - first))
            self.spans.append((start, end))
            self._passages.add(body, headings)
            whole += body
            start = end
        self._sections.add(whole, headings)

    def _text(self, span: Span) -> str:
        return without_link_targets(self.quoter.layout.text[span[0] : span[1]])

    def by_words(self, prompt: str, among: list[int]) -> dict[int, float]:
        """Scores up to 1 for the passages that share a term with the prompt, or whose section does."""
        asked = prompt_terms(prompt)
        own, around = self._passages.scores(asked), self._sections.scores(asked)
        scores = {}
        for number in among:
            section, place = self._places[number]
            if score := own.get(number, 0) + _SECTION_SHARE * around.get(section, 0):
                # A section tends to open with what it is about.
                scores[number] = score * (1 + _POSITION / (1 + place))
        return _scaled(scores)

    def by_meaning(
        self, prompt: str, among: list[int], by_words: dict[int, float], embed: Embed
    ) -> dict[int, float]:
        chosen = self._worth_embedding(among, by_words)
        similar = dict(
            zip(chosen, embed(prompt, [self._described(n) for n in chosen]), strict=True)
        )
        best = max(similar.values(), default=0)
        if best < _RELATED:
            return by_words
        usual = sum(similar.values()) / len(similar)
        scores = {number: (1 - _MEANING_SHARE) * score for number, score in by_words.items()}
        for number, value in similar.items():
            if value > usual or value == best:
                lead = (value - usual) / (best - usual) if best > usual else 1
                scores[number] = scores.get(number, 0) + _MEANING_SHARE * lead
        return _scaled(scores)

    def _worth_embedding(self, among: list[int], by_words: dict[int, float]) -> list[int]:
        """No deadline can stop the thread, so: the best by words, then the openings of sections."""
        best = set(sorted(by_words, key=lambda number: -by_words[number])[: MOST_EMBEDDED // 2])
        order = sorted(
            among, key=lambda n: (n not in best, self._places[n][1], -by_words.get(n, 0))
        )
        return order[:MOST_EMBEDDED]

    def _described(self, number: int) -> str:
        span = self.spans[number]
        titles = [each.title for each in self.quoter.path(span[0])[-2:] if each.start < span[0]]
        return " ".join(" ".join([*titles, self._text(span)]).split())
