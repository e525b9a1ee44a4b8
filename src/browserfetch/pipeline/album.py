"""The figures that have been got for a page, kept with it so that a later call need not."""

from dataclasses import dataclass, field

from browserfetch.network.cookies import BrowserCookie
from browserfetch.policy.rules import Reach
from browserfetch.policy.urls import Url
from browserfetch.results import Image


@dataclass(frozen=True)
class Album:
    page: Url
    is_markdown: bool = True
    reach: Reach = Reach.PUBLIC
    cookies: list[BrowserCookie] = field(default_factory=list)
    """What the fetch had once it had read the page. The requests for figures go on from there."""
    inline: dict[str, str] = field(default_factory=dict)
    """Data URIs, by selector."""
    images: dict[str, Image | None] = field(default_factory=dict)
    """By address or selector. None is for what proved to be an icon."""

    @property
    def size(self) -> int:
        pictures = sum(len(each.data) for each in self.images.values() if each)
        return pictures + sum(map(len, self.inline.values())) + 600 * len(self.images)
