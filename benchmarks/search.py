"""What an index costs: python search.py [--pages N] [--folder FOLDER_OF_A_SITE]

Processor time against a crawl alone, memory as the index grows, and the time of a query. With no
folder the site is made up, of words that are as unevenly common as those of real text.
"""

import argparse
import asyncio
import json
import random
import time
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
SERVERS: list[psutil.Process] = []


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
    """With the workers and any browser, and without the servers."""
    own = psutil.Process()
    ours = [each for each in own.children(recursive=True) if each not in SERVERS]
    return sum(sum(each.cpu_times()[:4]) for each in (own, *ours))


async def main(cache: Path, questions: list[str], with_crawl: bool) -> None:
    figures: dict[str, object] = {}
    new = {"policy": Policy(allow_private=SITE_HOSTS), "settings": Settings(cache_dir=cache)}
    memory: list[int] = []
    async with Fetcher(**new) as fetcher:  # So that neither measure pays for the imports.
        await fetcher.map(URL)
    async with Fetcher(**new) as fetcher:
        start = processor_seconds()
        result = await fetcher.index(
            URL, progress=lambda *_: memory.append(psutil.Process().memory_info().rss)
        )
        figures |= {"pages": result.pages, "index_cpu_s": round(processor_seconds() - start, 1)}
        figures["rss_mb_by_quarter"] = [
            memory[(len(memory) - 1) * n // 4] >> 20 for n in range(1, 5)
        ]
        figures["index_mb"] = sum(each.stat().st_size for each in cache.rglob("*.sqlite")) >> 20
        wall, processor = [], []
        for question in questions:
            before = time.perf_counter(), time.process_time()
            await fetcher.search(URL, question)
            wall.append(time.perf_counter() - before[0])
            processor.append(time.process_time() - before[1])
        for name, times in (("query_s", wall), ("query_cpu_s", processor)):
            figures[name] = {"median": round(median(times), 3), "most": round(max(times), 3)}
    if with_crawl:
        async with Fetcher(**new) as fetcher:
            start = processor_seconds()
            async with fetcher.crawl(URL) as pages:
                async for _ in pages:
                    pass
            figures["crawl_cpu_s"] = round(processor_seconds() - start, 1)
    print(json.dumps(figures))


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
            SERVERS += psutil.Process().children()
            asyncio.run(main(Path(name, "cache"), asked, not arguments.no_crawl))
