"""A screenshot in a session's warm tab equals the one taken alone."""

from checks import codes, colour_of
from sites import PROSE, app

from browserfetch.browser import tab

RED, BLUE = (255, 0, 0), (0, 0, 255)
BANDS = "".join(
    f"<p style='height: 500px; background: hsl({n * 40} 80% 50%)'>{n}" for n in range(9)
)
# A window's name lasts for as long as its tab does.
COUNT = "<script>fetch('/echo?text=' + (name += 'x').length).then(r => r.text())</script>"


def pictures(shot):
    return [each.data for each in shot.images]


async def test_a_tab_serves_only_its_own_screen_and_starts_at_the_top(fetcher, site, monkeypatch):
    monkeypatch.setattr(tab, "RESPONSE_SECONDS", 30)  # A slow tab would be replaced.
    style = "<style>@media (prefers-color-scheme: dark) { body { background: #123 } }</style>"
    url = site.add("/", f"{style}<div style='width: 1500px'>{BANDS}</div>{COUNT}")
    screens = [{}, {"color_scheme": "dark"}, {"viewport": "600x400"}, {"device": "iPhone 15"}]
    async with fetcher.session() as session:
        for screen in screens:
            await session.screenshot(url, full_page=True, max_tiles=2, **screen)
        together = [await session.screenshot(url, **screen) for screen in screens]
    assert [each.path[-1] for each in site.requests("/echo")] == list("11112222")
    for screen, shot in zip(screens, together, strict=True):
        assert pictures(shot) == pictures(await fetcher.screenshot(url, **screen))


async def test_nothing_of_the_page_before_is_shown_or_blamed(fetcher, site):
    first = site.add("/first", f"<body bgcolor=red>{PROSE}<script>earlier()</script>")
    async with fetcher.session() as session:
        assert colour_of(await session.screenshot(first)) == RED
        for name in ("one", "two"):
            shot = await session.screenshot(site.add(f"/{name}", app("", f"{name}()")))
            told = " ".join(each.message for each in shot.warnings)
            assert "BLANK_IMAGE" in codes(shot) and colour_of(shot) == (255, 255, 255)
            assert f"cause: Uncaught ReferenceError: {name} is" in told and "earlier" not in told


async def test_a_page_that_only_the_browser_gets_is_asked_for_each_time(fetcher, site):
    def edit(colour):
        def serve(request):
            if not fetcher.stats().active:
                return request.reply(status=403)
            page = f"<body style='background: rgb{colour}'>{PROSE}"
            return request.reply(page, headers={"Cache-Control": "max-age=600"})

        return site.add("/", serve)

    async with fetcher.session() as session:
        for colour in (RED, BLUE):
            assert colour_of(await session.screenshot(edit(colour))) == colour
