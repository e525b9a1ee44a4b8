"""Which URLs of a list are still to do. It is kept on disk, so a long list costs no memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from browserfetch.batching.many import shown
from browserfetch.errors import InvalidOption

State = Literal["new", "done", "partial", "failed"]


class Ledger:
    """A URL is known by its name in the output, which lacks any password."""

    def __init__(self) -> None:
        self.repeats = 0
        self._table = sqlite3.connect("")  # A private file that SQLite deletes.
        self._table.execute("CREATE TABLE urls (name TEXT UNIQUE, with_password TEXT, state TEXT)")

    def __contains__(self, name: object) -> bool:
        return bool(self._table.execute("SELECT 1 FROM urls WHERE name = ?", [name]).fetchone())

    def add(self, urls: Iterable[str]) -> None:
        insert = "INSERT OR IGNORE INTO urls VALUES (?, ?, 'new')"
        with _needing_room():
            for url in urls:
                name = shown(url)
                added = self._table.execute(insert, (name, None if name == url else url))
                self.repeats += not added.rowcount

    def mark(self, states: Iterable[tuple[str, State]]) -> None:
        """Names that are not listed are passed over."""
        with _needing_room():
            rows = ((state, name) for name, state in states)
            self._table.executemany("UPDATE urls SET state = ? WHERE name = ?", rows)

    def renew_unfinished(self) -> None:
        with _needing_room():
            self._table.execute("UPDATE urls SET state = 'new' WHERE state != 'done'")

    def count(self, state: State) -> int:
        query = "SELECT count(*) FROM urls WHERE state = ?"
        return int(self._table.execute(query, [state]).fetchone()[0])

    def names(self) -> Iterator[str]:
        """In the order of the list."""
        return (name for (name,) in self._table.execute("SELECT name FROM urls ORDER BY rowid"))

    def new_urls(self) -> Iterator[str]:
        """In the order of the list."""
        query = "SELECT coalesce(with_password, name) FROM urls WHERE state = 'new' ORDER BY rowid"
        return (url for (url,) in self._table.execute(query))

    def close(self) -> None:
        self._table.close()


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise InvalidOption(
            f"The list could not be copied to the temporary folder ({error}). "
            "Make room there, or set TMPDIR."
        ) from None
