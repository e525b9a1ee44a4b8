"""Chromium's network errors as ours, and what a page's failed requests mean for the result."""

import re
from collections.abc import Iterator
from contextlib import suppress

from playwright.async_api import Error, Request

from browserfetch.browser.traffic import NEEDED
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

MAX_BLOCKED = 100
_MAX_NAMED = 5
# We dropped the request, or the page lost interest, or it asked who is logged in.
_HARMLESS = ("ERR_BLOCKED_BY_CLIENT", "ERR_ABORTED", "status 401", "status 403")
_TELEMETRY = re.compile(r"\b(analytics|beacon|collect|events?|logs?|metrics|rum|telemetry|track)\b")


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
    failed: list[tuple[Request, str]], refused: dict[str, str], permit: Permit
) -> tuple[list[Blocked], list[PageWarning]]:
    """The refusals of both layers, and warnings for whatever the page needed and did not get."""
    losses = list(_parsed(failed))
    blocked = refused | _refused_by_gate([url for _, url, _ in losses], permit)
    needed_hosts: dict[str, None] = {}
    broken: dict[str, None] = {}
    for request, url, reason in losses:
        if request.resource_type not in NEEDED:
            continue
        if url.without_fragment in blocked:
            needed_hosts[url.host] = None
        elif _matters(request, url, reason):
            cause = permit.failures.get((url.host, url.port))
            broken[f"{url.without_query[:150]} ({cause.code if cause else reason})"] = None

    warnings = []
    if needed_hosts:
        message = f"The policy refused hosts that the page needed: {_some(needed_hosts)}."
        warnings.append(PageWarning(code="REQUEST_BLOCKED", message=message))
    if broken:
        message = f"Part of the page may be missing, since requests failed: {_some(broken)}."
        warnings.append(PageWarning(code="REQUEST_FAILED", message=message))
    if permit.exhausted:
        warnings.append(PageWarning(code="TRUNCATED", message=permit.exhausted.message))
    listed = list(blocked.items())[:MAX_BLOCKED]
    return [Blocked(url=url[:2000], reason=reason) for url, reason in listed], warnings


def all_answered(failed: list[tuple[Request, str]]) -> bool:
    """Whether the page got all that it would get on another try."""
    return all(
        reason == "status 404" or not _matters(request, url, reason)
        for request, url, reason in _parsed(failed)
        if request.resource_type in NEEDED
    )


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


def is_main_navigation(request: Request) -> bool:
    with suppress(Error):  # A request of a worker or a popup has no frame.
        return request.is_navigation_request() and request.frame.parent_frame is None
    return False


def _parsed(failed: list[tuple[Request, str]]) -> Iterator[tuple[Request, Url, str]]:
    for request, reason in failed:
        with suppress(FetchError):
            yield request, parse(request.url), reason


def _matters(request: Request, url: Url, reason: str) -> bool:
    reports = request.method != "GET" and _TELEMETRY.search(url.without_query)
    is_data = request.resource_type in ("xhr", "fetch")
    harmless = any(each in reason for each in (_HARMLESS if is_data else _HARMLESS[:2]))
    spared = request.resource_type == "stylesheet" or is_main_navigation(request)
    return not (harmless or reports or spared)


def _some(names: dict[str, None]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(list(names)[:_MAX_NAMED]) + (f" and {more} more" if more > 0 else "")
