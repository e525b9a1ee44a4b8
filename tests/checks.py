"""Small assertions that many tests share."""

import signal
from contextlib import contextmanager

import anyio
import pytest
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


async def eventually(condition):
    with anyio.fail_after(30):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.02)
