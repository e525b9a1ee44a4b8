import base64
import io
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import anyio
import jsonschema
import PIL.Image
import pytest
from mcp import Client
from service.running import Service, code_of, eventually
from sites import SENTENCES, app

from browserfetch import InvalidOption, Page, Settings
from browserfetch.options import FetchOptions, ScreenshotOptions
from browserfetch.service.config import Config, check_actions
from browserfetch.service.middleware import MAX_BODY_BYTES


def test_fetch_renders_a_shell(service, site):
    page = Page.model_validate_json(service.fetch(site.add("/", app())).content)
    assert page.via == "browser"
    assert all(sentence in page.content for sentence in SENTENCES)


def test_options_reach_the_fetch(service, site):
    markup = "<button id=b onclick='app.append(`Clicked`)'>Go</button>"
    response = service.fetch(
        site.add("/", app(markup=markup)),
        format="text",
        actions=[{"type": "click", "selector": "#b"}],
        headers={"X-Team": "docs"},
        cookies={"session": "1"},
    )
    assert response.json()["content"].startswith("Workshop")
    assert "Clicked" in response.json()["content"]
    sent = site.requests("/")[0].headers
    assert (sent["X-Team"], sent["Cookie"]) == ("docs", "session=1")


def test_screenshot_is_plain_base64_and_fits_the_description(service, article):
    reply = service.client.post("/v1/screenshot", json={"url": article, "viewport": "800x600"})
    data = base64.b64decode(reply.json()["images"][0]["data"], validate=True)
    assert PIL.Image.open(io.BytesIO(data)).size == (800, 600)
    description = service.client.get("/openapi.json").json()
    jsonschema.validate(reply.json(), description | {"$ref": "#/components/schemas/Screenshot"})


def test_described_bodies_are_the_options_and_url(service):
    schemas = service.client.get("/openapi.json").json()["components"]["schemas"]
    for name, model in (("FetchRequest", FetchOptions), ("ScreenshotRequest", ScreenshotOptions)):
        assert set(schemas[name]["properties"]) == {"url", *model.model_fields}
        assert schemas[name]["properties"]["timeout"]["maximum"] == 180


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"url": "http://"}, (400, "INVALID_URL")),
        ({"url": "ftp://127.0.0.1/"}, (403, "POLICY_DENIED")),
        ({"timeout": 181}, (400, "INVALID_OPTION")),
        ({"section": "No such heading"}, (422, "NO_MATCH")),
        ({"allow_private": True}, (400, "INVALID_OPTION")),
        ({"proxy": "http://127.0.0.1:1"}, (400, "INVALID_OPTION")),
        ({"sandbox": "off"}, (400, "INVALID_OPTION")),
    ],
)
def test_errors_have_fitting_statuses(service, article, options, expected):
    assert code_of(service.fetch(**{"url": article} | options)) == expected


def test_a_refused_site_is_not_reached(service, refused_site):
    assert code_of(service.fetch(refused_site.url)) == (403, "POLICY_DENIED")
    assert refused_site.connections == 0


def test_failures_of_the_site(service, site, held):
    missing = service.fetch(site.url + "/missing")
    assert (*code_of(missing), missing.json()["error"]["status"]) == (502, "HTTP_STATUS", 404)
    assert code_of(service.fetch(site.url + "/held", timeout=0.2)) == (504, "TIMEOUT")


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b"\xff", b'{"url": "\\ud800"}', b'{"timeout": NaN}', b"[" * 100_000]
)
def test_bodies_that_are_no_json_object(service, body):
    assert code_of(service.client.post("/v1/fetch", content=body)) == (400, "INVALID_OPTION")


def test_json_with_a_bom_and_no_content_type(service, article):
    body = json.dumps({"url": f" <{article}> "}).encode("utf-8-sig")
    assert service.client.post("/v1/fetch", content=body).json()["title"] == "Tools"


@pytest.mark.parametrize("path", ["/v1/fetch", "/mcp", "/"])
def test_large_bodies_are_refused(service, path):
    head = f"POST {path} HTTP/1.1\nHost: localhost\nContent-Length: {MAX_BODY_BYTES + 1}"
    with service.send(head) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    chunked = service.client.post(path, content=iter([b" " * MAX_BODY_BYTES, b" "]))
    assert code_of(chunked) == (413, "TOO_LARGE")


def test_unknown_routes_and_methods(service):
    for path in ("/favicon.ico", "/robots.txt", "/v1/other", "/static/none.js", "/.env"):
        assert code_of(service.client.get(path)) == (404, "NOT_FOUND")
    assert code_of(service.client.get("/v1/fetch")) == (405, "METHOD_NOT_ALLOWED")


def test_actions_under_stored_logins_need_the_operator(tmp_path, site, article):
    (logins := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t7\n")
    with Service("--cookies-file", str(logins), "--queue-size", "9") as service:
        refused = service.fetch(article, actions=[{"type": "press", "key": "Enter"}])
        assert "--allow-option actions" in refused.json()["error"]["message"]
        body = {"url": article, "actions": [{"type": "press", "key": "Enter"}]}
        assert "--allow-option actions" in service.client.post("/v2/scrape", json=body).text
        assert service.fetch(article).status_code == 200
    assert [each.headers["Cookie"] for each in site.seen] == ["id=7"]


def test_a_token_for_a_host_is_a_stored_login_too():
    settings = Settings(host_headers={"example.com": {"Authorization": "Bearer 7"}})
    with pytest.raises(InvalidOption, match="--allow-option actions"):
        check_actions(Config(), settings)
    check_actions(Config(allow_options=["actions"]), settings)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_mcp(service, article, mode):
    async with Client(service.url + "/mcp", mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        result = await client.call_tool("fetch", {"url": article})
    assert not {"headers", "cookies", "actions"} & set(tools["fetch"].input_schema["properties"])
    assert SENTENCES[0] in result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("with_progress", [True, False])
async def test_mcp_reports_progress_and_honours_a_cancel(service, site, held, mode, with_progress):
    reported = anyio.Event()

    async def note(*_):
        reported.set()

    # The call would last longer than `eventually` waits.
    arguments = {"url": site.url + "/held", "timeout": 120}
    call = {"progress_callback": note} if with_progress else {}
    async with Client(service.url + "/mcp", mode=mode) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(partial(client.call_tool, "fetch", arguments, **call))
            await anyio.to_thread.run_sync(site.wait_for, "/held")
            if with_progress:
                await reported.wait()
            group.cancel_scope.cancel()
        await anyio.to_thread.run_sync(eventually, lambda: not service.metric("fetches_in_flight"))
        held.set()
        assert "# Released" in (await client.call_tool("fetch", arguments, **call)).content[0].text


def test_an_mcp_client_cannot_cancel_the_call_of_another(service, site, held):
    def post(client, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | more
        headers = {"Accept": "application/json"} | ({"Mcp-Session-Id": client} if client else {})
        return service.client.post("/mcp", json=message, headers=headers)

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    ada, bob = (post(None, "initialize", hello, id=0).headers["Mcp-Session-Id"] for _ in "ab")
    call = {"name": "fetch", "arguments": {"url": site.url + "/held"}}
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(post, client, "tools/call", call, id=1) for client in (ada, None)]
        site.wait_for("/held")
        for client in (bob, None):
            assert post(client, "notifications/cancelled", {"requestId": 1}).status_code == 202
        held.set()
        assert all("# Released" in each.result().text for each in calls)


async def test_max_timeout_gives_an_mcp_client_a_tool_error(site, held):
    with Service("--max-timeout", "1", "--ignore-robots-txt") as service:
        async with Client(service.url + "/mcp") as client:
            result = await client.call_tool("fetch", {"url": site.url + "/held"})
    assert result.is_error and "Error TIMEOUT" in result.content[0].text


def test_metrics_count_requests_and_errors(service, article):
    def counts():
        served = service.metric("requests_total", route="/v1/fetch", status="200")
        return served, service.metric("errors_total", code="INVALID_URL")

    served, invalid = counts()
    service.fetch(article)
    service.fetch("http://")
    eventually(lambda: counts() == (served + 1, invalid + 1))  # It counts after it has replied.


def test_logs_and_metrics_hold_no_secret(locked, site, article):
    before = locked.log.count("GET /{url} 200")
    target = article.replace("//", "//user:s3cret@") + "?key=s3cret"
    locked.fetch(target, headers={"X-Key": "s3cret"})
    locked.client.get("/s3cret?s3cret")
    locked.client.get(f"/{target}", headers={"X-Set-Cookie": "id=s3cret"})
    eventually(lambda: locked.log.count("GET /{url} 200") > before)
    assert "s3cret" not in locked.log + locked.client.get("/metrics").text
