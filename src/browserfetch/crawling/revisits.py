"""What an update needs to ask "has this changed?": each page's validators, and the page itself.

A 304 brings no links and no canonical URL, so the whole page is kept and judged again as if it
had just been read. This is only a cache: a record that is missing, damaged, or from other options
or another release is ignored, and its page is downloaded.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

import browserfetch
from browserfetch.crawling.files import Files, sha256_of
from browserfetch.crawling.names import is_plain_path
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import key_of
from browserfetch.results import Page
from browserfetch.settings import Settings

FOLDER = ".browserfetch-cache"

_SETTINGS = {"user_agent", "locale", "max_bytes", "model", "screening"}
"""Those that can change what a page says."""


class Record(BaseModel):
    recipe: str
    validators: dict[str, str]
    page: Page


class Revisits:
    def __init__(self, root: Path, recipe: str, is_touched: Callable[[str], bool]) -> None:
        """`is_touched` says whether the file of the page at a URL was deleted or edited."""
        self._root, self._disk = root, Files(root, is_cache=True)
        self._recipe, self._is_touched = recipe, is_touched

    def get(self, url: str, format: str) -> Record | None:
        with suppress(ValidationError):
            record = Record.model_validate_json(self._disk.read(_name(url, format)) or "")
            if record.recipe == self._recipe and not self._is_touched(record.page.url):
                return record
        return None

    def put(self, url: str, format: str, validators: dict[str, str], page: Page) -> None:
        if is_plain_path(self._root, name := _name(url, format)):
            record = Record(recipe=self._recipe, validators=validators, page=page)
            text = record.model_dump_json(exclude={"page": {"timings", "age"}})
            if self._disk.read(name) != text:
                self._disk.write(name, [text])

    def keep_only(self, urls: Iterable[str]) -> None:
        wanted = {_name(url, format) for url in urls for format in ("markdown", "html")}
        if is_plain_path(self._root, f"{FOLDER}/any"):
            with suppress(OSError):
                for path in list((self._root / FOLDER).glob("*.json")):
                    if f"{FOLDER}/{path.name}" not in wanted:
                        path.unlink()
                (self._root / FOLDER).rmdir()


def _name(url: str, format: str) -> str:
    return f"{FOLDER}/{sha256_of(f'{format} {key_of(url)}')[:32]}.json"


def recipe_of(start: str, options: CrawlOptions, settings: Settings, login: str) -> str:
    """Stands for all that makes a page of a response. A slow hash, as headers hold secrets."""
    reading = options.for_pages().model_dump(mode="json", exclude={"timeout"})
    parts = [
        browserfetch.__version__,
        reading,
        options.login_url,
        [each.model_dump(mode="json") for each in options.login_actions],
        login,
        settings.model_dump(include=_SETTINGS),
    ]
    text = json.dumps(parts, sort_keys=True).encode()
    return hashlib.scrypt(text, salt=start.encode(), n=2**14, r=8, p=1, dklen=12).hex()
