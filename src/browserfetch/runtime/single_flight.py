"""Work that identical calls share, in a task of its own for as long as anybody waits for it."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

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
        """The deadline of the work that a call with this key would join, if there is any."""
        call = self._calls.get(key)
        return call.deadline if call and not call.task.done() else None

    @contextmanager
    def join(
        self,
        key: Hashable,
        work: Callable[[], Coroutine[Any, Any, T]],
        session: object,
        deadline: float,
    ) -> Iterator[asyncio.Task[T]]:
        """Yields the task running under `key`, or a new one. A key of None shares with nobody.

        The task is cancelled when the last caller leaves the block.
        """
        key = object() if key is None else key
        if self.deadline_of(key) is None:
            self._calls[key] = _Call(self._tasks.spawn(work()), session, deadline)
        call = self._calls[key]
        call.waiters += 1
        try:
            yield call.task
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
