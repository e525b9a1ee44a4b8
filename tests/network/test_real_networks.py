"""TLS, upstream proxies and rebinding, on both routes."""

import ssl

import pytest
import trustme
from checks import fails, has_prose
from proxies import PUBLIC, Proxy
from sites import PROSE, Site, app

from browserfetch import Fetcher, Policy, Settings

LOADS_PROSE = app("", "fetch('/prose').then(r => r.text()).then(text => app.innerHTML = text)")


def public(host):
    return [PUBLIC]


def serve_app(site):
    site.add("/prose", PROSE)
    return site.add("/", LOADS_PROSE)


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    return made


def tls_site(authority, name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return Site(tls=context)


async def test_a_private_ca_serves_both_routes_and_only_for_the_right_name(
    policy, authority, tmp_path, site
):
    with tls_site(authority) as secure, tls_site(authority, "other.test") as misnamed:
        async with Fetcher(policy, Settings(ca_bundle=tmp_path / "ca.pem")) as fetcher:
            assert has_prose(await fetcher.fetch(serve_app(secure)))
            with fails("TLS_FAILED"):
                await fetcher.fetch(misnamed.url)
            with fails("TLS_FAILED"):
                await fetcher.fetch(site.add("/", app("", f"location = '{misnamed.url}'")))


async def test_an_unknown_ca_is_rejected_on_both_routes(fetcher, authority, site):
    with tls_site(authority) as secure:
        with fails("TLS_FAILED", "ca_bundle"):
            await fetcher.fetch(secure.url)
        with fails("TLS_FAILED", "ca_bundle"):
            await fetcher.fetch(site.add("/", app("", f"location = '{secure.url}'")))
        assert secure.seen == []


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_an_upstream_proxy_gets_the_judged_address_on_both_routes(site, scheme):
    serve_app(site)
    with Proxy(login=("ada", "p@ss")) as proxy:
        settings = Settings(proxy=f"{scheme}://ada:p%40ss@{proxy.place}")
        async with Fetcher(settings=settings, resolver=public) as fetcher:
            assert has_prose(await fetcher.fetch(f"http://docs.test:{site.port}/"))
            with fails("POLICY_DENIED"):
                await fetcher.fetch(site.url)
        assert set(proxy.asked) == {(PUBLIC, site.port)} and len(proxy.asked) > 1


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_wrong_proxy_credentials_are_named_and_not_shown(scheme):
    with Proxy(login=("ada", "right")) as proxy:
        settings = Settings(proxy=f"{scheme}://ada:hunter2@{proxy.place}")
        async with Fetcher(settings=settings, resolver=public) as fetcher:
            with fails("CONNECTION_FAILED", "credentials") as caught:
                await fetcher.fetch("http://docs.test/")
    assert "hunter2" not in caught.value.message + repr(settings)


async def test_names_go_to_the_proxy_only_when_the_operator_says_so(site):
    def resolver(host):
        return ["10.0.0.1"] if host == "inside.test" else []

    site.add("/", PROSE)
    with Proxy() as proxy:
        async with Fetcher(settings=Settings(proxy=proxy.place), resolver=resolver) as fetcher:
            with fails("DNS_FAILED", "proxy_dns"):
                await fetcher.fetch(f"http://docs.test:{site.port}/")
        settings = Settings(proxy=proxy.place, proxy_dns=True)
        async with Fetcher(settings=settings, resolver=resolver) as fetcher:
            assert has_prose(await fetcher.fetch(f"http://docs.test:{site.port}/"))
            with fails("POLICY_DENIED"):
                await fetcher.fetch(f"http://inside.test:{site.port}/")
        assert proxy.asked == [("docs.test", site.port)]


async def test_a_name_that_rebinds_keeps_its_first_address(site, refused_site):
    answers = iter([["127.0.0.1"]])

    def resolver(host):
        return next(answers, [refused_site.host])

    serve_app(site)
    with Site(refused_site.host, port=site.port) as rebound:
        async with Fetcher(Policy(allow_private=["127.0.0.1"]), resolver=resolver) as fetcher:
            url = f"http://rebinds.test:{site.port}/"
            assert has_prose(await fetcher.fetch(url))
            with fails("POLICY_DENIED"):
                await fetcher.fetch(url, fresh=True)
        assert rebound.connections == 0


async def test_a_public_page_cannot_use_the_operators_exception(site):
    with Proxy() as proxy, Site() as private:
        private.add("/", PROSE, headers={"Access-Control-Allow-Origin": "*"})
        site.add(
            "/",
            app(markup=f"<iframe src={private.url}></iframe>", script=f"fetch('{private.url}')"),
        )
        policy, settings = Policy(allow_private=[private.url]), Settings(proxy=proxy.place)
        async with Fetcher(policy, settings, resolver=public) as fetcher:
            origin = f"http://docs.test:{site.port}"
            page = await fetcher.fetch(origin)
            assert {each.url for each in page.blocked} == {f"{private.url}/"}
            with fails("POLICY_DENIED", "only when the requested URL is private too"):
                await fetcher.fetch(f"{origin}/redirect?to={private.url}")
            assert private.connections == 0
            assert has_prose(await fetcher.fetch(private.url))


async def test_fake_ip_dns_is_explained_and_can_be_allowed(site):
    site.add("/", PROSE)
    url, fake = f"http://docs.test:{site.port}/", lambda _: ["198.18.0.7"]
    with Proxy() as proxy:
        settings = Settings(proxy=proxy.place)
        async with Fetcher(settings=settings, resolver=fake) as fetcher:
            with fails("POLICY_DENIED", "fake-IP DNS"):
                await fetcher.fetch(url)
        async with Fetcher(
            Policy(allow_private=["198.18.0.0/15"]), settings, resolver=fake
        ) as fetcher:
            assert has_prose(await fetcher.fetch(url))


async def test_locale_and_time_zone_reach_the_page(policy, site):
    html = (
        "<p>${navigator.language} ${Intl.DateTimeFormat().resolvedOptions().timeZone}</p>" + PROSE
    )
    async with Fetcher(policy, Settings(locale="de-CH", timezone="Asia/Tokyo")) as fetcher:
        assert "de-CH Asia/Tokyo" in (await fetcher.fetch(site.add("/", app(html)))).content
    async with Fetcher(policy, Settings(timezone="Mars/Olympus")) as fetcher:
        with fails("INVALID_OPTION", "timezone"):
            await fetcher.fetch(site.url)


@pytest.mark.parametrize("how", ["redirect", "script"])
async def test_a_public_page_that_a_private_one_leads_to_inherits_nothing(site, how):
    with Proxy() as proxy, Site() as private:
        site.add("/", app(script=f"fetch('{private.url}/echo').catch(() => 0)"))
        away = f"http://docs.test:{site.port}/"
        private.add("/script", app("", f"fetch('/warm').then(() => location = '{away}')"))
        policy, settings = Policy(allow_private=[private.url]), Settings(proxy=proxy.place)
        async with Fetcher(policy, settings, resolver=public) as fetcher:
            page = await fetcher.fetch(f"{private.url}/{how}?to={away}")
        assert has_prose(page) and page.blocked and not private.requests("/echo")


async def test_the_figures_of_such_a_page_inherit_nothing(site):
    with Proxy() as proxy, Site() as private:
        site.add("/", f"{PROSE}<img src='{private.url}/echo'>")
        policy, settings = Policy(allow_private=[private.url]), Settings(proxy=proxy.place)
        async with Fetcher(policy, settings, resolver=public) as fetcher:
            url = f"{private.url}/redirect?to=http://docs.test:{site.port}/"
            page = await fetcher.fetch(url, figures=True)
        assert has_prose(page) and page.blocked and not private.requests("/echo")


async def test_a_name_cannot_turn_private_in_the_middle_of_a_crawl(site):
    def resolver(host):
        return ["10.0.0.1"] if site.requests("/") else [PUBLIC]

    site.add("/", f"{PROSE}<a href=/next>Next</a>")
    site.add("/next", PROSE)
    with Proxy() as proxy:
        policy, settings = Policy(allow_private=True), Settings(proxy=proxy.place)
        async with (
            Fetcher(policy, settings, resolver=resolver) as fetcher,
            fetcher.crawl(f"http://docs.test:{site.port}/") as crawl,
        ):
            assert len([page async for page in crawl]) == 1
        assert "resolves to a non-public address" in f"{crawl.failures} {crawl.skipped}"
        assert not site.requests("/next")
        assert {host for host, _ in proxy.asked} == {PUBLIC}
