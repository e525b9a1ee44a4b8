"""Our scripts inside one frame, in an isolated world that the page's own scripts cannot alter."""

import json
import secrets
from importlib.resources import files
from typing import Any

import anyio
from playwright.async_api import CDPSession, Error

HANG_SECONDS = 10

# A page that does not know the name cannot plant something of its own under it.
NAME = f"bf{secrets.token_hex(8)}"


# Taken before the page runs, since it may replace any of them.
_ORIGINALS = (
    "const { setTimeout, setInterval, clearTimeout, queueMicrotask, CustomEvent, Event, Map, "
    "Number, Promise, Proxy, Set, URL } = window;"
    "const { addEventListener, dispatchEvent } = EventTarget.prototype;"
)


def _joined(folder: str, parts: str, exports: str = "", prelude: str = "") -> str:
    """A function in which the files share one scope, in this order. It returns `exports`."""
    place = files(__package__) / folder
    code = "\n".join((place / f"{part}.js").read_text("utf-8") for part in parts.split())
    return f"(() => {{ const CHANNEL = {NAME!r};{prelude}\n{code}\nreturn {{ {exports} }} }})"


_HOOKS = "channel pending listeners requests prefetch streams sources withheld"
HOOKS = f"{_joined('scripts/hooks', _HOOKS, prelude=_ORIGINALS)}();"
_TELLING = json.dumps({"detail": json.dumps({"question": "hasPictures"})})
HAS_PICTURES = f"dispatchEvent(new CustomEvent({NAME!r}, {_TELLING}));"
"""Runs after the hooks in a tab that loads images and fonts, whose failures are then real."""
# Each page of a running app gets the scripts' state anew, from code that is compiled already.
_SCRIPTS = f"(globalThis.{NAME} ??= {NAME}_make())"
LIBRARY = f"globalThis.{NAME}_make ??= " + _joined(
    "scripts",
    "dom soft_navigation readiness visibility code figures snapshot losses "
    "busy motion panels tabs folds arrows branches grids pagers turning scrolling rows unfold "
    "overlays boxes tiles",
    "advance, pulse, stopPainting, isPresent, isValidSelector, unfold, snapshot, frameElements, "
    "scrollToEnd, nextFrame, prepare, showTile, frameTile, leave, navigateSoftly, leftOver, "
    "skipTiles, rowsOutOfView, stretchFrame, snapshotIfShort, showFigure, frameFigure, outerHtml, "
    "findViewer, skipViewer",
)


class Navigated(Exception):
    """The document went away during a call."""


class Hung(Exception):
    """The page's scripts do not let ours run."""


class ScriptFailed(Exception):
    """One of our scripts met something in the page that it could not handle."""


class World:
    def __init__(self, session: CDPSession, frame_id: str) -> None:
        self.session = session
        self.frame_id = frame_id
        self.hang_seconds: float = HANG_SECONDS
        self.context: int | None = None

    async def call(self, function: str, *arguments: object) -> Any:
        expression = f"{_SCRIPTS}.{function}(...{json.dumps(arguments)})"
        return (await self._evaluate(expression, by_value=True)).get("value")

    async def frame_id_of(self, number: int) -> str | None:
        """The frame inside the element that the snapshot gave this number."""
        element = await self._evaluate(f"{_SCRIPTS}.frameElements[{number}]", by_value=False)
        if "objectId" not in element:
            return None
        described = await self.session.send("DOM.describeNode", {"objectId": element["objectId"]})
        frame_id: str | None = described["node"].get("frameId")
        return frame_id

    async def stop_scripts(self) -> None:
        """Ends the page's scripts for good. Our own synchronous calls still work."""
        async with anyio.create_task_group() as group:
            # Each waits for the other's effect, so they go together.
            disable = ("Emulation.setScriptExecutionDisabled", {"value": True})
            group.start_soon(self._try, *disable)
            group.start_soon(self._try, "Runtime.terminateExecution", {})

    async def _try(self, method: str, parameters: dict[str, Any]) -> None:
        try:
            await self.session.send(method, parameters)
        except Error:
            return

    async def _evaluate(self, expression: str, by_value: bool) -> dict[str, Any]:
        with anyio.move_on_after(self.hang_seconds):
            try:
                reply = await self._send(expression, by_value)
            except Error as error:
                self.context = None
                raise Navigated from error
            if "exceptionDetails" not in reply:
                result: dict[str, Any] = reply["result"]
                return result
            self.context = None
            description = reply["exceptionDetails"].get("exception", {}).get("description", "")
            raise Navigated if NAME in description.partition("\n")[0] else ScriptFailed(description)
        self.context = None
        raise Hung

    async def _send(self, expression: str, by_value: bool) -> dict[str, Any]:
        if self.context is None:
            place = {"frameId": self.frame_id, "worldName": NAME}
            world = await self.session.send("Page.createIsolatedWorld", place)
            self.context, expression = world["executionContextId"], f"{LIBRARY};{expression}"
        return await self.session.send(
            "Runtime.evaluate",
            {
                "expression": expression,
                "contextId": self.context,
                "awaitPromise": True,
                "returnByValue": by_value,
            },
        )
