"""One entry of a policy's list: a name, wildcard, address or network, with an optional port."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network

from browserfetch.errors import FetchError
from browserfetch.policy.addresses import Address, as_address, unwrap
from browserfetch.policy.urls import canonical_host, parse

_WITH_PORT = re.compile(r"(\[.*\]|[^:]*|.*/\d+):(\d{1,5})")


@dataclass(frozen=True)
class Pattern:
    port: int | None
    name: re.Pattern[str] | None = None
    network: IPv4Network | IPv6Network | None = None

    def matches_host(self, host: str, port: int) -> bool:
        if address := as_address(host):
            return self.matches_address(address, port)
        named = self.name is not None and self.name.fullmatch(host.rstrip(".")) is not None
        return named and self.port in (None, port)

    def matches_address(self, address: Address, port: int) -> bool:
        inside = self.network is not None and unwrap(address) in self.network
        return inside and self.port in (None, port)

    @property
    def is_one_address(self) -> bool:
        return self.network is not None and self.network.num_addresses == 1


@lru_cache(maxsize=4096)
def compile_pattern(entry: str) -> Pattern:
    """Raises ValueError for an entry that could never match."""
    try:
        return _compile(entry)
    except FetchError:
        raise ValueError(f"{entry!r} is not a host name, address or network") from None


def _compile(entry: str) -> Pattern:
    host, port = entry.rstrip("/"), None
    if "://" in entry:
        url = parse(entry)
        if url.href != f"{url.origin}/":
            raise ValueError(f"{entry!r} has a path, and rules cover whole hosts")
        host, port = url.host, url.port if url.origin.endswith(f":{url.port}") else None
    elif found := _WITH_PORT.fullmatch(host):
        host, port = found[1], int(found[2])
    if port is not None and not 0 < port < 65536:
        raise ValueError(f"{entry!r} has no valid port")
    with suppress(ValueError):
        return Pattern(port, network=ip_network(re.sub(r"[\[\]]", "", host), strict=False))
    # A leading dot is how NO_PROXY and cookies say "this name and all under it".
    under = r"(?:[^.]+\.)*" if host.startswith(".") else ""
    host = canonical_host(host.strip("."))
    if address := as_address(host):
        return Pattern(port, network=ip_network(address))
    labels = host.split(".")
    if any("*" in label and label != "*" for label in labels):
        raise ValueError(f"in {entry!r}, * must stand for a whole label, as in *.example.com")
    parts = [r"[^.]+" if label == "*" else re.escape(label) for label in labels]
    if labels[0] == "*":
        under = r"(?:[^.]*\.)*"
    return Pattern(port, name=re.compile(under + r"\.".join(parts)))
