"""What a fetch returns: frozen models that round-trip through JSON."""

import base64
import io
import os
from operator import not_
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_serializer

from browserfetch.errors import InvalidOption
from browserfetch.support.blocks import Provider, image_block, text_block
from browserfetch.support.notebook import image_html, text_html

WarningCode = Literal[
    "NOT_SETTLED",
    "FEED_CUT",
    "REQUEST_BLOCKED",
    "REQUEST_FAILED",
    "ERROR_STATUS",
    "LOGIN_WALL",
    "BOT_CHECK",
    "NOT_RENDERED",
    "LITTLE_TEXT",
    "TRUNCATED",
    "PAGE_CHANGED",
    "REDACTED",
    "CONSENT_WALL",
    "MORE_PAGES",
    "FIGURE_MISSING",
    "BLANK_IMAGE",
    "INDEX_STALE",
    "INDEX_FAILED",
]

Row = dict[str, str | list[str] | None]

_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


class Result(BaseModel):
    model_config = ConfigDict(
        frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True
    )


class PageWarning(Result):
    """A reason to think that the result is not the whole page."""

    code: WarningCode
    message: str


class Blocked(Result):
    """A request of the page that the policy refused."""

    url: str
    reason: str


class Diagnostic(Result):
    """Something that went wrong in the page. `url` is the request's, or the script's."""

    kind: Literal["request", "exception", "console"]
    message: str
    url: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = self.url + (f":{self.line}" if self.line else "")
        return f"{self.message} ({place})" if place else self.message


class Omitted(Result):
    """Text that was left out. What no reader could see has no `preview`."""

    reason: str
    length: int
    preview: str | None = None


class Link(Result):
    url: str
    text: str = ""


class Heading(Result):
    """`start` and `length` count characters of the whole content, subsections included."""

    level: int
    title: str
    anchor: str
    start: int
    length: int


class Metadata(Result):
    description: str | None = None
    language: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    canonical_url: str | None = None


class Answer(Result):
    """A model's reply. Each of `quotes` was found on the page."""

    text: str = ""
    quotes: list[str] = []
    data: JsonValue = None


class Image(Result):
    """`scale` is image pixels for each source pixel; `top` is where a tile starts on the page."""

    data: bytes
    media_type: str
    width: int
    height: int
    scale: float = 1.0
    top: int = 0

    @field_serializer("data", when_used="json")
    def _standard_base64(self, data: bytes) -> str:
        """Pydantic's own is the URL-safe kind, which many decoders reject."""
        return base64.b64encode(data).decode()

    def __repr_args__(self) -> Any:
        return [(name, value) for name, value in super().__repr_args__() if name != "data"]

    def block(self, provider: Provider) -> dict[str, Any]:
        """This image as a native content block."""
        return image_block(provider, self.data, self.media_type)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes the file, converted if its ending is that of another of PNG, JPEG and WebP."""
        target, data = Path(path).expanduser(), self.data
        kind = _FORMATS.get(target.suffix.lower())
        if kind and f"image/{kind}" != self.media_type:
            from PIL import Image as Pillow

            picture = Pillow.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"]).convert("RGBA")
            ground, buffer = Pillow.new("RGB", picture.size, "white"), io.BytesIO()
            ground.paste(picture, mask=picture)
            ground.save(buffer, kind, quality=90)
            data = buffer.getvalue()
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        return target

    def _repr_html_(self) -> str:
        return image_html(self.data, self.media_type)


class Figure(Image):
    """A picture in a page's content, with the `selector` or the `url` that its mark there has."""

    label: str = ""
    selector: str = ""
    url: str = ""


class Passage(Result):
    """Part of a page. `url` has the nearest anchor, and `headings` are outermost first."""

    url: str
    title: str = ""
    headings: list[str] = []
    content: str


class Table(Result):
    """Cells are plain text. `section` is the heading above. `header` may be empty."""

    caption: str = ""
    section: str = ""
    header: list[str] = []
    rows: list[list[str]] = []


class Control(Result):
    """A field, button or menu. An action names it by `label`, as its `text`, or by `selector`."""

    kind: str
    label: str = ""
    selector: str
    options: list[str] = []
    checked: bool | None = None
    disabled: bool = False

    def __str__(self) -> str:
        states = ["checked"] * bool(self.checked) + ["disabled"] * self.disabled
        options = f": {' | '.join(self.options)}" if self.options else ""
        return f'{" ".join([*states, self.kind])} "{self.label}" ({self.selector}){options}'


class Page(Result):
    url: str
    requested_url: str
    status: int
    status_text: str = ""
    content_type: str = ""
    title: str = ""
    metadata: Metadata = Metadata()
    content: str = ""
    images: list[Image] = []
    figures: list[Figure] = []
    links: list[Link] = []
    outline: list[Heading] = []
    anchors: dict[str, int] = {}
    """The page's other ids, each with the start of the section or defined term that has it."""
    via: Literal["http", "browser"] = "http"
    total_length: int = 0
    next_index: int | None = None
    next_url: str | None = None
    version: str = ""
    age: float = 0
    omitted: list[Omitted] = []
    captions: list[str] = Field(default=[], exclude_if=not_)
    """Those of its tables, which in `content` look like any other paragraph."""
    data: list[Row] | None = Field(default=None, exclude_if=not_)
    controls: list[Control] = Field(default=[], exclude_if=not_)
    answer: Answer | None = None
    diagnostics: list[Diagnostic] = []
    blocked: list[Blocked] = []
    warnings: list[PageWarning] = []
    timings: dict[str, float] = {}

    @property
    def tables(self) -> list[Table]:
        """The tables in `content`, which must be Markdown. They are read when asked for."""
        from browserfetch.document.tables import tables_in

        return [
            Table(
                caption=each.caption,
                section=each.section,
                header=each.lines[0] if any(each.lines[0]) else [],
                rows=each.lines[1:],
            )
            for each in tables_in(self.content, tuple(self.captions))
        ]

    def blocks(self, provider: Provider) -> list[dict[str, Any]]:
        """The content and any images as native content blocks, each figure after its mark."""
        return [
            text_block(provider, part) if isinstance(part, str) else part.block(provider)
            for part in in_reading_order(self)
        ]

    def __repr_args__(self) -> Any:
        counts = _counts(images=self.images, figures=self.figures, warnings=self.warnings)
        head = [("url", _start(self.url)), ("status", self.status), ("title", _start(self.title))]
        return [*head, ("content", _start(self.content)), *counts]

    def _repr_html_(self) -> str:
        from browserfetch.document.layout import is_read_as_markdown

        markdown = is_read_as_markdown(self.content_type)
        return _warnings_html(self.warnings) + "".join(
            text_html(part, markdown=markdown) if isinstance(part, str) else part._repr_html_()
            for part in in_reading_order(self)
        )

    def chunks(self, max_length: int = 1500) -> list[Passage]:
        """The content in pieces for retrieval, none of which runs past the end of a section."""
        from browserfetch.document.chunks import chunks_of

        if max_length < 1:
            raise InvalidOption("max_length must be at least 1.")
        return [
            Passage(url=each.url, title=self.title, headings=each.headings, content=each.content)
            for each in chunks_of(self, max_length)
        ]


class Screenshot(Result):
    """Tiles count from 0: pass `next_tile` as `start_tile`, and `version`, to go on."""

    url: str
    status: int
    title: str = ""
    images: list[Image] = []
    page_height: int = 0
    total_tiles: int = 1
    next_tile: int | None = None
    version: str = ""
    diagnostics: list[Diagnostic] = []
    blocked: list[Blocked] = []
    warnings: list[PageWarning] = []
    timings: dict[str, float] = {}

    def blocks(self, provider: Provider) -> list[dict[str, Any]]:
        """One native image block for each tile."""
        return [image.block(provider) for image in self.images]

    def __repr_args__(self) -> Any:
        head = [("url", _start(self.url)), ("status", self.status), ("title", _start(self.title))]
        more = [] if self.next_tile is None else [("next_tile", self.next_tile)]
        return [*head, *_counts(images=self.images, warnings=self.warnings), *more]

    def _repr_html_(self) -> str:
        return _warnings_html(self.warnings) + "".join(each._repr_html_() for each in self.images)


class SearchResult(Result):
    """`pages_read` counts the pages that were searched, and `complete` says if that was all."""

    content: str
    passages: list[Passage] = []
    pages_read: int = 0
    complete: bool = False
    answer: Answer | None = None
    warnings: list[PageWarning] = []


class IndexResult(Result):
    """`pages` are in the index now. `gaps` says why it is not `complete`."""

    url: str
    pages: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    complete: bool = False
    gaps: list[str] = []


class Stats(Result):
    """`active` pages are in the browser, `waiting` ones are next, and `rendered` is the total."""

    in_flight: int = 0
    active: int = 0
    waiting: int = 0
    rendered: int = 0
    launches: int = 0
    browser_running: bool = False
    cache_bytes: int = 0


def in_reading_order(page: Page) -> list[str | Image]:
    """The content, cut after the mark of each figure. No text is blank, which providers refuse."""
    parts: list[str | Image] = []
    waiting, start = {each.url or each.selector: each for each in page.figures}, 0
    if waiting:
        from browserfetch.document.figures import places_in

        for place in places_in(page.content):
            if figure := waiting.pop(place.key, None):
                parts += [page.content[start : place.end], figure]
                start = place.end
    parts += [page.content[start:], *waiting.values(), *page.images]
    return [part for part in parts if not isinstance(part, str) or part.strip()]


def _start(text: str) -> str:
    return text if len(text) <= 80 else text[:79] + "…"


def _counts(**lists: list[Any]) -> list[tuple[str, int]]:
    return [(name, len(each)) for name, each in lists.items() if each]


def _warnings_html(warnings: list[PageWarning]) -> str:
    lines = "\n".join(f"{each.code}: {each.message}" for each in warnings)
    return lines and text_html(lines, markdown=False)
