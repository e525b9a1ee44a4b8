"""The two halves of a fetch: `load` gets the whole page, and `answer` the part that was asked for.

A call may have another call's page, from the cache or by joining it while it runs. For that the key
must cover the session and all that changes the page, and a call with actions shares nothing. A page
that is not whole is reused only to go on through its pieces.
"""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial

import anyio.to_thread

from browserfetch.errors import FetchError, NoMatch, Timeout
from browserfetch.network.login_files import files_version
from browserfetch.options import FetchOptions
from browserfetch.pipeline import figures, paging, route
from browserfetch.pipeline.edits import expects_edits
from browserfetch.pipeline.job import Call, Job
from browserfetch.pipeline.readings import Reading, full_page
from browserfetch.pipeline.screening import consult
from browserfetch.results import Page, PageWarning, keep_layout
from browserfetch.runtime.cache import FullPage, Key
from browserfetch.wholeness import improves_on, is_whole, was_taken_early

WORTH_A_TRY = 1.0
"""Seconds by which a call must outlast the call that it joined, to try again alone."""

_CHANGED = "The page has changed since the earlier piece. Read it again from start_index 0."
_AFTER_READING = {
    "prompt", "section", "pattern", "output_schema", "max_length", "start_index", "version",
    "timeout", "fresh", "keywords",
}  # fmt: skip


async def load(
    call: Call[FetchOptions],
    validators: dict[str, str] | None = None,
    *,
    shares: bool = True,
    finish: Callable[[Job, FetchOptions, Reading], Awaitable[FullPage]] = full_page,
) -> FullPage:
    """Gets the whole page: from the cache, from an identical call, or by attempts of its own."""
    options, engine = call.options, call.engine
    key = _key_of(call) if shares else None
    if key and (cached := _cached(call, key)):
        return cached

    read_page = route.read if options.max_pages == 1 else paging.read

    async def read() -> FullPage:
        async with call.job(attempt) as job:
            full = await finish(job, options, await read_page(job, options, validators))
        if key:
            engine.results.put(key, full)
        return full

    # A call that refuses redirects must not fail one that would follow them, nor be led by it.
    shared = (key, options.timeout, bool(call.on_redirect)) if key and not options.fresh else None
    attempts = call.attempts()
    attempt = await attempts.next()
    while True:
        theirs = engine.calls.deadline_of(shared)
        outlasts_theirs = theirs is not None and attempt.deadline - theirs >= WORTH_A_TRY
        try:
            full = await call.run(attempt, read, shared)
            break
        except FetchError as error:
            if outlasts_theirs and isinstance(error, Timeout | NoMatch):
                shared = None
            else:
                attempt = await attempts.retry(attempt, error)

    # A page that ran out of time gets a second try if there is more time to give it.
    has_time = outlasts_theirs or (call.bulk and attempt.is_first and not attempt.acted)
    if has_time and was_taken_early(full.page):
        with suppress(FetchError):
            attempt = attempt if outlasts_theirs else await attempts.next()
            later = await call.run(attempt, read)
            return later if improves_on(later.page, full.page) else full
    return full


async def answer(call: Call[FetchOptions], full: FullPage, fragment: str = "") -> Page:
    """Takes the excerpt, has the model screen it and answer from it, and gets its figures."""
    clock = call.clock
    await call.check_result(full.page.url)
    call = await _with_keywords(call, full)
    with clock.last_steps():
        page = await excerpt(call, full, fragment, for_model=call.model is not None)
    if call.model:
        with clock.last_steps(), clock.phase("model"):
            page = await consult(call.model, page, call.options)
    if full.figures:
        page = await figures.with_figures(call, full.figures, page)
    call.engine.results.recount(full)
    return page.model_copy(update={"timings": clock.timings, "age": age_of(call, full)})


async def _with_keywords(call: Call[FetchOptions], full: FullPage) -> Call[FetchOptions]:
    """A model that will read only the best passages guesses keywords, if the caller gave none."""
    options = call.options
    if not (call.model and options.prompt) or options.keywords or options.output_schema is not None:
        return call
    from browserfetch.document.excerpt.asking import MODEL_BUDGET

    if full.page.total_length <= (options.max_length or MODEL_BUDGET):
        return call
    with call.clock.last_steps(), call.clock.phase("model"):
        keywords = await call.model.keywords(options.prompt)
    return replace(call, options=options.model_copy(update={"keywords": keywords}))


async def excerpt(
    call: Call[FetchOptions], full: FullPage, fragment: str = "", *, for_model: bool = False
) -> Page:
    options, embedder = call.options, call.engine.setup.embedder
    # The caller gets lists and maps of its own, since the cached page serves the next one too.
    own = {name: value.copy() for name, value in full.page if isinstance(value, list | dict)}
    page = full.page.model_copy(update=own | {"data": deepcopy(full.page.data)})
    if options.version and options.version != page.version:
        page.warnings.append(PageWarning(code="PAGE_CHANGED", message=_CHANGED))
    searches = options.prompt or options.pattern
    if not (searches or options.section or options.max_length or options.start_index):
        return page

    from browserfetch.document.excerpt.take import take

    work = partial(
        take, full.prepared, options, fragment=fragment, embed=embedder, for_model=for_model
    )
    with call.clock.phase("excerpt"):
        quick = not searches and page.total_length < 200_000
        part = work() if quick else await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    changes = {"content": part.content, "next_index": part.next_index}
    page = page.model_copy(update=changes | {"warnings": page.warnings + list(part.warnings)})
    return keep_layout(page, part.layout) if full.prepared.layout.is_markdown else page


def age_of(call: Call[FetchOptions], full: FullPage) -> float:
    """Seconds since the page was read, or 0 if that was during this call."""
    return max(round(full.age, 3), 0.001) if full.read_at < call.started else 0


def _key_of(call: Call[FetchOptions]) -> Key | None:
    """None if the page is for this call alone. A crawl would only push out what agents need."""
    if call.bulk or call.options.actions:
        return None
    settings = call.engine.setup.settings
    if call.session:
        call.session.logins.read_files(settings)  # A file may have another's login by now.
    logins = call.session.logins.generation if call.session else files_version(settings)
    parts = (call.url.href, call.url.credentials, call.options.model_dump(exclude=_AFTER_READING))
    return call.token, hashlib.sha256(ascii((parts, logins)).encode()).hexdigest()


def _cached(call: Call[FetchOptions], key: Key) -> FullPage | None:
    options = call.options
    full = None if options.fresh else call.engine.results.get(key)
    if full is None or (call.extras.error_pages and full.page.status >= 300):  # It may have passed.
        return None
    if not options.version and full.is_local and expects_edits(call.engine.setup.settings):
        return None
    if options.start_index or options.version:
        return full
    if options.diagnostics:  # A caller who asks for these is editing the page between fetches.
        return None
    same_cookies = call.session is None or full.cookies == call.session.logins.digest(call.url)
    return full if same_cookies and is_whole(full.page) else None
