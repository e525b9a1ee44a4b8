"""Runs a model's call of any tool. MCP and function calling only change its wrapping."""

from collections.abc import Collection
from typing import Any, TypeVar

import anyio

from browserfetch.agents import replies, specs
from browserfetch.agents.replies import MAX_IMAGE_BYTES, Call, Reply
from browserfetch.agents.specs import FetchArguments, MapArguments, SearchArguments
from browserfetch.client.calls import Calls, pipeline_of
from browserfetch.crawling.robots import AGENT, Robots
from browserfetch.errors import FetchError, InvalidOption, Timeout
from browserfetch.options import VisitOptions, validate
from browserfetch.pipeline.job import OnRedirect
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import Page
from browserfetch.settings import USER_AGENT
from browserfetch.wholeness import is_whole

Chosen = TypeVar("Chosen", bound=VisitOptions)

MAX_TEXT_BYTES = 300_000
"""With its JSON escapes, this keeps a result under 1 MiB."""
FRAME_BYTES = 1_000
"""Room for the lines around a listing or an error page."""
MIN_PIECE_BYTES = 500
FIGURE_LIMITS = {"max_side": 1200, "max_bytes": 120_000}
"""Several figures share one result."""


class Tools:
    def __init__(
        self,
        fetcher: Calls,
        *,
        robots: bool,
        allow_options: Collection[str],
        prefix: str = "",
        site_prefix: str | None = "",
        alias: str = "",
        max_timeout: float = specs.MAX_TIMEOUT,
    ) -> None:
        """`alias` is a further name under which robots.txt may address us.

        `site_prefix` goes before the names of search and map. With None they are not offered.
        """
        self._pipeline = pipeline_of(fetcher)
        self._max_timeout = max_timeout
        adapted = [each.adapted(prefix, allow_options) for each in (specs.FETCH, specs.SCREENSHOT)]
        if site_prefix is not None:
            adapted += [s.adapted(site_prefix, allow_options) for s in (specs.SEARCH, specs.MAP)]
        self.specs = {each.name: each for each in adapted}
        custom = fetcher.settings.user_agent
        agent = f"{AGENT} {alias if custom == USER_AGENT else custom}"
        self._robots = Robots(self._pipeline, agent=agent, assisting=True) if robots else None

    async def call(
        self, name: str, arguments: object, *, by_user: bool = False, size: int = MAX_TEXT_BYTES
    ) -> Reply:
        """Returns at most `size` bytes of text. Failures are replies too.

        robots.txt does not bind a call that a person makes.
        """
        try:
            if name not in self.specs:
                raise InvalidOption(f"There is no tool {name!r}. Use {' or '.join(self.specs)}.")
            call = Call(name, self.specs[name].read(arguments), self.specs[name].offered)
            url, options = parse_typed(call.arguments["url"]), self._options(call)
        except FetchError as error:
            return replies.of_mistake(error)
        try:
            if not isinstance(options, VisitOptions):
                # The crawler obeys robots.txt under our own name; the start is asked under all.
                await self._ask_robots(url, options.for_crawl().for_pages())
                if isinstance(options, SearchArguments):
                    return await self._search(url, options, size)
                return await self._map(call, url, options, size)
            started, on_redirect = anyio.current_time(), None
            if self._robots and not by_user:
                await self._ask_robots(url, options)
                on_redirect = self._robots.for_redirects(url, options)
            if isinstance(options, FetchArguments):
                return await self._fetch(call, url, options, started, size, on_redirect)
            in_time = _with_time_left(options, started)
            shot = await self._pipeline.screenshot(url, in_time, on_redirect=on_redirect)
            return replies.of_screenshot(shot, call)
        except FetchError as error:
            length = getattr(options, "max_length", None) or specs.DEFAULT_LENGTH
            return replies.of_failure(error, call, max(4, min(length, size - FRAME_BYTES)))

    def _options(self, call: Call) -> specs.Arguments:
        values = {name: value for name, value in call.arguments.items() if name != "url"}
        model = self.specs[call.name].model
        if not issubclass(model, VisitOptions):
            values["ignore_robots_txt"] = self._robots is None
        elif values.get("figures"):
            values["limits"] = FIGURE_LIMITS
        else:
            values["limits"] = {"max_bytes": MAX_IMAGE_BYTES}
        options: specs.Arguments = validate(model, values)
        return options.model_copy(update={"timeout": min(options.timeout, self._max_timeout)})

    async def _search(self, url: Url, options: SearchArguments, size: int) -> Reply:
        from browserfetch.searching.search import search

        # Most characters take one byte, and none more than four.
        for width in (1, 4):
            most = min(options.max_length, (size - FRAME_BYTES) // width)
            shorter = options.model_copy(update={"max_length": most})
            found = await search(self._pipeline, url, options.query, shorter)
            reply = replies.of_search(found, had_keywords=bool(options.keywords))
            if reply.size <= size:
                break
        return reply

    async def _map(self, call: Call, url: Url, options: MapArguments, size: int) -> Reply:
        from browserfetch.searching.walks import map_site

        most = options.max_links or specs.DEFAULT_LINKS
        one_more = options.model_copy(update={"max_links": most + 1})
        links, _ = await map_site(self._pipeline, url, options.query, one_more)
        return replies.of_map(links, call, most, size - FRAME_BYTES)

    async def _ask_robots(self, url: Url, options: VisitOptions) -> None:
        if self._robots:
            try:
                await self._robots.check(url, options)
            except Timeout:
                raise Timeout(
                    f"{options.timeout:g} s ran out while waiting for the robots.txt of "
                    f"{url.host}. A longer timeout may help."
                ) from None

    async def _fetch(
        self,
        call: Call,
        url: Url,
        options: FetchArguments,
        started: float,
        size: int,
        on_redirect: OnRedirect | None,
    ) -> Reply:
        usual = specs.DEFAULT_PROMPT_LENGTH if options.prompt else specs.DEFAULT_LENGTH
        length = min(options.max_length or usual, size)
        changes: dict[str, Any] = {"format": "html", "main_content": False} if options.raw else {}
        if options.raw and options.figures:
            raise InvalidOption("figures have their places only in Markdown: drop raw.")
        age = None
        while True:
            options = options.model_copy(update=changes | {"max_length": length})
            page = await self._pipeline.fetch(
                url, _with_time_left(options, started), from_anchor=True, on_redirect=on_redirect
            )
            age = page.age if age is None else age  # A second, shorter piece is from the cache.
            page = page.model_copy(update={"age": age})
            reply = _reply(page, call, options, url)
            content = page.content.encode(errors="replace")
            # The outline, warnings and next call count too.
            room = max(len(content) - (reply.size - size), MIN_PIECE_BYTES)
            if page.answer or len(content) <= room:
                return reply
            if options.actions:  # It is not cached, and they must not be run again.
                return _cut(page, call, options, url, size)
            # Tokens follow bytes more closely than characters.
            length = max(1, min(length, len(page.content)) * room * 19 // (len(content) * 20))
            changes = {"fresh": False, "version": options.version or page.version}


def _reply(page: Page, call: Call, options: FetchArguments, url: Url) -> Reply:
    extent, with_outline = _extent(page, options, url)
    return replies.of_page(page, call, extent, with_outline=with_outline)


def _cut(page: Page, call: Call, options: FetchArguments, url: Url, size: int) -> Reply:
    def piece(room: int) -> Reply:
        kept = replies.first_bytes(page.content, room)
        changes = {"content": kept, "next_index": options.start_index + len(kept)}
        return _reply(page.model_copy(update=changes), call, options, url)

    frame = piece(MIN_PIECE_BYTES).size - MIN_PIECE_BYTES + 20  # Its numbers may grow.
    return piece(max(size - frame, MIN_PIECE_BYTES))


def _with_time_left(options: Chosen, started: float) -> Chosen:
    """In whole seconds, since only calls with equal timeouts share a render."""
    left = options.timeout - int(anyio.current_time() - started)
    return options.model_copy(update={"timeout": max(left, min(options.timeout, 1))})


def _extent(page: Page, options: FetchArguments, url: Url) -> tuple[str, bool]:
    """What part of the page this is, and whether an outline would help to find the rest."""
    from browserfetch.document.excerpt.take import NOTHING_MATCHES

    total = f"{page.total_length:,} characters"
    end = page.total_length if page.next_index is None else page.next_index
    if page.images and not page.content:
        return f"An image of {page.images[0].width}x{page.images[0].height}.", False
    if page.answer:
        return f"A model's answer, with quotes, from a page of {total}.", False
    if options.prompt or options.pattern:
        return f"Passages from a page of {total}.", page.content == NOTHING_MATCHES
    if options.section:
        cut = page.next_index is not None
        return f"{'Part of a' if cut else 'A'} section of a page of {total}.", False
    if url.fragment and not options.start_index and len(page.content) < end:
        return f"From the URL's anchor to {end:,} of {total}; drop the anchor for the top.", False
    if options.start_index or page.next_index is not None:
        return f"From {options.start_index:,} to {end:,} of {total}.", not options.start_index
    return (f"All {total}." if is_whole(page) else f"Only part of the page: {total}."), False
