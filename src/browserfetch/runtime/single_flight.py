"""Work that identical calls share, in a task of its own for as long as anybody waits for it."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from browserfetch.errors import BrowserUnavailable
from browserfetch.support.tasks import Tasks

T = TypeVar("T")


@dataclass
class _Call:
    task: asyncio.Task[Any]
    session: object
    deadline: float
    waiters: int = 0


class SingleFlight:
    def __init__(self) -> None:
        self._tasks = Tasks()
        self._calls: dict[Hashable, _Call] = {}

    def deadline_of(self, key: Hashable) -> float | None:
        """Of the work that a call with this key would join, if there is any."""
        call = self._calls.get(key)
        return call.deadline if call and not call.task.done() else None

    async def run(
        self,
        key: Hashable,
        work: Callable[[], Coroutine[Any, Any, T]],
        session: object,
        deadline: float,
    ) -> T:
        """With None as its `key`, the work is shared with nobody."""
        key = object() if key is None else key
        if self.deadline_of(key) is None:
            self._calls[key] = _Call(self._tasks.spawn(work()), session, deadline)
        call = self._calls[key]
        call.waiters += 1
        try:
            await asyncio.wait([call.task])
            if call.task.cancelled():
                raise BrowserUnavailable("The fetcher or session was closed during the fetch.")
            result: T = call.task.result()
            return result
        finally:
            call.waiters -= 1
            if not call.waiters:
                call.task.cancel()
                if self._calls.get(key) is call:
                    del self._calls[key]

    async def cancel(self, session: object) -> None:
        tasks = [call.task for call in self._calls.values() if call.session is session]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)

    async def aclose(self) -> None:
        self._tasks.cancel()
        await self._tasks.join()
