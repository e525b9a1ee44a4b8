"""The output of a batch: a stored format, described in docs/batch.md."""

import shutil
import tempfile
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from browserfetch.batching.journal import Journal, as_line, digest_of, writing
from browserfetch.batching.ledger import State
from browserfetch.batching.many import Outcome
from browserfetch.errors import InvalidOption
from browserfetch.options import ScreenshotOptions, VisitOptions

FORMAT, VERSION = "browserfetch-batch", 1

# These may differ when a run resumes: they change no result, or they may hold a secret.
_FREE = {"timeout", "fresh", "headers", "cookies", "actions"}


def job_of(options: VisitOptions) -> str:
    kind = "screenshot" if isinstance(options, ScreenshotOptions) else "fetch"
    digest = digest_of(options, _FREE)
    return kind if digest == digest_of(type(options)(), _FREE) else f"{kind}-{digest[:8]}"


def line_of(outcome: Outcome, job: str) -> bytes:
    return as_line(FORMAT, VERSION, _record(outcome, job))


class Output:
    def __init__(self, path: Path, job: str) -> None:
        self._job = job
        self._journal = Journal(path, FORMAT, VERSION)

    def states(self) -> Iterator[tuple[str, State]]:
        """The URLs that have a line already."""
        for record in self._journal.read():
            if record.get("job") != self._job:
                raise InvalidOption(
                    f"{self._journal.path} was written with other options. "
                    "Resume with the same ones, or choose another output."
                )
            yield str(record.get("url")), "failed" if record.get("error") else "done"

    def add(self, outcome: Outcome) -> None:
        self._journal.append(_record(outcome, self._job))

    def close(self) -> None:
        self._journal.close()

    def drop_failures(self, urls: Container[str]) -> None:
        """Those of other URLs stay, since nothing would write their lines again."""
        path = self._journal.path.resolve()
        with writing(path), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            copy = Path(scratch, path.name)
            with copy.open("wb") as file:
                for record in self._journal.read():
                    if not (record.get("error") and str(record.get("url")) in urls):
                        file.write(as_line(FORMAT, VERSION, record))
            shutil.copymode(path, copy)
            self._journal.close()
            copy.replace(path)
        self._journal = Journal(path, FORMAT, VERSION)


def _record(outcome: Outcome, job: str) -> dict[str, Any]:
    return {"job": job, **outcome.model_dump(mode="json")}
