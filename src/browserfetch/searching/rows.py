"""What goes into an index and comes out of it. A `key` is a URL as `crawling.scope` spells it."""

import time
from typing import Literal, NamedTuple

WEEK = 7 * 24 * 3600
MAX_PASSAGES = 2**16
"""Of one page. A passage's id is its page, the first passage of its section, and its number."""
PAGE_SHIFT, SECTION_SHIFT = 32, 16

MIGRATED = "1:"
"""Starts the version of a page whose passages format 1 has cut, so that they are cut again."""
NOTICE, UNSURE = "notice", "unsure"
"""The doubts of a first reading. One with the words of an outage is asked for by the next search.
If it stays the same, or has the text of another page, it is asked for whenever it is stale."""
FAILED = "failed"
"""The doubt of a page that keeps its text, since the last request for it failed."""

State = Literal["read", "in part", "failed", "gone", "left out", "no page"]
"""robots.txt leaves a page out. The last is for a redirect, a duplicate or an image."""


class Entry(NamedTuple):
    """A passage to store. `heading`, `path` and `body` are terms, joined by spaces."""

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
    entries: list[Entry] | None = None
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
