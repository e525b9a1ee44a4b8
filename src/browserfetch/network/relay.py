"""Passes bytes between the browser and a server, from the event loop's own callbacks.

Every byte of a rendered page comes through here, so no task wakes and no buffer is filled for it.
What must hold: a broken or refused transfer reaches the browser as a reset. After an ordinary close
a body that ends with its connection would look whole.
"""

import asyncio
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from browserfetch.errors import FetchError
from browserfetch.network.dial import Streams

Check = Callable[[bytes], bytes]
"""Gives what to pass on, or raises a `FetchError` to cut the connection."""

_RESET_ON_CLOSE = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)


async def relay(browser: Streams, server: Streams, outgoing: Check, incoming: Check) -> bool:
    """Runs until either side ends, and says whether that was the server. The caller closes both."""
    ended: asyncio.Future[_Side] = asyncio.get_running_loop().create_future()
    sides = _Side(browser, server, outgoing, ended), _Side(server, browser, incoming, ended)
    for side in sides:
        await side.take_over()
    return await ended is sides[1]


class _Side(asyncio.Protocol):
    """Reads one connection and writes to the other."""

    def __init__(
        self, own: Streams, other: Streams, check: Check, ended: "asyncio.Future[_Side]"
    ) -> None:
        self._reader, self._check, self._ended = own.reader, check, ended
        self._own = cast(asyncio.Transport, own.writer.transport)
        self._other = cast(asyncio.Transport, other.writer.transport)

    async def take_over(self) -> None:
        """Takes the connection from its stream, with what that has read. It never suspends."""
        self._reader.feed_eof()
        try:
            early = await self._reader.read()
        except OSError as error:
            return self.connection_lost(error)
        closed = self._own.is_closing()
        if not closed:
            self._own.set_protocol(self)
            # If the stream has seen the end already, this makes the transport report it again.
            self._own.pause_reading()
            self._own.resume_reading()
        if early:
            self.data_received(early)
        if closed:
            self._end()

    def data_received(self, data: bytes) -> None:
        if self._ended.done():
            return
        try:
            self._other.write(self._check(data))
        except FetchError:
            _reset(self._own)
            self.connection_lost(ConnectionAbortedError())

    def eof_received(self) -> None:
        self._end()  # Browsers never half-close, so the tunnel ends with either direction.

    def connection_lost(self, exc: Exception | None) -> None:
        if exc and not self._ended.done():
            _reset(self._other)
        self._end()

    def pause_writing(self) -> None:
        self._other.pause_reading()

    def resume_writing(self) -> None:
        if not self._ended.done():
            self._other.resume_reading()

    def _end(self) -> None:
        if not self._ended.done():
            self._ended.set_result(self)


def _reset(transport: asyncio.Transport) -> None:
    if not transport.is_closing():
        with suppress(OSError):
            raw = transport.get_extra_info("socket")
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
    transport.abort()
