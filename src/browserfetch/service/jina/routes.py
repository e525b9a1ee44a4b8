"""`GET /{url}`, and `POST /` with the URL in the body."""

import json
from codecs import BOM_UTF8
from typing import Any, Literal
from urllib.parse import parse_qsl, quote

import anyio.to_thread
from fastapi import APIRouter, Request, Response
from starlette.convertors import PathConvertor, register_url_convertor

from browserfetch.calls import pipeline_of
from browserfetch.errors import InvalidOption
from browserfetch.fetcher import Fetcher
from browserfetch.options import VisitOptions
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import Image
from browserfetch.robots import Robots
from browserfetch.service.api import default_timeout, json_object
from browserfetch.service.config import Config
from browserfetch.service.jina.content import Data, as_text, page_data, picture_data
from browserfetch.service.jina.request import (
    ReaderRequest,
    parse_request,
    target_of,
    warn_of_bare_reply,
)

MAX_PAGESHOT_TILES = 20
MAX_WARNING_HEADER = 2000

Form = Literal["bare", "json", "event"]


class _Target(PathConvertor):
    """A scheme or a host. /favicon.ico and its like are files that we lack, not hosts."""

    regex = (
        r"(?![^/]*\.(?:ico|png|svg|txt|xml|json|html?|css|js|map|php)$)"
        r"(?:\[|[\w-]+[.:]|localhost/)(?s:.*)"
    )


register_url_convertor("target", _Target())


class Jina:
    def __init__(self, fetcher: Fetcher, config: Config) -> None:
        self._fetcher, self._config, self._robots = fetcher, config, Robots(pipeline_of(fetcher))
        self.router = APIRouter(include_in_schema=False)
        self.router.post("/")(self.read)
        self.router.api_route("/{url:target}", methods=["GET", "POST"])(self.read)

    async def read(self, request: Request) -> Response:
        body = await _fields(request)
        if "url" in request.path_params:
            path, query = (request.scope[part].decode() for part in ("raw_path", "query_string"))
            body = {"url": target_of(path, query)} | body
        # Selectors may be UTF-8, which Starlette would read as Latin-1.
        headers = [(k.decode(), v.decode(errors="replace")) for k, v in request.headers.raw]
        parsed = parse_request(headers, body, self._fetcher.settings.cache_ttl)
        form = _accepted_form(request.headers.get("accept", "").lower())
        if form == "bare":
            warn_of_bare_reply(parsed)
        data, image = await self._fetch(parsed)
        response = _in_form(form, data, image)
        if "warning" in data:
            # Bare HTML, text and pictures have no other place for it.
            line = quote(data["warning"].replace("\n", " "), safe=" :/,;()'")
            response.headers["X-Browserfetch-Warning"] = line[:MAX_WARNING_HEADER].strip()
        return response

    async def _fetch(self, parsed: ReaderRequest) -> tuple[Data, Image | None]:
        params, limit = parsed.params, self._config.max_timeout
        options: dict[str, Any] = parsed.options | {
            "timeout": min(limit, params.timeout or default_timeout(limit))
        }
        url = parse_typed(params.url)

        async def ask_robots(about: Url) -> None:
            if params.robots_txt:
                in_time = VisitOptions(timeout=options["timeout"])
                await self._robots.check(about, in_time, on_behalf_of=url)

        await ask_robots(url)
        if params.is_picture:
            tiles = MAX_PAGESHOT_TILES if options["full_page"] or options["selector"] else 1
            shot = await self._fetcher.screenshot(params.url, max_tiles=tiles, **options)
            await ask_robots(parse_typed(shot.url))  # Where any redirect led.
            return await anyio.to_thread.run_sync(picture_data, shot, parsed)
        page = await self._fetcher.fetch(params.url, **options)
        await ask_robots(parse_typed(page.url))
        return await anyio.to_thread.run_sync(page_data, page, parsed), None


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


def _in_form(form: Form, data: Data, image: Image | None) -> Response:
    if form == "event":
        event = f"event: data\ndata: {json.dumps(data)}\n\n"
        return Response(event, media_type="text/event-stream")
    if form == "json":
        reply = json.dumps({"code": 200, "status": 20000, "data": data})
        return Response(reply, media_type="application/json")
    if image:
        return Response(image.data, media_type=image.media_type)
    return Response(as_text(data).encode(errors="replace"), media_type="text/plain")
