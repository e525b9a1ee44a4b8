"""A page once it is read: the whole content, before any excerpt is taken."""

from dataclasses import dataclass, field

from browserfetch.results import Control, Heading, Link, Metadata, Omitted, PageWarning, Row


@dataclass(frozen=True)
class Document:
    content: str
    title: str = ""
    metadata: Metadata = field(default_factory=Metadata)
    links: list[Link] = field(default_factory=list)
    outline: list[Heading] = field(default_factory=list)
    anchors: dict[str, int] = field(default_factory=dict)
    """Further ids of the page, each with the `start` of the heading that it stands under."""
    warnings: list[PageWarning] = field(default_factory=list)
    omitted: list[Omitted] = field(default_factory=list)
    next_url: str | None = None
    """Where the same document goes on."""
    inline_images: dict[str, str] = field(default_factory=dict)
    """The data URI of each figure that has one, by the selector in its mark."""
    captions: list[str] = field(default_factory=list)
    data: list[Row] | None = None
    controls: list[Control] = field(default_factory=list)
