"""Runs browserfetch and its peers in turn on the same Chromium, and prints the table of targets."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from chart import draw

HERE = Path(__file__).parent
PEERS = ("crawl4ai-tuned", "script", "crawl4ai")
LOAD_TURNS = 5
"""One run under load differs from the next by more than the readers do."""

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


def measure_all(sites: Path, peers: Path, wcxb: Path | None) -> Figures:
    pythons = {"browserfetch": sys.executable} | dict.fromkeys(PEERS, peers)
    figures: Figures = {name: {} for name in pythons}
    for name, python in pythons.items():
        figures[name] |= measure(python, "docs.py", name, sites)
    turns = [
        {name: measure(python, "load.py", name, sites) for name, python in pythons.items()}
        for _ in range(LOAD_TURNS)
    ]
    for name in pythons:
        for key in ("per_s", "peak_mb"):
            figures[name][key] = statistics.median(turn[name][key] for turn in turns)
    figures["browserfetch"] |= measure(sys.executable, "latency.py", "product", sites)
    figures["others"] = measure(peers, "latency.py", "peers", sites)
    if wcxb:
        figures["wcxb"] = measure(sys.executable, "extraction.py", "browserfetch", "--data", wcxb)
    return figures


def targets(figures: Figures) -> list[tuple[str, str, str, bool]]:
    ours, others = figures["browserfetch"], figures["others"]

    def faster(title: str, key: str, peer: str, theirs: float, times: float):
        ratio = theirs / ours[key]
        found = f"{ours[key]:.3f} s against {theirs:.3f} s: {ratio:.2f}x"
        return title, f"{times:g}x {peer}", found, ratio >= times

    def under(title: str, key: str, seconds: float):
        return (
            title,
            f"under {seconds * 1000:g} ms",
            f"{ours[key] * 1000:.1f} ms",
            ours[key] < seconds,
        )

    best = max(figures[peer]["per_s"] for peer in PEERS)
    leanest = min(figures[peer]["peak_mb"] for peer in PEERS)
    rate = ours["per_s"] / best
    return [
        *(
            faster("client-rendered page", "shell_s", peer, figures[peer]["shell_s"], times)
            for peer, times in zip(PEERS, (2, 2, 1), strict=True)
        ),
        faster("server-rendered page", "static_s", PEERS[0], figures[PEERS[0]]["static_s"], 12),
        (
            "good pages a second",
            "1.2x the best peer",
            f"{ours['per_s']} against {best}: {rate:.2f}x",
            rate >= 1.2,
        ),
        (
            "peak memory",
            "the lowest peer's",
            f"{ours['peak_mb']} MB against {leanest} MB",
            ours["peak_mb"] <= leanest,
        ),
        under("content on screen to result", "after_content_s", 0.2),
        under("next piece of a cached page", "next_piece_s", 0.005),
        under("CLI, cold, static page", "cli_static_s", 0.6),
        faster(
            "CLI, cold, client-rendered page", "cli_rendered_s", "crwl", others["cli_rendered_s"], 3
        ),
        faster("viewport screenshot", "screenshot_s", "network idle", others["screenshot_s"], 1.5),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder that sites/build.py wrote")
    parser.add_argument("peers", type=Path, help="the Python that has the peers installed")
    parser.add_argument("--wcxb", type=Path, help="WCXB pages, to measure main content too")
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    arguments = parser.parse_args()
    measured = measure_all(arguments.sites, arguments.peers, arguments.wcxb)
    print("| measure | target | result | met |\n|---|---|---|---|")
    for title, target, found, met in targets(measured):
        print(f"| {title} | {target} | {found} | {'yes' if met else 'no'} |")
    if arguments.chart:
        readers = {name: measured[name] for name in ("browserfetch", *PEERS)}
        arguments.chart.write_text(draw(readers), encoding="utf-8")
