"""The same job on a Ray cluster. Actors only fetch: the driver alone knows what is done."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, closing
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from browserfetch.batching.many import Batch, BatchOptions, Outcome, Outcomes, Problem, Urls, shown
from browserfetch.errors import BrowserUnavailable, ConnectionFailed, InvalidOption, PageCrashed
from browserfetch.pipeline.pipeline import Pipeline

MAX_RETRIES = 3
"""Times that a URL is sent again because its actor died."""


class Worker:
    """One actor, with one pool. Its policy is the driver's, whatever its own environment says."""

    def __init__(self, open_session: Callable[[], Pipeline], options: BatchOptions) -> None:
        self._batch = Batch(open_session(), options)

    async def ready(self) -> None:
        pass

    async def fetch(self, url: str) -> Outcome:
        return await self._batch.fetch(url)


class Cluster:
    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise ConnectionFailed(
                f"No Ray cluster could be joined at {address}: {error}"
            ) from None
        self._free: asyncio.Queue[Any] = asyncio.Queue()

    async def start(
        self, per_node: int, open_session: Callable[[], Pipeline], width: int, options: BatchOptions
    ) -> int:
        """Starts the actors, and returns how many URLs they take at once."""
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
            ).remote(open_session, options)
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
        for actor in actors * width:
            self._free.put_nowait(actor)
        return self._free.qsize()

    async def fetch(self, url: str) -> Outcome:
        actor = await self._free.get()
        try:
            outcome: Outcome = await actor.fetch.remote(url)
        except RayError as error:
            message = f"Ray lost this URL's worker ({type(error).__name__}). Use --retry-failed."
            outcome = Outcome(url=shown(url), error=Problem.of(PageCrashed(message)))
        self._free.put_nowait(actor)
        return outcome

    def close(self) -> None:
        """The actors end with the job that owns them."""
        ray.shutdown()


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
    with closing(Cluster(address)) as cluster:
        room = await cluster.start(per_node, open_session, width, options)
        async with aclosing(Outcomes(urls, cluster.fetch, room)) as outcomes:
            yield outcomes
