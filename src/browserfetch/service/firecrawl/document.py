"""A scraped page as the document that Firecrawl's clients expect. No I/O."""

import html
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from markdown_it import MarkdownIt

from browserfetch.document.outline import PDF_PAGE, page_span, pages_in
from browserfetch.errors import UnsupportedContent
from browserfetch.pipeline.scrape import Scrape
from browserfetch.results import Page, document_of
from browserfetch.service.firecrawl.bodies import no_effect
from browserfetch.service.firecrawl.request import ScrapeRequest
from browserfetch.service.replies import status_line

Data = dict[str, Any]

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


def as_parsed(found: Scrape, request: ScrapeRequest, warnings: list[str]) -> tuple[Page, Data]:
    """The page as far as `parsers` lets it be read, and what metadata says of that."""
    page, body = found.page, request.body
    if page.images and not page.content and not found.shots:
        raise UnsupportedContent("The URL is an image. Ask for the format screenshot.")
    if page.content_type != "application/pdf":
        return page, {}
    parser = next((each for each in body.parsers if each.type == "pdf"), None)
    if parser is None or not body.parse_pdf:
        warnings.append("The PDF was read as text: the service returns no file as base64.")
    elif parser.mode == "ocr":
        warnings.append(no_effect("parsers: mode ocr"))
    warnings += parser.unmet("parsers: ") if parser else []
    total = len(pages_in(page.anchors))
    most = min(total, (parser and parser.max_pages) or total)
    span = page_span(document_of(page), f"{PDF_PAGE}{most}") if most < total else None
    kept = page.model_copy(update={"content": page.content[: span[1]].rstrip()}) if span else page
    return kept, {"numPages": most, "totalPages": total} if total else {}


def texts_of(page: Page, found: Scrape, request: ScrapeRequest) -> Data:
    """The formats that need no model and no picture."""
    data: Data = {}
    for name, asked in request.formats.items():
        match name:
            case "markdown":
                data[name] = page.content
            case "html":
                data[name] = found.parts.html or _as_html(page)
            case "rawHtml":
                data[name] = source_of(page, found)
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


def source_of(page: Page, found: Scrape) -> str:
    is_text = _PLAIN_TEXT.fullmatch(page.content_type) or page.content_type == "text/markdown"
    return found.source or (page.content if is_text else _as_html(page))


def metadata_of(page: Page, found: Scrape, request: ScrapeRequest) -> Data:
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


def warned(warnings: list[str]) -> Data:
    return {"warning": "\n".join(dict.fromkeys(warnings))} if warnings else {}


def _as_html(page: Page) -> str:
    """For a file, which has none of its own."""
    if _PLAIN_TEXT.fullmatch(page.content_type):
        return f"<pre>{html.escape(page.content)}</pre>"
    return str(MarkdownIt("js-default").render(page.content))
