from importlib.util import find_spec
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import given, operator_flags, operator_values
from browserfetch.errors import InvalidOption

_SERVER_EXTRA = ("fastapi", "prometheus_client", "uvicorn")
_OWN = ("host", "port", "token", "server_names", "allow_options", "max_timeout")


@click.command("serve")
@click.option("--host", metavar="ADDRESS", help="Address to listen on.  [default: 127.0.0.1]")
@click.option("--port", metavar="N", help="Port; 0 takes a free one.  [default: 8000]")
@click.option(
    "--token",
    help="Bearer token, required beyond loopback. BROWSERFETCH_TOKEN keeps it out of `ps`.",
)
@click.option(
    "--server-name", "server_names", metavar="NAME", multiple=True,
    callback=lambda _, __, names: names or None,
    help="A host name by which clients reach the service, besides localhost.",
)  # fmt: skip
@click.option(
    "--allow-option", "allow_options", metavar="headers|cookies|actions", multiple=True,
    callback=lambda _, __, names: names or None,
    help="Offer this option to MCP clients too.",
)  # fmt: skip
@click.option("--max-timeout", metavar="N", help="Most seconds for one call.  [default: 180]")
@click.option("--ignore-robots-txt", is_flag=True, help="MCP tools do not consult robots.txt.")
@click.option("--queue-size", metavar="N", help="Fetches that may wait; more get 503.")
@operator_flags
def command(ignore_robots_txt: bool, queue_size: str | None, **values: Any) -> None:
    """Serve fetches over HTTP: a JSON API, MCP, Jina Reader's routes and a page to try."""
    with console.reporting():
        if missing := [name for name in _SERVER_EXTRA if find_spec(name) is None]:
            raise InvalidOption(
                f"serve needs {', '.join(missing)}. In your clone of browserfetch, run: "
                "pip install '.[server]'"
            )
        from browserfetch.service.config import Config
        from browserfetch.service.server import serve
        from browserfetch.settings import Settings

        config = Config(**given({name: values.pop(name) for name in _OWN}))
        policy, settings = operator_values(values)
        chosen = {name: getattr(settings, name) for name in settings.model_fields_set}
        settings = Settings(**chosen | given({"queue_size": queue_size}))
        serve(config, policy, settings, robots=not ignore_robots_txt)
