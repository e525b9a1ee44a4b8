"""`install`, `doctor` and `skill`."""

import json
import logging
import os
import sys
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import operator_flags, operator_values
from browserfetch.cli.session_client import print_bytes
from browserfetch.settings import Settings
from browserfetch.support.files import write_file


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.remark(record.getMessage())


@click.command("install")
@click.option(
    "--system", is_flag=True, help="Take the system's package, not Playwright's download."
)
@console.reporting()
def install(system: bool) -> None:
    """Install a browser and fonts, if they are missing.

    It tries Playwright's download, then the system's package, with sudo if need be. On Debian
    without root, it unpacks that package into your home folder. It is safe to run again.
    """
    from browserfetch.browser.install import install as get_browser
    from browserfetch.browser.install import logger

    logger.handlers, logger.propagate = [_Remarks()], False
    logger.setLevel(logging.INFO)
    console.write(f"Ready: {get_browser(Settings().chromium, system=system)}")


@click.command("doctor")
@click.argument("url", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@operator_flags
@console.reporting()
def doctor(url: str | None, as_json: bool, **values: Any) -> None:
    """Check the browser, its sandbox, fonts, the guard and the model.

    With a URL, show what happens at each step of fetching it instead. No secret is shown.
    """
    from browserfetch.client.doctor import examine, trace
    from browserfetch.policy.urls import parse_typed

    policy, settings = operator_values(values)
    work = trace(parse_typed(url), policy, settings) if url else examine(settings)
    findings = console.run(work)
    if as_json:
        console.write(json.dumps({"checks": [asdict(each) for each in findings]}))
    else:
        console.write("\n".join(f"{f.state:8}{f.check:11}{f.detail}" for f in findings))
    sys.exit(any(each.state == "failed" for each in findings))


@click.command("skill")
@click.option("--install", is_flag=True, help="Write it where coding agents look for skills.")
@click.option("--project", is_flag=True, help="With --install: in this folder, not your home.")
def skill(install: bool, project: bool) -> None:
    """Print the skill (SKILL.md) that teaches a coding agent these commands.

    --install writes it under ~/.claude/skills for Claude Code, and under ~/.agents/skills for
    Codex, Cursor, Copilot and Gemini CLI. Run it again after an upgrade.
    """
    text = (files(__package__) / "SKILL.md").read_bytes()
    if not (install or project):
        print_bytes(text)
        return
    root = Path() if project else Path.home()
    claude = (not project and os.environ.get("CLAUDE_CONFIG_DIR")) or root / ".claude"
    for agent in (Path(claude), root / ".agents"):
        path = agent / "skills/browserfetch/SKILL.md"
        try:
            if path.exists() and path.read_bytes() != text:
                # It may hold the user's own edits.
                write_file(backup := path.with_name("SKILL.md.old"), path.read_bytes())
                click.echo(f"The skill that was there is kept as {backup}.", err=True)
            write_file(path, text)
        except OSError as error:
            raise click.ClickException(f"{path} cannot be written: {error.strerror}.") from None
        click.echo(path)
