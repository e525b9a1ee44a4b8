"""Small assertions that many tests share."""

import io
import signal
import time
from contextlib import contextmanager, suppress

import anyio
import psutil
import pytest
from PIL import Image
from sites import SENTENCES

from browserfetch import FetchError


def heed_sigint():
    """A `preexec_fn`. A shell starts a background job with SIGINT ignored, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def fails(code, match=None):
    with pytest.raises(FetchError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value.message


def codes(result):
    return [each.code for each in result.warnings]


def has_prose(page):
    return all(sentence in page.content for sentence in SENTENCES)


def colour_of(shot):
    """Of the first image, near its corner."""
    return Image.open(io.BytesIO(shot.images[0].data)).convert("RGB").getpixel((100, 100))


async def eventually(condition):
    with anyio.fail_after(30):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.02)


def command_of(process):
    """Its command line, or "" if it has ended, as any process may have since it was listed."""
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def until_gone(processes):
    deadline = time.monotonic() + 60
    while any(map(is_alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
