import threading

import pytest
from service.running import TOKEN, Service
from sites import PROSE


@pytest.fixture(scope="session")
def service():
    with Service() as running:
        yield running


@pytest.fixture(scope="session")
def locked():
    """A service with a token and a further name, that answers exactly as Jina Reader does."""
    flags = ("--server-name", "Reader.Example", "--sandbox", "auto", "--jina-exact")
    with Service(*flags, token=TOKEN) as running:
        yield running


@pytest.fixture
def article(site):
    return site.add("/article", f"<title>Tools</title><main><h1>Workshop</h1>{PROSE}</main>")


@pytest.fixture
def held(site):
    """/held answers only once this is set, so no test depends on speed."""
    release = threading.Event()

    def answer(request):
        release.wait()
        request.reply(f"<h1>Released</h1>{PROSE}")

    site.add("/held", answer)
    yield release
    release.set()
