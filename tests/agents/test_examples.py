"""Each agent loop, with its real SDK, against a model that calls the tools and then answers."""

import json
import os
import runpy
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from unittest.mock import patch

import pytest

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*_agent.py"))
TOOLS = ["web_fetch", "web_screenshot"]
ANSWER = "It is on the top shelf."


def anthropic(calls):
    content = [{"type": "tool_use", "id": i, "name": n, "input": args} for i, n, args in calls]
    content = content or [{"type": "text", "text": ANSWER}]
    return {"id": "1", "type": "message", "role": "assistant", "content": content}


def responses(calls):
    output = [
        {"type": "function_call", "call_id": i, "name": n, "arguments": json.dumps(args)}
        for i, n, args in calls
    ]
    text = [{"type": "output_text", "text": ANSWER, "annotations": []}]
    return {"id": "1", "output": output or [{"type": "message", "id": "2", "content": text}]}


def chat(calls):
    asked = [
        {"type": "function", "id": i, "function": {"name": n, "arguments": json.dumps(args)}}
        for i, n, args in calls
    ]
    message = {"role": "assistant"} | ({"tool_calls": asked} if asked else {"content": ANSWER})
    choice = {"index": 0, "finish_reason": "tool_calls" if asked else "stop", "message": message}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def gemini(calls):
    parts = [{"functionCall": {"id": i, "name": n, "args": args}} for i, n, args in calls]
    return {"candidates": [{"content": {"role": "model", "parts": parts or [{"text": ANSWER}]}}]}


PROTOCOLS = {
    "messages": anthropic,
    "responses": responses,
    "completions": chat,
    "m:generateContent": gemini,
}


@contextmanager
def scripted_model(url):
    requests = []
    asked = [(f"call_{name}", name, {"url": url}) for name in TOOLS]
    asked.append(("call_failing", "web_fetch", {"url": f"{url}/missing"}))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            calls = asked if len(requests) == 1 else []
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(PROTOCOLS[self.path.rpartition("/")[2]](calls)).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.heavy
def test_an_example_shows_its_model_the_text_and_the_picture(example, manual, monkeypatch, capsys):
    model = "openai-chat:m" if "pydantic" in example.name else "m"
    monkeypatch.setattr(sys, "argv", [str(example), model, "Where is the chisel?"])
    kept = ("PATH", "HOME", "BROWSERFETCH_CHROMIUM", "PLAYWRIGHT_BROWSERS_PATH")
    with scripted_model(manual) as (address, requests):
        environment = {
            **{name: os.environ[name] for name in kept if name in os.environ},
            **{f"{each}_BASE_URL": address for each in ("ANTHROPIC", "OPENAI", "GOOGLE_GEMINI")},
            **{f"{each}_API_KEY": "none" for each in ("ANTHROPIC", "OPENAI", "GEMINI")},
            "BROWSERFETCH_ALLOW_PRIVATE": "127.0.0.1",
        }
        # A developer's own keys and gateways must not reach the SDKs.
        with patch.dict(os.environ, environment, clear=True):
            runpy.run_path(str(example))
    assert capsys.readouterr().out.strip() == ANSWER
    first, second = requests
    assert all(name in first for name in TOOLS)
    assert all(each in second for each in ("Secret 11.", "tile 1 of 1", "iVBORw0KGgo"))
    assert "Error HTTP_STATUS" in second
    # Every provider refuses a turn in which a call lacks its one result.
    assert [second.count(f'"call_{each}"') for each in (*TOOLS, "failing")] == [2, 2, 2]
