"""Joins the pages' HTML into one text, and counts where each page and heading starts.

In a document with no headings, each page is a section under "## Page 3". Otherwise that would cut
the real sections, so a page starts with the line "[Page 3]".
"""

import re
from typing import NamedTuple

from browserfetch.document import writer
from browserfetch.document.model import Document
from browserfetch.document.outline import Mark, outline_from
from browserfetch.readers.html.blocks import Walk
from browserfetch.readers.html.tree import parse_page
from browserfetch.readers.links import Resolver

_HEADING = re.compile("<h[1-6]>")


class PageHtml(NamedTuple):
    number: int
    body: str
    shared: str
    """The end of the page, from the start of a paragraph that goes on in the next one."""


def write(pages: list[PageHtml], format: str, has_headings: bool) -> Document:
    resolve = Resolver("")
    parts: list[str] = []
    marks: list[Mark] = []
    anchors: dict[str, int] = {}
    length = 0
    for number, body, shared in pages:
        label = f"<p>[Page {number}]</p>" if has_headings else f"<h2>Page {number}</h2>"
        anchors.setdefault(f"page={number}", length)
        for html, is_shared in ((f"{label}\n{body}", False), (shared, True)):
            if not html:
                continue
            if is_shared:
                anchors[f"page={number + 1}"] = length
            root = parse_page(html, max_tags=len(html)).root
            part = writer.write(Walk(resolve).blocks_of([root]), format, soft_breaks=True)
            text, outline = part.content, part.outline
            if format == "html":
                text = html.strip()
                starts = [match.start() for match in _HEADING.finditer(text)]
            else:
                starts = [heading.start for heading in outline]
            marks += (
                Mark(heading.level, heading.title, "", length + start)
                for heading, start in zip(outline, starts, strict=False)
            )
            parts.append(text)
            length += len(text) + 2
    content = "\n\n".join(parts)
    return Document(content, outline=outline_from(marks, len(content)), anchors=anchors)
