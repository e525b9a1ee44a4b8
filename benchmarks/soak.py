"""Many mixed fetches, some hostile, with the browser killed at intervals. On loopback, and bounded."""

import argparse
import asyncio
import gzip
import json
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from cases import PROSE
from load import megabytes
from readers import SITE_HOSTS
from server import ORIGIN, Canned, serving

from browserfetch import Fetcher, FetchError, Policy, Settings

AT_ONCE, KILL_EVERY, HOSTILE_EVERY = 8, 200, 20
HOSTILE = {
    "/spin": "<script>for (;;);</script>",
    "/grow": "<script>const all = []; for (;;) all.push(new Uint8Array(5e7).fill(1))</script>",
    "/reload": "<script>location.reload()</script>",
    "/frames": "<p id=a></p><script>setInterval(() => a.append(document.createElement('iframe')))</script>",
    "/stall": "<script src=/slow?ms=20000></script>",
}
SHELL = f"""<main id=m></main><script>const mark = location.search.slice(1);
fetch('/slow?text=' + mark).then(r => r.text()).then(text => {{
  m.innerHTML = `<h1>${{text}} ${{document.cookie}}</h1>{PROSE}`; document.cookie = 'leaked=1' }})</script>"""
CANNED = {path: Canned(html.encode()) for path, html in (HOSTILE | {"/shell": SHELL}).items()} | {
    "/bomb": Canned(gzip.compress(bytes(2**27)), 200, {"Content-Encoding": "gzip"})
}


async def one(fetcher: Fetcher, number: int) -> str:
    mark = f"mark{number}"
    try:
        if number % HOSTILE_EVERY == 7:
            path = [*HOSTILE, "/bomb"][number // HOSTILE_EVERY % (len(HOSTILE) + 1)]
            with suppress(FetchError):
                await fetcher.fetch(f"{ORIGIN}{path}?{mark}", timeout=4)
            return "hostile"
        if number % 10 == 3:
            right = bool((await fetcher.screenshot(f"{ORIGIN}/shell?{mark}")).images)
        elif number % 2:
            right = (await fetcher.fetch(f"{ORIGIN}/shell?{mark}")).content.startswith(
                f"# {mark}\n"
            )
        else:
            right = (await fetcher.fetch(f"{ORIGIN}/slow?text={mark}")).content == mark
    except FetchError as error:
        print(number, error.code, error.message)
        return "lost"
    return "good" if right else "mixed up"


def kill_browser() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if "--remote-debugging-pipe" in line and "--type=" not in line:
                process.kill()


async def main(fetches: int) -> bool:
    servers, tally, memory = set(psutil.Process().children()), Counter[str](), []
    family, start = set[psutil.Process](), time.perf_counter()
    async with Fetcher(Policy(allow_private=SITE_HOSTS), Settings(concurrency=AT_ONCE)) as fetcher:

        async def work(numbers) -> None:
            for number in numbers:
                if number % KILL_EVERY == KILL_EVERY // 2:
                    family.update(psutil.Process().children(recursive=True))
                    kill_browser()
                tally[await one(fetcher, number)] += 1

        for first in range(0, fetches, KILL_EVERY):
            numbers = iter(range(first, min(first + KILL_EVERY, fetches)))
            await asyncio.gather(*(work(numbers) for _ in range(AT_ONCE)))
            await asyncio.sleep(2)  # Memory is compared at rest, with only the spare page open.
            memory.append(round(megabytes()))
            print(first + KILL_EVERY, dict(tally), f"{memory[-1]} MB", flush=True)
        family.update(psutil.Process().children(recursive=True))
        launches = fetcher.stats().launches
    left = psutil.wait_procs(list(family - servers), timeout=5)[1]
    left = [each for each in left if each.status() != psutil.STATUS_ZOMBIE]
    growth = round(memory[-1] / memory[0] - 1, 3)
    figures = {"launches": launches, "memory_mb": [memory[0], memory[-1]], "growth": growth}
    seconds = round(time.perf_counter() - start)
    print(json.dumps(dict(tally) | figures | {"processes_left": len(left), "seconds": seconds}))
    return set(tally) <= {"good", "hostile"} and growth <= 0.15 and not left


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fetches", type=int, default=2000)
    arguments = parser.parse_args()
    with serving(Path(__file__).parent, CANNED):
        raise SystemExit(not asyncio.run(main(arguments.fetches)))
