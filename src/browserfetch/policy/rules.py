"""The operator's policy, and its verdicts for one fetch."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

from pydantic import Field, field_validator

from browserfetch.errors import PolicyDenied
from browserfetch.policy.addresses import FAKE_IP, METADATA, Address, as_address, classify
from browserfetch.policy.patterns import Pattern, compile_pattern
from browserfetch.settings import FromEnvironment

_SWITCHES = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
    ["0", "false", "no", "off"], False
)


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
