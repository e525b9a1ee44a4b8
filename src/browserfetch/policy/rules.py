"""The operator's policy, the patterns in its lists, and its verdicts for one fetch."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

from pydantic import Field, field_validator

from browserfetch.errors import FetchError, PolicyDenied
from browserfetch.policy.addresses import FAKE_IP, METADATA, Address, as_address, classify, unwrap
from browserfetch.policy.urls import canonical_host, parse
from browserfetch.settings import FromEnvironment
from browserfetch.support.patterns import regex

_WITH_PORT = regex(r"(\[.*\]|[^:]*|.*/\d+):(\d{1,5})")

_SWITCHES = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
    ["0", "false", "no", "off"], False
)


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


class Policy(FromEnvironment):
    """Which hosts may be reached. By default, every public one and nothing else."""

    allow_private: bool | tuple[str, ...] = Field(
        default=False, description="Private names, addresses or networks to allow, or true for all."
    )
    allow_hosts: tuple[str, ...] | None = Field(default=None, description="Reach only these hosts.")
    deny_hosts: tuple[str, ...] = Field(default=(), description="Never reach these hosts.")

    @field_validator("allow_private", "allow_hosts", "deny_hosts", mode="before")
    @classmethod
    def _entries(cls, value: Any, info: Any) -> Any:
        if isinstance(value, str):
            if info.field_name == "allow_private" and value.strip().lower() in _SWITCHES:
                return _SWITCHES[value.strip().lower()]
            value = [re.sub(r"""^\s*\[\s*(?=["'\]])|(?<=["'\[])\s*\]\s*$""", "", value)]
        if not isinstance(value, Iterable):
            return value
        words = (word for each in value for word in re.split(r"""[\s,;"']+""", str(each)))
        entries = tuple(word for word in words if word.strip("[]"))
        for entry in entries:
            compile_pattern(entry)
        return entries


class Reach(IntEnum):
    """How much of `allow_private` a fetch has earned, by what its requested URL is."""

    PUBLIC = auto()
    FAKE_IP = auto()
    """A public site seen through fake-IP DNS, which must not gain the other exceptions."""
    PRIVATE = auto()


@dataclass(frozen=True)
class Rules:
    policy: Policy

    def check_host(self, host: str, port: int) -> None:
        """Applies the host lists, which need no address."""
        if _lists(self.policy.deny_hosts, host, port):
            raise _listed_as_denied(host)
        allowed = self.policy.allow_hosts
        if allowed is not None and not _lists(allowed, host, port):
            raise PolicyDenied(
                f"{host} is not in allow_hosts. Add it to allow_hosts "
                "(--allow-host, BROWSERFETCH_ALLOW_HOSTS) to reach it."
            )

    def reach_of(self, host: str, port: int, addresses: Sequence[Address]) -> Reach:
        """The reach of a fetch whose requested host has these addresses."""
        kinds = {classify(address) for address in addresses}
        if any(each.name and each.matches_host(host, port) for each in self._exceptions):
            return Reach.PRIVATE
        # A name with a public answer may serve anyone's page, whatever else it resolves to.
        if None in kinds or not any(self._excepted(host, port, each) for each in addresses):
            return Reach.PUBLIC
        return Reach.FAKE_IP if FAKE_IP in kinds else Reach.PRIVATE

    def admit(
        self, host: str, port: int, addresses: Sequence[Address], reach: Reach
    ) -> list[Address]:
        """Those of a host's addresses that may be dialled. Raises if there is none."""
        denied = _patterns(self.policy.deny_hosts)
        if any(each.matches_address(address, port) for each in denied for address in addresses):
            raise _listed_as_denied(host)
        admitted = [each for each in addresses if self._admits(host, port, each, reach)]
        if not admitted:
            raise PolicyDenied(self._refusal(host, port, addresses[0]))
        return admitted

    @property
    def _exceptions(self) -> list[Pattern]:
        allowed = self.policy.allow_private
        return [] if isinstance(allowed, bool) else _patterns(allowed)

    def _admits(self, host: str, port: int, address: Address, reach: Reach) -> bool:
        kind = classify(address)
        earned = reach is Reach.PRIVATE or (reach is Reach.FAKE_IP and kind == FAKE_IP)
        return kind is None or (earned and self._excepted(host, port, address))

    def _excepted(self, host: str, port: int, address: Address) -> bool:
        if classify(address) == METADATA:
            exact = (each for each in self._exceptions if each.is_one_address)
            return any(each.matches_address(address, port) for each in exact)
        return self.policy.allow_private is True or any(
            each.matches_host(host, port) or each.matches_address(address, port)
            for each in self._exceptions
        )

    def _refusal(self, host: str, port: int, address: Address) -> str:
        """Names the host and never what it resolved to, which would map the network."""
        kind = classify(address)
        place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        what = f"{host} {'is' if as_address(host) else 'resolves to'} a non-public address ({kind})"
        setting = "allow_private (--allow-private, BROWSERFETCH_ALLOW_PRIVATE)"
        if self._excepted(host, port, address):
            return (
                f"{what}. allow_private covers it only when the requested URL is private too, "
                "so ask for it directly."
            )
        if kind == METADATA:
            return f"{what}. It stays refused unless {setting} lists that exact address."
        if kind == FAKE_IP:
            return (
                f"{what}. A VPN or proxy client with fake-IP DNS answers every name that way: "
                f"if you use one, add 198.18.0.0/15 to {setting}."
            )
        return f"{what}. To reach it, add {place} to {setting}."


def _patterns(entries: Iterable[str]) -> list[Pattern]:
    return [compile_pattern(entry) for entry in entries]


def _lists(entries: Sequence[str], host: str, port: int) -> bool:
    return "*" in entries or any(each.matches_host(host, port) for each in _patterns(entries))


def _listed_as_denied(host: str) -> PolicyDenied:
    return PolicyDenied(
        f"{host} is in deny_hosts. Take it out of deny_hosts "
        "(--deny-host, BROWSERFETCH_DENY_HOSTS) to reach it."
    )
