import asyncio
import itertools

import anyio
from checks import codes, eventually, fails, has_prose
from sites import PROSE, app

from browserfetch import Fetcher, Settings
from browserfetch.client.calls import pipeline_of
from browserfetch.readers.html.css.sheets import Sheet


def changing(site):
    numbers = itertools.count()
    return site.add("/", lambda it: it.reply(f"<h1>Edition {next(numbers)}</h1>{PROSE * 3}"))


async def test_pieces_come_from_one_snapshot(fetcher, site):
    url = changing(site)
    pieces = [await fetcher.fetch(url, max_length=400)]
    while (start := pieces[-1].next_index) is not None:
        pieces.append(
            await fetcher.fetch(url, max_length=400, start_index=start, version=pieces[0].version)
        )
    assert len(pieces) > 3 and len(site.seen) == 1 and not any(each.warnings for each in pieces)
    assert "".join(each.content for each in pieces) == (await fetcher.fetch(url)).content
    later = await fetcher.fetch(url, start_index=400, version=pieces[0].version, fresh=True)
    assert codes(later) == ["PAGE_CHANGED"]
    assert "Edition 1" in (await fetcher.fetch(url)).content


async def test_whatever_changes_the_result_is_in_the_key(fetcher, site):
    url = changing(site)
    variants = [
        {},
        {"format": "text"},
        {"main_content": False},
        {"exclude": "b"},
        {"cookies": {"a": "1"}},
    ]
    variants += [{"cookies": {"a": "2"}}, {"headers": {"a": "1"}}]
    for _ in range(2):
        for options in variants:
            await fetcher.fetch(url, **options)
        await fetcher.fetch(f"{url}#part")
        await fetcher.fetch(url.replace("//", "//ada:pw@"))
    assert len(site.seen) == len(variants) + 2


async def test_a_caller_cannot_alter_what_the_next_one_gets(fetcher, site):
    url = changing(site)
    (await fetcher.fetch(url)).outline.clear()
    assert (await fetcher.fetch(url)).outline


async def test_the_cache_is_bounded_in_time_and_bytes(policy, site):
    url = changing(site)
    async with Fetcher(policy, Settings(cache_ttl=0.05)) as fetcher:
        await fetcher.fetch(url)
        await anyio.sleep(0.1)
        assert "Edition 1" in (await fetcher.fetch(url)).content
    async with Fetcher(policy, Settings(cache_bytes=20_000)) as fetcher:
        pages = [await fetcher.fetch(f"{url}?{n}") for n in range(20)]
        assert 0 < fetcher.stats().cache_bytes <= 20_000
        assert (await fetcher.fetch(f"{url}?19")).version == pages[19].version
        assert (await fetcher.fetch(f"{url}?0")).version != pages[0].version


async def test_identical_fetches_share_a_render_that_outlives_the_first_caller(fetcher, site):
    url = site.add("/", app(script="fetch('/echo?delay=0.5')"))
    first, *others = [asyncio.create_task(fetcher.fetch(url)) for _ in range(4)]
    await eventually(lambda: site.requests("/echo"))
    first.cancel()
    assert all(map(has_prose, await asyncio.gather(*others))) and len(site.seen) == 2


async def test_a_result_that_lacked_something_gets_a_second_chance(fetcher, site):
    url = site.add("/", app(markup="<script src=/part.js></script>"))
    assert codes(await fetcher.fetch(url)) == ["REQUEST_FAILED"]
    site.add("/part.js", "", "text/javascript")
    assert codes(await fetcher.fetch(url, start_index=20)) == ["REQUEST_FAILED"]
    assert codes(await fetcher.fetch(url)) == []


async def test_a_question_is_not_answered_from_a_result_that_lacked_something(fetcher, site):
    url = site.add("/", app(markup="<script src=/part.js></script>"))
    assert codes(await fetcher.fetch(url, prompt="chisel")) == ["REQUEST_FAILED"]
    site.add("/part.js", "", "text/javascript")
    assert codes(await fetcher.fetch(url, prompt="chisel")) == []


async def test_a_cached_result_says_how_old_it_is(fetcher, site):
    url = changing(site)
    assert (await fetcher.fetch(url)).age == 0
    await anyio.sleep(0.05)
    assert (await fetcher.fetch(url)).age >= 0.05
    assert (await fetcher.fetch(url, fresh=True)).age == 0


async def test_a_call_with_actions_gets_no_other_calls_result(fetcher, site):
    url = site.add("/", app(markup="<button onclick=\"fetch('/echo')\">Go</button>"))
    press = {"actions": [{"type": "click", "selector": "button"}]}
    await asyncio.gather(fetcher.fetch(url, **press), fetcher.fetch(url, **press))
    await fetcher.fetch(url, start_index=5, **press)
    assert len(site.requests("/echo")) == 3


async def test_a_call_that_joins_another_keeps_its_own_deadline(fetcher, site, clock):
    """The first request for the data is never answered."""
    delays = iter([100, 0])
    site.add("/data", lambda it: site.closing.wait(next(delays)) or it.reply(PROSE))
    url = site.add(
        "/", app("", "fetch('/data').then(it => it.text()).then(it => app.innerHTML = it)")
    )
    with clock.slowed():
        last_call, first = clock.time() + 9, asyncio.create_task(fetcher.fetch(url, timeout=12))
        await eventually(lambda: site.requests("/data"))
        clock.skip(last_call - 0.5 - clock.time())
        second = asyncio.create_task(fetcher.fetch(url, timeout=12))
        with fails("TIMEOUT"):
            await first
        assert has_prose(await second)


async def test_what_excerpts_compute_counts_against_the_cache(policy, site):
    async with Fetcher(policy) as fetcher:
        url = site.add("/", PROSE * 100)
        await fetcher.fetch(url)
        before = fetcher.stats().cache_bytes
        await fetcher.fetch(url, prompt="Where is the chisel?", max_length=200)
        assert fetcher.stats().cache_bytes > before


async def test_style_sheets_are_remembered_only_within_cache_bytes(policy, site):
    def page(number):
        css = "".join(f".r{number}-{each} {{ display: none }}" for each in range(2000))
        sheet = site.add(f"/{number}.css", css, content_type="text/css")
        link = f"<link rel=stylesheet href={sheet}>"
        return site.add(f"/{number}", f"{link}<p>Shown.<p class=r{number}-7>Hidden.")

    def parsed(fetcher):
        (engine,) = pipeline_of(fetcher)._engines.live().values()
        kept = [value for value, _ in engine.caches.memos._kept.values()]
        return sum(isinstance(each, Sheet) and len(each.rules) == 2000 for each in kept)

    for cache_bytes, kept in ((0, 0), (8_000_000, 1), (64_000_000, 3)):
        async with Fetcher(policy, Settings(cache_bytes=cache_bytes)) as fetcher:
            for number in range(3):
                assert (await fetcher.fetch(page(number))).content == "Shown."
            assert parsed(fetcher) == kept


async def test_a_session_has_no_page_of_the_login_that_its_file_held_before(policy, site, tmp_path):
    url = site.add("/", lambda it: it.reply(f"<h1>{it.headers['Cookie']}</h1>{PROSE}"))
    file = tmp_path / "cookies.txt"
    file.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\talice\n")
    async with Fetcher(policy, Settings(cookies_file=file)) as own, own.session() as session:
        assert (await session.fetch(url)).title == "id=alice"
        file.write_text(file.read_text().replace("alice", "bob"))
        assert (await session.fetch(url)).title == "id=bob"
