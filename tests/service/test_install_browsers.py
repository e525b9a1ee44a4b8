"""The script's decisions, on a PATH that has no package manager, so nothing is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/install_browsers.sh"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere apps are found too.")


@pytest.fixture
def run(tmp_path, site):
    for tool in ("dirname", "grep", "id", "uname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    environment = {
        "PATH": str(tmp_path),
        "HOME": str(tmp_path),
        "PYTHON": sys.executable,
        "PLAYWRIGHT_DOWNLOAD_HOST": site.url,
    }

    def run(**more):
        done = subprocess.run([SCRIPT], env=environment | more, capture_output=True, text=True)
        assert done.stdout == ""
        return done

    return run


def test_a_browser_that_runs_is_left_alone(run, site, tmp_path):
    (tmp_path / "chromium").symlink_to(sys.executable)  # It answers --version.
    done = run()
    assert (done.returncode, site.connections) == (0, 0)
    assert "Going on without" in done.stderr


def test_when_nothing_can_be_done(run, site):
    done = run()
    assert site.seen
    assert done.returncode == 1
    assert "Install Chromium, Chrome or Edge yourself" in done.stderr


def test_a_python_without_the_package(run):
    assert "or set PYTHON" in run(PYTHON=os.devnull).stderr
