"""The cookies and web storage of a session.

What must hold: a page cannot act as the user on another site. So a fetch is given only the cookies
that cover the host that was asked for, and those that fetches of that same host came by on the way,
as from a sign-in service or an API on another host.
"""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from browserfetch.errors import InvalidOption
from browserfetch.network import cookies
from browserfetch.network.cookies import BrowserCookie, Key
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings

MAX_COOKIES = 5_000
MAX_STORAGE = 32 * 1024 * 1024
"""Characters of web storage, over all origins."""

StorageState = str | os.PathLike[str] | Mapping[str, Any]
"""Playwright's storage state, or a file that holds it."""
Storage = dict[str, Any]
"""One of its `origins`, to which we add `sessionStorage`."""
_Stamp = tuple[int, int, int]

_JSON_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe)?[\s\0]*(\{|\[[\s\0]*[{\]])")


@dataclass(frozen=True)
class _Kept:
    cookie: BrowserCookie
    owner: str = ""
    """The host that was asked for when it was last set."""
    is_login: bool = True
    """Whether the user gave it, or it came of actions. Such a one is the last to be dropped."""
    maker: str = ""
    """The host that was asked for when actions last set it."""

    def yields_to(self, host: str, *, acted: bool) -> bool:
        """Whether a fetch of that host may replace it."""
        if self.owner == host or cookies.covers(self.cookie, host):
            return True
        domain = cookies.key_of(self.cookie)[0].lstrip(".")
        return acted and (not self.is_login or _may_log_in_again(host, domain, self.maker))


class Logins:
    def __init__(self, settings: Settings, state: StorageState | None = None) -> None:
        self.generation = 0
        """Counts the logins given and the calls with actions, which may log in or out."""
        self._cookies: dict[Key, _Kept] = {}
        self._storage: dict[str, tuple[Storage, int]] = {}
        self._acted_on: dict[str, str] = {}
        """The origins whose storage is a login, each with its maker."""
        self._files: dict[Path, tuple[_Stamp, set[Key], set[str]]] = {}
        """Each login file as it was last read, with the cookies and origins that it gave."""
        self.read_files(settings)
        if state is not None:
            self.add(state)
        self.generation = 0

    def read_files(self, settings: Settings) -> None:
        """Reads the settings' login files if they are new, or have changed since the last call."""
        for setting in ("storage_state", "cookies_file"):
            file: Path | None = getattr(settings, setting)
            if file is None:
                continue
            stamp, keys, origins = self._files.get(file, (None, set[Key](), set[str]()))
            now = _stamp_of(file)
            if stamp and now in (stamp, None):
                continue
            found, storages = _parse(file, setting)
            # What the file no longer has is a login that has ended.
            for key in keys:
                self._cookies.pop(key, None)
            for origin in origins:
                self._forget_storage(origin)
            self._add(found, storages)
            keys = {cookies.key_of(each.cookie) for each in found}
            self._files[file] = (now or (0, 0, 0), keys, {each["origin"] for each in storages})

    def add(self, state: StorageState) -> None:
        """Takes in a login that the user gives."""
        self._add(*_parse(state, "storage_state"))

    def hosts(self) -> list[str]:
        """Those for which the user has given or made a login."""
        kept = [each for each in self._cookies.values() if each.is_login]
        named = {each.owner or cookies.key_of(each.cookie)[0].lstrip(".") for each in kept}
        return sorted(named | {urlsplit(origin).hostname or "" for origin in self._acted_on})

    def cookies_for(self, host: str, *, logins_only: bool = False) -> list[BrowserCookie]:
        return [
            kept.cookie
            for kept in self._cookies.values()
            if kept.owner == host or cookies.covers(kept.cookie, host)
            if not cookies.is_expired(kept.cookie) and (kept.is_login or not logins_only)
        ]

    def storage_of(self, origin: str) -> Storage | None:
        return self._storage[origin][0] if origin in self._storage else None

    def has_login(self, url: Url) -> bool:
        """Whether the user gave or made one, as against what sites set for every visitor."""
        return bool(self.cookies_for(url.host, logins_only=True)) or url.origin in self._acted_on

    def has_other_login(self, url: Url, than: Url) -> bool:
        """Whether a fetch of `url` gets any of a login that a fetch of the other does not."""
        its = cookies.by_key(self.cookies_for(url.host, logins_only=True))
        others = cookies.by_key(self.cookies_for(than.host))
        return not its.keys() <= others.keys() or url.origin in self._acted_on.keys() - {
            than.origin
        }

    def digest(self, url: Url, *, logins_only: bool = False) -> str:
        """Differs when the site would be shown other cookies."""
        sent = self.cookies_for(url.host, logins_only=logins_only)
        values = sorted((cookies.key_of(each), each["value"]) for each in sent)
        storage = logins_only and url.origin in self._acted_on and self.storage_of(url.origin)
        return hashlib.sha256(ascii((values, storage)).encode()).hexdigest()

    def keep_cookies(
        self, host: str, before: list[BrowserCookie], after: list[BrowserCookie], *, acted: bool
    ) -> None:
        """Takes over what one fetch has changed, and leaves what others changed meanwhile."""
        had, has = cookies.by_key(before), cookies.by_key(after)
        for key in had.keys() - has.keys():
            self._cookies.pop(key, None)
        for key, cookie in has.items():
            kept = self._cookies.get(key)
            maker = host if acted else kept.maker if kept else ""
            if cookie == had.get(key):
                # A site may log in the cookie that it gave the visitor, by a form or by a link.
                if kept and (acted or (not kept.is_login and cookies.covers(cookie, host))):
                    self._cookies[key] = _Kept(kept.cookie, host, acted, maker)
            elif kept is None or kept.yields_to(host, acted=acted):
                # Otherwise the site was reached without its login, and answered as to a stranger.
                is_login = acted or bool(kept and kept.is_login)
                self._cookies.pop(key, None)
                self._cookies[key] = _Kept(cookie, host, is_login, maker)
        if (excess := len(self._cookies) - MAX_COOKIES) > 0:
            for key in sorted(self._cookies, key=lambda key: self._cookies[key].is_login)[:excess]:
                del self._cookies[key]

    def keep_storage(self, found: Iterable[Storage], host: str, *, is_login: bool) -> None:
        """`host` is the one that was asked for, and empty for what the user gives."""
        for storage in found:
            origin = storage["origin"]
            place, maker = urlsplit(origin).hostname or "", self._acted_on.get(origin, host)
            if host and not _may_log_in_again(host, place, maker):
                continue
            merged = self._storage.pop(origin, ({}, 0))[0] | storage
            self._storage[origin] = (merged, len(json.dumps(merged)))
            if is_login and any(value for name, value in merged.items() if name != "origin"):
                self._acted_on[origin] = host
        size = sum(size for _, size in self._storage.values())
        for origin in sorted(self._storage, key=self._acted_on.__contains__):
            if size <= MAX_STORAGE:
                break
            size -= self._storage.pop(origin)[1]
            self._acted_on.pop(origin, None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Playwright ignores what we add to its format: `owner` and `sessionStorage`."""
        usual = {"path": "/", "httpOnly": False, "secure": False, "sameSite": "Lax"}
        state = {
            "cookies": [
                usual | each.cookie | {"expires": each.cookie.get("expires") or -1}
                | ({"owner": each.owner} if each.owner else {})
                for each in self._cookies.values()
                if not cookies.is_expired(each.cookie)
            ],
            "origins": [{"localStorage": []} | storage for storage, _ in self._storage.values()],
        }  # fmt: skip
        target = Path(path).expanduser()
        try:
            # A folder that only the user can enter, so the secret is never open to others.
            with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                draft = Path(folder, "state")
                with draft.open("w") as file:
                    json.dump(state, file, indent=2)
                    file.flush()
                    os.fsync(file.fileno())  # Or a power cut could leave neither login.
                draft.chmod(0o600)
                draft.replace(target)
        except OSError as error:
            raise InvalidOption(f"{target} cannot be written: {error.strerror}.") from None
        for file, (_, keys, origins) in self._files.items():
            if file.resolve() == target.resolve():  # The session need not read back its own state.
                self._files[file] = (_stamp_of(file) or (0, 0, 0), keys, origins)

    def _add(self, found: list[_Kept], storages: list[Storage]) -> None:
        self._cookies |= {cookies.key_of(each.cookie): each for each in found}
        for storage in storages:
            self._forget_storage(storage["origin"])
        self.keep_storage(storages, "", is_login=True)
        self.generation += 1

    def _forget_storage(self, origin: str) -> None:
        self._storage.pop(origin, None)
        self._acted_on.pop(origin, None)


def _parse(state: StorageState, setting: str) -> tuple[list[_Kept], list[Storage]]:
    """A storage state, an extension's list of cookies or, for `cookies_file`, a cookies.txt."""
    try:
        data: Any = state
        if not isinstance(state, Mapping):
            file = Path(state).expanduser()
            content = file.read_bytes()
            if setting == "cookies_file" and not _JSON_START.match(content):
                return [_Kept(each) for each in cookies.read_netscape(file)], []
            data = json.loads(content)
        data = {"cookies": data} if isinstance(data, list) else data
        found = []
        for cookie in map(cookies.from_json, data["cookies"]):
            owner = cookie.pop("owner", "")
            cookies.new_jar([cookie])
            found.append(_Kept(cookie, owner))
        storages = [dict(each) for each in data.get("origins", [])]
        if not all(
            isinstance(each["origin"], str) and urlsplit(each["origin"]) for each in storages
        ):
            raise ValueError
        return found, storages
    except OSError as error:
        raise InvalidOption(f"{setting} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InvalidOption(
            f"{setting} is not a readable Playwright storage state, or a list of cookies in JSON. "
            "Save one with `browserfetch login URL -o FILE` or session.save(FILE)."
        ) from None


def _stamp_of(file: Path) -> _Stamp | None:
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def _may_log_in_again(host: str, place: str, maker: str) -> bool:
    """Whether actions that begin at `host` may replace the login that `maker` made at `place`."""
    return host == maker or cookies.same_site(host, place)


def files_version(settings: Settings) -> list[int]:
    """Changes when a file of logins is saved again."""
    files = (settings.storage_state, settings.cookies_file)
    return [file.stat().st_mtime_ns for file in files if file and file.exists()]
