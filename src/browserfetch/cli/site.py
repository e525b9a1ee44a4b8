"""`search`, `map` and `index`."""

import json
import sys
from datetime import datetime
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.console import counted, listing, progress
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.policy.urls import parse_typed
from browserfetch.searching.options import IndexOptions, MapOptions, SearchOptions
from browserfetch.settings import Settings


@click.command("search")
@click.argument("url")
@click.argument("question", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
@flags_of(SearchOptions)
@operator_flags
@console.reporting()
def search(url: str, question: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Print the passages of a site that answer a question."""
    operator, asked = operator_values(values), " ".join(question)
    found = console.call(operator, lambda it: it.search(url, asked, **only_set(values)))
    if as_json:
        console.write(found.model_dump_json())
        return
    if found.answer:
        quotes = (f"> {quote}" for quote in found.answer.quotes)
        console.write("\n\n".join([found.answer.text, *quotes, ""]))
    console.write(found.content)
    console.warn(found.warnings)


@click.command("map")
@click.argument("url")
@click.argument("query", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@flags_of(MapOptions)
@operator_flags
@console.reporting()
def site_map(url: str, query: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """List a site's pages with their titles; with a query, best match first."""
    operator, asked = operator_values(values), " ".join(query)
    links = console.call(operator, lambda it: it.map(url, asked, **only_set(values)))
    if as_json:
        console.write(json.dumps([link.model_dump() for link in links]))
    else:
        console.write("\n".join(f"{link.url}\t{link.text}" for link in links))


@click.command("index")
@click.argument("url", required=False)
@click.option("--list", "only_list", is_flag=True, help="Print the indexes that are kept.")
@click.option("--forget", is_flag=True, help="Delete what is kept of the URL's origin.")
@flags_of(IndexOptions)
@operator_flags
@console.reporting()
def index(url: str | None, only_list: bool, forget: bool, **values: Any) -> None:
    """Read a whole site for search. Run it again to resume or to update."""
    if only_list == bool(url) or (only_list and forget):
        raise click.UsageError("Give a URL, --forget URL, or --list alone.")
    policy, settings = operator_values(values)
    if url is None:
        return _list(settings)
    if forget:
        return _forget(settings, url)
    with progress() as show:
        result = console.call(
            (policy, settings), lambda it: it.index(url, progress=show, **only_set(values))
        )
    listing("Gaps", result.gaps)
    changes = f"{result.added:,} added, {result.changed:,} changed, {result.removed:,} removed"
    verdict = "Complete" if result.complete else "Incomplete"
    console.remark(f"{verdict}: {counted(result.pages, 'page')} in the index ({changes}).")
    sys.exit(0 if result.complete else 1)


def _list(settings: Settings) -> None:
    from browserfetch.crawling.tokens import Secrets
    from browserfetch.searching import indexes

    entries = list(indexes.listing(settings))
    for site, pages, missing, size, fault in entries:
        if site is None:
            console.remark(fault)
            continue
        state = "in part"
        if site.finished:
            whole = f"{missing:,} missing" if missing else "complete"
            state = f"{whole} on {datetime.fromtimestamp(site.finished):%Y-%m-%d}"
        shown = Secrets(parse_typed(site.url)).hide(site.url)
        console.write(f"{shown}\t{counted(pages, 'page')}\t{size / 1e6:.1f} MB\t{state}")
    if not entries:
        console.remark(f"There is no index in {indexes.folder_of(settings)}.")


def _forget(settings: Settings, url: str) -> None:
    from browserfetch.searching import indexes

    start = parse_typed(url)
    if not indexes.forget(settings, start):
        raise click.ClickException(f"There is no index of {start.origin}. See --list.")
    console.remark(f"Forgot {start.origin}.")
