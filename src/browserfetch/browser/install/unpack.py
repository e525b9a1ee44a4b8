"""Debian's browser without root: apt downloads its packages, and they are unpacked in a folder.

apt checks their signatures as it always does, and leaves out what the system already has. No
package's scripts are run. The folder's `bin/` has a launcher for each program, which points it at
the libraries and fonts beside it.
"""

import shlex
import shutil
import tempfile
from contextlib import suppress
from html import escape
from pathlib import Path

from browserfetch.browser.install.commands import Failed, logger, run
from browserfetch.browser.install.packages import NAMES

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


def unpack(folder: Path) -> None:
    """Replaces `folder`, and only with a browser that runs."""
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
