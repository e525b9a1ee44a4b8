"""A session's private HTTP cache (RFC 9111), for whole 200 responses of either route.

What must hold: a response is served only to a fetch that could have made the same request. So the
only way to a `Key` is through the permit's judgement of the URL, and the key holds the fetch's
reach and all the headers that it would send, cookies and tokens among them.
"""

import hashlib
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from browserfetch.network.download import LONGEST_DELAY, Download, parse_date, split_list
from browserfetch.network.permit import Permit
from browserfetch.policy.urls import Url
from browserfetch.support.patterns import regex

HEURISTIC_SHARE = 0.1
"""With no stated lifetime, a response is fresh for this share of the time since it last changed."""
MAX_HEURISTIC_SECONDS = 24 * 3600
MAX_ASSETS = 1000

_ASSET_TYPE = regex("javascript|text/css", re.IGNORECASE)
_OVERHEAD = 1000
# A cookie is set once, when it arrives. A later hit must not bring back an old value.
_NOT_STORED = {"set-cookie", "clear-site-data", "connection", "keep-alive", "transfer-encoding"}
_ABOUT_THE_BODY = {"content-length", "content-encoding", "content-type", "content-range"}
_FOR_THE_SERVER = {
    "if-none-match", "if-modified-since", "if-match", "if-unmodified-since", "range",
    "cache-control", "pragma",
}  # fmt: skip


@dataclass(frozen=True)
class Key:
    """One request that a permit has allowed."""

    digest: bytes
    url: Url
    referer: str = field(repr=False)
    cacheable: bool
    """False if the request has conditions of its own, which only the server may answer."""
    made: float
    site: str
    """The origin of the URL that the fetch was asked for."""
    is_local: bool


@dataclass(frozen=True)
class Asset:
    """Enough of a file that a page has loaded to tell whether it has changed."""

    url: Url
    conditions: dict[str, str]
    body_hash: int | None


@dataclass(frozen=True)
class Stored:
    download: Download
    fresh_until: float
    referer: str = field(repr=False)

    @property
    def is_fresh(self) -> bool:
        return time.time() < self.fresh_until

    @property
    def conditions(self) -> dict[str, str]:
        return self.download.conditions

    @property
    def size(self) -> int:
        head = sum(len(name) + len(value) + 200 for name, value in self.download.headers)
        urls = len(self.download.url.href) + len(self.referer)
        return len(self.download.body) + head + urls + _OVERHEAD


class ResponseCache:
    def __init__(self, max_bytes: int) -> None:
        self._stored = LRUCache[bytes, Stored](max_bytes, lambda stored: stored.size)
        self._assets = LRUCache[tuple[str, str], Asset](MAX_ASSETS)

    @property
    def size(self) -> float:
        return self._stored.currsize

    def local_assets(self, site: str) -> list[Asset]:
        """The files that the site's pages have loaded from loopback, stored or not."""
        return [asset for (its, _), asset in self._assets.items() if its == site]

    def watch(self, site: str, head: Download) -> None:
        """Takes a response from loopback that only a tab's own cache holds, such as an image."""
        if "no-store" not in _directives(head) and (
            head.conditions or _fresh_until(head, time.time()) > time.time()
        ):
            self._assets[site, head.url.href] = Asset(head.url, _sure_conditions(head), None)

    async def key(
        self, permit: Permit, url: Url, headers: Mapping[str, str], *, any_referer: bool = False
    ) -> Key:
        """Make it before the request is sent. Raises as the permit does if the URL is refused.

        `any_referer` is for a browser's requests, whose Referer differs from page to page.
        """
        permit.check(url)
        reach = await permit.reach()  # First, so that the judgement is at least as strict.
        await permit.judge(url.host, url.port)
        sent = {name.lower(): value for name, value in headers.items()}
        referer = sent.pop("referer", "") if any_referer else ""
        request = ascii((url.without_fragment, reach, sorted(sent.items())))
        digest = hashlib.sha256(request.encode()).digest()
        return Key(
            digest,
            url,
            referer,
            _FOR_THE_SERVER.isdisjoint(sent),
            time.time(),
            permit.requested.origin,
            permit.is_local(url.host),
        )

    def get(self, key: Key, max_bytes: float = math.inf) -> Stored | None:
        """What is stored for the request. Unless it `is_fresh`, only a 304 makes it usable."""
        stored = self._stored.get(key.digest) if key.cacheable else None
        # Every other header that Vary could name is part of the key.
        if not stored or ("referer" in _vary(stored.download) and stored.referer != key.referer):
            return None
        if len(stored.download.body) > max_bytes:
            return None
        return replace(stored, download=replace(stored.download, url=key.url))

    def put(self, key: Key, download: Download) -> None:
        """Takes the server's answer. It ousts the last one, even if it cannot be kept itself."""
        if not key.cacheable:
            return
        self._stored.pop(key.digest, None)
        if download.status != 200 or download.truncated:
            return
        conditions = _sure_conditions(download)
        if key.is_local and _ASSET_TYPE.search(download.content_type):
            self._assets[key.site, key.url.href] = Asset(key.url, conditions, hash(download.body))
        if "no-store" in _directives(download) or "*" in _vary(download):
            return
        headers = [each for each in download.headers if each[0] not in _NOT_STORED]
        fresh_until = _fresh_until(download, key.made)
        stored = Stored(replace(download, headers=headers), fresh_until, key.referer)
        if stored.size <= self._stored.maxsize and (stored.is_fresh or conditions):
            self._stored[key.digest] = stored

    def update(self, key: Key, stored: Stored | None, answer: Download) -> Download:
        """Takes the answer to a request made with `stored`'s conditions, and returns the body."""
        if stored and stored.conditions and answer.status == 304:
            return self.confirm(key, stored, answer)
        self.put(key, answer)
        return answer

    def confirm(self, key: Key, stored: Stored, not_modified: Download) -> Download:
        """The stored response, with the headers of the 304 that answered its `conditions`."""
        new = [each for each in not_modified.headers if each[0] not in _ABOUT_THE_BODY]
        outdated = {name for name, _ in new} | {"age", "date"}
        kept = [each for each in stored.download.headers if each[0] not in outdated]
        download = replace(stored.download, headers=kept + new)
        self.put(key, download)
        return download

    def clear(self) -> None:
        self._stored.clear()
        self._assets.clear()


def stated_fresh_until(download: Download, requested: float) -> float:
    """The time up to which the server says that the response holds, with nothing guessed."""
    directives = _directives(download)
    is_stated = "max-age" in directives or download.first("expires")
    return _fresh_until(download, requested) if is_stated and "no-store" not in directives else 0


def _fresh_until(download: Download, requested: float) -> float:
    """RFC 9111, 4.2: its lifetime, less the age that it had on arrival."""
    now, directives = time.time(), _directives(download)
    date = parse_date(download.first("date")) or now
    if "no-cache" in directives or "no-cache" in download.header("pragma").lower():
        return 0
    if "max-age" in directives:
        lifetime = _seconds(directives["max-age"])
    elif download.first("expires"):
        lifetime = (parse_date(download.first("expires")) or 0) - date
    elif (changed := parse_date(download.first("last-modified"))) is not None:
        share = 0 if "must-revalidate" in directives else HEURISTIC_SHARE
        lifetime = min((date - changed) * share, MAX_HEURISTIC_SECONDS)
    else:
        return 0
    return min(date, requested - _seconds(download.first("age").partition(",")[0])) + lifetime


def _sure_conditions(download: Download) -> dict[str, str]:
    """Last-Modified has whole seconds, so it would miss a second edit within the same one."""
    changed, date = (parse_date(download.first(name)) for name in ("last-modified", "date"))
    may_miss = changed and date and date - changed < 1 and not download.first("etag")
    return {} if may_miss else download.conditions


def _directives(download: Download) -> dict[str, str]:
    pairs = (each.partition("=") for each in split_list(download.header("cache-control").lower()))
    # Of two with one name, the first counts.
    return {name.strip(): value.strip('" ') for name, _, value in reversed(list(pairs))}


def _vary(download: Download) -> list[str]:
    return split_list(download.header("vary").lower())


def _seconds(value: str) -> float:
    return min(float(value), LONGEST_DELAY) if value.isascii() and value.isdecimal() else 0
