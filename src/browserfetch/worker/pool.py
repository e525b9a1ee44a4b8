"""A few reusable worker processes. Cancelling a call kills the process that runs it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar, cast

from browserfetch.worker.child import Reply
from browserfetch.worker.process import Call, Process

P = ParamSpec("P")
T = TypeVar("T")

MAX_WORKERS = 4
WORKER_MEMORY = 1536 * 2**20
IDLE_SECONDS = 60.0


class Workers:
    def __init__(
        self,
        size: int = MAX_WORKERS,
        memory: int = WORKER_MEMORY,
        idle_timeout: float = IDLE_SECONDS,
    ) -> None:
        self._slots = asyncio.Semaphore(size)
        self._memory = memory
        self._idle_timeout = idle_timeout
        self._all: list[Process] = []
        self._idle: list[Process] = []

    async def run(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module-level function in a child process.

        The arguments must pickle, and the result must be data as `wire.py` defines it.
        """
        async with self._slots:
            process, pending = self._submit((function, args, kwargs))
            try:
                reply = await asyncio.wrap_future(pending)
            except BaseException:
                process.kill()
                raise
            self._idle.append(process)
        if reply.error:
            raise reply.error
        return cast(T, reply.value)

    @property
    def are_running(self) -> bool:
        return any(not process.reaped.done() for process in self._all)

    async def aclose(self) -> None:
        """Kill every child and wait until it is gone. A later `run` starts afresh."""
        processes = list(self._all)
        self._idle.clear()
        for process in processes:
            process.kill()
        for process in processes:
            await asyncio.wrap_future(process.reaped)

    def _submit(self, call: Call) -> tuple[Process, Future[Reply]]:
        while self._idle:
            process = self._idle.pop()  # The latest first, so that the others can time out.
            if pending := process.offer(call):
                return process, pending
        process = Process(self._memory, self._idle_timeout)
        pending = process.start(call)
        self._all = [*(each for each in self._all if not each.reaped.done()), process]
        return process, pending
