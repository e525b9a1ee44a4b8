"""A response that has been read, by either route, and the ways in which reading one fails."""

import re
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from browserfetch.errors import ConnectionFailed, FetchError, TooLarge
from browserfetch.policy.urls import Url, parse
from browserfetch.support.patterns import regex

LONGEST_DELAY = float(2**31)
"""What a greater number of seconds in a header stands for (RFC 9111, 1.2.2)."""
MAX_REFRESH_SECONDS = 10
"""A page that moves on later than this is meant to be read first."""

_CHALLENGE_HEADERS = ("cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action")
"""As Cloudflare, Vercel and AWS document them. AWS sends its own with status 202 or 405."""
_REFRESH = regex(
    r"([0-9]{1,9})(?:\.[0-9.]*)?(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.*))",
    re.IGNORECASE,
)
_MEMBER = regex(r"""(?:[^,"]|"(?:[^"\\]|\\.)*+"?)++""")
_CHARSET = regex(r";\s*charset=[^;]+", re.IGNORECASE)
_FROM_THE_START = regex(r"bytes[ =]0-([0-9]{1,20})/([0-9]{1,20})", re.IGNORECASE)


class ConnectionDropped(ConnectionFailed):
    """The server took the connection and dropped it, as some do to clients that are no browser."""


class BodyCut(ConnectionFailed):
    """The server began to answer, and the body did not arrive whole."""


@dataclass(frozen=True)
class Download:
    url: Url
    status: int
    status_text: str
    headers: list[tuple[str, str]]
    """With names in lower case."""
    body: bytes
    truncated: bool = False

    @property
    def ok(self) -> bool:
        return self.status // 100 == 2

    @property
    def challenge(self) -> str:
        """What a firewall says that it sent instead of the page, such as "captcha", if any."""
        return next(filter(None, map(self.first, _CHALLENGE_HEADERS)), "").lower()

    @property
    def content_type(self) -> str:
        """The last valid Content-Type, with the charset of an earlier one of the same type.

        This is "extract a MIME type" of the Fetch standard, which Chromium follows.
        """
        chosen, essence, charset = "", "", ""
        for value in split_list(self.header("content-type")):
            kind = value.partition(";")[0].strip().lower()
            if "/" not in kind or kind == "*/*":
                continue
            if own := _CHARSET.search(value):
                chosen, charset = value, own[0]
            else:
                charset = charset if kind == essence else ""
                chosen = value + charset
            essence = kind
        return chosen

    @property
    def conditions(self) -> dict[str, str]:
        """The request headers that ask the server whether this response has changed."""
        found = {"if-none-match": self.first("etag")}
        changed, sent = (parse_date(self.first(name)) for name in ("last-modified", "date"))
        # A date has whole seconds, so it cannot show a second change in the one that it names.
        if changed is not None and changed + 1 <= (sent or time.time()):
            found["if-modified-since"] = self.first("last-modified")
        return {name: value for name, value in found.items() if value}

    @property
    def is_partial(self) -> bool:
        """Whether it is a 206 whose body is not all of the resource."""
        if self.status != 206:
            return False
        span = _FROM_THE_START.fullmatch(self.header("content-range"))
        if not span or int(span[1]) + 1 != int(span[2]):
            return True
        return len(self.body) < int(span[2]) and not self.header("content-encoding")

    @property
    def refresh(self) -> Url | None:
        """The other page to which a header such as `Refresh: 0; url=/new` soon sends a browser."""
        found = _REFRESH.match(self.first("refresh")[:8000])
        if not found or int(found[1]) > MAX_REFRESH_SECONDS:
            return None
        try:
            target = parse(found[2] or found[3] or found[4] or "", self.url.href)
        except FetchError:
            return None
        return None if target.without_fragment == self.url.without_fragment else target

    @property
    def retry_after(self) -> float | None:
        """Seconds that the server asks us to stay away."""
        value = self.first("retry-after")
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return min(float(value), LONGEST_DELAY)
        until = parse_date(value)
        return None if until is None else max(0.0, until - time.time())

    def header(self, name: str) -> str:
        """All of a header's values, joined as one list."""
        return ", ".join(value for key, value in self.headers if key == name)

    def first(self, name: str) -> str:
        """The first value of a header that is no list, and so cannot be joined."""
        return next((value.strip() for key, value in self.headers if key == name), "")


def header_text(raw: bytes) -> str:
    """Headers are Latin-1 by tradition, and UTF-8 in practice."""
    try:
        return raw.decode()
    except UnicodeError:
        return raw.decode("latin-1")


def split_list(value: str) -> list[str]:
    """The members of a header's list. A comma inside quotes does not end one."""
    return [member for each in _MEMBER.findall(value) if (member := each.strip())]


def parse_date(value: str) -> float | None:
    """A date in any of HTTP's three forms, all of which are in GMT (RFC 9110, 5.6.7)."""
    try:
        parts = parsedate_tz(value)
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None


def too_large(url: Url, limit: int) -> TooLarge:
    return TooLarge(
        f"The response from {url.host} is larger than {limit:,} bytes. Raise max_bytes "
        "(BROWSERFETCH_MAX_BYTES) or, for text, set truncate to get the start of it."
    )
