"""A list of URLs as people save it: one on each line, or a column of a table."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from w3lib.encoding import read_bom

from browserfetch.errors import InvalidOption

MAX_LIST_BYTES = 128 * 1024 * 1024
MAX_LINE_LENGTH = 1_000_000
SAMPLE_ROWS = 50

_CHUNK_BYTES = 1024 * 1024
_DELIMITERS = "\t,;|"
_URL = re.compile(r"""[\s"'<]*(https?://|www\.)""", re.I)
_NAME = re.compile(r"(\w+[ _-])*(urls?|uris?|(hyper)?links?|href|(web ?)?sites?|address|domains?)")
_BARE_URL = re.compile(r"([\w-]+\.)+[a-z]{2,}([:/]\S*)?", re.I)
_REMARK = re.compile(r"\s#(\s.*|[^/!].*)?$")
_SECOND_URL = re.compile(r"""(\s|[,;|]["']?)https?://""", re.I)
_SPACED_URL = re.compile(r"\shttps?://|\n")
_BULLET_OR_QUOTES = re.compile(r'(?:[-*•]|\d+[.)])\s+(.*)|"(.*)"')
_OTHER_FORMAT = re.compile(r'\s*(\[\s*["{]|\{|<[?!]|<html|<urlset)')
_SWALLOWED_ROW = re.compile(r"\n(https?://[^\s,;|]*[,;\t|]|.*[,;\t|]https?://)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_ADVICE = "Put one URL on each line, or save it as CSV with a column named url."
_NOT_A_LIST = f"The list is not plain UTF-8 text or CSV. {_ADVICE}"


class _Column(NamedTuple):
    delimiter: str
    place: int
    first_row: int
    width: int


def read_list(file: IO[bytes], column: str | None = None) -> Iterator[str]:
    """The URLs in order, repeats included. `column` is the heading of a table's URL column."""
    # The start is read several times, which a pipe does not allow.
    with SpooledTemporaryFile(_CHUNK_BYTES) as copy:
        while chunk := file.read(_CHUNK_BYTES):
            copy.write(chunk)
            if copy.tell() > MAX_LIST_BYTES:
                raise InvalidOption(f"The list is larger than {MAX_LIST_BYTES:,} bytes. Split it.")
        copy.seek(0)
        with io.TextIOWrapper(copy, read_bom(copy.read(4))[0] or "utf-8", "replace") as text:
            yield from _urls(text, column)


def _urls(text: IO[str], column: str | None) -> Iterator[str]:
    if _OTHER_FORMAT.match("".join(islice(_lines(text), SAMPLE_ROWS))):
        raise InvalidOption(_NOT_A_LIST)
    try:
        table = _named_column(text, column) or _unnamed_column(text)
        urls = _cells(text, table) if table else _entries(text)
        if (first := next(urls, None)) is None:
            raise InvalidOption(f"The list holds no URL. {_ADVICE}")
        yield first
        yield from urls
    except csv.Error as error:
        raise InvalidOption(f"The list is not readable as CSV ({error}). {_ADVICE}") from None


def _lines(text: IO[str]) -> Iterator[str]:
    """From the top, less what a terminal or an editor adds."""
    text.seek(0)
    while line := text.readline(MAX_LINE_LENGTH + 1):
        if "\0" in line:
            raise InvalidOption(_NOT_A_LIST)
        if len(line) > MAX_LINE_LENGTH:
            raise InvalidOption(
                f"A line of the list is longer than {MAX_LINE_LENGTH:,} characters. {_ADVICE}"
            )
        yield _COLOUR.sub("", line).lstrip("\ufeff").rstrip("\x1a")


def _rows(text: IO[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that says something, with the number of its line."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip().strip("\ufeff\u200b") for cell in row]
        # A title may start with # too, but then other cells follow, and no space does.
        is_comment = (
            row and cells[0].startswith("#") and (not any(cells[1:]) or cells[0][1:2] == " ")
        )
        if any(cells) and not is_comment:
            yield reader.line_num, cells


def _named_column(text: IO[str], wanted: str | None) -> _Column | None:
    found = []
    for delimiter in _DELIMITERS:
        for number, (_, row) in enumerate(islice(_rows(text, delimiter), SAMPLE_ROWS)):
            if any(map(_URL.match, row)):
                break
            if places := _places(row, wanted):
                found.append((len(row), number, delimiter, places, row))
    if not found:
        if wanted:
            raise InvalidOption(f"The list has no column named {wanted!r}.")
        return None
    width, number, delimiter, places, row = max(found, key=lambda each: each[:2])
    if len(places) > 1:
        names = " and ".join(repr(row[place]) for place in places)
        raise InvalidOption(f"The columns {names} may each hold the URLs. Name one with --column.")
    return _Column(delimiter, places[0], number + 1, width)


def _places(row: list[str], wanted: str | None) -> list[int]:
    names = [cell.casefold().strip("'*: ") for cell in row]
    exact = [at for at, name in enumerate(names) if name == (wanted or "url").strip().casefold()]
    if exact or wanted:
        return exact
    likely = [at for at, name in enumerate(names) if _NAME.fullmatch(name)]
    return [at for at in likely if "url" in names[at]] or likely


def _unnamed_column(text: IO[str]) -> _Column | None:
    """A table whose heading is missing, or says nothing that we know."""
    for delimiter in _DELIMITERS:
        rows = list(islice(_rows(text, delimiter), SAMPLE_ROWS))
        data = [(at, row) for at, (_, row) in enumerate(rows) if any(map(_URL.match, row))]
        places = {at for _, row in data for at, cell in enumerate(row) if _URL.match(cell)}
        if len(places) != 1 or min(len(row) for _, row in data) < 2:
            continue
        (first, row), place = data[0], places.pop()
        while first and _BARE_URL.fullmatch("".join(rows[first - 1][1][place : place + 1])):
            first -= 1
        headed = first > 0 and len(rows[first - 1][1]) == len(row)
        if place or headed or delimiter == "\t" or not any(row[1:]):
            return _Column(delimiter, place, first, len(row))
        if len(data) > 1:
            raise InvalidOption(
                f"Line {rows[first][0]} of the list may be one URL or several columns, because of "
                f"its {delimiter!r}. Add a first line that says which: url, or url{delimiter}title."
            )
    return None


def _cells(text: IO[str], column: _Column) -> Iterator[str]:
    if column.width == 1:
        rows = islice(_rows(text, column.delimiter), column.first_row)
        yield from _entries(text, after=max((line for line, _ in rows), default=0))
        return
    rows = islice(_rows(text, column.delimiter), max(column.first_row - 1, 0), None)
    heading = next(rows)[1] if column.first_row else None
    for line, row in rows:
        if any(_SWALLOWED_ROW.search(cell) for cell in row):
            raise InvalidOption(
                f"A CSV cell that ends on line {line} of the list runs over a row with a URL. "
                "Look above it for a double quote that is not closed."
            )
        if any(row[column.width :]):
            raise InvalidOption(
                f"Line {line} of the list has more cells than the heading. "
                f"Put a cell that holds {column.delimiter!r} in double quotes."
            )
        if row != heading and (cell := "".join(row[column.place : column.place + 1])):
            yield _one_url(cell, line)


def _entries(text: IO[str], after: int = 0) -> Iterator[str]:
    """The URLs of a list that is no table."""
    for number, line in enumerate(_lines(text), 1):
        entry = _REMARK.sub("", line.strip().strip("\ufeff\u200b")).rstrip().rstrip(",;").strip()
        if wrapped := _BULLET_OR_QUOTES.fullmatch(entry):
            entry = (wrapped[1] or wrapped[2]).strip()
        if number > after and entry and not entry.startswith(("#", "```")):
            yield _one_url(entry, number)


def _one_url(entry: str, line: int) -> str:
    if "\ufffd" in entry:
        raise InvalidOption(f"Line {line} of the list is not UTF-8. Save the list as UTF-8.")
    if _SECOND_URL.search(entry.partition("?")[0]) or _SPACED_URL.search(entry):
        raise InvalidOption(f"Line {line} of the list holds more than a URL. {_ADVICE}")
    return entry
