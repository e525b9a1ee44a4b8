"""The cookies and web storage of a session.

What must hold: a page cannot act as the user on another site. So a fetch is given only the cookies
that cover the host that was asked for, and those that fetches of that same host came by on the way,
as from a sign-in service or an API on another host.

A login has an identity, which stored pages are filed under. It is taken from the cookies' values
when the user gives the login or signs in, and stays the same when the site renews them.
"""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from browserfetch.network import cookies, login_files
from browserfetch.network.cookies import BrowserCookie, Key
from browserfetch.network.login_files import Storage as Storage
from browserfetch.network.login_files import StorageState as StorageState
from browserfetch.policy.tokens import is_login_form, may_sign_in, secrets_in
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings
from browserfetch.support.patterns import regex

MAX_COOKIES = 5_000
MAX_STORAGE = 32 * 1024 * 1024
"""Characters of web storage, over all origins."""

_UNSURE = "~"
"""Starts the user of a domain that set its cookies on the way, with no sign-in."""

_NAMES_A_USER = regex(r"auth|token|jwt|log(?:ged)?.?in|member|remember|^user|^sid$|^session$", re.I)


class Identity(NamedTuple):
    """Digests that stand for a login. Both are empty for a visitor."""

    user: str = ""
    revision: str = ""
    """Also changes with any renewal outside a crawl or batch, which might be a change of user."""


@dataclass
class Trip:
    """What one fetch did that may have signed the session in."""

    requested: Url
    in_bulk: bool = False
    acted: bool = False
    documents: list[Url] = field(default_factory=list)
    """Those that it was led to after the requested one, each redirect included."""

    @property
    def host(self) -> str:
        return self.requested.host

    @property
    def last(self) -> Url:
        return self.documents[-1] if self.documents else self.requested

    def signs_in(self, *, has_login: bool) -> bool:
        """Whether it signed in at the host where it ended.

        A site that renews a cookie, or greets a stranger with one, must not pass for a sign-in.
        So replacing a login takes more evidence than making the first.
        """
        way = [each for each in (self.requested, *self.documents) if each.host == self.last.host]
        has_secret, is_named = any(map(secrets_in, way)), any(map(may_sign_in, way))
        first = urlsplit(way[0].href).path.rstrip("/")
        was_sent_on = not urlsplit(self.last.href).path.startswith(first)
        if is_login_form(self.last) and not secrets_in(self.last):
            return False
        if self.last.host != self.host:
            is_meant = self.acted or not has_login or may_sign_in(self.requested)
            return is_meant and (is_named or (was_sent_on and (self.acted or not has_login)))
        if has_login:
            return has_secret or (is_named and was_sent_on)
        return is_named or was_sent_on


@dataclass(frozen=True)
class _Kept:
    cookie: BrowserCookie
    owner: str = ""
    """The host that was asked for when it was last set."""
    is_login: bool = True
    """Whether the user gave it, or it came of signing in. Such a one is the last to be dropped."""
    maker: str = ""
    """The host that was asked for when actions last set it."""
    is_third_party: bool = False
    """Whether it came with something that a page of another site embeds."""
    last_fetched: str = ""
    """Its value as last set outside a crawl or batch, perhaps by a sign-in that went unnoticed."""

    @property
    def domain(self) -> str:
        return cookies.key_of(self.cookie)[0].lstrip(".")

    def yields_to(self, trip: Trip) -> bool:
        """Whether the fetch may replace it, though it did not end by signing in at its site."""
        if self.owner == trip.host or cookies.covers(self.cookie, trip.host):
            return True
        may_again = _may_log_in_again(trip.host, self.domain, self.maker)
        return trip.acted and (not self.is_login or may_again)


class Logins:
    def __init__(self, settings: Settings, state: StorageState | None = None) -> None:
        self.generation = 0
        """Counts the logins given and the calls with actions, which may log in or out."""
        self._cookies: dict[Key, _Kept] = {}
        self._storage: dict[str, tuple[Storage, int]] = {}
        self._acted_on: dict[str, str] = {}
        """The origins whose storage is a login, each with its maker."""
        self._identities: dict[str, Identity] = {}
        """Of each cookie domain and each origin that holds a login."""
        self._asked: set[str] = set()
        """The hosts that were fetched with some cookie or storage."""
        self._files: dict[Path, tuple[login_files.Stamp, set[Key], set[str]]] = {}
        """Each login file as it was last read, with the cookies and origins that it gave."""
        self._follows_files = True
        self.read_files(settings)
        if state is not None:
            self.add(state)
        self.generation = 0

    @classmethod
    def of_visitor(cls, settings: Settings, url: Url) -> "Logins":
        """Has no login for the site, whatever the settings' files hold now or later."""
        logins = cls(settings)
        logins._follows_files = False
        for key in logins._sent_to_site(url):
            del logins._cookies[key]
        for origin in logins._origins_of_site(url):
            logins._forget_storage(origin)
        return logins

    def read_files(self, settings: Settings) -> None:
        """Reads the settings' login files if they are new, or have changed since the last call."""
        for setting in ("storage_state", "cookies_file"):
            file: Path | None = getattr(settings, setting)
            if file is None or not self._follows_files:
                continue
            stamp, keys, origins = self._files.get(file, (None, set[Key](), set[str]()))
            now = login_files.stamp_of(file)
            if stamp and now in (stamp, None):
                continue
            found, storages, users = _parse(file, setting)
            # What the file no longer has is a login that has ended.
            for key in keys:
                self._cookies.pop(key, None)
            for origin in origins:
                self._forget_storage(origin)
            self._add(found, storages, users)
            keys = {cookies.key_of(each.cookie) for each in found}
            self._files[file] = (now or (0, 0, 0), keys, {each["origin"] for each in storages})

    def add(self, state: StorageState) -> None:
        """Takes in a login that the user gives."""
        self._add(*_parse(state, "storage_state"))

    def hosts(self) -> list[str]:
        """Those for which the user has given or made a login."""
        kept = [each for each in self._cookies.values() if each.is_login]
        named = {each.owner or cookies.key_of(each.cookie)[0].lstrip(".") for each in kept}
        return sorted(named | {urlsplit(origin).hostname or "" for origin in self._acted_on})

    def cookies_for(self, host: str, *, logins_only: bool = False) -> list[BrowserCookie]:
        return [
            kept.cookie
            for kept in self._cookies.values()
            if kept.owner == host or cookies.covers(kept.cookie, host)
            if not cookies.is_expired(kept.cookie) and (kept.is_login or not logins_only)
        ]

    def storage_of(self, origin: str) -> Storage | None:
        return self._storage[origin][0] if origin in self._storage else None

    def has_login(self, url: Url) -> bool:
        """Whether the user gave or made one, as against what sites set for every visitor."""
        return bool(self.cookies_for(url.host, logins_only=True)) or url.origin in self._acted_on

    def has_other_login(self, url: Url, than: Url) -> bool:
        """Whether a fetch of `url` gets any of a login that a fetch of the other does not."""
        its = cookies.by_key(self.cookies_for(url.host, logins_only=True))
        others = cookies.by_key(self.cookies_for(than.host))
        return not its.keys() <= others.keys() or url.origin in self._acted_on.keys() - {
            than.origin
        }

    def digest(self, url: Url, *, logins_only: bool = False) -> str:
        """Differs when the site would be shown other cookies."""
        sent = self.cookies_for(url.host, logins_only=logins_only)
        values = sorted((cookies.key_of(each), each["value"]) for each in sent)
        storage = logins_only and url.origin in self._acted_on and self.storage_of(url.origin)
        return _digest((values, storage))

    def identity(self, url: Url, *, has_other: bool = False) -> Identity:
        """Who the site takes the session for. `has_other` says that a header or the like logs in.

        Any cookie that a fetch is given may be the one that tells two users apart. So those that
        are probably no login, such as a tracker's, still count for the revision.
        """
        sent, origins = self._sent_to_site(url).values(), self._origins_of_site(url)
        logins = [each for each in sent if each.is_login]
        places = {each.domain for each in logins} | origins
        if not (places or has_other):
            return Identity()
        sure = origins | {
            each.domain
            for each in logins
            if any(cookies.covers(each.cookie, host) for host in with_and_without_www(url.host))
            or not (each.is_third_party or self._identities[each.domain].user.startswith(_UNSURE))
        }
        users = [self._identities[place].user for place in sorted(sure or places)]
        revisions = [self._identities[place].revision for place in sorted(places)]
        revisions += sorted(it.last_fetched for it in sent if it.last_fetched and not it.is_login)
        return Identity(_digest(users) if users else "", _digest(revisions))

    def _sent_to_site(self, url: Url) -> dict[Key, _Kept]:
        sent = (each for host in with_and_without_www(url.host) for each in self.cookies_for(host))
        return {key: self._cookies[key] for key in cookies.by_key(sent)}

    def _origins_of_site(self, url: Url) -> set[str]:
        hosts = with_and_without_www(url.host)
        return {origin for origin in self._acted_on if urlsplit(origin).hostname in hosts}

    def keep_cookies(
        self, trip: Trip, before: list[BrowserCookie], after: list[BrowserCookie]
    ) -> None:
        """Takes over what one fetch has changed, and leaves what others changed meanwhile."""
        had, has = cookies.by_key(before), cookies.by_key(after)
        host, signed_in = trip.host, self._signs_in(trip, is_first=not had)
        signed_in |= self._is_named_a_user(trip, has.keys() - had)
        ended = [self._cookies.pop(key, None) for key in had.keys() - has.keys()]
        changed = {each.domain for each in ended if each and each.is_login}
        made = set()
        for key, cookie in has.items():
            kept = self._cookies.get(key)
            is_signed = signed_in and cookies.covers(cookie, trip.last.host)
            is_made = trip.acted or is_signed
            maker = host if trip.acted else kept.maker if kept else ""
            if cookie == had.get(key):
                # A site may log in the cookie that it gave the visitor, by a form or by a link.
                if kept is None or not (is_made or _is_visitors(kept, host)):
                    continue
                kept = replace(kept, owner=host, is_login=is_made, maker=maker)
            elif kept is None or is_signed or kept.yields_to(trip):
                # Otherwise the site was reached without its login, and answered as to a stranger.
                is_new = kept is None or kept.cookie["value"] != cookie["value"]
                is_login = is_made or bool(kept and kept.is_login)
                is_third = (kept is None or kept.is_third_party) and _is_third_party(cookie, trip)
                fetched = kept.last_fetched if kept else ""
                fetched = fetched if trip.in_bulk else cookie["value"]
                kept = _Kept(cookie, host, is_login, maker, is_third, fetched)
                changed |= {kept.domain} if is_new and is_login else set()
                self._cookies.pop(key, None)
            else:
                continue
            self._cookies[key] = kept
            made |= {kept.domain} if is_made else set()
        for domain in made | (changed & self._identities.keys()):
            self._note(domain, trip, is_made=domain in made, has_changed=domain in changed)
        if has:
            self._asked.add(host)
        if (excess := len(self._cookies) - MAX_COOKIES) > 0:
            for key in sorted(self._cookies, key=lambda key: self._cookies[key].is_login)[:excess]:
                del self._cookies[key]
            self._asked &= {kept.owner for kept in self._cookies.values()}

    def keep_storage(self, trip: Trip, found: Iterable[Storage]) -> None:
        """Another origin was not given its storage, so that is kept only from a sign-in."""
        signed_in = self._signs_in(trip, is_first=self.storage_of(trip.last.origin) is None)
        for storage in found:
            origin = storage["origin"]
            place, maker = urlsplit(origin).hostname or "", self._acted_on.get(origin, trip.host)
            is_signed = signed_in and origin == trip.last.origin
            is_allowed = trip.acted and _may_log_in_again(trip.host, place, maker)
            if is_signed or is_allowed or origin == trip.requested.origin:
                had, is_made = self.storage_of(origin), trip.acted or is_signed
                self._keep_storage(storage, trip.host if is_made else None)
                has_changed = had != self.storage_of(origin)
                if origin in self._acted_on and (is_made or has_changed):
                    self._asked.add(place)
                    self._note(origin, trip, is_made=is_made, has_changed=has_changed)

    def _signs_in(self, trip: Trip, *, is_first: bool) -> bool:
        """Of a crawl's many pages only the one that opens the visit may be a sign-in link."""
        has_login = self.has_login(trip.last)
        if trip.in_bulk and (has_login or not (is_first or secrets_in(trip.requested))):
            return False
        return trip.signs_in(has_login=has_login)

    def _is_named_a_user(self, trip: Trip, new: set[Key]) -> bool:
        """A link of any spelling has signed a visitor in if it gives a cookie such as `auth`."""
        is_link = urlsplit(trip.requested.href).path != "/" and not is_login_form(trip.last)
        is_own = trip.last.host == trip.host and not trip.in_bulk
        has_name = any(_NAMES_A_USER.search(name) and "srf" not in name.lower() for *_, name in new)
        return is_link and is_own and has_name and not self.has_login(trip.last)

    def _note(self, place: str, trip: Trip, *, is_made: bool, has_changed: bool) -> None:
        """Keeps the identity of a cookie domain or an origin in step with a fetch."""
        known = self._identities.get(place)
        if known is None or (is_made and has_changed and not trip.in_bulk):
            values = self._digests({place})[place]
            self._identities[place] = Identity(values, values)
            self.generation += not trip.acted  # A call with actions is counted in any case.
        elif is_made or not trip.in_bulk:
            self._identities[place] = known._replace(revision=secrets.token_hex())

    def _digests(self, places: set[str]) -> dict[str, str]:
        """A digest of what each cookie domain or origin holds now."""
        held: dict[str, list[object]] = {place: [] for place in places}
        for key, kept in sorted(self._cookies.items()):
            held.get(kept.domain, []).append((key, kept.cookie["value"]))
        for origin in places & self._storage.keys():
            held[origin] += sorted(each for each in self._storage[origin][0].items() if each[1])
        return {place: _digest(values) for place, values in held.items()}

    def _keep_storage(self, storage: Storage, maker: str | None) -> None:
        """With a `maker`, which is empty for what the user gives, the storage is a login."""
        origin = storage["origin"]
        merged = self._storage.pop(origin, ({}, 0))[0] | storage
        self._storage[origin] = (merged, len(json.dumps(merged)))
        if maker is not None and any(value for name, value in merged.items() if name != "origin"):
            self._acted_on[origin] = maker
        size = sum(size for _, size in self._storage.values())
        for origin in sorted(self._storage, key=self._acted_on.__contains__):
            if size <= MAX_STORAGE:
                break
            size -= self._storage.pop(origin)[1]
            self._acted_on.pop(origin, None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Playwright ignores what we add to its format: `owner`, `sessionStorage` and `users`."""
        target, unused = Path(path).expanduser(), set[Key | str]()
        for file, (_, keys, origins) in self._files.items():
            # A settings' file may be an export of a whole browser, with logins to every site.
            if self._asked and file.resolve() != target.resolve():
                unused |= {key for key in keys if not self._was_asked(key[0].lstrip("."))}
                unused |= {it for it in origins if not self._was_asked(urlsplit(it).hostname or "")}
        kept = [
            each
            for key, each in self._cookies.items()
            if not (cookies.is_expired(each.cookie) or each.is_third_party)
            if key not in unused or each.owner
        ]
        storages = [each for origin, (each, _) in self._storage.items() if origin not in unused]
        saved = Logins(Settings.model_construct())
        saved._add(kept, storages, {})
        usual = {"path": "/", "httpOnly": False, "secure": False, "sameSite": "Lax"}
        state = {
            "cookies": [
                usual | each.cookie | {"expires": each.cookie.get("expires") or -1}
                | ({"owner": each.owner} if each.owner else {})
                for each in kept
            ],
            "origins": [{"localStorage": []} | storage for storage in storages],
            # Keyed by a digest of the values, so that a file edited by hand is another user.
            "users": {
                loaded.user: self._identities.get(place, Identity(_UNSURE + loaded.user)).user
                for place, loaded in saved._identities.items()
            },
        }  # fmt: skip
        login_files.write(target, state)
        for known, (_, keys, origins) in self._files.items():
            if known.resolve() == target.resolve():  # The session need not read back its own state.
                self._files[known] = (login_files.stamp_of(known) or (0, 0, 0), keys, origins)

    def _was_asked(self, host: str) -> bool:
        return any(cookies.same_site(host, each) for each in self._asked)

    def _add(self, found: list[_Kept], storages: list[Storage], users: dict[str, str]) -> None:
        self._cookies |= {cookies.key_of(each.cookie): each for each in found}
        for storage in storages:
            self._forget_storage(storage["origin"])
            self._keep_storage(storage, "")
        places = {each.domain for each in found} | {each["origin"] for each in storages}
        for place, values in self._digests(places).items():
            self._identities[place] = Identity(users.get(values, values), values)
        self.generation += 1

    def _forget_storage(self, origin: str) -> None:
        self._storage.pop(origin, None)
        self._acted_on.pop(origin, None)


def with_and_without_www(host: str) -> tuple[str, str]:
    """A walk follows its start page from one of these to the other, and gets the login there."""
    bare = host.removeprefix("www.")
    return bare, f"www.{bare}"


def _parse(state: StorageState, setting: str) -> tuple[list[_Kept], list[Storage], dict[str, str]]:
    owned, storages, users = login_files.read(state, setting)
    return [_Kept(cookie, owner) for cookie, owner in owned], storages, users


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _is_visitors(kept: _Kept, host: str) -> bool:
    return not kept.is_login and cookies.covers(kept.cookie, host)


def _is_third_party(cookie: BrowserCookie, trip: Trip) -> bool:
    """An API on another domain sets its login as actions sign in, and hides it from scripts."""
    if trip.acted and cookie.get("httpOnly"):
        return False
    domain = _Kept(cookie).domain
    return not any(cookies.same_site(domain, it.host) for it in (trip.requested, *trip.documents))


def _may_log_in_again(host: str, place: str, maker: str) -> bool:
    """Whether actions that begin at `host` may replace the login that `maker` made at `place`."""
    return host == maker or cookies.same_site(host, place)
