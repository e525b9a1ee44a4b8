"""A file in, a Document out. Whatever its reader cannot make sense of is a damaged file."""

from dataclasses import replace
from importlib import import_module

from browserfetch.document import blocks as b
from browserfetch.document.characters import one_line, visible
from browserfetch.document.html_writer import write_html
from browserfetch.document.model import Document, Metadata, PageWarning
from browserfetch.document.writer import write
from browserfetch.errors import FetchError, TooLarge, UnsupportedContent
from browserfetch.options import Format
from browserfetch.readers.html.blocks import Walk
from browserfetch.readers.html.elements.tables import captions_in
from browserfetch.readers.html.passes import normalise
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.html.source import forget_annotations
from browserfetch.readers.html.tree import Node, attribute, parse_page
from browserfetch.readers.links import Resolver, unique_links
from browserfetch.readers.office.blocks import UNDESCRIBED
from browserfetch.readers.office.kinds import FORMATS, NOTEBOOK
from browserfetch.readers.text import markdown_document

MAX_TAGS = 3_000_000
"""More than a web page may have, since a whole book is read at once."""

_NO_TEXT = "The file has no text. It may hold only pictures."


class Encrypted(Exception):
    """The file cannot be read without a password or a key."""


class File:
    """What a reader is given, and what it finds besides the content."""

    def __init__(self, data: bytes, url: str, format: Format, limit: int) -> None:
        self.data, self.resolve, self.format, self.limit = data, Resolver(url), format, limit
        self.title, self.metadata = "", Metadata()
        self.links: list[tuple[str, str]] = []
        self.warnings: list[PageWarning] = []
        self.omissions = Omissions()

    def link(self, line: b.Line, address: str | None) -> b.Line:
        if not (address and (url := self.resolve(address))):
            return line
        self.links += [(url, b.text_of(line))] * (address[0] != "#")
        return [b.Span("link", line, url)]

    def hide(self, text: str) -> None:
        if text.strip():
            self.omissions.add("hidden", len(text), text)


def read_document(data: bytes, media_type: str, url: str, format: Format, limit: int) -> Document:
    """`limit` is the most bytes that it may unpack to."""
    file = File(data, url, format, limit)
    body = _body(file, media_type)
    if isinstance(body, str):
        document = _from_html(body, file)
    else:
        document = write_html(body) if format == "html" else write(body, format)
    title, links = _first_heading(document) or document.title, unique_links(file.links)
    if media_type == NOTEBOOK and format == "markdown":
        # Its author's Markdown has the title, headings, anchors and links.
        document = markdown_document(document.laid_out(), url)
        title, file.metadata = document.title, document.metadata
        links = list({link.url: link for link in document.links + links}.values())
    if not document.content.replace(f"[Figure: {UNDESCRIBED}]", "").strip():
        file.warnings.append(PageWarning(code="LITTLE_TEXT", message=_NO_TEXT))
    return replace(
        document,
        title=one_line(file.title) or title,
        metadata=file.metadata,
        links=links,
        warnings=file.warnings,
        omitted=file.omissions.entries(),
    )


def _body(file: File, media_type: str) -> list[b.Block] | str:
    """Blocks, or the HTML of a book."""
    name, reader, _ = FORMATS[media_type]
    try:
        if not reader:
            raise Encrypted
        # Each format's libraries load only for a file of it.
        body: list[b.Block] | str = import_module(f"{__package__}.{reader}").read(file)
    except Encrypted:
        raise UnsupportedContent(
            f"The {name} is encrypted. Look for a copy with no password or DRM."
        ) from None
    except (FetchError, ImportError, MemoryError, RecursionError):
        raise
    except Exception as error:  # The libraries have no error of their own for a bad file.
        raise UnsupportedContent(
            f"The {name} is damaged or incomplete, and cannot be read ({type(error).__name__})."
        ) from error
    return body


def parse_html(html: str) -> Node:
    root, cut = parse_page(html, MAX_TAGS)
    if cut:
        raise TooLarge(f"The file has more than {MAX_TAGS // 2:,} paragraphs, cells and the like.")
    return root


def _from_html(html: str, file: File) -> Document:
    root = parse_html(f"<!doctype html><body>{html}")
    if file.format == "html":
        forget_annotations(body := root.css_first("body") or root)
        html = body.inner_html or ""
    file.links.clear()
    for each in root.css("a[href]"):
        file.link([each.text()], attribute(each, "href"))
    normalise(root, None if file.format == "html" else file.omissions)
    document = write(Walk(file.resolve).blocks_of([root]), file.format)
    if file.format == "html":
        return Document(visible(html) if document.content else "", _first_heading(document))
    return replace(document, captions=captions_in([root]))


def _first_heading(document: Document) -> str:
    return next((heading.title for heading in document.outline), "")
