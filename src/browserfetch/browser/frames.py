"""Reaches into the frames of a page, whatever their origin."""

from contextlib import suppress

from playwright.async_api import CDPSession, Error

from browserfetch.browser.tab import Tab
from browserfetch.browser.world import World

FRAME_HANG_SECONDS = 4


class Frames:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._sessions: dict[str, CDPSession] = {}

    async def enter(self, parent: World, number: int) -> World | None:
        """The world inside the frame element to which our script in `parent` gave this number."""
        frame_id = await parent.frame_id_of(number)
        if frame_id is None:
            return None
        world = World(await self._own_session(frame_id) or parent.session, frame_id)
        world.hang_seconds = FRAME_HANG_SECONDS
        return world

    async def _own_session(self, frame_id: str) -> CDPSession | None:
        """A frame from another site runs in another process, as a target of its own."""
        tab = self._tab
        targets = (await tab.session.send("Target.getTargets"))["targetInfos"]
        is_target = any(each["targetId"] == frame_id for each in targets)
        for frame in tab.page.frames[1:] if is_target else []:
            if frame_id in self._sessions:
                break
            with suppress(Error):
                session = await tab.context.new_cdp_session(frame)
                target = (await session.send("Target.getTargetInfo"))["targetInfo"]
                self._sessions[target["targetId"]] = session
        return self._sessions.get(frame_id)
