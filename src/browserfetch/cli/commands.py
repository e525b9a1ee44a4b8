"""Finds the command that was typed, and loads it. `--help` loads no command."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from browserfetch import __version__
from browserfetch.cli import SESSION_COMMANDS, run_if_in_session, usage
from browserfetch.cli.session_client import CommandError

LOG_FORMAT = "%(name)s: %(message)s"
# Any other command is the function `command` in the module that has its name.
_SHARING = {
    "search": "site.search", "map": "site.site_map", "index": "site.index",
    "install": "setup.install", "doctor": "setup.doctor", "skill": "setup.skill",
    "serve": "servers.serve", "mcp": "servers.mcp",
}  # fmt: skip


def load_command(name: str) -> click.Command:
    module, function = _SHARING.get(name, f"{name}.command").split(".")
    plain = getattr(import_module(f"{__package__}.{module}"), function)
    return usage.GroupedCommand(plain, with_session=name in SESSION_COMMANDS)


def _start_quickly() -> None:
    """A run that reads one page is mostly imports. These make them cheaper."""
    gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _with_command(args: list[str]) -> list[str]:
    """Puts `fetch` before a URL. A near miss goes to click, which names the command meant."""
    if not args or args[0] in (*usage.SUMMARIES, "-h", "--help", "--version"):
        return args
    if args[0].isalpha():
        from difflib import get_close_matches

        if get_close_matches(args[0], usage.SUMMARIES):
            return args
    return ["fetch", *args]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(usage.SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in usage.SUMMARIES:
            return None
        if cmd_name in ("fetch", "screenshot"):
            _start_quickly()
        return load_command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, summaries in usage.COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:10}", text) for name, text in summaries.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CommandError as error:
            ctx.exit(error.show())

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["help"]:
            args = [*args[1:2], "--help"]
        if args[:1] == ["--session"] and args[2:] and args[2] in usage.SUMMARIES:
            args = [args[2], *args[:2], *args[3:]]
        args = _with_command(args)
        if (status := run_if_in_session(args)) is not None:
            ctx.exit(status)
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    subcommand_metavar="URL | COMMAND [ARGS]...",
    context_settings=usage.CONTEXT_SETTINGS,
    epilog="`browserfetch COMMAND --help` lists a command's flags. Content goes to stdout, and "
    "warnings to stderr. Exit status: 0 done, 1 failed, 2 wrong usage, 3 refused by policy.",
)
@click.version_option(__version__, prog_name="browserfetch", message="%(prog)s %(version)s")
def main() -> None:
    """Read any web page, JavaScript or not, as Markdown or screenshots.

    `browserfetch URL` is short for `browserfetch fetch URL`.
    """
    logging.basicConfig(stream=sys.stderr, format=LOG_FORMAT, level=logging.WARNING)
