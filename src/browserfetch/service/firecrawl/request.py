"""The bodies of Firecrawl's requests, and a scrape's in our own terms. No I/O.

One model takes the spellings of both v1 and v2. A field that is not declared here lands in
`model_extra`, and `unmet` refuses it or warns of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from browserfetch.document.characters import one_line
from browserfetch.errors import InvalidOption
from browserfetch.options import Headers, Viewport, validate
from browserfetch.pipeline.scrape import Form, ScrapeOptions
from browserfetch.service.config import Config, check_actions
from browserfetch.settings import Settings

Milliseconds = Annotated[float, Field(ge=0, description="In milliseconds.")]

SPELLINGS = {
    'format="html"': "the format rawHtml",
    "fresh": "maxAge: 0",
    "headers": "headers",
    "main_content=False": "onlyMainContent: false",
    "selector": "includeTags",
    "timeout": "timeout",
    "wait_for": "waitFor",
}
"""The options that a message may advise, as this API takes them. Its actions are not ours."""

_LABELS = ("origin", "integration", "auditMetadata")
"""They say who is calling, and change no result."""
# To go on without one of these would do what the caller has ruled out.
_REFUSED = {
    "lockdown": "the service would contact the site",
    "minAge": "the service would contact the site",
    "redactPII": "personal data would not be removed",
    "threatProtection": "only the operator can set which hosts are refused",
    "zeroDataRetention": "a crawl's pages are kept until they are collected",
    "webhook": "the service calls nobody back. Ask for the crawl's status",
    "profile": "the service keeps no browser profiles. Send a Cookie in headers",
}

PHONE = "iPhone 15"
MODEL_SECONDS = 90
"""Added to the usual timeout when a model is to answer."""
OF_A_MODEL = ("json", "extract", "summary", "question", "query")

_FORMS: dict[str, Form] = {"html": "html", "rawHtml": "source", "images": "images"}
_FORMATS = ("markdown", "links", "screenshot", "attributes", "highlights", *_FORMS, *OF_A_MODEL)
_ALIASES = {"content": "markdown", "raw_html": "rawHtml"}
_RECORDS = ("screenshot", "scrape")
_REFUSED_STEPS = {"executeJavascript": "callers cannot run scripts", "pdf": "no PDF is made"}


class Body(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, extra="allow", hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        if isinstance(value, str) and "type" in cls.model_fields:
            kind, _, variant = value.partition("@")  # v1 has "screenshot@fullPage".
            return {"type": kind} | ({variant: True} if variant else {})
        if isinstance(value, dict):
            return {name: each for name, each in value.items() if each is not None}
        return value

    def unmet(self, place: str = "") -> Iterator[str]:
        """A warning for each field that we do not know. To turn off what we lack needs none."""
        for name, value in (self.model_extra or {}).items():
            if name in _LABELS or value in (False, "", [], {}, {"mode": "off"}):
                continue
            if name in _REFUSED:
                raise InvalidOption(f"{name} is refused: {_REFUSED[name]}.")
            yield no_effect(place + name)


class Question(Body):
    """v1's `jsonOptions` and `extract`."""

    prompt: str | None = Field(default=None, max_length=10_000)
    system_prompt: str | None = Field(default=None, max_length=10_000)
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    check_prompt_injection: bool = False


class Shot(Body):
    full_page: bool = False
    quality: int | None = Field(default=None, ge=1, le=100, description="Makes it a JPEG.")
    viewport: Viewport | None = None


class Attribute(Body):
    selector: str
    attribute: str


class Format(Question, Shot):
    """Or only its `type`, as a string."""

    type: str
    question: str | None = Field(default=None, max_length=10_000)
    query: str | None = Field(default=None, max_length=10_000)
    mode: Literal["freeform", "directQuote"] = "freeform"
    selectors: list[Attribute] = Field(default=[], max_length=100)


class Step(Shot):
    type: str
    selector: str | None = None
    milliseconds: Milliseconds | None = None
    text: str | None = Field(default=None, repr=False)
    key: str | None = None
    direction: Literal["up", "down"] = "down"


class Parser(Body):
    """Or only its `type`, as a string."""

    type: str
    max_pages: int | None = Field(default=None, ge=1)
    mode: str = "auto"
    page_markers: bool = Field(default=True, description="Pages are always marked.")


class Location(Body):
    languages: list[str] = Field(default=[], description="Sent as Accept-Language.")


class SiteBody(Body):
    url: str
    timeout: Milliseconds | None = None
    headers: Headers = Field(default={}, repr=False)
    location: Location = Location()

    @property
    def all_headers(self) -> dict[str, str]:
        languages = ", ".join(self.location.languages)
        is_set = not languages or "accept-language" in map(str.lower, self.headers)
        return self.headers if is_set else self.headers | {"Accept-Language": languages}

    def unmet(self, place: str = "") -> Iterator[str]:
        yield from super().unmet(place)
        yield from self.location.unmet("location.")

    def seconds(self, usual: float, limit: float, warnings: list[str]) -> float:
        seconds = (self.timeout or 0) / 1000
        if seconds > limit:
            warnings.append(f"timeout was lowered to the service's limit of {limit:g} s.")
        return min(limit, seconds or usual)


class FirecrawlScrape(SiteBody):
    formats: list[Format] = Field(default=[], max_length=30, description="By default, markdown.")
    only_main_content: bool = True
    include_tags: list[str] = []
    exclude_tags: list[str] = []
    wait_for: Milliseconds = Field(default=0, le=600_000)
    actions: list[Step] = Field(default=[], max_length=49)
    mobile: bool = False
    max_age: Milliseconds | None = None
    store_in_cache: bool = True
    zero_data_retention: bool = False
    parsers: list[Parser] = [Parser(type="pdf")]
    parse_pdf: bool = Field(default=True, alias="parsePDF")
    json_options: Question | None = None
    extract: Question | None = None
    check_prompt_injection: bool = False
    remove_base64_images: bool = True
    block_ads: bool = True
    proxy: str = "auto"
    fast_mode: bool = Field(default=False, description="Plain HTTP is always tried first.")
    skip_tls_verification: bool = Field(default=False, description="Certificates are checked.")


class FirecrawlMap(SiteBody):
    search: str | None = Field(default=None, description="List the best matches first.")
    limit: int = Field(default=5000, ge=1)
    sitemap: Literal["include", "only", "skip"] = "include"
    ignore_sitemap: bool = False
    sitemap_only: bool = False
    ignore_query_parameters: bool = True
    ignore_robots_txt: bool = False
    filter_by_path: bool = True
    ignore_cache: bool = Field(default=False, description="A map is always made afresh.")
    use_index: bool = Field(default=False, description="There is no index but the site's own.")

    @model_validator(mode="after")
    def _from_v1(self) -> Self:
        if self.ignore_sitemap and self.sitemap_only:
            raise ValueError("give ignoreSitemap or sitemapOnly, not both")
        if self.ignore_sitemap or self.sitemap_only:
            self.sitemap = "only" if self.sitemap_only else "skip"
        return self


class FirecrawlCrawl(Body):
    url: str
    scrape_options: dict[str, Any] = Field(default={}, description="As for scrape, less `url`.")
    limit: int = Field(default=10_000, ge=1)
    include_paths: list[str] = Field(default=[], max_length=100, description="Regular expressions.")
    exclude_paths: list[str] = Field(default=[], max_length=100, description="Regular expressions.")
    regex_on_full_url: bool = Field(default=False, alias="regexOnFullURL")
    max_discovery_depth: int | None = Field(default=None, ge=0, description="Links from the start.")
    max_depth: int | None = Field(default=None, ge=0, description="v1: parts of the path.")
    sitemap: Literal["include", "only", "skip"] = "include"
    ignore_sitemap: bool = False
    ignore_query_parameters: bool = False
    ignore_robots_txt: bool = False
    crawl_entire_domain: bool = False
    allow_backward_links: bool = False
    delay: float = Field(default=0, ge=0, le=60, description="Seconds between two pages.")
    max_concurrency: int = Field(default=4, ge=1)
    deduplicate_similar_urls: bool = Field(
        default=True, alias="deduplicateSimilarURLs", description="A page always comes once."
    )


def no_effect(name: str) -> str:
    return f"{one_line(name)[:80]} is not supported and had no effect."


@dataclass
class ScrapeRequest:
    body: FirecrawlScrape
    options: ScrapeOptions
    formats: dict[str, Format]
    records: list[Step]
    """The actions that take a picture or the HTML, which all come after the others."""
    warnings: list[str]

    @property
    def needs_own_load(self) -> bool:
        """Whether it asks for more than the Page that a crawl gives."""
        options = self.options
        of_markup = set(options.forms) - {"tags"} or options.attributes
        return bool(of_markup or options.prompt or options.device)


def parse_scrape(
    fields: dict[str, Any], settings: Settings, config: Config, *, has_model: bool
) -> ScrapeRequest:
    body = validate(FirecrawlScrape, fields)
    warnings = [*body.unmet(), *_unmet_switches(body)]
    formats = _formats(body, warnings)
    _check_model(body, formats, has_model, screens=has_model and settings.screening != "off")
    actions, records = _actions(body, warnings)
    shots: list[Shot] = [each for each in records if each.type == "screenshot"]
    shots += [formats["screenshot"]] if "screenshot" in formats else []
    forms = {"tags", *(_FORMS[name] for name in formats if name in _FORMS), *map(form_of, shots)}
    forms |= {"source" for each in records if each.type == "scrape"}
    usual = config.usual_timeout + sum(each.get("seconds") or 0 for each in actions)
    usual += MODEL_SECONDS * any(name in formats for name in OF_A_MODEL)
    options = {
        "forms": sorted(forms),
        "attributes": [(e.selector, e.attribute) for f in formats.values() for e in f.selectors],
        "prompt": formats["highlights"].query if "highlights" in formats else None,
        "viewport": _viewport(shots),
        "main_content": body.only_main_content,
        "selector": [each for each in body.include_tags if each.strip()],
        "exclude": [each for each in body.exclude_tags if each.strip()],
        "actions": actions,
        "headers": body.all_headers,
        "device": PHONE if body.mobile else None,
        "fresh": body.max_age is not None and body.max_age / 1000 < settings.cache_ttl,
        "store": body.store_in_cache and not body.zero_data_retention,
        "timeout": body.seconds(usual, config.max_timeout, warnings),
    }
    chosen = validate(ScrapeOptions, options)
    if any(each.type != "wait" for each in chosen.actions):
        check_actions(config, settings)
    return ScrapeRequest(body, chosen, formats, records, warnings)


def form_of(shot: Shot) -> Form:
    return "pageshot" if shot.full_page else "screenshot"


def _unmet_switches(body: FirecrawlScrape) -> list[str]:
    asked = {
        "removeBase64Images: false": not body.remove_base64_images,
        "blockAds: false": not body.block_ads,
        f"proxy: {body.proxy}": body.proxy not in ("auto", "basic"),
    }
    return [no_effect(name) for name, is_asked in asked.items() if is_asked]


def _formats(body: FirecrawlScrape, warnings: list[str]) -> dict[str, Format]:
    formats: dict[str, Format] = {}
    for each in body.formats or [Format(type="markdown")]:
        name = _ALIASES.get(each.type, each.type)
        if name not in _FORMATS:
            warnings.append(no_effect(f"The format {name}"))
        elif formats.setdefault(name, each) != each:
            raise InvalidOption(f"formats: give {name} once.")
        else:
            warnings += each.unmet(f"{name}.")
    if not formats:
        raise InvalidOption(f"formats: none of these is supported. Use {', '.join(_FORMATS)}.")
    for name, spelled, given in (
        ("json", "jsonOptions", body.json_options),
        ("extract", "extract", body.extract),
    ):
        if given and name in formats:
            formats[name] = formats[name].model_copy(update=given.model_dump(exclude_unset=True))
            warnings += given.unmet(f"{spelled}.")
        elif given:
            warnings.append(f"{spelled} had no effect, since formats lacks {name}.")
    needs = {"question": "question", "query": "prompt", "highlights": "query"}
    for name, needed in (needs | {"attributes": "selectors"}).items():
        if name in formats and not getattr(formats[name], needed):
            raise InvalidOption(f'formats: give {{"type": "{name}", "{needed}": ...}}.')
    return formats


def _check_model(
    body: FirecrawlScrape, formats: dict[str, Format], has_model: bool, *, screens: bool
) -> None:
    advice = "The operator can set one with --model."
    if not has_model and (name := next((each for each in OF_A_MODEL if each in formats), None)):
        raise InvalidOption(f"The format {name} needs a model, and the service has none. {advice}")
    checks = body.check_prompt_injection or any(f.check_prompt_injection for f in formats.values())
    if checks and not screens:
        raise InvalidOption(f"checkPromptInjection needs a model that screens pages. {advice}")


def _actions(body: FirecrawlScrape, warnings: list[str]) -> tuple[list[dict[str, Any]], list[Step]]:
    actions: list[dict[str, Any]] = []
    records: list[Step] = []
    if body.wait_for:
        actions.append({"type": "wait", "seconds": body.wait_for / 1000})
    for step in body.actions:
        if step.type in _RECORDS:
            records.append(step)
        elif records:
            raise InvalidOption(
                f"actions: {records[0].type} can come only after all other actions, since the page "
                "is taken once. Make a call for each state of the page."
            )
        elif step.type == "scroll" and step.direction == "up":
            warnings.append(no_effect("Scrolling up"))
        else:
            actions.append(_action(step))
        warnings += step.unmet(f"actions: {step.type}.")
    return actions, records


def _action(step: Step) -> dict[str, Any]:
    match step.type:
        case "wait":
            seconds = None if step.milliseconds is None else step.milliseconds / 1000
            return {"type": "wait", "selector": step.selector, "seconds": seconds}
        case "click" | "scroll" | "press":
            return {"type": step.type, "selector": step.selector, "key": step.key}
        case "write":  # Into the field that an earlier click has chosen.
            return {"type": "fill", "selector": step.selector or ":focus", "value": step.text}
    why = _REFUSED_STEPS.get(step.type, "use wait, click, write, press, scroll or screenshot")
    raise InvalidOption(f"actions: {step.type[:40]!r} is refused: {why}.")


def _viewport(shots: list[Shot]) -> Viewport:
    sizes = {each.viewport for each in shots if each.viewport}
    if len(sizes) > 1:
        raise InvalidOption("The screenshots of one call share one viewport.")
    return sizes.pop() if sizes else Viewport()
