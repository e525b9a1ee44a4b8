"""The output of a batch: a stored format, described in docs/batch.md."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from browserfetch.batching.journal import Journal, as_line, writing
from browserfetch.batching.many import Outcome
from browserfetch.errors import InvalidOption
from browserfetch.options import ScreenshotOptions, VisitOptions

FORMAT, VERSION = "browserfetch-batch", 1

# What may differ when a run resumes. The rest decides what a result is.
_FREE = {"timeout", "fresh", "headers", "cookies", "actions"}


def job_of(options: VisitOptions) -> str:
    """Defaults are left out, so that a release with a new option still resumes an old file."""
    chosen = options.model_dump(mode="json", exclude=_FREE, exclude_defaults=True)
    digest = hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:8]
    kind = "screenshot" if isinstance(options, ScreenshotOptions) else "fetch"
    return f"{kind}-{digest}" if chosen else kind


def line_of(outcome: Outcome, job: str) -> bytes:
    return as_line(FORMAT, VERSION, _record(outcome, job))


class Output:
    def __init__(self, path: Path, job: str) -> None:
        self._job = job
        self._journal = Journal(path, FORMAT, VERSION)

    def done(self, retry_failed: bool = False) -> dict[str, bool]:
        """The URLs that have a line already, each with whether it succeeded."""
        found = {}
        for record in self._journal.read():
            if record.get("job") != self._job:
                raise InvalidOption(
                    f"{self._journal.path} was written with other options. "
                    "Resume with the same ones, or choose another output."
                )
            found[str(record.get("url"))] = not record.get("error")
        if retry_failed and not all(found.values()):
            self._drop_failures()
            return self.done()
        return found

    def add(self, outcome: Outcome) -> None:
        self._journal.append(_record(outcome, self._job))

    def close(self) -> None:
        self._journal.close()

    def _drop_failures(self) -> None:
        path = self._journal.path.resolve()
        with writing(path), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            copy = Path(scratch, path.name)
            with copy.open("wb") as file:
                kept = (each for each in self._journal.read() if not each.get("error"))
                file.writelines(as_line(FORMAT, VERSION, each) for each in kept)
            shutil.copymode(path, copy)
            self._journal.close()
            copy.replace(path)
        self._journal = Journal(path, FORMAT, VERSION)


def _record(outcome: Outcome, job: str) -> dict[str, Any]:
    return {"job": job, **outcome.model_dump(mode="json")}
