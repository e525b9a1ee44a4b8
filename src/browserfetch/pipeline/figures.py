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

from browserfetch.document.figures import Place, places_in
from browserfetch.document.model import Document
from browserfetch.errors import FetchError, Internal, PolicyDenied, UnsupportedContent
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions, Viewport
from browserfetch.pipeline import pictures
from browserfetch.pipeline.job import Call, Job
from browserfetch.pipeline.tabs import in_browser
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.sniff import sniff
from browserfetch.results import Blocked, Figure, Image, Page, PageWarning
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

_ACCEPT = "image/png,image/jpeg,image/webp,image/svg+xml,image/*;q=0.8,*/*;q=0.5"
_SVG_TAG = re.compile(rb"<svg\b[^<>]{0,2000}")
_SVG_SIDE = re.compile(rb"""\s(?:width|height)=["'](\d{1,6})(?:\.\d+)?(?:px)?["']""")
_SVG_BOX = re.compile(rb"""\sviewBox=["']0 0 (\d{1,6}) (\d{1,6})["']""")
_IN_PDF = "The figures of a PDF are not returned. A screenshot shows its pages."


async def with_figures(call: Call[FetchOptions], cache: FigureCache, page: Page) -> Page:
    places = places_in(page.content) if cache.is_markdown else []
    collector = _Collector(call.options, cache, places[:MAX_TRIED])
    if collector.missing():
        with call.clock.last_steps():
            deadline = anyio.current_effective_deadline() - RESERVE_SECONDS
        try:
            await call.once(Attempt(deadline), collector.run)
        except FetchError as error:
            collector.fail(collector.missing(), error)

    figures: list[Figure] = []
    said, left_out = [], 0
    for place in places:
        if image := cache.images.get(place.key):
            if len(figures) < MAX_FIGURES:
                names = {"label": place.label, "selector": place.selector, "url": place.url}
                figures.append(Figure.model_validate(dict(image) | names))
                continue
        elif place.key in cache.images:
            continue
        if place.key in collector.failures:
            said.append(f"The figure {place.key[:150]} is missing: {collector.failures[place.key]}")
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
    from browserfetch.browser.figures import collect_cookies

    cache = FigureCache(visit.url, inline=document.inline_images)
    collector = _Collector(options, cache, places_in(document.content)[:MAX_TRIED])
    drawn = [place for place in collector.places if collector.is_drawn(place)]
    with anyio.CancelScope(deadline=visit.last_call):
        if not job.session.lasting:  # Image files may need the cookies that the page was given.
            await collect_cookies(visit)
        await collector.photograph(job, drawn[:MAX_FIGURES], visit)
    return cache.images


class _Collector:
    def __init__(self, options: FetchOptions, cache: FigureCache, places: list[Place]) -> None:
        self.places = places
        self.failures: dict[str, str] = {}
        self.blocked: list[Blocked] = []
        self._options, self._cache = options, cache

    def missing(self) -> list[Place]:
        """The figures that must still be obtained to reach MAX_FIGURES."""
        images = self._cache.images
        hopeful = [
            place
            for place in self.places
            if images.get(place.key, True) and place.key not in self.failures
        ]
        return [place for place in hopeful[:MAX_FIGURES] if place.key not in images]

    def is_drawn(self, place: Place) -> bool:
        return not place.url and place.selector not in self._cache.inline

    def fail(self, places: list[Place], why: FetchError | str) -> None:
        if isinstance(why, Internal):  # Our own fault is no fact about the figure.
            raise why
        for place in places:
            if place.key not in self._cache.images:
                self.failures.setdefault(place.key, why if isinstance(why, str) else why.message)

    async def run(self, job: Job) -> None:
        await job.permit.resume(self._cache.page, self._cache.reach)
        if not job.session.lasting:
            job.credentials.follow_browser([], self._cache.cookies)
        slots = anyio.CapacityLimiter(AT_ONCE)
        while missing := self.missing():
            async with anyio.create_task_group() as group:
                if drawn := [place for place in missing if self.is_drawn(place)]:
                    group.start_soon(self._visit, job, drawn)
                for place in missing:
                    if place not in drawn:
                        group.start_soon(self._load, job, place, slots)

    async def photograph(self, job: Job, places: list[Place], visit: "Visit") -> None:
        from browserfetch.browser.figures import photograph_figure
        from browserfetch.images.fit import fit_tile

        limits = self._options.limits
        for place in places:
            try:
                with job.clock.phase("capture"):
                    png = await photograph_figure(visit, place.selector, limits.max_side)
                self._cache.images[place.key] = await job.compute(0, fit_tile, png, limits)
            except FetchError as error:
                self.fail([place], error)

    async def _visit(self, job: Job, places: list[Place]) -> None:
        options = self._options
        if options.render == "never":
            return self.fail(places, "It needs the browser, which render=never rules out.")
        if options.actions:
            return self.fail(places, "It could not be photographed after the actions.")
        use = partial(self.photograph, job, places)
        try:
            await in_browser(job, self._cache.page, options, use, viewport=Viewport())
        except FetchError as error:
            self.fail(places, error)
        self.fail(places, "The page did not load again.")

    async def _load(self, job: Job, place: Place, slots: anyio.CapacityLimiter) -> None:
        try:
            async with slots:
                file = await self._download(job, place)
                self._cache.images[place.key] = await self._decode(job, file)
        except FetchError as error:
            self.fail([place], error)
            if isinstance(error, PolicyDenied):
                self.blocked.append(Blocked(url=place.url[:2000], reason=error.message))

    async def _download(self, job: Job, place: Place) -> Download:
        page = self._cache.page
        address = place.url or self._cache.inline[place.selector]
        if address.startswith("data:"):
            return _from_data_uri(address, page)
        file = await job.client.get(
            parse(address, page.href),
            accept=_ACCEPT,
            limit=min(MAX_FILE_BYTES, job.settings.max_bytes),
            revalidate=False,
            headers={"referer": f"{page.origin}/"},  # Some hosts serve only their own pages.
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
            return await pictures.from_svg(job, file, limits)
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
