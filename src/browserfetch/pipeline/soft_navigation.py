"""Decides whether a soft navigation, made by a running app's router, can stand for a page load.

A soft navigation counts only once one like it has been seen to give what loading the page gives. An
app that has been seen to give something else is loaded every time.
"""

import hashlib
import math
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import anyio

from browserfetch.errors import FetchError
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading
from browserfetch.pipeline.tabs import Navigation
from browserfetch.policy.urls import Url
from browserfetch.results import PageWarning
from browserfetch.runtime.session import App
from browserfetch.wholeness import is_apology

SPARE_CHECKS = 4
"""Soft navigations stop once those that also needed a load outnumber the others by this many."""
SMALL_SITE = 20
"""Up to this many pages, starting the app in more tabs than there are processors does not pay."""
MAX_WAIT = 3.0
"""Seconds to wait for a tab that runs the app. One slow page must not hold up the rest."""
LOOK_SECONDS = 0.25
MAX_LAYOUT = 1_000_000
"""Characters that an app may leave standing from page to page."""

# A site generator writes these for each page, and the app's router keeps them up to date.
_OF_ONE_PAGE = re.compile(rb"<title\b[^<>]*+>[^<]*+|<(?:meta|link)\b[^<>]*+>\s*+", re.IGNORECASE)
_SHAPES_THE_READING = {"format", "main_content", "selector", "exclude", "device"}


Render = Callable[[Job, Navigation], Awaitable[Reading]]


@dataclass(frozen=True)
class _Trial:
    """A reading that may yet be dropped, with the job that holds its warnings."""

    reading: Reading
    job: Job

    @property
    def warnings(self) -> list[PageWarning]:
        return self.job.warnings + self.reading.document.warnings


def app_of(job: Job, options: FetchOptions, source: Download | Url) -> App | None:
    """What the session knows of the page's app, or None if the page can only be loaded."""
    if not (job.session.lasting and isinstance(source, Download) and source.ok):
        return None
    if options.needs_live_page or options.figures or (job.bulk and job.bulk.load_each):
        return None
    # Documents with the same markup and scripts are one app.
    digest = hashlib.sha256(_OF_ONE_PAGE.sub(b"", source.body)).hexdigest()
    app = f"{source.url.origin} {digest}"
    # That an app gave the right text for one selector says nothing of another.
    seen_as = options.model_dump_json(include=_SHAPES_THE_READING)
    key = f"{app} {job.credentials.digest} {job.session.logins.generation} {seen_as}"
    new = App(app, SPARE_CHECKS, anyio.CapacityLimiter(_processors()))
    known = job.session.apps.setdefault(key, new)
    return known if known.navigates_truly and known.credit > 0 else None


async def reach(app: App, job: Job, options: FetchOptions, render: Render) -> Reading:
    """Reads the page by a soft navigation if that can be trusted, and otherwise by loading it."""

    async def go(navigation: Navigation) -> _Trial:
        trial = job.on_trial()
        navigation.turn = partial(_turn, app)
        return _Trial(await render(trial, navigation), trial)

    # An app keeps data of its own, which `fresh` is meant to get past.
    may_be_soft = job.attempt.is_first and (job.bulk is not None or not options.fresh)
    navigation, chosen = Navigation(app.name, may_be_soft), None
    try:
        chosen = await go(navigation)
    except FetchError:
        if not navigation.was_soft:
            raise
    if chosen is None or navigation.was_soft:
        chosen = await _judge(app, chosen, navigation.leftovers, lambda: go(Navigation(app.name)))
    job.accept(chosen.job)
    return chosen.reading


@asynccontextmanager
async def _turn(app: App, navigation: Navigation) -> AsyncIterator[None]:
    """Waiting a little for a running app is quicker than starting it in one more tab."""
    token = object()
    has_turn = await _wait_for_turn(app, token)
    try:
        yield
    finally:
        app.pages += 1
        few = navigation.left_running and app.pages <= SMALL_SITE
        app.tabs.total_tokens = _processors() if few else math.inf
        if has_turn:
            app.tabs.release_on_behalf_of(token)


async def _wait_for_turn(app: App, token: object) -> bool:
    """An app's first start is awaited only while it keeps the processors busy, not the network."""
    import psutil

    with anyio.move_on_after(MAX_WAIT):
        while True:
            idle = psutil.cpu_times().idle
            with anyio.move_on_after(None if app.pages else LOOK_SECONDS):
                await app.tabs.acquire_on_behalf_of(token)
                return True
            if not app.pages and psutil.cpu_times().idle - idle > LOOK_SECONDS / 2:
                break
    return False


def _processors() -> float:
    return os.cpu_count() or math.inf


async def _judge(
    app: App,
    soft: _Trial | None,
    leftovers: frozenset[str] | None,
    load: Callable[[], Awaitable[_Trial]],
) -> _Trial:
    """Returns the soft navigation's reading if it is proven, and otherwise loads the page."""
    doubtful = soft and soft.warnings and not is_apology(soft.reading.document.laid_out())
    if soft is None or leftovers is None or doubtful:
        app.credit -= 1
        return await load()
    if _needs_check(app, leftovers):
        async with app.checking:  # A check that is under way may answer for this page too.
            if _needs_check(app, leftovers):
                loaded = await load()
                _learn(app, leftovers, soft, loaded)
                return loaded
    if not app.navigates_truly:
        return await load()
    app.credit += 1
    return soft


def _needs_check(app: App, leftovers: frozenset[str]) -> bool:
    return app.navigates_truly and not (app.layout is not None and leftovers <= app.layout)


def _learn(app: App, leftovers: frozenset[str], soft: _Trial, loaded: _Trial) -> None:
    app.credit -= 1
    layout = leftovers.union(app.layout or ())
    if not _is_same(soft, loaded) or sum(map(len, layout)) > MAX_LAYOUT:
        app.navigates_truly = False
    elif not soft.warnings:  # That an app can say "not found" proves little.
        app.layout = layout


def _is_same(soft: _Trial, loaded: _Trial) -> bool:
    ours, theirs = soft.reading.document, loaded.reading.document
    return (
        {each.url for each in theirs.links} <= {each.url for each in ours.links}
        and (soft.reading.url.href, soft.warnings) == (loaded.reading.url.href, loaded.warnings)
        and (ours.title, ours.metadata) == (theirs.title, theirs.metadata)
        and ours.content == theirs.content
    )
