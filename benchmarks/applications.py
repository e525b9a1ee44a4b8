"""A check that needs no answers: pages of a running application, against its accessibility tree.

For each address it lists the text and the field values that Chromium exposes, as the page is
scrolled through, and that the Markdown lacks. The application's frame is left out: landmarks for
navigation, menus, toolbars and the names of buttons. A frame that no role names is counted as
lacking, so read the list beside the screenshot. The exit status is 1 if a page lacks text and has
no warning.
"""

import argparse
import asyncio
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, CDPSession, async_playwright
from readers import use_system_chromium

from browserfetch import Fetcher, FetchError, Policy

FRAME_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar"}
CONTROL_ROLES = {"button", "tab", "tooltip", "MenuListPopup"}
FIELD_ROLES = {"textbox", "searchbox", "combobox", "spinbutton", "slider"}
MAX_SCROLLS = 30
STILL_LOOKS = 3

SCROLL_ON = """() => [document.scrollingElement, ...document.querySelectorAll("*")].filter((box) => {
  if (box !== document.scrollingElement && !/auto|scroll/.test(getComputedStyle(box).overflowY))
    return false;
  const before = box.scrollTop;
  box.scrollBy({ top: box.clientHeight * 0.9, behavior: "instant" });
  return box.scrollTop > before;
}).length"""


def letters(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", text.casefold()))


def texts_under(node: dict[str, Any], nodes: dict[str, Any]) -> Iterator[str]:
    role = node.get("role", {}).get("value")
    if role in FRAME_ROLES | CONTROL_ROLES:
        return
    if role == "StaticText":
        yield from node["name"]["value"].splitlines()
    elif role in FIELD_ROLES and node.get("value"):
        yield from str(node["value"].get("value", "")).splitlines()
    else:
        for child in node.get("childIds", []):
            yield from texts_under(nodes.get(child, {}), nodes)


async def exposed(session: CDPSession) -> list[str]:
    """The text of the page and of its frames that share its process."""
    frames, found = [(await session.send("Page.getFrameTree"))["frameTree"]], list[str]()
    for frame in frames:
        frames += frame.get("childFrames", [])
        tree = await session.send("Accessibility.getFullAXTree", {"frameId": frame["frame"]["id"]})
        found += texts_under(tree["nodes"][0], {each["nodeId"]: each for each in tree["nodes"]})
    return [" ".join(each.split()) for each in found if letters(each)]


async def shown_at(browser: Browser, url: str, wait: float, picture: Path | None) -> list[str]:
    async with await browser.new_context(locale="en-US") as context:
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        await page.goto(url, timeout=wait * 1000)
        looks, give_up = list[list[str]](), time.monotonic() + wait
        while time.monotonic() < give_up:
            await asyncio.sleep(1)
            looks.append(await exposed(session))
            if looks[-1] and looks[-STILL_LOOKS:].count(looks[-1]) == STILL_LOOKS:
                break
        if picture:
            await page.screenshot(path=picture)
        texts = looks[-1]
        for _ in range(MAX_SCROLLS):
            if not await page.evaluate(SCROLL_ON):
                break
            await asyncio.sleep(0.3)
            texts += await exposed(session)
        return list(dict.fromkeys(texts))


async def check(browser: Browser, url: str, timeout: float, keep: Path | None) -> str:
    name = re.sub(r"\W+", "-", url.partition("//")[2])[:100]
    shown = await shown_at(browser, url, timeout, keep and keep / f"{name}.png")
    began = time.monotonic()
    try:
        async with Fetcher(Policy(allow_private=[urlsplit(url).netloc])) as fetcher:
            page = await fetcher.fetch(url, timeout=timeout)
    except FetchError as error:
        print(f"errors  {url}  {error}")
        return "errors"
    if keep:
        notes = "".join(f"\n<!-- {each!r} -->" for each in [*page.warnings, *page.omitted])
        (keep / f"{name}.md").write_text(f"{page.content}\n{notes}\n", encoding="utf-8")
    written = letters(re.sub(r"\]\([^()\s]*\)", "", page.content))
    lacking = [each for each in shown if letters(each) not in written]
    verdict = "whole" if not lacking else "warned" if page.warnings else "silent"
    figures = f"lacks {len(lacking)} of {len(shown)}, {page.via}, {time.monotonic() - began:.1f} s"
    print(f"{verdict:7} {url}  {figures}")
    for warning in page.warnings:
        print(f"    {warning.code}: {warning.message}")
    if lacking:
        print("    " + " | ".join(each[:80] for each in lacking[:60]), flush=True)
    return verdict


async def main(urls: list[str], timeout: float, keep: Path | None) -> bool:
    use_system_chromium()
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
    async with async_playwright() as playwright, await playwright.chromium.launch() as browser:
        verdicts = [await check(browser, url, timeout, keep) for url in urls]
    print(json.dumps({each: verdicts.count(each) for each in sorted(set(verdicts))}))
    return "silent" in verdicts or "errors" in verdicts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="+", metavar="URL")
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--keep", type=Path, help="a folder for the Markdown and the screenshots")
    raise SystemExit(asyncio.run(main(**vars(parser.parse_args()))))
