"""What a prompt takes: a list of endpoints, the passages that answer it best, or both."""

from bisect import bisect_left
from dataclasses import dataclass

from browserfetch.document.cuts import Span, span_around, with_example
from browserfetch.document.excerpt.endpoints import list_endpoints
from browserfetch.document.excerpt.prepared import Prepared
from browserfetch.document.excerpt.query import Question
from browserfetch.document.excerpt.quoting import GAP, Excerpt, Quoter
from browserfetch.document.excerpt.ranking import Embed, Index
from browserfetch.document.layout import Layout, chained

PROMPT_BUDGET = 5_000
MODEL_BUDGET = 24_000

_WEAKEST = 0.2
_WEAKEST_PAST_BUDGET = 0.6
_MISFITS = 30


@dataclass(frozen=True)
class Asking:
    prepared: Prepared
    prompt: str
    scope: list[Span]
    keywords: str = ""

    @property
    def quoter(self) -> Quoter:
        return self.prepared.quoter

    @property
    def title(self) -> str:
        return self.prepared.document.title

    def _rank(self, embed: Embed | None) -> list[tuple[float, Span]]:
        return rank(self.prepared.index, Question(self.prompt, self.keywords), self.scope, embed)

    def for_reader(self, size: int | None, embed: Embed | None) -> Excerpt | None:
        """None if nothing has to do with the prompt."""
        total = len(self.quoter.layout.text)
        listing = list_endpoints(self.quoter, self.prompt, self.title, self.scope, size)
        if listing and listing.is_whole_answer:
            return Excerpt(listing.layout, total, listing.next_index)
        lead = chained([listing.layout, Layout("\n")] if listing else [])
        room = size - len(lead.text) if size else PROMPT_BUDGET
        ranked = self._rank(embed) if room > 0 else []
        found = chained([lead, fill(self.quoter, ranked, room, generous=False)])
        return Excerpt(found.slice(0, size or len(found.text)), total) if found.text else None

    def for_model(self, size: int | None, embed: Embed | None) -> Excerpt | None:
        """None if the model should read everything."""
        total, room = len(self.quoter.layout.text), size or MODEL_BUDGET
        if sum(end - start for start, end in self.scope) <= room:
            return None
        if listing := list_endpoints(self.quoter, self.prompt, self.title, self.scope, size):
            whole = listing.is_whole_answer
            return Excerpt(listing.layout, total, listing.next_index) if whole else None
        if not (ranked := self._rank(None)):
            return None
        ranked = self._rank(embed) if embed else ranked
        return Excerpt(fill(self.quoter, ranked, room, generous=True), total)


def rank(
    index: Index, question: Question, scope: list[Span], embed: Embed | None
) -> list[tuple[float, Span]]:
    """The passages that have to do with the prompt, best first, with scores up to 1."""
    # No passage runs past the end of a section, but `start_index` may fall inside one.
    inside = {
        number: (max(start, around[0]), end)
        for number, (start, end) in enumerate(index.spans)
        if (around := span_around(scope, end - 1))
    }
    scores = index.by_words(question, list(inside))
    if embed and inside:
        scores = index.by_meaning(question.text, list(inside), scores, embed)
    return [(scores[n], inside[n]) for n in sorted(scores, key=lambda n: (-scores[n], n))]


def fill(quoter: Quoter, ranked: list[tuple[float, Span]], size: int, *, generous: bool) -> Layout:
    chosen: list[Span] = []
    used = misfits = 0
    for score, passage in ranked:
        span = _with_example(quoter, passage)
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


def _with_example(quoter: Quoter, span: Span) -> Span:
    following = bisect_left(quoter.starts, span[1])
    stop = min([len(quoter.layout.text), *quoter.starts[following : following + 1]])
    return span[0], with_example(quoter.layout, span[1], stop)
