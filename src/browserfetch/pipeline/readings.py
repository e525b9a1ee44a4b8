"""What either route gives, and the Page that is made of it."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal

from browserfetch.document.excerpt.prepared import Prepared
from browserfetch.document.model import Document
from browserfetch.errors import NoMatch
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.album import Album
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import Url
from browserfetch.readers.characters import visible
from browserfetch.readers.html.css.sources import Downloaded
from browserfetch.readers.html.read import read_html
from browserfetch.readers.sniff import sniff
from browserfetch.results import Image, Page, Screenshot
from browserfetch.runtime.cache import FullPage


@dataclass(frozen=True)
class Reading:
    document: Document
    source: Download
    url: Url
    via: Literal["http", "browser"] = "http"
    is_markdown: bool = False
    images: list[Image] = field(default_factory=list)
    from_source_alone: bool = False
    """Whether it stays the same for as long as `source` does."""
    drawn: dict[str, Image | None] = field(default_factory=dict)
    """Figures that were photographed as it was read."""
    sheets: Downloaded | None = None
    """Those with which the markup was read, on the plain route."""
    snapshot: str = ""
    """The HTML that was read, if the browser made it."""
    dom: str = ""
    """The same with its scripts and styles, if the job's extras ask for markup."""
    shots: list[Screenshot] = field(default_factory=list)
    """Those that the job's extras ask for, if the browser had the page."""


async def convert(
    job: Job,
    options: FetchOptions,
    html: str,
    url: Url,
    *,
    rendered: bool = False,
    sheets: Downloaded | None = None,
) -> Document:
    chosen = options.model_dump(include={"format", "main_content", "selector", "exclude"})
    document = await job.compute(
        len(html), read_html, html, url.href, rendered=rendered, sheets=sheets, **chosen
    )
    if not options.wants_parts:
        return document
    from browserfetch.readers.html.parts.read import read_parts

    data, controls, warnings = await job.compute(
        len(html), read_parts, html, url.href, rendered=rendered, sheets=sheets,
        extract=options.extract, controls=options.controls,
        selector=options.selector, exclude=options.exclude,
    )  # fmt: skip
    return replace(document, data=data, controls=controls, warnings=document.warnings + warnings)


async def full_page(job: Job, options: FetchOptions, reading: Reading) -> FullPage:
    document, source = reading.document, reading.source
    if options.extract and document.data is None:
        raise NoMatch("extract needs a web page, and this is a file. Its rows may be in tables.")
    if options.links == "text" and reading.is_markdown:
        from browserfetch.document.excerpt.links import without_targets

        document = without_targets(document, keep_images=options.figures)
    page = Page(
        url=reading.url.href,
        requested_url=job.url.href,
        status=source.status,
        status_text=visible(source.status_text),
        content_type=sniff(source.body, source.content_type)[1],
        title=document.title,
        metadata=document.metadata,
        content=document.content,
        images=reading.images,
        links=document.links,
        outline=document.outline,
        anchors=document.anchors,
        via=reading.via,
        total_length=len(document.content),
        version=hashlib.sha256(document.content.encode(errors="replace")).hexdigest()[:16],
        next_url=document.next_url,
        omitted=document.omitted,
        captions=document.captions,
        data=document.data,
        controls=document.controls,
        diagnostics=job.diagnostics,
        blocked=job.blocked,
        warnings=list(dict.fromkeys(job.warnings + document.warnings)),
    )
    validators = source.conditions if reading.from_source_alone else {}
    if not job.attempt.acted:  # Now, so that the digest below has this page's own cookies.
        job.credentials.hand_back(acted=False)
    kept = replace(document, links=[], inline_images={})
    prepared = Prepared(kept, reading.is_markdown, page.content_type)
    album = await _album(job, reading) if options.figures else None
    return FullPage(page, prepared, validators, job.session.logins.digest(job.url), album)


async def _album(job: Job, reading: Reading) -> Album:
    reach, cookies = await job.permit.reach(), job.credentials.browser_cookies()
    inline = reading.document.inline_images
    return Album(reading.url, reading.is_markdown, reach, cookies, inline, reading.drawn)
