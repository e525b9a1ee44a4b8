"""Turns a request in Jina Reader's terms into ours. No I/O."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from browserfetch.crawling.robots import AGENT
from browserfetch.errors import InvalidOption
from browserfetch.options import Viewport
from browserfetch.policy.urls import parse_typed
from browserfetch.service.jina.parameters import Parameters, header_of, parameters_of

_MARKDOWN_ONLY = ("with_images_summary", "retain_images", "retain_links", "md_link_style")
_TEXT_ONLY = ("with_links_summary", "max_tokens", "token_budget")
_ENGINES = {"auto": "auto", "browser": "always", "curl": "never"}
_FORMS = {"html": "source", "text": "text", "screenshot": "screenshot", "pageshot": "pageshot"}
_COOKIE_ATTRIBUTES = {"domain", "path", "expires", "max-age", "samesite", "priority"}
_NEXT_COOKIE = re.compile(r",\s(?=\s*[^\s=;,]+=)")


@dataclass
class ReaderRequest:
    params: Parameters
    options: dict[str, Any] = field(default_factory=dict)
    """Those of a screenshot if that is all that is asked for, and otherwise those of a scrape."""
    warnings: list[str] = field(default_factory=list)


def parse_request(
    headers: list[tuple[str, str]], fields: Mapping[str, Any], cache_seconds: float
) -> ReaderRequest:
    warnings: list[str] = []
    parsed = ReaderRequest(parameters_of(headers, fields, warnings), warnings=warnings)
    if (parsed.params.robots_txt or AGENT).lower() not in (AGENT, "*", "true"):
        warnings.append(f"X-Robots-Txt: the rules for {AGENT} were applied, not another robot's.")
    agent = _user_agent(parsed, dict(headers).get("user-agent", ""))
    parsed.options = _shared_options(parsed, agent, cache_seconds) | _own_options(parsed)
    return parsed


def check_bare_reply(parsed: ReaderRequest) -> None:
    """A reply that is not wrapped in JSON has room for one format, and only Markdown for links."""
    params = parsed.params
    others = [each for each in params.respond_with if each in _FORMS]
    if len(others) + params.has_markdown > 1:
        raise InvalidOption("Several formats at once need the header Accept: application/json.")
    if not (params.has_markdown or params.is_picture):
        _warn_if_set(parsed, ["with_links_summary"], "needs Accept: application/json here")


def _warn_if_set(parsed: ReaderRequest, names: Iterable[str], why: str) -> None:
    for name in names:
        if getattr(parsed.params, name) != Parameters.model_fields[name].default:
            parsed.warnings.append(f"{header_of(name)} {why} and had no effect.")


def _user_agent(parsed: ReaderRequest, callers: str) -> str | None:
    """Some words stand for a choice of agent. None is the service's own."""
    match (given := parsed.params.user_agent or "browser").lower():
        case "browser":
            return None
        case "auto":
            return callers if callers.startswith("Mozilla/5.0") else None
        case "inherit" | "pass-through":
            return callers
        case "bot":
            return AGENT
        case "diversify":
            parsed.warnings.append("X-User-Agent: diversify is not supported and had no effect.")
            return None
    return given


def _shared_options(
    parsed: ReaderRequest, agent: str | None, cache_seconds: float
) -> dict[str, Any]:
    params = parsed.params
    headers = {"User-Agent": agent, "Referer": params.referer, "Accept-Language": params.locale}
    too_old = params.cache_tolerance is not None and params.cache_tolerance < cache_seconds
    return {
        "selector": params.target_selector,
        "exclude": params.remove_selector,
        "wait_for": params.wait_for_selector,
        "fresh": params.no_cache or too_old,
        "headers": {name: value for name, value in headers.items() if value},
        "cookies": _cookies(parsed),
        "viewport": params.viewport or Viewport(),
    }


def _own_options(parsed: ReaderRequest) -> dict[str, Any]:
    params, formats = parsed.params, parsed.params.respond_with
    render = "auto" if params.pictures else _ENGINES[params.engine]
    if params.engine == "curl" and params.pictures:
        parsed.warnings.append("X-Engine had no effect, since a picture needs the browser.")
    elif render == "never" and params.wait_for_selector:
        raise InvalidOption("X-Wait-For-Selector needs the browser. Drop X-Engine.")
    if not params.has_markdown:
        _warn_if_set(parsed, _MARKDOWN_ONLY, "applies only to Markdown")
    if params.is_picture:
        _warn_if_set(parsed, _TEXT_ONLY, "does not apply to pictures")
        return {"full_page": formats == ("pageshot",)}
    if params.viewport and not params.pictures:
        parsed.warnings.append("viewport applies only to screenshots and had no effect.")
    if params.pictures:
        _warn_of_selectors(parsed)
    is_alone = formats in (("html",), ("text",))
    return {
        "format": formats[0] if is_alone else "markdown",
        "forms": [] if is_alone else sorted(_FORMS[each] for each in formats if each in _FORMS),
        "main_content": params.has_markdown and ("markdown" not in formats or "content" in formats),
        "render": render,
        "store": not params.dnt,
    }


def _warn_of_selectors(parsed: ReaderRequest) -> None:
    if parsed.params.target_selector or parsed.params.remove_selector:
        parsed.warnings.append("Selectors shape a picture only when it is the one format.")


def _cookies(parsed: ReaderRequest) -> dict[str, str]:
    """Set-Cookie lines joined by commas. A Cookie header's `a=1; b=2` is understood too."""
    cookies: dict[str, str] = {}
    host = parse_typed(parsed.params.url).host
    for line in filter(None, _NEXT_COOKIE.split(parsed.params.set_cookie)):
        parts = [each.strip().partition("=") for each in line.split(";")]
        if not parts[0][1]:
            raise InvalidOption("X-Set-Cookie: give NAME=VALUE, with attributes if you like.")
        attributes = {name.lower(): value for name, _, value in parts[1:]}
        domain = attributes.get("domain", host).lstrip(".").lower()
        if not f".{host}".endswith(f".{domain}"):
            parsed.warnings.append("A cookie for another domain than the URL's was not sent.")
            continue
        more = [each for each in parts[1:] if each[0].lower() not in _COOKIE_ATTRIBUTES]
        cookies |= {name: value for name, equals, value in [parts[0], *more] if equals}
    return cookies
