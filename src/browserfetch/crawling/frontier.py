"""The URLs that a crawl knows of, in the order in which it takes them. No I/O."""

from collections import OrderedDict
from typing import NamedTuple

from browserfetch.crawling.scope import Place

MAX_URLS = 200_000
MAX_LINK_LENGTH = 2_000


class Entry(NamedTuple):
    place: Place
    depth: int
    from_duplicate: bool = False


class Frontier:
    def __init__(self) -> None:
        self.overflowed = False
        self._seen: set[str] = set()
        self._waiting: OrderedDict[str, Entry] = OrderedDict()
        self._sources: OrderedDict[str, Entry] = OrderedDict()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._sources)

    def add(self, entry: Entry) -> bool:
        """Whether it is new."""
        if (key := entry.place.key) in self._seen:
            return False
        if len(self._seen) >= MAX_URLS or len(entry.place.url) > MAX_LINK_LENGTH:
            self.overflowed = True
            return False
        self._seen.add(key)
        (self._sources if entry.place.html_twins else self._waiting)[key] = entry
        return True

    def strike(self, key: str) -> None:
        """It needs no visit, or no further one."""
        self._seen.add(key)
        self._waiting.pop(key, None)
        self._sources.pop(key, None)

    def take(self, sources: bool) -> Entry | None:
        """Markdown files come last, when it is known which of them are only a page's source."""
        queue = self._waiting or (self._sources if sources else None)
        return queue.popitem(last=False)[1] if queue else None
