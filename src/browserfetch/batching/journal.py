"""A file of JSON lines that only grows, so that a kill can cost no more than its last line."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

from browserfetch.errors import InvalidOption
from browserfetch.options import Options


class Journal:
    """Each line starts with its `format` and `version`. One process has the file at a time."""

    def __init__(self, path: Path, format: str, version: int) -> None:
        self.path, self._format, self._version = path, format, version
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and not path.is_file():
                raise InvalidOption(f"{path} is not an ordinary file, so a run could not resume.")
            self._file = path.open("a+b")
        try:
            _lock(self._file)
        except OSError:
            self._file.close()
            raise InvalidOption(f"Another run is writing {path}. Wait for it to end.") from None

    def read(self) -> Iterator[dict[str, Any]]:
        """Every record. A last line that was cut off is removed once all before it proved ours."""
        opening = as_line(self._format, self._version, {}).partition(b",")[0]
        self._file.seek(0)
        for number, line in enumerate(iter(self._file.readline, b""), 1):
            where = f"Line {number} of {self.path}"
            record, is_open = _parsed(line), not line.endswith(b"\n")
            if is_open and record is None and opening.startswith(line[: len(opening)]):
                self._file.truncate(self._file.tell() - len(line))
            elif line.strip() or is_open:
                record = checked(record, self._format, self._version, where)
                if is_open:  # It is whole, as an editor may save it.
                    self._write(b"\n")
                yield record

    def append(self, record: Mapping[str, Any]) -> None:
        self._write(as_line(self._format, self._version, record))

    def close(self) -> None:
        with writing(self.path):
            self._file.close()

    def _write(self, data: bytes) -> None:
        with writing(self.path):
            self._file.write(data)
            self._file.flush()


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None


def as_line(format: str, version: int, record: Mapping[str, Any]) -> bytes:
    """In ASCII, so that no reader finds a line break, and no terminal a command, in page text."""
    whole = {"format": format, "version": version, **record}
    return json.dumps(whole, separators=(",", ":")).encode() + b"\n"


def checked(record: Any, format: str, version: int, where: str) -> dict[str, Any]:
    """The record, if it is of a format and a version that this release knows."""
    ours = isinstance(record, dict) and record.get("format") == format
    if not ours or not isinstance(record.get("version"), int):
        raise InvalidOption(
            f"{where} is not in the {format} format, so it is left alone. Choose another output."
        )
    if record["version"] > version:
        raise InvalidOption(
            f"{where} has format version {record['version']}, from a later release. "
            "Upgrade browserfetch, or choose another output."
        )
    return dict(record)


def digest_of(options: Options, free: set[str]) -> str:
    """Tells whether a run may resume another. The `free` options may differ.

    Defaults are left out, so that a release with a new option still resumes an old run.
    """
    chosen = options.model_dump(mode="json", exclude=free, exclude_defaults=True)
    return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()


def sync(file: IO[Any]) -> None:
    """Before it replaces a good file. Otherwise a power cut can leave an empty one in its place."""
    file.flush()
    os.fsync(file.fileno())


def reading(path: Path) -> AbstractContextManager[None]:
    return _explained(f"{path} cannot be read")


def writing(path: Path) -> AbstractContextManager[None]:
    return _explained(f"{path} cannot be written")


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidOption(f"{what}: {error.strerror}.") from None


def _lock(file: BinaryIO) -> None:
    """The system lets go of it however the process ends."""
    if sys.platform == "win32":
        import msvcrt

        file.seek(0)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
