"""Whether time and memory grow in proportion to a page, on both routes."""

import asyncio
import json
import time
import tracemalloc
from pathlib import Path
from statistics import median

from cases import PROSE
from readers import SITE_HOSTS
from server import ORIGIN, Canned, serving

from browserfetch import Fetcher, Policy, to_markdown

SIZES = (300_000, 1_000_000, 3_000_000)
SECTION = (
    f"<h2>Part</h2>{PROSE}<ul><li>One <a href=/a>link</a><li>Two <code>names</code></ul>"
    "<pre class=language-js><span class=k>let</span> a = <span class=n>1</span>;</pre>"
    "<table><tr><th>Key<th>Value<tr><td>a<td>1</table>"
)
PAGES = {size: f"<main>{SECTION * (size // len(SECTION))}</main>" for size in SIZES}


async def seconds(fetcher: Fetcher, size: int, render: str) -> float:
    runs = []
    for _ in range(4):  # The first starts the browser or a worker.
        start = time.perf_counter()
        page = await fetcher.fetch(f"{ORIGIN}/{size}", render=render, fresh=True)
        runs.append(time.perf_counter() - start)
        assert len(page.outline) == size // len(SECTION) and not page.warnings
    return round(median(runs[1:]), 3)


def peak_megabytes(size: int) -> float:
    tracemalloc.start()
    to_markdown(PAGES[size])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6, 1)


async def main() -> None:
    async with Fetcher(Policy(allow_private=SITE_HOSTS)) as fetcher:
        for size in SIZES:
            plain, rendered = [await seconds(fetcher, size, how) for how in ("never", "always")]
            figures = {"plain_s": plain, "rendered_s": rendered, "reader_mb": peak_megabytes(size)}
            print(json.dumps({"bytes": size} | figures))


if __name__ == "__main__":
    with serving(
        Path(__file__).parent, {f"/{n}": Canned(html.encode()) for n, html in PAGES.items()}
    ):
        asyncio.run(main())
