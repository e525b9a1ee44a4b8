import os
import socket
import subprocess
import sys

import pytest
from service.running import TOKEN, Service, client_of, code_of
from sites import app

ROUTES = [
    ("POST", "/v1/fetch"),
    ("POST", "/v1/screenshot"),
    ("POST", "/v1/scrape"),
    ("POST", "/v2/map"),
    ("POST", "/mcp"),
    ("GET", "/?url={url}"),
    ("GET", "/?a=b&%75rl={url}"),
    ("POST", "/"),
    ("GET", "/{url}"),
    ("GET", "/metrics"),
    ("GET", "/unknown"),
]
OPEN_ROUTES = [("GET", path) for path in ("/", "/healthz", "/openapi.json", "/static/page.js")]


def ask(client, route, url, headers):
    method, path = route
    return client.request(method, path.format(url=url), json={"url": url}, headers=headers)


@pytest.mark.parametrize("route", ROUTES + OPEN_ROUTES)
def test_host_and_origin_on_every_route(service, site, article, route):
    for host in ("evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "0.0.0.0", "x@[::1]"):
        assert code_of(ask(service.client, route, article, {"Host": host})) == (421, "WRONG_HOST")
    for origin in ("https://evil.test", "null", site.url, service.url + ".evil.test"):
        response = ask(service.client, route, article, {"Origin": origin})
        assert code_of(response) == (403, "FORBIDDEN")
    assert site.connections == 0


@pytest.mark.parametrize("route", ROUTES)
def test_requests_that_another_page_started(service, site, article, route):
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch"},
    ):
        assert code_of(ask(service.client, route, article, headers)) == (403, "FORBIDDEN")
    assert site.connections == 0


def test_requests_that_are_let_in(service, locked, article):
    own = {"Host": "LOCALHOST:81", "Origin": "http://localhost:81", "Sec-Fetch-Site": "same-origin"}
    for headers in (own, {"Host": "[::1]:81"}, {"Sec-Fetch-Site": "none"}):
        assert service.client.get(f"/{article}", headers=headers).status_code == 200
    assert service.client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    for host, status in {"reader.example.": 200, "10.1.2.3:8000": 200, "a.example": 421}.items():
        assert locked.client.get("/healthz", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("route", ROUTES)
def test_the_token_is_needed(locked, site, article, route):
    with client_of(locked.url, {}) as client:
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xe9"):
            response = ask(client, route, article, {"Authorization": wrong})
            assert code_of(response) == (401, "UNAUTHORIZED")
            assert response.headers["WWW-Authenticate"] == "Bearer"
    assert site.connections == 0


def test_a_wrong_token_is_told_from_none(locked):
    with client_of(locked.url, {}) as client:
        assert "Send the service's token" in client.get("/metrics").text
        assert "is wrong" in client.get("/metrics", headers={"Authorization": "Bearer x"}).text


def test_open_routes_need_no_token(locked):
    with client_of(locked.url, {}) as client:
        assert [client.get(path).status_code for _, path in OPEN_ROUTES] == [200] * 4


def test_the_token_is_not_passed_on(locked, site, article):
    assert locked.client.get(f"/{article}").status_code == 200
    assert TOKEN not in str(site.seen[0].headers)


def test_a_fetched_page_cannot_use_the_service(service, site, other_site):
    inner = f"{service.url}/{other_site.add('/', 'Reached')}"
    markup = f"<iframe src='{inner}'></iframe><script src='{inner}'></script>"
    page = service.fetch(site.add("/", app(markup=markup))).json()
    assert page["via"] == "browser"
    # The plain client sends no Sec-Fetch-Site, so only the guard can stop this one.
    assert code_of(service.fetch(f"{site.url}/redirect?to={inner}")) == (403, "POLICY_DENIED")
    assert other_site.connections == 0


@pytest.fixture
def refusal_of(cli):
    return lambda *flags: cli("serve", "--port", "0", *flags, status=2).stderr


@pytest.mark.parametrize("flags", [("--host", "0.0.0.0"), ("--server-name", "reader.example")])
def test_beyond_loopback_needs_a_token(refusal_of, flags):
    assert "BROWSERFETCH_TOKEN" in refusal_of(*flags)


def test_a_blank_token_and_a_taken_port(refusal_of):
    assert "token" in refusal_of("--token", " ")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal_of("--port", str(taken.getsockname()[1]))


def test_without_the_extra():
    hide = "import sys; sys.modules['fastapi'] = None; from browserfetch.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", hide, "serve"], capture_output=True, text=True)
    assert done.returncode == 2 and "pip install '.[server]'" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="Only for root is the sandbox sure not to start.")
def test_a_shared_service_requires_the_sandbox_unless_told(locked, site):
    url = site.add("/", app())
    assert locked.fetch(url).json()["via"] == "browser"
    with Service("--server-name", "reader.example", token=TOKEN) as strict:
        response = strict.fetch(url, render="always")
        assert code_of(response) == (503, "BROWSER_UNAVAILABLE")
        assert "sandbox is required" in response.text
