"""`web_fetch` and `web_screenshot`, for a model that calls functions."""

from collections.abc import Collection, Iterable
from typing import Any, Self

import anyio

from browserfetch.agents import providers
from browserfetch.agents.providers import Request
from browserfetch.agents.tools import Tools
from browserfetch.client.fetcher import Fetcher, Session
from browserfetch.support.blocks import Provider, check_provider


class Toolset:
    """Without a `fetcher` it makes one from the environment, and closes that one.

    Given a session, all its calls share that session's logins and tabs.
    `allow_options` lets the model set `headers`, `cookies` or `actions`.
    `site_tools` adds `web_site_search` and `web_site_map`.
    """

    def __init__(
        self,
        fetcher: Fetcher | Session | None = None,
        *,
        robots: bool = True,
        allow_options: Collection[str] = (),
        site_tools: bool = False,
    ) -> None:
        self._owns_fetcher = fetcher is None
        self.fetcher = fetcher or Fetcher()
        self._tools = Tools(
            self.fetcher,
            robots=robots,
            allow_options=allow_options,
            prefix="web_",
            site_prefix="web_site_" if site_tools else None,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._owns_fetcher:
            await self.fetcher.aclose()

    def definitions(self, provider: Provider) -> list[Any]:
        """The value for the `tools` argument of the provider's API."""
        check_provider(provider)
        return providers.definitions(provider, list(self._tools.specs.values()))

    async def run(self, provider: Provider, call: object) -> Any:
        """The provider's result for one tool call; a failed fetch is a result too.

        For "openai-chat" it is a list of messages, since images need one of their own. For
        "gemini" images are inside the one part, which needs Gemini 3; `run_all` suits 2.5 too.
        """
        check_provider(provider)
        return await self._answer(provider, providers.request_of(provider, call))

    async def run_all(self, provider: Provider, calls: Iterable[object]) -> list[Any]:
        """Runs the calls of one turn at once. The results are in the order that the API wants."""
        check_provider(provider)
        requests = [providers.request_of(provider, call) for call in calls]
        results: list[Any] = [None] * len(requests)

        async def answer(index: int) -> None:
            results[index] = await self._answer(provider, requests[index])

        async with anyio.create_task_group() as group:
            for index in range(len(requests)):
                group.start_soon(answer, index)
        return providers.in_order(provider, results)

    async def _answer(self, provider: Provider, request: Request) -> Any:
        reply = await self._tools.call(request.name, request.arguments)
        return providers.result(provider, request, reply)
