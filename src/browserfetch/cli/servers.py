"""`serve` and `mcp`. Their `--help` loads neither the web framework nor the MCP SDK."""

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from browserfetch.agents.specs import OPT_IN
from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.service.config import Config
from browserfetch.settings import Settings
from browserfetch.support.extras import require

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

    from browserfetch.client.calls import Calls
    from browserfetch.client.fetcher import Fetcher


@click.command("serve")
@flags_of(Config, ["host", "port", "token", "max_timeout", "jina_exact"])
@click.option(
    "--server-name", "server_names", metavar="NAME", multiple=True,
    callback=lambda _, __, names: names or None,
    help="A host name by which clients reach the service, besides localhost.",
)  # fmt: skip
@click.option(
    "--allow-option", "allow_options", metavar=f"[{'|'.join(OPT_IN)}]", multiple=True,
    callback=lambda _, __, names: names or None,
    help="Offer this option to MCP clients too.",
)  # fmt: skip
@click.option("--ignore-robots-txt", is_flag=True, help="MCP tools and Firecrawl's map ignore it.")
@flags_of(Settings, ["queue_size"])
@operator_flags
@console.reporting()
def serve(ignore_robots_txt: bool, **values: Any) -> None:
    """Serve fetches over HTTP: a JSON API, MCP, Firecrawl's and Jina's routes, and a page."""
    require("server", "serve", "fastapi", "fastapi_offline", "prometheus_client", "uvicorn")
    config = Config(**only_set({name: values[name] for name in Config.model_fields}))
    policy, settings = operator_values(values)

    from browserfetch.service.app import serve as run

    run(config, policy, settings, robots=not ignore_robots_txt)


@click.command("mcp")
@click.option("--ignore-robots-txt", is_flag=True, help="Fetch what robots.txt disallows.")
@click.option(
    "--allow-option", "allow_options", type=click.Choice(OPT_IN), multiple=True,
    help="Let the model set this option too.",
)  # fmt: skip
@click.option(
    "--session", "keep_session", is_flag=True,
    help="Keep cookies, logins and warm tabs from one call to the next.",
)  # fmt: skip
@flags_of(Settings, ["mcp_result_bytes"])
@operator_flags
@click.option("--proxy-url", metavar="URL", help="mcp-server-fetch's name for --proxy.")
@click.option(
    "--allow-private-ips", is_flag=True,
    help="mcp-server-fetch's flag to allow all private addresses. Prefer --allow-private.",
)  # fmt: skip
@console.reporting()
def mcp(
    ignore_robots_txt: bool,
    allow_options: tuple[str, ...],
    keep_session: bool,
    proxy_url: str | None,
    allow_private_ips: bool,
    **values: Any,
) -> None:
    """Serve the fetch, screenshot, search and map tools to an MCP client over stdio."""
    from browserfetch.agents.mcp_server import build_server
    from browserfetch.client.calls import pipeline_of
    from browserfetch.client.fetcher import Fetcher

    if proxy_url:
        values["proxy"] = proxy_url.replace("socks://", "socks5://", 1)
    if allow_private_ips:
        values["allow_private"] = True
    fetcher = Fetcher(*operator_values(values))
    calls = fetcher.session() if keep_session else fetcher
    pipeline_of(calls).is_lasting = True  # A search reads on until the one client leaves.
    server = build_server(calls, robots=not ignore_robots_txt, allow_options=allow_options)
    console.run(_until_stopped(server, calls, fetcher))


async def _until_stopped(server: "Server[Any]", calls: "Calls", fetcher: "Fetcher") -> None:
    serving = asyncio.create_task(_serve(server))
    with suppress(asyncio.CancelledError):
        await asyncio.wait([serving])
    signalled = serving.cancel()
    closing = asyncio.create_task(_close(calls, fetcher))
    # A client closes stdin and sends SIGTERM soon after, which must not cut the clean-up short.
    while not closing.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([closing])
    closing.result()
    if signalled:
        # The SDK reads stdin in a thread that nothing interrupts, so an orderly exit would hang.
        os._exit(0)
    serving.result()


async def _close(calls: "Calls", fetcher: "Fetcher") -> None:
    async with fetcher:
        if calls is not fetcher:
            await calls.aclose()


async def _serve(server: "Server[Any]") -> None:
    from mcp.server.stdio import stdio_server

    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
