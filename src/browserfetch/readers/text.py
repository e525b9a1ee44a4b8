"""Text and Markdown pass through unchanged; Markdown also yields its title, outline and links."""

import re
from collections.abc import Iterator

from browserfetch.document.characters import one_line
from browserfetch.document.layout import Layout
from browserfetch.document.links import address_of
from browserfetch.document.model import Document, Metadata
from browserfetch.readers.links import MAX_LINK_TEXT, Resolver, unique_links
from browserfetch.readers.markdown import (
    front_matter,
    layout_of,
    links_in,
    outline_of,
    plain_between,
)

_ANCHOR = re.compile(r"""(?<!`)<a (?:name|id)=["']?([^\s"'<>]++)["']? ?/?>(?:</a>)?\r?""")


def read_text(text: str, url: str, *, markdown: bool) -> Document:
    return markdown_document(layout_of(text), url) if markdown else Document(text)


def markdown_document(layout: Layout, url: str) -> Document:
    head, outline = front_matter(layout.text), outline_of(layout)
    top = min(outline, key=lambda heading: heading.level, default=None)
    return Document(
        layout.text,
        title=_field(head, "title") or (top.title if top else ""),
        metadata=Metadata(description=_field(head, "description"), author=_field(head, "author")),
        links=unique_links(links_of(layout, url)),
        outline=outline,
        anchors=_anchors(layout),
        layout=layout,
    )


def links_of(layout: Layout, base: str) -> Iterator[tuple[str, str]]:
    """Each address with its text. What is indented counts too, since in MDX it is no code."""
    text, resolve, links = layout.text, Resolver(base), layout.links[:]
    for part in layout.parts:
        if part.kind == "verbatim" and part.indent:
            links += links_in(text, part.start, part.end)
    for link in sorted(links, key=lambda each: each.start):
        if link.kind in ("link", "reference", "address") and link.target:
            end = min(link.label_end, link.start + 1 + 2 * MAX_LINK_TEXT)
            yield resolve(address_of(link)), plain_between(layout, link.start + 1, end)


def _anchors(layout: Layout) -> dict[str, int]:
    """Authors mark a place with `<a name>`, in its first line or in a paragraph just before it."""
    text, anchors = layout.text, dict[str, int]()
    parts = layout.leaves if "<a " in text else []
    for part, following in zip(parts, [*parts[1:], *parts[-1:]], strict=True):
        is_prose = part.kind in ("paragraph", "label", "heading")
        for anchor in _ANCHOR.finditer(text, part.start, part.end) if is_prose else ():
            is_alone = part.kind != "heading" and anchor.span() == (part.start, part.end)
            anchors.setdefault(anchor[1], following.start if is_alone else part.start)
    return anchors


def _field(head: str, name: str) -> str | None:
    match = re.search(rf"^{name}:[ \t]*+([^>|\s].*)", head, re.M)
    return one_line(match[1]).strip("\"'") if match else None
