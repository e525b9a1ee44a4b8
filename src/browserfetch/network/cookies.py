"""Cookies, parsed and sent as Chromium does (RFC 6265bis), and the files that users give them in.

Playwright's form is the one that is passed around. What must hold: an attribute that does not parse
is ignored and its cookie kept, and no response sets a cookie outside its own site.
"""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from browserfetch.errors import InvalidOption
from browserfetch.network.download import Download, parse_date
from browserfetch.policy.addresses import as_address
from browserfetch.policy.urls import Url
from browserfetch.support.patterns import regex

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_LIFETIME = 400 * 86_400
"""Seconds. Chromium keeps no cookie for longer, and refuses a date that is far off."""
MAX_BYTES = 4096
MAX_IN_JAR = 10_000

BrowserCookie = dict[str, Any]
"""A domain with a leading dot covers subdomains."""
Key = tuple[str, str, str]

_CONTROL = regex(r"[\0-\x08\n-\x1f\x7f]")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE_FIELDS = {
    "time": re.compile(r"(\d\d?):(\d\d?):(\d\d?)(?!\d)"),
    "day": re.compile(r"(\d\d?)(?!\d)"),
    "month": re.compile("|".join(_MONTHS), re.IGNORECASE),
    "year": re.compile(r"(\d{2,4})(?!\d)"),
}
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


class Jar:
    """The cookies of one fetch, the oldest first."""

    def __init__(self, cookies: Iterable[BrowserCookie] = ()) -> None:
        self._cookies = by_key(map(_normalised, cookies))

    def __iter__(self) -> Iterator[BrowserCookie]:
        return (each for each in self._cookies.values() if not is_expired(each))

    def header_for(self, url: Url, *, cross_site: bool = False) -> str:
        """A request's Cookie header. `cross_site` is for one that another site's page makes."""
        path = _path_of(url)
        sent = [
            each
            for each in self
            if covers(each, url.host) and _is_under(path, each["path"])
            if url.is_trustworthy or not each["secure"]
            if not cross_site or each.get("sameSite") == "None"
        ]
        sent.sort(key=lambda each: -len(each["path"]))
        return "; ".join(
            f"{it['name']}={it['value']}" if it["name"] else it["value"] for it in sent
        )

    def store(self, response: Download) -> None:
        """Applies a response's Set-Cookie headers."""
        url = response.url
        for line in [value for name, value in response.headers if name == "set-cookie"]:
            cookie = parse_set_cookie(line, url, parse_date(response.first("date")))
            if cookie is None or (not url.is_trustworthy and self._shadows_secure(cookie)):
                continue
            if is_expired(cookie):
                self._cookies.pop(key_of(cookie), None)
            elif len(self._cookies) < MAX_IN_JAR or key_of(cookie) in self._cookies:
                self._cookies[key_of(cookie)] = _normalised(cookie)

    def _shadows_secure(self, new: BrowserCookie) -> bool:
        """Whoever can alter plain HTTP must not replace a cookie that was set over TLS."""
        return any(
            (covers(old, key_of(new)[0].lstrip(".")) or covers(new, key_of(old)[0].lstrip(".")))
            and _is_under(new["path"], old["path"])
            for old in self._cookies.values()
            if old["secure"] and old["name"] == new["name"]
        )


def parse_set_cookie(line: str, url: Url, server_time: float | None = None) -> BrowserCookie | None:
    """The cookie that a Set-Cookie header sets, or None if a browser would refuse it."""
    pair, *rest = line.split(";")
    name, value = (
        each.strip(" \t") for each in (pair if "=" in pair else f"={pair}").split("=", 1)
    )
    if _CONTROL.search(line) or not 0 < len((name + value).encode()) <= MAX_BYTES:
        return None
    parts = (each.partition("=") for each in rest)
    attributes = {
        key.strip(" \t").lower(): text.strip(" \t") for key, _, text in parts if len(text) <= 1024
    }
    path, secure = attributes.get("path", ""), "secure" in attributes
    cookie: BrowserCookie = {
        "name": name,
        "value": value,
        "domain": _domain(attributes.get("domain", ""), url.host),
        "path": path if path.startswith("/") else _path_of(url).rpartition("/")[0] or "/",
        "secure": secure,
        "httpOnly": "httponly" in attributes,
        "sameSite": attributes.get("samesite", "").capitalize(),
        "expires": _expiry(attributes, server_time),
    }
    prefix = (name or value).lower()
    is_prefixed = prefix.startswith(("__secure-", "__host-"))
    needs_secure = is_prefixed or cookie["sameSite"] == "None" or "partitioned" in attributes
    if not cookie["domain"] or (not url.is_trustworthy if secure else needs_secure):
        return None
    if not name and (is_prefixed or "=" in value):  # It would pass for a cookie with a name.
        return None
    if prefix.startswith("__host-") and (cookie["domain"].startswith(".") or path != "/"):
        return None
    return cookie


def _domain(attribute: str, host: str) -> str:
    """The cookie's domain, or nothing if the host may not set a cookie there."""
    domain = attribute.lower().removeprefix(".")
    if not attribute or (domain.strip("[]") == host and _is_outside_any_site(host)):
        return f"[{host}]" if ":" in host else host
    return f".{domain}" if f".{host}".endswith(f".{domain}") and same_site(host, domain) else ""


def _is_outside_any_site(host: str) -> bool:
    return bool(as_address(host)) or "." not in host or _suffixes().privatesuffix(host) is None


def _expiry(attributes: dict[str, str], server_time: float | None) -> float | None:
    """A time in the past is 1, since 0 stands for a cookie that ends with its session."""
    now = time.time()
    if re.fullmatch(r"[+-]?[0-9]+", seconds := attributes.get("max-age", "")):
        return now + min(int(seconds), MAX_LIFETIME) if int(seconds) > 0 else 1
    if (date := _cookie_date(attributes.get("expires", ""))) is None:
        return None
    # The date is by the server's clock, which may differ from ours.
    return max(date + now - (server_time or now), 1)


def _cookie_date(text: str) -> float | None:
    """RFC 6265, 5.1.1: the first token that fits each field counts, in any order."""
    found: dict[str, re.Match[str]] = {}
    for token in re.findall(r"[0-9A-Za-z:]+", text):
        for field, pattern in _DATE_FIELDS.items():
            if field not in found and (match := pattern.match(token)):
                found[field] = match
                break
    try:
        year, month = int(found["year"][1]), _MONTHS.index(found["month"][0].lower()) + 1
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        hour, minute, second = map(int, found["time"].groups())
        date = datetime(year, month, int(found["day"][1]), hour, minute, second, tzinfo=UTC)
    except (KeyError, ValueError):
        return None
    return date.timestamp()


def _path_of(url: Url) -> str:
    return url.without_query.removeprefix(url.origin)


def _is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(prefix if prefix.endswith("/") else f"{prefix}/")


def _normalised(cookie: BrowserCookie) -> BrowserCookie:
    """The fields that Chromium takes, in one spelling, so that equal cookies compare equal."""
    domain, path, name = key_of(cookie)
    if "." not in domain.lstrip("."):  # A host with no dot has no subdomains to share with.
        domain = f"[{domain}]" if ":" in domain else domain.lstrip(".")
    found = {"name": name, "value": cookie["value"] or "", "domain": domain, "path": path}
    found |= {flag: bool(cookie.get(flag)) for flag in ("secure", "httpOnly")}
    if (expires := cookie.get("expires") or 0) > 0:
        # The limit is in whole days, so that it is the same a moment later.
        found["expires"] = min(int(expires), int(time.time() // 86_400) * 86_400 + MAX_LIFETIME)
    same = cookie.get("sameSite")
    if same in ("Strict", "Lax") or (same == "None" and found["secure"]):
        found["sameSite"] = same
    return found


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
