"""MCP over HTTP, with progress and cancellation but no state that ties a client to a replica.

The SDK's stateless transport answers either always as JSON, which has no room for progress, or
always as an event stream. Here a call gets a stream if it asks for progress.

A client of protocol 2026-07-28 cancels by closing its request. An earlier one posts a notification
with the request's id, which other clients use too. So each client is given a random
Mcp-Session-Id, and can cancel only calls that carry it. Nothing else is kept under that id.
"""

import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from browserfetch.service.middleware import replaying

_SESSION = "Mcp-Session-Id"
_CANCELLED = {"code": -32800, "message": "The client cancelled this request."}


class McpEndpoint:
    """Host, origin and token are checked before a request gets here."""

    def __init__(self, server: Server[Any]) -> None:
        self._json = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
        self._stream = StreamableHTTPSessionManager(server, stateless=True)
        self._calls: dict[tuple[str, str], anyio.CancelScope] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # Otherwise SIGTERM cuts every stream, where it should let the calls finish.
        AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
        async with self._json.run(), self._stream.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await request.body()
        message, client = _parsed(body), request.headers.get(_SESSION, "")
        method, params = message.get("method"), _object(message.get("params"))
        cancelled = (client, repr(params.get("requestId")))
        if method == "notifications/cancelled" and cancelled in self._calls:
            self._calls[cancelled].cancel()

        wants_progress = "progressToken" in _object(params.get("_meta"))
        streams = wants_progress and "text/event-stream" in request.headers.get("accept", "")
        manager = self._stream if streams else self._json
        reply = _Reply(send, new_client=method == "initialize")
        key = (client, repr(message.get("id")))
        with anyio.CancelScope() as call:
            if client and "id" in message:
                self._calls.setdefault(key, call)
            try:
                await manager.handle_request(scope, replaying(body), reply)
            finally:
                if self._calls.get(key) is call:
                    del self._calls[key]
        if call.cancelled_caught and not reply.started:
            error = {"jsonrpc": "2.0", "id": message["id"], "error": _CANCELLED}
            await JSONResponse(error)(scope, receive, send)
        elif call.cancelled_caught and not reply.finished:
            await send({"type": "http.response.body"})


class _Reply:
    def __init__(self, send: Send, *, new_client: bool) -> None:
        self.started = self.finished = False
        self._send, self._new_client = send, new_client

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start" and self._new_client:
            MutableHeaders(scope=message)[_SESSION] = secrets.token_hex(16)
        await self._send(message)
        self.started = True
        self.finished = message["type"] == "http.response.body" and not message.get("more_body")


def _parsed(body: bytes) -> dict[str, Any]:
    try:
        return _object(json.loads(body))
    except (ValueError, RecursionError):
        return {}  # The SDK says what is wrong with it.


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
