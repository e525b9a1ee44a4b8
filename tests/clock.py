"""The clock of the tests' event loop, so that no test depends on how fast the machine is."""

import asyncio
import math
from contextlib import contextmanager

from checks import eventually

SLOWNESS = 5


class Clock(asyncio.SelectorEventLoop):
    """Every deadline, pause and idle time on the loop follows it. Other processes do not."""

    _skipped = 0.0
    _slow_from = math.inf

    def time(self):
        now = super().time() + self._skipped
        return now - max(0, now - self._slow_from) * (1 - 1 / SLOWNESS)

    def skip(self, seconds):
        """A browser that is being pinged is given up if this is as long as PING_SECONDS."""
        goal = self.time() + max(0, seconds)
        self._skipped = goal - super().time()
        if self._slow_from < goal:
            self._slow_from = goal

    @contextmanager
    def slowed(self, after=0):
        """Lets a busy machine do as much before a deadline as an idle one would."""
        self._slow_from = self.time() + after
        try:
            yield
        finally:
            self.skip(0)
            self._slow_from = math.inf

    async def run_out(self, call, timeout, *, once, left, slow_after=0):
        """The call's result. When `once()` holds, only `left` seconds of its `timeout` remain."""
        with self.slowed(slow_after):
            deadline, task = self.time() + timeout, asyncio.ensure_future(call)
            await eventually(lambda: task.done() or once())
            if not task.done():
                self.skip(deadline - left - self.time())
            return await task
