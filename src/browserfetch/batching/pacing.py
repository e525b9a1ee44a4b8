"""Keeps requests away from a site for as long as it asks, and tries a passing failure again."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from browserfetch.errors import Busy, HttpStatus

T = TypeVar("T")

MAX_TRIES = 3
MAX_PAUSE = 120
"""Seconds of Retry-After beyond which a site's URLs fail instead of waiting."""
FIRST_PAUSE = 1.0


class Pacer:
    def __init__(self) -> None:
        self.interval = 0.0
        """Least seconds between the starts of two requests to one origin."""
        self._not_before: dict[str, float] = {}

    async def run(self, origin: str, request: Callable[[], Awaitable[T]]) -> T:
        tries = 0
        while True:
            await self._turn(origin)
            tries += 1
            try:
                return await request()
            except (HttpStatus, Busy) as error:
                if isinstance(error, HttpStatus) and error.status not in (429, 503):
                    raise
                asked = error.retry_after if isinstance(error, HttpStatus) else None
                if asked is not None or tries < MAX_TRIES:
                    self._hold(origin, FIRST_PAUSE * tries if asked is None else asked)
                if tries == MAX_TRIES:
                    raise

    async def _turn(self, origin: str) -> None:
        while (left := self._not_before.get(origin, 0) - anyio.current_time()) > 0:
            if left > MAX_PAUSE:
                message = f"{origin} asks for no requests for {left:,.0f} s. Run again after that."
                raise HttpStatus(message, 429, retry_after=left)
            await anyio.sleep(left)
        self._not_before.pop(origin, None)
        if self.interval:
            self._hold(origin, self.interval)

    def _hold(self, origin: str, seconds: float) -> None:
        until = anyio.current_time() + seconds
        self._not_before[origin] = max(until, self._not_before.get(origin, 0))
