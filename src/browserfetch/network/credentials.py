"""The headers, cookies and storage of one fetch, each bound to the site that it is for."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from browserfetch.network import cookies
from browserfetch.network.cookies import BrowserCookie
from browserfetch.network.logins import Logins, Storage, Trip
from browserfetch.policy.urls import Url, parse, parse_typed
from browserfetch.settings import Settings


@dataclass(frozen=True)
class Hop:
    """A URL in a chain of redirects. It gets no headers if another origin had a say in it."""

    url: Url
    is_own: bool = True

    def to(self, target: Url, requested: Url) -> "Hop":
        if target.without_fragment == requested.without_fragment:
            return Hop(target)
        # A server behind a proxy may redirect to http://, from where the same URL is sent back.
        is_upgrade = target.href == re.sub("^http:", "https:", self.url.href)
        may_choose = self.url.origin in (requested.origin, target.origin) or is_upgrade
        return Hop(target, self.is_own and may_choose)


class Credentials:
    """A fetch works on a copy of its session's cookies, and `hand_back` returns the changes."""

    def __init__(
        self,
        url: Url,
        headers: Mapping[str, str],
        given: Mapping[str, str],
        settings: Settings,
        logins: Logins | None = None,
        *,
        in_bulk: bool = False,
    ) -> None:
        self._trip = Trip(url, in_bulk)
        self._url, self._logins = url, logins or Logins(settings)
        self._logins.read_files(settings)
        self._headers = {name.lower(): value for name, value in headers.items()}
        if url.credentials:
            token = base64.b64encode(url.credentials).decode()
            self._headers.setdefault("authorization", f"Basic {token}")
        self._by_place = _host_headers(settings, url.host)
        self.digest = hashlib.sha256(ascii((self._headers, dict(given))).encode()).hexdigest()
        """Equal for calls that were given the same headers and cookies."""

        # Chromium ignores a Cookie header that is set by interception, so it goes in the jar.
        self.cookie_header = self._all_headers(url).get("cookie", "")
        pairs = (pair.strip().partition("=") for pair in self.cookie_header.split(";"))
        named = {name: value for name, _, value in pairs if name} | dict(given)
        # A cookie follows a redirect to http://, where one of `host_headers` must not go unasked.
        insecure = re.sub("^https:", "http:", url.href)
        plain = url if insecure == url.href else parse(insecure)
        is_token = "cookie" not in self._headers and "cookie" not in self._all_headers(plain)
        tokens = named.keys() - given.keys() if is_token else set()
        own = [
            {"name": name, "value": value, "domain": url.host}
            | {"secure": name in tokens or name.startswith(("__Secure-", "__Host-"))}
            for name, value in named.items()
        ]
        self._given_names = set(named)
        self.jar = cookies.Jar([*self._logins.cookies_for(url.host), *own])
        self.are_given = bool(own or self._all_headers(url))
        self._at_start = self.browser_cookies()

    @property
    def storage(self) -> Storage | None:
        """Of the requested origin, as the session has it now."""
        return self._logins.storage_of(self._url.origin)

    def headers_for(self, url: Url) -> dict[str, str]:
        return {name: value for name, value in self._all_headers(url).items() if name != "cookie"}

    def browser_cookies(self) -> list[BrowserCookie]:
        """The jar, with what responses have added to it."""
        return list(self.jar)

    def follow_browser(self, before: list[BrowserCookie], after: list[BrowserCookie]) -> None:
        """Makes the same changes to the jar that a page made to its browser's cookies."""
        had, has = cookies.by_key(before), cookies.by_key(after)
        kept = cookies.by_key(self.browser_cookies())
        kept = {key: each for key, each in kept.items() if key in has or key not in had}
        changed = {key: each for key, each in has.items() if each != had.get(key)}
        self.jar = cookies.Jar((kept | changed).values())

    def came_to(self, url: Url) -> None:
        """Told of each document that the fetch is led to, by a redirect, a script or an action."""
        self._trip.documents.append(url)

    def keep_storage(self, found: Iterable[Storage], *, acted: bool) -> None:
        self._logins.keep_storage(replace(self._trip, acted=acted), found)

    def hand_back(self, *, acted: bool) -> None:
        """A cookie that the call was given ends with it, even if the site has renewed it."""
        now, host = self.browser_cookies(), self._url.host
        ending = set() if acted else self._given_names
        before, after = (
            [it for it in jar if not (it["name"] in ending and cookies.covers(it, host))]
            for jar in (self._at_start, now)
        )
        self._logins.keep_cookies(replace(self._trip, acted=acted), before, after)
        self._logins.generation += acted
        self._at_start = now

    def _all_headers(self, url: Url) -> dict[str, str]:
        headers: dict[str, str] = {}
        for place, given in self._by_place.items():
            if url.host == self._url.host and _is_at(url, place):
                headers |= given
        return headers | self._headers if url.origin == self._url.origin else headers


def _host_headers(settings: Settings, host: str) -> dict[str, dict[str, str]]:
    """Only those of the host that was asked for, so that no other site's page can use them."""
    return {
        place: {name.lower(): value for name, value in headers.items()}
        for place, headers in settings.host_headers.items()
        if parse_typed(place).host == host
    }


def _is_at(url: Url, place: str) -> bool:
    """A token goes unencrypted only where that was asked for, or to a local host."""
    named = parse_typed(place)
    encrypted_enough = url.href.startswith("https:") or named.href.startswith("http:")
    return encrypted_enough and (url.port == named.port or not re.search(r":\d+/?$", place))
