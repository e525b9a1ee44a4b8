"""The process behind `--session NAME`. `session_client.py` starts it and describes its files.

Each command runs unchanged in a thread of its own, with `console.caller` standing for its terminal,
and its fetches run on this process's one event loop.

What must hold: a command's policy and settings are its own. Each distinct pair of them has its own
Fetcher, so no tab, connection or cached page passes between two policies. Only the logins do.
"""

import asyncio
import io
import json
import logging
import os
import signal
import socket
import sys
import time
import traceback
from collections import Counter
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio

from browserfetch.cli import console
from browserfetch.cli.commands import LOG_FORMAT, load_command
from browserfetch.cli.session_client import Message, build_id, encode, locked, proxy_variables
from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher, Session
from browserfetch.network.logins import Logins
from browserfetch.policy.rules import Policy
from browserfetch.settings import Settings
from browserfetch.support.tasks import Tasks

T = TypeVar("T")

IDLE_SECONDS = 3600.0
BROWSER_IDLE_SECONDS = 600.0
"""An agent often thinks for longer than a Fetcher's usual `idle_timeout`."""
MAX_FETCHERS = 4
MAX_REQUEST_BYTES = 64 * 1024 * 1024

_Key = tuple[Policy, str]


class _Fetchers:
    """One Session for each policy and settings in use, all with the same logins."""

    def __init__(self) -> None:
        self.logins = Logins(Settings())
        self.idle_seconds = IDLE_SECONDS
        self._open: dict[_Key, tuple[Fetcher, Session]] = {}
        """The one used longest ago comes first."""
        self._users = Counter[_Key]()
        self._closing = Tasks()

    @asynccontextmanager
    async def session(
        self, proxies: dict[str, str], policy: Policy, settings: Settings
    ) -> AsyncIterator[Session]:
        self.logins.read_files(settings)
        if "idle_timeout" in settings.model_fields_set:
            self.idle_seconds = settings.idle_timeout
        own = {name: getattr(settings, name) for name in sorted(settings.model_fields_set)}
        own = {"idle_timeout": BROWSER_IDLE_SECONDS} | own
        own |= {"storage_state": None, "cookies_file": None}
        key = policy, json.dumps([own, proxies], sort_keys=True, default=_revealed)
        pair = self._open.pop(key, None) or self._new(proxies, policy, Settings(**own))
        self._open[key] = pair
        self._users[key] += 1
        unused = [each for each in self._open if not self._users[each]]
        for old in unused[: max(0, len(self._open) - MAX_FETCHERS)]:
            self._closing.spawn(self._close(*self._open.pop(old)))
        try:
            yield pair[1]
        finally:
            self._users -= Counter([key])

    async def aclose(self) -> None:
        while self._open:
            self._closing.spawn(self._close(*self._open.popitem()[1]))
        await self._closing.join()

    def _new(
        self, proxies: dict[str, str], policy: Policy, settings: Settings
    ) -> tuple[Fetcher, Session]:
        # A Fetcher reads the proxy variables once, as it is made.
        for name in proxy_variables(os.environ):
            del os.environ[name]
        os.environ.update(proxies)
        fetcher = Fetcher(policy, settings)
        return fetcher, Session(pipeline_of(fetcher).new_session(self.logins))

    async def _close(self, fetcher: Fetcher, session: Session) -> None:
        async with fetcher:
            await session.aclose()


def _revealed(value: Any) -> str:
    return str(value.get_secret_value() if hasattr(value, "get_secret_value") else value)


class _Caller:
    """One connected command, as `console.Caller` describes it."""

    def __init__(self, request: Message, writer: asyncio.StreamWriter, fetchers: _Fetchers) -> None:
        self.cwd, self.verbose = Path(request["cwd"]), False
        self.environment: dict[str, str] = request["environment"]
        self.session = partial(fetchers.session, proxy_variables(self.environment))
        self._loop, self._writer = asyncio.get_running_loop(), writer
        self._answers = asyncio.Queue[tuple[Message, bytes]]()
        self._work: Future[Any] | None = None
        self._is_gone = False

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        self._work = future = asyncio.run_coroutine_threadsafe(work, self._loop)
        if self._is_gone:
            future.cancel()
        return future.result()

    def read(self, path: Path) -> bytes:
        return self.run(self._ask({"read": str(path)}))

    def save(self, path: Path, data: bytes) -> None:
        self.run(self._ask({"save": str(path)}, data))

    def send(self, message: Message, data: bytes = b"") -> None:
        """From any thread. It never waits, so a slow reader holds up no other command."""
        if not self._is_gone:
            self._loop.call_soon_threadsafe(self._writer.write, encode(message, data))

    async def listen(self, reader: asyncio.StreamReader) -> None:
        """Until the command hangs up, which cancels its work."""
        try:
            while received := await _receive(reader):
                self._answers.put_nowait(received)
        finally:
            self._is_gone = True
            if self._work:
                self._work.cancel()

    async def _ask(self, message: Message, data: bytes = b"") -> bytes:
        self.send(message, data)
        answer, content = await self._answers.get()
        if "error" in answer:
            raise OSError(*answer["error"])
        return content


class _Server:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._build = folder, build_id()
        self._socket, self._record = folder / f"{name}.sock", folder / f"{name}.logins"
        self._socket_stat: os.stat_result | None = self._socket.stat()
        self._fetchers = _Fetchers()
        self._commands, self._requests = Tasks(), Tasks()
        self._used_at = time.monotonic()
        self._recorded: list[str] = []
        self._wake, self._ended = asyncio.Event(), asyncio.Event()

    async def serve(self, listener: socket.socket) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop)
        server = await asyncio.start_unix_server(
            lambda *streams: self._requests.spawn(self._answer(*streams)) and None,
            sock=listener, limit=MAX_REQUEST_BYTES,
        )  # fmt: skip
        while self._socket_stat:
            left = self._used_at + self._fetchers.idle_seconds - time.monotonic()
            if left <= 0 and not self._commands:
                self._withdraw(lost=False)
            with anyio.move_on_after(None if self._commands else left):
                await self._wake.wait()
            self._wake.clear()
        server.close()
        await self._commands.join()
        await self._fetchers.aclose()
        self._ended.set()
        with anyio.move_on_after(1):
            await self._requests.join()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            request, _ = await _receive(reader) or ({}, b"")
            if "close" in request:
                self._stop(lost=False)
                await self._ended.wait()
                writer.write(encode({}))
            elif not (request and self._socket_stat):
                return
            elif "status" in request:
                idle = 0 if self._commands else time.monotonic() - self._used_at
                status = {"pid": os.getpid(), "idle": idle, "logins": self._fetchers.logins.hosts()}
                writer.write(encode(status))
            elif request["build"] != self._build:
                self._withdraw(lost=True)
            elif "login" in request:
                self._fetchers.logins.add(request["login"])
                self._note_use()
                writer.write(encode({}))
            else:
                writer.write(encode({}))
                command = self._commands.spawn(self._run(request, reader, writer))
                await asyncio.wait([command])
                self._note_use()
        finally:
            writer.close()

    async def _run(
        self, request: Message, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        caller = _Caller(request, writer, self._fetchers)
        console.caller.set(caller)
        # A crawl writes its folder here. Commands share the umask, so it only ever tightens.
        os.umask(os.umask(0o077) | request["umask"])
        listening = asyncio.create_task(caller.listen(reader))
        try:
            # With a limiter of its own, since the fetches need the shared pool's threads.
            status = await anyio.to_thread.run_sync(
                _exit_status, request["run"], limiter=anyio.CapacityLimiter(1),
                abandon_on_cancel=True,
            )  # fmt: skip
            self._note_use()
            caller.send({"exit": status})
            await listening
        finally:
            listening.cancel()

    def _note_use(self) -> None:
        self._used_at = time.monotonic()
        self._wake.set()
        if self._is_listed() and (hosts := self._fetchers.logins.hosts()) != self._recorded:
            self._recorded = hosts
            if hosts:
                self._record.write_text(" ".join(hosts), "ascii", "backslashreplace")
            else:
                self._record.unlink(missing_ok=True)

    def _stop(self, *, lost: bool = True) -> None:
        self._withdraw(lost=lost)
        self._commands.cancel()

    def _withdraw(self, *, lost: bool) -> None:
        """Takes no more commands. If its logins are `lost`, their record stays for the next one."""
        with locked(self._folder):
            if self._is_listed():
                self._socket.unlink()
                if not lost:
                    self._record.unlink(missing_ok=True)
        self._socket_stat = None
        self._wake.set()

    def _is_listed(self) -> bool:
        """False once the socket is gone, or has been replaced by a later session's."""
        with suppress(OSError):
            ours = self._socket_stat
            return ours is not None and os.path.samestat(ours, self._socket.stat())
        return False


def _exit_status(args: list[str]) -> int:
    try:
        load_command(args[0]).main(args[1:], f"browserfetch {args[0]}")
    except SystemExit as end:
        return int(end.code or 0)
    except CancelledError:
        return 128 + signal.SIGINT
    except Exception:  # noqa: BLE001  Without a session, Python would print it.
        traceback.print_exc()
    return 1


async def _receive(reader: asyncio.StreamReader) -> tuple[Message, bytes] | None:
    with suppress(ConnectionError, EOFError):
        message = json.loads(await reader.readuntil(b"\n"))
        return message, await reader.readexactly(message["size"])
    return None


class _CallersBytes(io.RawIOBase):
    def __init__(self, name: str) -> None:
        self._name = name

    def write(self, data: Any) -> int:
        if isinstance(caller := console.caller.get(), _Caller) and len(memoryview(data)):
            caller.send({"print": self._name}, bytes(data))
        return len(memoryview(data))


class _CallersText(io.TextIOBase):
    """Stands in for stdout or stderr, and prints to the command whose code is running."""

    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.buffer = _CallersBytes(name)

    def write(self, text: str) -> int:
        self.buffer.write(str.encode(text, errors="backslashreplace"))
        return len(text)


def _is_wanted(record: logging.LogRecord) -> bool:
    caller = console.caller.get()
    return record.levelno >= logging.WARNING or bool(caller and caller.verbose)


def _main(folder: str, name: str, descriptor: str) -> None:
    sys.stdout, sys.stderr = _CallersText("stdout"), _CallersText("stderr")
    logging.basicConfig(stream=sys.stderr, format=LOG_FORMAT, level=logging.WARNING)
    logging.getLogger().handlers[0].addFilter(_is_wanted)
    logging.getLogger("browserfetch").setLevel(logging.INFO)
    listener = socket.socket(fileno=int(descriptor))
    listener.set_inheritable(False)
    asyncio.run(_Server(Path(folder), name).serve(listener))


if __name__ == "__main__":
    _main(*sys.argv[1:])
