"""A real web server on loopback that serves what a test gives it and records what it is asked."""

import errno
import io
import random
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import AF_INET, AF_INET6
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

SENTENCES = [
    f"A {tool} is stored on the {place} shelf, and goes back there after every single use."
    for tool, place in zip(
        ["chisel", "mallet", "plane", "rasp", "square", "gauge"],
        ["top", "second", "third", "fourth", "fifth", "bottom"],
        strict=True,
    )
]
PROSE = "".join(f"<p>{sentence}</p>" for sentence in SENTENCES)
_USED = deque(maxlen=4000)
_PORTS = random.SystemRandom()


def app(html=f"<h1>Workshop</h1>{PROSE}", script="", markup=""):
    """A shell that draws `html` in the browser, and then runs `script`."""
    return (
        f"<!doctype html><title>App</title><div id=app></div>{markup}"
        f"<script>app.innerHTML = `{html}`; {script}</script>"
    )


def png(colour, size=(300, 200)):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@dataclass
class Seen:
    method: str
    path: str
    headers: Message


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        site.seen.append(Seen(self.command, self.path, self.headers))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        site.closing.wait(float(query.get("delay", 0)))
        if url.path in site.routes:
            site.routes[url.path](self)
        elif url.path == "/redirect":
            self.reply(status=302, headers={"Location": query["to"]})
        elif url.path == "/echo":
            self.reply(query.get("text", ""), "text/plain")
        else:
            self.reply("Not here", "text/plain", 404)

    do_POST = do_GET

    def reply(self, body="", content_type="text/html; charset=utf-8", status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.start(content_type, status, {"Content-Length": len(body)} | (headers or {}))
        self.wfile.write(body)

    def start(self, content_type="text/html; charset=utf-8", status=200, headers=None):
        """Only the head. Without a Content-Length, the body ends with the connection."""
        self.send_response(status)
        for name, value in ({"Content-Type": content_type} | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.close_connection = "Content-Length" not in (headers or {})
        self.end_headers()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def verify_request(self, *_):
        self.site.connections += 1
        return True

    def handle_error(self, *_):
        pass


def _on_a_new_port(bind, host):
    """A fetcher that outlives a site may have its pages in the cache, so no port is used again.

    The guard refuses its own ports on every loopback address. The system gives those out from 32768
    up, and could give a site on 127.0.0.2 the same number.
    """
    while True:
        if (address := (host, _PORTS.randrange(20_000, 32_768))) not in _USED:
            try:
                return bind(address, Handler)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise


class Site:
    """Besides its routes it has /redirect?to=, /echo?text=, and ?delay=SECONDS on any path."""

    def __init__(self, host="127.0.0.1", tls=None, port=0):
        self.routes, self.seen, self.connections = {}, [], 0
        self.closing = threading.Event()
        family = AF_INET6 if ":" in host else AF_INET
        bind = type("Server", (Server,), {"address_family": family})
        self._server = bind((host, port), Handler) if port else _on_a_new_port(bind, host)
        _USED.append(self._server.server_address[:2])
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.host, self.port = host, self._server.server_address[1]
        place = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if tls else 'http'}://{place}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def add(self, path, body="", content_type="text/html; charset=utf-8", status=200, headers=None):
        """`body` is text, bytes, or a function that is given the Handler. Returns the URL."""
        self.routes[path] = (
            body if callable(body) else lambda it: it.reply(body, content_type, status, headers)
        )
        return self.url + path

    def requests(self, path):
        return [each for each in self.seen if urlsplit(each.path).path == path]

    def wait_for(self, path, count=1):
        deadline = time.monotonic() + 60
        while len(self.requests(path)) < count:
            assert time.monotonic() < deadline, f"{path} was not asked for"
            time.sleep(0.01)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
