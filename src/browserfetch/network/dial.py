"""Looks names up and opens TCP connections. Nothing here judges: the permit has by then."""

import asyncio
import itertools
import socket
from collections.abc import Awaitable, Callable, Sequence

import anyio.to_thread

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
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
    return await asyncio.open_connection(host, port, limit=256 * 1024)


async def dial_first(dialer: Dialer, hosts: Sequence[str], port: int) -> Streams:
    """The first of the addresses to answer, trying IPv6 and IPv4 by turns."""
    families = [[each for each in hosts if (":" in each) is six] for six in (True, False)]
    families.sort(key=lambda family: hosts[0] not in family)
    waiting = [each for pair in itertools.zip_longest(*families) for each in pair if each]
    attempts: set[asyncio.Future[Streams]] = set()
    try:
        while True:
            if waiting:
                attempts.add(asyncio.ensure_future(dialer(waiting.pop(0), port)))
            done, _ = await asyncio.wait(
                attempts, timeout=HEAD_START if waiting else None, return_when="FIRST_COMPLETED"
            )
            for attempt in done:
                attempts.remove(attempt)
                if attempt.exception() is None or not (attempts or waiting):
                    return attempt.result()
    finally:
        for attempt in attempts:
            attempt.cancel()
            attempt.add_done_callback(_hang_up)


def _hang_up(attempt: asyncio.Future[Streams]) -> None:
    if not attempt.cancelled() and attempt.exception() is None:
        attempt.result()[1].transport.abort()
