import os
from importlib.resources import files
from pathlib import Path

import click

from browserfetch.cli.session_client import print_bytes
from browserfetch.support.files import write_file


@click.command("skill")
@click.option("--install", is_flag=True, help="Write it where coding agents look for skills.")
@click.option("--project", is_flag=True, help="With --install: in this folder, not your home.")
def command(install: bool, project: bool) -> None:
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
