import logging
import subprocess
import sys

import pytest
from checks import fails
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from sites import app

from browserfetch.pipeline.stopwatch import span

SECRETS = {"headers": {"Authorization": "Bearer hunter2"}, "cookies": {"session": "hunter2"}}


async def test_each_phase_is_timed_traced_and_free_of_secrets(fetcher, site, caplog):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    caplog.set_level(logging.DEBUG, "browserfetch")
    url = site.add("/", app()).replace("//", "//ada:hunter2@") + "?token=hunter2#hunter2"

    page = await fetcher.fetch(url, **SECRETS)
    *phases, root = exporter.get_finished_spans()
    assert (root.name, root.attributes["url.full"]) == ("browserfetch.fetch", f"{site.url}/")
    assert {each.parent.span_id for each in phases} == {root.context.span_id}
    names = {"download", "read", "queue", "render", "unfold", "snapshot"}
    assert {each.name.removeprefix("browserfetch.") for each in phases} == names
    assert set(page.timings) == names | {"total"}
    assert page.timings["total"] >= page.timings["render"] > 0

    with fails("HTTP_STATUS") as caught:
        await fetcher.fetch(url.replace("/?", "/gone?"), **SECRETS)
    assert exporter.get_finished_spans()[-1].attributes["error.type"] == "HTTP_STATUS"
    assert "HTTP_STATUS" in caplog.text
    with pytest.raises(KeyError), span("read"):
        raise KeyError("hunter2")
    refused, bug = exporter.get_finished_spans()[-2:]
    assert bug.attributes["error.type"] == "INTERNAL"
    assert refused.status.status_code == bug.status.status_code == trace.StatusCode.ERROR
    traces = "".join(each.to_json() for each in exporter.get_finished_spans())
    provider.shutdown()
    assert "hunter2" not in caplog.text + traces + caught.value.message


def test_the_library_is_silent_and_exits_cleanly_by_default(site):
    code = "import browserfetch, sys; assert browserfetch.fetch(sys.argv[1], policy=browserfetch.Policy(allow_private=True)).content"
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code, site.add("/", app())],
        capture_output=True,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
