"""A call's time: its deadline, and its phases for `timings`, the log and OpenTelemetry."""

import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import anyio
from opentelemetry import trace

from browserfetch.errors import FetchError, Internal, Timeout
from browserfetch.network.dial import check_descriptors
from browserfetch.policy.urls import Url

_tracer = trace.get_tracer("browserfetch")


_WAITS = {
    "queue": "waiting for a free browser page",
    "download": "waiting for the server",
    "read": "converting the page",
    "model": "waiting for the model",
}

logger = logging.getLogger("browserfetch")


@contextmanager
def timed_call(kind: str, url: Url, timeout: float, in_bulk: bool) -> Iterator["Stopwatch"]:
    """Makes a call's span and log line, and turns any other error into a FetchError."""
    clock, outcome = Stopwatch(timeout, in_bulk), "cancelled"
    try:
        with span(kind, {"url.full": url.without_query, "server.address": url.host}), own_faults():
            yield clock
        outcome = "ok"
    except FetchError as error:
        outcome = error.code
        raise
    finally:
        logger.info("%s %s: %s %s", kind, url.without_query, outcome, clock.timings)


@contextmanager
def own_faults() -> Iterator[None]:
    """An error that no layer has translated is a bug of ours, and says nothing about the page."""
    try:
        yield
    except FetchError:
        raise
    except Exception as error:
        check_descriptors(error)
        raise Internal.of(error) from error


class Stopwatch:
    def __init__(self, timeout: float, in_bulk: bool) -> None:
        self._timeout = timeout
        self._deadline = None if in_bulk else anyio.current_time() + timeout
        self.current = "queue"
        """The phase last begun, which a timeout names."""
        self._started = time.perf_counter()
        self._seconds: dict[str, float] = {}

    @property
    def timings(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.perf_counter() - self._started}
        return {phase: round(value, 4) for phase, value in seconds.items()}

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        with anyio.CancelScope(deadline=deadline):
            yield
            return
        doing = _WAITS.get(self.current, "the page was rendering")
        raise Timeout(f"{self._timeout:g} s ran out while {doing}. A longer timeout may help.")

    def last_steps(self) -> AbstractContextManager[None]:
        """Bounds the steps after the page has arrived. In bulk they get the whole timeout anew."""
        return self.until(self._deadline or anyio.current_time() + self._timeout)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self.current, started = name, time.perf_counter()
        try:
            with span(name):
                yield
        finally:
            self._seconds[name] = self._seconds.get(name, 0) + time.perf_counter() - started


@contextmanager
def span(name: str, attributes: dict[str, str] | None = None) -> Iterator[trace.Span]:
    """Records an error's code and not its message or stack, which may quote a page or a secret."""
    with _tracer.start_as_current_span(
        f"browserfetch.{name}",
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:  # A cancellation is no failure, and is not caught here.
            code = error.code if isinstance(error, FetchError) else Internal.code
            current.set_attribute("error.type", code)
            current.set_status(trace.StatusCode.ERROR)
            raise
