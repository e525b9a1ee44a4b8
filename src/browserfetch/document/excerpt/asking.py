"""What a prompt takes from a page: the passages that answer it best, a list of endpoints, or both.

Ranking cannot find the list: "all endpoints" shares no word with `GET /pets`.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from browserfetch.document.cuts import Span, cut_out, end_of_piece, span_around, with_example
from browserfetch.document.excerpt.query import (
    STOP_WORDS,
    Embed,
    Question,
    Scorer,
    fused,
    gain,
    largest,
    rarity,
    scaled,
    word_set,
)
from browserfetch.document.excerpt.quoting import GAP, Excerpt, Quoter
from browserfetch.document.excerpt.terms import Compounds, all_terms, language_of, words
from browserfetch.document.layout import Layout, chained, paragraph
from browserfetch.document.links import words_of
from browserfetch.document.model import Prepared
from browserfetch.support.patterns import regex

PROMPT_BUDGET = 5_000
MODEL_BUDGET = 24_000
PASSAGE = 350
MOST_EMBEDDED = 200
LONGEST_SERVERS = 1_500
LONGEST_SUMMARY = 120

_WEAKEST = 0.2
_WEAKEST_PAST_BUDGET = 0.6
_MISFITS = 30
_SECTION_SHARE = 0.5
_CODE = 0.7
_LINKS = 0.5
_MEANING_SHARE = 0.4
_RELATED = 0.25
_POSITION = 0.25
_TERM_BYTES, _PASSAGE_BYTES, _VECTOR_BYTES = 100, 500, 2_500

_METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|TRACE|QUERY"
_ENDPOINT = regex(rf"\b(?:{_METHOD})\W{{1,20}}?(?:/|https?://)")
_SERVERS = regex(r"\W*+(?:servers?|base ur[li]s?)\W*?(?::|$)", re.I)
_EVERY_ENDPOINT = regex(
    r"\b(?:(?:all|list|enumerate|extract)\W+(?:\w+\W+){0,3}(?:endpoints|routes|operations)"
    r"|(?:all|every|each)\s+(?:api\s+)?(?:endpoint|route|operation))\b",
    re.I,
)

_NAMES = word_set("endpoints routes operations paths apis")
_WEAK_NAMES = word_set("endpoint route operation urls calls methods requests")
_EVERY = word_set("all every each list enumerate extract")
_FILLER = word_set(
    """api available base complete define defined describe described doc docs document
    documentation documented exist expose exposed exposes find full get give here how http
    including listed many mentioned method offer offered offers page provide provided provides rest
    return server servers service show site spec support supported supports url verbs"""
)


class Asking:
    """A prompt, and the spans of the page in which to look."""

    def __init__(self, prepared: Prepared, prompt: str, keywords: str, scope: list[Span]) -> None:
        self._prepared, self._question, self._scope = prepared, Question(prompt, keywords), scope
        self._quoter, self._total = Quoter(prepared), len(prepared.document.content)

    def for_reader(self, size: int | None, embed: Embed | None) -> Excerpt | None:
        """None if nothing has to do with the prompt."""
        listing, is_all = self._list_endpoints(size)
        if listing and is_all:
            return listing
        lead = chained([listing.layout, Layout("\n")] if listing else [])
        room = size - len(lead.text) if size else PROMPT_BUDGET
        ranked = self._rank(embed) if room > 0 else []
        found = chained([lead, self._fill(ranked, room, generous=False)])
        return Excerpt(found.slice(0, size or len(found.text)), self._total) if found.text else None

    def for_model(self, size: int | None, embed: Embed | None) -> Excerpt | None:
        """None if the model should read everything."""
        room = size or MODEL_BUDGET
        if sum(end - start for start, end in self._scope) <= room:
            return None
        listing, is_all = self._list_endpoints(size)
        if listing:
            return listing if is_all else None
        if not (ranked := self._rank(None)):
            return None
        ranked = self._rank(embed) if embed else ranked
        return Excerpt(self._fill(ranked, room, generous=True), self._total)

    def _rank(self, embed: Embed | None) -> list[tuple[float, Span]]:
        """The passages that have to do with the prompt, best first, with scores up to 1."""
        prepared = self._prepared
        index = prepared.index or _Index(self._quoter, prepared.document.metadata.language)
        prepared.index = index
        # No passage runs past the end of a section, but `start_index` may fall inside one.
        inside = {
            number: (max(passage.span[0], around[0]), passage.span[1])
            for number, passage in enumerate(index.passages)
            if (around := span_around(self._scope, passage.span[1] - 1))
        }
        scores = index.by_words(self._question, list(inside))
        if embed and inside:
            scores = index.by_meaning(self._question.text, list(inside), scores, embed)
        return [(scores[n], inside[n]) for n in sorted(scores, key=lambda n: (-scores[n], n))]

    def _fill(self, ranked: list[tuple[float, Span]], size: int, *, generous: bool) -> Layout:
        quoter, chosen = self._quoter, list[Span]()
        used = misfits = 0
        for score, (start, end) in ranked:
            following = bisect_left(quoter.starts, end)
            stop = min([self._total, *quoter.starts[following : following + 1]])
            span = start, with_example(quoter.layout, end, stop)
            # Ample room is no reason to pad the answer.
            weakest = _WEAKEST if used < PROMPT_BUDGET else _WEAKEST_PAST_BUDGET
            if (score < weakest and not generous) or misfits > _MISFITS:
                break
            # Measuring the whole is slow, and needless while an upper bound fits.
            length = used + quoter.length([span]) + 2 * len(f"{GAP}\n\n")
            if length > size or used < PROMPT_BUDGET < length:
                length = quoter.length([*chosen, span])
            if length <= size:
                chosen.append(span)
                used = length
            elif not chosen:
                return quoter.squeezed(span, size)[0]
            else:
                misfits += 1
        return quoter.quote(chosen)

    def _list_endpoints(self, size: int | None) -> tuple[Excerpt | None, bool]:
        """The list if the prompt asks for one, and whether the prompt asks for nothing else."""
        rest = _asked_beside_endpoints(self._question.text, self._prepared.document.title)
        every = [] if rest is None else _endpoints(self._quoter)
        if not (found := [each for each in every if span_around(self._scope, each[0])]):
            return None, False
        room = min(LONGEST_SERVERS, size // 3 if size else LONGEST_SERVERS)
        servers = _servers(self._quoter, every[0][0], room) if room > 50 else []
        lead = chained([*servers, paragraph(f"[{len(every)} endpoints on the page]\n\n")])
        plain = [paragraph(f"- {name}\n") for _, name, _ in found]
        summarised = [paragraph(f"- {name}{summary}\n") for _, name, summary in found]
        for lines in (summarised, plain):
            if len((listing := chained([lead, *lines])).text) <= (size or len(listing.text)):
                return Excerpt(listing, self._total), not rest
        if rest or size is None:
            return None, False
        lead = lead if len(lead.text + plain[0].text) <= size else Layout("")
        lengths = list(accumulate(len(line.text) for line in plain))
        count = max(1, bisect_right(lengths, size - len(lead.text)))
        following = found[count][0] if count < len(found) else None
        return Excerpt(chained([lead, *plain[:count]]).slice(0, size), self._total, following), True


def _asked_beside_endpoints(prompt: str, title: str) -> set[str] | None:
    """The other words of a prompt that asks for the endpoints; None if it does not ask."""
    typed = {word.casefold() for word in words(prompt)}
    usual = STOP_WORDS | _NAMES | _WEAK_NAMES | _EVERY | _FILLER
    if rest := typed - usual - set(words(title.casefold())):
        return rest if _EVERY_ENDPOINT.search(prompt) else None
    return rest if typed & _NAMES or (typed & _WEAK_NAMES and typed & _EVERY) else None


def _endpoints(quoter: Quoter) -> list[tuple[int, str, str]]:
    """Each with its offset and summary: from headings, or else from lines that start with one."""
    layout = quoter.layout
    if headings := [each for each in quoter.outline if _ENDPOINT.search(each.title)]:
        return [(it.start, quoter.escaped(it.title), _summary(layout, it.start)) for it in headings]
    starts: dict[str, int] = {}
    for part in layout.leaves:
        at = part.start
        for line in layout.lines(part):
            if (found := _ENDPOINT.search(line)) and not words(line[: found.start()]):
                at = layout.text.index(line, at)
                start = layout.text.rfind("\n", 0, at) + 1
                starts.setdefault(line[: found.end() + 300].strip(), start)
    return [(start, line, "") for line, start in starts.items()]


def _summary(layout: Layout, heading: int) -> str:
    """The block after a heading, if it is a short line of words."""
    index = bisect_right(layout.parts, heading, key=lambda part: part.start)
    for part in layout.parts[index : index + 1]:
        text = layout.text[part.start : part.end].rstrip()
        is_line = part.kind == "paragraph" and not part.indent and "\n" not in text
        if is_line and text[:1].isalnum() and len(text) <= LONGEST_SUMMARY:
            return f": {text}"
    return ""


def _servers(quoter: Quoter, first: int, size: int) -> list[Layout]:
    """The section or block, before the first endpoint, that names the base URLs."""
    layout = quoter.layout
    for part in layout.parts[: bisect_left(layout.parts, first, key=lambda part: part.start)]:
        if any(map(_SERVERS.match, layout.lines(part))) and part.kind != "definition":
            edges = quoter.starts if part.kind == "heading" else layout.blocks
            # A label that stands alone, such as "Base URLs:", has them in the next block.
            is_alone = _SERVERS.fullmatch(layout.lines(part)[-1].rstrip("* \r"))
            index = bisect_right(edges, part.end + 2 if is_alone else part.start)
            stop = min([first, *edges[index : index + 1]])
            return [cut_out(layout, part.start, stop, size)[0].stripped(), Layout("\n\n")]
    return []


class _Passage(NamedTuple):
    span: Span
    section: int
    place: int
    """How many passages of its section come before it."""
    prior: float
    terms: tuple[str, ...]
    """Of its heading, of the headings above that, and of its text, each between spaces."""


class _Postings(dict[str, list[int]]):
    """The passages that hold each term that has been asked for. It lasts for one question."""

    def __init__(self, index: "_Index") -> None:
        self._index, self.languages = index, [index.language]

    def __missing__(self, term: str) -> list[int]:
        if not self._index.vocabulary.issuperset(term.split()):
            return []
        key, texts = f" {term} ", enumerate(each.terms for each in self._index.passages)
        found = [n for n, (own, path, body) in texts if key in body or key in own or key in path]
        return self.setdefault(term, found)

    def count(self, term: str) -> int:
        return len(self[term])

    def rarity(self, term: str) -> float:
        return rarity(self.count(term), len(self._index.passages))


class _Index:
    """A page's passages, and their scores for a prompt: by BM25, and by meaning if asked."""

    def __init__(self, quoter: Quoter, declared_language: str | None) -> None:
        self._quoter, self._vectors = quoter, dict[str, Any]()
        self.language = language_of(quoter.layout.text, declared_language)
        edges = enumerate(pairwise(sorted({0, *quoter.starts, len(quoter.layout.text)})))
        found = [each for section, span in edges for each in self._split(section, *span)]
        with_parts = Compounds(self.language, (each.terms[2] for each in found)).with_parts
        self.passages = [
            each._replace(terms=tuple(f" {with_parts(it)} " for it in each.terms)) for each in found
        ]
        self.vocabulary = {term for each in self.passages for term in "".join(each.terms).split()}
        self._sizes = Counter(each.section for each in found)
        lengths = [each.terms[2].count(" ") for each in self.passages]
        self._usual_length = sum(lengths) / len(lengths) if lengths else 1

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        own = _PASSAGE_BYTES * len(self.passages) + _VECTOR_BYTES * len(self._vectors)
        return own + _TERM_BYTES * len(self.vocabulary) + len(self._quoter.layout.text)

    def _split(self, section: int, start: int, stop: int) -> list[_Passage]:
        layout, found = self._quoter.layout, list[_Passage]()
        titles = [each.title[:300] for each in self._quoter.path(start)]
        above = [all_terms(" ".join(each), self.language) for each in (titles[-1:], titles[:-1])]
        while start < stop:
            end = end_of_piece(layout, start, stop, PASSAGE)
            text, frame = words_of(layout, start, end), layout.frame_around((start + end) // 2)
            # A section opens with its point. Examples and lists of links only repeat its words.
            prior = (1 + _POSITION / (1 + len(found))) * (_CODE if frame and frame.fence else 1)
            prior *= 1 - _LINKS * (1 - len(text) / (end - start))
            terms = (*above, all_terms(text, self.language))
            found.append(_Passage((start, end), section, len(found), prior, terms))
            start = end
        return found

    def by_words(self, question: Question, among: list[int]) -> dict[int, float]:
        """Scores up to 1 for the passages of every section that shares a term with the question."""
        postings = _Postings(self)
        return fused(*(self._scores(Scorer(text, postings), postings, among) for text in question))

    def _scores(self, scorer: Scorer, postings: _Postings, among: list[int]) -> dict[int, float]:
        usual = len(self.passages) / max(1, len(self._sizes))

        def of_sections(term: str) -> dict[int, float]:
            counts = Counter(self.passages[number].section for number in postings[term])
            return {each: gain(count, self._sizes[each] / usual) for each, count in counts.items()}

        around = scorer.summed(of_sections)
        matching = {number for term in scorer.terms for number in postings[term]}
        scores = {}
        for number in among:
            _, section, _, prior, (heading, path, body) = self.passages[number]
            own = number in matching and scorer.score(heading, path, body, self._usual_length)
            scores[number] = (own + _SECTION_SHARE * around[section]) * prior
        return scores

    def by_meaning(
        self, prompt: str, among: list[int], by_words: dict[int, float], embed: Embed
    ) -> dict[int, float]:
        # No deadline can stop the thread, so: the best by words, then the openings of sections.
        good = set(largest(MOST_EMBEDDED * 2 // 3, by_words))
        chosen = sorted(
            among, key=lambda n: (n not in good, self.passages[n].place, -by_words.get(n, 0))
        )[:MOST_EMBEDDED]
        texts = [self._described(*self.passages[number].span) for number in chosen]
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

    def _described(self, start: int, end: int) -> str:
        titles = [each.title for each in self._quoter.path(start)[-2:] if each.start < start]
        return " ".join(" ".join([*titles, words_of(self._quoter.layout, start, end)]).split())
