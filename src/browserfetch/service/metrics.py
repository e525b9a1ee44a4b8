"""The health check and the Prometheus figures. No label holds anything that a caller chose."""

from collections.abc import Callable, Iterator

from fastapi import APIRouter, Response
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from browserfetch.results import Stats

_BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)
_GAUGES = {
    "in_flight": ("fetches_in_flight", "Fetches under way, by either route."),
    "active": ("pages_active", "Pages open in the browser."),
    "waiting": ("pages_waiting", "Fetches that wait for a browser page."),
    "browser_running": ("browser_running", "1 while Chromium runs."),
    "cache_bytes": ("cache_bytes", "Size of the cache of results."),
}
_COUNTERS = {
    "rendered": ("pages_rendered", "Pages that the browser has finished with."),
    "launches": ("browser_launches", "Starts of Chromium."),
}


class Metrics(Collector):
    def __init__(self, stats: Callable[[], Stats]) -> None:
        self._stats = stats
        registry = CollectorRegistry()
        self.requests = Counter(
            "browserfetch_requests", "Requests; status 499 means that the client left.",
            ["route", "status"], registry=registry,
        )  # fmt: skip
        self.seconds = Histogram(
            "browserfetch_request_seconds", "Time to answer.",
            ["route"], buckets=_BUCKETS, registry=registry,
        )  # fmt: skip
        self.errors = Counter(
            "browserfetch_errors", "Errors sent, except inside MCP replies.",
            ["code"], registry=registry,
        )  # fmt: skip
        ProcessCollector(registry=registry)
        registry.register(self)
        self.router = router = APIRouter(tags=["Operations"])

        @router.head("/healthz", include_in_schema=False)
        @router.get("/healthz", operation_id="health", openapi_extra={"security": []})
        async def health() -> dict[str, str]:
            """Answers while the service takes requests. It does not start the browser."""
            return {"status": "ok"}

        @router.get("/metrics", include_in_schema=False)
        async def figures() -> Response:
            return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def collect(self) -> Iterator[Metric]:
        stats = self._stats()
        for family, table in ((GaugeMetricFamily, _GAUGES), (CounterMetricFamily, _COUNTERS)):
            for field, (name, text) in table.items():
                yield family(f"browserfetch_{name}", text, value=getattr(stats, field))
