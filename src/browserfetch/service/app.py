"""Puts the routes together around one Fetcher, serves them, and drains on SIGTERM."""

import asyncio
import logging
import math
import os
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic.json_schema import models_json_schema
from starlette.routing import Route
from starlette.types import ASGIApp

from browserfetch import __version__
from browserfetch.agents.mcp_server import build_server
from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import FetchError, InvalidOption
from browserfetch.network.permit import guard_ports
from browserfetch.policy.rules import Policy
from browserfetch.service import page
from browserfetch.service.api import Api
from browserfetch.service.config import Config
from browserfetch.service.firecrawl.routes import Firecrawl
from browserfetch.service.jina.routes import Jina
from browserfetch.service.mcp import McpEndpoint
from browserfetch.service.metrics import Metrics
from browserfetch.service.middleware import (
    BODY_SECONDS,
    GRACE_SECONDS,
    RequestMiddleware,
    is_loopback,
)
from browserfetch.service.pictures import Pictures
from browserfetch.settings import Settings

KEEP_ALIVE_SECONDS = 75
"""Longer than a proxy keeps an idle connection, so that the proxy is the one to close it."""

logger = logging.getLogger("browserfetch.service")


def serve(config: Config, policy: Policy, settings: Settings, *, robots: bool = True) -> None:
    for name in (logger.name, "browserfetch.access"):
        logging.getLogger(name).setLevel(logging.INFO)
    with _listen(config) as listener:
        host, port = listener.getsockname()[:2]
        if _is_shared(config, host) and "sandbox" not in settings.model_fields_set:
            settings = settings.model_copy(update={"sandbox": "required"})
        # Even under allow_private, no fetched page can load from or redirect to the service.
        guard_ports.add(port)
        app = build_app(Fetcher(policy, settings), config, robots=robots)
        server = uvicorn.Server(
            uvicorn.Config(
                app,
                http="h11",
                ws="none",
                lifespan="on",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=math.ceil(
                    BODY_SECONDS + config.max_timeout + GRACE_SECONDS
                ),
            )
        )
        # uvicorn raises the signal again after draining; with these handlers that is a clean exit.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        logger.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        asyncio.run(server.serve([listener]))


def _is_shared(config: Config, address: str) -> bool:
    """A further name means that a proxy brings requests from elsewhere."""
    return not is_loopback(address) or not all(map(is_loopback, config.server_names))


def _listen(config: Config) -> socket.socket:
    try:
        found = socket.getaddrinfo(config.host.strip("[]"), config.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InvalidOption("--host must be an address or a name of this machine.") from None
    family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if _is_shared(config, str(address[0])) and not config.token:
        raise InvalidOption(
            "Serving beyond loopback, or under a --server-name, needs a token. Set "
            "BROWSERFETCH_TOKEN (or --token) to a secret, such as `openssl rand -hex 24` prints."
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        raise InvalidOption(
            f"Cannot listen on port {config.port} of {config.host}: "
            f"{os.strerror(error.errno or 0)}. Choose another --port or --host."
        ) from None


def build_app(fetcher: Fetcher, config: Config, *, robots: bool = True) -> ASGIApp:
    metrics, api, pictures = Metrics(fetcher.stats), Api(fetcher, config), Pictures()
    tools = build_server(
        fetcher, robots=robots, allow_options=config.allow_options, max_timeout=config.max_timeout
    )
    mcp, firecrawl = McpEndpoint(tools), Firecrawl(fetcher, config, pictures, robots)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with fetcher, mcp.running(), aclosing(firecrawl.crawls):
            check = asyncio.create_task(_check_sandbox(fetcher))
            yield
            check.cancel()

    # FastAPI's own console loads from a CDN. This serves Swagger UI's files for ours, at /docs.
    app = FastAPIOffline(
        static_url="/static/swagger",
        title="browserfetch",
        description="Read any web page, JavaScript or not, as Markdown or screenshots.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # They record whole URLs.
    )
    app.include_router(api.router)
    app.include_router(metrics.router)
    app.include_router(firecrawl.router)
    app.include_router(pictures.router)
    app.include_router(Jina(fetcher, config, pictures).router)  # Before the page, for /?url=.
    app.include_router(page.routes(config, fetcher.policy))
    app.router.routes.append(Route("/mcp", mcp))
    _complete_description(app.openapi(), api, config)
    return RequestMiddleware(app, config, metrics)


async def _check_sandbox(fetcher: Fetcher) -> None:
    """Tells the operator at the start, and not each caller later."""
    if fetcher.settings.sandbox == "required":
        try:
            await fetcher.ping()
        except FetchError as error:
            logger.warning("%s: %s", error.code, error.message)


def _complete_description(description: dict[str, Any], api: Api, config: Config) -> None:
    """Adds what FastAPI cannot see: the bodies, which `api` reads itself, and the token."""
    _, schemas = models_json_schema(
        [(body, "validation") for body in (*api.bodies, *Firecrawl.bodies)],
        ref_template="#/components/schemas/{model}",
    )
    description["components"]["schemas"] |= schemas["$defs"]
    description["components"]["schemas"]["Image"]["properties"]["data"] = {
        "type": "string",
        "contentEncoding": "base64",
    }
    if config.token:
        bearer = {"type": "http", "scheme": "bearer"}
        description["components"]["securitySchemes"] = {"token": bearer}
        description["security"] = [{"token": []}]
