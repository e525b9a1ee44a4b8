"""Dials through the operator's HTTP, HTTPS or SOCKS5 proxy, behind the guard.

What must hold: the proxy is asked for the address or name that the permit judged, and no other.
"""

import asyncio
import base64
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import unquote_to_bytes, urlsplit

from browserfetch.errors import ConnectionFailed, InvalidOption, TlsFailed
from browserfetch.network import socks
from browserfetch.network.dial import Streams, check_descriptors, direct_dialer
from browserfetch.network.forwarding import Forwarder, authority
from browserfetch.network.tls import trust
from browserfetch.policy.addresses import as_address
from browserfetch.settings import Settings

PROXY_DNS = "proxy_dns (BROWSERFETCH_PROXY_DNS=true)"

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, socks.ProtocolError)
_NO_TUNNELS = (403, 405)
"""How a proxy says that it allows no CONNECT to a port. Squid allows only 443 by default."""


class Upstream:
    """A dialer. Its messages name the `variable` that it came from, but never its address."""

    def __init__(self, url: str, settings: Settings | None = None, variable: str = "") -> None:
        self._settings, self.variable = settings or Settings(), variable
        self.source = f"the variable {variable}" if variable else "the proxy setting"
        try:
            parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            self._port = parts.port or _DEFAULT_PORTS[parts.scheme]
            self._host = (parts.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            self._host = ""
        if not self._host or parts.scheme not in _DEFAULT_PORTS:
            raise InvalidOption(
                f"{variable or 'proxy'} must be http://HOST:PORT, https://HOST:PORT, "
                "socks5://HOST:PORT or socks5h://HOST:PORT, with an optional USER:PASSWORD@ before "
                "the host."
            )
        self.resolves_names = parts.scheme == "socks5h" or self._settings.proxy_dns
        self.scheme = parts.scheme
        self._login = [unquote_to_bytes(each or "") for each in (parts.username, parts.password)]
        token = base64.b64encode(b":".join(self._login)).decode()
        self._headers = [("Proxy-Authorization", f"Basic {token}")] if any(self._login) else []

    async def __call__(self, host: str, port: int) -> Streams:
        async with self._opening() as streams:
            if self.scheme.startswith("socks"):
                await self._socks_tunnel(streams.reader, streams.writer, host, port)
                return streams
            status = await self._http_tunnel(streams.reader, streams.writer, host, port)
            if status // 100 == 2:
                return streams
            if status == 407:
                raise self._failed("did not accept the credentials")
            if status not in _NO_TUNNELS or port == 443:
                # The guard asks for an address, where a proxy's rules often list names.
                by_address = status == 403 and as_address(host) and not self.resolves_names
                advice = f" If it allows sites by name, set {PROXY_DNS}." if by_address else ""
                raise self._failed(f"answered {status} to CONNECT for port {port}", advice)
            streams.writer.transport.abort()
        async with self._opening() as streams:
            return streams._replace(rewrite=Forwarder(host, port, self._headers))

    @asynccontextmanager
    async def _opening(self) -> AsyncIterator[Streams]:
        """A connection to the proxy, which stays open unless the block fails."""
        tls = trust(self._settings) if self.scheme == "https" else None
        try:
            streams = await direct_dialer(self._host, self._port)
            try:
                if tls:
                    await streams.writer.start_tls(tls, server_hostname=self._host)
                yield streams
            except BaseException:
                streams.writer.transport.abort()
                raise
        except ssl.SSLCertVerificationError:
            raise TlsFailed(
                f"The certificate of the upstream proxy was rejected. Check {self.source}; "
                "for a private CA, set ca_bundle (BROWSERFETCH_CA_BUNDLE)."
            ) from None
        except _BROKEN as error:
            check_descriptors(error)
            raise self._failed("does not answer as a proxy of that kind") from None

    async def _http_tunnel(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, host: str, port: int
    ) -> int:
        place = authority(host, port)
        lines = [f"CONNECT {place} HTTP/1.1", f"Host: {place}", *map(": ".join, self._headers)]
        writer.write("\r\n".join([*lines, "", ""]).encode())
        return int((await reader.readuntil(b"\r\n\r\n"))[9:12])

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
            raise self._failed("did not accept the credentials")
        writer.write(socks.message(socks.CONNECT, host, port))
        status, _, _ = await socks.read_message(reader.readexactly)
        if status != socks.SUCCEEDED:
            raise self._failed(f"could not connect (SOCKS reply {status})")

    def _failed(self, what: str, advice: str = "") -> ConnectionFailed:
        return ConnectionFailed(f"The upstream proxy {what}. Check {self.source}.{advice}")
