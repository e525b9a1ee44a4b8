"""What passes from one page to the next. Every part is bounded, and none is shared."""

from typing import TYPE_CHECKING

from cachetools import LRUCache

from browserfetch.network.cache import ResponseCache
from browserfetch.network.connections import Connections
from browserfetch.network.logins import Logins
from browserfetch.network.permit import Network
from browserfetch.policy.rules import Reach
from browserfetch.runtime.pacing import Pacer
from browserfetch.settings import Settings
from browserfetch.support.memos import Memos

if TYPE_CHECKING:
    from browserfetch.pipeline.routers import Router
    from browserfetch.pipeline.sheets import Resource
    from browserfetch.pipeline.templates import Templates

MAX_RESPONSE_BYTES = 32 * 1024 * 1024
MAX_MEMO_BYTES = 8 * 1024 * 1024
MAX_ORIGINS = 10_000
MAX_SITES = 100
MAX_RESOURCES = 1000


class SessionState:
    """Its warm tabs are in the browser's pool, and its results in the engine's cache, by `token`.

    One that is not `lasting` serves a single fetch, and so keeps no tab and no response.
    """

    def __init__(self, network: Network, settings: Settings, logins: Logins, lasting: bool) -> None:
        self.token = object()
        self.lasting = lasting
        self.closed = False
        self.logins = logins
        self.connections = Connections(network, settings)
        self.responses = ResponseCache(MAX_RESPONSE_BYTES) if lasting else None
        self.memos = Memos(MAX_MEMO_BYTES) if lasting else None
        """The style sheets among those responses, parsed."""
        self.pacer = Pacer()
        self.reaches = LRUCache[str, Reach](MAX_ORIGINS)
        """What each origin first earned, so that its name cannot turn private later."""
        self.routers: LRUCache[str, Router] = LRUCache(MAX_SITES)
        self.resources: LRUCache[str, Resource] = LRUCache(MAX_RESOURCES)
        """How the sheets and scripts that the plain route asked for have fared, by address."""
        self.templates: LRUCache[str, Templates] = LRUCache(MAX_SITES)

    async def aclose(self) -> None:
        self.closed = True
        self.memos = None
        if self.responses:
            self.responses.clear()
        await self.connections.aclose()
