"""Ranks a site's passages for a question.

Lists of passage ids from FTS5 give a rough order, and the scores of sections and pages. The best
few hundred are then scored by BM25 from their own terms.
"""

import heapq
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from browserfetch.document.excerpt.query import STOP_WORDS, Idea, ideas
from browserfetch.document.excerpt.terms import stem, terms, words
from browserfetch.searching.entries import flags
from browserfetch.searching.rows import PAGE_SHIFT, SECTION_SHIFT, Held, Row
from browserfetch.searching.store import Store

CANDIDATES = 200
MOST_IDEAS = 60
COMMON = 8_000
"""A term in this many passages adds to the scores of candidates, and brings none of its own."""
MOST_POSTINGS = 40_000
"""That one question chooses its candidates from, so that its time does not grow with the site."""

_SATURATION = 1.0
_LENGTH_PENALTY = 0.3
_USUAL_LENGTH = 70
_OWN_HEADING = 1.5
_HIGHER_HEADING = 0.5
_SECTION_SHARE = 0.3
_PAGE_SHARE = 0.3
_PAIR = 0.3
_PHRASE = 0.7
_OPENING = 1.1
_OPENING_LIFT = 0.5
_CODE = 0.1
_LINKS = 0.7
_ASIDE = 0.6
_SCATTERED = 0.6
_CLUSTERED = 0.6

_COMPOUND = re.compile(r"(?<!\w)(?:\w++(?:(?:\.|::)\w++)+|--\w++(?:-\w++)+)")
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
# Pages that use every word of a product and explain none: its history, and its source.
_HISTORY = re.compile(
    r"(?<![a-z])(?:releases?|rel(?:ease)?.?notes|change.?log|changes|whats.?new|history)(?![a-z])",
    re.I,
)
_SOURCE = re.compile(
    r"/_(?:modules|sources)/|\.(?:py|rs|js|ts|java|go|rb|[ch]|cpp)\.html$|_source\.html$"
)
_ABOUT_HISTORY = re.compile(
    r"\b(?:releases?d?|version|changelog|deprecated|new in|v?\d+\.\d+)\b", re.I
)


class Found(NamedTuple):
    score: float
    row: Row
    page: Held

    @property
    def headings(self) -> list[str]:
        return list(json.loads(self.row.headings))


def rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def ideas_of(query: str) -> list[Idea]:
    """Words in quotes are also sought as a phrase. So is push.default, never as pushDefault."""
    compounds = _COMPOUND.findall(query)
    joined = {stem(a + b) for name in compounds for a, b in pairwise(words(name))}
    joined -= set(terms(query))
    phrases = (" ".join(terms(name)) for name in (*compounds, *_QUOTED.findall(query)))
    names = {each: _PHRASE for each in phrases if " " in each} | dict.fromkeys(flags(query), 1)
    found = [idea for idea in ideas(query) if idea.keys() - joined]
    return [*found, *({term: weight} for term, weight in names.items())][:MOST_IDEAS]


def weighted(idea: Idea, rarities: Mapping[str, float]) -> Idea:
    """A rare synonym of a common word says no more than that word."""
    ceiling = rarities[max(idea, key=idea.__getitem__)]
    return {term: weight * min(rarities[term], ceiling) for term, weight in idea.items()}


def summed(asked: list[Idea], gains: Callable[[str], Mapping[int, float]]) -> dict[int, float]:
    """Each id's score: for every idea, what the best of its terms gains there."""
    scores: defaultdict[int, float] = defaultdict(float)
    for idea in asked:
        best: dict[int, float] = {}
        for term, worth in idea.items():
            for id_, gain in gains(term).items():
                if worth * gain > best.get(id_, 0):
                    best[id_] = worth * gain
        for id_, score in best.items():
            scores[id_] += score
    return scores


class Ranking:
    """Of the passages of `pages`, for one question."""

    def __init__(self, store: Store, pages: Iterable[Held], query: str) -> None:
        self._store, self._query = store, query
        self._pages = {page.id: page for page in pages if page.passages}
        self._total = sum(page.passages for page in self._pages.values())
        self._ideas = ideas_of(query)
        self._among = "" if self._total == store.count_passages() else json.dumps([*self._pages])
        asked = dict.fromkeys(term for idea in self._ideas for term in idea)
        self._postings = {term: store.holding(term, self._among, COMMON) for term in asked}
        self._in_pages = {
            term: Counter(id_ >> PAGE_SHIFT for id_ in ids) for term, ids in self._postings.items()
        }
        self._sizes = Counter(page.passages for page in self._pages.values())
        self._rarities = {term: self._worth(term) for term in self._postings}
        # "git commit" finds GIT_COMMIT too, but what is rare about that was not asked for.
        for first, second in pairwise(words(query)):
            if (joined := stem(first + second)) in self._rarities:
                parts = (self._rarities.get(stem(each), 0) for each in (first, second))
                self._rarities[joined] = min(self._rarities[joined], max(parts))
        self._phrases = [term for term in asked if " " in term]
        self._asked = [weighted(idea, self._rarities) for idea in self._ideas]
        plain = [terms(word) for word in words(query) if word.casefold() not in STOP_WORDS]
        self._pairs = {
            f" {a[-1]} {b[0]} ": min(self._rarities.get(a[-1], 0), self._rarities.get(b[0], 0))
            for a, b in pairwise(filter(None, plain))
        }
        self._standings: dict[int, float] = {}

    def occurs(self, phrase: str) -> bool:
        return bool(self._postings.get(phrase) or self._store.holding(phrase, self._among, 1))

    def _worth(self, term: str) -> float:
        """A subject gathers on few pages. "another" may be as rare, but falls as chance would."""
        if (count := len(self._postings[term])) == COMMON:
            return rarity(self._store.count_holding(term, self._among), self._total)
        missed = 1 - count / max(1, self._total)
        by_chance = sum(pages * (1 - missed**size) for size, pages in self._sizes.items())
        gathered = math.log((by_chance + 2) / (len(self._in_pages[term]) + 2)) / _CLUSTERED
        topical = _SCATTERED + (1 - _SCATTERED) * min(1, max(0, gathered))
        return rarity(count, self._total) * topical

    def best(self) -> list[Found]:
        """Best first, with scores up to 1."""
        postings = self._affordable()
        around = self._surroundings(postings)

        def presence(term: str) -> dict[int, float]:
            if not (gains := dict.fromkeys(postings.get(term, ()), 0.5)):
                return gains
            return gains | dict.fromkeys(
                self._store.holding(term, self._among, COMMON, "heading"), 0.75
            )

        rough = summed(self._asked, presence)
        first = heapq.nlargest(4 * CANDIDATES, rough, key=rough.__getitem__)
        chosen = heapq.nlargest(
            CANDIDATES, first, key=lambda id_: (rough[id_] + around(id_)) * self._standing(id_)
        )
        found = []
        for row in self._store.rows(chosen):
            score = (self._own(row) + around(row.id)) * _promise(row) * self._standing(row.id)
            found.append(Found(score, row, self._pages[row.id >> PAGE_SHIFT]))
        return lifted(found, lambda row: _OPENING_LIFT * row.opens_section)

    def _affordable(self) -> dict[str, list[int]]:
        """The passages of the terms that are worth most. Common terms serve if no other does."""
        worth = {term: value for idea in self._asked for term, value in idea.items()}
        usable = [term for term, ids in self._postings.items() if 0 < len(ids) < COMMON]
        postings, room = {}, MOST_POSTINGS
        for term in sorted(usable or self._postings, key=lambda each: -worth[each]):
            if room > 0:
                postings[term] = self._postings[term]
                room -= len(postings[term])
        return postings

    def _surroundings(self, postings: dict[str, list[int]]) -> Callable[[int], float]:
        """What a passage gains from how well its section and its page match."""
        usual = self._total / max(1, len(self._pages))

        def of_sections(term: str) -> dict[int, float]:
            counts = Counter(id_ >> SECTION_SHIFT for id_ in postings.get(term, ()))
            return {section: gain(count, 1) for section, count in counts.items()}

        def of_pages(term: str) -> dict[int, float]:
            counts = self._in_pages[term].items() if term in postings else ()
            return {id_: gain(count, self._pages[id_].passages / usual) for id_, count in counts}

        sections, pages = summed(self._asked, of_sections), summed(self._asked, of_pages)
        return lambda id_: (
            _SECTION_SHARE * sections[id_ >> SECTION_SHIFT] + _PAGE_SHARE * pages[id_ >> PAGE_SHIFT]
        )

    def _own(self, row: Row) -> float:
        body = row.body.split()
        counts: dict[str, float] = dict(Counter(body))
        counts |= {each: f" {row.body} ".count(f" {each} ") for each in self._phrases}
        for weight, above in ((_HIGHER_HEADING, row.path), (_OWN_HEADING, row.heading)):
            for term in self._terms_in(above):
                counts[term] = counts.get(term, 0) + weight
        length = len(body) / _USUAL_LENGTH
        score = sum(
            max((w * gain(counts[t], length) for t, w in idea.items() if t in counts), default=0)
            for idea in self._asked
        )
        text = f" {row.heading} | {row.body} "
        return score + _PAIR * sum(worth for pair, worth in self._pairs.items() if pair in text)

    def weigh(self, text: str) -> float:
        """How much of the question a text has."""
        held = self._terms_in(" ".join([*terms(text), *flags(text)]))
        return sum(max((w for t, w in i.items() if t in held), default=0) for i in self._asked)

    def _terms_in(self, joined: str) -> set[str]:
        return {*joined.split(), *(each for each in self._phrases if f" {each} " in f" {joined} ")}

    def _standing(self, id_: int) -> float:
        if (page := id_ >> PAGE_SHIFT) not in self._standings:
            self._standings[page] = standing(self._pages[page].url, self._query)
        return self._standings[page]


def standing(url: str, query: str) -> float:
    path = url.split("/", 3)[-1]
    is_aside = _SOURCE.search(f"/{path}") or (
        _HISTORY.search(path) and not _ABOUT_HISTORY.search(query)
    )
    return _ASIDE if is_aside else 1


def gain(count: float, length: float) -> float:
    """BM25's, for a text of `length` times the usual."""
    return count / (count + _SATURATION * (1 + _LENGTH_PENALTY * (length - 1)))


def _promise(row: Row) -> float:
    """A section opens with its point. Examples and lists of links only repeat its words."""
    opening = _OPENING if row.opens_section else 1
    return opening * (1 - _CODE * row.code) * (1 - _LINKS * row.links)


def lifted(found: list[Found], share: Callable[[Row], float]) -> list[Found]:
    """Best first, with scores up to 1, after each has gained on the best of its section.

    The passage that matches is often not the one that answers, but is near it.
    """
    best = {e.row.id >> SECTION_SHIFT: e.score for e in sorted(found, key=lambda e: e.score)}
    moved = (
        e._replace(score=e.score + share(e.row) * (best[e.row.id >> SECTION_SHIFT] - e.score))
        for e in found
    )
    ordered = sorted(moved, key=lambda each: (-each.score, each.row.id))
    return [each._replace(score=each.score / (ordered[0].score or 1)) for each in ordered]
