"""Compares the content of pages, saved Markdown files and crawl folders."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from browserfetch.cli import console
from browserfetch.cli.console import counted
from browserfetch.cli.flags import flags_of, only_set, operator_flags, operator_values
from browserfetch.crawling.files import Manifest, Saved, read_manifest, relinked, with_web_links
from browserfetch.crawling.folder import MANIFEST, last_changes
from browserfetch.crawling.scope import key_of, page_url
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions
from browserfetch.policy.urls import parse, parse_typed
from browserfetch.readers.markdown import front_matter
from browserfetch.readers.sniff import decode

DIFFERENT = 4
"""The exit status with --exit-code. diff(1) uses 1, which here means that a fetch failed."""

_OPTIONS = (
    "selector", "exclude", "section", "main_content", "links", "render", "wait_for",
    "wait_for_text", "actions", "headers", "cookies", "timeout",
)  # fmt: skip
_NOT_MARKDOWN = (".pdf", ".htm", ".html", ".docx", ".xlsx", ".pptx", ".epub")
_URL_START = re.compile(
    r"\W?(\w+://|localhost\b|\[|[\w-]+:\d|[\w-]+(\.[\w-]+)+(?<!\.md)(?<!\.txt)([/:?]|$))"
)

Change = tuple[str, str | None, str, str | None]
"""The old name and text, and the new ones. A text is None if the page is not on that side."""


@dataclass
class _Crawl:
    root: Path
    manifest: Manifest
    urls: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.urls = {page.file: page.url for page in self.manifest.pages}

    def content(self, page: Saved, *, web_links: bool = True) -> str | None:
        try:
            text = (self.root / page.file).read_text("utf-8", "replace")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InvalidOption(f"{error.filename} cannot be read: {error.strerror}.") from None
        if web_links:
            return with_web_links(text, page, self.urls)
        origin = parse(page.url).origin
        return relinked(text.removeprefix(front_matter(text)), lambda to, _: _path(to, origin))


@dataclass
class _Text:
    name: str
    content: str
    url: str = ""
    crawl: _Crawl | None = None


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@click.option("--exit-code", is_flag=True, help=f"Exit with {DIFFERENT} if anything differs.")
@click.option(
    "-U", "--context", type=click.IntRange(min=0), default=3, metavar="N",
    help="Unchanged lines around each change.  [default: 3]",
)  # fmt: skip
@flags_of(FetchOptions, _OPTIONS)
@operator_flags
@console.reporting()
def command(old: str, new: str | None, exit_code: bool, context: int, **values: Any) -> None:
    """Print a unified diff of the content of OLD and NEW.

    Each is a URL, a saved Markdown file or a crawl's folder. Two folders are compared page by page.
    Against a URL, a folder stands for its copy of that one page. A folder alone shows what its last
    update changed.
    """
    operator = operator_values(values)

    def fetched(url: str) -> _Text:
        page = console.call(operator, lambda it: it.fetch(url, fresh=True, **only_set(values)))
        console.warn(page.warnings)
        return _Text(parse_typed(url).href, page.content, page.url)

    first, second = _stored(old), _stored(new) if new else None
    if new:
        differs = show(_changes(first or fetched(old), second or fetched(new)), context)
    elif isinstance(first, _Crawl):
        differs = show_update(first.root, context)
    else:
        raise InvalidOption("Give NEW too. Only a crawl's folder keeps an earlier version.")
    sys.exit(DIFFERENT if differs and exit_code else 0)


def show_update(folder: Path, context: int = 3) -> bool:
    return show(((url, old, url, new) for url, old, new in last_changes(folder)), context)


def show(changes: Iterable[Change], context: int = 3) -> bool:
    """Prints each change as a unified diff. Returns whether there was any."""
    pages = added = removed = 0
    for old_name, old, new_name, new in changes:
        names = ("/dev/null" if old is None else old_name, "/dev/null" if new is None else new_name)
        lines = list(difflib.unified_diff(_lines(old), _lines(new), *names, n=context, lineterm=""))
        if lines:
            console.write("\n".join(lines) + "\n")
            pages += 1
            added += sum(line.startswith("+") for line in lines[2:])
            removed += sum(line.startswith("-") for line in lines[2:])
    told = f"{counted(added, 'line')} added and {removed:,} removed, in {counted(pages, 'page')}."
    console.remark(told if pages else "No difference.")
    return bool(pages)


def _lines(text: str | None) -> list[str]:
    """The same for a page that was saved with -o, through a pipe, or by an editor on Windows."""
    text = console.harmless(text or "").replace("\r\n", "\n").strip("\n")
    return text.split("\n") if text else []


def _stored(name: str) -> _Text | _Crawl | None:
    """None if the name is a URL."""
    path = console.located(name)
    try:
        if "://" in name or not (name.startswith("/dev/") or path.exists()):
            if _URL_START.match(name):
                return None
            raise InvalidOption(f"There is no file or folder {name}. Start a URL with https://.")
        if path.is_dir():
            if manifest := read_manifest(path / MANIFEST):
                return _Crawl(path, manifest)
            raise InvalidOption(f"{name} has no {MANIFEST}, so it is not a crawl's folder.")
        if path.suffix.lower() in _NOT_MARKDOWN:
            raise InvalidOption(f"{name} is not Markdown. `browserfetch convert` makes it so.")
        text = decode(console.read(Path(name)), "", "text")
    except OSError as error:
        raise InvalidOption(f"{name} cannot be read: {error.strerror}.") from None
    return _in_crawl(name, path.resolve()) or _Text(name, text)


def _in_crawl(name: str, file: Path) -> _Text | None:
    """A crawl's file has front matter and local links, which are not the page's own."""
    for root in file.parents:
        try:
            manifest = read_manifest(root / MANIFEST)
        except InvalidOption:  # Other programs have a manifest.json too.
            continue
        for page in manifest.pages if manifest else ():
            if manifest and root / page.file == file:
                crawl = _Crawl(root, manifest)
                return _Text(name, crawl.content(page) or "", page.url, crawl)
    return None


def _changes(old: _Text | _Crawl, new: _Text | _Crawl) -> Iterator[Change]:
    if isinstance(old, _Crawl) and isinstance(new, _Crawl):
        yield from _of_folders(old, new)
        return
    first, second = _one_page(old, new), _one_page(new, old)
    texts = _comparable(first, second), _comparable(second, first)
    yield first.name, texts[0], second.name, texts[1]


def _of_folders(old: _Crawl, new: _Crawl) -> Iterator[Change]:
    """Crawls of one site are paired by URL; those of two, such as two versions, by file name."""
    same = key_of(old.manifest.start_url).rstrip("/") == key_of(new.manifest.start_url).rstrip("/")
    before, after = (
        {key_of(page.url) if same else page.file: page for page in each.manifest.pages}
        for each in (old, new)
    )
    for each in (old, new):
        if not each.manifest.complete:
            console.remark(
                f"warning: The crawl in {each.root} is incomplete, so it may lack pages."
            )
    for key in before | after:
        was, now = before.get(key), after.get(key)
        yield (
            was.url if was else "", old.content(was, web_links=same) if was else None,
            now.url if now else "", new.content(now, web_links=same) if now else None,
        )  # fmt: skip


def _one_page(side: _Text | _Crawl, other: _Text | _Crawl) -> _Text:
    if isinstance(side, _Text):
        return side
    assert isinstance(other, _Text)
    keys = {key_of(other.url), key_of(other.name)} if other.url else set()
    for page in side.manifest.pages:
        if key_of(page.url) in keys:
            console.remark(
                f"Only {page.file} is compared. For the whole site: "
                f"browserfetch crawl {side.manifest.start_url} -o {side.root} --diff"
            )
            return _Text(str(side.root / page.file), side.content(page) or "", page.url, side)
    raise InvalidOption(f"{side.root} has no copy of {other.name}. Name one of its files.")


def _comparable(side: _Text, other: _Text) -> str:
    """Spells links alike where they differ only by where the text was kept or served."""
    crawl = side.crawl or other.crawl
    pages = {key_of(url): url for url in crawl.urls.values()} if crawl else {}
    origins = [parse(each.url).origin for each in (side, other) if each.url]
    own = origins[0] if len(set(origins)) == 2 else ""

    def relink(target: str, _: bool) -> str:
        # A crawl's links name each page in one way, and only by the anchors of its headings.
        place = page_url(target, side.url or other.url) if pages else None
        target = pages.get(place.key, target) if place else target
        return _path(target, own)

    return relinked(side.content, relink) if pages or own else side.content


def _path(target: str, origin: str) -> str:
    return target.removeprefix(origin) if target.startswith(f"{origin}/") else target
