"""Runs real servers, which are installed from the system's packages."""

import shutil
import socket
import time
from contextlib import suppress

import pytest


def installed(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"No {name}.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def wait_for_port(process, port):
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    pytest.fail(f"It did not start: {process.stderr.read()}")
