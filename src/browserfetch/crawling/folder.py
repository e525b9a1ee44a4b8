"""The folder that a crawl is saved in.

Each step goes into a journal before any file is touched, and each file appears whole or not at
all. The end writes every file again from the journal, so it can be repeated after a kill too.
Only the end replaces or removes a file, as `updates` allows.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from pydantic import BaseModel, ValidationError

from browserfetch.batching.journal import Journal, digest_of, reading, writing
from browserfetch.crawling import texts
from browserfetch.crawling.crawler import Crawl
from browserfetch.crawling.files import Files, sha256_of
from browserfetch.crawling.manifest import Failed, FileName, Manifest, Saved, read_manifest
from browserfetch.crawling.names import Names, is_plain_path
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import key_of, split
from browserfetch.crawling.steps import Step
from browserfetch.crawling.updates import is_markdown, is_worse, lives_on_in
from browserfetch.errors import InvalidOption
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.markdown.layout import front_matter
from browserfetch.results import Page

JOURNAL_FORMAT, JOURNAL_VERSION = "browserfetch-crawl-journal", 1
MANIFEST, INDEX, FULL_TEXT = "manifest.json", "llms.txt", "llms-full.txt"
CHUNKS = "chunks.jsonl"
JOURNAL = ".browserfetch-journal.jsonl"

# These may differ when a run resumes: they change no page, or they may hold a secret.
_FREE = {
    "max_pages",
    "per_host",
    "delay",
    "timeout",
    "headers",
    "cookies",
    "actions",
    "login_url",
    "login_actions",
    "chunks",
    "full_text",
}


class _Line(BaseModel):
    """Of the journal. `run` is when its run started, and `job` stands for that run's options."""

    run: str
    job: str
    file: FileName | None
    step: Step


class Folder:
    def __init__(self, root: Path, start: Url, options: CrawlOptions) -> None:
        self._root, self._start, self._options = root, split(start), options
        self._disk, self._job = Files(root), digest_of(options, _FREE)[:16]
        with reading(root):
            self._is_new = not root.exists()
        self._check_ownership()
        self._journal = Journal(root / JOURNAL, JOURNAL_FORMAT, JOURNAL_VERSION)
        try:
            self._before = self._check_ownership()  # Again, now that no other run can change it.
            self._earlier = {key_of(p.url): p for p in self._before.pages} if self._before else {}
            self._files = {key: page.file for key, page in self._earlier.items()}
            self._run = self._interrupted_run()
            self._adopt(line.step for line in self._lines() if line.run != self._run)
        except InvalidOption:
            self._journal.close()
            raise
        self._names = Names(root, self._files.values())

    @property
    def siblings(self) -> bool | None:
        """Whether earlier runs took the siblings of the start page, if there were any runs."""
        return self._before.siblings if self._before else None

    @property
    def urls(self) -> list[str]:
        return [page.url for page in self._earlier.values()]

    def is_touched(self, url: str) -> bool:
        """Whether the file of a stored page has been deleted or edited."""
        page = self._earlier.get(key_of(url))
        return bool(page and sha256_of(self._disk.read(page.file) or "") != page.sha256)

    def begin(self, crawl: Crawl) -> None:
        if self._run:
            crawl.replay(step for step, _ in self._steps())
        self._run = self._run or datetime.now(UTC).isoformat(timespec="microseconds")
        pages = list(self._earlier.values())
        unfinished = Manifest(start_url=self._start.url, started=self._run, pages=pages)
        unfinished.siblings, unfinished.chunks = crawl.took_siblings, self._writes_chunks
        unfinished.gaps = ["The crawl has not finished. Run it again to resume."]
        self._disk.write(MANIFEST, [unfinished.model_dump_json(indent=2), "\n"])

    def add(self, step: Step, crawl: Crawl) -> None:
        page, file = step.page, None
        if page:
            place = split(parse(page.url))
            file = self._files.get(place.key)
            with writing(self._root):
                if file is None or not is_plain_path(self._root, file):
                    file = self._files[place.key] = self._names.new(place, crawl.scope.folder)
        lean = step.model_dump(mode="json", exclude={"page": {"links", "timings"}})
        if page:  # One link is enough to show how the site spells an anchor after a hash route.
            lean["page"]["links"] = [dict(each) for each in page.links if "?id=" in each.url][-1:]
        self._journal.append({"run": self._run, "job": self._job, "file": file, "step": lean})
        if page and file and not os.path.lexists(self._root / file):
            self._disk.write(file, [texts.page_file(self._saved(page, file), page.content)])

    def finish(self, crawl: Crawl) -> Manifest:
        pages, files = self._gather(crawl)
        removed = self._settle_unseen(pages, crawl)
        manifest = Manifest(start_url=self._start.url, started=self._run, gaps=list(crawl.gaps))
        manifest.complete, manifest.siblings = crawl.complete, crawl.took_siblings
        manifest.duplicates, manifest.skipped = crawl.duplicates, crawl.skipped
        for each in crawl.failures:
            assert each.error
            failed = Failed(url=each.url, **dict(each.error))
            (manifest.broken_links if failed.is_gone else manifest.failures).append(failed)
        manifest.pages, manifest.removed = list(pages.values()), removed
        self._write_pages(pages, files | {key: page.file for key, page in pages.items()})
        self._disk.write(INDEX, [texts.index(manifest.pages, self._start.url)])
        if self._options.full_text:
            self._disk.write(FULL_TEXT, self._full_text(pages))
        else:
            with writing(self._root / FULL_TEXT):
                (self._root / FULL_TEXT).unlink(missing_ok=True)
        manifest.chunks = self._writes_chunks
        if manifest.chunks:
            lines = (texts.chunk_lines(page) for _, page in self._contents(pages))
            self._disk.write(CHUNKS, chain.from_iterable(lines))
        for page in manifest.removed:
            self._disk.remove_unless_edited(page.file, page.sha256)
        manifest.finished = datetime.now(UTC).isoformat(timespec="seconds")
        self._disk.write(MANIFEST, [manifest.model_dump_json(indent=2), "\n"])
        self._discard_journal()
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
        manifest = read_manifest(self._root / MANIFEST)
        if manifest and key_of(manifest.start_url).rstrip("/") != self._start.key.rstrip("/"):
            raise InvalidOption(
                f"{self._root} holds a crawl of {manifest.start_url}. Choose another folder."
            )
        for path in (self._root / name for name in (INDEX, FULL_TEXT, JOURNAL)):
            is_ours = manifest or path.name == JOURNAL
            if path.is_symlink() or (path.exists() and not is_ours):
                raise InvalidOption(f"{path} is not from a crawl. Choose another folder.")
        path = self._root / CHUNKS
        if self._options.chunks and os.path.lexists(path) and not (manifest and manifest.chunks):
            raise InvalidOption(f"{path} is not from a crawl. Move it, or choose another folder.")
        return manifest

    @property
    def _writes_chunks(self) -> bool:
        had = self._before and self._before.chunks and (self._root / CHUNKS).exists()
        return bool(self._options.chunks or had)

    def _interrupted_run(self) -> str:
        """Its id if it can go on. The files of one that cannot are still known to be ours."""
        run = ""
        for line in self._lines():
            run = line.run if line.job == self._job else ""
            if line.file and line.step.page:
                self._files[key_of(line.step.page.url)] = line.file
        ended = self._before and self._before.started == run and self._before.finished
        return "" if ended else run

    def _lines(self) -> Iterator[_Line]:
        try:
            yield from map(_Line.model_validate, self._journal.read())
        except ValidationError:
            raise InvalidOption(
                f"{self._journal.path} is damaged. Delete it to crawl from the start."
            ) from None

    def _steps(self) -> Iterator[tuple[Step, str]]:
        """Each with the file of its page, if it has one."""
        for line in self._lines():
            if line.run == self._run:
                yield line.step, self._files[key_of(line.step.page.url)] if line.step.page else ""

    def _saved(self, page: Page, file: str) -> Saved:
        place = split(parse(page.url))
        saved = Saved(url=place.url, file=file, title=page.title, version=page.version)
        saved.description, saved.markdown = page.metadata.description, is_markdown(page)
        saved.heading = page.outline[0].title if page.outline else ""
        saved.warnings = list(dict.fromkeys(each.code for each in page.warnings))
        if before := self._earlier.get(place.key):
            same = (before.version, before.title) == (page.version, page.title)
            saved.change = "unchanged" if same else "changed"
        return saved

    def _gather(self, crawl: Crawl) -> tuple[dict[str, Saved], dict[str, str]]:
        """This run's pages by key, and the files that other URLs stand for."""
        pages, files = {}, {}
        # A URL that was tried again after an interruption has two steps.
        last = {step.url: at for at, (step, _) in enumerate(self._steps())}
        for at, (step, file) in enumerate(self._steps()):
            if step.page and last[step.url] == at:
                key = key_of(step.page.url)
                pages[key] = self._saved(step.page, file)
                files[key_of(step.url)] = file
                before = self._earlier.get(key)
                if before and is_worse(step.page, before, self._stored(before)):
                    pages[key] = _keep(before, "came only in part, or as no web page", crawl)
        for url, original in crawl.duplicates.items():
            if key_of(original) in pages:
                files[key_of(url)] = pages[key_of(original)].file
        return pages, files

    def _settle_unseen(self, pages: dict[str, Saved], crawl: Crawl) -> list[Saved]:
        """Returns the earlier pages that are gone. Those that may not be are added to `pages`."""
        # A page that came in part before an interruption has a file, whatever its second try gave.
        tried = (step for step, _ in self._steps() if step.page)
        self._adopt(step for step in tried if step.page and key_of(step.page.url) not in pages)
        unseen = {key: page for key, page in self._earlier.items() if key not in pages}
        steps = {key: step for step, _ in self._steps() if (key := key_of(step.url)) in unseen}
        originals = {key_of(step.same_as) for step in steps.values()}
        read = (step.page for step, _ in self._steps() if step.page)
        pages_now = {key: page for page in read if (key := key_of(page.url)) in originals}
        removed = []
        for key, before in unseen.items():
            step, stored = steps.get(key), self._stored(before)
            instead = step and (step.page or pages_now.get(key_of(step.same_as)))
            is_gone = step and (step.kind == "broken" or step.superseded)
            if is_gone or (instead and lives_on_in(instead, before, stored)):
                removed.append(before)
            elif step and step.leads_to and stored:
                pages[key] = _keep(before, f"now gives the page at {step.leads_to}", crawl)
                if instead and not step.redirected:
                    self._distrust(instead, pages, crawl)
            elif self._disk.read(before.file) is not None:
                pages[key] = before.model_copy(update={"change": "not_checked"})
        return removed

    def _distrust(self, page: Page, pages: dict[str, Saved], crawl: Crawl) -> None:
        """Pages that differed and now all say the same are showing a notice, the first one too."""
        before = self._earlier.get(key := key_of(page.url))
        is_replaced = key in pages and pages[key].change == "changed"
        if before and is_replaced and not lives_on_in(page, before, self._stored(before)):
            pages[key] = _keep(before, "now says the same as other pages", crawl)

    def _adopt(self, steps: Iterable[Step]) -> None:
        """Takes pages that have a file and are in no manifest for earlier ones."""
        for page in (step.page for step in steps if step.page):
            if (key := key_of(page.url)) not in self._earlier:
                saved = self._saved(page, self._files[key])
                saved.sha256 = sha256_of(texts.page_file(saved, page.content))
                self._earlier[key] = saved

    def _stored(self, page: Saved) -> str:
        text = self._disk.read(page.file) or ""
        return text.removeprefix(front_matter(text))

    def _read_now(self, pages: dict[str, Saved]) -> Iterator[tuple[Saved, Page]]:
        """The pages whose file is to have this run's text."""
        for step, _ in self._steps():
            saved = pages.get(key_of(step.page.url)) if step.page else None
            # A page that was tried again after an interruption has two steps.
            is_last = step.page and saved and saved.version == step.page.version
            if step.page and saved and is_last and saved.change != "not_checked":
                yield saved, step.page

    def _write_pages(self, pages: dict[str, Saved], files: dict[str, str]) -> None:
        slugs = {saved.file: texts.slugs_of(page) for saved, page in self._read_now(pages)}
        for saved, page in self._read_now(pages):
            content = page.content
            if saved.markdown:
                content = texts.with_local_links(content, page.url, saved.file, files, slugs)
            text = texts.page_file(saved, content)
            saved.sha256 = sha256_of(text)
            if self._disk.read(saved.file) != text:
                self._disk.write(saved.file, [text])

    def _contents(self, pages: dict[str, Saved]) -> Iterator[tuple[Saved, Page]]:
        """Every page once: as it was read, or else from the file that an earlier run left."""
        left = {saved.file: saved for saved in pages.values()}
        urls = {file: saved.url for file, saved in left.items()}
        yield from (each for each in self._read_now(pages) if left.pop(each[0].file, None))
        for saved in left.values():
            yield saved, texts.page_from(self._disk.read(saved.file) or "", saved, urls)

    def _full_text(self, pages: dict[str, Saved]) -> Iterator[str]:
        yield texts.heading(list(pages.values()), self._start.url)
        yield from (texts.section(saved, page) for saved, page in self._contents(pages))

    def _discard_journal(self) -> None:
        if os.name == "nt":  # Elsewhere the lock is held until the file is gone.
            self._journal.close()
        with writing(self._journal.path):
            self._journal.path.unlink()


def _keep(before: Saved, why: str, crawl: Crawl) -> Saved:
    crawl.gaps.append(
        f"{before.url} {why}, so its old file is kept. Delete {before.file} to accept the change."
    )
    return before.model_copy(update={"change": "not_checked"})
