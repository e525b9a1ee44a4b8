"""The calls that a Fetcher and a Session both have: validate, call the pipeline, return."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from os import PathLike
from typing import TYPE_CHECKING, Self, Unpack

from browserfetch.crawling.options import CrawlOptions
from browserfetch.options import FetchOptions, ScreenshotOptions, validate
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import parse_typed
from browserfetch.results import IndexResult, Link, Page, Screenshot, SearchResult, Stats
from browserfetch.searching.options import IndexOptions, MapOptions, SearchOptions

if TYPE_CHECKING:
    from browserfetch.batching.many import Outcome
    from browserfetch.client.arguments import (
        BatchArguments,
        CrawlArguments,
        FetchArguments,
        IndexArguments,
        MapArguments,
        ScreenshotArguments,
        SearchArguments,
    )
    from browserfetch.crawling.crawler import Crawl
    from browserfetch.crawling.files import Manifest


class Calls:
    def __init__(self, pipeline: Pipeline) -> None:
        self.policy, self.settings = pipeline.policy, pipeline.settings
        self._pipeline = pipeline

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def fetch(self, url: str, **options: "Unpack[FetchArguments]") -> Page:
        """The page as Markdown, text or HTML."""
        return await self._pipeline.fetch(parse_typed(url), validate(FetchOptions, options))

    async def screenshot(self, url: str, **options: "Unpack[ScreenshotArguments]") -> Screenshot:
        """The page as images."""
        target, chosen = parse_typed(url), validate(ScreenshotOptions, options)
        return await self._pipeline.screenshot(target, chosen)

    def crawl(
        self, url: str, **options: "Unpack[CrawlArguments]"
    ) -> "AbstractAsyncContextManager[Crawl]":
        """Use with `async with`; it gives the site's pages to iterate over."""
        from browserfetch.crawling.crawler import crawl

        return crawl(self._pipeline, url, validate(CrawlOptions, options))

    async def crawl_into(
        self, url: str, folder: str | PathLike[str], **options: "Unpack[CrawlArguments]"
    ) -> "Manifest":
        """Saves the site's pages as files. The same call resumes the crawl, or updates them."""
        from browserfetch.crawling.saving import save

        return await save(self._pipeline, url, folder, validate(CrawlOptions, options))

    async def search(
        self, url: str, query: str, **options: "Unpack[SearchArguments]"
    ) -> SearchResult:
        """The passages of the site at `url` that best answer the question, with their sources."""
        from browserfetch.searching.search import search

        start, chosen = parse_typed(url), validate(SearchOptions, options)
        return await search(self._pipeline, start, query, chosen)

    async def index(
        self,
        url: str,
        *,
        progress: Callable[[int, int], None] | None = None,
        **options: "Unpack[IndexArguments]",
    ) -> IndexResult:
        """Reads the whole site for `search`. The same call resumes, or updates what has changed.

        `progress` is given how many URLs are done, and how many are known.
        """
        from browserfetch.searching.walks import index

        return await index(self._pipeline, url, validate(IndexOptions, options), progress)

    async def map(
        self, url: str, query: str | None = None, **options: "Unpack[MapArguments]"
    ) -> list[Link]:
        """The pages that the site lists or links to, with their titles; best match first."""
        from browserfetch.searching.walks import map_site

        start, chosen = parse_typed(url), validate(MapOptions, options)
        return (await map_site(self._pipeline, start, query, chosen))[0]

    def fetch_many(
        self, urls: Iterable[str] | AsyncIterable[str], **options: "Unpack[BatchArguments]"
    ) -> "AbstractAsyncContextManager[AsyncIterator[Outcome]]":
        """Use with `async with`; it gives one outcome for each URL, as they finish."""
        from browserfetch.batching.many import fetch_many

        return fetch_many(self._pipeline, urls, **options)

    async def ping(self) -> None:
        """Raises unless the browser works and the model, if one is set, answers."""
        await self._pipeline.ping()

    def stats(self) -> Stats:
        """What the Fetcher's pool is doing now."""
        return self._pipeline.stats()

    async def aclose(self) -> None:
        """Ends the fetches in flight.

        A Fetcher also stops its browser, and a later call starts afresh. A Session is over.
        """
        await self._pipeline.aclose()


def pipeline_of(calls: Calls) -> Pipeline:
    """For the package's own front ends, which need more than the public calls."""
    return calls._pipeline
