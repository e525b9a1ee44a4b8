"""The kept-alive connections of the plain route, which pass between the fetches of a session.

What must hold: each request is judged by the permit of its own fetch, and goes over an open
connection only if that permit would dial the same address. Its bytes count against that permit.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress

import httpcore2

from browserfetch.errors import ConnectionFailed, InvalidUrl
from browserfetch.network.dial import Streams
from browserfetch.network.download import BodyCut, ConnectionDropped, Download, header_text
from browserfetch.network.permit import Network, Permit, Route
from browserfetch.network.proxies import no_tunnel
from browserfetch.network.tls import transfer_error, trust
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings
from browserfetch.support.tasks import Tasks

MAX_IDLE = 32
IDLE_SECONDS = 30

Response = tuple[Download, AsyncIterator[bytes]]
"""The head, and the body as it arrives, still in its Content-Encoding."""


class Connections:
    def __init__(self, network: Network, settings: Settings) -> None:
        self.requests = 0
        self._network = network
        self._settings = settings
        self._idle: dict[_Connection, asyncio.Task[None]] = {}
        """The idle connections, the oldest first, each with the task that watches it."""
        self._watchers = Tasks()
        self._closed = False

    @asynccontextmanager
    async def get(
        self, permit: Permit, url: Url, headers: Mapping[str, str]
    ) -> AsyncIterator[Response]:
        """One request. Its connection is kept if the body is read to its end."""
        self.requests += 1
        connection, response = await self._send(permit, url, headers)
        try:
            reason = header_text(response.extensions["reason_phrase"])
            fields = [(name.decode().lower(), header_text(text)) for name, text in response.headers]
            async with aclosing(_body(url, response)) as body:
                yield Download(url, response.status, reason, fields, b""), body
            await response.aclose()
        except BaseException:
            connection.close()
            raise
        self._keep(connection)

    async def aclose(self) -> None:
        """A request under way may finish, and its connection is then closed."""
        self._closed = True
        for connection in list(self._idle):
            self._drop(connection)
        await self._watchers.join()

    async def _send(
        self, permit: Permit, url: Url, headers: Mapping[str, str]
    ) -> tuple["_Connection", httpcore2.Response]:
        assert permit.network == self._network, "Another policy or proxy needs other connections."
        addresses = await permit.judge(url.host, url.port)
        if kept := await self._take(permit, url, addresses):
            try:
                response = await kept.send(permit, url, headers)
                # A response that needed no new bytes came behind the last one, and is not ours.
                # A 408 or 421 is about the old connection (RFC 9110, 15.5.9 and 15.5.20).
                if kept.answered and response.status not in (408, 421):
                    return kept, response
                kept.close()
            except ConnectionDropped:
                # A server may close an idle connection just as a request sets out on it.
                if kept.answered:
                    raise
        tls = trust(self._settings) if url.origin.startswith("https:") else None
        route, streams = await permit.connect(url.host, url.port)
        connection = _Connection(url, route, streams)
        if tls:
            with connection.closing_on_failure(url):
                if streams.rewrite:
                    raise no_tunnel(url.port)
                await streams.writer.start_tls(tls, server_hostname=url.host.rstrip(".") or ".")
        return connection, await connection.send(permit, url, headers)

    async def _take(self, permit: Permit, url: Url, addresses: list[str]) -> "_Connection | None":
        for connection in reversed(self._idle):
            route = connection.route
            if (
                connection.origin == url.origin
                and route.address in addresses
                and permit.covers(route)
            ):
                watcher = self._idle.pop(connection)
                watcher.cancel()
                with connection.closing_on_failure(url):
                    await asyncio.wait([watcher])  # A stream takes one reader at a time.
                return connection
        return None

    def _keep(self, connection: "_Connection") -> None:
        connection.permit = None
        if self._closed or not connection.http.is_idle():
            connection.close()
            return
        self._idle[connection] = self._watchers.spawn(self._watch(connection))
        if len(self._idle) > MAX_IDLE:
            self._drop(next(iter(self._idle)))

    async def _watch(self, connection: "_Connection") -> None:
        """Whatever a server sends unasked, a 408 say, must not pass for the next response."""
        try:
            with suppress(OSError):  # TimeoutError is one.
                async with asyncio.timeout(IDLE_SECONDS):
                    await connection.reader.read(1)
        finally:
            if self._idle.pop(connection, None):
                connection.close()

    def _drop(self, connection: "_Connection") -> None:
        self._idle.pop(connection).cancel()
        connection.close()


class _Connection(httpcore2.AsyncNetworkStream):
    """The stream that httpcore2 speaks HTTP over. It moves bytes only for a permit."""

    def __init__(self, url: Url, route: Route, streams: Streams) -> None:
        self.origin, self.route = url.origin, route
        self.reader, self._writer, self._rewrite = streams
        self.permit: Permit | None = None
        self.answered = False
        """Whether any byte has come since the last request was sent."""
        self.http = httpcore2.AsyncHTTP11Connection(_core_url(url).origin, self)

    async def send(
        self, permit: Permit, url: Url, headers: Mapping[str, str]
    ) -> httpcore2.Response:
        self.permit, self.answered = permit, False
        with self.closing_on_failure(url):
            named = {"Host": url.origin.partition("://")[2]} | {
                name if name.startswith("sec-ch-") else name.title(): value  # As Chromium has them.
                for name, value in headers.items()
            }
            # Sites do set cookies that are not ASCII.
            fields = [(name.encode(), value.encode()) for name, value in named.items()]
            request = httpcore2.Request("GET", _core_url(url), headers=fields)
            return await self.http.handle_async_request(request)

    @contextmanager
    def closing_on_failure(self, url: Url) -> Iterator[None]:
        try:
            with _translating(url, ConnectionDropped):
                yield
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._writer.transport.abort()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = await self.reader.read(max_bytes)
        self.answered = self.answered or bool(data)
        self._count(data)
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            self._count(buffer)
            self._writer.write(self._rewrite(buffer) if self._rewrite else buffer)
            await self._writer.drain()

    async def aclose(self) -> None:
        self.close()

    def _count(self, data: bytes) -> None:
        assert self.permit, "An idle connection moves no bytes."
        self.permit.count(self.route, len(data))


def _core_url(url: Url) -> httpcore2.URL:
    """From the parts that were judged, so that no second parser has a say."""
    target = url.without_fragment.removeprefix(url.origin)
    scheme = url.origin.partition(":")[0]
    return httpcore2.URL(scheme=scheme, host=url.host, port=url.port, target=target)


async def _body(url: Url, response: httpcore2.Response) -> AsyncGenerator[bytes, None]:
    with _translating(url, BodyCut):
        async with aclosing(response.aiter_stream()) as chunks:
            async for chunk in chunks:
                yield chunk


@contextmanager
def _translating(url: Url, dropped: type[ConnectionFailed]) -> Iterator[None]:
    try:
        yield
    except (httpcore2.LocalProtocolError, UnicodeError):
        # The cause would quote the header, which may be a secret.
        raise InvalidUrl(f"A request to {url.host[:100]} cannot be sent over HTTP.") from None
    except (httpcore2.RemoteProtocolError, OSError) as error:
        raise transfer_error(error, url.host, dropped) from error
