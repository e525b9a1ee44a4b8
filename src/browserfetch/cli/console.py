"""Runs a command and writes for a terminal: content to stdout, all else to stderr.

A command reaches its files and its Fetcher through this module too, so that it runs the same in its
own process and in a session's.
"""

import asyncio
import json
import re
import shlex
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar
from urllib.parse import quote, unquote

import click

from browserfetch.cli.session_client import print_bytes
from browserfetch.errors import FetchError, HttpStatus, InvalidOption, InvalidUrl, PolicyDenied
from browserfetch.results import Diagnostic, Image, PageWarning
from browserfetch.support.files import write_file
from browserfetch.support.patterns import regex

if TYPE_CHECKING:
    from browserfetch.client.calls import Calls
    from browserfetch.policy.rules import Policy
    from browserfetch.settings import Settings

MAX_LISTED = 20

T = TypeVar("T")

_CONTROL = regex(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_FILE_NAME = regex(r"^[./~]|\.(x?html?|mdx?|txt|pdf|docx|xlsx?|pptx|epub|ipynb|json|csv)$", re.I)
_EXTENSIONS = {"image/png": (".png",), "image/jpeg": (".jpg", ".jpeg"), "image/webp": (".webp",)}


class Caller(Protocol):
    """The process that a command was typed in, as seen from the session that runs the command."""

    cwd: Path
    environment: dict[str, str]
    verbose: bool

    @property
    def session(self) -> Callable[["Policy", "Settings"], AbstractAsyncContextManager["Calls"]]: ...
    def run(self, work: Coroutine[Any, Any, T]) -> T: ...
    def read(self, path: Path) -> bytes: ...
    def save(self, path: Path, data: bytes) -> None: ...


caller = ContextVar[Caller | None]("caller", default=None)
"""None unless the command is running in a session."""


def fetcher(policy: "Policy", settings: "Settings") -> AbstractAsyncContextManager["Calls"]:
    """The command's session if it has one, or else a Fetcher that ends with the command."""
    from browserfetch.client.fetcher import Fetcher

    remote = caller.get()
    return remote.session(policy, settings) if remote else Fetcher(policy, settings)


def call(operator: tuple["Policy", "Settings"], work: Callable[["Calls"], Awaitable[T]]) -> T:
    """Runs `work` with the command's Fetcher or session."""

    async def with_fetcher() -> T:
        async with fetcher(*operator) as opened:
            return await work(opened)

    return run(with_fetcher())


def harmless(text: str) -> str:
    """Shows control codes instead of letting a terminal obey them. It keeps JSON valid too."""
    return _CONTROL.sub(lambda found: "\n" if found[0] == "\r" else f"\\u{ord(found[0]):04x}", text)


def write(text: str, output: Path | None = None) -> None:
    if output and output != Path("-"):
        return save(output, text.encode(errors="replace"))
    ending = "" if text.endswith("\n") or not text else "\n"
    print_bytes((harmless(text) + ending).encode(errors="replace"))


def remark(text: str) -> None:
    click.echo(harmless(text), err=True)


def diagnose(found: Iterable[Diagnostic]) -> None:
    for each in found:
        remark(f"{each.kind}: {each}")


def warn(warnings: Iterable[PageWarning]) -> None:
    for each in warnings:
        remark(f"warning: {each.code}: {_fitted(each.message)}")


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
        remark(f"{heading} ({total:,}):")
        for line in lines[:MAX_LISTED]:
            remark("  " + " ".join(line.split()))
        if total > MAX_LISTED:
            remark(f"  and {total - MAX_LISTED:,} more")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _fitted(message: str) -> str:
    """Advises only flags that this command has."""
    from browserfetch.agents.advice import for_command

    parameters = click.get_current_context().command.params
    return for_command(message, [each.name or "" for each in parameters])


def refuse_local_file(url: str) -> None:
    """A name such as notes.md is a host too, so a bare one must exist to count as a file."""
    name = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    if "://" in name or not name.strip():
        return
    with suppress(OSError, RuntimeError):  # Too long for a name; no such user after ~.
        path = located(Path(name).expanduser())
        if not (path.is_file() and (name != url or _FILE_NAME.search(name))):
            return
        advice = f"Read it with: browserfetch convert {shlex.quote(name)}"
        if path.suffix.lower() in (".htm", ".html"):
            advice += (
                "\nTo run its scripts or take a screenshot, serve its folder with `python -m "
                f"http.server`, and fetch localhost:8000/{quote(path.name)} "
                "--allow-private localhost"
            )
        error = InvalidUrl if name == url else PolicyDenied
        raise error(f"{name} is a local file, and only URLs are fetched. {advice}")


@contextmanager
def reporting() -> Iterator[None]:
    """Turns a failure into its message and exit status. A command takes it as a decorator."""
    try:
        yield
    except FetchError as error:
        if click.get_current_context().params.get("as_json"):
            write(json.dumps({"error": error.to_dict()}))
        else:
            remark(f"error: {error.code}: {_fitted(error.message)}")
            if isinstance(error, HttpStatus) and error.body:
                _show_error_page(error.body)
        sys.exit(error.exit_status)


def _show_error_page(body: str) -> None:
    """A local server's comes whole, so it is cut as the command asked."""
    flags = click.get_current_context().params
    start = int(float(flags.get("start_index") or 0))
    usual = len(body) if "start_index" in flags else 500
    end = start + int(float(flags.get("max_length") or usual))
    remark(body[start:end])
    if end < len(body) and "start_index" in flags:
        remark(f"There is more: add --start-index {end}")


def run(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C and SIGTERM cancel the work, which then closes the browser on its way out."""
    if remote := caller.get():
        return remote.run(work)

    async def until_signalled() -> T:
        task = asyncio.current_task()
        assert task
        with suppress(NotImplementedError):  # Windows has no SIGTERM to catch.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await work

    try:
        return asyncio.run(until_signalled())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except asyncio.CancelledError:
        sys.exit(128 + signal.SIGTERM)


def located(path: str | Path) -> Path:
    """A path that the user typed, in a form that this process can open."""
    return remote.cwd / path if (remote := caller.get()) else Path(path)


def read(path: Path) -> bytes:
    return remote.read(path) if (remote := caller.get()) else path.read_bytes()


def save(path: Path, data: bytes) -> None:
    try:
        (remote.save if (remote := caller.get()) else write_file)(path, data)
    except OSError as error:
        raise InvalidOption(f"{path} cannot be written: {error.strerror}.") from None


def save_images(path: Path, images: Iterable[Image], first: int = 0) -> list[Path]:
    """As shot.png, shot-2.png and so on, with the ending that fits each image's format."""
    paths = []
    for number, image in enumerate(images, first + 1):
        endings = _EXTENSIONS[image.media_type]
        ending = path.suffix if path.suffix.lower() in endings else endings[0]
        paths.append(path.with_name(f"{path.stem}{f'-{number}' if number > 1 else ''}{ending}"))
        save(paths[-1], image.data)
    return paths
