"""Tiles show every row of a page. Set TILE_LAYOUTS to try more layouts."""

import colorsys
import io
import itertools
import json
import os
import random

import pytest
from checks import codes, fails
from PIL import Image

START = "<!doctype html><title>Bands</title><body style='margin:0'>"
META = "<meta name=viewport content='width=device-width, initial-scale=1'>"
COLOURS = [
    tuple(round(255 * part) for part in colorsys.hsv_to_rgb(n / 60, 1, 0.5 + n % 2 / 2))
    for n in range(60)
]
HEIGHT = 120
SEEDS = range(int(os.environ.get("TILE_LAYOUTS", 6)))
BARS = [
    "",
    "<div style='position:sticky;top:0;height:130px;background:#fff'></div>",
    "<div style='position:fixed;inset:0 0 auto;height:110px;background:#fff'></div>"
    "<div style='position:fixed;inset:auto 0 0;height:90px;background:#fff'></div>"
    "<div style='height:110px'></div>",
]


def bands(start, stop):
    style = f"height:{HEIGHT}px;flex:none;background:rgb"
    return "".join(f"<div style='{style}{each}'></div>" for each in COLOURS[start:stop])


def feed(start, stop):
    """It grows by five bands whenever its end comes into view."""
    batches = [bands(n, min(n + 5, stop)) for n in range(start, stop, 5)]
    return f"""<div id=feed>{batches[0]}</div><div id=end style='height:1px'></div><script>
    const batches = {json.dumps(batches[1:])};
    const watcher = new IntersectionObserver(async ([seen]) => {{
      if (!seen.isIntersecting || !batches.length) return;
      await fetch('/echo?delay=0.02');
      feed.insertAdjacentHTML('beforeend', batches.shift() ?? '');
      watcher.unobserve(end); watcher.observe(end) }});
    watcher.observe(end)</script>"""


def layout(seed):
    """A page, how many bands it has, by how much it is zoomed, and the options to take it with."""
    rng, parts, at = random.Random(seed), [], 0
    for _ in range(rng.randint(2, 4)):
        count, box = rng.randint(3, 10), f"height:{rng.randint(130, 730)}px;overflow"
        shell = rng.choice(
            [
                "<section>{}</section>",
                f"<section style='{box}:auto'>{{}}</section>",
                f"<section style='{box}:hidden;display:flex;flex-direction:column'>"
                "<p>Log</p><div style='flex:1;overflow:auto'>{}</div><p>End</p></section>",
            ]
        )
        parts.append(shell.format(bands(at, at + count)))
        at += count
    if rng.random() < 0.5:
        parts.append(feed(at, at + 15))
        at += 15
    zoom = rng.choice([1, 1, 0.75, 1.5])
    style = f"{rng.choice(['html', 'body'])} {{ zoom: {zoom} }}"
    style += rng.choice(["", "html, main { scroll-behavior: smooth }"])
    snap = "html, main { scroll-snap-type: y mandatory } section { scroll-snap-align: start }"
    style += rng.choice(["", snap])
    pane = rng.choice(["", "", "position:fixed;inset:0;overflow:auto"])
    html = f"<style>{style}</style><main style='{pane}'>{rng.choice(BARS)}{''.join(parts)}</main>"
    device = rng.choice([None, None, "iPhone 15", "Desktop Chrome HiDPI"])
    options = {"device": device, "max_tiles": rng.choice([3, 20]), "full_page": True}
    return START + rng.choice(["", META]) + html, at, zoom, options


async def all_tiles(fetcher, url, **options):
    shots = [await fetcher.screenshot(url, timeout=120, **options)]
    while (start := shots[-1].next_tile) is not None:
        onward = {"start_tile": start, "version": shots[0].version}
        shots.append(await fetcher.screenshot(url, timeout=120, **options, **onward))
    return [tile for each in shots for tile in each.images], [c for s in shots for c in codes(s)]


def assert_whole(tiles, count, zoom=1):
    """Lays the tiles where they say that they belong, and looks down the middle."""
    rows = {}
    for tile in tiles:
        image = Image.open(io.BytesIO(tile.data)).convert("RGB")
        for y in range(int(image.height / tile.scale)):
            rows[tile.top + y] = image.getpixel((image.width // 2, int(y * tile.scale)))
    assert sorted(rows) == list(range(len(rows)))
    runs = [(colour, len(list(run))) for colour, run in itertools.groupby(rows.values())]
    whole = [colour for colour, length in runs if length >= HEIGHT * zoom - 10]
    assert [COLOURS.index(each) for each in whole if each in COLOURS] == list(range(count))


@pytest.mark.parametrize("seed", SEEDS)
async def test_every_band_is_in_the_tiles_in_order(fetcher, site, seed):
    html, count, zoom, options = layout(seed)
    tiles, warnings = await all_tiles(fetcher, site.add("/", html), **options)
    assert_whole(tiles, count, zoom)
    assert warnings == []


HARD = {
    "box that hides little": f"<div style='height:222px;overflow:auto'>{bands(0, 2)}</div>{bands(2, 20)}",
    "box in a pane that fits": "<main style='position:fixed;inset:0;overflow:auto'>"
    f"<div style='height:200px;overflow:auto'>{bands(0, 18)}</div>{bands(18, 20)}</main>",
    "low box": f"<div style='height:35px;overflow:auto'>{bands(0, 5)}</div>{bands(5, 20)}",
    "scrolls itself back": bands(0, 20)
    + "<script>onscroll = () => scrollTo(0, Math.round(scrollY / 1200) * 1200)</script>",
    "loses rows above": f"<div id=hero style='height:400px'></div>{bands(0, 20)}"
    "<script>onscroll = () => hero.remove()</script>",
    "frame among the rows": f"{bands(0, 9)}<iframe src=/inner style='display:block;border:0;"
    f"width:100%;height:300px'></iframe>{bands(15, 20)}",
    "chat that grows upwards": "<main style='position:fixed;inset:0;overflow:auto;display:flex;"
    f"flex-direction:column-reverse'><div>{bands(0, 20)}</div></main>",
}


@pytest.mark.parametrize("name", HARD)
async def test_a_page_that_resists_is_shown_whole(fetcher, site, name):
    site.add("/inner", START + bands(9, 15))
    tiles, warnings = await all_tiles(fetcher, site.add("/", START + HARD[name]), full_page=True)
    assert_whole(tiles, 20)
    assert warnings == []


async def test_an_element_is_shown_with_all_of_a_scrolling_box_in_it(fetcher, site):
    box = f"<div style='height:300px;overflow:auto'>{bands(0, 12)}</div>"
    url = site.add("/", f"{START}<h1>Build</h1><div id=card style='width:600px'>{box}</div>")
    assert_whole((await fetcher.screenshot(url, selector="#card")).images, 12)


async def test_an_element_is_reached_where_the_body_only_seems_to_scroll(fetcher, site):
    style = "<style>html, body { height: 100% } body { overflow-x: hidden }</style>"
    url = site.add("/", f"{START}{style}{bands(20, 30)}<div id=end>{bands(0, 10)}</div>")
    assert_whole((await fetcher.screenshot(url, selector="#end")).images, 10)


async def test_what_cannot_be_shown_is_named(fetcher, site):
    fixed = "position:fixed;top:0;right:0;width:200px"
    side = f"<div id=side style='{fixed};height:300px;overflow:auto'>{bands(0, 9)}</div>"
    shot = await fetcher.screenshot(site.add("/", START + bands(0, 9) + side), full_page=True)
    assert codes(shot) == ["TRUNCATED"] and "div#side" in shot.warnings[0].message
    tall = f"{START}<div id=tall style='{fixed}'>{bands(0, 10)}</div>"
    shot = await fetcher.screenshot(site.add("/tall", tall), selector="#tall")
    assert "Rows 896 to 1,200" in shot.warnings[0].message and shot.next_tile is None


async def test_later_tiles_of_a_changed_page_say_so(fetcher, site):
    url = site.add("/", START + bands(0, 12))
    first = await fetcher.screenshot(url, full_page=True, max_tiles=1)
    onward = {"full_page": True, "start_tile": 1, "version": first.version}
    assert codes(await fetcher.screenshot(url, **onward)) == []
    site.add("/", START + bands(1, 13))
    assert codes(await fetcher.screenshot(url, **onward)) == ["PAGE_CHANGED"]
    with fails("INVALID_OPTION", "last tile is 1"):
        await fetcher.screenshot(url, full_page=True, start_tile=9)


async def test_a_low_grid_that_draws_only_its_view_is_named_and_not_tiled(fetcher, site):
    grid = (
        "<div id=grid style='height:400px;overflow:auto' onscroll='1'>"
        "<div style='height:20000px'><p>Row</p></div></div>"
    )
    shot = await fetcher.screenshot(site.add("/", f"{START}<h1>Stock</h1>{grid}"), full_page=True)
    assert shot.total_tiles == 1 and codes(shot)[0] == "TRUNCATED"
    assert "div#grid" in shot.warnings[0].message


async def test_a_wide_listing_is_wrapped_and_a_wide_table_is_named(fetcher, site):
    line = f"{'word ' * 300}<span style='background:#00f;color:#00f'>the end</span>"
    listing = f"<pre style='overflow:auto'><code>{line}</code></pre>"
    table = "<div id=wide style='overflow:auto'><table width=3000><tr><td>Cell</table></div>"
    shot = await fetcher.screenshot(site.add("/", START + listing + table), full_page=True)
    image = Image.open(io.BytesIO(shot.images[0].data)).convert("RGB")
    assert (0, 0, 255) in {colour for _, colour in image.getcolors(100_000)}
    assert codes(shot) == ["TRUNCATED"] and shot.warnings[0].message.startswith("div#wide ")
