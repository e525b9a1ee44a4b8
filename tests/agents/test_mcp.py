"""The official client against the real subprocess."""

import json
import re
import signal
import subprocess
import sys

import anyio
import httpx2
import psutil
import pytest
from checks import command_of, heed_sigint, until_gone
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp_client import ARGUMENTS, LOOPBACK, connect, text_of
from sites import PROSE, SENTENCES, app

from browserfetch.agents.mcp_server import build_server


@pytest.fixture(scope="module")
async def client():
    async with connect(*LOOPBACK, "--concurrency", "1") as connected:
        yield connected


def stalling_page(site):
    """Holds its tab for two minutes, and asks for /drawn once it has one."""
    url = site.add("/stalls", app(script="fetch('/drawn')"))
    return {"url": url, "wait_for": "#never", "timeout": 120}


async def test_four_small_tools_are_listed(client):
    listed = await client.list_tools()
    assert [each.name for each in listed.tools] == ["fetch", "screenshot", "search", "map"]
    assert len(json.dumps(listed.model_dump(mode="json", by_alias=True))) < 5000
    theirs = {"url", "max_length", "start_index", "raw"}
    assert theirs <= listed.tools[0].input_schema["properties"].keys()


async def test_an_app_is_read_and_sent_once(client, site):
    result = await client.call_tool("fetch", {"url": site.add("/", app())})
    assert not result.is_error
    assert result.model_dump_json().count(SENTENCES[0]) == 1


async def test_the_arguments_of_mcp_server_fetch(client, manual):
    text = await text_of(client, url=manual, raw=True, max_length=100, start_index=0)
    assert "<title>Manual</title>" in text
    following = json.loads(re.search(r"Next call: fetch (.*)$", text)[1])
    assert following["raw"] is True
    assert "<title>" not in await text_of(client, **following)


async def test_dense_text_stays_within_what_clients_take(client, site):
    url = site.add("/", "漢字かな交じり文。" * 9000, "text/plain; charset=utf-8")
    for arguments in ({}, {"max_length": 999_999}):
        text = await text_of(client, url=url, **arguments)
        assert 40_000 < len(text.encode()) < 46_000
        assert "Next call" in text


async def test_tiles_are_captioned_image_blocks(client, manual):
    result = await client.call_tool("screenshot", {"url": manual, "full_page": 1, "max_tiles": 2})
    _, first, image, second, _, following = result.content
    assert re.fullmatch(r"tile 1 of (\d+) tile 2 of \1", f"{first.text} {second.text}")
    assert (image.type, image.mime_type) == ("image", "image/png")
    assert '"start_tile": 2' in following.text


@pytest.mark.parametrize("tool", ["fetch", "screenshot"])
async def test_a_refusal_is_an_error_of_one_line(client, site, refused_site, tool):
    result = await client.call_tool(tool, {"url": f"{site.url}/redirect?to={refused_site.url}"})
    assert result.is_error
    assert re.fullmatch("Error POLICY_DENIED: .*", result.content[0].text)
    assert refused_site.connections == 0


@pytest.mark.parametrize("agent", ["*", "browserfetch", "ModelContextProtocol"])
async def test_robots_txt_binds_the_tool_and_not_the_prompt(client, site, manual, agent):
    site.add("/robots.txt", f"User-agent: {agent}\nDisallow: /", "text/plain")
    assert "robots.txt" in await text_of(client, url=manual)
    assert not site.requests("/manual")
    assert [each.name for each in (await client.list_prompts()).prompts] == ["fetch"]
    [message] = (await client.get_prompt("fetch", {"url": manual})).messages
    assert re.search(r"<(untrusted-\w+)>.*Secret 11.*</\1>", message.content.text, re.DOTALL)


async def test_the_prompt_is_behind_the_guard(client, refused_site):
    [message] = (await client.get_prompt("fetch", {"url": refused_site.url})).messages
    assert "POLICY_DENIED" in message.content.text
    assert refused_site.connections == 0


async def test_malformed_requests_are_protocol_errors(client):
    with pytest.raises(MCPError, match="Unknown tool"):
        await client.call_tool("browse", {})
    with pytest.raises(MCPError, match="Unknown prompt"):
        await client.get_prompt("search", {})
    with pytest.raises(MCPError, match="needs a url"):
        await client.get_prompt("fetch", {})


async def test_progress_is_reported_while_a_site_is_slow(client, site):
    reported = []

    async def note(progress, *_):
        reported.append(progress)
        if len(reported) == 2:
            site.closing.set()

    url = site.add("/", PROSE) + "?delay=100"
    assert not (await client.call_tool("fetch", {"url": url}, progress_callback=note)).is_error
    assert reported[0] < reported[1]


async def test_cancelling_frees_the_only_page(client, site):
    async with anyio.create_task_group() as group:
        group.start_soon(client.call_tool, "fetch", stalling_page(site))
        await anyio.to_thread.run_sync(site.wait_for, "/drawn")
        group.cancel_scope.cancel()
    assert SENTENCES[0] in await text_of(client, url=site.add("/next", app()), timeout=60)


async def test_the_flags_of_mcp_server_fetch_with_an_older_client(site, manual):
    site.add("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    flags = ["--user-agent=Reader/1", "--ignore-robots-txt", "--allow-private-ips"]
    async with connect(*flags, "--allow-option", "cookies", mode="legacy") as client:
        assert "Secret 11." in await text_of(client, url=manual, cookies={"a": "1"})
    [seen] = site.seen
    assert (seen.headers["User-Agent"], seen.headers["Cookie"]) == ("Reader/1", "a=1")


async def test_a_cookie_lasts_to_the_next_call_only_with_the_session_flag(client, site):
    login = site.add("/login", PROSE, headers={"Set-Cookie": "id=7"})
    async with connect(*LOOPBACK, "--session") as kept:
        for each in (kept, client):
            await text_of(each, url=login)
            await text_of(each, url=site.add("/next", PROSE))
    assert [seen.headers["Cookie"] for seen in site.requests("/next")] == ["id=7", None]


async def test_robots_txt_binds_where_a_redirect_leads(client, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /secret", "text/plain")
    site.add("/secret", PROSE)
    text = await text_of(client, url=site.add("/go", status=302, headers={"Location": "/secret"}))
    assert "robots.txt" in text and SENTENCES[0] not in text


async def test_proxy_url_is_the_way_out(site, other_site, manual):
    async with connect(*LOOPBACK, f"--proxy-url={other_site.url}") as client:
        # A web server is no proxy, and answers CONNECT with 501.
        assert "501 to CONNECT" in await text_of(client, url=manual)
    assert site.connections == 0


async def test_the_same_server_works_over_stateless_http(fetcher, manual):
    server = build_server(fetcher)
    transport = httpx2.ASGITransport(server.streamable_http_app(stateless_http=True))
    async with (
        server.session_manager.run(),
        httpx2.AsyncClient(transport=transport) as http,
        Client(streamable_http_client("http://127.0.0.1:1/mcp", http_client=http)) as client,
    ):
        assert "Secret 11." in await text_of(client, url=manual)


def send(server, method, params, **more):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | more
    server.stdin.write(json.dumps(message).encode() + b"\n")
    server.stdin.flush()


@pytest.mark.parametrize("stop", [None, signal.SIGTERM, signal.SIGINT], ids=["EOF", "TERM", "INT"])
def test_it_ends_in_mid_fetch_leaving_nothing_and_having_written_only_protocol(
    site, tmp_path_factory, monkeypatch, stop
):
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    command = [sys.executable, *ARGUMENTS, *LOOPBACK, "--verbose"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        command, preexec_fn=heed_sigint if stop == signal.SIGINT else None, **pipes
    ) as server:
        try:
            client = {"name": "test", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            send(server, "initialize", hello, id=1)
            assert json.loads(server.stdout.readline())["id"] == 1
            send(server, "notifications/initialized", {})
            send(server, "tools/call", {"name": "fetch", "arguments": stalling_page(site)}, id=2)
            site.wait_for("/drawn")
            children = psutil.Process(server.pid).children(recursive=True)
            assert any("--remote-debugging-pipe" in command_of(each) for each in children)
            assert list(temporary.glob("browserfetch-*"))
            server.send_signal(stop) if stop else server.stdin.close()
            assert server.wait(60) == 0
        finally:
            server.kill()
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout)
        log = server.stderr.read().decode()
    assert "/robots.txt" in log
    assert "Traceback" not in log
    until_gone(children)
    assert not list(temporary.iterdir())


def test_help_loads_neither_the_sdk_nor_playwright():
    command = [sys.executable, "-X", "importtime", *ARGUMENTS, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "--ignore-robots-txt" in run.stdout
    assert "click" in loaded
    assert not loaded & {"mcp", "playwright"}
