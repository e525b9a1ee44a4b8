"""Which style sheets a page has, in the order in which they apply."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from browserfetch.readers.html.css.sheet import Layer, Sheet, applies, parse_sheet
from browserfetch.readers.html.tree import Node, attribute, find
from browserfetch.readers.links import Resolver

MAX_CSS = 3_000_000
"""Characters for one page. Sheets past that are not read."""
MAX_SHEETS = 500

_SOURCES = "style, link[href]:is([rel~=stylesheet i], [rel~=preload i][as=style][onload])"


class Linked(NamedTuple):
    """A sheet that was downloaded."""

    url: str
    """Where it was found after redirects, which its imports are relative to."""
    css: str


Downloaded = Mapping[str, Linked]
"""By the address that names them."""


def linked_addresses(root: Node, resolve: Resolver) -> list[str]:
    found = []
    for node in _sources(root):
        if node.tag == "link":
            found.append(resolve(attribute(node, "href")))
        elif "@import" in (css := node.text()):
            found += _imports(css, resolve)
    return [address for address in dict.fromkeys(found) if address]


def imported_addresses(sheet: Linked) -> list[str]:
    return _imports(sheet.css, Resolver(sheet.url))


def sheets_of(root: Node, resolve: Resolver, linked: Downloaded) -> Iterator[tuple[Sheet, Layer]]:
    """Each with the layer that it was imported into. What a sheet imports comes before it."""
    seen: set[str] = set()
    room = MAX_CSS

    def own(css: str, resolve: Resolver, layer: Layer) -> Iterator[tuple[Sheet, Layer]]:
        nonlocal room
        if len(css) <= room:
            room -= len(css)
            sheet = parse_sheet(css)
            if sheet.imports:  # `@layer a, b;` stands before them.
                yield Sheet({}, [], sheet.layers), layer
            for each in sheet.imports:
                yield from named(resolve(each.address), layer + each.layer)
            yield sheet, layer

    def named(address: str, layer: Layer) -> Iterator[tuple[Sheet, Layer]]:
        if address in linked and address not in seen:
            seen.add(address)
            yield from own(linked[address].css, Resolver(linked[address].url), layer)

    for node in _sources(root):
        if node.tag == "link":
            yield from named(resolve(attribute(node, "href")), ())
        else:
            yield from own(node.text(), resolve, ())


def _imports(css: str, resolve: Resolver) -> list[str]:
    if "@import" not in css or len(css) > MAX_CSS:
        return []
    return [resolve(each.address) for each in parse_sheet(css).imports[:MAX_SHEETS]]


def _sources(root: Node) -> Iterator[Node]:
    for node in find(root, _SOURCES)[:MAX_SHEETS]:
        given = node.attributes
        # `media="print" onload="this.media='all'"` only loads a sheet without blocking.
        on_screen = "media" in (given.get("onload") or "") or applies(given.get("media") or "")
        in_use = "disabled" not in given and "alternate" not in (given.get("rel") or "").lower()
        if (
            on_screen
            and in_use
            and (given.get("type") or "text/css").lower().startswith("text/css")
        ):
            yield node
