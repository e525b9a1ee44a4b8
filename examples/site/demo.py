"""Serves this folder on loopback, and runs browserfetch on it with the arguments given."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


handler = partial(Quiet, directory=Path(__file__).parent)
with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    place = f"127.0.0.1:{server.server_port}"
    command = [sys.executable, "-m", "browserfetch", *sys.argv[1:], place, "--allow-private", place]
    sys.exit(subprocess.call(command))
