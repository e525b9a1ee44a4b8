"""Runs browserfetch and its peers in turn on the same Chromium, and prints their figures."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from chart import draw

HERE = Path(__file__).parent
OURS = ("browserfetch", "browserfetch-session")
PEERS = ("crawl4ai-tuned", "crawl4ai", "script")
TURNS = 5
"""One run differs from the next by more than some of the readers do."""
TIMED = ("rendered_s", "static_s", "per_s", "peak_mb")

Figures = dict[str, dict[str, Any]]


def measure(python: str | Path, script: str, *arguments: object) -> dict[str, Any]:
    command = [str(each) for each in (HERE / "sealed", python, HERE / script, *arguments)]
    print(script, *arguments, file=sys.stderr)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = [line for line in done.stdout.splitlines() if line.startswith("{")]
    if not lines:
        sys.exit(f"{script} gave no figures:\n{done.stderr}")
    print(f"  {lines[-1]}", file=sys.stderr)
    return json.loads(lines[-1])


def measure_all(sites: Path, peers: Path, turns: int) -> Figures:
    pythons = dict.fromkeys(OURS, sys.executable) | dict.fromkeys(PEERS, peers)
    figures = {name: measure(python, "docs.py", name, sites) for name, python in pythons.items()}
    timed = [
        {
            name: measure(python, "docs.py", name, sites, "--only", "markdown")
            | measure(python, "load.py", name, sites)
            for name, python in pythons.items()
        }
        for _ in range(turns)
    ]
    for name in pythons:
        figures[name] |= {
            key: statistics.median(turn[name][key] for turn in timed) for key in TIMED
        }
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder that sites/build.py wrote")
    parser.add_argument("peers", type=Path, help="the Python that has the peers installed")
    parser.add_argument("--turns", type=int, default=TURNS)
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    arguments = parser.parse_args()
    measured = measure_all(arguments.sites, arguments.peers, arguments.turns)
    for name, figures in measured.items():
        cells = [figures[key] for key in ("markdown", "openapi", "whole", *TIMED)]
        print("|", " | ".join(map(str, [name, *cells])), "|")
    if arguments.chart:
        arguments.chart.write_text(draw(measured), encoding="utf-8")
