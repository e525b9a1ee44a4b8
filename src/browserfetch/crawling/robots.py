"""robots.txt as RFC 9309 has it: a 4xx allows everything, and a 5xx or no answer allows nothing.

A 429 says nothing of the file, so it counts as no answer.
"""

import re
import time
from contextlib import suppress

import anyio.to_thread
from protego import Protego

from browserfetch.crawling.scope import leads_back
from browserfetch.errors import Busy, InvalidUrl, PolicyDenied, TooManyRedirects
from browserfetch.options import VisitOptions
from browserfetch.pipeline.job import OnRedirect
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.sniff import decode
from browserfetch.runtime.pacing import Bulk

AGENT = "browserfetch"
MAX_ROBOTS_BYTES = 500 * 1024
KEEP_SECONDS = 3600
REDIRECT_PATIENCE = 5
"""Seconds for which a single fetch waits at a redirect for the robots.txt of its target."""
MAX_ORIGINS = 256

_AGENT_LINE = re.compile(
    r"^[ \t]*+user[- ]?agent[ \t]*+:?[ \t]*+(\*(?![\w-])|\*?[\w-]*+).*", re.I | re.M
)


class RobotsUnavailable(PolicyDenied):
    """The server gave an error for robots.txt, so the site's rules are not known."""


def rules_for(agent: str, text: str) -> Protego:
    """The rules of a robots.txt, with every group that names a product of `agent` under AGENT.

    RFC 9309 compares whole product tokens and merges the groups that match: `Foo/1.0` names Foo,
    and `Fo` does not. Protego compares prefixes and takes one group, so the names are settled here.
    """
    products = re.findall(r"(?<![\w/.-])[a-z][\w-]*", re.sub(r"\S+(://|@)\S+", "", agent.lower()))

    def renamed(line: re.Match[str]) -> str:
        token = line[1].lower()
        name = "*" if token == "*" else AGENT if token.lstrip("*") in products else "other"
        return f"User-agent: {name}"

    return Protego.parse(_AGENT_LINE.sub(renamed, "\n".join(text.splitlines())))


class Robots:
    """Each origin's rules, downloaded through the guard and kept for an hour.

    `agent` holds the names to answer to. With `assisting`, single pages are read for a person who
    is waiting, and so a server error for the file is no refusal.

    For a URL that a site sent us to, `start` is the one that the user gave. The download then has
    that one's reach, and another origin gets none of its credentials.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        agent: str = AGENT,
        assisting: bool = False,
        bulk: Bulk | None = None,
    ) -> None:
        self._pipeline, self._agent, self._assisting, self._bulk = pipeline, agent, assisting, bulk
        self._known: dict[str, tuple[Protego, float]] = {}

    async def check(self, url: Url, options: VisitOptions, start: Url | None = None) -> None:
        """Raises unless the site lets a robot fetch this URL."""
        if not await self.allows(url, options, start):
            page = f"{url.without_query[:200]}, which this page leads to" if start else "this page"
            raise PolicyDenied(
                f"The robots.txt of {url.host} does not allow {page}. "
                "The operator can overrule it with --ignore-robots-txt."
            )

    def for_redirects(self, start: Url, options: VisitOptions) -> OnRedirect:
        """What a fetch of `start` needs, so that it is led to no disallowed page.

        Sites disallow the addresses at which they set a cookie or check a visitor, and still send
        every reader of an allowed page through them. So it is with the target of a login form.
        """

        async def check(target: Url, status: int) -> None:
            if status == 200:
                await self.check(target, options, start)
            elif not (options.actions or leads_back(target.without_fragment, start.href)):
                # The fetch may itself hold the place in the queue, or the tab, that robots.txt
                # needs. It then goes on, and its result is checked once it has let go of them.
                with suppress(Busy), anyio.move_on_after(REDIRECT_PATIENCE):
                    await self.check(target, options, start)

        return check

    async def allows(self, url: Url, options: VisitOptions, start: Url | None = None) -> bool:
        rules = await self.rules(url, options, start)
        return bool(rules.can_fetch(url.without_fragment, AGENT))

    async def rules(self, url: Url, options: VisitOptions, start: Url | None = None) -> Protego:
        """The origin's rules, in which AGENT stands for all our names."""
        rules, expires = self._known.get(url.origin, (None, 0))
        if rules is None or expires < time.monotonic():
            text = await self._text(url, options, start or url)
            rules = await anyio.to_thread.run_sync(rules_for, self._agent, text)
            if len(self._known) >= MAX_ORIGINS:
                del self._known[next(iter(self._known))]
            self._known[url.origin] = (rules, time.monotonic() + KEEP_SECONDS)
        return rules

    async def _text(self, url: Url, options: VisitOptions, start: Url) -> str:
        if url.origin != start.origin:
            options = VisitOptions(timeout=options.timeout)
        try:
            download = await self._pipeline.download(
                parse("/robots.txt", url.href),
                on_behalf_of=start,
                options=options,
                limit=MAX_ROBOTS_BYTES,
                bulk=self._bulk,
            )
        except (TooManyRedirects, InvalidUrl):
            return ""
        status = download.status
        if not self._assisting and (status >= 500 or status == 429):
            raise RobotsUnavailable(
                f"The robots.txt of {url.host} answered {status}, which allows nothing. "
                "Try again later, or the operator can overrule it with --ignore-robots-txt."
            )
        return decode(download.body, "", "text") if download.ok and not download.challenge else ""
