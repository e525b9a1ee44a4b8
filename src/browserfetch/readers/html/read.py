"""HTML in, a Document out."""

from collections.abc import Iterator
from dataclasses import replace

from browserfetch.document.model import Document
from browserfetch.document.writer import write
from browserfetch.options import Format
from browserfetch.readers.characters import visible
from browserfetch.readers.html import cloaks, feeds, pagination, styles, tree, walls
from browserfetch.readers.html.blocks import Walk
from browserfetch.readers.html.css.sources import Downloaded
from browserfetch.readers.html.data_tables import captions_in
from browserfetch.readers.html.metadata import metadata_of, resolver_of, subject_of, title_of
from browserfetch.readers.html.passes import normalise
from browserfetch.readers.html.placement import (
    fall_back_on_noscript,
    flatten_shadow_roots,
    forget_annotations,
)
from browserfetch.readers.html.removals.main_content import main_content as find_main_content
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.html.scripts import is_scripted
from browserfetch.readers.html.selection import choose, gather
from browserfetch.readers.html.source import Source, arrange, without_colours
from browserfetch.readers.html.tree import Node
from browserfetch.readers.links import Resolver, unique_links
from browserfetch.readers.sniff import as_text
from browserfetch.results import PageWarning

_CUT = (
    "The page has too many elements, so only its start was read. "
    "Look for a smaller page with the part that you need."
)


def to_markdown(html: str | bytes, url: str = "") -> str:
    """The main content of a page as Markdown. `url` makes its links absolute."""
    return read_html(as_text(html), url).content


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
    if rendered or format == "html" or selector or exclude:
        is_as_sent = format == "html" or selector or exclude
        parsed = tree.parse_page(source.html if is_as_sent else without_colours(source.html))
        if rendered or format == "html":
            if selector and not rendered:
                flatten_shadow_roots(parsed.root)
                forget_annotations(parsed.root)
            tree.walk(parsed.root)
        else:
            arrange(parsed.root)
    else:
        parsed = source.take()
    try:
        return _read(
            parsed, source.html, url, format, main_content, selector, exclude, rendered, sheets,
            omissions or Omissions(),
        )  # fmt: skip
    finally:
        tree.close(parsed.root)


def _read(
    parsed: tree.Parsed,
    html: str,
    url: str,
    format: Format,
    main_content: bool,
    selector: str | None,
    exclude: str | None,
    rendered: bool,
    sheets: Downloaded | None,
    omissions: Omissions,
) -> Document:
    root, cut = parsed
    warnings = [PageWarning(code="TRUNCATED", message=_CUT)] if cut else []
    if not rendered and format != "html" and fall_back_on_noscript(root):
        tree.walk(root)
    resolve = resolver_of(root, url)
    title, metadata = title_of(root), metadata_of(root, resolve)
    subject = subject_of(root)
    links = unique_links(_links(root, resolve))
    next_url = pagination.next_url_of(root, url, resolve)
    warnings += pagination.warnings_of(next_url)
    scripted = not rendered and format != "html" and is_scripted(root)
    if not rendered and format != "html":
        styles.apply_sheets(root, resolve, sheets or {}, scripted)
    chosen = choose(root, selector, exclude)
    if format == "html":
        content = _as_html(root, chosen, rendered)
        return Document(content, title, metadata, links, warnings=warnings, next_url=next_url)

    body = gather(root, chosen) if chosen else root
    if chosen:
        tree.walk(body)
    cloaked = [] if rendered or chosen else cloaks.uncover(root)
    normalise(body, omissions)
    warnings += cloaks.warnings_of(cloaked, body)
    warnings += feeds.warnings_of(body) if scripted else []
    signs = walls.signs_of(body)
    is_pruned = main_content and not chosen
    scopes = find_main_content(body, title, subject) if is_pruned else [body]
    walk = Walk(resolve)
    document = write(walk.blocks_of(scopes), format)
    if not (chosen and document.content):
        warnings += walls.warnings_of(title, document.content, html, signs)
    return replace(
        document,
        title=title or next((heading.title for heading in document.outline), ""),
        metadata=metadata,
        links=links,
        warnings=warnings,
        omitted=omissions.entries(),
        next_url=next_url,
        inline_images=walk.inline_images,
        captions=captions_in(scopes),
    )


def _links(root: Node, resolve: Resolver) -> Iterator[tuple[str, str]]:
    for link in tree.find(root, "a[href], area[href]"):
        given = link.attributes
        if (reference := given["href"]) not in (None, "", "#"):
            text = tree.only_text(link) or link.text(separator=" " if _is_card(link) else "")
            text = text.strip()
            if not text and (image := link.css_first("[alt]")):
                text = tree.attribute(image, "alt")
            yield resolve(reference), text or given.get("aria-label") or given.get("title") or ""


def _is_card(link: Node) -> bool:
    """Whether its parts are set apart by style, so that their words would run together."""
    return any(child.tag in ("div", "p", "br", "span") for child in link.iter())


def _as_html(root: Node, chosen: list[Node], rendered: bool) -> str:
    if rendered:
        forget_annotations(root)
    if chosen:
        return visible("\n".join(node.html or "" for node in chosen))
    return visible(root.parser.html or "")
