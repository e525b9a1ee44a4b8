"""Sets spans of a document under their headings, in page order."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

from browserfetch.document.cuts import Span, cut_out, joined
from browserfetch.document.excerpt.sections import parents_of
from browserfetch.document.layout import Layout, Part, chained, paragraph
from browserfetch.document.model import Heading, PageWarning
from browserfetch.document.outline import LONGEST_TITLE
from browserfetch.document.syntax import escape

GAP = "[…]"

_GAP = paragraph(f"{GAP}\n\n")
_BLANK_LINE = Layout("\n\n")


@dataclass(frozen=True)
class Excerpt:
    """`total_length` and `next_index` count characters of the whole content, whatever was taken."""

    layout: Layout
    total_length: int
    next_index: int | None = None
    warnings: list[PageWarning] = field(default_factory=list)

    @property
    def content(self) -> str:
        return self.layout.text


class Quoter:
    def __init__(self, layout: Layout, outline: list[Heading]) -> None:
        self.layout = layout
        self.outline = outline
        self.starts = [heading.start for heading in outline]
        self._parents = parents_of(outline)

    def path(self, at: int) -> list[Heading]:
        """The headings over an offset, outermost first."""
        path: list[Heading] = []
        index = bisect_right(self.starts, at) - 1 if self.starts and at >= self.starts[0] else None
        while index is not None:
            path.insert(0, self.outline[index])
            index = self._parents[index]
        return path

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
        """That of their quotation, which is quicker to find than its layout."""
        pieces = self._pieces(spans, lambda *at: Layout(self.layout.piece(*at).strip("\r\n")))
        return sum(len(each.text) for each in pieces)

    def squeezed(self, span: Span, size: int, note: Layout | None = None) -> tuple[Layout, int]:
        """As much of a span as fits, and where that ends, after a note or else its headings."""
        lead, room = (note, size // 2) if note else (chained(self._lead(span[0], None)), size // 3)
        lead = lead if len(lead.text) <= room else Layout("")
        piece, end = cut_out(self.layout, *span, size - len(lead.text))
        return chained([lead, piece]), end
