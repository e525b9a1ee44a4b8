"""The walks that fill an index: of the pages that promise most, of a whole site, and for a map.

Pages go in a batch at a time, each as one transaction. So a search sees whole pages at any time, a
deadline loses only the pages under way, and a run that was killed goes on from its last batch.
"""

import asyncio
import json
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from itertools import islice
from typing import Literal
from urllib.parse import unquote

import anyio
from anyio.to_thread import run_sync

from browserfetch.crawling.crawler import Crawl
from browserfetch.crawling.memory import Step
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import split
from browserfetch.crawling.site import SAMPLED_LISTS
from browserfetch.document.characters import one_line
from browserfetch.document.excerpt.query import Question
from browserfetch.document.model import Document
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.readers.markdown import layout_of
from browserfetch.readers.sniff import decode
from browserfetch.results import IndexResult, Link
from browserfetch.searching.index import Caller, Index, LoginChanged, View, as_one_user
from browserfetch.searching.indexes import IndexFile, translated
from browserfetch.searching.options import IndexOptions, MapOptions, SiteOptions, checked_query
from browserfetch.searching.ranking import rank_targets
from browserfetch.searching.rows import UNSURE, WEEK, Target, link_texts_of
from browserfetch.searching.store import Store

REQUESTS = 30
"""The most plain requests of one call, with those for robots.txt, sitemaps and style sheets."""
FEWEST_PAGES = 8
"""This many pages are read however many requests each takes."""
MAX_LISTED = 50_000
CONTENTS_PAGES = 3
LONGEST_LLMS_TXT = 1_000_000
MAP_PAGES = 8
BATCH_PAGES, BATCH_SECONDS = 50, 2
RESUMABLE_SECONDS = 24 * 3600
BACKGROUND = {"max_pages": 2_000, "per_host": 2, "delay": 0.1}

_CONTENTS_TEXT = re.compile(
    r"(?:(?:full|complete|general|keyword|alphabetical|site|documentation|a.z) )?"
    r"(?:index|(?:table of )?contents)|site ?map|all (?:pages|topics|articles)|a.z",
    re.I,
)
_CONTENTS_FILE = re.compile(r"/(?:genindex(?:-all)?|bookindex|contents|toc|site-?map)(?:\.\w+|/)?$")

Progress = Callable[[int, int], None]
"""Given how many URLs are done, and how many are known."""


def reading_time(pipeline: Pipeline, timeout: float) -> float:
    """The part of a call's time that is for pages. The rest is for ranking, and for a model."""
    return timeout * (0.5 if pipeline.model else 0.9)


class Explorer:
    """Chooses the pages of a walk a round at a time, so that one page leads on to the next."""

    def __init__(self, index: Index, pages: Crawl) -> None:
        self._index, self._pages, self._contents = index, pages, 0

    async def read(self, urls: list[str]) -> None:
        """Asks for these side by side, and stores what has come, even at a deadline."""
        steps: list[Step] = []
        try:
            await self._pages.visit(urls, steps)
        finally:
            with anyio.CancelScope(shield=True):
                await self._index.save(steps, self._pages.scope)

    async def read_lists(self, seconds: float, retry_after: float) -> None:
        pages = self._pages
        with anyio.move_on_after(seconds) as patience:
            await pages.read_lists(pages.scope)
        is_cut = len(pages.listed or ()) > MAX_LISTED or pages.site.lists > SAMPLED_LISTS
        unlisted = pages.unlisted or int(is_cut or patience.cancelled_caught)
        due = time.time() + (retry_after if unlisted and not is_cut else WEEK)
        self._index.check_login()
        await run_sync(self._save_lists, unlisted, due)

    async def explore(self, question: Question, most: int) -> None:
        """Reads up to `most` pages that have not been tried, within `REQUESTS`."""
        count, site = 0, self._pages.site
        while urls := await run_sync(self._next, question, site.width):
            # One is spare, for a style sheet that the next pages may need.
            room = min(most - count, max(REQUESTS - 1 - site.requests, FEWEST_PAGES - count))
            if room <= 0:
                return
            count += len(urls[:room])
            await self.read(urls[:room])

    def _save_lists(self, unlisted: int, due: float) -> None:
        index, pages, listed = self._index, self._pages, self._pages.listed or {}
        for found in pages.site.llms_texts:
            text = decode(found.body[:LONGEST_LLMS_TXT], "", "text")
            document = Document(text, layout=layout_of(text))
            link_texts = link_texts_of(document, found.url.href, pages.scope)
            index.store.add_link_texts(text for text in link_texts if text.key in listed)
        index.add_listed(islice(listed.values(), MAX_LISTED), pages.scope)
        index.note(unlisted=unlisted, lists_due=due)

    def _next(self, question: Question, count: int) -> list[str]:
        """Contents pages come first, and then those whose links promise most."""
        done = self._pages.judged
        waiting = [each for each in self._index.view().waiting if each.key not in done]
        room = min(count, CONTENTS_PAGES - self._contents)
        contents = [*islice(filter(_lists_contents, waiting), room)]
        self._contents += len(contents)
        chosen = contents or rank_targets(self._index.store, waiting, question)[:count]
        return [each.url for each in chosen]


def _lists_contents(target: Target) -> bool:
    """Such a page leads to all the others."""
    return bool(_CONTENTS_FILE.search(target.url) or _CONTENTS_TEXT.fullmatch(target.title))


async def index(
    pipeline: Pipeline, url: str, options: IndexOptions, progress: Progress | None = None
) -> IndexResult:
    """Raises if the start page fails, or if the index cannot be written."""
    start = parse_typed(url)

    async def run() -> IndexResult:
        async with _opened(IndexFile(pipeline, start, options)) as own:
            return await _update(own, options, progress or (lambda *_: None))

    with timed_call("index", start, options.timeout, in_bulk=True) as clock:
        async with screening_errors(pipeline.model, clock):
            return await as_one_user(run)


async def read_on(file: IndexFile, options: SiteOptions, exclude: list[str]) -> None:
    """Slowly reads the pages that an index lacks, or that a search read with no browser's check."""
    with suppress(LoginChanged):
        async with _opened(file) as own:
            own.resumes_from = 1
            chosen = options.for_crawl(exclude=exclude, **BACKGROUND)
            await _walk(own, chosen, lambda *_: own.check_login())


@asynccontextmanager
async def _opened(file: IndexFile) -> AsyncIterator[Index]:
    with translated(file.path), closing(await run_sync(file.open)) as store:
        yield await run_sync(Index, store, file.start, file.caller)


async def _update(own: Index, options: IndexOptions, progress: Progress) -> IndexResult:
    site, exclude, now = own.site, json.dumps(options.exclude), time.time()
    resumes = site and site.exclude == exclude and 0 <= now - site.running < RESUMABLE_SECONDS
    own.resumes_from = site.running if site and resumes else now
    before = {page.key: page for page in (await run_sync(own.view)).read}
    own.stored = {key: page.url for key, page in before.items()}
    pages = await _walk(
        own, options.for_crawl(), progress, running=own.resumes_from, exclude=exclude
    )
    await run_sync(partial(own.note, running=0))
    after = {page.key: page for page in (await run_sync(own.view)).read}
    errors = [(each.url, each.error) for each in pages.failures if each.error]
    gaps = [*pages.gaps, *own.kept, *(f"{url}: {e.message}" for url, e in errors if not e.is_gone)]
    gaps += [f"{url} was read in part: {pages.remarks[url]}" for url in pages.partial]
    return IndexResult(
        url=split(own.start).url,
        pages=len(after),
        added=len(after.keys() - before),
        changed=sum(page.digest != before.get(key, page).digest for key, page in after.items()),
        removed=len(before.keys() - after),
        complete=pages.complete and not own.kept,
        gaps=gaps,
    )


async def _walk(own: Index, options: CrawlOptions, progress: Progress, **begun: object) -> Crawl:
    """`begun` is noted of the site once its start page has been read."""
    async with own.walk(options, samples=False) as pages:
        await run_sync(partial(own.note, **begun))
        steps, due = list[Step](), time.monotonic() + BATCH_SECONDS
        while True:
            progress(pages.visited, pages.visited + pages.waiting)
            coming = asyncio.create_task(pages.step())
            try:
                # What has been read must not wait behind a page that is slow.
                await asyncio.wait([coming], timeout=max(0, due - time.monotonic()))
                if steps and (len(steps) >= BATCH_PAGES or time.monotonic() >= due):
                    await own.save(steps, pages.scope)
                    steps, due = [], time.monotonic() + BATCH_SECONDS
                if (step := await coming) is None:
                    break
            finally:
                coming.cancel()
            steps.append(step)
        await own.save(steps, pages.scope)
        await run_sync(_finish, own, pages)
        return pages


def _finish(own: Index, pages: Crawl) -> None:
    saw_all = pages.complete and not own.kept
    with own.store.transaction(write=True):
        own.add_listed((pages.listed or {}).values(), pages.scope, only=saw_all)
        lists_due = time.time() + WEEK
        own.note(lists_due=lists_due, unlisted=pages.unlisted, excluded=len(pages.excluded))
        if saw_all:
            own.note(is_migrated=False)
            reached = {page.id for page in own.view().pages}
            own.store.remove(page for page in own.store.pages("") if page.id not in reached)
        own.note(finished=0 if own.view().waiting else time.time())


async def map_site(
    pipeline: Pipeline,
    start: Url,
    query: str | None,
    options: MapOptions,
    *,
    sitemap: Literal["include", "only", "skip"] = "include",
) -> tuple[list[Link], bool]:
    """Also says if there is no sign of further pages. Raises if the start page fails.

    Nothing is kept on disk.
    """
    query = checked_query(query) if query and str(query).strip() else ""
    return await as_one_user(partial(_map, pipeline, start, query, options, sitemap))


async def _map(
    pipeline: Pipeline, start: Url, query: str, options: MapOptions, sitemap: str
) -> tuple[list[Link], bool]:
    with (
        timed_call("map", start, options.timeout, in_bulk=False) as clock,
        closing(Store()) as store,
    ):
        async with screening_errors(pipeline.model, clock):
            with clock.last_steps(), clock.phase("download"):
                deadline = anyio.current_time() + reading_time(pipeline, options.timeout)
                chosen = options.for_crawl(sitemaps=False)
                caller = Caller(pipeline, start, chosen.for_pages())
                index = Index(store, start, caller, passages=False)
                async with index.walk(chosen, samples=True) as pages:
                    explorer = Explorer(index, pages)
                    if sitemap != "skip":
                        await explorer.read_lists(options.timeout / 4, 0)
                    with anyio.CancelScope(deadline=deadline):
                        await explorer.explore(
                            Question(query), 0 if sitemap == "only" else MAP_PAGES
                        )
        site, view, listed = index.site, await run_sync(index.view), pages.listed or {}
        assert site
        found = await run_sync(_links, store, view, site.home, query)
        unlisted = found.keys() - listed
        if sitemap == "only":
            found = {key: link for key, link in found.items() if key not in unlisted}
        # Either every page was read, or the lists have every page that a link was seen to.
        has_read_all = not (view.waiting or any(page.has_failed for page in view.pages))
        lists_will_do = sitemap == "only" or (listed and unlisted <= {site.home})
        is_whole = bool(has_read_all or lists_will_do) and not site.unlisted
        links = list(found.values())[: options.max_links]
        if pipeline.model is None:
            return links, is_whole
        with clock.last_steps(), clock.phase("model"):
            cleaned = await pipeline.model.screen_texts(t for e in links for t in (e.url, e.text))
        kept = (each for each in links if each.url not in cleaned)
        return [Link(url=it.url, text=cleaned.get(it.text, it.text)) for it in kept], is_whole


def _links(store: Store, view: View, home: str, query: str) -> dict[str, Link]:
    """By key, best first."""
    stored = {page.key: page for page in view.pages if page.is_read or page.has_failed}
    copies = {page.key for page in view.pages if page.doubt == UNSURE}
    wanted = stored.keys() | copies | {each.key for each in view.waiting}
    targets = [each for each in store.targets("") if each.key in wanted]
    targets.sort(key=lambda target: target.key != home)
    # A page's own title is best, unless an app gives it to every page.
    counts = Counter(page.title for page in stored.values())
    own = {key: page.title for key, page in stored.items() if counts[page.title] == 1}
    return {
        each.key: Link(url=each.url, text=own.get(each.key) or each.title or _title_from(each.url))
        for each in rank_targets(store, targets, Question(query))
    }


def _title_from(url: str) -> str:
    """A sitemap gives no titles: /docs/getting-started.html is "getting started"."""
    names = [each.partition("?")[0] for each in url.split("/") if each]
    name = names[-2] if names[-1].startswith("index.") else names[-1]
    stem = name.removesuffix(".html").removesuffix(".md")
    return one_line(unquote(stem).replace("-", " ").replace("_", " "))
