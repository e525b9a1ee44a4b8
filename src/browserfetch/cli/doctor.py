import sys
from dataclasses import asdict
from json import dumps
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import operator_flags, operator_values


@click.command("doctor")
@click.argument("url", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@operator_flags
def command(url: str | None, as_json: bool, **values: Any) -> None:
    """Check the browser, its sandbox, fonts, the guard and the model.

    With a URL, show what happens at each step of fetching it instead. No secret is shown.
    """
    from browserfetch.client.doctor import examine, trace
    from browserfetch.policy.urls import parse_typed

    with console.reporting(as_json):
        policy, settings = operator_values(values)
        work = trace(parse_typed(url), policy, settings) if url else examine(settings)
        findings = console.run(work)
    if as_json:
        console.write(dumps({"checks": [asdict(each) for each in findings]}))
    else:
        console.write("\n".join(f"{f.state:8}{f.check:11}{f.detail}" for f in findings))
    sys.exit(any(each.state == "failed" for each in findings))
