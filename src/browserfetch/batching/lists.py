"""A list of URLs as people save it: one on each line, or a column of a table.

No URL is dropped or guessed at in silence, since a wrong guess would fetch other pages and report
success. A list that can be read in two ways is refused, with the line and the cure.
"""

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

_URL = re.compile(r"""[\s"'<]*(https?://|www\.)""", re.I)
_BARE_URL = re.compile(r"([\w-]+\.)+[a-z]{2,}([:/]\S*)?", re.I)

_ADDRESS = re.compile(r"\S*\w[.:/]\S+")
_NAME = re.compile(r"(\w+[ _-])*(urls?|uris?|(hyper)?links?|href|(web ?)?sites?|address|domains?)")
_PLAIN_NAME = re.compile(r"((web ?)?page[ _-])?(urls?|uris?|(hyper)?links?|href)")
_IMAGE_NAME = re.compile(r"(?<![a-z])(image|img|picture|photo|thumb(nail)?|logo|(fav)?icon|avatar)")
_IMAGE_URL = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|ico)([?#]|$)", re.I)

_CHUNK_BYTES = 1024 * 1024
_DELIMITERS = "\t,;|"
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
    width: int
    heading_line: int
    heading: list[str]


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
    """Yields the lines from the top, without what a terminal or an editor adds to them."""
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
        if any(cells[1:]) or (any(cells) and not cells[0].startswith("#")):
            yield reader.line_num, cells


def _may_be_comment(row: list[str]) -> bool:
    """`# Links, by date` is a comment. `# of visits,url` and `# 1 tip,https://...` are not."""
    return row[0].startswith("# ")


def _named_column(text: IO[str], wanted: str | None) -> _Column | None:
    found = []
    for delimiter in _DELIMITERS:
        rows = list(islice(_rows(text, delimiter), 2 * SAMPLE_ROWS))
        for at, (line, row) in enumerate(rows[:SAMPLE_ROWS]):
            if any(map(_URL.match, row)):
                if _may_be_comment(row):
                    continue
                break
            places, below = _named_places(row, wanted), [cells for _, cells in rows[at + 1 :]]
            if places and (not _may_be_comment(row) or _heads(row, places, below)):
                found.append((len(row), line, delimiter, row, below))
    if not found:
        if wanted:
            raise InvalidOption(f"The list has no column named {wanted!r}.")
        return None
    width, line, delimiter, heading, below = max(found, key=lambda each: each[:2])
    below = [row for row in below if row != heading]
    return _Column(delimiter, _choose(heading, below, wanted), width, line, heading)


def _heads(row: list[str], places: list[int], below: list[list[str]]) -> bool:
    """Whether the next row has this one's shape, and a URL where this one names it."""
    fits = below and len(below[0]) == len(row)
    return bool(fits) and any(_is_address(below[0][place]) for place in places)


def _unnamed_column(text: IO[str]) -> _Column | None:
    """Finds the URL column of a table that has no heading, or none that names URLs."""
    for delimiter in _DELIMITERS:
        sure = (each for each in _rows(text, delimiter) if not _may_be_comment(each[1]))
        rows = list(islice(sure, SAMPLE_ROWS))
        data = [(at, row) for at, (_, row) in enumerate(rows) if any(map(_URL.match, row))]
        places = {at for _, row in data for at, cell in enumerate(row) if _URL.match(cell)}
        if not places or min(len(row) for _, row in data) < 2:
            continue
        (first, row), place = data[0], min(places)
        while first and _BARE_URL.fullmatch("".join(rows[first - 1][1][place : place + 1])):
            first -= 1
        line, heading = rows[first - 1] if first else (0, [])
        headed = len(heading) == len(row)
        if headed:
            place = _choose(heading, [cells for _, cells in rows[first:]], None)
        elif len(places) > 1:
            continue
        if place or headed or delimiter == "\t" or not any(row[1:]):
            return _Column(delimiter, place, len(row), line, heading)
        if len(data) > 1:
            raise InvalidOption(
                f"Line {rows[first][0]} of the list may be one URL or several columns, because of "
                f"its {delimiter!r}. Add a first line that says which: url, or url{delimiter}title."
            )
    return None


def _cells(text: IO[str], column: _Column) -> Iterator[str]:
    if column.width == 1:
        yield from _entries(text, after=column.heading_line)
        return
    for line, row in _rows(text, column.delimiter):
        cell = "".join(row[column.place : column.place + 1])
        is_comment = _may_be_comment(row) and not _is_address(cell)
        if line <= column.heading_line or is_comment:
            continue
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
        if cell and row != column.heading:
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


def _named_places(heading: list[str], wanted: str | None) -> list[int]:
    """The columns whose names speak of URLs. A row that has none is not the heading."""
    names = [_name(cell) for cell in heading]
    exact = [at for at, name in enumerate(names) if name == _name(wanted or "url")]
    if exact or wanted:
        return exact
    return [at for at, name in enumerate(names) if _NAME.fullmatch(name)]


def _choose(heading: list[str], rows: list[list[str]], wanted: str | None) -> int:
    """The place of the URL column. The heading is one sign, and the `rows` under it another."""
    places = _named_places(heading, wanted)
    if not wanted and "url" not in map(_name, heading):
        places = _likeliest(heading, rows, places)
    if len(places) > 1:
        names = " and ".join(repr(heading[place][:60]) for place in places[:5])
        raise InvalidOption(f"The columns {names} may each hold the URLs. Name one with --column.")
    return places[0]


def _is_address(cell: str) -> bool:
    """Whether a cell could be a URL at all, with or without its scheme."""
    return bool(_URL.match(cell) or _ADDRESS.fullmatch(cell))


def _likeliest(heading: list[str], rows: list[list[str]], named: list[int]) -> list[int]:
    cells = [[row[at] for row in rows if row[at:] and row[at]] for at in range(len(heading))]

    def may_hold_urls(at: int) -> bool:
        if at in named:  # But an `Address` may be a street, and a `Link` its text.
            return not cells[at] or any(map(_is_address, cells[at]))
        return any(
            _URL.match(cell) or ("/" in cell and _BARE_URL.fullmatch(cell)) for cell in cells[at]
        )

    def holds_images(at: int) -> bool:
        by_cells = cells[at] and all(map(_IMAGE_URL.search, cells[at]))
        return bool(by_cells or _IMAGE_NAME.search(_name(heading[at])))

    places = [at for at in range(len(heading)) if may_hold_urls(at)] or named
    places = [at for at in places if not holds_images(at)] or places
    places = [at for at in places if _PLAIN_NAME.fullmatch(_name(heading[at]))] or places
    if len(places) == 2:  # As in `Domain,Landing page`, where one only repeats the other's host.
        for host, page in (places, places[::-1]):
            if cells[host] and _are_hosts_of(cells[host], cells[page]):
                return [page]
    return places


def _are_hosts_of(hosts: list[str], urls: list[str]) -> bool:
    return len(hosts) == len(urls) and all(
        f".{url.split('://')[-1].partition('/')[0]}".casefold().endswith(f".{host}".casefold())
        for host, url in zip(hosts, urls, strict=True)
    )


def _name(cell: str) -> str:
    return cell.casefold().strip("'*:# ") or cell
