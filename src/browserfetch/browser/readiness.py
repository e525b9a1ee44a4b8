"""Decides from evidence that a page is ready: patient while it is thin, brisk once it has content.

This half knows the requests. scripts/readiness.js knows the text, the timers and the frames.
"""

import math
from contextlib import suppress

import anyio

from browserfetch.browser.traffic import Traffic
from browserfetch.browser.world import Navigated, World

PATIENCE = {"blank": math.inf, "thin": 10.0, "content": 3.0}
"""Seconds for which one request is awaited, by how much the page has to show."""
RESTLESS_SECONDS = 10.0
"""How long a page that has content may go on changing."""
_PULSE_SECONDS = 0.5


async def settle(world: World, traffic: Traffic, *, first: bool = True) -> bool:
    """Returns False for a page that has content and never comes to rest."""
    patience = PATIENCE["blank" if first else "content"]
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
            if state["stage"] != "blank":
                give_up = min(give_up, anyio.current_time() + RESTLESS_SECONDS)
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
