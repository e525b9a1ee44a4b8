"""The folder that a crawl is saved in.

Each step goes into a journal before any file is touched, and each file appears whole or not at
all. The end writes every file again from the journal, so it can be repeated after a kill too.
Only the end replaces or removes a file, as `memory` allows, and it first sets the old one aside.
All that is here has the start URL's secrets hidden.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, ValidationError

from browserfetch.batching.journal import Journal, digest_of, reading, writing
from browserfetch.crawling import files
from browserfetch.crawling.crawler import Crawl
from browserfetch.crawling.files import Failed, FileName, Files, Manifest, Names, Saved, sha256_of
from browserfetch.crawling.memory import Step, Stored, Update, is_markdown
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import key_of, split
from browserfetch.crawling.tokens import Secrets
from browserfetch.errors import InvalidOption
from browserfetch.policy.tokens import may_be_secret
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.markdown import front_matter
from browserfetch.results import Page, Passage

JOURNAL_FORMAT, JOURNAL_VERSION = "browserfetch-crawl-journal", 1
MANIFEST, INDEX, FULL_TEXT = "manifest.json", "llms.txt", "llms-full.txt"
CHUNKS = "chunks.jsonl"
JOURNAL = ".browserfetch-journal.jsonl"
PREVIOUS, KEPT_UPDATES = ".browserfetch-previous", 10

# These may differ when a run resumes: they change no page, or they may hold a secret.
_FREE = {
    "max_pages", "per_host", "delay", "timeout", "headers", "cookies", "actions", "login_url",
    "login_actions", "chunks", "full_text",
}  # fmt: skip


class _Line(BaseModel):
    """A line of the journal. `run` is when its run started, and `job` stands for its options."""

    run: str
    job: str
    file: FileName | None
    step: Step


class Folder:
    """`login` stands for this run's, and is empty for a visitor."""

    def __init__(self, root: Path, start: Url, options: CrawlOptions, login: str) -> None:
        self.secrets, self.is_private = Secrets(start), may_be_secret(start)
        self._root, self._options, self._login = root, options, login
        self._start = split(self.secrets.hide(start.href))
        self._disk = Files(root, is_private=self.is_private)
        self._job = digest_of(options, _FREE)[:16]
        with reading(root):
            self._is_new = not root.exists()
        self._check_ownership()
        self._journal = Journal(root / JOURNAL, JOURNAL_FORMAT, JOURNAL_VERSION)
        try:
            self._before = self._check_ownership()  # Again, now that no other run can change it.
            self._earlier = {key_of(p.url): p for p in self._before.pages} if self._before else {}
            self._unlisted: set[str] = set()
            """The pages that only an interrupted run has saved."""
            self._run, self._old_lines = self._read_journal()
        except InvalidOption:
            self._journal.close()
            raise
        self._files = {key: page.file for key, page in self._earlier.items()}
        self._names = Names(root, self._files.values())
        self._update = Update(len(self._earlier), login)

    @property
    def siblings(self) -> bool | None:
        return self._before.siblings if self._before else None

    @property
    def urls(self) -> list[str]:
        """Those of the stored pages, as the site knows them."""
        return [self.secrets.restore(page.url) for page in self._earlier.values()]

    def is_touched(self, url: str) -> bool:
        """Whether the file of a stored page has been deleted or edited."""
        page = self._earlier.get(key_of(url))
        return bool(page and sha256_of(self._disk.read(page.file) or "") != page.sha256)

    def interrupted_steps(self) -> Iterator[Step]:
        return (line.step for line in self._lines() if line.run == self._run)

    def begin(self, crawl: Crawl) -> None:
        crawl.resumed = len(
            {step.url for step in self.interrupted_steps() if step.kind != "failed"}
        )
        self._run = self._run or datetime.now(UTC).isoformat(timespec="microseconds")
        if self.is_private:
            self._make_private(crawl)
        unfinished = self._manifest(crawl)
        unfinished.pages = [p for key, p in self._earlier.items() if key not in self._unlisted]
        unfinished.gaps = ["The crawl has not finished. Run it again to resume."]
        self._disk.write(MANIFEST, [unfinished.model_dump_json(indent=2), "\n"])

    def add(self, step: Step, crawl: Crawl) -> None:
        step = self.secrets.hidden(step).model_copy(update={"dropped": step.dropped})
        page, file = step.page, None
        if page and crawl.visited == 1:
            self._infer_logins(page)
        for key in step.keys:
            if before := self._earlier.get(key):
                self._update.judge(key, step, self._stored(before))
        if page:
            file = self._files.get(step.keys[-1])
            with writing(self._root):
                if file is None or not files.is_plain_path(self._root, file):
                    file = self._files[step.keys[-1]] = self._new_name(page.url, crawl)
        lean = step.model_dump(mode="json", exclude={"page": {"links", "timings"}})
        if page:  # One link is enough to show how the site spells an anchor after a hash route.
            lean["page"]["links"] = [dict(each) for each in page.links if "?id=" in each.url][-1:]
        self._journal.append({"run": self._run, "job": self._job, "file": file, "step": lean})
        if page and file and not os.path.lexists(self._root / file):
            self._disk.write(file, [files.page_file(self._saved(page, file), page.content)])

    def finish(self, crawl: Crawl) -> Manifest:
        pages, targets, removed = self._settle(crawl)
        manifest = self._manifest(crawl)
        manifest.complete, manifest.gaps = crawl.complete, list(crawl.gaps)
        manifest.duplicates, manifest.skipped = crawl.duplicates, crawl.skipped
        for each in crawl.failures:
            assert each.error
            failed = Failed(url=each.url, **dict(each.error))
            (manifest.broken_links if failed.is_gone else manifest.failures).append(failed)
        self._write_pages(pages, targets | {key: page.file for key, page in pages.items()})
        manifest.pages, manifest.removed = list(pages.values()), removed
        self._disk.write(INDEX, [files.llms_txt(manifest.pages, self._start.url)])
        if self._options.full_text:
            whole = files.llms_full_txt(manifest.pages, self._contents(pages), self._start.url)
            self._disk.write(FULL_TEXT, whole)
        else:
            with writing(self._root / FULL_TEXT):
                (self._root / FULL_TEXT).unlink(missing_ok=True)
        if manifest.chunks:
            self._disk.write(CHUNKS, self._chunks(pages))
        for page in removed:  # A file that a person has changed is theirs now.
            if (text := self._disk.read(page.file)) and sha256_of(text) == page.sha256:
                self._set_aside(page.file, text)
                self._disk.remove(page.file)
        manifest.previous = self._previous if (self._root / self._previous).is_dir() else None
        manifest.finished = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = self.secrets.hidden(manifest)
        self._disk.write(MANIFEST, [manifest.model_dump_json(indent=2), "\n"])
        self._discard_journal()
        if manifest.previous:
            for old in sorted((self._root / PREVIOUS).glob("????-??-??T*"))[:-KEPT_UPDATES]:
                shutil.rmtree(old, ignore_errors=True)
        return manifest

    def close(self) -> None:
        """A run that saved nothing leaves nothing behind."""
        with suppress(OSError):
            if not self._run:
                if not (self._root / JOURNAL).stat().st_size:
                    self._discard_journal()
                if self._is_new:
                    self._root.rmdir()
        self._journal.close()

    def _check_ownership(self) -> Manifest | None:
        manifest = files.read_manifest(self._root / MANIFEST)
        manifest = manifest and self.secrets.hidden(manifest)
        if manifest and key_of(manifest.start_url).rstrip("/") != self._start.key.rstrip("/"):
            shown = Secrets(parse(manifest.start_url)).hide(manifest.start_url)
            raise InvalidOption(f"{self._root} holds a crawl of {shown}. Choose another folder.")
        for path in (self._root / name for name in (INDEX, FULL_TEXT, JOURNAL, PREVIOUS)):
            is_ours = manifest or path.name in (JOURNAL, PREVIOUS)
            if path.is_symlink() or (path.exists() and not is_ours):
                raise InvalidOption(f"{path} is not from a crawl. Choose another folder.")
        path = self._root / CHUNKS
        if self._options.chunks and os.path.lexists(path) and not (manifest and manifest.chunks):
            raise InvalidOption(f"{path} is not from a crawl. Move it, or choose another folder.")
        return manifest

    def _read_journal(self) -> tuple[str, int]:
        """Takes its pages for stored ones. Returns the run that can go on, and the lines so far."""
        run, count, before = "", 0, self._before
        login = self._login if before is None or before.login is None else before.login
        for line in self._lines():
            run, count = line.run if line.job == self._job else "", count + 1
            page, key = line.step.page, line.step.keys[-1]
            if page and line.file and key not in self._earlier:
                saved = self._saved(page, line.file)
                saved.sha256, saved.login = sha256_of(files.page_file(saved, page.content)), login
                self._earlier[key] = saved
                self._unlisted.add(key)
        ended = before and before.started == run and before.finished
        # A new login goes on where an expired one stopped. A visitor's pages are not a member's.
        return "" if ended or bool(login) != bool(self._login) else run, count

    def _lines(self, skip: int = 0) -> Iterator[_Line]:
        try:
            for record in islice(self._journal.read(), skip, None):
                line = _Line.model_validate(record)
                line.step = line.step if skip else self.secrets.hidden(line.step)
                yield line
        except ValidationError:
            raise InvalidOption(
                f"{self._journal.path} is damaged. Delete it to crawl from the start."
            ) from None

    def _pages_read(self) -> Iterator[tuple[Step, Page]]:
        """This process's pages. Those of an interrupted run have been through the walk again."""
        steps = (line.step for line in self._lines(self._old_lines))
        return ((step, step.page) for step in steps if step.page)

    def _manifest(self, crawl: Crawl) -> Manifest:
        manifest = Manifest(start_url=self._start.url, started=self._run, login=self._login)
        had_chunks = self._before and self._before.chunks and (self._root / CHUNKS).exists()
        manifest.siblings = crawl.took_siblings
        manifest.chunks = bool(self._options.chunks or had_chunks)
        return manifest

    def _new_name(self, url: str, crawl: Crawl) -> str:
        return self._names.new(split(url), self.secrets.hide(crawl.scope.folder))

    def _make_private(self, crawl: Crawl) -> None:
        """The folder may be from a release that wrote the start URL's secrets into it."""
        with writing(self._root):
            self._journal.path.chmod(0o600)
        for key, page in self._earlier.items():
            if (text := self._disk.read(old := page.file)) is None:
                continue
            # A name may also be made of an ordinary word, which the stored URL then has too.
            if self.secrets.are_in(old) and not self.secrets.are_in(page.url.casefold()):
                page.file = self._files[key] = self._new_name(page.url, crawl)
            hidden = self.secrets.hide(text)
            page.sha256 = sha256_of(hidden) if page.sha256 == sha256_of(text) else page.sha256
            if (hidden, page.file) != (text, old) or (self._root / old).stat().st_mode & 0o077:
                self._disk.write(page.file, [hidden])
            if page.file != old:
                self._disk.remove(old)

    def _infer_logins(self, start: Page) -> None:
        """An old manifest names no login. It was this run's if the start page has lost nothing."""
        before = self._earlier.get(key_of(start.url))
        if before and not self._stored(before).compared_with(start).lost:
            for page in self._earlier.values():
                page.login = self._login if page.login is None else page.login

    def _saved(self, page: Page, file: str) -> Saved:
        place = split(page.url)
        saved = Saved(url=place.url, file=file, title=page.title, version=page.version)
        saved.description, saved.markdown = page.metadata.description, is_markdown(page)
        saved.heading, saved.login = page.outline[0].title if page.outline else "", self._login
        saved.warnings = list(dict.fromkeys(each.code for each in page.warnings))
        if (before := self._earlier.get(place.key)) and place.key not in self._unlisted:
            same = (before.version, before.title) == (page.version, page.title)
            saved.change = "unchanged" if same else "changed"
        return saved

    def _stored(self, page: Saved) -> Stored:
        content = _content_of(self._disk.read(page.file)) or ""
        facts = (page.warnings, page.login, page.doubt, page.version)
        return Stored(page.title, content, *facts, has_links="](" in content)

    def _settle(self, crawl: Crawl) -> tuple[dict[str, Saved], dict[str, str], list[Saved]]:
        """Returns the pages by key, the files that other URLs stand for, and the removed pages."""
        pages, targets, removed = dict[str, Saved](), dict[str, str](), []
        for step, page in self._pages_read():
            targets[step.keys[0]] = file = self._files[step.keys[-1]]
            pages[step.keys[-1]] = self._saved(page, file)
        verdicts = self._update.verdicts()
        for key, before in self._earlier.items():
            action, why, doubt = verdicts.get(key, ("keep", "", before.doubt))
            if action == "remove" and key not in pages:
                removed.append(before)
            elif action == "keep" and self._disk.read(before.file) is not None:
                pages[key] = before.model_copy(update={"change": "not_checked", "doubt": doubt})
                if why:
                    advice = f"Delete {before.file} to accept the change."
                    crawl.gaps.append(f"{before.url} {why}, so its old file is kept. {advice}")
        for urls in crawl.duplicates.items():
            copy, original = (key_of(self.secrets.hide(url)) for url in urls)
            if original in pages:
                targets[copy] = pages[original].file
        return pages, targets, removed

    def _read_now(self, pages: dict[str, Saved]) -> Iterator[tuple[Saved, Page]]:
        """The pages whose file is to have this run's text."""
        read = ((pages[step.keys[-1]], page) for step, page in self._pages_read())
        return (each for each in read if each[0].change != "not_checked")

    def _write_pages(self, pages: dict[str, Saved], targets: dict[str, str]) -> None:
        slugs = {saved.file: files.slugs_of(page) for saved, page in self._read_now(pages)}
        for saved, page in self._read_now(pages):
            content = page.content
            if saved.markdown:
                content = files.with_local_links(content, page.url, saved.file, targets, slugs)
            text, old = files.page_file(saved, content), self._disk.read(saved.file)
            saved.sha256 = sha256_of(text)
            if old != text:
                # Nothing is lost with a file that differs only in where its links lead.
                before = self._earlier.get(key_of(saved.url))
                is_same = before and before.version == saved.version
                if old and before and not (is_same and before.sha256 == sha256_of(old)):
                    self._set_aside(saved.file, old)
                self._disk.write(saved.file, [text])

    @property
    def _previous(self) -> str:
        return f"{PREVIOUS}/{re.sub(r'[^0-9T]', '-', self._run)[:26]}"

    def _set_aside(self, file: str, text: str) -> None:
        """The ending keeps old text from tools that load every Markdown file of the folder."""
        if self._disk.read(name := f"{self._previous}/{file}.old") is None:
            self._disk.write(name, [text], is_only_copy=True)

    def _contents(self, pages: dict[str, Saved]) -> Iterator[tuple[Saved, Page]]:
        """Every page once: as it was read, or else from the file that an earlier run left."""
        urls = {saved.file: saved.url for saved in pages.values()}
        yield from self._read_now(pages)
        for saved in pages.values():
            if saved.change == "not_checked":
                yield saved, files.page_from(self._disk.read(saved.file) or "", saved, urls)

    def _chunks(self, pages: dict[str, Saved]) -> Iterator[str]:
        """A page that was not read keeps its old lines: its file lacks the site's anchors."""
        kept = {key: list[str]() for key, page in pages.items() if page.change == "not_checked"}
        for line in (self._disk.read(CHUNKS) or "").splitlines(keepends=True) if kept else ():
            with suppress(ValidationError):
                url = self.secrets.hide(Passage.model_validate_json(line).url)
                key = key_of(url) if key_of(url) in pages else key_of(url.partition("#")[0])
                kept.get(key, []).append(self.secrets.hide(line))
        for saved, page in self._contents(pages):
            yield from kept.get(key_of(saved.url)) or files.chunk_lines(page)

    def _discard_journal(self) -> None:
        if os.name == "nt":  # Elsewhere the lock is held until the file is gone.
            self._journal.close()
        with writing(self._journal.path):
            self._journal.path.unlink()


def last_changes(root: Path) -> Iterator[tuple[str, str | None, str | None]]:
    """Yields the URL, old content and new content of each page that the last run changed."""
    manifest, disk = files.read_manifest(root / MANIFEST), Files(root)
    if manifest is None:
        raise InvalidOption(f"{root} is not the folder of a crawl: it has no {MANIFEST}.")

    def old(page: Saved) -> str | None:
        return _content_of(manifest.previous and disk.read(f"{manifest.previous}/{page.file}.old"))

    for page in manifest.pages:
        if page.change in ("added", "changed"):
            yield page.url, old(page), _content_of(disk.read(page.file))
    for page in manifest.removed:
        yield page.url, old(page) or _content_of(disk.read(page.file)), None


def _content_of(text: str | None) -> str | None:
    return text and text.removeprefix(front_matter(text)).lstrip("\n")
