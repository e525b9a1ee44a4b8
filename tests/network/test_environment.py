"""The proxy and certificate variables, and the doctor's account of a fetch on such a network."""

import ssl

import pytest
import trustme
from checks import fails, has_prose
from proxies import PUBLIC, Proxy
from sites import PROSE, Site, app

from browserfetch import Fetcher, Policy, Settings
from browserfetch.client.doctor import trace
from browserfetch.network.proxies import Proxies
from browserfetch.policy.urls import parse


@pytest.fixture
def secure(monkeypatch, tmp_path):
    """A site for docs.test whose CA is in SSL_CERT_FILE."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("docs.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with Site(tls=context) as served:
        served.url = f"https://docs.test:{served.port}"
        yield served


@pytest.mark.parametrize(
    ("environment", "url", "used"),
    [
        ({"HTTPS_PROXY": "p"}, "https://a.test", "HTTPS_PROXY"),
        ({"HTTPS_PROXY": "p"}, "http://a.test", None),
        ({"HTTP_PROXY": "p", "http_proxy": "q"}, "http://a.test", "http_proxy"),
        ({"HTTP_PROXY": "p", "http_proxy": ""}, "http://a.test", None),
        ({"HTTP_PROXY": "p", "REQUEST_METHOD": "GET"}, "http://a.test", None),
        ({"ALL_PROXY": "p", "HTTP_PROXY": "q"}, "https://a.test", "ALL_PROXY"),
        ({"ALL_PROXY": "p"}, "http://localhost:3000", None),
        ({"ALL_PROXY": "p", "NO_PROXY": "*"}, "https://a.test", None),
        ({"ALL_PROXY": "p", "no_proxy": "b.test, A.test"}, "https://www.a.test", None),
        ({"ALL_PROXY": "p", "NO_PROXY": ".a.test"}, "https://a.test", None),
        ({"ALL_PROXY": "p", "NO_PROXY": "a.test,"}, "https://nota.test", "ALL_PROXY"),
        ({"ALL_PROXY": "p", "NO_PROXY": "a.test:8443"}, "https://a.test", "ALL_PROXY"),
        ({"ALL_PROXY": "p", "NO_PROXY": "10.0.0.0/8"}, "http://10.1.2.3", None),
        ({"ALL_PROXY": "p", "NO_PROXY": "2.3"}, "http://10.1.2.3", "ALL_PROXY"),
        ({"ALL_PROXY": "p", "NO_PROXY": "fd00::1"}, "http://[fd00::1]", None),
    ],
)
def test_which_variable_counts(environment, url, used):
    def chosen(**settings):
        target = parse(url)
        proxies = Proxies(Settings(**settings), environment)
        return proxies.choose(target.host, target.port, url.partition(":")[0])

    assert (chosen() and chosen().variable) == used
    assert chosen(trust_env=False) is None and chosen(proxy="own").variable == ""


async def test_both_routes_take_each_schemes_proxy_and_trust_the_ca(
    monkeypatch, secure, site, refused_site
):
    secure.add("/prose", PROSE, headers={"Access-Control-Allow-Origin": "*"})
    script = f"""fetch('{refused_site.url}').catch(() => 0); fetch('/echo');
        fetch('{secure.url}/prose').then(r => r.text()).then(text => app.innerHTML = text)"""
    site.add("/", app("", script))
    with Proxy() as for_http, Proxy() as for_https:
        monkeypatch.setenv("http_proxy", for_http.place)
        monkeypatch.setenv("HTTPS_PROXY", f"socks5://{for_https.place}")
        async with Fetcher(resolver=lambda _: [PUBLIC]) as fetcher:
            assert (await fetcher.fetch(f"{secure.url}/prose")).via == "http"
            page = await fetcher.fetch(f"http://docs.test:{site.port}/")
    assert has_prose(page) and page.blocked and refused_site.connections == 0
    assert for_http.asked == [(PUBLIC, site.port)] * 2
    assert for_https.asked == [(PUBLIC, secure.port)] * 2


async def test_a_name_is_left_only_to_a_proxy_that_will_be_used(monkeypatch, site):
    site.add("/", PROSE)
    url = f"http://docs.test:{site.port}/"
    with Proxy() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.place)
        async with Fetcher(resolver=lambda _: []) as fetcher:
            with fails("DNS_FAILED", "HTTP_PROXY can resolve names, set proxy_dns"):
                await fetcher.fetch(url)
        async with Fetcher(settings=Settings(proxy_dns=True), resolver=lambda _: []) as fetcher:
            assert has_prose(await fetcher.fetch(url))
        monkeypatch.setenv("NO_PROXY", "docs.test")
        async with Fetcher(settings=Settings(proxy_dns=True), resolver=lambda _: []) as fetcher:
            with fails("DNS_FAILED"):
                await fetcher.fetch(url)
        assert proxy.asked == [("docs.test", site.port)]


async def test_the_settings_overrule_the_certificate_variable(policy, secure, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for settings in (Settings(trust_env=False), Settings(ca_bundle=tmp_path / "other.pem")):
        async with Fetcher(policy, settings, resolver=lambda _: ["127.0.0.1"]) as fetcher:
            with fails("TLS_FAILED"):
                await fetcher.fetch(secure.url, render="never")


async def test_the_doctor_shows_each_step_and_no_secret(monkeypatch, secure):
    onward = {"Location": "/in?token=hunter2", "Set-Cookie": "id=hunter2"}
    secure.add("/hunter2", status=302, headers=onward)
    secure.add("/in", PROSE)
    url = parse(f"https://ada:hunter2@docs.test:{secure.port}/hunter2?key=hunter2")
    with Proxy(login=("ada", "hunter2")) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"socks5h://ada:hunter2@{proxy.place}")
        monkeypatch.setattr("browserfetch.client.fetcher.system_resolver", lambda _: [])
        findings = await trace(url, Policy(), Settings())
        monkeypatch.setenv("HTTPS_PROXY", f"socks5h://ada:hunter2x@{proxy.place}")
        failing = await trace(url, Policy(), Settings())
    said = {each.check: each.detail for each in findings if each.state == "ok"}
    assert list(said) == ["proxy", "name", "connection", "tls", "plain", "browser"]
    assert "HTTPS_PROXY" in said["proxy"] and "SSL_CERT_FILE" in said["tls"]
    assert said["plain"] == said["browser"] and "Status 200" in said["plain"]
    assert [each.state for each in failing] == ["ok", "ok", "failed", *["skipped"] * 3]
    assert "credentials" in failing[2].detail
    assert not any(secret in str(findings + failing) for secret in ("hunter2", proxy.place))


async def test_the_doctor_stays_behind_the_guard(policy, refused_site):
    findings = await trace(parse(refused_site.url), policy, Settings())
    assert [each.check for each in findings if each.state == "failed"] == ["policy"]
    assert refused_site.connections == 0
