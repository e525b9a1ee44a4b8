"""Takes the steps of a connection one at a time, through the guard, and says how each went."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import closing

from browserfetch.errors import FetchError, Timeout
from browserfetch.network.dial import Streams
from browserfetch.network.download import ConnectionDropped
from browserfetch.network.permit import Network, Permit
from browserfetch.network.proxies import no_tunnel
from browserfetch.network.tls import transfer_error, trust, trusted_by
from browserfetch.policy.urls import Url
from browserfetch.settings import Settings

STEPS = ("proxy", "name", "connection", "tls")
STEP_SECONDS = 10


async def probe(network: Network, settings: Settings, url: Url) -> AsyncIterator[str]:
    """Yields an account of each of STEPS in turn, and raises at the one that fails."""
    with closing(Permit(network, url)) as permit:
        permit.check(url)
        proxy = permit.proxy_for(url.host, url.port)
        yield f"{proxy.scheme}:// proxy, from {proxy.source}." if proxy else "None is used."
        try:
            async with asyncio.timeout(STEP_SECONDS):
                targets = await permit.judge(url.host, url.port)
            is_left = proxy and proxy.resolves_names and targets == [url.host]
            yield "Left to the proxy." if is_left else f"{', '.join(targets[:8])}."
            started = time.perf_counter()
            async with asyncio.timeout(STEP_SECONDS):
                route, streams = await permit.connect(url.host, url.port)
            try:
                took = (time.perf_counter() - started) * 1000
                yield f"To {route.address}, port {url.port}, in {took:.0f} ms."
                async with asyncio.timeout(STEP_SECONDS):
                    account = await _handshake(streams, settings, url)
                yield account
            finally:
                streams.writer.transport.abort()
        except TimeoutError:
            raise Timeout(
                f"There was no answer in {STEP_SECONDS} s. A firewall may be dropping the packets; "
                "if this network needs a proxy, set HTTPS_PROXY or proxy."
            ) from None


async def _handshake(streams: Streams, settings: Settings, url: Url) -> str:
    if not url.origin.startswith("https:"):
        return "Not used, since the URL is http://."
    if streams.rewrite:
        raise no_tunnel(url.port)
    try:
        await streams.writer.start_tls(trust(settings), server_hostname=url.host.rstrip(".") or ".")
    except OSError as cause:
        error: FetchError = transfer_error(cause, url.host, ConnectionDropped)
        error.message += f" The CAs are {trusted_by(settings)}."
        raise error from None
    session: ssl.SSLObject = streams.writer.get_extra_info("ssl_object")
    issuer = [part[0] for part in (session.getpeercert() or {}).get("issuer", ())]
    names = ", ".join(each[1] for each in issuer if each[0] in ("organizationName", "commonName"))
    return f"{session.version()}. Issued by {names[:100]}. The CAs are {trusted_by(settings)}."
