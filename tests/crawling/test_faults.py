"""One response of a small site is broken at random, during a fetch and during a crawl update.

Each result must equal the healthy one, or carry a warning or an error, and no stored text may be
lost. `FAULT_CASES=2000` sets the number of cases, and `FAULT_CASES=1@1234` also the first seed.
"""

import hashlib
import json
import os
import random
import socket
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import anyio
import pytest
from sites import PROSE, Site

from browserfetch import Fetcher, FetchError, Settings

COUNT, _, FIRST = os.environ.get("FAULT_CASES", "6").partition("@")
AT_ONCE = 8

HTML, SCRIPT = "text/html; charset=utf-8", "text/javascript"
SHELL = "<!doctype html><title>App</title><link rel=stylesheet href=/app.css><div id=app></div>"


def article(name, more=""):
    return f"<main><h1>{name}</h1>{PROSE.replace('shelf', f'shelf of {name}')}{more}</main>"


DRAW = f"""
app.innerHTML = `{article("App", "<p class=draft>A draft.</p><div id=data></div><div id=part></div>")}`;
fetch('/data.json').then(r => r.json()).then(all => data.innerHTML = all.html).catch(() => 0);
import('/chunk.js').then(chunk => part.innerHTML = chunk.html).catch(() => 0);
"""
RESPONSES = {
    "/": (
        HTML,
        "<title>Home</title><nav><a href=/guide>G</a><a href=/app>A</a></nav>" + article("Home"),
    ),
    "/guide": (
        HTML,
        "<title>Guide</title><link rel=stylesheet href=/guide.css><nav><a href=/deep>D</a></nav>"
        + article("Guide", "<p class=draft>An aside.</p>"),
    ),
    "/deep": (HTML, "<title>Deep</title>" + article("Deep")),
    "/listed": (HTML, "<title>Listed</title>" + article("Listed")),
    "/guide.css": ("text/css", "main { margin: 0 auto; } .draft { display: none; }"),
    "/app": (HTML, SHELL + "<script src=/app.js></script>"),
    "/app.css": ("text/css", "main { margin: 0 auto; } .draft { display: none; }"),
    "/app.js": (SCRIPT, DRAW),
    "/chunk.js": (SCRIPT, "export const html = '<p>This sentence comes from a chunk.</p>';"),
    "/data.json": ("application/json", json.dumps({"html": PROSE.replace("shelf", "data shelf")})),
    "/robots.txt": ("text/plain", "User-agent: *\nDisallow: /private\nSitemap: /map.xml\n"),
    "/map.xml": ("application/xml", "<urlset><url><loc>/listed</loc></url></urlset>"),
}
PAGE_OF = {"/guide.css": "/guide"} | dict.fromkeys(
    ["/app.css", "/app.js", "/chunk.js", "/data.json"], "/app"
)
ASIDE = "\n\nAn aside."
"""Only a style sheet hides this, so a result that shows it must carry a warning."""
NO_PAGE = ("/robots.txt", "/map.xml")


@dataclass
class Fault:
    path: str
    kind: str
    share: float
    """Of the body, that is sent before it breaks off."""
    status: int
    media_type: str
    times: float
    """How many requests meet it."""
    tagged: bool
    """Whether the site answers 304 where it can."""

    @classmethod
    def of(cls, seed):
        pick = random.Random(seed)
        return cls(
            pick.choice(list(RESPONSES)),
            pick.choice(["cut", "cut in chunks", "reset", "5xx", "stall", "type", "index page"]),
            pick.choice([0, pick.random()]),
            pick.choice([500, 502, 503, 504]),
            pick.choice([HTML, "text/plain", "application/octet-stream", "image/png"]),
            pick.choice([1, float("inf")]),
            pick.choice([True, False]),
        )

    @property
    def page(self):
        return PAGE_OF.get(self.path, self.path)

    @property
    def timeout(self):
        """Short only where it is what ends the case."""
        return 60 if self.kind != "stall" else 5 if self.page == "/app" else 1.5

    def answer(self, it, media_type, body):
        self.times -= 1
        part = body[: int(len(body) * self.share)]
        if self.kind == "5xx":
            it.reply("Oops", status=self.status)
        elif self.kind == "index page" and media_type != HTML:
            it.reply("<!doctype html>" + RESPONSES["/"][1])
        elif self.kind in ("type", "index page"):
            it.reply(body, self.media_type)
        elif self.kind == "cut in chunks":
            it.start(media_type, headers={"Transfer-Encoding": "chunked"})
            it.wfile.write(b"%x\r\n%s\r\n" % (len(part), part) if part else b"")
        else:
            if part or self.kind == "cut":
                it.start(media_type, headers={"Content-Length": len(body)})
                it.wfile.write(part)
            if self.kind == "stall":
                it.connection.recv(1)  # Until the client gives up.
            if self.kind == "reset":
                it.connection.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
                os.close(it.connection.detach())
            it.close_connection = True


def serve(site, fault=None):
    def answer(it):
        media_type, text = RESPONSES[it.path]
        tag = f'"{hashlib.sha256(text.encode()).hexdigest()[:8]}"'
        if fault and fault.path == it.path and fault.times > 0:
            fault.answer(it, media_type, text.encode())
        elif it.headers["If-None-Match"] == tag and (fault is None or fault.tagged):
            it.reply(status=304)
        else:
            it.reply(text, media_type, headers={"ETag": tag})

    for path in RESPONSES:
        site.add(path, answer)


def files_of(folder):
    return {
        each.relative_to(folder): each.read_text() for each in folder.rglob("*") if each.is_file()
    }


class Bench:
    """A site with its healthy results, for one case after another."""

    def __init__(self, fetcher, site, folder):
        self.fetcher, self.site, self.folder = fetcher, site, folder

    async def prepare(self):
        serve(self.site)
        manifest = await self.fetcher.crawl_into(self.site.url, self.folder, timeout=120)
        assert manifest.complete and len(manifest.pages) == 5
        self.files = files_of(self.folder)
        paths = RESPONSES.keys() - PAGE_OF.keys() - set(NO_PAGE)
        self.contents = {
            path: (await self.fetch(path, 120)).content.replace(ASIDE, "") for path in paths
        }

    async def fetch(self, path, timeout):
        return await self.fetcher.fetch(self.site.url + path, fresh=True, timeout=timeout)

    async def during_a_fetch(self, fault):
        if fault.path in NO_PAGE:
            return "no page"
        serve(self.site, fault)
        try:
            page = await self.fetch(fault.page, fault.timeout)
        except FetchError as error:
            return "a fault of our own" if error.code == "INTERNAL" else "error"
        if page.content == self.contents[fault.page]:
            return "same"
        if page.content.replace(ASIDE, "") == self.contents[fault.page]:
            return "warning" if page.warnings else "unstyled"
        # As in a browser, what is labelled plain text is shown as it is, and all of it.
        if page.content_type == "text/plain" and page.content == RESPONSES[fault.page][1]:
            return "source"
        return "warning" if page.warnings else "a silent change"

    async def during_an_update(self, fault):
        for name, text in self.files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        serve(self.site, fault)
        # Rendering is most of the cost, so it is left to the cases that are about it.
        options = {"timeout": fault.timeout, "exclude": None if fault.page == "/app" else "/app"}
        try:
            manifest = await self.fetcher.crawl_into(self.site.url, self.folder, **options)
            errors, complete = [each.code for each in manifest.failures], manifest.complete
        except FetchError as error:
            errors, complete = [error.code], False
        if "INTERNAL" in errors:
            return "a fault of our own"
        found = files_of(self.folder)
        now = {name: text.replace(ASIDE, "") for name, text in found.items()}
        for name, stored in self.files.items():
            text = stored.replace(ASIDE, "")
            if name.suffix == ".md" and now.get(name) != text:
                if not set(text.splitlines()) <= set(now.get(name, "").splitlines()):
                    return f"{name} lost text"
                if complete and "\nwarnings:" not in now[name]:
                    return f"{name} changed silently"
        if complete and ASIDE in found[Path("guide.md")]:
            return "unstyled"
        return "same" if complete else "error"


@pytest.mark.timeout(120 + 10 * int(COUNT))
@pytest.mark.usefixtures("no_pauses")
async def test_one_broken_response_loses_nothing_silently(policy, tmp_path):
    seeds, wrong = iter(range(int(FIRST or 0), int(FIRST or 0) + int(COUNT))), []

    outcomes = Counter()

    async def work(fetcher, folder):
        with Site() as site:
            await (bench := Bench(fetcher, site, folder)).prepare()
            for seed in seeds:
                for case in (bench.during_a_fetch, bench.during_an_update):
                    outcomes[case.__name__, what := await case(Fault.of(seed))] += 1
                    if what not in ("same", "warning", "error", "source", "no page"):
                        wrong.append(f"{seed} {case.__name__}: {what}: {Fault.of(seed)}")
                        print(wrong[-1], flush=True)

    settings = Settings(concurrency=AT_ONCE)
    async with Fetcher(policy, settings) as fetcher, anyio.create_task_group() as group:
        for n in range(min(AT_ONCE, int(COUNT) // 3 + 1)):
            group.start_soon(work, fetcher, tmp_path / str(n))
    print(sorted(outcomes.items()))
    assert not wrong
