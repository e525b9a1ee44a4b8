import pytest
from sites import PROSE

from browserfetch import Fetcher, HttpStatus, InvalidOption, Policy, PolicyDenied, Timeout


async def test_a_cold_search_goes_by_the_index_page_and_cites_an_anchor(fetcher, manual):
    found = await fetcher.search(manual.url, "What is the default max_depth?")
    best = found.passages[0]
    assert (best.url, best.title) == (f"{manual.url}limits#MAX-DEPTH", "Limits")
    assert best.headings == ["Limits", "max_depth"] and "512" in best.content
    assert f"<{best.url}>\n\n{best.content}" in found.content
    assert (
        not found.complete and f"Searched {found.pages_read} pages of at least 45" in found.content
    )
    asked = manual.asked()
    assert len(asked) <= 30 and "/blog" not in asked


async def test_each_search_reads_further_until_the_site_is_whole(fetcher, manual):
    await fetcher.search(manual.url, "remark")
    first = {path for path in manual.asked() if "note" in path}
    found = await fetcher.search(manual.url, "remark")
    assert first.isdisjoint(manual.asked())
    assert (found.pages_read, found.complete, found.warnings) == (45, True, [])
    found = await fetcher.search(manual.url, "How often are uploads retried?")
    assert found.passages[0].content.endswith("For example:\n\n```\nretries = 3\n```")
    assert manual.asked() == []


async def test_a_site_with_nothing_left_to_read_promises_no_more(fetcher, site):
    site.add("/small/broken", status=500)
    url = site.add("/small/", f"<h1>Tools</h1>{PROSE}<a href=broken>More tools</a>")
    found = await fetcher.search(url, "chisel")
    assert found.content.startswith("[Searched 1 page under /small/; 1 could not be read in full.]")
    assert not found.complete


async def test_only_a_whole_site_is_said_to_have_no_answer(fetcher, manual):
    question = "Can I use Dropbox on a shelf?"
    found = await fetcher.search(manual.url, question)
    assert found.passages and "Not in their main content: Dropbox." in found.content
    await fetcher.index(manual.url)
    found = await fetcher.search(manual.url, question)
    assert found.passages == [] and "Dropbox. So that content has no answer" in found.content


async def test_any_query_is_text_and_any_length_holds(fetcher, manual):
    await fetcher.index(manual.url)
    for query in (
        '"retried',
        "retried OR",
        "body:retried*",
        "NOT retried)'; --",
        "retried\0\ud800",
    ):
        assert "three times" in (await fetcher.search(manual.url, query)).content, query
    for size in (200, 333, 1000):
        found = await fetcher.search(manual.url, "chisel shelf remark", max_length=size)
        assert found.passages and len(found.content) <= size
    for query in ("", " ?! ", None, "x" * 1001):
        with pytest.raises(InvalidOption, match="query"):
            await fetcher.search(manual.url, query)


async def test_the_index_of_a_site_serves_its_folders_and_pages(fetcher, manual):
    manual.put("colours", "Colours", "<p>Tinted. <a href=api/>API</a>")
    manual.put("api/", "API", "<p>Nothing is retried here. <a href=more>More</a>")
    manual.put("api/more", "More", "<p>Nor here.")
    await fetcher.index(manual.url)
    manual.asked()
    below = await fetcher.search(f"{manual.url}api/", "retried")
    assert (below.pages_read, [p.title for p in below.passages]) == (2, ["API"])
    beside = await fetcher.search(f"{manual.url}colours", "retried")
    assert (beside.pages_read, [p.title for p in beside.passages]) == (3, ["API"])
    assert manual.asked() == []


async def test_robots_txt_and_the_guard_bind_a_search(fetcher, manual, refused_site):
    manual.site.add("/robots.txt", "User-agent: *\nDisallow: /docs/retries", "text/plain")
    manual.site.add("/docs/colours", status=302, headers={"Location": refused_site.url})
    await fetcher.index(manual.url, ignore_robots_txt=True)
    manual.asked()
    assert "three times" not in (await fetcher.search(manual.url, "retries colours")).content
    assert "/docs/retries" not in manual.asked()
    with pytest.raises(PolicyDenied):
        await fetcher.search(refused_site.url, "anything")
    assert refused_site.connections == 0


async def test_nobody_gets_what_another_login_or_policy_read(fetcher, site, settings):
    def members(request):
        known = request.headers.get("Authorization") == "Bearer k"
        request.reply(
            f"<p>The code is swordfish.{PROSE}" if known else "No", status=200 if known else 401
        )

    url, login = site.add("/", members), {"headers": {"Authorization": "Bearer k"}}
    assert (await fetcher.index(url, **login)).complete
    assert "swordfish" in (await fetcher.search(url, "code", **login)).content
    for other in ({}, {"headers": {"Authorization": "Bearer x"}}):
        with pytest.raises(HttpStatus):
            await fetcher.search(url, "code", **other)
    async with Fetcher(Policy(), settings) as stranger:
        with pytest.raises(PolicyDenied):
            await stranger.search(url, "code", **login)
    for path in (settings.cache_dir / "indexes").iterdir():
        assert path.stat().st_mode & 0o077 == 0 and b"Bearer" not in path.read_bytes()


async def test_the_deadline_gives_what_has_been_read(fetcher, manual, clock):
    manual.site.add("/docs/note-9", lambda _: manual.site.closing.wait())

    def only_that_is_left():
        asked = {each.path for each in manual.site.seen}
        return {"/docs/note-9", "/docs/retries"} <= asked and fetcher.stats().in_flight == 1

    call = fetcher.search(manual.url, "retries", timeout=30)
    found = await clock.run_out(call, 30, once=only_that_is_left, left=3)
    assert "three times" in found.content and not found.complete
    with pytest.raises(Timeout):
        await fetcher.search(f"{manual.site.url}/slow/?delay=60", "retries", timeout=0.3)


async def test_a_failed_page_keeps_a_search_from_being_complete(fetcher, site):
    url = site.add("/", f"<a href=a>A</a>{PROSE}")
    site.add("/a", "No", status=403)
    found = await fetcher.search(url, "chisel")
    assert found.passages and not found.complete
    assert [each.code for each in found.warnings] == ["REQUEST_FAILED"]


async def test_an_app_with_hash_routes_is_searched_and_mapped(fetcher, site):
    url = site.add(
        "/",
        f"""<div id=app></div><script>(onhashchange = () => app.innerHTML = location.hash == '#/fuel'
        ? '<h1 id=tank>Fuel</h1><p>The tank holds nine litres.{PROSE}'
        : '<h1>Home</h1><a href="#/fuel">About fuel</a>{PROSE}')()</script>""",
    )
    found = await fetcher.search(url, "How much does the tank hold?", timeout=100)
    assert found.passages[0].url == f"{url}#/fuel#tank" and found.complete
    assert (await fetcher.map(url, "fuel", timeout=100))[0].url == f"{url}#/fuel"


async def test_a_map_has_titles_from_links_and_lists(fetcher, manual, settings):
    sitemap = f"<urlset><url><loc>{manual.url}paper-sizes.html</loc></url></urlset>"
    manual.site.add("/docs/sitemap.xml", sitemap, "text/xml")
    manual.site.add("/llms.txt", "- [Trays](/docs/t.md): Where toner goes", "text/plain")
    manual.site.add("/docs/t.md", "# Trays", "text/markdown")
    links = await fetcher.map(manual.url)
    titles = {link.url.removeprefix(manual.url): link.text for link in links}
    assert links[0].url == manual.url and len(titles) == 47
    assert (titles["retries"], titles["paper-sizes.html"]) == ("Retries", "paper sizes")
    assert len(manual.asked()) < 20 and not list(settings.cache_dir.iterdir())
    assert [e.text for e in await fetcher.map(manual.url, "toner", max_links=1)] == ["Trays"]


async def test_later_passages_give_their_gist_in_whole_sentences(fetcher, site):
    def section(n):
        words = [f"Filler{n}x{k} is a word that says very little here." for k in range(12)]
        return f"<h2>Part {n}</h2><p>{' '.join([*words[:9], 'The zebra is fed.', *words[9:]])}"

    found = await fetcher.search(site.add("/", "".join(map(section, range(4)))), "zebra")
    whole, gist = found.passages[0].content, found.passages[3].content
    assert whole.count("Filler") == 12 and gist.count("Filler") < 10
    assert gist.startswith("Filler") and "The zebra is fed." in gist
    assert gist.removesuffix("\n\n[…]").endswith(".")
