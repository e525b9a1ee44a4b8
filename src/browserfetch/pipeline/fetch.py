"""One fetch, from top to bottom.

`fetch` is the call: cache, retries, excerpt and model. `read` is one attempt at the page: plain
HTTP, the choice of route, the browser. Each step has a module of its own beside this one.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from browserfetch.errors import FetchError, InvalidOption, NoMatch
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline import figures, plain, rendered, reuse, templates
from browserfetch.pipeline.excerpts import excerpt
from browserfetch.pipeline.files import read_file
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading, full_page
from browserfetch.pipeline.screening import consult, screening_errors
from browserfetch.pipeline.statuses import for_error_page
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.results import Page
from browserfetch.runtime.cache import FullPage
from browserfetch.runtime.engine import Call, Engine
from browserfetch.runtime.pacing import Bulk, Pacer
from browserfetch.runtime.session import SessionState
from browserfetch.wholeness import improves_on, was_taken_early

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel


@dataclass(frozen=True)
class Fetched:
    page: Page
    validators: dict[str, str]


async def fetch(
    engine: Engine,
    session: SessionState | None,
    url: Url,
    options: FetchOptions,
    *,
    bulk: Bulk | None,
    validators: dict[str, str] | None,
    from_anchor: bool,
    model: "LanguageModel | None",
) -> Fetched:
    if options.output_schema is not None and model is None:
        raise InvalidOption("output_schema needs a model: set model (BROWSERFETCH_MODEL).")

    async def read_in_full(job: Job) -> FullPage:
        return await full_page(job, options, await read(job, options, validators))

    with timed_call("fetch", url, options.timeout, bulk is not None) as clock:
        call = Call(url, options, session, clock, bulk)
        async with screening_errors(model, clock):
            # 1. The whole page: from the cache, or by as many attempts as the pacer allows.
            key = reuse.key_of(call, engine.setup.settings)
            full = cached = reuse.cached(engine, call, options, key)
            if full is None:
                attempt = partial(reuse.read_or_join, engine, call, key, read_in_full)
                full = await (session.pacer if session else Pacer()).run(
                    url.origin, attempt, options.timeout, bulk,
                    may_improve=lambda it: was_taken_early(it.page),
                    improves_on=lambda later, earlier: improves_on(later.page, earlier.page),
                )  # fmt: skip
            # 2. The part of it that was asked for.
            with clock.last_steps():
                fragment = url.fragment if from_anchor else ""
                page = await excerpt(full, options, fragment, clock, engine.setup.embedder, model)
        # 3. The model, if there is one, screens that part and answers from it.
        if model:
            with clock.last_steps(), clock.phase("model"):
                page = await consult(model, page, options)
        # 4. The figures of that part.
        if full.album:
            page = await figures.with_figures(engine, call, options, full.album, page)
        if key:
            engine.results.recount(key, full)
        age = max(round(cached.age, 3), 0.001) if cached else 0
        page = page.model_copy(update={"timings": clock.timings, "age": age})
        return Fetched(page, full.validators)


async def read(  # noqa: C901
    job: Job, options: FetchOptions, validators: dict[str, str] | None
) -> Reading:
    """Every choice between the routes is made here, so that they can be read in one place."""
    # 1. Ask over plain HTTP, through the guard. What is no web page needs no browser.
    found = await plain.download(job, options, validators)
    if isinstance(found, FetchError):
        return await rendered.after_refusal(job, options, job.url, found)
    if isinstance(found, Download):
        return await read_file(job, options, found)
    if job.refuses(found.download):
        return await rendered.despite_status(job, options, found)
    if not (found.download.ok or (found.survey.shell and found.survey.scripted)):
        # An error page that is to be the result is not the page that the caller meant to act on.
        options = options.model_copy(update={"wait_for": None, "actions": []})
        options = await for_error_page(job, options, found.html)
    download, survey = found.download, found.survey
    may_render = options.render != "never" and not download.truncated
    if may_render and options.must_render:
        return await rendered.read_page(job, options, found)

    # 2. A page's own source, such as Markdown or an API description, beats reading it.
    if not job.extras.markup and (source := await plain.own_source(job, options, found)):
        return source

    # 3. Render it if its markup lacks something: by the look of it, or as its template has shown.
    if not found.lacks_content:
        found = await plain.with_resources(job, options, found)
    by_trial = may_render and not options.device
    if by_trial and (compared := await templates.read(job, options, found)):
        return compared
    needs_browser = found.lacks_content or (options.device and found.adapts_to_screen)
    if needs_browser and (whole := await rendered.if_possible(job, options, found)):
        return whole

    # 4. Otherwise the markup is the page, unless its styles hide text for a script to show.
    try:
        sent = await plain.read(job, options, found)
    except NoMatch:
        if may_render and survey.scripted:  # A script may yet make the selected element.
            return await rendered.read(job, options, download)
        raise
    if may_render and not found.lacks_content:
        return await rendered.if_text_is_hidden(job, options, found, sent)
    return sent
