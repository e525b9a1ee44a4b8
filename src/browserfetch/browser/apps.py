"""Moves an app that a tab is running to another of its pages, as a visitor's click would.

Most of a client-rendered page's cost is starting the app. crawling/moves.py judges the outcome.
"""

import hashlib
import re
from contextlib import suppress

from browserfetch.browser import failures
from browserfetch.browser.visit import Visit
from browserfetch.browser.world import Navigated
from browserfetch.network.download import Download

# A site generator writes these for each page, and the app's router keeps them up to date.
_OF_ONE_PAGE = re.compile(rb"<title\b[^<>]*+>[^<]*+|<(?:meta|link)\b[^<>]*+>\s*+", re.IGNORECASE)


async def move(visit: Visit) -> bool:
    """Returns False, having done nothing, where the page has to be loaded."""
    tab, plan = visit.tab, visit.plan
    app, held, tab.app, tab.held = tab.app, tab.held, None, []
    asked = plan.share and plan.share.move
    if not (asked and asked.wanted and app and plan.handed):
        return False
    if app != _app_of(plan.handed) or tab.page.url == plan.url.href:
        return False
    asked.made = True
    await visit.interceptor.adopt(plan.handed)
    await visit.set_cookies()
    for request in tab.pending:
        visit.traffic.started(request)
    for event in held:
        visit.interceptor(event)
    with visit.patiently(), suppress(Navigated):
        await visit.world.call("moveTo", plan.url.href)
    await visit.settle()
    with visit.patiently(), suppress(Navigated):
        if (found := await visit.world.call("leftOver")) is not None:
            asked.leftovers = frozenset(found)
    return True


async def leave_running(visit: Visit) -> None:
    """Marks the tab for the next move, unless its app may lack something that a fresh one has."""
    share = visit.plan.share
    if not (share and share.move and _is_sound(visit)):
        return
    with visit.patiently(), suppress(Navigated):
        if await visit.world.call("leave") and _is_sound(visit):
            visit.tab.app = _app_of(visit.document)
            share.move.running = True


def _is_sound(visit: Visit) -> bool:
    # The next interceptor would not know which frames may not use the caller's headers.
    if visit.interceptor.met_other_origins or not visit.keeps_app:
        return False
    traffic = visit.traffic
    return not (visit.cut_short or traffic.abandoned) and failures.all_answered(traffic.failed)


def _app_of(document: Download) -> str | None:
    """The same for documents that have the same markup and scripts."""
    digest = hashlib.sha256(_OF_ONE_PAGE.sub(b"", document.body)).hexdigest()
    return f"{document.url.origin} {digest}" if document.ok else None
