import gzip
import socket
import struct

import httpx2
import psutil
import pytest
from checks import codes, eventually, fails, has_prose
from sites import PROSE, Site

from browserfetch import Fetcher, Policy, Settings
from browserfetch.network.own_client import check_own_client


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.close_connection = True
    handler.connection.close()
    handler.rfile.close()


@pytest.fixture
async def small(policy):
    async with Fetcher(policy, Settings(max_bytes=10_000)) as fetcher:
        yield fetcher


async def test_loopback_is_refused_by_default(site):
    async with Fetcher() as fetcher:
        for url in (site.url, f"localhost:{site.port}", f"http://2130706433:{site.port}"):
            with fails("POLICY_DENIED", "allow_private"):
                await fetcher.fetch(url)
    assert site.connections == 0


async def test_every_redirect_hop_is_judged(fetcher, site, refused_site):
    for target in (refused_site.url, "file:///etc/passwd"):
        with fails("POLICY_DENIED"):
            await fetcher.fetch(f"{site.url}/redirect?to=/redirect?to={target}")
    assert refused_site.connections == 0


async def test_a_redirect_loop_ends(fetcher, site):
    with fails("TOO_MANY_REDIRECTS"):
        await fetcher.fetch(site.add("/loop", status=302, headers={"Location": "/loop"}))


async def test_a_cookie_set_on_a_redirect_is_sent_on(fetcher, site):
    site.add("/page", PROSE)
    url = site.add("/", status=302, headers={"Location": "/page", "Set-Cookie": "pass=ZÃ¼rich"})
    page = await fetcher.fetch(url)
    assert (page.url, page.requested_url) == (f"{site.url}/page", url)
    assert site.requests("/page")[0].headers["Cookie"] == "pass=ZÃ¼rich"


async def test_a_desktop_browser_user_agent_is_sent_and_can_be_set(fetcher, policy, site):
    await fetcher.fetch(site.add("/", PROSE))
    async with Fetcher(policy, Settings(user_agent="Mine/1", locale="fr-FR")) as own:
        await own.fetch(site.url)
    first, second = (each.headers for each in site.seen)
    assert "Chrome/" in first["User-Agent"] and "Headless" not in first["User-Agent"]
    assert (second["User-Agent"], second["Accept-Language"]) == ("Mine/1", "fr-FR,fr;q=0.9")


async def test_a_declared_length_past_the_cap_is_refused_before_the_body(small, site):
    def head_only(handler):
        handler.start(headers={"Content-Length": 10_001})
        site.closing.wait()

    with fails("TOO_LARGE", "max_bytes"):
        await small.fetch(site.add("/", head_only))


@pytest.mark.parametrize("start", [b"<p>", b"\x89PNG\r\n\x1a\n"])
async def test_the_cap_holds_while_streaming(small, site, start):
    def endless(handler):
        handler.start(None)
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x" * 1000)

    with fails("TOO_LARGE"):
        await small.fetch(site.add("/", endless))


async def test_the_cap_counts_decoded_bytes_and_a_redirect_body_is_not_read(small, site):
    bomb, packed = gzip.compress(b"0" * 5_000_000), {"Content-Encoding": "gzip"}
    with fails("TOO_LARGE"):
        await small.fetch(site.add("/bomb", bomb, headers=packed))
    site.add("/page", PROSE)
    moved = site.add("/moved", bomb, status=302, headers=packed | {"Location": "/page"})
    assert has_prose(await small.fetch(moved))


async def test_truncate_cuts_text_with_a_warning_and_never_an_image(small, site):
    page = await small.fetch(site.add("/text", "word " * 5000, "text/plain"), truncate=True)
    assert (page.content, codes(page)) == ("word " * 2000, ["TRUNCATED"])
    page = await small.fetch(site.add("/html", PROSE * 100), truncate=True)
    assert has_prose(page) and codes(page) == ["TRUNCATED"]
    with fails("TOO_LARGE"):
        await small.fetch(site.add("/png", b"\x89PNG\r\n\x1a\n" + bytes(20_000)), truncate=True)


async def test_a_body_that_breaks_off_is_no_success(fetcher, site):
    def short(handler):
        handler.start(headers={"Content-Length": 100_000})
        handler.wfile.write(PROSE.encode())
        handler.close_connection = True

    def unframed(handler):
        handler.start()
        handler.wfile.write(PROSE.encode())
        site.closing.wait(0.2)
        reset(handler)

    for name, answer in {"/short": short, "/unframed": unframed}.items():
        with fails("CONNECTION_FAILED"):
            await fetcher.fetch(site.add(name, answer))


async def test_a_refresh_header_is_followed_and_judged(fetcher, site, refused_site):
    def stub(path, target):
        return site.add(path, "Moving", headers={"Refresh": f"0; url={target}"})

    assert has_prose(await fetcher.fetch(stub("/old", site.add("/new", PROSE)), render="never"))
    with fails("POLICY_DENIED"):
        await fetcher.fetch(stub("/out", refused_site.url), render="never")
    assert refused_site.connections == 0


async def test_dripped_bytes_end_at_the_deadline(fetcher, site):
    def drip(handler):
        handler.start()
        while not site.closing.wait(0.05):
            handler.wfile.write(b"x")

    with fails("TIMEOUT", "waiting for the server"):
        await fetcher.fetch(site.add("/", drip), timeout=0.5)


async def test_failures_to_connect_have_their_own_codes(policy, site):
    def resolver(host):
        raise socket.gaierror

    with Site() as gone:
        pass
    async with Fetcher(policy, resolver=resolver) as fetcher:
        with fails("DNS_FAILED", "nowhere.test"):
            await fetcher.fetch("nowhere.test")
        with fails("CONNECTION_FAILED", "refused the connection"):
            await fetcher.fetch(gone.url)
        with fails("TLS_FAILED", "http://"):
            await fetcher.fetch(site.url.replace("http:", "https:"))


async def test_ipv6_works_and_falls_back_to_ipv4(site):
    async def resolver(host):
        return ["::1", "127.0.0.1"]

    site.add("/", PROSE)
    async with Fetcher(Policy(allow_private=True), resolver=resolver) as fetcher:
        assert has_prose(await fetcher.fetch(f"http://both.test:{site.port}/"))
        try:
            six = Site("::1")
        except OSError:
            pytest.skip("This machine has no IPv6 loopback.")
        with six:
            assert has_prose(await fetcher.fetch(six.add("/", PROSE), cookies={"a": "b"}))
            assert six.seen[0].headers["Cookie"] == "a=b"


async def test_proxy_variables_do_not_take_a_fetch_round_the_guard(
    monkeypatch, policy, site, refused_site
):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, refused_site.url)
    async with Fetcher(policy) as fetcher:
        assert has_prose(await fetcher.fetch(site.add("/", PROSE)))
    assert refused_site.connections == 0


async def test_a_client_that_is_passed_in_does_the_plain_route():
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, html=PROSE))
    async with httpx2.AsyncClient(transport=transport) as client:
        async with Fetcher(http_client=client) as fetcher:
            assert has_prose(await fetcher.fetch("https://docs.test/"))
            with fails("POLICY_DENIED"):
                await fetcher.fetch("http://10.0.0.1/")
        assert not client.is_closed


async def test_what_a_passed_client_sends_by_default_stays_with_the_origin(
    policy, site, other_site
):
    async with httpx2.AsyncClient(
        headers={"X-Key": "k"}, auth=("ada", "pw"), trust_env=False
    ) as client:
        url = f"{site.url}/redirect?to={other_site.add('/', PROSE)}"
        await Fetcher(policy, http_client=client).fetch(url)
    sent = [
        (each.headers["X-Key"], each.headers["Authorization"])
        for each in site.seen + other_site.seen
    ]
    assert sent == [("k", "Basic YWRhOnB3"), (None, None)]


async def test_a_failed_handshake_leaves_no_socket_open(policy, site):
    def ours():
        found = psutil.Process().net_connections()
        return [each for each in found if each.raddr and each.raddr.port == site.port]

    async with Fetcher(policy) as fetcher:
        with fails("TLS_FAILED") as kept:  # Its traceback keeps any forgotten socket alive.
            await fetcher.fetch(site.url.replace("http:", "https:"))
        await eventually(lambda: not ours())
    assert kept.value.__cause__


def test_a_client_of_another_kind_is_refused_by_name():
    look_alike = type("AsyncClient", (), {"__module__": "httpx"})
    with fails("INVALID_OPTION", "httpx2.AsyncClient, and this is httpx.AsyncClient"):
        check_own_client(look_alike())
    with httpx2.Client() as blocking, fails("INVALID_OPTION", "this is httpx2.Client"):
        check_own_client(blocking)
    check_own_client(httpx2.AsyncClient())
