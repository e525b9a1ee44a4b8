"""What an index costs: python search.py [--pages N] [--folder FOLDER_OF_A_SITE]

Processor time against a crawl alone, memory as the index grows, and the time of a query. With no
folder the site is made up, of words that are as unevenly common as those of real text. The two runs
are side by side, since a shared machine changes its speed by more than they differ. Under
`taskset -c 0` they also share one core.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from readers import SITE_HOSTS
from server import ORIGIN, serving

from browserfetch import Fetcher, Policy, Settings

URL = f"{ORIGIN}/site/"
RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("bdfgklmnprtaeiou", k=7)) for _ in range(30_000)]
ZIPF = list(accumulate(1 / (rank + 5) for rank in range(len(WORDS))))


def words(count: int) -> str:
    return " ".join(RANDOM.choices(WORDS, cum_weights=ZIPF, k=count))


def make_site(folder: Path, pages: int) -> None:
    """A tree, with ten passages and 5,000 characters on each page."""
    folder.mkdir()
    for n in range(pages):
        below = range(10 * n + 1, min(10 * n + 11, pages))
        links = "".join(f"<li><a href={each}.html>{words(3)}</a>" for each in below)
        sections = "".join(f"<h2>{words(3)}</h2><p>{words(60)}.</p>" for _ in range(10))
        html = f"<title>{n}</title><main><h1>{words(3)}</h1>{sections}<ul>{links}</ul></main>"
        (folder / f"{n or 'index'}.html").write_text(html)


def processor_seconds() -> float:
    """With the workers and any browser."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))


async def new_fetcher(cache: Path) -> Fetcher:
    policy, settings = Policy(allow_private=SITE_HOSTS), Settings(cache_dir=cache)
    async with Fetcher(policy, settings) as fetcher:  # So that no measure pays for the imports.
        await fetcher.map(URL)
    return Fetcher(policy, settings)


async def index(cache: Path, questions: list[str]) -> dict[str, object]:
    own, memory = psutil.Process(), list[int]()
    async with await new_fetcher(cache) as fetcher:
        start = processor_seconds()
        result = await fetcher.index(URL, progress=lambda *_: memory.append(own.memory_info().rss))
        figures: dict[str, object] = {
            "pages": result.pages,
            "index_cpu_s": round(processor_seconds() - start, 1),
            "rss_mb_by_quarter": [memory[(len(memory) - 1) * n // 4] >> 20 for n in range(1, 5)],
            "index_mb": sum(each.stat().st_size for each in cache.rglob("*.sqlite")) >> 20,
        }
        wall, processor = [], []
        for question in questions:
            before = time.perf_counter(), time.process_time()
            await fetcher.search(URL, question)
            wall.append(time.perf_counter() - before[0])
            processor.append(time.process_time() - before[1])
    for name, times in (("query_s", wall), ("query_cpu_s", processor)):
        figures[name] = {"median": round(median(times), 3), "most": round(max(times), 3)}
    return figures


async def crawl(cache: Path) -> dict[str, object]:
    async with await new_fetcher(cache) as fetcher:
        start = processor_seconds()
        async with fetcher.crawl(URL) as pages:
            async for _ in pages:
                pass
        return {"crawl_cpu_s": round(processor_seconds() - start, 1)}


def measure(cache: Path, questions: list[str] | None) -> dict[str, object]:
    return asyncio.run(index(cache, questions) if questions else crawl(cache))


def main(cache: Path, questions: list[str], with_crawl: bool) -> None:
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        runs = pool.map(measure, [cache, cache], [questions, None] if with_crawl else [questions])
        print(json.dumps({name: value for figures in runs for name, value in figures.items()}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000, help="of the made-up site")
    parser.add_argument("--folder", type=Path, help="a real site to use instead")
    parser.add_argument("--no-crawl", action="store_true", help="skip the crawl alone")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        site = Path(name, "site")
        if arguments.folder:
            site.symlink_to(arguments.folder.resolve())
            asked = ["How do I change the default value of a setting?", "Why is a query slow?"]
        else:
            make_site(site, arguments.pages)
            asked = [words(count) for count in (1, 3, 6, 10) for _ in range(5)]
        with serving(Path(name), {}):
            main(Path(name, "cache"), asked, not arguments.no_crawl)
