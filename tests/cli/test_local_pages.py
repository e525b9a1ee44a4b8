"""The development loop: a page on loopback is edited, breaks, and is read again."""

import json
import re

import pytest
from checks import colour_of, has_prose
from PIL import Image
from sites import PROSE, png

from browserfetch import Fetcher, Policy, Settings, Toolset
from browserfetch.network.dial import direct_dialer

ALLOW = ("--allow-private", "127.0.0.1")
RED, BLUE = (255, 0, 0), (0, 0, 255)
FRAMES = "".join(f'  File "/app/layer{n}.py", line {n}, in call\n' for n in range(100))
TRACEBACK = f"<header><p>Raised in checkout</p></header><main><h1>Server error</h1><pre>{FRAMES}KeyError: 'currency'</pre>"


@pytest.fixture(autouse=True)
def default_cache(monkeypatch):
    monkeypatch.delenv("BROWSERFETCH_CACHE_TTL")


@pytest.fixture(scope="module")
async def fetcher(policy):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("BROWSERFETCH_CACHE_TTL")
        own = Fetcher(policy)
    async with own:
        yield own


async def call(tools, name, **arguments):
    result = await tools.run("anthropic", {"id": "1", "name": f"web_{name}", "input": arguments})
    text = "\n".join(each.get("text", "[image]") for each in result["content"])
    return text, result.get("is_error")


async def test_a_local_page_is_reused_only_with_a_version_or_a_cache_ttl(policy, site):
    for settings, again in ((Settings(), "Second"), (Settings(cache_ttl=300), "First")):
        async with Fetcher(policy, settings) as fetcher:
            url = site.add("/", f"<h1>First</h1>{PROSE}")
            first = await fetcher.fetch(url, max_length=100)
            site.add("/", f"<h1>Second</h1>{PROSE}")
            onward = await fetcher.fetch(url, start_index=first.next_index, version=first.version)
            assert onward.age and not onward.warnings
            assert again in (await fetcher.fetch(url)).content


async def test_a_session_sees_each_edit_of_a_script_a_sheet_and_data(fetcher, site):
    def edit(path, text, kind, day):
        """As a static server has it: an old file may be reused by guess, without asking."""
        date = {"Last-Modified": f"{day:02} Jan 2020 00:00:00 GMT"}

        def serve(request):
            same = request.headers["If-Modified-Since"] == date["Last-Modified"]
            request.reply("" if same else text, kind, 304 if same else 200, date)

        site.add(path, serve)

    def script(word):
        shown = f"`{PROSE}<p>{word} ${{data}}</p><p class=a>Left</p><p class=b>Right</p>`"
        return f"fetch('/data').then(r => r.text()).then(data => app.innerHTML = {shown})"

    url = site.add(
        "/", "<link rel=stylesheet href=/s.css><div id=app></div><script src=/a.js></script>"
    )
    edit("/a.js", script("Old"), "text/javascript", 1)
    edit("/s.css", ".a { display: none }", "text/css", 1)
    edit("/data", "one", "text/plain", 1)
    async with fetcher.session() as session:

        async def end():
            return (await session.fetch(url)).content.split()[-3:]

        assert await end() == await end() == ["Old", "one", "Right"]
        edit("/data", "two", "text/plain", 2)
        assert await end() == ["Old", "two", "Right"]
        edit("/a.js", script("New"), "text/javascript", 2)
        edit("/s.css", ".b { display: none }", "text/css", 2)
        assert await end() == ["New", "two", "Left"]


@pytest.mark.parametrize(
    "headers",
    [{"Last-Modified": "01 Jan 2020 00:00:00 GMT", "ETag": None}, {"Cache-Control": "max-age=600"}],
    ids=["reused by guess", "with no validator"],
)
@pytest.mark.parametrize(
    ("markup", "body", "kind"),
    [
        ("<img src=/part>", png, "image/png"),
        ("<iframe src=/part></iframe>", "<body style='background: rgb{}'>.".format, "text/html"),
    ],
    ids=["image", "frame"],
)
async def test_a_sessions_screenshot_shows_each_edit(fetcher, site, markup, body, kind, headers):
    def edit(colour):
        sent = {name: text or f'"{colour}"' for name, text in headers.items()}

        def serve(request):
            same = request.headers.get("If-None-Match", "") == sent.get("ETag")
            request.reply("" if same else body(colour), kind, 304 if same else 200, sent)

        site.add("/part", serve)

    url = site.add("/", markup + PROSE)
    async with fetcher.session() as session:
        for colour in (RED, RED, BLUE, RED):
            edit(colour)
            assert colour_of(await session.screenshot(url)) == colour


async def test_data_that_a_page_asks_for_twice_is_revalidated_once(fetcher, site):
    site.add("/data", PROSE, "text/plain", headers={"Last-Modified": "01 Jan 2020 00:00:00 GMT"})
    get = "await (await fetch('/data')).text()"
    url = site.add(
        "/", f"<div id=app></div><script type=module>{get}; app.innerHTML = {get}</script>"
    )
    async with fetcher.session() as session:
        for reads in (1, 2):
            assert has_prose(await session.fetch(url))
            assert len(site.requests("/data")) == reads


async def test_a_tool_reads_and_shows_an_error_page_and_calls_it_an_error(fetcher, site):
    arguments, read = {"url": site.add("/", TRACEBACK, status=500), "max_length": 2500}, []
    tools = Toolset(fetcher, robots=False)
    while arguments:
        text, is_error = await call(tools, "fetch", **arguments)
        assert is_error and "answered 500" in text
        read.append(re.findall(r"<untrusted-\w+>\n(.*)\n</untrusted", text, re.S)[0])
        onward = text.partition("Next call: web_fetch ")[2]
        arguments = onward and json.loads(onward)
    assert len(read) == 2 and f"{FRAMES}KeyError: 'currency'" in "".join(read)
    text, is_error = await call(tools, "screenshot", url=site.url, selector="#cart")
    assert is_error and "answered 500" in text and "[image]" in text


def test_a_command_reads_and_shows_an_error_page_and_fails(cli, site, tmp_path):
    url = site.add("/", TRACEBACK, status=500)
    told = cli(url, *ALLOW, status=1).stderr
    assert "Raised in checkout" in told and "KeyError: 'currency'" in told
    assert "--start-index 50" in cli(url, *ALLOW, "--max-length", "50", status=1).stderr
    url = site.add("/text", FRAMES, "text/plain", 500)
    done = cli("screenshot", url, *ALLOW, "-o", tmp_path / "error.png", status=1)
    with Image.open(done.stdout.strip()) as image:
        assert "HTTP_STATUS" in done.stderr and image.convert("L").getextrema()[0] < 100


async def test_another_hosts_error_page_stays_an_excerpt(policy, site, monkeypatch):
    monkeypatch.setattr(
        "browserfetch.client.fetcher.direct_dialer",
        lambda _, port: direct_dialer("127.0.0.1", port),
    )
    site.add("/", TRACEBACK, status=500)
    named = policy.model_copy(update={"allow_private": ("shop.test", "127.0.0.1")})
    async with Fetcher(named, resolver=lambda host: ["10.0.0.5"]) as fetcher:
        text, _ = await call(
            Toolset(fetcher, robots=False), "fetch", url=f"http://shop.test:{site.port}/"
        )
    assert "layer1.py" in text and "KeyError" not in text


def test_a_local_file_gets_the_command_that_reads_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("my notes.md", "index.html"):
        (tmp_path / name).write_text("<h1>Notes</h1>")
    for given, status in (
        ("my notes.md", 2),
        ("./my notes.md", 2),
        ((tmp_path / "my notes.md").as_uri(), 3),
    ):
        assert re.search("browserfetch convert '.*my notes.md'", cli(given, status=status).stderr)
    assert "http.server" in cli("screenshot", "index.html", status=2).stderr
    assert "browserfetch convert" in cli("./missing.html", status=2).stderr


async def test_a_name_that_resolves_to_loopback_is_under_edit_too(site):
    policy, url = Policy(allow_private=["myapp.test"]), site.url.replace("127.0.0.1", "myapp.test")
    site.add(
        "/", f"<link rel=stylesheet href=/s.css>{PROSE}<p class=a>Left</p><p class=b>Right</p>"
    )
    async with (
        Fetcher(policy, resolver=lambda host: ["127.0.0.1"]) as fetcher,
        fetcher.session() as session,
    ):
        for hidden, shown in (("a", "Right"), ("b", "Left")):
            site.add(
                "/s.css",
                f".{hidden} {{ display: none }}",
                "text/css",
                headers={"Cache-Control": "max-age=600"},
            )
            await session.fetch(url)
            assert (await session.fetch(url)).content.split()[-1] == shown
            assert not (await fetcher.fetch(url)).age
