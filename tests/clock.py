"""The clock of the tests' event loop, which a test can put forward in place of waiting."""

import asyncio

from checks import eventually


class Clock(asyncio.SelectorEventLoop):
    """Every deadline, pause and idle time on the loop follows it. Other processes do not."""

    _skipped = 0.0

    def time(self):
        return super().time() + self._skipped

    def skip(self, seconds):
        self._skipped += max(0, seconds)

    async def run_out(self, call, timeout, *, once, left):
        """The call's result. When `once()` holds, only `left` seconds of its `timeout` remain."""
        deadline, task = self.time() + timeout, asyncio.ensure_future(call)
        await eventually(lambda: task.done() or once())
        if not task.done():
            self.skip(deadline - left - self.time())
        return await task
