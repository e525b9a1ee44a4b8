"""When a call may have another's result: from the cache, or by joining it while it runs.

What must hold: the key covers all that changes the page, and the session. A call with actions gets
nothing of another's. A result that is not whole is reused only to go on through its pieces.
"""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress

from browserfetch.errors import FetchError, NoMatch, Timeout
from browserfetch.network.logins import files_version
from browserfetch.options import FetchOptions
from browserfetch.pipeline.job import Job
from browserfetch.runtime.cache import FullPage
from browserfetch.runtime.engine import Call, Engine
from browserfetch.runtime.pacing import Attempt
from browserfetch.settings import Settings
from browserfetch.wholeness import improves_on, is_whole, was_taken_early

WORTH_A_TRY = 1.0
"""Seconds by which a call's deadline must be later than that of the one it joined, to try alone."""

_AFTER_READING = {
    "prompt", "section", "pattern", "output_schema", "max_length", "start_index", "version",
    "timeout", "fresh",
}  # fmt: skip

Key = tuple[object, str]


def key_of(call: Call, settings: Settings) -> Key | None:
    """None if the result is for this call alone. A crawl would only push out what agents need."""
    if call.bulk or call.options.actions:
        return None
    logins = call.session.logins.generation if call.session else files_version(settings)
    parts = (call.url.href, call.url.credentials, call.options.model_dump(exclude=_AFTER_READING))
    return call.token, hashlib.sha256(ascii((parts, logins)).encode()).hexdigest()


def cached(engine: Engine, call: Call, options: FetchOptions, key: Key | None) -> FullPage | None:
    full = engine.results.get(key) if key and not options.fresh else None
    if full is None or options.start_index or options.version:
        return full
    if options.diagnostics:  # Whoever asks for them is changing the page.
        return None
    same_cookies = call.session is None or full.cookies == call.session.logins.digest(call.url)
    return full if same_cookies and is_whole(full.page) else None


async def read_or_join(
    engine: Engine,
    call: Call,
    key: Key | None,
    read: Callable[[Job], Awaitable[FullPage]],
    attempt: Attempt,
) -> FullPage:
    """A call that joins another, and sees that run out of time, goes on with the time it has."""

    async def read_and_keep(job: Job) -> FullPage:
        full = await read(job)
        if key:
            engine.results.put(key, full)
        return full

    shared = (key, call.options.timeout) if key and not call.options.fresh else None
    theirs = engine.calls.deadline_of(shared)
    if theirs is None or attempt.deadline - theirs < WORTH_A_TRY:
        return await engine.run(call, attempt, read_and_keep, shared)
    try:
        early = await engine.run(call, attempt, read_and_keep, shared)
    except (Timeout, NoMatch):
        return await engine.run(call, attempt, read_and_keep)
    if was_taken_early(early.page):
        with suppress(FetchError):
            later = await engine.run(call, attempt, read_and_keep)
            if improves_on(later.page, early.page):
                return later
    return early
