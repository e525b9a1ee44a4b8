import asyncio
import gc
import logging
import os
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest
from click.testing import CliRunner
from clock import Clock
from hypothesis.internal.conjecture import providers
from sites import Site
from xdist.scheduler import LoadFileScheduling

from browserfetch import Fetcher, Policy
from browserfetch.cli import main
from browserfetch.runtime import pacing

ALLOWED = ["127.0.0.1", "127.0.0.2"]

# A developer's own settings must not reach the tests.
for name in [name for name in os.environ if name.startswith("BROWSERFETCH_")]:
    if name not in ("BROWSERFETCH_CHROMIUM", "BROWSERFETCH_LIVE_URL"):
        del os.environ[name]
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]
# The tests' sites stand for remote ones. Without this, a page on loopback is never reused.
os.environ["BROWSERFETCH_CACHE_TTL"] = "300"

# A property test draws the same examples in every run, however busy the machine is. Hypothesis
# would also draw the constants of the modules loaded so far, which differ from worker to worker.
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=["too_slow"]
)
hypothesis.settings.load_profile("seeded")
providers.is_local_module_file = lambda _: False


@pytest.fixture(scope="session", autouse=True)
def cache_dir(tmp_path_factory):
    """Search indexes stay out of the developer's own cache folder."""
    os.environ["BROWSERFETCH_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio", {"loop_factory": Clock}


@pytest.fixture
async def clock():
    return asyncio.get_running_loop()


@pytest.fixture
def no_pauses(monkeypatch):
    """Retries follow at once, for a test that meets many faults and counts no seconds."""
    monkeypatch.setattr(pacing, "SHORT_PAUSE", 0.001)
    monkeypatch.setattr(pacing, "BULK_PAUSE", 0.001)


@pytest.fixture(scope="session")
def policy():
    return Policy(allow_private=ALLOWED)


@pytest.fixture(scope="session")
async def fetcher(policy):
    """One for each worker, and so one Chromium. Its cache lasts, but each site has a new port."""
    async with Fetcher(policy) as shared:
        yield shared


@pytest.fixture(scope="module")
async def no_shared_browser(anyio_backend, fetcher):
    await fetcher.aclose()


# The files of a group go to one worker, and the groups start first, since they take longest.
GROUPS = [
    ("tests/service/",),  # They share two services, each with a Chromium.
    ("tests/agents/", "tests/llm/"),  # They share the providers' SDKs, which are slow to import.
    ("tests/browser/test_hostile", "tests/browser/test_pool"),  # At once, one starves the other.
]


def group_of(nodeid):
    return next((at for at, group in enumerate(GROUPS) if nodeid.startswith(group)), len(GROUPS))


class ByGroupOrFile(LoadFileScheduling):
    def _split_scope(self, nodeid):
        group = group_of(nodeid)
        return str(group) if group < len(GROUPS) else super()._split_scope(nodeid)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return ByGroupOrFile(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: group_of(item.nodeid))
    # The collector need not look again at what was imported.
    gc.freeze()
    for item in items:
        # Tracing doubles the time of these, and other tests reach their lines too.
        is_heavy = hasattr(item.obj, "hypothesis") or item.get_closest_marker("heavy")
        if is_heavy and not item.config.getoption("no_cov"):
            item.add_marker(pytest.mark.no_cover)
        # A module that counts processes or sockets starts without those of the modules before it.
        if "psutil" in vars(item.module):
            item.fixturenames[:0] = ["anyio_backend", "no_shared_browser"]


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def other_site():
    """Another site that the policy allows."""
    with Site("127.0.0.2") as served:
        yield served


@pytest.fixture
def refused_site():
    """A site that the policy refuses. Any connection to it is a leak."""
    with Site("127.0.0.3") as served:
        yield served


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, which spares its start-up."""

    def run(*arguments, env=None, status=0):
        logger = logging.getLogger("browserfetch")
        level = logger.level
        done = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
        logger.setLevel(level)  # --verbose sets it for the whole process.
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
