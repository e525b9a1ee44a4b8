"""Results kept for a while, and fetches in flight that identical ones may join."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from browserfetch.errors import BrowserUnavailable
from browserfetch.tasks import Tasks

T = TypeVar("T")


class Cache(Generic[T]):
    """Bounded in bytes and time; the entry that was used longest ago goes first."""

    def __init__(self, max_bytes: int, seconds: float) -> None:
        self.size = 0
        self._max_bytes, self._seconds = max_bytes, seconds
        self._entries: OrderedDict[str, tuple[T, int, float]] = OrderedDict()

    def get(self, key: str) -> T | None:
        if key not in self._entries:
            return None
        value, _, expires = self._entries[key]
        if expires <= time.monotonic():
            self._drop(key)
            return None
        self._entries.move_to_end(key)
        return value

    def put(self, key: str, value: T, size: int) -> None:
        now = time.monotonic()
        for old in [k for k, entry in self._entries.items() if entry[2] <= now or k == key]:
            self._drop(old)
        if size <= self._max_bytes:
            self._entries[key] = (value, size, now + self._seconds)
            self.size += size
        while self.size > self._max_bytes:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: str) -> None:
        self.size -= self._entries.pop(key)[1]


@dataclass
class _Flight(Generic[T]):
    task: asyncio.Task[T]
    passengers: int = 0


class Flights(Generic[T]):
    """Runs work in a task of its own, for as long as anybody waits for it."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._flights: dict[object, _Flight[T]] = {}

    async def join(self, key: object, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        flight = self._flights.get(key)
        if flight is None or flight.task.done():
            flight = self._flights[key] = _Flight(self._tasks.spawn(work()))
        flight.passengers += 1
        try:
            await asyncio.wait([flight.task])
            if flight.task.cancelled():
                raise BrowserUnavailable("The fetcher was closed during the fetch.")
            return flight.task.result()
        finally:
            flight.passengers -= 1
            if not flight.passengers:
                flight.task.cancel()
                if self._flights.get(key) is flight:
                    del self._flights[key]
