"""What a session carries from one page to the next. Every part is bounded, and none is shared."""

from dataclasses import dataclass, field

import anyio
from cachetools import LRUCache, TTLCache

from browserfetch.network.cache import ResponseCache
from browserfetch.network.connections import Connections
from browserfetch.network.logins import Logins
from browserfetch.network.permit import Network
from browserfetch.policy.rules import Reach
from browserfetch.policy.urls import Url
from browserfetch.runtime.pacing import Pacer
from browserfetch.settings import Settings
from browserfetch.support.memos import Memos

MAX_RESPONSE_BYTES = 32 * 1024 * 1024
MAX_MEMO_BYTES = 8 * 1024 * 1024
MAX_ORIGINS = 10_000
MAX_SITES = 100
MAX_RESOURCES = 1000
ORIGIN_SECONDS = 600
"""How long a session trusts what it has learnt of how an origin treats each route."""


@dataclass
class Origin:
    """How an origin has treated the plain route and the browser."""

    serves_plain: bool = False
    needs_browser: bool = False
    asked_in_vain: set[str] = field(default_factory=set)
    """The failures of the plain route after which the browser has fared no better."""
    offers_markdown: bool | None = None
    """Whether it answers a request for Markdown with Markdown; None until it has been asked."""


@dataclass
class Resource:
    """How requests for one style sheet or script have fared on the plain route."""

    failures: int = 0
    is_faulty: bool = False
    """Whether it failed in a way that may pass, and is not just absent, refused or too large."""
    answered: anyio.Event | None = None
    """Pages that are read side by side wait for the first download, which the cache may keep."""


@dataclass
class Template:
    """Whether pages with the same markup around their content need the browser."""

    needs_browser: bool | None = None
    trials: int = 0
    lock: anyio.Lock = field(default_factory=anyio.Lock)


@dataclass
class App:
    """Whether a single-page app's own navigation gives the same pages as loading them does."""

    name: str
    credit: int
    """Rises with each soft navigation that stood alone, and falls with each that needed a load."""
    tabs: anyio.CapacityLimiter
    """How many tabs may work on its pages at once."""
    navigates_truly: bool = True
    layout: frozenset[str] | None = None
    """Text that may stay from one page to the next, since loading has been seen to draw it too."""
    pages: int = 0
    checking: anyio.Lock = field(default_factory=anyio.Lock)


class SessionState:
    """The session's tabs are in the pool and its results in the engine's cache, both by `token`.

    A session that is not `lasting` serves a single fetch, and so keeps no tab and no response.
    """

    def __init__(self, network: Network, settings: Settings, logins: Logins, lasting: bool) -> None:
        self.token = object()
        self.lasting = lasting
        self.closed = False
        self.logins = logins
        self.edits = 0
        """How often a local page's files were found changed. A tab from before is not used."""
        self.connections = Connections(network, settings)
        self.responses = ResponseCache(MAX_RESPONSE_BYTES) if lasting else None
        self.memos = Memos(MAX_MEMO_BYTES) if lasting else None
        """The style sheets among those responses, parsed."""
        self.pacer = Pacer()
        self.reaches = LRUCache[str, Reach](MAX_ORIGINS)
        """The reach that each origin first had, so that its name cannot turn private later."""
        self._origins: TTLCache[tuple[str, bool], Origin] = TTLCache(MAX_ORIGINS, ORIGIN_SECONDS)
        self.apps = LRUCache[str, App](MAX_SITES)
        self.resources = LRUCache[str, Resource](MAX_RESOURCES)
        self.templates = LRUCache[str, dict[object, Template]](MAX_SITES)
        """By origin, and then by all that distinguishes one template from another."""

    def origin(self, url: Url, of_pages: bool = True) -> Origin:
        """Side requests have a record of their own, since a site often refuses only those."""
        return self._origins.setdefault((url.origin, of_pages), Origin())

    async def aclose(self) -> None:
        self.closed = True
        self.memos = None
        if self.responses:
            self.responses.clear()
        await self.connections.aclose()
