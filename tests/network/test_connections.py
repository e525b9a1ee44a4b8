import asyncio
from dataclasses import replace

import anyio
import psutil
import pytest
from checks import eventually, fails
from clients import fetches
from proxies import PUBLIC

from browserfetch.network.client import MAX_REQUESTS_AT_ONCE
from browserfetch.network.connections import MAX_IDLE
from browserfetch.network.download import ConnectionDropped
from browserfetch.network.gate import Gate
from browserfetch.network.permit import Permit
from browserfetch.network.proxies import Upstream
from browserfetch.policy.rules import Reach
from browserfetch.policy.urls import parse


def open_to(site):
    found = psutil.Process().net_connections()
    return sum(bool(each.raddr) and each.raddr.port == site.port for each in found)


async def test_one_connection_serves_many_fetches_and_their_redirects(site):
    site.add("/page", "text")
    moved = site.add("/moved", "Moved", status=301, headers={"Location": "/page"})
    async with fetches() as session:
        for _ in range(3):
            assert (await session.get(moved)).body == b"text"
        assert (site.connections, open_to(site)) == (1, 1)
    await eventually(lambda: open_to(site) == 0)


async def test_a_public_page_cannot_use_the_connection_of_a_private_one(site):
    async with fetches() as session:
        session.names["public.test"] = [PUBLIC]
        await session.get(site.add("/", "secret"))
        with fails("POLICY_DENIED"):
            await session.get(site.url, page="http://public.test/")
    assert len(site.seen) == 1


async def test_a_connection_is_reused_only_for_an_address_that_the_permit_would_dial(site):
    url = f"http://docs.test:{site.port}/echo"
    async with fetches() as session:
        for answer in (["10.0.0.1"], ["10.0.0.1", PUBLIC], [PUBLIC], ["10.0.0.1"]):
            session.names["docs.test"] = answer
            await session.get(url)
        assert session.dialled == ["10.0.0.1", PUBLIC]
        session.names["docs.test"] = ["192.168.0.1"]
        with fails("POLICY_DENIED"):
            await session.get(url)
    assert len(site.seen) == 4


async def test_a_private_address_of_a_name_closes_when_the_page_turns_public(site):
    async with fetches() as session:
        session.names |= {"both.test": ["10.0.0.1", PUBLIC], "public.test": [PUBLIC]}
        permit = session.permit(site.url)
        route, streams = await permit.connect("both.test", site.port)
        streams.writer.close()
        await permit.enter(parse("http://public.test/"))
        assert (route.address, await permit.judge("both.test", site.port)) == ("10.0.0.1", [PUBLIC])
        with fails("POLICY_DENIED"):
            permit.count(route, 1)


async def test_bytes_count_against_the_fetch_that_moves_them(site):
    async with fetches(max_transfer=10_000) as session:
        for _ in range(3):
            await session.get(site.add("/small", "x" * 6000))
        with fails("TOO_LARGE", "transferred"):
            await session.get(site.add("/large", "x" * 12_000))
    assert site.connections == 1


@pytest.mark.parametrize(("said", "requests"), [(b"", 3), (b"HTTP/1.1 2", 2)])
async def test_only_a_kept_connection_that_ends_without_a_byte_is_tried_again(site, said, requests):
    def second_fails(handler):
        if len(site.seen) == 2:
            handler.wfile.write(said)
            handler.close_connection = True
        else:
            handler.reply("text")

    async with fetches() as session:
        await session.get(site.add("/", second_fails))
        if said:
            with pytest.raises(ConnectionDropped):
                await session.get(site.url)
        else:
            assert (await session.get(site.url)).body == b"text"
    assert len(site.seen) == requests


async def test_a_new_connection_that_drops_is_not_tried_again(site):
    async with fetches() as session:
        with pytest.raises(ConnectionDropped):
            await session.get(site.add("/", lambda it: setattr(it, "close_connection", True)))
    assert len(site.seen) == 1


async def test_what_a_server_sends_unasked_is_not_the_next_response(site):
    def then_more(handler):
        handler.reply("first")
        site.wait_for("/echo")
        handler.reply("unasked", status=408)

    async with fetches() as session, fetches() as other:
        await session.get(site.add("/", then_more))
        await other.get(f"{site.url}/echo")
        await eventually(lambda: open_to(site) == 1)
        assert (await session.get(site.add("/next", "next"))).body == b"next"


async def test_a_response_that_was_left_half_read_takes_its_connection_with_it(site):
    def stalls(handler):
        handler.start(headers={"Content-Length": 100})
        handler.wfile.write(b"x" * 50)
        site.closing.wait()

    async with fetches() as session:
        assert (await session.get(site.add("/", stalls), limit=10, truncate=True)).truncated
        with anyio.move_on_after(0.2):
            await session.get(site.url)
        await eventually(lambda: open_to(site) == 0)


async def test_idle_connections_are_bounded(site):
    count = MAX_IDLE + 8
    url = site.add("/", lambda it: (site.wait_for("/", count), it.reply("text")))
    async with fetches() as session:
        await asyncio.gather(*(session.get(url) for _ in range(count)))
        await eventually(lambda: open_to(site) == MAX_IDLE)


async def test_a_failed_lookup_does_not_cost_a_site_its_reach_for_the_session():
    async with fetches() as session:
        earned, url = {}, parse("http://inside.test/")
        assert await Permit(session.network, url, earned).reach() is Reach.PUBLIC
        session.names["inside.test"] = ["10.0.0.1"]
        assert await Permit(session.network, url, earned).reach() is Reach.PRIVATE


async def test_a_public_name_that_a_private_page_led_to_cannot_turn_private():
    """A crawl goes on to ask for that name itself."""
    async with fetches() as session:
        earned, led_to = {}, parse("http://turns.test/")
        session.names["turns.test"] = [PUBLIC]
        await Permit(session.network, parse("http://10.0.0.1/"), earned).enter(led_to)
        session.names["turns.test"] = ["10.0.0.2"]
        with fails("POLICY_DENIED"):
            await Permit(session.network, led_to, earned).judge(led_to.host, 80)


@pytest.mark.parametrize("through_proxy", [False, True])
async def test_want_of_descriptors_is_busy_and_no_fault_of_the_site(site, through_proxy):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    async with fetches() as session:
        dialer = Upstream(site.url) if through_proxy else session.dial
        permit = Permit(replace(session.network, dialer=dialer), parse(site.url))
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))  # The standard streams.
        try:
            attempts = permit.connect(site.host, site.port), Gate().open()
            errors = await asyncio.gather(*attempts, return_exceptions=True)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [each.code for each in errors] == ["BUSY", "BUSY"]


async def test_a_second_answer_to_one_request_is_not_the_next_response(site):
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\ntwice"
    async with fetches() as session:
        await session.get(site.add("/", lambda it: it.wfile.write(answer * 2)))
        assert (await session.get(site.add("/next", "next"))).body == b"next"


async def test_one_fetch_has_a_bounded_number_of_connections_open(site):
    url = parse(f"{site.url}/echo")
    async with fetches() as session:
        client = session.client(session.permit(site.url))
        await asyncio.gather(*(client.get(url) for _ in range(2 * MAX_REQUESTS_AT_ONCE)))
    assert site.connections <= MAX_REQUESTS_AT_ONCE < len(site.seen)


@pytest.mark.parametrize("status", [408, 421])
async def test_an_answer_about_a_kept_connection_is_asked_for_on_a_new_one(site, status):
    statuses = iter([200, status, 200])
    url = site.add("/", lambda it: it.reply("Hello", status=next(statuses)))
    async with fetches() as session:
        assert [(await session.get(url)).status for _ in range(2)] == [200, 200]
    assert site.connections == 2
