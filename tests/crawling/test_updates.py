"""An update loses no stored text, and asks only for what has changed."""

import hashlib
import json
import time

import pytest
from sites import PROSE, app

from browserfetch import Fetcher, Settings
from browserfetch.crawling import saving
from browserfetch.crawling.folder import last_changes
from browserfetch.crawling.memory import PATIENCE, Stored, is_worse
from browserfetch.results import Page, PageWarning

NOTICE = f"<title>Back soon</title><main><h1>Back soon</h1>{PROSE.replace('shelf', 'rack')}</main>"


def page(title, *links):
    navigation = "".join(f'<a href="{link}">to</a>' for link in links)
    text = PROSE.replace("shelf", f"shelf of {title}")
    return f"<title>{title}</title><nav>{navigation}</nav><main><h1>{title}</h1>{text}</main>"


def texts(folder):
    return {each.name: each.read_text() for each in folder.glob("*.md")}


def redirect(status, to):
    return lambda it: it.reply(status=status, headers={"Location": to})


@pytest.fixture
def update(fetcher, site, tmp_path):
    return lambda path="/", **options: fetcher.crawl_into(site.url + path, tmp_path, **options)


@pytest.fixture
async def stored(site, update, tmp_path):
    site.add("/", page("Home", "a", "b"))
    site.add("/a", page("A"))
    site.add("/b", page("B"))
    assert (await update()).complete
    return texts(tmp_path)


async def test_a_page_that_lost_its_link_stays_until_it_is_gone(site, update, stored, tmp_path):
    site.add("/", page("Home", "a"))
    manifest = await update()
    assert manifest.complete and texts(tmp_path) == stored
    assert {each.change for each in manifest.pages} == {"unchanged"}
    site.add("/b", status=410)
    assert [each.file for each in (await update()).removed] == ["b.md"]
    assert texts(tmp_path).keys() == {"index.md", "a.md"}


@pytest.mark.parametrize(
    "answer",
    [
        lambda it: it.reply(b"PK\x03\x04\x00\x00", "application/zip"),
        lambda it: it.reply(b"%PDF-1.7 and no more", "application/pdf"),
        lambda it: it.reply("not gzip", headers={"Content-Encoding": "gzip"}),
        lambda it: it.reply("<title>B</title><p>Oops."),
        lambda it: it.reply(page("B"), "text/plain"),
        lambda it: it.reply('{"error": "Try later"}', "application/json"),
        redirect(302, "/notice"),
        redirect(302, "/a"),
        redirect(302, "/nowhere"),
        redirect(307, "/private/x"),
    ],
    ids=[
        "zip",
        "pdf",
        "encoding",
        "short",
        "source",
        "json",
        "notice",
        "other page",
        "404",
        "disallowed",
    ],
)
@pytest.mark.usefixtures("no_pauses")
async def test_trouble_keeps_the_file_and_is_reported(site, update, stored, tmp_path, answer):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    site.add("/notice", NOTICE)
    site.add("/b", answer)
    manifest = await update()
    assert not manifest.complete and not manifest.removed
    assert texts(tmp_path)["b.md"] == stored["b.md"]


@pytest.mark.parametrize("notice", [NOTICE, f"<title>Hetki</title><p>PATH {'Odota vielä. ' * 60}"])
async def test_a_notice_on_every_page_replaces_none(site, update, stored, tmp_path, notice):
    for path in ("/", "/a", "/b"):
        site.add(path, notice.replace("PATH", path))
    manifest = await update()
    assert not manifest.complete and len(manifest.gaps) == 3 and texts(tmp_path) == stored


@pytest.mark.parametrize("paths", [["/"], ["/a", "/b"]])
async def test_a_first_crawl_in_an_outage_is_not_complete(site, update, paths):
    site.add("/", page("Home", "a", "b"))
    for path in paths:
        site.add(path, NOTICE)
    assert "outage notice" in (await update()).gaps[0]


async def test_deleting_a_kept_file_accepts_the_change(site, update, stored, tmp_path):
    site.add("/b", "<title>B</title><p>Now short.")
    assert "Delete b.md" in (await update()).gaps[0]
    (tmp_path / "b.md").unlink()
    assert (await update()).complete and "Now short." in texts(tmp_path)["b.md"]


@pytest.mark.parametrize(
    ("status", "to", "files"),
    [(301, "/a", {"a.md"}), (308, "/c", {"a.md", "c.md"}), (302, "/b2", {"a.md", "b2.md"})],
)
async def test_a_page_that_moved_gives_up_its_file(
    site, update, stored, tmp_path, status, to, files
):
    site.add("/c", page("C"))
    site.add("/b2", page("B"))
    site.add("/b", redirect(status, to))
    assert (await update()).complete and texts(tmp_path).keys() == {"index.md", *files}


@pytest.mark.parametrize(("status", "removed"), [(500, False), (404, True)])
async def test_an_app_is_believed_only_if_its_data_is_gone(site, update, tmp_path, status, removed):
    draw = "fetch('/data').then(async r => app.innerHTML = r.ok ? await r.text() : '<h1>404</h1>')"
    site.add("/", page("Home", "b"))
    site.add("/b", app("", draw))
    site.add("/data", f"<main><h1>B</h1>{PROSE}</main>")
    assert (await update()).complete
    site.add("/data", status=status)
    assert (await update()).complete is removed
    assert (tmp_path / "b.md").exists() is not removed


@pytest.mark.parametrize(
    ("had", "has", "content", "worse"),
    [
        ([], [], "one", False),
        ([], ["REQUEST_FAILED"], "one", True),
        ([], ["REQUEST_FAILED"], "one\nanother and longer", True),
        ([], ["REQUEST_FAILED"], "one\ntwo\nthree", False),
        (["NOT_SETTLED"], ["BOT_CHECK"], "who?", True),
        (["REQUEST_FAILED"], ["REQUEST_FAILED"], "one", True),
        (["REQUEST_FAILED"], ["REQUEST_FAILED"], "one\n2", False),
        (["LITTLE_TEXT"], ["LITTLE_TEXT"], "1", False),
    ],
)
def test_which_page_is_worse(had, has, content, worse):
    warnings = [PageWarning(code=code, message="") for code in has]
    new = Page(url="http://a/", requested_url="", status=200, content=content, warnings=warnings)
    assert is_worse(new, Stored("", "one\ntwo", had)) is worse


class Static:
    """Serves pages with a validator, and records the status of each answer."""

    def __init__(self, site, validator="ETag"):
        self.site, self.validator, self.statuses = site, validator, {}

    def add(self, path, body):
        digest = int(hashlib.sha256(body.encode()).hexdigest(), 16)
        dated = f"Mon, 01 Jan 2024 10:{digest % 60:02}:{digest % 59:02} GMT"
        tagged = self.validator == "ETag"
        value, asked = (f'"{digest}"', "If-None-Match") if tagged else (dated, "If-Modified-Since")

        def answer(it):
            status = 304 if it.headers[asked] == value else 200
            self.statuses.setdefault(path, set()).add(status)
            it.reply(body if status == 200 else "", status=status, headers={self.validator: value})

        self.site.add(path, answer)

    def downloaded(self):
        statuses, self.statuses = self.statuses, {}
        return sorted(path for path, seen in statuses.items() if 200 in seen)


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
async def test_an_unchanged_site_gets_304_for_every_page(site, update, tmp_path, validator):
    static = Static(site, validator)
    static.add("/", page("Home", "a", "copy", "print", "folder"))
    static.add("/a", page("A", "deep"))
    static.add("/copy", page("A"))
    static.add("/print", "<link rel=canonical href=/a>" + page("A").replace("rasp", "file"))
    static.add("/deep", page("Deep").replace("</main>", "<p>See <a href=new>more</a>.</main>"))
    static.add("/folder/", page("Folder"))
    site.add("/folder", redirect(301, "/folder/"))
    first, before = await update(), texts(tmp_path)
    assert len(static.downloaded()) == 6 and len(first.duplicates) == 2

    second = await update()
    assert len(static.statuses) == 6 and static.downloaded() == []
    assert second.complete and second.duplicates == first.duplicates and texts(tmp_path) == before

    static.add("/new", page("New"))
    static.add("/folder/", page("Renamed"))
    await update()
    assert static.downloaded() == ["/folder/", "/new"]
    assert "[more](new.md)" in texts(tmp_path)["deep.md"]
    assert "# Renamed" in (tmp_path / "folder/index.md").read_text()


async def test_a_style_sheet_that_changes_alone_is_noticed(site, update, tmp_path):
    static = Static(site)
    body = page("Home").replace("</main>", "<p class=soon>The new wing is open.</main>")
    static.add("/", f"<link rel=stylesheet href=/s.css>{body}")
    for css, downloads in [
        (".soon { display: none }", ["/"]),
        (".soon { display: none }", []),
        ("p {}", ["/"]),
    ]:
        site.add("/s.css", css, "text/css")
        await update()
        assert static.downloaded() == downloads
        assert ("new wing" in texts(tmp_path)["index.md"]) is ("none" not in css)


async def test_what_makes_a_page_be_downloaded_again(site, update, tmp_path, monkeypatch):
    static = Static(site)
    for path, title in (("/", "Home"), ("/a", "A"), ("/b", "B")):
        static.add(path, page(title, "a", "b"))
    await update()
    before, everything = texts(tmp_path), static.downloaded()
    (tmp_path / "a.md").unlink()
    (tmp_path / "b.md").write_text("Edited")
    await update(max_pages=50)
    assert static.downloaded() == ["/a", "/b"] and texts(tmp_path) == before

    for record in (tmp_path / saving.CACHE).iterdir():
        record.write_text(record.read_text()[:99])
    await update()
    assert static.downloaded() == everything
    monkeypatch.setattr("browserfetch.__version__", "99")
    for options in ({}, {"main_content": False}, {"headers": {"X-Key": "hunter2"}}):
        await update(**options)
        assert static.downloaded() == everything
    assert not any("hunter2" in p.read_text() for p in tmp_path.rglob("*") if p.is_file())


async def test_a_folder_keeps_its_scope(site, update, tmp_path):
    site.add("/docs/intro", page("Intro", "setup"))
    site.add("/docs/setup", page("Setup"))
    assert len((await update("/docs/intro")).pages) == 2
    site.add("/docs/intro", page("Intro", "setup", "intro/more"))
    manifest = await update("/docs/intro")
    assert manifest.siblings and [each.change for each in manifest.pages] == ["unchanged"] * 2

    site.add("/docs/intro", page("Intro", "setup"))
    old = manifest.model_dump(exclude={"siblings"}) | {"pages": [manifest.pages[0].model_dump()]}
    (tmp_path / "manifest.json").write_text(json.dumps(old))
    for _ in range(2):
        assert len((await update("/docs/intro")).pages) == 1


async def test_a_new_login_gets_the_pages_again(policy, site, update, tmp_path):
    """The date of an article is the same for a stranger, who is shown only its start."""
    dated = {"Last-Modified": "Mon, 01 Jan 2024 10:00:00 GMT"}

    def article(it):
        body = "" if it.headers["If-Modified-Since"] else page(it.headers["X-Key"] or "Teaser")
        it.reply(body, status=200 if body else 304, headers=dated)

    site.add("/", article)
    await update()
    settings = Settings(host_headers={site.host: {"X-Key": "Member"}})
    async with Fetcher(policy, settings) as member:
        await member.crawl_into(site.url + "/", tmp_path)
    assert "# Member" in texts(tmp_path)["index.md"]


async def test_the_folder_holds_no_session_id(site, update, tmp_path):
    static = Static(site)
    static.add("/", page("Home", "a?PHPSESSID=hunter2"))
    static.add("/a", page("A", "./?PHPSESSID=hunter2"))
    assert len((await update()).pages) == 2
    assert not any("hunter2" in p.read_text() for p in tmp_path.rglob("*") if p.is_file())


async def test_no_path_of_the_site_takes_the_name_of_the_chunks(site, update, tmp_path):
    site.add("/", page("Home", "chunks.jsonl/a"))
    site.add("/chunks.jsonl/a", page("A"))
    assert (await update(chunks=True)).complete and (tmp_path / "chunks.jsonl").is_file()


@pytest.mark.parametrize(
    "notice",
    [
        NOTICE,
        "<title>B</title><h1>B</h1><p>"
        + "Wegen Wartungsarbeiten ist diese Seite geschlossen. " * 6,
        "<title>Hetki</title><h1>Hetki</h1><p>"
        + "Palaamme pian takaisin, kiitos odotuksesta. " * 7,
    ],
    ids=["in its heading", "in its text", "in no known words"],
)
async def test_a_notice_on_one_page_is_believed_only_after_a_week(
    site, update, stored, tmp_path, monkeypatch, notice
):
    site.add("/b", notice)
    for _ in range(2):
        assert "outage notice" in (await update()).gaps[0] and texts(tmp_path) == stored
    later = time.time() + PATIENCE + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert (await update()).complete and texts(tmp_path)["b.md"] != stored["b.md"]


@pytest.mark.parametrize("login", [{}, {"cookies": {"id": "bob"}}])
async def test_an_update_under_another_login_removes_nothing(site, update, tmp_path, login):
    def members(body, otherwise=""):
        def answer(it):
            text = body if it.headers["Cookie"] == "id=ada" else otherwise
            it.reply(text, status=200 if text else 404)

        return answer

    site.add("/", page("Home", "a", "b"))
    site.add("/a", members(page("A")))
    site.add("/b", members(page("B"), page("Teaser")))
    await update(cookies={"id": "ada"})
    for _ in range(2):
        manifest = await update(**login)
        assert not manifest.complete and not manifest.removed and "a.md" in texts(tmp_path)
        assert ("Teaser" in texts(tmp_path)["b.md"]) is bool(login)
    del site.routes["/a"]
    assert [each.file for each in (await update(cookies={"id": "ada"})).removed] == ["a.md"]


async def test_most_pages_do_not_vanish_at_once(site, update, stored, tmp_path):
    """A site answers so when the login has expired, though it is the same login."""
    site.add("/", page("Home", "a", "b", "c"))
    site.add("/c", page("C"))
    await update()
    site.routes = {"/": site.routes["/"]}
    manifest = await update()
    assert not manifest.complete and len(texts(tmp_path)) == 4 and len(manifest.gaps) == 3


async def test_what_an_update_replaces_or_removes_can_be_had_back(site, update, stored, tmp_path):
    site.add("/a", page("A").replace("rasp", "file"))
    del site.routes["/b"]
    previous = tmp_path / (await update()).previous
    assert {p.stem: p.read_text() for p in previous.iterdir()} == {
        name: stored[name] for name in ("a.md", "b.md")
    }
    changed, removed = last_changes(tmp_path)
    assert "rasp" in changed[1] and "rasp" not in changed[2] and removed[2] is None
    assert (await update()).previous is None and len(list(previous.iterdir())) == 2


@pytest.mark.parametrize(
    ("start", "key"),
    [("/?access_token=k3y77secret", "?access_token=k3y77secret"), ("/s/K3Y77", "")],
)
async def test_a_key_in_the_start_url_is_written_nowhere(site, update, tmp_path, start, key):
    def members(body):
        def answer(it):
            is_in = key in it.path if key else it.headers["Cookie"]
            is_same = is_in and it.headers["If-None-Match"]
            status = 304 if is_same else 200 if is_in else 401
            it.reply(body * (status == 200), status=status, headers={"ETag": '"1"'})

        return answer

    site.add("/s/K3Y77", status=302, headers={"Location": "/", "Set-Cookie": "in=1; Path=/"})
    more = f"<p>See <a href='/a{key}'>that</a>, and <a href='/b{key}'>this</a>.</main>"
    site.add("/", members(page("Home", "/logout").replace("</main>", more)))
    site.add("/a", members(page("A")))
    for _ in range(2):
        manifest = await update(start)
        assert manifest.complete and texts(tmp_path).keys() == {"index.md", "a.md"}
        files = [each for each in tmp_path.rglob("*") if each.is_file()]
        assert not any("k3y77" in (p.name + p.read_text()).lower() for p in files)
        assert not any(each.stat().st_mode & 0o077 for each in files)
    assert "[that](a.md)" in texts(tmp_path)["index.md"] and (key or not site.requests("/logout"))


@pytest.mark.parametrize(
    ("render", "is_listed", "count"), [("auto", False, 6), ("never", True, 6), ("never", False, 4)]
)
async def test_a_list_that_loads_more(site, update, render, is_listed, count):
    cards = [
        f"<article><h2><a href=/p{n}>Post {n}</a></h2><p>It is about {n}.</article>"
        for n in range(5)
    ]
    press = f"list.insertAdjacentHTML('beforeend', '{''.join(cards[3:])}'); this.remove()"
    listing = f'<div id=list>{"".join(cards[:3])}</div><button onclick="{press}">Load more</button>'
    site.add("/", page("Blog").replace("</main>", f"{listing}</main><script>0</script>"))
    urls = [site.add(f"/p{n}", page(f"Post {n}")) for n in range(5)]
    if is_listed:
        site.add("/sitemap.xml", "\n".join(urls), "text/plain")
    manifest = await update(render=render)
    assert (len(manifest.pages), manifest.complete) == (count, count == 6)
