"""The inside of a worker process: take a call from stdin, answer on stdout, repeat.

Calls come from the parent, which is trusted, so they are pickled. Replies are not: see `wire.py`.
"""

import contextlib
import ctypes
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import IO, Any, NamedTuple

from browserfetch.errors import FetchError, Internal, TooLarge
from browserfetch.worker import wire

_PR_SET_PDEATHSIG = 1


class Reply(NamedTuple):
    value: Any = None
    error: FetchError | None = None
    trace: str = ""
    """Set after an unforeseen failure, when the process should not be used again."""


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes], limit: int = sys.maxsize) -> bytes:
    size = int.from_bytes(pipe.read(8))
    if size > limit:
        raise ValueError("The message is too long.")
    message = pipe.read(size)
    if not size or len(message) < size:
        raise EOFError
    return message


def out_of_memory(memory: int) -> TooLarge:
    return TooLarge(
        f"Reading this content needs more than {memory // 2**20} MiB of memory. "
        "Fetch a smaller document, or a part of this one with selector."
    )


def main(memory: int) -> None:
    # The pipe moves off descriptor 1, so that a library that prints cannot corrupt a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    _confine(memory)
    send(replies, b"ready")
    while True:
        send(replies, _answer(calls.get(), memory))


def _listen(calls: queue.SimpleQueue[bytes]) -> None:
    """Read during a job too, because the end of the pipe is how a parent's death shows."""
    try:
        while True:
            calls.put(receive(sys.stdin.buffer))
    finally:
        os._exit(0)


def _confine(memory: int) -> None:
    if sys.platform == "linux":
        # The listener cannot run while C code holds the interpreter lock; the kernel can.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, memory)):
            with contextlib.suppress(ValueError, OSError):  # Lower already, or not supported.
                resource.setrlimit(limit, (value, value))


def _answer(call: bytes, memory: int) -> bytes:
    failure: FetchError
    try:
        function, args, kwargs = pickle.loads(call)
        return wire.encode(Reply(function(*args, **kwargs)))
    except FetchError as error:
        return wire.encode(Reply(error=error))
    except MemoryError:
        trace, failure = "MemoryError", out_of_memory(memory)
    except RecursionError:
        trace = "RecursionError"
        failure = TooLarge("This content is nested too deeply to read. Try a screenshot.")
    except Exception as error:  # noqa: BLE001 - the boundary of the process
        # Without its message, which may quote the content or its URL.
        trace = f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"
        failure = Internal(
            f"Reading this content met a fault in browserfetch ({type(error).__name__}). "
            "Please report it."
        )
    return wire.encode(Reply(error=failure, trace=trace))
