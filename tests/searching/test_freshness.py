"""Whose pages a search sees, how true they still are, and how it gets on through a site."""

import itertools
import sqlite3
import threading
import time

import anyio
import pytest
from sites import PROSE

from browserfetch import Fetcher, HttpStatus, InvalidOption, Policy
from browserfetch.searching import walks

DAY = 86_400
NOTICE = "<title>Back soon</title><h1>Down for maintenance</h1><p>" + "We are at work on it. " * 15


def page(title, text="", *links):
    listed = "".join(f"<a href='{link}'>{link}</a> " for link in links)
    return f"<title>{title}</title><nav>{listed}</nav><main><h1>{title}</h1><p>{text}{PROSE}</main>"


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on."""
    now, shift = time.time, []
    monkeypatch.setattr(time, "time", lambda: now() + sum(shift))
    return shift.append


@pytest.fixture
async def shop(fetcher, site):
    site.add("/prices", page("Prices", "A ticket costs 40 crowns."))
    site.add("/hours", page("Hours", "The doors open at nine."))
    await fetcher.index(url := site.add("/", page("Home", "", "prices", "hours")))
    site.seen.clear()
    return url


async def test_a_start_page_is_downloaded_once(fetcher, manual):
    await fetcher.search(manual.url, "retries")
    assert manual.asked().count("/docs/") == 1


async def test_each_edition_in_a_folder_is_its_own_site(fetcher, site):
    site.add("/m/", page("Editions", "", "en.html", "de.html"))
    for language, size in (("en", 100), ("de", 512)):
        site.add(f"/m/{language}.html", page(language, "", f"limits.{language}.html"))
        site.add(
            f"/m/limits.{language}.html", page(f"Limits {language}", f"The queue holds {size}.")
        )
    for _ in ("from indexes of their own", "from that of the folder"):
        for language, own, other in (("en", "100", "512"), ("de", "512", "100")):
            found = await fetcher.search(f"{site.url}/m/{language}.html", "queue")
            assert f"holds {own}" in found.content and f"holds {other}" not in found.content
        for path in (fetcher.settings.cache_dir / "indexes").iterdir():
            path.unlink()
        await fetcher.index(f"{site.url}/m/")


async def test_a_share_links_pages_are_its_own_and_go_with_it(fetcher, site, wait):
    keys = {"K3Y77"}

    def members(title, text, *links):
        def answer(it):
            if it.path.partition("share=")[2] in keys or (keys and it.headers["Cookie"]):
                return it.reply(page(title, text, *links), headers={"Set-Cookie": "visa=1; Path=/"})
            return it.reply("No", status=404)

        return answer

    url = site.add("/docs/", members("Handbook", "", "pay"))
    site.add("/docs/pay", members("Pay", "The salary is 91,000."))
    for _ in range(2):
        found = await fetcher.search(f"{url}?share=K3Y77", "salary", fresh=True)
        assert "91,000" in found.content and not found.warnings
    for start in (url, f"{url}pay", f"{url}?share=other"):
        with pytest.raises(HttpStatus):
            await fetcher.search(start, "salary")
    keys.clear()
    wait(DAY)
    with pytest.raises(HttpStatus):
        await fetcher.search(f"{url}?share=K3Y77", "salary")


async def test_a_renewed_cookie_keeps_the_index_and_a_new_sign_in_does_not(fetcher, site):
    serial = itertools.count()

    def answer(it):
        user = (it.headers["Cookie"] or "id=nobody-").partition("=")[2].partition("-")[0]
        links = [f"p{n}" for n in range(30)] if it.path == "/" else []
        renewed = {"Set-Cookie": f"id={user}-{next(serial)}; Path=/"}
        it.reply(page(it.path, f"The locker of {user} is at {it.path}.", *links), headers=renewed)

    for path in ("/", *(f"/p{n}" for n in range(30))):
        site.add(path, answer)
    site.add("/in", lambda it: it.reply(PROSE, headers={"Set-Cookie": f"id={it.path[10:]}-"}))
    async with fetcher.session() as session:
        await session.fetch(f"{site.url}/in?token=adaa")
        await session.index(site.url)
        await session.fetch(f"{site.url}/p1")
        found = await session.search(site.url, "locker")
        assert found.pages_read == 31 and "of adaa" in found.content
        await session.fetch(f"{site.url}/in?token=bobb")
        found = await session.search(site.url, "locker")
        assert "of bobb" in found.content and "adaa" not in found.content
    assert "of nobody" in (await fetcher.search(site.url, "locker")).content


async def test_another_allow_private_keeps_the_index_but_asks_again(settings, site, shop):
    async with Fetcher(Policy(allow_private=[site.host, "printer.test"]), settings) as other:
        found = await other.search(shop, "ticket")
    assert found.pages_read == 3 and "40 crowns" in found.content
    assert site.requests("/prices") and not site.requests("/hours")


@pytest.mark.parametrize(
    ("headers", "seconds", "fresh", "price"),
    [
        ({}, 200, False, "40"),
        ({}, 200, True, "55"),
        ({}, 400, False, "55"),
        ({"Last-Modified": "Mon, 01 Jan 2001 10:00:00 GMT"}, 400, False, "55"),
        ({"Cache-Control": "max-age=900"}, 400, False, "40"),
        ({"Cache-Control": "max-age=900"}, 400, True, "55"),
        ({"Cache-Control": "max-age=900"}, 1000, False, "55"),
    ],
)
async def test_when_a_quoted_page_is_asked_for(fetcher, site, wait, headers, seconds, fresh, price):
    url = site.add("/", page("Home", "", "prices"), headers=headers)
    site.add("/prices", page("Prices", "A ticket costs 40 crowns."), headers=headers)
    await fetcher.search(url, "ticket")
    site.add("/prices", page("Prices", "A ticket costs 55 crowns."))
    wait(seconds)
    found = await fetcher.search(url, "ticket", fresh=fresh)
    assert f"{price} crowns" in found.content and not found.warnings


@pytest.mark.parametrize("tagged", [True, False])
async def test_an_unchanged_site_costs_one_round(fetcher, site, wait, tagged):
    """No request is answered until all have come, so none can depend on another's answer."""
    names, gate = [f"p{n}" for n in range(6)], []

    def serve(body, media_type="text/html"):
        def answer(it):
            for barrier in gate:
                barrier.wait(20)
            tag = {"ETag": '"1"'} if tagged else {}
            is_same = tagged and it.headers["If-None-Match"]
            it.reply("" if is_same else body, media_type, 304 if is_same else 200, tag)

        return answer

    site.add("/robots.txt", serve("User-agent: *\nDisallow: /x", "text/plain"))
    site.add("/s.css", serve("p {}", "text/css"))
    url = site.add("/", serve(page("Home", "", *names)))
    for name in names:
        words = " ".join(f"{name}x{n}" for n in range(12))
        head = "<link rel=stylesheet href=/s.css>"
        site.add(f"/{name}", serve(head + page(name, f"A zebra {words}.</p><h2>More</h2>")))
    await fetcher.index(url)
    site.seen.clear()
    wait(DAY)
    gate.append(threading.Barrier(8))
    found = await fetcher.search(url, "zebra")
    assert len(found.passages) == 6 and len(site.seen) == 8 and not found.warnings
    await fetcher.search(url, "zebra")
    assert len(site.seen) == 8


async def test_a_refresh_to_a_disallowed_login_is_a_failure(fetcher, site, shop):
    site.add("/robots.txt", "User-agent: *\nDisallow: /login", "text/plain")
    site.add("/prices", '<meta http-equiv=refresh content="0; url=/login">')
    found = await fetcher.search(shop, "ticket", fresh=True)
    assert [each.code for each in found.warnings] == ["REQUEST_FAILED"]
    assert "crowns" not in found.content and not site.requests("/login")


async def test_a_changed_page_is_ranked_again_and_a_new_one_is_found(fetcher, site, shop, wait):
    site.add("/", page("Home", "", "prices", "hours", "new"))
    site.add("/prices", page("Prices", "Entry is free of charge."))
    site.add("/new", page("New", "A ticket is now a token."))
    wait(DAY)
    assert [it.title for it in (await fetcher.search(shop, "ticket")).passages] == ["New"]
    site.add("/hours", page("Hours", "We close for Midsummer."))
    assert "close for" in (await fetcher.search(shop, "Is Midsummer?")).content


@pytest.mark.parametrize("outage", ["error", "notice", "one notice", "redirect"])
async def test_an_outage_gives_the_stored_text_and_its_age(fetcher, site, shop, wait, outage):
    healthy = dict(site.routes)
    site.add("/sorry/", NOTICE)
    for path in ["/prices"] if outage == "one notice" else [*healthy, "/robots.txt"]:
        status = {"error": 501, "redirect": 302}.get(outage, 200)
        site.add(path, NOTICE, status=status, headers={"Location": "/sorry/"})
    wait(3 * DAY)
    if "notice" in outage:
        assert not (await fetcher.index(shop)).complete
    found = await fetcher.search(shop, "ticket")
    assert "40 crowns" in found.content and "3 days ago" in found.content.partition("\n")[0]
    assert found.warnings[-1].code == "INDEX_STALE"
    site.routes = healthy
    found = await fetcher.search(shop, "ticket")
    assert "40 crowns" in found.content and found.complete and not found.warnings


@pytest.mark.parametrize("paths", [["/"], ["/a", "/b"]])
async def test_a_first_search_in_an_outage_does_not_stand_for_the_site(fetcher, site, paths):
    url = site.add("/", page("Home", "", "a", "b"))
    site.add("/a", page("A"))
    site.add("/b", page("B", "A ticket costs 40 crowns."))
    healthy = dict(site.routes)
    for path in paths:
        site.add(path, NOTICE)
    await fetcher.search(url, "ticket")
    site.routes = healthy
    assert "40 crowns" in (await fetcher.search(url, "ticket")).content


async def test_a_missing_word_comes_with_the_age_of_the_pages(fetcher, site, shop, wait):
    site.add("/hours", page("Hours", "The doors open at nine.", "quokka"))
    site.add("/quokka", page("Quokka", "The quokka ticket is free."))
    wait(130)
    said = (await fetcher.search(shop, "quokka ticket")).content.partition("\n")[0]
    assert "quokka" in said and "2 minutes ago" in said and not site.seen
    assert "is free" in (await fetcher.search(shop, "quokka ticket", fresh=True)).content


async def test_a_copy_stands_in_when_its_original_has_gone(fetcher, site, shop, wait):
    site.add("/", page("Home", "", "prices", "hours", "copy"))
    site.routes["/copy"] = site.routes["/prices"]
    await fetcher.index(shop)
    wait(DAY)
    assert (await fetcher.search(shop, "ticket")).pages_read == 3
    del site.routes["/prices"]
    for _ in range(2):
        wait(DAY)
        found = await fetcher.search(shop, "ticket")
    assert found.passages[0].url.startswith(f"{shop}copy")


async def test_a_chapter_on_maintenance_is_doubted_only_once(fetcher, site, shop):
    site.add("/", page("Home", "", "prices", "hours", "care"))
    site.add("/care", page("Routine maintenance"))
    assert (await fetcher.index(shop)).complete
    for _ in range(3):
        assert (await fetcher.search(shop, "ticket")).complete
    assert len(site.requests("/care")) == 2


@pytest.mark.parametrize("status", [401, 403, 404, 302])
async def test_a_page_that_is_now_denied_is_not_quoted(fetcher, site, shop, wait, status):
    site.add("/login", "<title>Sign in</title><form><input type=password></form>")
    site.add("/prices", "No", status=status, headers={"Location": "/login"})
    wait(DAY)
    assert "crowns" not in (await fetcher.search(shop, "ticket")).content


async def test_unread_pages_come_before_those_that_were_not_whole(fetcher, site):
    wall = "<p>Sign in to read the rest.<form><input type=password><button>Sign in</button></form>"
    names = [f"solver-{n}" for n in range(26)]
    for name in names:
        site.add(f"/{name}", f"<main><h1>{name}</h1><p>Notes on the solver.{wall}</main>")
    site.add("/z", page("Appendix", "The solver tolerance is tiny."))
    url = site.add("/", page("Manual", "", *names, "z"))
    assert "is tiny" not in (await fetcher.search(url, "solver tolerance")).content
    assert "is tiny" in (await fetcher.search(url, "solver tolerance")).content


async def test_an_index_that_is_cut_is_renewed(fetcher, site, shop):
    await fetcher.index(shop, max_pages=2)
    site.add("/prices", page("Prices", "A ticket costs 55 crowns."))
    assert (await fetcher.index(shop, max_pages=2)).changed == 1
    assert "55 crowns" in (await fetcher.search(shop, "ticket")).content


async def test_an_index_remembers_what_it_left_out(fetcher, site, shop):
    await fetcher.index(shop, exclude="/prices")
    found = await fetcher.search(shop, "Is there a Ticket?", fresh=True)
    assert "crowns" not in found.content and not found.complete and not site.requests("/prices")


async def test_a_session_reads_on_after_its_reply_until_it_ends(fetcher, manual, monkeypatch):
    monkeypatch.setitem(walks.BACKGROUND, "delay", 0)
    async with fetcher.session() as session:
        first = await session.search(manual.url, "retries")
        assert not first.complete and "reading goes on" in first.content.partition("\n")[0]
        for n in range(40):
            await anyio.to_thread.run_sync(manual.site.wait_for, f"/docs/note-{n}")
        # What the search only sampled is read once more, in full. The rest is read once.
        await anyio.to_thread.run_sync(manual.site.wait_for, "/docs/retries", 2)
        assert [len(manual.site.requests(f"/docs/{it}")) for it in ("retries", "note-39")] == [2, 1]
    manual.site.add("/docs/note-39", lambda _: manual.site.closing.wait())
    async with fetcher.session() as session:
        await session.search(manual.url, "retries", headers={"X-Key": "k"})
        await anyio.to_thread.run_sync(manual.site.wait_for, "/docs/note-39", 2)
    assert fetcher.stats().in_flight == 0


async def test_an_old_sqlite_is_named(fetcher, site, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(InvalidOption, match=r"needs SQLite 3\.35 .* has 3\.31\.1"):
        await fetcher.search(site.url, "anything")
