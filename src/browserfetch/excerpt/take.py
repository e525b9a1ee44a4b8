"""The one way in: section, then prompt or pattern, then the window."""

from dataclasses import dataclass

from browserfetch.document import Document
from browserfetch.errors import InvalidOption
from browserfetch.excerpt.endpoints import list_endpoints
from browserfetch.excerpt.layout import layout_of
from browserfetch.excerpt.matches import quote_matches
from browserfetch.excerpt.passages import MODEL_BUDGET, PROMPT_BUDGET, fill, rank
from browserfetch.excerpt.quoting import Excerpt, Quoter
from browserfetch.excerpt.ranking import Embed
from browserfetch.excerpt.sections import anchor_start, find_sections
from browserfetch.excerpt.window import Span, window
from browserfetch.options import FetchOptions

__all__ = ["Embed", "Excerpt", "anchor_start", "take"]

NOTHING_MATCHES = "[No passage matches the prompt. Try other words, or fetch without prompt.]"


def take(
    document: Document,
    options: FetchOptions,
    *,
    markdown: bool = True,
    embed: Embed | None = None,
    for_model: bool = False,
) -> Excerpt:
    """With `for_model`, a prompt or schema gets what the model should read, past `max_length`."""
    total = len(document.content)
    prompt, pattern, schema = options.prompt, options.pattern, options.output_schema
    if prompt and pattern and not for_model:
        raise InvalidOption("prompt and pattern each choose passages: give only one of them.")
    sections = find_sections(document, options.section) if options.section else [(0, total)]
    scope = _from_start(sections, options)
    size = None if for_model and (prompt or schema is not None) else options.max_length
    if not (prompt or pattern) and scope == [(0, total)] and total <= (size or total):
        return Excerpt(document.content, total)
    layout = layout_of(document.content, markdown)
    if pattern:
        quoter = Quoter(layout, document.outline)
        return quote_matches(quoter, pattern, sections, options.start_index, size)
    if prompt and not for_model:
        asking = _Asking(Quoter(layout, document.outline), document.title, prompt, scope)
        return asking.for_reader(size, embed)
    if prompt and schema is None:
        asking = _Asking(Quoter(layout, document.outline), document.title, prompt, scope)
        if selection := asking.for_model(embed):
            return Excerpt(selection, total)
    content, next_index = window(layout, scope, size)
    return Excerpt(content, total, next_index)


def _from_start(sections: list[Span], options: FetchOptions) -> list[Span]:
    start, last = options.start_index, sections[-1][1]
    if start and start >= last:
        what = "section" if options.section else "content"
        raise InvalidOption(
            f"start_index {start} is past the end: the {what} ends at {last}. "
            "Pass the next_index of the previous piece, or 0."
        )
    return [(max(first, start), end) for first, end in sections if end > start]


@dataclass(frozen=True)
class _Asking:
    quoter: Quoter
    title: str
    prompt: str
    scope: list[Span]

    def for_reader(self, size: int | None, embed: Embed | None) -> Excerpt:
        total = len(self.quoter.layout.text)
        listing = list_endpoints(self.quoter, self.prompt, self.title, self.scope, size)
        if listing and listing.is_whole_answer:
            return Excerpt(listing.content, total, listing.next_index)
        lead = f"{listing.content}\n" if listing else ""
        room = size - len(lead) if size else PROMPT_BUDGET
        ranked = rank(self.quoter, self.prompt, self.scope, embed) if room > 0 else []
        content = lead + fill(self.quoter, ranked, room, generous=False) or NOTHING_MATCHES
        return Excerpt(content[:size], total)

    def for_model(self, embed: Embed | None) -> str:
        """Empty if the model should read everything."""
        if sum(end - start for start, end in self.scope) <= MODEL_BUDGET:
            return ""
        if listing := list_endpoints(self.quoter, self.prompt, self.title, self.scope, None):
            return listing.content if listing.is_whole_answer else ""
        ranked = rank(self.quoter, self.prompt, self.scope, None)
        if ranked and embed:
            ranked = rank(self.quoter, self.prompt, self.scope, embed)
        return fill(self.quoter, ranked, MODEL_BUDGET, generous=True)
