"""The one way in: section, then prompt or pattern, then the window."""

from dataclasses import replace
from typing import TYPE_CHECKING

from browserfetch.document.cuts import Span, window
from browserfetch.document.excerpt.prepared import Prepared
from browserfetch.document.excerpt.quoting import Excerpt
from browserfetch.document.excerpt.sections import anchor_span, anchor_start, find_sections
from browserfetch.document.layout import paragraph
from browserfetch.document.model import Document, PageWarning
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions

if TYPE_CHECKING:
    from browserfetch.document.excerpt.ranking import Embed

__all__ = ["NOTHING_MATCHES", "Prepared", "anchor_start", "take"]

NOTHING_MATCHES = "[No passage matches the prompt. Try other words, or fetch without prompt.]"


def take(
    source: Prepared | Document,
    options: FetchOptions,
    *,
    fragment: str = "",
    embed: "Embed | None" = None,
    for_model: bool = False,
) -> Excerpt:
    """With `for_model`, a prompt takes generously, and a schema takes all that fits.

    `fragment` is a URL's. It chooses a section if no option does, and `next_index` leads past it.
    """
    prepared = source if isinstance(source, Prepared) else Prepared(source)
    if options.prompt and options.pattern and not for_model:
        raise InvalidOption("prompt and pattern each choose passages: give only one of them.")
    excerpt = _take(prepared, options, fragment, embed, for_model)
    is_answered = for_model and (options.prompt or options.output_schema is not None)
    if is_answered and excerpt.next_index is not None:
        message = "The answer rests on this piece only. Raise max_length for the model to read on."
        cut = PageWarning(code="TRUNCATED", message=message)
        return replace(excerpt, warnings=[*excerpt.warnings, cut])
    return excerpt


def _take(
    prepared: Prepared,
    options: FetchOptions,
    fragment: str,
    embed: "Embed | None",
    for_model: bool,
) -> Excerpt:
    document = prepared.document
    total, size = len(document.content), options.max_length
    chooses = options.prompt or options.pattern or options.section or options.start_index
    if not chooses and (span := anchor_span(document, fragment)):
        piece, next_index = window(prepared.layout, [span], size)
        return Excerpt(piece, total, next_index or (span[1] if span[1] < total else None))
    sections = find_sections(document, options.section) if options.section else [(0, total)]
    scope = _from_start(sections, options)
    if (
        not (options.prompt or options.pattern)
        and scope == [(0, total)]
        and total <= (size or total)
    ):
        return Excerpt(prepared.layout, total)
    # A plain window is spared the imports of RE2 and the stemmer.
    if options.pattern:
        from browserfetch.document.excerpt.matches import quote_matches

        return quote_matches(prepared, options.pattern, sections, options.start_index, size)
    if options.prompt:
        from browserfetch.document.excerpt.asking import Asking

        asking = Asking(prepared, options.prompt, scope, options.keywords or "")
        if not for_model:
            return asking.for_reader(size, embed) or Excerpt(
                paragraph(NOTHING_MATCHES[:size]), total
            )
        if options.output_schema is None and (selection := asking.for_model(size, embed)):
            return selection
    piece, next_index = window(prepared.layout, scope, size)
    return Excerpt(piece, total, next_index)


def _from_start(sections: list[Span], options: FetchOptions) -> list[Span]:
    start, last = options.start_index, sections[-1][1]
    if start and start >= last:
        what = "section" if options.section else "content"
        raise InvalidOption(
            f"start_index {start} is past the end: the {what} ends at {last}. "
            "Pass the next_index of the previous piece, or 0."
        )
    return [(max(first, start), end) for first, end in sections if end > start]
