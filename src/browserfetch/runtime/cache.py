"""Pages kept for a while, so that their pieces and excerpts cost no second fetch."""

import sys
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from browserfetch.document.excerpt.prepared import Prepared
from browserfetch.pipeline.album import Album
from browserfetch.results import Page


@dataclass(frozen=True)
class FullPage:
    """A page before any excerpt is taken, with all that has been computed from it."""

    page: Page
    prepared: Prepared
    validators: dict[str, str] = field(default_factory=dict)
    """Request headers that ask the server whether it has changed, if the server can tell."""
    cookies: str = ""
    """A digest of its session's cookies for the site, once it was read."""
    album: Album | None = None
    read_at: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.read_at

    @property
    def size(self) -> int:
        page = self.page
        entries = len(page.links) + len(page.outline) + len(page.anchors) + len(page.omitted)
        pictures = sum(len(each.data) for each in page.images)
        pictures += self.album.size if self.album else 0
        entries += sum(1 + len(each.options) // 4 for each in page.controls) + len(page.captions)
        rows = sum(300 + 2 * len(str(row)) for row in page.data or ())
        held = sys.getsizeof(page.content) + rows
        return held + self.prepared.size + pictures + 600 * entries + 2000


class ResultCache:
    """Bounded in bytes and time; the entry that was used longest ago goes first."""

    def __init__(self, max_bytes: int, seconds: float) -> None:
        self.size = 0
        self._max_bytes, self._seconds = max_bytes, seconds
        self._entries: OrderedDict[tuple[object, str], tuple[FullPage, int]] = OrderedDict()

    def get(self, key: tuple[object, str]) -> FullPage | None:
        """A key is the token of a session, or None, and a digest of the request."""
        if key not in self._entries:
            return None
        full = self._entries[key][0]
        if full.age >= self._seconds:
            self._drop(key)
            return None
        self._entries.move_to_end(key)
        return full

    def put(self, key: tuple[object, str], full: FullPage) -> None:
        for old, (each, _) in list(self._entries.items()):
            if each.age >= self._seconds or old == key:
                self._drop(old)
        if (size := full.size) <= self._max_bytes:
            self._entries[key] = (full, size)
            self.size += size
        while self.size > self._max_bytes:
            self._drop(next(iter(self._entries)))

    def recount(self, key: tuple[object, str], full: FullPage) -> None:
        """An entry grows when an excerpt is taken from it."""
        kept, size = self._entries.get(key, (None, 0))
        if kept is full and full.size != size:
            self.put(key, full)

    def forget(self, session: object) -> None:
        for key in [key for key in self._entries if key[0] is session]:
            self._drop(key)

    def _drop(self, key: tuple[object, str]) -> None:
        self.size -= self._entries.pop(key)[1]
