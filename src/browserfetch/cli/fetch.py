import json
from pathlib import Path
from typing import Any

import click

from browserfetch.cli import console, rows
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.errors import NoMatch
from browserfetch.options import FetchOptions
from browserfetch.results import Page


@click.command("fetch")
@click.argument("url")
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write here.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
@click.option("--tables", is_flag=True, help="Print the tables as JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the tables, or --extract, as CSV.")
@flags_of(FetchOptions)
@operator_flags
@console.reporting()
def command(
    url: str, output: Path | None, as_json: bool, tables: bool, as_csv: bool, **values: Any
) -> None:
    """Print a page as Markdown, text or HTML."""
    console.refuse_local_file(url)
    write_rows = rows.writer_for(values, output, tables=tables, csv=as_csv, json=as_json)
    page = console.call(operator_values(values), lambda it: it.fetch(url, **only_set(values)))
    show(page, output, as_json, write_rows, can_version=True)
    if page.age and not (as_json or values["start_index"]):
        console.remark(f"From the session's cache, {page.age:.0f} s old. --fresh reads it again.")


def show(
    page: Page,
    output: Path | None,
    as_json: bool,
    write_rows: rows.Writer | None = None,
    *,
    can_version: bool = False,
) -> None:
    try:
        text = (write_rows or (Page.model_dump_json if as_json else _text_of))(page)
    except NoMatch:
        console.warn(page.warnings)  # A login wall, say, is why the page has no rows.
        raise
    if page.images and not as_json:
        _keep_image(page, output)
    else:
        console.write(text, output)
    if page.figures and not as_json:
        _keep_figures(page, output)
    if write_rows or not as_json:
        console.diagnose(page.diagnostics)
        console.warn(page.warnings)
        if page.next_index is not None:
            onward = f" --version {page.version}" if can_version else ""
            console.remark(f"There is more: add --start-index {page.next_index}{onward}")


def _text_of(page: Page) -> str:
    if page.answer is None:
        listed = "\n".join(f"- {each}" for each in page.controls)
        return f"{page.content}\n\nControls:\n{listed}" if listed else page.content
    if page.answer.data is not None:
        return json.dumps(page.answer.data, indent=2, ensure_ascii=False)
    return "\n\n".join([page.answer.text, *(f"> {quote}" for quote in page.answer.quotes)])


def _keep_image(page: Page, output: Path | None) -> None:
    image = page.images[0]
    if output:
        console.remark(f"Saved {console.save_images(output, page.images)[0]}")
    else:
        console.remark(
            f"The URL is an image of {image.width}x{image.height}. Save it with -o FILE."
        )


def _keep_figures(page: Page, output: Path | None) -> None:
    if output is None or output == Path("-"):
        console.remark(f"Figures: {len(page.figures)}. Save them with -o FILE, or use --json.")
        return
    for path in console.save_images(output.with_name(f"{output.stem}-figure.png"), page.figures):
        console.remark(f"Saved {path}")
