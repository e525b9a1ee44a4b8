import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import aclosing

import anyio
import psutil
import pytest
from pdfs import pdf

from browserfetch.errors import Internal, InvalidOption, TooLarge
from browserfetch.readers.pdf.read import read_pdf
from browserfetch.support.blocks import check_provider
from browserfetch.worker.pool import Workers

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")


@pytest.fixture
async def workers():
    pool = Workers()
    yield pool
    await pool.aclose()


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    with anyio.fail_after(20):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)


async def test_a_child_is_started_on_need_reused_and_closed():
    before = psutil.Process().children()
    pool = Workers()
    assert psutil.Process().children() == before
    pid = await pool.run(os.getpid)
    assert pid != os.getpid()
    assert await pool.run(int, "ff", base=16) == 255
    assert await pool.run(bytes.upper, b"a" * 5_000_000) == b"A" * 5_000_000
    assert await pool.run(os.getpid) == pid
    await pool.aclose()
    assert not psutil.pid_exists(pid)


async def test_a_fetch_error_comes_back_and_keeps_the_child(workers):
    pid = await workers.run(os.getpid)
    with pytest.raises(InvalidOption, match="Unknown provider 'x'"):
        await workers.run(check_provider, "x")
    assert await workers.run(os.getpid) == pid


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ((int, "x"), Internal, "ValueError"),
        ((object,), Internal, "TypeError"),
        ((os.abort,), Internal, "died"),
        ((exec, "def f(): f()\nf()", {}), TooLarge, "nested"),
        pytest.param((bytearray, 2**31), TooLarge, "1536 MiB", marks=linux),
    ],
)
async def test_any_other_failure_is_typed_and_the_next_call_works(workers, call, error, words):
    with pytest.raises(error, match=words):
        await workers.run(*call)
    assert await workers.run(abs, -1) == 1


async def test_a_child_that_answers_with_a_pickle_runs_nothing_in_the_parent(workers, tmp_path):
    pickled = f"cos\nmkdir\n(V{tmp_path / 'made'}\ntR.".encode()
    swap = f"import browserfetch.worker.wire as wire; wire.encode = lambda _: {pickled!r}"
    pid = await workers.run(os.getpid)
    await workers.run(exec, swap, {})
    with pytest.raises(Internal, match="not data"):
        await workers.run(abs, -1)
    assert not (tmp_path / "made").exists()
    assert await workers.run(os.getpid) != pid


async def test_a_cancel_scope_kills_the_child(workers):
    pid = await workers.run(os.getpid)
    with anyio.move_on_after(0.05):
        await workers.run(time.sleep, 600)
    await until(lambda: not psutil.pid_exists(pid))
    assert await workers.run(os.getpid) != pid


@pytest.mark.parametrize("delay", [0, 0.002, 0.05])
async def test_task_cancel_while_the_child_starts_leaves_nothing(workers, delay):
    before = set(psutil.Process().children())
    task = asyncio.create_task(workers.run(time.sleep, 600))
    await asyncio.sleep(delay)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.sleep(0.05)
    await until(lambda: set(psutil.Process().children()) <= before)


async def test_a_slow_job_does_not_hold_up_others_and_children_are_bounded():
    pool = Workers(size=2)
    slow = asyncio.create_task(pool.run(time.sleep, 600))
    await asyncio.sleep(0)
    assert len(set(await asyncio.gather(*(pool.run(os.getpid) for _ in range(6))))) == 1
    await pool.aclose()
    with pytest.raises(Internal):
        await slow


async def test_an_idle_child_stops():
    pool = Workers(idle_timeout=0.05)
    pid = await pool.run(os.getpid)
    await until(lambda: not psutil.pid_exists(pid))
    assert await pool.run(os.getpid) != pid
    await pool.aclose()


async def test_a_child_killed_while_idle_is_replaced(workers):
    pid = await workers.run(os.getpid)
    psutil.Process(pid).kill()
    await until(lambda: not running(pid) and psutil.Process(pid).num_threads() <= 1)
    assert await workers.run(os.getpid) != pid


async def test_a_child_sees_no_secret_and_prints_nothing(workers, monkeypatch, capfd):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    assert await workers.run(os.getenv, "SOME_API_KEY") is None
    assert [await workers.run(os.write, stream, b"noise") for stream in (1, 2)] == [5, 5]
    assert capfd.readouterr() == ("", "")


async def test_the_current_directory_is_not_imported_from(workers, monkeypatch, tmp_path):
    for name in ("json", "queue"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", ".", str(tmp_path), *sys.path])
    assert await workers.run(abs, -1) == 1


async def test_an_interpreter_that_cannot_start_is_named(workers, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(Internal, match="could not start"):
        await workers.run(abs, -1)


# No __main__ guard: a child that imported this would print a second line.
PARENT = """
import asyncio, os, re, signal
from browserfetch.worker.pool import Workers

async def main():
    signal.signal(signal.SIGINT, lambda *_: None)
    pool = Workers()
    print(await pool.run(os.getpid), flush=True)
    await pool.run(re.match, "(a+)+b", "a" * 99)

asyncio.run(main())
"""


@linux
def test_a_busy_child_ignores_ctrl_c_and_dies_with_its_parent(tmp_path):
    (script := tmp_path / "parent.py").write_text(PARENT)
    command = [sys.executable, script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            pid = int(parent.stdout.readline())
            os.killpg(parent.pid, signal.SIGINT)
            time.sleep(0.3)
            assert running(pid)
        finally:
            parent.kill()
        assert parent.stdout.read() == b""
    asyncio.run(until(lambda: not running(pid)))


async def test_the_log_says_where_a_fault_was_and_quotes_no_content(workers, caplog):
    with pytest.raises(Internal):
        await workers.run(int, "/page?token=hunter2")
    assert "ValueError" in caplog.text and "child.py" in caplog.text
    assert "hunter2" not in caplog.text


@linux
async def test_a_library_that_aborts_at_the_memory_cap_gives_too_large():
    """PDFium does, where Python would raise MemoryError."""
    pool = Workers(memory=300 * 2**20)
    async with aclosing(pool):
        with pytest.raises(TooLarge, match="300 MiB"):
            await pool.run(read_pdf, pdf("BT /F 9 Tf (a) Tj ET\n" * 1_500_000))
