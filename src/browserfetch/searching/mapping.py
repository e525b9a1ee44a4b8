"""A site's pages with their titles, from its sitemaps and from the links of a few pages."""

from collections import Counter
from contextlib import closing
from functools import partial
from typing import Literal
from urllib.parse import unquote

import anyio
from anyio.to_thread import run_sync

from browserfetch.crawling.crawler import Earlier
from browserfetch.document.characters import one_line
from browserfetch.document.excerpt.query import Question
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.results import Link
from browserfetch.searching.caller import Caller, as_one_user
from browserfetch.searching.exploring import Explorer, reading_time
from browserfetch.searching.index import Index, View
from browserfetch.searching.options import MapOptions, checked_query
from browserfetch.searching.ranking import by_promise
from browserfetch.searching.rows import UNSURE
from browserfetch.searching.store import Store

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
                async with index.walk(chosen, Earlier(), samples=True) as pages:
                    explorer = Explorer(index, pages, index.view)
                    if sitemap != "skip":
                        await explorer.read_lists(options.timeout / 4, 0)
                    with anyio.CancelScope(deadline=deadline):
                        await explorer.explore(Question(query), 0 if sitemap == "only" else PAGES)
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
        for each in by_promise(store, targets, Question(query))
    }


def _title_from(url: str) -> str:
    """A sitemap gives no titles: /docs/getting-started.html is "getting started"."""
    names = [each.partition("?")[0] for each in url.split("/") if each]
    name = names[-2] if names[-1].startswith("index.") else names[-1]
    stem = name.removesuffix(".html").removesuffix(".md")
    return one_line(unquote(stem).replace("-", " ").replace("_", " "))
