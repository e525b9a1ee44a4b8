"""URLs, parsed once and as the browser parses them."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from urllib.parse import unquote_to_bytes

import ada_url

from browserfetch.errors import InvalidUrl, PolicyDenied
from browserfetch.policy.addresses import as_address, classify
from browserfetch.support.patterns import regex

MAX_URL_LENGTH = 32_768

_DEFAULT_PORTS = {"http:": 80, "https:": 443}
_SCHEME = regex(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_BEFORE_SLASHES = regex(r"([a-z]{3,7})(?::/|;?//)", re.IGNORECASE)
_HOST_AND_BAD_PORT = regex(r"(?:localhost|[\w-]+\.[\w.-]+):(?!/)[^@]*$", re.IGNORECASE)
_PATH = regex(r"[.~\\]|/(?!/)|[a-z]:(?:\\|/(?!/))", re.IGNORECASE)
_MARKDOWN_LINK = regex(r"\[[^\]]*\]\((\S+)\)")
_WRAPPERS = {"<>", '""', "''", "``", "“”", "‘’", "()"}
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"


@dataclass(frozen=True)
class Url:
    """An http or https URL. `href` holds no user name or password, so it is safe to show."""

    href: str
    origin: str
    host: str
    port: int
    fragment: str
    credentials: bytes = field(default=b"", repr=False)

    @property
    def without_fragment(self) -> str:
        return self.href.partition("#")[0]

    @property
    def without_query(self) -> str:
        """For logs and traces, since queries and fragments often carry tokens."""
        return self.without_fragment.partition("?")[0]

    @property
    def is_trustworthy(self) -> bool:
        """Whether a browser counts the origin as secure: it has TLS, or is this machine."""
        return self.origin.startswith("https:") or is_loopback(self.host)

    def follow(self, location: str) -> "Url":
        """Where a redirect leads. It inherits the fragment unless it has one (RFC 9110)."""
        target = parse(location, self.href)
        if self.fragment and "#" not in target.href:
            return parse(f"{target.href}#{self.fragment}")
        return target


def is_loopback(host: str) -> bool:
    """Whether a canonical host names this machine by its very spelling."""
    return bool(re.fullmatch(r"(.+\.)?localhost\.?|127(\.\d+){3}|::1", host))


def parse(text: str, base: str | None = None) -> Url:
    try:
        url = ada_url.URL(text, base)
    except ValueError:
        raise InvalidUrl(f"{_shown(text)} is not a valid URL. Check its host and port.") from None
    if url.protocol not in _DEFAULT_PORTS:
        raise PolicyDenied(
            f"{url.protocol[:40]} URLs are refused. Only http and https can be fetched."
        )
    credentials = b""
    if url.username or url.password:
        credentials = unquote_to_bytes(f"{url.username}:{url.password}")
        url.username = url.password = ""
    port = int(url.port or _DEFAULT_PORTS[url.protocol])
    return Url(url.href, url.origin, url.hostname.strip("[]"), port, url.hash[1:], credentials)


def parse_typed(text: str) -> Url:
    """A URL as a person pastes it: perhaps wrapped, padded or without a scheme."""
    if not isinstance(text, str):
        text = str(text)
    if len(text) > MAX_URL_LENGTH:
        raise InvalidUrl(f"The URL is longer than {MAX_URL_LENGTH:,} characters.")
    text = _unwrap(text)
    if not text:
        raise InvalidUrl("The URL is empty. Give one such as https://example.com/docs.")
    if _PATH.match(text):
        raise InvalidUrl(
            f"{_shown(text)} is a path. Give a URL such as https://example.com/docs, or read a "
            "local file with `browserfetch convert FILE`."
        )
    _check_spelling(text)
    if _SCHEME.match(text) and not _HOST_AND_BAD_PORT.match(text):
        return parse(text)
    plain = parse("http://" + text.lstrip("/"))
    names_port_80 = re.match(r"[^/?#]*:80(?![^/?#])", text)
    return (
        plain if names_port_80 or _is_usually_plain(plain) else parse("https://" + text.lstrip("/"))
    )


def canonical_host(text: str) -> str:
    """A host as the browser spells it: lower case, punycode, numbers as dotted quads."""
    address = as_address(text)
    if address:
        return str(address)
    if re.search(r"[/\\?#@:\s]", text):
        raise InvalidUrl(f"{_shown(text)} is not a host name.")
    return parse(f"http://{text}/").host


def _unwrap(text: str) -> str:
    while True:
        inner = text.strip().strip(_INVISIBLE)
        if link := _MARKDOWN_LINK.fullmatch(inner):
            inner = link[1]
        elif inner[:1] + inner[-1:] in _WRAPPERS:
            inner = inner[1:-1]
        if inner == text:
            return text
        text = inner


def _check_spelling(text: str) -> None:
    """`htp://` and `https//` are slips of the hand. Only a real scheme is the policy's business."""
    typed = _BEFORE_SLASHES.match(text)
    if not typed or typed[0].lower() in ("http:/", "https:/", "tftp:/"):
        return
    if meant := get_close_matches(typed[1].lower(), ["http", "https"], n=1, cutoff=0.75):
        raise InvalidUrl(f"The URL's scheme is misspelt. Start it with {meant[0]}://.")


def _is_usually_plain(url: Url) -> bool:
    """Development servers seldom speak TLS."""
    address = as_address(url.host)
    local = classify(address) if address else "." not in url.host or url.host.endswith(".localhost")
    return bool(local) and url.port not in (443, 8443)


def _shown(text: str) -> str:
    """Text that did not parse, less whatever could be a password, a query or a fragment."""
    # A password may hold ? or /, and a query may hold @, so each is cut at its widest.
    end = match.start() if (match := re.search("[?#]", text)) else len(text)
    scheme = match[0] if (match := re.match(r"[a-zA-Z]+://", text)) else ""
    start = max(text.rfind("@") + 1, len(scheme))
    return repr((scheme + (text[start:end] or "…"))[:120])
