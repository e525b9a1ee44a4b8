"""A page once it is read, and the public records that are part of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from browserfetch.document.layout import Layout, plain_layout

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
    "OCR",
    "UNREADABLE_TEXT",
]

Row = dict[str, str | list[str] | None]


class Result(BaseModel):
    model_config = ConfigDict(
        frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True
    )


class PageWarning(Result):
    """A reason to think that the result is not the whole page."""

    code: WarningCode
    message: str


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
    on_page: bool = Field(default=True, exclude_if=bool)
    """Whether a browser would find `anchor`. If not, it was made from the title."""


class Metadata(Result):
    description: str | None = None
    language: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    canonical_url: str | None = None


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


@dataclass(frozen=True)
class Document:
    """The whole content, before any excerpt is taken."""

    content: str
    title: str = ""
    metadata: Metadata = field(default_factory=Metadata)
    links: list[Link] = field(default_factory=list)
    outline: list[Heading] = field(default_factory=list)
    anchors: dict[str, int] = field(default_factory=dict)
    """Further ids of the page, each with the start of the section or entry that has it."""
    warnings: list[PageWarning] = field(default_factory=list)
    omitted: list[Omitted] = field(default_factory=list)
    next_url: str | None = None
    """Where the same document goes on."""
    inline_images: dict[str, str] = field(default_factory=dict)
    """The data URI of each figure that has one, by the selector in its mark."""
    captions: list[str] = field(default_factory=list)
    data: list[Row] | None = None
    controls: list[Control] = field(default_factory=list)
    layout: Layout | None = None
    """Where the blocks and links of `content` are. Text that no reader looked into has none."""

    def laid_out(self, media_type: str = "") -> Layout:
        if self.layout and self.layout.text == self.content:
            return self.layout
        return plain_layout(self.content, media_type)


class Prepared:
    """A document with what excerpts have worked out from it, so that the next need not start anew.

    It grows with use, and the cache counts its `size`. Threads may share one.
    """

    def __init__(self, document: Document, media_type: str = "") -> None:
        self.document, self._media_type = document, media_type
        self.matches: tuple[object, list[tuple[int, int]]] = (None, [])
        """The last pattern with its matches, for paging through them."""
        self.index: Any = None
        """The passages that a prompt ranks. `excerpt.asking` makes them, and is slow to import."""

    @cached_property
    def layout(self) -> Layout:
        return self.document.laid_out(self._media_type)

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds, apart from the document."""
        size: int = 120 * len(self.matches[1]) + (self.index.size if self.index else 0)
        if layout := vars(self).get("layout"):
            size += 40 * len(layout.blocks) + 400 * len(layout.frames)
            size += 0 if layout is self.document.layout else layout.size
        return size
