"""Reads a response that is no web page: text, a PDF, an image, an office file or a notebook."""

import base64
from dataclasses import replace
from typing import TYPE_CHECKING

import anyio

from browserfetch.document.model import Document
from browserfetch.errors import NoMatch, NotADocument, UnsupportedContent
from browserfetch.network.download import Download, too_large
from browserfetch.options import FetchOptions, ImageLimits, ScreenshotOptions, Viewport
from browserfetch.pipeline.job import Job, unsupported
from browserfetch.pipeline.readings import Reading
from browserfetch.pipeline.tabs import in_browser
from browserfetch.readers.office.kinds import FORMATS, NOTEBOOK
from browserfetch.readers.sniff import MHTML, RTF, decode, sniff
from browserfetch.readers.text import read_text
from browserfetch.results import Image
from browserfetch.support.extras import require

if TYPE_CHECKING:
    from browserfetch.worker.ocr import Tesseract

AFTER_OCR = 3.0
"""Seconds before the deadline at which OCR stops, so that the pages that it read are returned."""
UNPACKED_RATIO = 8
"""An archive may unpack to this many times `max_bytes`."""

_REFUSED = {
    RTF: "RTF is not read: save it as DOCX or PDF. ",
    MHTML: "MHTML is not read: fetch the page itself, or save it as HTML or PDF. ",
}
_READABLE = (
    "Only web pages, text, PDFs, images, notebooks, and DOCX, XLSX, XLS, PPTX, OpenDocument and "
    "EPUB files can be read."
)

_SVG_CANVAS = Viewport(width=1200, height=1000)
# As an image, an SVG runs no script and loads nothing. One with no size of its own fills the width.
_SVG_PAGE = """<!doctype html><body style="margin:0">
<img src="data:image/svg+xml;base64,%s" onerror="this.remove()"
 style="display:block;max-width:100vw;max-height:100vh;min-width:32px;object-fit:contain">"""


async def read_file(
    job: Job, options: FetchOptions, download: Download, *, reads_pictures: bool = False
) -> Reading:
    """With `reads_pictures`, an image gives its text by OCR as well as itself."""
    url = download.url
    reading = Reading(Document(""), download, url, from_source_alone=True)
    if download.status == 304:  # The caller asked whether it had changed.
        return reading
    if job.refuses(download):
        raise await job.status_error(download)
    kind, media_type = sniff(download.body, download.content_type)
    if kind == "binary" and media_type not in FORMATS:
        raise unsupported(media_type, _REFUSED.get(media_type, "") + _READABLE)
    if download.truncated:
        if kind not in ("text", "markdown"):
            raise too_large(url, job.settings.max_bytes)
        job.warn_truncated()
    elif kind == "binary" or media_type == NOTEBOOK:
        document = await _read_document(job, options, download, media_type)
        return replace(reading, document=document, is_markdown=options.format == "markdown")
    if kind == "pdf":
        document = await _read_pdf(job, options, download)
        return replace(reading, document=document, is_markdown=options.format != "text")
    if kind == "image":
        image = await fit_bitmap(job, download, options.limits)
        document = await _read_picture(job, options, download) if reads_pictures else Document("")
        is_markdown = options.format == "markdown"
        return replace(reading, document=document, images=[image], is_markdown=is_markdown)
    if kind == "svg" and options.render != "never":
        image = await draw_svg(job, download, options.limits)
        return replace(reading, images=[image], via="browser")
    text = decode(download.body, download.content_type, kind)
    is_markdown = kind == "markdown" or url.without_query.endswith((".md", ".mdx", "llms.txt"))
    document = await job.compute(len(text), read_text, text, url.href, markdown=is_markdown)
    return replace(reading, document=document, is_markdown=is_markdown)


async def _read_pdf(job: Job, options: FetchOptions, download: Download) -> Document:
    from browserfetch.document.outline import pages_named
    from browserfetch.readers.pdf.read import read_pdf

    ocr = _tesseract(job, pages_named(options.section or job.url.fragment))
    return await job.compute(None, read_pdf, download.body, format=options.format, ocr=ocr)


async def _read_picture(job: Job, options: FetchOptions, download: Download) -> Document:
    from browserfetch.document.outline import pages_named
    from browserfetch.readers.pdf.read import GET_TESSERACT
    from browserfetch.worker.ocr import read_picture

    if ocr := _tesseract(job, pages_named(options.section or "")):
        return await job.compute(None, read_picture, download.body, options.format, ocr)
    job.warn("LITTLE_TEXT", f"To have the text in a picture read by OCR, {GET_TESSERACT}.")
    return Document("")


def _tesseract(job: Job, pages: range | None) -> "Tesseract | None":
    from browserfetch.worker.ocr import Tesseract

    seconds = job.deadline - anyio.current_time()
    return Tesseract.find(seconds - min(AFTER_OCR, seconds / 4), pages)


async def _read_document(
    job: Job, options: FetchOptions, download: Download, media_type: str
) -> Document:
    from browserfetch.readers.office.read import read_document

    name, _, needs = FORMATS[media_type]
    # As NotADocument, so that a crawl skips the file and does not count it a failure.
    require("documents", f"This {name}", *needs, error=NotADocument)
    limit = UNPACKED_RATIO * job.settings.max_bytes
    return await job.compute(
        None, read_document, download.body, media_type, download.url.href, options.format, limit
    )


async def fit_bitmap(job: Job, download: Download, limits: ImageLimits) -> Image:
    from browserfetch.images.fit import fit_image

    image, warnings = await job.compute(None, fit_image, download.body, limits)
    job.warnings += warnings
    return image


async def draw_svg(job: Job, download: Download, limits: ImageLimits) -> Image:
    from browserfetch.browser.screenshots import Capture, photograph
    from browserfetch.images.fit import fit_tile

    html = _SVG_PAGE % base64.b64encode(download.body).decode()
    page = replace(download, headers=[("content-type", "text/html")], body=html.encode())
    options = ScreenshotOptions(selector="img", timeout=max(job.deadline - anyio.current_time(), 1))
    try:
        taken = await in_browser(
            job, page, options, lambda visit: photograph(visit, options), viewport=_SVG_CANVAS
        )
    except NoMatch:
        raise UnsupportedContent("The SVG image is malformed, and cannot be drawn.") from None
    assert isinstance(taken, Capture)
    return await job.compute(0, fit_tile, taken.tiles[0][0], limits)
