"""The part of a page that a call asked for."""

from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING

import anyio.to_thread

from browserfetch.options import FetchOptions
from browserfetch.pipeline.stopwatch import Stopwatch
from browserfetch.results import Page, PageWarning
from browserfetch.runtime.cache import FullPage

if TYPE_CHECKING:
    from browserfetch.llm.embedding import Embedder
    from browserfetch.llm.model import LanguageModel

_CHANGED = "The page has changed since the earlier piece. Read it again from start_index 0."


async def excerpt(
    full: FullPage,
    options: FetchOptions,
    fragment: str,
    clock: Stopwatch,
    embedder: "Embedder | None",
    model: "LanguageModel | None",
) -> Page:
    # Lists and maps of its own, since the cached page serves the next caller too.
    own = {name: value.copy() for name, value in full.page if isinstance(value, list | dict)}
    page = full.page.model_copy(update=own | {"data": deepcopy(full.page.data)})
    if options.version and options.version != page.version:
        page.warnings.append(PageWarning(code="PAGE_CHANGED", message=_CHANGED))
    searches = options.prompt or options.pattern
    if not (searches or options.section or options.max_length or options.start_index):
        return page

    from browserfetch.document.excerpt.take import take

    work = partial(
        take, full.prepared, options, fragment=fragment, embed=embedder, for_model=model is not None
    )
    with clock.phase("excerpt"):
        quick = not searches and page.total_length < 200_000
        part = work() if quick else await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    changes = {"content": part.content, "next_index": part.next_index}
    return page.model_copy(update=changes | {"warnings": page.warnings + list(part.warnings)})
