"""Dials through the operator's HTTP or SOCKS5 proxy, behind the guard."""

import asyncio
import base64
from contextlib import ExitStack
from urllib.parse import unquote_to_bytes, urlsplit

from browserfetch.errors import ConnectionFailed, InvalidOption
from browserfetch.network import socks
from browserfetch.network.dial import Streams, direct_dialer

_DEFAULT_PORTS = {"http": 80, "socks5": 1080, "socks5h": 1080}


class Upstream:
    """A dialer. Its messages never hold the proxy's address or credentials."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            self._port = parts.port or _DEFAULT_PORTS[parts.scheme]
            self._host = (parts.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            self._host = ""
        if not self._host or parts.scheme not in _DEFAULT_PORTS:
            raise InvalidOption(
                "proxy must be http://HOST:PORT, socks5://HOST:PORT or socks5h://HOST:PORT, "
                "with an optional USER:PASSWORD@ before the host."
            )
        self.resolves_names = parts.scheme == "socks5h"
        self._tunnel = self._http_tunnel if parts.scheme == "http" else self._socks_tunnel
        self._login = [unquote_to_bytes(each or "") for each in (parts.username, parts.password)]

    async def __call__(self, host: str, port: int) -> Streams:
        try:
            streams = await direct_dialer(self._host, self._port)
            with ExitStack() as on_failure:
                on_failure.callback(streams[1].transport.abort)
                await self._tunnel(*streams, host, port)
                on_failure.pop_all()
        except (OSError, EOFError, ValueError, asyncio.LimitOverrunError, socks.ProtocolError):
            raise _failed("does not answer as a proxy of that kind") from None
        return streams

    async def _http_tunnel(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, host: str, port: int
    ) -> None:
        place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        lines = [f"CONNECT {place} HTTP/1.1", f"Host: {place}"]
        if any(self._login):
            token = base64.b64encode(b":".join(self._login)).decode()
            lines.append(f"Proxy-Authorization: Basic {token}")
        writer.write("\r\n".join([*lines, "", ""]).encode())
        status = int((await reader.readuntil(b"\r\n\r\n"))[9:12])
        if status == 407:
            raise _failed("did not accept the credentials")
        if status // 100 != 2:
            raise _failed(f"answered {status} to CONNECT for port {port}")

    async def _socks_tunnel(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, host: str, port: int
    ) -> None:
        methods = [socks.NO_AUTH, socks.PASSWORD] if any(self._login) else [socks.NO_AUTH]
        writer.write(bytes([socks.VERSION, len(methods), *methods]))
        version, method = await reader.readexactly(2)
        if version != socks.VERSION:
            raise socks.ProtocolError
        if method == socks.PASSWORD:  # RFC 1929
            writer.write(b"\x01" + b"".join(bytes([len(each)]) + each for each in self._login))
            _, method = await reader.readexactly(2)
        if method != 0:
            raise _failed("did not accept the credentials")
        writer.write(socks.message(socks.CONNECT, host, port))
        status, _, _ = await socks.read_message(reader.readexactly)
        if status != socks.SUCCEEDED:
            raise _failed(f"could not connect (SOCKS reply {status})")


def _failed(what: str) -> ConnectionFailed:
    return ConnectionFailed(f"The upstream proxy {what}. Check the proxy setting.")
