import time
from email.utils import formatdate

import pytest
from checks import fails
from clients import fetches
from proxies import PUBLIC

from browserfetch.network.download import Download
from browserfetch.policy.urls import parse

LASTING = {"Cache-Control": "max-age=600"}


def date(seconds):
    return formatdate(time.time() + seconds, usegmt=True)


def tagged(state, headers=None):
    def answer(handler):
        fields = {"ETag": f'"{state[0]}"'} | (headers or {})
        if handler.headers["If-None-Match"] == fields["ETag"]:
            handler.reply(status=304, content_type=None, headers=fields)
        else:
            handler.reply(state[0], headers=fields)

    return answer


@pytest.mark.parametrize(
    ("headers", "fresh"),
    [
        (LASTING, True),
        ({"Cache-Control": 'private, MAX-AGE="600"', "Expires": "0"}, True),
        ({"Cache-Control": "max-age=" + "9" * 5000}, True),
        ({"Expires": date(3600)}, True),
        ({"Last-Modified": date(-86_400)}, True),
        (LASTING | {"Vary": "Accept-Encoding"}, True),
        ({}, False),
        (LASTING | {"Age": 600}, False),
        (LASTING | {"Vary": "Accept, *"}, False),
        ({"Cache-Control": "max-age=600, no-store"}, False),
        ({"Cache-Control": "max-age=600, no-cache"}, False),
        ({"Cache-Control": "max-age=soon", "Expires": date(3600)}, False),
        ({"Cache-Control": "s-maxage=600"}, False),
        ({"Expires": "0", "Last-Modified": date(-86_400)}, False),
        ({"Last-Modified": date(3600)}, False),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else None,
)
async def test_only_a_fresh_response_is_used_without_a_request(site, headers, fresh):
    url = site.add("/", "text", headers=headers)
    async with fetches() as session:
        for _ in range(2):
            assert (await session.get(url, revalidate=False)).body == b"text"
    assert len(site.seen) == (1 if fresh else 2)


async def test_revalidating_asks_each_time_and_sees_a_change(site):
    state = ["one"]
    url = site.add("/", tagged(state, LASTING))
    async with fetches() as session:
        first, second = await session.get(url), await session.get(f"{url}#part")
        state[0] = "two"
        third = await session.get(url)
    assert [each.body for each in (first, second, third)] == [b"one", b"one", b"two"]
    assert (second.status, second.content_type) == (200, first.content_type)
    assert second.url.fragment == "part"
    assert [each.headers["If-None-Match"] for each in site.seen] == [None, '"one"', '"one"']


async def test_the_callers_condition_goes_to_the_first_url_and_gets_its_304(site):
    url, condition = site.add("/", tagged(["one"], LASTING)), {"If-None-Match": '"one"'}
    async with fetches() as session:
        await session.get(url)
        assert (await session.get(url, headers=condition, revalidate=False)).status == 304
    async with fetches() as session:
        assert (await session.get(f"{site.url}/redirect?to=/", headers=condition)).body == b"one"
    assert [each.headers["If-None-Match"] for each in site.seen[-2:]] == ['"one"', None]


async def test_other_credentials_get_no_hit(site):
    url = site.add("/", "text", headers=LASTING)
    callers = [{}, {"own": {"X-Key": "a"}}, {"own": {"X-Key": "b"}}, {"cookies": {"id": "a"}}]
    async with fetches() as session:
        for caller in callers * 2:
            await session.get(url, revalidate=False, **caller)
    assert len(site.seen) == len(callers)


async def test_a_hit_needs_the_permits_leave_and_the_same_reach(site):
    site.add("/", "secret", headers=LASTING)
    url = f"http://docs.test:{site.port}/"
    async with fetches() as session:
        session.names |= {"docs.test": ["10.0.0.1"], "public.test": [PUBLIC]}
        await session.get(url)
        with fails("POLICY_DENIED"):
            await session.get(url, page="http://public.test/", revalidate=False)
        session.names["docs.test"] = ["192.168.0.1"]
        with fails("POLICY_DENIED"):
            await session.get(url, page=site.url, revalidate=False)
        session.names["docs.test"] = [PUBLIC]
        site.add("/", "public")
        assert (await session.get(url, revalidate=False)).body == b"public"


async def test_a_cut_response_is_not_stored_and_a_hit_obeys_the_limit(site):
    url = site.add("/", "x" * 100, headers=LASTING | {"Set-Cookie": "a=b"})
    async with fetches() as session:
        await session.get(url, limit=10, truncate=True)
        assert len((await session.get(url, revalidate=False)).body) == 100
        assert not (await session.get(url, revalidate=False)).header("set-cookie")
        with fails("TOO_LARGE"):
            await session.get(url, limit=10, revalidate=False)


async def test_the_least_recently_used_response_makes_room(site):
    async with fetches(cache_bytes=50_000) as session:
        for name in "abacab":
            await session.get(site.add(f"/{name}", "x" * 20_000, headers=LASTING), revalidate=False)
        assert 40_000 < session.cache.size <= 50_000
    assert [each.path for each in site.seen] == ["/a", "/b", "/c", "/b"]


@pytest.mark.parametrize(("vary", "shared"), [("Origin", True), ("Referer", False)])
async def test_pages_share_a_script_unless_it_varies_by_referer(vary, shared):
    url = parse("http://127.0.0.1/app.js")
    script = Download(url, 200, "OK", [("cache-control", "max-age=600"), ("vary", vary)], b"1")
    async with fetches() as session:
        cache, permit = session.cache, session.permit(url.href)
        one, two = [await cache.key(permit, url, {"Referer": n}, any_referer=True) for n in "12"]
        cache.put(one, script)
        assert cache.get(one).download == script
        assert bool(cache.get(two)) == shared


async def test_without_store_the_cache_is_neither_read_nor_filled(site):
    url = site.add("/", "text", headers=LASTING)
    async with fetches() as session:
        for store in (False, True, False):
            await session.get(url, revalidate=False, store=store)
    assert len(site.seen) == 3


@pytest.mark.parametrize(("second", "trusted"), [("37", False), ("38", True)])
def test_a_change_in_the_second_of_the_response_is_no_validator(second, trusted):
    changed, sent = (f"Sun, 06 Nov 1994 08:49:{each} GMT" for each in ("37", second))
    headers = [("last-modified", changed), ("date", sent)]
    download = Download(parse("http://a.test/"), 200, "OK", headers, b"")
    assert download.conditions == ({"if-modified-since": changed} if trusted else {})
