"""Nothing passes between fetches, and credentials stay with the site that they are for."""

import json
from http.cookiejar import MozillaCookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from checks import fails
from sites import PROSE, Site, app

from browserfetch import Fetcher, Settings

SHOWS_STATE = f"<p>Cookies (${{document.cookie}}) Stored (${{localStorage.token ?? ''}})</p>{PROSE}"


async def test_cookies_storage_and_workers_end_with_the_fetch(fetcher, site):
    site.add(
        "/worker.js", "onfetch = (e) => e.respondWith(new Response('Taken'))", "text/javascript"
    )
    site.add("/cached.js", "", "text/javascript", headers={"Cache-Control": "max-age=600"})
    leaves = "document.cookie = 'a=1'; localStorage.token = 'x'; navigator.serviceWorker.register('/worker.js')"
    html = app(SHOWS_STATE, leaves, "<script src=/cached.js></script>")
    url = site.add("/", html, headers={"Set-Cookie": "b=2; HttpOnly"})
    for _ in range(2):
        assert "Cookies () Stored ()" in (await fetcher.fetch(url, fresh=True)).content
    assert [each.headers["Cookie"] for each in site.requests("/")] == [None, None]
    assert len(site.requests("/cached.js")) == 2


@pytest.mark.parametrize("call", ["fetch", "screenshot"])
async def test_headers_and_cookies_stay_with_the_requested_site(fetcher, site, other_site, call):
    away = f"{other_site.url}/echo"
    script = f"""fetch('/echo'); fetch('{away}?direct', {{mode: 'no-cors'}});
        fetch('/redirect?to={away}?redirected', {{mode: 'no-cors'}})"""
    secrets = {"headers": {"X-Key": "k"}, "cookies": {"session": "s"}}
    await getattr(fetcher, call)(site.add("/", app(script=script)), **secrets)
    await getattr(fetcher, call)(
        f"{site.url}/redirect?to={other_site.add('/app', app(script=script))}", **secrets
    )
    assert {(each.headers["X-Key"], each.headers["Cookie"]) for each in site.seen} == {
        ("k", "session=s")
    }
    assert {(each.headers["X-Key"], each.headers["Cookie"]) for each in other_site.seen} == {
        (None, None)
    }
    assert {"/echo?direct", "/echo?redirected"} <= {each.path for each in other_site.seen}


async def test_a_cookie_header_and_a_login_in_the_url_reach_the_browser_too(fetcher, site):
    site.add("/", app(script="fetch('/echo')"))
    page = await fetcher.fetch(
        f"http://ada:pw@127.0.0.1:{site.port}/", headers={"Cookie": "a=1; b=2"}
    )
    assert "pw" not in page.model_dump_json()
    for seen in site.seen:
        assert (seen.headers["Authorization"], seen.headers["Cookie"]) == (
            "Basic YWRhOnB3",
            "a=1; b=2",
        )
    assert len(site.seen) == 2


async def test_a_cookie_from_a_redirect_reaches_the_rendered_page(fetcher, site):
    site.add("/app", app(SHOWS_STATE))
    url = site.add(
        "/", status=302, headers={"Location": "/app", "Set-Cookie": "hop=1; SameSite=Lax"}
    )
    assert "Cookies (hop=1)" in (await fetcher.fetch(url)).content


async def test_stored_logins_load_only_for_the_requested_site(policy, site, other_site, tmp_path):
    state = {
        "cookies": [
            {"name": "login", "value": "1", "domain": site.host, "path": "/", "expires": -1}
        ],
        "origins": [{"origin": site.url, "localStorage": [{"name": "token", "value": "t"}]}],
    }
    (file := tmp_path / "state.json").write_text(json.dumps(state))
    url = site.add("/", app(SHOWS_STATE))
    async with Fetcher(policy, Settings(storage_state=file)) as fetcher:
        assert "Cookies (login=1) Stored (t)" in (await fetcher.fetch(url)).content
        assert site.seen.pop().headers["Cookie"] == "login=1"
        moves = other_site.add("/", app("", f"location = '{url}'"))
        for detour in (moves, f"{other_site.url}/redirect?to={url}"):
            assert "Cookies () Stored ()" in (await fetcher.fetch(detour)).content
    assert {each.headers["Cookie"] for each in site.seen + other_site.seen} == {None}


async def test_a_cookies_file_is_read_as_browsers_export_it(policy, site, tmp_path):
    lines = [
        "\ufeff# Exported, with no Netscape header",
        "",
        f"#HttpOnly_{site.host}\tFALSE\t/\tFALSE\t0\tsession\ts",
        f"{site.host}\tFALSE\t/\tFALSE\t1\texpired\tx",
        f"{site.host}\tFALSE\t/\tFALSE\t4102444800.5\tempty\t",
        ".elsewhere.test\tTRUE\t/\tFALSE\t0\tother\tx",
    ]
    (file := tmp_path / "cookies.txt").write_bytes("\r\n".join(lines).encode())
    async with Fetcher(policy, Settings(cookies_file=file)) as fetcher:
        page = await fetcher.fetch(site.add("/", app(SHOWS_STATE, "fetch('/echo')")))
        assert "Cookies (empty=)" in page.content
        assert [sorted(each.headers["Cookie"].split("; ")) for each in site.seen] == [
            ["empty=", "session=s"]
        ] * 2
        file.write_text("# Comment\nsession=hunter2\n")
        with fails("INVALID_OPTION", "Line 2 of cookies_file") as caught:
            await fetcher.fetch(site.url)
    assert "hunter2" not in caught.value.message


async def test_another_origin_cannot_make_requests_with_the_callers_headers(
    fetcher, site, other_site
):
    borrows = app(script=f"fetch('{site.url}/echo', {{method: 'POST', mode: 'no-cors'}})")
    with Site() as same_site:  # Another port, whose frames share the page's process.
        framing = site.add("/", app(markup=f"<iframe src={same_site.add('/', borrows)}></iframe>"))
        for url in (f"{site.url}/redirect?to={other_site.add('/', borrows)}", framing):
            await fetcher.fetch(url, headers={"X-Key": "k"})
    assert [each.headers["X-Key"] for each in site.requests("/echo")] == [None, None]


async def test_a_jar_that_python_saved_and_a_host_with_its_port_are_read(policy, site, tmp_path):
    url = site.add("/", PROSE, headers={"Set-Cookie": "session=s"})
    jar = MozillaCookieJar(file := tmp_path / "cookies.txt")
    build_opener(ProxyHandler({}), HTTPCookieProcessor(jar)).open(url).close()
    jar.save(ignore_discard=True)
    file.write_text(f"{file.read_text()}{site.host}:{site.port}\tFALSE\t/\tFALSE\t0\tport\tp\n")
    async with Fetcher(policy, Settings(cookies_file=file)) as fetcher:
        await fetcher.fetch(url)
    assert sorted(site.seen[-1].headers["Cookie"].split("; ")) == ["port=p", "session=s"]


async def test_headers_do_not_change_what_referer_is_sent(fetcher, site, other_site):
    library = other_site.add("/lib.js", "", "text/javascript")
    url = site.add("/", app(markup=f"<script src=/redirect?to={library}></script>"))
    await fetcher.fetch(f"{url}?token=secret", headers={"X-Key": "k"})
    assert site.requests("/redirect")[0].headers["Referer"] == f"{url}?token=secret"
    assert other_site.seen[0].headers["Referer"] == url
