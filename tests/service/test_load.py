"""Clients that leave, too many of them, and services that stop."""

import json
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from checks import until_gone
from service.running import TOKEN, Service, client_of, code_of, eventually, listens
from sites import SENTENCES, app

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
NGINX_CONF = Path(__file__).parents[2] / "deploy/nginx.conf"
MCP_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def tool_call(**arguments):
    params = {"name": "fetch", "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


@pytest.mark.parametrize("path", ["/v1/fetch", "/v1/screenshot", "/", "/mcp"])
def test_a_client_that_leaves_frees_its_page(service, site, path):
    # The call would last longer than `eventually` waits.
    options = {"url": site.add("/", app(script="fetch('/started')")), "timeout": 120}
    options["waitForSelector" if path == "/" else "wait_for"] = "#never"
    body = json.dumps(tool_call(**options) if path == "/mcp" else options).encode()
    headers = MCP_HEADERS | {"Host": "localhost", "Content-Length": len(body)}
    head = "\n".join([f"POST {path} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())])
    left = service.metric("requests_total", route=path, status="499")
    with service.send(head, body):
        site.wait_for("/started")
        assert service.metric("pages_active") == 1
    eventually(lambda: service.metric("pages_active") + service.metric("fetches_in_flight") == 0)
    eventually(lambda: service.metric("requests_total", route=path, status="499") == left + 1)


def test_64_clients_are_each_answered_or_refused(site, held):
    with (
        Service("--concurrency", "2", "--queue-size", "6") as service,
        ThreadPoolExecutor(64) as pool,
    ):
        calls = [pool.submit(service.fetch, f"{site.url}/held?{n}") for n in range(64)]
        try:
            eventually(lambda: sum(each.done() for each in calls) == 56)
            assert service.client.get("/healthz").status_code == 200
        finally:
            held.set()
        responses = [each.result() for each in calls]
        refused = [each for each in responses if each.status_code != 200]
        assert [code_of(each) for each in refused] == [(503, "BUSY")] * 56
        assert all(int(each.headers["Retry-After"]) > 0 for each in refused)
        assert sum("# Released" in each.text for each in responses) == 8
        assert service.fetch(f"{site.url}/held?later").status_code == 200


def test_sigterm_drains(site, held):
    script = (
        "fetch('/held').then(it => it.text()).then(it => app.innerHTML = `<p id=done></p>${it}`)"
    )
    url = site.add("/", app(script=script))
    with Service() as service, ThreadPoolExecutor() as pool:
        rendered = pool.submit(service.fetch, url, wait_for_text="Released")
        call = tool_call(url=site.url + "/held", timeout=100)
        call["params"]["_meta"] = {"progressToken": 1}  # So the answer is a stream.
        by_mcp = pool.submit(service.client.post, "/mcp", json=call, headers=MCP_HEADERS)
        try:
            site.wait_for("/held", 2)
            children = psutil.Process(service.process.pid).children(recursive=True)
            service.process.terminate()
            eventually(lambda: not listens(service.port))
        finally:
            held.set()
        assert "# Released" in rendered.result().json()["content"]
        assert "# Released" in by_mcp.result().text
        assert service.process.wait(60) == 0
        assert children
        until_gone(children)


@contextmanager
def nginx_before(replicas, folder):
    """The configuration that we ship, with only its addresses changed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shipped = NGINX_CONF.read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
    for number, replica in enumerate(replicas, 1):
        shipped = shipped.replace(f"replica-{number}:8000", f"127.0.0.1:{replica.port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {paths}\n{shipped}}}"
    )
    with (folder / "log").open("a") as log:
        command = [NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]
        nginx = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        eventually(lambda: listens(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        nginx.terminate()
        nginx.wait(60)


@pytest.mark.skipif(not NGINX, reason="Needs nginx.")
def test_no_request_is_lost_when_a_replica_is_killed(locked, site, article, held, tmp_path):
    with (
        Service(token=TOKEN) as doomed,
        nginx_before([doomed, locked], tmp_path) as front,
        client_of(front, {"Authorization": f"Bearer {TOKEN}", "Origin": front}) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        # No session ties a client to a replica.
        for _ in range(2):
            reply = client.post("/mcp", json=tool_call(url=article), headers=MCP_HEADERS)
            assert SENTENCES[0] in reply.text
        eventually(lambda: doomed.metric("requests_total", route="/mcp") == 1)
        taken = locked.client.post("/v2/scrape", json={"url": article, "formats": ["screenshot"]})
        picture = taken.json()["data"]["screenshot"].removeprefix(locked.url)
        assert [client.get(picture).status_code for _ in range(2)] == [200, 200]
        eventually(lambda: doomed.metric("requests_total", route="/pictures/{name}", status="404"))
        job = "/v2/crawl/" + locked.client.post("/v2/crawl", json={"url": article}).json()["id"]
        assert [client.get(job).status_code for _ in range(2)] == [200, 200]
        assert [client.delete(job).status_code for _ in range(2)] == [200, 200]
        assert doomed.metric("requests_total", route="/v2/crawl/{job_id}", status="404")

        bodies = [{"url": f"{site.url}/held?{n}", "timeout": 100} for n in range(8)]
        calls = [pool.submit(client.post, "/v1/fetch", json=body) for body in bodies]
        try:
            site.wait_for("/held", 8)
            assert doomed.metric("fetches_in_flight") == 4
            doomed.process.kill()
            doomed.process.wait()
        finally:
            held.set()
        assert all("# Released" in each.result().text for each in calls)
        for number in range(4):
            target = f"{article}?key=s3cret%26{number}"
            assert f"URL Source: {target}\n" in client.get(f"/{target}").text
    log = (tmp_path / "log").read_text()
    assert "GET 200" in log
    assert "s3cret" not in log
