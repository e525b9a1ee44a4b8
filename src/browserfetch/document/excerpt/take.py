"""The one way in to an excerpt: a section, then a prompt or a pattern, then the window.

A section is found by its heading, its defined term, its anchor or its page, as people type them.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, unquote

from browserfetch.document.cuts import Span, span_around, window
from browserfetch.document.excerpt.quoting import Excerpt, quote_matches
from browserfetch.document.layout import paragraph
from browserfetch.document.model import Document, PageWarning, Prepared
from browserfetch.document.outline import Section, named_entries, page_span
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import FetchOptions
from browserfetch.support.patterns import regex

if TYPE_CHECKING:
    from browserfetch.document.excerpt.query import Embed

NOTHING_MATCHES = "[No passage matches the prompt. Try other words, or fetch without prompt.]"
NEAREST_HEADINGS = 8

_STEP = regex(r"\s+[>›»→]\s+|(?<=\w)>(?=\w)")
_CUT_FOR_MODEL = "The answer rests on this piece only. Raise max_length for the model to read on."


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
    if options.prompt and options.pattern and not for_model:
        raise InvalidOption("prompt and pattern each choose passages: give only one of them.")
    prepared = source if isinstance(source, Prepared) else Prepared(source)
    document, total = prepared.document, len(prepared.document.content)
    chooses = options.prompt or options.pattern or options.section or options.start_index
    if not chooses and (span := anchor_span(document, fragment)):
        piece, next_index = window(prepared.layout, [span], options.max_length)
        excerpt = Excerpt(piece, total, next_index or (span[1] if span[1] < total else None))
    else:
        excerpt = _chosen(prepared, options, embed, for_model)
    is_answered = for_model and (options.prompt or options.output_schema is not None)
    if is_answered and excerpt.next_index is not None:
        cut = PageWarning(code="TRUNCATED", message=_CUT_FOR_MODEL)
        return excerpt._replace(warnings=[*excerpt.warnings, cut])
    return excerpt


def _chosen(
    prepared: Prepared, options: FetchOptions, embed: "Embed | None", for_model: bool
) -> Excerpt:
    document, start, size = prepared.document, options.start_index, options.max_length
    total = len(document.content)
    sections = find_sections(document, options.section) if options.section else [(0, total)]
    if start and start >= (last := sections[-1][1]):
        what = "section" if options.section else "content"
        raise InvalidOption(
            f"start_index {start} is past the end: the {what} ends at {last}. "
            "Pass the next_index of the previous piece, or 0."
        )
    if options.pattern:
        return quote_matches(prepared, options.pattern, sections, start, size)
    scope = [(max(first, start), end) for first, end in sections if end > start]
    if options.prompt:
        from browserfetch.document.excerpt.asking import Asking  # The stemmer is slow to import.

        asking = Asking(prepared, options.prompt, options.keywords or "", scope)
        if not for_model:
            found = asking.for_reader(size, embed)
            return found or Excerpt(paragraph(NOTHING_MATCHES[:size]), total)
        if options.output_schema is None and (found := asking.for_model(size, embed)):
            return found
    if scope == [(0, total)] and total <= (size or total):
        return Excerpt(prepared.layout, total)
    piece, next_index = window(prepared.layout, scope, size)
    return Excerpt(piece, total, next_index)


def anchor_span(document: Document, fragment: str) -> Span | None:
    """The page, section or defined term that a URL fragment names."""
    if page := page_span(document, fragment):
        return page
    return next(iter(_spans(_by_id(document, fragment))), None) if fragment else None


def find_sections(document: Document, name: str) -> list[Span]:
    """Every section that answers to the name, in page order."""
    if page := page_span(document, name):
        return [page]
    headings = _headings(document)
    found = _named(headings, name)
    if not any(_typed(each.title) == _typed(name) for each in found):
        found = _by_id(document, name) or found
    found = found or _by_path(headings, _STEP.split(name)) or _named(named_entries(document), name)
    if not found:
        raise NoMatch(_no_such_section(headings, name))
    return _spans(found)


def anchor_start(document: Document, fragment: str) -> int | None:
    """Where the section that a URL fragment names begins; None if it names none."""
    fragment = fragment.strip().removeprefix("#").partition(":~:")[0]
    names = [fragment]
    if fragment.startswith(("/", "!")):
        # A hash route holds its anchor in `?id=` (docsify) or after a second `#` (Vue Router).
        route, _, inner = fragment.partition("#")
        names += [inner, *parse_qs(route.partition("?")[2]).get("id", [])]
    # A real id goes before the same name made from a title, which the outline alone has.
    known = {each.anchor: each.start for each in reversed(document.outline)} | document.anchors
    folded = {unquote(anchor).casefold(): start for anchor, start in known.items()}
    for name in filter(None, names):
        if (start := known.get(name, known.get(unquote(name)))) is not None:
            return start
        if (start := folded.get(unquote(name).casefold())) is not None:
            return start
    return None


def _headings(document: Document) -> list[Section]:
    """Here an anchor that was made from a title counts too, since the outline shows it."""
    return [Section(it.title, it.anchor, it.start, it.start + it.length) for it in document.outline]


def _by_id(document: Document, name: str) -> list[Section]:
    if (start := anchor_start(document, name)) is None:
        return []
    return [each for each in _headings(document) + named_entries(document) if each.start == start]


def _by_path(headings: list[Section], steps: list[str]) -> list[Section]:
    found = _named(headings, steps[0])
    for step in steps[1:]:
        bodies = [(start + 1, end) for start, end in _spans(found)]
        found = _named([each for each in headings if span_around(bodies, each.start)], step)
    return found


def _named(sections: list[Section], name: str) -> list[Section]:
    """Those that answer to a name in the strictest way that any does."""
    typed, words = _typed(name), _words(unquote(name))
    anchor = unquote(name).strip().removeprefix("#")
    exact: list[Callable[[Section], bool]] = [
        lambda it: name.strip().startswith("#") and it.anchor == anchor,
        lambda it: _typed(it.title) == typed,
        lambda it: it.anchor.casefold() == anchor.casefold(),
    ]
    loose: list[Callable[[Section], bool]] = [
        lambda it: _words(it.title).replace(" ", "") == words.replace(" ", ""),
        lambda it: f"{_typed(it.title)} ".startswith((f"{typed} ", f"{typed}(")),
        lambda it: f" {words} " in f" {_words(it.title)} ",
    ]
    matches = (list(filter(test, sections)) for test in (exact + loose if words else exact))
    return next(filter(None, matches), [])


def _typed(text: str) -> str:
    """Without case, Markdown marks or odd spacing. Punctuation still tells C from C++."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"[`*\\]", "", text).strip().lstrip("#").strip(" \"'“”").split())


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _typed(text)))


def _spans(sections: list[Section]) -> list[Span]:
    """The spans of the sections that are not within another."""
    spans: list[Span] = []
    for _, _, start, end in sections:
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def _no_such_section(headings: list[Section], name: str) -> str:
    import difflib

    if not headings:
        return "This page has no headings, so it has no sections. Use prompt or pattern instead."
    titles = {_typed(heading.title)[:80]: heading.title[:80] for heading in headings}
    last = _typed(_STEP.split(name)[-1])[:80]
    nearest = difflib.get_close_matches(last, titles, NEAREST_HEADINGS, cutoff=0)
    listed = ", ".join(repr(titles[each]) for each in nearest)
    return f"No section is called {name[:200]!r}. The nearest headings are: {listed}."
