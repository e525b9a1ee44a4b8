"""Turns a scrape in Firecrawl's terms into ours. No I/O."""

from dataclasses import dataclass, field
from typing import Any

from browserfetch.errors import InvalidOption
from browserfetch.options import Viewport, validate
from browserfetch.pipeline.scrape import Form, ScrapeOptions
from browserfetch.service.config import Config
from browserfetch.service.firecrawl.bodies import FirecrawlScrape, Format, Shot, Step, no_effect
from browserfetch.settings import Settings

PHONE = "iPhone 15"
MODEL_SECONDS = 90
"""Added to the usual timeout when a model is to answer."""
OF_A_MODEL = ("json", "extract", "summary", "question", "query")

_FORMS: dict[str, Form] = {"html": "html", "rawHtml": "source", "images": "images"}
_FORMATS = ("markdown", "links", "screenshot", "attributes", "highlights", *_FORMS, *OF_A_MODEL)
_ALIASES = {"content": "markdown", "raw_html": "rawHtml"}
_RECORDS = ("screenshot", "scrape")
_REFUSED_STEPS = {"executeJavascript": "callers cannot run scripts", "pdf": "no PDF is made"}


@dataclass
class ScrapeRequest:
    body: FirecrawlScrape
    options: ScrapeOptions
    formats: dict[str, Format]
    records: list[Step]
    """The actions that take a picture or the HTML, which all come after the others."""
    warnings: list[str] = field(default_factory=list)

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
        config.check_actions(settings)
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
