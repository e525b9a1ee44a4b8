"""Every request of a crawl: to one origin, as robots.txt allows, and never to sign out.

A URL that is fetched earns reach and gets the caller's credentials, so pages are asked of the
start's origin alone. What the site names elsewhere, such as a sitemap, is a side request.
"""

import asyncio
from dataclasses import dataclass, replace

from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.revisits import Revisits
from browserfetch.crawling.robots import AGENT, Robots
from browserfetch.crawling.scope import split
from browserfetch.crawling.sessions import has_session_id, signs_out
from browserfetch.errors import FetchError, HttpStatus, PolicyDenied, TooManyRedirects
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.addresses import as_address
from browserfetch.policy.rules import Reach, Rules
from browserfetch.policy.urls import Url, parse, parse_typed
from browserfetch.readers.html.selectors import check_selectors
from browserfetch.results import Page
from browserfetch.runtime.pacing import Bulk
from browserfetch.wholeness import is_whole

MAX_CRAWL_DELAY = 60
SIGNS_OUT = "It would sign out."


class Unwanted(PolicyDenied):
    """A URL that the crawl leaves alone on purpose."""


class _SeenBefore(TooManyRedirects):
    """Ends a fetch at a redirect to a stored page, so that it can be asked for with validators."""


@dataclass
class Redirects:
    """Those that one page's fetch met."""

    last: Url | None = None
    are_permanent: bool = False

    def add(self, target: Url, status: int) -> None:
        self.are_permanent = status in (301, 308) and (self.are_permanent or self.last is None)
        self.last = target


class Site:
    def __init__(
        self,
        pipeline: Pipeline,
        start: Url,
        options: CrawlOptions,
        revisits: Revisits | None = None,
        *,
        reads_many: bool = True,
    ) -> None:
        """Without `reads_many`, no page is rendered only to compare it with its markup."""
        self.width = min(options.per_host, pipeline.settings.concurrency)
        self.dropped_credentials = False
        self._pipeline, self._home, self._options = pipeline, start, options
        self._reading, self._revisits = options.for_pages(), revisits
        self._bulk = Bulk(
            options.delay, load_each=options.load_each, reads_many=lambda _: reads_many
        )
        self._robots = Robots(pipeline, bulk=Bulk())
        self._slots = asyncio.Semaphore(self.width)
        self._hides_links = False

    @property
    def logged_in(self) -> bool:
        return self._options.logs_in or self._pipeline.logged_in(self._home, self._reading)

    async def enter(self) -> Page:
        """The start page. Where its redirects end is the site from then on."""
        check_selectors(self._reading)
        if self._options.logs_in:
            await self._log_in()
        await self._obey_robots()
        page = await self._read(self._home, self._reading, Redirects())
        if (reached := parse(page.url)).origin != self._home.origin:
            self._move(reached)
            await self._obey_robots()
        if page.via == "browser":
            return page
        # A shell that names a Markdown twin is never rendered, and nothing in the result says so.
        marked_up = await self._as_html(page)
        self._hides_links = marked_up.via == "browser"
        return _with_links(page, marked_up)

    async def page(self, address: str, redirects: Redirects | None = None) -> Page:
        """Raises `Unwanted` for a URL or redirect that robots.txt disallows or that signs out."""
        await self._check(url := self._own(address))
        async with self._slots:
            page = await self._read(url, self._reading, redirects or Redirects())
            own_markdown = "markdown" in page.content_type or self._hides_links
            if own_markdown and page.via == "http" and parse(page.url).origin == self._home.origin:
                return _with_links(page, await self._as_html(page))
            return page

    async def sitemaps(self, gaps: list[str]) -> list[str]:
        """Those that robots.txt names."""
        try:
            return list((await self._robots.rules(self._home, self._reading)).sitemaps)
        except FetchError:  # Only under ignore_robots_txt: otherwise the crawl has ended already.
            gaps.append("robots.txt could not be read, and it may name sitemaps.")
            return []

    async def download(self, address: str, limit: int) -> Download:
        """A side request, with no more reach than the start has. Raises for a 5xx or a 429."""
        url, options = parse(address), self._reading
        if self.logged_in and signs_out(split(url)):
            raise Unwanted(SIGNS_OUT)
        if url.origin != self._home.origin:
            options = _without_credentials(options)
        found = await self._pipeline.download(
            url, on_behalf_of=self._home, options=options, limit=limit, bulk=self._bulk
        )
        if found.status >= 500 or found.status == 429:
            raise HttpStatus(f"The server answered {found.status}.", found.status)
        return found

    async def _log_in(self) -> None:
        """Not in bulk, so that no slow or failed try is repeated."""
        given, options = self._options.login_url, self._options.for_login()
        url = self._home if given is None else _beside(self._home, given)
        if url.origin != self._home.origin:
            options = _without_credentials(options)
        try:
            await self._pipeline.fetch(url, options, with_model=False)
        except FetchError as error:
            error.message = f"The login failed. {error.message}"
            error.args = (error.message,)
            raise

    def _own(self, address: str) -> Url:
        url = parse(address)
        if url.origin != self._home.origin:
            raise PolicyDenied(f"{url.origin} is not the site that is being crawled.")
        return replace(url, credentials=self._home.credentials)

    async def _check(self, url: Url, *, is_redirect: bool = False) -> None:
        if self.logged_in and signs_out(split(url)):
            raise Unwanted(SIGNS_OUT)
        if self._options.ignore_robots_txt:
            return
        if not await self._robots.allows(url, self._reading, self._home):
            led = f"It leads to {url.without_query}, and " if is_redirect else ""
            raise Unwanted(f"{led}robots.txt disallows it.")

    async def _read(self, url: Url, options: FetchOptions, redirects: Redirects) -> Page:
        """The page from the last run, if the server says that it has not changed."""
        revisits, is_first = self._revisits, redirects.last is None

        async def on_redirect(target: Url, status: int) -> None:
            redirects.add(target, status)
            await self._check(target, is_redirect=True)
            is_own = target.origin == self._home.origin
            if is_first and is_own and revisits and revisits.get(target.href, options.format):
                raise _SeenBefore(target.href)

        known = revisits.get(url.href, options.format) if revisits else None
        bulk = replace(self._bulk, on_redirect=on_redirect)
        try:
            page, validity, _ = await self._pipeline.fetch_if_changed(
                url, options, bulk, known.validators if known else {}
            )
        except _SeenBefore as redirect:
            return await self._read(self._own(redirect.message), options, redirects)
        if page is None:
            assert known, "A 304 to a request with no validators is an error."
            return known.page
        # A script or a Refresh can lead on too, and only the result shows that.
        reached = parse(page.url)
        if reached.without_fragment != (redirects.last or url).without_fragment:
            redirects.add(reached, 0)
            await self._check(reached, is_redirect=True)
        elif revisits and validity.validators and is_whole(page) and not has_session_id(page):
            lean = page if options is self._reading else page.model_copy(update={"content": ""})
            revisits.put(page.url, options.format, validity.validators, lean)
        return page

    async def _as_html(self, page: Page) -> Page:
        """A site's own Markdown lacks the navigation, which its HTML has."""
        url = self._own(page.url)
        if url.without_query.endswith((".md", ".mdx", ".txt", ".pdf")):
            return page
        try:
            as_html = self._reading.model_copy(update={"format": "html"})
            return await self._read(url, as_html, Redirects())
        except HttpStatus as error:
            if error.status not in (404, 406):
                raise
            return page

    async def _obey_robots(self) -> None:
        if not self._options.ignore_robots_txt:
            await self._robots.check(self._home, self._reading)
            asked = (await self._robots.rules(self._home)).crawl_delay(AGENT) or 0
            self._bulk.interval = max(self._options.delay, min(asked, MAX_CRAWL_DELAY))

    def _move(self, reached: Url) -> None:
        if _may_gain_reach(Rules(self._pipeline.policy), self._home, reached):
            raise PolicyDenied(
                f"The start page leads to {reached.origin}, which allow_private might cover "
                f"though it does not cover the start. To crawl it, start at {reached.without_query}"
            )
        if not self._options.logs_in and _gains_login(self._pipeline, self._home, reached):
            raise PolicyDenied(
                f"The start page leads to {reached.origin}, whose stored login no other site may "
                f"use. To read it, start at {reached.without_query}"
            )
        reading = self._reading
        self.dropped_credentials = bool(
            reading.headers or reading.cookies or self._home.credentials
        )
        self._home, self._reading = reached, _without_credentials(reading)


def _without_credentials(options: FetchOptions) -> FetchOptions:
    return options.model_copy(update={"headers": {}, "cookies": {}})


def _beside(home: Url, typed: str) -> Url:
    """A URL as the user typed it, or a path. On the site it has the start's password."""
    url = parse(typed, home.href) if typed.startswith("/") else parse_typed(typed)
    is_own = url.origin == home.origin and not url.credentials
    return replace(url, credentials=home.credentials) if is_own else url


def _gains_login(pipeline: Pipeline, start: Url, reached: Url) -> bool:
    """The pages there are asked for as if the user had named them, and so get that site's login."""
    if start.host.removeprefix("www.") == reached.host.removeprefix("www."):
        return False
    has_token = any(parse_typed(it).host == reached.host for it in pipeline.settings.host_headers)
    return has_token or pipeline.logins.has_other_login(reached, than=start)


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
