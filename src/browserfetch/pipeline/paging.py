"""`max_pages` for a document that goes on at other addresses. The browser turns pagers in place."""

import re
from dataclasses import replace

import anyio

from browserfetch.document.joining import joined
from browserfetch.document.model import Document
from browserfetch.errors import FetchError
from browserfetch.options import FetchOptions
from browserfetch.pipeline import route
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading
from browserfetch.policy.urls import Url
from browserfetch.readers.html.pagination import warnings_of

RESERVE_SECONDS = 1
"""Kept back from the deadline, so that the pages that were read are returned."""


async def read(job: Job, options: FetchOptions, _validators: object) -> Reading:
    """A later page that fails is named in a warning, and `next_url` is then that page."""
    reading = await route.read(job, options, None)
    document, seen = reading.document, {job.url.href, reading.url.href}
    # What led to the first page, such as a search typed into it, is not done again.
    later = options.model_copy(update={"max_pages": 1, "actions": []})
    with anyio.CancelScope(deadline=job.deadline - RESERVE_SECONDS) as time_left:
        for _ in range(options.max_pages - 1):
            if not (address := document.next_url) or address in seen:
                break
            try:
                trial = replace(job.on_trial(), url=reading.url.follow(address))
                await job.going_on_to(trial.url)
                page = await route.read(trial, later, None)
            except FetchError as error:
                job.warn("REQUEST_FAILED", f"The next page could not be read: {error.message}")
                break
            if page.url.href in seen:  # A site may answer a page past the last with the first.
                document = replace(_without_pointer(document), next_url=None)
                break
            if not _is_same_page(trial.url, page.url):
                job.warn("REQUEST_FAILED", f"The next page leads to {page.url.without_query}.")
                break
            seen |= {address, page.url.href}
            job.accept(trial)
            document = joined(_without_pointer(document), page.document)
    if time_left.cancelled_caught:
        job.warn("REQUEST_FAILED", "The time ran out before the next page. Raise timeout.")
    return replace(reading, document=document, from_source_alone=False)


def _is_same_page(asked: Url, reached: Url) -> bool:
    """A redirect may respell a page's address and keep its number. A wall's address has none."""
    path = reached.without_query.removeprefix(reached.origin)
    if path.rstrip("/") == asked.without_query.removeprefix(asked.origin).rstrip("/"):
        return True
    numbers = set(re.findall(r"\d+", asked.href.removeprefix(asked.origin)))
    return bool(numbers) and numbers <= set(re.findall(r"\d+", path))


def _without_pointer(document: Document) -> Document:
    """Drops the warning that says where the document goes on."""
    pointer = warnings_of(document.next_url)
    return replace(document, warnings=[each for each in document.warnings if each not in pointer])
