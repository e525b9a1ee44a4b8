"""What became of each URL of a crawl. Replaying the steps brings a crawl back to where it was."""

from typing import Literal

from browserfetch.batching.many import Problem
from browserfetch.results import Page, Result


class Step(Result):
    url: str
    kind: Literal["page", "duplicate", "skipped", "broken", "failed"]
    """A broken link leads to no page, so nothing is missing. A failed one may well lead to one."""
    page: Page | None = None
    same_as: str = ""
    reason: str = ""
    error: Problem | None = None
    fingerprint: str = ""
    subject: str = ""
    found: tuple[str, ...] = ()
    """The URLs that it added to the queue."""
    depth: int = 0
    redirected: bool = False
    superseded: bool = False
    """Whether the site says that another URL has taken this one's place, as a 301 does."""
    away: str = ""
    """Where a skipped URL redirects to."""

    @property
    def leads_to(self) -> str:
        """The URL of what the site gives for this one, if it gives anything."""
        return self.page.url if self.page else self.same_as or self.away
