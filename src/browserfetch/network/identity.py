"""What we tell sites we are: a user agent, and client hints that follow from it.

Sites compare the two, and treat a client whose claims differ as a bot. So both routes take them
from here, and the hints are a function of whichever user agent is sent, a user's own included.
"""

import re
from typing import Any

from browserfetch.policy.urls import Url
from browserfetch.settings import USER_AGENT, Settings

_CHROME = re.compile(r"\bChrome/((\d{1,4})(?:\.\d+){3})")
_LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|::1")
# A word of the user agent, and the platform that it stands for. Android also says Linux.
_PLATFORMS = {
    "Android": "Android",
    "Windows": "Windows",
    "Macintosh": "macOS",
    "CrOS": "Chrome OS",
    "Linux": "Linux",
}

_versions: dict[str | None, str] = {}
"""The version that each value of the `chromium` setting last started in this process."""


def note_browser(settings: Settings, version: str) -> None:
    if _CHROME.fullmatch(f"Chrome/{version}"):
        _versions[settings.chromium] = version


def user_agent(settings: Settings) -> str:
    """The default names the Chromium that runs, or a recent one until one has started."""
    version = _versions.get(settings.chromium)
    if settings.user_agent != USER_AGENT or not version:
        return settings.user_agent
    return _CHROME.sub(f"Chrome/{version.partition('.')[0]}.0.0.0", USER_AGENT)


def hint_headers(agent: str, url: Url) -> dict[str, str]:
    """The hints that Chromium sends unasked, which it keeps from origins that are not secure."""
    hints = _hints(agent)
    if not hints or not (url.origin.startswith("https:") or _LOOPBACK.fullmatch(url.host)):
        return {}
    return {
        "sec-ch-ua": ", ".join('"{brand}";v="{version}"'.format(**b) for b in hints["brands"]),
        "sec-ch-ua-mobile": f"?{hints['mobile']:d}",
        "sec-ch-ua-platform": f'"{hints["platform"]}"',
    }


def browser_override(settings: Settings, agent: str | None = None) -> dict[str, Any]:
    """The arguments of CDP's Emulation.setUserAgentOverride."""
    agent = agent or user_agent(settings)
    override: dict[str, Any] = {"userAgent": agent, "acceptLanguage": settings.locale}
    if hints := _hints(agent, _versions.get(settings.chromium, "")):
        override["userAgentMetadata"] = hints
    return override


def _hints(agent: str, running: str = "") -> dict[str, Any] | None:
    """None for a user agent that does not claim to be Chromium, since no other sends hints."""
    if not (found := _CHROME.search(agent)):
        return None
    major = int(found[2])
    full = running if running.startswith(f"{major}.") else found[1]
    # Chromium adds a meaningless brand, whose spelling, version and place go by its own version.
    marks = " (:-./);=?_"
    filler = f"Not{marks[major % 11]}A{marks[(major + 1) % 11]}Brand"
    brands = [(filler, f"{(8, 99, 24)[major % 3]}.0.0.0"), ("Chromium", full)]
    if major % 2:
        brands.reverse()
    mobile = "Mobile" in agent
    return {
        "brands": [{"brand": name, "version": v.partition(".")[0]} for name, v in brands],
        "fullVersionList": [{"brand": name, "version": v} for name, v in brands],
        "fullVersion": full,
        "platform": next((name for word, name in _PLATFORMS.items() if word in agent), "Unknown"),
        "platformVersion": "",
        "architecture": "" if mobile else "x86",
        "bitness": "" if mobile else "64",
        "model": "",
        "mobile": mobile,
    }
