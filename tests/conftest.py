import os

import pytest
from sites import Site

from browserfetch import Fetcher, Policy

ALLOWED = ["127.0.0.1", "127.0.0.2"]

# A developer's own settings must not reach the tests.
for name in [name for name in os.environ if name.startswith("BROWSERFETCH_")]:
    if name not in ("BROWSERFETCH_CHROMIUM", "BROWSERFETCH_LIVE_URL"):
        del os.environ[name]
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]
# The tests' sites stand for remote ones. Without this, a page on loopback is never reused.
os.environ["BROWSERFETCH_CACHE_TTL"] = "300"


@pytest.fixture(scope="session", autouse=True)
def cache_dir(tmp_path_factory):
    """Search indexes stay out of the developer's own cache folder."""
    os.environ["BROWSERFETCH_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def policy():
    return Policy(allow_private=ALLOWED)


@pytest.fixture(scope="module")
async def fetcher(policy):
    """Shared by a module's tests. Its cache lasts, and each test's site has a port of its own."""
    async with Fetcher(policy) as shared:
        yield shared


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
