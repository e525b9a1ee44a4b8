"""What we tell sites we are: a user agent, and the headers that follow from it.

Firewalls compare a request with the browser that it claims to be. So the plain route sends the
headers that our Chromium sends for the same kind of request, in the same order, and both routes
take their client hints from whichever user agent is sent, a user's own included.
"""

from collections.abc import Sequence
from typing import Any, Literal

from browserfetch.network.cookies import same_site
from browserfetch.policy.urls import Url
from browserfetch.settings import USER_AGENT, Settings
from browserfetch.support.patterns import regex

Destination = Literal["document", "style", "script", "image", "empty"]
"""What a request is for, in the Fetch standard's words. A script's request for data is "empty"."""

_ACCEPT: dict[Destination, str] = {
    "document": "text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,"
    "image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7",
    "style": "text/css,*/*;q=0.1",
    # Chromium also names JPEG XL, which we cannot decode.
    "image": "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8",
}
_MODES = {"document": "navigate", "empty": "cors"}
_PAGE_ORDER = (
    "sec-ch-ua", "sec-ch-ua-mobile", "sec-ch-ua-platform", "upgrade-insecure-requests",
    "user-agent", "accept-language",
)  # fmt: skip
_RESOURCE_ORDER = (
    "sec-ch-ua-platform", "user-agent", "sec-ch-ua", "accept-language", "sec-ch-ua-mobile",
)  # fmt: skip
_CHROME = regex(r"\bChrome/((\d{1,4})(?:\.\d+){3})")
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


def request_headers(
    settings: Settings,
    agent: str | None,
    destination: Destination,
    chain: Sequence[Url],
    page: Url,
    referrer_policy: str = "",
) -> dict[str, str]:
    """The headers for the last URL of a redirect `chain`, but for Host and cookies.

    A document is asked for as if its address had been typed, and anything else as `page` would.
    """
    url, is_page, agent = chain[-1], destination == "document", agent or user_agent(settings)
    first = {"user-agent": agent, "upgrade-insecure-requests": "1"}
    # In our Chromium only a navigation names the bare language too.
    languages = ",".join(_languages(settings)) + ";q=0.9" * ("-" in settings.locale)
    first["accept-language"] = languages if is_page else settings.locale
    if url.is_trustworthy and (hints := _hints(agent)):
        brands = ('"{brand}";v="{version}"'.format(**each) for each in hints["brands"])
        first["sec-ch-ua"] = ", ".join(brands)
        first["sec-ch-ua-mobile"] = f"?{hints['mobile']:d}"
        first["sec-ch-ua-platform"] = f'"{hints["platform"]}"'
    order = _PAGE_ORDER if is_page else _RESOURCE_ORDER
    headers = {"connection": "keep-alive"} | {name: first[name] for name in order if name in first}
    headers["accept"] = _ACCEPT.get(destination, "*/*")
    site = "none" if is_page else _site(page, chain)
    if destination == "empty" and site != "same-origin" and referrer_policy != "no-referrer":
        headers["origin"] = page.origin
    if url.is_trustworthy:
        headers |= {"sec-fetch-site": site, "sec-fetch-mode": _MODES.get(destination, "no-cors")}
        headers |= {"sec-fetch-user": "?1"} if is_page else {}
        headers["sec-fetch-dest"] = destination
        if site == "cross-site" and destination != "empty":
            headers["sec-fetch-storage-access"] = "active"
    if not is_page and (referrer := _referrer(page, chain, referrer_policy)):
        headers["referer"] = referrer
    headers["accept-encoding"] = "gzip, deflate" + ", br, zstd" * url.is_trustworthy
    return headers


def _site(page: Url, chain: Sequence[Url]) -> str:
    if all(each.origin == page.origin for each in chain):
        return "same-origin"
    scheme = page.origin.partition("//")[0]
    is_near = all(it.origin.startswith(scheme) and same_site(it.host, page.host) for it in chain)
    return "same-site" if is_near else "cross-site"


def _referrer(page: Url, chain: Sequence[Url], policy: str) -> str:
    """Chromium's default, strict-origin-when-cross-origin, or less if the page asks for less."""
    is_own = all(each.origin == page.origin for each in chain)
    is_downgrade = page.is_trustworthy and not all(each.is_trustworthy for each in chain)
    if policy == "no-referrer" or is_downgrade or (policy == "same-origin" and not is_own):
        return ""
    is_whole = is_own and policy not in ("origin", "strict-origin") and len(page.href) <= 4096
    return page.without_fragment if is_whole else f"{page.origin}/"


def browser_override(settings: Settings, agent: str | None = None) -> dict[str, Any]:
    """The arguments of CDP's Emulation.setUserAgentOverride."""
    agent = agent or user_agent(settings)
    languages = ",".join(_languages(settings))
    override: dict[str, Any] = {"userAgent": agent, "acceptLanguage": languages}
    if hints := _hints(agent, _versions.get(settings.chromium, "")):
        override["userAgentMetadata"] = hints
    return override


def _languages(settings: Settings) -> list[str]:
    return list(dict.fromkeys([settings.locale, settings.locale.partition("-")[0]]))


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
