"""A small cache, bounded by the size of what it was computed from."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

INDEXED_CHARACTERS = 4_000_000

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Thread-safe. Drops the least recently used, but always keeps the newest."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._size = 0
        self._entries: dict[Hashable, tuple[Value, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if (entry := self._entries.pop(key, None)) is None:
                return None
            self._entries[key] = entry
            return entry[0]

    def put(self, key: Hashable, value: Value, size: int = 1) -> Value:
        with self._lock:
            self._size += size - self._entries.pop(key, (value, 0))[1]
            self._entries[key] = (value, size)
            while self._size > self._capacity and len(self._entries) > 1:
                self._size -= self._entries.pop(next(iter(self._entries)))[1]
        return value

    def compute(self, key: Hashable, size: int, make: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.put(key, make(), size) if value is None else value
