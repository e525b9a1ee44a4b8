"""What a model is offered: a chosen subset of the options, and how its arguments are read."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from pydantic import Field

from browserfetch.crawling.options import as_in
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions, ScreenshotOptions
from browserfetch.searching.options import MapOptions, SearchOptions

DEFAULT_LENGTH = 20_000
DEFAULT_PROMPT_LENGTH = 5_000
DEFAULT_LINKS = 100
MAX_TIMEOUT = 120
MAX_TILES = 12

OptIn = Literal["headers", "cookies", "actions"]
OPT_IN: tuple[str, ...] = get_args(OptIn)
"""The options that a model may set only if the operator allows it."""

Schema = dict[str, Any]

_CEILINGS = {"timeout": MAX_TIMEOUT, "max_tiles": MAX_TILES}
# A model pays for the listing at every turn, so it has shorter words than the library.
_DESCRIPTIONS = {
    "device": "Such as iPhone 15.",
    "diagnostics": "List the page's errors.",
    "figures": "Also its charts and images.",
    "fresh": "Skip the cache.",
    "full_page": "The whole page, as tiles.",
    "links": "text leaves out their targets.",
    "main_content": "Leave out navigation.",
    "pattern": "A regular expression to match.",
    "prompt": "A question, to get only its passages.",
    "render": "When to use the browser.",
    "section": "One section, by heading or anchor.",
    "selector": "Only this CSS selector.",
    "start_tile": "First tile, from 0.",
    "timeout": "Seconds.",
    "version": "From the last result.",
    "wait_for": "CSS selector to wait for.",
}
_SELF_EVIDENT = ("color_scheme", "format", "max_tiles", "start_index", "wait_for_text")
_KEYWORDS = ("type", "enum", "description", "required", "additionalProperties")


class FetchArguments(FetchOptions):
    raw: bool = Field(default=False, description="The whole page as HTML.")
    max_length: int | None = as_in(
        FetchOptions, "max_length", f"Most characters to return; {DEFAULT_LENGTH} if unset."
    )
    max_pages: int = as_in(FetchOptions, "max_pages", "Pages of a list to join.")


class SearchArguments(SearchOptions):
    query: str | None = Field(default=None, description="A question, or an exact name.")
    keywords: str | None = as_in(
        SearchOptions,
        "keywords",
        "Always give 3-6 words or names that you expect the answer to use, in the site's language.",
    )


class MapArguments(MapOptions):
    query: str | None = Field(default=None, description="List the best matches first.")
    max_links: int | None = as_in(MapOptions, "max_links", f"{DEFAULT_LINKS} if unset.")


Arguments = FetchArguments | ScreenshotOptions | SearchArguments | MapArguments


@dataclass(frozen=True)
class Spec:
    name: str
    description: str
    model: type[Arguments]
    offered: tuple[str, ...]
    required: tuple[str, ...] = ("url",)

    def adapted(self, prefix: str, allow_options: Collection[str]) -> "Spec":
        if unknown := sorted(set(allow_options) - set(OPT_IN)):
            raise InvalidOption(
                f"allow_options takes a list of {', '.join(OPT_IN)}, not {', '.join(unknown)}."
            )
        allowed = tuple(name for name in OPT_IN if name in allow_options)
        allowed += ("controls",) if "actions" in allowed else ()
        allowed = tuple(name for name in allowed if name in self.model.model_fields)
        return replace(self, name=prefix + self.name, offered=self.offered + allowed)

    def schema(self) -> Schema:
        """Only the keywords that every provider accepts: no references, unions or open bounds."""
        whole = self.model.model_json_schema()
        properties: Schema = {"url": {"type": "string"}}
        for name in self.offered:
            shown = _plain(whole["properties"][name], whole.get("$defs", {}))
            if name == "viewport":  # As in 1280x896, since some providers take no union of types.
                shown = {"type": "string", "description": shown["description"]}
            if name in _DESCRIPTIONS:
                shown["description"] = _DESCRIPTIONS[name]
            if name in _SELF_EVIDENT:
                del shown["description"]
            properties[name] = shown
        return {"type": "object", "properties": properties, "required": list(self.required)}

    def read(self, arguments: object) -> dict[str, Any]:
        """The arguments that are set. Models fill the others with null, nothing or zero."""
        if isinstance(arguments, str):
            arguments = _decoded(arguments.strip() or "{}")
        if not isinstance(arguments, Mapping):
            raise InvalidOption('The arguments must be a JSON object, such as {"url": "..."}.')
        values = {name: self._tidy(name, value) for name, value in arguments.items()}
        values = {name: value for name, value in values.items() if value is not None}
        if unknown := [str(name)[:40] for name in values if name not in ("url", *self.offered)]:
            raise InvalidOption(
                f"{self.name} does not take {', '.join(unknown[:10])}. "
                f"It takes url, {', '.join(self.offered)}."
            )
        if not isinstance(values.get("url"), str):
            raise InvalidOption("url is required: one address, such as https://example.com/docs.")
        return values

    def _tidy(self, name: str, value: Any) -> Any:
        field = self.model.model_fields.get(name)
        if value in (None, [], {}) or (isinstance(value, str) and not value.strip()):
            return None
        if field is None:
            return value
        if field.annotation == str | None:
            return str(value) if value and type(value) in (int, float) else value or None
        if isinstance(value, str):
            value = _decoded(value.strip() if name in OPT_IN else value.strip().lower())
        if value in (None, "none", [], {}) or (value == 0 and field.annotation is not bool):
            return None
        if name in _CEILINGS and isinstance(value, int | float):
            return min(value, _CEILINGS[name])
        return value


FETCH = Spec(
    "fetch",
    "Read a web page, PDF or image by URL, as Markdown. Runs JavaScript when the page needs it. "
    "To look something up, pass prompt: far shorter than the whole page. "
    "A #anchor returns that section. A cut result ends with the next call.",
    FetchArguments,
    (
        "prompt", "keywords", "section", "pattern", "max_length", "start_index", "version", "raw",
        "format", "main_content", "figures", "links", "selector", "render", "wait_for",
        "wait_for_text", "timeout", "fresh", "diagnostics", "max_pages",
    ),
)  # fmt: skip
SCREENSHOT = Spec(
    "screenshot",
    "See a web page or PDF as images, for layout, charts or scans. For text, fetch is cheaper.",
    ScreenshotOptions,
    (
        "full_page", "selector", "viewport", "color_scheme", "max_tiles", "start_tile",
        "version", "device", "diagnostics", "wait_for", "timeout",
    ),
)  # fmt: skip
SEARCH = Spec(
    "search",
    "Answer a question from a whole site, such as a manual, given its root URL. "
    "Returns passages with their URLs. Use it when you do not know the page.",
    SearchArguments,
    ("query", "keywords", "max_length"),
    required=("url", "query"),
)
MAP = Spec("map", "List a site's pages, with titles.", MapArguments, ("query", "max_links"))


def _decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _plain(schema: Schema, definitions: Schema) -> Schema:
    if "anyOf" in schema:
        schema = schema["anyOf"][0] | schema
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    plain = {key: schema[key] for key in _KEYWORDS if key in schema}
    if schema.get("default"):
        plain["default"] = schema["default"]
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        fields = schema["properties"].items()
        plain["properties"] = {name: _plain(each, definitions) for name, each in fields}
    return plain
