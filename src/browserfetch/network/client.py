"""The plain route's GET: redirects, cookies, the cache, and a body that is whole or an error.

Each hop is judged before it is sent or answered from the cache, and the size limit counts decoded
bytes. Whether to try a failed request again is for the caller to say.
"""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import anyio

from browserfetch.errors import TooManyRedirects
from browserfetch.network import identity
from browserfetch.network.cache import ResponseCache
from browserfetch.network.codings import Decoder, Undecodable
from browserfetch.network.connections import Connections, Response
from browserfetch.network.cookies import same_site
from browserfetch.network.credentials import Credentials, Hop
from browserfetch.network.download import BodyCut, Download, too_large
from browserfetch.network.identity import Destination
from browserfetch.network.permit import Permit
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings

if TYPE_CHECKING:
    import httpx2

MAX_REDIRECTS = 20
MAX_REQUESTS_AT_ONCE = 32
ERROR_BODY_BYTES = 2 * 1024 * 1024
DRAIN_BYTES, DRAIN_SECONDS = 16 * 1024, 0.02
"""How much of a redirect's body is worth reading, to keep its connection."""

_NOT_DECODED = ("image/jxl", "application/signed-exchange")
"""Types that Chromium's Accept header invites, and that we could not read."""
_REDIRECTS = (301, 302, 303, 307, 308)


class Client:
    """The HTTP side of one fetch. It owns nothing that must be closed."""

    def __init__(
        self,
        permit: Permit,
        credentials: Credentials,
        settings: Settings,
        connections: Connections,
        cache: ResponseCache | None = None,
        own_client: "httpx2.AsyncClient | None" = None,
        user_agent: str | None = None,
    ) -> None:
        self.referrer_policy = ""
        """The policy of the page that further requests are made for, if it states one."""
        self._asked_at: float | None = None
        self._permit = permit
        self._credentials = credentials
        self._settings = settings
        self._connections = connections
        # We see neither where the caller's client connects nor all that it sends.
        self._cache = None if own_client else cache
        self._own_client = own_client
        self._user_agent = user_agent
        self._slots = anyio.Semaphore(MAX_REQUESTS_AT_ONCE, fast_acquire=True)

    @property
    def waited(self) -> float:
        """Seconds for which the request for a document has had no answer, or 0 once it has one."""
        return 0 if self._asked_at is None else anyio.current_time() - self._asked_at

    async def get(
        self,
        url: Url,
        destination: Destination = "document",
        *,
        accept: str | None = None,
        limit: int | None = None,
        truncate: bool = False,
        revalidate: bool = True,
        store: bool = True,
        headers: Mapping[str, str] | None = None,
        on_redirect: Callable[[Url, int], Awaitable[None]] | None = None,
    ) -> Download:
        """The final response, whatever its status.

        With `revalidate`, a stored response is used only after a 304, and without `store` the
        cache is left out. `headers` go to the first URL alone; if they hold a condition such as
        If-None-Match, its 304 is returned. `on_redirect` gets each target and status before the
        target is asked for, and may raise.
        """
        limit, is_part = limit or self._settings.max_bytes, destination != "document"
        requested = self._permit.requested
        asker = requested if url.href == requested.href else self._permit.page
        hop, chain, cache = Hop(url), [url], self._cache if store else None
        for _ in range(MAX_REDIRECTS + 1):
            self._permit.check(url)
            # Another origin's page must not make requests with the caller's headers.
            own = hop.is_own and asker.origin in (requested.origin, url.origin)
            sent = self._headers(destination, chain, headers or {}, own)
            sent |= {"accept": accept} if accept else {}
            key = await cache.key(self._permit, url, sent, any_referer=is_part) if cache else None
            stored = cache.get(key, limit) if cache and key else None
            if stored and stored.is_fresh and not revalidate:
                download = stored.download
            else:
                conditions = stored.conditions if stored else {}
                download = await self._request(
                    url, sent | conditions, limit, truncate, own, is_part
                )
                if cache and key:
                    download = cache.update(key, stored, download)
            if not accept and not is_part and download.content_type.startswith(_NOT_DECODED):
                accept = "text/html,image/webp,image/png,image/jpeg,*/*;q=0.8"
                continue
            if not _redirects(download):
                return download
            url, headers = url.follow(download.first("location")), None
            hop = hop.to(url, requested)
            chain.append(url)
            if on_redirect:
                await on_redirect(url, download.status)
        raise TooManyRedirects(
            f"{url.host} redirected more than {MAX_REDIRECTS} times. It may need a login."
        )

    def _headers(
        self, destination: Destination, chain: list[Url], extra: Mapping[str, str], own: bool
    ) -> dict[str, str]:
        url, page = chain[-1], self._permit.page
        headers = identity.request_headers(
            self._settings, self._user_agent, destination, chain, page, self.referrer_policy
        )
        cross_site = destination != "document" and not same_site(url.host, page.host)
        if cookie := self._credentials.jar.header_for(url, cross_site=cross_site):
            headers["cookie"] = cookie
        for added in (self._credentials.headers_for(url) if own else {}, extra):
            headers |= {name.lower(): value for name, value in added.items()}
        return headers

    async def _request(
        self,
        url: Url,
        headers: dict[str, str],
        limit: int,
        truncate: bool,
        own: bool,
        is_part: bool,
    ) -> Download:
        self._asked_at = self._asked_at if is_part else anyio.current_time()
        async with self._slots, self._send(url, headers, own) as (head, chunks):
            self._asked_at = self._asked_at if is_part else None
            self._credentials.jar.store(head)
            if _redirects(head):
                await _drain(head, chunks)
                return head
            download = await _read(head, chunks, limit, truncate)
        if download.is_partial and "range" not in headers and not download.truncated:
            raise BodyCut(f"{url.host} sent only part of the page (206). Try again later.")
        return replace(download, truncated=True) if download.is_partial else download

    def _send(
        self, url: Url, headers: dict[str, str], own: bool
    ) -> AbstractAsyncContextManager[Response]:
        if self._own_client is None:
            return self._connections.get(self._permit, url, headers)
        from browserfetch.network import own_client  # httpx2 is slow to import.

        at_origin = own and url.origin == self._permit.requested.origin
        return own_client.get(self._own_client, url, headers, at_origin=at_origin)


def _redirects(head: Download) -> bool:
    return head.status in _REDIRECTS and bool(head.first("location"))


def _declared_length(head: Download) -> int | None:
    value = head.first("content-length")
    return int(value) if re.fullmatch(r"[0-9]{1,30}", value) else None


async def _drain(head: Download, chunks: AsyncIterator[bytes]) -> None:
    length = _declared_length(head)
    if length is not None and length <= DRAIN_BYTES and not head.header("transfer-encoding"):
        with anyio.move_on_after(DRAIN_SECONDS), suppress(BodyCut):
            async for _ in chunks:
                pass


async def _read(
    head: Download, chunks: AsyncIterator[bytes], limit: int, truncate: bool
) -> Download:
    url, length = head.url, _declared_length(head)
    if not head.ok:
        limit, truncate = min(limit, ERROR_BODY_BYTES), True
    if not truncate and length and length > limit:
        raise too_large(url, limit)
    body, is_empty = bytearray(), True
    try:
        decoder = Decoder(head.header("content-encoding"))
        async for chunk in chunks:
            is_empty = is_empty and not chunk
            for piece in decoder.decode(chunk):
                body += piece
                if len(body) > limit:
                    if not truncate:
                        raise too_large(url, limit)
                    return replace(head, body=bytes(body[:limit]), truncated=True)
    except Undecodable as error:
        raise BodyCut(
            f"{url.host} sent a body that its Content-Encoding does not fit. Try again later."
        ) from error
    meant_empty = is_empty and (head.status != 200 or length == 0)
    if not (decoder.finished or meant_empty):
        raise BodyCut(f"{url.host} broke off its compressed response. Try again later.")
    return replace(head, body=bytes(body))
