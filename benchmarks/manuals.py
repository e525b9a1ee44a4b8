"""A check that needs no answers: sample pages of a manual, against what Chromium shows of them.

For each page and each route it lists the lines of the main content whose words the Markdown lacks,
and the listings that it does not hold as code. Then it shows where the two routes differ.
The main content is the `main` landmark, or else the body, less the page's own navigation. A menu
that no landmark names is counted as lacking, so read the list: the figures only rank the pages.
"""

import argparse
import asyncio
import difflib
import json
import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from fidelity import parts
from playwright.async_api import Browser, async_playwright
from readers import SITE_HOSTS, use_system_chromium
from server import ORIGIN, serving

from browserfetch import Fetcher, Policy

ROUTES = ("never", "always")
LARGEST_PAGE = 600_000

SHOWN = """() => {
  const main = document.querySelector("main, [role=main]") ?? document.body;
  const frame = "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], footer";
  for (const each of main.querySelectorAll(frame)) each.style.setProperty("display", "none");
  const listings = [...main.querySelectorAll("pre")].filter((each) => each.checkVisibility());
  return { text: main.innerText, listings: listings.map((each) => each.innerText) };
}"""


@dataclass
class Shown:
    text: str
    listings: list[str]


@dataclass
class Findings:
    path: str
    words: int
    lacking: dict[str, int]
    """For each route, how many of the words it lacks."""
    differing: int
    """How many lines of Markdown only one route has."""
    details: list[str]


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def lacking_lines(shown: str, markdown: str) -> list[tuple[str, list[str]]]:
    """The lines with words that the Markdown has too few of, each with those words."""
    have = parts(markdown).words
    short = Counter(words_of(shown)) - Counter(have)
    written = f" {' '.join(have)} "
    found = []
    # A word that is short is charged first to the lines that are not there as a whole.
    lines = sorted(shown.splitlines(), key=lambda line: f" {' '.join(words_of(line))} " in written)
    for line in lines:
        if lost := Counter(words_of(line)) & short:
            short -= lost
            found.append((" ".join(line.split()), [*lost.elements()]))
    return found


def lost_listings(listings: list[str], markdown: str) -> list[str]:
    def lines(code: str) -> list[str]:
        return [line.rstrip() for line in code.replace("\xa0", " ").splitlines() if line.strip()]

    written = [lines(code) for code in parts(markdown).code]
    return [code for code in listings if re.search(r"[^\d\s]", code) and lines(code) not in written]


def compare(path: str, shown: Shown, outputs: dict[str, str]) -> Findings:
    lacking, details = {}, {}
    for route, markdown in outputs.items():
        lines = lacking_lines(shown.text, markdown)
        lacking[route] = sum(len(lost) for _, lost in lines)
        said = [f"lacks {' '.join(lost)!r:.60} of {line!r:.110}" for line, lost in lines]
        said += (f"no listing {code!r:.140}" for code in lost_listings(shown.listings, markdown))
        for each in said:
            details[each] = "both" if details.get(each, route) != route else route
    plain, rendered = ([*filter(None, each.splitlines())] for each in outputs.values())
    changes = [*difflib.unified_diff(plain, rendered, n=0, lineterm="")][2:]
    changes = [line for line in changes if not line.startswith("@@")]
    listed = [f"{route:6} {each}" for each, route in details.items()]
    listed += (f"{ROUTES[line[0] == '+']:6} alone has {line[1:]!r:.160}" for line in changes)
    return Findings(path, len(words_of(shown.text)), lacking, len(changes), listed)


async def look(browser: Browser, url: str) -> Shown:
    async with await browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = await context.new_page()
        await page.goto(url, wait_until="networkidle")
        return Shown(**await page.evaluate(SHOWN))


def sample(root: Path, manual: str, count: int, seed: int) -> list[str]:
    """Pages of some size, since the smallest are redirects and stubs."""
    place = root / manual
    pages = [place] if place.is_file() else sorted(place.rglob("*.html"))
    pages = [page for page in pages if page.exists() and page.stat().st_size < LARGEST_PAGE]
    pages = sorted(pages, key=lambda page: page.stat().st_size)[len(pages) // 3 :]
    chosen = random.Random(seed).sample(pages, min(count, len(pages)))
    return [page.relative_to(root).as_posix() for page in chosen]


async def main(paths: list[str], lines: int, keep: Path | None) -> None:
    found = []
    use_system_chromium()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch()
        async with Fetcher(policy=Policy(allow_private=SITE_HOSTS)) as fetcher:
            for path in paths:
                url = f"{ORIGIN}/{quote(path)}"
                outputs = {
                    route: (await fetcher.fetch(url, render=route, timeout=90)).content
                    for route in ROUTES
                }
                found.append(compare(path, await look(browser, url), outputs))
                for route, markdown in outputs.items() if keep else ():
                    (keep / f"{path.replace('/', '_')}.{route}.md").write_text(markdown, "utf-8")
    for page in sorted(found, key=lambda page: -max(page.lacking.values()) / max(page.words, 1)):
        print(f"{page.path}: {page.words} words, lacks {page.lacking}, {page.differing} differ")
        for kind in (" lacks ", " no listing ", " alone has "):
            for line in [each for each in page.details if each[6:].startswith(kind)][:lines]:
                print(f"    {line}")
    total = max(sum(page.words for page in found), 1)
    kept = {route: 1 - sum(page.lacking[route] for page in found) / total for route in ROUTES}
    same = sum(not page.differing for page in found)
    figures = {route: round(share, 4) for route, share in kept.items()}
    print(json.dumps({"pages": len(found), "words": total, **figures, "routes_agree": same}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder to serve")
    parser.add_argument("manuals", nargs="+", help="folders or pages inside it")
    parser.add_argument("--pages", type=int, default=4, help="how many of each manual")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lines", type=int, default=8, help="findings of each kind for a page")
    parser.add_argument("--keep", type=Path, help="write each output into this folder")
    given = parser.parse_args()
    chosen = [p for m in given.manuals for p in sample(given.root, m, given.pages, given.seed)]
    if not chosen:
        parser.error("There are no HTML pages there.")
    if given.keep:
        given.keep.mkdir(parents=True, exist_ok=True)
    with serving(given.root, {}):
        asyncio.run(main(chosen, given.lines, given.keep))
