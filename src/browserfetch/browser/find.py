"""Where Chromium is: the setting, then Playwright's own download, then the system's."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from browserfetch.errors import BrowserUnavailable

INSTALL_HINT = (
    "Install one with `python -m playwright install --with-deps chromium-headless-shell` "
    "(or scripts/install_browsers.sh in a checkout), or set BROWSERFETCH_CHROMIUM to its path."
)
# The headless shell comes first because it opens a page in a third of the time.
_COMMANDS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "microsoft-edge",
)
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_APPS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)


def find_chromium(setting: str | None, playwrights_own: str) -> str:
    if setting:
        if found := shutil.which(Path(setting.strip("\"' ")).expanduser()):
            return str(found)
        raise BrowserUnavailable(f"The chromium setting names no program. {INSTALL_HINT}")
    own = _downloaded(Path(playwrights_own))
    for candidate in (*map(str, own), *_COMMANDS, *map(str, installed_apps())):
        if found := shutil.which(candidate):
            return str(found)
    raise BrowserUnavailable(
        f"This page needs a browser, and no Chromium was found. {INSTALL_HINT}"
    )


def installed_apps(platform: str = sys.platform) -> Iterator[Path]:
    if platform == "darwin":
        for folder in (Path("/Applications"), Path.home() / "Applications"):
            yield from (folder / f"{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    elif platform == "win32":
        for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
            if root := os.environ.get(variable):
                yield from (Path(root, app) for app in _WINDOWS_APPS)


def _downloaded(full_browser: Path) -> Iterator[Path]:
    """Playwright tells only where its full browser goes; the shell goes in a folder beside it."""
    for folder in full_browser.parents:
        if revision := re.fullmatch(r"chromium-(\d+)", folder.name):
            shell = folder.with_name(f"chromium_headless_shell-{revision[1]}")
            for name in ("chrome-headless-shell", "chrome-headless-shell.exe", "headless_shell"):
                yield from shell.glob(f"*/{name}")
    yield full_browser
