"""Which cookies a response may set, and where they are sent."""

import pytest
from clients import fetches
from sites import PROSE, app

from browserfetch import Fetcher
from browserfetch.network.cookies import Jar
from browserfetch.network.download import Download
from browserfetch.policy.urls import parse


@pytest.mark.parametrize(
    ("host", "domain", "neighbour", "is_sent"),
    [
        ("a.github.io", "github.io", "b.github.io", False),
        ("a.github.io", ".GitHub.IO", "b.github.io", False),
        ("a.co.uk", "co.uk", "b.co.uk", False),
        ("a.xn--55qx5d.cn", "xn--55qx5d.cn", "b.xn--55qx5d.cn", False),
        ("a.s3.amazonaws.com", "amazonaws.com", "b.s3.amazonaws.com", False),
        ("10.1.0.1", "0.1", "10.2.0.1", False),
        ("www.a.co.uk", "a.co.uk", "docs.a.co.uk", True),
        ("a.github.io", "a.github.io", "docs.a.github.io", True),
        ("www.corp.test", "corp.test", "docs.corp.test", True),
    ],
)
async def test_a_cookie_stays_within_its_site(site, host, domain, neighbour, is_sent):
    onward = f"http://{neighbour}:{site.port}/echo"
    site.add("/", status=302, headers={"Location": onward, "Set-Cookie": f"a=1; Domain={domain}"})
    async with fetches() as made:  # Every connection goes to loopback.
        made.names |= {host: ["10.0.0.1"], neighbour: ["10.0.0.1"]}
        await made.get(f"http://{host}:{site.port}/")
    assert site.requests("/echo")[0].headers["Cookie"] == ("a=1" if is_sent else None)


LINES = [
    "a=1", "a", "=1", "a=b=c", "=a=b", " a b = c d ", 'a="q;r"', "a=", "a=é", "a=" + "x" * 4096,
    "a=1; Priority=High; Flavour", "a=1; Port=80", 'a=1; Version=1; Path="/"', "a=1; Path=/in",
    "a=1; Path=/in/", "a=1; Path=/i", "a=1; Path=/x; Path=/", "a=1; Path=", "a=1; Max-Age=0",
    "a=1; Max-Age=-1", "a=1; Max-Age=3600.0", "a=1; Max-Age=NaN", "a=1; Max-Age=" + "9" * 30,
    "a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "a=1; Expires=Session",
    "a=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "a=1; Expires=Thu, 01 Mai 1980 00:00:00 GMT",
    "a=1; Expires=Sunday, 06-Nov-94 08:49:37 GMT", "a=1; Expires=Sun Nov  6 08:49:37 1994",
    "a=1; Expires=31 Feb 1999 00:00:00", "a=1; Expires=01 Jan 69 00:00:00", "a=1; Expires=0",
    "a=1; Domain=", "a=1; Domain=.", "a=1; Domain=HOST", "a=1; Domain=.HOST", "a=1; Domain=test",
    "a=1; Domain=shop.test", "a=1; Domain=other.test", "a=1; Secure", "a=1; SameSite=None",
    "a=1; SameSite=None; Secure", "a=1; SameSite=Odd", "a=1; Partitioned", "__Secure-a=1",
    "__Secure-a=1; Secure", "__Host-a=1; Secure", "__Host-a=1; Secure; Path=/", "__host-a=1; Path=/",
]  # fmt: skip


@pytest.mark.parametrize("host", ["127.0.0.1", "www.shop.test"])
async def test_cookies_are_kept_and_sent_as_chromium_does(site, policy, host):
    """Each line is set in a folder of its own, and then a page inside that folder is asked for."""
    lines = [
        line.replace("HOST", host).replace("/i", f"/{n}/i").replace("a=", f"a{n}=", 1)
        for n, line in enumerate(LINES)
    ]
    origin, script = f"http://{host}:{site.port}", ""
    for n, line in enumerate(lines):
        line = line.encode().decode("latin-1")
        site.add(f"/{n}/set", status=302, headers={"Set-Cookie": line, "Location": "in/side"})
        script += f"await fetch('/{n}/set');"
    site.add("/", app("", f"(async () => {{ {script} app.append('All done') }})()"))

    def sent():
        seen = [each for each in site.seen if each.path.endswith("/side")]
        site.seen.clear()
        return {line: each.headers["Cookie"] for line, each in zip(lines, seen, strict=True)}

    async with Fetcher(policy, resolver=lambda _: ["127.0.0.1"]) as fetcher:
        await fetcher.fetch(origin, wait_for_text="All done")
    by_chromium = sent()
    async with fetches() as made:
        made.names[host] = ["127.0.0.1"]
        client = made.client(made.permit(origin))
        for n in range(len(lines)):
            await client.get(parse(f"{origin}/{n}/set"))
    assert sent() == by_chromium and len(set(by_chromium.values())) > 20


def test_plain_http_cannot_replace_a_secure_cookie():
    jar, secure, plain = Jar(), parse("https://a.test/"), parse("http://a.test/")
    for url, line in ((secure, "id=1; Secure"), (plain, "id=2"), (plain, "id=; Max-Age=0")):
        jar.store(Download(url, 200, "OK", [("set-cookie", line)], b""))
    assert (jar.header_for(secure), jar.header_for(plain)) == ("id=1", "")


@pytest.mark.parametrize("render", ["never", "always"])
async def test_another_sites_page_asks_without_the_cookies(fetcher, site, other_site, render):
    away = other_site.add("/", f"<link rel=stylesheet href={site.url}/act>{PROSE}")
    await fetcher.fetch(f"{site.url}/redirect?to={away}", cookies={"id": "1"}, render=render)
    assert [each.headers["Cookie"] for each in site.seen] == ["id=1", None]
