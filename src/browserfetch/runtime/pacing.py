"""The one policy for pacing and retries.

Nothing above or below this tries a request again, so tries never multiply. A call that has begun
its actions is never repeated, since they may have had their effect.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio

from browserfetch.errors import BotCheck, Busy, FetchError, HttpStatus, PageCrashed, Timeout
from browserfetch.network.download import BodyCut, ConnectionDropped

MAX_PAUSE = 120
"""Seconds of Retry-After beyond which a site's URLs fail instead of waiting."""
SHORT_PAUSE = 0.25
BULK_PAUSE = 1.0
BULK_TRIES = 3
"""Attempts in a crawl or batch at a site that answers 429 or 503. Other faults get two."""
MAX_ORIGINS = 10_000


@dataclass
class Bulk:
    """Marks the calls of a crawl or batch.

    Nobody is waiting for one page of it, so each attempt has the whole timeout, pauses do not
    count against that, and more kinds of fault are worth another try. No result is cached.
    """

    interval: float = 0
    """Least seconds between the starts of two fetches from one origin."""
    load_each: bool = False
    """Never reach a page through a running app."""
    wait: Callable[[float], Awaitable[None]] = anyio.sleep
    reads_many: Callable[[str], bool] = lambda origin: True
    """Whether enough of an origin is read to pay for comparing its templates."""


@dataclass
class Attempt:
    deadline: float
    is_first: bool = True
    acted: bool = False
    """Whether the caller's actions have begun to run in the page."""


class Pacer:
    """Keeps a session's requests away from each origin for as long as that origin asks."""

    def __init__(self) -> None:
        self._not_before: dict[str, float] = {}

    async def wait(self, origin: str, deadline: float, bulk: Bulk | None) -> None:
        """Returns when a request to the origin may start. Raises if that is too far off."""
        while (left := self._not_before.get(origin, 0) - anyio.current_time()) > 0:
            if left > (MAX_PAUSE if bulk else deadline - anyio.current_time()):
                message = f"{origin} asks for no requests for {left:,.0f} s. Run again after that."
                raise HttpStatus(message, 429, retry_after=left)
            await (bulk.wait if bulk else anyio.sleep)(left)
        self._not_before.pop(origin, None)
        if bulk and bulk.interval:
            self.hold(origin, bulk.interval)

    def hold(self, origin: str, seconds: float) -> None:
        until = anyio.current_time() + seconds
        self._not_before[origin] = max(until, self._not_before.pop(origin, 0))
        if len(self._not_before) > MAX_ORIGINS:
            del self._not_before[next(iter(self._not_before))]


class Attempts:
    """Hands out the attempts of one call, each when the pacer allows it."""

    def __init__(self, pacer: Pacer, origin: str, timeout: float, bulk: Bulk | None) -> None:
        self._pacer, self._origin, self._timeout, self._bulk = pacer, origin, timeout, bulk
        self._deadline = anyio.current_time() + timeout
        self._made = 0

    async def next(self) -> Attempt:
        await self._pacer.wait(self._origin, self._deadline, self._bulk)
        self._made += 1
        deadline = anyio.current_time() + self._timeout if self._bulk else self._deadline
        return Attempt(deadline, is_first=self._made == 1)

    async def retry(self, failed: Attempt, error: FetchError) -> Attempt:
        """Returns the next attempt if the error is worth one, and otherwise raises the error."""
        if isinstance(error, BotCheck):
            raise error
        limited = isinstance(error, HttpStatus) and error.status in (429, 503)
        asked = error.retry_after if limited and isinstance(error, HttpStatus) else None
        pause = (BULK_PAUSE * self._made if self._bulk else SHORT_PAUSE) if asked is None else asked
        if asked is not None:
            self._pacer.hold(self._origin, asked)
        if self._bulk:
            tries = BULK_TRIES if limited or isinstance(error, Busy) else 2 * _may_pass(error)
        else:
            in_time = pause < failed.deadline - anyio.current_time() - 1
            tries = 2 * (in_time and (limited or isinstance(error, ConnectionDropped | BodyCut)))
        if failed.acted or self._made >= tries:
            raise error
        if limited or isinstance(error, Busy):
            self._pacer.hold(self._origin, pause)
        else:
            await anyio.sleep(SHORT_PAUSE)
        return await self.next()


def _may_pass(error: FetchError) -> bool:
    if isinstance(error, HttpStatus):
        return error.status in (500, 502, 504)
    return isinstance(error, ConnectionDropped | BodyCut | Timeout | PageCrashed)
