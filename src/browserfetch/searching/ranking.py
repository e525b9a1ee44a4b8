"""Ranks a site's passages for a question, and its unread pages by what links say of them.

Lists of passage ids from FTS5 give a rough order, and the scores of sections and pages. The best
few hundred are then scored by BM25 from their own terms.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from browserfetch.document.excerpt.query import (
    Embed,
    Question,
    Scorer,
    added,
    fused,
    gain,
    largest,
    rarity,
    scaled,
    trust,
)
from browserfetch.document.excerpt.terms import ENGLISH, terms
from browserfetch.searching.rows import (
    MAX_PASSAGES,
    PAGE_SHIFT,
    SECTION_SHIFT,
    Row,
    StoredPage,
    Target,
)
from browserfetch.searching.store import Store

CANDIDATES = 200
EMBEDDED = 60
COMMON = 8_000
"""A term in this many passages adds to the scores of candidates, and brings none of its own."""
MOST_POSTINGS = 40_000
"""A question takes its candidates from this many, so that its time does not grow with the site."""

_MOST_LANGUAGES = 6
_USUAL_LENGTH = 70
_SECTION_SHARE = 0.3
_PAGE_SHARE = 0.3
_OPENING = 1.1
_OPENING_LIFT = 0.5
_CODE = 0.1
_LINKS = 0.7
_ASIDE = 0.6
_SCATTERED = 0.45
"""The share of its rarity that a term keeps if it falls as chance would."""
_GATHERED = 0.45
"""How often a subject recurs within two passages, beyond chance."""

_USUAL_LINK_LENGTH = 40
_ALL_LINKS = 0.5

_MEANING = 2.0
"""What a cosine of 1 adds to the score by words, which is at most 1."""
_MEANING_BESIDE_NAME = 0.8
"""The model cannot tell `on_commit` from `commit`, and whoever types such a name means it."""
_SECTION_LIFT = 0.3

_NAME = re.compile(r"\w[_.]\w|[a-z][A-Z]|(?<!\S)--?\w|\(\)|`")
_MARKS = re.compile(r"```\w*|[`*\\|>]|-{3,}")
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
    page: StoredPage


def _languages(pages: Iterable[StoredPage]) -> list[str]:
    sizes: Counter[str] = Counter()
    for page in pages:
        sizes[page.language or ENGLISH] += page.passages or page.is_read
    return [code for code, _ in sizes.most_common(_MOST_LANGUAGES)] or [ENGLISH]


class Passages:
    """The corpus of some pages of an index. It lasts for one question."""

    def __init__(self, store: Store, pages: Iterable[StoredPage]) -> None:
        self.store, self.pages = store, {page.id: page for page in pages if page.passages}
        self.total = sum(page.passages for page in self.pages.values())
        self.languages = _languages(self.pages.values())
        self._among = "" if self.total == store.count_passages() else json.dumps([*self.pages])
        self._postings: dict[tuple[str, str], list[int]] = {}

    def holding(self, term: str, column: str = "") -> list[int]:
        """The ids of at most `COMMON` passages."""
        if (term, column) not in self._postings:
            self._postings[term, column] = self.store.holding(term, self._among, COMMON, column)
        return self._postings[term, column]

    def count(self, term: str) -> int:
        return len(self.holding(term))

    def rarity(self, term: str) -> float:
        """A subject recurs in the next passages. "another" may be as rare, but does not."""
        if (count := self.count(term)) == COMMON:
            return rarity(self.store.count_holding(term, self._among), self.total)
        places = {(id_ >> PAGE_SHIFT, id_ % MAX_PASSAGES) for id_ in self.holding(term)}
        again = sum((page, n + 1) in places or (page, n + 2) in places for page, n in places)
        missed_by_chance = (1 - count / (self.total + 1)) ** 2
        beyond_chance = 1 - (1 - again / (count + 2)) / missed_by_chance
        gathered = min(1, max(0, beyond_chance / _GATHERED))
        return rarity(count, self.total) * (_SCATTERED + (1 - _SCATTERED) * gathered)


class _Match:
    """How the passages match one string: the question, or its keywords."""

    def __init__(self, corpus: Passages, text: str) -> None:
        self.scorer, self._corpus = Scorer(text, corpus), corpus
        self._postings = self._affordable()
        self._sections = self.scorer.summed(self._of_sections)
        self._pages = self.scorer.summed(self._of_pages)
        self.presence = self.scorer.summed(self._presence)

    def _affordable(self) -> dict[str, list[int]]:
        """The passages of the terms that are worth most. Common terms serve if no other does."""
        corpus, worth = self._corpus, self.scorer.terms
        usable = [term for term in worth if 0 < corpus.count(term) < COMMON]
        postings, room = {}, MOST_POSTINGS
        for term in sorted(usable or worth, key=lambda each: -worth[each]):
            if room > 0:
                postings[term] = corpus.holding(term)
                room -= len(postings[term])
        return postings

    def _presence(self, term: str) -> dict[int, float]:
        if not (gains := dict.fromkeys(self._postings.get(term, ()), 0.5)):
            return gains
        return gains | dict.fromkeys(self._corpus.holding(term, "heading"), 0.75)

    def _of_sections(self, term: str) -> dict[int, float]:
        counts = Counter(id_ >> SECTION_SHIFT for id_ in self._postings.get(term, ()))
        return {section: gain(count) for section, count in counts.items()}

    def _of_pages(self, term: str) -> dict[int, float]:
        pages = self._corpus.pages
        usual = self._corpus.total / max(1, len(pages))
        counts = Counter(id_ >> PAGE_SHIFT for id_ in self._postings.get(term, ())).items()
        return {id_: gain(count, pages[id_].passages / usual) for id_, count in counts}

    def _around(self, id_: int) -> float:
        """What a passage gains from how well its section and its page match."""
        section, page = self._sections[id_ >> SECTION_SHIFT], self._pages[id_ >> PAGE_SHIFT]
        return _SECTION_SHARE * section + _PAGE_SHARE * page

    def roughly(self, id_: int) -> float:
        return self.presence.get(id_, 0) + self._around(id_)

    def exactly(self, row: Row) -> float:
        own = self.scorer.score(row.heading, row.path, row.body, _USUAL_LENGTH)
        return (own + self._around(row.id)) * _prior(row)


class Ranking:
    """Ranks the passages of `pages` for one question."""

    def __init__(self, store: Store, pages: Iterable[StoredPage], question: Question) -> None:
        self.corpus, self._query = Passages(store, pages), question.text
        self._matches = [_Match(self.corpus, text) for text in question]
        self._page_priors: dict[int, float] = {}
        self._trust = 1.0

    def best(self) -> list[Found]:
        """Best first, with scores up to 1."""
        # Each string brings its own best, so that their agreement is judged on exact scores.
        first = {id_ for m in self._matches for id_ in largest(4 * CANDIDATES, m.presence)}
        rough = [
            {id_: m.roughly(id_) * self._page_prior(id_) for id_ in first} for m in self._matches
        ]
        own = (id_ for each in rough for id_ in largest(CANDIDATES // 4, scaled(each)))
        rows = self.corpus.store.rows({*largest(CANDIDATES, added(rough[0], rough[1])), *own})
        exact = [{r.id: m.exactly(r) * self._page_prior(r.id) for r in rows} for m in self._matches]
        scores, pages, self._trust = fused(*exact), self.corpus.pages, trust(*exact)
        found = [Found(scores.get(r.id, 0), r, pages[r.id >> PAGE_SHIFT]) for r in rows]
        return _lifted(found, lambda row: _OPENING_LIFT * row.opens_section)

    def weigh(self, text: str) -> float:
        """How much of the question and its keywords a text has."""
        asked, guessed = (each.scorer.weigh(text) for each in self._matches)
        return asked + self._trust * guessed

    def _page_prior(self, id_: int) -> float:
        if (page := id_ >> PAGE_SHIFT) not in self._page_priors:
            self._page_priors[page] = _page_prior(self.corpus.pages[page].url, self._query)
        return self._page_priors[page]


def _page_prior(url: str, query: str) -> float:
    path = url.split("/", 3)[-1]
    is_aside = _SOURCE.search(f"/{path}") or (
        _HISTORY.search(path) and not _ABOUT_HISTORY.search(query)
    )
    return _ASIDE if is_aside else 1


def _prior(row: Row) -> float:
    """A section opens with its point. Examples and lists of links only repeat its words."""
    opening = _OPENING if row.opens_section else 1
    return opening * (1 - _CODE * row.code) * (1 - _LINKS * row.links)


def _lifted(found: list[Found], share: Callable[[Row], float]) -> list[Found]:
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


def by_meaning(found: list[Found], query: str, embed: Embed) -> list[Found]:
    """Ranks the best passages again, by their words and their meaning together."""
    if not (found := found[:EMBEDDED]):
        return []
    weight = _MEANING_BESIDE_NAME if _NAME.search(query) else _MEANING
    # The model reads only the first tokens, and each of Markdown's marks would take one.
    texts = (
        _MARKS.sub("", " ".join([*each.row.headings[-2:], each.row.content])) for each in found
    )
    similar = embed(query, [" ".join(text.split()) for text in texts], {})
    scored = [
        each._replace(score=each.score + weight * max(0, value))
        for each, value in zip(found, similar, strict=True)
    ]
    return _lifted(scored, lambda _: _SECTION_LIFT)


class _Links(dict[str, list[tuple[int, int, int]]]):
    """The corpus of a site's links: for a term, each link's id, its target's id and its length."""

    def __init__(self, store: Store) -> None:
        self._store, self._total = store, store.count_targets()
        # Addresses, and the links of an index of format 1, are stemmed as English.
        self.languages = list(dict.fromkeys([*_languages(store.pages("")), ENGLISH]))

    def __missing__(self, term: str) -> list[tuple[int, int, int]]:
        return self.setdefault(term, self._store.link_texts_holding(term))

    def count(self, term: str) -> int:
        return len({target for _, target, _ in self[term]})

    def rarity(self, term: str) -> float:
        return rarity(self.count(term), self._total)

    def scores(self, text: str, wanted: set[int]) -> dict[int, float]:
        """Scores each target by its best link, and by what all its links say together."""
        scorer = Scorer(text, self)
        targets = {link: target for term in scorer.terms for link, target, _ in self[term]}

        def of_links(term: str) -> dict[int, float]:
            return {link: gain(1, length / _USUAL_LINK_LENGTH) for link, _, length in self[term]}

        def of_targets(term: str) -> dict[int, float]:
            counts = Counter(target for _, target, _ in self[term])
            return {target: gain(count) for target, count in counts.items()}

        best: dict[int, float] = {}
        for link, score in scorer.summed(of_links).items():
            best[targets[link]] = max(score, best.get(targets[link], 0))
        together = scorer.summed(of_targets)
        return {id_: best[id_] + _ALL_LINKS * together[id_] for id_ in wanted & best.keys()}


def rank_targets(store: Store, targets: list[Target], question: Question) -> list[Target]:
    """The pages that are most worth reading come first. Ties keep their order."""
    links = _Links(store)
    wanted = {each.id for each in targets}
    scores = added(links.scores(question.text, wanted), links.scores(question.keywords, wanted))
    asked = terms(question.text)

    def score_of(target: Target) -> float:
        if not (score := scores.get(target.id, 0)):
            return 0
        is_named = len(target.title) <= 2 * len(question.text) and terms(target.title) == asked
        return is_named + score * _page_prior(target.url, question.text)

    return sorted(targets, key=lambda target: -score_of(target))
