import pytest
from checks import fails
from sites import PROSE, app

META = "<meta name=viewport content='width=device-width'>"
FACTS = (
    "document.title = [innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0,"
    " /iPhone/.test(navigator.userAgent)].join(' ')"
)


async def test_a_phone_lays_out_a_page_by_its_viewport_tag(fetcher, site):
    shot = await fetcher.screenshot(site.add("/", META + app(script=FACTS)), device="iphone-15")
    (image,) = shot.images
    assert shot.title == "393 3 true true"
    assert image.width > 2 * 393 and image.width / image.scale == pytest.approx(393, abs=1)
    untagged = await fetcher.screenshot(site.add("/old", app(script=FACTS)), device="iPhone 15")
    assert untagged.title == "980 3 true true"
    assert all("iPhone" in each.headers["User-Agent"] for each in site.seen)


async def test_the_plain_route_poses_as_the_device_and_caches_it_apart(fetcher, site):
    url = site.add("/", PROSE)
    pages = [await fetcher.fetch(url, device=each) for each in (None, "Pixel 7", "Pixel 7")]
    assert [page.via for page in pages] == ["http"] * 3
    assert [each.headers["Sec-CH-UA-Mobile"] for each in site.seen] == ["?0", "?1"]


async def test_text_for_small_screens_is_read(fetcher, site):
    style = "<style>@media (min-width: 600px) { #small { display: none } }</style>"
    url = site.add("/", f"{META}{style}{PROSE}<p id=small>Tap a tool to see its shelf.")
    assert "Tap a tool" in (await fetcher.fetch(url, device="iPhone 15")).content


async def test_a_warm_tab_is_never_of_another_device(fetcher, site):
    url = site.add("/", META + app(script=FACTS))
    async with fetcher.session() as session:
        pages = [await session.fetch(url, device=d, fresh=True) for d in (None, "iPhone 15", None)]
    assert [page.title.split()[0] for page in pages] == ["1280", "393", "1280"]


async def test_an_unknown_name_gets_the_nearest(fetcher, site):
    with fails("INVALID_OPTION", "iPhone 15"):
        await fetcher.fetch(site.url, device="ifone 15")
