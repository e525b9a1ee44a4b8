import asyncio
import socket
import struct
from contextlib import asynccontextmanager, closing, suppress

import psutil
import pytest
from clients import fetches
from hypothesis import given, settings
from hypothesis import strategies as st
from proxies import PUBLIC

from browserfetch import Policy
from browserfetch.network import socks
from browserfetch.network.dial import dial_first
from browserfetch.network.gate import Gate
from browserfetch.network.permit import Network, Permit
from browserfetch.policy.rules import Rules
from browserfetch.policy.urls import parse

GREETING = b"\x05\x01\x00"


@asynccontextmanager
async def recording_gate(policy=None, resolver=lambda _: [PUBLIC], requested="http://a.test/"):
    """A gate whose dialer connects nowhere, and notes where it would have."""
    dialled = []

    async def dialer(host, port):
        dialled.append((host, port))
        raise ConnectionRefusedError

    network = Network(Rules(policy or Policy()), resolver, dialer)
    with closing(Gate(Permit(network, parse(requested)))) as gate:
        await gate.open()
        yield gate, dialled


async def exchange(gate, data):
    reader, writer = await asyncio.open_connection("127.0.0.1", gate.port)
    with closing(writer), suppress(OSError):
        writer.write(data)
        writer.write_eof()
        return await reader.read()
    return b""


async def connect(gate, host, port=80, command=socks.CONNECT):
    return (await exchange(gate, GREETING + socks.message(command, host, port)))[3]


@pytest.mark.parametrize(
    "host", ["169.254.169.254", "10.0.0.1", "::1", "::ffff:127.0.0.1", "2130706433", "0x7f.1", "0"]
)
async def test_a_refused_address_is_never_dialled(host):
    async with recording_gate() as (gate, dialled):
        assert await connect(gate, host) == socks.NOT_ALLOWED
    assert dialled == []


async def test_a_name_is_resolved_once_and_dialled_by_that_answer():
    answers = iter([[PUBLIC], ["127.0.0.1"]])
    async with recording_gate(resolver=lambda _: next(answers)) as (gate, dialled):
        await connect(gate, "a.test")
        await connect(gate, "A.test", 443)
    assert dialled == [(PUBLIC, 80), (PUBLIC, 443)]


async def test_only_the_public_answers_of_a_name_are_dialled():
    async with recording_gate(resolver=lambda _: ["10.0.0.1", PUBLIC]) as (gate, dialled):
        await connect(gate, "a.test")
    assert dialled == [(PUBLIC, 80)]


async def test_host_rules_hold_at_the_gate_before_any_lookup():
    looked_up = []
    async with recording_gate(Policy(deny_hosts=["*.bad.test"]), looked_up.append) as (
        gate,
        dialled,
    ):
        assert await connect(gate, "x.bad.test") == socks.NOT_ALLOWED
    assert looked_up == dialled == []


async def test_the_gate_does_not_dial_a_gate_or_bind_or_relay_udp():
    async with recording_gate(Policy(allow_private=True), requested="http://127.0.0.1/") as found:
        gate, dialled = found
        assert await connect(gate, "127.0.0.1", gate.port) == socks.NOT_ALLOWED
        assert await connect(gate, PUBLIC, command=2) == socks.NOT_ALLOWED
        assert await connect(gate, PUBLIC, command=3) == socks.NOT_ALLOWED
    assert dialled == []


async def test_without_a_permit_nothing_connects():
    async with recording_gate() as (gate, dialled):
        gate.permit = None
        assert await exchange(gate, GREETING + socks.message(socks.CONNECT, PUBLIC, 80)) == b""
    assert dialled == []


@settings(derandomize=True, deadline=None, max_examples=200)
@given(start=st.sampled_from([b"", GREETING, GREETING + b"\x05\x01\x00\x03"]), rest=st.binary())
async def test_no_bytes_break_the_handshake_or_reach_a_private_address(start, rest):
    async with recording_gate(resolver=lambda _: ["10.0.0.1"]) as (gate, dialled):
        await exchange(gate, start + rest)
        assert await connect(gate, "10.0.0.1") == socks.NOT_ALLOWED
    assert not [host for host, _ in dialled if host.startswith(("10.", "127."))]


@settings(derandomize=True, deadline=None)
@given(
    host=st.ip_addresses().map(str) | st.from_regex(r"[a-z]{1,60}\.test", fullmatch=True),
    port=st.integers(0, 65535),
)
async def test_a_message_reads_back_as_it_was_written(host, port):
    reader = asyncio.StreamReader()
    reader.feed_data(socks.message(socks.CONNECT, host, port))
    assert await socks.read_message(reader.readexactly) == (socks.CONNECT, host, port)


async def test_an_ipv6_address_that_never_answers_gives_way_to_ipv4():
    tried = []

    async def dialer(host, port):
        tried.append(host)
        if ":" in host:
            await asyncio.Event().wait()
        return "streams"

    assert await dial_first(dialer, ["2606::1", "2606::2", PUBLIC], 80) == (PUBLIC, "streams")
    assert tried == ["2606::1", PUBLIC]


@asynccontextmanager
async def tunnel(session, page, address="127.0.0.1"):
    """The gate and both ends of a connection through it, which `page` has opened."""
    accepted = asyncio.Queue()
    server = await asyncio.start_server(lambda *ends: accepted.put_nowait(ends), "127.0.0.1")
    with closing(server), closing(Gate(session.permit(page))) as gate:
        await gate.open()
        browser = await asyncio.open_connection("127.0.0.1", gate.port)
        port = server.sockets[0].getsockname()[1]
        browser[1].write(GREETING + socks.message(socks.CONNECT, address, port) + b"early")
        await browser[0].readexactly(12)
        site = await accepted.get()
        with closing(browser[1]), closing(site[1]):
            assert await site[0].readexactly(5) == b"early"
            yield gate, browser, site


@pytest.mark.parametrize(
    ("address", "next_page", "passes"),
    [
        ("127.0.0.1", "http://127.0.0.1/", True),
        ("127.0.0.1", f"http://{PUBLIC}/", False),
        ("127.0.0.1", None, False),
        (PUBLIC, f"http://{PUBLIC}/", True),
    ],
)
async def test_an_open_tunnel_is_judged_by_the_gates_next_permit(address, next_page, passes):
    async with fetches() as session, tunnel(session, "http://127.0.0.1/", address) as found:
        gate, browser, site = found
        gate.permit = next_page and session.permit(next_page)
        if gate.permit:
            await gate.permit.reach()
        browser[1].write(b"request")
        got = b""
        with suppress(ConnectionResetError):
            got = await site[0].read(100)
        assert got == (b"request" if passes else b"")


async def test_a_slow_reader_holds_the_server_back_and_gets_every_byte():
    body = bytes(range(256)) * 256 * 1024
    async with fetches() as session, tunnel(session, "http://127.0.0.1/") as (gate, browser, site):
        site[1].write(body)
        site[1].close()
        await asyncio.sleep(0.5)
        assert site[1].transport.get_write_buffer_size() > 0
        assert await browser[0].read() == body
        assert gate.permit.hangups.total() == 1


@pytest.mark.parametrize("cause", ["reset", "limit"])
async def test_a_broken_transfer_reaches_the_browser_as_a_reset(cause):
    async with (
        fetches(max_transfer=100) as session,
        tunnel(session, "http://127.0.0.1/") as (_, browser, site),
    ):
        if cause == "reset":
            linger = struct.pack("ii", 1, 0)
            site[1].get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            site[1].transport.abort()
        else:
            site[1].write(bytes(200))
        with pytest.raises(ConnectionResetError):
            await browser[0].read()


async def test_small_writes_to_the_browser_are_not_held_back():
    async with fetches() as session, tunnel(session, "http://127.0.0.1/") as (gate, _, _):
        found = psutil.Process().net_connections()
        [accepted] = [each for each in found if each.raddr and each.laddr.port == gate.port]
        with socket.fromfd(accepted.fd, socket.AF_INET, socket.SOCK_STREAM) as copy:
            assert copy.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


async def test_a_fault_while_connecting_is_logged_and_known_to_the_fetch(caplog):
    async with recording_gate(resolver=lambda _: 1 / 0) as (gate, dialled):
        assert await connect(gate, "a.test") == socks.UNREACHABLE
        assert gate.permit.failures["a.test", 80].code == "INTERNAL"
    assert "ZeroDivisionError" in caplog.text and dialled == []
