"""Which pages a crawl finds: sitemaps, robots.txt, siblings, views, and logins."""

import gzip
import itertools
import tracemalloc

import pytest
from sites import PROSE

from browserfetch import FetchError, PolicyDenied
from browserfetch.crawling.robots import AGENT, rules_for
from browserfetch.crawling.scope import page_url
from browserfetch.crawling.tokens import signs_out


def page(title, *links, more=""):
    navigation = "".join(f'<a href="{link}">to</a>' for link in links)
    return (
        f"<title>{title}</title><nav>{navigation}</nav><main><h1>{title}</h1>{PROSE}{more}</main>"
    )


def sitemap(*urls, kind="urlset"):
    return f"<{kind}>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</{kind}>"


async def walk(fetcher, url, **options):
    async with fetcher.crawl(url, **options) as pages:
        return [each.title async for each in pages], pages


@pytest.mark.parametrize(
    "listing",
    [
        "<rss version='2.0'><channel><item><link>\n URL </link></item></channel></rss>",
        "<feed xmlns='x'><link rel='self' href='/feed'/><entry><link href='URL'/></entry></feed>",
        "URL\r\nhttps://elsewhere.example/\r\n",
        sitemap("SECURE"),
        sitemap("/unlinked"),
    ],
    ids=["rss", "atom", "text", "other scheme", "path"],
)
async def test_every_form_of_sitemap(fetcher, site, listing):
    url = site.add("/unlinked", page("Unlinked"))
    site.add("/", page("Home"))
    site.add("/robots.txt", f"Sitemap: {site.url.replace('http', 'https')}/map", "text/plain")
    site.add("/map", listing.replace("URL", url).replace("SECURE", url.replace("http", "https")))
    titles, pages = await walk(fetcher, site.url)
    assert titles == ["Home", "Unlinked"] and pages.complete and not pages.failures


async def test_a_sitemap_on_another_host_gets_no_credentials(fetcher, site, other_site):
    site.add("/", page("Home"))
    listed = other_site.add("/map.xml", sitemap(site.add("/unlinked", page("Unlinked"))))
    site.add("/robots.txt", f"Sitemap: {listed}", "text/plain")
    secrets = {"headers": {"X-Key": "k"}, "cookies": {"session": "s"}}
    titles, pages = await walk(fetcher, site.url.replace("//", "//me:pw@"), **secrets)
    assert titles == ["Home", "Unlinked"] and pages.complete
    sent = {name.lower() for each in other_site.seen for name in each.headers}
    assert not sent & {"x-key", "cookie", "authorization"}


async def test_a_sitemap_that_the_policy_refuses_is_a_gap(fetcher, site, refused_site):
    site.add("/", page("Home"))
    site.add("/robots.txt", f"Sitemap: {refused_site.url}/map.xml", "text/plain")
    _, pages = await walk(fetcher, site.url)
    assert not pages.complete and "map.xml" in pages.gaps[0] and not refused_site.connections


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        ("", 403, "answered 403"),
        (sitemap("/child.xml", kind="sitemapindex"), 200, "child.xml could not be read"),
        (sitemap("/", "/")[:-20], 200, "cut off"),
        (sitemap("/", kind="sitemapindex"), 200, "no sitemap"),
    ],
)
async def test_a_sitemap_that_was_not_read_is_a_gap(fetcher, site, body, status, says):
    site.add("/", page("Home"))
    site.add("/sitemap.xml", body, "text/xml", status)
    _, pages = await walk(fetcher, site.url)
    assert not pages.complete and says in pages.gaps[0]


async def test_403_for_every_missing_file_is_no_gap(fetcher, site):
    site.add("/", page("Home"))
    for name in ("sitemap.xml", "llms.txt", "no-such-sitemap.xml", "no-such-llms.txt"):
        site.add(f"/{name}", status=403)
    assert (await walk(fetcher, site.url))[1].complete


async def test_robots_txt_binds_where_a_redirect_leads(fetcher, site, other_site):
    for each in (site, other_site):
        each.add("/robots.txt", "User-agent: *\nDisallow: /secret", "text/plain")
        each.add("/secret", page("Secret"))
    site.add("/", page("Home", "near", "far"))
    near = site.add("/near", status=302, headers={"Location": "/secret"})
    far = site.add("/far", status=302, headers={"Location": other_site.url + "/secret"})
    titles, pages = await walk(fetcher, site.url, headers={"X-Key": "k"})
    assert titles == ["Home"] and list(pages.skipped) == [near, far]
    for start in (near, far):
        with pytest.raises(PolicyDenied, match=r"robots\.txt"):
            await walk(fetcher, start)
    assert not site.requests("/secret") + other_site.requests("/secret")
    assert not any(each.headers["X-Key"] for each in other_site.seen)
    with pytest.raises(PolicyDenied, match=r"robots\.txt"):
        await walk(fetcher, near, render="always")


@pytest.mark.parametrize(
    ("name", "binds"),
    [
        ("BrowserFetch", True),
        ("browserfetch/2.0", True),
        ("ModelContextProtocol/1.0 (Autonomous; +https://example.com)", True),
        ("Foobot", True),
        ("*", True),
        ("browser", False),
        ("browserfetch-images", False),
        ("Model", False),
        ("bot", False),
        ("*bot", False),
    ],
)
def test_product_tokens(name, binds):
    agent = f"{AGENT} ModelContextProtocol Foobot/1.0 (+https://foo.example/bot)"
    rules = rules_for(agent, f"User-agent: {name}\rDisallow: /")
    assert rules.can_fetch("https://site.example/a", AGENT) is not binds


def test_the_groups_of_all_our_names_are_merged():
    text = "User-agent: a\nDisallow: /1\nUser-agent: b/1\nDisallow: /2\nUser-agent: *\nDisallow: /3"
    rules = rules_for("a b", text)
    assert [rules.can_fetch(f"/{n}", AGENT) for n in (1, 2, 3)] == [False, False, True]


@pytest.mark.parametrize(
    ("start", "links", "listed", "expected"),
    [
        ("/docs/intro", [], [], "Intro Setup"),
        ("/docs/intro/", [], [], "Intro Setup"),
        ("/docs/intro", ["/docs/intro/more"], [], "Intro More"),
        ("/docs/intro", [], ["/docs/intro/more", "/docs/setup"], "Intro More"),
        ("/docs/", [], [], "Intro Setup"),
        ("/guide/", [], [], "Intro"),
    ],
)
async def test_a_leaf_takes_its_siblings(fetcher, site, start, links, listed, expected):
    site.add(start, page("Intro", start, "/docs/setup", "/blog/post", *links))
    site.add("/docs/setup", page("Setup"))
    site.add("/docs/intro/more", page("More"))
    site.add("/sitemap.xml", sitemap(*(site.url + each for each in listed)))
    titles, pages = await walk(fetcher, site.url + start)
    assert titles == expected.split() and len(site.requests("/sitemap.xml")) == 1
    assert pages.took_siblings is ("intro" in start and "Setup" in titles)


async def test_views_of_a_list_do_not_count(fetcher, site):
    names = ["axe", "bit", "cog", "die"]

    def listing(it):
        query = it.path.partition("?")[2]
        shown = sorted(names, reverse="sort=down" in query)
        shown = shown[::2] if "kind" in query else shown[2:] if "page=2" in query else shown[:2]
        more = ["sort=up", "sort=down", "kind=odd", "page=2"]
        items = "".join(f"<li><a href=/{name}>The {name}</a>" for name in shown)
        tally = f"<p>Showing 2 of {2 if 'kind' in query else 4} results</p>"
        bar = "".join(f"<a href='?{query}&{each}'>{each}</a> " for each in more)
        it.reply(
            page("Tools", more=f"<p>Arrange the list as you like: {bar}</p>{tally}<ol>{items}</ol>")
        )

    site.add("/", listing)
    for name in names:
        site.add(f"/{name}", page(name))
    titles, pages = await walk(fetcher, site.url, max_pages=6)
    assert sorted(titles) == ["Tools", "Tools", *names] and pages.complete
    assert pages.duplicates[site.url + "/?sort=down"] == site.url + "/"
    assert pages.visited < 15


async def test_records_that_differ_by_a_query_all_count(fetcher, site):
    links = [f"?id={n}" for n in range(3)]
    site.add("/", lambda it: it.reply(page("Item", *links, more=f"<p>{it.path[5:] or 9}</p>")))
    assert len((await walk(fetcher, site.url))[0]) == 4


@pytest.mark.parametrize("mark", [";jsessionid=", "?PHPSESSID=", "?sid="])
async def test_session_ids_make_no_new_pages(fetcher, site, mark):
    ids = itertools.count(10**12)

    def answer(it):
        own = f"{mark}a{next(ids)}"
        more = f"<p>See <a href='/a{own}'>that</a> too.</p><h2>End</h2><p id=last>No more.</p>"
        it.reply(page(it.path[:2], f"/a{own}", f"/b{own}", more=more))

    for path in ("/", "/a", "/b"):
        site.add(path, answer)
    async with fetcher.crawl(site.url, max_pages=3) as pages:
        read = [each async for each in pages]
    assert pages.complete and [each.url for each in read] == [
        f"{site.url}/{p}" for p in ("", "a", "b")
    ]
    assert f"[that]({site.url}/a)" in read[1].content
    assert read[1].content[read[1].outline[1].start :].startswith("## End")
    assert read[1].content[read[1].anchors["last"] :].startswith("## End")


async def test_a_sid_that_names_a_story_is_kept(fetcher, site):
    site.add("/", page("Home", "story?sid=20240101a", "story?sid=20240102b"))
    site.add("/story", lambda it: it.reply(page(it.path)))
    assert len((await walk(fetcher, site.url))[0]) == 3


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("/users/sign_out", "", True),
        ("/wp-login.php?action=logout&n=1", "", True),
        ("/Account/LogOff.aspx", "", True),
        ("/#/logout", "", True),
        ("/bye", "→ Sign out (alice)", True),
        ("/bye", "Abmelden", True),
        ("/blog/how-logout-works", "How to sign out", False),
        ("/catalog-outdoor", "Log output", False),
    ],
)
def test_which_links_sign_out(path, text, expected):
    assert signs_out(page_url("https://site.example" + path), text) is expected


@pytest.fixture
def members(site):
    """Its pages need the cookie that the form at /login earns."""

    def private(title, *links):
        def answer(it):
            if "member=yes" not in (it.headers["Cookie"] or ""):
                return it.reply(status=302, headers={"Location": "/login"})
            return it.reply(page(title, *links, more="<p><a href=/bye>Sign out</a></p>"))

        return answer

    site.add("/login", "<form method=post action=/enter><input type=password><button>Go</form>")
    site.add("/enter", status=303, headers={"Location": "/", "Set-Cookie": "member=yes"})
    site.add("/", private("Home", "a", "logout", "leave"))
    site.add("/a", private("A"))
    site.add("/leave", status=302, headers={"Location": "/logout"})
    site.add("/sitemap.xml", sitemap(site.url + "/bye", site.url + "/signout"))
    return site


async def test_a_login_runs_once_and_is_not_undone(fetcher, members, tmp_path):
    actions = [
        {"type": "fill", "selector": "input", "value": "hunter2"},
        {"type": "click", "selector": "button"},
    ]
    login = {"login_url": members.url + "/login?token=hunter2", "login_actions": actions}
    manifest = await fetcher.crawl_into(members.url, tmp_path, **login)
    assert [each.title for each in manifest.pages] == ["Home", "A"] and manifest.complete
    assert len(members.requests("/enter")) == 1 and len(manifest.skipped) == 4
    assert not any(members.requests(path) for path in ("/bye", "/logout", "/signout"))
    assert not any("hunter2" in p.read_text() for p in tmp_path.rglob("*") if p.is_file())


async def test_a_login_that_fails_is_not_repeated(fetcher, members):
    members.add("/enter", "Oops", status=502)
    actions = [{"type": "click", "selector": "button"}]
    with pytest.raises(FetchError):
        await walk(fetcher, members.url, login_url=members.url + "/login", login_actions=actions)
    assert len(members.requests("/enter")) == 1


async def test_without_a_login_a_page_named_logout_is_a_page(fetcher, site):
    site.add("/", page("Home", "api/logout"))
    site.add("/api/logout", page("logout"))
    assert (await walk(fetcher, site.url))[0] == ["Home", "logout"]
    assert (await walk(fetcher, site.url, cookies={"a": "b"}))[0] == ["Home"]


@pytest.mark.heavy
async def test_a_list_costs_no_memory_for_what_is_no_link(fetcher, site):
    """Read as a page is, each megabyte of headings would take hundreds."""
    site.add("/", page("Home"))
    links = "[A](</a>)\n\n[b]: b\n\n`[no](/code)` ![no](/picture)\n```\n[no](/fenced)\n```\n"
    site.add("/llms.txt", gzip.compress(("# a\n" * 100_000 + links).encode()), "text/plain")
    for name in "ab":
        site.add(f"/{name}", page(name.upper()))
    await fetcher.fetch(site.url)  # For the imports.
    tracemalloc.start()
    try:
        titles, pages = await walk(fetcher, site.url)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert titles == ["Home", "A", "B"] and not pages.failures and peak < 30e6


@pytest.mark.parametrize("listing", [sitemap("/a", "/a", "/b"), "[1](/a) [2](/a) [3](/b)"])
async def test_a_list_with_too_many_entries_leaves_a_gap(fetcher, site, monkeypatch, listing):
    monkeypatch.setattr("browserfetch.crawling.sitemaps.MAX_URLS", 2)
    for path, title in (("/", "Home"), ("/a", "A"), ("/b", "B")):
        site.add(path, page(title))
    site.add("/sitemap.xml", listing, "text/plain")
    titles, pages = await walk(fetcher, site.url)
    assert titles == ["Home", "A"] and "more than 2 entries" in pages.gaps[0]


@pytest.mark.parametrize(
    ("stub", "options"),
    [
        ('<meta http-equiv=refresh content="0; url=/secret">', {}),
        ("<script>location.replace('/secret')</script>", {}),
        ("<script>location.replace('/hop')</script>", {"render": "always"}),
        ("<script>location.replace('/secret')</script>", {"cookies": {"login": "ann"}}),
        ("<title>Just a moment...</title><script>location.replace('/secret')</script>", {}),
    ],
)
async def test_robots_txt_binds_before_a_script_or_a_refresh_leads_on(fetcher, site, stub, options):
    site.add("/robots.txt", "User-agent: *\nDisallow: /secret", "text/plain")
    site.add("/secret", page("Secret"))
    site.add("/hop", status=302, headers={"Location": "/secret"})
    site.add("/", page("Home", "moved"))
    moved = site.add("/moved", stub)
    titles, pages = await walk(fetcher, site.url, **options)
    assert titles == ["Home"] and "robots.txt" in pages.skipped[moved]
    assert not site.requests("/secret")


async def test_a_page_behind_a_disallowed_detour_has_failed(fetcher, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /renew", "text/plain")
    site.add("/", page("Home", "a"))
    url = site.add("/a", status=302, headers={"Location": "/renew?next=%2Fa"})
    _, pages = await walk(fetcher, site.url)
    assert [each.url for each in pages.failures] == [url] and not pages.complete
    assert "robots.txt" in pages.failures[0].error.message and not site.requests("/renew")


async def test_robots_txt_binds_the_redirect_of_a_sitemap(fetcher, site):
    rules = f"User-agent: *\nDisallow: /secret\nSitemap: {site.url}/list.xml"
    site.add("/robots.txt", rules, "text/plain")
    site.add("/", page("Home"))
    site.add("/list.xml", status=302, headers={"Location": "/secret"})
    _, pages = await walk(fetcher, site.url)
    assert "robots.txt disallows" in pages.gaps[0] and not site.requests("/secret")


async def test_a_page_behind_a_disallowed_bot_check_has_failed(fetcher, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /pass", "text/plain")
    site.add("/", page("Home", "a"))
    check = "<title>Just a moment...</title><script>location.replace('/pass')</script>"
    url = site.add("/a", check, status=403, headers={"cf-mitigated": "challenge"})
    _, pages = await walk(fetcher, site.url)
    assert [(each.url, each.error.code) for each in pages.failures] == [(url, "BOT_CHECK")]
    assert not pages.complete and not site.requests("/pass")
