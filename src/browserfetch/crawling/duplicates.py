"""Tells when a page is one that the crawl has already, under another URL. No I/O."""

import hashlib
import re

from browserfetch.crawling.links import rewrite_links
from browserfetch.crawling.scope import Place, place_of
from browserfetch.results import Page

_PAGINATION = re.compile(r"[?&](p|page|paged|offset|start)=\d")


def fingerprint(page: Page, place: Place) -> str:
    """Of the content, less the page's own address, which each link to a heading repeats."""

    def relink(target: str, _: bool) -> str:
        to = place_of(target, page.url) if "#" in target else None
        return f"#{to.anchor}" if to and to.key == place.key else target

    # Two pages that each failed to load their own data look alike, and are not the same.
    failed = "".join(each.message for each in page.warnings if each.code == "REQUEST_FAILED")
    return _digest(rewrite_links(page.content, relink) + failed)


def subject(page: Page) -> str:
    return _digest(page.outline[0].title if page.outline else page.title)


def canonical_of(page: Page, place: Place) -> Place | None:
    """The other page that this one says it is a copy of, unless that is a well-known mistake."""
    named = place_of(page.metadata.canonical_url or "")
    if named is None or named.key == place.key:
        return None
    # An app has one head for all its routes, and a template may name the section's front page.
    above = named.path.removesuffix("index.html").rstrip("/") + "/"
    is_below = place.path.startswith(above) and place.path not in (above, named.path)
    lost_route = "#" in place.key and "#" not in named.key
    return None if is_below or lost_route or _PAGINATION.search(place.query) else named


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
