"""Whether a crawl is complete, how it compares with separate fetches, and its memory.

    python benchmarks/crawl.py SITES_DIR [--only completeness|speed|memory] [--pages N] [--runs N]

SITES_DIR, or its www/ folder, holds built documentation sites, one in each folder. Those made
with docsify or VitePress are measured. They name outside hosts, so run this in a network
namespace that has only loopback. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urljoin

import psutil

from browserfetch import Fetcher, FetchError, Policy, Settings

ROUND_TRIP_SECONDS = 0.04
CONCURRENCY = 4
MAX_TIME_RATIO = 0.6
MAX_GROWTH = 1.25
"""Peak memory of the whole crawl, over the peak of its first fifth."""


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder with a network's delay, and /generated/COUNT/NUMBER.html with none."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        if not (found := re.fullmatch(r"/generated/(\d+)/(\d+)\.html", self.path)):
            time.sleep(ROUND_TRIP_SECONDS)
            return super().do_GET()
        body = generated_page(*map(int, found.groups())).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def generated_page(count, number):
    """About 20 KB of text, so that a crawl that held on to its pages would show it."""
    below = range(5 * number + 1, min(5 * number + 6, count))
    links = "".join(f'<li><a href="{each}.html">Page {each}</a>' for each in [0, *below])
    words = "is one of many, and says much the same as the others do. " * 14
    text = "".join(f"<p>Paragraph {each} of page {number} {words}</p>" for each in range(25))
    return f"<title>{number}</title><main><h1>Page {number}</h1>{text}<ul>{links}</ul></main>"


@contextmanager
def serving(folder):
    """From another process, so that the crawler has its interpreter to itself."""
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            process.kill()
            process.join()


def new_fetcher():
    return Fetcher(Policy(allow_private=["127.0.0.1"]), Settings(concurrency=CONCURRENCY))


def sources(folder):
    """The site's pages, known from its files and not from the crawler: each with its address."""
    if (folder / "hashmap.json").exists():
        files = [each.relative_to(folder).as_posix() for each in folder.rglob("*.html")]
        return {name: name for name in files if name != "404.html"}
    if (folder / "index.html").exists() and "$docsify" in (folder / "index.html").read_text():
        files = [each.relative_to(folder).as_posix() for each in folder.rglob("[!_]*.md")]
        return {name: "#/" + name.removesuffix(".md") for name in files}
    return {}


def source_of(url, home):
    """The file that a URL of the site shows."""
    rest = url.removeprefix(home)
    if rest.startswith("#/"):
        name = re.sub(r"(\.md)?([?#].*)?$", "", rest[2:], count=1)
        return name + ("README.md" if name[-1:] in ("", "/") else ".md")
    name = re.sub(r"[?#].*", "", rest)
    return name + "index.html" if name[-1:] in ("", "/") else name


async def crawled(fetcher, home):
    async with fetcher.crawl(home, per_host=CONCURRENCY) as pages:
        return [page async for page in pages], pages


async def separately(fetcher, urls):
    slots = asyncio.Semaphore(CONCURRENCY)

    async def fetch(url):
        async with slots:
            with suppress(FetchError):
                return await fetcher.fetch(url, fresh=True)

    return await asyncio.gather(*map(fetch, urls))


def summary(page):
    return [len(page.content), *(each.code for each in page.warnings)] if page else "failed"


async def completeness(folder, home):
    files = sources(folder)
    front = "README.md" if "README.md" in files else "index.html"

    def name_of(url):
        return front if (name := source_of(url, home)) == "index.html" else name

    async with new_fetcher() as fetcher:
        pages, result = await crawled(fetcher, home)
        singles = await separately(fetcher, [page.requested_url for page in pages])
        names = [name_of(page.url) for page in pages]
        unseen = [name for name in files if name not in names]
    linked = {name_of(link.url) for single in singles if single for link in single.links}
    pairs = zip(pages, singles, strict=True)
    found = {
        "pages": len(pages),
        "files": len(files),
        "not_linked": [urljoin(home, files[name]) for name in unseen if name not in linked],
        "broken_links": sum(each.error.is_gone for each in result.failures),
        "missing": [name for name in unseen if name in linked],
        "twice": sorted({name for name in names if names.count(name) > 1}),
        "not_a_page": [name for name in names if name not in files],
        "different": {
            page.url: {"crawl": summary(page), "single": summary(one)}
            for page, one in pairs
            if not one or one.content != page.content
        },
        "complete": result.complete,
    }
    faults = any(found[name] for name in ("missing", "twice", "not_a_page", "different"))
    return found | {"met": result.complete and not faults}


async def speed(home, runs):
    """Both sides start with a warm browser, and take turns."""
    crawls, fetches = [], []
    async with new_fetcher() as fetcher:
        await fetcher.ping()
        for _ in range(runs):
            began = time.perf_counter()
            pages, _ = await crawled(fetcher, home)
            crawls.append(time.perf_counter() - began)
            began = time.perf_counter()
            await separately(fetcher, [page.requested_url for page in pages])
            fetches.append(time.perf_counter() - began)
    rendered = sum(page.via == "browser" for page in pages)
    ratio = statistics.median(crawls) / statistics.median(fetches)
    return {
        "pages": len(pages),
        "rendered": rendered,
        "crawl_seconds": round(statistics.median(crawls), 2),
        "separate_seconds": round(statistics.median(fetches), 2),
        "ratio": round(ratio, 2),
        "met": ratio <= MAX_TIME_RATIO or rendered < len(pages) / 2,  # For rendered sites only.
    }


def memory(origin, count):
    """Of the real command, the writing of its folder included."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "browserfetch", "crawl", "--allow-private", "127.0.0.1"]
        command += [f"{origin}/generated/{count}/0.html", "-o", folder, "--max-pages", str(count)]
        began, samples = time.perf_counter(), []
        with subprocess.Popen(command) as process:
            watched = psutil.Process(process.pid)
            while process.poll() is None:
                samples.append((len(list(Path(folder).iterdir())), watched.memory_info().rss))
                time.sleep(0.25)
        saved = len(list(Path(folder).glob("*.md")))
    peaks = [max(rss for n, rss in samples if n <= count * part / 5) for part in range(1, 5)]
    peaks.append(max(rss for _, rss in samples))
    return {
        "pages": saved,
        "seconds": round(time.perf_counter() - began, 1),
        "peak_mib_by_fifth": [round(each / 2**20) for each in peaks],
        "met": process.returncode == 0 and saved == count and peaks[-1] <= MAX_GROWTH * peaks[0],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sites", type=Path)
    parser.add_argument("--only", choices=["completeness", "speed", "memory"])
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    root = given.sites / "www" if (given.sites / "www").is_dir() else given.sites
    folders = [each for each in sorted(root.iterdir()) if each.is_dir() and sources(each)]
    if not folders and given.only != "memory":
        parser.error(f"{root} holds no docsify or VitePress site")
    verdicts = []

    def report(measure, site, figures):
        verdicts.append(figures["met"])
        print(json.dumps({"measure": measure, "site": site} | figures), flush=True)

    with serving(root) as origin:
        for folder in folders:
            home = f"{origin}/{folder.name}/"
            if given.only in (None, "completeness"):
                report("completeness", folder.name, asyncio.run(completeness(folder, home)))
            if given.only in (None, "speed"):
                report("speed", folder.name, asyncio.run(speed(home, given.runs)))
        if given.only in (None, "memory"):
            report("memory", "generated", memory(origin, given.pages))
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
