"""A login made once holds for the session's later pages, and for nothing else."""

import asyncio
import json
import stat
import threading

import psutil
import pytest
from checks import command_of, fails
from sites import PROSE, Site, app

from browserfetch import BlockingFetcher, Fetcher, Policy, Settings
from browserfetch.network.credentials import Credentials
from browserfetch.network.logins import Logins, Trip
from browserfetch.policy.urls import parse

LOG_IN = [{"type": "click", "selector": "#in"}]
STATE = (
    "Cookies (${document.cookie}) Local (${localStorage.a ?? ''}) Tab (${sessionStorage.b ?? ''})"
)
LOGGED_IN, LOGGED_OUT = "Cookies (id=ada) Local (1) Tab (2)", "Cookies () Local () Tab ()"


@pytest.fixture
def club(site):
    """/plain says which cookies the server got, and /app what its scripts can see."""
    store = "localStorage.a = 1; sessionStorage.b = 2"
    form = f'<form method=post action=/enter onsubmit="{store}"><button id=in>In</button></form>'
    site.add("/login", PROSE + form)
    site.add("/enter", status=303, headers={"Location": "/plain", "Set-Cookie": "id=ada"})
    site.add("/plain", lambda it: it.reply(f"<p>Sent ({it.headers['Cookie'] or ''})</p>{PROSE}"))
    site.add("/app", app(f"<p>{STATE}</p>{PROSE}"))
    return site


async def sees(reader, club):
    plain, drawn = [await reader.fetch(club.url + path) for path in ("/plain", "/app")]
    assert (plain.via, drawn.via) == ("http", "browser")
    return tuple(page.content.partition("\n")[0] for page in (plain, drawn))


async def test_a_login_holds_on_both_routes_and_in_no_other_session_or_fetch(fetcher, club):
    async with fetcher.session() as session, fetcher.session() as other:
        assert await sees(session, club) == ("Sent ()", LOGGED_OUT)
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)
        for stranger in (other, fetcher):
            assert await sees(stranger, club) == ("Sent ()", LOGGED_OUT)
        await session.screenshot(f"{club.url}/plain")
        assert club.seen[-1].headers["Cookie"] == "id=ada"
    assert len(club.requests("/enter")) == 1
    with fails("INVALID_OPTION", "closed"):
        await session.fetch(f"{club.url}/plain")


async def test_a_login_holds_when_the_page_after_it_is_an_error(fetcher, club):
    club.add("/enter", "Nothing here", status=404, headers={"Set-Cookie": "id=ada"})
    async with fetcher.session() as session:
        with fails("HTTP_STATUS"):
            await session.fetch(f"{club.url}/login", actions=LOG_IN)
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)


async def test_a_page_that_was_open_meanwhile_does_not_undo_a_login(fetcher, club):
    release = threading.Event()
    club.add("/held.js", lambda it: release.wait(60) and it.reply("", "text/javascript"))
    club.add("/slow", app(markup="<script src=/held.js></script>"))
    async with fetcher.session() as session:
        slow = asyncio.create_task(session.fetch(f"{club.url}/slow", timeout=60))
        await asyncio.to_thread(club.wait_for, "/held.js")
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        release.set()
        await slow
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)


async def test_logging_out_holds_too(fetcher, club):
    out = "localStorage.clear(); sessionStorage.clear(); document.cookie = 'id=; max-age=0'"
    club.add("/out", f'{PROSE}<a id=in href=/app onclick="{out}">Out</a>')
    async with fetcher.session() as session:
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)
        await session.fetch(f"{club.url}/out", actions=LOG_IN)
        assert await sees(session, club) == ("Sent ()", LOGGED_OUT)


async def test_a_cookie_from_a_link_reaches_a_warm_tab_and_outdates_cached_pages(fetcher, club):
    club.add("/magic", PROSE, headers={"Set-Cookie": "id=ada"})
    async with fetcher.session() as session:
        await sees(session, club)
        await session.fetch(f"{club.url}/magic")
        assert await sees(session, club) == ("Sent (id=ada)", "Cookies (id=ada) Local () Tab ()")


async def test_cookies_given_to_one_call_end_with_it(fetcher, club):
    async with fetcher.session() as session:
        assert "(id=eve)" in (await session.fetch(f"{club.url}/app", cookies={"id": "eve"})).content
        assert await sees(session, club) == ("Sent ()", LOGGED_OUT)


async def test_a_given_cookie_that_the_site_renews_ends_with_its_call_too(fetcher, club):
    club.add("/renew", PROSE, headers={"Set-Cookie": "id=eve; Max-Age=999; Path=/"})
    async with fetcher.session() as session:
        await session.fetch(f"{club.url}/enter")
        await session.fetch(f"{club.url}/renew", cookies={"id": "eve"})
        assert "Sent (id=ada)" in (await session.fetch(f"{club.url}/plain")).content


async def test_a_saved_login_opens_in_another_fetcher_and_in_playwright(
    fetcher, policy, club, tmp_path
):
    file = tmp_path / "login.json"
    async with fetcher.session() as session:
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        await session.save(file)
        with fails("INVALID_OPTION", "cannot be written"):
            await session.save(tmp_path / "absent/login.json")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and list(tmp_path.iterdir()) == [file]
    for state in (file, json.loads(file.read_text())):
        async with fetcher.session(state) as session:
            assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)
    async with Fetcher(policy, Settings(storage_state=file)) as other:
        assert await sees(other, club) == ("Sent (id=ada)", LOGGED_IN)
        async with next(iter(other._pipeline._engines.live().values())).pool().lease() as tab:
            context = await tab.chromium.browser.new_context(storage_state=file)
            assert [each["value"] for each in await context.cookies()] == ["ada"]
    with fails("INVALID_OPTION", "cannot be read"):
        fetcher.session(tmp_path / "absent.json")


async def test_a_login_in_indexed_db_holds(fetcher, site):
    opened = "const db = indexedDB.open('d'); db.onupgradeneeded = () => db.result.createObjectStore('s')"
    put = "db.result.transaction('s', 'readwrite').objectStore('s').put('ada', 'user')"
    get = "db.result.transaction('s').objectStore('s').get('user').onsuccess = e => app.append('User ' + e.target.result)"
    site.add("/login", app(script=opened, markup=f'<button id=in onclick="{put}">In</button>'))
    site.add("/app", app(script=f"{opened}; db.onsuccess = () => {get}"))
    async with fetcher.session() as session:
        await session.fetch(f"{site.url}/login", actions=LOG_IN)
        assert "User ada" in (await session.fetch(f"{site.url}/app")).content


async def test_a_login_outlives_the_browser(policy, club):
    before = set(psutil.Process().children(recursive=True))
    async with Fetcher(policy) as own, own.session() as session:
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        await session.fetch(f"{club.url}/app?warm")
        for process in set(psutil.Process().children(recursive=True)) - before:
            line = command_of(process)
            if "--remote-debugging-pipe" in line and "--type=" not in line:
                process.kill()
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)
        assert session.stats().launches == 2


async def test_another_sites_page_cannot_use_or_spoil_a_login(fetcher, club, other_site):
    club.add("/stranger", PROSE, headers={"Set-Cookie": "id=nobody"})
    borrows = f"fetch('{club.url}/stranger', {{mode: 'no-cors', credentials: 'include'}})"
    async with fetcher.session() as session:
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        await session.fetch(other_site.add("/", app(script=borrows)))
        await session.fetch(f"{other_site.url}/redirect?to={club.url}/stranger")
        assert [each.headers["Cookie"] for each in club.requests("/stranger")] == [None, None]
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)


async def test_actions_that_lead_to_another_site_leave_its_login(fetcher, club, other_site):
    greets = app(script="localStorage.a = 'guest'; sessionStorage.b = 'guest'")
    club.add("/stranger", greets, headers={"Set-Cookie": "id=nobody"})
    other_site.add("/", f"{PROSE}<a id=in href={club.url}/stranger>Club</a>")
    async with fetcher.session() as session:
        await session.fetch(f"{club.url}/login", actions=LOG_IN)
        assert (await session.fetch(other_site.url, actions=LOG_IN)).url.endswith("/stranger")
        assert await sees(session, club) == ("Sent (id=ada)", LOGGED_IN)


@pytest.mark.parametrize(
    ("first", "second", "replaces"),
    [
        ("sso.test", "sso.test", True),
        ("app.club.test", "login.club.test", True),
        ("app.club.test", "other.test", False),
    ],
)
def test_a_login_can_be_made_again_from_its_site_or_where_it_was_made(first, second, replaces):
    logins, origin = Logins(Settings()), "https://app.club.test"
    for host, value, acted in [
        (first, "1", True),
        ("app.club.test", "2", False),
        (second, "3", True),
    ]:
        cookie = {"name": "id", "value": value, "domain": "app.club.test"}
        trip = Trip(parse(f"https://{host}/"), acted=acted)
        logins.keep_cookies(trip, [], [cookie])
        logins.keep_storage(trip, [{"origin": origin, "localStorage": [value]}])
    kept = (
        logins.cookies_for("app.club.test")[0]["value"],
        *logins.storage_of(origin)["localStorage"],
    )
    assert kept == (("3", "3") if replaces else ("2", "2"))


def given(value):
    return {"cookies": [{"name": "id", "value": value, "domain": "club.test"}]}


def fetched(logins, value, *way, **facts):
    """As a fetch that goes this way, and ends with that value in the club's cookie."""
    requested, *documents = (parse(each, "https://club.test/") for each in way)
    trip, before = Trip(requested, documents=documents, **facts), logins.cookies_for(requested.host)
    logins.keep_cookies(trip, before, given(value)["cookies"])
    return logins.identity(parse("https://club.test/"))


@pytest.mark.parametrize(
    ("way", "makes", "replaces"),
    [
        (["/docs/intro"], False, False),
        (["/docs", "/docs/"], False, False),
        (["/search?q=log4j"], False, False),
        (["/account", "/login?next=/account"], False, False),
        (["/magic"], True, False),
        (["/enter/ada", "/"], True, False),
        (["/welcome?token=abcdef"], True, True),
        (["/#access_token=abcdef"], True, True),
        (["/i/9f8e7d6c", "/home"], True, True),
        (["https://portal.test/", "/"], False, False),
        (["https://portal.test/", "/callback", "/"], True, False),
        (["https://mail.test/click?key=abcdef", "/callback", "/"], True, True),
    ],
)
def test_which_fetches_sign_in(way, makes, replaces):
    assert bool(fetched(Logins(Settings()), "ada", *way).user) is makes
    logins = Logins(Settings(), given("eve"))
    before = logins.identity(parse("https://club.test/"))
    assert (fetched(logins, "ada", *way).user != before.user) is replaces


@pytest.mark.parametrize(
    ("path", "name", "signs_in"),
    [
        ("/l/ada", "auth", True),
        ("/l/ada", "_ga", False),
        ("/a", "csrftoken", False),
        ("/", "sid", False),
    ],
)
def test_a_cookies_name_can_show_a_sign_in(path, name, signs_in):
    logins, url = Logins(Settings()), parse(f"https://club.test{path}")
    logins.keep_cookies(Trip(url), [], [{"name": name, "value": "1", "domain": "club.test"}])
    assert logins.has_login(url) is signs_in


def test_a_renewed_login_is_the_same_login_and_stays_so_when_saved(tmp_path):
    club, logins = parse("https://club.test/"), Logins(Settings(), given("1"))
    first = logins.identity(club)
    assert fetched(logins, "2", "/page?token=abcdef", in_bulk=True) == first
    renewed = fetched(logins, "3", "/page")
    assert renewed.user == first.user and renewed.revision != first.revision
    logins.save(file := tmp_path / "login.json")
    assert Logins(Settings(), file).identity(club).user == first.user
    file.write_text(file.read_text().replace('"3"', '"another user"'))
    assert Logins(Settings(), file).identity(club).user != first.user


async def test_a_login_through_another_domain_replaces_the_stored_one(fetcher, club, other_site):
    other_site.add("/", f"{PROSE}<form method=post action=/go><button id=in>In</button></form>")
    other_site.add("/go", status=303, headers={"Location": f"{club.url}/enter"})
    stored = {"cookies": [{"name": "id", "value": "eve", "domain": club.host}]}
    async with fetcher.session(stored) as session:
        await session.fetch(other_site.url, actions=LOG_IN)
        assert "Sent (id=ada)" in (await session.fetch(f"{club.url}/plain")).content


async def test_save_leaves_out_unrelated_sites(policy, site, other_site, tmp_path):
    exported, saved = tmp_path / "all.json", tmp_path / "saved.json"
    cookies = [{"name": "id", "value": "k", "domain": each} for each in (site.host, "bank.test")]
    origins = [{"origin": "https://bank.test", "localStorage": [{"name": "a", "value": "b"}]}]
    exported.write_text(json.dumps({"cookies": cookies, "origins": origins}))
    sheet = other_site.add("/s.css", "p {}", "text/css", headers={"Set-Cookie": "tracker=1"})
    own = Fetcher(policy, Settings(storage_state=exported))
    async with own, own.session() as session:
        await session.fetch(site.add("/", f"<link rel=stylesheet href={sheet}>{PROSE}"))
        await session.save(saved)
        await session.save(exported)
    state = json.loads(saved.read_text())
    assert [each["domain"] for each in state["cookies"]] == [site.host] and not state["origins"]
    assert other_site.seen and exported.read_text().count("bank.test") == 2


async def test_a_site_loses_the_cookie_that_it_had_a_visitor_get_elsewhere(
    fetcher, site, other_site
):
    """A link from an email may log in the very cookie that a stranger was given."""
    site.add("/hello", PROSE, headers={"Set-Cookie": "id=1"})
    async with fetcher.session() as session:
        await session.fetch(f"{other_site.url}/redirect?to={site.url}/hello")
        await session.fetch(site.add("/magic-link", PROSE))
        await session.fetch(f"{other_site.url}/redirect?to={site.add('/account', PROSE)}")
    assert [each.headers["Cookie"] for each in site.seen] == [None, "id=1", None]


@pytest.mark.parametrize(
    "markup",
    [
        f"<link rel=stylesheet href=URL>{PROSE}",
        f"<link rel=alternate type=text/markdown href=URL>{PROSE}",
        f"<main>{PROSE}<figure><img src=URL alt='A plan' width=400 height=300></figure></main>",
        "<meta http-equiv=refresh content='0; url=URL'>",
    ],
    ids=["sheet", "twin", "figure", "refresh"],
)
async def test_another_origins_page_cannot_use_the_headers_over_plain_http(
    fetcher, site, other_site, markup
):
    away = other_site.add("/", markup.replace("URL", site.add("/secret", PROSE)))
    options = {"headers": {"X-Key": "k"}, "render": "never", "figures": "<img" in markup}
    await fetcher.fetch(f"{site.url}/redirect?to={away}", **options)
    assert site.seen[0].headers["X-Key"] == "k"
    assert {each.headers["X-Key"] for each in site.requests("/secret")} == {None}


async def test_a_sign_in_service_remembers_the_site_that_led_to_it(
    fetcher, site, other_site, tmp_path
):
    other_site.add("/sso", PROSE, headers={"Set-Cookie": "sso=1"})
    url = f"{site.url}/redirect?to={other_site.url}/sso"
    async with fetcher.session() as session:
        await session.fetch(url)
        await session.save(tmp_path / "state")
    async with fetcher.session(tmp_path / "state") as session:
        await session.fetch(url)
    assert [each.headers["Cookie"] for each in other_site.seen] == [None, "sso=1"]


async def test_host_headers_go_to_their_host_when_it_is_asked_for(policy, site, other_site):
    settings = Settings(host_headers=json.dumps({site.host: {"X-Key": "hunter2"}}))
    borrows = app(script=f"fetch('{site.url}/echo?borrowed', {{mode: 'no-cors'}})")
    async with Fetcher(policy, settings) as own:
        await own.fetch(
            site.add("/", app(script=f"fetch('/echo'); fetch('{other_site.url}/echo')"))
        )
        assert {each.headers["X-Key"] for each in site.seen} == {"hunter2"}
        site.seen.clear()
        await own.fetch(other_site.add("/", borrows))
        await own.fetch(f"{other_site.url}/redirect?to={site.url}/echo?text=led")
    assert {each.headers["X-Key"] for each in site.seen + other_site.seen} == {None}
    assert len(site.seen) == 2 and "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("place", "sent"),
    [
        ("docs.test", None),
        ("http://docs.test", "k"),
        ("http://docs.test:PORT/", "k"),
        ("http://docs.test:1", None),
    ],
)
async def test_a_token_is_sent_unencrypted_only_on_request(site, place, sent):
    settings = Settings(host_headers={place.replace("PORT", str(site.port)): {"X-Key": "k"}})
    async with Fetcher(Policy(allow_private=True), settings, resolver=lambda _: [site.host]) as own:
        await own.fetch(f"http://docs.test:{site.port}/echo")
    assert site.seen[0].headers["X-Key"] == sent


@pytest.mark.parametrize(("place", "sent"), [("docs.test", None), ("http://docs.test", "id=k")])
def test_a_cookie_among_host_headers_is_such_a_token(place, sent):
    settings = Settings(host_headers={place: {"Cookie": "id=k"}})
    credentials = Credentials(parse("https://docs.test/"), {}, {}, settings)
    assert [each["secure"] for each in credentials.browser_cookies()] == [sent is None]
    assert credentials.jar.header_for(parse("http://docs.test/")) == (sent or "")


@pytest.mark.parametrize(
    "given", ["{", {"*.example.com": {}}, {"example.com/docs": {}}, {"a": {"Host": "b"}}]
)
def test_host_headers_that_cannot_work_are_refused(given):
    with fails("INVALID_OPTION", "host_headers"):
        Settings(host_headers=given)


def test_the_blocking_twin_has_sessions_crawls_and_batches(policy, tmp_path):
    with Site() as site, BlockingFetcher(policy) as own, own.session() as session:
        site.add("/", f"<a href=/b>B</a>{PROSE}", headers={"Set-Cookie": "id=1"})
        site.add("/b", f"<h1>B</h1>{PROSE}")
        with session.crawl(site.url) as crawl:
            assert len(list(crawl)) == 2 and crawl.complete
        with session.fetch_many([f"{site.url}/b", f"{site.url}/gone"]) as outcomes:
            assert sorted(bool(each.error) for each in outcomes) == [False, True]
        assert site.seen[-1].headers["Cookie"] == "id=1"
        session.save(tmp_path / "state")
    assert json.loads((tmp_path / "state").read_text())["cookies"][0]["name"] == "id"
