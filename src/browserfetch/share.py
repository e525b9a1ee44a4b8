"""What the fetches of one crawl or batch have in common. Separate fetches have nothing."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from browserfetch.policy.rules import Reach

if TYPE_CHECKING:
    from anyio import CapacityLimiter


@dataclass
class Bundles:
    """Scripts and style sheets, by the origin that loaded them and their URL."""

    responses: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    size: int = 0


@dataclass
class Move:
    """Has one fetch leave its app running, and reach its page through one if that is `wanted`."""

    wanted: bool
    tabs: "CapacityLimiter"
    """How many tabs the crawl may use at once."""
    running: bool = False
    """Whether it did leave an app running."""
    made: bool = False
    leftovers: frozenset[str] | None = None
    """What the page before had drawn outside navigation and was still there, if that is known."""


@dataclass(frozen=True)
class Share:
    token: object = field(default_factory=object)
    """Fetches with the same one may reuse a tab that has shown the same origin."""
    bundles: Bundles = field(default_factory=Bundles)
    reaches: dict[str, Reach] = field(default_factory=dict)
    """What each origin first earned, so that a name cannot turn private in mid-crawl."""
    move: Move | None = None
