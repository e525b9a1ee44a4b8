"""What a prompt takes: a list of endpoints, the best passages, or both."""

from dataclasses import dataclass

from browserfetch.document.excerpt.endpoints import list_endpoints
from browserfetch.document.excerpt.passages import MODEL_BUDGET, PROMPT_BUDGET, fill, rank
from browserfetch.document.excerpt.prepared import Prepared
from browserfetch.document.excerpt.query import Question
from browserfetch.document.excerpt.quoting import Excerpt, Quoter
from browserfetch.document.excerpt.ranking import Embed
from browserfetch.document.excerpt.window import Span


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
            return Excerpt(listing.content, total, listing.next_index)
        lead = f"{listing.content}\n" if listing else ""
        room = size - len(lead) if size else PROMPT_BUDGET
        ranked = self._rank(embed) if room > 0 else []
        content = lead + fill(self.quoter, ranked, room, generous=False)
        return Excerpt(content[:size], total) if content else None

    def for_model(self, size: int | None, embed: Embed | None) -> Excerpt | None:
        """None if the model should read everything."""
        total, room = len(self.quoter.layout.text), size or MODEL_BUDGET
        if sum(end - start for start, end in self.scope) <= room:
            return None
        if listing := list_endpoints(self.quoter, self.prompt, self.title, self.scope, size):
            whole = listing.is_whole_answer
            return Excerpt(listing.content, total, listing.next_index) if whole else None
        if not (ranked := self._rank(None)):
            return None
        ranked = self._rank(embed) if embed else ranked
        return Excerpt(fill(self.quoter, ranked, room, generous=True), total)
