"""Soft navigation: has the app that a tab is running show another of its pages, with no load.

Most of a client-rendered page's cost is starting the app. pipeline/soft_navigation.py judges
whether the outcome equals a load.
"""

from contextlib import suppress

import anyio

from browserfetch.browser import failures
from browserfetch.browser.tab import App
from browserfetch.browser.visit import Visit
from browserfetch.browser.world import Navigated

MAX_APP_SECONDS = 300
"""An app keeps data of its own, whatever the headers say, so it is started anew this often."""
NAVIGATION_SECONDS = 10
"""The longest wait for one. It gets at most half of the time left, so that a load can follow."""


def is_possible(visit: Visit) -> bool:
    plan, app = visit.plan, visit.found_running
    if not (plan.may_be_soft and app and app.name == plan.app):
        return False
    is_young = anyio.current_time() - app.started < MAX_APP_SECONDS
    return is_young and visit.tab.page.url != plan.url.href


async def navigate(visit: Visit) -> frozenset[str] | None:
    """Returns the content of the page before that is still there, if that is known."""
    tab, plan, app, now = visit.tab, visit.plan, visit.found_running, anyio.current_time()
    assert app and plan.handed
    visit.world.context = app.context
    await visit.interceptor.adopt(plan.handed)
    for request in tab.pending:
        visit.traffic.started(request)
    for event in app.held:
        visit.interceptor(event)
    last_call = visit.last_call
    visit.last_call = now + min(NAVIGATION_SECONDS, (last_call - now) / 2)
    with visit.interruptible_wait(), suppress(Navigated):
        await visit.world.call("navigateSoftly", plan.url.href)
    await visit.settle()
    visit.last_call = last_call
    with visit.interruptible_wait(), suppress(Navigated):
        if (found := await visit.world.call("leftOver")) is not None:
            return frozenset(found)
    return None


async def leave_running(visit: Visit, was_soft: bool) -> bool:
    """Keeps the app for the next fetch, unless it may lack something that a fresh one has."""
    if not (visit.plan.app and _is_sound(visit)):
        return False
    with visit.interruptible_wait(), suppress(Navigated):
        if await visit.world.call("leave") and _is_sound(visit):
            before = visit.found_running
            started = before.started if before and was_soft else anyio.current_time()
            visit.tab.app = App(visit.plan.app, started, visit.world.context)
    return visit.tab.app is not None


def _is_sound(visit: Visit) -> bool:
    # The next interceptor would not know which frames may not use the caller's headers.
    if visit.interceptor.met_other_origins or not visit.keeps_app:
        return False
    if visit.document is not visit.plan.handed:  # It has gone on to another document.
        return False
    traffic = visit.traffic
    return not (visit.cut_short or traffic.abandoned) and failures.all_answered(traffic.failed)
