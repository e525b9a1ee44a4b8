"""One index: a SQLite file that holds what one start URL led to. It is a stored format.

Every method blocks, and is one transaction, so processes can share a file and a kill loses at most
the call under way. The journal is SQLite's default one, not WAL: it works in a read-only folder,
and SQLite stops writing to a file that another process has deleted.

Terms come from `excerpt.terms`. A change to them, or to the tables, needs a new `FORMAT`.
"""

import json
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import starmap
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from browserfetch.crawling.memory import Record
from browserfetch.errors import InvalidOption
from browserfetch.searching.rows import (
    MAX_PASSAGES,
    PAGE_SHIFT,
    SECTION_SHIFT,
    LinkText,
    Row,
    SiteFacts,
    StoredPage,
    Target,
    Visit,
)

APPLICATION, FORMAT = 0x62667831, 2
MAX_INDEX_BYTES = 1024**3
LOCK_SECONDS = 20
OLDEST_SQLITE = (3, 35)

_TABLES = """
CREATE TABLE site(
    url TEXT, prefix TEXT, home TEXT, siblings INTEGER, exclude TEXT, excluded INTEGER, delay REAL,
    lists_due REAL, unlisted INTEGER, finished REAL, running REAL, is_migrated INTEGER);
CREATE TABLE pages(
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, url TEXT, title TEXT, state TEXT, version TEXT,
    read_at REAL, fresh_until REAL, passages INTEGER DEFAULT 0, language TEXT DEFAULT '',
    links TEXT, warnings TEXT, doubt TEXT, access TEXT);
CREATE TABLE passages(
    id INTEGER PRIMARY KEY, url TEXT, headings TEXT, content TEXT, links REAL, code REAL);
CREATE VIRTUAL TABLE passage_terms USING fts5(heading, path, body, tokenize=ascii, columnsize=0);
CREATE TABLE targets(
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, url TEXT, title TEXT, is_listed INTEGER DEFAULT 0);
CREATE TABLE link_texts(id INTEGER PRIMARY KEY, target INTEGER, terms TEXT, UNIQUE(target, terms));
CREATE VIRTUAL TABLE link_terms USING fts5(terms, tokenize=ascii, columnsize=0, content='');
CREATE TABLE records(key TEXT PRIMARY KEY, record BLOB)
"""
_UNDER = "(key >= :prefix AND key < :prefix || char(1114111) OR key = rtrim(:prefix, '/'))"
_IS_CONFIRMED = "access IN (SELECT value FROM json_each(:access))"
_PAGES = f"SELECT {', '.join(StoredPage._fields[:-1])}, {_IS_CONFIRMED} FROM pages"
_AMONG_KEYS = "key IN (SELECT value FROM json_each(?))"


class Unusable(Exception):
    """The file is no index that this version can use. The message says why."""


class Store:
    """In memory if there is no `path`. Raises `Unusable` or `sqlite3.Error`. Thread-safe."""

    def __init__(self, path: Path | str = ":memory:", max_bytes: int = MAX_INDEX_BYTES) -> None:
        _check_sqlite()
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
        if application != APPLICATION or version < FORMAT:
            raise Unusable("is not an index of browserfetch")
        if version > FORMAT:
            raise Unusable(f"has format {version}, from a newer browserfetch")
        self._db.execute(f"PRAGMA max_page_count = {max_bytes // self._one('PRAGMA page_size')}")

    def _marks(self) -> tuple[int, ...]:
        names = ("application_id", "user_version", "schema_version")
        with self.transaction():
            return tuple(self._one(f"PRAGMA {name}") for name in names)

    def _one(self, statement: str, *values: object) -> int:
        return int(self._all(statement, *values)[0][0])

    def copy(self) -> "Store":
        """Copies it into a temporary file, which goes when the copy is closed."""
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

    # The site

    def site(self) -> SiteFacts | None:
        return next(map(SiteFacts._make, self._all("SELECT * FROM site")), None)

    def note(self, site: SiteFacts) -> None:
        with self.transaction(write=True):
            self._all("DELETE FROM site")
            self._all(f"INSERT INTO site VALUES ({', '.join('?' * len(site))})", *site)

    # Pages

    def pages(self, prefix: str, access: str = "", *others: str) -> list[StoredPage]:
        marks = json.dumps([access, *others])
        rows = self._all(f"{_PAGES} WHERE {_UNDER}", prefix=prefix, access=marks)
        return list(map(StoredPage._make, rows))

    def page(self, key: str, access: str = "", *others: str) -> StoredPage | None:
        marks = json.dumps([access, *others])
        rows = self._all(f"{_PAGES} WHERE key = :key", key=key, access=marks)
        return next(map(StoredPage._make, rows), None)

    def has_version(self, version: str) -> bool:
        return bool(self._all("SELECT 1 FROM pages WHERE state = 'read' AND version = ?", version))

    def count_pages(self) -> int:
        return self._one("SELECT count(*) FROM pages WHERE state IN ('read', 'in part')")

    def save(self, visits: Iterable[Visit]) -> int:
        """Returns how many of them changed more than a time."""
        with self.transaction(write=True):
            return sum(map(self._save, visits))

    def _save(self, visit: Visit) -> bool:
        if len(visit.entries or ()) > MAX_PASSAGES:
            visit = visit._replace(state="in part")
        page = self._target(LinkText(visit.key, visit.url, "", ""))
        ids = None if visit.links is None else sorted(self.target_ids(visit.links).values())
        links = None if ids is None else json.dumps(ids, separators=(",", ":"))
        values = visit._asdict() | {"id": page, "links": links}
        names = [name for name in values if name not in ("entries", "language")]
        before = self._all("SELECT state, version, links, access FROM pages WHERE id = ?", page)
        self._db.execute(
            f"INSERT INTO pages({', '.join(names)}) VALUES (:{', :'.join(names)}) ON CONFLICT DO "
            f"UPDATE SET {', '.join(f'{name} = :{name}' for name in names)}",
            values,
        )
        if visit.entries is not None:
            self._replace_passages(page, visit.entries[:MAX_PASSAGES])
        # A map keeps no passages, but its link texts are stemmed in the page's language too.
        self._db.execute(
            "UPDATE pages SET language = ? WHERE id = ? AND (? OR NOT passages)",
            (visit.language, page, visit.entries is not None),
        )
        return bool(visit.entries) or before != [(visit.state, visit.version, links, visit.access)]

    def set_doubt(self, page: int, doubt: str, read_at: float) -> None:
        self._all("UPDATE pages SET doubt = ?, read_at = ? WHERE id = ?", doubt, read_at, page)

    def _replace_passages(self, page: int, entries: list[Row]) -> None:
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

    def remove(self, pages: Iterable[StoredPage]) -> None:
        with self.transaction(write=True):
            for page in pages:
                self._replace_passages(page.id, [])
                self._db.execute("DELETE FROM pages WHERE id = ?", (page.id,))
                self.keep_record(page.key, None)

    # Passages

    def texts(self, page: int) -> list[str]:
        statement = "SELECT content FROM passages WHERE id >= ? AND id < ?"
        rows = self._all(statement, page << PAGE_SHIFT, (page + 1) << PAGE_SHIFT)
        return [text for (text,) in rows]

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
        return list(starmap(Row.of_columns, self._all(statement, json.dumps(list(ids)))))

    # Pages that are known of, and what links say of them

    def add_link_texts(self, link_texts: Iterable[LinkText]) -> None:
        with self.transaction(write=True):
            targets: dict[tuple[str, str], int] = {}
            for text in link_texts:
                if (target := targets.get((text.key, text.title))) is None:
                    target = targets[text.key, text.title] = self._target(text)
                if not text.terms:
                    continue
                added = self._db.execute(
                    "INSERT OR IGNORE INTO link_texts VALUES (NULL, ?, ?)", (target, text.terms)
                )
                if added.rowcount:
                    self._db.execute(
                        "INSERT INTO link_terms(rowid, terms) VALUES (?, ?)",
                        (added.lastrowid, text.terms),
                    )

    def _target(self, text: LinkText) -> int:
        self._db.execute(
            "INSERT INTO targets VALUES (NULL, ?, ?, ?, 0) "
            "ON CONFLICT DO UPDATE SET title = excluded.title WHERE title = ''",
            (text.key, text.url, text.title),
        )
        return self._one("SELECT id FROM targets WHERE key = ?", text.key)

    def targets(self, prefix: str) -> list[Target]:
        """In the order in which they were found."""
        rows = self._all(f"SELECT * FROM targets WHERE {_UNDER} ORDER BY id", prefix=prefix)
        return list(map(Target._make, rows))

    def target_ids(self, keys: list[str]) -> dict[str, int]:
        return dict(self._all(f"SELECT key, id FROM targets WHERE {_AMONG_KEYS}", json.dumps(keys)))

    def set_listed(self, keys: list[str], *, only: bool) -> None:
        kept = "" if only else "is_listed OR"
        self._all(f"UPDATE targets SET is_listed = {kept} {_AMONG_KEYS}", json.dumps(keys))

    def count_targets(self) -> int:
        return self._one("SELECT count(*) FROM targets")

    def link_texts_holding(self, term: str) -> list[tuple[int, int, int]]:
        """Each link text's id, its target's id, and the length of its terms in characters."""
        return self._all(
            "SELECT id, target, length(terms) FROM link_texts "
            "WHERE id IN (SELECT rowid FROM link_terms(?))",
            _quoted(term),
        )

    # Whole pages with their validators, for the next walk

    def record(self, key: str) -> Record | None:
        statement = "SELECT record, read_at FROM records JOIN pages USING (key) WHERE key = ?"
        for packed, read_at in self._all(statement, key):
            with suppress(ValidationError, zlib.error):
                record = Record.model_validate_json(zlib.decompress(packed))
                return record.model_copy(update={"read_at": read_at})
        return None

    def keep_record(self, key: str, record: Record | None) -> None:
        if record is None:
            self._all("DELETE FROM records WHERE key = ?", key)
        else:
            packed = zlib.compress(record.model_dump_json().encode(), 1)
            self._all("REPLACE INTO records VALUES (?, ?)", key, packed)


def _check_sqlite() -> None:
    with closing(sqlite3.connect(":memory:")) as db:
        has_fts5 = db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]
    if sqlite3.sqlite_version_info < OLDEST_SQLITE or not has_fts5:
        version = ".".join(map(str, sqlite3.sqlite_version_info))
        raise InvalidOption(
            "Searching a site needs SQLite 3.35 or newer with FTS5, and this Python has "
            f"{version}{'' if has_fts5 else ' without it'}. Use a Python from uv or conda-forge."
        )


def _holding(pages: str) -> str:
    among = f" WHERE rowid >> {PAGE_SHIFT} IN (SELECT value FROM json_each(:pages))"
    return "FROM passage_terms(:query)" + (among if pages else "")


def _quoted(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'
