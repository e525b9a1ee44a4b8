"""The wall round the browser: a SOCKS5 listener on loopback that connects only by a permit.

What must hold: a connection is opened, and its bytes pass, only as the permit that the gate has at
that moment allows. A tab's tunnels outlive its fetches, so the permit is asked for each piece.
"""

import asyncio
import logging
import socket

from browserfetch.errors import FetchError, Internal, PolicyDenied
from browserfetch.network import socks
from browserfetch.network.dial import Streams, check_descriptors
from browserfetch.network.permit import Permit, Route, guard_ports
from browserfetch.network.relay import relay
from browserfetch.policy.urls import canonical_host
from browserfetch.support.tasks import Tasks

MAX_OPEN_CONNECTIONS = 128
HANDSHAKE_SECONDS = 10

logger = logging.getLogger(__name__)


class Gate:
    """One for each browser context, so a refusal is known to its fetch.

    Without a permit it connects nowhere.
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
        place = (route.host, route.port)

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
                    self.permit.note_failure(place, error)
                raise

        if await relay(browser, server, outgoing, incoming) and self.permit:
            self.permit.hangups[place] += 1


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
