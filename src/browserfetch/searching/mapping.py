"""A site's pages with their titles, from its sitemaps and from the links of a few pages."""

from collections import Counter
from contextlib import closing
from typing import Literal
from urllib.parse import unquote

import anyio
from anyio.to_thread import run_sync

from browserfetch.document.excerpt.query import Question
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.readers.characters import one_line
from browserfetch.results import Link
from browserfetch.searching.exploring import Explorer
from browserfetch.searching.leads import distinct
from browserfetch.searching.options import MapOptions, checked_query
from browserfetch.searching.ranking import by_promise
from browserfetch.searching.rows import Known, Lead
from browserfetch.searching.store import Store
from browserfetch.searching.visiting import reading_time, session_for

PAGES = 8


async def site_map(
    pipeline: Pipeline, start: Url, query: str | None, options: MapOptions
) -> list[Link]:
    return (await map_site(pipeline, start, query, options))[0]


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
    with (
        timed_call("map", start, options.timeout, in_bulk=False) as clock,
        closing(Store()) as store,
    ):
        async with screening_errors(pipeline.model, clock):
            with clock.last_steps(), clock.phase("download"):
                deadline = anyio.current_time() + reading_time(pipeline, options.timeout)
                async with session_for(pipeline, start, options) as session:
                    explorer = Explorer(session, store, start, options.for_crawl(), passages=False)
                    await explorer.enter(sitemaps=sitemap != "skip")
                    with anyio.CancelScope(deadline=deadline):
                        await explorer.read(Question(query), 0 if sitemap == "only" else PAGES)
        known = explorer.known
        assert known
        found = await run_sync(_links, store, known, query)
        unlisted = found.keys() - explorer.listed
        if sitemap == "only":
            found = {key: link for key, link in found.items() if key not in unlisted}
        # Either every page was read, or the lists have every page that a link was seen to.
        lists_will_do = sitemap == "only" or (explorer.listed and unlisted <= {known.start})
        is_whole = bool(
            (known.finished and not known.missing) or (lists_will_do and not known.unlisted)
        )
        links = list(found.values())[: options.max_links]
        if pipeline.model is None:
            return links, is_whole
        with clock.last_steps(), clock.phase("model"):
            cleaned = await pipeline.model.screen_texts(t for e in links for t in (e.url, e.text))
        kept = (each for each in links if each.url not in cleaned)
        return [Link(url=it.url, text=cleaned.get(it.text, it.text)) for it in kept], is_whole


def _links(store: Store, site: Known, query: str) -> dict[str, Link]:
    """By key, best first."""
    held = {page.key: page for page in store.pages(site.prefix)}
    store.add_leads(Lead(p.key, p.url, p.title, "") for p in held.values() if p.is_read)
    targets = [
        target
        for target in distinct(store.targets(site.prefix))
        if target.key not in held or held[target.key].state != "no page"
    ]
    targets.sort(key=lambda target: target.key != site.start)
    # A page's own title is best, unless an app gives it to every page.
    counts = Counter(page.title for page in held.values())
    own = {key: page.title for key, page in held.items() if counts[page.title] == 1}
    return {
        each.key: Link(url=each.url, text=own.get(each.key) or each.title or _title_from(each.url))
        for each in by_promise(store, targets, Question(query))
    }


def _title_from(url: str) -> str:
    """A sitemap gives no titles: /docs/getting-started.html is "getting started"."""
    names = [each.partition("?")[0] for each in url.split("/") if each]
    name = names[-2] if names[-1].startswith("index.") else names[-1]
    stem = name.removesuffix(".html").removesuffix(".md")
    return one_line(unquote(stem).replace("-", " ").replace("_", " "))
