"""A site's pages with their titles, from its sitemaps and from the links of a few pages."""

from collections import Counter
from contextlib import closing
from urllib.parse import unquote

import anyio
from anyio.to_thread import run_sync

from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.reading.characters import one_line
from browserfetch.results import Link
from browserfetch.searching.exploring import Explorer
from browserfetch.searching.leads import by_promise, distinct
from browserfetch.searching.options import MapOptions, checked_query
from browserfetch.searching.rows import Known, Lead
from browserfetch.searching.store import Store
from browserfetch.searching.visiting import reading_time, session_for

PAGES = 8


async def site_map(
    pipeline: Pipeline, start: Url, query: str | None, options: MapOptions
) -> list[Link]:
    """Nothing is kept on disk. Raises if the start page fails."""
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
                    await explorer.enter()
                    with anyio.CancelScope(deadline=deadline):
                        await explorer.read(query, PAGES)
        assert explorer.known
        links = (await run_sync(_links, store, explorer.known, query))[: options.max_links]
        if pipeline.model is None:
            return links
        with clock.last_steps(), clock.phase("model"):
            cleaned = await pipeline.model.screen_texts(t for e in links for t in (e.url, e.text))
        kept = (each for each in links if each.url not in cleaned)
        return [Link(url=each.url, text=cleaned.get(each.text, each.text)) for each in kept]


def _links(store: Store, site: Known, query: str) -> list[Link]:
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
    return [
        Link(url=each.url, text=own.get(each.key) or each.title or _title_from(each.url))
        for each in by_promise(store, targets, query)
    ]


def _title_from(url: str) -> str:
    """A sitemap gives no titles: /docs/getting-started.html is "getting started"."""
    names = [each.partition("?")[0] for each in url.split("/") if each]
    name = names[-2] if names[-1].startswith("index.") else names[-1]
    stem = name.removesuffix(".html").removesuffix(".md")
    return one_line(unquote(stem).replace("-", " ").replace("_", " "))
