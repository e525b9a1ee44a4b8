"""`browserfetch.fetch`, `screenshot` and `convert`: blocking calls that need no Fetcher.

Calls with the same policy and settings share one, with its cache, and only the latest is kept. Its
thread ends with the call. If it has started a browser or a worker, which the next call would have
to start again, the thread ends once they have stopped for being idle.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from browserfetch.client.blocking import BlockingFetcher, run_on
from browserfetch.errors import InvalidOption
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.rules import Policy
from browserfetch.results import Page, Screenshot
from browserfetch.settings import Settings

if TYPE_CHECKING:
    from browserfetch.client.arguments import FetchArguments, ScreenshotArguments


@dataclass(eq=False)
class _Shared:
    key: tuple[Policy, Settings]
    fetcher: BlockingFetcher
    users: int = 0
    timer: threading.Timer | None = None


_lock = threading.Lock()
_open: list[_Shared] = []
"""The shared fetchers. The last is the latest, and the others are still in use."""


def fetch(
    url: str,
    *,
    policy: Policy | None = None,
    settings: Settings | None = None,
    **options: "Unpack[FetchArguments]",
) -> Page:
    """Reads one page."""
    with _shared(policy or Policy(), settings or Settings()) as fetcher:
        return fetcher.fetch(url, **options)


def screenshot(
    url: str,
    *,
    policy: Policy | None = None,
    settings: Settings | None = None,
    **options: "Unpack[ScreenshotArguments]",
) -> Screenshot:
    """Photographs one page."""
    with _shared(policy or Policy(), settings or Settings()) as fetcher:
        return fetcher.screenshot(url, **options)


def convert(
    data: bytes,
    media_type: str | None = None,
    url: str | None = None,
    *,
    settings: Settings | None = None,
    **options: "Unpack[FetchArguments]",
) -> Page:
    """Reads a file's bytes as a fetch would, with no request. `url` makes its links absolute."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InvalidOption("data: give bytes, as from Path(name).read_bytes() or text.encode()")
    with _shared(Policy(), settings or Settings()) as fetcher:
        return run_on(
            fetcher, lambda it: it.convert(bytes(data), media_type or "", url, {**options})
        )


@contextmanager
def _shared(policy: Policy, settings: Settings) -> Iterator[BlockingFetcher]:
    key = (policy, settings)
    with _lock:
        shared = next((each for each in _open if each.key == key), None)
        shared = shared or _Shared(key, BlockingFetcher(*key))
        _open[:] = [*(each for each in _open if each is not shared), shared]
        shared.users += 1
    try:
        yield shared.fetcher
    finally:
        with _lock:
            shared.users -= 1
        _close_unused()


def _close_unused() -> None:
    with _lock:
        latest = _open[-1]
        unused = [each for each in _open if not each.users]
        _open[:] = [each for each in _open if each.users or each is latest]
        for shared in unused:
            if shared.timer:
                shared.timer.cancel()
        if latest in unused:
            unused.remove(latest)
            _pause(latest)
    for shared in unused:
        shared.fetcher.close()


def _pause(shared: _Shared) -> None:
    if run_on(shared.fetcher, Pipeline.can_pause):
        shared.fetcher.close()
    else:
        shared.timer = threading.Timer(shared.key[1].idle_timeout + 1, _close_unused)
        shared.timer.daemon = True
        shared.timer.start()
