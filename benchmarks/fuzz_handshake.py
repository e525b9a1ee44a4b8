"""Sends the guard mutated SOCKS5 handshakes. Its dialer records and connects nowhere."""

import argparse
import asyncio
import json
import logging
import random
import time
from contextlib import closing, suppress
from ipaddress import ip_address

from browserfetch import Policy
from browserfetch.network import socks
from browserfetch.network.gate import Gate
from browserfetch.network.permit import Network, Permit
from browserfetch.policy.addresses import classify
from browserfetch.policy.rules import Rules
from browserfetch.policy.urls import parse

HOSTS = [
    "a.test",
    "10.0.0.1",
    "::1",
    "::ffff:7f00:1",
    "0x7f.1",
    "xn--a.test",
    "8.8.8.8",
    "fe80::1%a",
]


def mutated(chance: random.Random) -> bytes:
    request = socks.message(socks.CONNECT, chance.choice(HOSTS), chance.randrange(65536))
    data = bytearray(b"\x05\x01\x00" + request)
    for _ in range(chance.randrange(4)):
        at = chance.randrange(len(data) + 1)
        new = chance.choice(
            [chance.randbytes(chance.randrange(3)), *(b"%c" % c for c in b"\0.[]%:@")]
        )
        data[at : at + chance.randrange(3)] = new
    return bytes(data)


async def main(seconds: float, seed: int) -> bool:
    chance, faults, cases, dialled = random.Random(seed), [], 0, 0

    async def dialer(host: str, port: int):
        nonlocal dialled
        dialled += 1
        if classify(ip_address(host)):
            faults.append(f"dialled {host}")
        raise ConnectionRefusedError

    # A tunnel's task logs any exception that it did not handle.
    logger = logging.getLogger("browserfetch.support.tasks")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(lambda record: faults.append(record.getMessage()))
    network = Network(Rules(Policy()), lambda _: ["10.0.0.1"], dialer)
    end = time.monotonic() + seconds
    with closing(Gate()) as gate:
        await gate.open()
        while time.monotonic() < end and not faults:
            gate.permit, data = Permit(network, parse("http://a.test/")), mutated(chance)
            reader, writer = await asyncio.open_connection("127.0.0.1", gate.port)
            with closing(writer), suppress(OSError):
                writer.write(data)
                writer.write_eof()
                await reader.read()
            cases += 1
            await asyncio.sleep(0.002)  # Leaves the system time to free its ports.
    print(
        json.dumps({"cases": cases, "dialled": dialled, "faults": faults and [*faults, data.hex()]})
    )
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=1)
    raise SystemExit(not asyncio.run(main(**vars(parser.parse_args()))))
