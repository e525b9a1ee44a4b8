"""Each hostile page ends in an error or a warning that is right for it, and a fetch beside it succeeds."""

import asyncio
import gzip
import struct
import zlib

import anyio
import pytest
from checks import codes, eventually, has_prose
from sites import PROSE, app

from browserfetch import Fetcher, FetchError, Settings

TIMEOUT = 8
STUCK = "const x = new XMLHttpRequest(); x.open('GET', '/stuck', false); x.send();"
SPIN = f"{STUCK} for (;;);"
LEFT = 2.1
"""Seconds that a fetch keeps once its page is stuck: a little more than it saves for reading."""
PAGES = {
    "a loop before load": app("", SPIN),
    "a loop after load": app(script=f"setTimeout(() => {{ {SPIN} }})"),
    "a loop of promises": app(
        script=STUCK + "(function again() { Promise.resolve().then(again) })()"
    ),
    "a loop in a frame of another site": app(markup="<iframe src=OTHER/spin></iframe>"),
    "filling the heap": app("", "const all = []; for (;;) all.push(new Array(1e6).fill(0.5))"),
    "filling buffers": app("", "const all = []; for (;;) all.push(new Uint8Array(5e7).fill(1))"),
    "a compressed sub-resource": app("", markup="<script src=/bomb></script>"),
    "a compressed document after a move": app("", "location = '/bomb'"),
    "a million nodes": app(script="app.insertAdjacentHTML('beforeend', '<i>a</i>'.repeat(1e6))"),
    "a dripping script": app("", markup="<script src=/drip></script>"),
    "reloading for ever": app("", "location.reload()"),
    "a redirect loop after a move": app("", "location = '/loop'"),
    "a flood of frames": app(
        script="setInterval(() => { for (let n = 0; n < 20; n++) app.append(document.createElement('iframe')) })"
    ),
    "a flood of requests": app(
        script="setInterval(() => { for (let n = 0; n < 200; n++) fetch('/echo?' + Math.random()) })"
    ),
    "a flood of history": app(script="for (;;) history.pushState(0, '', '#' + Math.random())"),
}
# The errors and warnings that are right for each page. Where a limit and the deadline race, both are.
OUTCOMES = {
    "a loop before load": {"TIMEOUT"},
    "a loop after load": {"NOT_SETTLED"},
    "a loop of promises": {"NOT_SETTLED"},
    "a loop in a frame of another site": {"NOT_SETTLED"},
    "filling the heap": {"PAGE_CRASHED", "TIMEOUT"},
    # An allocation that fails throws, and leaves the page empty.
    "filling buffers": {"PAGE_CRASHED", "TIMEOUT", "REQUEST_FAILED", "LITTLE_TEXT"},
    "a compressed sub-resource": {"PAGE_CRASHED", "TIMEOUT"},
    "a compressed document after a move": {"TOO_LARGE"},
    "a million nodes": {"PAGE_CRASHED", "TIMEOUT", "TOO_LARGE", "NOT_SETTLED", "TRUNCATED"},
    "a dripping script": {"TIMEOUT"},
    "reloading for ever": {"TOO_MANY_REDIRECTS", "TIMEOUT"},
    "a redirect loop after a move": {"TOO_MANY_REDIRECTS"},
    "a flood of frames": {"NOT_SETTLED", "TRUNCATED", "TIMEOUT"},
    "a flood of requests": {"NOT_SETTLED", "REQUEST_FAILED", "TIMEOUT"},
    "a flood of history": {"NOT_SETTLED", "PAGE_CRASHED", "TIMEOUT"},
}
# These do no harm to the text, so the page may well come back whole.
NUISANCES = {
    "popups": "setInterval(() => { open('/echo'); Object.assign(document.createElement('a'), {href: '/echo', target: '_blank'}).click() })",
    "dialogs": "setInterval(() => { for (let n = 0; n < 100; n++) alert(n) }); onbeforeunload = () => true",
    "downloads": "setInterval(() => Object.assign(document.createElement('a'), {href: 'data:,a', download: 'a'}).click(), 10)",
    "sockets": "for (let n = 0; n < 1000; n++) new WebSocket(`ws://${location.host}/${n}`)",
    "log lines": "setInterval(() => { for (let n = 0; n < 1e4; n++) console.log(n) })",
    "errors": "setInterval(() => { for (let n = 0; n < 1e3; n++) { reportError(new Error(n)); Promise.reject(n) } })",
    "nesting 10,000 deep": "let at = document.createElement('div'); at.hidden = true; app.append(at); for (let n = 0; n < 1e4; n++) at = at.appendChild(document.createElement('b'))",
    "a huge colspan": "app.insertAdjacentHTML('beforeend', '<table>' + '<tr><td colspan=99999999 rowspan=65534>a<td>b'.repeat(200))",
}  # fmt: skip


@pytest.fixture(scope="module")
async def fetcher(policy):
    async with Fetcher(policy, Settings(page_memory=1024**3)) as shared:
        await shared.ping()
        yield shared


@pytest.fixture(scope="module")
def bomb():
    return _spaces(2**30 + 2**29)


def _spaces(size):
    """A gzip stream of one block repeated, which is much quicker to make than to compress it all."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * 2**24) + packer.flush(zlib.Z_FULL_FLUSH)
    return gzip.compress(b"")[:10] + block * (size // 2**24) + packer.flush() + bytes(8)


async def outcome_of(fetcher, url):
    """The error or the result, no later than a second past the deadline."""
    with anyio.fail_after(TIMEOUT + 1):
        try:
            return await fetcher.fetch(url, timeout=TIMEOUT)
        except FetchError as error:
            return error


async def beside_a_good_fetch(fetcher, site, other_site, url, may_time_out=False):
    def is_stuck():
        """Waiting longer would only burn a processor."""
        return good.done() and (
            site.requests("/stuck") or site.requests("/drip") or other_site.requests("/stuck")
        )

    launches = fetcher.stats().launches
    good_url = other_site.add("/good", app(script="fetch('/echo?delay=0.5')"))
    good, clock = asyncio.create_task(fetcher.fetch(good_url)), asyncio.get_running_loop()
    outcome = await clock.run_out(
        outcome_of(fetcher, url),
        TIMEOUT,
        once=is_stuck,
        left=LEFT,
        slow_after=TIMEOUT if may_time_out else 0,
    )
    page = await good
    assert has_prose(page) and codes(page) == []
    await eventually(lambda: fetcher.stats().in_flight == 0)
    await anyio.sleep(0.2)
    connections = site.connections
    assert has_prose(await fetcher.fetch(f"{other_site.url}/good", fresh=True))
    assert (site.connections, fetcher.stats().launches) == (connections, launches)
    return outcome


@pytest.mark.parametrize("name", PAGES)
async def test_a_hostile_page_is_never_a_plain_success(fetcher, site, other_site, bomb, name):
    def drip(handler):
        handler.start("text/javascript")
        while not site.closing.wait(0.1):
            handler.wfile.write(b" ")

    site.add("/drip", drip)
    for each in (site, other_site):
        each.add("/stuck", "", "text/plain")
    site.add("/bomb", bomb, "text/javascript", headers={"Content-Encoding": "gzip"})
    site.add("/loop", status=302, headers={"Location": "/loop"})
    other_site.add("/spin", f"<p>Framed</p><script>{SPIN}</script>")
    url = site.add("/", PAGES[name].replace("OTHER", other_site.url))
    outcome = await beside_a_good_fetch(fetcher, site, other_site, url, "TIMEOUT" in OUTCOMES[name])
    found = {outcome.code} if isinstance(outcome, FetchError) else set(codes(outcome))
    assert found and found <= OUTCOMES[name]
    if "NOT_SETTLED" in found:
        assert has_prose(outcome)


@pytest.mark.parametrize("name", NUISANCES)
async def test_a_nuisance_costs_no_text(fetcher, site, other_site, name):
    url = site.add("/", app(script=NUISANCES[name]))
    outcome = await beside_a_good_fetch(fetcher, site, other_site, url)
    assert not isinstance(outcome, FetchError) and has_prose(outcome), outcome
    # A page that never rests may be taken as it is, and one whose sockets fail may lack their text.
    assert set(codes(outcome)) <= {"NOT_SETTLED", *["REQUEST_FAILED"] * (name == "sockets")}


def _huge_png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 60_000, 60_000, 1, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + head
        + chunk(b"IDAT", zlib.compress(bytes(10**6)))
        + chunk(b"IEND", b"")
    )


ALIASES = "openapi: 3.0.0\ninfo: {title: A}\npaths: {}\nx-0: &a0 [1, 1]\n" + "".join(
    f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("body", "code"),
    [(_huge_png(), "TOO_LARGE"), (b"%PDF-1.7\n1 0 obj<</Kids[1 0 R]", "UNSUPPORTED_CONTENT")],
    ids=["pixel bomb", "malformed PDF"],
)
async def test_a_hostile_file_is_refused(fetcher, site, other_site, body, code):
    error = await beside_a_good_fetch(fetcher, site, other_site, site.add("/", body, None))
    assert error.code == code


async def test_a_description_that_explodes_is_refused(fetcher, site, other_site):
    site.add("/openapi.yaml", ALIASES, "application/yaml")
    url = site.add("/", app(PROSE, "fetch('/openapi.yaml')"))
    outcome = await beside_a_good_fetch(fetcher, site, other_site, url)
    assert has_prose(outcome) and codes(outcome) == ["TRUNCATED"]
