"""The tabs that sessions keep between their fetches.

What must hold: a tab is given out only under the key that it was kept under. The key names the
session, the origin, the device and the reach, so nothing passes between sessions, and a tab that
could reach private addresses never shows a public page.
"""

from dataclasses import dataclass
from time import monotonic

from browserfetch.browser.tab import Tab
from browserfetch.policy.rules import Reach


@dataclass(frozen=True)
class TabKey:
    session: object
    requested_origin: str
    page_origin: str
    reach: Reach
    credentials: str
    generation: int
    """Of the session's logins. A tab from before a login may hold state that we cannot copy."""
    device: str | None


class WarmTabs:
    """Methods that return tabs have given them up, for the caller to use or close."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._kept: dict[Tab, tuple[TabKey, float]] = {}
        """The longest idle first."""

    def __len__(self) -> int:
        return len(self._kept)

    def take(self, key: TabKey, app: str | None, in_use: int) -> Tab | None:
        """One that runs this app or none. Another app gives way only if there is no room."""
        tabs = [tab for tab, (its, _) in self._kept.items() if its == key and tab.alive]
        running = [tab for tab in tabs if tab.app and tab.app.name == app]
        idle = [tab for tab in tabs if tab.app is None]
        others = tabs if len(self._kept) + in_use > self._capacity else []
        tab = next(iter(running[::-1] + idle + others), None)
        if tab:
            del self._kept[tab]
        return tab

    def keep(self, key: TabKey, tab: Tab) -> list[Tab]:
        self._kept[tab] = (key, monotonic())
        return self._remove(list(self._kept)[: -self._capacity])

    def of_session(self, session: object) -> list[Tab]:
        return self._remove([tab for tab, (key, _) in self._kept.items() if key.session is session])

    def unusable(self, max_idle: float) -> list[Tab]:
        due = monotonic() - max_idle
        return self._remove(
            [tab for tab, (_, at) in self._kept.items() if at < due or not tab.alive]
        )

    def _remove(self, tabs: list[Tab]) -> list[Tab]:
        for tab in tabs:
            del self._kept[tab]
        return tabs
