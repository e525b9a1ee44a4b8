import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import click

from browserfetch.cli import console, rows
from browserfetch.cli.console import counted, listing, progress
from browserfetch.cli.diff import show_update
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.client.calls import Calls, pipeline_of
from browserfetch.crawling.crawler import Crawl, crawl
from browserfetch.crawling.files import Manifest, chunk_lines
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.saving import save
from browserfetch.options import Extract, FetchOptions, validate
from browserfetch.results import Page


class _RowsIfAny(Extract):
    must_match: ClassVar[bool] = False


class _Options(CrawlOptions):
    extract: _RowsIfAny | None = None


@click.command("crawl")
@click.argument("url")
@click.option(
    "-o",
    "--output",
    type=Path,
    metavar="DIR",
    help="The folder to save in. Give the same one again to resume or to update.",
)
@click.option("--list", "only_list", is_flag=True, help="Print the pages' URLs and save nothing.")
@click.option("--diff", is_flag=True, help="After an update, print what changed as a unified diff.")
@click.option(
    "--csv", "as_csv", is_flag=True,
    help="Save no pages: write their tables, or --extract, as one CSV. -o NAME.csv implies it.",
)  # fmt: skip
@flags_of(FetchOptions, ["extract"])
@flags_of(CrawlOptions)
@operator_flags
@console.reporting()
def command(
    url: str, output: Path | None, only_list: bool, diff: bool, as_csv: bool, **values: Any
) -> None:
    """Save a site as Markdown files, with llms.txt and a manifest."""
    place = output and console.located(output)
    as_csv = as_csv or (rows.is_csv_name(place) and not (place and place.is_dir()))
    folder = None if only_list or as_csv else place
    _check_flags(folder, only_list, diff, as_csv, values)
    sheet = rows.Sheet()

    def take(page: Page) -> None:
        if as_csv:
            sheet.add(page, page.url)
        else:
            console.write("".join(chunk_lines(page)) if options.chunks else page.url)

    operator = operator_values(values)
    options = validate(_Options if as_csv else CrawlOptions, only_set(values))
    pages, manifest = console.call(operator, lambda it: _run(it, url, folder, options, take))
    if diff and folder and manifest and _is_update(manifest):
        show_update(folder)
    if manifest:
        _tell_changes(manifest)
    _tell_problems(pages)
    if as_csv:
        sheet.write(output)
    if output and manifest and manifest.previous:
        see = "" if diff else f" To see what changed: browserfetch diff {shlex.quote(str(output))}"
        place = output / manifest.previous
        console.remark(f"The files that were replaced or removed are in {place}.{see}")
    if output and manifest and manifest.chunks:
        console.remark(f"The chunks are in {output / 'chunks.jsonl'}.")
    saved = f" saved in {output}" if manifest else ""
    verdict = "Complete" if pages.complete else "Incomplete"
    console.remark(f"{verdict}: {counted(pages.count, 'page')}{saved}{_counts(manifest)}.")
    sys.exit(0 if pages.complete else 1)


def _check_flags(
    folder: Path | None, only_list: bool, diff: bool, as_csv: bool, values: dict[str, Any]
) -> None:
    if only_list + as_csv + bool(values["chunks"]) > 1:
        raise click.UsageError("Give only one of --list, --csv and --chunks.")
    if values["extract"] and not as_csv:
        raise click.UsageError("--extract needs --csv.")
    if folder is None and (diff or not (only_list or as_csv or values["chunks"])):
        others = "" if diff else ", or --list to print the URLs only, or --chunks or --csv"
        raise click.UsageError(f"Give a folder with -o DIR{others}.")
    if folder and os.path.isfile(folder):  # noqa: PTH113  (Path raises for a name too long.)
        raise click.UsageError(f"{folder} is a file. Give a folder with -o DIR.")


async def _run(
    fetcher: Calls,
    url: str,
    folder: Path | None,
    options: CrawlOptions,
    take: Callable[[Page], None],
) -> tuple[Crawl, Manifest | None]:
    begun: list[Crawl] = []

    def tell(pages: Crawl) -> None:
        if not begun:
            begun.append(pages)
            if pages.resumed:
                console.remark(f"Resuming after {counted(pages.resumed, 'URL')}.")
        show(pages.visited, pages.visited + pages.waiting)

    with progress(bool(folder) or not sys.stdout.isatty()) as show:
        if folder:
            manifest = await save(pipeline_of(fetcher), url, folder, options, tell)
            return begun[0], manifest
        async with crawl(pipeline_of(fetcher), url, options) as pages:
            while step := await pages.step():
                if step.page:
                    take(step.page)
                tell(pages)
        return pages, None


def _is_update(manifest: Manifest) -> bool:
    return bool(manifest.removed) or any(page.change != "added" for page in manifest.pages)


def _tell_changes(manifest: Manifest) -> None:
    if _is_update(manifest):
        for change in ("added", "changed"):
            listing(change.title(), [page.url for page in manifest.pages if page.change == change])
        listing("Removed", [page.url for page in manifest.removed])


def _counts(manifest: Manifest | None) -> str:
    if manifest is None or not _is_update(manifest):
        return ""
    counts = Counter[str](page.change for page in manifest.pages)
    told = f"{counts['added']} added, {counts['changed']} changed, {len(manifest.removed)} removed"
    kept = f", {counts['not_checked']} more kept but not checked" if counts["not_checked"] else ""
    return f" ({told}{kept})"


def _tell_problems(pages: Crawl) -> None:
    errors = [(each.url, each.error) for each in pages.failures if each.error]
    listing("Skipped", [f"{url}: {why}" for url, why in pages.skipped.items()])
    listing("Broken links", [url for url, error in errors if error.is_gone])
    listing("Warnings", [f"{url}: {said}" for url, said in pages.remarks.items()])
    listing("Failed", [f"{url}: {e.code}: {e.message}" for url, e in errors if not e.is_gone])
    if pages.duplicates:
        console.remark(f"Dropped {counted(len(pages.duplicates), 'duplicate')}.")
    if pages.dropped_credentials:
        console.remark(
            f"The start page led to {pages.scope.origin}, which got no headers, cookies or "
            "password. Start there to send them."
        )
    if pages.took_siblings:
        console.remark(
            f"Nothing is below the start page, so its siblings in {pages.scope.folder} were taken."
        )
    if pages.left_folder and not pages.scope.include:
        console.remark(
            f"Links that leave {pages.scope.folder} were not followed: add --include / for those."
        )
    if pages.scope.include and pages.visited == 1 and pages.complete:
        console.remark(
            "Nothing that the start page links to matches --include. Give the flag once for each "
            "pattern, and include the pages that lead to those that you want."
        )
    for gap in pages.gaps:
        console.remark(gap)
