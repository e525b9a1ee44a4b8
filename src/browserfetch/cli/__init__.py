"""The command line. Each command is a module that loads only when it is asked for."""

import atexit
import gc
import logging
import os
import sys
from difflib import get_close_matches
from importlib import import_module

import click

from browserfetch import __version__

_COMMANDS = (
    "fetch",
    "screenshot",
    "convert",
    "search",
    "index",
    "map",
    "crawl",
    "batch",
    "mcp",
    "serve",
    "install",
    "doctor",
)


def _start_quickly() -> None:
    """A run that reads one page is mostly imports. These make them cheaper."""
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        if cmd_name in ("fetch", "screenshot"):
            _start_quickly()
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["help"]:
            args = [*args[1:2], "--help"]
        # A near miss goes to click, which names the command that was meant.
        is_ours = not args or args[0] in ("-h", "--help", "--version")
        is_ours = is_ours or (args[0].isalpha() and bool(get_close_matches(args[0], _COMMANDS)))
        return super().parse_args(ctx, args if is_ours else ["fetch", *args])


@click.group(
    cls=_Commands,
    subcommand_metavar="URL | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="browserfetch", message="%(prog)s %(version)s")
def main() -> None:
    """Read any web page, JavaScript or not, as Markdown or screenshots.

    `browserfetch URL` is short for `browserfetch fetch URL`; `browserfetch fetch --help` lists
    its options. Exit status: 0 done, 1 the fetch failed, 2 wrong usage, 3 refused by policy.
    """
    logging.basicConfig(stream=sys.stderr, format="%(name)s: %(message)s", level=logging.WARNING)
