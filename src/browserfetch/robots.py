"""robots.txt as RFC 9309 has it: a 4xx allows everything, and a 5xx or no answer allows nothing."""

import time

import anyio.to_thread
from protego import Protego

from browserfetch.errors import InvalidUrl, PolicyDenied, TooManyRedirects
from browserfetch.options import VisitOptions
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse
from browserfetch.reading.sniff import decode

AGENT = "browserfetch"
MAX_ROBOTS_BYTES = 500 * 1024
KEEP_SECONDS = 3600
MAX_ORIGINS = 256


class Robots:
    """Each origin's rules, downloaded through the guard and kept for an hour.

    `agent` holds the names to answer to. With `assisting`, statuses count as in mcp-server-fetch,
    which reads single pages for a person: 401 and 403 allow nothing, and a 5xx is no refusal.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        options: VisitOptions | None = None,
        *,
        agent: str = AGENT,
        assisting: bool = False,
    ) -> None:
        self._pipeline, self._options = pipeline, options
        self._agent, self._assisting = agent, assisting
        self._known: dict[str, tuple[Protego, float]] = {}

    async def check(self, url: Url, options: VisitOptions | None = None) -> None:
        """Raises unless the site lets a robot fetch this URL."""
        if not (await self.rules(url, options)).can_fetch(url.without_fragment, self._agent):
            raise PolicyDenied(
                f"The robots.txt of {url.host} does not allow this page. "
                "The operator can overrule it with --ignore-robots-txt."
            )

    async def rules(self, url: Url, options: VisitOptions | None = None) -> Protego:
        rules, expires = self._known.get(url.origin, (None, 0))
        if rules is None or expires < time.monotonic():
            rules = await anyio.to_thread.run_sync(Protego.parse, await self._text(url, options))
            if len(self._known) >= MAX_ORIGINS:
                del self._known[next(iter(self._known))]
            self._known[url.origin] = (rules, time.monotonic() + KEEP_SECONDS)
        return rules

    async def _text(self, url: Url, options: VisitOptions | None) -> str:
        try:
            download = await self._pipeline.download(
                parse("/robots.txt", url.href),
                on_behalf_of=url,
                options=options or self._options,
                limit=MAX_ROBOTS_BYTES,
            )
        except (TooManyRedirects, InvalidUrl):
            return ""
        refuses = download.status in (401, 403) if self._assisting else download.status >= 500
        if refuses:
            raise PolicyDenied(
                f"The robots.txt of {url.host} answered {download.status}, which allows nothing. "
                "Try again later, or the operator can overrule it with --ignore-robots-txt."
            )
        return decode(download.body, "", "text") if download.ok else ""
