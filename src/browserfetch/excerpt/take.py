"""The one way in: section, then prompt or pattern, then the window."""

from browserfetch.document import Document
from browserfetch.errors import InvalidOption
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
    sections = find_sections(document, options.section) if options.section else [(0, total)]
    scope = _from_start(sections, options)
    if not (options.prompt or options.pattern or options.max_length or options.section):
        if not options.start_index:
            return Excerpt(document.content, total)
    layout = layout_of(document.content, markdown)
    size = None if for_model and (options.prompt or options.output_schema) else options.max_length
    if options.pattern:
        if options.prompt and not for_model:
            raise InvalidOption("prompt and pattern each choose passages: give only one of them.")
        quoter = Quoter(layout, document.outline)
        return quote_matches(quoter, options.pattern, sections, options.start_index, size)
    if options.prompt:
        quoter = Quoter(layout, document.outline)
        if not for_model:
            return _for_reader(quoter, options.prompt, scope, size, embed)
        if options.output_schema is None and (
            chosen := _for_model(quoter, options.prompt, scope, embed)
        ):
            return Excerpt(chosen, total)
    content, next_index = window(layout, scope, size)
    return Excerpt(content, total, next_index)


def _from_start(sections: list[Span], options: FetchOptions) -> list[Span]:
    start, last = options.start_index, sections[-1][1]
    if start and start >= last:
        raise InvalidOption(
            f"start_index {start} is past the end: the {'section' if options.section else 'content'}"
            f" ends at {last}. Pass the next_index of the previous piece, or 0."
        )
    return [(max(first, start), end) for first, end in sections if end > start]


def _for_reader(
    quoter: Quoter, prompt: str, scope: list[Span], size: int | None, embed: Embed | None
) -> Excerpt:
    ranked = rank(quoter, prompt, scope, embed)
    content = fill(quoter, ranked, size or PROMPT_BUDGET, generous=False)
    return Excerpt(content or NOTHING_MATCHES[:size], len(quoter.layout.text))


def _for_model(quoter: Quoter, prompt: str, scope: list[Span], embed: Embed | None) -> str:
    """Empty if the model should read everything."""
    if sum(end - start for start, end in scope) <= MODEL_BUDGET:
        return ""
    if not (ranked := rank(quoter, prompt, scope, None)):
        return ""
    ranked = rank(quoter, prompt, scope, embed) if embed else ranked
    return fill(quoter, ranked, MODEL_BUDGET, generous=True)
