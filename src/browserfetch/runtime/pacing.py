"""The one policy for pacing and retries.

Nothing above or below this tries a request again, so tries never multiply. A call that has begun
its actions is never repeated, since they may have had their effect.
"""

import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import anyio

from browserfetch.errors import Busy, FetchError, HttpStatus, PageCrashed, Timeout
from browserfetch.network.download import BodyCut, ConnectionDropped
from browserfetch.policy.urls import Url

T = TypeVar("T")

MAX_PAUSE = 120
"""Seconds of Retry-After beyond which a site's URLs fail instead of waiting."""
SHORT_PAUSE = 0.25
BULK_PAUSE = 1.0
BULK_TRIES = 3
"""For a site that asks for patience. Any other fault gets two."""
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
    on_redirect: Callable[[Url, int], Awaitable[None]] | None = None
    """Told the target and status before a page's own redirect is followed. It may raise."""


@dataclass
class Attempt:
    deadline: float
    is_first: bool = True
    acted: bool = False


class Pacer:
    """Keeps a session's requests away from each origin for as long as it asks."""

    def __init__(self) -> None:
        self._not_before: dict[str, float] = {}

    async def run(
        self,
        origin: str,
        work: Callable[[Attempt], Awaitable[T]],
        timeout: float,
        bulk: Bulk | None,
        may_improve: Callable[[T], bool] = lambda _: False,
        improves_on: Callable[[T, T], bool] = lambda later, earlier: True,
    ) -> T:
        """In bulk, a result that `may_improve` gets a second try too, and the better is kept."""
        deadline = anyio.current_time() + timeout

        async def begin(number: int) -> Attempt:
            await self._turn(origin, deadline, bulk)
            return Attempt(anyio.current_time() + timeout if bulk else deadline, number == 1)

        for number in itertools.count(1):
            attempt = await begin(number)
            try:
                result = await work(attempt)
                break
            except FetchError as error:
                await self._recover(origin, error, attempt, number, bulk)
        if bulk and attempt.is_first and not attempt.acted and may_improve(result):
            with suppress(FetchError):
                if improves_on(later := await work(await begin(2)), result):
                    return later
        return result

    async def _recover(
        self, origin: str, error: FetchError, attempt: Attempt, number: int, bulk: Bulk | None
    ) -> None:
        """Raises the error unless another try is due."""
        limited = isinstance(error, HttpStatus) and error.status in (429, 503)
        asked = error.retry_after if limited and isinstance(error, HttpStatus) else None
        pause = (BULK_PAUSE * number if bulk else SHORT_PAUSE) if asked is None else asked
        if asked is not None:
            self._hold(origin, asked)
        if bulk:
            tries = BULK_TRIES if limited or isinstance(error, Busy) else 2 * _may_pass(error)
        else:
            in_time = pause < attempt.deadline - anyio.current_time() - 1
            tries = 2 * (in_time and (limited or isinstance(error, ConnectionDropped | BodyCut)))
        if attempt.acted or number >= tries:
            raise error
        if limited or isinstance(error, Busy):
            self._hold(origin, pause)
        else:
            await anyio.sleep(SHORT_PAUSE)

    async def _turn(self, origin: str, deadline: float, bulk: Bulk | None) -> None:
        while (left := self._not_before.get(origin, 0) - anyio.current_time()) > 0:
            if left > (MAX_PAUSE if bulk else deadline - anyio.current_time()):
                message = f"{origin} asks for no requests for {left:,.0f} s. Run again after that."
                raise HttpStatus(message, 429, retry_after=left)
            await (bulk.wait if bulk else anyio.sleep)(left)
        self._not_before.pop(origin, None)
        if bulk and bulk.interval:
            self._hold(origin, bulk.interval)

    def _hold(self, origin: str, seconds: float) -> None:
        until = anyio.current_time() + seconds
        self._not_before[origin] = max(until, self._not_before.pop(origin, 0))
        if len(self._not_before) > MAX_ORIGINS:
            del self._not_before[next(iter(self._not_before))]


def _may_pass(error: FetchError) -> bool:
    if isinstance(error, HttpStatus):
        return error.status in (500, 502, 504)
    return isinstance(error, ConnectionDropped | BodyCut | Timeout | PageCrashed)
