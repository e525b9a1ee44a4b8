import json
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, given, operator_flags, operator_values
from browserfetch.results import Link
from browserfetch.searching.options import MapOptions


@click.command("map")
@click.argument("url")
@click.argument("query", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@flags_of(MapOptions)
@operator_flags
def command(url: str, query: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """List a site's pages with their titles; with a query, best match first."""

    async def site_map() -> list[Link]:
        async with console.fetcher(*operator_values(values)) as fetcher:
            return await fetcher.map(url, " ".join(query), **given(values))

    with console.reporting(as_json):
        links = console.run(site_map())
    if as_json:
        console.write(json.dumps([link.model_dump() for link in links]))
    else:
        console.write("\n".join(f"{link.url}\t{link.text}" for link in links))
