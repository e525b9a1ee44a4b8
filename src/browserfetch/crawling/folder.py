"""The folder that a crawl is saved in.

Each step goes into a journal before any file is touched, and each file appears whole or not at
all. The end writes every file again from the journal, so it can be repeated after a kill too.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from browserfetch.batching.journal import Journal, writing
from browserfetch.crawling import texts
from browserfetch.crawling.crawler import Crawl
from browserfetch.crawling.manifest import Failed, Manifest, Saved, read_manifest
from browserfetch.crawling.names import Names, is_plain_path, is_safe
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.scope import key_of, place_of, split
from browserfetch.crawling.steps import Step, is_in_part
from browserfetch.errors import InvalidOption
from browserfetch.policy.urls import Url, parse
from browserfetch.results import Page

JOURNAL_FORMAT, JOURNAL_VERSION = "browserfetch-crawl-journal", 1
MANIFEST, INDEX, FULL_TEXT = "manifest.json", "llms.txt", "llms-full.txt"
JOURNAL, SCRATCH = ".browserfetch-journal.jsonl", ".browserfetch-partial"

# What may differ when a run resumes. The rest decides which pages there are and what they say.
_FREE = {"max_pages", "per_host", "delay", "timeout", "headers", "cookies", "actions"}


class Folder:
    def __init__(self, root: Path, start: Url, options: CrawlOptions) -> None:
        self._root, self._start, self._options = root, split(start), options
        chosen = options.model_dump(mode="json", exclude=_FREE, exclude_defaults=True)
        self._job = hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:16]
        self._is_new = not root.exists()
        self._check_ownership()
        self._journal = Journal(root / JOURNAL, JOURNAL_FORMAT, JOURNAL_VERSION)
        try:
            self._before = self._check_ownership()  # Again, now that no other run can change it.
            self._earlier = {key_of(p.url): p for p in self._before.pages} if self._before else {}
            self._files = {key: page.file for key, page in self._earlier.items()}
            self._run = self._interrupted_run()
        except InvalidOption:
            self._journal.close()
            raise
        self._names = Names(root, self._files.values())

    def begin(self, crawl: Crawl) -> int:
        """Returns how many URLs an interrupted run has done already."""
        if self._run:
            crawl.replay(step for step, _ in self._steps())
        self._run = self._run or datetime.now(UTC).isoformat(timespec="microseconds")
        pages = list(self._earlier.values())
        unfinished = Manifest(start_url=self._start.url, started=self._run, pages=pages)
        unfinished.gaps = ["The crawl has not finished. Run it again to resume."]
        self._write(MANIFEST, [unfinished.model_dump_json(indent=2), "\n"])
        return crawl.visited

    def add(self, step: Step, crawl: Crawl) -> None:
        page, file = step.page, None
        if page:
            place = split(parse(page.url))
            if place.key not in self._files or not is_plain_path(
                self._root, self._files[place.key]
            ):
                self._files[place.key] = self._names.new(place, crawl.scope.folder)
            file = self._files[place.key]
        lean = step.model_dump(mode="json", exclude={"page": {"links", "outline", "timings"}})
        self._journal.append({"run": self._run, "job": self._job, "file": file, "step": lean})
        if page and file and not (self._root / file).exists():
            self._write(file, [texts.page_file(self._saved(page, file), page.content)])

    def finish(self, crawl: Crawl) -> Manifest:
        pages, files = self._gather(crawl)
        manifest = Manifest(start_url=self._start.url, started=self._run, gaps=list(crawl.gaps))
        manifest.complete = crawl.complete
        manifest.duplicates, manifest.skipped = crawl.duplicates, crawl.skipped
        for each in crawl.failures:
            assert each.error
            failed = Failed(url=each.url, **dict(each.error))
            (manifest.broken_links if failed.is_gone else manifest.failures).append(failed)
        manifest.removed = self._settle_unseen(pages, crawl, manifest)
        manifest.pages = list(pages.values())
        self._write_pages(pages, {key: page.file for key, page in pages.items()} | files)
        self._write(INDEX, [texts.index(manifest.pages, self._start.url)])
        self._write(FULL_TEXT, self._full_text(manifest.pages))
        for page in manifest.removed:
            self._remove(page)
        manifest.finished = datetime.now(UTC).isoformat(timespec="seconds")
        self._write(MANIFEST, [manifest.model_dump_json(indent=2), "\n"])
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
        return manifest

    def _interrupted_run(self) -> str:
        """Its id if it can go on. The files of one that cannot are still known to be ours."""
        run = ""
        for record in self._journal.read():
            run = record["run"] if record["job"] == self._job else ""
            if (file := record["file"]) and is_safe(file):
                self._files[key_of(record["step"]["page"]["url"])] = file
        ended = self._before and self._before.started == run and self._before.finished
        return "" if ended else run

    def _steps(self, of_any_run: bool = False) -> Iterator[tuple[Step, str]]:
        for record in self._journal.read():
            if of_any_run or record["run"] == self._run:
                step = Step.model_validate(record["step"])
                yield step, self._files[key_of(step.page.url)] if step.page else ""

    def _saved(self, page: Page, file: str) -> Saved:
        place = split(parse(page.url))
        saved = Saved(url=place.url, file=file, title=page.title, version=page.version)
        saved.description = page.metadata.description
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
                if is_in_part(step.page) and before and not before.warnings:
                    # A bot check or a spinner must not replace the page that we have.
                    update = {"change": "not_checked"}
                    pages[key] = before.model_copy(update=update)
                    crawl.gaps.append(f"{before.url} came only in part, so its old file is kept.")
        for url, original in crawl.duplicates.items():
            if key_of(original) in pages:
                files[key_of(url)] = pages[key_of(original)].file
        return pages, files

    def _settle_unseen(self, pages: dict[str, Saved], crawl: Crawl, now: Manifest) -> list[Saved]:
        """Returns the earlier pages that are gone. Those that may not be are added to `pages`."""
        earlier = dict(self._earlier)
        if self._files.keys() - pages.keys() - earlier.keys():  # From a run that was given up.
            for step, file in self._steps(of_any_run=True):
                if step.page and (key := key_of(step.page.url)) not in self._earlier:
                    earlier[key] = saved = self._saved(step.page, file)
                    saved.sha256 = _digest(texts.page_file(saved, step.page.content))
        gone = {key_of(url) for url in [*(each.url for each in now.broken_links), *now.duplicates]}
        saw_all = crawl.complete and self._options.depth is None and self._options.sitemaps
        removed = []
        for key, page in earlier.items():
            if key in pages:
                continue
            place = place_of(page.url)
            if key in gone or (saw_all and place and crawl.scope.admits(place)):
                removed.append(page)
            elif self._read(page.file) is not None:
                pages[key] = page.model_copy(update={"change": "not_checked"})
        return removed

    def _write_pages(self, pages: dict[str, Saved], files: dict[str, str]) -> None:
        for step, file in self._steps():
            saved = pages.get(key_of(step.page.url)) if step.page else None
            if step.page and saved and saved.change != "not_checked":
                content = step.page.content
                if _is_markdown(step.page):
                    content = texts.with_local_links(content, step.page.url, file, files)
                text = texts.page_file(saved, content)
                saved.sha256 = _digest(text)
                if self._read(file) != text:
                    self._write(file, [text])

    def _full_text(self, pages: list[Saved]) -> Iterator[str]:
        yield texts.heading(pages, self._start.url)
        urls = {page.file: page.url for page in pages}
        for page in pages:
            yield texts.section(page, texts.with_web_links(self._read(page.file) or "", page, urls))

    def _read(self, name: str) -> str | None:
        path = self._root / name
        if not is_plain_path(self._root, name) or path.is_symlink() or not path.is_file():
            return None
        with writing(path):
            return path.read_bytes().decode(errors="replace")

    def _write(self, name: str, pieces: Iterable[str]) -> None:
        path, scratch = self._root / name, self._root / SCRATCH
        with writing(path):
            scratch.unlink(missing_ok=True)
            with scratch.open("x", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(pieces)
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)

    def _remove(self, page: Saved) -> None:
        """A file that a person has changed is theirs now."""
        if (text := self._read(page.file)) is not None and _digest(text) == page.sha256:
            with writing(path := self._root / page.file):
                path.unlink()
            with suppress(OSError):
                for parent in Path(page.file).parents[:-1]:
                    (self._root / parent).rmdir()

    def _discard_journal(self) -> None:
        if os.name == "nt":  # Elsewhere the lock is held until the file is gone.
            self._journal.close()
        with writing(self._journal.path):
            self._journal.path.unlink()


def _is_markdown(page: Page) -> bool:
    """In plain text or JSON, what looks like a link is none."""
    is_source = parse(page.url).without_query.endswith((".md", ".mdx"))
    return is_source or any(kind in page.content_type for kind in ("html", "markdown", "pdf"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
