from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, given, operator_flags, operator_values
from browserfetch.results import SearchResult
from browserfetch.searching.options import SearchOptions


@click.command("search")
@click.argument("url")
@click.argument("question", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
@flags_of(SearchOptions)
@operator_flags
def command(url: str, question: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Print the passages of a site that answer a question."""

    async def search() -> SearchResult:
        async with console.fetcher(*operator_values(values)) as fetcher:
            return await fetcher.search(url, " ".join(question), **given(values))

    with console.reporting(as_json):
        found = console.run(search())
    if as_json:
        console.write(found.model_dump_json())
        return
    if found.answer:
        quotes = (f"> {quote}" for quote in found.answer.quotes)
        console.write("\n\n".join([found.answer.text, *quotes, ""]))
    console.write(found.content)
    console.warn(found.warnings)
