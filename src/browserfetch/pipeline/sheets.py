"""Downloads a page's style sheets for the plain route, and the scripts that may rule it out.

They come through the same guard as the page. A resource that is slow, huge or refused is left out:
it never fails the fetch, and costs it a bounded time.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup

from browserfetch.errors import FetchError, InvalidUrl, PolicyDenied, TooLarge
from browserfetch.network.download import Download
from browserfetch.network.identity import Destination
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import parse
from browserfetch.readers.html.css.sheets import Linked, imported_addresses
from browserfetch.readers.sniff import decode
from browserfetch.runtime.session import Resource

MAX_SECONDS = 1.5
MAX_SECONDS_IN_BULK = 6.0
"""A crawl waits longer, since a stored page should not change with the speed of a sheet."""
MAX_SHEETS = 24
MAX_SHEET_BYTES = 1024 * 1024
MAX_CHARACTERS = 2 * 1024 * 1024
"""The limit for all the sheets of a page together."""
MAX_SCRIPTS = 4
MAX_SCRIPT_BYTES = 200 * 1024
MAX_ADDRESS = 4000
MAX_FAILURES = 3
"""Failures in a row after which a session stops asking for an address."""
AT_ONCE = 8

# These only name fonts, and a great many sites link to one of them.
_FONT_HOSTS = frozenset(("fonts.googleapis.com", "fonts.bunny.net", "use.typekit.net"))

_Addresses = tuple[str, ...]


@dataclass
class Resources:
    sheets: dict[str, Linked] = field(default_factory=dict)
    """The linked sheets and those that they import, by address."""
    scripts: list[str] = field(default_factory=list)
    faulty: list[str] = field(default_factory=list)
    """The sheets that another try might get."""


def guess(job: Job, sheets: _Addresses) -> dict[str, Linked] | None:
    """Returns the sheets that these addresses last gave to any call of this Fetcher.

    It lets a page be read while its sheets are on their way. That reading may be used only if the
    download gives the very same, so nothing passes from one fetch to another.
    """
    last: dict[str, Linked] | None = job.memos.get(sheets)
    return last


async def download(job: Job, sheets: _Addresses, scripts: _Addresses = ()) -> Resources:
    found = Resources()
    time_left = job.deadline - anyio.current_time()
    seconds = min(MAX_SECONDS_IN_BULK if job.bulk else MAX_SECONDS, time_left / 4)
    with job.clock.phase("download"), anyio.move_on_after(seconds):
        async with anyio.create_task_group() as group:
            wanted = _Sheets(job, group, found.sheets)
            wanted.ask_for(sheets)
            for address in scripts[:MAX_SCRIPTS]:
                group.start_soon(_get_script, job, address, found.scripts)
    known = job.session.resources
    missing = sorted(wanted.asked - found.sheets.keys())
    found.faulty = [each for each in missing if each in known and known[each].is_faulty]
    if sheets:
        held = (*sheets, *found.sheets, *(text for each in found.sheets.values() for text in each))
        job.memos.put(sheets, found.sheets, 500 + sum(map(sys.getsizeof, held)))
    return found


class _Sheets:
    def __init__(self, job: Job, group: TaskGroup, found: dict[str, Linked]) -> None:
        self._job = job
        self._group = group
        self._found = found
        self.asked: set[str] = set()
        self._slots = anyio.Semaphore(AT_ONCE)
        self._room = MAX_CHARACTERS

    def ask_for(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            if address not in self.asked and len(self.asked) < MAX_SHEETS:
                self.asked.add(address)
                self._group.start_soon(self._get, address)

    async def _get(self, address: str) -> None:
        async with self._slots:
            sheet = await _text(self._job, address, "style", min(self._room, MAX_SHEET_BYTES))
        if sheet and len(sheet.css) <= self._room:
            self._room -= len(sheet.css)
            self._found[address] = sheet
            if "@import" in sheet.css:
                self.ask_for(await self._job.compute(0, imported_addresses, sheet))


async def _get_script(job: Job, address: str, found: list[str]) -> None:
    if script := await _text(job, address, "script", MAX_SCRIPT_BYTES):
        _, source = script
        found.append(source)


async def _text(job: Job, address: str, kind: Destination, limit: int) -> Linked | None:
    if len(address) > MAX_ADDRESS or limit <= 0:
        return None
    resource = job.session.resources.setdefault(address, Resource())
    if resource.answered is not None:
        await resource.answered.wait()
    if resource.failures >= MAX_FAILURES:
        return None
    answered = resource.answered = resource.answered or anyio.Event()
    failures, resource.is_faulty = 1, True  # These stand if the time runs out.
    try:
        got = await _get(job, address, kind, limit)
        # An error page in place of the file may pass, but a wrong label will not.
        is_error_page = got is not None and got.ok and "html" in got.content_type
        resource.is_faulty = is_error_page or bool(got and (got.status >= 500 or got.status == 429))
        if got and got.ok and _is_usable(got, kind):
            failures, resource.is_faulty = 0, False
            # A sheet that names no character set is UTF-8, as in a browser.
            return Linked(
                got.url.href, decode(got.body, f"{got.content_type}; charset=utf-8", "text")
            )
        if not got or got.ok or got.status in (404, 410):
            failures = MAX_FAILURES
    except FetchError as error:
        resource.is_faulty = not isinstance(error, InvalidUrl | PolicyDenied | TooLarge)
    finally:
        resource.failures = resource.failures + failures if failures else 0
        answered.set()
    return None


def _is_usable(got: Download, kind: Destination) -> bool:
    """Many servers answer any address with a page. A browser also ignores a mislabelled sheet.

    Only a page with no doctype would use one, and leaving it out can hide no text.
    """
    label = got.content_type.partition(";")[0].strip().lower()
    return label in ("", "text/css") if kind == "style" else "html" not in label


async def _get(job: Job, address: str, kind: Destination, limit: int) -> Download | None:
    url, limit = parse(address), min(limit, job.settings.max_bytes)
    is_mixed = job.permit.page.origin.startswith("https:") and not url.is_trustworthy
    if url.host in _FONT_HOSTS or is_mixed:  # A browser loads no mixed content.
        return None
    return await job.client.get(url, kind, limit=limit, revalidate=False)
