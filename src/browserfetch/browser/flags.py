"""How Chromium is started: its switches and its environment."""

import os
import re
import subprocess
import sys
from pathlib import Path

from browserfetch.browser.find import program
from browserfetch.errors import BrowserUnavailable
from browserfetch.network.tls import private_authorities
from browserfetch.settings import Settings
from browserfetch.support.extras import own_command

BYPASS_NOTHING = "<-loopback>"
"""Without this, Chromium skips the proxy for loopback and link-local addresses."""

GUARD_SWITCHES = [
    # Every name goes to the guard, and WebRTC may not use UDP, which no SOCKS proxy sees.
    # The headless shell and the full browser each obey only one of the two WebRTC switches.
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--no-pings",
    "--disable-domain-reliability",
]
SWITCHES = [
    *GUARD_SWITCHES,
    # A frame from another site that loops for ever must not freeze the page around it.
    "--site-per-process",
    "--block-new-web-contents",
    # Work that a read does not need.
    # At the limit, Chromium keeps no spare renderer, which no other context could use. Sites and
    # contexts still get processes of their own.
    "--renderer-process-limit=1",
    # A page does not live long enough for V8's optimising compilers to pay.
    # The heaps of warm tabs would otherwise grow by a fifth, for no gain in speed.
    "--js-flags=--max-opt=1 --optimize-for-size",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-lcd-text",
    "--disable-smooth-scrolling",
    "--autoplay-policy=user-gesture-required",
]
IGNORED_DEFAULTS = ["--disable-popup-blocking", "--disable-ipc-flooding-protection"]

_INHERITED = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TZ|TMP(DIR)?|TEMP|XDG_\w+|FONTCONFIG_\w+|LD_LIBRARY_PATH|SNAP\w*"
    r"|CHROME_DEVEL_SANDBOX|SYSTEM(ROOT|DRIVE)|WINDIR|(LOCAL)?APPDATA|USERPROFILE|PROGRAM.*",
    re.IGNORECASE,
)
_DESKTOP = re.compile(r"(WAYLAND_)?DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|GTK_\w+|XMODIFIERS")
_XDG = {"XDG_DATA_HOME": "~/.local/share", "XDG_CACHE_HOME": "~/.cache"}


def environment(visible: bool = False) -> dict[str, str | float | bool]:
    """Only what a browser needs, so that no key of ours is within a renderer's reach."""
    wanted = [_INHERITED, _DESKTOP] if visible else [_INHERITED]
    # X looks under HOME for its key, and `trust` gives the browser another HOME.
    given = {"XAUTHORITY": str(Path("~/.Xauthority").expanduser())} if visible else {}
    given |= os.environ
    return {name: text for name, text in given.items() if any(it.fullmatch(name) for it in wanted)}


def trust(settings: Settings, home: Path) -> dict[str, str]:
    """Returns the variables under which Chromium trusts the private CAs. No switch is safe."""
    if sys.platform != "linux" or not (authorities := private_authorities(settings)):
        return {}  # Outside Linux it trusts the system's store, and nothing else.
    if not (path := program("certutil")):
        if not settings.ca_bundle:
            return {}  # Most pages need none of the CAs in SSL_CERT_FILE.
        raise BrowserUnavailable(
            "The browser needs certutil, from libnss3-tools or nss-tools, to trust ca_bundle. "
            f"To install it, run: {own_command('install')}"
        )
    database = home / ".pki/nssdb"
    database.mkdir(parents=True)
    for number, pem in enumerate(authorities):
        (database / f"{number}.pem").write_text(pem)
    commands = (f"-A -a -t C,, -n ca-{it} -i {it}.pem\n" for it in range(len(authorities)))
    (database / "batch").write_text("".join(commands))
    try:
        for arguments in (["-N", "--empty-password"], ["-B", "-i", "batch"]):
            command = [path, "-d", f"sql:{database}", *arguments]
            subprocess.run(command, cwd=database, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        source = "ca_bundle" if settings.ca_bundle else "SSL_CERT_FILE"
        raise BrowserUnavailable(f"certutil could not load {source}. Is it PEM?") from error
    # Chromium looks for the database under HOME. The user's fonts must still be found.
    places = {name: os.environ.get(name) or os.path.expanduser(at) for name, at in _XDG.items()}  # noqa: PTH111
    return places | {"HOME": str(home)}
