"""How long a command takes from a shell, alone and in a warm session.

Each figure is the median of five runs with --fresh, after one that warms the caches. Runs with and
without the session take turns, since a machine's speed drifts. The static page is the one of median
size. The exit status is 1 unless a session makes both reading it and photographing it at least 3
times as fast.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from latency import rendered_pages, static_pages
from readers import SITE_HOSTS
from server import ORIGIN, serving

RUNS = 5
TARGET = 3
PAUSE_SECONDS = 0.5
"""For the session to finish what it does between commands, so that the next run is not slowed."""
COMMAND = [sys.executable, "-m", "browserfetch"]


def seconds(arguments: list[str]) -> float:
    allow = ["--allow-private", ",".join(SITE_HOSTS)]
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    subprocess.run([*COMMAND, *arguments, *allow, "--fresh"], check=True, capture_output=True)
    return time.perf_counter() - start


def compare(job: list[str]) -> dict[str, float]:
    turns = [(seconds(job), seconds([*job, "--session", "benchmark"])) for _ in range(RUNS + 1)]
    alone, warm = map(median, zip(*turns[1:], strict=True))
    return {
        "alone_s": round(alone, 3),
        "session_s": round(warm, 3),
        "ratio": round(alone / warm, 2),
    }


def measure(sites: Path, scratch: str) -> dict[str, dict[str, float]]:
    def size(path: str) -> int:
        return (sites / "www" / (path[1:] + "index.html" * path.endswith("/"))).stat().st_size

    by_size = sorted(static_pages(sites), key=size)
    static, rendered = ORIGIN + by_size[len(by_size) // 2], ORIGIN + rendered_pages(sites)[0]
    jobs = {
        "static": ["fetch", static],
        "screenshot": ["screenshot", static, "-o", f"{scratch}/page.png"],
        "rendered": ["fetch", rendered],
    }
    try:
        return {name: compare(job) for name, job in jobs.items()}
    finally:
        subprocess.run([*COMMAND, "sessions", "--close", "benchmark"], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder that sites/build.py wrote")
    sites = parser.parse_args().sites
    with tempfile.TemporaryDirectory() as scratch, serving(sites / "www", {}):
        os.environ.pop("BROWSERFETCH_SESSION", None)
        os.environ["XDG_RUNTIME_DIR"] = scratch  # Apart from the user's own sessions.
        figures = measure(sites, scratch)
    print(json.dumps(figures))
    sys.exit(any(figures[name]["ratio"] < TARGET for name in ("static", "screenshot")))
