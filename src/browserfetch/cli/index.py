import sys
from datetime import datetime
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, given, operator_flags, operator_values
from browserfetch.cli.progress import counted, listing, progress
from browserfetch.policy.urls import parse_typed
from browserfetch.results import IndexResult
from browserfetch.searching.options import IndexOptions
from browserfetch.settings import Settings


@click.command("index")
@click.argument("url", required=False)
@click.option("--list", "only_list", is_flag=True, help="Print the indexes that are kept.")
@click.option("--forget", is_flag=True, help="Delete what is kept of the URL's origin.")
@flags_of(IndexOptions)
@operator_flags
def command(url: str | None, only_list: bool, forget: bool, **values: Any) -> None:
    """Read a whole site for search. Run it again to resume or to update."""
    if only_list == bool(url) or (only_list and forget):
        raise click.UsageError("Give a URL, --forget URL, or --list alone.")

    async def index(url: str) -> IndexResult:
        async with console.fetcher(policy, settings) as fetcher:
            with progress() as show:
                return await fetcher.index(url, progress=show, **given(values))

    with console.reporting():
        policy, settings = operator_values(values)
        if url is None:
            _list(settings)
        elif forget:
            _forget(settings, url)
        else:
            _tell(console.run(index(url)))


def _tell(result: IndexResult) -> None:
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
