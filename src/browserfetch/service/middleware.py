"""What every request passes through, whichever route it is for.

No route runs before `admit` has passed the request, and no call outlives its client or the
service's time limit.
"""

import logging
import time

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from browserfetch.errors import FetchError, Timeout, TooLarge
from browserfetch.service.access import admit
from browserfetch.service.config import Config
from browserfetch.service.dialects import refusal
from browserfetch.service.metrics import Metrics
from browserfetch.service.replies import SlowRequest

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

logger = logging.getLogger("browserfetch.access")


class RequestMiddleware:
    """Admits a request, bounds its size and time, ends it if the client leaves, and records it."""

    def __init__(self, app: ASGIApp, config: Config, metrics: Metrics) -> None:
        self._app, self._config, self._metrics = app, config, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, reply, started = Request(scope, receive), _Reply(send), time.perf_counter()
        try:
            admit(self._config, request)
            await self._answer(request, await _body_of(request), reply)
        except FetchError as error:
            self._metrics.errors.labels(error.code).inc()
            await refusal(request, self._config, error)(scope, receive, reply)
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
