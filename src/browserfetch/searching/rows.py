"""What goes into an index and comes out of it. A `key` is a URL as `crawling.scope` spells it."""

import time
from typing import Literal, NamedTuple

STALE_SECONDS = 7 * 24 * 3600
MAX_PASSAGES = 2**16
"""Of one page. A passage's id is its page, the first passage of its section, and its number."""
PAGE_SHIFT, SECTION_SHIFT = 32, 16

State = Literal["read", "in part", "failed", "no page"]
"""The last is for a duplicate, a broken link, an image or what robots.txt disallows."""


def is_stale(when: float) -> bool:
    return time.time() - when > STALE_SECONDS


class Entry(NamedTuple):
    """A passage to store. `heading`, `path` and `body` are terms, joined by spaces."""

    url: str
    headings: list[str]
    content: str
    opens_section: bool
    links: float
    """The share of its text that is links, and below, that is code."""
    code: float
    heading: str
    path: str
    body: str


class Lead(NamedTuple):
    """What one link says of a page. `title` is set if it names the whole page."""

    key: str
    url: str
    title: str
    terms: str


class Known(NamedTuple):
    """A start URL. Its pages' keys begin with `prefix`; times are 0 for never."""

    start: str
    url: str
    prefix: str
    listed: float = 0
    """When its start page and sitemaps were last read for a search."""
    unlisted: int = 0
    """Sitemaps that could not be read then."""
    finished: float = 0
    missing: int = 0
    """Pages that the crawl which finished it could not read."""


class Visit(NamedTuple):
    """What became of a URL. With no `entries`, those that the index has of it stay."""

    key: str
    url: str
    state: State
    title: str = ""
    version: str = ""
    entries: list[Entry] | None = None
    leads: list[Lead] | None = None
    language: str = ""
    """That of its `entries`."""

    @property
    def is_gone(self) -> bool:
        return self.state == "no page" and self.entries is not None


class Held(NamedTuple):
    """A URL that has been visited."""

    id: int
    key: str
    url: str
    title: str
    state: State
    read_at: float
    passages: int
    followed: bool
    """Whether its links are among the leads."""
    language: str = ""
    """That in which its terms were stemmed."""
    is_confirmed: bool = True

    @property
    def is_read(self) -> bool:
        return self.state in ("read", "in part")


class Target(NamedTuple):
    """A page that a link or a sitemap names."""

    id: int
    key: str
    url: str
    title: str


class Row(NamedTuple):
    """A stored passage. `headings` is JSON."""

    id: int
    url: str
    headings: str
    content: str
    links: float
    code: float
    heading: str
    path: str
    body: str

    @property
    def opens_section(self) -> bool:
        return self.id % MAX_PASSAGES == (self.id >> SECTION_SHIFT) % MAX_PASSAGES
