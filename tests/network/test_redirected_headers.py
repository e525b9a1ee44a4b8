"""The caller's headers do not go to a URL that another origin chose."""

import httpx2
import pytest
from sites import PROSE, app

from browserfetch import Fetcher
from browserfetch.network.credentials import Hop
from browserfetch.policy.urls import parse

KEY = {"X-Key": "k"}


@pytest.fixture
def away_and_back(site, other_site):
    site.add("/secret", PROSE)
    other_site.add("/", status=302, headers={"Location": f"{site.url}/redirect?to=/secret"})
    return site.add("/out", status=302, headers={"Location": other_site.url})


def keys(site):
    return [site.requests(path)[0].headers["X-Key"] for path in ("/out", "/redirect", "/secret")]


@pytest.mark.parametrize(
    "script",
    [None, "location = '/out'", "fetch('/out', {mode: 'no-cors'}).then(() => app.append('Done'))"],
    ids=["plain", "navigation", "request"],
)
async def test_a_chain_that_returns_has_lost_them(fetcher, site, away_and_back, script):
    await fetcher.fetch(site.add("/", app(script=script)) if script else away_and_back, headers=KEY)
    assert keys(site) == ["k", None, None]


async def test_the_browser_keeps_them_within_the_origin(fetcher, site):
    script = "fetch('/redirect?to=/echo').then(() => location = '/redirect?to=/next')"
    site.add("/next", PROSE)
    await fetcher.fetch(site.add("/", app(script=script)), headers=KEY)
    assert [site.requests(path)[0].headers["X-Key"] for path in ("/echo", "/next")] == ["k", "k"]


async def test_it_is_the_same_for_the_headers_of_the_callers_client(policy, site, away_and_back):
    async with (
        httpx2.AsyncClient(headers=KEY, trust_env=False) as client,
        Fetcher(policy, http_client=client) as fetcher,
    ):
        await fetcher.fetch(away_and_back)
    assert keys(site) == ["k", None, None]


@pytest.mark.parametrize(
    ("chain", "is_own"),
    [
        (["https://a.test/b", "https://a.test/c"], True),
        (["http://a.test/docs/", "https://a.test/docs/"], True),
        (["http://a.test/docs/", "https://a.test/secret"], False),
        (["https://sso.test/", "https://a.test/docs"], True),
        (["https://sso.test/", "https://a.test/docs?delete"], False),
        (["https://sso.test/", "http://a.test/secret", "https://a.test/secret"], False),
    ],
)
def test_a_url_that_the_caller_or_its_origin_chose_keeps_them(chain, is_own):
    hop = Hop(requested := parse("https://a.test/docs"))
    for url in chain:
        hop = hop.to(parse(url), requested)
    assert hop.is_own == is_own
