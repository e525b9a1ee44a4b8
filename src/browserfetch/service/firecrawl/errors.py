"""Our errors in Firecrawl's shape. No I/O."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from browserfetch.service.replies import fitted

SPELLINGS = {
    'format="html"': "the format rawHtml",
    "fresh": "maxAge: 0",
    "headers": "headers",
    "main_content=False": "onlyMainContent: false",
    "selector": "includeTags",
    "timeout": "timeout",
    "wait_for": "waitFor",
}
"""The options that a message may advise, as this API takes them. Its actions are not ours."""

JOBS = "crawl|batch|extract|search|agent|deep-research|llmstxt|parse|team|concurrency-check"
PATHS = re.compile(rf"/v[02]/.*|/v1/(?:scrape|map|{JOBS})(?:/.*)?", re.DOTALL)
"""All that are Firecrawl's, whether or not we serve them."""

# The SDKs send a request again on 502, and one of them shows no message for 413, 415, 422 or 504.
_STATUSES = {413: 400, 415: 400, 422: 400, 502: 500, 504: 408}
_CODES = {
    "INVALID_URL": "BAD_REQUEST",
    "INVALID_OPTION": "BAD_REQUEST",
    "TIMEOUT": "SCRAPE_TIMEOUT",
    "DNS_FAILED": "SCRAPE_DNS_RESOLUTION_ERROR",
    "TLS_FAILED": "SCRAPE_SSL_ERROR",
    "CONNECTION_FAILED": "SCRAPE_SITE_ERROR",
    "TOO_MANY_REDIRECTS": "SCRAPE_SITE_ERROR",
    "UNSUPPORTED_CONTENT": "SCRAPE_UNSUPPORTED_FILE_ERROR",
}


class FirecrawlFailure(BaseModel):
    success: bool = False
    code: str = Field(description="Firecrawl's code where it has one, and otherwise ours.")
    error: str
    details: dict[str, Any] = Field(
        description="Our `code`, and any `status` and `body` of a site."
    )


def reply_for(status: int, problem: Mapping[str, object]) -> tuple[int, dict[str, Any]]:
    code, details = str(problem["code"]), dict(problem)
    message = fitted(code, str(details.pop("message")), SPELLINGS)
    body = {"success": False, "code": _CODES.get(code, code), "error": message}
    return _STATUSES.get(status, status), body | {"details": details}
