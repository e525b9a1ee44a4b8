"""The same job on a Ray cluster. Actors only fetch: the driver alone knows what is done."""

import asyncio
import itertools
import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from browserfetch.batching.many import (
    Batch,
    BatchOptions,
    Outcome,
    Outcomes,
    Problem,
    Urls,
    Wait,
    shown,
)
from browserfetch.errors import BrowserUnavailable, ConnectionFailed, InvalidOption, PageCrashed
from browserfetch.pipeline.pipeline import Pipeline

MAX_RETRIES = 3
"""Times that a URL is sent again because its actor died."""


class _Fetch:
    """One URL in an actor. It stops at each pause that its site asks for, until the next call."""

    def __init__(self, batch: Batch, url: str) -> None:
        self._pause = asyncio.Future[float]()
        self._over = asyncio.Event()
        self._task = asyncio.create_task(batch.fetch(url, self._wait))

    async def advance(self) -> Outcome | float:
        if self._pause.done():
            self._pause = asyncio.Future()
            self._over.set()
        pause = self._pause
        ends: list[asyncio.Future[Any]] = [self._task, pause]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        return self._task.result() if self._task.done() else pause.result()

    async def _wait(self, seconds: float) -> None:
        self._over.clear()
        self._pause.set_result(seconds)
        await self._over.wait()


class Worker:
    """One actor, with one pool. Its policy is the driver's, whatever its own environment says."""

    def __init__(self, open_session: Callable[[], Pipeline], options: BatchOptions) -> None:
        self._batch = Batch(open_session(), options)
        self._fetches: dict[int, _Fetch] = {}

    async def ready(self) -> None:
        pass

    async def advance(self, ticket: int, url: str) -> Outcome | float:
        """Returns the outcome, or the seconds to wait before calling again for this URL."""
        if ticket not in self._fetches:
            self._fetches[ticket] = _Fetch(self._batch, url)
        reply = await self._fetches[ticket].advance()
        if isinstance(reply, Outcome):
            self._fetches.pop(ticket, None)
        return reply


@dataclass
class _Actor:
    handle: Any
    slots: asyncio.Semaphore
    load: int = 0


class Actors:
    """Gives each URL to the least busy actor. One that waits for its site holds no slot."""

    def __init__(self, handles: list[Any], width: int) -> None:
        self.room = len(handles) * width
        self._actors = [_Actor(each, asyncio.Semaphore(width)) for each in handles]
        self._tickets = itertools.count()

    async def fetch(self, url: str, wait: Wait) -> Outcome:
        actor, ticket = min(self._actors, key=lambda it: it.load), next(self._tickets)
        while True:
            actor.load += 1
            try:
                async with actor.slots:
                    reply: Outcome | float = await actor.handle.advance.remote(ticket, url)
            except RayError as error:
                why = f"Ray lost this URL's worker ({type(error).__name__}). Use --retry-failed."
                reply = Outcome(url=shown(url), error=Problem.of(PageCrashed(why)))
            actor.load -= 1
            if isinstance(reply, Outcome):
                return reply
            await wait(reply)


@asynccontextmanager
async def fetch_on_cluster(
    address: str,
    per_node: int,
    open_session: Callable[[], Pipeline],
    width: int,
    urls: Urls,
    options: BatchOptions,
) -> AsyncIterator[Outcomes]:
    """Each actor calls `open_session` once, and takes `width` URLs at a time."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        raise ConnectionFailed(f"No Ray cluster could be joined at {address}: {error}") from None
    try:
        actors = Actors(await _start_workers(per_node, open_session, options), width)
        async with aclosing(Outcomes(urls, actors.fetch, actors.room)) as outcomes:
            yield outcomes
    finally:
        ray.shutdown()  # The actors end with the job that owns them.


async def _start_workers(per_node: int, *arguments: object) -> list[Any]:
    nodes = [n["NodeID"] for n in ray.nodes() if n["Alive"] and n["Resources"].get("CPU")]  # type: ignore[no-untyped-call]
    if not nodes:
        raise InvalidOption("The Ray cluster has no node with a CPU. Add a worker node.")
    remote: Any = ray.remote(Worker)
    # No CPU is reserved, so the actor of a lost node can always start again on another.
    # But Ray puts an actor that asks for nothing at all on a random node.
    actors = [
        remote.options(
            num_cpus=0,
            memory=2**20,
            max_restarts=-1,
            max_task_retries=MAX_RETRIES,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
        ).remote(*arguments)
        for node in nodes * per_node
    ]
    try:
        for actor in actors:
            await actor.ready.remote()
    except RayError as error:
        raise BrowserUnavailable(
            f"A Ray worker did not start: {str(error).strip().splitlines()[-1]} "
            "Install the same browserfetch on every node."
        ) from None
    return actors
