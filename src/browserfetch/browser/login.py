"""Gets a login from a person: in a window of ours, or from the Chrome that they have running.

Only `browserfetch login` calls this. No tool or route may, since it acts on the user's own desktop.

What must hold for their Chrome: it is asked for the cookies of one site's URLs, never for all of
its cookies, and only that site's tabs are attached to. Playwright attaches to every tab, so this
speaks the DevTools protocol itself. The only file that is read gives the protocol's address.
"""

import asyncio
import base64
import json
import os
import re
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

import anyio
from playwright.async_api import BrowserContext, Error
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from browserfetch.browser.chromium import Chromium
from browserfetch.browser.flags import BYPASS_NOTHING
from browserfetch.errors import BrowserUnavailable, ConnectionFailed, FetchError, PolicyDenied
from browserfetch.network import cookies, identity
from browserfetch.network.cookies import BrowserCookie
from browserfetch.network.gate import Gate
from browserfetch.network.logins import Storage
from browserfetch.network.permit import Network, Permit
from browserfetch.policy.urls import Url, parse
from browserfetch.settings import Settings

MAX_DATABASE = 1_000_000
"""Characters. A larger IndexedDB database is a cache, and no login."""
TAB_SECONDS = 5
POLL_SECONDS = 0.3

_SCRIPT = (files(__package__) / "scripts/login.js").read_text("utf-8").rstrip().rstrip(";")
_USER_DATA = {
    "linux": (
        "google-chrome", "google-chrome-beta", "chromium", "microsoft-edge",
        "BraveSoftware/Brave-Browser",
    ),
    "darwin": ("Google/Chrome", "Chromium", "Microsoft Edge", "BraveSoftware/Brave-Browser"),
    "win32": ("Google/Chrome/User Data", "Chromium/User Data", "Microsoft/Edge/User Data"),
}  # fmt: skip
_SWITCH_ON = (
    "In Chrome 144 or later, open chrome://inspect/#remote-debugging and allow remote debugging. "
    "If its profile is not in the usual place, add --user-data-dir."
)


@dataclass
class Login:
    host: str
    cookies: list[BrowserCookie] = field(default_factory=list)
    origins: dict[str, Storage] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    """The databases that could not be copied."""

    def take(self, found: dict[str, Any] | None) -> None:
        """Takes what login.js read."""
        if found:
            storage = found["storage"]
            self.origins[storage["origin"]] = storage
            self.skipped |= set(found["skipped"])

    @property
    def state(self) -> dict[str, Any]:
        """A storage state. `owner` lets a fetch of the site use the cookies of its other hosts."""
        own = {"owner": self.host, "partitionKey": None}
        owned = [cookies.from_json(each | own) for each in self.cookies]
        kinds = ("localStorage", "sessionStorage", "indexedDB")
        filled = [each for each in self.origins.values() if any(map(each.get, kinds))]
        return {"cookies": owned, "origins": filled}


def _call(origin: str) -> str:
    return f"({_SCRIPT}\n)({json.dumps(origin)}, {MAX_DATABASE})"


async def in_window(
    network: Network, settings: Settings, url: Url, done: asyncio.Event, tell: Callable[[str], None]
) -> Login:
    """Shows the page, behind the guard, until `done` is set or the person closes the window."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise BrowserUnavailable(
            "There is no display to open a window on. Run `browserfetch login URL -o login.json` "
            "on a desktop, copy the file here, and pass it as --storage-state."
        )
    chromium = Chromium(settings, visible=True)
    with closing(Permit(network, url)) as permit, closing(Gate(permit)) as gate:
        await permit.judge(url.host, url.port)
        try:
            await gate.open()
            await chromium.start(try_sandbox=True)
            context = await chromium.browser.new_context(
                proxy={"server": gate.url, "bypass": BYPASS_NOTHING}, no_viewport=True,
                user_agent=identity.user_agent(settings), locale=settings.locale,
            )  # fmt: skip
            try:
                await (await context.new_page()).goto(url.href, wait_until="commit", timeout=0)
            except Error as error:
                reason = error.message.partition(" at ")[0].rpartition(" ")[2][:80]
                fallback = ConnectionFailed(f"{url.host} could not be opened ({reason}).")
                raise next(iter(permit.failures.values()), fallback) from None
            tell("Sign in in the window. Then close it, or press Enter here.")
            return await _watch(context, permit, done, tell)
        finally:
            with anyio.CancelScope(shield=True):
                await chromium.stop()


async def _watch(
    context: BrowserContext, permit: Permit, done: asyncio.Event, tell: Callable[[str], None]
) -> Login:
    """Reads the login over and over, since a closed window can no longer be asked for it."""
    login, told = Login(permit.requested.host), set[str]()
    with suppress(Error):  # The person has quit the browser.
        while True:
            is_last = done.is_set() or not context.pages
            for page in context.pages:
                with suppress(Error, FetchError), anyio.move_on_after(TAB_SECONDS):
                    login.take(await page.evaluate(_call(parse(page.url).origin)))
            login.cookies = [dict(each) for each in await context.cookies()]
            for failure in list(permit.failures.values()):
                if isinstance(failure, PolicyDenied) and failure.message not in told:
                    told.add(failure.message)
                    tell(f"warning: REQUEST_BLOCKED: {failure.message}")
            if is_last:
                break
            with anyio.move_on_after(POLL_SECONDS):
                await done.wait()
        if not context.pages:  # For what was stored in the moment before the window closed.
            state: Any = await context.storage_state(indexed_db=True)
            for storage in state["origins"]:
                login.origins[storage["origin"]] = (
                    login.origins.get(storage["origin"], {}) | storage
                )
            login.skipped.clear()
    return login


class _Refused(Exception):
    """Chrome answered a command with an error."""


class _DevTools:
    """One command at a time. A page that is waiting on an intercepted request gets a blank one."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket, self._ids = socket, count(1)

    async def send(self, method: str, session: str = "", **params: Any) -> Any:
        sent = await self._post(method, session, params)
        while (message := json.loads(await self._socket.recv())).get("id") != sent:
            if message.get("method") == "Fetch.requestPaused":
                blank = {
                    "requestId": message["params"]["requestId"], "responseCode": 200,
                    # Without an icon, Chrome would ask the site for one.
                    "body": base64.b64encode(b"<link rel=icon href=data:,>").decode(),
                    "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
                }  # fmt: skip
                await self._post("Fetch.fulfillRequest", message["sessionId"], blank)
        if "error" in message:
            raise _Refused(message["error"].get("message"))
        return message["result"]

    async def attach(self, target: str) -> str:
        attached = await self.send("Target.attachToTarget", targetId=target, flatten=True)
        return str(attached["sessionId"])

    async def read(self, session: str, origin: str) -> dict[str, Any] | None:
        """None for a tab that is asleep or has moved on."""
        with suppress(_Refused), anyio.move_on_after(TAB_SECONDS):
            found = await self.send(
                "Runtime.evaluate", session,
                expression=_call(origin), awaitPromise=True, returnByValue=True,
            )  # fmt: skip
            return found["result"].get("value") or None
        return None

    @asynccontextmanager
    async def blank_tab(self, origin: str) -> AsyncIterator[str]:
        """A background tab that has the origin's storage. No request reaches the site."""
        made = await self.send("Target.createTarget", url="about:blank", background=True)
        try:
            session = await self.attach(made["targetId"])
            await self.send("Network.enable", session)
            await self.send("Network.setBypassServiceWorker", session, bypass=True)
            await self.send("Fetch.enable", session)
            await self.send("Page.navigate", session, url=f"{origin}/")
            yield session
        finally:
            with anyio.move_on_after(TAB_SECONDS, shield=True):
                await self.send("Target.closeTarget", targetId=made["targetId"])

    async def _post(self, method: str, session: str, params: dict[str, Any]) -> int:
        message = {"id": (sent := next(self._ids)), "method": method, "params": params}
        await self._socket.send(json.dumps(message | ({"sessionId": session} if session else {})))
        return sent


async def from_chrome(url: Url, user_data_dir: Path | None, tell: Callable[[str], None]) -> Login:
    for address in _addresses(user_data_dir):
        try:
            tell("Asking Chrome. If it asks whether to allow remote debugging, allow it.")
            # No timeout, since the handshake waits for the person's answer.
            async with connect(address, proxy=None, open_timeout=None, max_size=None) as socket:
                return await _take(_DevTools(socket), url)
        except OSError:  # The file outlives the browser that wrote it.
            continue
        except (WebSocketException, _Refused) as error:
            raise BrowserUnavailable(f"Chrome refused ({error}). {_SWITCH_ON}") from None
    raise BrowserUnavailable(f"No Chrome with remote debugging is running. {_SWITCH_ON}")


async def _take(chrome: _DevTools, url: Url) -> Login:
    tabs = []
    for target in (await chrome.send("Target.getTargets"))["targetInfos"]:
        with suppress(FetchError):
            shown = parse(target["url"])
            same = (shown.host.removeprefix("www."), shown.port) == (
                url.host.removeprefix("www."), url.port,
            )  # fmt: skip
            if same and target["type"] == "page":
                tabs.append((shown, target["targetId"]))
    tabs.sort(key=lambda tab: tab[0].origin != url.origin)
    page = tabs[0][0] if tabs else url
    urls = {url.href, *(shown.href for shown, _ in tabs)}
    # Only a tab that shows the site has its session storage, and knows the hosts of its API.
    if tabs:
        session = await chrome.attach(tabs[0][1])
        if found := await chrome.read(session, page.origin):
            return await _with_cookies(chrome, session, url, urls, found)
    async with chrome.blank_tab(page.origin) as session:
        if found := await chrome.read(session, page.origin):
            return await _with_cookies(chrome, session, url, urls, found)
    raise _Refused("the site's storage could not be read")


async def _with_cookies(
    chrome: _DevTools, session: str, url: Url, urls: set[str], found: dict[str, Any]
) -> Login:
    for each in found["requested"]:
        with suppress(FetchError):
            if cookies.same_site((requested := parse(each)).host, url.host):
                urls.add(requested.without_query)
    login = Login(url.host)
    login.take(found)
    login.cookies = (await chrome.send("Network.getCookies", session, urls=sorted(urls)))["cookies"]
    return login


def _addresses(user_data_dir: Path | None) -> list[str]:
    """From each browser's DevToolsActivePort, the one that was started last first."""
    root = {
        "darwin": Path.home() / "Library/Application Support",
        "win32": Path(os.environ.get("LOCALAPPDATA", "")),
    }.get(sys.platform, Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"))
    usual = [root / name for name in _USER_DATA.get(sys.platform, _USER_DATA["linux"])]
    found = []
    for folder in [user_data_dir] if user_data_dir else usual:
        with suppress(OSError):
            file = folder / "DevToolsActivePort"
            if told := re.fullmatch(
                r"(\d{1,5})\s+(/[\w/-]+)\s*", file.read_text("ascii", "replace")
            ):
                found.append((file.stat().st_mtime, f"ws://127.0.0.1:{told[1]}{told[2]}"))
    return [address for _, address in sorted(found, reverse=True)]
