"""Reads an API console from the description that it shows, most of which never reaches its DOM."""

from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from browserfetch.document.joining import concatenated
from browserfetch.document.model import Document
from browserfetch.errors import FetchError, PolicyDenied, TooLarge
from browserfetch.options import FetchOptions
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.sniff import decode
from browserfetch.results import Blocked

MAX_REFERENCED_FILES = 300
FILES_AT_ONCE = 6
ACCEPT_DESCRIPTION = "application/json,application/yaml;q=0.9,*/*;q=0.8"

_MENTIONS = ("openapi", "swagger", "redoc", "rapi-doc", "rapidoc", "scalar", "elements-api")

Description = tuple[dict[str, Any], str]
"""An API description, with the URL that its references are relative to."""


def wanted(options: FetchOptions) -> bool:
    reads_dom = options.selector or options.exclude or options.actions or options.format == "html"
    return options.main_content and not (reads_dom or options.wants_parts)


async def embedded(job: Job, html: str, url: str) -> list[Description]:
    if not (("paths" in html or "webhooks" in html) and _mentions_an_api(html)):
        return []
    # Imported late, since few pages get this far.
    from browserfetch.readers.openapi.detect import embedded_descriptions

    return [(each, url) for each in await job.compute(len(html), embedded_descriptions, html)]


async def loaded(job: Job, body: bytes, url: str) -> list[Description]:
    from browserfetch.readers.openapi.load import load_description, might_be_description

    text = decode(body, "", "text")
    if not might_be_description(text):
        return []
    try:
        spec = await job.compute(len(text), load_description, text)
    except TooLarge as error:
        job.warn("TRUNCATED", f"An API description of the page was not read. {error.message}")
        return []
    return [(spec, url)] if spec else []


async def named(job: Job, html: str, url: Url) -> Description | None:
    """Downloads the description that a bare viewer page names. None leaves it to the browser."""
    if not _mentions_an_api(html):
        return None
    from browserfetch.readers.openapi.literals import named_description

    if address := await job.compute(len(html), named_description, html, url.href):
        try:
            download = await job.download(parse(address), accept=ACCEPT_DESCRIPTION)
        except FetchError:
            return None
        if download.ok:
            return next(iter(await loaded(job, download.body, download.url.href)), None)
    return None


async def viewed(
    job: Job, options: FetchOptions, found: list[Description], page: Document, url: Url
) -> Document | None:
    """Writes the page from the descriptions that it displays, or returns None if it shows none."""
    if not found:
        return None
    from browserfetch.readers.openapi.detect import is_viewer

    shown: list[Description] = []
    for spec, base in found:
        is_new = all(spec != other for other, _ in shown)
        if is_new and await job.compute(len(page.content), is_viewer, spec, page.laid_out()):
            shown.append((spec, base))
    return await write(job, shown, page, url, options) if shown else None


async def write(
    job: Job, descriptions: list[Description], page: Document, url: Url, options: FetchOptions
) -> Document:
    from browserfetch.readers.openapi.detect import own_text
    from browserfetch.readers.openapi.write import write_description

    parts, own = [], page
    for spec, base in descriptions:
        files = await _referenced_files(job, spec, base)
        # Always in a worker, since references can make a small description a long job.
        write = partial(write_description, fragment=url.fragment, format=options.format)
        parts.append(await job.compute(None, write, spec, base, files))
        own = await job.compute(len(own.content), own_text, spec, own)
    joined = concatenated([own, *parts]) if own.content or parts[1:] else parts[0]
    metadata = page.metadata if page.metadata.description else parts[0].metadata
    title, links = parts[0].title or page.title, page.links + joined.links
    return replace(joined, title=title, links=links, metadata=metadata)


def _mentions_an_api(html: str) -> bool:
    # Bytes are lowered much more quickly than text, or than a pattern can ignore case.
    lowered = html.encode(errors="replace").lower()
    return any(word.encode() in lowered for word in _MENTIONS)


async def _referenced_files(job: Job, spec: dict[str, Any], base: str) -> dict[str, object]:
    """A file that cannot be had is left out, and the writer warns of what it then lacks."""
    from browserfetch.readers.openapi.load import load_part
    from browserfetch.readers.openapi.references import missing_files

    files: dict[str, object] = {}
    tried: set[str] = set()
    slots, room = anyio.Semaphore(FILES_AT_ONCE), job.settings.max_bytes

    async def get(address: str) -> None:
        nonlocal room
        try:
            async with slots:
                download = await job.client.get(
                    parse(address), "empty", accept=ACCEPT_DESCRIPTION, limit=max(room, 1)
                )
            room -= len(download.body)
            if download.ok:
                text = decode(download.body, "", "text")
                files[address] = await job.compute(len(text), load_part, text)
        except PolicyDenied as error:
            job.blocked.append(Blocked(url=address, reason=error.message))
            job.warn("REQUEST_BLOCKED", f"The policy refused a part of the description: {address}")
        except FetchError:
            return

    while missing := [
        each for each in await job.compute(0, missing_files, spec, base, files) if each not in tried
    ][: MAX_REFERENCED_FILES - len(tried)]:
        tried.update(missing)
        async with anyio.create_task_group() as group:
            for address in missing:
                group.start_soon(get, address)
    return files
