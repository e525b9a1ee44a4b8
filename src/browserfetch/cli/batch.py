import sys
from collections.abc import AsyncIterator, Callable
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    closing,
    redirect_stdout,
)
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, given, operator_flags, operator_values
from browserfetch.cli.progress import MAX_LISTED, counted, listing, progress
from browserfetch.options import FetchOptions, ScreenshotOptions
from browserfetch.policy.rules import Policy
from browserfetch.settings import Settings

if TYPE_CHECKING:
    from browserfetch.batching.many import Outcome, Outcomes

_OF_ONE_PAGE = ("start_index", "version")
_FETCH = [name for name in FetchOptions.model_fields if name not in _OF_ONE_PAGE]
_SCREENSHOT = [name for name in ScreenshotOptions.model_fields if name not in _FETCH]


@click.command("batch")
@click.argument("file", type=click.File("rb"))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Add the lines to this file, skipping the URLs that it has.  [default: stdout]",
)
@click.option("--column", metavar="NAME", help="The heading of a CSV's URL column.")
@click.option("--retry-failed", is_flag=True, help="Try the output's failed URLs again.")
@click.option("--screenshot", is_flag=True, help="Take screenshots instead of text.")
@click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT or auto.")
@click.option(
    "--actors-per-node", type=click.IntRange(min=1), default=1, metavar="N",
    help="With --ray: browsers on each node.  [default: 1]",
)  # fmt: skip
@flags_of(FetchOptions, _FETCH)
@flags_of(ScreenshotOptions, _SCREENSHOT)
@operator_flags
def command(
    file: BinaryIO,
    output: Path | None,
    column: str | None,
    retry_failed: bool,
    screenshot: bool,
    ray: str | None,
    actors_per_node: int,
    **values: Any,
) -> None:
    """Fetch every URL in FILE (a list or a CSV; - is stdin), as one JSON line each."""
    from browserfetch.batching.lists import read_list
    from browserfetch.batching.many import options_of, shown
    from browserfetch.batching.output import Output, job_of, line_of

    with console.reporting(), ExitStack() as stack:
        policy, settings = operator_values(values)
        options = options_of(given(values), screenshot)
        job, listed = job_of(options), read_list(file, column)
        urls = {shown(url): url for url in listed}
        store = None
        if output and output != Path("-"):
            store = stack.enter_context(closing(Output(output, job)))
        done = store.done(retry_failed) if store else {}
        todo = [url for name, url in urls.items() if name not in done]
        stdout = sys.stdout
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its own news.
        keep = store.add if store else lambda each: click.echo(line_of(each, job), stdout, nl=False)
        outcomes = _outcomes(ray, actors_per_node, policy, settings, todo, options)
        with progress(bool(store) or not stdout.isatty()) as show:
            failed, examples = 0, list[str]()
            if todo:
                failed, examples = console.run(_drain(outcomes, keep, lambda n: show(n, len(todo))))

    listing("Failed", examples, failed)
    failed_before = sum(done.get(name) is False for name in urls)
    counts = {
        "fetched": len(todo) - failed,
        "failed": failed,
        "done earlier": len(urls) - len(todo) - failed_before,
        "failed earlier (add --retry-failed to try again)": failed_before,
        "more listed twice": len(listed) - len(urls),
    }
    told = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    console.remark(f"{counted(len(urls), 'URL')}: {told}.")
    sys.exit(1 if failed or failed_before else 0)


@asynccontextmanager
async def _outcomes(
    ray: str | None,
    per_node: int,
    policy: Policy,
    settings: Settings,
    urls: list[str],
    options: FetchOptions | ScreenshotOptions,
) -> AsyncIterator["Outcomes"]:
    if ray:
        from browserfetch.batching.cluster import fetch_on_cluster

        async with fetch_on_cluster(ray, per_node, policy, settings, urls, options) as outcomes:
            yield outcomes
    else:
        from browserfetch.batching.many import fetch_many
        from browserfetch.fetcher import Fetcher

        shots = isinstance(options, ScreenshotOptions)
        async with (
            Fetcher(policy, settings) as fetcher,
            fetch_many(fetcher, urls, screenshot=shots, **dict(options)) as outcomes,
        ):
            yield outcomes


async def _drain(
    source: AbstractAsyncContextManager["Outcomes"],
    keep: Callable[["Outcome"], None],
    show: Callable[[int], None],
) -> tuple[int, list[str]]:
    """Returns how many failed, and the first of them."""
    done, failed, examples = 0, 0, []
    async with source as outcomes:
        async for outcome in outcomes:
            keep(outcome)
            show(done := done + 1)
            if error := outcome.error:
                failed += 1
                if failed <= MAX_LISTED:
                    examples.append(f"{outcome.url}: {error.code}: {error.message}")
    return failed, examples
