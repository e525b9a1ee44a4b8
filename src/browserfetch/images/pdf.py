"""The pages of a PDF as images."""

from contextlib import closing
from typing import Any

from browserfetch.errors import InvalidOption
from browserfetch.images.fit import fit_picture, fitted, with_long_side
from browserfetch.options import ImageLimits
from browserfetch.readers.pdf.pages import opened
from browserfetch.results import Image

# 216 dots an inch: more only costs tokens.
MAX_ZOOM = 3
MAX_PAGE_SIDE = 6_000


def draw_pages(data: bytes, start: int, count: int, limits: ImageLimits) -> tuple[list[Image], int]:
    """Up to `count` pages from `start`, which counts from 0, and the number of pages in all."""
    with opened(data) as pdf:
        total = len(pdf)
        if not 0 <= start < total:
            raise InvalidOption(
                f"The PDF has {total} page{'s' * (total != 1)}. Use 0 to {total - 1} as "
                f"start_tile, or 1 to {total} after #page=."
            )
        return [_draw(pdf, at, limits) for at in range(start, min(start + count, total))], total


def _draw(pdf: Any, index: int, limits: ImageLimits) -> Image:
    """As large as the limits allow. `scale` is pixels for each point."""
    with closing(pdf[index]) as page:
        points = page.get_size()
        side = max(1, round(min(max(points) * MAX_ZOOM, MAX_PAGE_SIDE)))
        # PDFium rounds each side up, and one pixel too many would mean resampling the text.
        pixels = fitted(with_long_side(points, side), limits)
        zoom = min((count - 0.01) / length for count, length in zip(pixels, points, strict=True))
        with closing(page.render(scale=zoom)) as bitmap:
            return fit_picture(bitmap.to_pil(), limits, scale=zoom)
