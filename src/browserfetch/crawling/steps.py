"""What a walk gives to the folder or the index that stores it, and what it asks of them."""

import math
from typing import Literal

from pydantic import BaseModel, Field

from browserfetch.batching.many import Problem
from browserfetch.crawling.scope import key_of
from browserfetch.results import Link, Page, Result


class Step(Result):
    """What became of one URL. A folder's journal has these, less the excluded fields."""

    url: str
    kind: Literal["page", "duplicate", "skipped", "broken", "failed"]
    """A broken link leads to no page, so nothing is missing. A failed one may well lead to one."""
    page: Page | None = None
    same_as: str = ""
    reason: str = ""
    error: Problem | None = None
    found: tuple[str, ...] = ()
    """The URLs that it added to the queue."""
    redirected: bool = False
    superseded: bool = False
    """Whether the site says that another URL has taken this one's place, as a 301 does."""
    away: str = ""
    """Where a skipped URL redirects to."""

    dropped: Page | None = Field(default=None, exclude=True)
    """The page of a duplicate."""
    links: dict[str, Link] = Field(default={}, exclude=True)
    """By key, every link of the page that the walk follows."""
    read_at: float = Field(default=0, exclude=True)
    fresh_until: float = Field(default=0, exclude=True)
    """The time up to which its HTTP headers say that it holds."""

    @property
    def leads_to(self) -> str:
        """The URL of what the site gives for this one, if it gives anything."""
        return self.page.url if self.page else self.same_as or self.away

    @property
    def keys(self) -> list[str]:
        """The key of its URL and then, if that redirects to another page, the key of that."""
        return list(
            dict.fromkeys(map(key_of, [self.url, self.page.url if self.page else self.url]))
        )


class Record(BaseModel):
    """A whole page with its validators. A 304 brings no links, so the page is judged from this."""

    recipe: str = ""
    """Stands for the options, the login and the release that made the page of the response."""
    validators: dict[str, str] = {}
    digest: str = ""
    """Of the response's body, for a server that gives no validators."""
    styles: str = ""
    """Stands for the style sheets that it was read with."""
    page: Page
    was_compared: bool = True
    """Whether the browser had its chance to find more in the page's template."""
    read_at: float = Field(default=0, exclude=True)


class Memory:
    """What earlier walks have read. This one has nothing; the folder and the index have more.

    A walk resumes by starting again, and takes every record from `resumes_from` on as it is. For
    an older one it asks the site whether the page has changed.
    """

    resumes_from = math.inf

    def recall(self, url: str) -> Record | None:
        return None

    def remember(self, url: str, record: Record) -> None:
        return None
