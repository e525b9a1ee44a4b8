"""How far a crawl or a batch has come, and what went wrong in it. All of it goes to stderr."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from browserfetch.cli import console

MAX_LISTED = 20


@contextmanager
def progress(wanted: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how many are done, and of how many. Only a terminal sees it."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    terminal = Console(stderr=True)
    with Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def listing(heading: str, lines: Sequence[str], total: int | None = None) -> None:
    total = len(lines) if total is None else total
    if total:
        console.remark(f"{heading} ({total:,}):")
        for line in lines[:MAX_LISTED]:
            console.remark("  " + " ".join(line.split()))
        if total > MAX_LISTED:
            console.remark(f"  and {total - MAX_LISTED:,} more")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
