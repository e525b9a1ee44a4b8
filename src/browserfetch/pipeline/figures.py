"""Gets the figures of the part of a page that a call returns.

An image file is downloaded through the guard and decoded in a worker. What the page draws is
photographed: in the visit that read the page if there was one, else in a visit of its own.

What must hold: a figure that fails costs a warning and never the text, and a later request has no
more reach than the page had.
"""

import base64
import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

import anyio

from browserfetch.document.links import FigureMark, figures_in
from browserfetch.document.model import Document
from browserfetch.errors import FetchError, Internal, PolicyDenied, UnsupportedContent
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions, Viewport
from browserfetch.pipeline import files
from browserfetch.pipeline.job import Call, Job
from browserfetch.pipeline.tabs import in_browser
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.sniff import sniff
from browserfetch.results import Blocked, Figure, Image, Page, PageWarning, document_of
from browserfetch.runtime.cache import FigureCache
from browserfetch.runtime.pacing import Attempt

if TYPE_CHECKING:
    from browserfetch.browser.visit import Visit

MAX_FIGURES = 16
MAX_TRIED = 64
"""Icons and failures do not count as figures, but each costs a request."""
MAX_FILE_BYTES = 20 * 1024 * 1024
AT_ONCE = 6
RESERVE_SECONDS = 0.25
ICON_SIDE, ICON_STRIP = 48, 24
"""An image is an icon or badge if its long side is within the first, or its short the second."""

_SVG_TAG = re.compile(rb"<svg\b[^<>]{0,2000}")
_SVG_SIDE = re.compile(rb"""\s(?:width|height)=["'](\d{1,6})(?:\.\d+)?(?:px)?["']""")
_SVG_BOX = re.compile(rb"""\sviewBox=["']0 0 (\d{1,6}) (\d{1,6})["']""")
_IN_PDF = "The figures of a PDF are not returned. A screenshot shows its pages."


async def with_figures(call: Call[FetchOptions], cache: FigureCache, page: Page) -> Page:
    marks = figures_in(document_of(page).laid_out()) if cache.is_markdown else []
    collector = _Collector(call.options, cache, marks[:MAX_TRIED])
    if collector.missing():
        with call.clock.last_steps():
            deadline = anyio.current_effective_deadline() - RESERVE_SECONDS
        try:
            await call.once(Attempt(deadline), collector.run)
        except FetchError as error:
            collector.fail(collector.missing(), error)

    figures: list[Figure] = []
    said, left_out = [], 0
    for mark in marks:
        if image := cache.images.get(mark.key):
            if len(figures) < MAX_FIGURES:
                names = {"label": mark.label, "selector": mark.selector, "url": mark.url}
                figures.append(Figure.model_validate(dict(image) | names))
                continue
        elif mark.key in cache.images:
            continue
        if mark.key in collector.failures:
            said.append(f"The figure {mark.key[:150]} is missing: {collector.failures[mark.key]}")
        else:
            left_out += 1
    if left_out:
        advice = "To get them, ask for a section or a later piece."
        said.insert(0, f"{left_out} later figures were left out, past the limit. {advice}")
    said += [_IN_PDF] * (page.content_type == "application/pdf")
    warnings = [PageWarning(code="FIGURE_MISSING", message=message) for message in said]
    known = {each.url for each in page.blocked}
    return page.model_copy(
        update={
            "figures": figures,
            "warnings": page.warnings + warnings,
            "blocked": page.blocked + [each for each in collector.blocked if each.url not in known],
        }
    )


async def photograph_drawn(
    job: Job, options: FetchOptions, visit: "Visit", document: Document
) -> dict[str, Image | None]:
    """Photographs drawn figures while the page is still open, as the caller's actions left it."""
    from browserfetch.browser.screenshots import collect_cookies

    cache = FigureCache(visit.url, inline=document.inline_images)
    collector = _Collector(options, cache, figures_in(document.laid_out())[:MAX_TRIED])
    drawn = [mark for mark in collector.marks if collector.is_drawn(mark)]
    with anyio.CancelScope(deadline=visit.last_call):
        if not job.session.lasting:  # Image files may need the cookies that the page was given.
            await collect_cookies(visit)
        await collector.photograph(job, drawn[:MAX_FIGURES], visit)
    return cache.images


class _Collector:
    def __init__(self, options: FetchOptions, cache: FigureCache, marks: list[FigureMark]) -> None:
        self.marks = marks
        self.failures: dict[str, str] = {}
        self.blocked: list[Blocked] = []
        self._options, self._cache = options, cache

    def missing(self) -> list[FigureMark]:
        """The figures that must still be obtained to reach MAX_FIGURES."""
        images = self._cache.images
        hopeful = [
            mark
            for mark in self.marks
            if images.get(mark.key, True) and mark.key not in self.failures
        ]
        return [mark for mark in hopeful[:MAX_FIGURES] if mark.key not in images]

    def is_drawn(self, mark: FigureMark) -> bool:
        return not mark.url and mark.selector not in self._cache.inline

    def fail(self, marks: list[FigureMark], why: FetchError | str) -> None:
        if isinstance(why, Internal):  # Our own fault is no fact about the figure.
            raise why
        for mark in marks:
            if mark.key not in self._cache.images:
                self.failures.setdefault(mark.key, why if isinstance(why, str) else why.message)

    async def run(self, job: Job) -> None:
        await job.permit.resume(self._cache.page, self._cache.reach)
        if not job.session.lasting:
            job.credentials.follow_browser([], self._cache.cookies)
        slots = anyio.CapacityLimiter(AT_ONCE)
        while missing := self.missing():
            async with anyio.create_task_group() as group:
                if drawn := [mark for mark in missing if self.is_drawn(mark)]:
                    group.start_soon(self._visit, job, drawn)
                for mark in missing:
                    if mark not in drawn:
                        group.start_soon(self._load, job, mark, slots)

    async def photograph(self, job: Job, marks: list[FigureMark], visit: "Visit") -> None:
        from browserfetch.browser.screenshots import photograph_figure
        from browserfetch.images.fit import fit_tile

        limits = self._options.limits
        for mark in marks:
            try:
                with job.clock.phase("capture"):
                    png = await photograph_figure(visit, mark.selector, limits.max_side)
                self._cache.images[mark.key] = await job.compute(0, fit_tile, png, limits)
            except FetchError as error:
                self.fail([mark], error)

    async def _visit(self, job: Job, marks: list[FigureMark]) -> None:
        options = self._options
        if options.render == "never":
            return self.fail(marks, "It needs the browser, which render=never rules out.")
        if options.actions:
            return self.fail(marks, "It could not be photographed after the actions.")
        use = partial(self.photograph, job, marks)
        try:
            await in_browser(job, self._cache.page, options, use, viewport=Viewport())
        except FetchError as error:
            self.fail(marks, error)
        self.fail(marks, "The page did not load again.")

    async def _load(self, job: Job, mark: FigureMark, slots: anyio.CapacityLimiter) -> None:
        try:
            async with slots:
                file = await self._download(job, mark)
                self._cache.images[mark.key] = await self._decode(job, file)
        except FetchError as error:
            self.fail([mark], error)
            if isinstance(error, PolicyDenied):
                self.blocked.append(Blocked(url=mark.url[:2000], reason=error.message))

    async def _download(self, job: Job, mark: FigureMark) -> Download:
        page = self._cache.page
        address = mark.url or self._cache.inline[mark.selector]
        if address.startswith("data:"):
            return _from_data_uri(address, page)
        file = await job.client.get(
            parse(address, page.href),
            "image",
            limit=min(MAX_FILE_BYTES, job.settings.max_bytes),
            revalidate=False,
        )
        if not file.ok:
            raise UnsupportedContent(f"The server answered {file.status}.")
        # An SVG is drawn in a tab, which is then the page's and not the image host's.
        return replace(file, url=page)

    async def _decode(self, job: Job, file: Download) -> Image | None:
        """Returns the image, or None if it is an icon."""
        from browserfetch.images.fit import fit_image

        kind, limits = sniff(file.body, file.content_type)[0], self._options.limits
        if kind == "svg":
            if _is_icon(_stated_size(file.body)):
                return None
            if self._options.render == "never":
                raise UnsupportedContent("An SVG needs the browser, which render=never rules out.")
            return await files.draw_svg(job, file, limits)
        if kind == "pdf":
            from browserfetch.images.pdf import draw_pages

            return (await job.compute(None, draw_pages, file.body, 0, 1, limits))[0][0]
        if kind != "image":
            raise UnsupportedContent("Its file is not an image. Fetch that address to read it.")
        image, _ = await job.compute(None, fit_image, file.body, limits)
        return None if _is_icon([image.width / image.scale, image.height / image.scale]) else image


def _is_icon(sides: list[float]) -> bool:
    return len(sides) == 2 and (max(sides) <= ICON_SIDE or min(sides) <= ICON_STRIP)


def _stated_size(svg: bytes) -> list[float]:
    tag = found[0] if (found := _SVG_TAG.search(svg, 0, 10_000)) else b""
    sides = _SVG_SIDE.findall(tag) or next(iter(_SVG_BOX.findall(tag)), [])
    return [*map(float, sides)]


def _from_data_uri(address: str, page: Url) -> Download:
    head, _, data = address.removeprefix("data:").partition(",")
    body = unquote_to_bytes(data.encode(errors="replace"))
    if head.lower().endswith(";base64"):
        try:
            body = base64.b64decode(body + b"==")
        except ValueError:
            raise UnsupportedContent("Its data is damaged.") from None
    return Download(page, 200, "", [("content-type", head)], body)
