"""Whether a failed request cost the page anything, and the errors and warnings that say so. No I/O.

A failure counts unless there is evidence that it did no harm, since part of a page must never pass
for the whole. But a false alarm keeps a result out of the cache and a crawl from completing, so a
beacon, a 401 from "who am I" and a 404 for an optional file must not count. The evidence is what
the page did with the answer (scripts/hooks/requests.js) and how it stands now (scripts/losses.js).
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from browserfetch.errors import (
    ConnectionFailed,
    FetchError,
    PolicyDenied,
    TlsFailed,
    TooManyRedirects,
)
from browserfetch.network.permit import Permit
from browserfetch.policy.urls import Url, parse
from browserfetch.results import Blocked, PageWarning

DATA = {"xhr", "fetch"}
STREAMS = {"eventsource", "websocket"}
NEEDED = {"document", "script", "stylesheet"} | DATA

_ABSENT = ("status 404", "status 410")
_WITHHELD = ("status 401", "status 403")
_ABOUT_THE_VISITOR = re.compile(
    r"/(me|self|who-?am-?i|(current[-_]?)?user(info)?|session|auth|account|viewer)(\.json|/)?$",
    re.IGNORECASE,
)
MAX_BLOCKED = 100
_MAX_NAMED = 5


@dataclass(frozen=True)
class Mishap:
    """The page's own account of a request that went wrong."""

    url: str
    kind: str
    method: str
    fault: str
    wanted: bool
    """The page waited for the answer, and looked at it if there was one."""
    brief: bool
    fed: bool
    """It is a stream that had brought text."""
    went_on: bool
    """Most of the content was drawn afterwards."""
    changed_content: bool
    """The content changed at once, as it does for an error message."""
    changed_landmarks: bool
    """The header or the navigation changed at once, as it does for "Sign in"."""
    named_after_page: bool


@dataclass(frozen=True)
class Standing:
    """How the page stood when it was ready."""

    has_content: bool
    has_hole: bool


@dataclass
class Failure:
    url: str
    first_url: str
    """Before any redirect. The page knows the request by this."""
    kind: str
    method: str
    reason: str
    is_foreign: bool
    """It went to another site than the page's."""
    identity: str = ""
    excused: bool = False
    """A retry succeeded, or the request was of no use to the page."""
    replaced: bool = False
    """A later request to the same path succeeded."""
    followed: bool = False
    """Other data was asked for afterwards, and came."""
    mishap: Mishap | None = None
    page: Standing | None = None

    @property
    def matters(self) -> bool:
        told = self.mishap
        dropped_by_us = "ERR_BLOCKED_BY_CLIENT" in self.reason
        brings_nothing = self.method in ("HEAD", "OPTIONS")
        if self.excused or dropped_by_us or brings_nothing or self.kind not in NEEDED | STREAMS:
            return False
        # Chromium also says so of a body that nobody read, and when a frame or the page goes away.
        if "ERR_ABORTED" in self.reason and (
            not told or told.fault != "aborted" or (told.brief and self.replaced)
        ):
            return False
        if self.kind == "stylesheet":  # Without it, hidden text shows. Other sites' bring fonts.
            return not (self.is_foreign or self.reason in _ABSENT + _WITHHELD)
        if told and not told.wanted and self.kind in DATA:
            return False
        if not (self.page and self.page.has_content):
            return True
        if told and (told.fed or told.changed_content):
            return True
        return not self._was_optional(self.page.has_hole)

    def _was_optional(self, has_hole: bool) -> bool:
        """For a page that has content, and did not complain."""
        told = self.mishap
        went_on = bool(told and told.went_on)
        if self.kind == "script":
            return self.is_foreign and not has_hole and bool(told and not told.wanted)
        if self.kind in STREAMS:
            return not has_hole and (self.is_foreign or went_on)
        if self.kind not in DATA or (told and told.named_after_page and self.method == "GET"):
            return False
        if self.reason in _ABSENT:
            return went_on or not has_hole
        if self.reason in _WITHHELD:
            if told and told.changed_landmarks and not went_on:
                return True
            # The name is a second sign, beside the status, and never excuses a request by itself.
            if _ABOUT_THE_VISITOR.search(self.first_url.partition("?")[0]):
                return True
            return not has_hole and (self.is_foreign or (went_on and self.followed))
        if told and told.fault == "a web page":  # An app's index page, in place of a 404.
            return went_on and self.followed
        return self.is_foreign and self.method != "GET" and not has_hole


def navigation_error(url: Url, reason: str, permit: Permit) -> FetchError:
    if known := permit.failures.get((url.host, url.port), permit.exhausted):
        return known
    if "ERR_CERT" in reason or "ERR_SSL" in reason:
        return TlsFailed(
            f"The browser rejected the TLS connection to {url.host} ({reason}). "
            "For a private CA, set ca_bundle (BROWSERFETCH_CA_BUNDLE)."
        )
    if "TOO_MANY_REDIRECTS" in reason:
        return TooManyRedirects(f"{url.host} redirects in a loop. It may need cookies or a login.")
    if "ERR_UNSAFE_PORT" in reason:
        return ConnectionFailed(f"Chromium never connects to port {url.port}. Use another port.")
    return ConnectionFailed(f"The browser could not load {url.host} ({reason}). Try again later.")


def review(
    failed: list[Failure], refused: dict[str, str], permit: Permit
) -> tuple[list[Blocked], list[PageWarning]]:
    """The refusals of both layers, and warnings for whatever the page needed and did not get."""
    losses = list(_parsed(failed))
    requested = [url for failure, url in losses if failure.kind != "websocket"]
    blocked = refused | _refused_by_gate(requested, permit)
    needed_hosts: dict[str, None] = {}
    broken: dict[str, str] = {}
    for failure, url in losses:
        if failure.kind in NEEDED and url.without_fragment in blocked:
            needed_hosts[url.host] = None
        elif failure.matters:
            cause = permit.failures.get((url.host, url.port))
            broken.setdefault(url.without_query[:150], cause.code if cause else failure.reason)

    warnings = []
    if needed_hosts:
        message = f"The policy refused hosts that the page needed: {name_some(needed_hosts)}."
        warnings.append(PageWarning(code="REQUEST_BLOCKED", message=message))
    if broken:
        named = [f"{address} ({reason})" for address, reason in broken.items()]
        message = f"Part of the page may be missing, since requests failed: {name_some(named)}."
        warnings.append(PageWarning(code="REQUEST_FAILED", message=message))
    if permit.exhausted:
        warnings.append(PageWarning(code="TRUNCATED", message=permit.exhausted.message))
    listed = list(blocked.items())[:MAX_BLOCKED]
    return [Blocked(url=url[:2000], reason=reason) for url, reason in listed], warnings


def all_answered(failed: list[Failure]) -> bool:
    """Whether the page got all that it would get on another try."""
    return all(each.reason == "status 404" or not each.matters for each in failed)


def _refused_by_gate(failed: list[Url], permit: Permit) -> dict[str, str]:
    """The gate knows only a host and a port, which is all there is to show for a socket."""
    refused: dict[str, str] = {}
    for (host, port), cause in permit.failures.items():
        if isinstance(cause, PolicyDenied):
            urls = [
                each.without_fragment for each in failed if (each.host, each.port) == (host, port)
            ]
            socket = f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"
            refused |= dict.fromkeys(urls or [socket], cause.message)
    return refused


def _parsed(failed: list[Failure]) -> Iterator[tuple[Failure, Url]]:
    for failure in failed:
        with suppress(FetchError):
            yield failure, parse(failure.url)


def name_some(names: Collection[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(list(names)[:_MAX_NAMED]) + (f" and {more} more" if more > 0 else "")
