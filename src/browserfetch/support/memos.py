"""Room for what is only worth remembering, such as a site's parsed style sheets.

Pure code finds it through `current`. A Fetcher sets that to its own share of `cache_bytes`.
"""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class Memos:
    """Bounded in bytes; the one that was used longest ago goes first."""

    def __init__(self, max_bytes: int) -> None:
        self._kept = LRUCache[Hashable, tuple[Any, int]](max_bytes, lambda entry: entry[1])
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._kept.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            if size <= self._kept.maxsize:
                self._kept[key] = (value, size)

    def during(self, work: Callable[[], T]) -> T:
        token = current.set(self)
        try:
            return work()
        finally:
            current.reset(token)


_WITHOUT_FETCHER = Memos(16 * 1024 * 1024)
"""For `to_markdown`, and for a worker process, which has a memory cap of its own."""
current = ContextVar("memos", default=_WITHOUT_FETCHER)
