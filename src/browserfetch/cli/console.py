"""Runs a command and writes for a terminal: content to stdout, all else to stderr."""

import asyncio
import json
import re
import signal
import sys
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from browserfetch.errors import FetchError, HttpStatus, InvalidOption
from browserfetch.results import Diagnostic, Image, PageWarning

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_EXTENSIONS = {"image/png": (".png",), "image/jpeg": (".jpg", ".jpeg"), "image/webp": (".webp",)}


def harmless(text: str) -> str:
    """Shows control codes instead of letting a terminal obey them. It keeps JSON valid too."""
    return _CONTROL.sub(lambda found: "\n" if found[0] == "\r" else f"\\u{ord(found[0]):04x}", text)


def write(text: str) -> None:
    ending = "" if text.endswith("\n") or not text else "\n"
    try:
        click.echo((harmless(text) + ending).encode(errors="replace"), nl=False)
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects.
    except OSError as error:
        raise click.ClickException(f"The output cannot be written: {error.strerror}.") from None


def remark(text: str) -> None:
    click.echo(harmless(text), err=True)


def diagnose(found: Iterable[Diagnostic]) -> None:
    for each in found:
        remark(f"{each.kind}: {each}")


def warn(warnings: Iterable[PageWarning]) -> None:
    for each in warnings:
        remark(f"warning: {each.code}: {each.message}")


@contextmanager
def reporting(as_json: bool = False) -> Iterator[None]:
    """Turns a failure into its message and exit status."""
    try:
        yield
    except FetchError as error:
        if as_json:
            write(json.dumps({"error": error.to_dict()}))
        else:
            remark(f"error: {error.code}: {error.message}")
            if isinstance(error, HttpStatus) and error.body:
                remark(error.body)
        sys.exit(error.exit_status)


def run(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C and SIGTERM cancel the work, which then closes the browser on its way out."""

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


def save(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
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
