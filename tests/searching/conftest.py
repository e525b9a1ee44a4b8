import pytest
from searching.manual import Manual

from browserfetch import Fetcher, Settings


@pytest.fixture
def manual(site):
    return Manual(site)


@pytest.fixture
def settings(tmp_path):
    return Settings(cache_dir=tmp_path)


@pytest.fixture
async def fetcher(policy, settings):
    async with Fetcher(policy, settings) as own:
        yield own
