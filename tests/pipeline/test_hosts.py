"""The kinds of program that the library runs inside."""

import asyncio
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from checks import fails, has_prose
from sites import app

from browserfetch import BlockingFetcher, Fetcher
from browserfetch.client.calls import pipeline_of
from browserfetch.support import loops


async def test_the_blocking_api_works_inside_a_running_loop_as_in_jupyter(policy, site):
    with BlockingFetcher(policy) as fetcher:
        assert has_prose(fetcher.fetch(site.add("/", app())))
        assert fetcher.screenshot(site.url).images
        with fails("HTTP_STATUS"):
            fetcher.fetch(f"{site.url}/gone")


def test_several_threads_share_one_browser(policy, site):
    urls = [site.add(f"/{n}", app(script=f"app.append('Number {n}')")) for n in range(6)]
    before = set(threading.enumerate())  # The browser of browserfetch.fetch may be running.
    with BlockingFetcher(policy) as fetcher, ThreadPoolExecutor(6) as threads:
        pages = list(threads.map(fetcher.fetch, urls))
        assert fetcher.stats().launches == 1
    assert all(f"Number {n}" in page.content for n, page in enumerate(pages))
    assert "browserfetch" not in [each.name for each in set(threading.enumerate()) - before]


def test_one_fetcher_serves_one_asyncio_run_after_another(policy, site):
    fetcher = Fetcher(policy)

    async def read():
        async with fetcher:
            return await fetcher.fetch(site.add("/", app()))

    assert has_prose(asyncio.run(read())) and has_prose(asyncio.run(read()))


async def test_a_windows_selector_loop_hands_the_work_to_a_loop_that_can(monkeypatch, policy, site):
    here = asyncio.get_running_loop()
    assert not loops.can_run_browser(here, "win32") and loops.can_run_browser(here, "linux")
    monkeypatch.setattr(loops.can_run_browser, "__defaults__", ("win32",))
    async with Fetcher(policy) as fetcher:
        assert has_prose(await fetcher.fetch(site.add("/", app())))
        engines = pipeline_of(fetcher)._engines.live()
        assert engines and here not in engines


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_a_forked_child_gets_a_pool_of_its_own(site):
    code = """import os, sys, browserfetch
read = lambda: browserfetch.fetch(sys.argv[1], policy=browserfetch.Policy(allow_private=True), fresh=True)
read()
if os.fork():
    assert os.wait()[1] == 0
print(read().via)"""
    done = subprocess.run(
        [sys.executable, "-c", code, site.add("/", app())], capture_output=True, check=True
    )
    assert done.stdout.split() == [b"browser"] * 2


THREADS_END = """
for thread in set(threading.enumerate()) - {threading.main_thread()}:
    thread.join(30)
print(threading.active_count())"""


def printed_by(code, url):
    code = f"import sys, threading, browserfetch\n{code}{THREADS_END}"
    done = subprocess.run([sys.executable, "-c", code, url], capture_output=True, check=True)
    return done.stdout.decode().split()


def test_a_call_with_a_policy_leaves_no_thread_and_keeps_its_cache(site):
    code = """for number in (1, 2, 3, 3):
    policy = browserfetch.Policy(allow_private=True, deny_hosts=[f"{number}.test"])
    page = browserfetch.fetch(sys.argv[1], policy=policy)
    print(bool(page.age), any(each.name == "browserfetch" for each in threading.enumerate()))"""
    said = printed_by(code, f"{site.url}/echo?text=a")
    assert said == [*["False", "False"] * 3, "True", "False", "1"]


def test_the_thread_of_a_shared_browser_ends_once_that_is_idle(site):
    code = """policy, settings = browserfetch.Policy(allow_private=True), browserfetch.Settings(idle_timeout=0.3)
print(browserfetch.fetch(sys.argv[1], policy=policy, settings=settings).via)"""
    assert printed_by(code, site.add("/", app())) == ["browser", "1"]
