from pathlib import Path
from typing import Any, BinaryIO

import click

from browserfetch.cli import console, rows
from browserfetch.cli.fetch import show
from browserfetch.cli.flags import flags_of, only_set
from browserfetch.client.shortcuts import convert
from browserfetch.options import CONVERT_OPTIONS, FetchOptions
from browserfetch.readers.office import kinds
from browserfetch.settings import Settings

# Where the bytes alone would not tell: these look like plain text, and so may a damaged file.
_BY_ENDING = {
    ".md": "text/markdown",
    ".mdx": "text/markdown",
    ".markdown": "text/markdown",
    ".htm": "text/html",
    ".html": "text/html",
    ".xhtml": "application/xhtml+xml",
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".txt": "text/plain",
    ".docx": kinds.DOCX,
    ".xlsx": kinds.XLSX,
    ".pptx": kinds.PPTX,
    ".epub": kinds.EPUB,
    ".ipynb": kinds.NOTEBOOK,
}


@click.command("convert")
@click.argument("file", type=click.File("rb"))
@click.option("--media-type", metavar="TYPE", help="Such as text/markdown; by default it is found.")
@click.option("--url", metavar="URL", help="Where the file came from, to make its links absolute.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
@click.option("--tables", is_flag=True, help="Print the tables as JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the tables as CSV.")
@flags_of(FetchOptions, CONVERT_OPTIONS)
@flags_of(Settings, ["max_bytes"])
@console.reporting()
def command(
    file: BinaryIO,
    media_type: str | None,
    url: str | None,
    output: Path | None,
    as_json: bool,
    tables: bool,
    as_csv: bool,
    max_bytes: str | None,
    **values: Any,
) -> None:
    """Print a file of yours, or stdin for -, as a fetch would."""
    media_type = media_type or _BY_ENDING.get(Path(getattr(file, "name", "")).suffix.lower())
    write_rows = rows.writer_for(values, output, tables=tables, csv=as_csv, json=as_json)
    settings = Settings(**only_set({"max_bytes": max_bytes}))
    data = file.read(settings.max_bytes + 1)
    page = convert(data, media_type, url, settings=settings, **only_set(values))
    show(page, output, as_json, write_rows)
