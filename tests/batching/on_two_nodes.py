"""Runs a batch on a real Ray cluster, kills a worker in mid-run, and saves what happened.

Ray probes cloud metadata addresses, so this runs only where loopback is the one interface.
"""

import json
import os
import secrets
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
from sites import Site, app

WAIT = 300
SOON = {"Retry-After": 0.01}


def worker_processes():
    """Among this process's own descendants only."""
    for process in psutil.Process().children(recursive=True):
        try:
            if "".join(process.cmdline()[:1]).startswith("ray::Worker"):
                yield process
        except psutil.Error:
            pass


def run_batch(address, folder, site, refused):
    release = threading.Event()
    site.add("/held", lambda it: release.wait(WAIT) and it.reply(it.path, "text/plain"))
    statuses = iter([429])
    site.add("/busy", lambda it: it.reply("Free", "text/plain", next(statuses, 200), SOON))
    urls = [f"{site.url}/busy", *(f"{site.url}/echo?text={n}" for n in range(6))]
    urls += [*(f"{site.url}/held?{n}" for n in range(8)), site.add("/app", app()), refused.url]
    (folder / "urls.txt").write_text("\n".join(urls))
    command = [sys.executable, "-m", "browserfetch", "batch", "urls.txt", "-o", "out.jsonl"]
    command += ["--ray", address, "--allow-private", "127.0.0.1", "--concurrency", "2"]
    command += ["--timeout", str(WAIT)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as batch:
        deadline = time.monotonic() + WAIT
        while len(site.requests("/held")) < 4 and time.monotonic() < deadline:
            assert batch.poll() is None
            time.sleep(0.05)
        workers = list(worker_processes())
        nodes = {worker.ppid() for worker in workers}
        workers[0].kill()
        release.set()
        stdout, _ = batch.communicate()
    return {
        "urls": urls,
        "status": batch.returncode,
        "stdout": stdout,
        "nodes": len(nodes),
        "held_requests": len(site.requests("/held")),
        "leaks": refused.connections,
    }


def main(folder):
    assert [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"]
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Loopback as every node's address.
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # Or Ray saves one in the home folder.
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20}
    # The nodes' own environment allows everything, and the driver's policy must win.
    os.environ["BROWSERFETCH_ALLOW_PRIVATE"] = "true"
    cluster = Cluster()
    try:
        cluster.add_node(include_dashboard=False, **node)
        cluster.add_node(**node)
        del os.environ["BROWSERFETCH_ALLOW_PRIVATE"]
        with Site() as site, Site("127.0.0.3") as refused:
            report = run_batch(cluster.address, folder, site, refused)
    finally:
        cluster.shutdown()
    (folder / "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
