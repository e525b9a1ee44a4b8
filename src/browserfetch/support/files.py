"""Writes a user's file so that a full disk or a kill never leaves it cut short."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def write_file(path: Path, data: bytes) -> None:
    """Replaces the file in one step. It keeps its mode, and a symlink still leads to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    target, mode = path.resolve(), None
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
    # /dev/stdout and pipes cannot be replaced, and nor can a file in a folder that is read-only.
    is_device = path.parts[:2] in (("/", "dev"), ("/", "proc")) and path.parts[2:3] != ("shm",)
    can_replace = os.access(target.parent, os.W_OK) and os.access(target, os.W_OK)
    if mode is not None and (is_device or not stat.S_ISREG(mode) or not can_replace):
        path.write_bytes(data)
        return
    draft = target.with_name(f".browserfetch-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(stat.S_IMODE(mode))
            file.write(data)
            file.flush()
            if mode is not None:
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
