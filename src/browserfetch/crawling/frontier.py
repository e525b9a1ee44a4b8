"""The URLs that a crawl knows of, in the order in which it takes them. No I/O."""

from collections import OrderedDict
from typing import NamedTuple

from browserfetch.crawling.scope import Place

MAX_URLS = 200_000
MAX_LINK_LENGTH = 2_000
LAST_TURN = 2


class Entry(NamedTuple):
    place: Place
    depth: int
    from_duplicate: bool = False
    may_be_view: bool = False

    @property
    def turn(self) -> int:
        """What may only repeat other pages comes after them: views, then Markdown sources."""
        return 2 if self.place.html_twins else 1 if self.may_be_view else 0


class Frontier:
    def __init__(self) -> None:
        self.overflowed = False
        self._seen: set[str] = set()
        self._queues: list[OrderedDict[str, Entry]] = [OrderedDict() for _ in range(LAST_TURN + 1)]

    def __len__(self) -> int:
        return sum(map(len, self._queues))

    def add(self, entry: Entry) -> bool:
        """Whether it is new."""
        if (key := entry.place.key) in self._seen:
            return False
        if len(self._seen) >= MAX_URLS or len(entry.place.url) > MAX_LINK_LENGTH:
            self.overflowed = True
            return False
        self._seen.add(key)
        self._queues[entry.turn][key] = entry
        return True

    def strike(self, key: str) -> None:
        """It needs no visit, or no further one."""
        self._seen.add(key)
        for queue in self._queues:
            queue.pop(key, None)

    def take(self, turn: int) -> Entry | None:
        """The next entry of that turn or an earlier one."""
        queue = next(filter(None, self._queues[: turn + 1]), None)
        return queue.popitem(last=False)[1] if queue else None
