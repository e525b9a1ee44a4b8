"""The headers, cookies and stored logins of one fetch, each bound to the site that it is for."""

import base64
import json
import time
from collections.abc import Iterator, Mapping
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any

from browserfetch.errors import InvalidOption
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings

BrowserCookie = dict[str, Any]
"""A cookie as Playwright writes it. A domain with a leading dot covers subdomains."""


class Credentials:
    def __init__(
        self, url: Url, headers: Mapping[str, str], cookies: Mapping[str, str], settings: Settings
    ) -> None:
        self._origin, self._host = url.origin, url.host
        self._headers = {name.lower(): value for name, value in headers.items()}
        if url.credentials:
            token = base64.b64encode(url.credentials).decode()
            self._headers.setdefault("authorization", f"Basic {token}")
        # Chromium ignores a Cookie header that is set by interception, so it goes in the jar.
        pairs = (pair.strip().partition("=") for pair in self._headers.pop("cookie", "").split(";"))
        given = {name: value for name, _, value in pairs if name} | dict(cookies)

        stored, origins = _stored_logins(settings)
        self.local_storage = [each for each in origins if each.get("origin") == url.origin]
        self.jar = CookieJar(
            DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
        )
        for cookie in stored:
            if _covers(cookie["domain"], url.host):
                self.jar.set_cookie(_to_jar(cookie))
        for name, value in given.items():
            secure = name.startswith(("__Secure-", "__Host-"))
            own = {"name": name, "value": value, "domain": url.host, "secure": secure}
            self.jar.set_cookie(_to_jar(own))

    def headers_for(self, url: Url) -> dict[str, str]:
        return self._headers if url.origin == self._origin else {}

    def browser_cookies(self) -> list[BrowserCookie]:
        """The jar, with what redirects have added to it."""
        return [_from_jar(cookie, self._host) for cookie in self.jar]


def logins_version(settings: Settings) -> list[int]:
    """Changes when a file of logins is saved again."""
    files = (settings.storage_state, settings.cookies_file)
    return [file.stat().st_mtime_ns for file in files if file and file.exists()]


def _stored_logins(settings: Settings) -> tuple[list[BrowserCookie], list[dict[str, Any]]]:
    cookies, origins = [], []
    if settings.storage_state:
        try:
            state = json.loads(settings.storage_state.read_bytes())
            cookies, origins = list(state["cookies"]), list(map(dict, state.get("origins", [])))
            for cookie in cookies:
                _to_jar(cookie)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise InvalidOption(
                "storage_state is not a readable Playwright storage state. "
                "Save one with `playwright open --save-storage=FILE URL`."
            ) from None
    if settings.cookies_file:
        cookies += _netscape_cookies(settings.cookies_file)
    return cookies, origins


def _netscape_cookies(file: Path) -> Iterator[BrowserCookie]:
    """MozillaCookieJar needs a header line, drops session cookies and prints values in errors."""
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except (OSError, ValueError):
        raise InvalidOption("cookies_file cannot be read as UTF-8 text.") from None
    for number, line in enumerate(lines, 1):
        entry = line.strip().removeprefix("#HttpOnly_")
        if not entry or entry.startswith("#"):
            continue
        try:
            domain, subdomains, path, secure, expires, name, *value = entry.split(None, 6)
            expiry = int(float(expires))
        except (ValueError, OverflowError):
            raise InvalidOption(
                f"Line {number} of cookies_file is not in the Netscape format: domain, "
                "subdomains, path, secure, expiry, name and value, with tabs between."
            ) from None
        yield {
            "name": name,
            "value": "".join(value),
            "domain": ("." if subdomains.upper() == "TRUE" else "") + domain.lstrip(".").lower(),
            "path": path,
            "secure": secure.upper() == "TRUE",
            "expires": expiry,
            "httpOnly": entry != line.strip(),
        }


def _covers(domain: str, host: str) -> bool:
    return host == domain.lstrip(".") or (domain.startswith(".") and host.endswith(domain))


def _to_jar(cookie: BrowserCookie) -> Cookie:
    domain, expires = cookie["domain"], cookie.get("expires") or 0
    if "." not in domain.lstrip("."):  # The standard library's name for a host with no dot.
        domain = (f"[{domain}]" if ":" in domain else domain.lstrip(".")) + ".local"
    rest = {"HttpOnly": ""} if cookie.get("httpOnly") else {}
    if cookie.get("sameSite"):
        rest["SameSite"] = cookie["sameSite"]
    wide = domain.startswith(".")
    return Cookie(
        0, cookie["name"], cookie["value"], None, False, domain, wide, wide,
        cookie.get("path") or "/", True, bool(cookie.get("secure")),
        int(expires) if expires > 0 else None, False, None, None, rest,
    )  # fmt: skip


def _from_jar(cookie: Cookie, host: str) -> BrowserCookie:
    bare = cookie.domain.removesuffix(".local")
    rest = {name.lower(): value for name, value in vars(cookie)["_rest"].items()}
    found = {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": bare if bare.strip("[]") in (host, "localhost") else cookie.domain,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": "httponly" in rest,
    }
    if cookie.expires:
        found["expires"] = min(cookie.expires, time.time() + 86_400)
    if (same_site := str(rest.get("samesite")).capitalize()) in ("Strict", "Lax") or (
        same_site == "None" and "samesite" in rest and cookie.secure
    ):
        found["sameSite"] = same_site
    return found
