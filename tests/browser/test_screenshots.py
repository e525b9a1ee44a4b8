import io
import math

import pytest
from checks import codes, fails
from PIL import Image
from sites import app, png

from browserfetch import Screenshot

BAND = 200
COLOURS = [(12 * n, 240 - 12 * n, 100) for n in range(16)]
BANDS = "".join(
    f"<div class=band style='height:{BAND}px;background:rgb{each}'></div>" for each in COLOURS
)
START = "<!doctype html><title>Bands</title><body style='margin:0'>"
RED = (255, 0, 0)


def picture(image):
    return Image.open(io.BytesIO(image.data)).convert("RGB")


def column(image):
    opened = picture(image)
    return [opened.getpixel((opened.width // 2, y)) for y in range(opened.height)]


PAGES = {
    "plain": BANDS,
    "fixed bars": "<div style='position:fixed;inset:0 0 auto;height:150px;background:#fff'></div>"
    "<div style='position:fixed;inset:auto 0 0;height:150px;background:#fff'></div>"
    f"<div style='height:150px'></div>{BANDS}",
    "sticky header": f"<div style='position:sticky;top:0;height:300px;background:#fff'></div>{BANDS}",
    "inner scroller": f"<main style='position:fixed;inset:100px 0 0;overflow:auto'>{BANDS}</main>",
    "frame": "<iframe src=/bands style='position:fixed;border:0;width:100%;height:100%'></iframe>",
    "lazy images": "".join(
        f"<img loading=lazy src='/{n}.png?delay=0.1' style='display:block;width:100%;height:{BAND}px'>"
        for n in range(len(COLOURS))
    ),
    "consent": f"<body style='overflow:hidden'>{BANDS}<div style='position:fixed;inset:0;background:#0008'></div>"
    "<div style='position:fixed;inset:20%;background:#fff'>We use cookies. <button>Accept</button></div>",
}


@pytest.mark.parametrize("name", PAGES)
async def test_tiles_show_the_whole_page_legibly(fetcher, site, name):
    site.add("/bands", START + BANDS)
    for n, colour in enumerate(COLOURS):
        site.add(f"/{n}.png", png(colour), "image/png")
    shot = await fetcher.screenshot(site.add("/", START + PAGES[name]), full_page=True)
    rows = [pixel for image in shot.images for pixel in column(image)]
    assert [each for each in COLOURS if rows.count(each) < BAND] == []
    assert shot.next_tile is None and shot.page_height >= BAND * len(COLOURS)
    for image in shot.images:
        assert image.scale == 1 and picture(image).size == (image.width, image.height)
        assert math.ceil(image.width / 28) * math.ceil(image.height / 28) <= 1568


async def test_tiles_overlap_and_go_on_from_next_tile(fetcher, site):
    first = await fetcher.screenshot(site.add("/", START + BANDS), full_page=True, max_tiles=3)
    assert (len(first.images), first.next_tile, first.total_tiles, first.title) == (
        3,
        3,
        4,
        "Bands",
    )
    rest = await fetcher.screenshot(site.url, full_page=True, start_tile=first.next_tile)
    assert [each.top for each in first.images + rest.images] == [0, 832, 1664, 3200 - 896]
    assert rest.next_tile is None
    assert Screenshot.model_validate_json(rest.model_dump_json()) == rest
    with fails("INVALID_OPTION", "last tile is 3"):
        await fetcher.screenshot(site.url, full_page=True, start_tile=4)


async def test_the_viewport_its_scheme_and_the_limits_can_be_set(fetcher, site):
    url = site.add(
        "/", "<style>@media (prefers-color-scheme: dark) { html { background: red } }</style><p>Hi"
    )
    shot = await fetcher.screenshot(
        url, viewport="400x300", color_scheme="dark", limits={"max_side": 200}
    )
    (image,) = shot.images
    assert (image.width, image.height, image.scale, shot.next_tile) == (200, 150, 0.5, None)
    assert column(image)[-1] == RED


async def test_an_element_is_cut_out_and_tiled_if_tall(fetcher, site):
    html = f"{START}{BANDS}<p id=box style='margin:30px;width:300px;height:120px;background:red'></p><div id=all>{BANDS}</div>"
    (image,) = (await fetcher.screenshot(site.add("/", html), selector="#box")).images
    assert picture(image).getcolors() == [(300 * 120, RED)]
    tall = await fetcher.screenshot(site.url, selector="#all", exclude="#all .band:first-child")
    assert {pixel for each in tall.images for pixel in column(each)} == set(COLOURS[1:])
    with fails("NO_MATCH"):
        await fetcher.screenshot(site.url, selector="#none")


async def test_a_page_that_is_cut_at_the_side_says_so(fetcher, site):
    shot = await fetcher.screenshot(
        site.add("/", "<p style='width:3000px'>Wide</p>"), full_page=True
    )
    assert codes(shot) == ["TRUNCATED"]


async def test_error_statuses_are_judged_as_for_a_read(fetcher, site):
    with fails("HTTP_STATUS"):
        await fetcher.screenshot(site.add("/gone", "<h1>Not found</h1>", status=404))
    assert codes(await fetcher.screenshot(site.add("/app", app(), status=404))) == ["ERROR_STATUS"]


async def test_text_is_drawn_as_text_and_an_image_is_returned_as_it_is(fetcher, site):
    text = site.add("/text", "<body style='background:red'>", "text/plain")
    assert RED not in column((await fetcher.screenshot(text)).images[0])
    assert (await fetcher.screenshot(site.add("/png", png(RED), "image/png"))).images[
        0
    ].data == png(RED)


async def test_an_svg_is_drawn_by_the_browser_and_loads_nothing(fetcher, site):
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100"><rect width="200" height="100" fill="red"/>
    <script>fetch("{site.url}/ran")</script><image href="{site.url}/loaded"/></svg>"""
    (image,) = (await fetcher.fetch(site.add("/", svg, "image/svg+xml"))).images
    assert picture(image).getcolors() == [(200 * 100, RED)] and len(site.seen) == 1
    with fails("UNSUPPORTED_CONTENT"):
        await fetcher.fetch(site.add("/broken", "<svg", "image/svg+xml"))


async def test_a_page_that_may_not_run_scripts_is_photographed(fetcher, site):
    url = site.add("/", START + BANDS, headers={"Content-Security-Policy": "sandbox"})
    shot = await fetcher.screenshot(url, full_page=True)
    assert {pixel for each in shot.images for pixel in column(each)} == set(COLOURS)
    assert codes(shot) == []
