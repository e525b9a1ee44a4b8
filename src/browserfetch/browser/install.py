"""`browserfetch install`: the ways to a browser, in order. Nothing here is called during a fetch.

A way counts only if the browser that a fetch would find runs. Progress and reasons go to `logger`.
"""

import asyncio
import logging
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from html import escape
from pathlib import Path
from typing import Literal

from browserfetch.browser import find
from browserfetch.browser.chromium import start_driver
from browserfetch.errors import BrowserUnavailable

Need = Literal["chromium", "libatomic", "fontconfig", "latin", "cjk", "emoji", "certutil"]

NAMES: dict[str, dict[Need, str]] = {
    "apt-get": {
        "chromium": "chromium-headless-shell",
        "libatomic": "libatomic1",
        "latin": "fonts-liberation",
        "cjk": "fonts-noto-cjk",
        "emoji": "fonts-noto-color-emoji",
        "certutil": "libnss3-tools",
    },
    "dnf": {
        "latin": "liberation-fonts",
        "cjk": "google-noto-sans-cjk-fonts",
        "emoji": "google-noto-color-emoji-fonts",
        "certutil": "nss-tools",
    },
    "pacman": {
        "latin": "ttf-liberation",
        "cjk": "noto-fonts-cjk",
        "emoji": "noto-fonts-emoji",
        "certutil": "nss",
    },
    "brew": {"chromium": "google-chrome"},
}
"""Where a need is not listed, its package has the same name."""

_INSTALL = {
    "apt-get": "env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "
    "--no-install-recommends -o DPkg::Lock::Timeout=120",
    "dnf": "dnf install -q -y",
    "pacman": "pacman -S --needed --noconfirm",
    "brew": "brew install --cask",
}

START_SECONDS = 60

# -B, so that root leaves no bytecode in a user's environment.
_PLAYWRIGHT = (sys.executable, "-B", "-m", "playwright")
_FONTS: dict[Need, tuple[str, ...]] = {
    "latin": ("Liberation Sans", "Arial"),
    "cjk": (":lang=zh-cn",),
    "emoji": (":color=true:charset=1f600",),
}

_BROWSER = ("chromium-headless-shell", "chromium-common")
_FONTS_CONF = """<?xml version="1.0"?>
<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <include ignore_missing="yes">{root}/etc/fonts/conf.d</include>
  <dir>/usr/share/fonts</dir>
  <dir>{root}/usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""

logger = logging.getLogger(__name__)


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
            _install_packages(
                "libatomic"
            )  # Playwright's Node.js needs it, and slim systems lack it.
            return _running_browser(setting)
    if setting:
        raise BrowserUnavailable(
            "BROWSERFETCH_CHROMIUM names no browser that runs. Correct it or unset it."
        )
    if not system:
        with _attempt():
            return _from_playwright()
    with _attempt():
        _install_packages("chromium")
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
            _install_packages(*missing)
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


def _install_packages(*needs: Need) -> None:
    managers = ["brew"] if sys.platform == "darwin" else ["apt-get", "dnf", "pacman"]
    manager = next(filter(shutil.which, managers), None)
    if not manager:
        raise Failed(f"No package manager was found ({', '.join(managers)}).")
    names = [NAMES[manager].get(each, each) for each in needs]
    logger.info("Installing %s", " ".join(names))
    if manager == "apt-get":
        _update_apt()
        if needs == ("chromium",) and not _apt_has(names[0]):
            names = ["chromium"]
    (run if manager == "brew" else run_as_root)(*_INSTALL[manager].split(), *names)


@cache
def _update_apt() -> None:
    with suppress(Failed):  # One broken source need not stop the rest.
        run_as_root("apt-get", "update", "-qq")


def _apt_has(name: str) -> bool:
    with suppress(Failed):
        return bool(run("apt-cache", "show", name))
    return False


def unpack(folder: Path) -> None:
    """Unpacks Debian's browser without root. It replaces `folder` only with a browser that runs.

    apt checks the packages' signatures as it always does, and leaves out what the system has. No
    package's scripts are run. The folder's `bin/` has a launcher for each program, which points it
    at the libraries and fonts beside it.
    """
    if not shutil.which("apt-get"):
        raise Failed("Without root, a system's browser can be had only where there is apt.")
    logger.info("Unpacking the system's packages into %s, which needs no root", folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix="unpacking-") as name:
            work = Path(name)
            new = work / "new"
            new.mkdir()
            for package in _download(work):
                run("dpkg-deb", "--extract", package, new)
            _keep_links_inside(new)
            _write_launchers(new)
            (new / "fonts.conf").write_text(_FONTS_CONF.format(root=escape(str(folder))), "utf-8")
            run(new / "bin/chromium-headless-shell", "--version")
            with suppress(FileNotFoundError):
                folder.rename(work / "old")
            new.rename(folder)
    except OSError as error:
        raise Failed(f"{folder} cannot be written: {error.strerror}.") from None


def _download(work: Path) -> list[Path]:
    """With package lists of its own, since the system's may be stale and only root renews them."""
    for each in ("lists", "archives"):
        (work / each / "partial").mkdir(parents=True)
    options = [f"Dir::State::Lists={work}/lists", f"Dir::Cache={work}", "Debug::NoLocking=1"]
    apt = ["apt-get", "-qq", *(f"--option={each}" for each in options)]
    with suppress(Failed):  # One broken source need not stop the rest.
        run(*apt, "update")
    get = [*apt, "install", "--download-only", "--no-install-recommends"]
    run(*get, "--reinstall", *_BROWSER)  # Even if the system lists one, for that one does not run.
    run(*get, "--no-upgrade", *NAMES["apt-get"].values())
    return sorted((work / "archives").glob("*.deb"))


def _keep_links_inside(root: Path) -> None:
    """Fontconfig's rules, for one, are links to /usr/share, where these packages are not."""
    for link in [each for each in root.rglob("*") if each.is_symlink()]:
        target = link.readlink()
        if target.is_absolute() and (root / target.relative_to("/")).exists():
            link.unlink()
            link.symlink_to("../" * (len(link.relative_to(root).parts) - 1) + str(target)[1:])


def _write_launchers(root: Path) -> None:
    (root / "bin").mkdir(exist_ok=True)
    folders = sorted({each.parent.relative_to(root) for each in root.rglob("lib*.so*")})
    libraries = ":".join(f'"$root"/{shlex.quote(str(each))}' for each in folders)
    programs = {"chromium-headless-shell": '"$root"/usr/lib/chromium/chromium-headless-shell'}
    if (root / "usr/bin/certutil").exists():
        programs["certutil"] = '"$root"/usr/bin/certutil'
    if any(root.rglob("libatomic.so*")):
        # Playwright's Node.js needs it, and lies above the script that it is given.
        programs["node"] = '"${1%/*/*}/node"'
    for name, program in programs.items():
        launcher = root / "bin" / name
        launcher.write_text(
            '#!/bin/sh\nroot="${0%/*/*}"\n'
            f'export LD_LIBRARY_PATH={libraries} FONTCONFIG_FILE="$root/fonts.conf"\n'
            f'exec {program} "$@"\n'
        )
        launcher.chmod(0o755)


class Failed(Exception):
    """A step did not work, for the reason in its message. Another way may."""


def run(*command: str | Path, timeout: float | None = None) -> str:
    """What the command printed."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(f"{name} did not run: {error}") from None
    output = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        lines = output.splitlines() or [f"{name} ended with status {done.returncode}"]
        errors = (each for each in lines if each.lower().startswith(("error", "e: ")))
        raise Failed(next(errors, lines[-1]))
    return output


def run_as_root(*command: str) -> str:
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        return run(*command)
    if not _may_sudo():
        raise Failed(f"This needs root, and sudo is not available: {shlex.join(command)}")
    return run("sudo", *command)


@cache
def _may_sudo() -> bool:
    """Asks for a password once, and only where a person can see the question."""
    if not shutil.which("sudo"):
        return False
    if not subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode:
        return True
    return sys.stderr.isatty() and not subprocess.run(["sudo", "true"]).returncode
