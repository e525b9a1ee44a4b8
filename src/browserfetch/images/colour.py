"""Any of Pillow's pixel formats to opaque 8-bit grey or RGB."""

from typing import cast

from PIL import Image as Pillow

_LIGHT, _DARK = 208, 64
# Thin light lettering beside a dark logo is a small share of the art, and still matters.
_NOTICEABLE = 0.02


def eight_bit(picture: Pillow.Image) -> Pillow.Image:
    """L, RGB or RGBA: the modes that resample well."""
    if picture.mode.startswith(("I", "F")):
        return _stretched(picture)
    solid = "L" if picture.mode in ("1", "L") else "RGB"
    mode = "RGBA" if picture.has_transparency_data else solid
    return picture if picture.mode == mode else picture.convert(mode)


def opaque(picture: Pillow.Image) -> Pillow.Image:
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
