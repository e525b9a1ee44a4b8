"""The ways in which a page can try to reach a host that the policy refuses."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from checks import codes, eventually, fails, has_prose
from sites import PROSE, app

from browserfetch import Fetcher, Policy
from browserfetch.network.permit import Permit

BLOB = "var blob = (code) => URL.createObjectURL(new Blob([code]));"
MARKUP = {
    "script": "<script src=http://HOST/></script>",
    "style": "<link rel=stylesheet href=http://HOST/>",
    "image": "<img src=http://HOST/>",
    "frame": "<iframe src=http://HOST/></iframe>",
    "object": "<object data=http://HOST/></object>",
    "redirected script": "<script src='/redirect?to=http://HOST/'></script>",
    "redirected image": "<img src='/redirect?to=http://HOST/'>",
    "redirected frame": "<iframe src='/redirect?to=http://HOST/'></iframe>",
    "preconnect": "<link rel=preconnect href=http://HOST/>",
    "prefetch": "<link rel=prefetch href=http://HOST/>",
    "speculation": '<script type=speculationrules>{"prefetch":[{"urls":["http://HOST/"]}]}</script>',
}
SCRIPTS = {
    "fetch": "fetch('http://HOST/').catch(() => 0)",
    "beacon": "navigator.sendBeacon('http://HOST/')",
    "popup": "Object.assign(document.createElement('a'), {href: 'http://HOST/', target: 'a'}).click()",
    "event source": "new EventSource('http://HOST/')",
    "websocket": "new WebSocket('ws://HOST/')",
    "worker": "new Worker(blob(`fetch('http://HOST/')`))",
    "worker websocket": "new Worker(blob(`new WebSocket('ws://HOST/')`))",
    "shared worker": "new SharedWorker(blob(`fetch('http://HOST/')`))",
    "service worker": "navigator.serviceWorker.register('/worker.js')",
    "turn": "c = new RTCPeerConnection({iceServers: [{urls: 'turn:HOST?transport=tcp', username:"
    " 'a', credential: 'b'}]}); c.createDataChannel('x'); c.setLocalDescription()",
}
WAYS = MARKUP | {name: f"<script>{BLOB} {code}</script>" for name, code in SCRIPTS.items()}


def trying(site, target, ways):
    """A page that tries these ways, and stays busy long enough for them to happen."""
    place = f"{target.host}:{target.port}"
    site.add("/worker.js", f"fetch('{target.url}')", "text/javascript")
    markup = "".join(WAYS[way] for way in ways).replace("HOST", place)
    return site.add("/", app(script="fetch('/echo?delay=1')", markup=markup))


async def test_no_way_out_reaches_a_refused_host(fetcher, site, refused_site):
    url = trying(site, refused_site, WAYS)
    page, shot = await fetcher.fetch(url), await fetcher.screenshot(url)
    assert refused_site.connections == 0
    assert has_prose(page) and shot.images
    for result in (page, shot):
        assert f"{refused_site.url}/" in [each.url for each in result.blocked]
        assert "allow_private" in result.blocked[0].reason
        assert "REQUEST_BLOCKED" in codes(result)


@pytest.mark.parametrize("way", ["websocket", "worker websocket", "shared worker"])
async def test_without_the_proxy_these_ways_do_get_out(
    monkeypatch, fetcher, site, refused_site, way
):
    """Interception cannot see them, so this is what the test above would catch."""

    async def judge_nothing(self, host, port):
        assert host.startswith("127.")
        await self.reach()
        return [host]

    monkeypatch.setattr(Permit, "judge", judge_nothing)
    fetching = asyncio.create_task(fetcher.fetch(trying(site, refused_site, [way]), wait_for="#no"))
    await eventually(lambda: refused_site.connections > 0)
    fetching.cancel()
    await asyncio.wait([fetching])


async def test_a_refused_socket_is_reported(fetcher, site, refused_site):
    page = await fetcher.fetch(trying(site, refused_site, ["websocket"]))
    assert [each.url for each in page.blocked] == [f"tcp://127.0.0.3:{refused_site.port}"]


async def test_a_frame_of_another_site_is_behind_the_guard_too(
    fetcher, site, other_site, refused_site
):
    framed = trying(other_site, refused_site, WAYS)
    page = await fetcher.fetch(site.add("/", app("", markup=f"<iframe src={framed}></iframe>")))
    assert has_prose(page) and page.blocked and refused_site.connections == 0


@pytest.mark.parametrize("call", ["fetch", "screenshot"])
async def test_a_page_that_moves_to_a_refused_host_is_policy_denied(
    policy, site, refused_site, call
):
    async with Fetcher(policy, resolver=lambda _: [refused_site.host]) as fetcher:
        for target in (refused_site.url, f"http://inside.test:{refused_site.port}/"):
            url = site.add("/", app("", f"location = '/redirect?to={target}'"))
            with fails("POLICY_DENIED", "allow_private"):
                await getattr(fetcher, call)(url)
    assert refused_site.connections == 0


async def test_host_rules_cover_sub_resources_and_redirects(site, other_site):
    policy = Policy(allow_private=True, deny_hosts=[other_site.host])
    async with Fetcher(policy) as fetcher:
        page = await fetcher.fetch(trying(site, other_site, ["script", "websocket"]))
        assert any(other_site.host in each.message for each in page.warnings)
        assert "deny_hosts" in page.blocked[0].reason
        for call in (fetcher.fetch, fetcher.screenshot):
            with fails("POLICY_DENIED", "deny_hosts"):
                await call(f"{site.url}/redirect?to={other_site.url}")
    assert other_site.connections == 0


async def test_a_page_cannot_read_local_files(fetcher, site, tmp_path):
    (secret := tmp_path / "secret.html").write_text("Top secret")
    url = site.add("/", app(PROSE, markup=f"<iframe src={secret.as_uri()}></iframe>"))
    assert "Top secret" not in (await fetcher.fetch(url)).content


async def test_the_browser_asks_for_nothing_by_itself(policy, site):
    names = []
    async with Fetcher(policy, resolver=lambda host: names.append(host) or []) as fetcher:
        await fetcher.fetch(site.add("/", app(script="fetch('/echo?delay=1')")))
    assert names == [] and [each.path for each in site.seen] == ["/", "/echo?delay=1"]


@pytest.mark.parametrize(("mode", "leaks"), [("guarded", False), ("unguarded", True)])
def test_udp_stays_in_on_a_real_link(mode, leaks):
    """With only loopback WebRTC sends nothing, so this needs a network namespace with a link."""
    namespace = ["unshare", "--net", "--map-root-user"]
    if not all(map(shutil.which, ["unshare", "ip"])) or subprocess.call([*namespace, "true"]):
        pytest.skip("No network namespace can be made here.")
    script = Path(__file__).with_name("udp_in_a_namespace.py")
    done = subprocess.run(
        [*namespace, sys.executable, script, mode], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert bool(json.loads(done.stdout)["datagrams"]) is leaks
