"""The JSON routes. Their bodies are the library's options plus `url`."""

from codecs import BOM_UTF8
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, create_model
from pydantic_core import from_json

from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions, Options, ScreenshotOptions, VisitOptions, validate
from browserfetch.results import Link, Page, Result, Screenshot, SearchResult
from browserfetch.searching.options import MapOptions, SearchOptions
from browserfetch.service.config import Config
from browserfetch.service.replies import Failure
from browserfetch.settings import Settings

FAILURES: dict[int | str, dict[str, Any]] = {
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


class SiteMap(Result):
    links: list[Link]


class Api:
    def __init__(self, fetcher: Fetcher, config: Config) -> None:
        self._fetcher, self._config = fetcher, config
        limit = config.max_timeout
        self._fetch_body = _body_model("FetchRequest", FetchOptions, limit)
        self._shot_body = _body_model("ScreenshotRequest", ScreenshotOptions, limit)
        question = Field(description="A question, or an exact name.")
        self._search_body = _body_model(
            "SearchRequest", SearchOptions, limit, query=(str, question)
        )
        order = Field(None, description="List the best matches first.")
        self._map_body = _body_model("MapRequest", MapOptions, limit, query=(str | None, order))
        routes = [
            ("/fetch", "Read a page", self.fetch, self._fetch_body, Page),
            ("/screenshot", "Photograph a page", self.screenshot, self._shot_body, Screenshot),
            ("/site/search", "Ask a site", self.site_search, self._search_body, SearchResult),
            ("/site/map", "List a site's pages", self.site_map, self._map_body, SiteMap),
        ]
        self.bodies = [body for _, _, _, body, _ in routes]
        self.router = APIRouter(prefix="/v1", responses=FAILURES, tags=["browserfetch"])
        for path, summary, handler, body, result in routes:
            asks = {"query": "What is it for?"} if body is self._search_body else {}
            self.router.post(
                path,
                summary=summary,
                operation_id=handler.__name__,
                response_model=result,
                openapi_extra=described(body, **asks),
            )(handler)

    async def fetch(self, request: Request) -> Response:
        """Read a page as Markdown, text or HTML."""
        page = await self._fetcher.fetch(**await self._arguments(request, self._fetch_body))
        return _reply(page)

    async def screenshot(self, request: Request) -> Response:
        """Photograph a page, as tiles that a vision model accepts."""
        shot = await self._fetcher.screenshot(**await self._arguments(request, self._shot_body))
        return _reply(shot)

    async def site_search(self, request: Request) -> Response:
        """Find the passages of a whole site that answer a question."""
        found = await self._fetcher.search(**await self._arguments(request, self._search_body))
        return _reply(found)

    async def site_map(self, request: Request) -> Response:
        """List a site's pages, with their titles."""
        links = await self._fetcher.map(**await self._arguments(request, self._map_body))
        return _reply(SiteMap(links=links))

    async def _arguments(self, request: Request, model: type[Options]) -> dict[str, Any]:
        body = validate(model, json_object(await request.body()))
        if isinstance(body, VisitOptions) and body.actions:
            check_actions(self._fetcher.settings, self._config)
        return dict(body)


def check_actions(settings: Settings, config: Config) -> None:
    has_logins = settings.storage_state or settings.cookies_file
    if has_logins and "actions" not in config.allow_options:
        raise InvalidOption(
            "actions would click and type under the operator's stored logins. "
            "The operator can allow that with --allow-option actions."
        )


def described(body: type[BaseModel], **example: Any) -> dict[str, Any]:
    """A route's body in OpenAPI. With no example, a console would send "string" for each field."""
    schema = {"$ref": f"#/components/schemas/{body.__name__}"}
    content = {"schema": schema, "example": {"url": "https://example.com"} | example}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def json_object(body: bytes) -> dict[str, Any]:
    """Whatever the Content-Type, since `curl -d` labels JSON as a form."""
    example = 'Send a JSON object in UTF-8, such as {"url": "https://example.com"}.'
    try:
        value = from_json(body.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise InvalidOption(f"The body is not JSON ({error}). {example}") from None
    if not isinstance(value, dict):
        raise InvalidOption(example)
    return value


def default_timeout(limit: float) -> float:
    return float(min(limit, VisitOptions.model_fields["timeout"].default))


def _reply(result: Result) -> Response:
    return Response(result.model_dump_json(), media_type="application/json")


def _body_model(name: str, options: type[Options], limit: float, **fields: Any) -> type[Options]:
    meaning = options.model_fields["timeout"].description
    return create_model(
        name,
        __base__=options,
        url=(str, Field(description="An http or https URL.", examples=["https://example.com"])),
        timeout=(float, Field(default_timeout(limit), gt=0, le=limit, description=meaning)),
        **fields,
    )
