"""Looks names up and opens TCP connections. The permit has judged each address before."""

import asyncio
import errno
import itertools
import socket
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import anyio.to_thread

from browserfetch.errors import Busy


class Streams(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    rewrite: Callable[[bytes], bytes] | None = None
    """Set if the streams lead to a proxy that gave no tunnel. All writes must pass through it."""


Resolver = Callable[[str], Awaitable[Sequence[str]] | Sequence[str]]
Dialer = Callable[[str, int], Awaitable[Streams]]

HEAD_START = 0.25
"""Seconds that one address gets before the next is tried beside it (RFC 8305)."""


async def system_resolver(host: str) -> list[str]:
    if f".{host.rstrip('.')}".endswith(".localhost"):
        return ["127.0.0.1", "::1"]  # As browsers do (RFC 6761).
    found = await anyio.to_thread.run_sync(
        lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM),
        abandon_on_cancel=True,
        # A limiter of its own, so that slow names cannot use up the threads that read pages.
        limiter=anyio.CapacityLimiter(1),
    )
    return [str(info[4][0]) for info in found]


async def direct_dialer(host: str, port: int) -> Streams:
    return Streams(*await asyncio.open_connection(host, port, limit=256 * 1024))


async def dial_first(dialer: Dialer, hosts: Sequence[str], port: int) -> tuple[str, Streams]:
    """The first of the addresses to answer and its streams, trying IPv6 and IPv4 by turns."""
    families = [[each for each in hosts if (":" in each) is six] for six in (True, False)]
    families.sort(key=lambda family: hosts[0] not in family)
    waiting = [each for pair in itertools.zip_longest(*families) for each in pair if each]
    attempts: dict[asyncio.Future[Streams], str] = {}
    try:
        while True:
            if waiting:
                host = waiting.pop(0)
                attempts[asyncio.ensure_future(dialer(host, port))] = host
            done, _ = await asyncio.wait(
                attempts, timeout=HEAD_START if waiting else None, return_when="FIRST_COMPLETED"
            )
            for attempt in done:
                host = attempts.pop(attempt)
                if attempt.exception() is None or not (attempts or waiting):
                    return host, attempt.result()
    finally:
        for attempt in attempts:
            attempt.cancel()
            attempt.add_done_callback(_hang_up)


def check_descriptors(error: BaseException) -> None:
    """Raises `Busy` if the error is our own want of descriptors, which says nothing of a site."""
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        raise Busy(
            "The process has too many open files. Try again shortly, or raise the limit "
            "(ulimit -n)."
        ) from None


def _hang_up(attempt: asyncio.Future[Streams]) -> None:
    if not attempt.cancelled() and attempt.exception() is None:
        attempt.result().writer.transport.abort()
