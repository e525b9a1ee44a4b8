import sys
from dataclasses import asdict
from json import dumps
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import operator_flags, operator_values


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@operator_flags
def command(as_json: bool, **values: Any) -> None:
    """Check the browser, its sandbox, fonts, the guard and the model."""
    from browserfetch.client.doctor import examine

    with console.reporting(as_json):
        findings = console.run(examine(operator_values(values)[1]))
    if as_json:
        console.write(dumps({"checks": [asdict(each) for each in findings]}))
    else:
        console.write("\n".join(f"{f.state:8}{f.check:9}{f.detail}" for f in findings))
    sys.exit(any(each.state == "failed" for each in findings))
