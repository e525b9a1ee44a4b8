"""Finds the command that was typed, loads it, and writes the help. `--help` loads no command."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from browserfetch import __version__
from browserfetch.cli import SESSION_COMMANDS, run_if_in_session
from browserfetch.cli.session_client import CommandError

CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}

COMMANDS = {
    "One page": {
        "fetch": "Print a page as Markdown, or its rows as CSV.",
        "screenshot": "Save a page as images that a model can read.",
        "convert": "Print a local file (PDF, Word, HTML...) as Markdown.",
        "diff": "Show what changed in a page or a crawled site.",
    },
    "Many pages": {
        "search": "Print the passages of a site that answer a question.",
        "map": "List a site's pages.",
        "crawl": "Save a site as Markdown files, or update them.",
        "index": "Read a whole site, so that searches cover all of it.",
        "batch": "Fetch every URL in a list.",
    },
    "Logins and sessions": {
        "login": "Sign in to a site in a window, or take Chrome's login.",
        "sessions": "List or close the sessions that --session started.",
    },
    "Setting up": {
        "install": "Install a browser and fonts, if they are missing.",
        "doctor": "Check the installation.",
        "skill": "Print or install the skill for coding agents.",
        "mcp": "Serve the tools to an MCP client over stdio.",
        "serve": "Serve them over HTTP.",
    },
}
SUMMARIES = {name: text for group in COMMANDS.values() for name, text in group.items()}

_OTHER = "More options"
# By parameter name. A flag that is in no group is listed under _OTHER.
_GROUPS = {
    "Common options": (
        "output as_json session allow_private prompt section selector max_length full_page "
        "viewport keywords max_links include max_pages depth only_list chunks diff forget "
        "column retry_failed screenshot from_browser exit_code close install host port token "
        "mcp_result_bytes timeout fresh"
    ),
    "Rows of data": "as_csv tables extract",
    "What to return": (
        "format main_content exclude exclude_selector links pattern start_index start_tile "
        "max_tiles version device figures color_scheme output_schema"
    ),
    "Acting on the page": "actions controls wait_for wait_for_text diagnostics render",
    "Logins": "storage_state cookies_file cookies headers login_url login_actions",
    _OTHER: "",
    "Network": "allow_hosts deny_hosts proxy ca_bundle max_bytes",
    "Browser and model": (
        "chromium sandbox concurrency user_agent locale timezone ranker model screening"
    ),
}
_PLACES = {
    name: (heading, place)
    for heading, names in _GROUPS.items()
    for place, name in enumerate(names.split())
}
_FEW = 8
"""Up to this many flags stay in one list."""

_EXAMPLES = {
    "fetch": """
        browserfetch example.com/docs --prompt 'How are retries set?'
        browserfetch localhost:3000 --allow-private localhost --session dev --diagnostics
        browserfetch example.com/list --csv --max-pages 20 -o rows.csv
        browserfetch example.com/shop --csv \\
          --extract '{"rows": "li.item", "fields": {"name": "h2", "url": "a@href"}}'
        browserfetch example.com --action '{"type": "click", "text": "Show more"}'""",
    "screenshot": """
        browserfetch screenshot example.com --full-page -o page.png
        browserfetch screenshot localhost:3000 --allow-private localhost --session dev""",
    "search": """
        browserfetch search example.com/docs 'How are retries set?'""",
    "crawl": """
        browserfetch crawl example.com/docs -o docs
        browserfetch crawl example.com/docs --chunks > chunks.jsonl
        browserfetch crawl example.com/docs -o docs --diff
        browserfetch crawl example.com/products -o rows.csv""",
    "diff": """
        browserfetch diff saved.md example.com/pricing
        browserfetch diff staging.example.com/faq example.com/faq
        browserfetch diff docs-v1 docs-v2
        browserfetch diff docs""",
    "login": """
        browserfetch login example.com --session work
        browserfetch login example.com --from-browser -o login.json""",
}


LOG_FORMAT = "%(name)s: %(message)s"
# Any other command is the function `command` in the module that has its name.
_SHARING = {
    "search": "site.search", "map": "site.site_map", "index": "site.index",
    "install": "setup.install", "doctor": "setup.doctor", "skill": "setup.skill",
    "serve": "servers.serve", "mcp": "servers.mcp",
}  # fmt: skip


class _GroupedCommand(click.Command):
    """A copy of a command whose help has its examples, and its flags in groups."""

    def __init__(self, plain: click.Command, *, with_session: bool) -> None:
        # If it names a session, the flag is taken out before the command is parsed.
        session = click.Option(
            ["--session"], metavar="NAME", expose_value=False,
            help="Keep cookies and a warm browser for later commands with this name. "
            "BROWSERFETCH_SESSION sets it too.",
        )  # fmt: skip
        params = [*plain.params, session] if with_session else plain.params
        super().__init__(plain.name, CONTEXT_SETTINGS, plain.callback, params, plain.help)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if examples := _EXAMPLES.get(self.name or ""):
            with formatter.section("Examples"):
                formatter.write("".join(f"{line[6:]}\n" for line in examples.splitlines()[1:]))
        records = [
            (_PLACES.get(each.name or "", (_OTHER, 0)), record)
            for each in self.get_params(ctx)
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx))
        ]
        if len(records) <= _FEW:
            return super().format_options(ctx, formatter)
        records.sort(key=lambda each: each[0])
        for heading in _GROUPS:
            if rows := [record for (group, _), record in records if group == heading]:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=26)


def load_command(name: str) -> click.Command:
    module, function = _SHARING.get(name, f"{name}.command").split(".")
    plain = getattr(import_module(f"{__package__}.{module}"), function)
    return _GroupedCommand(plain, with_session=name in SESSION_COMMANDS)


def _start_quickly() -> None:
    """A run that reads one page is mostly imports. These make them cheaper."""
    gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _with_command(args: list[str]) -> list[str]:
    """Puts `fetch` before a URL. A near miss goes to click, which names the command meant."""
    if not args or args[0] in (*SUMMARIES, "-h", "--help", "--version"):
        return args
    if args[0].isalpha():
        from difflib import get_close_matches

        if get_close_matches(args[0], SUMMARIES):
            return args
    return ["fetch", *args]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        if cmd_name in ("fetch", "screenshot"):
            _start_quickly()
        return load_command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, summaries in COMMANDS.items():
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
        if args[:1] == ["--session"] and args[2:] and args[2] in SUMMARIES:
            args = [args[2], *args[:2], *args[3:]]
        args = _with_command(args)
        if (status := run_if_in_session(args)) is not None:
            ctx.exit(status)
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    subcommand_metavar="URL | COMMAND [ARGS]...",
    context_settings=CONTEXT_SETTINGS,
    epilog="`browserfetch COMMAND --help` lists a command's flags. Content goes to stdout, and "
    "warnings to stderr. Exit status: 0 done, 1 failed, 2 wrong usage, 3 refused by policy.",
)
@click.version_option(__version__, prog_name="browserfetch", message="%(prog)s %(version)s")
def main() -> None:
    """Read any web page, JavaScript or not, as Markdown or screenshots.

    `browserfetch URL` is short for `browserfetch fetch URL`.
    """
    logging.basicConfig(stream=sys.stderr, format=LOG_FORMAT, level=logging.WARNING)
