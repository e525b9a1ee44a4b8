"""Runs the programs that install things. Progress and reasons go to this package's logger."""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

logger = logging.getLogger(__package__)


class Failed(Exception):
    """A step did not work, for the reason in its message. Another way may."""


def run(*command: str | Path, timeout: float | None = None) -> str:
    """What the command printed."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(f"{name} did not run: {error}") from None
    output = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        lines = output.splitlines() or [f"{name} ended with status {done.returncode}"]
        errors = (each for each in lines if each.lower().startswith(("error", "e: ")))
        raise Failed(next(errors, lines[-1]))
    return output


def run_as_root(*command: str) -> str:
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        return run(*command)
    if not _may_sudo():
        raise Failed(f"This needs root, and sudo is not available: {shlex.join(command)}")
    return run("sudo", *command)


@cache
def _may_sudo() -> bool:
    """Asks for a password once, and only where a person can see the question."""
    if not shutil.which("sudo"):
        return False
    if not subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode:
        return True
    return sys.stderr.isatty() and not subprocess.run(["sudo", "true"]).returncode
