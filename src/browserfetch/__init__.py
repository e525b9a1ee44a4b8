"""Read any web page, JavaScript or not, as Markdown or screenshots, behind a network guard."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from browserfetch.agents.toolset import Toolset
    from browserfetch.blocking import BlockingFetcher, fetch, screenshot
    from browserfetch.errors import FetchError, HttpStatus, PolicyDenied
    from browserfetch.fetcher import Fetcher
    from browserfetch.options import Action, FetchOptions, ImageLimits, ScreenshotOptions, Viewport
    from browserfetch.policy.rules import Policy
    from browserfetch.reading.html.read import to_markdown
    from browserfetch.reading.html.shell import looks_like_shell
    from browserfetch.results import Image, Page, Screenshot
    from browserfetch.settings import Settings

__version__ = "0.1.0"

# Names load on first use, so that `--help` and worker processes start quickly.
_HOMES = {
    "agents.toolset": ["Toolset"],
    "blocking": ["BlockingFetcher", "fetch", "screenshot"],
    "errors": ["FetchError", "HttpStatus", "PolicyDenied"],
    "fetcher": ["Fetcher"],
    "options": ["Action", "FetchOptions", "ImageLimits", "ScreenshotOptions", "Viewport"],
    "policy.rules": ["Policy"],
    "reading.html.read": ["to_markdown"],
    "reading.html.shell": ["looks_like_shell"],
    "results": ["Image", "Page", "Screenshot"],
    "settings": ["Settings"],
}
__all__ = [
    "Action",
    "BlockingFetcher",
    "FetchError",
    "FetchOptions",
    "Fetcher",
    "HttpStatus",
    "Image",
    "ImageLimits",
    "Page",
    "Policy",
    "PolicyDenied",
    "Screenshot",
    "ScreenshotOptions",
    "Settings",
    "Toolset",
    "Viewport",
    "fetch",
    "looks_like_shell",
    "screenshot",
    "to_markdown",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
