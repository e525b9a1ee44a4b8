import gc

import pytest

from browserfetch import to_markdown
from browserfetch.support.collector import collector_paused


def test_a_pause_ends_even_with_an_error():
    with pytest.raises(KeyError), collector_paused():
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()


def test_reading_does_not_start_a_collector_that_the_program_has_stopped():
    gc.disable()
    try:
        assert to_markdown("<p>Words</p>").strip() == "Words"
        assert not gc.isenabled()
    finally:
        gc.enable()
