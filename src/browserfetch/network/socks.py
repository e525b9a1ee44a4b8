"""The SOCKS5 wire format (RFC 1928), as far as CONNECT needs it. No I/O."""

from collections.abc import Awaitable, Callable
from ipaddress import ip_address

from browserfetch.policy.addresses import as_address

Read = Callable[[int], Awaitable[bytes]]

VERSION, CONNECT = 5, 1
NO_AUTH, PASSWORD = 0, 2
SUCCEEDED, NOT_ALLOWED, UNREACHABLE = 0, 2, 4
_IPV4, _NAME, _IPV6 = 1, 3, 4


class ProtocolError(Exception):
    """The other side does not speak SOCKS5."""


async def read_greeting(read: Read) -> None:
    version, count = await read(2)
    if version != VERSION or NO_AUTH not in await read(count):
        raise ProtocolError


async def read_message(read: Read) -> tuple[int, str, int]:
    """A request or a reply, which share one layout: its command or status, host and port."""
    version, code, _, kind = await read(4)
    if version != VERSION or kind not in (_IPV4, _NAME, _IPV6):
        raise ProtocolError
    if kind == _NAME:
        name = await read((await read(1))[0])
        if not name.isascii():
            raise ProtocolError
        host = name.decode()
    else:
        host = str(ip_address(await read(4 if kind == _IPV4 else 16)))
    return code, host, int.from_bytes(await read(2))


def message(code: int, host: str = "0.0.0.0", port: int = 0) -> bytes:
    if address := as_address(host):
        place = bytes([_IPV4 if address.version == 4 else _IPV6]) + address.packed
    else:
        place = bytes([_NAME, len(host)]) + host.encode()
    return bytes([VERSION, code, 0]) + place + port.to_bytes(2)
