"""The keywords of each call, for editors and type checkers.

Written by scripts/arguments.py from the option models. Change those, and run it again.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pydantic import BaseModel

from browserfetch.options import Action, Extract, ImageLimits, Viewport


class FetchArguments(TypedDict, total=False):
    selector: str | Sequence[str] | None
    """CSS selector: take only this."""
    exclude: str | Sequence[str] | None
    """CSS selector: leave this out."""
    wait_for: str | Sequence[str] | None
    """CSS selector that must appear first."""
    wait_for_text: str | None
    """Words that must appear first."""
    actions: Sequence[Action | Mapping[str, Any]] | None
    """Steps to take first, in order."""
    timeout: float
    """Seconds for the whole call."""
    headers: Mapping[str, str] | None
    """Sent to the requested origin only."""
    cookies: Mapping[str, str] | None
    """Sent to the requested host only."""
    limits: ImageLimits | Mapping[str, Any] | None
    """Size limits of images."""
    fresh: bool
    """Skip the cache of results."""
    device: str | None
    """Pose as a device, such as iPhone 15."""
    diagnostics: bool
    """List script errors and failed requests."""
    format: Literal["markdown", "text", "html"]
    """What to return."""
    render: Literal["auto", "always", "never"]
    """When to use the browser; auto does if plain HTTP gives a shell."""
    main_content: bool
    """Leave out navigation and the like."""
    links: Literal["urls", "text"]
    """text leaves out the targets of links."""
    figures: bool
    """Also return its charts and images."""
    prompt: str | None
    """A question: return only the passages that answer it."""
    section: str | None
    """Return one section, by heading or anchor."""
    pattern: str | None
    """Return the matches of this regular expression."""
    extract: Extract | Mapping[str, Any] | None
    """Rows for data, by CSS: {rows, fields: {name: selector@attr}}."""
    controls: bool
    """List the fields, buttons and menus that actions can name."""
    output_schema: Mapping[str, Any] | type[BaseModel] | None
    """JSON Schema of the data that the model extracts."""
    max_length: int | None
    """Most characters to return."""
    start_index: int
    """Character to start at."""
    version: str | None
    """The version of an earlier piece."""
    truncate: bool
    """Cut text at the size cap instead of failing."""
    max_pages: int
    """Go on through a pager, and join so many pages."""
    keywords: str | None
    """With prompt: words that the answer might use."""


class ScreenshotArguments(TypedDict, total=False):
    selector: str | Sequence[str] | None
    """CSS selector: take only this."""
    exclude: str | Sequence[str] | None
    """CSS selector: leave this out."""
    wait_for: str | Sequence[str] | None
    """CSS selector that must appear first."""
    wait_for_text: str | None
    """Words that must appear first."""
    actions: Sequence[Action | Mapping[str, Any]] | None
    """Steps to take first, in order."""
    timeout: float
    """Seconds for the whole call."""
    headers: Mapping[str, str] | None
    """Sent to the requested origin only."""
    cookies: Mapping[str, str] | None
    """Sent to the requested host only."""
    limits: ImageLimits | Mapping[str, Any] | None
    """Size limits of images."""
    fresh: bool
    """Skip the cache of results."""
    device: str | None
    """Pose as a device, such as iPhone 15."""
    diagnostics: bool
    """List script errors and failed requests."""
    full_page: bool
    """The whole page, as overlapping tiles."""
    viewport: Viewport | Mapping[str, Any] | str | tuple[int, int]
    """Window size, as 1280x896."""
    color_scheme: Literal["light", "dark"]
    """The theme to ask for."""
    max_tiles: int
    """Most tiles in one result."""
    start_tile: int
    """First tile, from 0; see next_tile."""
    version: str | None
    """The version of earlier tiles."""


class CrawlArguments(TypedDict, total=False):
    include: Sequence[str] | None
    """Only paths that match; one that starts with / may be anywhere."""
    exclude: Sequence[str] | None
    """Leave out paths that match."""
    max_pages: int
    """Stop after this many pages."""
    depth: int | None
    """Only pages within this many links of the start."""
    sitemaps: bool
    """Also find pages in sitemaps and llms.txt."""
    per_host: int
    """Most pages at once, up to concurrency."""
    delay: float
    """Least seconds between two pages."""
    ignore_robots_txt: bool
    """Fetch what robots.txt disallows."""
    load_each: bool
    """Load every page of an app anew, instead of moving within it."""
    chunks: bool
    """Also write the pages as chunks, in JSON lines."""
    full_text: bool
    """Write llms-full.txt into the folder."""
    login_url: str | None
    """Page to log in at; by default the start page."""
    login_actions: Sequence[Action | Mapping[str, Any]]
    """Steps that log in, once, at login_url."""
    render: Literal["auto", "always", "never"]
    """When to use the browser; auto does if plain HTTP gives a shell."""
    main_content: bool
    """Leave out navigation and the like."""
    selector: str | Sequence[str] | None
    """CSS selector: take only this."""
    exclude_selector: str | None
    """CSS selector: leave this out."""
    wait_for: str | Sequence[str] | None
    """CSS selector that must appear first."""
    wait_for_text: str | None
    """Words that must appear first."""
    actions: Sequence[Action | Mapping[str, Any]] | None
    """Steps to take first, in order."""
    timeout: float
    """Seconds for each page."""
    headers: Mapping[str, str] | None
    """Sent to the requested origin only."""
    cookies: Mapping[str, str] | None
    """Sent to the requested host only."""


class SearchArguments(TypedDict, total=False):
    ignore_robots_txt: bool
    """Fetch what robots.txt disallows."""
    headers: Mapping[str, str] | None
    """Sent to the requested origin only."""
    cookies: Mapping[str, str] | None
    """Sent to the requested host only."""
    max_length: int
    """Most characters to return."""
    timeout: float
    """Seconds for the whole call."""
    keywords: str | None
    """Words that the answer might use."""
    fresh: bool
    """Ask the site again about what is quoted, however lately it was read."""


class IndexArguments(TypedDict, total=False):
    ignore_robots_txt: bool
    """Fetch what robots.txt disallows."""
    headers: Mapping[str, str] | None
    """Sent to the requested origin only."""
    cookies: Mapping[str, str] | None
    """Sent to the requested host only."""
    exclude: Sequence[str] | None
    """Leave out paths that match."""
    max_pages: int
    """Stop after this many pages."""
    per_host: int
    """Most pages at once, up to concurrency."""
    delay: float
    """Least seconds between two pages."""
    load_each: bool
    """Load every page of an app anew, instead of moving within it."""
    timeout: float
    """Seconds for each page."""


class MapArguments(TypedDict, total=False):
    ignore_robots_txt: bool
    """Fetch what robots.txt disallows."""
    headers: Mapping[str, str] | None
    """Sent to the requested origin only."""
    cookies: Mapping[str, str] | None
    """Sent to the requested host only."""
    max_links: int | None
    """Most pages to list."""
    timeout: float
    """Seconds for the whole call."""


class BatchArguments(FetchArguments, ScreenshotArguments, total=False):
    screenshot: bool
    """Take screenshots instead of text."""
