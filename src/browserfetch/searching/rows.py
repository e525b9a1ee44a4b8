"""What goes into an index and comes out of it, and how a page becomes such rows. No I/O.

A `key` is a URL as `crawling.scope` spells it.
"""

import json
import re
import time
from bisect import bisect_left, bisect_right
from functools import cache
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import unquote

from browserfetch.crawling.scope import MAX_LINK_LENGTH, PageUrl, Scope, page_url
from browserfetch.document.cuts import Span, chunks_of, past_headings
from browserfetch.document.excerpt.terms import Compounds, all_terms, joined_terms, language_of
from browserfetch.document.links import without_targets
from browserfetch.document.model import Document
from browserfetch.document.outline import sections_of, unnamed_entries
from browserfetch.readers.markdown import plain_between
from browserfetch.results import Page, document_of

WEEK = 7 * 24 * 3600
MAX_PASSAGES = 2**16
"""The most in a page. A passage's id is its page, its section's first passage and its number."""
PAGE_SHIFT, SECTION_SHIFT = 32, 16

MIGRATED = "1:"
"""The prefix of a version from format 1. It has the page's passages cut anew when next read."""
NOTICE, UNSURE = "notice", "unsure"
"""The doubts of a first reading. One with the words of an outage is asked for by the next search.
If it stays the same, or has the text of another page, it is asked for whenever it is stale."""
FAILED = "failed"
"""The doubt of a page that keeps its text, since the last request for it failed."""
PASSAGE = 700
OWN_ENTRY = 250
"""A defined term with no id is a section if its entry is this long."""
AROUND = 160
"""Characters on either side of a link that count as saying where it leads."""

_PARAMETERS = re.compile(r"(?<=\w)\(.*,.*")
_DEEPEST_PATH = 6
_SAYS_NOTHING = re.compile(
    r"\W*(?:next|prev(?:ious)?|up|back|here|(?:read |learn )?more|source|\d*)\W*", re.I
)

State = Literal["read", "in part", "failed", "gone", "left out", "no page"]
"""A URL is "left out" by robots.txt. A redirect, a duplicate or an image is "no page"."""


class Row(NamedTuple):
    """A passage. `heading`, `path` and `body` are terms, joined by spaces."""

    url: str
    headings: list[str]
    content: str
    opens_section: bool
    links: float
    """The share of its text that is links, and below, that is code."""
    code: float
    heading: str = ""
    path: str = ""
    body: str = ""
    id: int = 0
    """Given when it is stored."""

    @classmethod
    def of_columns(cls, id_: int, url: str, headings: str, content: str, *rest: Any) -> Self:
        opens = id_ % MAX_PASSAGES == (id_ >> SECTION_SHIFT) % MAX_PASSAGES
        return cls._make((url, json.loads(headings), content, opens, *rest, id_))


class LinkText(NamedTuple):
    """What one link says of a page. `title` is set if it names the whole page."""

    key: str
    url: str
    title: str
    terms: str


class SiteFacts(NamedTuple):
    """What an index knows of its site. Its pages' keys begin with `prefix`; time 0 is never."""

    url: str
    prefix: str
    home: str = ""
    """The key of the page that the start URL gave. Empty once the site has refused it."""
    siblings: bool = False
    exclude: str = "[]"
    """The patterns of the last `index`, as JSON."""
    excluded: int = 0
    """The pages that they kept out."""
    delay: float = 0
    """The Crawl-delay of robots.txt."""
    lists_due: float = 0
    """When a search is to read the sitemaps again."""
    unlisted: int = 0
    """Sitemaps that could not be read."""
    finished: float = 0
    """When a walk last found no page left to try."""
    running: float = 0
    """When an `index` began that has not ended."""
    is_migrated: bool = False
    """Whether it has pages from format 1, of which it does not know what links to them."""


class Visit(NamedTuple):
    """What became of a URL. With no `entries`, those that the index has of it stay."""

    key: str
    url: str
    state: State
    title: str = ""
    version: str = ""
    entries: list[Row] | None = None
    language: str = ""
    """That of its `entries`."""
    links: list[str] | None = None
    """The keys of the pages that it leads to, if those are known."""
    read_at: float = 0
    fresh_until: float = 0
    access: str = ""
    warnings: str = ""
    doubt: str = ""


class StoredPage(NamedTuple):
    """A URL that has been visited. Its `id` is that of its target."""

    id: int
    key: str
    url: str
    title: str
    state: State
    version: str
    read_at: float
    fresh_until: float
    passages: int
    language: str
    """That in which its terms were stemmed."""
    links: str | None
    """The ids of the targets that it leads to, as JSON."""
    warnings: str
    """Their codes, joined by spaces."""
    doubt: str
    is_confirmed: bool = True
    """Whether it was read under the access that the caller has now."""

    @property
    def digest(self) -> str:
        """Its `Page.version`, whichever format it was stored in."""
        return self.version.removeprefix(MIGRATED)

    @property
    def is_read(self) -> bool:
        return self.state in ("read", "in part")

    @property
    def has_failed(self) -> bool:
        return self.state in ("failed", "in part") or self.doubt == FAILED

    @property
    def has_just_gone(self) -> bool:
        """Whether it was there at the visit before the last."""
        return self.state == "gone" and bool(self.title)

    @property
    def age(self) -> float:
        return time.time() - self.read_at

    def is_fresh(self, ttl: float) -> bool:
        return 0 <= self.age < max(ttl, self.fresh_until - self.read_at)


class Target(NamedTuple):
    """A page that a link or a sitemap names."""

    id: int
    key: str
    url: str
    title: str
    is_listed: bool = False


def language_of_page(page: Page) -> str:
    return language_of(page.content, page.metadata.language)


def entries_of(page: Page) -> list[Row]:
    """Link targets are left out: they would take a sixth of a reply, and answer nothing."""
    document, language = without_targets(document_of(page)), language_of_page(page)
    layout, sections = document.laid_out(), sections_of(document)
    sections += unnamed_entries(layout, sections, OWN_ENTRY)
    links = [(each.start, each.end) for each in layout.links if each.kind == "text"]
    code = [(each.start, each.end) for each in layout.frames if each.fence]
    defined = [part for part in layout.parts if part.kind == "definition"]
    starts, found = [part.start for part in defined], list[Row]()
    for url, headings, content, _, start, end in chunks_of(document, page.url, PASSAGE, sections):
        if start < (body := past_headings(layout, start)) < end:
            content = layout.piece(body, end).strip("\r\n")
        # A term counts as a heading, whether or not it has an id.
        own = defined[bisect_left(starts, start) : bisect_left(starts, end)]
        named = " ".join(all_terms(_name(term.title), language) for term in own)
        opens = not found or found[-1][:2] != (url, headings)
        shares = _share(links, start, end), _share(code, start, end)
        found.append(Row(url, headings, content, opens, *shares, named))
    return with_terms(found, page.title, language)


def _share(spans: list[Span], start: int, end: int) -> float:
    """How much of a stretch of text they cover. They are in order, and do not overlap."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    covered = sum(min(b, end) - max(a, start) for a, b in spans[first : bisect_left(spans, (end,))])
    return covered and round(min(1, covered / (end - start)), 2)


def with_terms(entries: list[Row], title: str, language: str) -> list[Row]:
    """Fills in the terms. `heading` keeps those that it has."""
    bodies = [(each, all_terms(each.content, language)) for each in entries]
    with_parts = Compounds(language, (body for _, body in bodies)).with_parts
    found, heading, path = [], "", ""
    for entry, body in bodies:
        if entry.opens_section:
            *above, own = map(_name, [title, *entry.headings[-_DEEPEST_PATH:]])
            heading, path = (all_terms(it, language) for it in (own, " ".join(above)))
        named = " ".join(dict.fromkeys([heading, entry.heading]))
        named, above_it, body = (with_parts(it.strip()) for it in (named, path, body))
        found.append(entry._replace(heading=named, path=above_it, body=body))
    return found


def _name(title: str) -> str:
    """The title without a signature's parameters: a passage under it is about few of them."""
    return _PARAMETERS.sub("", title[:300])


def link_texts_of(document: Document, base: str, scope: Scope) -> list[LinkText]:
    """Returns the labels of a page's links, and the words around each link of its content."""
    short = without_targets(document).laid_out()
    found = [(link.url, link.text, link.text) for link in document.links]
    found += [
        (target.strip("<>"), plain_between(short, start, end), _around(short.text, start, end))
        for kind, start, _, end, target, *_ in short.links
        if kind == "text"
    ]

    @cache
    def locate(address: str) -> tuple[PageUrl, LinkText] | None:
        place = page_url(address, base)
        return (place, link_text) if place and (link_text := address_text(place, scope)) else None

    language = language_of(document.content, document.metadata.language)
    link_texts: dict[LinkText, None] = {}
    for address, label, words in found:
        # An index links to each page many times, by one anchor after another.
        page, _, fragment = address.partition("#")
        is_route = fragment.startswith(("/", "!"))
        if target := locate(address if is_route else page or base):
            place, link_text = target
            names_page = not (place.anchor if is_route else fragment)
            title = label if names_page and not _SAYS_NOTHING.fullmatch(label) else ""
            said = link_text._replace(title=title, terms=joined_terms(words, language))
            link_texts[link_text] = link_texts[said] = None
    return list(link_texts)


def address_text(place: PageUrl, scope: Scope) -> LinkText | None:
    """What its address says of a page. None if it is no page of the site."""
    if not (place.is_page and scope.admits(place)) or len(place.url) > MAX_LINK_LENGTH:
        return None
    own = unquote(place.path.removeprefix(scope.folder) + place.query + place.route)
    return LinkText(place.key, place.url, "", joined_terms(own))


def _around(text: str, start: int, end: int) -> str:
    """An index has the subject beside the link: `work_mem parameter, [Memory](...)`."""
    before = text[max(0, start - AROUND) : start].rpartition("\n")[2].rpartition(". ")[2]
    after = text[end : end + AROUND].partition("\n")[0].partition(". ")[0]
    return before + text[start : min(end, start + 2 * AROUND)] + after
