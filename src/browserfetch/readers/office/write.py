"""The HTML that a reader makes, and the Document that is written from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from html import escape

from browserfetch.document import writer
from browserfetch.document.model import Document
from browserfetch.errors import TooLarge
from browserfetch.options import Format
from browserfetch.readers.characters import one_line, visible
from browserfetch.readers.html.blocks import Walk
from browserfetch.readers.html.data_tables import captions_in
from browserfetch.readers.html.passes import normalise
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.html.tree import attribute, parse_page
from browserfetch.readers.links import Resolver, unique_links
from browserfetch.results import Metadata, PageWarning

MAX_TAGS = 3_000_000
"""More than a web page may have, since a sheet has two for each cell."""

_NO_TEXT = "The file has no text. It may hold only pictures."


class Encrypted(Exception):
    """The file cannot be read without a password or a key."""


@dataclass
class Draft:
    html: str
    title: str = ""
    metadata: Metadata = field(default_factory=Metadata)
    warnings: list[PageWarning] = field(default_factory=list)
    is_plain: bool = False
    """Whether it has no footnotes, formulas or code, and so can be spared the passes."""


def write(draft: Draft, url: str, format: Format) -> Document:
    root, cut = parse_page(f"<!doctype html><body>{draft.html}", MAX_TAGS)
    if cut:
        raise too_many_tags()
    resolve, omissions = Resolver(url), Omissions()
    targets = ((attribute(link, "href"), link.text()) for link in root.css("a[href]"))
    links = unique_links((resolve(to), text) for to, text in targets if to[:1] not in ("", "#"))
    if not draft.is_plain:
        normalise(root, omissions)
    captions = captions_in([root])
    document = writer.write(Walk(resolve).blocks_of([root]), format)
    content, outline = document.content, document.outline
    title = one_line(draft.title) or next((heading.title for heading in outline), "")
    metadata = Metadata(**{name: one_line(value) for name, value in draft.metadata if value})
    warnings = draft.warnings + [PageWarning(code="LITTLE_TEXT", message=_NO_TEXT)] * (not content)
    if format == "html":
        return Document(visible(draft.html), title, metadata, links, warnings=warnings)
    return replace(
        document,
        title=title,
        metadata=metadata,
        links=links,
        warnings=warnings,
        omitted=omissions.entries(),
        captions=captions,
    )


def too_many_tags() -> TooLarge:
    return TooLarge(f"The file has more than {MAX_TAGS // 2:,} paragraphs, cells and the like.")


def lines(text: str) -> str:
    return "<br>".join(escape(text).splitlines())


def paragraph(text: str) -> str:
    return f"<p>{lines(text)}</p>" if text.strip() else ""


def link(html: str, address: str | None) -> str:
    return f'<a href="{escape(address)}">{html}</a>' if address else html


def table(rows: Iterable[Iterable[str]]) -> str:
    """Of cells that are HTML already. The first row is the header."""
    written = ("<tr><td>" + "</td><td>".join(row) + "</td></tr>" for row in rows)
    return f"<table><thead>{next(written, '')}</thead><tbody>{''.join(written)}</tbody></table>"
