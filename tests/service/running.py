"""The real `browserfetch serve`, in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

SERVE = [sys.executable, "-m", "browserfetch", "serve", "--port", "0"]
TOKEN = "s3cret-of-the-tests"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    def __init__(self, *flags, token=None):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._authorization = {"Authorization": f"Bearer {token}"} if token else {}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*SERVE, "--allow-private", "127.0.0.1,127.0.0.2", *flags],
                stderr=log,
                env=os.environ | {"BROWSERFETCH_TOKEN": token or ""},
            )

    def __enter__(self):
        eventually(lambda: "Listening" in self.log or self.process.poll() is not None)
        assert "Listening" in self.log
        self.url = re.search(r"Listening on (\S+)", self.log)[1]
        self.port = int(self.url.rpartition(":")[2])
        self.client = client_of(self.url, self._authorization)
        self.client.get("/healthz")
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        try:
            self.process.wait(30)
            assert "Traceback" not in self.log, self.log
        finally:
            self.process.kill()
            self._folder.cleanup()

    @property
    def log(self):
        return self._log.read_text()

    def fetch(self, url, **options):
        return self.client.post("/v1/fetch", json={"url": url, "timeout": 100} | options)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"browserfetch_{name}" and labels.items() <= sample.labels.items()
        )

    def send(self, head, body=b""):
        """A bare connection, for what a well-behaved client does not do."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(head.replace("\n", "\r\n").encode() + b"\r\n\r\n" + body)
        return connection


def client_of(url, headers):
    return httpx2.Client(base_url=url, headers=headers, timeout=110, trust_env=False)


def code_of(response):
    """Our own code, which Firecrawl's shape has in `details`."""
    reply = response.json()
    return response.status_code, reply.get("details", reply["error"])["code"]
