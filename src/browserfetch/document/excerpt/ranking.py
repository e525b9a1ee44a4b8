"""Splits a document into passages and scores them for a prompt: BM25, and meaning if asked."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from browserfetch.document.cuts import Span, end_of_piece
from browserfetch.document.excerpt.bm25 import Scorer, fused, gain, rarity, scaled
from browserfetch.document.excerpt.query import Question
from browserfetch.document.excerpt.quoting import Quoter
from browserfetch.document.excerpt.terms import (
    Compounds,
    all_terms,
    language_of,
)
from browserfetch.document.links import words_of

PASSAGE = 350
MOST_EMBEDDED = 200

Embed = Callable[[str, Sequence[str], dict[str, Any]], Sequence[float]]
"""Given a question and passages, how close in meaning each passage is.

The last argument holds the vector of each passage that was seen before, and gains the new ones.
"""

_SECTION_SHARE = 0.5
_CODE = 0.7
_LINKS = 0.5
_MEANING_SHARE = 0.4
_RELATED = 0.25
_POSITION = 0.25

_TERM_BYTES, _PASSAGE_BYTES, _VECTOR_BYTES = 100, 500, 2_500


class _Terms(NamedTuple):
    """Of one passage. Each string starts and ends with a space."""

    heading: str
    path: str
    body: str


class _Postings(dict[str, list[int]]):
    """The passages that hold each term that has been asked for. It lasts for one question."""

    def __init__(self, passages: list[_Terms], vocabulary: set[str], language: str) -> None:
        self._passages, self._vocabulary, self.languages = passages, vocabulary, [language]

    def __missing__(self, term: str) -> list[int]:
        if not self._vocabulary.issuperset(term.split()):
            return []
        key = f" {term} "
        found = self[term] = [
            number
            for number, (heading, path, body) in enumerate(self._passages)
            if key in body or key in heading or key in path
        ]
        return found

    def count(self, term: str) -> int:
        return len(self[term])

    def rarity(self, term: str) -> float:
        return rarity(self.count(term), len(self._passages))


class Index:
    """`language` is the one that the page declares."""

    def __init__(self, quoter: Quoter, language: str | None = None) -> None:
        self.quoter = quoter
        self.spans: list[Span] = []
        self._language = language_of(quoter.layout.text, language)
        self._places: list[tuple[int, int]] = []  # Each passage's section, and its place in it.
        self._promise: list[float] = []
        self._passages: list[_Terms] = []
        self._vectors: dict[str, Any] = {}
        edges = sorted({0, *quoter.starts, len(quoter.layout.text)})
        for section, (start, stop) in enumerate(pairwise(edges)):
            self._add_section(section, start, stop)
        with_parts = Compounds(self._language, (each.body for each in self._passages)).with_parts
        self._passages = [
            _Terms(*(f" {with_parts(it)} " for it in each)) for each in self._passages
        ]
        self._vocabulary = {term for each in self._passages for term in "".join(each).split()}
        self._sizes = Counter(section for section, _ in self._places)
        lengths = [each.body.count(" ") for each in self._passages]
        self._usual_length = sum(lengths) / len(lengths) if lengths else 1

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        own = _PASSAGE_BYTES * len(self.spans) + _VECTOR_BYTES * len(self._vectors)
        return own + _TERM_BYTES * len(self._vocabulary) + len(self.quoter.layout.text)

    def _add_section(self, section: int, start: int, stop: int) -> None:
        titles = [each.title[:300] for each in self.quoter.path(start)]
        heading, path = (self._terms(" ".join(each)) for each in (titles[-1:], titles[:-1]))
        first = len(self.spans)
        while start < stop:
            end = end_of_piece(self.quoter.layout, start, stop, PASSAGE)
            self._places.append((section, len(self.spans) - first))
            self._promise.append(self._prior((start, end), len(self.spans) - first))
            self.spans.append((start, end))
            self._passages.append(_Terms(heading, path, self._terms(self._text((start, end)))))
            start = end

    def _terms(self, text: str) -> str:
        return all_terms(text, self._language)

    def _prior(self, span: Span, place: int) -> float:
        """A section opens with its point. Examples and lists of links only repeat its words."""
        start, end = span
        frame = self.quoter.layout.frame_around((start + end) // 2)
        targets = 1 - len(self._text(span)) / (end - start)
        code = _CODE if frame and frame.fence else 1
        return (1 + _POSITION / (1 + place)) * code * (1 - _LINKS * targets)

    def _text(self, span: Span) -> str:
        return words_of(self.quoter.layout, *span)

    def by_words(self, question: Question, among: list[int]) -> dict[int, float]:
        """Scores up to 1 for the passages of every section that shares a term with the question."""
        postings = _Postings(self._passages, self._vocabulary, self._language)
        return fused(*(self._scores(Scorer(text, postings), postings, among) for text in question))

    def _scores(self, scorer: Scorer, postings: _Postings, among: list[int]) -> dict[int, float]:
        usual = len(self.spans) / max(1, len(self._sizes))

        def of_sections(term: str) -> dict[int, float]:
            counts = Counter(self._places[number][0] for number in postings[term])
            return {each: gain(count, self._sizes[each] / usual) for each, count in counts.items()}

        around = scorer.summed(of_sections)
        matching = {number for term in scorer.terms for number in postings[term]}
        scores = {}
        for number in among:
            own = number in matching and scorer.score(*self._passages[number], self._usual_length)
            score = own + _SECTION_SHARE * around[self._places[number][0]]
            scores[number] = score * self._promise[number]
        return scores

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
        return scaled(scores)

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
