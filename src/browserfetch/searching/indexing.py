"""A whole crawl into the index: a first run, a resumed one or an update.

A batch of pages and the crawl's steps for them go in as one transaction. So a search sees whole
pages at any time, and a run that was killed goes on from its last batch.
"""

import asyncio
import time
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress

from anyio.to_thread import run_sync
from pydantic import ValidationError

import browserfetch
from browserfetch.batching.journal import digest_of
from browserfetch.crawling.crawler import Crawl, Earlier, crawl
from browserfetch.crawling.revisits import Record, Revisits
from browserfetch.crawling.scope import key_of, split
from browserfetch.crawling.steps import Step
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import IndexResult, Page
from browserfetch.searching import shelf
from browserfetch.searching.entries import Vocabulary, entries_of, language_of_page
from browserfetch.searching.options import IndexOptions
from browserfetch.searching.rows import Known, Visit
from browserfetch.searching.store import Store
from browserfetch.searching.visiting import prefix_of, session_for, visits_of
from browserfetch.wholeness import lacks_something

BATCH_PAGES, BATCH_SECONDS = 50, 2

Progress = Callable[[int, int], None]
"""Given how many URLs are done, and how many are known."""

_FREE = {"max_pages", "per_host", "delay", "timeout", "headers", "cookies"}
_FOR_REPLAY = {"url", "requested_url", "status", "title", "via", "warnings"}


class _Revisits(Revisits):
    """Keeps in the index what a crawl's folder keeps in files."""

    def __init__(self, store: Store) -> None:
        self._store, self._has_any = store, store.has_responses()
        self.unsaved: list[tuple[str, Record]] = []

    def get(self, url: str, format: str) -> Record | None:
        if self._has_any and (packed := self._store.response(f"{format} {key_of(url)}")):
            with suppress(ValidationError, zlib.error):
                record = Record.model_validate_json(zlib.decompress(packed))
                return record if record.recipe == browserfetch.__version__ else None
        return None

    def put(self, url: str, format: str, validators: dict[str, str], page: Page) -> None:
        record = Record(recipe=browserfetch.__version__, validators=validators, page=page)
        self.unsaved.append((f"{format} {key_of(url)}", record))


class _Run:
    def __init__(self, store: Store, start: Url, options: IndexOptions) -> None:
        self.revisits = _Revisits(store)
        self._store, self._start = store, split(start)
        self._job = digest_of(options, _FREE)[:16]
        self._words = Vocabulary()
        self._changes: Counter[str] = Counter()

    def stored_urls(self) -> list[str]:
        own = [each for each in self._store.sites() if each.start == self._start.key]
        return [page.url for each in own for page in self._store.pages(each.prefix) if page.is_read]

    def begin(self, pages: Crawl) -> list[Step]:
        """Returns the steps of an interrupted run."""
        self._site = Known(self._start.key, self._start.url, prefix_of(pages.scope))
        self._store.note(self._site)
        with suppress(ValidationError):
            return [*map(Step.model_validate_json, self._store.steps(self._site.start, self._job))]
        return []

    def save(self, steps: list[Step], responses: list[tuple[str, Record]]) -> None:
        visits: list[Visit] = []
        for step in steps:
            visits += visits_of(step)
            if step.page and (before := self._store.version(visits[-1].key)) != step.page.version:
                visits[-1] = visits[-1]._replace(
                    entries=entries_of(step.page, self._words), language=language_of_page(step.page)
                )
                self._changes["changed" if before else "added"] += 1
        packed = [(name, zlib.compress(_json(record), 1)) for name, record in responses]
        with self._store.transaction(write=True):
            self._changes["removed"] += self._store.save(visits)
            for name, record in packed:
                self._store.keep_response(name, record)
            for step in steps:
                lean = {"page": set(Page.model_fields) - _FOR_REPLAY}
                self._store.add_step(self._site.start, self._job, _json(step, lean).decode())

    def finish(self, pages: Crawl) -> IndexResult:
        store, site = self._store, self._site
        with store.transaction(write=True):
            if not pages.waiting:  # What it did not come to is outside what was asked for.
                outside = [p for p in store.pages(site.prefix) if p.key not in pages.judged]
                self._changes["removed"] += sum(page.is_read for page in outside)
                store.remove(outside)
                store.drop_steps(site.start)
            failed = [each for each in pages.failures if each.error and not each.error.is_gone]
            gaps = [*pages.gaps, *(f"{e.url}: {e.error.message}" for e in failed if e.error)]
            gaps += [
                f"{url} was read in part: {', '.join(codes)}."
                for url, codes in pages.warnings.items()
                if lacks_something(codes, rendered=False)
            ]
            missing = max(len(gaps) + pages.waiting, not pages.complete)
            store.note(site._replace(finished=time.time(), missing=missing), "finished", "missing")
            count = sum(page.is_read for page in store.pages(site.prefix))
        return IndexResult(
            url=site.url, pages=count, complete=pages.complete, gaps=gaps, **self._changes
        )


def _json(model: Record | Step, exclude: dict[str, set[str]] | None = None) -> bytes:
    return model.model_dump_json(exclude=exclude).encode()


async def index(
    pipeline: Pipeline, url: str, options: IndexOptions, progress: Progress | None = None
) -> IndexResult:
    """Raises if the start page fails, or if the index cannot be written."""
    start = parse_typed(url)
    path = shelf.path_of(pipeline, start, options)
    with timed_call("index", start, options.timeout, in_bulk=True) as clock:
        async with screening_errors(pipeline.model, clock):
            with shelf.translated(path), closing(await run_sync(shelf.open_store, path)) as store:
                run = await run_sync(_Run, store, start, options)
                return await _crawl(pipeline, url, options, run, progress or (lambda *_: None))


async def _crawl(
    pipeline: Pipeline, url: str, options: IndexOptions, run: _Run, progress: Progress
) -> IndexResult:
    earlier = Earlier(await run_sync(run.stored_urls), revisits=run.revisits)
    async with (
        session_for(pipeline, parse_typed(url), options) as session,
        crawl(session, url, options.for_crawl(), earlier) as pages,
    ):
        pages.replay(await run_sync(run.begin, pages))
        steps: list[Step] = []
        due = time.monotonic() + BATCH_SECONDS

        async def save() -> None:
            nonlocal due
            responses, run.revisits.unsaved = run.revisits.unsaved, []
            await run_sync(run.save, steps[:], responses)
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
                return await run_sync(run.finish, pages)
            steps.append(step)
            progress(pages.visited, pages.visited + pages.waiting)
