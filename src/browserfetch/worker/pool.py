"""A few reusable worker processes. Cancelling a call kills the process that runs it.

Threads and `Popen` work under every event loop; asyncio's subprocesses do not on Windows.
"""

import asyncio
import contextlib
import json
import logging
import os
import pickle
import queue
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import psutil

from browserfetch.errors import FetchError, Internal
from browserfetch.worker import wire
from browserfetch.worker.child import Reply, out_of_memory, receive, send

P = ParamSpec("P")
T = TypeVar("T")

MAX_WORKERS = 4
WORKER_MEMORY = 1536 * 2**20
IDLE_SECONDS = 60.0

Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]

NEAR_THE_CAP = 1 / 3
"""From this share of the cap, a buffer that doubles no longer fits beside its old copy."""
SAMPLE_MILLISECONDS = 20

_log = logging.getLogger(__name__)
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from browserfetch.worker.child import main; main(int(sys.argv[2]))"
)
# What an interpreter needs in order to start. Everything else may be a secret.
_INHERITED = (
    "DYLD_LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONHOME",
    "SYSTEMROOT",
)


class Workers:
    def __init__(
        self,
        size: int = MAX_WORKERS,
        memory: int = WORKER_MEMORY,
        idle_timeout: float = IDLE_SECONDS,
    ) -> None:
        self._slots = asyncio.Semaphore(size)
        self._memory = memory
        self._idle_timeout = idle_timeout
        self._all: list[_Process] = []
        self._idle: list[_Process] = []

    async def run(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module-level function in a child process.

        The arguments must pickle, and the result must be data as `wire.py` defines it.
        """
        async with self._slots:
            process, pending = self._submit((function, args, kwargs))
            try:
                reply = await asyncio.wrap_future(pending)
            except BaseException:
                process.kill()
                raise
            self._idle.append(process)
        if reply.error:
            raise reply.error
        return cast(T, reply.value)

    @property
    def are_running(self) -> bool:
        return any(not process.reaped.done() for process in self._all)

    async def aclose(self) -> None:
        """Kill every child and wait until it is gone. A later `run` starts afresh."""
        processes = list(self._all)
        self._idle.clear()
        for process in processes:
            process.kill()
        for process in processes:
            await asyncio.wrap_future(process.reaped)

    def _submit(self, call: Call) -> "tuple[_Process, Future[Reply]]":
        while True:
            if self._idle:
                process = self._idle.pop()  # The latest first, so that the others can time out.
            else:
                process = _Process(self._memory, self._idle_timeout)
                self._all = [*(each for each in self._all if not each.reaped.done()), process]
            if pending := process.offer(call):
                return process, pending


class _Process:
    """One worker, and the thread that starts it, talks to it and reaps it."""

    def __init__(self, memory: int, idle_timeout: float) -> None:
        self._memory = memory
        self._idle_timeout = idle_timeout
        self._jobs: queue.SimpleQueue[tuple[Call, Future[Reply]] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._popen: subprocess.Popen[bytes] | None = None
        self._retired = False
        self.reaped: Future[None] = _running()
        threading.Thread(target=self._live, name="browserfetch-worker", daemon=True).start()

    def offer(self, call: Call) -> Future[Reply] | None:
        """Hands over a call. None if the process has stopped since its last one."""
        with self._lock:
            if not self._retired and (self._popen is None or self._popen.poll() is None):
                reply: Future[Reply] = _running()
                self._jobs.put((call, reply))
                return reply
        self.kill()
        return None

    def kill(self) -> None:
        with self._lock:
            self._retired = True
            self._jobs.put(None)
            if self._popen and sys.platform != "win32" and self._popen.poll() is None:
                with contextlib.suppress(OSError):  # The group has what it started, such as OCR.
                    os.killpg(self._popen.pid, signal.SIGKILL)
            if self._popen:
                self._popen.kill()

    def _live(self) -> None:
        # Linux signals the child when the thread that started it ends, so this one outlives it.
        try:
            while job := self._next_job():
                self._work(*job)
                del job  # An idle thread should not keep a document alive.
        finally:
            self.kill()
            if self._popen:
                with contextlib.suppress(OSError), self._popen:  # Closes the pipes and waits.
                    pass
                self._popen.wait()
            self.reaped.set_result(None)

    def _next_job(self) -> tuple[Call, Future[Reply]] | None:
        try:
            return self._jobs.get(timeout=self._idle_timeout)
        except queue.Empty:
            with self._lock:
                self._retired = self._retired or self._jobs.empty()
                return None if self._jobs.empty() else self._jobs.get()

    def _work(self, call: Call, future: Future[Reply]) -> None:
        try:
            reply = self._exchange(call)
        except Exception as error:  # noqa: BLE001 - handed to the caller, who is in another thread
            self.kill()
            future.set_exception(error)
            return
        if reply.trace:
            _log.warning("A worker process failed: %s", reply.trace)
            self.kill()
        future.set_result(reply)

    def _exchange(self, call: Call) -> Reply:
        popen = self._popen or self._launch()
        assert popen.stdin and popen.stdout
        peak = 0
        try:
            send(popen.stdin, pickle.dumps(call))
            peak = _peak_until_reply(popen)
            reply = wire.decode(receive(popen.stdout, self._memory))
            if not (isinstance(reply, Reply) and isinstance(reply.error, FetchError | None)):
                raise ValueError("The message is not a reply.")
            return reply
        except (EOFError, OSError):
            if peak > self._memory * NEAR_THE_CAP:  # C code aborts when it is refused memory.
                raise out_of_memory(self._memory) from None
            raise Internal(
                "The process that was reading this content died. Try again. If it dies again, the "
                f"content may be damaged, or need more than {self._memory // 2**20} MiB of memory."
            ) from None
        except ValueError as error:
            raise Internal(
                "The process that was reading this content sent a reply that is not data, and "
                "was stopped. Please report it."
            ) from error

    def _launch(self) -> subprocess.Popen[bytes]:
        try:
            popen = _spawn(self._memory)
            with self._lock:
                self._popen = popen
                if self._retired:
                    popen.kill()
            assert popen.stdout
            receive(popen.stdout)
        except (EOFError, OSError) as error:
            raise Internal(
                "This content is read in a separate process, which could not start. Check that "
                "sys.executable is a Python that may be run and can import browserfetch."
            ) from error
        return popen


def _peak_until_reply(popen: subprocess.Popen[bytes]) -> int:
    """The most that the process was seen to hold of what its cap counts. Only Linux has the cap."""
    peak = 0
    if sys.platform == "linux" and popen.stdout:
        pipe = select.poll()
        pipe.register(popen.stdout, select.POLLIN)
        with contextlib.suppress(psutil.Error):
            while not pipe.poll(SAMPLE_MILLISECONDS):
                peak = max(peak, psutil.Process(popen.pid).memory_info().data)
    return peak


def _running() -> Future[Any]:
    """A future that a cancelled waiter leaves alone, so that the thread can always settle it."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def _spawn(memory: int) -> subprocess.Popen[bytes]:
    # A session or group of its own keeps the terminal's Ctrl-C for the parent.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, json.dumps(_import_path()), str(memory)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        start_new_session=True,
        creationflags=flags,
    )


def _import_path() -> list[str]:
    """The parent's path without the current directory, unless this package is installed there."""
    here = Path().stat()
    kept = [
        str(entry)
        for entry in map(Path, sys.path)
        if entry.is_absolute() and entry.exists() and not os.path.samestat(entry.stat(), here)
    ]
    return [*kept, str(Path(__file__).parents[2])]
