"""`GET /{url}`, `GET /?url=`, and `POST /` with the URL in the body, and their errors."""

import json
import re
from codecs import BOM_UTF8
from typing import Any, Literal
from urllib.parse import parse_qsl, quote, unquote

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import HTTPConnection
from starlette.routing import Match
from starlette.types import Scope

from browserfetch import errors
from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher
from browserfetch.crawling.robots import Robots
from browserfetch.options import ScreenshotOptions, VisitOptions, validate
from browserfetch.pipeline.scrape import MAX_PAGESHOT_TILES, Scrape, ScrapeOptions
from browserfetch.policy.urls import parse_typed
from browserfetch.results import Image, Screenshot
from browserfetch.service.config import Config
from browserfetch.service.jina.content import (
    SPELLINGS,
    OverBudget,
    as_text,
    heading_of,
    page_data,
    warnings_for,
)
from browserfetch.service.jina.parameters import (
    Parameters,
    check_bare_reply,
    options_of,
    parameters_of,
)
from browserfetch.service.pictures import Pictures, data_url, joined, missing_tiles
from browserfetch.service.replies import Data, Unauthorized, fitted, json_object, json_reply, warned

MAX_WARNING_HEADER = 2000

Form = Literal["bare", "json", "event"]

TARGET = (
    r"(?![^/]*\.(?:ico|png|svg|txt|xml|json|html?|css|js|map|php)$)"
    r"(?:\[|[\w-]+[.:]|localhost/)(?s:.*)"
)
"""A scheme or a host. /favicon.ico and its like are files that we lack, not hosts."""

_HASH_ROUTE = re.compile(r"%23(?=[/!])")
_ENCODED_HASH_ROUTE = re.compile(r"%23%2[f1].*", re.IGNORECASE)


class WrongStatus(errors.HttpStatus):
    """The site's status is not that of X-Assert-Status-Code."""

    http_status = 422


# Jina's own `status` is the HTTP status and two more digits. The first kind that fits counts.
_KINDS: list[tuple[Any, str, int]] = [
    (errors.InvalidUrl | errors.InvalidOption, "ParamValidationError", 40001),
    (Unauthorized, "AuthenticationRequiredError", 40103),
    (OverBudget, "BudgetExceededError", 40904),
    (errors.TooLarge, "TargetFileTooLargeError", 41302),
    (errors.PolicyDenied, "SecurityCompromiseError", 45102),
    (errors.Busy, "ServiceNodeResourceDrainError", 50303),
]
_OF_THE_PAGE = (415, 422, 502, 504)


def is_for_reader(request: HTTPConnection) -> bool:
    """`GET /` is the try-it page, which needs no token, unless it has a `url`."""
    path = request.scope["path"]
    if path == "/":
        return request.scope["method"] == "POST" or bool(request.query_params.get("url"))
    return bool(re.fullmatch(TARGET, path[1:]))


def target_of(raw_path: str, query: str) -> str:
    """The URL after the first slash, with its own percent-encoding and query left alone."""
    path = raw_path[1:]
    if re.match(r"https?%3a", path, re.IGNORECASE):
        path = unquote(path)
        return path + (("&" if "?" in path else "?") + query if query else "")
    # A client cannot send "#", but %23 is also a plain character, as in /wiki/C%23.
    path = _ENCODED_HASH_ROUTE.sub(lambda route: unquote(route[0]), path)
    url = path + (f"?{query}" if query else "")
    return url if "#" in url else _HASH_ROUTE.sub("#", url, count=1)


class _Target(PathConvertor):
    regex = TARGET


register_url_convertor("target", _Target())


class _ReaderRoute(APIRoute):
    """Leaves a `GET /` that has no `url` to the try-it page."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return super().matches(scope) if is_for_reader(HTTPConnection(scope)) else (Match.NONE, {})


class Jina:
    def __init__(self, fetcher: Fetcher, config: Config, pictures: Pictures) -> None:
        self._pipeline, self._config, self._pictures = pipeline_of(fetcher), config, pictures
        self._robots = Robots(self._pipeline)
        self.router = APIRouter(include_in_schema=False, route_class=_ReaderRoute)
        for path in ("/", "/{url:target}"):
            self.router.api_route(path, methods=["GET", "POST"])(self.read)

    async def read(self, request: Request) -> Response:
        # Selectors may be UTF-8, which Starlette would read as Latin-1.
        headers = [(k.decode(), v.decode(errors="replace")) for k, v in request.headers.raw]
        warnings: list[str] = []
        params = parameters_of(headers, await _fields(request), warnings)
        agent = dict(headers).get("user-agent", "")
        options = options_of(params, agent, self._pipeline.settings.cache_ttl, warnings)
        form = _accepted_form(request.headers.get("accept", "").lower())
        if form == "bare":
            check_bare_reply(params, warnings)

        asserted = params.assert_status_code
        error_pages = self._config.jina_exact or (asserted or 0) >= 400
        found = await self._fetch(params, options, error_pages)
        result = found if isinstance(found, Screenshot) else found.page
        if asserted and asserted != result.status:
            message = f"The site answered {result.status}, and X-Assert-Status-Code is {asserted}."
            raise WrongStatus(message, result.status)

        warnings = warnings_for(result, error_pages=error_pages) + warnings
        if isinstance(found, Screenshot):
            data, shots = heading_of(found), {str(params.pictures[0]): found}
        else:
            data, shots = await run_sync(page_data, found, params, warnings), found.shots
        data |= warned(warnings + [line for shot in shots.values() for line in missing_tiles(shot)])
        image, is_kept = None, self._config.jina_exact and not params.dnt
        for name, shot in shots.items():
            image = await run_sync(joined, shot.images)
            if form != "bare":
                url = self._pictures.url_of(image, request) if is_kept else data_url(image)
                data[f"{name}Url"] = url
        return _reply(form, data, image, params)

    async def _fetch(
        self, params: Parameters, options: Data, error_pages: bool
    ) -> Scrape | Screenshot:
        timeout = min(self._config.max_timeout, params.timeout or self._config.usual_timeout)
        url, on_redirect, options = parse_typed(params.url), None, options | {"timeout": timeout}
        if params.robots_txt:
            in_time = VisitOptions(timeout=timeout)
            await self._robots.check(url, in_time)
            on_redirect = self._robots.for_redirects(url, in_time)
        if params.is_picture:
            tiles = MAX_PAGESHOT_TILES if options["full_page"] or options["selector"] else 1
            chosen = validate(ScreenshotOptions, options | {"max_tiles": tiles})
            return await self._pipeline.screenshot(
                url, chosen, error_pages=error_pages, on_redirect=on_redirect
            )
        options["error_pages"] = error_pages
        return await self._pipeline.scrape(url, validate(ScrapeOptions, options), on_redirect)


async def _fields(request: Request) -> Data:
    """Those of the path or the query, and over them those of the body."""
    if "url" in request.path_params:
        path, query = (request.scope[part].decode() for part in ("raw_path", "query_string"))
        fields: Data = {"url": target_of(path, query)}
    else:
        fields = {name: request.query_params.getlist(name) for name in request.query_params}
        fields |= {"url": request.query_params["url"]} if "url" in fields else {}
    body, kind = await request.body(), request.headers.get("content-type", "").lower()
    if request.method != "POST" or not body:
        return fields
    if "multipart" in kind:
        raise errors.InvalidOption(
            "Uploads are not read. Send the URL as JSON or as a URL-encoded form."
        )
    if "json" in kind or body.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
        return fields | json_object(body)
    return fields | dict(parse_qsl(body.decode(errors="replace")))


def _accepted_form(accept: str) -> Form:
    # Some HTTP libraries accept JSON and text alike by default, and Jina gives those text.
    if "text/plain" in accept or "text/markdown" in accept:
        return "bare"
    return "event" if "text/event-stream" in accept else "json" if "/json" in accept else "bare"


def _reply(form: Form, data: Data, image: Image | None, params: Parameters) -> Response:
    meta = {"usage": data["usage"]} if "usage" in data else {}
    headers = {"X-Usage-Tokens": str(data["usage"]["tokens"])} if meta else {}
    if "warning" in data:  # Bare HTML, text and pictures have no other place for it.
        line = quote(data["warning"].replace("\n", " "), safe=" :/,;()'", errors="replace")
        headers["X-Browserfetch-Warning"] = line[:MAX_WARNING_HEADER].strip()
    if form == "event":
        event = f"event: data\ndata: {json.dumps(data)}\n\n"
        return Response(event, 200, headers, "text/event-stream")
    if form == "json":
        return json_reply({"code": 200, "status": 20000, "data": data, "meta": meta}, 200, headers)
    if image:
        return Response(image.data, 200, headers, image.media_type)
    return Response(as_text(data, params).encode(errors="replace"), 200, headers, "text/plain")


def failure_of(error: errors.FetchError, *, exact: bool) -> tuple[int, dict[str, Any]]:
    """Jina's shape, with our own beside it. With `exact`, the HTTP status is Jina's too."""
    other = (type(error).__name__, error.http_status * 100)
    usual = ("AssertionFailureError", 42206) if error.http_status in _OF_THE_PAGE else other
    name, detail = next((row[1:] for row in _KINDS if isinstance(error, row[0])), usual)
    status = detail // 100 if exact else error.http_status
    message = fitted(error.code, error.message, SPELLINGS)
    return status, {
        "data": None,
        "code": status,
        "name": name,
        "status": detail if detail // 100 == status else status * 100,
        "message": message,
        "readableMessage": f"{name}: {message}",
        "error": error.to_dict() | {"message": message},
    }
