import pytest
from sites import PROSE

from browserfetch import Toolset


@pytest.fixture
def tools(fetcher):
    return Toolset(fetcher)


@pytest.fixture
def manual(site):
    """The URL of a page with twelve sections."""
    sections = (f"<h2 id=part-{n}>Part {n}</h2><p>Secret {n}.</p>{PROSE}" for n in range(12))
    return site.add("/manual", f"<title>Manual</title><h1>Tools</h1>{''.join(sections)}")
