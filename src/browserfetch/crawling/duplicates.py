"""Tells when a page is one that the crawl has already, under another URL. No I/O."""

import hashlib
import re
from typing import Literal, NamedTuple

from browserfetch.crawling.scope import Place, place_of
from browserfetch.crawling.steps import Step
from browserfetch.crawling.views import Views
from browserfetch.document.links import with_targets
from browserfetch.results import Page, document_of
from browserfetch.wholeness import is_whole

_PAGINATION = re.compile(r"[?&](p|page|paged|offset|start)=\d")


class Original(NamedTuple):
    url: str
    by: Literal["address", "canonical", "content", "view"]


class Kept:
    """The pages that a crawl has taken."""

    def __init__(self) -> None:
        self._by_key: dict[str, tuple[str, str]] = {}
        self._by_content: dict[str, str] = {}
        self._whole: set[str] = set()
        self._views = Views()

    def __len__(self) -> int:
        return len(self._by_key)

    def add(self, step: Step, page: Page, place: Place) -> None:
        self._by_key[place.key] = (place.url, step.subject)
        if step.fingerprint:
            self._by_content[step.fingerprint] = place.url
            self._whole.add(place.url)
            self._views.add(page, place, step.found)

    def is_whole(self, url: str) -> bool:
        return url in self._whole

    def has_content(self, fingerprint: str) -> bool:
        return fingerprint in self._by_content

    def html_twin(self, source: Place) -> str | None:
        return next(
            (self._by_key[key][0] for key in source.html_twins if key in self._by_key), None
        )

    def original(self, page: Page, place: Place, fingerprint: str) -> Original | None:
        if place.key in self._by_key:
            return Original(self._by_key[place.key][0], "address")
        named = canonical_of(page, place)
        url, about = self._by_key.get(named.key if named else "", ("", ""))
        if about == subject(page):
            return Original(url, "canonical")
        if fingerprint in self._by_content:
            return Original(self._by_content[fingerprint], "content")
        if fingerprint and (url := self._views.original(page, place)):
            return Original(url, "view")
        return None


def fingerprint(page: Page, place: Place) -> str:
    """Of the content, less the page's own address, which each link to a heading repeats.

    A part of a page has none: two login walls, or two spinners, look alike and are not the same.
    """
    if not page.content or not is_whole(page):
        return ""

    def relink(target: str, _: bool) -> str:
        to = place_of(target, page.url) if "#" in target else None
        return f"#{to.anchor}" if to and to.key == place.key else target

    return _digest(with_targets(document_of(page), relink).content)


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
