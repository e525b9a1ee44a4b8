"""The pool against the real browser: its life, its faults, and cancellation at each phase."""

import asyncio
import gc
import logging
import os
import shutil
import signal
import tempfile
from pathlib import Path

import anyio
import psutil
import pytest
from checks import codes, command_of, eventually, fails, has_prose, is_alive
from playwright.async_api import BrowserContext
from sites import PROSE, app

from browserfetch import Fetcher, Settings
from browserfetch.browser import chromium as launching
from browserfetch.browser import find
from browserfetch.client.calls import pipeline_of

STALLED = app("", "fetch('/echo?delay=100')")
posix_only = pytest.mark.skipif(os.name != "posix", reason="It sends POSIX signals.")


def pool_of(fetcher):
    return pipeline_of(fetcher)._engines.live()[asyncio.get_running_loop()].pool()


@pytest.fixture
async def own(policy, monkeypatch):
    """A fetcher that must leave no process, socket or temporary folder behind."""
    folder = Path(tempfile.mkdtemp())
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    me = psutil.Process()
    before, listening = set(me.children(recursive=True)), set(me.net_connections())
    seen = set()
    # Playwright reports a driver's death through a future that nobody can read.
    loop, report = asyncio.get_running_loop(), asyncio.get_running_loop().get_exception_handler()
    loop.set_exception_handler(
        lambda _, it: "from the driver" in str(it.get("exception")) or report(loop, it)
    )

    def family(kind=""):
        found = [each for each in me.children(recursive=True) if each not in before]
        seen.update(found)
        return [each for each in found if is_alive(each) and kind in command_of(each)]

    async with Fetcher(policy, Settings(concurrency=2)) as fetcher:
        fetcher.family = family
        yield fetcher
        family()
    await eventually(lambda: not any(map(is_alive, seen)))
    assert not [each for each in set(me.net_connections()) - listening if each.status == "LISTEN"]
    assert list(folder.iterdir()) == []
    folder.rmdir()
    del fetcher
    gc.collect()


def part(fetcher, name):
    if name == "browser":
        shell = fetcher.family("--remote-debugging-pipe")
        return [each for each in shell if "--type=" not in command_of(each)][-1:]
    return fetcher.family("run-driver" if name == "driver" else "--type=renderer")


async def only_the_spare_is_left(fetcher):
    chromium = await pool_of(fetcher).chromium()
    with anyio.fail_after(30):
        while len(pool_of(fetcher)._tasks) > 1 or len(await chromium.context_ids()) > 1:  # noqa: ASYNC110
            await anyio.sleep(0.05)
    assert (fetcher.stats().active, fetcher.stats().in_flight) == (0, 0)


async def test_the_browser_starts_on_need_is_kept_warm_and_stops_when_idle(policy, site, clock):
    async with Fetcher(policy, Settings(idle_timeout=100)) as fetcher:
        await fetcher.fetch(site.add("/static", PROSE))
        assert fetcher.stats().launches == 0
        for _ in range(2):
            await fetcher.fetch(site.add("/", app()), fresh=True)
        assert (fetcher.stats().launches, fetcher.stats().rendered) == (1, 2)
        await only_the_spare_is_left(fetcher)
        assert fetcher.stats().browser_running
        clock.skip(100)
        await eventually(lambda: not fetcher.stats().browser_running)
        assert has_prose(await fetcher.fetch(site.url, fresh=True))
        assert fetcher.stats().launches == 2


async def test_pages_wait_their_turn_and_a_full_queue_is_busy(policy, site):
    async with Fetcher(policy, Settings(concurrency=1, queue_size=1)) as fetcher:
        first = asyncio.create_task(fetcher.fetch(site.add("/stalled", STALLED)))
        await eventually(lambda: site.requests("/echo"))
        second = asyncio.create_task(fetcher.fetch(site.add("/", app())))
        await eventually(lambda: fetcher.stats().waiting == 1)
        with fails("BUSY", "queue_size"):
            await fetcher.fetch(site.add("/third", app()))
        assert not site.requests("/third") and fetcher.stats().active == 1
        first.cancel()
        assert has_prose(await second)


async def test_cancellation_at_any_moment_leaks_nothing(own, site):
    url = site.add("/", app(script="fetch('/echo?delay=0.1')"))
    for delay in (0, 0.02, 0.3):  # While the browser starts.
        task = asyncio.create_task(own.fetch(url, fresh=True))
        await anyio.sleep(delay)
        task.cancel()
    total = (await own.fetch(url, fresh=True)).timings["total"]
    total = min(total, (await own.fetch(url, fresh=True)).timings["total"])
    for step in range(12):
        with anyio.move_on_after(total * step / 12):
            await own.fetch(url, fresh=True)
        task = asyncio.create_task(own.screenshot(url))
        await anyio.sleep(total * step / 12)
        task.cancel()
        await asyncio.wait([task])
    await only_the_spare_is_left(own)
    assert has_prose(await own.fetch(url, fresh=True)) and own.stats().launches == 1


async def test_closing_ends_the_fetches_in_flight_with_an_error(own, site):
    task = asyncio.create_task(own.fetch(site.add("/", STALLED)))
    await eventually(lambda: site.requests("/echo"))
    own.family()
    await own.aclose()
    with fails("BROWSER_UNAVAILABLE", "closed"):
        await task


@posix_only
@pytest.mark.parametrize("how", ["SIGKILL", "SIGSTOP"])
@pytest.mark.parametrize("victim", ["browser", "driver", "renderer"])
async def test_a_part_that_dies_in_mid_fetch_is_replaced(own, site, monkeypatch, victim, how):
    def data(handler):
        site.closing.wait(100 if len(site.requests("/data")) == 1 else 0)
        handler.reply(PROSE)

    site.add("/data", data)
    url = site.add("/", app("", "fetch('/data').then(r => r.text()).then(t => app.innerHTML = t)"))
    task = asyncio.create_task(own.fetch(url, timeout=60))
    await eventually(lambda: site.requests("/data"))
    browser = await pool_of(own).chromium()
    for process in part(own, victim):
        process.send_signal(getattr(signal, how))
    if victim == "renderer":
        with fails("PAGE_CRASHED"):
            await task
    else:
        with monkeypatch.context() as patch:  # No answer can come, however long a ping waits.
            patch.setattr(launching, "PING_SECONDS", 0.1)
            await eventually(lambda: browser.dead)
        assert has_prose(await task) and len(site.requests("/")) == 1
    assert has_prose(await own.fetch(url, fresh=True))
    await only_the_spare_is_left(own)


@posix_only
async def test_a_fetch_with_actions_is_not_repeated(own, site):
    actions = [{"type": "wait", "seconds": 0}]
    task = asyncio.create_task(own.fetch(site.add("/", STALLED), actions=actions))
    await eventually(lambda: site.requests("/echo"))
    part(own, "browser")[0].kill()
    with fails("BROWSER_UNAVAILABLE"):
        await task
    assert len(site.requests("/echo")) == 1


@posix_only
@pytest.mark.parametrize("victim", ["browser", "driver"])
async def test_a_part_that_died_while_idle_is_replaced(own, site, victim):
    await own.fetch(site.add("/", app()))
    await only_the_spare_is_left(own)
    part(own, victim)[0].kill()
    assert has_prose(await own.fetch(site.url, fresh=True))


async def test_without_a_browser_static_pages_work_and_shells_name_the_command(policy, site):
    async with Fetcher(policy, Settings(chromium="/no/such/browser")) as fetcher:
        assert has_prose(await fetcher.fetch(site.add("/static", PROSE)))
        with fails("BROWSER_UNAVAILABLE", "browserfetch install"):
            await fetcher.fetch(site.add("/", app()))
        with fails("BROWSER_UNAVAILABLE"):
            await fetcher.ping()
        with fails("HTTP_STATUS"):
            await fetcher.fetch(site.add("/refused", "No", status=403))
        page = await fetcher.fetch(
            site.add("/part", f"<main>{PROSE}<iframe src=/static></iframe></main>")
        )
        assert has_prose(page) and codes(page) == ["NOT_RENDERED"]


@posix_only
def test_chromium_is_looked_for_in_order(tmp_path, monkeypatch):
    def install(path):
        (file := tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o755)
        return str(file)

    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    full = "cache/chromium-1200/chrome-linux/chrome"
    shell = "cache/chromium_headless_shell-1200/chrome-linux/chrome-headless-shell"
    for path in ("bin/google-chrome", "bin/chromium", "bin/chromium-headless-shell", full, shell):
        assert install(path) == find.find_chromium(None, str(tmp_path / full))
    assert install("mine") == find.find_chromium(str(tmp_path / "mine"), str(tmp_path / full))
    monkeypatch.setenv("PROGRAMFILES", "C:/Programs")
    assert Path("C:/Programs/Microsoft/Edge/Application/msedge.exe") in find.installed_apps("win32")
    assert "Google Chrome" in [each.name for each in find.installed_apps("darwin")]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="Only root has no sandbox.")
async def test_a_sandbox_that_cannot_start_warns_once_or_fails_if_required(policy, caplog):
    async with Fetcher(policy, Settings(sandbox="required")) as fetcher:
        with fails("BROWSER_UNAVAILABLE", "sandbox is required"):
            await fetcher.ping()
    async with Fetcher(policy) as fetcher:
        await fetcher.ping()
        (await pool_of(fetcher).chromium()).kill()
        await fetcher.ping()
    assert [each.levelno for each in caplog.records if "sandbox" in each.message] == [
        logging.WARNING
    ]


async def test_the_browser_gets_no_secret_of_ours(own, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "hunter2")
    await own.ping()
    assert "SOME_API_KEY" not in own.family("--remote-debugging-pipe")[0].environ()


@posix_only
async def test_a_renderer_that_dies_while_its_tab_opens_costs_no_slot(own, site, monkeypatch):
    attach = BrowserContext.new_cdp_session

    async def attach_and_die(context, page):
        monkeypatch.setattr(BrowserContext, "new_cdp_session", attach)
        session = await attach(context, page)
        for process in part(own, "renderer"):
            process.kill()
        return session

    monkeypatch.setattr(BrowserContext, "new_cdp_session", attach_and_die)
    assert has_prose(await own.fetch(site.add("/", app())))
    await only_the_spare_is_left(own)


@posix_only
async def test_a_driver_that_cannot_start_is_a_typed_error(own, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", shutil.which("false"))
    with fails("BROWSER_UNAVAILABLE", "driver did not start"):
        await own.ping()
