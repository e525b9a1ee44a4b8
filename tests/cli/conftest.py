import os
import shutil
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from browserfetch.cli import main


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, which spares its start-up."""

    def run(*arguments, env=None, status=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


@pytest.fixture(scope="module")
def runtime_dir(cli):
    """Where a module's sessions live. Anyone may enter it, as anyone may enter /tmp."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    folder.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", str(folder))
        patch.setenv("TMPDIR", str(folder))
        patch.setenv("BROWSERFETCH_SANDBOX", "off")
        yield folder
        cli("sessions", "--close-all")
    left = os.listdir(folder)  # noqa: PTH208
    shutil.rmtree(folder)
    assert [name for name in left if name.startswith("browserfetch-sessions")] == []
