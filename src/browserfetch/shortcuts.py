"""`browserfetch.fetch`, `screenshot` and `convert`: blocking calls that need no Fetcher.

Calls with the same policy and settings share one, with its browser and cache. Only the latest is
kept, so a program that varies them piles up neither threads nor browsers.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Unpack

from browserfetch.blocking import BlockingFetcher, run_on
from browserfetch.errors import InvalidOption
from browserfetch.policy.rules import Policy
from browserfetch.results import Page, Screenshot
from browserfetch.settings import Settings

if TYPE_CHECKING:
    from browserfetch.arguments import FetchArguments, ScreenshotArguments

_lock = threading.Lock()
_open: list[tuple[Policy, Settings, BlockingFetcher]] = []
"""The latest comes last. The others are still in use."""
_users = Counter[BlockingFetcher]()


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
    with _lock:
        entry = next((each for each in _open if each[:2] == (policy, settings)), None)
        entry = entry or (policy, settings, BlockingFetcher(policy, settings))
        _open[:] = [*(each for each in _open if each is not entry), entry]
        _users[entry[2]] += 1
    try:
        yield entry[2]
    finally:
        with _lock:
            _users[entry[2]] -= 1
            unused = [each for each in _open[:-1] if not _users[each[2]]]
            for each in unused:
                _open.remove(each)
                del _users[each[2]]
        for *_, fetcher in unused:
            fetcher.close()
