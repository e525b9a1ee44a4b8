import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import (
    AsyncExitStack,
    ExitStack,
    closing,
    redirect_stdout,
    suppress,
)
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import click

from browserfetch.batching.journal import writing
from browserfetch.batching.lists import read_list
from browserfetch.batching.many import BatchOptions, Outcome, fetch_many, options_of
from browserfetch.batching.output import Output, Worklist, holds_batch, job_of, line_of
from browserfetch.cli import console, rows
from browserfetch.cli.console import MAX_LISTED, counted, listing, progress
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions, ScreenshotOptions
from browserfetch.policy.rules import Policy
from browserfetch.settings import Settings
from browserfetch.support.extras import require
from browserfetch.wholeness import is_whole

_OF_ONE_PAGE = ("start_index", "version")
_FETCH = [name for name in FetchOptions.model_fields if name not in _OF_ONE_PAGE]
_SCREENSHOT = [name for name in ScreenshotOptions.model_fields if name not in (*_FETCH, "version")]


@click.command("batch")
@click.argument("file", type=click.File("rb"))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Add the lines to this file, skipping the URLs that it has.  [default: stdout]",
)
@click.option(
    "--csv", "as_csv", is_flag=True,
    help="Write every page's tables, or --extract, as one CSV. A .csv output implies it.",
)  # fmt: skip
@click.option("--column", metavar="NAME", help="The heading of a CSV's URL column.")
@click.option(
    "--retry-failed", is_flag=True, help="Try the output's failed and partial URLs again."
)
@click.option("--screenshot", is_flag=True, help="Take screenshots instead of text.")
@click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT or auto.")
@click.option(
    "--actors-per-node", type=click.IntRange(min=1), default=1, metavar="N",
    help="With --ray: browsers on each node.  [default: 1]",
)  # fmt: skip
@flags_of(FetchOptions, _FETCH)
@flags_of(ScreenshotOptions, _SCREENSHOT)
@operator_flags
@console.reporting()
def command(
    file: BinaryIO,
    output: Path | None,
    as_csv: bool,
    column: str | None,
    retry_failed: bool,
    screenshot: bool,
    ray: str | None,
    actors_per_node: int,
    **values: Any,
) -> None:
    """Fetch every URL in FILE (a list or a CSV; - is stdin), as JSON lines or one CSV."""
    with ExitStack() as stack:
        policy, settings = operator_values(values)
        _check_flags(only_set(values), screenshot)
        options = options_of(only_set(values), screenshot)
        if ray:
            require("ray", "--ray", "ray")
        job, worklist = job_of(options), stack.enter_context(closing(Worklist()))
        worklist.add(read_list(file, column))
        store, lines, is_scratch = None, None if output == Path("-") else output, True
        if as_csv := as_csv or rows.is_csv_name(output):
            _check_csv(lines, file, only_set(values), screenshot)
            lines, is_scratch = _lines_behind_csv(lines, stack)
        if lines:
            store = stack.enter_context(closing(Output(lines, job)))
            worklist.mark(store.states())
            if retry_failed:
                store.drop_failures(worklist)
                worklist.renew_unfinished()
        partial = worklist.count("partial")
        new, done, failed = worklist.count("new"), worklist.count("done"), worklist.count("failed")
        stdout, tally = sys.stdout, _Tally()
        keep = store.add if store else lambda each: _print(line_of(each, job), stdout)

        def take(outcome: Outcome) -> None:
            keep(outcome)
            tally.add(outcome)
            show(tally.total, new)

        if new:
            urls = worklist.new_urls()
            # Ray prints its own news to stdout.
            with redirect_stdout(sys.stderr), progress(bool(store) or not stdout.isatty()) as show:
                console.run(_fetch(ray, actors_per_node, policy, settings, urls, options, take))
        if store:
            store.drop_replaced()
        tally.tell()
        if store and lines and as_csv:
            _write_csv(store, worklist, output, lines, is_scratch)

    counts = {
        "fetched": new - tally.counts["Failed"] - tally.counts["Partial"],
        "partial": tally.counts["Partial"],
        "failed": tally.counts["Failed"],
        "done earlier": done,
        "partial earlier (add --retry-failed to try again)": partial,
        "failed earlier (add --retry-failed to try again)": failed,
        "more listed twice": worklist.repeats,
    }
    told = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    console.remark(f"{counted(new + done + partial + failed, 'URL')}: {told}.")
    sys.exit(1 if tally.counts["Failed"] or failed else 0)


def _check_csv(
    output: Path | None, listed: BinaryIO, options: dict[str, Any], screenshot: bool
) -> None:
    if screenshot or "output_schema" in options:
        raise InvalidOption("A CSV holds tables or --extract. For the rest, use a .jsonl name.")
    rows.check_format(options)
    with suppress(OSError):
        if output and os.path.samestat(output.stat(), os.fstat(listed.fileno())):
            raise InvalidOption(f"{output} is the list itself. Choose another output.")


def _lines_behind_csv(output: Path | None, stack: ExitStack) -> tuple[Path, bool]:
    """The CSV is written last, from the usual JSON lines, which let a run resume.

    Also returns whether they may be deleted afterwards. Those of a finished batch may not.
    """
    if output is None or (output.exists() and not output.is_file()):
        return Path(stack.enter_context(tempfile.TemporaryDirectory()), "lines.jsonl"), True
    lines, kept = (output.with_name(f"{output.name}.{end}") for end in ("part", "jsonl"))
    with writing(output):
        if not (output.exists() and holds_batch(output)):
            return lines, True
        if kept.exists():
            raise InvalidOption(f"{output} holds JSON lines. Choose another output.")
        console.remark(f"{output} held JSON lines, which are now in {kept}.")
        return output.rename(kept), False


def _write_csv(
    store: Output, worklist: Worklist, output: Path | None, lines: Path, is_scratch: bool
) -> None:
    worklist.mark(store.states())
    is_done = is_scratch and not (worklist.count("failed") or worklist.count("partial"))
    if not is_done and output and lines.suffix == ".part":
        console.remark(f"{lines} is kept, for --retry-failed. Delete it to start afresh.")
    sheet = rows.Sheet()
    for url, page in store.pages(worklist.names()):
        sheet.add(page, url)
    if sheet.is_empty and is_done:  # The next run will have other options.
        store.delete()
    sheet.write(output)
    if is_done:
        store.delete()


def _check_flags(names: Iterable[str], screenshot: bool) -> None:
    fields = (ScreenshotOptions if screenshot else FetchOptions).model_fields
    if stray := [f"--{name.replace('_', '-')}" for name in names if name not in fields]:
        advice = "cannot be used with" if screenshot else "can only be used with"
        raise click.UsageError(f"{', '.join(stray)} {advice} --screenshot.")


def _print(line: bytes, stdout: TextIO) -> None:
    try:
        click.echo(line, stdout, nl=False)
    except BrokenPipeError:
        raise  # As under `| head`, which click ends quietly.
    except OSError as error:
        raise InvalidOption(f"stdout cannot be written: {error.strerror}.") from None


class _Tally:
    """How many URLs had warnings, were partial or failed, with the first few of each."""

    def __init__(self) -> None:
        self.total, self.counts = 0, Counter[str]()
        self._examples: dict[str, list[str]] = {"Warnings": [], "Partial": [], "Failed": []}

    def add(self, outcome: Outcome) -> None:
        self.total += 1
        if error := outcome.error:
            self._note("Failed", f"{outcome.url}: {error.code}: {error.message}")
        elif outcome.result and (codes := {each.code for each in outcome.result.warnings}):
            heading = "Warnings" if is_whole(outcome.result) else "Partial"
            self._note(heading, f"{outcome.url}: {', '.join(sorted(codes))}")

    def tell(self) -> None:
        for heading, lines in self._examples.items():
            listing(heading, lines, self.counts[heading])

    def _note(self, heading: str, line: str) -> None:
        self.counts[heading] += 1
        if self.counts[heading] <= MAX_LISTED:
            self._examples[heading].append(line)


async def _fetch(
    ray: str | None,
    per_node: int,
    policy: Policy,
    settings: Settings,
    urls: Iterable[str],
    options: BatchOptions,
    take: Callable[[Outcome], None],
) -> None:
    async with AsyncExitStack() as stack:
        if ray:
            from browserfetch.batching.cluster import fetch_on_cluster

            source = fetch_on_cluster(
                ray, per_node, lambda: pipeline_of(Fetcher(policy, settings).session()),
                settings.concurrency, urls, options,
            )  # fmt: skip
        else:
            fetcher = await stack.enter_async_context(Fetcher(policy, settings))
            shots = isinstance(options, ScreenshotOptions)
            source = fetch_many(pipeline_of(fetcher), urls, screenshot=shots, **dict(options))
        async for outcome in await stack.enter_async_context(source):
            take(outcome)
