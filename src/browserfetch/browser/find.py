"""Where Chromium is: the setting, then what `install` put in the home folder, then the system."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from browserfetch.errors import BrowserUnavailable
from browserfetch.support.extras import own_command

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


def find_chromium(setting: str | None, playwrights_own: str, visible: bool = False) -> str:
    """The headless shell has no windows, so it is passed over if a `visible` browser is wanted."""
    if setting and not (visible and "headless" in Path(setting).name):
        if found := shutil.which(Path(setting.strip("\"' ")).expanduser()):
            return str(found)
        raise BrowserUnavailable(
            "The chromium setting (BROWSERFETCH_CHROMIUM) names no program. Correct it, or unset "
            f"it and get a browser with: {own_command('install')}"
        )
    # Packages are unpacked only when no other browser runs, so they must come before those.
    own = (unpacked() / "bin/chromium-headless-shell", *_downloaded(Path(playwrights_own)))
    for candidate in (*map(str, own), *_COMMANDS, *map(str, installed_apps())):
        if not (visible and "headless" in Path(candidate).name) and (
            found := shutil.which(candidate)
        ):
            return str(found)
    if visible:
        raise BrowserUnavailable(
            "A window needs Chrome or the full Chromium, and neither was found. Install one, or "
            "give its path as --chromium."
        )
    raise BrowserUnavailable(
        "A browser is needed, and no Chromium was found. If you have one, set "
        f"BROWSERFETCH_CHROMIUM to its path. To install one, run: {own_command('install')}"
    )


def unpacked() -> Path:
    """Where `install` puts the system's packages for a user who has no root."""
    return platformdirs.user_data_path("browserfetch", appauthor=False) / "chromium"


def program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(str(unpacked() / "bin" / name))


def use_unpacked_libraries() -> None:
    """For Playwright's driver, which takes no environment but this process's own."""
    if (launcher := unpacked() / "bin/node").exists():
        os.environ.setdefault("PLAYWRIGHT_NODEJS_PATH", str(launcher))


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
