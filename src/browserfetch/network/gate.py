"""The wall round the browser: a SOCKS5 listener on loopback that connects only by a permit.

What must hold: a connection is opened, and its bytes pass, only as the permit that the gate has at
that moment allows. A tab's tunnels outlive its fetches, so the permit is asked for each piece. A
broken or refused transfer reaches the browser as a reset, since after an ordinary close a body that
ends with its connection would look whole.
"""

import asyncio
import logging
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from browserfetch.errors import FetchError, Internal, PolicyDenied
from browserfetch.network import socks
from browserfetch.network.dial import Streams, check_descriptors
from browserfetch.network.permit import Permit, Route, guard_ports
from browserfetch.policy.urls import canonical_host
from browserfetch.support.tasks import Tasks

MAX_OPEN_CONNECTIONS = 128
HANDSHAKE_SECONDS = 10

logger = logging.getLogger(__name__)

Check = Callable[[bytes], bytes]
"""Returns the bytes to pass on, or raises a `FetchError` to cut the connection."""

_RESET_ON_CLOSE = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)


class Gate:
    """Each browser context has its own gate, so that a refusal is known to its fetch.

    A gate with no permit connects nowhere.
    """

    def __init__(self, permit: Permit | None = None) -> None:
        self.permit = permit
        self.port = 0
        self._server: asyncio.Server | None = None
        self._tunnels = Tasks()

    @property
    def url(self) -> str:
        return f"socks5://127.0.0.1:{self.port}"

    async def open(self) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", 0))
        except OSError as error:
            check_descriptors(error)
            raise
        self.port = listener.getsockname()[1]
        guard_ports.add(self.port)
        # Starting is split off so that `close` finds the server if this is cancelled.
        self._server = await asyncio.start_server(self._accept, sock=listener, start_serving=False)
        await self._server.start_serving()

    def close(self) -> None:
        """Cuts every connection. It does not await, so a cancellation cannot interrupt it."""
        self.permit = None
        if self._server:
            self._server.close()
            self._server = None
            guard_ports.discard(self.port)
        self._tunnels.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self.permit is None or len(self._tunnels) >= MAX_OPEN_CONNECTIONS:
            writer.transport.abort()
            return
        tunnel = self._tunnels.spawn(self._serve(reader, writer))
        tunnel.add_done_callback(lambda task: _hang_up(writer, task.cancelled()))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            # Without this, a small body waits some 40 ms behind its headers for a delayed ACK.
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                await socks.read_greeting(reader.readexactly)
                writer.write(bytes([socks.VERSION, socks.NO_AUTH]))
                command, host, port = await socks.read_message(reader.readexactly)
        except (OSError, EOFError, socks.ProtocolError):
            return
        try:
            if command != socks.CONNECT or self.permit is None:
                raise PolicyDenied("Only TCP connections of a running fetch are allowed.")
            route, server = await _connect(self.permit, canonical_host(host), port)
        except FetchError as error:
            denied = isinstance(error, PolicyDenied)
            writer.write(socks.message(socks.NOT_ALLOWED if denied else socks.UNREACHABLE))
            return
        try:
            writer.write(socks.message(socks.SUCCEEDED))
            await self._tunnel(Streams(reader, writer), server, route)
        finally:
            server.writer.transport.abort()

    async def _tunnel(self, browser: Streams, server: Streams, route: Route) -> None:
        endpoint = (route.host, route.port)

        def incoming(data: bytes) -> bytes:
            if self.permit is None:
                raise PolicyDenied("No fetch is running.")
            self.permit.count(route, len(data))
            return data

        def outgoing(data: bytes) -> bytes:
            incoming(data)
            try:
                return server.rewrite(data) if server.rewrite else data
            except FetchError as error:
                if self.permit:
                    self.permit.note_failure(endpoint, error)
                raise

        if await _relay(browser, server, outgoing, incoming) and self.permit:
            self.permit.hangups[endpoint] += 1


async def _connect(permit: Permit, host: str, port: int) -> tuple[Route, Streams]:
    """The browser hears only that it failed, so the permit is told why."""
    try:
        return await permit.connect(host, port)
    except FetchError as error:
        permit.note_failure((host, port), error)
        raise
    except Exception as error:
        logger.exception("Connecting to %s met a fault", host)
        fault = Internal(f"Connecting to {host} met a fault ({type(error).__name__}). See the log.")
        permit.note_failure((host, port), fault)
        raise fault from error


def _hang_up(writer: asyncio.StreamWriter, at_once: bool) -> None:
    if at_once:
        writer.transport.abort()
    else:
        writer.close()


async def _relay(browser: Streams, server: Streams, outgoing: Check, incoming: Check) -> bool:
    """Runs until either side ends, and says whether that was the server. The caller closes both."""
    ended: asyncio.Future[_Side] = asyncio.get_running_loop().create_future()
    sides = _Side(browser, server, outgoing, ended), _Side(server, browser, incoming, ended)
    for side in sides:
        await side.take_over()
    return await ended is sides[1]


class _Side(asyncio.Protocol):
    """Reads one connection and writes to the other, from the event loop's own callbacks.

    Every byte of a rendered page comes through here, so no task wakes and no buffer fills for it.
    """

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
