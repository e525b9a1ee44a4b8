"""Keeps the cycle collector from searching the whole heap during a short piece of work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes thousands of objects and frees them by itself, as reading a page does.

    Only the thread that began a pause ends it, so overlapping work cannot make it last.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
