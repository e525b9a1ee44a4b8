"""The guard's first layer. It sees each URL of a page, redirect hops included, before it loads."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from playwright.async_api import Error

from browserfetch.browser.tab import Tab, quietly
from browserfetch.browser.trackers import is_player, is_tracker
from browserfetch.errors import (
    FetchError,
    Internal,
    PolicyDenied,
    TooManyRedirects,
)
from browserfetch.network.cache import Key, ResponseCache
from browserfetch.network.credentials import Credentials, Hop
from browserfetch.network.download import BodyCut, Download, too_large
from browserfetch.network.permit import Permit
from browserfetch.policy.urls import Url, parse
from browserfetch.support.tasks import Tasks

MAX_NAVIGATIONS = 30

_NEVER_NEEDED = {"Media", "Ping", "Prefetch", "Manifest", "CSPViolationReport", "TextTrack"}
_ONLY_FOR_PICTURES = {"Image", "Font"}
_BUNDLES = {"Script", "Stylesheet"}
_DECODED_AWAY = {"content-encoding", "content-length", "transfer-encoding"}

Event = dict[str, Any]


@dataclass
class Interceptor:
    tab: Tab
    permit: Permit
    credentials: Credentials
    max_bytes: int
    pictures: bool
    responses: ResponseCache | None
    as_page: Callable[[Download], Download | None]
    """The document to give the browser for this response, or None if it is no web page."""
    interrupt: Callable[[FetchError | Download], None]
    leaving: Callable[[Url], Awaitable[None]] | None = None

    handed: Download | None = None
    """A document that is downloaded already, for the first navigation."""
    document: Download | None = None
    may_navigate: bool = True
    refused: dict[str, str] = field(default_factory=dict)
    doubtful: set[str] = field(default_factory=set)
    """Bodies that may have been cut short."""
    _navigations: int = 0
    _to_store: dict[str, Key] = field(default_factory=dict)
    _hangups: dict[str, int] = field(default_factory=dict)
    _hops: dict[str, Hop] = field(default_factory=dict)
    _revalidated: set[str] = field(default_factory=set)
    _own_frames: set[str] = field(default_factory=set)
    _foreign_frames: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._is_warm = not self.tab.is_new
        # A request that is never answered would pass for a slow server.
        self.tasks = Tasks(lambda fault: self.interrupt(Internal.of(fault)))

    def __call__(self, event: Event) -> None:
        self.tasks.spawn(self._decide(event))

    @property
    def met_other_origins(self) -> bool:
        return bool(self._foreign_frames)

    async def adopt(self, page: Download) -> None:
        """The tab's document is to count as this one from here on."""
        self.handed = None
        await self.permit.enter(page.url)
        self._note_frame(self.tab.frame_id, page.url)
        self.document = page

    async def _decide(self, event: Event) -> None:
        is_page = event["resourceType"] == "Document" and event["frameId"] == self.tab.frame_id
        try:
            url = parse(event["request"]["url"] + event["request"].get("urlFragment", ""))
            if "responseErrorReason" in event:
                await self._send("continueRequest", event)
            elif "responseStatusCode" in event:
                await (self._page_arrived if is_page else self._bundle_arrived)(event, url)
            elif is_page:
                await self._navigate(event, url)
            else:
                await self._load(event, url)
        except FetchError as error:
            if is_page:
                self.interrupt(error)
            elif isinstance(error, PolicyDenied):
                self.refused[event["request"]["url"]] = error.message
            await self._drop(
                event, "BlockedByClient" if isinstance(error, PolicyDenied) else "Failed"
            )
        except Error:
            await self._drop(event, "Failed")

    async def _navigate(self, event: Event, url: Url) -> None:
        if not self.may_navigate:
            return await self._drop(event, "Aborted")  # The one reason that shows no error page.
        self._navigations += 1
        if self._navigations > MAX_NAVIGATIONS:
            raise TooManyRedirects(f"{url.host} moved on more than {MAX_NAVIGATIONS} times.")
        self.permit.check(url)
        self.credentials.came_to(url)
        if self.handed:
            return await self._show(event, self.handed)
        if self.leaving:
            await self.leaving(url)
        await self._pass(event, url, interceptResponse=True)

    async def _load(self, event: Event, url: Url) -> None:
        kind, headers = event["resourceType"], event["request"]["headers"]
        self.permit.check(url)
        if kind == "Document":
            self._note_frame(event["frameId"], url)
        speculative = "prefetch" in headers.get("Sec-Purpose", headers.get("Purpose", ""))
        picture = kind in _ONLY_FOR_PICTURES or (kind == "Document" and is_player(url.host))
        unneeded = kind in _NEVER_NEEDED or (picture and not self.pictures)
        if unneeded or speculative or is_tracker(url.host, self.permit.requested.host):
            await self._drop(event)
        elif self.responses is None or kind not in _BUNDLES:
            await self._pass(event, url)
        else:
            await self._load_bundle(event, url, self.responses)

    async def _load_bundle(self, event: Event, url: Url, responses: ResponseCache) -> None:
        """Each tab has Chromium's own cache, which revalidates. This one serves the other tabs."""
        sent = event["request"]["headers"] | self._own_headers(event, url)
        sent["top-level-origin"] = self.permit.requested.origin  # No site sees what another loaded.
        try:
            key = await responses.key(self.permit, url, sent, any_referer=True)
        except FetchError:  # The gate will say so, as it does with no cache.
            return await self._pass(event, url)
        if (stored := responses.get(key)) and stored.is_fresh:
            await self._send("fulfillRequest", event, **_response(stored.download))
        elif stored:
            await self._pass(event, url)
        else:
            self._to_store[event["requestId"]] = key
            await self._pass(event, url, interceptResponse=True)

    async def _page_arrived(self, event: Event, url: Url) -> None:
        """A document that the browser asked for gets the size cap and sniffing of any other."""
        head = _head(event, url)
        if head.status // 100 == 3 and head.header("location"):
            parse(head.header("location"), url.href)
            return await self._send("continueRequest", event)
        download = replace(head, body=await self._body(event, head))
        if download.is_partial:
            raise BodyCut(f"{url.host} sent only part of the page (206). Try again later.")
        if page := self.as_page(download):
            await self._show(event, page)
        else:
            self.interrupt(download)

    async def _show(self, event: Event, page: Download) -> None:
        await self.adopt(page)
        await self._send("fulfillRequest", event, **_response(page))

    async def _bundle_arrived(self, event: Event, url: Url) -> None:
        head, key = _head(event, url), self._to_store.pop(event["requestId"], None)
        # Chromium can tell when such a body is cut, and we could not.
        unverifiable = (_will_hang_up(head) or _is_http2(head)) and _plain_length(head) is None
        if self.responses is None or key is None or head.status != 200 or unverifiable:
            return await self._send("continueRequest", event)
        bundle = replace(head, body=await self._body(event, head))
        if url.without_query not in self.doubtful:
            self.responses.put(key, bundle)
        await self._send("fulfillRequest", event, **_response(bundle))

    async def _body(self, event: Event, head: Download) -> bytes:
        url, session, body = head.url, self.tab.session, bytearray()
        request = {"requestId": event["requestId"]}
        stream = (await session.send("Fetch.takeResponseBodyAsStream", request))["stream"]
        chunk: Event = {"eof": False}
        while not chunk["eof"]:
            chunk = await session.send("IO.read", {"handle": stream, "size": 1024 * 1024})
            data = chunk["data"]
            body += base64.b64decode(data) if chunk.get("base64Encoded") else data.encode()
            if len(body) > self.max_bytes:
                raise too_large(url, self.max_bytes)
        # The stream ends in the same way when the connection breaks.
        if (length := _plain_length(head)) is not None:
            if len(body) < length:
                raise BodyCut(f"{url.host} broke off its response. Try again later.")
        elif self._may_be_cut(head, body):
            self.doubtful.add(url.without_query)
        return bytes(body)

    def _may_be_cut(self, head: Download, body: bytearray) -> bool:
        url = head.url
        hung_up = self.permit.hangups[url.host, url.port] > self._hangups.get(url.href, 0)
        if _is_http2(head):  # A stream that is reset leaves its connection open.
            return hung_up or ("html" in head.content_type and _is_unfinished_page(body))
        is_framed = bool(head.header("content-length") or head.header("transfer-encoding"))
        return is_framed and hung_up and (not _will_hang_up(head) or _is_unfinished_page(body))

    async def _pass(self, event: Event, url: Url, **more: object) -> None:
        # Headers set here last for one hop, where Playwright's would follow a redirect anywhere.
        if own := self._own_headers(event, url) | self._revalidation(event, url):
            sent = {name.lower(): value for name, value in event["request"]["headers"].items()}
            # Chromium adds it anyway. Set here, it would follow a redirect whatever the policy.
            sent.pop("referer", None)
            more["headers"] = [{"name": k, "value": v} for k, v in (sent | own).items()]
        if "interceptResponse" in more:
            self._hangups[url.href] = self.permit.hangups[url.host, url.port]
        self._hops[event["requestId"]] = self._hop(event, url)
        await self._send("continueRequest", event, **more)

    def _revalidation(self, event: Event, url: Url) -> dict[str, str]:
        """A warm tab would guess that the page, or a local file of data, is unchanged."""
        request, kind = event["request"], event["resourceType"]
        is_page = kind == "Document" and event["frameId"] == self.tab.frame_id
        is_local = self.permit.is_local(url.host) and url.origin == self.permit.page.origin
        is_needed = self._is_warm and (is_page or (is_local and kind in ("XHR", "Fetch")))
        is_said = any(name.lower() == "cache-control" for name in request["headers"])
        if not is_needed or is_said or request["method"] != "GET" or url.href in self._revalidated:
            return {}
        self._revalidated.add(url.href)
        return {"cache-control": "max-age=0"}

    def _own_headers(self, event: Event, url: Url) -> dict[str, str]:
        is_own = self._hop(event, url).is_own and self._speaks_for_origin(event["frameId"])
        return self.credentials.headers_for(url) if is_own else {}

    def _hop(self, event: Event, url: Url) -> Hop:
        if "redirectedRequestId" not in event:
            return Hop(url)
        # A chain that began in a warm tab's earlier fetch may have been anywhere.
        before = self._hops.get(event["redirectedRequestId"], Hop(url, is_own=False))
        return before.to(url, self.permit.requested)

    def _note_frame(self, frame_id: str, url: Url) -> None:
        if url.origin != self.permit.requested.origin:
            self._foreign_frames.add(frame_id)
        elif not self._foreign_frames:
            self._own_frames.add(frame_id)

    def _speaks_for_origin(self, frame_id: str) -> bool:
        """Another origin's page or frame must not make requests with the caller's headers."""
        foreign = self._foreign_frames
        is_own = frame_id in self._own_frames and not foreign & {frame_id, self.tab.frame_id}
        return is_own or not foreign

    async def _drop(self, event: Event, reason: str = "BlockedByClient") -> None:
        await quietly(self._send("failRequest", event, errorReason=reason))

    async def _send(self, method: str, event: Event, **more: object) -> None:
        await self.tab.session.send(f"Fetch.{method}", {"requestId": event["requestId"], **more})


def _head(event: Event, url: Url) -> Download:
    headers = [(each["name"].lower(), each["value"]) for each in event.get("responseHeaders", [])]
    status_text = event.get("responseStatusText", "")
    return Download(url, event["responseStatusCode"], status_text, headers, b"")


def _plain_length(head: Download) -> int | None:
    """Of the body as we get it, which is decoded."""
    length = head.header("content-length")
    return int(length[:20]) if length.isdecimal() and not head.header("content-encoding") else None


def _will_hang_up(head: Download) -> bool:
    return "close" in head.header("connection").lower()


def _is_http2(head: Download) -> bool:
    """Chromium does not say, but HTTP/2 has no reason phrase, and no header about its framing."""
    is_http1 = head.status_text or head.header("transfer-encoding") or head.header("connection")
    return head.url.href.startswith("https:") and not is_http1


def _is_unfinished_page(body: bytearray) -> bool:
    """End tags are optional, so a page that did not close its head need close nothing."""
    text = body.lower()
    should_close = b"</head>" in text or (b"<html" in text[:2000] and b"<body" not in text)
    return should_close and b"</html" not in text and b"</body" not in text


def _response(download: Download) -> Event:
    headers = [{"name": k, "value": v} for k, v in download.headers if k not in _DECODED_AWAY]
    return {
        "responseCode": download.status,
        "responsePhrase": "OK",
        "responseHeaders": headers,
        "body": base64.b64encode(download.body).decode(),
    }
