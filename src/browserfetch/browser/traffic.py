"""The requests of a page and its frames: which are pending, and which failed."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import anyio
from playwright.async_api import Request, Response

MAX_REQUESTS = 5_000
MAX_PENDING_DATA = 300

NEEDED = {"document", "script", "stylesheet", "xhr", "fetch"}
_DATA = ("xhr", "fetch")
_POLL_REPEATS = 4
_LONG_NUMBER = re.compile(r"\d{9,}")


class Traffic:
    def __init__(self, origin: str, pictures: bool, flooded: Callable[[], None]) -> None:
        self.changes = 0
        """Counts starts and ends, so that a caller can tell whether all stayed quiet."""
        self.failed: list[tuple[Request, str]] = []
        self.abandoned: dict[str, None] = {}
        """The URLs that were still pending when the page was taken to be ready."""
        self.responses: list[Response] = []
        self._origin = origin
        self._awaited = NEEDED | ({"image", "font"} if pictures else set())
        self._flooded = flooded
        self._count = self._data_pending = 0
        self._pending: dict[Request, float] = {}
        self._repeats = Counter[str]()
        self._ended = asyncio.Event()

    def started(self, request: Request) -> None:
        self._count += 1
        self._data_pending += request.resource_type in _DATA
        if self._count > MAX_REQUESTS or self._data_pending > MAX_PENDING_DATA:
            self._flooded()
        if request.resource_type not in self._awaited or not request.url.startswith("http"):
            return
        if request.resource_type in _DATA and self._is_poll(request):
            return
        self._pending[request] = anyio.current_time()
        self.changes += 1

    def answered(self, response: Response) -> None:
        request = response.request
        if response.status >= 400:
            self.failed.append((request, f"status {response.status}"))
        elif response.headers.get("content-type", "").startswith("text/event-stream"):
            self.ended(request)  # It never ends; what it brings shows as growing text.
        else:
            self.responses.append(response)

    def ended(self, request: Request) -> None:
        self._data_pending -= request.resource_type in _DATA
        if request.failure:
            self.failed.append((request, request.failure))
        if self._pending.pop(request, None) is not None:
            self._repeats[_identity(request)] += 1
            self.changes += 1
            self._ended.set()

    def forget_repeats(self) -> None:
        self._repeats.clear()

    def settled(self) -> None:
        self.abandoned |= dict.fromkeys(each.url.partition("?")[0] for each in self.unanswered())
        self.forget_repeats()

    def ignore(self, urls: list[str]) -> None:
        self._pending = {each: at for each, at in self._pending.items() if each.url not in urls}

    def awaited(self, patience: float, own_script_patience: float) -> list[Request]:
        """The pending requests that are still young enough to be worth waiting for."""
        now = anyio.current_time()
        return [
            request
            for request, started in self._pending.items()
            if now - started < (own_script_patience if self._is_own_script(request) else patience)
        ]

    def unanswered(self) -> list[Request]:
        return [each for each in self._pending if each.resource_type in NEEDED]

    def data_is_missing(self) -> bool:
        """Whether the site itself has answered 404 for some of the page's data."""
        return any(
            reason == "status 404" and request.resource_type in _DATA and self._is_own(request)
            for request, reason in self.failed
        )

    async def wait_for_an_end(self, seconds: float) -> bool:
        self._ended.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._ended.wait()
        return self._ended.is_set()

    def _is_own(self, request: Request) -> bool:
        return request.url.startswith(f"{self._origin}/")

    def _is_own_script(self, request: Request) -> bool:
        return request.resource_type == "script" and self._is_own(request)

    def _is_poll(self, request: Request) -> bool:
        """The same request has been answered again and again, with no new text to show for it."""
        return self._repeats[_identity(request)] >= _POLL_REPEATS


def _identity(request: Request) -> str:
    """Long numbers are left out, since polls carry the time to get past caches."""
    return f"{_LONG_NUMBER.sub('', request.url)} {hash(request.post_data_buffer)}"
