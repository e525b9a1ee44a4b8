"""Waits, as a visitor would, for a page that stands before the real one and goes by itself.

Nothing here clicks, solves or disguises anything. A page is waited for only while it is short, and
either says that it is a bot check or keeps a worker computing, as a proof of work does.
"""

import asyncio
from contextlib import suppress

import anyio
from playwright.async_api import Error, Worker

from browserfetch.browser.visit import Visit
from browserfetch.network.download import Download
from browserfetch.readers.html import walls

MAX_SECONDS = 20.0
QUIET_SECONDS = 3.0
"""A check that shows no change for this long is waiting for a person, or has refused us."""
LOOK_SECONDS = 0.25
MAX_WORKERS = 8

_LOOK = "[document.title, document.body?.innerText.slice(0, %d) ?? '']"


async def wait_through(visit: Visit) -> None:
    """Call it once the page has settled. It returns at once for an ordinary page."""
    until = min(anyio.current_time() + MAX_SECONDS, visit.last_call)
    while (document := visit.interceptor.document) and await _wait(visit, document, until):
        if visit.interceptor.document is document:
            return await visit.settle()
        visit.clear_warnings()  # They were about the check.
        await visit.settle()


def may_be_check(document: Download) -> bool:
    """Whether the response is a check that may end by itself, judged quickly by its markup."""
    if document.challenge:
        return document.challenge not in ("captcha", "deny")
    return walls.may_be_bot_check(document.body)


async def _wait(visit: Visit, document: Download, until: float) -> bool:
    """Returns whether the page has moved on or done some work, and so must settle again."""
    page, is_suspect = visit.tab.page, may_be_check(document)
    if not (is_suspect or page.workers):
        return False
    markup = document.body.decode(errors="replace")
    shown, has_worked, active_at = None, False, anyio.current_time()
    while visit.interceptor.document is document:
        before, (title, text) = shown, await _look(visit)
        shown, now = text, anyio.current_time()
        if len(text) > walls.MAX_WALL_TEXT:
            return before is not None
        is_check = is_suspect and bool(
            document.challenge or walls.is_bot_check(title, text, markup)
        )
        is_working = await _is_computing(page.workers[:MAX_WORKERS])
        has_worked |= is_working
        if is_working or (is_check and (text != before or visit.tab.pending)):
            active_at = now
        if not (is_check or has_worked):
            return before is not None or visit.interceptor.document is not document
        if now >= until or now - active_at >= (QUIET_SECONDS if is_check else 1):
            if is_working and not is_check:
                visit.warn("NOT_SETTLED", "The page was read while it was still computing.")
            return has_worked and now < until
        await anyio.sleep(LOOK_SECONDS)
    return True


async def _look(visit: Visit) -> tuple[str, str]:
    """The title and the start of the text. Both are empty while the page does not answer."""
    request = {"expression": _LOOK % (walls.MAX_WALL_TEXT + 1), "returnByValue": True}
    with suppress(Error, KeyError, TypeError, ValueError), anyio.move_on_after(1):
        title, text = (await visit.tab.session.send("Runtime.evaluate", request))["result"]["value"]
        return str(title), str(text)
    return "", ""


async def _is_computing(workers: list[Worker]) -> bool:
    """A worker that is idle answers at once, and one that is in a loop does not."""
    with anyio.move_on_after(2 * LOOK_SECONDS):
        await asyncio.gather(*(each.evaluate("0") for each in workers), return_exceptions=True)
        return False
    return True
