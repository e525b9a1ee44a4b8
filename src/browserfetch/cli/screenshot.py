from pathlib import Path
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.errors import HttpStatus
from browserfetch.options import ScreenshotOptions
from browserfetch.results import Screenshot


@click.command("screenshot")
@click.argument("url")
@click.option(
    "-o",
    "--output",
    type=Path,
    metavar="FILE",
    help="The first tile's file; the next are NAME-2.png and so on.  [default: screenshot.png]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result, images in base64.")
@flags_of(ScreenshotOptions)
@operator_flags
@console.reporting()
def command(url: str, output: Path | None, as_json: bool, **values: Any) -> None:
    """Save a page as images that a model can read, and print their names."""
    console.refuse_local_file(url)
    try:
        shot = console.call(
            operator_values(values), lambda it: it.screenshot(url, **only_set(values))
        )
    except HttpStatus as error:
        if error.screenshot:
            _show(error.screenshot, output, as_json, is_error=True)
        raise
    _show(shot, output, as_json)


def _show(shot: Screenshot, output: Path | None, as_json: bool, *, is_error: bool = False) -> None:
    first = (shot.next_tile or shot.total_tiles) - len(shot.images)
    paths = []
    if output or not as_json:
        paths = console.save_images(output or Path("screenshot.png"), shot.images, first)
    if as_json:
        console.write("" if is_error else shot.model_dump_json())
        return
    console.write("\n".join(map(str, paths)))
    console.diagnose(shot.diagnostics)
    console.warn(shot.warnings)
    if shot.next_tile is not None:
        console.remark(
            f"The page has {shot.total_tiles} tiles: add --start-tile {shot.next_tile} "
            f"--version {shot.version} for the next ones, or raise --max-tiles."
        )
