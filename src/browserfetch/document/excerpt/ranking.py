"""Splits a document into passages and scores them for a prompt: BM25, and meaning if asked."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from browserfetch.document.cuts import end_of_piece
from browserfetch.document.excerpt.query import Idea, ideas
from browserfetch.document.excerpt.quoting import Quoter
from browserfetch.document.excerpt.terms import terms, without_link_targets
from browserfetch.document.excerpt.window import Span

PASSAGE = 350
MOST_EMBEDDED = 200

Embed = Callable[[str, Sequence[str], dict[str, Any]], Sequence[float]]
"""Given a question and passages, how close in meaning each passage is.

The last argument holds the vector of each passage that was seen before, and gains the new ones.
"""

_SATURATION = 1.2
_LENGTH_PENALTY = 0.5
_OWN_HEADING = 2.0
_HIGHER_HEADING = 0.5
_SECTION_SHARE = 0.5
_CODE = 0.7
_LINKS = 0.5
_MEANING_SHARE = 0.4
_RELATED = 0.25
_POSITION = 0.25

_TERM_BYTES, _POSTING_BYTES, _PASSAGE_BYTES, _VECTOR_BYTES = 300, 30, 400, 2_500


class _Bm25:
    def __init__(self) -> None:
        self._postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        self._lengths: list[int] = []
        self._total = 0

    @property
    def size(self) -> int:
        return _TERM_BYTES * len(self._postings) + _POSTING_BYTES * self._total

    def add(self, body: list[str], headings: dict[str, float]) -> None:
        number = len(self._lengths)
        self._lengths.append(len(body))
        self._total += len(body)
        for term, count in Counter(body).items():
            self._postings[term][number] = count
        for term, weight in headings.items():
            self._postings[term][number] = self._postings[term].get(number, 0) + weight

    def rarity(self, term: str) -> float:
        holding = len(self._postings.get(term, ()))
        return math.log(1 + (len(self._lengths) - holding + 0.5) / (holding + 0.5))

    def scores(self, asked: list[Idea]) -> dict[int, float]:
        scores: defaultdict[int, float] = defaultdict(float)
        for idea in asked:
            for number, score in self._best_of(idea).items():
                scores[number] += score
        return scores

    def _best_of(self, idea: Idea) -> dict[int, float]:
        best: dict[int, float] = {}
        usual = max(1, self._total) / max(1, len(self._lengths))
        # A rare synonym of a common word says no more than that word.
        ceiling = self.rarity(max(idea, key=idea.__getitem__, default=""))
        for term, weight in idea.items():
            worth = weight * min(self.rarity(term), ceiling)
            for number, count in self._postings.get(term, {}).items():
                length = 1 + _LENGTH_PENALTY * (self._lengths[number] / usual - 1)
                score = worth * count / (count + _SATURATION * length)
                best[number] = max(score, best.get(number, 0))
        return best


def _scaled(scores: dict[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=1)
    return {number: score / best for number, score in scores.items()}


class Index:
    def __init__(self, quoter: Quoter) -> None:
        self.quoter = quoter
        self.spans: list[Span] = []
        self._places: list[tuple[int, int]] = []  # Each passage's section, and its place in it.
        self._promise: list[float] = []
        self._passages, self._sections = _Bm25(), _Bm25()
        self._vectors: dict[str, Any] = {}
        edges = sorted({0, *quoter.starts, len(quoter.layout.text)})
        for section, (start, stop) in enumerate(pairwise(edges)):
            self._add_section(section, start, stop)

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        own = _PASSAGE_BYTES * len(self.spans) + _VECTOR_BYTES * len(self._vectors)
        return own + self._passages.size + self._sections.size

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
            self._promise.append(self._prior((start, end), len(self.spans) - first))
            self.spans.append((start, end))
            self._passages.add(body, headings)
            whole += body
            start = end
        self._sections.add(whole, headings)

    def _prior(self, span: Span, place: int) -> float:
        """A section opens with its point. Examples and lists of links only repeat its words."""
        start, end = span
        frame = self.quoter.layout.frame_around((start + end) // 2)
        targets = 1 - len(self._text(span)) / (end - start)
        code = _CODE if frame and frame.fence else 1
        return (1 + _POSITION / (1 + place)) * code * (1 - _LINKS * targets)

    def _text(self, span: Span) -> str:
        return without_link_targets(self.quoter.layout.text[span[0] : span[1]])

    def by_words(self, prompt: str, among: list[int]) -> dict[int, float]:
        """Scores up to 1 for the passages of every section that shares a term with the prompt."""
        asked = ideas(prompt)
        own, around = self._passages.scores(asked), self._sections.scores(asked)
        scores = {}
        for number in among:
            section = self._places[number][0]
            if score := own.get(number, 0) + _SECTION_SHARE * around.get(section, 0):
                scores[number] = score * self._promise[number]
        return _scaled(scores)

    def by_meaning(
        self, prompt: str, among: list[int], by_words: dict[int, float], embed: Embed
    ) -> dict[int, float]:
        chosen = self._worth_embedding(among, by_words)
        texts = [self._described(number) for number in chosen]
        similar = dict(zip(chosen, embed(prompt, texts, self._vectors), strict=True))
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
        best = set(sorted(by_words, key=lambda number: -by_words[number])[: MOST_EMBEDDED * 2 // 3])
        order = sorted(
            among, key=lambda n: (n not in best, self._places[n][1], -by_words.get(n, 0))
        )
        return order[:MOST_EMBEDDED]

    def _described(self, number: int) -> str:
        span = self.spans[number]
        titles = [each.title for each in self.quoter.path(span[0])[-2:] if each.start < span[0]]
        return " ".join(" ".join([*titles, self._text(span)]).split())
