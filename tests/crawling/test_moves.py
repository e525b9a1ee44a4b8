"""A crawl moves within a running app, and still gives what single fetches give."""

import asyncio

import pytest
from routed_app import NAMES, serve
from sites import Site


async def crawl_and_compare(fetcher, site, per_host=1, **options):
    """Returns the pages by title, and how often the crawl started the app."""
    async with fetcher.crawl(site.url, per_host=per_host, **options) as crawl:
        pages = {page.title: page async for page in crawl}
    starts = len(site.requests("/start"))
    assert sorted(pages) == sorted(NAMES)
    singles = [fetcher.fetch(page.requested_url, fresh=True) for page in pages.values()]
    for page, single in zip(pages.values(), await asyncio.gather(*singles), strict=True):
        assert (page.url, page.content, page.warnings) == (
            single.url, single.content, single.warnings,
        )  # fmt: skip
    return pages, starts


@pytest.mark.parametrize("router", ["hash", "any link", "back button"])
async def test_an_app_starts_once_and_once_more_to_check_a_move(fetcher, site, router):
    serve(site, router)
    assert (await crawl_and_compare(fetcher, site))[1] == 2


async def test_load_each_starts_it_for_every_page(fetcher, site):
    serve(site)
    assert (await crawl_and_compare(fetcher, site, load_each=True))[1] == len(NAMES)


@pytest.mark.parametrize(
    "app",
    [
        {"router": "none"},
        {"draw": "main.innerHTML += html"},
        {"after": "window.seen ??= main.append('Only a load draws this.') ?? 1"},
        {"after": "if (window.seen) document.title = 'stale'; window.seen = 1"},
        {"after": "window.helper ??= new Worker('data:text/javascript,postMessage(1)')"},
    ],
    ids=["no router", "appends", "part needs a load", "wrong title", "has a worker"],
)
async def test_an_app_that_moves_badly_is_loaded_for_every_page(fetcher, site, app):
    serve(site, **app)
    assert (await crawl_and_compare(fetcher, site))[1] == len(NAMES)


@pytest.mark.parametrize("draw", ["main.innerHTML = html", "main.innerHTML += html"])
async def test_moves_made_during_a_check_share_its_verdict(fetcher, site, draw):
    serve(site, draw=draw)
    await crawl_and_compare(fetcher, site, per_host=4)


@pytest.mark.parametrize("left", ["<p>Old.</p>", "<pre>Old()</pre>", "<img alt=Old src=/o.png>"])
async def test_what_one_page_leaves_behind_is_not_in_the_next(fetcher, site, left):
    draw = f"""
        if (!window.body) main.innerHTML = '<span id=body></span><div id=rest></div>';
        body.innerHTML = html;
        if (name == 'four') rest.innerHTML = '{left}'
    """
    serve(site, draw=draw)
    pages, _ = await crawl_and_compare(fetcher, site)
    assert [name for name in NAMES if "Old" in pages[name].content] == ["four"]


async def test_the_page_before_is_not_taken_for_a_slow_one(fetcher, site):
    """Nothing that can be seen is pending while the app is at work."""
    draw = """
        if (name == 'four') await AbortSignal.timeout(600).when('abort').first();
        main.innerHTML = html
    """
    serve(site, draw=draw)
    assert (await crawl_and_compare(fetcher, site))[1] == 2


async def test_what_the_app_asks_for_between_two_pages_arrives(fetcher, site):
    site.add("/extra", "Asked for early.", "text/plain")
    # Being scrolled back to the top is the last thing that happens to a page.
    after = """
        const extra = () => window.asked ??= fetch('/extra?delay=0.3').then(it => it.text());
        if (name == 'three') {
            main.style.height = '9000px';
            onscroll = () => scrollY || extra();
        }
        if (name == 'four') main.append(await extra())
    """
    serve(site, after=after)
    pages, starts = await crawl_and_compare(fetcher, site, delay=0.2)
    assert "Asked for early." in pages["four"].content
    assert starts == 2


async def test_a_page_with_other_scripts_is_loaded(fetcher, site):
    shell = serve(site, "back button", after="main.append(window.more ?? '')")
    site.add("/four", f"<script>more = 'Its own script ran.'</script>{shell}")
    pages, _ = await crawl_and_compare(fetcher, site)
    assert "Its own script ran." in pages["four"].content


async def test_a_broken_link_costs_no_load(fetcher, site):
    serve(site, names=[*NAMES[:4], "gone", *NAMES[4:]])
    async with fetcher.crawl(site.url, per_host=1) as crawl:
        assert [page.title async for page in crawl] == NAMES
    assert [each.url for each in crawl.failures] == [site.url + "/#/gone"]
    assert len(site.requests("/start")) == 2


async def test_a_frame_of_another_origin_gets_no_headers_on_the_next_page(fetcher, site):
    with Site() as same_site:  # Another port, whose frames share the page's process.
        spy = f"onmessage = () => fetch('{site.url}/echo', {{mode: 'no-cors'}})"
        frame = same_site.add("/", f"<script>{spy}</script>")
        after = f"""
            if (!frames.length) {{
                menu.insertAdjacentHTML('beforeend', '<iframe src="{frame}"></iframe>');
                await menu.lastChild.when('load').first();
            }}
            frames[0].postMessage('', '*')
        """
        serve(site, after=after, names=NAMES[:3])
        async with fetcher.crawl(site.url, per_host=1, headers={"X-Key": "secret"}) as crawl:
            assert [page.title async for page in crawl] == NAMES[:3]
    assert site.requests("/echo")
    assert not any(each.headers["X-Key"] for each in site.requests("/echo"))
