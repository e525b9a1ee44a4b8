import json

import anyio
from mcp import Client
from mcp_client import LOOPBACK, connect, text_of
from starlette.testclient import TestClient

from browserfetch import Fetcher, Toolset
from browserfetch.agents.mcp_server import build_server
from browserfetch.service.app import build_app
from browserfetch.service.config import Config


async def test_mcp_keeps_the_site_inside_the_boundary(fetcher, manual):
    async with Client(build_server(fetcher)) as client:

        async def call(name, **arguments):
            return (await client.call_tool(name, {"url": manual.url} | arguments)).content[0].text

        before, inside = (await call("search", query="Default MAX_DEPTH?")).split("<untrusted-")
        assert before.startswith("Searched") and "512" in inside.partition("</untrusted-")[0]
        listed = await call("map", query="retries", max_links=2)
        assert f"\n{manual.url}retries Retries\n" in listed and '"max_links": 8' in listed
        assert "query" in await call("search")
        section = await call("fetch", url=f"{manual.url}limits#MAX-DEPTH")
        assert "512" in section and "Shelves" not in section and "Next call" in section


async def test_an_mcp_client_can_finish_a_site_by_waiting(manual):
    async with connect(*LOOPBACK) as client:
        assert "reading goes on" in await text_of(client, "search", url=manual.url, query="retries")
        for n in range(40):
            await anyio.to_thread.run_sync(manual.site.wait_for, f"/docs/note-{n}")
        assert "all 45 pages" in await text_of(client, "search", url=manual.url, query="retries")


async def test_a_toolset_offers_them_on_request(fetcher, manual):
    assert len(Toolset(fetcher).definitions("anthropic")) == 2
    tools = Toolset(fetcher, site_tools=True, allow_options=["actions", "headers"])
    search, site_map = tools.definitions("anthropic")[2:]
    assert (search["name"], site_map["name"]) == ("web_site_search", "web_site_map")
    assert list(search["input_schema"]["properties"]) == [
        "url",
        "query",
        "keywords",
        "max_length",
        "headers",
    ]
    call = {"id": "1", "name": search["name"], "input": {"url": manual.url, "query": "retries"}}
    assert "three times" in json.dumps(await tools.run("anthropic", call | {"type": "tool_use"}))


def test_the_service(manual, policy, settings):
    with TestClient(build_app(Fetcher(policy, settings), Config()), "http://localhost") as client:
        post, body = client.post, {"url": manual.url, "query": "retries"}
        found = post("/v1/site/search", json=body).json()
        assert found["passages"][0]["url"] == f"{manual.url}retries#top"
        assert post("/v1/site/map", json=body).json()["links"][0]["text"] == "Retries"
        assert post("/v1/site/search", json={"url": manual.url}).status_code == 400
