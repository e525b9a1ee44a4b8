"""One index: a SQLite file that holds what was read of one origin. It is a stored format.

Every method blocks, and is one transaction, so processes can share a file and a kill loses at most
the call under way. The journal is SQLite's default one, not WAL: it works in a read-only folder,
and SQLite stops writing to a file that another process has deleted.

Terms come from `excerpt.terms`. A change to them, or to the tables, needs a new `FORMAT`.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from browserfetch.searching.entries import from_rows
from browserfetch.searching.rows import (
    MAX_PASSAGES,
    PAGE_SHIFT,
    SECTION_SHIFT,
    Entry,
    Held,
    Known,
    Lead,
    Row,
    Target,
    Visit,
)

APPLICATION, FORMAT = 0x62667831, 2
MAX_INDEX_BYTES = 1024**3
LOCK_SECONDS = 20

_TABLES = """
CREATE TABLE sites(
    start TEXT PRIMARY KEY, url TEXT, prefix TEXT,
    listed REAL, unlisted INTEGER, finished REAL, missing INTEGER);
CREATE TABLE pages(
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, url TEXT, title TEXT, version TEXT,
    state TEXT, read_at REAL, passages INTEGER, followed INTEGER, language TEXT);
CREATE TABLE passages(
    id INTEGER PRIMARY KEY, url TEXT, headings TEXT, content TEXT, links REAL, code REAL);
CREATE VIRTUAL TABLE passage_terms USING fts5(heading, path, body, tokenize=ascii, columnsize=0);
CREATE TABLE targets(id INTEGER PRIMARY KEY, key TEXT UNIQUE, url TEXT, title TEXT);
CREATE TABLE leads(id INTEGER PRIMARY KEY, target INTEGER, terms TEXT, UNIQUE(target, terms));
CREATE VIRTUAL TABLE lead_terms USING fts5(terms, tokenize=ascii, columnsize=0, content='');
CREATE TABLE responses(name TEXT PRIMARY KEY, record BLOB);
CREATE TABLE steps(id INTEGER PRIMARY KEY, start TEXT, job TEXT, step TEXT)
"""
_UNDER = "(key >= :prefix AND key < :prefix || char(1114111) OR key = rtrim(:prefix, '/'))"


class Unusable(Exception):
    """The file is no index that this version can use. The message says why."""


class Store:
    """In memory if there is no `path`. Raises `Unusable` or `sqlite3.Error`. Thread-safe."""

    def __init__(self, path: Path | str = ":memory:", max_bytes: int = MAX_INDEX_BYTES) -> None:
        self._lock = threading.RLock()
        self._db = sqlite3.connect(
            path, LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare(max_bytes)
        except (sqlite3.Error, Unusable):
            self._db.close()
            raise

    def _prepare(self, max_bytes: int) -> None:
        if self._marks() == (0, 0, 0):
            with self.transaction(write=True):
                if self._marks() == (0, 0, 0):  # Another process may have been quicker.
                    for table in _TABLES.split(";"):
                        self._db.execute(table)
                    self._db.execute(f"PRAGMA application_id = {APPLICATION}")
                    self._db.execute(f"PRAGMA user_version = {FORMAT}")
        application, version, _ = self._marks()
        if application != APPLICATION or version < 1:
            raise Unusable("is not an index of browserfetch")
        if version > FORMAT:
            raise Unusable(f"has format {version}, from a newer browserfetch")
        self._db.execute(f"PRAGMA max_page_count = {max_bytes // self._one('PRAGMA page_size')}")
        if version == 1:
            self._migrate()

    def _migrate(self) -> None:
        """Format 1 stemmed every language as English, and had no terms for operators."""
        with self.transaction(write=True):
            if self._marks()[1] != 1:  # Another process may have been quicker.
                return
            self._db.execute("ALTER TABLE pages ADD COLUMN language TEXT DEFAULT ''")
            for page in self.pages(""):
                span = page.id << PAGE_SHIFT, (page.id + 1) << PAGE_SHIFT
                ids = self._all("SELECT id FROM passages WHERE id >= ? AND id < ?", *span)
                language, entries = from_rows(page.title, self.rows([id_ for (id_,) in ids]))
                self._replace_passages(page.id, entries)
                self._db.execute("UPDATE pages SET language = ? WHERE id = ?", (language, page.id))
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def _marks(self) -> tuple[int, ...]:
        names = ("application_id", "user_version", "schema_version")
        with self.transaction():
            return tuple(self._one(f"PRAGMA {name}") for name in names)

    def _one(self, statement: str, *values: object) -> int:
        return int(self._all(statement, *values)[0][0])

    def copy(self) -> "Store":
        """In a temporary file, which goes when it is closed."""
        other = Store("")
        try:
            with self.transaction():
                self._marks()  # Takes the lock, for which a backup would wait without end.
                self._db.backup(other._db)
        except sqlite3.Error:
            other.close()
            raise
        return other

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """Calls inside it see one state of the file."""
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield

    def _all(self, statement: str, *values: object, **named: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, named or values).fetchall()

    # Sites

    def sites(self) -> list[Known]:
        return [Known(*row) for row in self._all("SELECT * FROM sites ORDER BY start")]

    def note(self, site: Known, *changed: str) -> None:
        """Of a site that is there already, only its place and the fields in `changed` are set."""
        updates = ", ".join(f"{name} = excluded.{name}" for name in ("url", "prefix", *changed))
        self._all(
            f"INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {updates}",
            *site,
        )

    # Pages

    def pages(self, prefix: str) -> list[Held]:
        columns = ", ".join(Held._fields[:-1])
        rows = self._all(f"SELECT {columns} FROM pages WHERE {_UNDER}", prefix=prefix)
        return [Held(*row) for row in rows]

    def version(self, key: str) -> str | None:
        rows = self._all("SELECT version FROM pages WHERE key = ?", key)
        return rows[0][0] if rows else None

    def save(self, visits: Iterable[Visit]) -> int:
        """Returns how many pages that had been read are now gone."""
        with self.transaction(write=True):
            return sum(map(self._save, visits))

    def _save(self, visit: Visit) -> bool:
        self._db.execute(
            "INSERT OR IGNORE INTO pages VALUES (NULL, ?, ?, '', '', ?, ?, 0, 0, '')",
            (visit.key, visit.url, visit.state, time.time()),
        )
        ((page, state),) = self._all("SELECT id, state FROM pages WHERE key = ?", visit.key)
        if visit.leads is not None:
            self.add_leads(visit.leads)
            self._db.execute("UPDATE pages SET followed = 1 WHERE id = ?", (page,))
        if state == "read" and visit.state != "read" and not visit.is_gone:
            return False  # An error page or a spinner must not replace what was read in full.
        if len(visit.entries or ()) > MAX_PASSAGES:
            visit = visit._replace(state="in part")
        self._db.execute(
            "UPDATE pages SET url = ?, title = ?, version = ?, state = ?, read_at = ? WHERE id = ?",
            (visit.url, visit.title, visit.version, visit.state, time.time(), page),
        )
        if visit.entries is not None:
            self._replace_passages(page, visit.entries[:MAX_PASSAGES])
            self._db.execute("UPDATE pages SET language = ? WHERE id = ?", (visit.language, page))
        return state == "read" and visit.is_gone

    def _replace_passages(self, page: int, entries: list[Entry]) -> None:
        first = page << PAGE_SHIFT
        # A DELETE makes FTS5 write out what it has gathered, even if it deletes nothing.
        if self._all("SELECT 1 FROM pages WHERE id = ? AND passages", page):
            for table in ("passages", "passage_terms"):
                self._db.execute(
                    f"DELETE FROM {table} WHERE rowid >= ? AND rowid < ?",
                    (first, (page + 1) << PAGE_SHIFT),
                )
        section, passages, terms = 0, [], []
        for number, each in enumerate(entries):
            if each.opens_section or not number:
                section, headings = number, json.dumps(each.headings)
            id_ = first | section << SECTION_SHIFT | number
            passages.append((id_, each.url, headings, each.content, each.links, each.code))
            terms.append((id_, each.heading, each.path, each.body))
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", passages)
        self._db.executemany(
            "INSERT INTO passage_terms(rowid, heading, path, body) VALUES (?, ?, ?, ?)", terms
        )
        self._db.execute("UPDATE pages SET passages = ? WHERE id = ?", (len(entries), page))

    def remove(self, pages: Iterable[Held]) -> None:
        with self.transaction(write=True):
            for page in pages:
                self._replace_passages(page.id, [])
                self._db.execute("DELETE FROM pages WHERE id = ?", (page.id,))

    # Passages

    def count_passages(self) -> int:
        return self._one("SELECT coalesce(sum(passages), 0) FROM pages")

    def holding(self, phrase: str, pages: str = "", most: int = -1, column: str = "") -> list[int]:
        """The ids of passages with these terms in a row. `pages` is a JSON list, or "" for all."""
        statement = f"SELECT json_group_array(rowid) FROM (SELECT rowid {_holding(pages)} LIMIT :n)"
        query = (column and f"{column}:") + _quoted(phrase)
        return list(json.loads(self._all(statement, query=query, pages=pages, n=most)[0][0]))

    def count_holding(self, phrase: str, pages: str = "") -> int:
        rows = self._all(f"SELECT count(*) {_holding(pages)}", query=_quoted(phrase), pages=pages)
        return int(rows[0][0])

    def rows(self, ids: Collection[int]) -> list[Row]:
        statement = (
            "SELECT p.*, t.* FROM json_each(?) AS wanted CROSS JOIN passages AS p "
            "ON p.id = wanted.value CROSS JOIN passage_terms AS t ON t.rowid = p.id"
        )
        return list(map(Row._make, self._all(statement, json.dumps(list(ids)))))

    # Pages that are known of, and what links say of them

    def add_leads(self, leads: Iterable[Lead]) -> None:
        with self.transaction(write=True):
            targets: dict[tuple[str, str], int] = {}
            for lead in leads:
                if (target := targets.get((lead.key, lead.title))) is None:
                    target = targets[lead.key, lead.title] = self._target(lead)
                added = self._db.execute(
                    "INSERT OR IGNORE INTO leads VALUES (NULL, ?, ?)", (target, lead.terms)
                )
                if added.rowcount:
                    self._db.execute(
                        "INSERT INTO lead_terms(rowid, terms) VALUES (?, ?)",
                        (added.lastrowid, lead.terms),
                    )

    def _target(self, lead: Lead) -> int:
        self._db.execute(
            "INSERT INTO targets VALUES (NULL, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET title = excluded.title WHERE title = ''",
            (lead.key, lead.url, lead.title),
        )
        return self._one("SELECT id FROM targets WHERE key = ?", lead.key)

    def targets(self, prefix: str) -> list[Target]:
        """In the order in which they were found."""
        rows = self._all(f"SELECT * FROM targets WHERE {_UNDER} ORDER BY id", prefix=prefix)
        return list(map(Target._make, rows))

    def count_targets(self) -> int:
        return self._one("SELECT count(*) FROM targets")

    def leads_holding(self, term: str) -> list[tuple[int, int, int]]:
        """Each lead's id, its target's id, and the length of its terms in characters."""
        return self._all(
            "SELECT id, target, length(terms) FROM leads "
            "WHERE id IN (SELECT rowid FROM lead_terms(?))",
            _quoted(term),
        )

    # For the next crawl: what to ask "has it changed?" with, and the steps of an unfinished one

    def has_responses(self) -> bool:
        return bool(self._all("SELECT 1 FROM responses LIMIT 1"))

    def response(self, name: str) -> bytes | None:
        rows = self._all("SELECT record FROM responses WHERE name = ?", name)
        return rows[0][0] if rows else None

    def keep_response(self, name: str, record: bytes) -> None:
        self._all("REPLACE INTO responses VALUES (?, ?)", name, record)

    def steps(self, start: str, job: str) -> list[str]:
        statement = "SELECT step FROM steps WHERE start = ? AND job = ? ORDER BY id"
        return [step for (step,) in self._all(statement, start, job)]

    def add_step(self, start: str, job: str, step: str) -> None:
        self._all("INSERT INTO steps VALUES (NULL, ?, ?, ?)", start, job, step)

    def drop_steps(self, start: str) -> None:
        self._all("DELETE FROM steps WHERE start = ?", start)


def _holding(pages: str) -> str:
    among = f" WHERE rowid >> {PAGE_SHIFT} IN (SELECT value FROM json_each(:pages))"
    return "FROM passage_terms(:query)" + (among if pages else "")


def _quoted(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'
