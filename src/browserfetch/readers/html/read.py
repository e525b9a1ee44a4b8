"""HTML in, a Document out.

source.py     parses the page, and walks it once to build the index
styles.py     marks how each element looks, unless the browser has done so
passes.py     rewrites each kind of element in one markup, and removes what is hidden
removals/     finds the main content, and removes the clutter in it
blocks.py     makes the tree that is left into the blocks of a document
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from browserfetch.document.blocks import Block
from browserfetch.document.characters import visible
from browserfetch.document.model import Document, PageWarning
from browserfetch.document.writer import write
from browserfetch.options import Format
from browserfetch.readers.html import pagination, styles, tree, walls, withheld
from browserfetch.readers.html.blocks import Walk
from browserfetch.readers.html.css.sheets import Downloaded
from browserfetch.readers.html.elements import fields
from browserfetch.readers.html.elements.tables import captions_in
from browserfetch.readers.html.metadata import metadata_of, resolver_of, subject_of, title_of
from browserfetch.readers.html.passes import normalise
from browserfetch.readers.html.removals.main_content import main_content
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.html.scripts import is_scripted
from browserfetch.readers.html.selection import choose, gather
from browserfetch.readers.html.source import Source, flatten_shadow_roots, forget_annotations
from browserfetch.readers.html.tree import Node
from browserfetch.readers.links import Resolver, unique_links
from browserfetch.readers.sniff import as_text
from browserfetch.support.collector import collector_paused

_CUT = (
    "The page has too many elements, so only its start was read. "
    "Look for a smaller page with the part that you need."
)


@collector_paused()
def to_markdown(html: str | bytes, url: str = "") -> str:
    """The main content of a page as Markdown. `url` makes its links absolute."""
    with closing(_Reading(Source(as_text(html)).take().root, url)) as page:
        withheld.reveal_whole_page(page.root)
        normalise(page.root, has_scripts=page.is_scripted)
        return page.write("markdown", is_pruned=True).content


@collector_paused()
def read_html(
    html: str | Source,
    url: str,
    *,
    format: Format = "markdown",
    main_content: bool = True,
    selector: str | None = None,
    exclude: str | None = None,
    rendered: bool = False,
    sheets: Downloaded | None = None,
    omissions: Omissions | None = None,
) -> Document:
    """Reads a page as the server sent it or, if `rendered`, the browser's snapshot of it.

    `sheets` are those that the page links to. A NOT_RENDERED warning says that scripts would show
    text which is hidden as it stands. `omissions` receives the whole text of all that is left out.
    """
    source = html if isinstance(html, Source) else Source(html)
    if format == "html":
        return _as_html(source.html, url, selector, exclude, rendered)
    parsed = source.take(rendered=rendered, is_exact=bool(selector or exclude))
    omissions = omissions or Omissions()
    with closing(_Reading(parsed.root, url, sheets, rendered)) as page:
        facts = _facts(parsed, url, page.resolve)
        if chosen := choose(page.root, selector, exclude):
            page.root = gather(page.root, chosen)
            tree.walk(page.root)
        samples = [] if rendered or chosen else withheld.samples_of(page.root)
        normalise(page.root, omissions, has_scripts=page.is_scripted or rendered)
        is_whole_page = page.is_scripted and not (chosen or exclude)
        warnings = facts.warnings + withheld.warnings_of(samples, page.root, is_whole_page)
        warnings += pagination.list_warnings(page.root) if page.is_scripted else []
        signs = walls.signs_of(page.root)
        document = page.write(format, is_pruned=main_content and not chosen)
    if not (chosen and document.content):
        warnings += walls.warnings_of(page.title, document, source.html, signs)
    return replace(
        document,
        title=page.title or next((heading.title for heading in document.outline), ""),
        metadata=facts.metadata,
        links=facts.links,
        next_url=facts.next_url,
        warnings=warnings,
        omitted=omissions.entries(),
    )


def read_blocks(
    html: str, url: str, omissions: Omissions | None = None
) -> tuple[list[Block], list[tuple[str, str]]]:
    """All of some HTML that is part of another document, and the address and text of its links."""
    with closing(_Reading(Source(f"<body>{html}").take().root, url)) as page:
        links = list(_links(page.root, page.resolve))
        normalise(page.root, omissions, has_scripts=page.is_scripted)
        fields.write_typed(page.root)
        fields.write_choices(page.root)
        return Walk(page.resolve).blocks_of([page.root]), links


class _Reading:
    """A tree on its way to a document, and what was noted of it before its head was removed."""

    def __init__(
        self, root: Node, url: str, sheets: Downloaded | None = None, rendered: bool = False
    ) -> None:
        self.root, self.title, self._subject = root, title_of(root), subject_of(root)
        self.is_scripted = not rendered and is_scripted(root)
        self.resolve = resolver_of(root, url)
        if not rendered:
            styles.apply_sheets(root, self.resolve, sheets or {}, self.is_scripted)

    def write(self, format: Format, *, is_pruned: bool) -> Document:
        fields.write_typed(self.root)
        scopes = main_content(self.root, self.title, self._subject) if is_pruned else [self.root]
        fields.write_choices(self.root)
        walk = Walk(self.resolve)
        document = write(walk.blocks_of(scopes), format)
        return replace(document, inline_images=walk.inline_images, captions=captions_in(scopes))

    def close(self) -> None:
        tree.close(self.root)


def _facts(parsed: tree.Parsed, url: str, resolve: Resolver) -> Document:
    """All but the content, from the whole page: its head and its navigation too."""
    root, cut = parsed
    next_url = pagination.next_url_of(root, url, resolve)
    warnings = [PageWarning(code="TRUNCATED", message=_CUT)] if cut else []
    return Document(
        "",
        title_of(root),
        metadata_of(root, resolve),
        unique_links(_links(root, resolve)),
        warnings=warnings + pagination.warnings_of(next_url),
        next_url=next_url,
    )


def _links(root: Node, resolve: Resolver) -> Iterator[tuple[str, str]]:
    worded: set[str | None] = {None, "", "#"}  # A later link to the same place adds nothing.
    for link in tree.find(root, "a[href], area[href]"):
        if (reference := link.attrs["href"]) not in worded:
            text = tree.only_text(link) or link.text(separator=" " if _is_card(link) else "")
            text = text.strip()
            if not text and (image := link.css_first("[alt]")):
                text = tree.attribute(image, "alt")
            text = text or tree.attribute(link, "aria-label") or tree.attribute(link, "title")
            if text[:1].isalnum():
                worded.add(reference)
            yield resolve(reference), text


def _is_card(link: Node) -> bool:
    """Whether its parts are set apart by style, so that their words would run together."""
    return any(child.tag in ("div", "p", "br", "span") for child in link.iter())


def _as_html(
    html: str, url: str, selector: str | None, exclude: str | None, rendered: bool
) -> Document:
    root = (parsed := tree.parse_page(html)).root
    if selector and not rendered:
        flatten_shadow_roots(root)
    if rendered:
        fields.empty_secrets(root)
    facts = _facts(parsed, url, resolver_of(root, url))
    chosen = choose(root, selector, exclude)
    if rendered or selector:
        forget_annotations(root)
    markup = "\n".join(node.html or "" for node in chosen) if chosen else root.parser.html or ""
    return replace(facts, content=visible(markup))
