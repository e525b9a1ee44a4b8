"""An event loop on a thread of its own, for callers that have none or one that will not do."""

import asyncio
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


def can_run_browser(loop: asyncio.AbstractEventLoop, platform: str = sys.platform) -> bool:
    """On Windows a selector loop, which Jupyter and some servers choose, has no subprocesses."""
    return platform != "win32" or not isinstance(loop, asyncio.SelectorEventLoop)


class LoopThread:
    def __init__(self) -> None:
        # Not new_event_loop() on Windows, whose policy may be the very one to get away from.
        if sys.platform == "win32":
            self.loop = asyncio.ProactorEventLoop()
        else:
            self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="browserfetch", daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the work must not go on behind the caller's back.

    def stop(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.get_loop().run_forever()
