"""The systems under test. Each opens once and then reads any number of URLs into Markdown."""

import os
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partialmethod

Read = Callable[[str], Awaitable[str]]

SITE_HOSTS = ["127.0.0.1", "127.0.0.2"]


class Annotated(str):
    """Markdown from a reader that also says how it got the page and what may be missing."""

    via: str
    warnings: list[str]


@asynccontextmanager
async def browserfetch(*, in_session: bool = False) -> AsyncIterator[Read]:
    """The product with its defaults, except that it reuses no result."""
    from browserfetch import Fetcher, Policy, Settings

    # In a session `fresh` would also forbid a running app.
    settings = Settings(cache_bytes=0) if in_session else Settings()
    fetcher = Fetcher(Policy(allow_private=SITE_HOSTS), settings)
    async with fetcher, fetcher.session() as session:

        async def read(url: str) -> str:
            page = await (session.fetch(url) if in_session else fetcher.fetch(url, fresh=True))
            text = Annotated(page.content)
            text.via, text.warnings = page.via, [warning.code for warning in page.warnings]
            return text

        yield read


@asynccontextmanager
async def script() -> AsyncIterator[Read]:
    """What people write for themselves: wait for network idle, then markdownify the page."""
    from markdownify import markdownify
    from playwright.async_api import async_playwright

    use_system_chromium()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch()

        async def read(url: str) -> str:
            async with await browser.new_context() as context:
                page = await context.new_page()
                await page.goto(url, wait_until="networkidle", timeout=15_000)
                return markdownify(await page.content(), heading_style="ATX")

        yield read


@asynccontextmanager
async def bare() -> AsyncIterator[Read]:
    """The cost of a fresh context alone: our switches, and no guard, checks or conversion."""
    from playwright.async_api import async_playwright

    from browserfetch.browser.flags import SWITCHES

    use_system_chromium()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(args=SWITCHES)

        async def read(url: str) -> str:
            async with await browser.new_context(reduced_motion="reduce") as context:
                page = await context.new_page()
                await page.goto(url, wait_until="commit")
                text = "document.querySelector('h1[id], h2[id]') && document.body.innerText"
                return await (await page.wait_for_function(text)).json_value()

        yield read


@asynccontextmanager
async def crawl4ai(*, tuned: bool = False) -> AsyncIterator[Read]:
    """Crawl4AI with its defaults or, tuned, with the options it offers for script-heavy pages."""
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig

    use_system_chromium()
    options = {
        "wait_until": "networkidle",
        "flatten_shadow_dom": True,
        "process_iframes": True,
        "excluded_tags": ["nav", "aside", "footer"],
        "page_timeout": 15_000,
    }
    config = CrawlerRunConfig(
        cache_mode=CacheMode.BYPASS, verbose=False, **(options if tuned else {})
    )
    async with AsyncWebCrawler(config=BrowserConfig(verbose=False)) as crawler:

        async def read(url: str) -> str:
            result = await crawler.arun(url, config=config)
            if not result.markdown:
                raise RuntimeError(result.error_message)
            return str(result.markdown.raw_markdown)

        yield read


@asynccontextmanager
async def trafilatura() -> AsyncIterator[Read]:
    """The usual extractor behind a plain GET: no browser, so nothing from an empty shell."""
    import httpx
    from trafilatura import extract

    async with httpx.AsyncClient(follow_redirects=True) as client:

        async def read(url: str) -> str:
            response = await client.get(url)
            return extract(response.content, output_format="markdown", include_links=True) or ""

        yield read


def use_system_chromium() -> None:
    """Gives every peer the browser build that the product gets."""
    from playwright.async_api import BrowserType

    path = os.environ.get("BROWSERFETCH_CHROMIUM") or shutil.which("chromium-headless-shell")
    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=path)


READERS: dict[str, Callable[[], AbstractAsyncContextManager[Read]]] = {
    "browserfetch": browserfetch,
    "browserfetch-session": lambda: browserfetch(in_session=True),
    "script": script,
    "bare": bare,
    "trafilatura": trafilatura,
    "crawl4ai": crawl4ai,
    "crawl4ai-tuned": lambda: crawl4ai(tuned=True),
}
