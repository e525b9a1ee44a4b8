"""What one fetch may reach. Each name is resolved once, judged, and dialled by that answer.

What must hold: every connection to the web is opened by `Permit.connect`, and every byte on it
passes `count` of the fetch that is using it, which may be a later one than opened it.
"""

import asyncio
import inspect
from collections import Counter
from collections.abc import MutableMapping
from dataclasses import dataclass
from ipaddress import ip_address
from typing import NamedTuple

from browserfetch.errors import ConnectionFailed, DnsFailed, FetchError, PolicyDenied, TooLarge
from browserfetch.network.dial import Dialer, Resolver, Streams, check_descriptors, dial_first
from browserfetch.network.proxies import PROXY_DNS, Proxies, Upstream
from browserfetch.policy.addresses import FAKE_IP, Address, as_address, classify
from browserfetch.policy.rules import Reach, Rules
from browserfetch.policy.urls import Url, is_loopback
from browserfetch.support.tasks import Tasks

MAX_HOSTS = 200
MAX_CONNECTIONS = 2_000
MAX_TRANSFER = 256 * 1024 * 1024
MAX_LOOKUPS_AT_ONCE = 16

_THIS_MACHINE = ("loopback", "unspecified")
_NEEDS = {None: Reach.PUBLIC, FAKE_IP: Reach.FAKE_IP}

Endpoint = tuple[str, int]
"""A host and a port."""

guard_ports: set[int] = set()
"""The ports on which this process listens. One fetch must not tunnel through another's."""


class Route(NamedTuple):
    """Where a connection leads: the host and port that were asked for, and what was dialled."""

    host: str
    port: int
    address: str
    needs: Reach


@dataclass(frozen=True)
class Network:
    """How this fetcher reaches the web."""

    rules: Rules
    resolver: Resolver
    dialer: Dialer
    """Opens a connection that goes through no proxy."""
    proxies: Proxies | None = None
    max_transfer: int = MAX_TRANSFER


class Permit:
    def __init__(
        self, network: Network, requested: Url, earned: MutableMapping[str, Reach] | None = None
    ) -> None:
        self.requested = requested
        self.page = requested
        """The page that the requested URL has led to so far. Further requests are made for it."""
        self.failures: dict[Endpoint, FetchError] = {}
        """Why a host was not reached, since the browser sees only a generic proxy error."""
        self.hangups = Counter[Endpoint]()
        """How often each server has closed a connection first."""
        self.exhausted: TooLarge | None = None
        self.has_connected = False
        self.network = network
        self._answers: dict[str, asyncio.Task[list[Address]]] = {}
        self._lookups = Tasks()
        self._lookup_slots = asyncio.Semaphore(MAX_LOOKUPS_AT_ONCE)
        self._schemes: dict[Endpoint, str] = {}
        self._connections = 0
        self._transferred = 0
        self._earned = {} if earned is None else earned
        self._reach: Reach | None = None

    def check(self, url: Url) -> None:
        """Applies the rules that need no DNS lookup, and raises if they refuse the URL."""
        rules, requested = self.network.rules, self.requested
        rules.check_host(url.host, url.port)
        if len(self._schemes) < MAX_CONNECTIONS:
            self._schemes.setdefault((url.host, url.port), url.origin.partition(":")[0])
        address, own = as_address(url.host), as_address(requested.host)
        if address and own:
            reach = rules.reach_of(requested.host, requested.port, [own])
            rules.admit(url.host, url.port, [address], reach)
        elif address:
            # The reach is not known without a lookup; `connect` applies it.
            rules.admit(url.host, url.port, [address], Reach.PRIVATE)

    async def judge(self, host: str, port: int) -> list[str]:
        """The addresses at which this fetch may reach a host. Raises if there is none.

        Where the upstream proxy resolves names, the name stands for its addresses.
        """
        proxy = self.proxy_for(host, port)
        self.network.rules.check_host(host, port)
        by_name = bool(proxy and proxy.resolves_names) and not as_address(host)
        try:
            addresses = await self._resolve(host)
        except DnsFailed:
            if by_name:
                return [host]
            if proxy:
                raise DnsFailed(
                    f"The name {host} was not found. If only the proxy of {proxy.source} can "
                    f"resolve names, set {PROXY_DNS}."
                ) from None
            raise
        admitted = self.network.rules.admit(host, port, addresses, await self.reach())
        if port in guard_ports and any(classify(each) in _THIS_MACHINE for each in admitted):
            raise PolicyDenied(
                f"Port {port} of {host} is browserfetch itself, which is never allowed."
            )
        return [host] if by_name and admitted == addresses else [str(each) for each in admitted]

    def is_local(self, host: str) -> bool:
        """Whether a host is loopback, by its spelling or by a lookup that this fetch has made."""
        lookup = self._answers.get(host)
        if lookup and lookup.done() and not (lookup.cancelled() or lookup.exception()):
            return is_loopback(host) or all(each.is_loopback for each in lookup.result())
        return is_loopback(host)

    def proxy_for(self, host: str, port: int) -> Upstream | None:
        """The gate hears only a host and a port, so the scheme is that of a URL checked before."""
        scheme = self._schemes.get((host, port), "http" if port == 80 else "https")
        return self.network.proxies.choose(host, port, scheme) if self.network.proxies else None

    async def reach(self) -> Reach:
        """How much of `allow_private` this fetch has. It can only shrink."""
        if self._reach is None:
            reach = await self._earn(self.requested)
            self._reach = min(reach, self._reach or reach)
        return self._reach

    async def connect(self, host: str, port: int) -> tuple[Route, Streams]:
        self._connections += 1
        if self._connections > MAX_CONNECTIONS:
            raise self._exhaust(f"opened more than {MAX_CONNECTIONS:,} connections")
        # No await between these two: a name that `judge` leaves to a proxy must go to that proxy.
        proxy = self.proxy_for(host, port)
        targets = await self.judge(host, port)
        if proxy and proxy.variable and host not in targets and all(map(is_loopback, targets)):
            proxy = None
        needs = {each: await self._needs(host, each) for each in targets}
        try:
            address, streams = await dial_first(proxy or self.network.dialer, targets, port)
        except OSError as error:
            check_descriptors(error)
            why = (
                "refused the connection" if isinstance(error, ConnectionError) else "is unreachable"
            )
            raise ConnectionFailed(
                f"{host} {why} on port {port}. Check the URL, and that the site is up."
            ) from None
        self.has_connected = True
        return Route(host, port, address, needs[address]), streams

    async def enter(self, page: Url) -> None:
        """A private URL may lead to a public page, which must not inherit the exceptions."""
        self.page = page
        if self.network.rules.policy.allow_private and page.origin != self.requested.origin:
            self._reach = min(await self._earn(page), await self.reach())

    async def resume(self, page: Url, reach: Reach) -> None:
        """Prepares for requests on behalf of a page that an earlier fetch read with this reach."""
        self.page = page
        self._reach = min(reach, await self.reach())

    def covers(self, route: Route) -> bool:
        """Whether this fetch has the reach for a connection, whoever opened it.

        Until `reach` has been awaited, it has that of a public page.
        """
        return route.needs <= (self._reach or Reach.PUBLIC)

    def count(self, route: Route, size: int) -> None:
        """Call before bytes are passed on. Raises if this fetch may not move them."""
        if not self.covers(route):
            raise PolicyDenied("The connection was opened for a page that had more reach.")
        self._transferred += size
        if self._transferred > self.network.max_transfer:
            raise self._exhaust(f"transferred more than {self.network.max_transfer:,} bytes")

    def note_failure(self, endpoint: Endpoint, error: FetchError) -> None:
        if len(self.failures) < MAX_CONNECTIONS:
            self.failures[endpoint] = error

    def close(self) -> None:
        self._lookups.cancel()

    async def _needs(self, host: str, target: str) -> Reach:
        """The least reach that admits a target. A name needs that of all its addresses."""
        try:
            addresses = [address] if (address := as_address(target)) else await self._resolve(host)
        except DnsFailed:
            return Reach.PUBLIC
        return max(_NEEDS.get(classify(each), Reach.PRIVATE) for each in addresses)

    async def _earn(self, page: Url) -> Reach:
        """Returns a page's reach, which is no more than its origin first had in the session."""
        try:
            addresses = await self._resolve(page.host)
            reach = self.network.rules.reach_of(page.host, page.port, addresses)
        except DnsFailed:
            reach = Reach.PUBLIC
            # A name that was not found has served nothing, unless a proxy may have found it.
            if not (self.network.proxies and self.network.proxies.may_resolve):
                return reach
        return min(reach, self._earned.setdefault(page.origin, reach))

    async def _resolve(self, host: str) -> list[Address]:
        if address := as_address(host):
            return [address]
        if host not in self._answers:
            if len(self._answers) >= MAX_HOSTS:
                raise self._exhaust(f"named more than {MAX_HOSTS} hosts")
            self._answers[host] = self._lookups.spawn(self._look_up(host))
        return await asyncio.shield(self._answers[host])

    async def _look_up(self, host: str) -> list[Address]:
        try:
            async with self._lookup_slots:
                answer = self.network.resolver(host)
                found = await answer if inspect.isawaitable(answer) else answer
            addresses = list(dict.fromkeys(ip_address(each) for each in found))
        except (OSError, ValueError, LookupError) as error:
            check_descriptors(error)
            addresses = []
        if not addresses:
            raise DnsFailed(
                f"The name {host} was not found. Check its spelling and your connection; "
                "if only a proxy can resolve names, set proxy and proxy_dns."
            )
        return addresses

    def _exhaust(self, what: str) -> TooLarge:
        self.exhausted = TooLarge(f"The page {what}, which is the limit for one fetch.")
        return self.exhausted
