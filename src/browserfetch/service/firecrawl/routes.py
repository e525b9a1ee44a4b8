"""`scrape`, `map` and `crawl` and their errors, under `/v1` and `/v2`. The SDKs allow no prefix."""

import re
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.convertors import PathConvertor, StringConvertor, register_url_convertor

from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import FetchError, InvalidOption
from browserfetch.options import validate
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import parse, parse_typed
from browserfetch.results import Link, Page
from browserfetch.searching.options import MapOptions
from browserfetch.searching.walks import map_site
from browserfetch.service.config import Config
from browserfetch.service.firecrawl.crawls import MAX_PAGES, CrawlJobs, parse_crawl
from browserfetch.service.firecrawl.document import Scraper
from browserfetch.service.firecrawl.request import (
    SPELLINGS,
    FirecrawlCrawl,
    FirecrawlMap,
    FirecrawlScrape,
    ScrapeRequest,
    parse_scrape,
)
from browserfetch.service.pictures import Pictures
from browserfetch.service.replies import (
    Data,
    described,
    fitted,
    json_object,
    json_reply,
    own_origin,
    warned,
)

JOBS = "crawl|batch|extract|search|agent|deep-research|llmstxt|parse|team|concurrency-check"
PATHS = re.compile(rf"/v[02]/.*|/v1/(?:scrape|map|{JOBS})(?:/.*)?", re.DOTALL)
"""All that are Firecrawl's, whether or not we serve them."""

# The SDKs send a request again on 502, and one of them shows no message for 413, 415, 422 or 504.
_STATUSES = {413: 400, 415: 400, 422: 400, 502: 500, 504: 408}
_CODES = {
    "INVALID_URL": "BAD_REQUEST",
    "INVALID_OPTION": "BAD_REQUEST",
    "TIMEOUT": "SCRAPE_TIMEOUT",
    "DNS_FAILED": "SCRAPE_DNS_RESOLUTION_ERROR",
    "TLS_FAILED": "SCRAPE_SSL_ERROR",
    "CONNECTION_FAILED": "SCRAPE_SITE_ERROR",
    "TOO_MANY_REDIRECTS": "SCRAPE_SITE_ERROR",
    "UNSUPPORTED_CONTENT": "SCRAPE_UNSUPPORTED_FILE_ERROR",
}
_PARTIAL = (
    "The list may lack pages: it comes from the sitemaps that could be read and from the links of "
    "a few pages. `browserfetch crawl` follows every link."
)
_NO_JOBS = (
    "browserfetch serves only Firecrawl's scrape, map and crawl. It runs no batch, extract, search "
    "or agent jobs, and lists no jobs. Use crawl, or scrape each URL."
)


class _Other(PathConvertor):
    regex = rf"v0/.*|v2/(?!(?:scrape|map|crawl)/?$).*|v1/(?!crawl/?$)(?:{JOBS})(?:/.*)?"


class _JobId(StringConvertor):
    regex = "(?!active$|ongoing$|params-preview$)[^/]+"


register_url_convertor("firecrawl_job", _Other())
register_url_convertor("crawl_id", _JobId())


class FirecrawlScraped(BaseModel):
    success: bool = True
    data: dict[str, Any] = Field(description="Each format by its name, `metadata` and `warning`.")
    warning: str | None = None


class FirecrawlMapped(BaseModel):
    success: bool = True
    links: list[str] | list[dict[str, str]] = Field(description="v1: URLs. v2: `url` and `title`.")
    warning: str | None = None


class _Part(BaseModel):
    skip: int = Field(default=0, ge=0)
    limit: int | None = Field(default=None, ge=1)


class FirecrawlStarted(BaseModel):
    success: bool = True
    id: str
    url: str = Field(description="GET gives the status and the documents, and DELETE cancels.")


class FirecrawlFailure(BaseModel):
    success: bool = False
    code: str = Field(description="Firecrawl's code where it has one, and otherwise ours.")
    error: str
    details: dict[str, Any] = Field(
        description="Our `code`, and any `status` and `body` of a site."
    )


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


def failure_of(error: FetchError) -> tuple[int, Data]:
    details = error.to_dict()
    message = fitted(error.code, details.pop("message"), SPELLINGS)
    body = {"success": False, "code": _CODES.get(error.code, error.code), "error": message}
    return _STATUSES.get(error.http_status, error.http_status), body | {"details": details}


class Firecrawl:
    bodies: tuple[type[BaseModel], ...] = (FirecrawlScrape, FirecrawlMap, FirecrawlCrawl)

    def __init__(self, fetcher: Fetcher, config: Config, pictures: Pictures, robots: bool) -> None:
        self._pipeline, self._config = pipeline_of(fetcher), config
        self._scraper, self._robots = Scraper(self._pipeline, pictures), robots
        self.crawls = CrawlJobs(self._pipeline)
        self.router = APIRouter(responses=_FAILURES, tags=["Firecrawl"])
        for version in ("v2", "v1"):
            for handler, body, result in (
                (self.scrape, FirecrawlScrape, FirecrawlScraped),
                (self.map, FirecrawlMap, FirecrawlMapped),
                (self.crawl, FirecrawlCrawl, FirecrawlStarted),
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
            job = f"/{version}/crawl/{{job_id:crawl_id}}"
            for method, path, endpoint in (
                ("GET", job, self.crawl_status),
                ("DELETE", job, self.cancel_crawl),
                ("GET", f"{job}/errors", self.crawl_errors),
                ("GET", f"/{version}/team/credit-usage", self.credit_usage),
            ):
                name = f"firecrawl_{endpoint.__name__}_{version}"
                self.router.add_api_route(path, endpoint, methods=[method], operation_id=name)
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        self.router.api_route("/{job:firecrawl_job}", methods=methods, include_in_schema=False)(
            self._refuse_job
        )

    async def scrape(self, request: Request) -> Response:
        """Read a page in several formats, from one load."""
        asked = self._parse_scrape(json_object(await request.body()))
        data = await self._scraper.document(asked, request)
        warning = {"warning": data["warning"]} if "warning" in data else {}
        return json_reply({"success": True, "data": data} | warning)

    async def map(self, request: Request) -> Response:
        """List a site's pages."""
        body = validate(FirecrawlMap, json_object(await request.body()))
        links, warnings = await _links_of(self._pipeline, body, self._config, robots=self._robots)
        is_v1 = request.scope["path"].startswith("/v1/")
        listed = [it.url if is_v1 else {"url": it.url, "title": it.text} for it in links]
        hints = {"agent_hints": warnings} if warnings else {}  # The v2 SDKs drop `warning` here.
        return json_reply({"success": True, "links": listed} | warned(warnings) | hints)

    async def crawl(self, request: Request) -> Response:
        """Start to read a site's pages."""
        body = validate(FirecrawlCrawl, json_object(await request.body()))
        asked = self._parse_scrape(body.scrape_options | {"url": body.url})
        options, warnings = parse_crawl(body, asked, robots=self._robots)

        async def document_of(page: Page) -> Data:
            own = replace(asked, body=asked.body.model_copy(update={"url": page.url}), warnings=[])
            if parse_typed(page.url).origin != parse_typed(body.url).origin:
                # The start URL led to another site, which must not get the caller's headers.
                own.options = own.options.model_copy(update={"headers": {}})
            return await self._scraper.document(
                own, request, None if asked.needs_own_load else page
            )

        job = self.crawls.start(body.url, options, warnings, document_of)
        url = f"{own_origin(request)}{request.scope['path'].rstrip('/')}/{job.id}"
        return json_reply({"success": True, "id": job.id, "url": url} | warned(warnings))

    async def crawl_status(self, request: Request, job_id: str) -> Response:
        """A crawl's progress and its documents, from `?skip=`. `next` leads to the rest."""
        part = validate(_Part, request.query_params)
        url = own_origin(request) + request.scope["path"]
        return json_reply(self.crawls.get(job_id).report(part.skip, part.limit, url))

    async def cancel_crawl(self, job_id: str) -> Response:
        """Stop a crawl. The documents that it has can still be collected."""
        job = self.crawls.get(job_id)
        job.cancel()
        return json_reply({"success": True, "status": job.status})

    async def crawl_errors(self, job_id: str) -> Response:
        """The URLs of a crawl that failed, and those that robots.txt disallows."""
        return json_reply(self.crawls.get(job_id).errors())

    async def credit_usage(self) -> Response:
        """Clients check a key with this. Nothing is charged, so it gives a crawl's most pages."""
        credits = {"remainingCredits": MAX_PAGES, "remaining_credits": MAX_PAGES}
        return json_reply({"success": True, "data": credits})

    def _parse_scrape(self, fields: dict[str, Any]) -> ScrapeRequest:
        settings, has_model = self._pipeline.settings, self._pipeline.model is not None
        return parse_scrape(fields, settings, self._config, has_model=has_model)

    async def _refuse_job(self) -> Response:
        raise InvalidOption(_NO_JOBS)


async def _links_of(
    pipeline: Pipeline, body: FirecrawlMap, config: Config, *, robots: bool
) -> tuple[list[Link], list[str]]:
    """With the warnings."""
    warnings, start = list(body.unmet()), parse_typed(body.url)
    options = {
        "headers": body.all_headers,
        "ignore_robots_txt": body.ignore_robots_txt or not robots,
        "timeout": body.seconds(config.usual_timeout, config.max_timeout, warnings),
    }
    start = start if body.filter_by_path else parse("/", start.href)
    links, is_whole = await map_site(
        pipeline, start, body.search, validate(MapOptions, options), sitemap=body.sitemap
    )
    if not is_whole:
        warnings.append(_PARTIAL)
    elif not links:
        warnings.append("No sitemap lists a page under this URL.")
    if body.ignore_query_parameters:
        links = _one_for_each_path(links, warnings)
    # A caller that sets a limit has asked for a part.
    if len(links) > body.limit and "limit" not in body.model_fields_set:
        warnings.append(f"These are {body.limit:,} of {len(links):,} pages. Raise limit.")
    return links[: body.limit], warnings


def _one_for_each_path(links: list[Link], warnings: list[str]) -> list[Link]:
    """A URL keeps its query if the page is known by no other: without it, it may be no page."""
    kept: dict[str, Link] = {}
    for link in links:
        address, hash_mark, route = link.url.partition("#")
        bare = address.partition("?")[0] + hash_mark + route
        if bare not in kept or link.url == bare:
            kept[bare] = link
    if left_out := len(links) - len(kept):
        warnings.append(
            f"{left_out:,} URLs that differ from another only by their query were left out. "
            "ignoreQueryParameters: false lists them."
        )
    return list(kept.values())
