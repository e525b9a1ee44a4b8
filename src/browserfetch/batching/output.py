"""What a batch has still to do, and its output: a stored format, described in docs/batch.md."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from browserfetch.batching.journal import Journal, as_line, digest_of, reading, sync, writing
from browserfetch.batching.many import Outcome, shown
from browserfetch.errors import InvalidOption
from browserfetch.options import ScreenshotOptions, VisitOptions
from browserfetch.results import Page
from browserfetch.wholeness import lacks_something

FORMAT, VERSION = "browserfetch-batch", 1

# These may differ when a run resumes: they change no result, or they may hold a secret.
_FREE = {"timeout", "fresh", "headers", "cookies", "actions"}

State = Literal["new", "done", "partial", "failed"]


class Worklist:
    """The state of each URL of a list. It is kept on disk, so a long list costs no memory.

    A URL is known by its name in the output, which lacks any password.
    """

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


def job_of(options: VisitOptions) -> str:
    kind = "screenshot" if isinstance(options, ScreenshotOptions) else "fetch"
    digest = digest_of(options, _FREE)
    return kind if digest == digest_of(type(options)(), _FREE) else f"{kind}-{digest[:8]}"


def line_of(outcome: Outcome, job: str) -> bytes:
    return as_line(FORMAT, VERSION, _record(outcome, job))


def holds_batch(path: Path) -> bool:
    opening = as_line(FORMAT, VERSION, {}).partition(b",")[0]
    with path.open("rb") as file:
        return file.read(len(opening)) == opening


class Output:
    """A partial result stays until a whole one is written, so a retry never loses text."""

    def __init__(self, path: Path, job: str) -> None:
        self._job = job
        self._partial: set[str] = set()
        self._replaced: set[str] = set()
        self._journal = Journal(path, FORMAT, VERSION)

    def states(self) -> Iterator[tuple[str, State]]:
        """The URLs that have a line already."""
        for record in self._journal.read():
            if record.get("job") != self._job:
                raise InvalidOption(
                    f"{self._journal.path} was written with other options. "
                    "Resume with the same ones, or choose another output."
                )
            url, state = str(record.get("url")), _state_of(record)
            if state == "partial":
                self._partial.add(url)
            elif state == "done" and url in self._partial:  # A retry was killed.
                self._replaced.add(url)
            yield url, state

    def pages(self, urls: Iterable[str]) -> Iterator[tuple[str, Page]]:
        """The pages of those URLs that have one, in the order given. One is in memory at a time."""
        places, place = {}, 0
        with reading(self._journal.path), self._journal.path.open("rb") as file:
            for line in file:
                if line.strip() and (record := json.loads(line)).get("result"):
                    places[record["url"]] = place
                place += len(line)
            for url in filter(places.__contains__, urls):
                file.seek(places[url])
                result = Outcome.model_validate_json(file.readline()).result
                assert isinstance(result, Page)
                yield url, result

    def add(self, outcome: Outcome) -> None:
        record = _record(outcome, self._job)
        if outcome.url not in self._partial:
            self._journal.append(record)
        elif _state_of(record) == "done":
            self._journal.append(record)
            self._replaced.add(outcome.url)

    def drop_replaced(self) -> None:
        if self._replaced:
            self._drop(lambda url, state: state == "partial" and url in self._replaced)

    def close(self) -> None:
        self._journal.close()

    def delete(self) -> None:
        self.close()
        with writing(self._journal.path):
            self._journal.path.unlink()

    def drop_failures(self, worklist: Worklist) -> None:
        """Those of unlisted URLs stay, since nothing would write their lines again."""
        if worklist.count("failed"):
            self._drop(lambda url, state: state == "failed" and url in worklist)

    def _drop(self, unwanted: Callable[[str, State], bool]) -> None:
        path = self._journal.path.resolve()
        with writing(path), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            copy = Path(scratch, path.name)
            with copy.open("wb") as file:
                for record in self._journal.read():
                    if not unwanted(str(record.get("url")), _state_of(record)):
                        file.write(as_line(FORMAT, VERSION, record))
                sync(file)
            shutil.copymode(path, copy)
            self._journal.close()
            copy.replace(path)
        self._journal = Journal(path, FORMAT, VERSION)


def _state_of(record: dict[str, Any]) -> State:
    if record.get("error"):
        return "failed"
    result = record.get("result") or {}
    codes = (each.get("code") for each in result.get("warnings", []))
    return "partial" if lacks_something(codes, rendered=result.get("via") != "http") else "done"


def _record(outcome: Outcome, job: str) -> dict[str, Any]:
    return {"job": job, **outcome.model_dump(mode="json")}
