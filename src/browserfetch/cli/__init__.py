"""The command line. Each command is a module that loads only when it is asked for.

A command in a session needs only this module and `session_client`, so both import next to nothing.
"""

import os
import sys
from typing import Any

SESSION_COMMANDS = ("fetch", "screenshot", "search", "map", "diff", "crawl", "index")

# The word after one of these is free text, even if it is "--session".
_TEXT_FLAGS = ("--pattern", "--prompt", "--section", "--wait-for-text", "--keywords")


def run() -> None:
    """The entry point. It hands a plain call to its session without loading even click."""
    args = sys.argv[1:]
    if args and ("." in args[0] or ":" in args[0]) and not args[0].startswith("-"):
        args = ["fetch", *args]
    if (status := run_if_in_session(args)) is not None:
        sys.exit(status)
    from browserfetch.cli.commands import main

    main(prog_name="browserfetch")


def run_if_in_session(args: list[str]) -> int | None:
    """Returns the exit status, or None if the command is to run in this process."""
    if not args or args[0] not in SESSION_COMMANDS or {"-h", "--help"} & set(args):
        return None
    name, rest = os.environ.get("BROWSERFETCH_SESSION"), list[str]()
    for word in (words := iter(args)):
        if word == "--":
            rest += [word, *words]
        elif rest[-1:] and rest[-1] in _TEXT_FLAGS:
            rest.append(word)
        elif word.startswith("--session="):
            name = word.partition("=")[2]
        elif word != "--session":
            rest.append(word)
        elif (name := next(words, None)) is None:
            return None  # click says that the name is missing.
    if not name:
        return None
    from browserfetch.cli.session_client import run_in_session

    return run_in_session(name, rest)


def __getattr__(name: str) -> Any:
    """`main` is the group of click commands."""
    if name == "main":
        from browserfetch.cli.commands import main

        return main
    raise AttributeError(name)
