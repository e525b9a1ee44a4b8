"""Against the real default model, which the first run downloads."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from browserfetch.document.excerpt.take import take
from browserfetch.errors import InvalidOption, ModelFailed
from browserfetch.llm.embedding import Embedder
from browserfetch.options import FetchOptions
from browserfetch.readers.text import read_text
from browserfetch.settings import Settings

NAME = Settings.model_fields["embedding_model"].default
PASSAGES = ["Dogs and cats may stay in your room.", "Breakfast is served until ten."]
QUESTION = "Are pets welcome?"


@pytest.fixture(scope="module")
def embed():
    embedder = Embedder(NAME)
    embedder(QUESTION, [])
    return embedder


def test_meaning_finds_a_passage_with_no_word_in_common(embed):
    text = "".join(f"## {number}\n\n{each}\n\n" for number, each in enumerate(PASSAGES))
    document = read_text(text, "https://example.com/", markdown=True)
    options = FetchOptions(prompt=QUESTION)
    assert "Dogs" not in take(document, options).content
    assert take(document, options, embed=embed).content == f"## 0\n\n{PASSAGES[0]}"


def test_threads_and_odd_text_give_the_same_scores(embed):
    texts = [*PASSAGES, "", "\ud800", "long " * 2000]
    fresh = Embedder(NAME)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(fresh, [QUESTION] * 4, [texts] * 4):
            assert scores == pytest.approx(embed(QUESTION, texts))


def test_a_downloaded_model_needs_no_hub(embed, server):
    code = f"from browserfetch.llm.embedding import *; print(Embedder({NAME!r})('a', ['a'])[0])"
    environment = os.environ | {"HF_ENDPOINT": server.url}  # It answers no download.
    output = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert float(output) == pytest.approx(1, abs=1e-4)


def test_a_folder_works_as_a_name(embed):
    from huggingface_hub import try_to_load_from_cache

    folder = Path(try_to_load_from_cache(NAME, "tokenizer.json")).parent
    assert Embedder(str(folder))(QUESTION, PASSAGES) == pytest.approx(embed(QUESTION, PASSAGES))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ModelFailed, match=r"has no tokenizer\.json"):
        Embedder(str(tmp_path))(QUESTION, PASSAGES)
    (tmp_path / "tokenizer.json").write_text("broken")
    with pytest.raises(ModelFailed, match="could not be used"):
        Embedder(str(tmp_path))(QUESTION, PASSAGES)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InvalidOption, match=r"pip install '\.\[semantic\]'"):
        Embedder(NAME)(QUESTION, PASSAGES)
