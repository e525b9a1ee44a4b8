"""Several forms of a page from one load, for the service's Firecrawl and Jina Reader routes.

The page is read as a fetch reads it. The other forms come from the same markup, and pictures from
the same tab, so they agree with it and actions run once.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, get_args

from browserfetch.document.characters import visible
from browserfetch.options import FetchOptions, ImageLimits, ScreenshotOptions, Viewport
from browserfetch.pipeline.fetch import age_of, excerpt, load
from browserfetch.pipeline.files import read_file
from browserfetch.pipeline.job import Call, Extras, Job, OnRedirect
from browserfetch.pipeline.readings import Reading, convert, for_error_page, full_page
from browserfetch.pipeline.screening import screening_errors
from browserfetch.pipeline.screenshots import of_download
from browserfetch.pipeline.stopwatch import timed_call
from browserfetch.policy.urls import Url
from browserfetch.readers.markup import Part, Parts, read_markup
from browserfetch.readers.office.kinds import FORMATS
from browserfetch.readers.sniff import decode, sniff
from browserfetch.results import Page, PageWarning, Screenshot
from browserfetch.runtime.cache import FullPage
from browserfetch.runtime.engine import Engine
from browserfetch.runtime.session import SessionState

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel

Form = Part | Literal["source", "text", "screenshot", "pageshot"]

MAX_PAGESHOT_TILES = 20

_UNSCALED = ImageLimits(max_side=4320, max_patches=22_000, max_bytes=20_000_000)
_OF_MARKUP = frozenset({"html", "source", "images", "text"})
_REDACTED = PageWarning(
    code="REDACTED", message="Text that looked like a prompt injection was replaced by [removed]."
)


class ScrapeOptions(FetchOptions):
    """`prompt` chooses `Scrape.passages`, and leaves the page whole."""

    forms: tuple[Form, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    viewport: Viewport = Viewport()
    error_pages: bool = True
    store: bool = True
    """Whether the cache may have the result."""


@dataclass(frozen=True)
class Scrape:
    """A form that was not asked for is empty, and so is one that a file lacks."""

    page: Page
    parts: Parts = field(default_factory=Parts)
    source: str = ""
    """A web page with its scripts and styles, as rendered or else as sent."""
    text: str = ""
    passages: str = ""
    shots: dict[str, Screenshot] = field(default_factory=dict)
    anchors: dict[str, int] = field(default_factory=dict)
    """Into `source`, where that was written from a file's blocks."""

    def with_texts(self, change: Callable[[str], str]) -> "Scrape":
        """`change` is applied to all that a site controls, outside `page`."""
        parts = Parts(
            {name: change(text) for name, text in self.parts.tags.items() if change(name) == name},
            [each for each in self.parts.images if change(each) == each],
            change(self.parts.html),
            [[*map(change, values)] for values in self.parts.attributes],
        )
        source, text, passages = map(change, (self.source, self.text, self.passages))
        return replace(self, parts=parts, source=source, text=text, passages=passages)

    @property
    def texts(self) -> list[str]:
        seen: dict[str, str] = {}
        self.with_texts(lambda text: seen.setdefault(text, text))
        return list(seen)


@dataclass(frozen=True, kw_only=True)
class _Scraped(FullPage):
    forms: Scrape

    @property
    def size(self) -> int:
        return super().size + sum(map(sys.getsizeof, self.forms.texts))


async def scrape(
    engine: Engine,
    session: SessionState | None,
    url: Url,
    options: ScrapeOptions,
    on_redirect: OnRedirect | None,
) -> Scrape:
    model, shots = engine.setup.model, _shots(options)
    needs_markup = bool(options.attributes or _OF_MARKUP.intersection(options.forms))
    extras = Extras(options.error_pages, needs_markup, tuple(shots.values()))
    if shots:
        options = options.model_copy(update={"render": "always"})

    async def finish(job: Job, _: FetchOptions, reading: Reading) -> _Scraped:
        # A file has had no tab, and neither has a page whose markup was better than what it drew.
        taken = reading.shots or [await of_download(job, reading.source, it) for it in extras.shots]
        full = await full_page(job, options, reading)
        forms = await _forms(job, options, reading, Scrape(full.page))
        forms = replace(forms, shots=dict(zip(shots, taken, strict=True)))
        return _Scraped(forms.page, full.prepared, full.validity, full.cookies, forms=forms)

    with timed_call("fetch", url, options.timeout, in_bulk=False) as clock:
        call = Call[FetchOptions](
            engine, url, options, session, clock, extras=extras, on_redirect=on_redirect
        )
        async with screening_errors(model, clock):
            full = await load(call, shares=options.store and not shots, finish=finish)
        await call.check_result(full.page.url)
        assert isinstance(full, _Scraped), "The key covers the forms."
        found = replace(full.forms, page=full.page.model_copy(update={"age": age_of(call, full)}))
        with clock.last_steps():
            if options.prompt:
                found = replace(found, passages=(await excerpt(call, full)).content)
            if model:
                with clock.phase("model"):
                    found = await _screened(model, found)
        engine.results.recount(full)
        return found


def _shots(options: ScrapeOptions) -> dict[str, ScreenshotOptions]:
    """The screenshots that were asked for, in the order in which they are taken."""
    window = ScreenshotOptions(
        viewport=options.viewport, device=options.device, timeout=options.timeout, max_tiles=1
    )
    shots = {
        "screenshot": window.model_copy(update={"limits": _UNSCALED}),
        "pageshot": window.model_copy(update={"full_page": True, "max_tiles": MAX_PAGESHOT_TILES}),
    }
    return {name: each for name, each in shots.items() if name in options.forms}


async def _forms(job: Job, options: ScrapeOptions, reading: Reading, found: Scrape) -> Scrape:
    download, wanted, rendered = reading.source, options.forms, bool(reading.snapshot)
    kind, media_type = sniff(download.body, download.content_type)
    if not rendered and kind != "html":
        has_blocks = kind == "pdf" or media_type in FORMATS
        if not (has_blocks and {"html", "source"} & set(wanted)):
            return found
        as_html = options.model_copy(update={"format": "html"})
        file = (await read_file(job, as_html, download)).document
        # OCR may have had less time for this reading, which its warnings then say.
        warnings = list(dict.fromkeys(found.page.warnings + file.warnings))
        page = found.page.model_copy(update={"warnings": warnings})
        return Scrape(page, Parts(html=file.content), file.content, anchors=file.anchors)
    source = reading.dom or reading.snapshot or decode(download.body, download.content_type, "html")
    html = reading.snapshot or source
    if not download.ok:
        options = await for_error_page(job, options, html)
    if (parts := [each for each in get_args(Part) if each in wanted]) or options.attributes:
        read_parts = await job.compute(
            len(html), read_markup, html, reading.url.href, parts, attributes=options.attributes,
            selector=options.selector, exclude=options.exclude, main_content=options.main_content,
        )  # fmt: skip
        found = replace(found, parts=read_parts)
    is_console = reading.via == "browser" and not rendered  # Its markup lacks most of the API.
    if "text" in wanted and not is_console:
        as_text = options.model_copy(update={"format": "text", "main_content": False})
        document = await convert(
            job, as_text, html, reading.url, rendered=rendered, sheets=reading.sheets
        )
        found = replace(found, text=document.content)
    return replace(found, source=visible(source)) if "source" in wanted else found


async def _screened(model: "LanguageModel", found: Scrape) -> Scrape:
    page = await model.screen(found.page)
    if cleaned := await model.screen_texts(found.texts):
        found = found.with_texts(lambda text: cleaned.get(text, text))
        if all(each.code != "REDACTED" for each in page.warnings):
            page = page.model_copy(update={"warnings": [*page.warnings, _REDACTED]})
    return replace(found, page=page)
