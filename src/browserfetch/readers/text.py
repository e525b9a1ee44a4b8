"""Text and Markdown pass through unchanged; Markdown also yields its title, outline and links."""

import re
from collections.abc import Iterator

from browserfetch.document.model import Document
from browserfetch.readers.characters import one_line
from browserfetch.readers.links import Resolver, unique_links
from browserfetch.readers.markdown.outline import front_matter, outline_of, plain, prose_spans
from browserfetch.results import Metadata

_LINK = re.compile(
    r"`[^`\n]++`|\\."
    r"|(?P<image>!?)\[(?P<text>(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]"
    r"\(\s*+(?:<(?P<angled>[^<>\n]*+)>|(?P<target>(?:[^\s()]|\([^\s()]*+\))++))"
    r"|^ {0,3}\[(?P<label>[^\[\]^\n]++)\]:[ \t]*+<?(?P<defined>[^\s>]++)"
    r"|(?P<bare>https?://[^\s<>()\[\]\"`]*[^\s<>()\[\]\"`.,;:!?*'])",
    re.M,
)


def read_text(text: str, url: str, *, markdown: bool) -> Document:
    if not markdown:
        return Document(text)
    outline = outline_of(text)
    head = front_matter(text)
    top = min(outline, key=lambda heading: heading.level, default=None)
    return Document(
        text,
        title=_field(head, "title") or (top.title if top else ""),
        metadata=Metadata(description=_field(head, "description"), author=_field(head, "author")),
        links=unique_links(_links(text, Resolver(url))),
        outline=outline,
    )


def _field(head: str, name: str) -> str | None:
    match = re.search(rf"^{name}:[ \t]*+([^>|\s].*)", head, re.M)
    return one_line(match[1]).strip("\"'") if match else None


def _links(text: str, resolve: Resolver) -> Iterator[tuple[str, str]]:
    from markdown_it.common.utils import unescapeAll  # Slow to import, and HTML has no use for it.

    for start, end in prose_spans(text):
        for match in _LINK.finditer(text, start, end):
            target = match["angled"] or match["target"] or match["defined"] or match["bare"]
            if target and not match["image"]:
                address = match["bare"] or unescapeAll(target)
                yield resolve(address), plain(match["text"] or match["label"] or "")
