"""`POST /v1/scrape`, `/v2/scrape`, `/v1/map` and `/v2/map`. The SDKs allow no prefix."""

from typing import Any

import anyio
from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.convertors import PathConvertor, register_url_convertor

from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import InvalidOption, Timeout, TlsFailed
from browserfetch.options import validate
from browserfetch.pipeline.scrape import Scrape
from browserfetch.policy.urls import parse_typed
from browserfetch.results import Page
from browserfetch.service.api import check_actions, described, json_object
from browserfetch.service.config import Config
from browserfetch.service.firecrawl.answers import answers_of
from browserfetch.service.firecrawl.bodies import FirecrawlMap, FirecrawlScrape, Shot
from browserfetch.service.firecrawl.document import (
    Data,
    as_parsed,
    metadata_of,
    source_of,
    texts_of,
)
from browserfetch.service.firecrawl.errors import JOBS, FirecrawlFailure
from browserfetch.service.firecrawl.mapping import links_of
from browserfetch.service.firecrawl.request import ScrapeRequest, form_of, parse_scrape
from browserfetch.service.pictures import Pictures, data_url, joined, missing_tiles
from browserfetch.service.replies import json_reply, warnings_of

_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": FirecrawlFailure, "description": description}
    for status, description in {
        400: "The request cannot be met, or the page cannot be read.",
        401: "The token is missing or wrong.",
        403: "The policy or robots.txt refuses it.",
        408: "The time ran out.",
        500: "The site could not be reached, or the page or the model failed.",
        503: "The service is busy, or has no browser.",
    }.items()
}
_NO_JOBS = (
    "browserfetch serves only Firecrawl's scrape and map. It runs no crawl, batch, extract, search "
    "or agent jobs. Use map and then scrape each link, or the command `browserfetch crawl`."
)


class _Other(PathConvertor):
    regex = rf"v0/.*|v2/(?!(?:scrape|map)/?$).*|v1/(?:{JOBS})(?:/.*)?"


register_url_convertor("firecrawl_job", _Other())


class FirecrawlScraped(BaseModel):
    success: bool = True
    data: dict[str, Any] = Field(description="Each format by its name, `metadata` and `warning`.")
    warning: str | None = None


class FirecrawlMapped(BaseModel):
    success: bool = True
    links: list[str] | list[dict[str, str]] = Field(description="v1: URLs. v2: `url` and `title`.")
    warning: str | None = None


class Firecrawl:
    bodies: tuple[type[BaseModel], ...] = (FirecrawlScrape, FirecrawlMap)

    def __init__(self, fetcher: Fetcher, config: Config, pictures: Pictures, robots: bool) -> None:
        self._pipeline, self._config = pipeline_of(fetcher), config
        self._pictures, self._robots = pictures, robots
        self.router = APIRouter(responses=_FAILURES, tags=["Firecrawl"])
        for version in ("v2", "v1"):
            for handler, body, result in (
                (self.scrape, FirecrawlScrape, FirecrawlScraped),
                (self.map, FirecrawlMap, FirecrawlMapped),
            ):
                path = f"/{version}/{handler.__name__}"
                self.router.post(f"{path}/", include_in_schema=False)(handler)
                self.router.post(
                    path,
                    summary=f"Firecrawl's {handler.__name__}, {version}",
                    operation_id=f"firecrawl_{handler.__name__}_{version}",
                    response_model=result,
                    openapi_extra=described(body),
                )(handler)
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        self.router.api_route("/{job:firecrawl_job}", methods=methods, include_in_schema=False)(
            self._refuse_job
        )

    async def scrape(self, request: Request) -> Response:
        """Read a page in several formats, from one load."""
        pipeline = self._pipeline
        asked = parse_scrape(
            json_object(await request.body()),
            pipeline.settings,
            has_model=pipeline.model is not None,
            max_timeout=self._config.max_timeout,
        )
        if any(each.type != "wait" for each in asked.options.actions):
            check_actions(pipeline.settings, self._config)
        deadline = anyio.current_time() + asked.options.timeout
        found = await self._load(asked)
        warnings = warnings_of(found.page)
        page, counts = as_parsed(found, asked, warnings)
        data = await run_sync(texts_of, page, found, asked)
        data |= await self._pictures_and_records(page, found, asked, request)
        if "pageshot" in found.shots:
            warnings += missing_tiles(found.shots["pageshot"])
        if pipeline.model:
            with anyio.CancelScope(deadline=deadline) as answering:
                data |= await answers_of(pipeline.model, page, asked.formats, warnings)
            if answering.cancelled_caught:
                raise Timeout("The time ran out while waiting for the model. Raise timeout.")
        # Clients differ in where they look. Some loaders keep only the metadata.
        warned = _warned(warnings + asked.warnings)
        data["metadata"] = metadata_of(page, found, asked) | counts | warned
        return json_reply({"success": True, "data": data | warned} | warned)

    async def map(self, request: Request) -> Response:
        """List a site's pages."""
        body = validate(FirecrawlMap, json_object(await request.body()))
        links, warnings = await links_of(
            self._pipeline, body, self._config.max_timeout, robots=self._robots
        )
        is_v1 = request.scope["path"].startswith("/v1/")
        listed = [it.url if is_v1 else {"url": it.url, "title": it.text} for it in links]
        hints = {"agent_hints": warnings} if warnings else {}  # The v2 SDKs drop `warning` here.
        return json_reply({"success": True, "links": listed} | _warned(warnings) | hints)

    async def _refuse_job(self) -> Response:
        raise InvalidOption(_NO_JOBS)

    async def _load(self, asked: ScrapeRequest) -> Scrape:
        try:
            return await self._pipeline.scrape(parse_typed(asked.body.url), asked.options)
        except TlsFailed as error:
            if not asked.body.skip_tls_verification:
                raise
            raise TlsFailed(f"{error.message} skipTlsVerification is not honoured.") from error

    async def _pictures_and_records(
        self, page: Page, found: Scrape, asked: ScrapeRequest, request: Request
    ) -> Data:
        urls: dict[tuple[str, int | None], str] = {}

        async def url_of(shot: Shot) -> str:
            if (key := (form_of(shot), shot.quality)) not in urls:
                image = await run_sync(joined, found.shots[key[0]].images, shot.quality)
                keeps = not asked.body.zero_data_retention
                urls[key] = self._pictures.url_of(image, request) if keeps else data_url(image)
            return urls[key]

        data: Data = {}
        if "screenshot" in asked.formats:
            data["screenshot"] = await url_of(asked.formats["screenshot"])
        if asked.body.actions:
            shots = [await url_of(each) for each in asked.records if each.type == "screenshot"]
            # One will do, since they would all be the same.
            wants_html = any(each.type == "scrape" for each in asked.records)
            scrapes = [{"url": page.url, "html": source_of(page, found)}] if wants_html else []
            data["actions"] = {"screenshots": shots, "scrapes": scrapes, "pdfs": []}
        return data


def _warned(warnings: list[str]) -> Data:
    return {"warning": "\n".join(dict.fromkeys(warnings))} if warnings else {}
