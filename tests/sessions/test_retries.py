"""The one policy for pacing and retries, counted in the requests that a site sees."""

import asyncio
import itertools
import socket
import struct
import threading

import pytest
from checks import eventually, fails, has_prose
from sites import PROSE, app


def reset(it):
    it.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    it.connection.close()
    it.close_connection = True


def cut(it):
    it.start(headers={"Content-Length": 9000, "Connection": "close"})
    it.close_connection = True


def status(code, wait=None):
    return lambda it: it.reply("Slow down", status=code, headers={"Retry-After": wait})


def once(fault):
    answers = itertools.chain([fault], itertools.repeat(lambda it: it.reply(PROSE)))
    return lambda it: next(answers)(it)


@pytest.mark.parametrize("fault", [reset, cut, status(429, 1), status(503)])
async def test_a_passing_fault_is_tried_once_more(fetcher, site, fault):
    page = await fetcher.fetch(site.add("/", once(fault)))
    assert has_prose(page) and page.via == "http" and len(site.seen) == 2


@pytest.mark.parametrize(
    ("wait", "tries"), [("0", 2), ("3600", 1), ("Fri, 01 Jan 2100 00:00:00 GMT", 1)]
)
async def test_the_retry_is_bounded_and_stays_within_the_deadline(fetcher, site, wait, tries):
    with fails("HTTP_STATUS") as caught:
        await fetcher.fetch(site.add("/", status(429, wait)))
    assert (caught.value.status, caught.value.body, len(site.seen)) == (429, "Slow down", tries)


@pytest.mark.parametrize(
    ("fault", "tries"), [(status(429, 0), 3), (status(502), 2), (cut, 2), (status(404), 1)]
)
async def test_tries_do_not_multiply_in_a_batch(fetcher, site, fault, tries):
    async with fetcher.fetch_many([site.add("/", fault)]) as outcomes:
        assert (await anext(outcomes)).error
    assert len(site.seen) == tries


async def test_a_session_stays_away_for_as_long_as_a_site_asks(fetcher, site):
    url = site.add("/page", PROSE)
    async with fetcher.session() as session:
        await session.fetch(url)
        with fails("HTTP_STATUS"):
            await session.fetch(site.add("/", status(429, 3600)))
        with fails("HTTP_STATUS", "asks for no requests"):
            await session.fetch(url, fresh=True)
        assert (await session.fetch(url)).age
    assert len(site.seen) == 2 and has_prose(await fetcher.fetch(url))


async def test_actions_are_never_run_again(fetcher, site):
    site.add("/pay", status(503, 0))
    url = site.add("/", f"{PROSE}<form method=post action=/pay><button>Pay</button></form>")
    async with fetcher.fetch_many(
        [url], actions=[{"type": "click", "selector": "button"}]
    ) as outcomes:
        assert (await anext(outcomes)).error.status == 503
    assert len(site.requests("/pay")) == 1


async def test_a_rate_limited_host_does_not_hold_up_a_batch(fetcher, site, other_site):
    site.add("/", status(429, 100))
    healthy = [f"{other_site.add('/', PROSE)}?{n}" for n in range(10)]
    async with fetcher.fetch_many([f"{site.url}/?{n}" for n in range(20)] + healthy) as outcomes:
        assert sorted([(await anext(outcomes)).url for _ in healthy]) == healthy
    assert len(site.seen) <= fetcher.settings.concurrency


@pytest.mark.parametrize(
    ("second", "kept"),
    [(app("One"), "One two"), (app("One two three"), "One two three"), (None, "One two")],
    ids=["shorter", "longer", "error"],
)
async def test_the_better_of_two_tries_is_kept(fetcher, site, second, kept):
    answers = iter([app("One two"), second])
    site.add("/", lambda it: it.reply(body) if (body := next(answers)) else it.reply(status=500))
    async with fetcher.fetch_many([site.url]) as outcomes:
        assert (await anext(outcomes)).result.content.strip() == kept
    assert len(site.requests("/")) == 2


async def test_a_partial_result_is_kept_if_its_site_has_asked_for_a_long_pause(fetcher, site):
    site.add("/busy", status(429, 3600))
    answer = threading.Event()
    site.add("/", lambda it: answer.wait(30) and it.reply(app("One two")))
    async with fetcher.session() as session, session.fetch_many([site.url]) as outcomes:
        outcome = asyncio.ensure_future(anext(outcomes))
        await eventually(lambda: site.seen)
        with fails("HTTP_STATUS"):
            await session.fetch(f"{site.url}/busy")
        answer.set()
        assert "One two" in (await outcome).result.content
