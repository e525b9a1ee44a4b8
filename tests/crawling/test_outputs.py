"""Chunks, anchors and the lists in a crawl's folder."""

import json

import pytest
from click.testing import CliRunner
from sites import PROSE

from browserfetch import InvalidOption
from browserfetch.cli import main
from browserfetch.document.layout import is_read_as_markdown
from browserfetch.readers.office.kinds import ENCRYPTED, FORMATS


@pytest.fixture
def docs(site):
    links = "".join(
        f"<p>See <a href='{to}'>this</a>." for to in ("a#S2", "a#RATE", "a#no", "b", "c")
    )
    site.add("/", f"<title>App</title><h1>Home</h1>{PROSE}{links}")
    term = "<dl><dt id=RATE>rate<dd>Jobs a second.</dl>"
    site.add("/a", f"<title>App</title><h1>Guide</h1>{PROSE}<h2 id=S2>Set up, fast</h2>{term}")
    site.add("/b", f"<title>App</title><h1>Guide</h1><p>Another.{PROSE}")
    site.add("/c", f"<title>Help</title><h1>Questions</h1>{PROSE}")
    return site


def chunks_in(text):
    return [json.loads(line) for line in text.splitlines()]


async def test_anchors_lead_to_headings_and_titles_differ(fetcher, docs, tmp_path):
    await fetcher.crawl_into(docs.url, tmp_path)
    home = (tmp_path / "index.md").read_text()
    assert home.count("(a.md#set-up-fast)") == 2 and "(a.md)" in home
    assert f"({docs.url}/a#RATE)" in (tmp_path / "llms-full.txt").read_text()
    assert (tmp_path / "llms.txt").read_text().splitlines()[-4:] == [
        "- [Home](index.md)",
        "- [Guide (a.md)](a.md)",
        "- [Guide (b.md)](b.md)",
        "- [Help](c.md)",
    ]
    await fetcher.crawl_into(docs.url, tmp_path, full_text=False)
    assert not (tmp_path / "llms-full.txt").exists()


async def test_chunks_follow_updates_and_keep_a_page_that_failed(fetcher, docs, tmp_path):
    await fetcher.crawl_into(docs.url, tmp_path, chunks=True)
    chunks = chunks_in((tmp_path / "chunks.jsonl").read_text())
    assert all(each.pop("id") and each.pop("hash") for each in chunks)
    assert {
        "url": f"{docs.url}/a#RATE",
        "title": "App",
        "headings": ["Guide", "Set up, fast", "rate"],
        "content": "## Set up, fast\n\nrate\n: Jobs a second.",
    } in chunks
    docs.add("/a", "No", status=403)
    docs.add("/c", f"<h1>Answers</h1>{PROSE}")
    await fetcher.crawl_into(docs.url, tmp_path)
    text = (tmp_path / "chunks.jsonl").read_text()
    assert text.count("Jobs a second.") == 1 and "Answers" in text and "Questions" not in text
    assert f'"{docs.url}/a#RATE"' in text


async def test_a_file_of_the_users_is_not_overwritten(fetcher, docs, tmp_path):
    (tmp_path / "chunks.jsonl").write_text("mine")
    await fetcher.crawl_into(docs.url, tmp_path)
    with pytest.raises(InvalidOption, match="not from a crawl"):
        await fetcher.crawl_into(docs.url, tmp_path, chunks=True)
    assert (tmp_path / "chunks.jsonl").read_text() == "mine"


def test_without_a_folder_chunks_are_printed(docs):
    done = CliRunner().invoke(main, ["crawl", docs.url, "--chunks", "--allow-private", "127.0.0.1"])
    assert done.exit_code == 0 and chunks_in(done.stdout)[0]["headings"] == ["Home"]


async def test_a_document_is_saved_as_the_markdown_that_it_is_read_as(fetcher, docs, tmp_path):
    cell = {"cell_type": "markdown", "metadata": {}, "source": "# Notes\n\nSee [the guide](a)."}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]}
    docs.add("/n.ipynb", json.dumps(notebook), content_type="application/json")
    docs.add("/c", f"<h1>Questions</h1>{PROSE}<p>See <a href=n.ipynb>the notes</a>.")
    manifest = await fetcher.crawl_into(docs.url, tmp_path)
    [saved] = [each for each in manifest.pages if each.url.endswith(".ipynb")]
    assert saved.markdown and "[the guide](a.md)" in (tmp_path / saved.file).read_text()


def test_every_file_format_is_known_to_be_read_as_markdown():
    assert [each for each in FORMATS if not is_read_as_markdown(each)] == [ENCRYPTED]
    assert not any(map(is_read_as_markdown, ["text/plain", "text/csv", "application/json"]))
