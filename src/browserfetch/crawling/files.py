"""The files under a crawl's folder, and their names.

Each file appears whole or not at all, and no link is followed. Each page gets a name that is safe
on every system, and that no other file has.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from browserfetch.batching.journal import reading, sync, writing
from browserfetch.crawling.scope import PageUrl
from browserfetch.crawling.tokens import HIDDEN

SCRATCH = ".browserfetch-partial"
MAX_PART_BYTES = 80
MAX_NAME_LENGTH = 150
"""Leaves room for the folder's own path under the 260 characters that Windows allows."""

_DEVICE = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_PAGE_ENDING = re.compile(r"\.(html?|xhtml|mdx?)$", re.I)
_SAFE_NAME = re.compile(
    r"([^\x00-\x1f./\\:][^\x00-\x1f/\\:]*/)*[^\x00-\x1f./\\:][^\x00-\x1f/\\:]*\.md"
)


def is_safe(name: str) -> bool:
    """For a name read from a manifest, which anyone may have written."""
    return bool(_SAFE_NAME.fullmatch(name))


def stem_of(place: PageUrl, folder: str) -> str:
    """Lower case throughout, so that two names differ on every file system or on none."""
    is_under = (place.path + "/").startswith(folder)
    path = place.path[len(folder) :] if is_under else place.path[1:]
    route, _, arguments = place.route.lstrip("#!/").partition("?")
    if route:
        path = re.sub(r"(^|/)index\.html?$", "", path).rstrip("/") + "/" + route
    *folders, last = path.lstrip("/").split("/")
    query = re.sub(rf"[^?& ]+={HIDDEN}\b", "", f"{place.query} {arguments}").strip("?& ")
    last = f"{_PAGE_ENDING.sub('', last) or 'index'} {query}"
    # A folder must not take the name of a page's file, or of one of the crawl's own.
    parts = [re.sub(r"\.(md|txt|jsonl?)$", r"-\1", _part(each)) for each in folders if each]
    parts.append(_part(last))
    while len("/".join(parts)) > MAX_NAME_LENGTH:
        del parts[-2]
    return "/".join(parts)


def _part(text: str) -> str:
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", unquote(text)).casefold())
    kept = (
        each if unicodedata.category(each)[0] in "LMN" or each in "._" else " " for each in text
    )
    text = "-".join("".join(kept).split()).encode()[:MAX_PART_BYTES].decode(errors="ignore")
    return _DEVICE.sub(r"\1_", text.strip(".-")) or "_"


class Names:
    def __init__(self, root: Path, taken: Iterable[str]) -> None:
        self._root, self._taken = root, set(taken)

    def new(self, place: PageUrl, folder: str) -> str:
        stem = stem_of(place, folder)
        if not is_plain_path(self._root, stem + ".md"):
            stem = stem.replace("/", "-")[-MAX_PART_BYTES // 2 :].lstrip(".-") + "_"
        digest = hashlib.sha256(place.key.encode()).hexdigest()[:8]
        endings = ("" if n == 0 else f"-{digest}" if n == 1 else f"-{digest}-{n}" for n in count())
        name = next(name for each in endings if self._is_free(name := f"{stem}{each}.md"))
        self._taken.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        return name not in self._taken and not os.path.lexists(self._root / name)


def is_plain_path(root: Path, name: str) -> bool:
    """Whether the way to the file is through real folders only, and so stays inside the root."""
    folders = [root / parent for parent in Path(name).parents[:-1]]
    return not any(each.is_symlink() or (each.exists() and not each.is_dir()) for each in folders)


class Files:
    def __init__(self, root: Path, *, is_cache: bool = False, is_private: bool = False) -> None:
        self._root, self._is_cache, self._mode = root, is_cache, 0o600 if is_private else 0o666
        self._new: set[str] = set()
        """The files that were not there before. A power cut loses nothing old with them."""

    def read(self, name: str) -> str | None:
        with reading(path := self._root / name):
            if not is_plain_path(self._root, name) or path.is_symlink() or not path.is_file():
                return None
            return path.read_bytes().decode(errors="replace")

    def write(self, name: str, pieces: Iterable[str], *, is_only_copy: bool = False) -> None:
        path, scratch = self._root / name, self._root / SCRATCH
        with writing(path):
            if not (os.path.lexists(path) or is_only_copy):
                self._new.add(name)
            scratch.unlink(missing_ok=True)
            scratch.touch(self._mode, exist_ok=False)
            with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(pieces)
                if not (self._is_cache or name in self._new):
                    sync(file)
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)

    def remove(self, name: str) -> None:
        with writing(path := self._root / name):
            path.unlink()
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (self._root / parent).rmdir()


def sha256_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
