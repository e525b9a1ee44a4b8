"""A URL that is an image, made into one that a model accepts."""

import base64
from dataclasses import replace

import anyio

from browserfetch.errors import NoMatch, UnsupportedContent
from browserfetch.network.download import Download
from browserfetch.options import ImageLimits, ScreenshotOptions, Viewport
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.tabs import in_browser
from browserfetch.results import Image

_SVG_CANVAS = Viewport(width=1200, height=1000)
# As an image, an SVG runs no script and loads nothing. One with no size of its own fills the width.
_SVG_PAGE = """<!doctype html><body style="margin:0">
<img src="data:image/svg+xml;base64,%s" onerror="this.remove()"
 style="display:block;max-width:100vw;max-height:100vh;min-width:32px;object-fit:contain">"""


async def from_bitmap(job: Job, download: Download, limits: ImageLimits) -> Image:
    from browserfetch.images.fit import fit_image

    image, warnings = await job.compute(None, fit_image, download.body, limits)
    job.warnings += warnings
    return image


async def from_svg(job: Job, download: Download, limits: ImageLimits) -> Image:
    from browserfetch.browser.screenshots import Capture, photograph
    from browserfetch.images.fit import fit_tile

    html = _SVG_PAGE % base64.b64encode(download.body).decode()
    page = replace(download, headers=[("content-type", "text/html")], body=html.encode())
    options = ScreenshotOptions(selector="img", timeout=max(job.deadline - anyio.current_time(), 1))
    try:
        taken = await in_browser(
            job, page, options, lambda visit: photograph(visit, options), viewport=_SVG_CANVAS
        )
    except NoMatch:
        raise UnsupportedContent("The SVG image is malformed, and cannot be drawn.") from None
    assert isinstance(taken, Capture)
    return await job.compute(0, fit_tile, taken.tiles[0][0], limits)
