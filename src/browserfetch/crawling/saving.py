"""A crawl into a folder, from start to manifest: a first run, a resumed one or an update."""

from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path

import anyio.to_thread

from browserfetch.crawling.crawler import Crawl, Earlier, crawl
from browserfetch.crawling.folder import Folder
from browserfetch.crawling.manifest import Manifest
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.revisits import Revisits, recipe_of
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import parse_typed


async def save(
    pipeline: Pipeline,
    url: str,
    folder: str | PathLike[str],
    options: CrawlOptions,
    progress: Callable[[Crawl], None] | None = None,
) -> Manifest:
    """Raises if the start page fails. `progress` is called before the first step and after each."""
    start, root = parse_typed(url), Path(folder)
    tell = progress or (lambda _: None)
    with closing(Folder(root, start, options)) as stored:
        login = pipeline.identity(start, options.for_pages()).user
        recipe = await anyio.to_thread.run_sync(
            recipe_of, start.origin, options, pipeline.settings, login
        )
        revisits = Revisits(root, recipe, stored.is_touched)
        earlier = Earlier(stored.urls, stored.siblings, revisits)
        async with crawl(pipeline, url, options, earlier) as pages:
            stored.begin(pages)
            tell(pages)
            while step := await pages.step():
                stored.add(step, pages)
                tell(pages)
        # It reads and writes every file, which would stall the caller's other fetches.
        manifest = await anyio.to_thread.run_sync(stored.finish, pages)
        revisits.keep_only([*pages.judged, *(page.url for page in manifest.pages)])
        return manifest
