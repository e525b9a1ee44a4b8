"""The folder of indexes: which file a caller gets, what is there, and how it stays bounded.

A file's name is a digest of its start URL and of the login, proxy and host lists that it was read
with. Its pages are those of one walk, so whoever can name the file could have taken that walk.
"""

import copy
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from browserfetch.crawling.scope import split
from browserfetch.errors import InvalidOption
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.urls import Url, parse
from browserfetch.searching import format_1
from browserfetch.searching.index import Caller, digest_of
from browserfetch.searching.options import SiteOptions
from browserfetch.searching.rows import SiteFacts
from browserfetch.searching.store import MAX_INDEX_BYTES, Store, Unusable
from browserfetch.settings import Settings

MAX_FOLDER_BYTES = 4 * MAX_INDEX_BYTES


class IndexFailed(InvalidOption):
    """An index cannot be read or written. A search goes on without it."""


class IndexFile:
    """The index of one start URL, for one caller."""

    def __init__(self, pipeline: Pipeline, start: Url, options: SiteOptions) -> None:
        policy, settings = pipeline.policy, pipeline.settings
        reading = options.for_crawl().for_pages()
        self.start, self.caller = start, Caller(pipeline, start, reading)
        proxy = settings.proxy and settings.proxy.get_secret_value()
        route = (options.ignore_robots_txt, proxy, settings.locale)
        self._folder = folder_of(settings)
        self._owner = (self.caller.user, (policy.allow_hosts, policy.deny_hosts), route)
        rules = policy.model_dump(include={"allow_private", "allow_hosts", "deny_hosts"})
        self._old_path = self._path((rules, format_1.login_of(pipeline, start, reading), *route))

    @property
    def path(self) -> Path:
        place = split(self.start)
        return self._path((place.key, place.anchor, *self._owner))

    def above(self) -> Iterator["IndexFile"]:
        """The existing indexes of the folders that the start URL is in, nearest first."""
        for address in _folders_of(self.start):
            file = copy.copy(self)
            file.start = replace(parse(address), credentials=self.start.credentials)
            if file.path.exists():
                yield file

    def open(self) -> Store:
        """Only its owner may read it, since it may hold pages from behind a login."""
        if self.path.exists():
            with suppress(OSError):  # A read-only one can still be searched.
                os.utime(self.path)
        else:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            make_room(self.path.parent)
            self.path.touch(0o600)
        store = Store(self.path)
        if self._migrate(store):
            _delete(self._old_path)
        return store

    def stand_in(self, error: IndexFailed) -> Store:
        """A store for one search. An index that only cannot be written gives all that it holds."""
        if getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
            with suppress(sqlite3.Error, Unusable), closing(Store(self.path)) as store:
                return store.copy()
        self._migrate(store := Store(""))
        return store

    def _migrate(self, store: Store) -> bool:
        """Returns whether the file of format 1 has nothing else."""
        with suppress(sqlite3.Error):  # If that file is damaged, the site is read instead.
            if store.site() is None and self._old_path.exists():
                above = [split(each).key for each in _folders_of(self.start)]
                start = split(self.start).key
                return format_1.migrate(self._old_path, store, start, above, self.caller.access)
        return False

    def _path(self, name: object) -> Path:
        return self._folder / f"{digest_of(self.start.origin)}-{digest_of(name)}.sqlite"


class Listed(NamedTuple):
    site: SiteFacts | None
    pages: int = 0
    missing: int = 0
    size: int = 0
    fault: str = ""


def folder_of(settings: Settings) -> Path:
    return (settings.cache_dir or user_cache_path("browserfetch")).expanduser() / "indexes"


def _folders_of(url: Url) -> list[str]:
    """The folders that a URL is in, nearest first. Whoever knows the URL knows these too."""
    names = split(url).path.rstrip("/").split("/")
    paths = ("/".join(names[:count]) for count in range(min(len(names), 12), 0, -1))
    return [url.origin + path + slash for path in paths for slash in ("/", "")]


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
            with translated(path):
                if (sites := format_1.sites_in(path)) is None:
                    with closing(Store(path)) as store:
                        site, pages = store.site(), store.pages("")
                    read, failed = sum(p.is_read for p in pages), sum(p.has_failed for p in pages)
                    sites = [(site, read, failed + site.unlisted)] if site else []
                yield from (Listed(*each, path.stat().st_size) for each in sites)
        except IndexFailed as error:
            yield Listed(None, fault=error.message)


def forget(settings: Settings, start: Url) -> int:
    """Deletes every index of the URL's origin, whoever made it. Returns how many there were."""
    paths = list(folder_of(settings).glob(f"{digest_of(start.origin)}-*.sqlite"))
    for path in paths:
        with translated(path):
            _delete(path)
    return len(paths)
