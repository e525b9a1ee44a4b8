"""Every request of a crawl: to one origin, at a polite pace, as robots.txt allows."""

import asyncio
from dataclasses import replace

from browserfetch.crawling.options import CrawlOptions
from browserfetch.errors import ConnectionFailed, HttpStatus, PolicyDenied, Timeout
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.pacing import Bulk
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.addresses import as_address
from browserfetch.policy.rules import Reach, Rules
from browserfetch.policy.urls import Url, parse
from browserfetch.results import Page
from browserfetch.robots import AGENT, Robots

MAX_CRAWL_DELAY = 60


class Site:
    def __init__(self, session: Pipeline, start: Url, options: CrawlOptions) -> None:
        self.width = min(options.per_host, session.settings.concurrency)
        self.dropped_credentials = False
        self._session, self._home, self._options = session, start, options
        self._reading = options.for_pages()
        self._robots = Robots(session, self._reading)
        self._bulk = Bulk(options.delay, options.load_each)
        self._slots = asyncio.Semaphore(self.width)
        self._hides_links = False

    async def enter(self) -> Page:
        """The start page. Where its redirects end is the site from then on."""
        await self._obey_robots()
        page = await self._read(self._home, self._reading)
        if (reached := parse(page.url)).origin != self._home.origin:
            self._move(reached)
            await self._obey_robots()
        if page.via == "browser":
            return page
        # A shell that names a Markdown twin is never rendered, and nothing in the result says so.
        marked_up = await self._as_html(page)
        self._hides_links = marked_up.via == "browser"
        return _with_links(page, marked_up)

    async def allows(self, address: str) -> bool:
        if self._options.ignore_robots_txt:
            return True
        rules = await self._robots.rules(self._home)
        return bool(rules.can_fetch(address.partition("#")[0], AGENT))

    async def page(self, address: str) -> Page:
        async with self._slots:
            page = await self._read(self._own(address), self._reading)
            own_markdown = "markdown" in page.content_type or self._hides_links
            if own_markdown and page.via == "http" and parse(page.url).origin == self._home.origin:
                return _with_links(page, await self._as_html(page))
            return page

    async def sitemaps(self) -> list[str]:
        try:
            return list((await self._robots.rules(self._home)).sitemaps)
        except (PolicyDenied, ConnectionFailed, Timeout):
            return []  # Only under ignore_robots_txt: otherwise the crawl has ended already.

    async def download(self, address: str, limit: int) -> Download:
        found = await self._session.download(
            self._own(address),
            on_behalf_of=self._home,
            options=self._reading,
            limit=limit,
            bulk=self._bulk,
        )
        if found.status >= 500 or found.status == 429:
            raise HttpStatus(f"The server answered {found.status}.", found.status)
        return found

    def _own(self, address: str) -> Url:
        """A requested URL earns reach and gets the caller's headers, so no other origin's may."""
        url = parse(address)
        if url.origin != self._home.origin:
            raise PolicyDenied(f"{url.origin} is not the site that is being crawled.")
        return replace(url, credentials=self._home.credentials)

    async def _read(self, url: Url, options: FetchOptions) -> Page:
        return await self._session.fetch(url, options, bulk=self._bulk)

    async def _as_html(self, page: Page) -> Page:
        """A site's own Markdown lacks the navigation, which its HTML has."""
        url = self._own(page.url)
        if url.without_query.endswith((".md", ".mdx", ".txt", ".pdf")):
            return page
        try:
            return await self._read(url, self._reading.model_copy(update={"format": "html"}))
        except HttpStatus as error:
            if error.status not in (404, 406):
                raise
            return page

    async def _obey_robots(self) -> None:
        if not self._options.ignore_robots_txt:
            await self._robots.check(self._home)
            asked = (await self._robots.rules(self._home)).crawl_delay(AGENT) or 0
            self._bulk.interval = max(self._options.delay, min(asked, MAX_CRAWL_DELAY))

    def _move(self, reached: Url) -> None:
        if _may_gain_reach(Rules(self._session.policy), self._home, reached):
            raise PolicyDenied(
                f"The start page leads to {reached.origin}, which allow_private might cover "
                f"though it does not cover the start. To crawl it, start at {reached.without_query}"
            )
        reading = self._reading
        self.dropped_credentials = bool(
            reading.headers or reading.cookies or self._home.credentials
        )
        self._home = reached
        self._reading = reading.model_copy(update={"headers": {}, "cookies": {}})
        self._robots = Robots(self._session, self._reading)


def _may_gain_reach(rules: Rules, start: Url, reached: Url) -> bool:
    def is_excepted(url: Url) -> bool:
        address = as_address(url.host)
        return rules.reach_of(url.host, url.port, [address] if address else []) is Reach.PRIVATE

    if not rules.policy.allow_private or is_excepted(start):
        return False
    # What another name resolves to is the site's choice, and can change from page to page.
    return is_excepted(reached) or reached.host != start.host


def _with_links(page: Page, marked_up: Page) -> Page:
    links = {link.url: link for link in marked_up.links + page.links}
    canonical = page.metadata.canonical_url or marked_up.metadata.canonical_url
    metadata = page.metadata.model_copy(update={"canonical_url": canonical})
    return page.model_copy(update={"links": list(links.values()), "metadata": metadata})
