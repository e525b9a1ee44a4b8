"""What a fetch returns: frozen models that round-trip through JSON."""

# ruff: noqa: RUF012  (pydantic copies the defaults of a model)

import base64
import hashlib
import io
import os
from collections.abc import Mapping
from dataclasses import replace
from operator import not_
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_serializer

from browserfetch.document.layout import Layout, is_read_as_markdown, plain_layout
from browserfetch.document.model import Control as Control
from browserfetch.document.model import Document
from browserfetch.document.model import Heading as Heading
from browserfetch.document.model import Link as Link
from browserfetch.document.model import Metadata as Metadata
from browserfetch.document.model import Omitted as Omitted
from browserfetch.document.model import PageWarning as PageWarning
from browserfetch.document.model import Result as Result
from browserfetch.document.model import Row as Row
from browserfetch.document.model import Table as Table
from browserfetch.document.model import WarningCode as WarningCode
from browserfetch.errors import InvalidOption
from browserfetch.support.blocks import Provider, image_block, text_block
from browserfetch.support.files import write_file
from browserfetch.support.notebook import image_html, text_html

_LAYOUT = "_layout"
_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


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
        write_file(target, data)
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
    id: str = ""
    """Stays the same while its place in the page does."""
    hash: str = ""
    """Of `content`."""


def passage(*, url: str, title: str, headings: list[str], content: str, number: int) -> Passage:
    """`number` counts the passages before it that have the same `url` and `headings`."""
    place = digest("\n".join([url, *headings, str(number)]))
    return Passage(
        url=url, title=title, headings=headings, content=content, id=place, hash=digest(content)
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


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
    """The page's other ids, each with the start of the section or entry that has it."""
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
        """The tables in `content`, which must be Markdown or CSV. They are read when asked for."""
        from browserfetch.document.grid import tables_in
        from browserfetch.readers.delimited import is_delimited, tables_of
        from browserfetch.readers.markdown import with_plain_tables

        if is_delimited(self.content_type, self.url):
            return tables_of(self.content)
        return tables_in(with_plain_tables(_layout_of(self, markdown=True)), self.captions)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        if copy.content != self.content:
            vars(copy).pop(_LAYOUT, None)
        return copy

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
        markdown = is_read_as_markdown(self.content_type)
        return _warnings_html(self.warnings) + "".join(
            text_html(part, markdown=markdown) if isinstance(part, str) else part._repr_html_()
            for part in in_reading_order(self)
        )

    def chunks(self, max_length: int = 1500) -> list[Passage]:
        """The content in pieces for retrieval, none of which runs past the end of a section."""
        from browserfetch.document.cuts import chunks_of

        if max_length < 1:
            raise InvalidOption("max_length must be at least 1.")
        return [
            passage(url=url, title=self.title, headings=headings, content=content, number=number)
            for url, headings, content, number, *_ in chunks_of(
                document_of(self), self.url, max_length
            )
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
    next_best: list[Link] = []
    """Further sections that match, which `content` lists after the passages."""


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


def keep_layout(page: Page, layout: Layout | None) -> Page:
    """Lets a page know where its blocks were written. That is no part of its JSON."""
    if layout and layout.text == page.content:
        vars(page)[_LAYOUT] = layout
    return page


def document_of(page: Page) -> Document:
    """The page's content, with the headings and anchors that hold for it."""
    layout = _layout_of(page)
    document = Document(page.content, page.title, links=page.links, layout=layout)
    if page.total_length in (0, len(page.content)):
        return replace(document, outline=page.outline, anchors=page.anchors)
    from browserfetch.readers.markdown import outline_of

    # In an excerpt or a redacted page the offsets do not hold, so headings are matched by title.
    known: dict[str, Heading | None] = {}
    for heading in page.outline:
        known[heading.title] = None if heading.title in known else heading
    outline = []
    for heading in outline_of(layout):
        own = known.get(heading.title)
        update = {"anchor": own.anchor, "on_page": own.on_page} if own else {"on_page": False}
        outline.append(heading.model_copy(update=update))
    return replace(document, outline=outline)


def _layout_of(page: Page, markdown: bool = False) -> Layout:
    """A page that was stored or sent as JSON goes through the Markdown reader."""
    kept: Layout | None = vars(page).get(_LAYOUT)
    if kept and (kept.is_markdown or not markdown):
        return kept
    from browserfetch.readers.markdown import layout_of

    markdown = markdown or is_read_as_markdown(page.content_type) or bool(page.outline)
    named = {*page.anchors.values()} if page.total_length in (0, len(page.content)) else ()
    return (
        layout_of(page.content, named)
        if markdown
        else plain_layout(page.content, page.content_type)
    )


def in_reading_order(page: Page) -> list[str | Image]:
    """The content, cut after the mark of each figure. No text is blank, which providers refuse."""
    parts: list[str | Image] = []
    waiting, start = {each.url or each.selector: each for each in page.figures}, 0
    if waiting:
        from browserfetch.document.links import figures_in

        for mark in figures_in(_layout_of(page, markdown=True)):
            if figure := waiting.pop(mark.key, None):
                parts += [page.content[start : mark.end], figure]
                start = mark.end
    parts += [page.content[start:], *waiting.values(), *page.images]
    return [part for part in parts if not isinstance(part, str) or part.strip()]


def _start(text: str) -> str:
    return text if len(text) <= 80 else text[:79] + "…"


def _counts(**lists: list[Any]) -> list[tuple[str, int]]:
    return [(name, len(each)) for name, each in lists.items() if each]


def _warnings_html(warnings: list[PageWarning]) -> str:
    lines = "\n".join(f"{each.code}: {each.message}" for each in warnings)
    return lines and text_html(lines, markdown=False)
