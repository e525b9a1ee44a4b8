"""Many mixed fetches, with faults, hostile pages and kills. On loopback, and bounded.

Each asks for a page that holds its own number, so one that is lost or mixed up shows.
"""

import argparse
import asyncio
import gzip
import json
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from cases import PROSE
from load import megabytes
from readers import SITE_HOSTS
from server import ORIGIN, Canned, serving

from browserfetch import Fetcher, FetchError, Policy, Session, Settings

AT_ONCE, ROUND = 8, 1000
"""Each round has a session of its own, and loses the browser once."""
PATIENCE = 600
"""Seconds. A busy machine must not pass for a lost fetch."""
KINDS = {
    "plain": 525,
    "plain in session": 350,
    "fault": 60,
    "rendered in session": 40,
    "rendered": 20,
    "screenshot": 4,
    "hostile": 1,
}
HOSTILE = {
    "/spin": "<script>for (;;);</script>",
    "/grow": "<script>const all = []; for (;;) all.push(new Uint8Array(5e7).fill(1))</script>",
    "/reload": "<script>location.reload()</script>",
    "/frames": "<p id=a></p><script>setInterval(() => a.append(document.createElement('iframe')))</script>",
    "/bomb": "",
    "/stall": "<script src=/slow?ms=20000></script>",
}
SHELL = f"""<main id=m></main><script>const mark = location.search.slice(1);
fetch('/slow?text=' + mark).then(r => r.text()).then(text => {{
  m.innerHTML = `<h1>${{text}} ${{document.cookie}}</h1>{PROSE}`; document.cookie = 'leaked=1' }})</script>"""
PAGE = f"<main><h1>Workshop</h1>{PROSE}</main>".encode()
GZIP = {"Content-Type": "text/html", "Content-Encoding": "gzip"}
FAULTS = {
    "/cut": (Canned(gzip.compress(PAGE)[:-20], 200, GZIP), "CONNECTION_FAILED"),
    "/part": (Canned(PAGE[:99], 206, {"Content-Range": "bytes 0-98/999"}), "CONNECTION_FAILED"),
    "/down": (Canned(b"Down", 503), "HTTP_STATUS"),
    "/loop": (Canned(b"", 302, {"Location": "/loop"}), "TOO_MANY_REDIRECTS"),
    "/damaged": (Canned(b"%PDF-1.7 damaged"), "UNSUPPORTED_CONTENT"),
}
CANNED = {path: Canned(html.encode()) for path, html in (HOSTILE | {"/shell": SHELL}).items()}
CANNED |= {"/bomb": Canned(gzip.compress(bytes(2**27)), 200, GZIP)}
CANNED |= {path: canned for path, (canned, _) in FAULTS.items()}


async def one(fetcher: Fetcher, session: Session, number: int) -> str:
    mark, dice = f"mark{number}", random.Random(number)
    (kind,) = dice.choices(list(KINDS), list(KINDS.values()))
    reader, expected = session if kind.endswith("session") else fetcher, set[str]()
    try:
        if kind == "hostile":
            expected = {"TIMEOUT", "PAGE_CRASHED", "TOO_LARGE", "TOO_MANY_REDIRECTS"}
            url = f"{ORIGIN}{dice.choice(list(HOSTILE))}?{mark}"
            right = bool((await fetcher.fetch(url, timeout=4)).warnings)
        elif kind == "fault":
            path = dice.choice(list(FAULTS))
            expected, right = {FAULTS[path][1]}, False
            await fetcher.fetch(f"{ORIGIN}{path}?{mark}", timeout=PATIENCE)
        elif kind == "screenshot":
            right = bool(
                (await fetcher.screenshot(f"{ORIGIN}/shell?{mark}", timeout=PATIENCE)).images
            )
        elif kind.startswith("rendered"):
            # The page sets a cookie, which only its own session may see again.
            heading = (
                await reader.fetch(f"{ORIGIN}/shell?{mark}", timeout=PATIENCE)
            ).content.partition("\n")[0]
            right = heading in (f"# {mark}", reader is session and f"# {mark} leaked=1")
        else:
            right = (
                await reader.fetch(f"{ORIGIN}/slow?text={mark}", timeout=PATIENCE)
            ).content == mark
    except FetchError as error:
        if not (right := error.code in expected):
            print(number, kind, error.code, error.message)
            return "lost"
    return kind if right else "mixed up"


def kill_browser() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if "--remote-debugging-pipe" in line and "--type=" not in line:
                process.kill()


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def main(fetches: int) -> bool:
    servers, tally, memory = set(psutil.Process().children()), Counter[str](), []
    me, family, start = psutil.Process(), set[psutil.Process](), time.perf_counter()
    descriptors = me.num_fds()
    # The cache is small, so that it is full before memory is first measured.
    settings = Settings(concurrency=AT_ONCE, cache_bytes=2**20)
    async with Fetcher(Policy(allow_private=SITE_HOSTS), settings) as fetcher:

        async def work(session: Session, numbers) -> None:
            for number in numbers:
                if number % ROUND == ROUND // 2:
                    family.update(me.children(recursive=True))
                    kill_browser()
                tally[await one(fetcher, session, number)] += 1

        for first in range(0, fetches, ROUND):
            numbers = iter(range(first, min(first + ROUND, fetches)))
            async with fetcher.session() as session:
                await asyncio.gather(*(work(session, numbers) for _ in range(AT_ONCE)))
            await asyncio.sleep(2)  # Memory is compared at rest, with only the spare page open.
            memory.append(round(megabytes()))
            own = me.memory_info().rss // 10**6
            print(dict(tally), f"{memory[-1]} MB, {own} here, {me.num_fds()} files", flush=True)
        family.update(me.children(recursive=True))
        launches = fetcher.stats().launches
    await asyncio.sleep(3)
    left = [each for each in family - servers if is_alive(each)]
    quarter = max(1, len(memory) // 4)
    early, late = median(memory[:quarter]), median(memory[-quarter:])
    figures = {
        "launches": launches,
        "memory_mb": [early, late],
        "processes_left": len(left),
        "descriptors_left": me.num_fds() - descriptors,
        "seconds": round(time.perf_counter() - start),
    }
    print(json.dumps(dict(tally) | figures))
    return (
        set(tally) <= set(KINDS)
        and late <= 1.15 * early
        and not left
        and me.num_fds() <= descriptors
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fetches", type=int, default=20_000)
    arguments = parser.parse_args()
    with serving(Path(__file__).parent, CANNED):
        raise SystemExit(not asyncio.run(main(arguments.fetches)))
