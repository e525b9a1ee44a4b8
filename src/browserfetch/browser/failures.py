"""Chromium's network errors as ours, and what a page's failed requests mean for the result."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from browserfetch.browser.losses import NEEDED, Failure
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
