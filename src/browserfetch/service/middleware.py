"""What every request passes through, whichever route it is for.

No route runs before `admit` has checked the host, the page that asks and the token. No call
outlives its client or the service's time limit. Every error becomes a reply here, in the shape of
the API that the request was for.
"""

import hashlib
import hmac
import logging
import re
import time
from collections.abc import Mapping

import anyio
from fastapi import FastAPI, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from browserfetch.errors import FetchError, Internal, Timeout, TooLarge
from browserfetch.policy.addresses import as_address
from browserfetch.service.config import Config
from browserfetch.service.firecrawl import routes as firecrawl
from browserfetch.service.jina import routes as jina
from browserfetch.service.jina.routes import is_for_reader
from browserfetch.service.metrics import Metrics
from browserfetch.service.replies import (
    BUG,
    Forbidden,
    NotFound,
    SlowRequest,
    Unauthorized,
    WrongHost,
    WrongMethod,
    json_reply,
)

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
# Browsers send Sec-Fetch-Site over plain HTTP to these hosts only, so any other needs the token.
_LOOPBACK = re.compile(r"localhost|127(?:\.\d{1,3}){3}|::1")
_OPEN_PATHS = re.compile(r"/|/docs|/healthz|/openapi\.json|/static/.*|/pictures/[\w.-]+")

MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10
GRACE_SECONDS = 5
"""Beyond max_timeout, so that a fetch's own TIMEOUT, which says more, comes first."""

_CLIENT_LEFT = 499
# Whatever a site sent is inert when a browser is shown it from our origin.
_SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_ERROR_HEADERS: dict[str, Mapping[str, str]] = {
    "BUSY": {"Retry-After": "2"},
    "UNAUTHORIZED": {"WWW-Authenticate": "Bearer"},
}
_ROUTES = (
    "The routes are POST /v1/fetch, POST /v1/screenshot, POST /v1/site/search, "
    "POST /v1/site/map, POST /v2/scrape, POST /v2/map, POST /v2/crawl, POST /mcp and GET /https://..."
)

logger = logging.getLogger("browserfetch.access")


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))


def admit(config: Config, request: Request) -> None:
    """Raises unless the request may go on. The open paths fetch nothing.

    Of them only a picture can hold a secret, and its name is the key to that.
    """
    headers = request.headers
    host = headers.get("host", "").lower()
    _check_host(config, host)
    _check_origin(headers, host)
    is_open = _OPEN_PATHS.fullmatch(request.scope["path"]) and not is_for_reader(request)
    if is_open and request.method in ("GET", "HEAD"):
        return
    _check_initiator(headers)
    if config.token:
        _check_token(headers, config.token.get_secret_value())


def _check_host(config: Config, host: str) -> None:
    """DNS rebinding needs a name of the attacker's, so an address is safe."""
    found = _HOST.fullmatch(host)
    name = found[1] or found[2] if found else ""
    known = name in (*config.server_names, config.host.lower()) or as_address(name)
    if not (is_loopback(name) or (config.token and known)):
        raise WrongHost(
            "The service does not answer to this host name. To let in a client that uses it, such "
            "as one in a container, set BROWSERFETCH_TOKEN to a secret, run `browserfetch serve "
            f"--host 0.0.0.0 --server-name {name[:100] or 'NAME'}`, and give the client that "
            "token as its key."
        )


def _check_origin(headers: Headers, host: str) -> None:
    own = (f"http://{host}", f"https://{host}")
    if any(origin.lower() not in own for origin in headers.getlist("origin")):
        raise Forbidden(
            "Pages of other origins cannot use the service. "
            "If this is its own page behind a proxy, have the proxy pass Host on unchanged."
        )


def _check_initiator(headers: Headers) -> None:
    """Images and links carry no Origin. "none" is the address bar, but also a page's prefetch."""
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign or "sec-purpose" in headers:
        raise Forbidden("Another site's page cannot make the service fetch. Use its page at /.")


def _check_token(headers: Headers, token: str) -> None:
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    # Digests are compared so that the time taken does not give the length away.
    ours, theirs = (hashlib.sha256(each.encode()).digest() for each in (token, offered.strip()))
    if scheme.lower() != "bearer" or not offered.strip():
        raise Unauthorized("Send the service's token as `Authorization: Bearer TOKEN`.")
    if not hmac.compare_digest(ours, theirs):
        raise Unauthorized("The token is wrong. Ask the service's operator for the current one.")


class RequestMiddleware:
    """Admits a request, bounds its size and time, ends it if the client leaves, and records it."""

    def __init__(self, app: FastAPI, config: Config, metrics: Metrics) -> None:
        self._app, self._config, self._metrics = app, config, metrics
        for kind in (FetchError, HTTPException, Exception):
            app.add_exception_handler(kind, self._refusal)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, reply, started = Request(scope, receive), _Reply(send), time.perf_counter()
        try:
            admit(self._config, request)
            await self._answer(request, await _body_of(request), reply)
        except FetchError as error:
            response = await self._refusal(request, error)
            await response(scope, receive, reply)
        except ClientDisconnect:
            pass
        finally:
            self._record(request, reply.status or _CLIENT_LEFT, time.perf_counter() - started)

    async def _answer(self, request: Request, body: bytes, reply: "_Reply") -> None:
        async def cancel_when_client_leaves() -> None:
            await request.receive()  # After the body, only a disconnect can come.
            if not reply.finished:
                group.cancel_scope.cancel()

        limit = self._config.max_timeout
        with anyio.move_on_after(limit + GRACE_SECONDS) as deadline:
            async with anyio.create_task_group() as group:
                group.start_soon(cancel_when_client_leaves)
                await self._app(request.scope, replaying(body), reply)
                group.cancel_scope.cancel()
        if deadline.cancelled_caught and not reply.status:
            raise Timeout(f"The service's limit of {limit:g} s for one call ran out.")

    async def _refusal(self, request: Request, raised: Exception) -> Response:
        error = raised if isinstance(raised, FetchError) else Internal(BUG)
        headers = _ERROR_HEADERS.get(error.code)
        if isinstance(raised, HTTPException):  # The router found no route.
            error = (WrongMethod if raised.status_code == 405 else NotFound)(_ROUTES)
            headers = raised.headers
        self._metrics.errors.labels(error.code).inc()
        if is_for_reader(request):
            status, body = jina.failure_of(error, exact=self._config.jina_exact)
        elif firecrawl.PATHS.fullmatch(request.scope["path"]):
            status, body = firecrawl.failure_of(error)
        else:
            status, body = error.http_status, {"error": error.to_dict()}
        return json_reply(body, status, headers)

    def _record(self, request: Request, status: int, seconds: float) -> None:
        # The route's pattern and not the path, since a target URL may hold a secret anywhere.
        unnamed = "/mcp" if request.scope["path"] == "/mcp" else "-"
        route = getattr(request.scope.get("route"), "path_format", unnamed)
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if route not in ("/healthz", "/metrics") or status != 200:
            client = request.client.host if request.client else "-"
            logger.info("%s %s %s %d %.3fs", client, request.method, route, status, seconds)


class _Reply:
    def __init__(self, send: Send) -> None:
        self.status = 0
        self.finished = False
        self._send = send

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = MutableHeaders(scope=message)
            for name, value in _SAFE_HEADERS.items():
                headers.setdefault(name, value)
        elif not message.get("more_body"):
            self.finished = True
        await self._send(message)


def replaying(body: bytes) -> Receive:
    """Gives an inner app the body that was read already. It is cancelled if the client leaves."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return unread.pop()

    return replay


async def _body_of(request: Request) -> bytes:
    too_large = TooLarge(f"A request's body may have at most {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    with anyio.move_on_after(BODY_SECONDS):
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
        return bytes(body)
    raise SlowRequest(f"The request's body did not arrive within {BODY_SECONDS} s.")
