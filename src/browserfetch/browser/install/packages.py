"""The system's package manager, and its names for what a browser needs."""

import shutil
import sys
from contextlib import suppress
from functools import cache
from typing import Literal

from browserfetch.browser.install.commands import Failed, logger, run, run_as_root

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


def install(*needs: Need) -> None:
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
