"""Turns a request in Jina Reader's terms into ours. No I/O.

Each parameter is met, refused, or named in a warning: none that changes the result is dropped.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import BeforeValidator, Field

from browserfetch.errors import InvalidOption
from browserfetch.options import Options, Viewport, validate
from browserfetch.policy.urls import parse_typed
from browserfetch.robots import AGENT

CHARACTERS_PER_TOKEN = 4

_ALIASES = {
    "return_format": "respond_with",
    "set_cookies": "set_cookie",
    "max_output_tokens": "max_tokens",
}
_REFUSED = dict.fromkeys(["proxy", "proxy_url"], "only the operator can set a proxy") | {
    "inject_page_script": "callers cannot run scripts",
    "inject_frame_script": "callers cannot run scripts",
    "html": "only URLs are read",
    "pdf": "only URLs are read",
    "instruction": "use prompt at /v1/fetch",
    "json_schema": "use output_schema at /v1/fetch",
}
_NOT_HONOURED = re.compile(
    r"md_\w+|markdown\w*|with_\w+|retain_\w+|keep_\w+|no_gfm|base|preset|respond_timing|page"
    r"|detach_invisibles|remove_overlay|assert_status_code"
)
_ALWAYS_DONE = ("with_iframe", "with_shadow_dom")
_MARKDOWN_ONLY = ("with_images_summary", "retain_images", "retain_links")
_TEXT_ONLY = ("with_links_summary", "max_tokens", "token_budget")
_ENGINES = {"auto": "auto", "browser": "always", "curl": "never", "direct": "never"}
_COOKIE_ATTRIBUTES = {"domain", "path", "expires", "max-age", "samesite", "priority"}
_NEXT_COOKIE = re.compile(r",\s(?=\s*[^\s=;,]+=)")
_HASH_ROUTE = re.compile(r"%23(?=[/!])")
_ENCODED_HASH_ROUTE = re.compile(r"%23%2[f1].*", re.IGNORECASE)

_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Parameters(Options):
    """Named as the headers are, less `X-`."""

    url: str
    respond_with: Annotated[
        Literal["content", "default", "markdown", "html", "text", "screenshot", "pageshot"], _Lower
    ] = "content"
    engine: Annotated[Literal["auto", "browser", "curl", "direct"], _Lower] = "auto"
    target_selector: str | None = None
    wait_for_selector: str | None = None
    remove_selector: str | None = None
    timeout: float | None = Field(default=None, gt=0)
    no_cache: bool = False
    cache_tolerance: float | None = None
    set_cookie: str = Field(default="", repr=False)
    user_agent: str | None = None
    referer: str | None = None
    locale: str | None = None
    robots_txt: str | None = None
    viewport: Viewport | None = None
    with_links_summary: Annotated[bool | Literal["all"], _Lower] = False
    with_images_summary: Annotated[bool | Literal["all"], _Lower] = False
    retain_images: Annotated[Literal["all", "alt", "none"], _Lower] = "all"
    retain_links: Annotated[Literal["all", "text", "none"], _Lower] = "all"
    max_tokens: int | None = Field(default=None, ge=1)
    token_budget: int | None = Field(default=None, ge=1)

    @property
    def is_picture(self) -> bool:
        return self.respond_with in ("screenshot", "pageshot")


@dataclass
class ReaderRequest:
    params: Parameters
    options: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def target_of(raw_path: str, query: str) -> str:
    """The URL after the first slash, with its own percent-encoding and query left alone."""
    path = raw_path[1:]
    if re.match(r"https?%3a", path, re.IGNORECASE):
        path = unquote(path)
        return path + (("&" if "?" in path else "?") + query if query else "")
    # A client cannot send "#", but %23 is also a plain character, as in /wiki/C%23.
    path = _ENCODED_HASH_ROUTE.sub(lambda route: unquote(route[0]), path)
    url = path + (f"?{query}" if query else "")
    return url if "#" in url else _HASH_ROUTE.sub("#", url, count=1)


def parse_request(
    headers: Iterable[tuple[str, str]], body: Mapping[str, Any], cache_seconds: float
) -> ReaderRequest:
    """A header wins over the field of the body that has its name."""
    from_headers: dict[str, list[str]] = {}
    for header, value in headers:
        name = _name(header.removeprefix("x-"))
        known = name in Parameters.model_fields or name in _REFUSED or _NOT_HONOURED.fullmatch(name)
        if header.startswith("x-") and known and name != "url":
            from_headers.setdefault(name, []).append(value)
    given = {_name(name): value for name, value in body.items()} | from_headers
    values, warnings = _sift({name: _joined(value) for name, value in given.items()})
    parsed = ReaderRequest(validate(Parameters, values), warnings=warnings)
    if (parsed.params.robots_txt or AGENT).lower() not in (AGENT, "*", "true"):
        warnings.append(f"X-Robots-Txt: the rules for {AGENT} were applied, not another robot's.")
    parsed.options = _shared_options(parsed, cache_seconds) | _own_options(parsed)
    return parsed


def warn_of_bare_reply(parsed: ReaderRequest) -> None:
    """HTML or text that is not wrapped in JSON has no place for a list of links."""
    if parsed.params.respond_with in ("html", "text"):
        _warn_if_set(parsed, ["with_links_summary"], "needs Accept: application/json here")


def _warn_if_set(parsed: ReaderRequest, names: Iterable[str], why: str) -> None:
    for name in names:
        if getattr(parsed.params, name) != Parameters.model_fields[name].default:
            parsed.warnings.append(f"{_header(name)} {why} and had no effect.")


def _name(spelled: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", spelled).lower()
    return _ALIASES.get(name, name)


def _joined(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(dict.fromkeys(value))
    return value


def _sift(given: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    values, warnings = {}, []
    for name, value in given.items():
        if value is None or str(value).lower() in ("", "false") or name in _ALWAYS_DONE:
            continue
        if name in _REFUSED:
            raise InvalidOption(f"{_header(name)} is refused: {_REFUSED[name]}.")
        if name not in Parameters.model_fields and _NOT_HONOURED.fullmatch(name):
            warnings.append(f"{_header(name)} is not supported and had no effect.")
        else:
            values[name] = value
    return values, warnings


def _header(name: str) -> str:
    return "X-" + name.title().replace("_", "-")


def _shared_options(parsed: ReaderRequest, cache_seconds: float) -> dict[str, Any]:
    params = parsed.params
    headers = {
        "User-Agent": params.user_agent,
        "Referer": params.referer,
        "Accept-Language": params.locale,
    }
    too_old = params.cache_tolerance is not None and params.cache_tolerance < cache_seconds
    return {
        "selector": params.target_selector,
        "exclude": params.remove_selector,
        "wait_for": params.wait_for_selector,
        "fresh": params.no_cache or too_old,
        "headers": {name: value for name, value in headers.items() if value},
        "cookies": _cookies(parsed),
    }


def _own_options(parsed: ReaderRequest) -> dict[str, Any]:
    params = parsed.params
    plain_only = _ENGINES[params.engine] == "never"
    if plain_only and params.is_picture:
        parsed.warnings.append("X-Engine had no effect, since a picture needs the browser.")
    elif plain_only and params.wait_for_selector:
        raise InvalidOption("X-Wait-For-Selector needs the browser. Drop X-Engine.")
    if params.is_picture or params.respond_with in ("html", "text"):
        _warn_if_set(parsed, _MARKDOWN_ONLY, "applies only to Markdown")
    if params.is_picture:
        _warn_if_set(parsed, _TEXT_ONLY, "does not apply to pictures")
        viewport = params.viewport or Viewport()
        return {"full_page": params.respond_with == "pageshot", "viewport": viewport}
    if params.viewport:
        parsed.warnings.append("viewport applies only to screenshots and had no effect.")
    return {
        "format": params.respond_with if params.respond_with in ("html", "text") else "markdown",
        "main_content": params.respond_with in ("content", "default"),
        "render": _ENGINES[params.engine],
    }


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
