"""The JSON routes. Their bodies are the library's options plus `url`."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, create_model

from browserfetch.client.fetcher import Fetcher
from browserfetch.options import FetchOptions, Options, ScreenshotOptions, VisitOptions, validate
from browserfetch.results import Link, Page, Result, Screenshot, SearchResult
from browserfetch.searching.options import MapOptions, SearchOptions
from browserfetch.service.config import Config, check_actions
from browserfetch.service.replies import described, json_object


class Problem(BaseModel):
    code: str = Field(description="Stable, such as POLICY_DENIED.")
    message: str = Field(description="What happened, and what to do next.")
    status: int | None = Field(default=None, description="HTTP_STATUS: the site's own status.")
    body: str | None = Field(default=None, description="HTTP_STATUS: the start of its answer.")


class Failure(BaseModel):
    error: Problem


class SiteMap(Result):
    links: list[Link]


_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": description}
    for status, description in {
        400: "INVALID_URL, INVALID_OPTION",
        401: "UNAUTHORIZED",
        403: "POLICY_DENIED, FORBIDDEN",
        408: "SLOW_REQUEST",
        413: "TOO_LARGE",
        415: "UNSUPPORTED_CONTENT",
        421: "WRONG_HOST",
        422: "NO_MATCH, INJECTION_SUSPECTED",
        502: "The site, the page or the model failed; see the code.",
        503: "BUSY (with Retry-After), BROWSER_UNAVAILABLE",
        504: "TIMEOUT",
    }.items()
}


class Api:
    def __init__(self, fetcher: Fetcher, config: Config) -> None:
        self._fetcher, self._config = fetcher, config
        self.bodies: list[type[Options]] = []
        self.router = APIRouter(prefix="/v1", responses=_FAILURES, tags=["browserfetch"])
        self._add(
            "/fetch", fetcher.fetch, FetchOptions, Page,
            "Read a page", "Read a page as Markdown, text or HTML.",
        )  # fmt: skip
        self._add(
            "/screenshot", fetcher.screenshot, ScreenshotOptions, Screenshot,
            "Photograph a page", "Photograph a page, as tiles that a vision model accepts.",
        )  # fmt: skip
        self._add(
            "/site/search", fetcher.search, SearchOptions, SearchResult,
            "Ask a site", "Find the passages of a whole site that answer a question.",
            query=(str, Field(description="A question, or an exact name.")),
        )  # fmt: skip
        self._add(
            "/site/map", self._site_map, MapOptions, SiteMap,
            "List a site's pages", "List a site's pages, with their titles.",
            query=(str | None, Field(None, description="List the best matches first.")),
        )  # fmt: skip

    async def _site_map(self, **arguments: Any) -> SiteMap:
        return SiteMap(links=await self._fetcher.map(**arguments))

    def _add(
        self,
        path: str,
        call: Callable[..., Awaitable[Result]],
        options: type[Options],
        result: type[Result],
        summary: str,
        description: str,
        **fields: Any,
    ) -> None:
        config, meaning = self._config, options.model_fields["timeout"].description
        timeout = Field(config.usual_timeout, gt=0, le=config.max_timeout, description=meaning)
        model = create_model(
            options.__name__.replace("Options", "Request"),
            __base__=options,
            url=(str, Field(description="An http or https URL.", examples=["https://example.com"])),
            timeout=(float, timeout),
            **fields,
        )
        self.bodies.append(model)
        example = {"query": "What is it for?"} if result is SearchResult else {}

        @self.router.post(
            path,
            summary=summary,
            description=description,
            operation_id=path[1:].replace("/", "_"),
            response_model=result,
            openapi_extra=described(model, **example),
        )
        async def answer(request: Request) -> Response:
            body = validate(model, json_object(await request.body()))
            if isinstance(body, VisitOptions) and body.actions:
                check_actions(config, self._fetcher.settings)
            found = await call(**dict(body))
            return Response(found.model_dump_json(), media_type="application/json")
