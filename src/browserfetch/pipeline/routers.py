"""Decides whether a page that a running app drew on being moved to it can stand for a load.

A move counts only once one like it has been seen to give what loading the page gives. An app that
has been seen to give something else is loaded every time.
"""

import hashlib
import math
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from browserfetch.errors import FetchError
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading
from browserfetch.pipeline.tabs import Navigation
from browserfetch.policy.urls import Url
from browserfetch.results import PageWarning
from browserfetch.wholeness import is_apology

SPARE_CHECKS = 4
"""Moves stop once this many more of them have needed a load as well than have not."""
SMALL_SITE = 20
"""Pages up to which more tabs than processors cost more in starts of the app than they gain."""
MAX_WAIT = 3.0
"""Seconds. One slow page must not hold up the rest."""
MAX_LAYOUT = 1_000_000
"""Characters that an app may leave standing from page to page."""

# A site generator writes these for each page, and the app's router keeps them up to date.
_OF_ONE_PAGE = re.compile(rb"<title\b[^<>]*+>[^<]*+|<(?:meta|link)\b[^<>]*+>\s*+", re.IGNORECASE)
_SHAPES_THE_READING = {"format", "main_content", "selector", "exclude", "device"}


@dataclass(frozen=True)
class Rendering:
    reading: Reading
    job: Job
    """On trial, so it has the warnings of this rendering alone."""

    @property
    def warnings(self) -> list[PageWarning]:
        return self.job.warnings + self.reading.document.warnings


Render = Callable[[Navigation], Awaitable[Rendering]]


def of(job: Job, options: FetchOptions, source: Download | Url) -> "Router | None":
    """None where the page has to be loaded, and its app is of no use to the next."""
    if not (job.session.lasting and isinstance(source, Download) and source.ok):
        return None
    if options.needs_live_page or options.figures or (job.bulk and job.bulk.load_each):
        return None
    # Documents with the same markup and scripts are one app.
    digest = hashlib.sha256(_OF_ONE_PAGE.sub(b"", source.body)).hexdigest()
    app = f"{source.url.origin} {digest}"
    # That a move gave the right text for one selector says nothing of another.
    seen_as = options.model_dump_json(include=_SHAPES_THE_READING)
    key = f"{app} {job.credentials.digest} {job.session.logins.generation} {seen_as}"
    return job.session.routers.setdefault(key, Router(app))


class Router:
    """What a session has learnt of one app's client-side navigation."""

    def __init__(self, app: str) -> None:
        self._app = app
        self._works = True
        self._credit = SPARE_CHECKS
        self._layout: frozenset[str] | None = None
        """What a move may leave on the page, since loading has been seen to draw it too."""
        self._checking = anyio.Lock()
        self._tabs = anyio.CapacityLimiter(math.inf)
        self._pages = 0

    async def reach(self, job: Job, options: FetchOptions, render: Render) -> Rendering:
        """The page, moved to if that can be trusted, and otherwise loaded."""

        async def go(navigation: Navigation) -> Rendering:
            async with self._turn():
                try:
                    return await render(navigation)
                finally:
                    self._pages += 1
                    few = navigation.left_running and self._pages <= SMALL_SITE
                    self._tabs.total_tokens = (os.cpu_count() or math.inf) if few else math.inf

        if not (self._works and self._credit > 0):
            return await render(Navigation())
        # An app keeps data of its own, which `fresh` is meant to get past.
        may_move = job.attempt.is_first and (job.bulk is not None or not options.fresh)
        navigation, first = Navigation(self._app, may_move), None
        try:
            first = await go(navigation)
        except FetchError:
            if not navigation.moved:
                raise
        if first and not navigation.moved:
            return first
        return await self._judge(first, navigation.leftovers, lambda: go(Navigation(self._app)))

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Waiting a little for a running app is quicker than starting it in one more tab."""
        token = object()
        with anyio.move_on_after(MAX_WAIT) as waiting:
            await self._tabs.acquire_on_behalf_of(token)
        try:
            yield
        finally:
            if not waiting.cancelled_caught:
                self._tabs.release_on_behalf_of(token)

    async def _judge(
        self,
        moved: Rendering | None,
        leftovers: frozenset[str] | None,
        load: Callable[[], Awaitable[Rendering]],
    ) -> Rendering:
        if moved is None or leftovers is None or _is_doubtful(moved):
            self._credit -= 1
            return await load()
        if self._works and not self._is_known(leftovers):
            async with self._checking:  # The check that is under way may answer for this move too.
                if self._works and not self._is_known(leftovers):
                    return self._compare(leftovers, moved, await load())
        if not self._works:
            return await load()
        self._credit += 1
        return moved

    def _is_known(self, leftovers: frozenset[str]) -> bool:
        return self._layout is not None and leftovers <= self._layout

    def _compare(self, leftovers: frozenset[str], moved: Rendering, loaded: Rendering) -> Rendering:
        self._credit -= 1
        layout = leftovers.union(self._layout or ())
        if not _is_same(moved, loaded) or sum(map(len, layout)) > MAX_LAYOUT:
            self._works = False
        elif not moved.warnings:  # That an app can say "not found" proves little.
            self._layout = layout
        return loaded


def _is_doubtful(moved: Rendering) -> bool:
    return bool(moved.warnings) and not is_apology(moved.reading.document.content)


def _is_same(moved: Rendering, loaded: Rendering) -> bool:
    ours, theirs = moved.reading.document, loaded.reading.document
    return (
        {each.url for each in theirs.links} <= {each.url for each in ours.links}
        and (moved.reading.url.href, moved.warnings) == (loaded.reading.url.href, loaded.warnings)
        and (ours.title, ours.metadata) == (theirs.title, theirs.metadata)
        and ours.content == theirs.content
    )
