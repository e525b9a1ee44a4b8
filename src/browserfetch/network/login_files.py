"""Logins on disk: a storage state, an extension's list of cookies, or a cookies.txt."""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from browserfetch.errors import InvalidOption
from browserfetch.network import cookies
from browserfetch.network.cookies import BrowserCookie
from browserfetch.settings import Settings

StorageState = str | os.PathLike[str] | Mapping[str, Any]
"""Playwright's storage state, or a file that holds it."""
Storage = dict[str, Any]
"""One of its `origins`, to which we add `sessionStorage`."""
Stamp = tuple[int, int, int]

_JSON_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe)?[\s\0]*(\{|\[[\s\0]*[{\]])")


def read(
    state: StorageState, setting: str
) -> tuple[list[tuple[BrowserCookie, str]], list[Storage], dict[str, str]]:
    """Returns the cookies with their owners, the origins' storage, and the users' identities."""
    try:
        data: Any = state
        if not isinstance(state, Mapping):
            file = Path(state).expanduser()
            content = file.read_bytes()
            if setting == "cookies_file" and not _JSON_START.match(content):
                return [(each, "") for each in cookies.read_netscape(file)], [], {}
            data = json.loads(content)
        data = {"cookies": data} if isinstance(data, list) else data
        found = []
        for cookie in map(cookies.from_json, data["cookies"]):
            owner = cookie.pop("owner", "")
            cookies.Jar([cookie])
            found.append((cookie, owner))
        storages = [dict(each) for each in data.get("origins", [])]
        if not all(
            isinstance(each["origin"], str) and urlsplit(each["origin"]) for each in storages
        ):
            raise ValueError
        return found, storages, dict(data.get("users", {}))
    except OSError as error:
        raise InvalidOption(f"{setting} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InvalidOption(
            f"{setting} is not a readable Playwright storage state, or a list of cookies in JSON. "
            "Save one with `browserfetch login URL -o FILE` or session.save(FILE)."
        ) from None


def write(target: Path, state: dict[str, Any]) -> None:
    try:
        # A folder that only the user can enter, so the secret is never open to others.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "state")
            with draft.open("w") as stream:
                json.dump(state, stream, indent=2)
                stream.flush()
                os.fsync(stream.fileno())  # Or a power cut could leave neither login.
            draft.chmod(0o600)
            draft.replace(target)
    except OSError as error:
        raise InvalidOption(f"{target} cannot be written: {error.strerror}.") from None


def stamp_of(file: Path) -> Stamp | None:
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def files_version(settings: Settings) -> list[int]:
    """Changes when a file of logins is saved again."""
    files = (settings.storage_state, settings.cookies_file)
    return [file.stat().st_mtime_ns for file in files if file and file.exists()]
