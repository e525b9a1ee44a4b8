"""Quotes spans of a document under their headings: passages, or the matches of a pattern."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from browserfetch.document.cuts import Span, cut_out, joined, last_boundary
from browserfetch.document.layout import Layout, Part, chained, paragraph
from browserfetch.document.model import Heading, PageWarning, Prepared
from browserfetch.document.outline import LONGEST_TITLE
from browserfetch.document.syntax import escape
from browserfetch.errors import InvalidOption

CONTEXT = 200
MOST_MATCHES = 100_000
SEARCH_SECONDS = 3
LARGEST_PROGRAM = 20_000
GAP = "[…]"

_GAP = paragraph(f"{GAP}\n\n")
_BLANK_LINE = Layout("\n\n")


class Excerpt(NamedTuple):
    """`total_length` and `next_index` count characters of the whole content, whatever was taken."""

    layout: Layout
    total_length: int
    next_index: int | None = None
    warnings: Sequence[PageWarning] = ()

    @property
    def content(self) -> str:
        return self.layout.text


class Quoter:
    def __init__(self, prepared: Prepared) -> None:
        self.layout, self.outline = prepared.layout, prepared.document.outline
        self.starts = [heading.start for heading in self.outline]
        self._paths: list[list[Heading]] = [[]]
        for heading in self.outline:
            self._paths.append(
                [*(it for it in self._paths[-1] if it.level < heading.level), heading]
            )

    def path(self, at: int) -> list[Heading]:
        """The headings over an offset, outermost first."""
        return self._paths[bisect_right(self.starts, at)]

    def escaped(self, title: str) -> str:
        """A title is plain text, so `<Teleport>` must not be quoted as a tag."""
        return escape(title) if self.layout.is_markdown else title

    def _goes_on(self, at: int | None) -> bool:
        """Whether an offset is inside a section, rather than at its edge."""
        if at is None or at in (0, len(self.layout.text)):
            return False
        return self.starts[bisect_right(self.starts, at) - 1] != at if self.starts else True

    def _lead(self, start: int, previous: int | None) -> list[Layout]:
        """The headings not yet shown, and marks for text left out since the previous span."""
        new = [each for each in self.path(start) if (previous or 0) <= each.start < start]
        lines = [_GAP] * self._goes_on(previous)
        for heading in new:
            title = heading.title[:LONGEST_TITLE]
            line = f"{'#' * heading.level} {self.escaped(title)}"
            part = Part("heading", 0, len(line), 0, title, heading.level)
            lines.append(Layout(f"{line}\n\n", [part]))
        return [*lines, _GAP] if self._goes_on(start) and lines[-1:] != [_GAP] else lines

    def _pieces(self, spans: list[Span], piece: Callable[[int, int], Layout]) -> list[Layout]:
        pieces, previous = [], None
        for start, end in joined(spans):
            pieces += [_BLANK_LINE, *self._lead(start, previous), piece(start, end)]
            previous = end
        return pieces[1:] + [_BLANK_LINE, paragraph(GAP)] * self._goes_on(previous)

    def quote(self, spans: list[Span]) -> Layout:
        return chained(self._pieces(spans, lambda *at: self.layout.laid_out_piece(*at).stripped()))

    def length(self, spans: list[Span]) -> int:
        """The length of what `quote` would give, found without making its layout."""
        pieces = self._pieces(spans, lambda *at: Layout(self.layout.piece(*at).strip("\r\n")))
        return sum(len(each.text) for each in pieces)

    def squeezed(self, span: Span, size: int, note: Layout | None = None) -> tuple[Layout, int]:
        """As much of a span as fits, and where that ends, after a note or else its headings."""
        lead, room = (note, size // 2) if note else (chained(self._lead(span[0], None)), size // 3)
        lead = lead if len(lead.text) <= room else Layout("")
        piece, end = cut_out(self.layout, *span, size - len(lead.text))
        return chained([lead, piece]), end


def quote_matches(
    prepared: Prepared, pattern: str, scope: list[Span], start: int, size: int | None
) -> Excerpt:
    """As many matches from `start` on as fit, each with some context."""
    quoter, text, key = Quoter(prepared), prepared.document.content, (pattern, tuple(scope))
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


def _compile(pattern: str) -> Any:
    """RE2 never backtracks."""
    import re2  # type: ignore[import-untyped, unused-ignore]  # It is slow to import.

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
