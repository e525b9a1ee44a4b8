"""Times the phases of a fetch, for `timings` and as OpenTelemetry spans."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace

from browserfetch.errors import FetchError, Internal

_tracer = trace.get_tracer("browserfetch")


class Stopwatch:
    def __init__(self) -> None:
        self.current = "queue"
        """The phase last begun, which a timeout names."""
        self._started = time.perf_counter()
        self._seconds: dict[str, float] = {}

    @property
    def timings(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.perf_counter() - self._started}
        return {phase: round(value, 4) for phase, value in seconds.items()}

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
