"""Firecrawl's crawl jobs, each of which is one of our crawls running in the background.

A job and its documents are in this process's memory. Callers share one token, so a job's random id
is all that keeps its pages from the others, and no route lists the jobs.
"""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import anyio
import re2  # type: ignore[import-untyped]
from pydantic import PrivateAttr

from browserfetch.batching.many import Outcome, Problem
from browserfetch.crawling.crawler import Crawl, crawl
from browserfetch.crawling.options import CrawlOptions
from browserfetch.errors import Busy, FetchError, InvalidOption
from browserfetch.options import validate
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import parse, parse_typed
from browserfetch.results import Page
from browserfetch.service.firecrawl.request import (
    SPELLINGS,
    FirecrawlCrawl,
    ScrapeRequest,
    no_effect,
)
from browserfetch.service.replies import BUG, Data, NotFound, fitted, warned
from browserfetch.support.tasks import Tasks

MAX_PAGES = 10_000
MAX_RUNNING = 4
MAX_KEPT = 256
MAX_SECONDS = 3600
KEEP_FOR = timedelta(hours=1)
MAX_JOB_BYTES = 64 * 1024 * 1024
MAX_BYTES = MAX_RUNNING * MAX_JOB_BYTES
REPLY_BYTES = 10 * 1024 * 1024
"""A reply takes documents up to this size, as Firecrawl's does, and `next` leads to the rest."""

DocumentOf = Callable[[Page], Awaitable[Data]]


class CrawlRequest(CrawlOptions):
    """A crawl that Firecrawl's patterns narrow further."""

    _accepts: Callable[[str], bool] = PrivateAttr()

    def accepts(self, url: str) -> bool:
        return self._accepts(url)


def parse_crawl(
    body: FirecrawlCrawl, scrape: ScrapeRequest, *, robots: bool
) -> tuple[CrawlRequest, list[str]]:
    """Our options for the crawl, and a warning for each field that they do not meet."""
    warnings = [*body.unmet(), *scrape.warnings]
    if body.sitemap == "only":
        warnings.append(no_effect("sitemap: only"))
    if body.limit > MAX_PAGES:
        warnings.append(f"limit was lowered to the service's limit of {MAX_PAGES:,} pages.")
    shared = {"main_content", "selector", "actions", "timeout", "headers"}
    options = {name: value for name, value in scrape.options if name in shared} | {
        "exclude_selector": scrape.options.exclude,
        "include": "/" if body.crawl_entire_domain or body.allow_backward_links else (),
        "max_pages": min(body.limit, MAX_PAGES),
        "depth": body.max_discovery_depth,
        "sitemaps": body.sitemap != "skip" and not body.ignore_sitemap,
        "per_host": min(body.max_concurrency, CrawlOptions.model_fields["per_host"].default),
        "delay": body.delay,
        "ignore_robots_txt": body.ignore_robots_txt or not robots,
    }
    request = validate(CrawlRequest, options)
    request._accepts = _url_test(body)
    return request, warnings


def _url_test(body: FirecrawlCrawl) -> Callable[[str], bool]:
    start = parse_typed(body.url)
    included, excluded = _compiled(body.include_paths), _compiled(body.exclude_paths)

    def accepts(address: str) -> bool:
        url = parse(address)
        if url.without_fragment == start.without_fragment == address:
            return True
        path = url.without_query.removeprefix(url.origin)
        if body.max_depth is not None and len([*filter(None, path.split("/"))]) > body.max_depth:
            return False
        if body.ignore_query_parameters and url.without_fragment != url.without_query:
            return False
        text = address if body.regex_on_full_url else path
        if any(each.search(text) for each in excluded):
            return False
        return not included or any(each.search(text) for each in included)

    return accepts


def _compiled(patterns: list[str]) -> list[Any]:
    """RE2 never backtracks, so a caller's pattern cannot hold up the service."""
    options = re2.Options()
    options.log_errors = False
    try:
        return [re2.compile(each.strip(), options) for each in patterns if each.strip()]
    except re2.error:
        raise InvalidOption(
            "includePaths and excludePaths take regular expressions without lookarounds, "
            "such as ^/blog/.*"
        ) from None


@dataclass
class CrawlJob:
    warnings: list[str]
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: str = "scraping"
    documents: list[tuple[Data, int]] = field(default_factory=list)
    """Each with its size as JSON."""
    size: int = 0
    waiting: int = 1
    failures: list[Outcome] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    error: str = ""
    expires: datetime | None = None
    task: asyncio.Task[None] | None = None

    def end(self, status: str) -> None:
        if self.status == "scraping":
            self.status, self.waiting, self.expires = status, 0, datetime.now(UTC) + KEEP_FOR

    def cancel(self) -> None:
        self.end("cancelled")
        if self.task:
            self.task.cancel()

    def report(self, skip: int, limit: int | None, url: str) -> Data:
        """The job's state, with as many documents from `skip` on as one reply holds."""
        data, room = list[Data](), REPLY_BYTES
        for document, size in self.documents[skip:][:limit]:
            room -= size
            if data and room < 0:
                break
            data.append(document)
        if data and not skip and self.warnings:  # Loaders keep nothing but the documents.
            both = warned([*filter(None, [data[0].get("warning")]), *self.warnings])
            data[0] = data[0] | both | {"metadata": data[0]["metadata"] | both}
        done, end = len(self.documents), skip + len(data)
        reply = {
            "success": not self.error,  # The SDKs raise on False, and ignore a status of "failed".
            "status": self.status,
            "completed": done,
            "total": done + self.waiting,
            "creditsUsed": 0,
            "expiresAt": (self.expires or datetime.now(UTC) + KEEP_FOR).isoformat(),
            "data": data,
        }
        reply |= {"next": f"{url}?skip={end}"} if end < done else {}
        return reply | warned(self.warnings) | ({"error": self.error} if self.error else {})

    def errors(self) -> Data:
        errors = [
            {
                "id": self.id,
                "url": each.url,
                "code": each.error.code,
                "error": fitted(each.error.code, each.error.message, SPELLINGS),
            }
            for each in self.failures
            if each.error
        ]
        blocked = [url for url, reason in self.skipped.items() if "robots.txt" in reason]
        return {"errors": errors, "robotsBlocked": blocked}


class CrawlJobs:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._tasks = pipeline, Tasks()
        self._jobs: dict[str, CrawlJob] = {}

    def start(
        self, url: str, options: CrawlOptions, warnings: list[str], document_of: DocumentOf
    ) -> CrawlJob:
        if sum(each.status == "scraping" for each in self._jobs.values()) >= MAX_RUNNING:
            raise Busy(f"{MAX_RUNNING} crawls are running. Wait for one, or cancel it.")
        job = CrawlJob(warnings)
        self._jobs[job.id] = job
        self._drop_old()
        job.task = self._tasks.spawn(self._run(job, url, options, document_of))
        return job

    def get(self, job_id: str) -> CrawlJob:
        self._drop_old()
        if job_id not in self._jobs:
            raise NotFound("The crawl has expired, or another replica has it.")
        return self._jobs[job_id]

    async def aclose(self) -> None:
        self._tasks.cancel()
        await self._tasks.join()

    async def _run(
        self, job: CrawlJob, url: str, options: CrawlOptions, document_of: DocumentOf
    ) -> None:
        try:
            with anyio.move_on_after(MAX_SECONDS) as deadline:
                async with crawl(self._pipeline, url, options) as pages:
                    job.failures, job.skipped = pages.failures, pages.skipped
                    await self._collect(job, pages, options.max_pages, document_of)
            if deadline.cancelled_caught:
                job.warnings.append(f"The crawl stopped at its limit of {MAX_SECONDS:,} s.")
        except FetchError as error:
            job.error = f"{error.code}: {fitted(error.code, error.message, SPELLINGS)}"
        except Exception:
            job.error = BUG
            raise
        finally:
            if job.failures:
                job.warnings.append(f"{len(job.failures):,} URLs failed; /errors lists them.")
            job.end("failed" if job.error else "completed")

    async def _collect(
        self, job: CrawlJob, pages: Crawl, limit: int, document_of: DocumentOf
    ) -> None:
        async for page in pages:
            try:
                document = await document_of(page)
            except FetchError as error:
                job.failures.append(Outcome(url=page.url, error=Problem.of(error)))
                continue
            size = len(json.dumps(document))
            if job.size + size > MAX_JOB_BYTES:
                job.warnings.append(f"The crawl stopped at its limit of {MAX_JOB_BYTES:,} bytes.")
                break
            job.documents.append((document, size))
            job.size += size
            job.waiting = min(pages.waiting, limit - len(job.documents))
            self._drop_old()
        job.warnings += [gap.replace("max_pages (--max-pages)", "limit") for gap in pages.gaps]

    def _drop_old(self) -> None:
        """Drops the jobs that have expired, and the oldest ended ones while there is no room."""
        now, size = datetime.now(UTC), sum(each.size for each in self._jobs.values())
        for job in [*self._jobs.values()]:
            is_full = size > MAX_BYTES or len(self._jobs) > MAX_KEPT
            if job.expires and (job.expires < now or is_full):
                size -= self._jobs.pop(job.id).size
