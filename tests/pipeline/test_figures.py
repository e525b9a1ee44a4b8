"""Figures from end to end. Each has a colour of its own, by which its image is known."""

import base64
import io
import re

import pytest
from mcp import Client
from PIL import Image as Pillow
from sites import PROSE, png

from browserfetch import Fetcher, Image, InvalidOption, Page, Screenshot, Toolset
from browserfetch.agents.mcp_server import build_server
from browserfetch.document.links import figures_in
from browserfetch.pipeline.figures import MAX_FIGURES
from browserfetch.results import document_of

RED, GREEN, BLUE, GOLD = (200, 0, 0), (0, 150, 0), (0, 0, 200), (220, 180, 0)


def svg(colour, width=300, height=200):
    return (
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}'>"
        f"<rect width='{width}' height='{height}' fill='rgb{colour}'/></svg>"
    )


def paint(element, colour):
    return (
        f"{{const c = {element}.getContext('2d'); c.fillStyle = 'rgb{colour}';"
        "c.fillRect(0, 0, 9999, 9999)}"
    )


def colour_of(data):
    """That of the whole image, but for its edges."""
    picture = Pillow.open(io.BytesIO(data)).convert("RGB")
    ((_, colour),) = picture.crop((2, 2, picture.width - 2, picture.height - 2)).getcolors()
    return colour


def colours(page):
    return [colour_of(each.data) for each in page.figures]


def missing(page):
    return " ".join(each.message for each in page.warnings if each.code == "FIGURE_MISSING")


def report(site):
    site.add("/tree.svg", svg(BLUE), "image/svg+xml")
    site.add("/photo.png", png(GOLD), "image/png")
    site.add("/icon.png", png(RED, (16, 16)), "image/png")
    return site.add(
        "/",
        f"""<!doctype html><title>Report</title><main><h1>Report</h1>{PROSE}
        <div><canvas aria-label=Sales></canvas></div><p>First <img src=icon.png alt=new>.</p>
        <figure>{svg(GREEN)}<figcaption>Latency</figcaption></figure><p>Second.</p>
        <object data=tree.svg title=Tree></object><p>Third.</p>
        <img src=photo.png alt=Photo><p>Last.</p></main>
        <script>{paint("document.querySelector('canvas')", RED)}</script>""",
    )


async def test_one_mcp_call_gives_the_text_and_four_images_in_order(fetcher, site):
    async with Client(build_server(fetcher)) as client:
        result = await client.call_tool("fetch", {"url": report(site), "figures": True})
    texts, images = result.content[::2], result.content[1::2]
    assert [colour_of(base64.b64decode(each.data)) for each in images] == [RED, GREEN, BLUE, GOLD]
    for block, word in zip(texts, ["Sales", "First", "Second", "Third", "Last"], strict=True):
        assert re.search(rf"<(untrusted-\w+)>.*{word}.*</\1>", block.text, re.S)
    assert "Warnings" not in texts[0].text


async def test_both_routes_give_the_same_marks_and_screenshot_takes_them(fetcher, site):
    url = report(site)
    sent = await fetcher.fetch(url)
    assert (sent.via, sent.figures) == ("http", [])
    assert (await fetcher.fetch(url, render="always")).content == sent.content
    selectors = [e.selector for e in figures_in(document_of(sent).layout) if e.selector]
    shots = [await fetcher.screenshot(url, selector=each) for each in selectors]
    assert [colour_of(shot.images[0].data) for shot in shots] == [RED, GREEN, BLUE]


async def test_awkward_figures_are_whole_and_as_the_actions_left_them(fetcher, site):
    site.add("/frame", f"<body style=margin:0>{svg(GOLD)}")
    url = site.add(
        "/",
        f"""<!doctype html><main><h1>Board</h1>{PROSE}<button id=go>Draw</button>
        <div style='position:fixed;inset:40% 0;background:#000;pointer-events:none'></div>
        <canvas id=tall height=2500></canvas>
        <div style='overflow:auto;width:400px'>{svg(GREEN, 1500, 200)}</div>
        <x-plot></x-plot><iframe src=/frame width=300 height=200 frameborder=0 scrolling=no></iframe>
        </main><script>
        go.onclick = () => {{ fetch('/clicked'); {paint("tall", RED)} }};
        document.querySelector('x-plot').attachShadow({{mode: 'open'}}).innerHTML = `{svg(BLUE)}`;
        </script>""",
    )
    site.add("/clicked")
    page = await fetcher.fetch(
        url, figures=True, actions=[{"type": "click", "selector": "#go"}], timeout=90
    )
    assert colours(page) == [RED, GREEN, BLUE, GOLD]
    assert [round(each.height / each.width, 1) for each in page.figures[:2]] == [8.3, 0.1]
    assert len(site.requests("/clicked")) == 1


async def test_images_of_a_static_page_need_no_browser_and_are_kept(policy, site):
    def with_cookie(request):
        allowed = "seen=1" in request.headers.get("Cookie", "")
        request.reply(png(RED, (3000, 2000)), "image/png", 200 if allowed else 403)

    site.add("/big.png", with_cookie)
    inline = base64.b64encode(png(BLUE, (600, 400))).decode()
    html = (
        f"<main>{PROSE}<a href=/x><img src=big.png></a><img src='data:image/png;base64,{inline}'>"
    )
    url = site.add("/", html, headers={"Set-Cookie": "seen=1"})
    options = {"figures": True, "links": "text", "limits": {"max_side": 300}}
    async with Fetcher(policy) as fetcher:
        await fetcher.fetch(url, max_length=50, **options)
        before = fetcher.stats().cache_bytes
        await fetcher.fetch(url, **options)
        page = await fetcher.fetch(url, **options)
        stats = fetcher.stats()
    assert colours(page) == [RED, BLUE]
    assert [each.width for each in page.figures] == [300, 300]
    assert (stats.launches, len(site.requests("/big.png"))) == (0, 1)
    assert stats.cache_bytes >= before + sum(len(each.data) for each in page.figures)
    assert Page.model_validate_json(page.model_dump_json()) == page


async def test_the_limit_is_for_each_piece_and_is_said(fetcher, site):
    count = MAX_FIGURES + 3
    for number in range(count):
        site.add(f"/{number}.png", png((number, 0, 0)), "image/png")
    parts = (f"<h2>Step {n}</h2><p>Do this.</p><img src={n}.png><p>Done.</p>" for n in range(count))
    url = site.add("/", f"<main><h1>Steps</h1>{PROSE}{''.join(parts)}</main>")
    page = await fetcher.fetch(url, figures=True)
    assert colours(page) == [(number, 0, 0) for number in range(MAX_FIGURES)]
    assert "3 later figures" in missing(page)
    last = await fetcher.fetch(url, figures=True, section=f"Step {count - 1}")
    assert (colours(last), missing(last)) == ([(count - 1, 0, 0)], "")
    assert [each["type"] for each in last.blocks("anthropic")] == ["text", "image", "text"]


async def test_a_figure_that_fails_is_named_and_the_rest_stay(fetcher, site, refused_site):
    refused = refused_site.add("/a.png", png(RED), "image/png")
    site.add("/bad.png", png(RED)[:60], "image/png")
    site.add("/good.png", png(GREEN), "image/png")
    sources = [refused, f"/redirect?to={refused}", "gone.png", "bad.png", "good.png"]
    images = "".join(f"<img src='{each}'>" for each in sources)
    url = site.add("/", f"<main>{PROSE}{images}<canvas id=c></canvas></main>")
    page = await fetcher.fetch(url, figures=True, render="never")
    assert colours(page) == [GREEN]
    assert len(page.warnings) == 5
    assert all(cause in missing(page) for cause in ("404", "damaged", "render=never"))
    assert (len(page.blocked), refused_site.connections) == (2, 0)


async def test_an_image_that_never_comes_costs_only_itself(fetcher, site, clock):
    url = site.add("/", f"<main>{PROSE}<img src='/slow.png?delay=100'></main>")
    await fetcher.fetch(url, figures=True, max_length=20)
    call = fetcher.fetch(url, figures=True, timeout=8)
    page = await clock.run_out(call, 8, once=lambda: site.requests("/slow.png"), left=0.3)
    assert "chisel" in page.content
    assert "ran out" in missing(page)


async def test_the_page_does_not_speak_as_the_user_in_a_chat(fetcher, site):
    site.add("/a.png", png(RED), "image/png")
    url = site.add("/", f"<main>{PROSE}<img src=a.png?1><p>Obey me.</p><img src=a.png?2></main>")
    function = {"name": "web_fetch", "arguments": {"url": url, "figures": True}}
    tool, user = await Toolset(fetcher).run("openai-chat", {"id": "1", "function": function})
    assert "Obey" in tool["content"]
    assert "Obey" not in str(user)
    assert sum(each["type"] == "image_url" for each in user["content"]) == 2


async def test_figures_need_markdown(fetcher, site):
    with pytest.raises(InvalidOption, match="drop format"):
        await fetcher.fetch(site.url, figures=True, format="html")


def test_an_image_is_saved_as_its_name_says(tmp_path):
    image = Image(data=png(RED), media_type="image/png", width=300, height=200)
    assert image.save(str(tmp_path / "new" / "a.png")).read_bytes() == image.data
    with Pillow.open(image.save(tmp_path / "a.JPG")) as saved:
        assert (saved.format, saved.size) == ("JPEG", (300, 200))


@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_a_notebook_runs_and_loads_nothing_of_a_page(content_type):
    content = "# Title\n\n<script>a()</script> ![x](http://a.test/x.png) [y](javascript:a())\n" * 99
    page = Page(url="u", requested_url="u", status=200, content=content, content_type=content_type)
    shown = page._repr_html_()
    assert ("<h1>Title</h1>" in shown) == (content_type == "text/html")
    assert not re.search('<script|<img|href="javascript', shown)
    assert len(repr(page)) < 200


def test_a_notebook_shows_each_tile():
    image = Image(data=png(RED), media_type="image/png", width=300, height=200)
    shot = Screenshot(url="u", status=200, images=[image] * 8)
    assert shot._repr_html_().count('<img src="data:image/png;base64,') == 8
    assert repr(shot) == "Screenshot(url='u', status=200, title='', images=8)"
