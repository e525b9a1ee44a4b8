"""Serves a folder and a set of canned responses on loopback, with a network's delay."""

import multiprocessing
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

ROUND_TRIP_SECONDS = 0.04
HOST, OTHER_HOST, PORT = "127.0.0.1", "127.0.0.2", 8750
ORIGIN = f"http://{HOST}:{PORT}"


@dataclass(frozen=True)
class Canned:
    body: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "text/html"})


class Handler(SimpleHTTPRequestHandler):
    """Adds /slow?ms=&text=, /endless and /redirect?to= to what it was given to serve."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, *args: Any, canned: Mapping[str, Canned], directory: str) -> None:
        self.canned = canned
        with suppress(ConnectionError):
            super().__init__(*args, directory=directory)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        time.sleep(ROUND_TRIP_SECONDS + int(query.get("ms", 0)) / 1000)
        if url.path in self.canned:
            self._send(self.canned[url.path])
        elif url.path == "/slow":
            self._send(Canned(query.get("text", "").encode(), 200, {"Content-Type": "text/plain"}))
        elif url.path == "/redirect":
            self._send(Canned(b"", 302, {"Location": query["to"]}))
        elif url.path == "/endless":
            self._stream_events()
        else:
            super().do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _send(self, response: Canned) -> None:
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    def _stream_events(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.close_connection = True
        for _ in range(300):
            self.wfile.write(b"data: tick\n\n")
            time.sleep(0.2)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(
    folder: Path, canned: Mapping[str, Canned], other_canned: Mapping[str, Canned] | None = None
) -> Iterator[None]:
    """Serves on both hosts from other processes, so that the reader keeps its own interpreter."""
    if not os.environ.get("SEALED"):
        raise SystemExit("Run this through ./sealed: the pages name outside hosts.")
    servers = [
        Server((host, PORT), partial(Handler, canned=responses, directory=str(folder)))
        for host, responses in {HOST: canned, OTHER_HOST: other_canned or canned}.items()
    ]
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=server.serve_forever, daemon=True) for server in servers]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process, server in zip(processes, servers, strict=True):
            process.terminate()
            server.server_close()
