"""Writes a page's tables, or the rows of `extract`, as JSON or CSV."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from csv import QUOTE_ALL, writer
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any

from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.results import Page, Table

Writer = Callable[[Page], str]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d[\d,.]*%?", re.ASCII)


def writer_for(
    options: Mapping[str, Any], output: Path | None, *, tables: bool, csv: bool, json: bool
) -> Writer | None:
    """None unless the flags ask for rows. With --json, those of `extract` are part of the page."""
    extracts = options.get("extract") is not None
    if csv and json:
        raise InvalidOption("Give only one of --csv and --json.")
    if tables and extracts:
        raise InvalidOption("Give only one of --tables and --extract.")
    if not (tables or csv or (extracts and not json)):
        return None
    if not extracts and options.get("format") not in (None, "markdown"):
        raise InvalidOption("Tables are read from Markdown: drop --format.")
    is_csv = csv or (not json and output is not None and output.suffix.lower() == ".csv")
    return partial(_as_csv if is_csv else _as_json, tables=not extracts)


def _as_json(page: Page, *, tables: bool) -> str:
    rows = [each.model_dump() for each in _tables(page)] if tables else page.data
    return dumps(rows, indent=2, ensure_ascii=False)


def _as_csv(page: Page, *, tables: bool) -> str:
    text = io.StringIO()
    # All quoted, since some spreadsheets also split at semicolons.
    writer(text, quoting=QUOTE_ALL).writerows(map(_as_text, line) for line in _lines(page, tables))
    return text.getvalue()


def _tables(page: Page) -> list[Table]:
    if tables := page.tables:
        return tables
    raise NoMatch("The content has no table. --no-main-content or --extract may find the rows.")


def _lines(page: Page, tables: bool) -> Iterator[list[str]]:
    if tables:
        for number, table in enumerate(_tables(page)):
            yield from [[]] if number else []
            yield from [table.header, *table.rows] if table.header else table.rows
    elif page.data:
        yield list(page.data[0])
        for row in page.data:
            yield ["\n".join(v) if isinstance(v, list) else v or "" for v in row.values()]


def _as_text(cell: str) -> str:
    """A spreadsheet would run `=HYPERLINK(...)`. After an apostrophe it is only shown."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
