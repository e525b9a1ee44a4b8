"""Sets spans of a document under their headings, in page order."""

from bisect import bisect_right
from dataclasses import dataclass, field

from browserfetch.document.cuts import Span, joined
from browserfetch.document.excerpt.sections import parents_of
from browserfetch.document.layout import Layout
from browserfetch.document.model import Heading, PageWarning
from browserfetch.document.syntax import escape

GAP = "[…]"
LONGEST_TITLE = 200


@dataclass(frozen=True)
class Excerpt:
    """`total_length` and `next_index` count characters of the whole content, whatever was taken."""

    content: str
    total_length: int
    next_index: int | None = None
    warnings: list[PageWarning] = field(default_factory=list)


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

    def lead(self, start: int, previous: int | None) -> str:
        """The headings not yet shown, and marks for text left out since the previous span."""
        new = [each for each in self.path(start) if (previous or 0) <= each.start < start]
        lines = [f"{'#' * each.level} {self.escaped(each.title[:LONGEST_TITLE])}" for each in new]
        if self._goes_on(previous):
            lines.insert(0, GAP)
        if self._goes_on(start) and lines[-1:] != [GAP]:
            lines.append(GAP)
        return "".join(f"{line}\n\n" for line in lines)

    def one(self, span: Span, previous: int | None) -> str:
        return self.lead(span[0], previous) + self.layout.piece(*span).strip("\r\n")

    def quote(self, spans: list[Span]) -> str:
        spans = joined(spans)
        ends = [None, *(end for _, end in spans)]
        closing = [GAP] if self._goes_on(ends[-1]) else []
        return "\n\n".join([*map(self.one, spans, ends), *closing])
