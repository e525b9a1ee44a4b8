"""Finds pages of a PDF, which are a stretch of the content whether or not a heading starts it."""

import re
from urllib.parse import unquote

from browserfetch.document.excerpt.window import Span
from browserfetch.document.model import Document

# "Page 3", "Pages 3-9", "#page-3", and the fragment that viewers take: "#page=3&zoom=80".
_NAME = re.compile(r"(?:^|&)\[?pages?[-= ] *0*(\d{1,9})(?: ?[-–] ?(\d{1,9}))?\]?(?:$|&)", re.I)


def pages_named(name: str) -> range | None:
    """The numbers of the pages that a section's name or a fragment asks for."""
    match = _NAME.search(unquote(name).strip().lstrip("# "))
    return (range(int(match[1]), int(match[2] or match[1]) + 1) or None) if match else None


def page_span(document: Document, name: str) -> Span | None:
    """A paragraph that runs over a page break belongs to both pages."""
    pages = pages_named(name)
    if not pages or (start := document.anchors.get(f"page={pages.start}")) is None:
        return None
    number, content = pages.stop, document.content
    end = document.anchors.get(f"page={number}", len(content))
    marker = re.compile(rf"^(?:<p>)?\[Page {number}\]", re.M).search(content, end)
    return start, marker.start() if marker else end
