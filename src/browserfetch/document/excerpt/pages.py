"""Finds a page of a PDF, which is a stretch of the content whether or not a heading starts it."""

import re
from urllib.parse import unquote

from browserfetch.document.excerpt.window import Span
from browserfetch.document.model import Document

# "Page 3", "#page-3", and the fragment that viewers take: "#page=3&zoom=80".
_NAME = re.compile(r"(?:^|&)\[?page[-= ] *0*(\d{1,9})\]?(?:$|&)", re.I)


def page_span(document: Document, name: str) -> Span | None:
    """A paragraph that runs over a page break belongs to both pages."""
    match = _NAME.search(unquote(name).strip().lstrip("# "))
    if not match or (start := document.anchors.get(f"page={match[1]}")) is None:
        return None
    number, content = int(match[1]) + 1, document.content
    end = document.anchors.get(f"page={number}", len(content))
    marker = re.compile(rf"^(?:<p>)?\[Page {number}\]", re.M).search(content, end)
    return start, marker.start() if marker else end
