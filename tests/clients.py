"""What a session would own, and a client for each of its fetches."""

from contextlib import aclosing, asynccontextmanager, closing

from browserfetch import Policy, Settings
from browserfetch.network.cache import ResponseCache
from browserfetch.network.client import Client
from browserfetch.network.connections import Connections
from browserfetch.network.credentials import Credentials
from browserfetch.network.dial import direct_dialer
from browserfetch.network.permit import Network, Permit
from browserfetch.policy.rules import Rules
from browserfetch.policy.urls import parse


class Fetches:
    """Whatever address is dialled is noted, and the connection goes to loopback."""

    def __init__(self, policy, cache_bytes, **limits):
        self.names, self.dialled, self.settings = {}, [], Settings()
        self.network = Network(Rules(policy), self.names.__getitem__, self.dial, **limits)
        self.connections = Connections(self.network, self.settings)
        self.cache = ResponseCache(cache_bytes)

    async def dial(self, address, port):
        self.dialled.append(address)
        return await direct_dialer("127.0.0.1", port)

    def permit(self, url):
        return Permit(self.network, parse(url))

    async def get(self, url, *, page=None, own=None, cookies=None, **options):
        """One fetch of `page`, which asks for `url`."""
        with closing(self.permit(page or url)) as permit:
            return await self.client(permit, own, cookies).get(parse(url), **options)

    def client(self, permit, own=None, cookies=None):
        credentials = Credentials(permit.requested, own or {}, cookies or {}, self.settings)
        return Client(permit, credentials, self.settings, self.connections, self.cache)


@asynccontextmanager
async def fetches(allow_private=("127.0.0.1", "10.0.0.0/8"), cache_bytes=1_000_000, **limits):
    made = Fetches(Policy(allow_private=allow_private), cache_bytes, **limits)
    async with aclosing(made.connections):
        yield made
