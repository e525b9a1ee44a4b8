"""Makes an image acceptable to every provider, changing it only when it is not."""

import io
import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import cast

from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from browserfetch.errors import FetchError, TooLarge, UnsupportedContent
from browserfetch.options import ImageLimits
from browserfetch.results import Image, PageWarning

MAX_PIXELS = 110_000_000
# Pillow knows dozens more, and one of them runs Ghostscript.
DECODERS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO")

# GIF is missing because Gemini refuses it. MPO is a camera's JPEG with a preview attached.
_ACCEPTED = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp"}
_PLAIN_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
# A PNG with more bytes than this for each pixel is a photograph, which JPEG suits better.
_PHOTO_DENSITY = 0.75
# The long side in pixels. Text as a screen shows it is read far better at twice the size.
_SMALL_FOR_OCR, _LARGEST_FOR_OCR = 1_800, 8_000

_LIGHT, _DARK = 208, 64
# Thin light lettering beside a dark logo is a small share of the art, and still matters.
_NOTICEABLE = 0.02

# One colour takes fewer bytes than this for each pixel, so most images need not be decoded.
_MOST_DENSE = 0.03
_HEADER_BYTES = 1000

PATCH = 28

Size = tuple[int, int]


def fit_image(data: bytes, limits: ImageLimits) -> tuple[Image, list[PageWarning]]:
    """A downloaded image: the same bytes if they will do, else converted and resized."""
    with warnings.catch_warnings(action="ignore"), _opened(data) as picture:
        frames = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        side = max(picture.size)
        untouched = frames == 1 and _acceptable(picture, data, limits)
        if not untouched:
            picture.draft(None, fitted(picture.size, limits))  # A JPEG can decode at a fraction.
        picture.load()
        if untouched and picture.getexif().get(ExifTags.Base.Orientation) not in range(2, 9):
            return _as_it_is(picture, data), []
        ImageOps.exif_transpose(picture, in_place=True)
        image = fit_picture(picture, limits, scale=max(picture.size) / side)
    message = f"The image has {frames} frames or pages, and only the first is shown."
    return image, [PageWarning(code="TRUNCATED", message=message)] if frames > 1 else []


@contextmanager
def grey_frames(data: bytes) -> Iterator[tuple[int, Callable[[int], Pillow.Image]]]:
    """For OCR: how many pages an image has, and a way to get each, upright and of a fit size."""
    with warnings.catch_warnings(action="ignore"), _opened(data) as picture:

        def frame(index: int) -> Pillow.Image:
            picture.seek(index)
            if picture.width * picture.height > MAX_PIXELS:
                raise Pillow.DecompressionBombError
            grey = _opaque(_eight_bit(ImageOps.exif_transpose(picture))).convert("L")
            side = max(grey.size)
            side = min(2 * side if side < _SMALL_FOR_OCR else side, _LARGEST_FOR_OCR)
            return grey.resize(with_long_side(grey.size, side), Pillow.Resampling.LANCZOS)

        yield getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1, frame


def fit_tile(data: bytes, limits: ImageLimits, top: int = 0, width: float = 0) -> Image:
    """A screenshot of so many CSS pixels in `width`. Only its header is read if it fits."""
    with _opened(data) as picture:
        scale = picture.width / width if width and abs(picture.width - width) > 1 else 1.0
        if _acceptable(picture, data, limits):
            return _as_it_is(picture, data, top).model_copy(update={"scale": scale})
        return fit_picture(picture, limits, scale=scale, top=top)


def fit_picture(
    picture: Pillow.Image, limits: ImageLimits, *, scale: float = 1.0, top: int = 0
) -> Image:
    """Encode pixels within the limits. `scale` is what has been applied to them already."""
    source = _eight_bit(picture)
    size = fitted(source.size, limits)
    while True:
        shown = _opaque(source.resize(size, Pillow.Resampling.LANCZOS, reducing_gap=3))
        shown.info.clear()
        for media_type, data in _encodings(shown):
            if len(data) <= limits.max_bytes:
                return Image(
                    data=data,
                    media_type=media_type,
                    width=size[0],
                    height=size[1],
                    scale=scale * max(size) / max(source.size),
                    top=top,
                )
        size = with_long_side(source.size, max(size) * 3 // 4)


def _encodings(picture: Pillow.Image) -> Iterator[tuple[str, bytes]]:
    """From the most faithful to the smallest."""
    png = _saved(picture, "PNG")
    if len(png) <= max(50_000, picture.width * picture.height * _PHOTO_DENSITY):
        yield "image/png", png
    for quality in (90, 75, 60):
        yield "image/jpeg", _saved(picture, "JPEG", quality=quality)


def _saved(picture: Pillow.Image, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def _acceptable(picture: Pillow.Image, data: bytes, limits: ImageLimits) -> bool:
    return (
        picture.format in _ACCEPTED
        and picture.mode in _PLAIN_MODES
        and len(data) <= limits.max_bytes
        and fits(picture.size, limits)
    )


def _as_it_is(picture: Pillow.Image, data: bytes, top: int = 0) -> Image:
    media_type = _ACCEPTED[picture.format or ""]
    return Image(
        data=data, media_type=media_type, width=picture.width, height=picture.height, top=top
    )


@contextmanager
def _opened(data: bytes) -> Iterator[Pillow.Image]:
    """The one place where Pillow's failures become ours."""
    try:
        with Pillow.open(io.BytesIO(data), formats=DECODERS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Pillow.DecompressionBombError
            yield picture
    except (Pillow.DecompressionBombError, MemoryError) as error:
        raise TooLarge(
            f"The image is too large to decode; the limit is {MAX_PIXELS // 10**6} million pixels. "
            "Look for a smaller version of it."
        ) from error
    except FetchError:
        raise
    except Exception as error:  # Decoders raise a dozen unrelated types on damaged input.
        raise UnsupportedContent(
            f"The image is damaged, cut short, or not one of {', '.join(DECODERS)}. "
            "Check that the URL opens in a browser."
        ) from error


def _eight_bit(picture: Pillow.Image) -> Pillow.Image:
    """L, RGB or RGBA: the modes that resample well."""
    if picture.mode.startswith(("I", "F")):
        return _stretched(picture)
    solid = "L" if picture.mode in ("1", "L") else "RGB"
    mode = "RGBA" if picture.has_transparency_data else solid
    return picture if picture.mode == mode else picture.convert(mode)


def _opaque(picture: Pillow.Image) -> Pillow.Image:
    """Put transparent art on a backdrop that it stands out from."""
    if picture.mode != "RGBA":
        return picture
    alpha = picture.getchannel("A")
    shades = picture.convert("L").histogram(alpha.point(lambda value: 255 * (value > 32)))
    enough = sum(shades) * _NOTICEABLE
    light, dark = sum(shades[_LIGHT:]) > enough, sum(shades[:_DARK]) > enough
    shade = 255 if not light else 144 if dark else 32
    backdrop = Pillow.new("RGB", picture.size, (shade, shade, shade))
    backdrop.paste(picture, mask=alpha)
    return backdrop


def _stretched(picture: Pillow.Image) -> Pillow.Image:
    """Pillow clips deep samples at 255, which turns most such images white."""
    deep = picture if picture.mode == "F" else picture.convert("I").convert("F")
    low, high = cast(tuple[float, float], deep.getextrema())
    low = min(low, 0)
    gain = 255 / (high - low) if high > low else 0
    return deep.point(lambda value: value * gain - low * gain).convert("L")


def only_colour(image: Image) -> tuple[int, ...] | None:
    """Of one of our own screenshots, if it is blank."""
    if len(image.data) > _HEADER_BYTES + image.width * image.height * _MOST_DENSE:
        return None
    with Pillow.open(io.BytesIO(image.data)) as picture:
        colours = picture.convert("RGB").getcolors(1)
    return colours[0][1] if colours else None  # type: ignore[return-value]


def fits(size: Size, limits: ImageLimits) -> bool:
    patches = ceil(size[0] / PATCH) * ceil(size[1] / PATCH)
    return max(size) <= limits.max_side and patches <= limits.max_patches


def with_long_side(size: tuple[float, float], side: int) -> Size:
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def fitted(size: Size, limits: ImageLimits) -> Size:
    """The largest size of the same shape within the limits; never an enlargement."""
    sides = range(1, min(max(size), limits.max_side) + 1)
    side = bisect_left(sides, True, key=lambda each: not fits(with_long_side(size, each), limits))
    return with_long_side(size, side)


def largest_height(width: int, limits: ImageLimits) -> int:
    """The tallest tile of this width that is scaled no more than its width alone forces."""
    shown = min(width, limits.max_side, limits.max_patches * PATCH)
    height = min(limits.max_side, limits.max_patches // ceil(shown / PATCH) * PATCH)
    return height * width // shown
