"""A document with what has been worked out from it, so that a later excerpt need not start anew."""

from typing import TYPE_CHECKING

from browserfetch.document.cuts import Span
from browserfetch.document.excerpt.quoting import Quoter
from browserfetch.document.layout import Layout
from browserfetch.document.model import Document

if TYPE_CHECKING:
    from browserfetch.document.excerpt.ranking import Index


class Prepared:
    """It grows with use, and its keeper counts `size`. Threads may share one."""

    def __init__(self, document: Document, media_type: str = "") -> None:
        self.document = document
        self.matches: tuple[object, list[Span]] = (None, [])
        """The last pattern's, for paging through them."""
        self._media_type = media_type
        self._quoter: Quoter | None = None
        self._index: Index | None = None

    @property
    def quoter(self) -> Quoter:
        if self._quoter is None:
            layout = self.document.laid_out(self._media_type)
            self._quoter = Quoter(layout, self.document.outline)
        return self._quoter

    @property
    def layout(self) -> Layout:
        return self.quoter.layout

    @property
    def index(self) -> "Index":
        from browserfetch.document.excerpt.ranking import Index  # The stemmer is slow to import.

        self._index = self._index or Index(self.quoter, self.document.metadata.language)
        return self._index

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds, apart from the document."""
        layout = self._quoter and self._quoter.layout
        places = 40 * len(layout.blocks) + 400 * len(layout.frames) if layout else 0
        places += layout.size if layout and layout is not self.document.layout else 0
        return places + 120 * len(self.matches[1]) + (self._index.size if self._index else 0)
