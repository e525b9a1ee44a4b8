"""The files under a crawl's folder. Each appears whole or not at all, and no link is followed."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from browserfetch.batching.journal import reading, sync, writing
from browserfetch.crawling.names import is_plain_path

SCRATCH = ".browserfetch-partial"


class Files:
    def __init__(self, root: Path, *, is_cache: bool = False) -> None:
        self._root, self._is_cache = root, is_cache
        self._new: set[str] = set()
        """The files that were not there before. A power cut loses nothing old with them."""

    def read(self, name: str) -> str | None:
        with reading(path := self._root / name):
            if not is_plain_path(self._root, name) or path.is_symlink() or not path.is_file():
                return None
            return path.read_bytes().decode(errors="replace")

    def write(self, name: str, pieces: Iterable[str]) -> None:
        path, scratch = self._root / name, self._root / SCRATCH
        with writing(path):
            if not os.path.lexists(path):
                self._new.add(name)
            scratch.unlink(missing_ok=True)
            with scratch.open("x", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(pieces)
                if not (self._is_cache or name in self._new):
                    sync(file)
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)

    def remove_unless_edited(self, name: str, sha256: str) -> None:
        """A file that a person has changed is theirs now."""
        if (text := self.read(name)) is not None and sha256_of(text) == sha256:
            with writing(path := self._root / name):
                path.unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self._root / parent).rmdir()


def sha256_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
