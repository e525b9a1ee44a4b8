"""The folder of indexes: which file a caller gets, what is there, and how it stays bounded.

A file's name is a digest of the origin and of all that decides what may be fetched from it. So a
caller with another policy or login opens another file, and never sees this one's pages.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from browserfetch.errors import InvalidOption
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url
from browserfetch.searching.options import SiteOptions
from browserfetch.searching.rows import Known
from browserfetch.searching.store import MAX_INDEX_BYTES, Store, Unusable
from browserfetch.settings import Settings

MAX_FOLDER_BYTES = 4 * MAX_INDEX_BYTES


class IndexFailed(InvalidOption):
    """An index cannot be read or written. A search goes on without it."""


class Listed(NamedTuple):
    site: Known | None
    pages: int = 0
    size: int = 0
    fault: str = ""


def folder_of(settings: Settings) -> Path:
    return (settings.cache_dir or user_cache_path("browserfetch")).expanduser() / "indexes"


def path_of(pipeline: Pipeline, start: Url, options: SiteOptions) -> Path:
    settings = pipeline.settings
    access = (
        pipeline.policy.model_dump(),
        pipeline.identity(start, options.for_crawl().for_pages()),
        options.ignore_robots_txt,
        settings.proxy and settings.proxy.get_secret_value(),
        settings.locale,
    )
    return folder_of(settings) / f"{_digest(start.origin)}-{_digest(access)}.sqlite"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


@contextmanager
def translated(path: Path) -> Iterator[None]:
    """Turns what SQLite and the disk say into advice."""
    forget = "Delete it, or run `browserfetch index --forget URL`."
    try:
        yield
    except Unusable as error:
        raise IndexFailed(f"The index {path} {error}. {forget}") from error
    except (sqlite3.DatabaseError, OSError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            advice = f"is damaged ({error}). {forget}"
        elif name == "SQLITE_FULL":
            advice = f"has filled the disk, or its limit of {MAX_INDEX_BYTES:,} bytes. {forget}"
        elif name.startswith("SQLITE_BUSY"):
            advice = "is locked by another process. Try again."
        elif name or isinstance(error, OSError):
            cause = getattr(error, "strerror", None) or error
            advice = f"cannot be written ({cause}). Set cache_dir (BROWSERFETCH_CACHE_DIR)."
        else:
            raise
        raise IndexFailed(f"The index {path} {advice}") from error


def open_store(path: Path) -> Store:
    """Only its owner may read it, since it may hold pages from behind a login."""
    if path.exists():
        with suppress(OSError):  # A read-only one can still be searched.
            os.utime(path)
    else:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        make_room(path.parent)
        path.touch(0o600)
    return Store(path)


def stand_in(path: Path, error: IndexFailed) -> Store:
    """For one search. An index that only cannot be written still gives all that it holds."""
    if getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
        with suppress(sqlite3.Error, Unusable), closing(Store(path)) as store:
            return store.copy()
    return Store()


def make_room(folder: Path, limit: int = MAX_FOLDER_BYTES - MAX_INDEX_BYTES) -> None:
    """Deletes the indexes that were used longest ago, until the rest are within `limit`."""
    files = []
    for path in folder.glob("*.sqlite"):
        with suppress(FileNotFoundError):
            files.append((path.stat().st_mtime, path.stat().st_size, path))
    for _, size, path in sorted(files, reverse=True):
        if (limit := limit - size) < 0:
            _delete(path)


def _delete(path: Path) -> None:
    for each in (path, path.with_name(f"{path.name}-journal")):
        each.unlink(missing_ok=True)


def listing(settings: Settings) -> Iterator[Listed]:
    for path in sorted(folder_of(settings).glob("*.sqlite")):
        try:
            with translated(path), closing(Store(path)) as store:
                for site in store.sites():
                    pages = sum(page.is_read for page in store.pages(site.prefix))
                    yield Listed(site, pages, path.stat().st_size)
        except IndexFailed as error:
            yield Listed(None, fault=error.message)


def forget(settings: Settings, start: Url) -> int:
    """Deletes every index of the URL's origin, whoever made it. Returns how many there were."""
    paths = list(folder_of(settings).glob(f"{_digest(start.origin)}-*.sqlite"))
    for path in paths:
        with translated(path):
            _delete(path)
    return len(paths)
