"""A model server on loopback that speaks both providers' protocols and follows a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from browserfetch.llm.model import LanguageModel
from browserfetch.settings import Settings

STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}


def openai_reply(text, finish, _stream):
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "finish_reason": finish, "message": message}
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
    return json.dumps(reply | {"choices": [choice]})


def anthropic_reply(text, finish, stream):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block, stop = {"type": "text", "text": text}, {"stop_reason": STOP_REASONS[finish]}
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    if not stream:
        return json.dumps(message | stop | {"content": [block]})
    events = {
        "message_start": {"message": message | {"content": []}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": stop, "usage": usage},
        "message_stop": {},
    }
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n"
        for name, data in events.items()
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][-1]["content"]
        message = content if isinstance(content, str) else content[0]["text"]
        path = self.path.partition("?")[0]
        server.requests.append(
            {"path": path, "headers": self.headers, "body": body, "message": message}
        )
        step = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        step = step(message) if callable(step) else step
        if step is None:
            server.closing.wait()
        elif isinstance(step, int):
            # Providers do echo keys in their errors.
            self.send(step, json.dumps({"error": {"type": "e", "message": str(self.headers)}}))
        elif isinstance(step, tuple) and isinstance(step[0], int):
            self.send(step[0], json.dumps({"error": step[1]}))
        elif isinstance(step, bytes):
            self.send(200, step.decode())
        else:
            text, finish = step if isinstance(step, tuple) else (step, "stop")
            write = anthropic_reply if "/messages" in self.path else openai_reply
            text = text if isinstance(text, str) else json.dumps(text)
            self.send(200, write(text, finish, body.get("stream")))

    def send(self, status, text):
        self.send_response(status)
        is_stream = text.startswith("event:")
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """Set `script` to the replies in order; the last repeats.

    A reply is text or JSON, (text, finish reason), an HTTP status, (status, error), a raw body in
    bytes, None for silence, or a function from the message to one of those.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.closing = ["OK"], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # A cancelled client hangs up.
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param


@pytest.fixture
async def make_model(server):
    made = []

    def make(*script, provider="openai", **settings):
        server.script = list(script) or server.script
        defaults = {"model": f"{provider}:m", "model_api_key": "sk-own-secret"}
        made.append(LanguageModel(Settings(model_base_url=server.url, **defaults | settings)))
        return made[-1]

    yield make
    for model in made:
        await model.aclose()
