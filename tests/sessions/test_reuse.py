"""What a session reuses, and that a page read in one equals the page read alone."""

import asyncio
import os
import time
from types import SimpleNamespace

import psutil
import pytest
from checks import codes, eventually, fails, has_prose
from proxies import PUBLIC, Proxy
from routed_app import NAMES, serve, text_of
from sites import PROSE, app

from browserfetch import Fetcher, Policy, Settings
from browserfetch.pipeline import soft_navigation

JS = "text/javascript"


async def test_connections_are_kept_and_pages_revalidated(fetcher, site):
    def page(it):
        unchanged = it.headers["If-None-Match"] == '"1"'
        it.reply(
            "" if unchanged else PROSE, status=304 if unchanged else 200, headers={"ETag": '"1"'}
        )

    url = site.add("/", page)
    async with fetcher.session() as session:
        assert all([has_prose(await session.fetch(url, fresh=True)) for _ in range(3)])
    assert site.connections == 1
    assert [each.headers["If-None-Match"] for each in site.seen] == [None, '"1"', '"1"']


@pytest.mark.parametrize(("header", "requests"), [("max-age=600", 1), ("no-store", 3)])
async def test_scripts_are_reused_as_their_headers_allow(fetcher, site, header, requests):
    site.add("/lib.js", "", JS, headers={"Cache-Control": header})
    urls = [site.add(f"/{n}", app(markup=f"<script src=/lib.js></script><!--{n}-->")) for n in "ab"]
    async with fetcher.session() as session:
        for url in urls:
            await session.fetch(url)
        await session.screenshot(urls[0])  # In a tab of its own.
    assert len(site.requests("/lib.js")) == requests


@pytest.mark.parametrize(
    ("how", "starts"),
    [({}, 2), ({"router": "any link"}, 2), ({"draw": "main.innerHTML += html"}, len(NAMES))],
)
async def test_an_app_is_moved_only_where_that_equals_a_load(fetcher, site, how, starts):
    serve(site, **how)
    urls = [f"{site.url}/{'' if how.get('router') else '#/'}{name}" for name in NAMES]
    async with fetcher.session() as session:
        together = [await session.fetch(url) for url in urls]
        assert len(site.requests("/start")) == starts
        await session.fetch(urls[1], fresh=True)
        assert len(site.requests("/start")) == starts + 1
    alone = await asyncio.gather(*map(fetcher.fetch, urls))
    same = {"url", "title", "content", "outline", "links", "warnings"}
    assert [it.model_dump(include=same) for it in together] == [
        it.model_dump(include=same) for it in alone
    ]


@pytest.fixture
def one_processor(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)


async def read_at_once(fetcher, site):
    async with fetcher.session() as session:
        pages = await asyncio.gather(*(session.fetch(f"{site.url}/#/{it}") for it in NAMES[:3]))
    assert [each.title for each in pages] == NAMES[:3]


async def test_a_busy_processor_starts_an_app_once_and_once_to_check(
    fetcher, site, one_processor, monkeypatch
):
    monkeypatch.setattr(psutil, "cpu_times", lambda: SimpleNamespace(idle=0))
    monkeypatch.setattr(soft_navigation, "MAX_WAIT", 60)
    serve(site)
    await read_at_once(fetcher, site)
    assert len(site.requests("/start")) == 2


async def test_pages_do_not_queue_behind_a_start_that_waits_for_the_network(
    fetcher, site, one_processor, monkeypatch
):
    def once_all_have_started(it):
        site.wait_for("/start", 3)
        it.reply(text_of(it.path.rpartition("/")[2]))

    monkeypatch.setattr(psutil, "cpu_times", lambda: SimpleNamespace(idle=time.monotonic()))
    monkeypatch.setattr(soft_navigation, "MAX_WAIT", 60)
    serve(site)
    for name in NAMES:
        site.add(f"/text/{name}", once_all_have_started)
    await read_at_once(fetcher, site)


async def test_an_app_gets_the_other_pages_that_it_prefetches_once_it_needs_them(fetcher, site):
    prefetch = """
        const others = [...menu.children].map(it => it.text).filter(it => it != name);
        const texts = Promise.all(others.map(it => fetch(`/text/${it}?all`).then(it => it.text())));
        if (name == 'five') {
            main.innerHTML += '<div id=all></div>';
            all.innerHTML = (await texts).join('');
        }"""
    serve(site, after=prefetch)
    async with fetcher.session() as session:
        *_, before, last = [await session.fetch(f"{site.url}/#/{name}") for name in NAMES]
    assert "In one:" not in before.content and not last.warnings
    assert all(f"In {name}:" in last.content for name in NAMES[1:])


async def test_a_tab_with_private_reach_never_serves_a_public_page(site):
    """The proxy records each address and dials loopback. The site's name changes its answer."""
    names = {"app.test": "10.0.0.1", "inside.test": "10.0.0.2"}
    site.add("/inside.js", "", JS, headers={"Cache-Control": "max-age=600"})
    inside = f"http://inside.test:{site.port}"
    script = f"window.name ||= Math.random(); app.append('Tab ' + name); fetch('{inside}/echo', {{mode: 'no-cors'}})"
    site.add("/", app(script=script, markup=f"<script src={inside}/inside.js></script>"))
    with Proxy() as proxy:
        policy, settings = Policy(allow_private=["10.0.0.0/8"]), Settings(proxy=proxy.place)
        own = Fetcher(policy, settings, resolver=lambda host: [names[host]])
        async with own, own.session() as session:
            pages = []
            for address in ("10.0.0.1", "10.0.0.1", PUBLIC):
                names["app.test"] = address
                pages.append(await session.fetch(f"http://app.test:{site.port}/", fresh=True))
    first, second, public = (page.content.rpartition("Tab ")[2] for page in pages)
    assert first == second != public
    assert [codes(page) for page in pages] == [[], [], ["REQUEST_BLOCKED"]]
    assert len(pages[2].blocked) == 2 and len(site.requests("/echo")) == 2


async def test_warm_tabs_are_bounded_and_end_with_their_session(policy, site):
    url = site.add("/", app())
    async with Fetcher(policy, Settings(concurrency=2)) as own:
        sessions = [own.session() for _ in range(4)]
        for session in sessions:
            await session.fetch(url)
        pool = next(iter(own._pipeline._engines.live().values())).pool()
        assert len(pool._warm) == 2
        for session in sessions:
            await session.aclose()
        assert len(pool._warm) == 0 and own.stats().cache_bytes == 0


async def test_a_page_that_hangs_its_tab_later_does_not_harm_the_next(fetcher, site):
    """Being scrolled back to the top is the last thing that happens to a page."""
    hangs = "app.style.height = '9000px'; onscroll = () => scrollY || fetch('/echo').finally(() => { for (;;); })"
    async with fetcher.session() as session:
        await session.fetch(site.add("/hangs", app(script=hangs)))
        page = await session.fetch(site.add("/", app()))
    assert has_prose(page) and codes(page) == []


async def test_closing_a_session_ends_its_fetches_and_no_others(fetcher, site):
    session, url = fetcher.session(), f"{site.url}/echo?text=Late&delay=100"
    own, other = [asyncio.create_task(each.fetch(url)) for each in (session, fetcher)]
    await eventually(lambda: len(site.seen) == 2)
    await session.aclose()
    with fails("BROWSER_UNAVAILABLE", "closed"):
        await own
    site.closing.set()
    assert (await other).content == "Late"
