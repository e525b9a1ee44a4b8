"""What searches, maps and indexing share: the session that reads a site, and a step as a row."""

import copy
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from browserfetch.crawling.scope import Place, Scope, key_of, split
from browserfetch.crawling.steps import Step
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse
from browserfetch.searching.options import SiteOptions
from browserfetch.searching.rows import Visit
from browserfetch.wholeness import is_whole


@asynccontextmanager
async def session_for(
    pipeline: Pipeline, start: Url, options: SiteOptions
) -> AsyncIterator[Pipeline]:
    """One with no model, since only what is returned gets screened.

    All who have no login share an index, so a visitor's cookies must not shape what goes into it.
    """
    is_visitor = not pipeline.logged_in(start, options.for_crawl().for_pages())
    async with pipeline.in_session(apart=is_visitor) as session:
        unscreened = copy.copy(session)
        unscreened.model = None
        yield unscreened


def reading_time(pipeline: Pipeline, timeout: float) -> float:
    """The part of a call's time that is for pages. The rest is for ranking, and for a model."""
    return timeout * (0.5 if pipeline.model else 0.9)


def prefix_of(scope: Scope) -> str:
    """What the key of each page in the scope starts with."""
    return Place(scope.origin, scope.folder, "", "", "").key


def visits_of(step: Step) -> Iterator[Visit]:
    """The page, if there is one, comes last and still lacks its entries."""
    key = key_of(step.url)
    if step.page is None:
        # A mere likeness may be an outage's notice, which must not wipe what was read before.
        is_gone = step.kind in ("broken", "skipped") or step.superseded
        failed = step.kind == "failed"
        yield Visit(
            key, step.url, "failed" if failed else "no page", entries=[] if is_gone else None
        )
        return
    page, place = step.page, split(parse(step.page.url))
    if place.key != key:
        yield Visit(key, step.url, "no page", entries=[] if step.superseded else None)
    yield Visit(
        place.key, place.url, "read" if is_whole(page) else "in part", page.title, page.version
    )
