"""Searches, indexes and crawls in random order, by several callers, of a site that changes.

`STORE_CASES=200` sets the number of runs, and `STORE_CASES=1@1234` also the first seed.
"""

import os
import random
import re
import time

import pytest
from sites import PROSE

from browserfetch import Fetcher, FetchError, Settings

COUNT, _, FIRST = os.environ.get("STORE_CASES", "2").partition("@")
STEPS, TTL = 45, 300

NOTICE = "<title>Back soon</title><h1>Down for maintenance</h1><p>" + "We are at work on it. " * 15
CALLERS = {
    "visitor": ("/", {}),
    "ada": ("/", {"cookies": {"user": "ada"}}),
    "bob": ("/", {"headers": {"X-User": "bob"}}),
    "guest": ("/?share=K3Y77", {}),
    "insider": ("/n/9f8e7d6c/", {}),
}
READERS = [None, None, {"ada"}, {"bob"}, {"ada", "bob"}, {"guest"}, set()]
"""None is everyone, and the empty set is a page that was deleted."""
MARK = re.compile(r"mark[a-z]+\d+")


class World:
    """Each version of each page has a mark of its own, and each caller has its own start page."""

    def __init__(self, site, pick):
        self.pick, self.shift, self.outage = pick, 0, None
        self.refusal, self.has_tags = pick.choice([401, 403, 404]), pick.random() < 0.7
        self.readers = dict(zip(("oak", "elm", "ash", "fir", "yew", "box"), READERS, strict=False))
        self.versions = dict.fromkeys([*self.readers, *CALLERS], 0)
        self.true_until = {caller: {} for caller in CALLERS}
        for path in ("/", "/n/9f8e7d6c/", *(f"/{name}" for name in self.readers)):
            site.add(path, self.answer)

    def names_for(self, caller):
        open_to = (n for n, readers in self.readers.items() if readers is None or caller in readers)
        return [caller] if caller == "insider" else [caller, *open_to]

    def marks_for(self, caller):
        return {f"mark{name}{self.versions[name]}" for name in self.names_for(caller)}

    def answer(self, it):
        cookie, path = it.headers["Cookie"] or "", it.path.partition("?")[0]
        caller = it.headers["X-User"] or cookie.partition("user=")[2] or "visitor"
        caller = "guest" if "K3Y77" in it.path else "insider" if "9f8e" in path else caller
        name = caller if path.endswith("/") else path[1:]
        kind, where = self.outage or (None, None)
        if kind and where in ("all", name):
            status = 200 if kind == "notice" else kind
            return it.reply(NOTICE, status=status, headers={"Retry-After": 0})
        if name not in self.names_for(caller):
            return it.reply("No", status=self.refusal if self.readers[name] else 404)
        links = "".join(f"<a href=/{n}>{n}</a> " for n in self.names_for(caller)[1:])
        text = f"The ticket for {name} has mark{name}{self.versions[name]}."
        body = f"<title>{name}</title><nav>{links if name == caller else ''}</nav>"
        body += f"<main><h1>{name}</h1><p>{text}{PROSE.replace('shelf', name * 3)}</main>"
        headers = {"ETag": f'"{hash(body)}"'} if self.has_tags else {}
        if self.has_tags and it.headers["If-None-Match"] == headers["ETag"]:
            return it.reply(status=304, headers=headers | self._cookie(it))
        return it.reply(body, headers=headers | self._cookie(it))

    def change(self):
        pick, what = (
            self.pick,
            self.pick.choice(["edit", "edit", "share", "outage", "time", "time"]),
        )
        self.note_truth()
        if what == "edit":
            self.versions[pick.choice(list(self.versions))] += 1
        elif what == "share":
            self.readers[pick.choice(list(self.readers))] = pick.choice(READERS)
        elif what == "outage":
            where = pick.choice(["all", "all", *self.readers])
            self.outage = None if self.outage else (pick.choice(["notice", 503, 404]), where)
        else:
            self.shift += pick.choice([60, 400, 7200])

    def note_truth(self):
        for caller, marks in self.true_until.items():
            marks |= dict.fromkeys(self.marks_for(caller), time.time())

    def _cookie(self, it):
        return {"Set-Cookie": "user=guest; Path=/"} if "K3Y77" in it.path else {}


def marks_in(folder, pattern):
    return {m for p in folder.rglob(pattern) if p.is_file() for m in MARK.findall(p.read_text())}


async def check_search(fetcher, world, caller, url, login):
    fresh, began = world.pick.random() < 0.25, time.time()
    found = await fetcher.search(url, "ticket", fresh=fresh, max_length=20_000, **login)
    true_until, quoted = world.true_until[caller], set(MARK.findall(found.content))
    assert quoted <= true_until.keys(), "a leak"
    assert caller in ("guest", "insider") or not re.search("K3Y77|9f8e", found.model_dump_json())
    oldest = began - (0 if fresh else TTL)
    too_old = {mark for mark in quoted - world.marks_for(caller) if true_until[mark] < oldest}
    is_dated = "did not confirm" in found.content and "INDEX_STALE" in str(found.warnings)
    assert not too_old or (world.outage and is_dated), "a stale answer"
    if fresh and not world.outage:
        assert quoted == world.marks_for(caller), "a past outage stands for the site"


async def check_crawl(fetcher, world, caller, url, login, folder, crawlers):
    before, files = marks_in(folder, "*.md"), set(folder.glob("*.md"))
    try:
        manifest = await fetcher.crawl_into(url, folder, **login)
    finally:
        assert before <= marks_in(folder, "*"), "text is beyond recovery"
    if world.outage and world.outage[1] == "all":
        assert before == marks_in(folder, "*.md"), "an outage replaced something"
    if caller not in crawlers:
        assert files <= set(folder.glob("*.md")), "another login removed something"
    if not world.outage and crawlers <= {caller}:
        assert world.marks_for(caller) <= marks_in(folder, "*.md")
    crawlers.add(caller)
    assert "K3Y77" not in manifest.model_dump_json()


@pytest.mark.parametrize("seed", range(int(FIRST or 0), int(FIRST or 0) + int(COUNT)))
@pytest.mark.heavy
@pytest.mark.usefixtures("no_pauses")
async def test_nothing_leaks_goes_stale_or_is_lost(policy, site, tmp_path, monkeypatch, seed):
    pick, now = random.Random(seed), time.time
    world, crawlers, done = World(site, pick), {}, 0
    monkeypatch.setattr(time, "time", lambda: now() + world.shift)
    async with Fetcher(
        policy, Settings(cache_dir=tmp_path, cache_ttl=TTL, chromium="none-needed")
    ) as fetcher:
        for _ in range(STEPS):
            for _ in range(pick.randrange(4)):
                world.change()
            world.note_truth()
            caller, call = (
                pick.choice(list(CALLERS)),
                pick.choice(["search"] * 3 + ["index", "crawl"]),
            )
            path, login = CALLERS[caller]
            print(caller, call, world.outage, world.shift, world.readers)
            try:
                if call == "search":
                    await check_search(fetcher, world, caller, site.url + path, login)
                elif call == "index":
                    await fetcher.index(site.url + path, **login)
                else:
                    folder, before = tmp_path / str(len(path)), crawlers.setdefault(path, set())
                    await check_crawl(
                        fetcher, world, caller, site.url + path, login, folder, before
                    )
                done += 1
            except FetchError:
                assert world.outage
    assert done > STEPS / 5
