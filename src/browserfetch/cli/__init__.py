"""The command line. Each command is a module that loads only when it is asked for.

This module must stay quick to import: `--help` and a command in a session load nothing else.
"""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module

import click

from browserfetch import __version__
from browserfetch.cli import usage

LOG_FORMAT = "%(name)s: %(message)s"
SESSION_COMMANDS = ("fetch", "screenshot", "search", "map", "diff")

# The word after one of these is free text, even if it is "--session".
_TEXT_FLAGS = ("--pattern", "--prompt", "--section", "--wait-for-text", "--keywords")


def load_command(name: str) -> click.Command:
    return usage.GroupedCommand(
        import_module(f"{__name__}.{name}").command, with_session=name in SESSION_COMMANDS
    )


def _start_quickly() -> None:
    """A run that reads one page is mostly imports. These make them cheaper."""
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _take_session(args: list[str]) -> tuple[str | None, list[str]]:
    """Returns the value of --session and the other arguments, without loading the command."""
    name, rest, words = None, list[str](), iter(args)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif rest[-1:] and rest[-1] in _TEXT_FLAGS:
            rest.append(word)
        elif word.startswith("--session="):
            name = word.partition("=")[2]
        elif word != "--session":
            rest.append(word)
        elif (name := next(words, None)) is None:
            raise click.UsageError("--session needs a name, such as: --session work")
    return name, rest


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

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["help"]:
            args = [*args[1:2], "--help"]
        if args[:1] == ["--session"] and args[2:] and args[2] in usage.SUMMARIES:
            args = [args[2], *args[:2], *args[3:]]
        args = _with_command(args)
        if args and args[0] in SESSION_COMMANDS:
            name, args = _take_session(args)
            name = os.environ.get("BROWSERFETCH_SESSION") if name is None else name
            if name and not {"-h", "--help"} & set(args):
                from browserfetch.cli.session_client import run_in_session

                ctx.exit(run_in_session(name, args))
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
