import io
import random
import struct
import zlib
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow
from PIL import ImageChops, ImageStat

from browserfetch.errors import FetchError, TooLarge, UnsupportedContent
from browserfetch.images.fit import fit_image, fit_tile, fits, fitted, largest_height
from browserfetch.options import ImageLimits

LIMITS = ImageLimits()
DATA = Path(find_spec("skimage").origin).parent / "data"


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def pixels(image):
    picture = Pillow.open(io.BytesIO(image.data))
    assert (picture.size, picture.get_format_mimetype()) == (
        (image.width, image.height),
        image.media_type,
    )
    return picture.convert("RGB")


def distance(one, other):
    return max(ImageStat.Stat(ImageChops.difference(one, other.resize(one.size))).mean)


@pytest.fixture(scope="module")
def cat():
    return Pillow.open(io.BytesIO((DATA / "chelsea.png").read_bytes())).convert("RGB")


@pytest.mark.parametrize("name", ["rocket.jpg", "chessboard_RGB.png", "logo.png"])
def test_an_image_that_fits_is_untouched(name):
    data = (DATA / name).read_bytes()
    image, warnings = fit_image(data, LIMITS)
    assert (image.data, image.scale, warnings) == (data, 1, [])
    pixels(image)


def test_a_large_photograph_is_scaled_to_the_patch_limit():
    data = (DATA / "retina.jpg").read_bytes()
    image, _ = fit_image(data, LIMITS)
    assert (image.width, image.height, image.scale) == (1092, 1092, pytest.approx(1092 / 1411))
    assert distance(pixels(image), Pillow.open(io.BytesIO(data))) < 3


def test_scale_counts_a_reduced_jpeg_decode(cat):
    image, _ = fit_image(saved(cat.resize((4000, 2000)), "JPEG"), ImageLimits(max_side=400))
    assert (image.width, image.height, image.scale) == (400, 200, pytest.approx(0.1))


def test_a_wide_bmp_is_converted_and_scaled(cat):
    image, _ = fit_image(saved(cat.resize((2100, 700)), "BMP"), LIMITS)
    assert (image.width, image.height, image.scale) == (1568, 523, pytest.approx(1568 / 2100))
    assert distance(cat, pixels(image)) < 3


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("TIFF", "RGB"),
        ("TIFF", "CMYK"),
        ("JPEG", "CMYK"),
        ("AVIF", "RGB"),
        ("GIF", "P"),
        ("ICO", "RGBA"),
    ],
)
def test_other_formats_keep_their_picture(cat, kind, mode):
    source = cat.resize((256, 256))
    data = saved(source.quantize() if mode == "P" else source.convert(mode), kind)
    image, warnings = fit_image(data, LIMITS)
    assert Pillow.open(io.BytesIO(image.data)).mode == "RGB"
    assert image.media_type in ("image/png", "image/jpeg")
    assert distance(source, pixels(image)) < 6
    assert not warnings


@pytest.mark.parametrize(("kind", "mode"), [("PNG", "I;16"), ("TIFF", "I;16B"), ("TIFF", "F")])
def test_deep_samples_are_not_clipped(kind, mode):
    ramp = Pillow.linear_gradient("L")
    deep = ramp.convert("I").point(lambda value: value * 257).convert(mode)
    assert distance(ramp.convert("RGB"), pixels(fit_image(saved(deep, kind), LIMITS)[0])) < 1


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF"])
def test_only_the_first_frame_is_shown_and_that_is_said(kind):
    red, blue = (Pillow.new("RGB", (40, 40), colour) for colour in ("red", "blue"))
    image, [warning] = fit_image(saved(red, kind, save_all=True, append_images=[blue]), LIMITS)
    assert distance(red, pixels(image)) < 5
    assert (warning.code, "2 frames" in warning.message) == ("TRUNCATED", True)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_rotation_is_applied(cat, kind):
    exif = Pillow.Exif()
    exif[0x0112] = 6
    image, _ = fit_image(saved(cat.rotate(90, expand=True), kind, exif=exif), LIMITS)
    assert (image.width, image.height, image.scale) == (*cat.size, 1)
    assert distance(cat, pixels(image)) < 6


@pytest.mark.parametrize("inks", [["black"], ["white"], ["black", "white"]])
def test_art_on_a_transparent_ground_stays_visible(inks):
    art = Pillow.new("RGBA", (90, 30))
    for place, ink in enumerate(inks):
        art.paste(ink, (place * 30, 0, place * 30 + 20, 20))
    shown = pixels(fit_image(saved(art, "TIFF"), LIMITS)[0]).convert("L")
    for place in range(len(inks)):
        assert abs(shown.getpixel((place * 30 + 5, 5)) - shown.getpixel((85, 25))) > 100


def test_noise_is_brought_under_the_byte_limit():
    noise = Pillow.frombytes("RGB", (600, 600), random.Random(0).randbytes(600 * 600 * 3))
    image, _ = fit_image(saved(noise, "PNG"), ImageLimits(max_bytes=10_000))
    assert len(image.data) <= 10_000
    assert image.scale == pixels(image).width / 600


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_pixel_bomb_is_refused_from_its_header(side):
    png = saved(Pillow.new("1", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(TooLarge, match="110 million pixels"):
        fit_image(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:], LIMITS)


def test_broken_files_and_unlisted_formats_are_refused(cat):
    cut = [saved(cat, kind)[:3000] for kind in ("PNG", "JPEG", "WEBP", "BMP")]
    for data in (b"", b"<html>", saved(cat, "EPS"), saved(cat, "PCX"), *cut):
        with pytest.raises(UnsupportedContent):
            fit_image(data, LIMITS)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO"])
def test_damage_gives_an_image_or_a_typed_error(cat, kind):
    chance, whole = random.Random(kind), saved(cat.resize((32, 32)), kind)
    for _ in range(25):
        data = bytearray(whole)
        data[chance.randrange(min(200, len(data)))] = chance.randrange(256)
        try:
            image, _ = fit_image(bytes(data), LIMITS)
        except FetchError:
            continue
        assert fits(pixels(image).size, LIMITS)


def test_a_tile_that_fits_is_not_decoded():
    header_only = saved(Pillow.new("RGB", (1280, 896)), "PNG")[:100]
    tile = fit_tile(header_only, LIMITS, top=800)
    assert (tile.data, tile.width, tile.height, tile.top) == (header_only, 1280, 896, 800)


def test_a_wide_tile_is_scaled():
    tile = fit_tile(saved(Pillow.new("RGB", (3136, 800)), "PNG"), LIMITS, top=5)
    assert (pixels(tile).size, tile.scale, tile.top) == ((1568, 400), 0.5, 5)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 5000), st.integers(64, 4000), st.integers(16, 4000))
def test_the_tallest_tile_costs_no_width(width, max_side, max_patches):
    limits = ImageLimits(max_side=max_side, max_patches=max_patches)
    height = largest_height(width, limits)
    size = fitted((width, height), limits)
    assert fits(size, limits)
    assert size[0] >= fitted((width, 1), limits)[0] - 1
    if size == (width, height):
        assert not fits((width, height + 1), limits)
