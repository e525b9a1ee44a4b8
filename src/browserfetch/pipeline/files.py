"""Reads a response that is no web page: text, a PDF, an image, an office file or a notebook."""

from dataclasses import replace

from browserfetch.document.model import Document
from browserfetch.errors import NotADocument
from browserfetch.network.download import Download, too_large
from browserfetch.options import FetchOptions
from browserfetch.pipeline import pictures
from browserfetch.pipeline.job import Job, unsupported
from browserfetch.pipeline.readings import Reading
from browserfetch.readers.office.kinds import FORMATS, NOTEBOOK
from browserfetch.readers.sniff import decode, sniff
from browserfetch.readers.text import read_text
from browserfetch.support.extras import require

UNPACKED_RATIO = 8
"""An archive may unpack to this many times `max_bytes`."""

_READABLE = (
    "Only web pages, text, PDFs, images, notebooks, and DOCX, XLSX, XLS, PPTX, OpenDocument and "
    "EPUB files can be read."
)


async def read_file(job: Job, options: FetchOptions, download: Download) -> Reading:
    url = download.url
    reading = Reading(Document(""), download, url, from_source_alone=True)
    if download.status == 304:  # The caller asked whether it had changed.
        return reading
    if job.refuses(download):
        raise await job.status_error(download)
    kind, media_type = sniff(download.body, download.content_type)
    if kind == "binary" and media_type not in FORMATS:
        raise unsupported(media_type, _READABLE)
    if download.truncated:
        if kind not in ("text", "markdown"):
            raise too_large(url, job.settings.max_bytes)
        job.warn_truncated()
    elif kind == "binary" or media_type == NOTEBOOK:
        document = await _read_document(job, options, download, media_type)
        return replace(reading, document=document, is_markdown=options.format == "markdown")
    if kind == "pdf":
        from browserfetch.readers.pdf.read import read_pdf

        document = await job.compute(None, read_pdf, download.body, format=options.format)
        return replace(reading, document=document, is_markdown=options.format != "text")
    if kind == "image":
        return replace(reading, images=[await pictures.from_bitmap(job, download, options.limits)])
    if kind == "svg" and options.render != "never":
        image = await pictures.from_svg(job, download, options.limits)
        return replace(reading, images=[image], via="browser")
    text = decode(download.body, download.content_type, kind)
    is_markdown = kind == "markdown" or url.without_query.endswith((".md", ".mdx", "llms.txt"))
    document = await job.compute(len(text), read_text, text, url.href, markdown=is_markdown)
    return replace(reading, document=document, is_markdown=is_markdown)


async def _read_document(
    job: Job, options: FetchOptions, download: Download, media_type: str
) -> Document:
    from browserfetch.readers.office.read import read_document

    name, needs = FORMATS[media_type]
    # As NotADocument, so that a crawl skips the file and does not count it a failure.
    require("documents", f"This {name}", *needs, error=NotADocument)
    limit = UNPACKED_RATIO * job.settings.max_bytes
    return await job.compute(
        None, read_document, download.body, media_type, download.url.href, options.format, limit
    )
