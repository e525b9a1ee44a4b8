"""Tells an image that shows nothing."""

import io

from PIL import Image as Pillow

from browserfetch.results import Image

# One colour takes fewer bytes than this for each pixel, so most images need not be decoded.
_MOST_DENSE = 0.03
_HEADER_BYTES = 1000


def only_colour(image: Image) -> tuple[int, ...] | None:
    """For one of our own screenshots. None if it has more than one."""
    if len(image.data) > _HEADER_BYTES + image.width * image.height * _MOST_DENSE:
        return None
    with Pillow.open(io.BytesIO(image.data)) as picture:
        colours = picture.convert("RGB").getcolors(1)
    return colours[0][1] if colours else None  # type: ignore[return-value]
