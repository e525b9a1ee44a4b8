"""Read any web page, JavaScript or not, as Markdown or screenshots, behind a network guard."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from browserfetch.agents.toolset import Toolset
    from browserfetch.batching.many import Outcome, Problem
    from browserfetch.client.blocking import BlockingFetcher, BlockingSession
    from browserfetch.client.fetcher import Fetcher, Session
    from browserfetch.client.shortcuts import convert, fetch, screenshot
    from browserfetch.crawling.crawler import Crawl
    from browserfetch.crawling.files import Manifest
    from browserfetch.crawling.options import CrawlOptions
    from browserfetch.errors import (
        BotCheck,
        BrowserUnavailable,
        Busy,
        ConnectionFailed,
        DnsFailed,
        ErrorCode,
        FetchError,
        HttpStatus,
        InjectionSuspected,
        Internal,
        InvalidOption,
        InvalidUrl,
        ModelFailed,
        NoMatch,
        PageCrashed,
        PolicyDenied,
        Timeout,
        TlsFailed,
        TooLarge,
        TooManyRedirects,
        UnsupportedContent,
    )
    from browserfetch.options import (
        Action,
        Extract,
        ExtractField,
        FetchOptions,
        ImageLimits,
        ScreenshotOptions,
        Viewport,
    )
    from browserfetch.policy.rules import Policy
    from browserfetch.readers.html.read import to_markdown
    from browserfetch.readers.html.shell import looks_like_shell
    from browserfetch.results import (
        Answer,
        Blocked,
        Control,
        Diagnostic,
        Figure,
        Heading,
        Image,
        IndexResult,
        Link,
        Metadata,
        Omitted,
        Page,
        PageWarning,
        Passage,
        Screenshot,
        SearchResult,
        Stats,
        Table,
        WarningCode,
    )
    from browserfetch.searching.options import IndexOptions, MapOptions, SearchOptions
    from browserfetch.settings import Settings

__version__ = "0.3.0"

# Names load on first use, so that `--help` and worker processes start quickly.
_HOMES = {
    "agents.toolset": "Toolset",
    "batching.many": "Outcome Problem",
    "client.blocking": "BlockingFetcher BlockingSession",
    "crawling.crawler": "Crawl",
    "crawling.files": "Manifest",
    "crawling.options": "CrawlOptions",
    "errors": (
        "BotCheck BrowserUnavailable Busy ConnectionFailed DnsFailed ErrorCode FetchError "
        "HttpStatus InjectionSuspected Internal InvalidOption InvalidUrl ModelFailed NoMatch "
        "PageCrashed PolicyDenied Timeout TlsFailed TooLarge TooManyRedirects UnsupportedContent "
    ),
    "client.fetcher": "Fetcher Session",
    "options": "Action Extract ExtractField FetchOptions ImageLimits ScreenshotOptions Viewport",
    "policy.rules": "Policy",
    "readers.html.read": "to_markdown",
    "readers.html.shell": "looks_like_shell",
    "results": (
        "Answer Blocked Control Figure Heading Image Link Metadata Omitted Page PageWarning "
        "Diagnostic IndexResult Passage Screenshot SearchResult Stats Table WarningCode "
    ),
    "searching.options": "IndexOptions MapOptions SearchOptions",
    "settings": "Settings",
    "client.shortcuts": "convert fetch screenshot",
}
__all__ = [
    "Action",
    "Answer",
    "Blocked",
    "BlockingFetcher",
    "BlockingSession",
    "BotCheck",
    "BrowserUnavailable",
    "Busy",
    "ConnectionFailed",
    "Control",
    "Crawl",
    "CrawlOptions",
    "Diagnostic",
    "DnsFailed",
    "ErrorCode",
    "Extract",
    "ExtractField",
    "FetchError",
    "FetchOptions",
    "Fetcher",
    "Figure",
    "Heading",
    "HttpStatus",
    "Image",
    "ImageLimits",
    "IndexOptions",
    "IndexResult",
    "InjectionSuspected",
    "Internal",
    "InvalidOption",
    "InvalidUrl",
    "Link",
    "Manifest",
    "MapOptions",
    "Metadata",
    "ModelFailed",
    "NoMatch",
    "Omitted",
    "Outcome",
    "Page",
    "PageCrashed",
    "PageWarning",
    "Passage",
    "Policy",
    "PolicyDenied",
    "Problem",
    "Screenshot",
    "ScreenshotOptions",
    "SearchOptions",
    "SearchResult",
    "Session",
    "Settings",
    "Stats",
    "Table",
    "Timeout",
    "TlsFailed",
    "TooLarge",
    "TooManyRedirects",
    "Toolset",
    "UnsupportedContent",
    "Viewport",
    "WarningCode",
    "convert",
    "fetch",
    "looks_like_shell",
    "screenshot",
    "to_markdown",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
