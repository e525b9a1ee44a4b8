"""Jina's own command line, with its base URL changed."""

import subprocess
import sys

import PIL.Image
import pytest
from service.running import TOKEN
from sites import PROSE, SENTENCES, app


@pytest.fixture
def jina(locked):
    """In a process of its own: it resets SIGPIPE, which would later kill the test run."""
    start = f"from jina_cli import api, main; api.READER_BASE = {locked.url!r}; main.cli()"

    def run(*words, key=TOKEN):
        command = [sys.executable, "-c", start, *words, "--api-key", key]
        done = subprocess.run(command, input="", capture_output=True, text=True, timeout=100)
        return done.stdout + done.stderr

    return run


def test_it_reads_and_photographs_an_app(jina, site, tmp_path):
    drawn = f"<h1>Workshop</h1>{PROSE}<p>See <a href=/saws>the saws</a>."
    url = site.add("/", app(drawn, "document.body.style.background = 'rgb(0, 90, 200)'"))
    output = jina("read", url)
    assert SENTENCES[0] in output and "See the saws." in output and "Warning" not in output
    jina("screenshot", url, "-o", str(tmp_path / "shot.png"))
    with PIL.Image.open(tmp_path / "shot.png") as picture:
        assert picture.convert("RGB").getpixel((600, 800)) == (0, 90, 200)


def test_an_error_page_is_read_once_and_a_wrong_key_is_named(jina, site):
    assert "Target URL returned error 404: Not Found" in jina("read", f"{site.url}/gone")
    assert len(site.seen) == 1
    assert "invalid or expired API key" in jina("read", site.url, key="other")
