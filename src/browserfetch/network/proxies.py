"""Which proxy a connection goes through: that of the settings, or else one of the environment.

The variables are read as curl and httpx read them, but for one thing: this machine is always
reached directly, since `localhost` at a proxy is another machine than the one that was allowed.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network

from browserfetch.network.upstream import Upstream
from browserfetch.policy.addresses import as_address
from browserfetch.policy.urls import is_loopback
from browserfetch.settings import Settings


class Proxies:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        address = settings.proxy.get_secret_value() if settings.proxy else ""
        self._own = Upstream(address, settings) if address else None
        self._variables: dict[str, tuple[str, str]] = {}
        """By the prefix of its name, each variable's name and value."""
        for prefix in ("http", "https", "all", "no") if settings.trust_env else ():
            names = [f"{prefix}_proxy", f"{prefix.upper()}_PROXY"]
            if prefix == "http" and "REQUEST_METHOD" in environment:
                names.pop()  # Under CGI, any client can set this one with a header.
            name = next((each for each in names if each in environment), "")
            if value := environment.get(name, "").strip():
                self._variables[prefix] = (name, value)

    @property
    def may_resolve(self) -> bool:
        """Whether some name may be reached although the guard's own lookup does not find it."""
        if self._own:
            return self._own.resolves_names
        found = [value for prefix, (_, value) in self._variables.items() if prefix != "no"]
        return any(self._settings.proxy_dns or it.lower().startswith("socks5h:") for it in found)

    def choose(self, host: str, port: int, scheme: str) -> Upstream | None:
        if self._own:
            return self._own
        found = self._variables.get(scheme) or self._variables.get("all")
        exceptions = re.split(r"[,\s]+", self._variables.get("no", ("", ""))[1].lower())
        if not found or is_loopback(host) or any(_names(it, host, port) for it in exceptions):
            return None
        name, address = found
        return Upstream(address, self._settings, name)


def _names(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY covers the host. A name covers the names under it too."""
    if entry == "*":
        return True
    entry = entry.partition("://")[2] or entry
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", entry):
        entry = with_port[1] if int(with_port[2]) == port else ""
    if address := as_address(host):
        with suppress(ValueError):
            return address in ip_network(entry.strip("[]"), strict=False)
        return False
    name = entry.removeprefix("*").strip(".")
    return bool(name) and f".{host.rstrip('.')}".endswith(f".{name}")
