"""Reads a response that is no web page: text, a PDF or an image."""

from dataclasses import replace

from browserfetch.document import Document
from browserfetch.network.download import Download, too_large
from browserfetch.options import FetchOptions
from browserfetch.pipeline import pictures
from browserfetch.pipeline.job import Job, unsupported
from browserfetch.pipeline.readings import Reading
from browserfetch.reading.sniff import decode, sniff
from browserfetch.reading.text import read_text


async def read_file(job: Job, options: FetchOptions, download: Download) -> Reading:
    url = download.url
    reading = Reading(Document(""), download, url, from_source_alone=True)
    if download.status == 304:  # The caller asked whether it had changed.
        return reading
    if not download.ok:
        raise await job.status_error(download)
    kind, media_type = sniff(download.body, download.content_type)
    if kind == "binary":
        raise unsupported(media_type, "Only web pages, text, PDFs and images can be read.")
    if download.truncated:
        if kind not in ("text", "markdown"):
            raise too_large(url, job.settings.max_bytes)
        job.warn_truncated()
    if kind == "pdf":
        from browserfetch.reading.pdf.read import read_pdf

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
