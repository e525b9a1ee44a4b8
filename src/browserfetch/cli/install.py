import logging

import click

from browserfetch.cli import console
from browserfetch.settings import Settings


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.remark(record.getMessage())


@click.command("install")
@click.option(
    "--system", is_flag=True, help="Take the system's package, not Playwright's download."
)
def command(system: bool) -> None:
    """Install a browser and fonts, if they are missing.

    It tries Playwright's download, then the system's package, with sudo if need be. On Debian
    without root, it unpacks that package into your home folder. It is safe to run again.
    """
    from browserfetch.browser.install.commands import logger
    from browserfetch.browser.install.steps import install

    logger.handlers, logger.propagate = [_Remarks()], False
    logger.setLevel(logging.INFO)
    with console.reporting():
        console.write(f"Ready: {install(Settings().chromium, system=system)}")
