"""Pages kept for a while, so that their pieces and excerpts cost no second fetch."""

import sys
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from browserfetch.document.model import Prepared
from browserfetch.network.cookies import BrowserCookie
from browserfetch.policy.rules import Reach
from browserfetch.policy.urls import Url
from browserfetch.results import Image, Page

Key = tuple[object, str]
"""The token of a session, or None, and a digest of the request."""


@dataclass(frozen=True)
class FigureCache:
    """The figures obtained for a page so far, and what a later call needs to obtain more."""

    page: Url
    is_markdown: bool = True
    reach: Reach = Reach.PUBLIC
    cookies: list[BrowserCookie] = field(default_factory=list)
    """The fetch's cookies after it read the page. Requests for figures start from these."""
    inline: dict[str, str] = field(default_factory=dict)
    """Data URIs, by selector."""
    images: dict[str, Image | None] = field(default_factory=dict)
    """By address or selector. None marks an image that proved to be an icon."""

    @property
    def size(self) -> int:
        pictures = sum(len(each.data) for each in self.images.values() if each)
        return pictures + sum(map(len, self.inline.values())) + 600 * len(self.images)


@dataclass(frozen=True)
class Validity:
    """How to tell later whether a page still holds. All is empty unless one response made it."""

    validators: dict[str, str] = field(default_factory=dict)
    """Request headers that ask the server whether it has changed, if the server can tell."""
    digest: str = ""
    """Of the response's body. Give it as the validator "digest" to have that body count as 304."""
    fresh_until: float = 0
    styles: str = ""
    """Stands for its style sheets. As the validator "styles", it must hold too for a 304."""


@dataclass(frozen=True)
class FullPage:
    """A page before any excerpt is taken, with all that has been computed from it."""

    page: Page
    prepared: Prepared
    validity: Validity = field(default_factory=Validity)
    cookies: str = ""
    """A digest of the session's cookies for the site, taken just after the page was read."""
    figures: FigureCache | None = None
    lacks_links: bool = False
    """Whether it is the site's own Markdown, and the navigation in the HTML was not seen."""
    is_local: bool = False
    """Whether it was asked of a host on loopback."""
    read_at: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.read_at

    @property
    def size(self) -> int:
        page = self.page
        entries = len(page.links) + len(page.outline) + len(page.anchors) + len(page.omitted)
        pictures = sum(len(each.data) for each in page.images)
        pictures += self.figures.size if self.figures else 0
        entries += sum(1 + len(each.options) // 4 for each in page.controls) + len(page.captions)
        rows = sum(300 + 2 * len(str(row)) for row in page.data or ())
        held = sys.getsizeof(page.content) + rows
        held += layout.size if (layout := self.prepared.document.layout) else 0
        return held + self.prepared.size + pictures + 600 * entries + 2000


class ResultCache:
    """Bounded in bytes and time; the entry that was used longest ago goes first."""

    def __init__(self, max_bytes: int, seconds: float) -> None:
        self.size = 0
        self._max_bytes, self._seconds = max_bytes, seconds
        self._entries: OrderedDict[Key, tuple[FullPage, int]] = OrderedDict()

    def get(self, key: Key) -> FullPage | None:
        if key not in self._entries:
            return None
        full = self._entries[key][0]
        if full.age >= self._seconds:
            self._drop(key)
            return None
        self._entries.move_to_end(key)
        return full

    def put(self, key: Key, full: FullPage) -> None:
        for old, (each, _) in list(self._entries.items()):
            if each.age >= self._seconds or old == key:
                self._drop(old)
        if (size := full.size) <= self._max_bytes:
            self._entries[key] = (full, size)
            self.size += size
        while self.size > self._max_bytes:
            self._drop(next(iter(self._entries)))

    def recount(self, full: FullPage) -> None:
        """Updates the size of an entry, which grows when an excerpt is taken from it."""
        for key, (kept, size) in self._entries.items():
            if kept is full and full.size != size:
                return self.put(key, full)

    def forget(self, session: object) -> None:
        for key in [key for key in self._entries if key[0] is session]:
            self._drop(key)

    def _drop(self, key: Key) -> None:
        self.size -= self._entries.pop(key)[1]
