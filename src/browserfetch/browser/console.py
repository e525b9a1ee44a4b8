"""What went wrong in a page, for its developer: errors, console messages and failed requests.

What must hold: the list is bounded, and has no query string and none of the caller's secrets.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import anyio
from playwright.async_api import CDPSession, Error

from browserfetch.browser.failures import Failure
from browserfetch.document.characters import one_line
from browserfetch.results import Blocked, Diagnostic

MAX_OF_A_KIND = 10
MAX_MESSAGE = 300
MAX_EVENTS = 5000
MIN_SECRET = 6
"""A shorter value, such as a cookie's `1` or `en`, would be found in any text."""
LISTEN_SECONDS = 1

_QUERY = re.compile(r"""(//[^\s'"`?#]{1,2000})[?#][^\s'"`]*|\?[^\s'"`=?]{1,200}=[^\s'"`]*""")
_USER = re.compile(r"(?<=//)[^\s/@]{1,500}@")
_TOKEN = re.compile(
    r"""(\bBearer |(?:token|secret|password|api[-_]?key)["']?(?:=|": ?|: ?(?=["']))["']?)"""
    r"""[^\s"',;]{6,}|\beyJ[\w-]{8,}\.[\w.-]+""",
    re.IGNORECASE,
)
_CORS = re.compile(r"Access to .{1,40}? at '([^']+)'.*? blocked by CORS policy: (.*)", re.DOTALL)

Event = dict[str, Any]


def scrubbed(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in secrets:
        if len(secret) >= MIN_SECRET:
            text = text.replace(secret, "[secret]")
    text = _USER.sub("", _QUERY.sub(r"\1", text[: 20 * MAX_MESSAGE]))
    return one_line(_TOKEN.sub(r"\1[secret]", text))[:MAX_MESSAGE]


class Console:
    """Chromium keeps its messages, so one that starts to listen late still hears the earlier."""

    def __init__(self, session: CDPSession) -> None:
        self._session = session
        self.is_listening = False
        self._heard: dict[str, dict[Diagnostic, None]] = {"exception": {}, "console": {}}
        self._cors: dict[str, str] = {}

    async def listen(self) -> None:
        if self.is_listening:
            return
        self.is_listening = True
        self._session.on("Runtime.exceptionThrown", self._thrown)
        self._session.on("Runtime.consoleAPICalled", self._called)
        self._session.on("Log.entryAdded", self._logged)
        with anyio.move_on_after(LISTEN_SECONDS), suppress(Error):
            await self._session.send("Runtime.enable")
            await self._session.send("Log.enable")

    def report(
        self, failed: list[Failure], blocked: list[Blocked], secrets: list[str]
    ) -> list[Diagnostic]:
        """Failed requests come first, since an error is so often the result of one."""
        causes = {each.url: f"Refused by the policy: {each.reason}" for each in blocked}
        for each in failed:
            cors = self._cors.get(each.url)
            if not re.search("ERR_ABORTED|ERR_BLOCKED_BY_CLIENT", each.reason):
                cause = f"blocked by CORS: {cors}" if cors else each.reason
                causes.setdefault(each.url, f"{each.method} of {each.kind} failed: {cause}")
        requests = [Diagnostic(kind="request", message=why, url=url) for url, why in causes.items()]
        found: list[Diagnostic] = []
        for group in (requests, *map(list, self._heard.values())):
            clean = list(dict.fromkeys(_scrub(each, secrets) for each in group[:MAX_EVENTS]))
            found += clean[:MAX_OF_A_KIND]
            if len(clean) > MAX_OF_A_KIND:
                found.append(Diagnostic(kind=clean[0].kind, message="More were left out."))
        return found

    def _thrown(self, event: Event) -> None:
        details = event["exceptionDetails"]
        what = _spelled(details.get("exception", {}))
        frames = details.get("stackTrace", {}).get("callFrames", [])
        self._note("exception", f"{details['text']} {what}", next(iter(frames), details))

    def _called(self, event: Event) -> None:
        if event["type"] == "error":
            frames = event.get("stackTrace", {}).get("callFrames", [])
            place: Event = next((each for each in frames if each["url"]), {})
            self._note("console", " ".join(map(_spelled, event["args"][:10])), place)

    def _logged(self, event: Event) -> None:
        entry = event["entry"]
        if cors := _CORS.match(entry["text"][:10_000]):
            if len(self._cors) < MAX_EVENTS:
                self._cors[cors[1]] = cors[2]
        elif entry["level"] == "error" and entry["source"] != "network":
            self._note("console", entry["text"], entry)

    def _note(self, kind: Any, message: str, place: Event) -> None:
        heard, url = self._heard[kind], place.get("url", "")
        if len(heard) < 10 * MAX_OF_A_KIND:
            line = place["lineNumber"] + 1 if url and "lineNumber" in place else None
            message = message[: 50 * MAX_MESSAGE].encode(errors="replace").decode()
            heard[Diagnostic(kind=kind, message=message, url=url[:5000], line=line)] = None


def _spelled(value: Event) -> str:
    """An error's description goes on with its stack."""
    return str(value.get("value", value.get("description", ""))).partition("\n    at ")[0]


def _scrub(found: Diagnostic, secrets: list[str]) -> Diagnostic:
    texts = {"message": scrubbed(found.message, secrets), "url": scrubbed(found.url, secrets)}
    return found.model_copy(update=texts)
