"""A crawl into a folder, from start to manifest: a first run, a resumed one or an update."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from os import PathLike
from pathlib import Path

import anyio.to_thread
from pydantic import ValidationError

import browserfetch
from browserfetch.crawling.crawler import Crawl, crawl
from browserfetch.crawling.files import Files, Manifest, is_plain_path, sha256_of
from browserfetch.crawling.folder import Folder
from browserfetch.crawling.memory import Memory, Record
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import key_of
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.tokens import secrets_in
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.results import Link
from browserfetch.wholeness import is_whole

CACHE = ".browserfetch-cache"

_SETTINGS = {"user_agent", "locale", "max_bytes", "model", "screening"}
"""The settings that can change what a page says."""


async def save(
    pipeline: Pipeline,
    url: str,
    folder: str | PathLike[str],
    options: CrawlOptions,
    progress: Callable[[Crawl], None] | None = None,
) -> Manifest:
    """Raises if the start page fails. `progress` is called before the first step and after each."""
    start, root = parse_typed(url), Path(folder)
    tell = progress or (lambda _: None)
    login, recipe = await anyio.to_thread.run_sync(
        _hashes, start, *_inputs(pipeline, start, options)
    )
    with closing(Folder(root, start, options, login)) as stored:
        memory = _FolderMemory(root, stored, recipe)
        async with crawl(pipeline, url, options, memory) as pages:
            stored.begin(pages)
            tell(pages)
            while step := await pages.step():
                stored.add(step, pages)
                tell(pages)
        # It reads and writes every file, which would stall the caller's other fetches.
        manifest = await anyio.to_thread.run_sync(stored.finish, pages)
        memory.keep_only([*pages.judged, *(page.url for page in manifest.pages)])
        return manifest


def _inputs(
    pipeline: Pipeline, start: Url, options: CrawlOptions
) -> tuple[list[object], list[object]]:
    """Returns what makes up the login, and then all else that makes a page of a response."""
    identity = pipeline.identity(start, reading := options.for_pages())
    actions = [each.model_dump(mode="json") for each in options.login_actions]
    login: list[object] = [identity.user, secrets_in(start), options.login_url, actions]
    return login, [
        browserfetch.__version__,
        identity.revision,
        reading.model_dump(mode="json", exclude={"timeout"}),
        pipeline.settings.model_dump(include=_SETTINGS),
    ]


def _hashes(start: Url, login: list[object], rest: list[object]) -> tuple[str, str]:
    """Hashes the login and the recipe slowly: both hold secrets, and others may read the folder."""

    def slowly(parts: list[object]) -> str:
        text = json.dumps(parts, sort_keys=True).encode()
        return hashlib.scrypt(text, salt=start.origin.encode(), n=2**14, r=8, p=1, dklen=12).hex()

    return slowly(login) if any(login) else "", slowly([*login, *rest])


class _FolderMemory(Memory):
    """The pages in an interrupted run's journal, and a file for each page that has validators.

    The files are only a cache: a page is downloaded if its record is missing, damaged, or from
    other options or another release.
    """

    resumes_from = 1.0

    def __init__(self, root: Path, folder: Folder, recipe: str) -> None:
        self._root, self._folder, self._recipe = root, folder, recipe
        self.stored, self.siblings = {key_of(url): url for url in folder.urls}, folder.siblings
        self._disk = Files(root, is_cache=True, is_private=folder.is_private)
        self._resumed: dict[str, bytes] = {}
        for step in folder.interrupted_steps():
            if step.page and is_whole(step.page):
                links = [*step.page.links, *(Link(url=url) for url in step.found)]
                record = Record(page=step.page.model_copy(update={"links": links}))
                self._resumed[step.keys[-1]] = zlib.compress(record.model_dump_json().encode(), 1)

    def recall(self, url: str) -> Record | None:
        secrets = self._folder.secrets
        if packed := self._resumed.get(key_of(url := secrets.hide(url))):
            record = secrets.restored(Record.model_validate_json(zlib.decompress(packed)))
            return record.model_copy(update={"read_at": self.resumes_from})
        with suppress(ValidationError):
            record = Record.model_validate_json(self._disk.read(_name(url)) or "")
            if record.recipe == self._recipe and not self._folder.is_touched(record.page.url):
                return secrets.restored(record)
        return None

    def remember(self, url: str, record: Record) -> None:
        secrets = self._folder.secrets
        if record.validators and is_plain_path(self._root, name := _name(secrets.hide(url))):
            record = secrets.hidden(record.model_copy(update={"recipe": self._recipe}))
            text = record.model_dump_json(exclude={"page": {"timings", "age"}})
            if self._disk.read(name) != text:
                self._disk.write(name, [text])

    def keep_only(self, urls: Iterable[str]) -> None:
        hidden = map(self._folder.secrets.hide, urls)
        wanted = {_name(url) for url in hidden}
        if is_plain_path(self._root, f"{CACHE}/any"):
            with suppress(OSError):
                for path in list((self._root / CACHE).glob("*.json")):
                    if f"{CACHE}/{path.name}" not in wanted:
                        path.unlink()
                (self._root / CACHE).rmdir()


def _name(url: str) -> str:
    return f"{CACHE}/{sha256_of(key_of(url))[:32]}.json"
