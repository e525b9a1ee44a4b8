import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import aclosing
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest

from browserfetch.batching.many import Outcomes, options_of
from browserfetch.client.calls import pipeline_of

HERE = Path(__file__).parent


def sealed():
    """A command prefix: a network with only loopback, and no process that outlives the command."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    spaces = ["unshare", *user, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    return [*spaces, "sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]


@pytest.mark.timeout(600)
def test_each_url_appears_once_though_a_worker_is_killed(tmp_path):
    if not find_spec("ray"):
        pytest.skip("The ray extra is not installed.")
    if not shutil.which("unshare") or subprocess.run([*sealed(), "true"]).returncode:
        pytest.skip("Ray probes outside addresses, and no network namespace can be made here.")
    with tempfile.TemporaryDirectory() as short:  # A socket's path has 107 bytes at most.
        environment = os.environ | {"PYTHONPATH": str(HERE.parent), "RAY_TMPDIR": short}
        command = [*sealed(), sys.executable, HERE / "on_two_nodes.py", tmp_path]
        for _ in range(3):  # Ray gives a node a fixed 30 s to start, which a busy machine can miss.
            status = subprocess.run(command, env=environment, timeout=550).returncode
            if (tmp_path / "urls.txt").exists():
                break
    assert status == 0

    report = json.loads((tmp_path / "report.json").read_text())
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    by_url = {each["url"]: each for each in lines}
    *good, rendered, refused = report["urls"]
    assert sorted(each["url"] for each in lines) == sorted(report["urls"])
    assert report["nodes"] == 2 and report["held_requests"] == 8 + 2
    assert all(by_url[url]["result"]["content"] for url in good)
    assert by_url[rendered]["result"]["via"] == "browser"
    assert by_url[refused]["error"]["code"] == "POLICY_DENIED" and report["leaks"] == 0
    assert report["status"] == 1 and report["stdout"] == ""


async def test_a_url_that_waits_for_its_site_leaves_its_actors_slot(fetcher, site, other_site):
    """Both ends of the exchange, in one process."""
    cluster = pytest.importorskip("browserfetch.batching.cluster")
    site.add("/", status=429, headers={"Retry-After": 100})
    other_site.add("/busy", status=429, headers={"Retry-After": 0.01})
    healthy = [f"{other_site.url}/echo?text={n}" for n in range(5)]
    urls = [*(f"{site.url}/?{n}" for n in range(5)), f"{other_site.url}/busy", *healthy]
    async with fetcher.session() as session:
        worker = cluster.Worker(lambda: pipeline_of(session), options_of({}, False))
        handle = SimpleNamespace(advance=SimpleNamespace(remote=worker.advance))
        actors = cluster.Actors([handle], 2)
        async with aclosing(Outcomes(urls, actors.fetch, actors.room)) as outcomes:
            with anyio.fail_after(30):
                done = [await anext(outcomes) for _ in range(6)]
    assert sorted(each.url for each in done if each.result) == healthy
    assert len(other_site.requests("/busy")) == 3 and len(site.seen) <= 2
