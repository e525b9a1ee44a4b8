import asyncio
import gzip
import itertools
import json
import threading
import time

import pytest
from sites import PROSE, SENTENCES, app

from browserfetch import Fetcher, HttpStatus, Policy, PolicyDenied, Settings
from browserfetch.crawling.site import _may_gain_reach
from browserfetch.errors import InvalidOption
from browserfetch.policy.rules import Rules
from browserfetch.policy.urls import parse


def page(title, *links, head=""):
    navigation = "".join(f'<a href="{link}">to</a>' for link in links)
    return (
        f"<title>{title}</title>{head}<nav>{navigation}</nav><main><h1>{title}</h1>{PROSE}</main>"
    )


def canonical(path):
    return f'<link rel=canonical href="{path}">'


def sitemap(*urls, kind="urlset"):
    return f"<{kind}>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</{kind}>"


async def walk(fetcher, url, **options):
    async with fetcher.crawl(url, **options) as pages:
        return [each.title async for each in pages], pages


async def test_each_page_under_the_start_path_comes_once(fetcher, site):
    spellings = ["a", "a#part", "a?utm_source=x", "index.html", "./#top", "mailto:a@b", "logo.png"]
    site.add("/docs/", page("Home", *spellings, "b", "/blog/", "/docs-old/"))
    site.add("/docs/a", page("A", "deep/c", "./"))
    site.add("/docs/b", page("B", "a"))
    site.add("/docs/deep/c", page("C"))
    titles, pages = await walk(fetcher, site.url + "/docs/")
    assert titles == ["Home", "A", "B", "C"]
    assert pages.complete and pages.left_folder and not pages.failures
    assert len(site.requests("/docs/a")) == 1
    assert not site.requests("/blog/") + site.requests("/docs-old/")


async def test_hash_routes_are_pages_and_bundles_load_once(fetcher, site):
    links = ["#/", "#/one", "#/one?id=part", "#/two", "#/two#part", "#/gone"]
    script = f"""
        const name = {{'': 'Home', '#/': 'Home', '#/one': 'One', '#/two': 'Two'}}[location.hash];
        const links = {links}.map(to => `<a href="${{to}}">to</a>`).join('');
        document.title = name;
        app.innerHTML = name ? `<nav>${{links}}</nav><main><h1>${{name}}</h1>{PROSE}</main>`
            : `<p>${{links}}</p><h1>404 - File not found</h1>`;
    """
    site.add("/app.js", script, "text/javascript", headers={"Cache-Control": "max-age=600"})
    site.add("/", f"{canonical('/')}<div id=app></div><script src=/app.js></script>")
    titles, pages = await walk(fetcher, site.url)
    assert titles == ["Home", "One", "Two"]
    assert [each.url for each in pages.failures] == [site.url + "/#/gone"]
    assert pages.complete
    assert len(site.requests("/app.js")) == 1


async def test_pages_that_draw_nothing_are_not_taken_for_duplicates(fetcher, site):
    site.add("/", page("Home", "a", "b"))
    for path in ("/a", "/b"):
        site.add(path, app("<h1>Docs</h1>"))
    titles, pages = await walk(fetcher, site.url)
    assert len(titles) == 3 and not pages.complete
    assert pages.warnings[site.url + "/b"] == ["LITTLE_TEXT"]


async def test_a_redirect_out_is_skipped_unless_it_ends_at_a_login(fetcher, site):
    site.add("/docs/", page("Home", "blog", "private"))
    site.add("/docs/blog", status=302, headers={"Location": site.add("/blog", page("Blog"))})
    login = site.add("/login", "<title>Sign in</title><form><input type=password></form>")
    site.add("/docs/private", status=302, headers={"Location": login})
    titles, pages = await walk(fetcher, site.url + "/docs/")
    assert titles == ["Home"] and list(pages.skipped) == [site.url + "/docs/blog"]
    assert "login" in pages.failures[0].error.message and not pages.complete


async def test_sitemaps_and_llms_txt_find_pages_that_nothing_links_to(fetcher, site):
    site.add("/", page("Home", "linked"))
    for name in ("linked", "zipped", "usual", "listed"):
        site.add(f"/{name}", page(name))
    site.add("/robots.txt", f"Sitemap: {site.url}/maps.xml", "text/plain")
    site.add("/maps.xml", sitemap(site.url + "/one.xml.gz", kind="sitemapindex"), "text/xml")
    site.add("/one.xml.gz", gzip.compress(sitemap(f"{site.url}/zipped?a&amp;copy=1").encode()))
    site.add("/sitemap.xml", sitemap(f"<![CDATA[{site.url}/usual]]>"), "text/xml")
    site.add(
        "/llms.txt", "# Site\n- [L](/listed)\n- [M](/linked.md)\n- [S](/solo.md)", "text/plain"
    )
    site.add("/solo.md", "# solo\n\nOnly Markdown.", "text/markdown")
    titles, pages = await walk(fetcher, site.url)
    assert sorted(titles) == ["Home", "linked", "listed", "solo", "usual", "zipped"]
    assert site.requests("/zipped")[0].path == "/zipped?a&copy=1"
    assert pages.duplicates == {site.url + "/linked.md": site.url + "/linked"}
    assert (await walk(fetcher, site.url, sitemaps=False))[0] == ["Home", "linked"]


async def test_a_sitemap_that_fails_leaves_the_crawl_incomplete(fetcher, site):
    site.add("/", page("Home"))
    site.add("/sitemap.xml", "Oops", status=500)
    _, pages = await walk(fetcher, site.url)
    assert not pages.complete and "sitemap.xml" in pages.gaps[0]


async def test_a_site_that_answers_in_markdown_still_shows_its_navigation(fetcher, site):
    words = " ".join(["Its own words.", *SENTENCES])

    def negotiating(title, *links):
        def answer(it):
            if it.headers["Accept"].startswith("text/markdown"):
                return it.reply(f"# {title}\n\n{words}", "text/markdown")
            return it.reply(page(title, *links), headers={"Vary": "Accept"})

        return answer

    site.add("/", negotiating("Home", "a"))
    site.add("/a", negotiating("A", "b"))
    site.add("/b", negotiating("B"))
    async with fetcher.crawl(site.url) as pages:
        contents = [each.content async for each in pages]
    assert contents == [f"# {title}\n\n{words}" for title in ("Home", "A", "B")]


async def test_a_shell_with_a_markdown_twin_still_shows_its_navigation(fetcher, site):
    for name, link in [("a", "b"), ("b", "c"), ("c", "a")]:
        twin = f"<link rel=alternate type=text/markdown href=/{name}.md>"
        site.add(f"/{name}.html", twin + app(f"<nav><a href={link}.html>to</a></nav>{PROSE}"))
        site.add(f"/{name}.md", f"# {name}\n\nIts own words.", "text/markdown")
    async with fetcher.crawl(site.url + "/a.html") as pages:
        assert [each.content[:3] async for each in pages] == ["# a", "# b", "# c"]


async def test_duplicates_go_by_redirect_content_and_canonical_url(fetcher, site):
    site.add("/", page("Home", "print", "a", "copy", "moved", "wrong", "orphan"))
    own_anchor = page("A").replace("</main>", "<p>See <a href=#x>this part</a> too.</p></main>")
    site.add("/a", own_anchor)
    site.add("/copy", own_anchor)
    site.add("/print", page("A", head=canonical("/a")).replace("chisel", "printed chisel"))
    site.add("/moved", status=301, headers={"Location": "/a"})
    site.add("/wrong", page("Wrong", head=canonical("/a")))
    site.add("/orphan", page("Orphan", head=canonical("/gone")))
    titles, pages = await walk(fetcher, site.url)
    assert titles == ["Home", "A", "Wrong", "Orphan"]
    names = ("print", "copy", "moved")
    assert pages.duplicates == {f"{site.url}/{name}": site.url + "/a" for name in names}


async def test_one_canonical_url_on_every_page_drops_none(fetcher, site):
    for path in ("/", "/a", "/b"):
        site.add(path, page("Same", "a", "b", head=canonical("/")).replace("chisel", path))
    assert len((await walk(fetcher, site.url))[0]) == 3


async def test_a_server_that_answers_every_path_is_no_trap(fetcher, site):
    for depth in range(30):
        site.add("/" + "x/" * depth, page("Home", "x/"))
    titles, pages = await walk(fetcher, site.url)
    assert titles == ["Home"] and pages.visited == 3


@pytest.mark.parametrize(
    ("options", "expected", "complete"),
    [
        ({"depth": 0}, "Home", True),
        ({"depth": 1}, "Home a b", True),
        ({"exclude": "a"}, "Home b", True),
        ({"include": ["/blog", "b"]}, "Home b post", True),
        ({"include": "/"}, "Home a b post deep", True),
        ({"max_pages": 2}, "Home a", False),
        ({"max_pages": 4}, "Home a b deep", True),
    ],
)
async def test_limits(fetcher, site, options, expected, complete):
    site.add("/docs/", page("Home", "a", "b", "/blog/post"))
    site.add("/docs/a", page("a", "deep"))
    for path in ("/docs/b", "/docs/deep", "/blog/post"):
        site.add(path, page(path.rpartition("/")[2]))
    titles, pages = await walk(fetcher, site.url + "/docs/", **options)
    assert (titles, pages.complete) == (expected.split(), complete)


async def test_failures_are_kept_and_a_failed_start_is_raised(fetcher, site):
    site.add("/", page("Home", "gone", "a"))
    site.add("/a", page("A"))
    _, pages = await walk(fetcher, site.url)
    assert [each.error.status for each in pages.failures] == [404] and pages.complete
    site.add("/a", "Oops", status=500)
    _, pages = await walk(fetcher, site.url)
    assert [each.error.status for each in pages.failures] == [404, 500] and not pages.complete
    with pytest.raises(HttpStatus):
        await walk(fetcher, site.url + "/gone")
    with pytest.raises(InvalidOption, match="no such option"):
        await walk(fetcher, site.url, prompt="?")


async def test_robots_txt(fetcher, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /*secret", "text/plain")
    site.add("/", page("Home", "a/secret"))
    secret = site.add("/a/secret", page("Secret"))
    titles, pages = await walk(fetcher, site.url)
    assert titles == ["Home"] and "robots.txt" in pages.skipped[secret]
    with pytest.raises(PolicyDenied, match=r"robots\.txt"):
        await walk(fetcher, secret)
    assert not site.requests("/a/secret")
    assert (await walk(fetcher, site.url, ignore_robots_txt=True))[0] == ["Home", "Secret"]


async def test_per_host_bounds_the_requests_at_once(fetcher, site):
    inside, counts, pair = [], [], threading.Barrier(2)

    def slow(it):
        inside.append(it)
        pair.wait(60)
        time.sleep(0.1)
        counts.append(len(inside))
        inside.remove(it)
        it.reply(page(it.path))

    site.add("/", page("Home", *(f"slow?{n}" for n in range(6))))
    site.add("/slow", slow)
    assert len((await walk(fetcher, site.url, per_host=2))[0]) == 7
    assert max(counts) == 2


async def test_retry_after_holds_back_the_whole_site(fetcher, site):
    times = []

    def limited(it):
        times.append(time.monotonic())
        if len(times) <= 2:  # A single fetch tries twice by itself.
            return it.reply("Slow down", status=429, headers={"Retry-After": 2 * len(times) - 2})
        return it.reply(page(it.path))

    site.add("/", page("Home", "limited?1", "limited?2"))
    site.add("/limited", limited)
    titles, pages = await walk(fetcher, site.url, per_host=1)
    assert len(titles) == 3 and pages.complete
    assert times[2] - times[1] >= 1.99


async def test_a_long_retry_after_fails_the_rest_without_asking(fetcher, site):
    site.add("/", page("Home", "a", "b"))
    site.add("/a", "Tomorrow", status=429, headers={"Retry-After": 86_400})
    _, pages = await walk(fetcher, site.url, per_host=1)
    assert [each.error.status for each in pages.failures] == [429, 429]
    assert len(site.requests("/a")) == 1 and not site.requests("/b")


async def test_nothing_that_a_site_names_leads_to_another_origin(fetcher, site, other_site):
    away = other_site.add("/away", page("Away"))
    site.add("/", page("Home", away, "a"))
    site.add("/a", page("A", head=canonical(away)))
    site.add("/sitemap.xml", sitemap(away), "text/xml")
    site.add("/llms.txt", f"- [Away]({away})", "text/plain")
    options = {"include": ["*", "/", away], "headers": {"X-Key": "k"}}
    titles, _ = await walk(fetcher, site.url.replace("//", "//me:pw@"), **options)
    assert titles == ["Home", "A"] and other_site.connections == 0
    assert all(each.headers["X-Key"] and each.headers["Authorization"] for each in site.seen)


async def test_a_start_that_redirects_away_passes_on_no_credentials(fetcher, site, other_site):
    site.add("/", status=302, headers={"Location": other_site.add("/v2/", page("Home", "a"))})
    other_site.add("/v2/a", page("A"))
    secrets = {"headers": {"X-Key": "k"}, "cookies": {"session": "s"}}
    titles, pages = await walk(fetcher, site.url.replace("//", "//me:pw@"), **secrets)
    assert titles == ["Home", "A"] and pages.dropped_credentials
    sent = {name.lower() for each in other_site.seen for name in each.headers}
    assert not sent & {"x-key", "cookie", "authorization"}


@pytest.mark.parametrize("kind", ["host_headers", "cookies", "origins"])
async def test_a_start_that_redirects_away_gains_no_login(policy, site, other_site, tmp_path, kind):
    site.add("/", status=302, headers={"Location": other_site.add("/pay", page("Pay", "a"))})
    secret, state = {"name": "id", "value": "k"}, {"cookies": []}
    state["cookies"] = [secret | {"domain": other_site.host}] * (kind == "cookies")
    state["origins"] = [{"origin": other_site.url, "localStorage": [secret]}] * (kind == "origins")
    tokens = {other_site.host: {"X-Key": "k"}} if kind == "host_headers" else {}
    (file := tmp_path / "state").write_text(json.dumps(state))
    async with Fetcher(policy, Settings(host_headers=tokens, storage_state=file)) as own:
        with pytest.raises(PolicyDenied, match=f"login.*start at {other_site.url}/pay"):
            await walk(own, site.url)
        with pytest.raises(PolicyDenied, match="login"):
            await own.search(site.url, "chisel")
    assert not {name.lower() for it in other_site.seen for name in it.headers} & {"x-key", "cookie"}


@pytest.mark.parametrize(
    ("reached", "domain"), [("www.a.test", "www.a.test"), ("docs.a.test", ".a.test")]
)
async def test_a_start_may_redirect_within_the_site_of_its_login(site, reached, domain):
    site.add("/docs/", page("Home", "a"))
    site.add("/docs/a", page("A"))
    start = f"http://a.test:{site.port}/redirect?to=http://{reached}:{site.port}/docs/"
    state = {"cookies": [{"name": "id", "value": "k", "domain": domain}]}
    own = Fetcher(Policy(allow_private=["a.test", reached]), resolver=lambda _: [site.host])
    async with own, own.session(state) as session:
        assert (await walk(session, start))[0] == ["Home", "A"]
    assert site.requests("/docs/a")[0].headers["Cookie"] == "id=k"


@pytest.mark.parametrize(
    ("allowed", "start", "reached", "gains"),
    [
        (False, "https://a.example", "https://b.example", False),
        (True, "http://a.example", "https://a.example", False),
        (True, "https://a.example", "https://b.example", True),
        (["b.example"], "https://a.example", "https://b.example", True),
        (["a.example:8443"], "https://a.example", "https://a.example:8443", True),
        (["a.example"], "https://a.example", "https://b.example", False),
    ],
)
def test_a_redirect_never_gains_reach(allowed, start, reached, gains):
    rules = Rules(Policy(allow_private=allowed))
    assert _may_gain_reach(rules, parse(start), parse(reached)) is gains


async def test_leaving_early_cancels_the_rest(policy, site):
    site.add("/", page("Home", "a", *(f"slow?delay=100&n={n}" for n in range(9))))
    site.add("/a", page("A"))
    async with Fetcher(policy) as fetcher:
        with pytest.raises(KeyError):
            async with fetcher.crawl(site.url, timeout=200) as pages:
                async for each in pages:
                    if each.title == "A":
                        await asyncio.to_thread(site.wait_for, "/slow", 4)
                        raise KeyError
        assert not pages.complete
        for tries in itertools.count():
            if not fetcher.stats().in_flight:
                break
            assert tries < 1000
            await asyncio.sleep(0.02)
