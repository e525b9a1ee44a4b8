"""HTML in, a Document out: the passes, in their order."""

from selectolax.lexbor import SelectolaxError

from browserfetch.document import Document
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import Format
from browserfetch.reading import tree
from browserfetch.reading.characters import visible
from browserfetch.reading.links import unique_links
from browserfetch.reading.metadata import metadata_of, resolver_of, title_of
from browserfetch.reading.sniff import as_text
from browserfetch.reading.syntax import Markdown, PlainText
from browserfetch.reading.writer import Writer


def to_markdown(html: str | bytes, url: str = "") -> str:
    """The main content of a page as Markdown. `url` makes its links absolute."""
    return read_html(as_text(html), url).content


def read_html(
    html: str,
    url: str,
    *,
    format: Format = "markdown",
    main_content: bool = True,
    selector: str | None = None,
    exclude: str | None = None,
    rendered: bool = False,
) -> Document:
    root = tree.parse(html)
    resolve = resolver_of(root, url)
    title, metadata = title_of(root), metadata_of(root, resolve)
    links = unique_links((resolve(a.attrs["href"]), a.text()) for a in root.css("a[href]"))
    for node in _select(root, exclude) if exclude else []:
        tree.remove(node)
    scopes = tree.outermost(_select(root, selector)) if selector else [root]
    if not scopes:
        raise NoMatch(f"Nothing on the page matches {selector!r}.")
    if format == "html":
        return Document(visible("\n".join(n.html or "" for n in scopes)), title, metadata, links)
    tree.remove_all(root, "head, script, style, noscript, template, svg, [data-bf~=unseen]")
    if main_content and not selector:
        scopes = [root.css_first("main") or root]
    writer = Writer(PlainText() if format == "text" else Markdown(), resolve)
    content, outline, anchors = writer.sections.finish(writer.write(scopes))
    return Document(content, title, metadata, links, outline, anchors)


def _select(root: tree.Node, selector: str) -> list[tree.Node]:
    try:
        return tree.find(root, selector)
    except SelectolaxError:
        raise InvalidOption(f"{selector!r} is not a CSS selector.") from None
