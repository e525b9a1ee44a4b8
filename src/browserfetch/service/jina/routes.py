"""`GET /{url}`, `GET /?url=`, and `POST /` with the URL in the body."""

import json
from codecs import BOM_UTF8
from typing import Any, Literal
from urllib.parse import parse_qsl, quote

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import HTTPConnection
from starlette.routing import Match
from starlette.types import Scope

from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher
from browserfetch.crawling.robots import Robots
from browserfetch.errors import InvalidOption
from browserfetch.options import ScreenshotOptions, VisitOptions, validate
from browserfetch.pipeline.scrape import MAX_PAGESHOT_TILES, Scrape, ScrapeOptions
from browserfetch.policy.urls import parse_typed
from browserfetch.results import Image, Screenshot
from browserfetch.service.api import default_timeout, json_object
from browserfetch.service.config import Config
from browserfetch.service.jina.content import Data, as_text, heading_of, page_data, warnings_for
from browserfetch.service.jina.errors import WrongStatus
from browserfetch.service.jina.parameters import ReaderRequest, check_bare_reply, parse_request
from browserfetch.service.jina.targets import TARGET, is_for_reader, target_of
from browserfetch.service.pictures import Pictures, data_url, joined, missing_tiles
from browserfetch.service.replies import json_reply

MAX_WARNING_HEADER = 2000

Form = Literal["bare", "json", "event"]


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
        if "url" in request.path_params:
            path, query = (request.scope[part].decode() for part in ("raw_path", "query_string"))
            fields: dict[str, Any] = {"url": target_of(path, query)}
        else:
            fields = {name: request.query_params.getlist(name) for name in request.query_params}
            fields |= {"url": request.query_params["url"]} if "url" in fields else {}
        # Selectors may be UTF-8, which Starlette would read as Latin-1.
        headers = [(k.decode(), v.decode(errors="replace")) for k, v in request.headers.raw]
        fields |= await _fields(request)
        parsed = parse_request(headers, fields, self._pipeline.settings.cache_ttl)
        form = _accepted_form(request.headers.get("accept", "").lower())
        if form == "bare":
            check_bare_reply(parsed)
        data, images = await self._data(parsed)
        if form != "bare":
            links = self._config.jina_exact and not parsed.params.dnt
            for name, image in images.items():
                data[f"{name}Url"] = (
                    self._pictures.url_of(image, request) if links else data_url(image)
                )
        return _reply(form, data, images, parsed)

    async def _data(self, parsed: ReaderRequest) -> tuple[Data, dict[str, Image]]:
        params, asserted = parsed.params, parsed.params.assert_status_code
        error_pages = self._config.jina_exact or (asserted or 0) >= 400
        found = await self._fetch(parsed, error_pages)
        result = found if isinstance(found, Screenshot) else found.page
        if asserted and asserted != result.status:
            message = f"The site answered {result.status}, and X-Assert-Status-Code is {asserted}."
            raise WrongStatus(message, result.status)
        warnings = warnings_for(result, error_pages=error_pages) + parsed.warnings
        if isinstance(found, Screenshot):
            data, shots = heading_of(found), {str(params.pictures[0]): found}
        else:
            data, shots = await run_sync(page_data, found, params, warnings), found.shots
        images = {name: await run_sync(joined, shot.images) for name, shot in shots.items()}
        warnings += [line for shot in shots.values() for line in missing_tiles(shot)]
        return data | ({"warning": "\n".join(dict.fromkeys(warnings))} if warnings else {}), images

    async def _fetch(self, parsed: ReaderRequest, error_pages: bool) -> Scrape | Screenshot:
        params, limit = parsed.params, self._config.max_timeout
        options: dict[str, Any] = parsed.options | {
            "timeout": min(limit, params.timeout or default_timeout(limit))
        }
        url, on_redirect = parse_typed(params.url), None
        if params.robots_txt:
            in_time = VisitOptions(timeout=options["timeout"])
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


async def _fields(request: Request) -> dict[str, Any]:
    body, kind = await request.body(), request.headers.get("content-type", "").lower()
    if request.method != "POST" or not body:
        return {}
    if "multipart" in kind:
        raise InvalidOption("Uploads are not read. Send the URL as JSON or as a URL-encoded form.")
    if "json" in kind or body.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
        return json_object(body)
    return dict(parse_qsl(body.decode(errors="replace")))


def _accepted_form(accept: str) -> Form:
    # Some HTTP libraries accept JSON and text alike by default, and Jina gives those text.
    if "text/plain" in accept or "text/markdown" in accept:
        return "bare"
    return "event" if "text/event-stream" in accept else "json" if "/json" in accept else "bare"


def _reply(form: Form, data: Data, images: dict[str, Image], parsed: ReaderRequest) -> Response:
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
    if image := next(iter(images.values()), None):
        return Response(image.data, 200, headers, image.media_type)
    return Response(
        as_text(data, parsed.params).encode(errors="replace"), 200, headers, "text/plain"
    )
