"""The loaders and the fallback in examples/, with the real libraries."""

import os
import runpy
import sys
from pathlib import Path

import httpx
import pytest
import requests
from sites import PROSE, SENTENCES, app

from browserfetch import HttpStatus

EXAMPLES = Path(__file__).parents[2] / "examples"
MANUAL = f"<h1>Shop</h1><h2 id=tools>Tools</h2>{PROSE}<h2 id=glue>Glue</h2><p>Glue dries overnight."


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("BROWSERFETCH_ALLOW_PRIVATE", "127.0.0.1")
    for name in [each for each in os.environ if each.startswith(("LANGCHAIN", "LANGSMITH"))]:
        monkeypatch.delenv(name)  # A developer's tracing would send the tests to its service.


@pytest.fixture
def example(site, monkeypatch, capsys):
    """Runs one as a script, and returns its names."""

    def example(name):
        monkeypatch.setattr(sys, "argv", [name, site.add("/static", MANUAL)])
        names = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        assert "Glue dries overnight." in capsys.readouterr().out
        return names

    return example


@pytest.mark.heavy
def test_the_langchain_loader_fills_a_vector_store(example, site):
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.vectorstores import InMemoryVectorStore

    loader = example("langchain_loader.py")["BrowserfetchLoader"]
    url = site.add("/app", app(MANUAL))
    documents = loader(url, chunk_length=200).load()
    texts = [each.page_content for each in documents]
    assert max(map(len, texts)) <= 200 and all(each in "".join(texts) for each in SENTENCES)
    store = InMemoryVectorStore.from_documents(documents, DeterministicFakeEmbedding(size=8))
    (found,) = store.similarity_search(texts[-1], k=1)
    assert found.metadata == {
        "source": f"{url}#glue",
        "title": "App",
        "section": "Shop > Glue",
        "warnings": "",
    }
    with pytest.raises(HttpStatus):
        loader([f"{site.url}/missing"], render="never").load()


@pytest.mark.heavy
def test_the_llamaindex_reader_fills_an_index(example, site):
    from llama_index.core import MockEmbedding, VectorStoreIndex

    reader = example("llamaindex_reader.py")["BrowserfetchReader"]()
    url = site.add("/app", app(MANUAL))
    index = VectorStoreIndex(reader.load_data([url]), embed_model=MockEmbedding(embed_dim=8))
    found = {each.metadata["url"]: each for each in index.as_retriever().retrieve("glue")}
    assert "Glue dries overnight." in found[f"{url}#glue"].get_content()
    assert found[f"{url}#glue"].metadata["section"] == "Shop > Glue"
    part = site.add("/part", f"<main>{PROSE}<iframe src=/static></iframe></main>")
    assert reader.load_data(part, render="never")[0].metadata["warnings"] == "NOT_RENDERED"


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (requests.Session, requests.HTTPError),
        (lambda: httpx.Client(follow_redirects=True), httpx.HTTPStatusError),
    ],
    ids=["requests", "httpx"],
)
def test_the_fallback_fetches_only_what_the_client_cannot_read(example, site, make, error):
    def only_browsers(it):
        it.reply(MANUAL, status=200 if "Mozilla" in it.headers["User-Agent"] else 403)

    read = example("fallback.py")["read"]
    site.seen.clear()
    with make() as client:
        assert "Glue dries" in read(client, f"{site.url}/redirect?to=/static").content
        assert len(site.requests("/static")) == 1
        assert "Glue dries" in read(client, site.add("/app", app(MANUAL))).content
        assert "Glue dries" in read(client, site.add("/picky", only_browsers)).content
        with pytest.raises(error):
            read(client, f"{site.url}/missing")
