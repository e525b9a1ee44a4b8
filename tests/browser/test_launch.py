import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from browserfetch.browser.chromium import Chromium
from browserfetch.settings import Settings


@pytest.mark.skipif(sys.platform != "linux", reason="It launches through a shell script.")
async def test_the_browser_can_bind_its_socket_under_a_long_tmpdir(tmp_path, monkeypatch):
    """Only the full browser binds one, so the test does so in its place."""
    await (plain := Chromium(Settings(sandbox="off"))).start(try_sandbox=False)
    await plain.stop()
    launcher, noted = tmp_path / "launcher", tmp_path / "noted"
    launcher.write_text(f'#!/bin/sh\nprintf %s "$TMPDIR" >{noted}\nexec {plain.executable} "$@"')
    launcher.chmod(0o700)
    (long := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setattr(tempfile, "tempdir", None)

    chromium = Chromium(Settings(chromium=str(launcher), sandbox="off"))
    try:
        await chromium.start(try_sandbox=False)
        given = Path(noted.read_text())
        assert given.resolve().is_relative_to(long.resolve())
        folder = tempfile.mkdtemp(prefix="org.chromium.Chromium.", dir=given)
        with socket.socket(socket.AF_UNIX) as singleton:
            singleton.bind(f"{folder}/SingletonSocket")
    finally:
        await chromium.stop()
    assert not os.path.lexists(given) and not list(long.iterdir())
