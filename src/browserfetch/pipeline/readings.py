"""The steps that both routes share: HTML to a `Reading`, and a `Reading` to the whole `Page`."""

import hashlib
import json
import re
import time
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from browserfetch.document.characters import visible
from browserfetch.document.links import without_targets
from browserfetch.document.model import Document, Prepared
from browserfetch.errors import BotCheck, NoMatch
from browserfetch.network.cache import stated_fresh_until
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.job import Job
from browserfetch.policy.urls import Url
from browserfetch.readers.html.css.sheets import Downloaded
from browserfetch.readers.html.read import read_html
from browserfetch.readers.html.selection import has_match
from browserfetch.readers.html.shell import looks_like_shell
from browserfetch.readers.html.source import Source
from browserfetch.readers.sniff import sniff
from browserfetch.results import Image, Page, Screenshot, digest, keep_layout
from browserfetch.runtime.cache import FigureCache, FullPage, Validity

Options = TypeVar("Options", bound=FetchOptions)

REAL_CONTENT = 300
"""Characters from which a page is more than an error message."""

_ERROR_HEADING = re.compile(r"\b([45]\d\d|not found|forbidden|denied|error|unavailable)\b", re.I)


@dataclass(frozen=True)
class Reading:
    """A document, and how it was obtained."""

    document: Document
    source: Download
    url: Url
    via: Literal["http", "browser"] = "http"
    is_markdown: bool = False
    images: list[Image] = field(default_factory=list)
    from_source_alone: bool = False
    """Whether the document stays the same for as long as `source` does."""
    lacks_links: bool = False
    """Whether it is the Markdown twin of a shell, whose navigation only a browser shows."""
    drawn: dict[str, Image | None] = field(default_factory=dict)
    """Figures that were photographed while the page was open."""
    sheets: Downloaded | None = None
    """The style sheets with which the plain route read the markup."""
    snapshot: str = ""
    """The HTML that was read, if the browser made it."""
    dom: str = ""
    """The rendered HTML with its scripts and styles, if the job's extras ask for markup."""
    shots: list[Screenshot] = field(default_factory=list)
    """The screenshots that the job's extras ask for, if the browser had the page."""


async def convert(
    job: Job,
    options: FetchOptions,
    source: Source | str,
    url: Url,
    *,
    rendered: bool = False,
    sheets: Downloaded | None = None,
) -> Document:
    html = source if isinstance(source, str) else source.html
    chosen = options.model_dump(include={"format", "main_content", "selector", "exclude"})
    document = await job.compute(
        len(html), read_html, source, url.href, rendered=rendered, sheets=sheets, **chosen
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


async def check_status(job: Job, download: Download, drawn: Document) -> None:
    """Static hosts serve an app's deep links as their 404 page. Other errors stay errors."""
    is_app = await job.compute(len(download.body), looks_like_shell, download.body)
    heading = drawn.outline[0].title if drawn.outline else drawn.title
    says_so = _ERROR_HEADING.search(heading) and len(drawn.content) < 5 * REAL_CONTENT
    walled = any(each.code in ("BOT_CHECK", "LOGIN_WALL") for each in drawn.warnings)
    if not is_app or download.challenge or says_so or walled or len(drawn.content) < REAL_CONTENT:
        raise await job.status_error(download, drawn)
    job.warn("ERROR_STATUS", f"The server answered {download.status}, but the page drew content.")


async def for_error_page(job: Job, options: Options, html: str) -> Options:
    """Drops a selector that matches nothing in an error page, so that the page is read whole."""
    if options.selector and not await job.compute(len(html), has_match, html, options.selector):
        return options.model_copy(update={"selector": None})
    return options


def styles_of(sheets: Downloaded | None) -> str:
    """A digest of each sheet by its address, as JSON. Empty if there are none."""
    digests = {address: digest(sheet.css) for address, sheet in (sheets or {}).items()}
    return json.dumps(digests, sort_keys=True) if digests else ""


async def full_page(job: Job, options: FetchOptions, reading: Reading) -> FullPage:
    document, source = reading.document, reading.source
    if options.extract and options.extract.must_match and document.data is None:
        raise NoMatch("extract needs a web page, and this is a file. Its rows may be in tables.")
    if any(each.code == "BOT_CHECK" for each in document.warnings):
        if not (document.content.strip() or job.extras.error_pages):
            raise await job.status_error(source, document)
    elif source.challenge:  # The caller wants error pages as results.
        job.warn("BOT_CHECK", f"The site answered with a bot check. {BotCheck.ADVICE}")
    if options.links == "text" and reading.is_markdown:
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
        version=digest(document.content),
        next_url=document.next_url,
        omitted=document.omitted,
        captions=document.captions,
        data=document.data,
        controls=document.controls,
        diagnostics=job.diagnostics,
        blocked=job.blocked,
        warnings=list(dict.fromkeys(job.warnings + document.warnings)),
    )
    keep_layout(page, document.layout)
    validity = Validity()
    if reading.from_source_alone and job.bulk:
        body, styles = hashlib.sha256(source.body).hexdigest(), styles_of(reading.sheets)
        validity = Validity(
            source.conditions, body, stated_fresh_until(source, time.time()), styles
        )
    if not job.attempt.acted:  # The digest below must include the cookies that this page set.
        job.credentials.hand_back(acted=False)
    kept = replace(document, links=[], inline_images={})
    prepared = Prepared(kept, page.content_type)
    figures = await _figure_cache(job, reading) if options.figures else None
    cookies = job.session.logins.digest(job.url)
    is_local = job.permit.is_local(job.url.host)
    return FullPage(page, prepared, validity, cookies, figures, reading.lacks_links, is_local)


async def _figure_cache(job: Job, reading: Reading) -> FigureCache:
    reach, cookies = await job.permit.reach(), job.credentials.browser_cookies()
    inline = reading.document.inline_images
    return FigureCache(reading.url, reading.is_markdown, reach, cookies, inline, reading.drawn)
