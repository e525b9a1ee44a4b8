"""Puts the routes together around one Fetcher."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic.json_schema import models_json_schema
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from browserfetch import __version__
from browserfetch.agents.mcp_server import build_server
from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import FetchError
from browserfetch.service import page
from browserfetch.service.api import Api
from browserfetch.service.config import Config
from browserfetch.service.dialects import problem_reply, refusal
from browserfetch.service.firecrawl.routes import Firecrawl
from browserfetch.service.jina.routes import Jina
from browserfetch.service.mcp import McpEndpoint
from browserfetch.service.metrics import Metrics
from browserfetch.service.middleware import RequestMiddleware
from browserfetch.service.pictures import Pictures

_ROUTES = (
    "The routes are POST /v1/fetch, POST /v1/screenshot, POST /v1/site/search, "
    "POST /v1/site/map, POST /v2/scrape, POST /v2/map, POST /v2/crawl, POST /mcp and GET /https://..."
)

logger = logging.getLogger(__name__)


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
    app.state.policy = fetcher.policy  # For the page's calls to copy.
    app.include_router(api.router)
    app.include_router(_operations(metrics))
    app.include_router(firecrawl.router)
    app.include_router(pictures.router)
    app.include_router(Jina(fetcher, config, pictures).router)  # Before the page, for /?url=.
    app.include_router(page.routes(config))
    app.router.routes.append(Route("/mcp", mcp))
    _handle_errors(app, config, metrics)
    _complete_description(app.openapi(), api, config)
    return RequestMiddleware(app, config, metrics)


async def _check_sandbox(fetcher: Fetcher) -> None:
    """Tells the operator at the start, and not each caller later."""
    if fetcher.settings.sandbox == "required":
        try:
            await fetcher.ping()
        except FetchError as error:
            logger.warning("%s: %s", error.code, error.message)


def _operations(metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["Operations"])

    @router.head("/healthz", include_in_schema=False)
    @router.get("/healthz", operation_id="health", openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Answers while the service takes requests. It does not start the browser."""
        return {"status": "ok"}

    @router.get("/metrics", include_in_schema=False)
    async def figures() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router


def _handle_errors(app: FastAPI, config: Config, metrics: Metrics) -> None:
    @app.exception_handler(FetchError)
    async def failed(request: Request, error: FetchError) -> Response:
        metrics.errors.labels(error.code).inc()
        return refusal(request, config, error)

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        problem = {"code": HTTPStatus(error.status_code).name, "message": _ROUTES}
        return problem_reply(request, error.status_code, problem, error.headers)

    @app.exception_handler(Exception)
    async def bug(request: Request, _: Exception) -> Response:
        message = "This is a bug in browserfetch. The service's log has the details."
        return problem_reply(request, 500, {"code": "INTERNAL", "message": message}, None)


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
