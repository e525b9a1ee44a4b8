"""Loads a page, and makes of it the document that Firecrawl's clients expect."""

import html
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import anyio
from anyio.to_thread import run_sync
from fastapi import Request
from markdown_it import MarkdownIt

from browserfetch.document.model import Document
from browserfetch.document.outline import PDF_PAGE, page_span, pages_in
from browserfetch.errors import NoMatch, Timeout, TlsFailed, UnsupportedContent
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.pipeline.scrape import Scrape
from browserfetch.policy.urls import parse_typed
from browserfetch.results import Page, document_of
from browserfetch.service.firecrawl.request import (
    SPELLINGS,
    Format,
    ScrapeRequest,
    Shot,
    form_of,
    no_effect,
)
from browserfetch.service.pictures import Pictures, data_url, joined, missing_tiles
from browserfetch.service.replies import Data, status_line, warned, warnings_of

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel

_SUMMARY = "Summarise the page in a short paragraph."
_ANY_OBJECT = {"type": "object"}

_TAGS = {
    "ogTitle": "og:title",
    "ogDescription": "og:description",
    "ogUrl": "og:url",
    "ogImage": "og:image",
    "ogAudio": "og:audio",
    "ogVideo": "og:video",
    "ogDeterminer": "og:determiner",
    "ogLocale": "og:locale",
    "ogSiteName": "og:site_name",
    "articleTag": "article:tag",
    "articleSection": "article:section",
    "dcDate": "dc.date",
    "dcDateCreated": "dc.date.created",
    "dcType": "dc.type",
    "dcSubject": "dc.subject",
    "dcDescription": "dc.description",
    "dcTermsCreated": "dcterms.created",
    "dcTermsType": "dcterms.type",
    "dcTermsAudience": "dcterms.audience",
    "dcTermsSubject": "dcterms.subject",
    "dcTermsKeywords": "dcterms.keywords",
}
# A page must not speak for us. The Python SDK would take `status_code` for `statusCode`.
_OWN_NAME = re.compile(r"error|warning|(?!citation_)[a-z]+_\w+")
_PLAIN_TEXT = re.compile(r"text/(?!markdown|html).*|application/(.*\+)?(json|xml|yaml|javascript)")


class Scraper:
    def __init__(self, pipeline: Pipeline, pictures: Pictures) -> None:
        self._pipeline, self._pictures = pipeline, pictures

    async def document(
        self, asked: ScrapeRequest, request: Request, crawled: Page | None = None
    ) -> Data:
        """The document of a page that a crawl has read, or else of the URL that was asked for."""
        deadline = anyio.current_time() + asked.options.timeout
        found = Scrape(crawled) if crawled else await self._load(asked)
        warnings = warnings_of(found.page, SPELLINGS)
        found, counts = _as_parsed(found, asked, warnings)
        page = found.page
        data = await run_sync(_texts_of, page, found, asked)
        data |= await self._pictures_and_records(page, found, asked, request)
        if "pageshot" in found.shots:
            warnings += missing_tiles(found.shots["pageshot"])
        if model := self._pipeline.model:
            with anyio.CancelScope(deadline=deadline) as answering:
                data |= await _answers_of(model, page, asked.formats, warnings)
            if answering.cancelled_caught:
                raise Timeout("The time ran out while waiting for the model. Raise timeout.")
        # Clients differ in where they look. Some loaders keep only the metadata.
        warning = warned(warnings + asked.warnings)
        return data | {"metadata": _metadata_of(page, found, asked) | counts | warning} | warning

    async def _load(self, asked: ScrapeRequest) -> Scrape:
        try:
            return await self._pipeline.scrape(parse_typed(asked.body.url), asked.options)
        except TlsFailed as error:
            if not asked.body.skip_tls_verification:
                raise
            raise TlsFailed(f"{error.message} skipTlsVerification is not honoured.") from error

    async def _pictures_and_records(
        self, page: Page, found: Scrape, asked: ScrapeRequest, request: Request
    ) -> Data:
        urls: dict[tuple[str, int | None], str] = {}

        async def url_of(shot: Shot) -> str:
            if (key := (form_of(shot), shot.quality)) not in urls:
                image = await run_sync(joined, found.shots[key[0]].images, shot.quality)
                keeps = not asked.body.zero_data_retention
                urls[key] = self._pictures.url_of(image, request) if keeps else data_url(image)
            return urls[key]

        data: Data = {}
        if "screenshot" in asked.formats:
            data["screenshot"] = await url_of(asked.formats["screenshot"])
        if asked.body.actions:
            shots = [await url_of(each) for each in asked.records if each.type == "screenshot"]
            # One will do, since they would all be the same.
            wants_html = any(each.type == "scrape" for each in asked.records)
            scrapes = [{"url": page.url, "html": _source_of(page, found)}] if wants_html else []
            data["actions"] = {"screenshots": shots, "scrapes": scrapes, "pdfs": []}
        return data


def _as_parsed(found: Scrape, request: ScrapeRequest, warnings: list[str]) -> tuple[Scrape, Data]:
    """The page as far as `parsers` lets it be read, and what metadata says of that."""
    page, body = found.page, request.body
    if page.images and not page.content and not found.shots:
        raise UnsupportedContent("The URL is an image. Ask for the format screenshot.")
    if page.content_type != "application/pdf":
        return found, {}
    parser = next((each for each in body.parsers if each.type == "pdf"), None)
    if parser is None or not body.parse_pdf:
        warnings.append("The PDF was read as text: the service returns no file as base64.")
    elif parser.mode == "ocr":
        warnings.append(no_effect("parsers: mode ocr"))
    warnings += parser.unmet("parsers: ") if parser else []
    total = len(pages_in(page.anchors))
    most = min(total, (parser and parser.max_pages) or total)
    if most < total:
        content = _first_pages(document_of(page), most)
        source = _first_pages(Document(found.source, anchors=found.anchors), most)
        page = page.model_copy(update={"content": content})
        found = replace(found, page=page, source=source, parts=replace(found.parts, html=source))
    return found, {"numPages": most, "totalPages": total} if total else {}


def _first_pages(document: Document, count: int) -> str:
    span = page_span(document, f"{PDF_PAGE}{count}")
    return document.content[: span and span[1]].rstrip()


def _texts_of(page: Page, found: Scrape, request: ScrapeRequest) -> Data:
    """The formats that need no model and no picture."""
    data: Data = {}
    for name, asked in request.formats.items():
        match name:
            case "markdown":
                data[name] = page.content
            case "html":
                data[name] = found.parts.html or _as_html(page)
            case "rawHtml":
                data[name] = _source_of(page, found)
            case "links":
                data[name] = [each.url for each in page.links]
            case "images":
                data[name] = found.parts.images
            case "highlights":
                data[name] = found.passages
            case "attributes":
                values = found.parts.attributes or [[] for _ in asked.selectors]
                data[name] = [
                    {"selector": each.selector, "attribute": each.attribute, "values": its}
                    for each, its in zip(asked.selectors, values, strict=False)
                ]
    return data


def _source_of(page: Page, found: Scrape) -> str:
    is_text = _PLAIN_TEXT.fullmatch(page.content_type) or page.content_type == "text/markdown"
    return found.source or (page.content if is_text else _as_html(page))


def _metadata_of(page: Page, found: Scrape, request: ScrapeRequest) -> Data:
    tags, said = found.parts.tags, page.metadata
    read_at = datetime.now(UTC) - timedelta(seconds=page.age)
    own = {
        "title": page.title,
        "description": said.description,
        "language": said.language,
        "author": said.author,
        "publishedTime": said.published,
        "modifiedTime": said.modified,
        "sourceURL": request.body.url,
        "url": page.url,
        "statusCode": page.status,
        "error": status_line(page) if page.status >= 300 else None,
        "contentType": page.content_type,
        "cacheState": "hit" if page.age else "miss",
        "cachedAt": read_at.isoformat(timespec="milliseconds") if page.age else None,
    }
    data = {name: value for name, value in tags.items() if not _OWN_NAME.fullmatch(name)}
    data |= {name: tags[tag] for name, tag in _TAGS.items() if tag in tags}
    return data | {name: value for name, value in own.items() if value is not None}


def _as_html(page: Page) -> str:
    """For a text file, or a site's own Markdown."""
    if _PLAIN_TEXT.fullmatch(page.content_type):
        return f"<pre>{html.escape(page.content)}</pre>"
    return str(MarkdownIt("js-default").render(page.content))


async def _answers_of(
    model: "LanguageModel", page: Page, formats: dict[str, Format], warnings: list[str]
) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, asked in formats.items():
        if name in ("json", "extract"):
            prompt = "\n\n".join(filter(None, [asked.system_prompt, asked.prompt])) or None
            try:
                data[name] = (
                    await model.answer(page, prompt, asked.json_schema or _ANY_OBJECT)
                ).data
            except NoMatch:
                data[name] = None
                warnings.append(f"{name} is null: the model found nothing that fits the schema.")
        elif name == "summary":
            data[name] = (await model.answer(page, _SUMMARY, None)).text
        elif name in ("question", "query"):
            answer = await model.answer(page, asked.question or asked.prompt, None)
            data["answer"] = (
                "\n\n".join(answer.quotes) if asked.mode == "directQuote" else answer.text
            )
    return data
