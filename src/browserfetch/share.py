"""What the fetches of one crawl or batch have in common. Separate fetches have nothing."""

from dataclasses import dataclass, field
from typing import Any

from browserfetch.policy.rules import Reach


@dataclass(eq=False)
class Share:
    """Its identity lets a fetch reuse a tab that has shown the same origin."""

    bundles: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    """Scripts and style sheets, by the origin that loaded them and their URL."""
    size: int = 0
    reaches: dict[str, Reach] = field(default_factory=dict)
    """What each origin first earned, so that a name cannot turn private in mid-crawl."""
