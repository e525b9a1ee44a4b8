"""A whole walk into the index: a first run, a resumed one, an update, or a session's reading on.

A batch of pages goes in as one transaction. So a search sees whole pages at any time, and a run
that was killed goes on from its last batch.
"""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from anyio.to_thread import run_sync

from browserfetch.crawling.crawler import Crawl, Earlier
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import split
from browserfetch.crawling.steps import Step
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import parse_typed
from browserfetch.results import IndexResult
from browserfetch.searching.caller import LoginChanged, as_one_user
from browserfetch.searching.index import Index
from browserfetch.searching.indexes import IndexFile, translated
from browserfetch.searching.options import IndexOptions, SiteOptions
from browserfetch.searching.rows import MIGRATED, WEEK

BATCH_PAGES, BATCH_SECONDS = 50, 2
RESUMABLE_SECONDS = 24 * 3600
BACKGROUND = {"max_pages": 2_000, "per_host": 2, "delay": 0.1}

Progress = Callable[[int, int], None]
"""Given how many URLs are done, and how many are known."""


async def index(
    pipeline: Pipeline, url: str, options: IndexOptions, progress: Progress | None = None
) -> IndexResult:
    """Raises if the start page fails, or if the index cannot be written."""
    start = parse_typed(url)

    async def run() -> IndexResult:
        file = IndexFile(pipeline, start, options)
        with translated(file.path), closing(await run_sync(file.open)) as store:
            own = await run_sync(Index, store, start, file.caller, file.access)
            return await _update(own, options, progress or (lambda *_: None))

    with timed_call("index", start, options.timeout, in_bulk=True) as clock:
        async with screening_errors(pipeline.model, clock):
            return await as_one_user(run)


async def read_on(file: IndexFile, options: SiteOptions, exclude: list[str]) -> None:
    """Slowly reads the pages that an index lacks, or that a search read with no browser's check."""
    with suppress(LoginChanged), translated(file.path), closing(await run_sync(file.open)) as store:
        own = await run_sync(Index, store, file.start, file.caller, file.access)
        own.resumes_from = 1
        chosen = options.for_crawl(exclude=exclude, **BACKGROUND)
        await _walk(own, chosen, Earlier(), lambda *_: own.check_login())


async def _update(own: Index, options: IndexOptions, progress: Progress) -> IndexResult:
    site, exclude, now = own.site, json.dumps(options.exclude), time.time()
    resumes = site and site.exclude == exclude and 0 <= now - site.running < RESUMABLE_SECONDS
    own.resumes_from = site.running if site and resumes else now
    before = {page.key: page for page in (await run_sync(own.view)).read}
    earlier = Earlier({key: page.url for key, page in before.items()})
    begun = {"running": own.resumes_from, "exclude": exclude}
    pages = await _walk(own, options.for_crawl(), earlier, progress, **begun)
    await run_sync(partial(own.note, running=0))
    after = {page.key: page.version for page in (await run_sync(own.view)).read}
    versions = {key: page.version.removeprefix(MIGRATED) for key, page in before.items()}
    errors = [(each.url, each.error) for each in pages.failures if each.error]
    gaps = [*pages.gaps, *own.kept, *(f"{url}: {e.message}" for url, e in errors if not e.is_gone)]
    gaps += [f"{url} was read in part: {pages.remarks[url]}" for url in pages.partial]
    return IndexResult(
        url=split(own.start).url,
        pages=len(after),
        added=len(after.keys() - before),
        changed=sum(
            it.removeprefix(MIGRATED) != versions.get(key, it) for key, it in after.items()
        ),
        removed=len(before.keys() - after),
        complete=pages.complete and not own.kept,
        gaps=gaps,
    )


async def _walk(
    own: Index,
    options: CrawlOptions,
    earlier: Earlier,
    progress: Progress,
    **begun: object,
) -> Crawl:
    """`begun` is noted of the site once its start page has been read."""
    async with own.walk(options, earlier, samples=False) as pages:
        await run_sync(partial(own.note, **begun))
        progress(pages.visited, pages.visited + pages.waiting)
        steps: list[Step] = []
        due = time.monotonic() + BATCH_SECONDS

        async def save() -> None:
            nonlocal due
            await own.save(steps[:], pages.scope)
            steps.clear()
            due = time.monotonic() + BATCH_SECONDS

        while True:
            coming = asyncio.create_task(pages.step())
            try:
                # What has been read must not wait behind a page that is slow.
                await asyncio.wait([coming], timeout=max(0, due - time.monotonic()))
                if steps and (len(steps) >= BATCH_PAGES or time.monotonic() >= due):
                    await save()
                step = await coming
            finally:
                coming.cancel()
            if step is None:
                await save()
                await run_sync(_finish, own, pages)
                return pages
            steps.append(step)
            progress(pages.visited, pages.visited + pages.waiting)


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
