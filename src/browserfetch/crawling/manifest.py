"""manifest.json: a stored format, described in docs/crawl.md."""

import json
import re
from operator import not_
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from browserfetch.batching.journal import checked, reading
from browserfetch.batching.many import Problem
from browserfetch.errors import InvalidOption
from browserfetch.options import describe

FORMAT, VERSION = "browserfetch-crawl", 1

_SAFE_NAME = re.compile(
    r"([^\x00-\x1f./\\:][^\x00-\x1f/\\:]*/)*[^\x00-\x1f./\\:][^\x00-\x1f/\\:]*\.md"
)


def is_safe(name: str) -> bool:
    """For a name read from a manifest, which anyone may have written."""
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
    """Its first, which tells it from other pages with the same title."""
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
