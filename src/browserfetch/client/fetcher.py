"""The library's front door. Every other front end calls this."""

import os
from typing import TYPE_CHECKING

from browserfetch.client.calls import Calls
from browserfetch.network.dial import Resolver, direct_dialer, system_resolver
from browserfetch.network.logins import StorageState
from browserfetch.network.permit import MAX_TRANSFER, Network
from browserfetch.network.proxies import Proxies
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.rules import Policy, Rules
from browserfetch.runtime.engine import Engines, Setup
from browserfetch.settings import Settings

if TYPE_CHECKING:
    import httpx2


def network_of(policy: Policy, settings: Settings, resolver: Resolver | None = None) -> Network:
    return Network(
        Rules(policy),
        resolver or system_resolver,
        direct_dialer,
        Proxies(settings),
        max_transfer=max(MAX_TRANSFER, 4 * settings.max_bytes),
    )


class Session(Calls):
    """Calls that share cookies, connections and warm tabs, as a browser's window does.

    Made by `Fetcher.session`. Nothing passes between it and any other session or fetch.
    """

    async def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its cookies and storage as a Playwright storage state that only you can read."""
        self._pipeline.logins.save(path)


class Fetcher(Calls):
    """Reads and photographs web pages. The browser starts on first need and stops when idle.

    `model` is a model's name or a client for one, `resolver` maps a host name to its addresses,
    and `http_client` replaces the plain route's client, which puts that route outside the guard.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        settings: Settings | None = None,
        model: object | None = None,
        resolver: Resolver | None = None,
        http_client: "httpx2.AsyncClient | None" = None,
    ) -> None:
        settings, language_model, embedder = settings or Settings(), None, None
        network = network_of(policy or Policy(), settings, resolver)
        if http_client is not None:
            from browserfetch.network.own_client import check_own_client

            check_own_client(http_client)
        if model is not None or settings.model:
            from browserfetch.llm.model import LanguageModel

            language_model = LanguageModel(settings, model)
        if settings.ranker == "semantic":
            from browserfetch.llm.embedding import Embedder

            embedder = Embedder(settings.embedding_model)
        setup = Setup(network, settings, http_client, language_model, embedder)
        super().__init__(Pipeline(Engines(setup)))

    def session(self, storage_state: StorageState | None = None) -> Session:
        """Use with `async with`. `storage_state` is a login that a session or Playwright saved."""
        return Session(self._pipeline.new_session(storage_state))
