"""Takes a URL's screenshot: tiles of a web page, the pages of a PDF, or an image as it is."""

import asyncio
import hashlib
import html
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

from browserfetch.document.characters import visible
from browserfetch.errors import FetchError, HttpStatus
from browserfetch.images.fit import fit_tile, largest_height, only_colour
from browserfetch.network.download import Download
from browserfetch.options import ScreenshotOptions, Viewport
from browserfetch.pipeline import fallback, files
from browserfetch.pipeline.edits import checking_for_edits
from browserfetch.pipeline.job import Job, unsupported
from browserfetch.pipeline.readings import check_status
from browserfetch.pipeline.tabs import in_browser
from browserfetch.policy.urls import Url
from browserfetch.readers.html.read import read_html
from browserfetch.readers.sniff import decode, sniff
from browserfetch.results import Diagnostic, Image, PageWarning, Screenshot
from browserfetch.support.patterns import regex

if TYPE_CHECKING:
    from browserfetch.browser.visit import Visit

MAX_TEXT_DRAWN = 500_000
MAX_TEXT = 8_000
"""Characters up to which a page is also read for warnings. A login or bot wall has fewer."""
MAX_TEXT_IF_TILED = 100_000

_WHITE = (255, 255, 255)
_OF_THE_PAGE = ("BOT_CHECK", "LOGIN_WALL", "CONSENT_WALL", "MORE_PAGES", "LITTLE_TEXT")
_SMALLEST_TILE = 200
_PAGE = regex(r"(?:^|&)page[-=](\d{1,9})(?:$|&)", re.IGNORECASE)


async def take(job: Job, options: ScreenshotOptions) -> Screenshot:
    async with checking_for_edits(job):
        found = await fallback.get(job, job.url, partial(_of_page, options=options))
    return await of_download(job, found, options) if isinstance(found, Download) else found


async def of_download(job: Job, download: Download, options: ScreenshotOptions) -> Screenshot:
    kind, media_type = sniff(download.body, download.content_type)
    if kind == "html":
        return await _of_page(job, download, options)
    if job.refuses(download) and not (kind == "text" and job.is_local(download.url)):
        raise await job.status_error(download)
    if kind in ("text", "markdown"):
        return await _of_page(job, _text_as_page(job, download), options)
    if kind == "pdf":
        return await _of_pdf(job, download, options)
    if kind == "binary":
        raise unsupported(media_type, "Only web pages, text, PDFs and images can be shown.")
    convert = files.draw_svg if kind == "svg" else files.fit_bitmap
    image = await convert(job, download, options.limits)
    return _result(job, download.url, download.status, [image], 1, options)


async def _of_pdf(job: Job, download: Download, options: ScreenshotOptions) -> Screenshot:
    from browserfetch.images.pdf import draw_pages

    named = _PAGE.search(unquote(job.url.fragment or download.url.fragment))
    if named and not options.start_tile:
        several = options.full_page or "max_tiles" in options.model_fields_set
        chosen = {"start_tile": int(named[1]) - 1, "max_tiles": options.max_tiles if several else 1}
        options = options.model_copy(update=chosen)
    images, total = await job.compute(
        None, draw_pages, download.body, options.start_tile, options.max_tiles, options.limits
    )
    version = hashlib.sha256(download.body).hexdigest()[:16]
    if options.version and options.version != version:
        job.warn("PAGE_CHANGED", "The PDF has changed since the earlier pages were drawn.")
    shot = _result(job, download.url, download.status, images, total, options)
    return shot.model_copy(update={"version": version})


async def _of_page(job: Job, source: Download | Url, options: ScreenshotOptions) -> Screenshot:
    async def use(visit: "Visit") -> Screenshot:
        try:
            if job.refuses(visit.document):
                await _check_status(job, visit)
        except HttpStatus as error:
            if job.is_local(visit.url):
                with suppress(FetchError):
                    whole = options.model_copy(update={"selector": None})
                    error.screenshot = await of_visit(job, visit, whole)
            raise
        return await of_visit(job, visit, options)

    dark = options.color_scheme == "dark"
    found = await in_browser(job, source, options, use, viewport=_viewport(options), dark=dark)
    if isinstance(found, Download):
        return await of_download(job, found, options)
    # The visit makes its report as it ends.
    reported = {"diagnostics": job.diagnostics, "blocked": job.blocked, "warnings": job.warnings}
    return found.model_copy(update=reported)


async def of_visit(
    job: Job, visit: "Visit", options: ScreenshotOptions, *, is_last: bool = True
) -> Screenshot:
    """Photographs an open page. Unless this `is_last`, the page may go on loading."""
    from browserfetch.browser.screenshots import photograph

    markup = await _glance(visit, options)
    # The page is read while Chromium draws it.
    reading = asyncio.create_task(_warnings_of(job, markup, visit.url.href))
    try:
        with job.clock.phase("capture"):
            taken = await photograph(visit, options, is_last=is_last)
        read = await reading
    finally:
        reading.cancel()
    images = [
        await job.compute(0, fit_tile, tile.png, options.limits, tile.top, tile.width)
        for tile in taken.tiles
    ]
    if await job.compute(0, _is_blank, images, options):
        has_text = all(each.code != "LITTLE_TEXT" for each in read)
        visit.warn("BLANK_IMAGE", _why_blank(await visit.diagnose(), has_text))
        if not has_text:
            visit.warn("LITTLE_TEXT", "The page has next to no text.")
    # An image that shows something needs no text.
    job.warnings += [each for each in read if each.code != "LITTLE_TEXT"]
    status = visit.document.status
    shot = _result(job, visit.url, status, images, taken.total, options, taken.title, taken.height)
    return shot.model_copy(update={"version": taken.version})


async def _check_status(job: Job, visit: "Visit") -> None:
    from browserfetch.browser.snapshot import Snapshots

    drawn = await Snapshots(visit).take(glance=True)
    page = await job.compute(len(drawn), read_html, drawn, visit.url.href, rendered=True)
    await check_status(job, visit.document, page)


def _viewport(options: ScreenshotOptions) -> Viewport:
    """Tiles of a very tall viewport would be shrunk, so it is cut to what stays legible.

    A device keeps its own size unless another is given.
    """
    viewport = options.viewport
    if options.device or not (options.full_page or options.selector):
        return viewport
    tallest = max(_SMALLEST_TILE, largest_height(viewport.width, options.limits))
    return Viewport(width=viewport.width, height=min(viewport.height, tallest))


def _text_as_page(job: Job, download: Download) -> Download:
    text = decode(download.body, download.content_type, "text")
    if len(text) > MAX_TEXT_DRAWN:
        job.warn("TRUNCATED", f"Only the first {MAX_TEXT_DRAWN:,} characters were drawn.")
    style = "white-space:pre-wrap;overflow-wrap:anywhere;font-size:15px"
    page = f'<!doctype html><pre style="{style}">{html.escape(text[:MAX_TEXT_DRAWN])}</pre>'
    return replace(download, headers=[("content-type", "text/html")], body=page.encode())


def _result(
    job: Job,
    url: Url,
    status: int,
    images: list[Image],
    total: int,
    options: ScreenshotOptions,
    title: str = "",
    height: int | None = None,
) -> Screenshot:
    following = options.start_tile + len(images)
    return Screenshot(
        url=url.href,
        status=status,
        title=visible(title),
        images=images,
        page_height=sum(each.height for each in images) if height is None else height,
        total_tiles=total,
        next_tile=following if following < total else None,
        diagnostics=job.diagnostics,
        blocked=job.blocked,
        warnings=job.warnings,
    )


async def _glance(visit: "Visit", options: ScreenshotOptions) -> str:
    """The page's HTML if it is short. Call it before the camera hides anything."""
    from browserfetch.browser.snapshot import Snapshots

    most = MAX_TEXT_IF_TILED if options.full_page else MAX_TEXT
    return await Snapshots(visit).take_if_short(most)


async def _warnings_of(job: Job, html: str, url: str) -> list[PageWarning]:
    """The warnings that a fetch of this page would give, and that an image cannot show."""
    if not html:
        return []
    page = await job.compute(len(html), read_html, html, url, rendered=True)
    return [each for each in page.warnings if each.code in _OF_THE_PAGE]


def _is_blank(images: list[Image], options: ScreenshotOptions) -> bool:
    """A later tile, or an element, may well be of one colour."""
    first = None if options.start_tile else only_colour(images[0])
    if first is None or (options.selector and first != _WHITE):
        return False
    return all(only_colour(each) == first for each in images[1:])


def _why_blank(found: list[Diagnostic], has_text: bool) -> str:
    """A failed script or request for data explains an error better than the other way round."""

    def rank(each: Diagnostic) -> int:
        if each.kind == "request":
            return 3 if " of image " in each.message or " of font " in each.message else 0
        return 1 if each.kind == "exception" else 2

    causes = [str(each) for each in sorted(found, key=rank)[:2]]
    if causes:
        return f"The image is blank. The likely cause: {'; '.join(causes)}"
    if has_text:
        return "The image is blank, though the page has text. It may be covered or out of view."
    return "The image is blank. No script or request failed, so wait_for or actions may help."
