"""The matches of a regular expression, with context. RE2 never backtracks."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable

import re2  # type: ignore[import-untyped, unused-ignore]

from browserfetch.document.characters import last_boundary
from browserfetch.document.cuts import Span
from browserfetch.document.excerpt.prepared import Prepared
from browserfetch.document.excerpt.quoting import Excerpt, Quoter
from browserfetch.document.layout import Layout, chained, paragraph
from browserfetch.document.model import PageWarning
from browserfetch.errors import InvalidOption

CONTEXT = 200
MOST_MATCHES = 100_000
SEARCH_SECONDS = 3
LARGEST_PROGRAM = 20_000


def _compile(pattern: str) -> "re2._Regexp":
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        re2.compile(pattern, options)  # As typed, so that a complaint quotes nothing else.
        compiled = re2.compile(f"(?m){pattern}", options)
    except (re2.error, UnicodeError) as error:
        reason = error.args[0]
        raise InvalidOption(
            f"pattern is not valid: {reason.decode() if isinstance(reason, bytes) else error}. "
            "The syntax is RE2's, with no look-around or back-references; "
            "put a backslash before punctuation that you mean literally."
        ) from None
    if compiled.programsize > LARGEST_PROGRAM:
        raise InvalidOption("pattern is too large. Use fewer or smaller {n,m} repeats.")
    return compiled


def _search(text: str, pattern: str, scope: list[Span]) -> list[Span]:
    compiled, found = _compile(pattern), []
    # Each search is linear, but there may be one for every character.
    deadline = time.thread_time() + SEARCH_SECONDS
    for start, end in scope:
        for match in compiled.finditer(text[start:end].encode(errors="replace").decode()):
            if match.end() > match.start():
                found.append((start + match.start(), start + match.end()))
            if len(found) > MOST_MATCHES or time.thread_time() > deadline:
                raise InvalidOption(
                    f"pattern has over {MOST_MATCHES:,} matches or takes over {SEARCH_SECONDS} "
                    "seconds. Make it narrower, or add section."
                )
    return found


def _with_context(quoter: Quoter, match: Span) -> Span:
    """Whole blocks of the match's section where they are near, else whole lines or words."""
    (start, end), text, blocks = match, quoter.layout.text, quoter.layout.blocks
    edges = quoter.starts
    before = min(bisect_left(blocks, start - CONTEXT // 2), bisect_right(blocks, start) - 1)
    after = max(bisect_right(blocks, end + CONTEXT // 2) - 1, bisect_left(blocks, end))
    above, below = bisect_right(edges, start), bisect_left(edges, end)
    first = max([0, *blocks[before : before + 1], *edges[above - 1 : above]])
    last = min([len(text), *blocks[after : after + 1], *edges[below : below + 1]])
    if first < (low := start - CONTEXT):
        first = text.find("\n", low, start) + 1 or text.find(" ", low, start) + 1
        first = first or last_boundary(text, max(0, low - CONTEXT), low)
    if last > (high := end + CONTEXT):
        last = text.rfind("\n", end, high) + 1 or text.rfind(" ", end, high) + 1
        last = last or last_boundary(text, end, high)
    return first, last


def _most_that_fit(most: int, fits: Callable[[int], bool]) -> int:
    """Doubling first, since trying a large number costs more."""
    bound = 1
    while fits(min(bound, most)):
        if bound >= most:
            return most
        bound *= 2
    return bisect_left(range(1, min(bound, most)), True, lo=bound // 2, key=lambda n: not fits(n))


def quote_matches(
    prepared: Prepared, pattern: str, scope: list[Span], start: int, size: int | None
) -> Excerpt:
    quoter, text, key = prepared.quoter, prepared.document.content, (pattern, tuple(scope))
    searched, found = prepared.matches
    if searched != key:
        found = _search(text, pattern, scope)
        prepared.matches = key, found
    first = bisect_left(found, (start, 0))
    if not (left := len(found) - first):
        note = f"[{len(found)} matches, all before start_index]" if found else "[0 matches]"
        return Excerpt(paragraph(note[:size]), len(text))

    def spans(shown: int) -> list[Span]:
        return [_with_context(quoter, match) for match in found[first : first + shown]]

    def count(shown: int) -> Layout:
        total = f"{len(found)} match{'' if len(found) == 1 else 'es'}"
        here = "" if shown == len(found) else f"; {first + 1} to {first + shown} here"
        return paragraph(f"[{total}{here}]\n\n")

    def after(shown: int) -> int | None:
        return found[first + shown][0] if shown < left else None

    def whole(shown: int) -> Excerpt:
        return Excerpt(chained([count(shown), quoter.quote(spans(shown))]), len(text), after(shown))

    if size is None:
        return whole(left)
    if shown := _most_that_fit(
        left, lambda n: len(count(n).text) + quoter.length(spans(n)) <= size
    ):
        return whole(shown)
    piece, end = quoter.squeezed(found[first], size, count(1))
    message = f"The match at {found[first][0]} is longer than max_length allows, and was cut."
    warnings = [PageWarning(code="TRUNCATED", message=message)] if end < found[first][1] else []
    return Excerpt(piece, len(text), after(1), warnings)
