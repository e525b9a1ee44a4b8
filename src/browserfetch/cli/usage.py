"""What `--help` shows: the commands, and each command's flags in groups, common ones first."""

import click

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


class GroupedCommand(click.Command):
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
