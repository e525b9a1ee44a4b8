"""The files under a crawl's folder: their names, how they are written, and what they say.

Each file appears whole or not at all, and no link is followed. Each page gets a name that is safe
on every system, and that no other file has. The manifest is a stored format: see docs/crawl.md.
"""

import hashlib
import json
import os
import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from operator import not_
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote, unquote

import yaml
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from browserfetch.batching.journal import checked, reading, sync, writing
from browserfetch.batching.many import Problem
from browserfetch.crawling.scope import PageUrl, page_url
from browserfetch.crawling.tokens import HIDDEN
from browserfetch.document.characters import one_line
from browserfetch.document.links import as_destination, with_targets
from browserfetch.document.model import Document
from browserfetch.document.syntax import escape, escape_line_starts
from browserfetch.errors import InvalidOption
from browserfetch.options import describe
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown import front_matter, layout_of, outline_of
from browserfetch.results import Page, document_of

FORMAT, VERSION = "browserfetch-crawl", 1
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
    """Whether a name stays inside the folder. Anyone may have written the manifest that has it."""
    return bool(_SAFE_NAME.fullmatch(name))


def _inside(name: str) -> str:
    if not is_safe(name):
        raise ValueError("is not the name of a Markdown file inside the folder")
    return name


FileName = Annotated[str, AfterValidator(_inside)]


class Saved(BaseModel):
    url: str
    file: FileName
    title: str = ""
    heading: str = ""
    """Its first heading, which tells it from other pages with the same title."""
    description: str | None = None
    version: str = ""
    sha256: str = ""
    """Of the file as it was written, to tell whether a person has changed it since."""
    change: Literal["added", "changed", "unchanged", "not_checked"] = "added"
    warnings: list[str] = []
    markdown: bool = True
    """False for plain text or JSON, in which what looks like a link is none."""
    login: str | None = None
    """A slow hash of the login that it was read with: empty for none, and null if not known."""
    doubt: str = Field(default="", exclude_if=not_)
    """The answer that an update did not believe, and since when the site has given it."""


class Failed(Problem):
    url: str


class Manifest(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    start_url: str
    siblings: bool = False
    """Whether the crawl took the pages beside its start page. Every later run does the same."""
    chunks: bool = False
    """Whether chunks.jsonl is the crawl's. Later runs keep it up to date while it is there."""
    login: str | None = None
    """The last run's, as in `Saved`."""
    previous: str | None = Field(default=None, pattern=r"^\.browserfetch-previous/[\dT-]+$")
    """The folder in which the last run put the files that it replaced or removed, if any."""
    started: str
    finished: str | None = None
    complete: bool = False
    gaps: list[str] = []
    pages: list[Saved] = []
    removed: list[Saved] = []
    failures: list[Failed] = []
    broken_links: list[Failed] = []
    duplicates: dict[str, str] = {}
    skipped: dict[str, str] = {}


def read_manifest(path: Path) -> Manifest | None:
    try:
        with reading(path):
            if not path.exists():
                return None
            record = json.loads(path.read_bytes())
    except ValueError:
        record = None
    try:
        return Manifest.model_validate(checked(record, FORMAT, VERSION, str(path)))
    except ValidationError as error:
        raise InvalidOption(
            f"{path} is damaged ({describe(error)[:200]}). Choose another folder."
        ) from None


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


def page_file(saved: Saved, content: str) -> str:
    """A page's file has no date, so that a page that has not changed gives the same bytes."""
    fields = {
        "url": saved.url,
        "title": one_line(saved.title),
        "description": one_line(saved.description or "") or None,
        "warnings": saved.warnings or None,
    }
    told = {name: value for name, value in fields.items() if value is not None}
    head = yaml.safe_dump(told, allow_unicode=True, sort_keys=False, width=float("inf"))
    return f"---\n{head}---\n\n{content.rstrip()}\n"


def slugs_of(page: Page) -> dict[str, str]:
    """For each id of a page, the anchor of its heading in a file. A viewer knows no others."""
    headings = outline_of(document_of(page).laid_out())
    starts = [each.start for each in headings]
    places = page.anchors | {each.anchor: each.start for each in reversed(page.outline)}
    under = {name: bisect_right(starts, at) - 1 for name, at in places.items()}
    own = {each.anchor: each.anchor for each in headings}
    return own | {name: headings[index].anchor for name, index in under.items() if index >= 0}


def with_local_links(
    content: str,
    base: str,
    file: str,
    files: Mapping[str, str],
    slugs: Mapping[str, Mapping[str, str]] = {},
) -> str:
    """`files` has the file of each page's key. A link to anything else becomes absolute.

    `slugs` has `slugs_of` for files. A link to an id that its file lacks leads to the file's top.
    """
    resolve = Resolver(base)

    def relink(target: str, is_image: bool) -> str:
        place = page_url(target, base)
        if place is None:
            return target
        if is_image or place.key not in files:
            return resolve(target)
        anchor = place.anchor
        if (known := slugs.get(files[place.key])) is not None:
            anchor = known.get(anchor) or known.get(unquote(anchor), "")
        anchor = anchor and f"#{anchor}"
        if files[place.key] == file and anchor:
            return anchor
        path = posixpath.relpath(f"/{files[place.key]}", posixpath.dirname(f"/{file}"))
        return quote(path) + anchor

    return relinked(content, relink)


def with_web_links(text: str, saved: Saved, urls: Mapping[str, str]) -> str:
    """The content of a page's file, with the links to other files leading to the site again."""

    def relink(target: str, _: bool) -> str:
        path, mark, anchor = target.partition("#")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(saved.file), unquote(path)))
        url = urls.get(name if path else saved.file)
        return target if url is None else url if "#" in url else url + mark + anchor

    content = text.removeprefix(front_matter(text))
    return (relinked(content, relink) if saved.markdown else content).strip("\n")


def page_from(text: str, saved: Saved, urls: Mapping[str, str]) -> Page:
    """What can be known of a page from its file alone."""
    content = with_web_links(text, saved, urls)
    headings = outline_of(layout_of(content)) if saved.markdown else []
    return Page(
        url=saved.url,
        requested_url=saved.url,
        status=200,
        content_type="text/markdown" if saved.markdown else "text/plain",
        title=saved.title,
        content=content,
        outline=[each.model_copy(update={"on_page": False}) for each in headings],
    )


def _heading(pages: Sequence[Saved], start_url: str) -> str:
    first = pages[0] if pages else None
    title = _text(first.title if first else "") or _text(start_url)
    summary = _text(first.description or "") if first else ""
    return f"# {title}\n\n" + (f"> {escape_line_starts(summary)}\n\n" if summary else "")


def llms_txt(pages: Sequence[Saved], start_url: str) -> str:
    lines = [
        f"- [{_text(title)}]({quote(page.file)})"
        + (f": {_text(page.description)}" if page.description else "")
        for page, title in zip(pages, _distinct_titles(pages), strict=True)
    ]
    return _heading(pages, start_url) + "## Pages\n\n" + "\n".join(lines) + "\n"


def _distinct_titles(pages: Sequence[Saved]) -> list[str]:
    """An app may give every page one title. Then its heading names a page, or else its file too."""
    counts = Counter(page.title for page in pages)
    titles = [(counts[p.title] == 1 and p.title) or p.heading or p.title or p.file for p in pages]
    counts = Counter(titles)
    return [t if counts[t] == 1 else f"{t} ({p.file})" for p, t in zip(pages, titles, strict=True)]


def chunk_lines(page: Page) -> Iterator[str]:
    # In ASCII, since readers of JSON lines may also split at U+2028.
    return (json.dumps(chunk.model_dump()) + "\n" for chunk in page.chunks())


def llms_full_txt(
    pages: list[Saved], contents: Iterable[tuple[Saved, Page]], start_url: str
) -> Iterator[str]:
    yield _heading(pages, start_url)
    for saved, page in contents:
        content = page.content.strip("\n")
        if saved.markdown:
            content = with_local_links(content, page.url, saved.file, files={})
        yield f"---\n\nSource: <{as_destination(saved.url)}>\n\n{content}\n\n"


def relinked(markdown: str, relink: Callable[[str, bool], str]) -> str:
    return with_targets(Document(markdown, layout=layout_of(markdown)), relink).content


def _text(text: str) -> str:
    return escape(one_line(text), in_link=True)
