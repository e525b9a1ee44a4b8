"""The options of a call, declared once. The CLI, tool schemas and routes derive from these."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from browserfetch.errors import InvalidOption
from browserfetch.support.devices import device_named
from browserfetch.support.patterns import regex

Format = Literal["markdown", "text", "html"]
Model = TypeVar("Model", bound=BaseModel)

MAX_PAGES = 200
MAX_REPEAT = 200
USUAL_REPEAT = 20

# Scrapy's spellings are taken too.
_FIELD_ENDING = regex(r"(?:(?<!\\)@([\w:.-]+)|::attr\(([\w:.-]+)\)|::text)$")
_TOKEN = regex(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_FRAMING_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "upgrade"}


def _header_pairs(pairs: dict[str, str]) -> dict[str, str]:
    for name, value in pairs.items():
        if not _TOKEN.fullmatch(name):
            raise ValueError("a name holds a character that HTTP does not allow")
        if not (value.isascii() and value.replace("\t", " ").isprintable()):
            raise ValueError(f"the value of {name} must be printable ASCII on one line")
    return {name: value.strip() for name, value in pairs.items()}


def _not_framing(headers: dict[str, str]) -> dict[str, str]:
    if names := sorted(_FRAMING_HEADERS & {name.lower() for name in headers}):
        raise ValueError(f"{', '.join(names)} cannot be set")
    return headers


Pairs = Annotated[dict[str, str], AfterValidator(_header_pairs)]
Headers = Annotated[Pairs, AfterValidator(_not_framing)]


class Options(BaseModel):
    # Input is hidden because a rejected value may be a secret.
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True
    )


class Action(Options):
    """One step to take on the page before it is read."""

    type: Literal["click", "fill", "select", "hover", "press", "scroll", "wait"]
    selector: str | None = Field(default=None, description="CSS selector of the element to act on.")
    text: str | None = Field(
        default=None, max_length=500, description="Or its visible text or label."
    )
    value: str | None = Field(
        default=None, description="fill: the text to enter. select: the option.", repr=False
    )
    key: str | None = Field(default=None, description="press: a key, such as Enter.")
    seconds: float | None = Field(default=None, ge=0, le=600, description="wait: how long.")
    repeat: int | None = Field(
        default=None,
        ge=1,
        le=MAX_REPEAT,
        description="click, scroll: go on until no more loads, at most this many times.",
    )

    @field_validator("selector", "text", mode="before")
    @classmethod
    def _blank_is_unset(cls, value: Any) -> Any:
        return value.strip() or None if isinstance(value, str) else value

    @field_validator("repeat", mode="before")
    @classmethod
    def _true_is_usual(cls, value: Any) -> Any:
        return USUAL_REPEAT if value is True else value or None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        has_target = self.selector or self.text
        if self.type in ("click", "fill", "select", "hover") and not has_target:
            raise ValueError(f"a {self.type} action needs selector or text")
        needed = {"fill": "value", "select": "value", "press": "key"}.get(self.type)
        if needed and getattr(self, needed) is None:
            raise ValueError(f"a {self.type} action needs {needed}")
        if self.type == "wait" and not has_target and self.seconds is None:
            raise ValueError("a wait action needs selector, text or seconds")
        if (self.repeat or 1) > 1 and self.type not in ("click", "scroll"):
            raise ValueError("only a click or a scroll action can repeat")
        return self


def spell_action(kind: str, **fields: object) -> str:
    """An action as a caller would write it, for a warning that says how to go on."""
    given = {name: value for name, value in fields.items() if value is not None}
    return json.dumps({"type": kind, **given}, ensure_ascii=False)


class ExtractField(Options):
    """One value of a row. The string `a@href` is short for a selector and an attribute."""

    selector: str = Field(default="", description="CSS selector in the row; empty for the row.")
    attribute: str | None = Field(default=None, description="Take this instead of the text.")
    all: bool = Field(default=False, description="Every match as a list, instead of the first.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        ending = _FIELD_ENDING.search(value := value.strip())
        if ending is None:
            return {"selector": value}
        return {"selector": value[: ending.start()].strip(), "attribute": ending[1] or ending[2]}

    @field_validator("attribute")
    @classmethod
    def _as_parsed(cls, name: str | None) -> str | None:
        return (name and name.strip().lower()) or None


class Extract(Options):
    """Rows of data, chosen by CSS selectors."""

    must_match: ClassVar[bool] = True
    """Whether a page with no rows is an error. A crawl has to pass through such pages."""

    rows: str = Field(min_length=1, description="CSS selector: each match is a row.")
    fields: dict[str, ExtractField] = Field(
        min_length=1, max_length=100, description="The values of a row, by name."
    )

    @model_validator(mode="before")
    @classmethod
    def _has_its_shape(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and not {"rows", "fields"} <= value.keys():
            raise ValueError('give {"rows": "li.item", "fields": {"name": "h2", "url": "a@href"}}')
        return value


class ImageLimits(Options):
    """The defaults suit Anthropic, OpenAI and Gemini at once, with no scaling on their side."""

    max_side: int = Field(default=1568, ge=64, le=16_000, description="Longest side, in pixels.")
    max_patches: int = Field(default=1568, ge=16, description="Most squares of 28 pixels.")
    max_bytes: int = Field(default=3_750_000, ge=10_000, description="Largest file, before base64.")


class Viewport(Options):
    width: int = Field(default=1280, ge=200, le=3840)
    height: int = Field(default=896, ge=200, le=4320)

    @model_validator(mode="before")
    @classmethod
    def _from_text_or_pair(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = re.split(r"\s*[xX×,]\s*", value.strip())
        if isinstance(value, list | tuple):
            if len(value) != 2:
                raise ValueError("give a width and a height, such as 1280x800")
            return {"width": value[0], "height": value[1]}
        return value


class VisitOptions(Options):
    """What `fetch` and `screenshot` share."""

    selector: str | None = Field(default=None, description="CSS selector: take only this.")
    exclude: str | None = Field(default=None, description="CSS selector: leave this out.")
    wait_for: str | None = Field(default=None, description="CSS selector that must appear first.")
    wait_for_text: str | None = Field(default=None, description="Words that must appear first.")
    actions: list[Action] = Field(
        default=[], max_length=50, description="Steps to take first, in order."
    )
    timeout: float = Field(default=30, gt=0, le=3600, description="Seconds for the whole call.")
    headers: Headers = Field(
        default={}, repr=False, description="Sent to the requested origin only."
    )
    cookies: Pairs = Field(default={}, repr=False, description="Sent to the requested host only.")
    limits: ImageLimits = Field(default_factory=ImageLimits, description="Size limits of images.")
    fresh: bool = Field(default=False, description="Skip the cache of results.")
    device: str | None = Field(default=None, description="Pose as a device, such as iPhone 15.")
    diagnostics: bool = Field(default=False, description="List script errors and failed requests.")

    @field_validator("device")
    @classmethod
    def _known_device(cls, name: str | None) -> str | None:
        return name and device_named(name).name

    @field_validator("selector", "exclude", "wait_for", "wait_for_text", "device", mode="before")
    @classmethod
    def _blank_is_unset(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
            value = ", ".join(value)
        return value.strip() or None if isinstance(value, str) else value

    @field_validator("actions", "headers", "cookies", "limits", mode="before")
    @classmethod
    def _none_is_default(cls, value: Any, info: Any) -> Any:
        return ([] if info.field_name == "actions" else {}) if value is None else value

    @field_validator("cookies")
    @classmethod
    def _one_cookie_each(cls, cookies: dict[str, str]) -> dict[str, str]:
        if any(";" in value for value in cookies.values()):
            raise ValueError("a cookie's value cannot hold a semicolon")
        return cookies


def joined_words(value: Any) -> Any:
    """Keywords are one string, and a list of them is as good."""
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        value = " ".join(value)
    return (value.strip() or None) if isinstance(value, str) else value


class FetchOptions(VisitOptions):
    format: Format = Field(default="markdown", description="What to return.")
    render: Literal["auto", "always", "never"] = Field(
        default="auto",
        description="When to use the browser; auto does if plain HTTP gives a shell.",
    )
    main_content: bool = Field(default=True, description="Leave out navigation and the like.")
    links: Literal["urls", "text"] = Field(
        default="urls", description="text leaves out the targets of links."
    )
    figures: bool = Field(default=False, description="Also return its charts and images.")
    prompt: str | None = Field(
        default=None,
        max_length=10_000,
        description="A question: return only the passages that answer it.",
    )
    section: str | None = Field(
        default=None, description="Return one section, by heading or anchor."
    )
    pattern: str | None = Field(
        default=None, max_length=2_000, description="Return the matches of this regular expression."
    )
    extract: Extract | None = Field(
        default=None, description="Rows for data, by CSS: {rows, fields: {name: selector@attr}}."
    )
    controls: bool = Field(
        default=False, description="List the fields, buttons and menus that actions can name."
    )
    output_schema: dict[str, Any] | None = Field(
        default=None, description="JSON Schema of the data that the model extracts."
    )
    max_length: int | None = Field(default=None, ge=1, description="Most characters to return.")
    start_index: int = Field(default=0, ge=0, description="Character to start at.")
    version: str | None = Field(default=None, description="The version of an earlier piece.")
    truncate: bool = Field(
        default=False, description="Cut text at the size cap instead of failing."
    )
    max_pages: int = Field(
        default=1, ge=1, le=MAX_PAGES, description="Go on through a pager, and join so many pages."
    )
    keywords: str | None = Field(
        default=None, max_length=1_000, description="With prompt: words that the answer might use."
    )

    @field_validator("keywords", mode="before")
    @classmethod
    def _one_string(cls, value: Any) -> Any:
        return joined_words(value)

    @model_validator(mode="after")
    def _keywords_need_a_prompt(self) -> Self:
        if self.keywords and not self.prompt:
            raise ValueError("keywords help to answer a prompt: give prompt too")
        return self

    @field_validator("prompt", "section", "pattern", "version", mode="before")
    @classmethod
    def _empty_is_unset(cls, value: Any) -> Any:
        return None if isinstance(value, str) and not value.strip() else value

    @field_validator("output_schema", mode="before")
    @classmethod
    def _schema_of_a_model(cls, value: Any) -> Any:
        is_model = isinstance(value, type) and issubclass(value, BaseModel)
        return value.model_json_schema() if is_model else value

    @property
    def needs_live_page(self) -> bool:
        return bool(self.actions or self.wait_for or self.wait_for_text or self.diagnostics)

    @property
    def wants_parts(self) -> bool:
        return bool(self.extract or self.controls)

    @property
    def must_render(self) -> bool:
        return self.render == "always" or self.needs_live_page

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.render == "never" and self.needs_live_page:
            raise ValueError(
                "actions, wait_for, wait_for_text and diagnostics need the browser: drop render"
            )
        if self.figures and self.format != "markdown":
            raise ValueError("figures have their places only in Markdown: drop format")
        return self


CONVERT_OPTIONS = (
    "format", "main_content", "links", "selector", "exclude", "prompt", "section", "pattern",
    "max_length", "start_index", "limits", "timeout", "keywords",
)  # fmt: skip
"""Those of a fetch that need neither the network nor a browser."""


class ScreenshotOptions(VisitOptions):
    full_page: bool = Field(default=False, description="The whole page, as overlapping tiles.")
    viewport: Viewport = Field(default_factory=Viewport, description="Window size, as 1280x896.")
    color_scheme: Literal["light", "dark"] = Field(
        default="light", description="The theme to ask for."
    )
    max_tiles: int = Field(default=8, ge=1, le=100, description="Most tiles in one result.")
    start_tile: int = Field(default=0, ge=0, description="First tile, from 0; see next_tile.")
    version: str | None = Field(default=None, description="The version of earlier tiles.")


def describe(error: ValidationError) -> str:
    """Pydantic's complaints on one line, without the values."""
    complaints = (
        (".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, "), each["type"])
        for each in error.errors()
    )
    return "; ".join(
        f"{name}: no such option" if kind == "extra_forbidden" else f"{name}: {text}".lstrip(": ")
        for name, text, kind in complaints
    )


def validate(model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidOption(describe(error)) from None
