"""Reads bytes that the caller has, by the steps that a fetch takes after its download.

Nothing is requested for them: no style sheet, no file that they name, and no model.
"""

from dataclasses import replace
from typing import Any

import anyio

from browserfetch.errors import InvalidOption, PolicyDenied, TooLarge
from browserfetch.network.client import Client
from browserfetch.network.download import Download
from browserfetch.options import CONVERT_OPTIONS, FetchOptions, validate
from browserfetch.pipeline import plain
from browserfetch.pipeline.fetch import excerpt
from browserfetch.pipeline.files import read_file
from browserfetch.pipeline.job import Call, Job
from browserfetch.pipeline.readings import Reading, full_page
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.readers.html.shell import survey
from browserfetch.readers.sniff import decode, sniff
from browserfetch.results import Page
from browserfetch.runtime.cache import FullPage
from browserfetch.runtime.engine import Engine
from browserfetch.runtime.pacing import Attempt

_NO_URL = Url("", "", "", 0, "")
_NEEDS_SCRIPTS = "Part of the page is missing, since its scripts were not run. Fetch its URL."


class _NoRequests(Client):
    def __init__(self) -> None:
        pass

    async def get(self, url: Url, *_: Any, **__: Any) -> Download:
        raise PolicyDenied("convert makes no requests. Fetch the document's URL instead.")


async def convert(
    engine: Engine, data: bytes, media_type: str, address: str | None, chosen: dict[str, Any]
) -> Page:
    if unknown := sorted(chosen.keys() - {*CONVERT_OPTIONS}):
        raise InvalidOption(f"{', '.join(unknown)}: convert has no such option")
    options = validate(FetchOptions, chosen | {"render": "never"})
    url = parse_typed(address) if address else _NO_URL
    if len(data) > (limit := engine.setup.settings.max_bytes):
        raise TooLarge(
            f"The file is larger than {limit:,} bytes. Raise max_bytes (BROWSERFETCH_MAX_BYTES)."
        )
    download = Download(url, 200, "OK", [("content-type", media_type)], data)

    async def read_in_full(job: Job) -> FullPage:
        job = replace(job, client=_NoRequests())
        return await full_page(job, options, await _read(job, options, download))

    with timed_call("convert", url, options.timeout, in_bulk=False) as clock:
        call = Call(engine, url, options, None, clock)
        full = await call.once(Attempt(anyio.current_time() + options.timeout), read_in_full)
        with clock.last_steps():
            page = await excerpt(call, full)
        return page.model_copy(update={"timings": clock.timings})


async def _read(job: Job, options: FetchOptions, download: Download) -> Reading:
    if sniff(download.body, download.content_type)[0] != "html":
        return await read_file(job, options, download, reads_pictures=True)
    html = decode(download.body, download.content_type, "html")
    facts = await job.compute(len(html), survey, html, download.url.href)
    markup = plain.Markup(download, html, facts, sheets={})
    if markup.lacks_content:
        job.warn("NOT_RENDERED", _NEEDS_SCRIPTS)
    return await plain.read(job, options, markup)
