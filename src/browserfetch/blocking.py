"""The same pool for code without `async`. It runs on a thread of its own, so Jupyter is fine."""

import atexit
import os
import threading
from functools import partial
from typing import Any, Self

from browserfetch.fetcher import Fetcher
from browserfetch.loops import LoopThread
from browserfetch.policy.rules import Policy
from browserfetch.results import Page, Screenshot, Stats
from browserfetch.settings import Settings


class BlockingFetcher:
    """Takes the arguments of `Fetcher`, and may be used from several threads at once."""

    _thread: LoopThread | None
    _lock: threading.Lock

    def __init__(self, *arguments: Any, **named: Any) -> None:
        self._new_fetcher = partial(Fetcher, *arguments, **named)
        self._reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def fetch(self, url: str, **options: Any) -> Page:
        return self._loop().run(self._fetcher.fetch(url, **options))

    def screenshot(self, url: str, **options: Any) -> Screenshot:
        return self._loop().run(self._fetcher.screenshot(url, **options))

    def ping(self) -> None:
        self._loop().run(self._fetcher.ping())

    def stats(self) -> Stats:
        return self._fetcher.stats()

    def close(self) -> None:
        self._leave_the_parents()
        with self._lock:
            thread, self._thread = self._thread, None
        atexit.unregister(self.close)
        if thread:
            try:
                thread.run(self._fetcher.aclose())
            finally:
                thread.stop()

    def _reset(self) -> None:
        self._fetcher = self._new_fetcher()
        self._thread = None
        self._lock = threading.Lock()
        self._pid = os.getpid()

    def _leave_the_parents(self) -> None:
        """A forked child has neither the thread nor the browser, and must not close them."""
        if self._pid != os.getpid():
            _inherited.append((self._fetcher, self._thread))
            self._reset()

    def _loop(self) -> LoopThread:
        self._leave_the_parents()
        with self._lock:
            if self._thread is None:
                self._thread = LoopThread()
                atexit.register(self.close)
            return self._thread


_inherited: list[object] = []
_shared: list[tuple[Policy, Settings, BlockingFetcher]] = []
_shared_lock = threading.Lock()


def fetch(
    url: str, *, policy: Policy | None = None, settings: Settings | None = None, **options: Any
) -> Page:
    """Reads one page. Calls with the same policy and settings share a browser and a cache."""
    return _shared_fetcher(policy, settings).fetch(url, **options)


def screenshot(
    url: str, *, policy: Policy | None = None, settings: Settings | None = None, **options: Any
) -> Screenshot:
    """Photographs one page, with the browser that `fetch` uses."""
    return _shared_fetcher(policy, settings).screenshot(url, **options)


def _shared_fetcher(policy: Policy | None, settings: Settings | None) -> BlockingFetcher:
    wanted = (policy or Policy(), settings or Settings())
    with _shared_lock:
        for *known, fetcher in _shared:
            if tuple(known) == wanted:
                return fetcher
        _shared.append((*wanted, BlockingFetcher(*wanted)))
        return _shared[-1][2]
