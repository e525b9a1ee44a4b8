"""CSV and TSV, as spreadsheets save them. The content stays as it is, and this gives its table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from browserfetch.document.characters import visible
from browserfetch.document.model import Table
from browserfetch.errors import TooLarge

_DELIMITERS = "\t;,|"
"""By precedence. Where a comma marks the decimals, a semicolon parts the fields."""
_MEDIA_TYPE = re.compile(r"\w+/(?:x-)?(?:[ct]sv|(?:comma|tab)-separated-values)")
_FILE_NAME = re.compile(r"[^?#]*\.[ct]sv(?:[?#]|$)", re.I)
_DECLARED = re.compile(r'"?sep=([^\r\n])"?[,;]*(?:\r\n?|\n)', re.I)
_SAMPLE = 50
_MAX_TITLES = 10


def is_delimited(media_type: str, url: str) -> bool:
    is_named = media_type == "text/plain" and _FILE_NAME.match(url) is not None
    return is_named or _MEDIA_TYPE.fullmatch(media_type) is not None


def looks_delimited(start: str) -> bool:
    """Whether text with no label has the same number of fields in each line. Prose has ", "."""
    if _DECLARED.match(start):
        return True
    whole = start[: max(start.rfind("\n"), start.rfind("\r")) + 1] if start[1000:] else start
    delimiter = _delimiter(whole)
    rows = [row for row in _records(whole, delimiter) if row]
    if len(rows) < 2 or len({*map(len, rows)}) > 1 or start.lstrip()[:1] in "{[<|":
        return False
    return any(len(row) > 1 and all(map(str.strip, row[:2])) for row in rows) and (
        f"{delimiter} " not in whole.partition("\n")[0]
    )


def tables_of(text: str) -> list[Table]:
    """Lines of one cell above the header are the caption. Empty rows and columns are left out."""
    declared = _DECLARED.match(text)
    text = text[declared.end() :] if declared else text
    records = _records(text, declared[1] if declared else _delimiter(text[:50_000]))
    rows = [cells for row in records if any(cells := [visible(each).strip() for each in row])]
    if not rows:
        return []
    titles = next((at for at, row in enumerate(rows[:_MAX_TITLES]) if sum(map(bool, row)) > 1), 0)
    titles = next((at for at, row in enumerate(rows[:titles]) if not row[0]), titles)
    caption, rows = " ".join(row[0] for row in rows[:titles]), rows[titles:]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    # A short row is padded, but not without end for the sake of one very long one.
    width = max(len(rows[0]), _SAMPLE)
    header, *body = (
        [row[at] if at < len(row) else "" for at in used[: max(len(row), width)]] for row in rows
    )
    return [Table(caption=caption, header=header, rows=body)]


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
    except csv.Error:
        raise TooLarge(
            f"A field of the CSV file is over {csv.field_size_limit():,} characters, or its "
            "quotation mark is never closed. Read the content instead of its tables."
        ) from None


def _delimiter(sample: str) -> str:
    """The one that gives the most lines the same number of fields, if that is more than one."""

    def agreement(delimiter: str) -> int:
        widths = Counter(map(len, islice(_records(sample, delimiter), _SAMPLE)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    return max(_DELIMITERS, key=agreement)
