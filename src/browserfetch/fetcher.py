"""The library's front door. Every other front end calls this."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

import anyio.to_thread

from browserfetch.errors import HttpStatus, InvalidOption, NoMatch
from browserfetch.loops import LoopThread, can_run_browser
from browserfetch.network.dial import Resolver, direct_dialer, system_resolver
from browserfetch.network.download import Download
from browserfetch.network.permit import MAX_TRANSFER, Network
from browserfetch.network.upstream import Upstream
from browserfetch.options import FetchOptions, ScreenshotOptions, VisitOptions, validate
from browserfetch.pipeline.engine import Engine, Whole
from browserfetch.pipeline.stopwatch import Stopwatch
from browserfetch.policy.rules import Policy, Rules
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import Page, PageWarning, Screenshot, Stats
from browserfetch.settings import Settings
from browserfetch.share import Share

if TYPE_CHECKING:
    import httpx2

    from browserfetch.batching.many import Outcome
    from browserfetch.crawling.crawler import Crawl
    from browserfetch.llm.embedding import Embedder
    from browserfetch.llm.model import LanguageModel

T = TypeVar("T")

_CHANGED = "The page has changed since the earlier piece. Read it again from start_index 0."


class Fetcher:
    """Reads and photographs web pages. The browser starts on first need and stops when idle.

    `model` is a model's name or a client for one, `resolver` maps a host name to its addresses,
    and `http_client` replaces the plain route's client, which puts that route outside the guard.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        settings: Settings | None = None,
        model: object | None = None,
        resolver: Resolver | None = None,
        http_client: "httpx2.AsyncClient | None" = None,
    ) -> None:
        self.policy = policy or Policy()
        self.settings = settings = settings or Settings()
        upstream = Upstream(settings.proxy.get_secret_value()) if settings.proxy else None
        network = Network(
            Rules(self.policy),
            resolver or system_resolver,
            upstream or direct_dialer,
            proxy_resolves=upstream is not None and (upstream.resolves_names or settings.proxy_dns),
            max_transfer=max(MAX_TRANSFER, 4 * settings.max_bytes),
        )
        self._new_engine = partial(Engine, network, settings, http_client)
        self._engines: dict[asyncio.AbstractEventLoop, Engine] = {}
        self._own_loop: LoopThread | None = None
        self._model: LanguageModel | None = None
        self._embedder: Embedder | None = None
        if model is not None or settings.model:
            from browserfetch.llm import model as language

            self._model = language.LanguageModel(settings, model)
        if settings.ranker == "semantic":
            from browserfetch.llm import embedding

            self._embedder = embedding.Embedder(settings.embedding_model)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def fetch(self, url: str, **options: Any) -> Page:
        """The page as Markdown, text or HTML. The options are the fields of `FetchOptions`."""
        return await self._read(parse_typed(url), validate(FetchOptions, options))

    async def screenshot(self, url: str, **options: Any) -> Screenshot:
        """The page as images. The options are the fields of `ScreenshotOptions`."""
        target, chosen = parse_typed(url), validate(ScreenshotOptions, options)

        async def take(engine: Engine) -> Screenshot:
            with engine.call("screenshot", target, chosen.timeout) as clock:
                async with self._screening_errors():
                    shot = await engine.screenshot(target, chosen, clock)
                title = await self._model.screen_text(shot.title) if self._model else shot.title
                return shot.model_copy(update={"title": title, "timings": clock.timings})

        return await self._run(take)

    def crawl(self, url: str, **options: Any) -> "AbstractAsyncContextManager[Crawl]":
        """Use with `async with`; it gives the site's pages to iterate over. See `CrawlOptions`."""
        from browserfetch.crawling.crawler import crawl

        return crawl(self, url, **options)

    def fetch_many(
        self, urls: Iterable[str] | AsyncIterable[str], **options: Any
    ) -> "AbstractAsyncContextManager[AsyncIterator[Outcome]]":
        """Use with `async with`; it gives one outcome for each URL, as they finish."""
        from browserfetch.batching.many import fetch_many

        return fetch_many(self, urls, **options)

    async def ping(self) -> None:
        """Raises unless the browser works and the model, if one is set, answers."""

        async def check(engine: Engine) -> None:
            async with engine.pool().lease():
                pass
            if self._model:
                await self._model.ping()

        await self._run(check)

    def stats(self) -> Stats:
        """What the pool is doing now."""
        engines = [engine for loop, engine in self._engines.items() if not loop.is_closed()]
        return engines[-1].stats() if engines else Stats()

    async def aclose(self) -> None:
        """Ends the fetches in flight and stops the browser. A later call starts afresh."""

        async def close(engine: Engine) -> None:
            del self._engines[asyncio.get_running_loop()]
            await asyncio.shield(engine.aclose())
            if self._model:
                await self._model.aclose()

        with anyio.CancelScope(shield=True):
            await self._run(close)
        if self._own_loop:
            self._own_loop.stop()
            self._own_loop = None

    # What follows also serves the package's own front ends, and is no public interface.

    async def _read(
        self,
        url: Url,
        options: FetchOptions,
        *,
        share: Share | None = None,
        from_anchor: bool = False,
    ) -> Page:
        """With `from_anchor`, a window starts at the section that the URL's fragment names."""
        if options.output_schema is not None and self._model is None:
            raise InvalidOption("output_schema needs a model: set model (BROWSERFETCH_MODEL).")

        async def read(engine: Engine) -> Page:
            with engine.call("fetch", url, options.timeout) as clock:
                async with self._screening_errors():
                    whole = await engine.whole(url, options, clock, share)
                    fragment = url.fragment if from_anchor else ""
                    page = await self._excerpt(whole, options, clock, fragment)
                if self._model:
                    with clock.phase("model"):
                        page = await self._consult(self._model, page, options)
                return page.model_copy(update={"timings": clock.timings})

        return await self._run(read)

    async def _download(
        self,
        url: Url,
        *,
        on_behalf_of: Url,
        options: VisitOptions | None = None,
        limit: int | None = None,
    ) -> Download:
        """A side request through the guard, whatever its status; cut at `limit` if there is one."""
        chosen = options or VisitOptions()
        return await self._run(lambda engine: engine.download(url, chosen, on_behalf_of, limit))

    async def _forget(self, share: Share) -> None:
        """Closes the tabs that a crawl or batch has kept."""

        async def forget(engine: Engine) -> None:
            engine.forget(share)

        await self._run(forget)

    async def _run(self, work: Callable[[Engine], Coroutine[Any, Any, T]]) -> T:
        loop = asyncio.get_running_loop()
        if not can_run_browser(loop) and loop is not (self._own_loop and self._own_loop.loop):
            self._own_loop = self._own_loop or LoopThread()
            return await asyncio.wrap_future(self._own_loop.submit(self._run(work)))
        if loop not in self._engines:
            # An engine ends with its loop, as after each asyncio.run().
            alive = {each: engine for each, engine in self._engines.items() if not each.is_closed()}
            self._engines = alive | {loop: self._new_engine()}
        return await work(self._engines[loop])

    async def _excerpt(
        self, whole: Whole, options: FetchOptions, clock: Stopwatch, fragment: str
    ) -> Page:
        # Lists of its own, since the cached page serves the next caller too.
        lists = {name: list(value) for name, value in whole.page if isinstance(value, list)}
        page, warnings = whole.page.model_copy(update=lists), lists["warnings"]
        if options.version and options.version != page.version:
            warnings.append(PageWarning(code="PAGE_CHANGED", message=_CHANGED))
        searches = options.prompt or options.pattern
        if not (searches or options.section or options.max_length or options.start_index):
            return page

        from browserfetch.excerpt.take import anchor_start, take

        if fragment and not (searches or options.section or options.start_index):
            start = anchor_start(whole.document, fragment) or 0
            options = options.model_copy(update={"start_index": start})
        work = partial(
            take, whole.document, options,
            markdown=whole.is_markdown, embed=self._embedder, for_model=self._model is not None,
        )  # fmt: skip
        with clock.phase("excerpt"):
            quick = not searches and page.total_length < 200_000
            part = work() if quick else await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        changes = {"content": part.content, "next_index": part.next_index}
        return page.model_copy(update=changes | {"warnings": warnings + list(part.warnings)})

    async def _consult(self, model: "LanguageModel", page: Page, options: FetchOptions) -> Page:
        page = await model.screen(page)
        if options.prompt is None and options.output_schema is None:
            return page
        answer = await model.answer(page, options.prompt, options.output_schema)
        return page.model_copy(update={"answer": answer})

    @asynccontextmanager
    async def _screening_errors(self) -> AsyncIterator[None]:
        """An error page's body reaches the caller too, and so do the headings near a missed one."""
        try:
            yield
        except HttpStatus as error:
            if self._model:
                error.body = await self._model.screen_text(error.body)
            raise
        except NoMatch as error:
            if self._model:
                raise NoMatch(await self._model.screen_text(error.message)) from None
            raise
