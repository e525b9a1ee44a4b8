import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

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
