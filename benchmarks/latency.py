"""The waits that docs.py does not show: after content appears, a next piece, cold starts, a picture.

`product` takes browserfetch's figures, and `peers` (in the peers' environment) those to compare.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median

from readers import SITE_HOSTS, use_system_chromium
from server import HOST, ORIGIN, Canned, serving

COLD_RUNS = 5
# Notes the first frame that shows the text, in a place that the result's metadata reports.
WITNESS = """<script>new MutationObserver((_, observer) => {
  const main = document.querySelector("article, main");
  if (!(main?.textContent.length > 500)) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => document.head.prepend(
    Object.assign(document.createElement("meta"), {name: "author", content: Date.now()}))));
}).observe(document, {childList: true, subtree: true})</script>"""
CRWL = "import readers; readers.use_system_chromium(); from crawl4ai.cli import main; main()"


def rendered_pages(sites: Path) -> list[str]:
    pages = json.loads((sites / "pages.json").read_bytes())
    return [page["path"] for page in pages if page["shell"] and page["kind"] == "markdown"]


def static_pages(sites: Path) -> list[str]:
    pages = json.loads((sites / "pages.json").read_bytes())
    return [page["path"] for page in pages if not page["shell"]]


async def median_of(call: Callable[[str], Awaitable[object]], paths: list[str]) -> float:
    seconds = []
    for path in [paths[0], *paths]:  # The first starts the browser.
        start = time.perf_counter()
        await call(ORIGIN + path)
        seconds.append(time.perf_counter() - start)
    return median(seconds[1:])


def cold(command: list[str], paths: list[str]) -> float:
    seconds = []
    for path in [paths[0], *paths[:: max(1, len(paths) // (COLD_RUNS - 1))]]:
        start = time.perf_counter()
        here = Path(__file__).parent
        subprocess.run([*command, ORIGIN + path], check=True, capture_output=True, cwd=here)
        seconds.append(time.perf_counter() - start)
    return median(seconds[1:])


async def product(sites: Path) -> dict[str, float]:
    from browserfetch import Fetcher, Policy

    rendered, static = rendered_pages(sites), static_pages(sites)
    async with Fetcher(policy=Policy(allow_private=SITE_HOSTS)) as fetcher:
        figures = {"screenshot_s": await median_of(fetcher.screenshot, rendered)}
        lags = []
        for path in rendered:
            page = await fetcher.fetch(ORIGIN.replace(HOST, SITE_HOSTS[1]) + path)
            lags.append(time.time() - int(page.metadata.author) / 1000)
        pieces, page = [], await fetcher.fetch(ORIGIN + static[0], max_length=5000)
        while page.next_index:
            start = time.perf_counter()
            page = await fetcher.fetch(page.url, max_length=5000, start_index=page.next_index)
            pieces.append(time.perf_counter() - start)
    cli = [str(Path(sys.executable).with_name("browserfetch")), "--allow-private", HOST]
    return figures | {
        "after_content_s": median(lags),
        "next_piece_s": median(pieces),
        # With no browser to find, starting one would fail the run.
        "cli_static_s": cold([*cli, "--chromium", "none"], static),
        "cli_rendered_s": cold(cli, rendered),
    }


async def peers(sites: Path) -> dict[str, float]:
    from playwright.async_api import async_playwright

    use_system_chromium()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch()

        async def screenshot(url: str) -> None:
            async with await browser.new_context(
                viewport={"width": 1280, "height": 896}
            ) as context:
                page = await context.new_page()
                await page.goto(url, wait_until="networkidle")
                await page.screenshot()

        figures = {"screenshot_s": await median_of(screenshot, rendered_pages(sites))}
    crwl = [sys.executable, "-c", CRWL, "crawl", "-o", "markdown", "--bypass-cache"]
    return figures | {"cli_rendered_s": cold(crwl, rendered_pages(sites))}


def with_witness(sites: Path) -> dict[str, Canned]:
    canned = {}
    for path in {path.partition("#")[0] for path in rendered_pages(sites)}:
        file = sites / "www" / (path.lstrip("/") + "index.html" * path.endswith("/"))
        canned[path] = Canned(file.read_bytes().replace(b"</head>", f"{WITNESS}</head>".encode()))
    return canned


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["product", "peers"])
    parser.add_argument("sites", type=Path, help="the folder that sites/build.py wrote")
    arguments = parser.parse_args()
    with serving(arguments.sites / "www", {}, other_canned=with_witness(arguments.sites)):
        measured = asyncio.run(
            {"product": product, "peers": peers}[arguments.side](arguments.sites)
        )
    print(json.dumps({name: round(value, 4) for name, value in measured.items()}))
