"""Tells when a page is one that the walk has already, under another URL. No I/O.

That includes a sorted or filtered view of a list: `/shop/?sort=price` repeats `/shop/` and
`/shop/?page=2`, while `/item?id=2` is new. The URL only decides that a possible view waits until
the other pages are done. It is dropped if the pages kept under its path say all that it says.
"""

import re
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl

from browserfetch.crawling.scope import PageUrl, page_url, split
from browserfetch.results import Page, digest, document_of
from browserfetch.wholeness import is_whole, lines_of

_PAGE_NUMBER = re.compile(r"[?&](p|page|paged|offset|start)=\d")
_PAGINATION = re.compile(r"p|pg|paged?|page_?(no|num|number)|offset|start|skip|after|cursor", re.I)
_ARRANGING = re.compile(r"sort|order|filter|facet|^(dir|direction|view|limit|per_?page)$", re.I)
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
_TALLY = re.compile(
    r"(showing |found )?([\d,.–-]+ |of |to ){1,6}(results?|items?|products?|entries)( found)?\.?",
    re.I,
)
"""Such as "Showing 1–12 of 40 results"."""


class Original(NamedTuple):
    url: str
    by: Literal["address", "canonical", "content", "view"]
    has_same_text: bool


class Kept:
    """The pages that a walk has taken."""

    def __init__(self) -> None:
        self._by_key: dict[str, tuple[str, str]] = {}
        """The URL and first heading of each."""
        self._by_content: dict[str, str] = {}
        self._whole: set[str] = set()
        self._lists: dict[str, tuple[str, set[int]]] = {}
        """For each path that has been seen with a query, its first URL and its pages' lines."""
        self._latest = ""

    def __len__(self) -> int:
        return len(self._by_key)

    def original(self, page: Page) -> Original | None:
        place = split(page.url)
        self._latest = _fingerprint(page, place)
        same = self._by_content.get(self._latest)
        if place.key in self._by_key:
            return Original(self._by_key[place.key][0], "address", bool(same))
        named = canonical_of(page, place)
        if named and (kept := self._by_key.get(named.key)) and kept[1] == _subject(page):
            return Original(kept[0], "canonical", bool(same))
        if same:
            return Original(same, "content", True)
        url = self._latest and self._list_shown_by(page, place)
        return Original(url, "view", False) if url else None

    def add(self, page: Page, found: tuple[str, ...]) -> None:
        """Takes the page that `original` was last asked about. `found` has its new links."""
        place = split(page.url)
        self._by_key[place.key] = (place.url, _subject(page))
        if not self._latest:
            return
        self._by_content[self._latest] = place.url
        self._whole.add(place.url)
        links = (page_url(url) for url in found if "?" in url)
        if place.has_query or any(link and _list_of(link) == _list_of(place) for link in links):
            _, known = self._lists.setdefault(_list_of(place), (place.url, set()))
            known.update(map(hash, _lines(page, place)), [hash(("title", page.title))])

    def is_whole(self, url: str) -> bool:
        return url in self._whole

    def html_twin(self, source: PageUrl) -> str | None:
        return next(
            (self._by_key[key][0] for key in source.html_twins if key in self._by_key), None
        )

    def _list_shown_by(self, page: Page, place: PageUrl) -> str:
        """The URL of the list that this page is a view of, if it is one."""
        url, known = self._lists.get(_list_of(place), ("", set()))
        if not url or not place.has_query:
            return ""
        # Two records may differ only in which line follows which, but then their titles do too.
        is_arranged = any(_ARRANGING.search(name) for name, _ in _pairs(place))
        if not is_arranged and hash(("title", page.title)) not in known:
            return ""
        is_new = (
            hash(line) not in known and not _TALLY.fullmatch(line) for line in _lines(page, place)
        )
        return "" if any(is_new) else url


def may_be_view(link: PageUrl, source: PageUrl) -> bool:
    """Whether a link changes the query of the page that it is on, other than to turn the page."""
    if _list_of(link) != _list_of(source):
        return False
    return any(not _PAGINATION.fullmatch(name) for name, _ in _pairs(link) - _pairs(source))


def refines(link: PageUrl, source: PageUrl) -> bool:
    """Whether a link builds on its page's query, as ?sort=name&colour=red does on ?sort=name."""
    return _list_of(link) == _list_of(source) and bool(_pairs(link) & _pairs(source))


def canonical_of(page: Page, place: PageUrl) -> PageUrl | None:
    """The other page that this one says it is a copy of, unless that is a well-known mistake."""
    named = page_url(page.metadata.canonical_url or "")
    if named is None or named.key == place.key:
        return None
    # An app has one head for all its routes, and a template may name the section's front page.
    above = named.path.removesuffix("index.html").rstrip("/") + "/"
    is_below = place.path.startswith(above) and place.path not in (above, named.path)
    lost_route = "#" in place.key and "#" not in named.key
    return None if is_below or lost_route or _PAGE_NUMBER.search(place.query) else named


def _fingerprint(page: Page, place: PageUrl) -> str:
    """A digest of the content, less the page's own address, which each link to a heading repeats.

    A part of a page has none: two login walls, or two spinners, look alike and are not the same.
    """
    if not page.content or not is_whole(page):
        return ""

    def is_own(target: str) -> bool:
        return (
            "#" in target and (to := page_url(target, page.url)) is not None and to.key == place.key
        )

    return digest("\n".join(lines_of(document_of(page), is_own)))


def _subject(page: Page) -> str:
    return digest(page.outline[0].title if page.outline else page.title)


def _list_of(place: PageUrl) -> str:
    return place._replace(query="", route=place.route.partition("?")[0]).key


def _pairs(place: PageUrl) -> set[tuple[str, str]]:
    query = f"{place.query.removeprefix('?')}&{place.route.partition('?')[2]}"
    return set(parse_qsl(query, keep_blank_values=True))


def _lines(page: Page, place: PageUrl) -> set[str]:
    """Leaves out what differs between views: the numbers of items, and where controls lead."""
    own = _list_of(place)

    def is_own(target: str) -> bool:
        return (to := page_url(target, page.url)) is not None and _list_of(to) == own

    lines = lines_of(document_of(page), is_own)
    return {_MARKER.sub("", line).strip() for line in lines} - {""}
