"""The wall: a SOCKS5 listener on loopback that connects only where its permit allows."""

import asyncio
import socket
import struct
import sys
from contextlib import suppress

from browserfetch.errors import FetchError, PolicyDenied
from browserfetch.network import socks
from browserfetch.network.permit import Permit, Route, guard_ports
from browserfetch.policy.urls import canonical_host
from browserfetch.tasks import Tasks

MAX_OPEN_CONNECTIONS = 128
HANDSHAKE_SECONDS = 10
_CHUNK = 256 * 1024
_RESET_ON_CLOSE = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)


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
        listener = socket.create_server(("127.0.0.1", 0))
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
        with suppress(OSError, EOFError, socks.ProtocolError):
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                await socks.read_greeting(reader.readexactly)
                writer.write(bytes([socks.VERSION, socks.NO_AUTH]))
                command, host, port = await socks.read_message(reader.readexactly)
            permit, place = self.permit, None
            try:
                if command != socks.CONNECT or permit is None:
                    raise PolicyDenied("Only TCP connections of a running fetch are allowed.")
                place = (canonical_host(host), port)
                route, (remote, to_remote) = await permit.connect(*place)
            except FetchError as error:
                if permit and place:
                    permit.note_failure(place, error)
                denied = isinstance(error, PolicyDenied)
                writer.write(socks.message(socks.NOT_ALLOWED if denied else socks.UNREACHABLE))
                return
            writer.write(socks.message(socks.SUCCEEDED))
            # Clients never half-close, so the tunnel ends with either direction.
            pumps = [
                asyncio.create_task(self._pump(reader, to_remote, route)),
                asyncio.create_task(self._pump(remote, writer, route)),
            ]
            try:
                await asyncio.wait(pumps, return_when="FIRST_COMPLETED")
                if self.permit and not pumps[0].done():
                    self.permit.hangups[place] += 1
            finally:
                to_remote.transport.abort()
                for pump in pumps:
                    pump.cancel()

    async def _pump(
        self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, route: Route
    ) -> None:
        try:
            while data := await source.read(_CHUNK):
                if self.permit is None:
                    return
                self.permit.count(route, len(data))
                sink.write(data)
                await sink.drain()
        except (OSError, FetchError):
            # Pass a reset on as one, or a body that ends with its connection would look whole.
            with suppress(OSError):
                sink.get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE
                )
            sink.transport.abort()


def _hang_up(writer: asyncio.StreamWriter, at_once: bool) -> None:
    if at_once:
        writer.transport.abort()
    else:
        writer.close()
