"""Downloads the style sheets that a page links to, for the plain route.

They come through the same guard as the page. Whatever is slow, huge or refused is done without,
and the markup's word stands: a sheet never fails a fetch, and costs it `MAX_SECONDS` at most.
"""

from collections.abc import Iterable
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup

from browserfetch.errors import FetchError
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import parse
from browserfetch.reading.html.css.sources import Downloaded, Linked, imported_addresses
from browserfetch.reading.sniff import decode

MAX_SHEETS = 16
MAX_SECONDS = 1.0
MAX_SHEET_BYTES = 1024 * 1024
MAX_BYTES = 2 * 1024 * 1024
AT_ONCE = 8

# These only name fonts, and nearly every site links to one of them.
_FONT_HOSTS = frozenset(("fonts.googleapis.com", "fonts.bunny.net", "use.typekit.net"))


async def download(job: Job, addresses: Iterable[str]) -> Downloaded:
    """The sheets at `addresses`, and those that they import."""
    found: dict[str, Linked] = {}
    asked: set[str] = set()
    slots = anyio.Semaphore(AT_ONCE)

    def ask_for(addresses: Iterable[str], group: TaskGroup) -> None:
        for address in addresses:
            if address not in asked and len(asked) < MAX_SHEETS:
                asked.add(address)
                group.start_soon(get, address, group)

    async def get(address: str, group: TaskGroup) -> None:
        async with slots:
            room = MAX_BYTES - sum(len(each.css) for each in found.values())
            sheet = await _sheet(job, address, min(room, MAX_SHEET_BYTES)) if room > 0 else None
        if sheet:
            found[address] = sheet
            if "@import" in sheet.css:
                ask_for(await job.compute(0, imported_addresses, sheet), group)

    time_left = job.deadline - anyio.current_time()
    with job.clock.phase("download"), anyio.move_on_after(min(MAX_SECONDS, time_left / 4)):
        async with anyio.create_task_group() as group:
            ask_for(addresses, group)
    return found


async def _sheet(job: Job, address: str, limit: int) -> Linked | None:
    with suppress(FetchError):
        url = parse(address)
        if url.host not in _FONT_HOSTS:
            limit = min(limit, job.settings.max_bytes)
            got = await job.client.get(
                url, accept="text/css,*/*;q=0.1", limit=limit, revalidate=False
            )
            # Many servers answer any address with a page.
            if got.ok and "html" not in got.content_type:
                return Linked(got.url.href, decode(got.body, got.content_type, "text"))
    return None
