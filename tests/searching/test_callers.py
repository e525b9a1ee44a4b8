"""Pages that were read with one login never reach a caller who has another, or none."""

import asyncio
import json
import sqlite3
import threading
from contextlib import closing

import httpx2
import pytest
from sites import PROSE

from browserfetch import Fetcher, Settings
from browserfetch.network.logins import Logins, Trip
from browserfetch.policy.urls import parse
from browserfetch.searching.indexes import IndexFile

CLUB = parse("https://club.test/")


def cookie(name, value, domain, **rest):
    return {"name": name, "value": value, "domain": domain, "path": "/"} | rest


def login(site, user):
    return {"cookies": [cookie("id", user, site.host)]}


@pytest.fixture
def docs(site):
    """Each page names the salary of whoever asks. /docs/gate waits until the test opens it."""

    def answer(it):
        user = (it.headers["Authorization"] or it.headers["Cookie"] or "nobody").split("=")[-1]
        if it.path == "/docs/gate":
            site.is_waiting.set()
            site.gate.wait(10)
        onward = {"/docs/": "gate", "/docs/gate": "pay"}.get(it.path, "./")
        text = f"<p>The salary at {it.path} is that of {user}. <a href={onward}>salary</a>"
        text += " So is the pension." if it.path == "/docs/pay" else ""
        it.reply(f"<title>{it.path}</title><main>{text}{PROSE.replace('shelf', onward)}</main>")

    site.is_waiting, site.gate = threading.Event(), threading.Event()
    site.gate.set()
    for path in ("/docs/", "/docs/gate", "/docs/pay"):
        site.add(path, answer)
    site.add("/home", PROSE)
    for user in ("alice", "bobby"):
        headers = {"Location": "/home", "Set-Cookie": f"id={user}; Path=/"}
        site.add(f"/login/{user}", status=302, headers=headers)
    return f"{site.url}/docs/"


def readers_by_index(folder):
    found = []
    for path in folder.glob("indexes/*.sqlite"):
        with closing(sqlite3.connect(path)) as db:
            text = str(db.execute("SELECT content FROM passages").fetchall())
        found.append([user for user in ("alice", "bobby", "nobody") if f"of {user}" in text])
    return sorted(found)


async def during(site, walk, change):
    site.gate.clear()
    task = asyncio.ensure_future(walk)
    assert await asyncio.to_thread(site.is_waiting.wait, 10)
    await change()
    site.gate.set()
    return await task


async def test_a_sign_in_after_the_index_is_chosen(fetcher, site, docs, tmp_path, monkeypatch):
    loop, opened = asyncio.get_running_loop(), IndexFile.open
    async with fetcher.session() as session:

        def open_late(file):
            asyncio.run_coroutine_threadsafe(
                session.fetch(f"{site.url}/login/alice"), loop
            ).result()
            return opened(file)

        monkeypatch.setattr(IndexFile, "open", open_late)
        await session.search(docs, "salary")
    assert readers_by_index(tmp_path) == [["nobody"]]


@pytest.mark.parametrize("kind", ["search", "index"])
async def test_a_change_of_user_during_a_walk(fetcher, site, docs, tmp_path, kind):
    async with fetcher.session(login(site, "alice")) as session:
        walk = session.index(docs) if kind == "index" else session.search(docs, "salary")
        await during(site, walk, lambda: session.fetch(f"{site.url}/login/bobby"))
    assert readers_by_index(tmp_path) == [["alice"], ["bobby"]]


async def test_a_change_of_user_that_looks_like_a_renewal(fetcher, site, docs):
    renewing = site.add("/next", PROSE, headers={"Set-Cookie": "id=bobby; Path=/"})
    async with fetcher.session(login(site, "alice")) as session:
        assert (await during(site, session.index(docs), lambda: session.fetch(renewing))).pages == 3
    async with fetcher.session(login(site, "alice")) as session:
        found = (await session.search(docs, "pension")).model_dump_json()
    assert "/docs/pay is that of alice" in found and "bobby" not in found


async def test_a_login_file_that_fills_during_a_visitors_walk(policy, site, docs, tmp_path):
    (file := tmp_path / "login.json").write_text('{"cookies": []}')

    async def sign_in():
        file.write_text(json.dumps(login(site, "alice")))

    async with Fetcher(policy, Settings(cache_dir=tmp_path, storage_state=file)) as fetcher:
        await during(site, fetcher.index(docs), sign_in)
    assert readers_by_index(tmp_path) == [["nobody"]]


@pytest.mark.parametrize("way", ["headers", "auth", "hook"])
async def test_pages_read_by_the_callers_own_client(policy, settings, fetcher, docs, way):
    def client_of(user):
        def sign(request):
            request.headers["Authorization"] = user
            return request

        async def hook(request):
            sign(request)

        ways = {
            "headers": {"headers": {"Authorization": user}},
            "auth": {"auth": sign},
            "hook": {"event_hooks": {"request": [hook]}},
        }
        return httpx2.AsyncClient(trust_env=False, **ways[way])

    async with client_of("alice") as client, Fetcher(policy, settings, http_client=client) as own:
        await own.index(docs)
    async with client_of("bobby") as client, Fetcher(policy, settings, http_client=client) as own:
        found = (await own.search(docs, "salary")).model_dump_json()
    assert "of bobby" in found and "alice" not in found
    found = (await fetcher.search(docs, "salary")).model_dump_json()
    assert "of nobody" in found and "alice" not in found and "bobby" not in found


def with_api(value):
    api = cookie("sid", value, "api.test", owner=CLUB.host)
    return [cookie("consent", "yes", CLUB.host), api]


def test_a_login_on_another_host_counts_beside_the_sites_own_cookies(tmp_path):
    alice, bobby = (Logins(Settings(), {"cookies": with_api(it)}) for it in ("alice", "bobby"))
    user = alice.identity(CLUB).user
    assert user != bobby.identity(CLUB).user
    had = alice.cookies_for(CLUB.host)
    renewed = [had[0], cookie("sid", "new", "api.test"), cookie("seen", "1", "sso.test")]
    alice.keep_cookies(Trip(CLUB, documents=[parse("https://sso.test/"), CLUB]), had, renewed)
    alice.save(file := tmp_path / "login.json")
    assert alice.identity(CLUB).user == Logins(Settings(), file).identity(CLUB).user == user


def test_a_cookie_that_may_be_a_login_changes_the_revision():
    logins = Logins(Settings(), {"cookies": [cookie("consent", "yes", CLUB.host)]})
    before, had = logins.identity(CLUB), logins.cookies_for(CLUB.host)
    logins.keep_cookies(Trip(CLUB), had, [*had, cookie("x", "alice", CLUB.host)])
    assert logins.identity(CLUB).user == before.user
    assert logins.identity(CLUB).revision != before.revision


def test_a_login_at_www_counts_for_a_start_that_may_lead_there():
    logins = Logins(Settings(), {"cookies": [cookie("id", "alice", "www.club.test")]})
    assert logins.identity(CLUB).user
