import pytest
from checks import codes
from sites import PROSE, SENTENCES


@pytest.fixture
def listing(site):
    def add(number, last=3):
        rows = "".join(
            f"<tr><td><a href=/part/{n}>Part {n}</a><td>{n}.50"
            for n in (2 * number - 1, 2 * number)
        )
        onward = f"<a href=/list/page/{number + 1}>{number + 1}</a>" * (number < last)
        html = (
            f"<main><h1>Parts</h1>{PROSE}<table><tr><th>Name<th>Price{rows}</table>"
            f"<h2>Note {number}</h2><p>Counted {number} times.<p>Prices include tax.</main>"
        )
        return site.add(f"/list/page/{number}", f"{html}<nav>{onward}</nav>")

    return add


@pytest.mark.parametrize("format", ["markdown", "text"])
async def test_pages_are_joined_with_one_header_and_no_repeats(fetcher, listing, format):
    url, *_ = (listing(number) for number in (1, 2, 3))
    page = await fetcher.fetch(url, max_pages=9, format=format)
    for once in ("Name", SENTENCES[0], "Prices include tax.", *(f"Part {n}" for n in range(1, 7))):
        assert page.content.count(once) == 1
    assert page.content.index("Part 6") < page.content.index("Note 1")
    assert page.content.endswith("Prices include tax.")
    assert page.next_url is None and codes(page) == []


async def test_the_views_of_a_page_hold_for_joined_pages(fetcher, listing):
    url, *_ = (listing(number) for number in (1, 2, 3))
    extract = {"rows": "td a", "fields": {"url": "@href"}}
    page = await fetcher.fetch(url, max_pages=3, links="text", extract=extract)
    assert [each.rows for each in page.tables] == [[[f"Part {n}", f"{n}.50"] for n in range(1, 7)]]
    assert [each.title for each in page.outline] == ["Parts", "Note 1", "Note 2", "Note 3"]
    assert len(page.data) == 6
    section = await fetcher.fetch(url, max_pages=3, section="Note 2")
    assert section.content.strip() == "## Note 2\n\nCounted 2 times."


async def test_the_limit_or_a_failure_leaves_next_url_at_the_first_page_unread(fetcher, listing):
    url, _ = listing(1), listing(2)
    for most, warnings in [(2, ["MORE_PAGES"]), (3, ["REQUEST_FAILED", "MORE_PAGES"])]:
        page = await fetcher.fetch(url, max_pages=most)
        assert "Part 4" in page.content and page.next_url.endswith("/list/page/3")
        assert codes(page) == warnings


async def test_a_link_named_next_page_may_have_a_cursor_of_any_name(fetcher, site):
    url = site.add("/rows", f"{PROSE}<a href='/rows?_after=k9'>Next page</a>")
    assert (await fetcher.fetch(url)).next_url == f"{url}?_after=k9"


async def test_a_crawl_does_not_pass_its_own_max_pages_to_its_fetches():
    from browserfetch.crawling.options import CrawlOptions

    assert CrawlOptions(max_pages=50).for_pages().max_pages == 1


async def test_a_wall_or_the_deadline_in_place_of_a_page_is_told(fetcher, site, listing, clock):
    url = listing(1)
    site.add("/subscribe", f"<h1>Subscribe</h1>{PROSE}")
    site.add("/list/page/2", status=302, headers={"Location": "/subscribe?next=/list/page/2"})
    walled = await fetcher.fetch(url, max_pages=3)
    site.add("/list/page/2", lambda _: site.closing.wait())
    site.seen.clear()
    call = fetcher.fetch(url, max_pages=3, timeout=4)
    late = await clock.run_out(call, 4, once=lambda: site.requests("/list/page/2"), left=1.1)
    for page in (walled, late):
        assert codes(page) == ["REQUEST_FAILED", "MORE_PAGES"] and "Subscribe" not in page.content
    listing(2, last=2)
    assert "Part 4" in (await fetcher.fetch(url, max_pages=3)).content


async def test_a_sites_own_markdown_has_its_pages_too(fetcher, site):
    for n in (1, 2):
        twin = f"<link rel=alternate type=text/markdown href=/{n}.md>"
        onward = "<nav><a href=/page/2>2</a></nav>" * (n == 1)
        site.add(f"/page/{n}", f"{twin}<main><h1>Part {n}</h1>{PROSE}</main>{onward}")
        site.add(f"/{n}.md", f"# Part *{n}*\n\n" + "\n\n".join(SENTENCES), "text/markdown")
    assert codes(await fetcher.fetch(f"{site.url}/page/1")) == ["MORE_PAGES"]
    page = await fetcher.fetch(f"{site.url}/page/1", max_pages=2)
    assert "# Part *2*" in page.content and codes(page) == []
