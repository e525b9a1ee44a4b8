"""What other readers' APIs give of a page's HTML besides its text: tags, images and tidy markup."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from browserfetch.document.characters import one_line, visible
from browserfetch.readers.html import tree
from browserfetch.readers.html.elements.media import image_of
from browserfetch.readers.html.metadata import MAX_FIELD, resolver_of
from browserfetch.readers.html.selection import choose, matches
from browserfetch.readers.html.source import forget_annotations
from browserfetch.readers.html.tree import Node
from browserfetch.readers.links import Resolver

Part = Literal["tags", "images", "html"]

MAX_TAGS = 200

_NOT_CONTENT = "head, script, style, noscript, template:not([shadowrootmode]), link, meta"
_NAVIGATION = "nav, [role=navigation], [role=banner], [role=contentinfo]"
_OUTSKIRTS = ":is(header, footer, aside):not(:is(main, [role=main], article, section) *)"


@dataclass(frozen=True)
class Parts:
    tags: dict[str, str] = field(default_factory=dict)
    """The first value of each `meta` element by its name in lower case, and `favicon`."""
    images: list[str] = field(default_factory=list)
    html: str = ""
    """The body, without scripts and styles, and with absolute addresses."""
    attributes: list[list[str]] = field(default_factory=list)
    """The values for each pair of a selector and an attribute that was asked for."""


def read_markup(
    html: str,
    url: str,
    wanted: Collection[Part],
    *,
    attributes: Iterable[tuple[str, str]],
    selector: str | None,
    exclude: str | None,
    main_content: bool,
) -> Parts:
    """`selector`, `exclude` and `main_content` bear on `html` alone."""
    root = tree.parse_page(html).root
    resolve = resolver_of(root, url)
    forget_annotations(root)
    values = [_values(root, *pair) for pair in attributes]
    tags = _tags(root, resolve) if "tags" in wanted else {}
    images = _images(root, resolve) if "images" in wanted else []
    tidy = _tidy(root, resolve, selector, exclude, main_content) if "html" in wanted else ""
    return Parts(tags, images, tidy, values)


def _values(root: Node, selector: str, name: str) -> list[str]:
    """`id` also finds `data-id`."""
    given = (node.attributes for node in matches(root, "attributes", selector))
    found = (each.get(name.lower()) or each.get(f"data-{name.lower()}") for each in given)
    return [visible(value) for value in found if value]


def _tags(root: Node, resolve: Resolver) -> dict[str, str]:
    tags: dict[str, str] = {}
    if icon := root.css_first("link[rel~=icon i][href]"):
        tags["favicon"] = resolve(tree.attribute(icon, "href"))
    for node in root.css("meta[content]")[:MAX_TAGS]:
        name = tree.attribute(node, "property") or tree.attribute(node, "name")
        value = one_line(tree.attribute(node, "content")[:MAX_FIELD])
        tags.setdefault(one_line(name[:100]).lower(), value)
    return {name: value for name, value in tags.items() if name and value}


def _images(root: Node, resolve: Resolver) -> list[str]:
    shared = root.css("meta[property='og:image'][content], meta[name='twitter:image'][content]")
    found = [image_of(node, resolve)[1] for node in root.css("img")]
    found += [resolve(tree.attribute(node, "poster")) for node in root.css("video[poster]")]
    found += [resolve(tree.attribute(node, "content")) for node in shared]
    return list(dict.fromkeys(filter(None, found)))


def _tidy(
    root: Node, resolve: Resolver, selector: str | None, exclude: str | None, main_content: bool
) -> str:
    """Only landmarks count as navigation: whoever wants HTML will look for elements in it."""
    chosen = choose(root, selector, exclude)
    for scope in chosen or [root]:
        tree.remove_all(scope, _NOT_CONTENT)
        for node in tree.find(scope, "*"):
            for name, value in node.attributes.items():
                if name.startswith("data-bf"):
                    del node.attrs[name]
                elif name in ("href", "src") and value and (address := resolve(value)):
                    node.attrs[name] = address
    if main_content and not chosen:
        for node in tree.find(root, f"{_NAVIGATION}, {_OUTSKIRTS}"):
            if node.css_first("h1, main, [role=main]") is None:
                tree.remove(node, "navigation")
    return visible("\n".join(node.html or "" for node in chosen or [root]))
