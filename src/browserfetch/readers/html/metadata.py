"""What a page says about itself: title, base address, description, author and dates."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from browserfetch.document.characters import one_line
from browserfetch.document.model import Metadata
from browserfetch.readers.html.tree import Node, ancestors, attribute, find, find_first
from browserfetch.readers.links import Resolver

MAX_FIELD = 2000

Subject = Literal["product", "article", "other"] | None
"""None for a page that does not present itself as a publication at all."""

_PRODUCTS = {"Product", "ProductGroup"}
_ARTICLES = {"Article", "NewsArticle", "BlogPosting", "Recipe"}
_THREADS = {"DiscussionForumPosting", "SocialMediaPosting", "QAPage"}
_PUBLISHED = (
    "link[rel~=canonical], link[rel~=next], link[rel~=prev], meta[name=generator i], [itemtype], "
    "link[hreflang], meta[name^='twitter:'], meta[property^='twitter:'], meta[name$=verification]"
)
_NAMES = {
    "description": ("description", "og:description", "twitter:description", "dc.description"),
    "author": ("author", "citation_author", "dc.creator", "ld:author", "article:author"),
    "published": (
        "article:published_time",
        "ld:datePublished",
        "datepublished",
        "citation_publication_date",
        "citation_date",
        "dc.date",
        "dcterms.created",
        "date",
    ),
    "modified": (
        "article:modified_time",
        "ld:dateModified",
        "datemodified",
        "og:updated_time",
        "dcterms.modified",
        "last-modified",
    ),
}


def resolver_of(root: Node, url: str) -> Resolver:
    base = find_first(root, "base[href]")
    return Resolver((Resolver(url)(attribute(base, "href")) if base else "") or url)


def title_of(root: Node) -> str:
    titles = (
        node for node in find(root, "title") if all(a.tag != "svg" for a in ancestors(node, 8))
    )
    title = one_line(next((node.text() for node in titles), ""))
    if not title and (shared := find_first(root, "meta[property='og:title']")):
        title = one_line(attribute(shared, "content"))
    return title[:MAX_FIELD]


def metadata_of(root: Node, resolve: Resolver) -> Metadata:
    said: dict[str, str] = {}
    for name, value in (*_meta_elements(root), *_linked_data(root)):
        if name not in said and (value := one_line(value[:MAX_FIELD])):
            said[name] = value
    fields = {
        field: next((said[name] for name in names if name in said), None)
        for field, names in _NAMES.items()
    }
    canonical = find_first(root, "link[rel~=canonical i][href]")
    language = one_line(attribute(root, "lang") or attribute(root, "xml:lang"))[:MAX_FIELD]
    return Metadata(
        **fields,
        language=language or said.get("content-language"),
        canonical_url=resolve(attribute(canonical, "href")) or None if canonical else None,
    )


def subject_of(root: Node) -> Subject:
    """What the page says that it is about. A shop's shelf names no product, or many."""
    things = [(str(kind), thing) for thing in _things(root) for kind in _listed(thing.get("@type"))]
    products = {_names(thing.get("name")) for kind, thing in things if kind in _PRODUCTS}
    count = len(products) or len(find(root, "[itemtype$='schema.org/Product']"))
    shared = find_first(root, "meta[property='og:type']")
    kind = attribute(shared, "content").lower().rpartition(":")[2] if shared else ""
    kinds = {kind for kind, _ in things}
    if "CollectionPage" in kinds:
        return "other"
    if count == 1 or kind in ("product", "product.item", "item"):
        return "product"
    if kinds & _THREADS or find_first(root, "[itemtype$=ForumPosting], [itemtype$=QAPage]"):
        return "other"
    if kind == "article" or kinds & _ARTICLES:
        return "article"
    return "other" if things or find(root, _PUBLISHED) else None


def _meta_elements(root: Node) -> Iterator[tuple[str, str]]:
    for node in find(root, "meta[content]"):
        given = node.attributes
        for key in ("name", "property", "itemprop", "http-equiv"):
            if name := given.get(key):
                yield name.lower(), given["content"] or ""
    for node in find(root, "time[itemprop][datetime]"):
        yield attribute(node, "itemprop").lower(), attribute(node, "datetime")


def _linked_data(root: Node) -> Iterator[tuple[str, str]]:
    for thing in _things(root):
        for key in ("author", "datePublished", "dateModified"):
            yield f"ld:{key}", _names(thing.get(key))


def _things(root: Node) -> Iterator[dict[str, Any]]:
    for script in find(root, "script[type='application/ld+json']"):
        try:
            data = json.loads(script.text(), strict=False)
        except (ValueError, RecursionError):
            continue
        for thing in _objects(data):
            yield from (thing, *_objects(thing.get("@graph")))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(value: Any) -> str:
    names = (each.get("name") if isinstance(each, dict) else each for each in _listed(value))
    return ", ".join(name for name in names if isinstance(name, str))
