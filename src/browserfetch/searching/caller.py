"""Who a walk reads as. It is settled once, since it chooses the index that gets the pages."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import TypeVar

from browserfetch.errors import Busy
from browserfetch.network.logins import Logins
from browserfetch.options import VisitOptions
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url

T = TypeVar("T")

TRIES = 3


class LoginChanged(Exception):
    """The session is someone else by now, whose pages belong in another index."""


class Caller:
    """Use it only on the event loop, where the session's logins change."""

    def __init__(self, pipeline: Pipeline, start: Url, options: VisitOptions) -> None:
        self._pipeline, self._start, self._options = pipeline, start, options
        self.user, self.revision = pipeline.identity(start, options)
        self._generation = pipeline.logins.generation

    def session(self) -> AbstractAsyncContextManager[Pipeline]:
        """All visitors share an index, so they walk in a session that no sign-in can reach."""
        if self.user:
            return self._pipeline.in_session()
        login = Logins.of_visitor(self._pipeline.settings, self._start)
        return self._pipeline.in_session(apart=True, login=login)

    def check(self) -> bool:
        """Raises if the user has changed. Returns False if that may have happened unnoticed."""
        if not self.user:
            return True
        user, revision = self._pipeline.identity(self._start, self._options)
        if user != self.user:
            raise LoginChanged
        return (revision, self._pipeline.logins.generation) == (self.revision, self._generation)


async def as_one_user(work: Callable[[], Awaitable[T]]) -> T:
    """Begins the work again, as the new user, if the login changes under it."""
    for _ in range(TRIES):
        with suppress(LoginChanged):
            return await work()
    raise Busy("The session's login kept changing while the site was read. Try again.")
