"""Background tasks with an owner, for work that a caller's cancellation must not interrupt."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import anyio

from browserfetch.errors import FetchError

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Tasks:
    """Unlike a task group, it is not tied to the task that made it.

    A FetchError is an outcome, for whoever awaits the task. Any other error is a fault of ours: it
    is logged, and given to `on_fault` so that the owner can fail the fetch that depends on it.
    """

    def __init__(self, on_fault: Callable[[BaseException], None] | None = None) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        self._on_fault = on_fault

    def __len__(self) -> int:
        return len(self._running)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def join(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def aclose(self) -> None:
        """Cancels them all and waits for their end, even if the caller is being cancelled."""
        self.cancel()
        with anyio.CancelScope(shield=True):
            await self.join()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if error is None or isinstance(error, FetchError):
            return
        # Without its message, which may quote a page or a secret.
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A background task failed with %s:\n%s", type(error).__name__, where)
        if self._on_fault:
            self._on_fault(error)
