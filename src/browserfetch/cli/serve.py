from typing import Any

import click

from browserfetch.agents.specs import OPT_IN
from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, given, operator_flags, operator_values
from browserfetch.service.config import Config
from browserfetch.settings import Settings
from browserfetch.support.extras import require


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
def command(ignore_robots_txt: bool, queue_size: Any, **values: Any) -> None:
    """Serve fetches over HTTP: a JSON API, MCP, Firecrawl's and Jina's routes, and a page."""
    with console.reporting():
        require("server", "serve", "fastapi", "fastapi_offline", "prometheus_client", "uvicorn")
        config = Config(**given({name: values[name] for name in Config.model_fields}))
        policy, settings = operator_values(values)
        if queue_size is not None:
            chosen = settings.model_dump(exclude_unset=True)
            settings = Settings(**chosen | {"queue_size": queue_size})

        from browserfetch.service.app import serve

        serve(config, policy, settings, robots=not ignore_robots_txt)
