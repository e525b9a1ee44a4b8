"""Plain GET through the guard: redirects judged hop by hop, size counted as it is decoded."""

import re
import ssl
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import anyio
import httpx2
from socksio import SOCKSError

from browserfetch.errors import (
    ConnectionFailed,
    FetchError,
    InvalidOption,
    InvalidUrl,
    TlsFailed,
    TooManyRedirects,
    UnsupportedContent,
)
from browserfetch.network.credentials import Credentials
from browserfetch.network.download import Download, too_large
from browserfetch.network.gate import Gate
from browserfetch.network.permit import Permit
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings

MAX_REDIRECTS = 20
RETRY_PAUSE = 0.25
ERROR_BODY_BYTES = 2 * 1024 * 1024

ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.8"

_REDIRECTS = (301, 302, 303, 307, 308)


class ConnectionDropped(ConnectionFailed):
    """The server took the connection and dropped it, as some do to clients that are no browser."""


class BodyCut(ConnectionFailed):
    """The server began to answer, and broke off."""


class Client:
    """The HTTP side of one fetch. Connections and cookies end with it."""

    def __init__(
        self,
        permit: Permit,
        credentials: Credentials,
        settings: Settings,
        deadline: float,
        own_client: httpx2.AsyncClient | None = None,
    ) -> None:
        self._permit = permit
        self._credentials = credentials
        self._settings = settings
        self._deadline = deadline
        self._own_client = own_client
        self._gate = Gate(permit)
        self._transports: dict[bool, httpx2.AsyncHTTPTransport] = {}
        self._sockets: list[Any] = []

    async def get(
        self,
        url: Url,
        *,
        accept: str = ACCEPT_HTML,
        limit: int | None = None,
        truncate: bool = False,
    ) -> Download:
        """The final response, whatever its status. A reset, 429 or 503 is tried once more."""
        limit = limit or self._settings.max_bytes
        try:
            download = await self._follow(url, accept, limit, truncate)
            asked = download.retry_after
            pause = RETRY_PAUSE if asked is None else asked
            time_left = self._deadline - anyio.current_time()
            if download.status not in (429, 503) or pause > time_left - 1:
                return download
            url = download.url
        except (ConnectionDropped, BodyCut):
            pause = RETRY_PAUSE
        await anyio.sleep(pause)
        return await self._follow(url, accept, limit, truncate)

    async def aclose(self) -> None:
        self._gate.close()
        for each in (*self._transports.values(), *self._sockets):
            await each.aclose()

    async def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        """httpcore2 forgets its socket to the gate when a handshake fails or is cancelled."""
        if event.endswith("connect_tcp.complete"):
            self._sockets.append(details["return_value"])

    async def _follow(self, url: Url, accept: str, limit: int, truncate: bool) -> Download:
        for _ in range(MAX_REDIRECTS + 1):
            self._permit.check(url)
            with self._translating(url, ConnectionDropped):
                response = await self._send(url, accept)
            with self._translating(url, BodyCut):
                async with aclosing(response):
                    location = response.headers.get_list("location")
                    if response.status_code not in _REDIRECTS or not location:
                        return await _read(url, response, limit, truncate)
            url = url.follow(location[0])
        raise TooManyRedirects(
            f"{url.host} redirected more than {MAX_REDIRECTS} times. It may need a login."
        )

    async def _send(self, url: Url, accept: str) -> httpx2.Response:
        locale = self._settings.locale
        # What a client of the user's sends by default may be a secret, and stays with the origin.
        own = self._own_client if url.origin == self._permit.requested.origin else None
        headers = httpx2.Headers(own.headers if own else None)
        headers.update(
            {
                "User-Agent": self._settings.user_agent,
                "Accept": accept,
                "Accept-Language": f"{locale},{locale.partition('-')[0]};q=0.9",
                "Accept-Encoding": "gzip, deflate, br, zstd",
            }
        )
        headers.update(self._credentials.headers_for(url))
        cookies = httpx2.Cookies(self._credentials.jar)
        request = httpx2.Request("GET", url.without_fragment, headers=headers)
        request.headers.encoding = "utf-8"  # Sites do set cookies that are not ASCII.
        cookies.set_cookie_header(request)
        if self._own_client:
            response = await self._own_client.send(
                request, stream=True, follow_redirects=False, auth=own.auth if own else None
            )
        else:
            transport = await self._transport(tls=url.href.startswith("https:"))
            request.extensions["trace"] = self._note_socket
            response = await transport.handle_async_request(request)
            response.request = request
        cookies.extract_cookies(response)
        return response

    async def _transport(self, tls: bool) -> httpx2.AsyncHTTPTransport:
        if not self._gate.port:
            await self._gate.open()
        if tls not in self._transports:
            # Loading the trusted CAs is slow, so plain HTTP gets a context that trusts none.
            trust = _trust(self._settings.ca_bundle) if tls else _no_trust()
            self._transports[tls] = httpx2.AsyncHTTPTransport(verify=trust, proxy=self._gate.url)
        return self._transports[tls]

    @contextmanager
    def _translating(self, url: Url, dropped: type[ConnectionFailed]) -> Iterator[None]:
        try:
            yield
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise InvalidUrl(f"A URL on {url.host[:100]} cannot be sent over HTTP.") from error
        except (httpx2.HTTPError, OSError, SOCKSError) as error:
            known = self._permit.failures.pop((url.host, url.port), self._permit.exhausted)
            raise known or _translate(error, url, dropped) from error


async def _read(url: Url, response: httpx2.Response, limit: int, truncate: bool) -> Download:
    if not response.is_success:
        limit, truncate = min(limit, ERROR_BODY_BYTES), True
    declared = response.headers.get("content-length", "")
    if not truncate and re.fullmatch(r"[0-9]{1,30}", declared) and int(declared) > limit:
        raise too_large(url, limit)
    head = Download(
        url, response.status_code, response.reason_phrase, response.headers.multi_items(), b""
    )
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > limit:
                if not truncate:
                    raise too_large(url, limit)
                return replace(head, body=bytes(body[:limit]), truncated=True)
    return replace(head, body=bytes(body))


def _translate(error: BaseException, url: Url, dropped: type[ConnectionFailed]) -> FetchError:
    if isinstance(error, httpx2.DecodingError):
        return UnsupportedContent(f"{url.host} sent a body that its Content-Encoding does not fit.")
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return TlsFailed(
                f"The certificate of {url.host} was rejected: {cause.verify_message}. "
                "For a private CA, set ca_bundle (BROWSERFETCH_CA_BUNDLE)."
            )
        if isinstance(cause, ssl.SSLError) and "EOF" not in str(cause):
            return TlsFailed(
                f"No TLS connection could be made with {url.host} ({cause.reason}). "
                "If the site speaks plain HTTP, start the URL with http://."
            )
        cause = cause.__cause__ or cause.__context__
    return dropped(
        f"{url.host} dropped the connection before it had sent a whole response. Try again later."
    )


@cache
def _trust(ca_bundle: Path | None) -> ssl.SSLContext:
    context = httpx2.create_ssl_context()
    if ca_bundle:
        try:
            context.load_verify_locations(ca_bundle)
        except OSError:
            raise InvalidOption("ca_bundle holds no readable PEM certificate.") from None
    return context


@cache
def _no_trust() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
