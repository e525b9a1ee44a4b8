"""A command's side of `--session`: it finds or starts the session's process, and is its terminal.

The session parses and runs the command. This side does what belongs to the caller's own process:
it prints, and it reads and writes the files that the command names. It imports next to nothing.

Each session has NAME.sock in a folder that only its user can enter. Once it has logins it also has
NAME.logins, which names their hosts, so that a command can report them if the process is lost.
Sockets are made and removed only under the folder's lock.
"""

import json
import os
import re
import signal
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from io import BufferedRWPair
from pathlib import Path
from typing import Any

import browserfetch
from browserfetch.support.files import write_file

ANSWER_SECONDS = 60
"""For a session to take a request, which includes starting up on a busy machine."""

Message = dict[str, Any]


class CommandError(Exception):
    """As click's own, which is too slow to import here."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status

    def show(self) -> int:
        print(f"Error: {self}", file=sys.stderr)
        return self.status


def encode(message: Message, data: bytes = b"") -> bytes:
    """One line of JSON, then `size` raw bytes."""
    return json.dumps(message | {"size": len(data)}).encode() + b"\n" + data


def build_id() -> str:
    """Differs after an upgrade or a reinstall, and between two installations."""
    file = Path(browserfetch.__file__)
    stat = file.stat()
    return f"{browserfetch.__version__} {file} {stat.st_ino} {stat.st_mtime_ns}"


def folder() -> Path:
    if os.name != "posix":
        raise CommandError("Sessions need Unix sockets, which this system lacks.", 2)
    choices = (os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("TMPDIR"))
    root = next((each for each in choices if each and os.access(each, os.W_OK)), "/tmp")
    return Path(root, f"browserfetch-sessions-{os.geteuid()}").absolute()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes the folder if it is missing, and removes it afterwards if it is empty."""
    import fcntl

    while True:
        path.mkdir(mode=0o700, exist_ok=True)
        try:
            handle = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except FileNotFoundError:
            continue
        try:
            stat = os.fstat(handle)
            if stat.st_uid != os.geteuid() or stat.st_mode & 0o077:
                raise CommandError(
                    f"{path} is open to other users, so sessions cannot be kept there. "
                    "Remove it, or set XDG_RUNTIME_DIR to a folder of your own."
                )
            fcntl.flock(handle, fcntl.LOCK_EX)
            # The last holder of the lock may have removed the folder.
            if path.exists() and os.path.samestat(stat, path.lstat()):
                yield
                with suppress(OSError):
                    path.rmdir()
                return
        finally:
            os.close(handle)


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name, re.ASCII):
        raise CommandError(
            f"{name[:80]!a} cannot name a session. Use up to 64 letters, digits, dots and dashes.",
            2,
        )
    return name


def run_in_session(name: str, args: list[str]) -> int:
    """Returns the command's exit status. Hanging up cancels the command, and only that."""
    environment = _own_variables() | proxy_variables(os.environ)
    os.umask(umask := os.umask(0o077))
    request = {"run": args, "cwd": str(Path.cwd()), "environment": environment, "umask": umask}
    handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        with ask(name, request, start=True) as answered:
            assert answered
            stream = answered[1]
            while received := _receive(stream):
                message, data = received
                if "exit" in message:
                    return int(message["exit"])
                _serve(stream, message, data)
        raise CommandError(f"Session {name} ended during the command. Run it again.")
    except CommandError as error:
        return error.show()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, handler)


@contextmanager
def ask(
    name: str, request: Message, *, start: bool = False
) -> Iterator[tuple[Message, BufferedRWPair] | None]:
    """Yields the session's first answer and the stream, or None if it is not running.

    A session that is ending hangs up without an answer, and then the next one is asked.
    """
    for _ in range(3):
        connection = _connect(checked_name(name), start)
        if connection is None:
            yield None
            return
        with connection:
            stream, received = connection.makefile("rwb"), None
            try:
                with suppress(ConnectionError):
                    connection.sendall(encode(request | {"build": build_id()}))
                    received = _receive(stream)
            except TimeoutError:
                raise CommandError(
                    f"Session {name} does not answer. End its process, or use another name."
                ) from None
            connection.settimeout(None)
            with stream:
                if received:
                    yield received[0], stream
                    return
    raise CommandError(f"Session {name} did not start. Try the command without --session.")


def _connect(name: str, start: bool) -> socket.socket | None:
    place = folder()
    try:
        # By a relative path, since a socket's whole path may have only about 100 bytes.
        with locked(place), chdir(place):
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(ANSWER_SECONDS)
            with suppress(FileNotFoundError, ConnectionRefusedError):
                connection.connect(f"{name}.sock")
                return connection
            _clear_remains(name)
            if not start:
                connection.close()
                return None
            _start(name, place)
            connection.connect(f"{name}.sock")
            return connection
    except OSError as error:
        raise CommandError(
            f"Session {name} cannot be kept in {place}: {error.strerror or error}."
        ) from None


def _clear_remains(name: str) -> None:
    Path(f"{name}.sock").unlink(missing_ok=True)
    record = Path(f"{name}.logins")
    if record.exists():
        hosts = ", ".join(record.read_text("ascii").split())
        print(
            f"warning: Session {name} was killed, or browserfetch was upgraded, so its login to "
            f"{hosts} is lost. Log in again.",
            file=sys.stderr,
        )
        record.unlink()


def _start(name: str, place: Path) -> None:
    """The socket listens before the process exists, so nobody has to poll for it."""
    import subprocess
    import warnings

    environment = {key: os.environ[key] for key in os.environ.keys() - _own_variables().keys()}
    with socket.socket(socket.AF_UNIX) as listener, warnings.catch_warnings():
        listener.bind(f"{name}.sock")
        Path(f"{name}.sock").chmod(0o600)
        listener.listen(128)
        warnings.simplefilter("ignore", ResourceWarning)  # The process is meant to outlive this.
        module = "browserfetch.cli.session_server"
        subprocess.Popen(
            [sys.executable, "-m", module, str(place), name, str(listener.fileno())],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            cwd="/", env=environment, pass_fds=[listener.fileno()], start_new_session=True,
        )  # fmt: skip


def _own_variables() -> dict[str, str]:
    """These go with each command, and the session's process inherits none of them."""
    return {
        key: text for key, text in os.environ.items() if key.upper().startswith("BROWSERFETCH_")
    }


def proxy_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {key: text for key, text in environment.items() if key.lower().endswith("_proxy")}


def _receive(stream: BufferedRWPair) -> tuple[Message, bytes] | None:
    with suppress(ConnectionError):
        if (line := stream.readline()).endswith(b"\n"):
            message = json.loads(line)
            if len(data := stream.read(message["size"])) == message["size"]:
                return message, data
    return None


def _serve(stream: BufferedRWPair, message: Message, data: bytes) -> None:
    if "print" in message:
        print_bytes(data, err=message["print"] == "stderr")
        return
    try:
        if "read" in message:
            answer = encode({}, Path(message["read"]).read_bytes())
        else:
            write_file(Path(message["save"]), data)
            answer = encode({})
    except OSError as error:
        answer = encode({"error": [error.errno, error.strerror, error.filename]})
    with suppress(ConnectionError):
        stream.write(answer)
        stream.flush()


def print_bytes(data: bytes, *, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    try:
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()
    except OSError as error:
        # Or Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):  # As under `| head`, which expects no message.
            sys.exit(1)
        raise CommandError(f"The output cannot be written: {error.strerror}.") from None
