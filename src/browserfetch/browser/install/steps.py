"""The ways to a browser, in order. One counts only if the browser that a fetch would find runs."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from browserfetch.browser import find
from browserfetch.browser.chromium import start_driver
from browserfetch.browser.install import packages
from browserfetch.browser.install.commands import Failed, logger, run, run_as_root
from browserfetch.browser.install.packages import Need
from browserfetch.browser.install.unpack import unpack
from browserfetch.errors import BrowserUnavailable

START_SECONDS = 60

# -B, so that root leaves no bytecode in a user's environment.
_PLAYWRIGHT = (sys.executable, "-B", "-m", "playwright")
_FONTS: dict[Need, tuple[str, ...]] = {
    "latin": ("Liberation Sans", "Arial"),
    "cjk": (":lang=zh-cn",),
    "emoji": (":color=true:charset=1f600",),
}


def install(setting: str | None, *, system: bool = False) -> str:
    """Installs what is missing, and says which browser there is. `system` skips Playwright's."""
    browser = _get_browser(setting, system)
    if sys.platform == "linux" and str(find.unpacked()) not in browser:  # That has its own.
        _get_fonts_and_certutil()
    return browser


def _get_browser(setting: str | None, system: bool) -> str:
    with suppress(Failed):
        return _running_browser(setting)
    if _driver_fails():
        with _attempt():
            packages.install("libatomic")  # Playwright's Node.js needs it. Minimal systems lack it.
            return _running_browser(setting)
    if setting:
        raise BrowserUnavailable(
            "BROWSERFETCH_CHROMIUM names no browser that runs. Correct it or unset it."
        )
    if not system:
        with _attempt():
            return _from_playwright()
    with _attempt():
        packages.install("chromium")
        return _running_browser()
    with _attempt():
        unpack(find.unpacked())
        return _running_browser()
    raise BrowserUnavailable(
        "No browser could be installed. Install Chromium, Chrome or Edge yourself, and set "
        "BROWSERFETCH_CHROMIUM if it is not on the PATH. Static pages work without one."
    )


@contextmanager
def _attempt() -> Iterator[None]:
    try:
        yield
    except Failed as failure:
        logger.info("  %s", failure)


def _running_browser(setting: str | None = None) -> str:
    """Its version and path. Running it shows a missing library, which finding it does not."""
    try:
        path = find.find_chromium(setting, asyncio.run(_playwrights_own()))
    except BrowserUnavailable as error:
        raise Failed(error.message.partition(". ")[0]) from None  # The rest says to run this.
    version = run(path, "--version", timeout=START_SECONDS).rpartition("\n")[2]
    return f"{version} at {path}"


async def _playwrights_own() -> str:
    driver = await start_driver()
    try:
        return driver.chromium.executable_path
    finally:
        await driver.stop()


def _driver_fails() -> bool:
    with _attempt():
        run(*_PLAYWRIGHT, "--version", timeout=START_SECONDS)
        return False
    return True


def _from_playwright() -> str:
    logger.info("Trying Playwright's download of the headless shell")
    # Playwright tries several times, so a network that drops packets must not get long for each.
    os.environ.setdefault("PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT", "5000")
    run(*_PLAYWRIGHT, "install", "chromium-headless-shell")
    with suppress(Failed):
        return _running_browser()
    logger.info("Installing the libraries that it needs")
    run_as_root(*_PLAYWRIGHT, "install-deps", "chromium-headless-shell")
    return _running_browser()


def _get_fonts_and_certutil() -> None:
    """Without these only screenshots and `ca_bundle` suffer, so a failure is a warning."""
    missing: list[Need] = [] if find.program("fc-list") else ["fontconfig"]
    missing += [need for need, patterns in _FONTS.items() if not any(map(_has_font, patterns))]
    missing += [] if find.program("certutil") else ["certutil"]
    try:
        if missing:
            packages.install(*missing)
    except Failed as failure:
        names = ", ".join(f"{each} fonts" if each in _FONTS else each for each in missing)
        logger.info("  %s", failure)
        logger.warning(
            "Going on without %s. Screenshots need the fonts, and ca_bundle needs certutil.", names
        )


def _has_font(pattern: str) -> bool:
    with suppress(Failed):
        run("fc-list", "--quiet", pattern)
        return True
    return False
