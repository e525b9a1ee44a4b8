"""Carries a fetch's cookies and web storage into its tab, and a session's back out.

The session is the one record of them. A tab only ever holds a copy, so it may be closed, or die
with the browser, at any time.
"""

import json
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import Error

from browserfetch.browser.tab import Tab, quietly
from browserfetch.network import cookies
from browserfetch.network.cookies import BrowserCookie
from browserfetch.network.credentials import Credentials
from browserfetch.network.logins import Storage

_SCRIPT = (files(__package__) / "scripts/storage.js").read_text("utf-8").rstrip().rstrip(";")
_SEED = """if (self.origin === %s && !sessionStorage.length)
  for (const { name, value } of %s) sessionStorage.setItem(name, value);"""
_FIELDS = ("name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "expires")


async def restore(tab: Tab, credentials: Credentials, origin: str) -> bool:
    """Returns whether a cookie came or went, which an app that is running would not notice."""
    storage = credentials.storage or {}
    local = storage.get("localStorage", [])
    if tab.is_new and (local or storage.get("indexedDB")):
        known: Any = {name: value for name, value in storage.items() if name != "sessionStorage"}
        known["localStorage"] = local
        await tab.context.set_storage_state({"cookies": [], "origins": [known]})
    elif local != tab.local_storage:
        await _call(tab, origin, local)
    tab.local_storage = local
    if tab.is_new and (entries := storage.get("sessionStorage")):
        source = _SEED % (json.dumps(origin), json.dumps(entries))
        await tab.session.send("Page.enable")
        added = await tab.session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        tab.seed, tab.session_storage = added["identifier"], entries
    tab.is_new = False
    return await _restore_cookies(tab, credentials.browser_cookies())


async def stop_seeding(tab: Tab) -> None:
    """Once the page is loaded. Otherwise it could never log out of its session storage."""
    if seed := tab.seed:
        tab.seed = None
        await tab.session.send("Page.removeScriptToEvaluateOnNewDocument", {"identifier": seed})


async def collect(tab: Tab, credentials: Credentials, origin: str, *, acted: bool) -> None:
    """`origin` is that of the page that is shown. A login may have stored things under others."""
    before, tab.cookies = tab.cookies, await _cookies(tab)
    credentials.follow_browser(before, tab.cookies)
    if found := await _call(tab, origin, None):
        storage: Storage = json.loads(found) | {"origin": origin}
        had = {"localStorage": tab.local_storage, "sessionStorage": tab.session_storage}
        tab.local_storage, tab.session_storage = storage["localStorage"], storage["sessionStorage"]
        if (latest := credentials.storage) and latest["origin"] == origin:
            # Another tab may have written since this one got its copy.
            for kind, entries in had.items():
                storage[kind] = _with_changes(latest.get(kind, []), entries, storage[kind])
        credentials.keep_storage([storage], acted=acted)
    if acted:
        state: Any = await tab.context.storage_state(indexed_db=True)
        credentials.keep_storage(state["origins"], acted=True)


async def _restore_cookies(tab: Tab, wanted: list[BrowserCookie]) -> bool:
    had, has = cookies.by_key(tab.cookies), cookies.by_key(wanted)
    gone = had.keys() - has.keys()
    new = [each for key, each in has.items() if each["value"] != had.get(key, {}).get("value")]
    for key in gone:
        named = {name: had[key][name] for name in ("name", "domain", "path")}
        await tab.session.send("Network.deleteCookies", named)
    for cookie in new:
        # One by one, since a single cookie that Chromium dislikes fails a whole batch.
        await quietly(tab.session.send("Network.setCookie", cookie))
    if gone or new:
        tab.cookies = await _cookies(tab)
    return cookies.by_key(tab.cookies).keys() != had.keys()


async def _cookies(tab: Tab) -> list[BrowserCookie]:
    # Not Playwright's list, which says Lax for a cookie that says nothing.
    found = (await tab.session.send("Network.getAllCookies"))["cookies"]
    return [{name: each[name] for name in _FIELDS if name in each} for each in found]


async def _call(tab: Tab, origin: str, entries: list[Any] | None) -> str | None:
    with suppress(Error):  # The document has gone, or may have no storage.
        place = {"frameId": tab.frame_id, "worldName": "storage"}
        world = await tab.session.send("Page.createIsolatedWorld", place)
        call = {
            "functionDeclaration": _SCRIPT,
            "executionContextId": world["executionContextId"],
            "arguments": [{"value": origin}, {"value": entries}],
        }
        found = (await tab.session.send("Runtime.callFunctionOn", call))["result"].get("value")
        return found if isinstance(found, str) else None
    return None


def _with_changes(latest: list[Any], before: list[Any], after: list[Any]) -> list[Any]:
    now, had, has = ({each["name"]: each for each in it} for it in (latest, before, after))
    kept = {name: each for name, each in now.items() if name in has or name not in had}
    merged = kept | {name: each for name, each in has.items() if each != had.get(name)}
    return [merged[name] for name in sorted(merged)]
