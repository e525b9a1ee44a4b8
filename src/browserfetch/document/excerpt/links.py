"""A document whose links are only their text."""

from dataclasses import replace

from browserfetch.document.layout import layout_of
from browserfetch.document.links import unlinked
from browserfetch.document.model import Document


def without_targets(document: Document, *, keep_images: bool = False) -> Document:
    """For Markdown. The outline and anchors count the shorter text, and `links` stays whole."""
    short = unlinked(layout_of(document.content, markdown=True), keep_images=keep_images)
    outline = []
    for heading in document.outline:
        start, end = short.moved(heading.start), short.moved(heading.start + heading.length)
        outline.append(heading.model_copy(update={"start": start, "length": end - start}))
    anchors = {name: short.moved(start) for name, start in document.anchors.items()}
    return replace(document, content=short.text, outline=outline, anchors=anchors)
