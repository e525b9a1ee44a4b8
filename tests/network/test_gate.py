import asyncio
from contextlib import asynccontextmanager, closing, suppress

import pytest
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
