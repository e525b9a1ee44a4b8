"""Reads the few pages of a site that promise most for a question, a round at a time.

Each round is stored before the next is chosen, so what one page says leads on to the next, and a
deadline loses only the pages under way.
"""

import time
from collections.abc import Callable
from itertools import islice

import anyio
from anyio.to_thread import run_sync

from browserfetch.crawling.crawler import Crawl
from browserfetch.crawling.site import SAMPLED_LISTS
from browserfetch.crawling.steps import Step
from browserfetch.document.excerpt.query import Question
from browserfetch.document.model import Document
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.readers.markdown import layout_of
from browserfetch.readers.sniff import decode
from browserfetch.searching.index import Index, View
from browserfetch.searching.link_texts import link_texts_of, lists_contents
from browserfetch.searching.ranking import by_promise
from browserfetch.searching.rows import WEEK

REQUESTS = 30
"""For one call by the plain route, with robots.txt, sitemaps and style sheets."""
FEWEST_PAGES = 8
"""That are read however many requests each takes."""
MAX_LISTED = 50_000
CONTENTS_PAGES = 3
LONGEST_LLMS_TXT = 1_000_000


def reading_time(pipeline: Pipeline, timeout: float) -> float:
    """The part of a call's time that is for pages. The rest is for ranking, and for a model."""
    return timeout * (0.5 if pipeline.model else 0.9)


class Explorer:
    """Chooses the pages of a walk, in place of the order in which they were found."""

    def __init__(self, index: Index, pages: Crawl, view: Callable[[], View]) -> None:
        self._index, self._pages, self._view = index, pages, view
        self._contents = 0

    async def read(self, urls: list[str]) -> None:
        """Asks for these side by side, and stores what has come, even at a deadline."""
        steps: list[Step] = []
        try:
            await self._pages.visit(urls, steps)
        finally:
            with anyio.CancelScope(shield=True):
                await self._index.save(steps, self._pages.scope)

    async def read_lists(self, seconds: float, retry_after: float) -> None:
        pages = self._pages
        with anyio.move_on_after(seconds) as patience:
            await pages.read_lists(pages.scope)
        is_cut = len(pages.listed or ()) > MAX_LISTED or pages.site.lists > SAMPLED_LISTS
        unlisted = pages.unlisted or int(is_cut or patience.cancelled_caught)
        due = time.time() + (retry_after if unlisted and not is_cut else WEEK)
        self._index.check_login()
        await run_sync(self._save_lists, unlisted, due)

    async def explore(self, question: Question, most: int) -> None:
        """Reads up to `most` pages that have not been tried, within `REQUESTS`."""
        count, site = 0, self._pages.site
        while urls := await run_sync(self._next, question, site.width):
            # One is spare, for a style sheet that the next pages may need.
            room = min(most - count, max(REQUESTS - 1 - site.requests, FEWEST_PAGES - count))
            if room <= 0:
                return
            count += len(urls[:room])
            await self.read(urls[:room])

    def _save_lists(self, unlisted: int, due: float) -> None:
        index, pages, listed = self._index, self._pages, self._pages.listed or {}
        for found in pages.site.llms_texts:
            text = decode(found.body[:LONGEST_LLMS_TXT], "", "text")
            document = Document(text, layout=layout_of(text))
            link_texts = link_texts_of(document, found.url.href, pages.scope)
            index.store.add_link_texts(text for text in link_texts if text.key in listed)
        index.add_listed(islice(listed.values(), MAX_LISTED), pages.scope)
        index.note(unlisted=unlisted, lists_due=due)

    def _next(self, question: Question, count: int) -> list[str]:
        """Contents pages come first, and then those whose links promise most."""
        done = self._pages.judged
        waiting = [each for each in self._view().waiting if each.key not in done]
        contents = [*filter(lists_contents, waiting)][: min(count, CONTENTS_PAGES - self._contents)]
        self._contents += len(contents)
        chosen = contents or by_promise(self._index.store, waiting, question)[:count]
        return [each.url for each in chosen]
