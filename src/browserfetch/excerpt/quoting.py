"""Sets spans of a document under their headings, in page order."""

from bisect import bisect_right
from dataclasses import dataclass, field

from browserfetch.excerpt.layout import Layout
from browserfetch.excerpt.sections import parents_of
from browserfetch.excerpt.window import Span, joined
from browserfetch.results import Heading, PageWarning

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

    def lead(self, start: int, previous: int | None) -> str:
        """The headings not yet shown, given where the previous span ended."""
        path = self.path(start)
        new = [each for each in path if (previous or 0) <= each.start < start]
        lines = [f"{'#' * each.level} {each.title[:LONGEST_TITLE]}" for each in new]
        if previous is not None and not new and not (path and path[-1].start == start):
            lines = [GAP]
        return "".join(f"{line}\n\n" for line in lines)

    def one(self, span: Span, previous: int | None) -> str:
        return self.lead(span[0], previous) + self.layout.piece(*span).strip("\r\n")

    def quote(self, spans: list[Span]) -> str:
        spans = joined(spans)
        return "\n\n".join(map(self.one, spans, [None, *(end for _, end in spans)]))
