"""The plain route's requests, beside those of the real browser."""

from dataclasses import replace

import pytest
from clients import fetches
from sites import PROSE

from browserfetch import Fetcher, Settings
from browserfetch.network.dial import direct_dialer
from browserfetch.network.identity import request_headers
from browserfetch.policy.urls import parse

KINDS = {"/page": "document", "/a.css": "style", "/a.js": "script", "/data": "empty"}


@pytest.mark.parametrize(("host", "locale"), [("127.0.0.1", "en-US"), ("shop.test", "de")])
async def test_the_plain_route_sends_chromiums_headers_in_its_order(
    policy, site, other_site, host, locale
):
    origin, settings = f"http://{host}:{site.port}", Settings(locale=locale)
    foreign = other_site.url if host == site.host else f"http://cdn.test:{other_site.port}"
    page = (
        f"<link rel=stylesheet href=/a.css><link rel=stylesheet href={foreign}/b.css>{PROSE}"
        "<script src=/a.js></script><script>fetch('/data')</script>"
    )
    refusals = iter([403])
    site.add(
        "/page",
        lambda it: it.reply(page, status=next(refusals, 200), headers={"Set-Cookie": "a=1"}),
    )

    def sent():
        found = {each.path: each.headers.items() for each in site.seen + other_site.seen}
        site.seen.clear()
        other_site.seen.clear()
        return found

    def resolve(name):
        return [other_site.host if name == "cdn.test" else site.host]

    async with Fetcher(policy, settings, resolver=resolve) as fetcher:
        assert (await fetcher.fetch(f"{origin}/page")).via == "browser"
        by_chromium = sent()
    async with fetches(allow_private=True) as made:
        made.settings = settings
        made.names |= {host: [site.host], "cdn.test": [other_site.host]}
        made.connections._network = made.network = replace(made.network, dialer=direct_dialer)
        client = made.client(made.permit(f"{origin}/page"), cookies={"a": "1"})
        for path, kind in KINDS.items():
            await client.get(parse(origin + path), kind)
        await client.get(parse(f"{foreign}/b.css"), "style")
    assert sent() == by_chromium and len(by_chromium) == 5


@pytest.mark.parametrize(
    ("policy", "chain", "referrer"),
    [
        ("", ["https://a.test/s.css"], "https://a.test/p?key=1"),
        ("", ["https://b.test/s.css"], "https://a.test/"),
        ("", ["https://b.test/s.css", "https://a.test/s.css"], "https://a.test/"),
        ("", ["http://a.test/s.css"], None),
        ("same-origin", ["https://b.test/s.css"], None),
        ("no-referrer", ["https://a.test/s.css"], None),
    ],
)
def test_another_site_learns_no_more_than_the_origin(policy, chain, referrer):
    page = parse("https://me:secret@a.test/p?key=1#part")
    headers = request_headers(Settings(), None, "style", [*map(parse, chain)], page, policy)
    assert headers.get("referer") == referrer
