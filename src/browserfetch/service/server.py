"""Listens, serves, and drains on SIGTERM."""

import asyncio
import logging
import math
import os
import signal
import socket

import uvicorn

from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import InvalidOption
from browserfetch.network.permit import guard_ports
from browserfetch.policy.rules import Policy
from browserfetch.service.access import is_loopback
from browserfetch.service.app import build_app
from browserfetch.service.config import Config
from browserfetch.service.middleware import BODY_SECONDS, GRACE_SECONDS
from browserfetch.settings import Settings

KEEP_ALIVE_SECONDS = 75
"""Longer than a proxy keeps an idle connection, so that the proxy is the one to close it."""

logger = logging.getLogger("browserfetch.service")


def serve(config: Config, policy: Policy, settings: Settings, *, robots: bool = True) -> None:
    for name in (logger.name, "browserfetch.access"):
        logging.getLogger(name).setLevel(logging.INFO)
    with _listen(config) as listener:
        host, port = listener.getsockname()[:2]
        if _is_shared(config, host) and "sandbox" not in settings.model_fields_set:
            settings = settings.model_copy(update={"sandbox": "required"})
        # Even under allow_private, no fetched page can load from or redirect to the service.
        guard_ports.add(port)
        app = build_app(Fetcher(policy, settings), config, robots=robots)
        server = uvicorn.Server(
            uvicorn.Config(
                app,
                http="h11",
                ws="none",
                lifespan="on",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=math.ceil(
                    BODY_SECONDS + config.max_timeout + GRACE_SECONDS
                ),
            )
        )
        # uvicorn raises the signal again after draining; with these handlers that is a clean exit.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        logger.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        asyncio.run(server.serve([listener]))


def _is_shared(config: Config, address: str) -> bool:
    """A further name means that a proxy brings requests from elsewhere."""
    return not is_loopback(address) or not all(map(is_loopback, config.server_names))


def _listen(config: Config) -> socket.socket:
    try:
        found = socket.getaddrinfo(config.host.strip("[]"), config.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InvalidOption("--host must be an address or a name of this machine.") from None
    family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if _is_shared(config, str(address[0])) and not config.token:
        raise InvalidOption(
            "Serving beyond loopback, or under a --server-name, needs a token. Set "
            "BROWSERFETCH_TOKEN (or --token) to a secret, such as `openssl rand -hex 24` prints."
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        raise InvalidOption(
            f"Cannot listen on port {config.port} of {config.host}: "
            f"{os.strerror(error.errno or 0)}. Choose another --port or --host."
        ) from None
