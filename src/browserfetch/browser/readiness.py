"""Decides that a page is ready, from its requests. scripts/readiness.js adds its text and timers.

Every request that could bring text is either awaited or listed as failed or abandoned. Only polls,
beacons and event streams are not awaited. The less a page has to show, the longer it is awaited.
failures.py says which failed requests matter.
"""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import anyio
from playwright.async_api import Error, Request, Response

from browserfetch.browser.failures import DATA, NEEDED, Failure, Mishap, Standing
from browserfetch.browser.world import Navigated, World

MAX_REQUESTS = 5_000
MAX_PENDING_DATA = 300
MAX_MISHAPS = 100

_POLL_REPEATS = 4
_CACHE_BUSTER = re.compile(r"(?<=[?&]_=)\d+|\b0\.\d{9,}|\b(?P<seconds>\d{10})(?:\d{3})?\b")
_CLOCK_SLACK_SECONDS = 3
_WRONG_TYPE = "answered as"
# The faults that only the page can know of.
_FAULTS = {
    "unreadable": "cut short, or of the wrong type",
    "a web page": "answered with a web page",
    "broken": "the stream broke",
}
PATIENCE = {"blank": math.inf, "thin": 10.0, "content": 3.0}
"""Seconds for which one request is awaited, by how much the page has to show."""
RESTLESS_SECONDS = 10.0
"""How long a page with content may go on changing, or a third of the timeout if that is more."""
_PULSE_SECONDS = 0.5


class Traffic:
    def __init__(self, origin: str, pictures: bool, flooded: Callable[[], None]) -> None:
        self.changes = 0
        """Counts starts and ends, so that a caller can tell whether all stayed quiet."""
        self.failed: list[Failure] = []
        self.abandoned: dict[str, None] = {}
        """The URLs that were still pending when the page was taken to be ready."""
        self.responses: list[Response] = []
        self.streams: set[Request] = set()
        """The event streams that `fetch` is reading. The page's scripts follow the others."""
        self._origin = origin
        self._awaited = NEEDED | ({"image", "font"} if pictures else set())
        self._flooded = flooded
        self._count = self._data_pending = 0
        self._pending: dict[Request, float] = {}
        self._identities: dict[Request, str] = {}
        self._failures_before: dict[Request, int] = {}
        self._answered_badly: set[Request] = set()
        self._unawaited: set[str] = set()
        self._told: set[tuple[str, str]] = set()
        self._repeats = Counter[str]()
        self._answered: set[str] = set()
        self._long_polls: set[Request] = set()
        self._has_settled = False
        self._ended = asyncio.Event()

    def started(self, request: Request) -> None:
        self._count += 1
        is_data = request.resource_type in DATA
        self._data_pending += is_data
        if self._count > MAX_REQUESTS or self._data_pending > MAX_PENDING_DATA:
            self._flooded()
        if request.resource_type not in self._awaited or not request.url.startswith("http"):
            return
        identity = self._identities[request] = _identity(request)
        self._failures_before[request] = len(self.failed)
        # A page that nobody has touched asks again for what it has been given only to hear news.
        if is_data and identity in self._answered and not self._has_settled:
            self._long_polls.add(request)
        # A poll has been answered again and again, with no new text to show for it.
        if not (is_data and self._repeats[identity] >= _POLL_REPEATS):
            self._pending[request] = anyio.current_time()
            self.changes += 1

    def answered(self, response: Response) -> None:
        request, media_type = response.request, response.headers.get("content-type", "")
        if fault := _fault_of(response, media_type.partition(";")[0].lower()[:50]):
            self._answered_badly.add(request)
            self._fail(request, fault)
        elif not media_type.startswith("text/event-stream"):
            self.responses.append(response)
        elif request.resource_type in DATA:
            self.streams.add(request)
            self._stop_awaiting(request)

    def ended(self, request: Request) -> None:
        self._data_pending -= request.resource_type in DATA
        closed_by_page = request in self.streams and "ERR_ABORTED" in (request.failure or "")
        if request.failure and not closed_by_page:
            self._fail(request, request.failure)
        elif request not in self._answered_badly:
            self._succeeded(request)
        if request in self.streams:
            self.streams.remove(request)
            self.changes += 1
        self._stop_awaiting(request)

    def has_doubts(self) -> bool:
        """Whether there is a failure that the page's own account could bear on."""
        return any(
            each.kind in NEEDED and "ERR_BLOCKED_BY_CLIENT" not in each.reason
            for each in self.failed
        )

    def explain(self, losses: dict[str, Any] | None) -> None:
        """Takes in what `reviewLosses` of scripts/losses.js found in the page or in a frame."""
        if not losses:
            return
        page = Standing(losses["has_content"], losses["has_hole"])
        mishaps = [Mishap(**each) for each in losses["mishaps"][:MAX_MISHAPS]]
        for each in mishaps:
            if each.fault in _FAULTS and (each.url, each.fault) not in self._told:
                self._told.add((each.url, each.fault))
                url = re.sub("^ws", "http", each.url)
                reason, foreign = _FAULTS[each.fault], self._is_foreign(url)
                self.failed.append(Failure(url, each.url, each.kind, each.method, reason, foreign))
        # Of two accounts of one address, the one that was wanted stands.
        told = {(each.method, each.url): each for each in sorted(mishaps, key=lambda it: it.wanted)}
        scripts_run = set(losses["scripts_run"])
        for failure in self.failed:
            mishap = told.get((failure.method, failure.first_url))
            if mishap or not (losses["embedded"] or failure.mishap):
                failure.mishap, failure.page = mishap, page
            # A classic script runs whatever its type. If it did not parse, that is a mishap too.
            if failure.reason.startswith(_WRONG_TYPE) and failure.first_url in scripts_run:
                failure.excused = True

    def forget_repeats(self) -> None:
        self._repeats.clear()

    def settled(self) -> None:
        lacking = (each for each in self.unanswered() if each not in self._long_polls)
        self.abandoned |= dict.fromkeys(each.url.partition("?")[0] for each in lacking)
        self._has_settled = True
        self.forget_repeats()

    def ignore(self, urls: list[str]) -> None:
        """The page is not waiting for these."""
        self._unawaited = set(urls)

    def awaited(self, patience: float, own_script_patience: float) -> list[Request]:
        """The pending requests that are still young enough to be worth waiting for."""
        now = anyio.current_time()
        return [
            request
            for request, started in self._pending.items()
            if now - started < (own_script_patience if self._is_own_script(request) else patience)
            and request.url not in self._unawaited
        ]

    def unanswered(self) -> list[Request]:
        return [
            each
            for each in self._pending
            if each.resource_type in NEEDED and each.url not in self._unawaited
        ]

    def data_is_missing(self) -> bool:
        """Whether the site itself has answered 404 for some of the page's data."""
        return any(
            each.reason == "status 404" and each.kind in DATA and self._is_own(each.url)
            for each in self.failed
        )

    async def wait_for_an_end(self, seconds: float) -> bool:
        self._ended.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._ended.wait()
        return self._ended.is_set()

    def _stop_awaiting(self, request: Request) -> None:
        if self._pending.pop(request, None) is not None:
            self._repeats[self._identities[request]] += 1
            self.changes += 1
            self._ended.set()

    def _fail(self, request: Request, reason: str) -> None:
        first = request
        while first.redirected_from:
            first = first.redirected_from
        self.failed.append(
            Failure(
                request.url,
                first.url.partition("#")[0],
                request.resource_type,
                first.method,
                reason,
                self._is_foreign(first.url),
                self._identities.get(request, ""),
                excused=is_main_navigation(request) or request.url in self._unawaited,
            )
        )

    def _succeeded(self, request: Request) -> None:
        if request not in self._identities:
            return
        self._answered.add(self._identities[request])
        path, before = request.url.partition("?")[0], self._failures_before[request]
        for number, failure in enumerate(self.failed):
            failure.excused |= failure.identity == self._identities[request]
            failure.replaced |= failure.url.partition("?")[0] == path
            failure.followed |= number < before and request.resource_type in DATA

    def _is_own(self, url: str) -> bool:
        return url.startswith(f"{self._origin}/")

    def _is_own_script(self, request: Request) -> bool:
        return request.resource_type == "script" and self._is_own(request.url)

    def _is_foreign(self, url: str) -> bool:
        return _site_of(url) != _site_of(self._origin)


def is_main_navigation(request: Request) -> bool:
    with suppress(Error):  # A request of a worker or a popup has no frame.
        return request.is_navigation_request() and request.frame.parent_frame is None
    return False


def _site_of(url: str) -> list[str]:
    """The last two labels. Under a suffix such as co.uk that errs towards a warning."""
    with suppress(ValueError):
        return (urlsplit(url).hostname or "").split(".")[-2:]
    return []


def _fault_of(response: Response, media_type: str) -> str | None:
    request, status = response.request, response.status
    if status >= 400 or (status == 206 and "range" not in request.headers):
        return f"status {status}"
    if request.resource_type == "stylesheet" and status == 200:
        return None if media_type in ("text/css", "") else f"{_WRONG_TYPE} {media_type}"
    if request.resource_type != "script" or status != 200 or "script" in media_type:
        return None
    is_data_module = response.url.partition("?")[0].endswith((".json", ".css", ".wasm"))
    return None if is_data_module else f"{_WRONG_TYPE} {media_type or 'no type'}"


def _identity(request: Request) -> str:
    """The same for each turn of a poll, which may carry the time or a random number."""

    def kept(found: re.Match[str]) -> str:
        seconds = found["seconds"]
        is_id = seconds and abs(int(seconds) - time.time()) > _CLOCK_SLACK_SECONDS
        return found[0] if is_id else ""

    address = _CACHE_BUSTER.sub(kept, request.url)
    return f"{request.method} {address} {hash(request.post_data_buffer)}"


async def settle(world: World, traffic: Traffic, *, first: bool = True, seconds: float = 0) -> bool:
    """Returns False for a page that has content and never rests. `seconds` is the timeout."""
    patience = PATIENCE["blank" if first else "content"]
    restless = max(RESTLESS_SECONDS, seconds / 3)
    timer, size, changes, give_up = None, 0, -1, math.inf
    while anyio.current_time() < give_up:
        with suppress(Navigated):
            if await _still_loading(traffic, patience):
                timer, state = None, await world.call("pulse")
                traffic.ignore(state["unawaited"])
                streaming = state["still"] < 2 * _PULSE_SECONDS
                wary = state["stage"] == "content" and (state["loading"] or streaming)
                patience = PATIENCE["thin" if wary else state["stage"]]
            else:
                heard, changes = traffic.changes != changes, traffic.changes
                step = {
                    # A timer named before a request ended may have been that request's timeout.
                    "timer": None if heard else timer,
                    "first": first,
                    "heard": heard,
                    "missing": traffic.data_is_missing(),
                    "doubts": traffic.has_doubts(),
                    "fetched": len(traffic.streams),
                }
                state = await world.call("advance", step)
                traffic.explain(state.get("losses"))
                if state["state"] == "ready" and traffic.changes == changes:
                    traffic.settled()
                    return True
                timer = state["timer"]
            if state["size"] != size:
                size = state["size"]
                traffic.forget_repeats()
            if state.get("state") == "busy":  # scripts/busy.js has a limit of its own.
                give_up = math.inf
            elif state["stage"] != "blank":
                give_up = min(give_up, anyio.current_time() + restless)
            continue
        timer, patience, give_up = None, PATIENCE["blank"], math.inf
        await anyio.sleep(0.01)
    return False


async def _still_loading(traffic: Traffic, patience: float) -> bool:
    """Waits for the pending requests, but no longer than until the page is due a look."""
    until = anyio.current_time() + _PULSE_SECONDS
    while traffic.awaited(patience, max(patience, PATIENCE["thin"])):
        if not await traffic.wait_for_an_end(until - anyio.current_time()):
            return True
    return False
