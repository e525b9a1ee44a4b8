"""Cookies as they come: from Playwright, a browser extension, cookies.txt or Python's jar.

Playwright's form is the one that is passed around.
"""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import Request

from browserfetch.errors import InvalidOption
from browserfetch.policy.addresses import as_address

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_LIFETIME = 400 * 86_400
"""Seconds. Chromium keeps no cookie for longer, and refuses a date that is far off."""

BrowserCookie = dict[str, Any]
"""A domain with a leading dot covers subdomains."""
Key = tuple[str, str, str]

_SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}


def key_of(cookie: BrowserCookie) -> Key:
    return cookie["domain"].strip("[]"), cookie.get("path") or "/", cookie["name"]


def by_key(cookies: Iterable[BrowserCookie]) -> dict[Key, BrowserCookie]:
    return {key_of(each): each for each in cookies}


def covers(cookie: BrowserCookie, host: str) -> bool:
    domain = key_of(cookie)[0]
    return host == domain.lstrip(".") or (domain.startswith(".") and host.endswith(domain))


def is_expired(cookie: BrowserCookie) -> bool:
    return bool(0 < (cookie.get("expires") or 0) <= time.time())


def same_site(host: str, other: str) -> bool:
    """Whether they are under one registrable domain, as neighbours on github.io are not."""
    if host == other or as_address(host) or as_address(other):
        return host == other
    # Most hosts can be told apart without the list, which is slow to load.
    if host.split(".")[-2:] != other.split(".")[-2:]:
        return False
    site = _suffixes().privatesuffix(host)
    return site is not None and site == _suffixes().privatesuffix(other)


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


class _WithinSite(DefaultCookiePolicy):
    def set_ok(self, cookie: Cookie, request: Request) -> bool:
        host, domain = urlsplit(request.full_url).hostname or "", cookie.domain.lstrip(".")
        return super().set_ok(cookie, request) and (
            not cookie.domain_specified or same_site(host, domain)
        )


def new_jar(cookies: Iterable[BrowserCookie]) -> CookieJar:
    jar = CookieJar(_WithinSite(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
    for cookie in cookies:
        jar.set_cookie(_to_jar(cookie))
    return jar


def in_jar(jar: CookieJar, host: str) -> list[BrowserCookie]:
    return [_from_jar(cookie, host) for cookie in jar]


def from_json(given: Mapping[str, Any]) -> BrowserCookie:
    """Playwright's form, or that of the `cookies` API which browser extensions export."""
    names = ("path", "secure", "httpOnly", "owner", "partitionKey")
    cookie = {name: given[name] for name in names if given.get(name) is not None}
    if "hostOnly" in given:  # An extension's key is not one that Playwright takes.
        cookie.pop("partitionKey", None)
    domain = given["domain"].lower()
    is_wide = not given.get("hostOnly", not domain.startswith("."))
    cookie["domain"] = "." * is_wide + domain.lstrip(".")
    cookie |= {"name": given["name"], "value": given["value"]}
    if (expires := given.get("expires", given.get("expirationDate"))) is not None:
        cookie["expires"] = float(expires)
    if same_site := _SAME_SITE.get(str(given.get("sameSite") or "").lower()):
        cookie["sameSite"] = same_site
    return cookie


def read_netscape(file: Path) -> Iterator[BrowserCookie]:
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
            # Only tabs can mark an empty field, but a file that was pasted has lost them.
            fields = entry.split("\t" if entry.count("\t") >= 5 else None, 6)
            domain, subdomains, path, secure, expires, name, *value = map(str.strip, fields)
            expiry = int(float(expires or 0))
        except (ValueError, OverflowError):
            raise InvalidOption(
                f"Line {number} of cookies_file is not in the Netscape format: domain, "
                "subdomains, path, secure, expiry, name and value, with tabs between."
            ) from None
        # Some exporters add the port, and Python writes localhost as localhost.local.
        host = re.sub(r"^(\[.*\]|[^:]*):\d+$", r"\1", domain.lstrip(".").lower())
        host = "localhost" if host == "localhost.local" else host
        yield {
            "name": name,
            "value": "".join(value),
            "domain": ("." if subdomains.upper() == "TRUE" else "") + host,
            "path": path,
            "secure": secure.upper() == "TRUE",
            "expires": expiry,
            "httpOnly": entry != line.strip(),
        }


def _to_jar(cookie: BrowserCookie) -> Cookie:
    domain, path, name = key_of(cookie)
    if "." not in domain.lstrip("."):  # The standard library's name for a host with no dot.
        domain = (f"[{domain}]" if ":" in domain else domain.lstrip(".")) + ".local"
    rest = {"HttpOnly": ""} if cookie.get("httpOnly") else {}
    if cookie.get("sameSite"):
        rest["SameSite"] = cookie["sameSite"]
    wide, expires = domain.startswith("."), cookie.get("expires") or 0
    return Cookie(
        0, name, cookie["value"], None, False, domain, wide, wide, path, True,
        bool(cookie.get("secure")), int(expires) if expires > 0 else None, False, None, None, rest,
    )  # fmt: skip


def _from_jar(cookie: Cookie, host: str) -> BrowserCookie:
    bare = cookie.domain.removesuffix(".local")
    rest = {name.lower(): value for name, value in vars(cookie)["_rest"].items()}
    found: BrowserCookie = {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": bare if bare.strip("[]") in (host, "localhost") else cookie.domain,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": "httponly" in rest,
    }
    if cookie.expires:
        # In whole days, so that the same cookie compares equal a moment later.
        found["expires"] = min(cookie.expires, int(time.time() // 86_400) * 86_400 + MAX_LIFETIME)
    if (same_site := str(rest.get("samesite")).capitalize()) in ("Strict", "Lax") or (
        same_site == "None" and "samesite" in rest and cookie.secure
    ):
        found["sameSite"] = same_site
    return found
