"""Tells a sorted or filtered view of a list from a page of its own. No I/O.

`/shop/?sort=price` repeats `/shop/` and `/shop/?page=2`, while `/item?id=2` is new. The URL only
decides that a possible view waits until the other pages are done. It is dropped on evidence: the
pages that were kept under the same path already say all that it says.
"""

import re
from urllib.parse import parse_qsl

from browserfetch.crawling.scope import Place, place_of
from browserfetch.document.links import with_targets
from browserfetch.results import Page, document_of

_PAGINATION = re.compile(r"p|pg|paged?|page_?(no|num|number)|offset|start|skip|after|cursor", re.I)
_ARRANGING = re.compile(r"sort|order|filter|facet|^(dir|direction|view|limit|per_?page)$", re.I)
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
_TALLY = re.compile(
    r"(showing |found )?([\d,.–-]+ |of |to ){1,6}(results?|items?|products?|entries)( found)?\.?",
    re.I,
)
"""Such as "Showing 1–12 of 40 results"."""


def may_be_view(link: Place, source: Place) -> bool:
    """Whether a link changes the query of the page that it is on, other than to turn the page."""
    if _list_of(link) != _list_of(source):
        return False
    return any(not _PAGINATION.fullmatch(name) for name, _ in _pairs(link) - _pairs(source))


def refines(link: Place, source: Place) -> bool:
    """Whether a link builds on its page's query, as ?sort=name&colour=red does on ?sort=name."""
    return _list_of(link) == _list_of(source) and bool(_pairs(link) & _pairs(source))


class Views:
    """What the kept pages say, for each path that has been seen with a query."""

    def __init__(self) -> None:
        self._lists: dict[str, tuple[str, set[int]]] = {}

    def add(self, page: Page, place: Place, found: tuple[str, ...]) -> None:
        """`found` holds the URLs that the page added to the crawl."""
        links = (place_of(url) for url in found if "?" in url)
        if place.has_query or any(link and _list_of(link) == _list_of(place) for link in links):
            _, known = self._lists.setdefault(_list_of(place), (place.url, set()))
            known.update(map(hash, _lines(page, place)), [hash(("title", page.title))])

    def original(self, page: Page, place: Place) -> str:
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


def _list_of(place: Place) -> str:
    return place._replace(query="", route=place.route.partition("?")[0]).key


def _pairs(place: Place) -> set[tuple[str, str]]:
    query = f"{place.query.removeprefix('?')}&{place.route.partition('?')[2]}"
    return set(parse_qsl(query, keep_blank_values=True))


def _lines(page: Page, place: Place) -> set[str]:
    """Less what differs between views: the numbers of items, and where the controls lead."""
    own = _list_of(place)

    def relink(target: str, _: bool) -> str:
        to = place_of(target, page.url)
        return "" if to and _list_of(to) == own else target

    lines = with_targets(document_of(page), relink).content.splitlines()
    return {_MARKER.sub("", line).strip() for line in lines} - {""}
