"""Jina Reader's parameters, as loosely as it takes them, and our options for them. No I/O."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from browserfetch.crawling.robots import AGENT
from browserfetch.document.characters import one_line
from browserfetch.errors import InvalidOption
from browserfetch.options import Options, Viewport, validate
from browserfetch.policy.urls import parse_typed

Reply = Literal["content", "markdown", "frontmatter", "html", "text", "screenshot", "pageshot"]

_ALIASES = {
    "return_format": "respond_with",
    "set_cookies": "set_cookie",
    "max_output_tokens": "max_tokens",
    "do_not_track": "dnt",
    "zero_data_retention": "dnt",
}
_REFUSED = dict.fromkeys(["proxy", "proxy_url"], "only the operator can set a proxy") | {
    "inject_page_script": "callers cannot run scripts",
    "inject_frame_script": "callers cannot run scripts",
    "html": "only URLs are read",
    "pdf": "only URLs are read",
    "file": "only URLs are read",
    "instruction": "use prompt at /v1/fetch",
    "json_schema": "use output_schema at /v1/fetch",
}
# Other X- headers, such as a proxy's, are not meant for us.
_JINAS_OWN = re.compile(
    r"md_\w+|markdown\w*|with_\w+|retain_\w+|keep_\w+|no_gfm|base|preset|respond_timing|page"
    r"|detach_invisibles|remove_overlay|skip_cert_verification|export_storage_state|preload_url"
    r"|no_service_worker|proxy_resources"
)
_ALWAYS_DONE = ("with_iframe", "with_shadow_dom", "remove_overlay", "detach_invisibles")
_AS_IT_IS = {
    "md_heading_style": "atx",
    "md_bullet_list_marker": "-",
    "md_em_delimiter": "*",
    "md_strong_delimiter": "**",
    "md_hr": "---",
    "base": "final",
    "proxy": "none",
    "retain_media": "link",
}
_CHOICES = {
    "respond_with": {each: each for each in get_args(Reply)}
    | {"default": "content", "readability": "content"},
    "engine": {"auto": "auto", "browser": "browser", "cf-browser-rendering": "browser"}
    | {"curl": "curl", "direct": "curl"},
    "retain_images": {"all": "all", "alt": "alt", "none": "none"},
    "retain_links": {"all": "all", "text": "text", "none": "none", "gpt-oss": "gpt-oss"},
    "md_link_style": {each: each for each in ("inlined", "referenced", "discarded")},
    "md_link_reference_style": {it: it for it in ("full", "collapsed", "shortcut", "discarded")},
}
_NEAREST = {"alt_p": "alt"}
_OFF = ("", "false", "no", "off", "none", "0")

_MARKDOWN_ONLY = ("with_images_summary", "retain_images", "retain_links", "md_link_style")
_TEXT_ONLY = ("with_links_summary", "max_tokens", "token_budget")
_ENGINES = {"auto": "auto", "browser": "always", "curl": "never"}
_FORMS = {"html": "source", "text": "text", "screenshot": "screenshot", "pageshot": "pageshot"}
_COOKIE_ATTRIBUTES = {"domain", "path", "expires", "max-age", "samesite", "priority"}
_NEXT_COOKIE = re.compile(r",\s(?=\s*[^\s=;,]+=)")


def _switch(value: Any) -> Any:
    """Jina takes any value for true."""
    return str(value).strip().lower() not in _OFF


def _summary(value: Any) -> Any:
    return "all" if str(value).strip().lower() == "all" else _switch(value)


_Switch = Annotated[bool, BeforeValidator(_switch)]
_Summary = Annotated[bool | Literal["all"], BeforeValidator(_summary)]


class Parameters(Options):
    """Named as the headers are, less `X-`."""

    url: str
    respond_with: tuple[Reply, ...] = ("content",)
    engine: str = "auto"
    target_selector: str | None = None
    wait_for_selector: str | None = None
    remove_selector: str | None = None
    timeout: float | None = None
    no_cache: _Switch = False
    cache_tolerance: float | None = None
    dnt: _Switch = False
    set_cookie: str = Field(default="", repr=False)
    user_agent: str | None = None
    referer: str | None = None
    locale: str | None = None
    robots_txt: str | None = None
    viewport: Viewport | None = None
    assert_status_code: int | None = Field(default=None, ge=100, le=599)
    with_links_summary: _Summary = False
    with_images_summary: _Summary = False
    retain_images: str = "all"
    retain_links: str = "all"
    md_link_style: str = "inlined"
    md_link_reference_style: str = "full"
    max_tokens: int | None = None
    token_budget: int | None = None

    @property
    def pictures(self) -> list[Reply]:
        return [each for each in self.respond_with if each in ("screenshot", "pageshot")]

    @property
    def is_picture(self) -> bool:
        return len(self.pictures) == len(self.respond_with) == 1

    @property
    def has_markdown(self) -> bool:
        return bool({"content", "markdown", "frontmatter"}.intersection(self.respond_with))


def parameters_of(
    headers: Iterable[tuple[str, str]], fields: Mapping[str, Any], warnings: list[str]
) -> Parameters:
    """A header wins over the field that has its name."""
    from_headers: dict[str, list[str]] = {}
    for header, value in headers:
        name = _name(header.removeprefix("x-"))
        known = name in Parameters.model_fields or name in _REFUSED or _JINAS_OWN.fullmatch(name)
        if (header.startswith("x-") or header == "dnt") and known and name != "url":
            from_headers.setdefault(name, []).append(value)
    given = {_name(name): value for name, value in fields.items()}
    if isinstance(styles := given.get("markdown"), dict):
        del given["markdown"]
        given |= {f"md_{_name(name)}": value for name, value in styles.items()}
    values = {
        name: _taken(name, _joined(it), warnings) for name, it in (given | from_headers).items()
    }
    return validate(Parameters, {name: it for name, it in values.items() if it is not None})


def header_of(name: str) -> str:
    return "X-" + one_line(name)[:60].title().replace("_", "-")


def _name(spelled: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", spelled).lower()
    return _ALIASES.get(name, name)


def _joined(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(dict.fromkeys(value))
    return value


def _taken(name: str, value: Any, warnings: list[str]) -> Any:
    """None for one that is left at its default."""
    word = str(value).strip().lower()
    if value is None or word in ("", "false", _AS_IT_IS.get(name)) or name in _ALWAYS_DONE:
        return None
    if name in _REFUSED and (name, word) != ("proxy", "auto"):
        raise InvalidOption(f"{header_of(name)} is refused: {_REFUSED[name]}.")
    if name not in Parameters.model_fields:
        spelled = header_of(name) if _JINAS_OWN.fullmatch(name) or name in _REFUSED else name
        warnings.append(f"{one_line(spelled)[:60]} is not supported and had no effect.")
        return None
    if name == "respond_with":  # As in `markdown+html`. In a query, the plus is a space.
        chosen = [_choice(name, each, warnings) for each in re.findall(r"[\w-]+", word)]
        return tuple(dict.fromkeys(each or "content" for each in chosen)) or None
    if name in _CHOICES:
        return _choice(name, word, warnings)
    if name in ("timeout", "cache_tolerance", "max_tokens", "token_budget"):
        return _number(name, word, warnings)
    return value


def _choice(name: str, word: str, warnings: list[str]) -> str | None:
    if word not in _CHOICES[name]:
        used = _NEAREST.get(word) or next(iter(_CHOICES[name]))
        given = one_line(word)[:40]
        warnings.append(f"{header_of(name)}: {given} is not supported, so {used} was used.")
    return _CHOICES[name].get(_NEAREST.get(word, word))


def _number(name: str, word: str, warnings: list[str]) -> float | None:
    """Jina reads the digits that a value starts with, as in `30s`, and takes 0 for no limit."""
    if not (digits := re.match(r"\d{1,12}(\.\d{1,9})?", word, re.ASCII)):
        warnings.append(f"{header_of(name)} is no number from 0 up, and had no effect.")
        return None
    number = float(digits[0])
    if name == "cache_tolerance":
        return number
    return (number if name == "timeout" else int(number)) or None


def options_of(
    params: Parameters, callers_agent: str, cache_seconds: float, warnings: list[str]
) -> dict[str, Any]:
    """Those of a screenshot if that is all that is asked for, and otherwise those of a scrape."""
    if (params.robots_txt or AGENT).lower() not in (AGENT, "*", "true"):
        warnings.append(f"X-Robots-Txt: the rules for {AGENT} were applied, not another robot's.")
    agent = _user_agent(params.user_agent or "browser", callers_agent, warnings)
    headers = {"User-Agent": agent, "Referer": params.referer, "Accept-Language": params.locale}
    too_old = params.cache_tolerance is not None and params.cache_tolerance < cache_seconds
    options = {
        "selector": params.target_selector,
        "exclude": params.remove_selector,
        "wait_for": params.wait_for_selector,
        "fresh": params.no_cache or too_old,
        "headers": {name: value for name, value in headers.items() if value},
        "cookies": _cookies(params, warnings),
        "viewport": params.viewport or Viewport(),
    }
    formats = params.respond_with
    render = "auto" if params.pictures else _ENGINES[params.engine]
    if render == "never" and params.wait_for_selector:
        raise InvalidOption("X-Wait-For-Selector needs the browser. Drop X-Engine.")
    warnings += _idle_parameters(params)
    if params.is_picture:
        return options | {"full_page": formats == ("pageshot",)}
    is_alone = formats in (("html",), ("text",))
    return options | {
        "format": formats[0] if is_alone else "markdown",
        "forms": [] if is_alone else sorted(_FORMS[each] for each in formats if each in _FORMS),
        "main_content": params.has_markdown and ("markdown" not in formats or "content" in formats),
        "render": render,
        "store": not params.dnt,
    }


def check_bare_reply(params: Parameters, warnings: list[str]) -> None:
    """A reply that is not wrapped in JSON has room for one format, and only Markdown for links."""
    if sum(each in _FORMS for each in params.respond_with) + params.has_markdown > 1:
        raise InvalidOption("Several formats at once need the header Accept: application/json.")
    if not (params.has_markdown or params.is_picture):
        warnings += _if_set(params, ["with_links_summary"], "needs Accept: application/json here")


def _idle_parameters(params: Parameters) -> Iterator[str]:
    """A warning for each that does not apply to the formats that are asked for."""
    if params.engine == "curl" and params.pictures:
        yield "X-Engine had no effect, since a picture needs the browser."
    if not params.has_markdown:
        yield from _if_set(params, _MARKDOWN_ONLY, "applies only to Markdown")
    if params.is_picture:
        yield from _if_set(params, _TEXT_ONLY, "does not apply to pictures")
    elif params.pictures and (params.target_selector or params.remove_selector):
        yield "Selectors shape a picture only when it is the one format."
    elif params.viewport and not params.pictures:
        yield "viewport applies only to screenshots and had no effect."


def _if_set(params: Parameters, names: Iterable[str], why: str) -> Iterator[str]:
    for name in names:
        if getattr(params, name) != Parameters.model_fields[name].default:
            yield f"{header_of(name)} {why} and had no effect."


def _user_agent(asked: str, callers: str, warnings: list[str]) -> str | None:
    """Some words stand for a choice of agent. None is the service's own."""
    if asked.lower() == "diversify":
        warnings.append("X-User-Agent: diversify is not supported and had no effect.")
    choices = {"browser": None, "diversify": None, "bot": AGENT}
    choices |= {"inherit": callers, "pass-through": callers}
    choices["auto"] = callers if callers.startswith("Mozilla/5.0") else None
    return choices.get(asked.lower(), asked)


def _cookies(params: Parameters, warnings: list[str]) -> dict[str, str]:
    """Set-Cookie lines joined by commas. A Cookie header's `a=1; b=2` is understood too."""
    cookies: dict[str, str] = {}
    host = parse_typed(params.url).host
    for line in filter(None, _NEXT_COOKIE.split(params.set_cookie)):
        parts = [each.strip().partition("=") for each in line.split(";")]
        if not parts[0][1]:
            raise InvalidOption("X-Set-Cookie: give NAME=VALUE, with attributes if you like.")
        attributes = {name.lower(): value for name, _, value in parts[1:]}
        domain = attributes.get("domain", host).lstrip(".").lower()
        if not f".{host}".endswith(f".{domain}"):
            warnings.append("A cookie for another domain than the URL's was not sent.")
            continue
        more = [each for each in parts[1:] if each[0].lower() not in _COOKIE_ATTRIBUTES]
        cookies |= {name: value for name, equals, value in [parts[0], *more] if equals}
    return cookies
