"""Chooses the upstream proxy for a connection, and dials through it, behind the guard.

The variables are read as curl and httpx read them, but for one thing: this machine is always
reached directly, since `localhost` at a proxy is another machine than the one that was allowed.

What must hold: the proxy is asked for the address or name that the permit judged, and no other.
"""

import asyncio
import base64
import os
import re
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_network
from urllib.parse import unquote_to_bytes, urlsplit

import h11

from browserfetch.errors import ConnectionFailed, InvalidOption, TlsFailed
from browserfetch.network import socks
from browserfetch.network.dial import Streams, check_descriptors, direct_dialer
from browserfetch.network.tls import trust
from browserfetch.policy.addresses import as_address
from browserfetch.policy.urls import is_loopback
from browserfetch.settings import Settings

PROXY_DNS = "proxy_dns (BROWSERFETCH_PROXY_DNS=true)"

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, socks.ProtocolError)
_NO_TUNNELS = (403, 405)
"""How a proxy says that it allows no CONNECT to a port. Squid allows only 443 by default."""


class Proxies:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        address = settings.proxy.get_secret_value() if settings.proxy else ""
        self._own = Upstream(address, settings) if address else None
        self._variables: dict[str, tuple[str, str]] = {}
        """By the prefix of its name, each variable's name and value."""
        for prefix in ("http", "https", "all", "no") if settings.trust_env else ():
            names = [f"{prefix}_proxy", f"{prefix.upper()}_PROXY"]
            if prefix == "http" and "REQUEST_METHOD" in environment:
                names.pop()  # Under CGI, any client can set this one with a header.
            name = next((each for each in names if each in environment), "")
            if value := environment.get(name, "").strip():
                self._variables[prefix] = (name, value)

    @property
    def may_resolve(self) -> bool:
        """Whether some name may be reached although the guard's own lookup does not find it."""
        if self._own:
            return self._own.resolves_names
        found = [value for prefix, (_, value) in self._variables.items() if prefix != "no"]
        return any(self._settings.proxy_dns or it.lower().startswith("socks5h:") for it in found)

    def choose(self, host: str, port: int, scheme: str) -> "Upstream | None":
        if self._own:
            return self._own
        found = self._variables.get(scheme) or self._variables.get("all")
        exceptions = re.split(r"[,\s]+", self._variables.get("no", ("", ""))[1].lower())
        if not found or is_loopback(host) or any(_names(it, host, port) for it in exceptions):
            return None
        name, address = found
        return Upstream(address, self._settings, name)


def _names(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY covers the host. A name covers the names under it too."""
    if entry == "*":
        return True
    entry = entry.partition("://")[2] or entry
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", entry):
        entry = with_port[1] if int(with_port[2]) == port else ""
    if address := as_address(host):
        with suppress(ValueError):
            return address in ip_network(entry.strip("[]"), strict=False)
        return False
    name = entry.removeprefix("*").strip(".")
    return bool(name) and f".{host.rstrip('.')}".endswith(f".{name}")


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
        target = authority(host, port)
        lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}", *map(": ".join, self._headers)]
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


class Forwarder:
    """Rewrites `GET /a` as `GET http://host:port/a`, for a proxy that gives no tunnel. No I/O.

    Such a proxy connects wherever a request's URL says. So each request is parsed and written anew,
    with the host that was judged, and no other byte gets through.
    """

    def __init__(self, host: str, port: int, proxy_headers: list[tuple[str, str]]) -> None:
        self._port, self._authority = port, authority(host, port).encode()
        self._proxy_headers = [(name.encode(), value.encode()) for name, value in proxy_headers]
        self._begin()

    def __call__(self, data: bytes) -> bytes:
        written = bytearray()
        try:
            while data:
                self._parser.receive_data(data)
                data = self._pass_events(written)
        except h11.ProtocolError:
            raise no_tunnel(self._port) from None
        return bytes(written)

    def _begin(self) -> None:
        # h11 would wait to see the response, so each request gets a parser of its own.
        self._parser = h11.Connection(h11.SERVER, max_incomplete_event_size=256 * 1024)
        self._writer = h11.Connection(h11.CLIENT)

    def _pass_events(self, written: bytearray) -> bytes:
        """Returns what follows the end of the request."""
        while isinstance(event := self._parser.next_event(), h11.Event):
            if isinstance(event, h11.Request):
                event = self._absolute(event)
            written += self._writer.send(event) or b""
            if isinstance(event, h11.EndOfMessage):
                rest = self._parser.trailing_data[0]
                self._begin()
                return rest
        return b""

    def _absolute(self, request: h11.Request) -> h11.Request:
        named = dict(request.headers)
        if b"upgrade" in named or request.method == b"CONNECT" or request.target[:1] != b"/":
            raise no_tunnel(self._port)
        # The proxy sets Host from the URL, so asking for an address would get another site's page.
        if named.get(b"host", b"").lower() not in (
            self._authority,
            self._authority.removesuffix(b":80"),
        ):
            raise ConnectionFailed(
                f"The upstream proxy refuses CONNECT to port {self._port}, so it would have to "
                "resolve the site's name itself. Set proxy_dns (BROWSERFETCH_PROXY_DNS) to let it, "
                "or allow CONNECT to that port in the proxy."
            )
        own = request.headers.raw_items()
        headers = [each for each in own if each[0].lower() != b"proxy-authorization"]
        target = b"http://" + self._authority.removesuffix(b":80") + request.target
        return h11.Request(
            method=request.method, target=target, headers=headers + self._proxy_headers
        )


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def no_tunnel(port: int) -> ConnectionFailed:
    return ConnectionFailed(
        f"The upstream proxy refuses CONNECT to port {port}, which TLS and WebSockets need. "
        "Allow that port in the proxy."
    )
