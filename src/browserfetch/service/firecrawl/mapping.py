"""A site's map, in the terms of Firecrawl's request."""

from browserfetch.options import validate
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import parse, parse_typed
from browserfetch.results import Link
from browserfetch.searching.mapping import map_site
from browserfetch.searching.options import MapOptions
from browserfetch.service.api import default_timeout
from browserfetch.service.firecrawl.bodies import FirecrawlMap

_PARTIAL = (
    "The list may lack pages: it comes from the sitemaps that could be read and from the links of "
    "a few pages. `browserfetch crawl` follows every link."
)


async def links_of(
    pipeline: Pipeline, body: FirecrawlMap, max_timeout: float, *, robots: bool
) -> tuple[list[Link], list[str]]:
    """With the warnings."""
    warnings, start = list(body.unmet()), parse_typed(body.url)
    options = {
        "headers": body.all_headers,
        "ignore_robots_txt": body.ignore_robots_txt or not robots,
        "timeout": body.seconds(default_timeout(max_timeout), max_timeout, warnings),
    }
    start = start if body.filter_by_path else parse("/", start.href)
    links, is_whole = await map_site(
        pipeline, start, body.search, validate(MapOptions, options), sitemap=body.sitemap
    )
    if not is_whole:
        warnings.append(_PARTIAL)
    elif not links:
        warnings.append("No sitemap lists a page under this URL.")
    if body.ignore_query_parameters:
        links = _one_for_each_path(links, warnings)
    # A caller that sets a limit has asked for a part.
    if len(links) > body.limit and "limit" not in body.model_fields_set:
        warnings.append(f"These are {body.limit:,} of {len(links):,} pages. Raise limit.")
    return links[: body.limit], warnings


def _one_for_each_path(links: list[Link], warnings: list[str]) -> list[Link]:
    """A URL keeps its query if the page is known by no other: without it, it may be no page."""
    kept: dict[str, Link] = {}
    for link in links:
        address, hash_mark, route = link.url.partition("#")
        bare = address.partition("?")[0] + hash_mark + route
        if bare not in kept or link.url == bare:
            kept[bare] = link
    if left_out := len(links) - len(kept):
        warnings.append(
            f"{left_out:,} URLs that differ from another only by their query were left out. "
            "ignoreQueryParameters: false lists them."
        )
    return list(kept.values())
