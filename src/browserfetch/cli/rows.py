"""Writes tables, or the rows of `extract`, as JSON or CSV: those of one page, or of many."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from csv import QUOTE_ALL, writer
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any

from browserfetch.cli import console
from browserfetch.cli.console import counted, listing
from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.results import Page, Table
from browserfetch.support.patterns import regex

Writer = Callable[[Page], str]

SOURCE = "source_url"

_FORMULA = regex(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_CURRENCY = r"[$¢-¥\u20a0-\u20c0฿]"
# A sign and one number, with a currency or a unit. It can call nothing and refer to nothing.
_AMOUNT = regex(
    rf"-+|[+-]\s?(?:[A-Z]{{0,3}}{_CURRENCY}\s?|[A-Z]{{3}}\s)?"
    r"[.,]?[0-9](?:[0-9.,'’]|\s(?=[0-9]{3}))*+(?:[eE][+-]?[0-9]+)?"
    rf"(?:\s?(?:[%‰°]|{_CURRENCY}|[^\W\d_]{{1,8}}\.?)){{0,2}}"
)
_NO_TABLE = "The content has no table. --no-main-content or --extract may find the rows."


def is_csv_name(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() == ".csv"


def writer_for(
    options: Mapping[str, Any], output: Path | None, *, tables: bool, csv: bool, json: bool
) -> Writer | None:
    """None unless rows are asked for. With --json, those of `extract` are part of the page."""
    extracts, is_named = options.get("extract") is not None, is_csv_name(output)
    if csv and json:
        raise InvalidOption("Give only one of --csv and --json.")
    if is_named and (json or options.get("output_schema")):
        flag = "--json" if json else "--output-schema"
        raise InvalidOption(f"{flag} gives JSON, which {output} should not hold. Use a .json name.")
    if tables and extracts:
        raise InvalidOption("Give only one of --tables and --extract.")
    is_joined = str(options.get("max_pages") or 1) != "1"
    if not (tables or csv or (extracts and not json)):
        return partial(_as_named_csv, is_joined=is_joined) if is_named else None
    check_format(options)
    return partial(_as_csv, is_joined=is_joined) if csv or is_named else _as_json


def check_format(options: Mapping[str, Any]) -> None:
    if options.get("extract") is None and options.get("format") not in (None, "markdown"):
        raise InvalidOption("Tables are read from Markdown: drop --format.")


class Sheet:
    """The rows of several tables or pages under one header. Columns are matched by name."""

    def __init__(self) -> None:
        self.without_rows: list[str] = []
        self._rows: list[dict[str, str]] = []
        self._headers: dict[tuple[str, ...], None] = {}
        self._sources: list[str] = []

    @property
    def is_empty(self) -> bool:
        return not self._rows

    def add(self, page: Page, url: str) -> None:
        count = len(self._rows)
        for header, rows in _tables_of(page):
            names = _distinct(header or [f"column {at + 1}" for at in range(len(rows[0]))])
            self._headers[names] = None
            self._rows += (dict(zip(names, row, strict=False)) for row in rows)
        self._sources += [url] * (len(self._rows) - count)
        self.without_rows += [] if len(self._rows) > count else [url]

    def text(self, *, with_source: bool = True) -> str:
        if not self._rows:
            raise NoMatch("No page has any rows. --no-main-content or --extract may find them.")
        if len(self._headers) > 1:
            console.remark(
                f"The tables have {len(self._headers):,} different headers, so some cells are "
                "empty. --selector can pick one kind of table."
            )
        names = list(dict.fromkeys(name for header in self._headers for name in header))
        lines = [names, *([row.get(name, "") for name in names] for row in self._rows)]
        if with_source:
            sources = [_distinct([*names, SOURCE])[-1], *self._sources]
            lines = [[*line, url] for line, url in zip(lines, sources, strict=True)]
        return _csv(lines)

    def write(self, output: Path | None) -> None:
        console.write(self.text(), output)
        listing("Without rows", self.without_rows)
        pages = counted(len(set(self._sources)), "page")
        console.remark(f"{counted(len(self._rows), 'row')} from {pages}.")


def _as_json(page: Page) -> str:
    rows = page.data or [each.model_dump() for each in _tables(page)]
    return dumps(rows, indent=2, ensure_ascii=False)


def _as_named_csv(page: Page, *, is_joined: bool) -> str:
    """With only the name to go by, a file that is CSV already is saved as it is."""
    is_plain = any(kind in page.content_type for kind in ("csv", "text/plain", "ms-excel"))
    if is_plain and page.content.lstrip()[:1] not in ("{", "[") and not page.tables:
        return page.content
    return _as_csv(page, is_joined=is_joined)


def _as_csv(page: Page, *, is_joined: bool) -> str:
    if not page.data:
        _tables(page)
    if is_joined:
        sheet = Sheet()
        sheet.add(page, page.url)
        return sheet.text(with_source=False)
    parts = (_csv([header, *rows] if header else rows) for header, rows in _tables_of(page))
    return "\r\n".join(parts)


def _tables(page: Page) -> list[Table]:
    if tables := page.tables:
        return tables
    raise NoMatch(_NO_TABLE)


def _tables_of(page: Page) -> Iterator[tuple[list[str], list[list[str]]]]:
    """Each header with its rows. What `extract` found stands in for the page's tables."""
    if page.data is None:
        yield from ((each.header, each.rows) for each in page.tables if each.header or each.rows)
    elif page.data:
        cells = (row.values() for row in page.data)
        rows = [["\n".join(v) if isinstance(v, list) else v or "" for v in row] for row in cells]
        yield list(page.data[0]), rows


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(distinct)


def _csv(lines: Iterable[list[str]]) -> str:
    text = io.StringIO()
    # All quoted, since some spreadsheets also split at semicolons.
    writer(text, quoting=QUOTE_ALL).writerows(map(_as_text, line) for line in lines)
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run `=HYPERLINK(...)`. After an apostrophe it is only shown."""
    return f"'{cell}" if _FORMULA.match(cell) and not _AMOUNT.fullmatch(cell) else cell
