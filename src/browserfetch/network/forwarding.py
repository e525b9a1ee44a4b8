"""Plain HTTP through a proxy that gives no tunnel: `GET /a` becomes `GET http://host:port/a`.

Such a proxy connects wherever a request's URL says. So what must hold is that each request is
parsed and written anew, with the host that was judged, and that no other byte gets through.
"""

import h11

from browserfetch.errors import ConnectionFailed


class Forwarder:
    """Rewrites all that a client writes to one connection. No I/O."""

    def __init__(self, host: str, port: int, proxy_headers: list[tuple[str, str]]) -> None:
        self._port, self._place = port, authority(host, port).encode()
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
        if named.get(b"host", b"").lower() not in (self._place, self._place.removesuffix(b":80")):
            raise ConnectionFailed(
                f"The upstream proxy refuses CONNECT to port {self._port}, so it would have to "
                "resolve the site's name itself. Set proxy_dns (BROWSERFETCH_PROXY_DNS) to let it, "
                "or allow CONNECT to that port in the proxy."
            )
        own = request.headers.raw_items()
        headers = [each for each in own if each[0].lower() != b"proxy-authorization"]
        target = b"http://" + self._place.removesuffix(b":80") + request.target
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
