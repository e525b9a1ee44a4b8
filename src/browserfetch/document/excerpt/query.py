"""Reads a question as ideas, each of which a text may put in several ways, and scores by BM25.

It scores a page's passages, a site's, or a site's links. A text is its terms, joined by spaces.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple, Protocol

from browserfetch.document.excerpt.terms import (
    COMPOUNDING,
    ENGLISH,
    SHORTEST_PART,
    all_terms,
    is_unspaced,
    pairs_of,
    stem,
    stop_words,
    symbols,
    terms,
    words,
)
from browserfetch.support.patterns import regex

Idea = dict[str, float]
"""Terms with weights. A text scores for the best of them only. A term with spaces is a phrase."""
Embed = Callable[[str, Sequence[str], dict[str, Any]], Sequence[float]]
"""Given a question and passages, how close in meaning each passage is.

The last argument holds the vector of each passage that was seen before, and gains the new ones.
"""

MOST_IDEAS = 60
MOST_WORDS = 200
_LONGEST_COMPOUND = 40

_SYNONYM = 0.65
_VAGUE_WEIGHT = 0.4
_STOP_WEIGHT = 0.2
"""Not 0, since the library's lists of stop words also have such words as "name" and "value"."""
_VERB_WEIGHT = 0.5
_PART = 0.4
_PHRASE = 0.7

_SATURATION = 1.0
_LENGTH_PENALTY = 0.3
_OWN_HEADING = 2.0
_HIGHER_HEADING = 0.5
_PAIR = 0.3

_COMPARED = 5
_AGREEMENT = 0.2, 0.38
"""The usual agreement of the two rankings for wrong keywords, and for good ones."""
_KEYWORDS = 0.1, 1.3
"""What wrong keywords and good ones weigh beside the question."""
_RUNNER_UP = 0.6
"""The best match of the keywords scores at least this, so it comes back where there is room."""

_SEPARATING = frozenset(["de", "nl"])
"""The languages that move the first part of a verb to the end of its clause."""
_CLAUSE_END = regex(r"[,;:.?!]")
_DOTTED = regex(r"(?<!\w)(?:\w++(?:(?:\.|::)\w++)+|--\w++(?:-\w++)+)")
_QUOTED = regex(r'["“„«「]([^"“”„«»「」]+)["”“»」]')
_LONE_SIGNS = regex(r"(?<!\S)['\"]?([-+*/<>=~!@#%^&|?:.$]{1,4}?)['\"]?(?:[?,]?$|,?(?=\s))")
# Japanese writes its grammar in hiragana, loan words in katakana and the rest in Han characters.
_SCRIPT_RUN = regex("[\u3040-\u309f]+|[\u30a0-\u30fa\u30fc-\u30ff]+|[^\u3040-\u30ff]+")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = stop_words(ENGLISH)
VAGUE = word_set(
    """able already also describe each explain find get gets give given happen happens just keep
    know like make most need now one out possible put see take thing up use used using way while"""
)


class Question(NamedTuple):
    """`keywords` are the asker's guess at the words that the answer uses."""

    text: str
    keywords: str = ""


class Corpus(Protocol):
    """The texts that are searched."""

    @property
    def languages(self) -> Sequence[str]:
        """Those in which the texts were stemmed, the commonest first."""

    def count(self, term: str) -> int:
        """How many texts have the term."""

    def rarity(self, term: str) -> float: ...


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


def content_words(text: str, languages: Sequence[str]) -> dict[str, float]:
    """The words as typed, each with its weight, without those that only make it a question."""
    typed = [
        run
        for word in words(text)[:MOST_WORDS]
        for run in (_SCRIPT_RUN.findall(word) if is_unspaced(word) else [word])
    ]
    found = {word: weight for word in typed if (weight := _weight(word, languages))}
    if languages[0] == "de" and (nouns := [word for word in typed[1:] if word.istitle()]):
        # German capitals mark the nouns, which carry the subject. "Zeit" is then no stop word.
        found |= {word: min(found[word], _VERB_WEIGHT) for word in found if word.islower()}
        found |= dict.fromkeys(nouns, 1)
    return found or ({} if operators(text) else dict.fromkeys(typed, 1))


def _weight(word: str, languages: Sequence[str]) -> float:
    folded = word.casefold()
    if folded in STOP_WORDS or "\u3040" <= word[0] <= "\u309f":
        return 0
    if folded in stop_words(languages[0]):
        return _STOP_WEIGHT
    return _VAGUE_WEIGHT if folded in VAGUE else 1


def operators(text: str) -> list[str]:
    """The terms of flags and operators. Signs that stand alone need no backticks in a question."""

    def quoted(match: re.Match[str]) -> str:
        is_punctuation = match[1] in ("-", "--", "/", "&", "?!") or not match[1].strip(".")
        return match[0] if is_punctuation or match[1] in ("?", "!", ":") else f"`{match[1]}`"

    # A question mark at the end may or may not be part of an operator, so both are sought.
    lone = _LONE_SIGNS.sub(quoted, text.strip())
    bare = symbols(text) if re.search(r"[^\w\s]\?$", text.strip()) else []
    return list(dict.fromkeys([*symbols(lone), *bare]))


def spellings(text: str, languages: Sequence[str]) -> list[list[str]]:
    """The terms of a text in each of the languages, without repeats."""
    return [*map(list, dict.fromkeys(tuple(terms(text, language)) for language in languages))]


def ideas(text: str, corpus: Corpus) -> list[Idea]:
    """Words in quotes are also sought as a phrase. So is push.default, never as pushDefault."""
    languages, found = corpus.languages, dict[frozenset[str], Idea]()

    def add(idea: Idea) -> None:
        best = max(idea.values(), default=0)
        own = frozenset(term for term, weight in idea.items() if weight == best)
        if best > max(found.get(own, {}).values(), default=0):
            found[own] = idea

    for term in operators(text):
        add({term: 1})
    for idea in _of_words(text, corpus):
        add(idea)
    dotted = _DOTTED.findall(text)
    for name in (*dotted, *_QUOTED.findall(text)):
        add({" ".join(each): _PHRASE for each in spellings(name, languages) if len(each) > 1})
    apart = {pair for name in dotted for pair in pairwise(words(name))}
    for first, second in pairwise(words(text)[:MOST_WORDS]):
        if (first, second) in apart or is_unspaced(first) or is_unspaced(second):
            continue
        idea = _related(f"{stem(first)} {stem(second)}", 1)
        # "keep alive" finds keepAlive. In "user's", the two make the same word again.
        if first.casefold() not in STOP_WORDS and stem(first + second) != stem(first):
            idea |= {stem(first + second, language): 1 for language in languages}
        add(idea if any(map(corpus.count, idea)) else {})
    return list(found.values())[:MOST_IDEAS]


def _of_words(text: str, corpus: Corpus) -> Iterator[Idea]:
    weights = content_words(text, corpus.languages)
    for verb, particle, whole in _separated_verbs(text, corpus):
        if weight := weights.pop(verb, 0):
            weights.pop(particle, 0)
            # The site may split the verb too.
            yield {stem(verb, corpus.languages[0]): weight * _SYNONYM, whole: weight}
    for word, weight in weights.items():
        yield from (_of_unspaced if is_unspaced(word) else _of_word)(word, weight, corpus)


def _separated_verbs(text: str, corpus: Corpus) -> Iterator[tuple[str, str, str]]:
    """For "Wie richte ich es ein?": "richte", "ein" and the term of "einrichten", if it occurs."""
    if (language := corpus.languages[0]) not in _SEPARATING:
        return
    for clause in _CLAUSE_END.split(text)[:MOST_IDEAS]:
        *before, last = words(clause)[:MOST_WORDS] or [""]
        verbs = (word for word in before if word.islower() and word not in stop_words(language))
        if last.islower() and (verb := next(verbs, "")):
            whole = stem(last + verb, language)
            yield from [(verb, last, whole)] if corpus.count(whole) else []


def _of_word(word: str, weight: float, corpus: Corpus) -> Iterator[Idea]:
    whole, *parts = [*zip(*spellings(word, corpus.languages), strict=True)] or [()]
    related = _related(stem(word), weight) if corpus.languages[0] == ENGLISH and not parts else {}
    yield related | dict.fromkeys(whole, weight)
    # An identifier is sought whole, and its parts only faintly.
    yield from (dict.fromkeys(part, _PART) for part in parts)
    if not parts and weight == 1 and len(word) <= _LONGEST_COMPOUND:
        is_there = any(map(corpus.count, whole))
        if not is_there or corpus.languages[0] in COMPOUNDING:
            yield from ({part: _PART if is_there else 1} for part in compounded(word, corpus))


def compounded(word: str, corpus: Corpus) -> list[str]:
    """The terms of two words of the corpus that make up this one, as in German, or none."""
    language = corpus.languages[0]
    splits = [
        [stem(word[:at], language), stem(word[at:], language)]
        for at in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1)
    ]
    there = (pair for pair in splits if all(map(corpus.count, pair)))
    return max(there, key=lambda pair: math.prod(map(corpus.count, pair)), default=[])


def _of_unspaced(run: str, weight: float, corpus: Corpus) -> Iterator[Idea]:
    """Finds the words in a run of characters by how well each pair holds together in the corpus."""
    pairs = pairs_of(run)
    if "\u30a0" <= run[0] <= "\u30ff" and pairs:  # A run of katakana is one word.
        is_there = corpus.count(" ".join(pairs))
        yield from [{" ".join(pairs): weight}] if is_there else ({p: _PART} for p in pairs)
        return

    def cohesion(at: int) -> float:
        apart = math.prod(corpus.count(each) or 1 for each in pairs[at])
        return 2 if _is_unspaced_stop_word(pairs[at]) else corpus.count(pairs[at]) / apart**0.5

    taken: set[int] = set()
    for at in sorted(range(len(pairs)), key=cohesion, reverse=True):
        if _is_unspaced_stop_word(pairs[at]):
            taken |= {at, at + 1}
        elif corpus.count(pairs[at]) and not taken >= {at, at + 1}:
            is_word = taken.isdisjoint((at, at + 1))
            taken |= {at, at + 1} if is_word else set()
            yield {pairs[at]: weight if is_word else _STOP_WEIGHT}
    for at, character in enumerate(run):
        if character >= "\u3400" and not (pairs and _is_unspaced_stop_word(character)):
            yield {character: _STOP_WEIGHT if at in taken else _PHRASE}


def _is_unspaced_stop_word(text: str) -> bool:
    return any(text in stop_words(language) for language in ("zh", "ja", "ko", "th"))


def rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def gain(count: float, length: float = 1) -> float:
    """BM25's factor for a term that occurs `count` times in a text `length` times the usual."""
    return count / (count + _SATURATION * (1 + _LENGTH_PENALTY * (length - 1)))


class Scorer:
    """Scores texts for one string: a question, or its keywords."""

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
        """Scores one passage, under its own `heading` and the `path` of those above it."""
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
    """Scales the scores so that the best is 1, and leaves out those of 0."""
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
